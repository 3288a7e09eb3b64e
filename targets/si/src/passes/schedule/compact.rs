//! An order that needs few registers. What has an effect keeps its order, and matrix instructions have one of two. Anything
//! else comes just before the first of those that needs it, or as soon as it can if it frees as much as it takes.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Traits};
use xllc_backend::passes::schedule::permute;

use super::{FEWEST_INSTRUCTIONS, Pressure, Scheduler, is_free, loads_upper_half};
use crate::instructions::{RowFlags, row_of};

#[derive(Clone, Copy, Default)]
struct Node {
    /// The longest path to it from the start.
    depth: u32,
    /// The most matrix instructions on such a path.
    products: u32,
    is_matrix: bool,
    waiting: u32,
    /// Where those that wait for it start in the list of all such.
    first_user: u32,
    is_anchor: bool,
    /// Whether its result takes long, and whether a source does.
    is_slow: bool,
    follows_slow: bool,
    /// Whether something has used its result, and so has waited for it.
    is_awaited: bool,
    is_visited: bool,
    is_placed: bool,
}

struct Nodes {
    /// One for each instruction, and one more that ends the last one's users.
    all: Vec<Node>,
    users: Vec<u32>,
}

struct Order<'i> {
    insts: &'i [Inst],
    nodes: Vec<Node>,
    users: &'i [u32],
    placed: Vec<u32>,
    peak: i32,
    eager: Vec<u32>,
}

/// Lets the accumulators of each run of matrix instructions take turns, so that a factor meets all of them at once and
/// dies. Says whether that changed anything.
fn take_turns(nodes: &[Node], roots: &mut [u32]) -> bool {
    let (node, mut is_changed) = (|root: &u32| &nodes[*root as usize], false);
    for run in roots.chunk_by_mut(|one, next| node(one).is_matrix && node(next).is_matrix) {
        if !run.is_sorted_by_key(|root| node(root).products) {
            run.sort_by_key(|root| node(root).products);
            is_changed = true;
        }
    }
    is_changed
}

impl Scheduler<'_> {
    pub fn compact(&mut self, function: &MachineFunction, insts: &mut [Inst]) -> i32 {
        let at_start = self.pressure;
        let given = self.step_over(insts.iter());
        if insts.len() < FEWEST_INSTRUCTIONS {
            return given;
        }
        self.graph.build(self.module, function, insts);
        let nodes = self.prepare(function, insts);
        let is_last = |index: usize| nodes.all[index].first_user == nodes.all[index + 1].first_user;
        let mut roots: Vec<u32> = (0..insts.len() as u32)
            .filter(|&index| nodes.all[index as usize].is_anchor || is_last(index as usize))
            .collect();
        let mut best = self.order_for(insts, &nodes, &roots, at_start);
        if take_turns(&nodes.all, &mut roots) {
            let other = self.order_for(insts, &nodes, &roots, at_start);
            best = std::cmp::min_by_key(best, other, |order| order.0);
        }
        let (peak, placed) = best;
        if peak <= given {
            permute(insts, placed);
        }
        peak.min(given)
    }

    /// Goes over the stretch again, placing each root in turn. Returns the most VGPRs that were live, and the order.
    fn order_for(
        &mut self,
        insts: &[Inst],
        nodes: &Nodes,
        roots: &[u32],
        at_start: Pressure,
    ) -> (i32, Vec<u32>) {
        self.rewind(insts, at_start);
        let mut order = Order {
            insts,
            nodes: nodes.all.clone(),
            users: &nodes.users,
            placed: Vec::with_capacity(insts.len()),
            peak: self.pressure[1],
            eager: Vec::new(),
        };
        for index in 0..insts.len() as u32 {
            if order.nodes[index as usize].waiting == 0 && self.is_eager(&order, index) {
                self.place(&mut order, index);
            }
        }
        let mut stack = Vec::new();
        for &root in roots {
            stack.push(root);
            self.demand(&mut order, &mut stack);
        }
        (order.peak, order.placed)
    }

    fn prepare(&self, function: &MachineFunction, insts: &[Inst]) -> Nodes {
        let mut nodes = vec![Node::default(); insts.len() + 1];
        for (index, inst) in insts.iter().enumerate() {
            let (traits, is_matrix) = (
                function.isa.info(inst.opcode).traits,
                row_of(inst).is_some_and(|row| row.has(RowFlags::MATRIX)),
            );
            let mut node = Node { waiting: self.graph.of(index).len() as u32, is_matrix, ..Node::default() };
            for each in self.graph.of(index) {
                let earlier = &mut nodes[each.on as usize];
                earlier.first_user += 1;
                node.products = node.products.max(earlier.products + u32::from(earlier.is_matrix));
                (node.depth, node.follows_slow) =
                    (node.depth.max(earlier.depth + 1), node.follows_slow || earlier.is_slow);
            }
            node.is_anchor = is_matrix || traits.intersects(Traits::STORE | Traits::SIDE_EFFECTS);
            node.is_slow = is_matrix || traits.contains(Traits::LOAD) || is_free(inst) && node.follows_slow;
            nodes[index] = node;
        }
        let mut total = 0;
        for node in &mut nodes {
            total += node.first_user;
            node.first_user = total;
        }
        let mut users = vec![0; total as usize];
        for index in (0..insts.len()).rev() {
            for each in self.graph.of(index) {
                let first = &mut nodes[each.on as usize].first_user;
                *first -= 1;
                users[*first as usize] = index as u32;
            }
        }
        Nodes { all: nodes, users }
    }

    /// Places what is on the stack after all that it waits for, the longest chain first.
    fn demand(&mut self, order: &mut Order, stack: &mut Vec<u32>) {
        while let Some(&top) = stack.last() {
            let node = &mut order.nodes[top as usize];
            if node.is_placed || std::mem::replace(&mut node.is_visited, true) {
                stack.pop();
                self.place(order, top);
                continue;
            }
            let start = stack.len();
            stack.extend(
                self.graph
                    .of(top as usize)
                    .iter()
                    .map(|each| each.on)
                    .filter(|&on| !order.nodes[on as usize].is_placed),
            );
            stack[start..].sort_unstable_by_key(|&on| (order.nodes[on as usize].depth, !on));
            // A factor's lower halves are all asked for before any is waited for.
            for at in start..stack.len() {
                let on = stack[at] as usize;
                stack.extend(
                    self.graph
                        .of(on)
                        .iter()
                        .map(|each| each.on)
                        .take_while(|_| loads_upper_half(&order.insts[on])),
                );
            }
        }
    }

    /// Whether a ready instruction ends the lives of as many registers as it needs, and would not have to wait.
    fn is_eager(&self, order: &Order, index: u32) -> bool {
        let (node, inst) = (&order.nodes[index as usize], &order.insts[index as usize]);
        let is_pending = |on: u32| order.nodes[on as usize].is_slow && !order.nodes[on as usize].is_awaited;
        let waits =
            || node.follows_slow && self.graph.of(index as usize).iter().any(|each| is_pending(each.on));
        if node.is_anchor || !is_free(inst) && (node.is_slow || waits()) {
            return false;
        }
        let mut change = [0; 2];
        let mut count =
            |weight: [i32; 2], sign: i32| change = [0, 1].map(|bank| change[bank] + sign * weight[bank]);
        inst.virtual_defs()
            .filter(|value| self.uses_left[value.index()] > 0)
            .for_each(|value| count(self.weights[value.index()], 1));
        for (at, value) in inst.virtual_uses().enumerate() {
            let is_first = !inst.virtual_uses().take(at).any(|each| each == value);
            if is_first
                && inst.virtual_uses().filter(|&each| each == value).count() as u32
                    == self.uses_left[value.index()]
            {
                count(self.weights[value.index()], -1);
            }
        }
        change[1] < 0 || change[1] == 0 && change[0] <= 0
    }

    /// Once a slow result has come, its other users need not wait.
    fn await_sources(&self, order: &mut Order, index: u32) {
        for source in self.graph.of(index as usize).iter().map(|each| each.on as usize) {
            let node = &mut order.nodes[source];
            if !node.is_slow || node.is_matrix || std::mem::replace(&mut node.is_awaited, true) {
                continue;
            }
            for at in order.nodes[source].first_user..order.nodes[source + 1].first_user {
                let user = order.users[at as usize];
                let is_ready =
                    order.nodes[user as usize].waiting == 0 && !order.nodes[user as usize].is_placed;
                if is_ready && self.is_eager(order, user) {
                    order.eager.push(user);
                }
            }
        }
    }

    fn place(&mut self, order: &mut Order, index: u32) {
        order.eager.push(index);
        while let Some(index) = order.eager.pop() {
            if std::mem::replace(&mut order.nodes[index as usize].is_placed, true) {
                continue;
            }
            self.step(&order.insts[index as usize]);
            order.placed.push(index);
            order.peak = order.peak.max(self.pressure[1]);
            if order.nodes[index as usize].follows_slow && !is_free(&order.insts[index as usize]) {
                self.await_sources(order, index);
            }
            for at in
                (order.nodes[index as usize].first_user..order.nodes[index as usize + 1].first_user).rev()
            {
                let user = order.users[at as usize];
                order.nodes[user as usize].waiting -= 1;
                if order.nodes[user as usize].waiting == 0 && self.is_eager(order, user) {
                    order.eager.push(user);
                }
            }
        }
    }
}
