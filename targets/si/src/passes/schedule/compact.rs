//! An order that needs few registers. Matrix instructions and what has an effect keep their order. Anything else comes just
//! before the first of those that needs it, or as soon as it can if it frees as much as it takes.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Traits};
use xllc_backend::passes::schedule::permute;

use super::{FEWEST_INSTRUCTIONS, Scheduler, is_free, loads_upper_half};
use crate::instructions::{RowFlags, row_of};

#[derive(Clone, Copy, Default)]
struct Node {
    /// The longest path to it from the start.
    depth: u32,
    waiting: u32,
    /// Where those that wait for it start in the list of all such.
    first_user: u32,
    is_anchor: bool,
    /// Whether its result takes long, and whether a source does.
    is_slow: bool,
    follows_slow: bool,
    is_visited: bool,
    is_placed: bool,
}

struct Order<'i> {
    insts: &'i [Inst],
    nodes: Vec<Node>,
    users: Vec<u32>,
    placed: Vec<u32>,
    peak: i32,
    eager: Vec<u32>,
}

impl Scheduler<'_> {
    pub fn compact(&mut self, function: &MachineFunction, insts: &mut [Inst]) -> i32 {
        let at_start = self.pressure;
        let given = self.step_over(insts.iter());
        if insts.len() < FEWEST_INSTRUCTIONS {
            return given;
        }
        self.rewind(insts, at_start);
        self.graph.build(self.module, function, insts);
        let (mut order, count) = (self.prepare(function, insts), insts.len() as u32);
        for index in 0..count {
            if order.nodes[index as usize].waiting == 0 && self.is_eager(&order, index) {
                self.place(&mut order, index);
            }
        }
        let is_last =
            |index: u32| order.nodes[index as usize].first_user == order.nodes[index as usize + 1].first_user;
        let roots: Vec<u32> =
            (0..count).filter(|&index| order.nodes[index as usize].is_anchor || is_last(index)).collect();
        let mut stack = Vec::new();
        for root in roots {
            stack.push(root);
            self.demand(&mut order, &mut stack);
        }
        let Order { placed, peak, .. } = order;
        if peak <= given {
            permute(insts, placed);
        }
        peak.min(given)
    }

    fn prepare<'i>(&self, function: &MachineFunction, insts: &'i [Inst]) -> Order<'i> {
        let mut nodes = vec![Node::default(); insts.len() + 1];
        for (index, inst) in insts.iter().enumerate() {
            let (traits, is_matrix) = (
                function.isa.info(inst.opcode).traits,
                row_of(inst).is_some_and(|row| row.has(RowFlags::MATRIX)),
            );
            let mut node = Node { waiting: self.graph.of(index).len() as u32, ..Node::default() };
            for each in self.graph.of(index) {
                let earlier = &mut nodes[each.on as usize];
                earlier.first_user += 1;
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
        Order {
            insts,
            nodes,
            users,
            placed: Vec::with_capacity(insts.len()),
            peak: self.pressure[1],
            eager: Vec::new(),
        }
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
        if node.is_anchor || (node.follows_slow || node.is_slow) && !is_free(inst) {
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

    fn place(&mut self, order: &mut Order, index: u32) {
        order.eager.push(index);
        while let Some(index) = order.eager.pop() {
            if std::mem::replace(&mut order.nodes[index as usize].is_placed, true) {
                continue;
            }
            self.step(&order.insts[index as usize]);
            order.placed.push(index);
            order.peak = order.peak.max(self.pressure[1]);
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
