//! Nests the divergent branches of a reducible graph whose loops are in shape.
//!
//! The walk goes up the dominator tree, in which each loop is one more node, above its header and its exits. A
//! node hands its parent the exits of its subtree. A divergent branch gathers those of its arms in a hub, and
//! then puts each of its other children under a test of the hub's selector. A uniform branch does so only if a
//! hub below it may lead to such a child.

use xllc_ir::{Block, Cursor, Op, Type, Value};

use super::hub::{Exit, Hub, Router, Traffic};
use crate::analysis::{Analyses, Loops};
use crate::transform::graph::{edge_values, invert_branch, push_edge_values};

/// Nodes are numbered by position: a loop's is even, and comes just before its header's.
type Node = usize;

/// A chain of early exits is cut into pieces of this many levels, and a last one of up to twice as many.
const CHAIN_LEVELS: u32 = 16;

#[derive(Default)]
struct Exits {
    /// Edges that turned out to stay inside the subtree are dropped only when the list is used.
    list: Vec<Exit>,
    has_hub: bool,
}

impl Exits {
    fn absorb(&mut self, mut other: Exits) {
        if other.list.len() > self.list.len() {
            std::mem::swap(&mut self.list, &mut other.list);
        }
        self.list.append(&mut other.list);
        self.has_hub |= other.has_hub;
    }
}

struct Nester<'n, 'a> {
    router: &'n mut Router<'a>,
    loops: &'n Loops,
    parents: Vec<Node>,
    /// By position, how many forward edges led to each block at first.
    entry_counts: Vec<usize>,
    exits: Vec<Exits>,
}

/// Returns whether it may have cut a chain.
pub fn nest(router: &mut Router, analyses: &Analyses, is_divergent: impl Fn(Value) -> bool) -> bool {
    let (loops, dominators) = (analyses.loops(&*router.builder), analyses.dominators(&*router.builder));
    let blocks = loops.order().blocks();
    let count = 2 * blocks.len();
    let exits = (0..count).map(|_| Exits::default()).collect();
    let position = |block: Block| loops.order().position(block);
    let entries = |&block: &Block| {
        router.builder.predecessors(block).filter(|&from| position(from) < position(block)).count()
    };
    let entry_counts = blocks.iter().map(entries).collect();
    let mut nester = Nester { router, loops: &loops, parents: vec![0; count], entry_counts, exits };
    let mut family: Vec<(Node, Node)> = Vec::new();
    for &block in blocks {
        let Some(above) = dominators.immediate(block) else { continue };
        let around = std::iter::successors(loops.of(above), |&each| loops.parent(each));
        let left = around.take_while(|&each| !loops.contains(each, block)).last();
        let parent = left.map_or(nester.own_node(above), |each| nester.outer_node(loops.header(each)));
        family.push((parent, nester.outer_node(block)));
        if loops.headed_by(block).is_some() {
            family.push((nester.outer_node(block), nester.own_node(block)));
        }
    }
    let has_cuts = nester.cut_chains(&mut family, &is_divergent);
    family.sort_unstable();
    family.iter().for_each(|&(parent, child)| nester.parents[child] = parent);
    let mut children = Vec::new();
    for node in (0..count).rev() {
        children.clear();
        children.extend(std::iter::from_fn(|| family.pop_if(|pair| pair.0 == node)).map(|pair| pair.1));
        children.reverse();
        nester.exits[node] = match node % 2 {
            0 => nester.visit_loop(node, &children),
            _ => nester.visit_block(node, &children, &is_divergent),
        };
    }
    has_cuts
}

impl Nester<'_, '_> {
    fn own_node(&self, block: Block) -> Node {
        2 * self.loops.order().position(block) as usize + 1
    }

    /// The node that a forward edge to `block` enters.
    fn outer_node(&self, block: Block) -> Node {
        self.own_node(block) - usize::from(self.loops.headed_by(block).is_some())
    }

    fn block(&self, node: Node) -> Block {
        self.loops.order().blocks()[node / 2]
    }

    /// Each open region holds a mask, so a long chain of divergent exits would spill them. Its pieces become children
    /// of its first branch instead, and run one after another. `family` has each node with its parent, in order.
    fn cut_chains(&self, family: &mut [(Node, Node)], is_divergent: impl Fn(Value) -> bool) -> bool {
        let body = &*self.router.builder;
        let diverges = |node: Node| {
            let (block, terminator) = (self.block(node), body.terminator(self.block(node)));
            node % 2 == 1
                && body.op(terminator) == Op::Branch
                && body.successors(block).all(|next| self.own_node(next) > node)
                && is_divergent(terminator)
        };
        let is_arm = |parent: Node, child: Node| {
            self.entry_counts[child / 2] == 1
                && parent % 2 == 1
                && body.successors(self.block(parent)).any(|next| next == self.block(child))
        };
        let level = |parent: Node, child: Node| u32::from(is_arm(parent, child) && diverges(parent));
        let (mut heights, mut last_joined) = (vec![0; self.parents.len()], vec![0; self.parents.len()]);
        for &(parent, child) in family.iter().rev() {
            heights[parent] = heights[parent].max(heights[child] + level(parent, child));
            if !is_arm(parent, child) {
                last_joined[parent] = child.max(last_joined[parent]);
            }
        }
        if heights[self.own_node(body.entry())] < 2 * CHAIN_LEVELS {
            return false;
        }
        // For each node, the highest branch that it may move up to, and how many regions lie between.
        let mut chains: Vec<Option<(Node, u32)>> = vec![None; heights.len()];
        for (parent, child) in family {
            // A node cannot pass a join that it may lead to, or leave its loop.
            let passes = last_joined[*parent] <= *child && *parent / 2 != *child / 2;
            let chain = chains[*parent].filter(|_| passes).or(diverges(*parent).then_some((*parent, 0)));
            let Some((first, depth)) = chain else { continue };
            chains[*child] = Some((first, depth + level(*parent, *child)));
            if depth >= CHAIN_LEVELS && heights[*child] >= CHAIN_LEVELS && level(*parent, *child) > 0 {
                (*parent, chains[*child]) = (first, Some((first, 1)));
            }
        }
        true
    }

    /// The exits of a child of `node`.
    fn take(&mut self, child: Node, node: Node) -> Vec<Exit> {
        let mut list = std::mem::take(&mut self.exits[child]).list;
        list.retain(|exit| match *exit {
            Exit::Edge(from, index) => {
                self.parents[self.outer_node(self.router.builder.successor(from, index))] <= node
            }
            Exit::Hub(_) => true,
        });
        list
    }

    fn pass_on(&mut self, children: &[Node]) -> Exits {
        let mut all = Exits::default();
        children.iter().for_each(|&child| all.absorb(std::mem::take(&mut self.exits[child])));
        all
    }

    fn has_hub(&self, children: &[Node]) -> bool {
        children.iter().any(|&child| self.exits[child].has_hub)
    }

    fn visit_loop(&mut self, node: Node, children: &[Node]) -> Exits {
        if children.len() <= 2 || !self.has_hub(children) {
            return self.pass_on(children);
        }
        let exits = self.take(children[0], node);
        let hub = self.router.hub_of(exits);
        self.chain(hub, &children[1..], node)
    }

    fn visit_block(&mut self, node: Node, children: &[Node], is_divergent: impl Fn(Value) -> bool) -> Exits {
        let (block, body) = (self.block(node), &*self.router.builder);
        let terminator = body.terminator(block);
        let is_forward = |next: Block| self.own_node(next) > node;
        let is_fork = body.op(terminator) == Op::Branch && body.successors(block).all(is_forward);
        let is_arm = |index: usize| {
            let next = self.outer_node(body.successor(block, index));
            self.parents[next] == node && self.entry_counts[next / 2] == 1
        };
        let diverges = is_fork && is_divergent(terminator);
        let arms =
            if diverges || is_fork && self.has_hub(children) { Some([0, 1].map(is_arm)) } else { None };
        let Some(arms) =
            arms.filter(|arms| diverges || children.len() > arms.iter().filter(|&&arm| arm).count())
        else {
            let leaves = |&index: &usize| {
                let next = body.successor(block, index);
                is_forward(next) && self.parents[self.outer_node(next)] != node
            };
            let list = (0..body.outgoing(block).len())
                .filter(leaves)
                .map(|index| Exit::Edge(block, index))
                .collect();
            let mut all = self.pass_on(children);
            all.absorb(Exits { list, has_hub: false });
            return all;
        };
        if arms == [false, true] {
            invert_branch(&mut self.router.builder, block);
        }
        let [first, second] =
            [0, 1].map(|index| self.outer_node(self.router.builder.successor(block, index)));
        let is_joined =
            |child: &Node| !(arms != [false; 2] && *child == first || arms == [true; 2] && *child == second);
        let joined: Vec<Node> = children.iter().copied().filter(is_joined).collect();
        let hub = match arms {
            [false, false] => self.router.dissolve_branch(block),
            [true, true] if diverges => self.if_else(block, first, second, node),
            [true, true] => {
                let mut exits = self.take(first, node);
                exits.append(&mut self.take(second, node));
                self.router.hub_of(exits)
            }
            _ => {
                let mut exits = self.take(first, node);
                let (body, join) = (&*self.router.builder, self.block(second));
                let ends_there = |exit: &Exit| matches!(*exit, Exit::Edge(from, index) if body.successor(from, index) == join);
                if joined == [second] && second % 2 == 1 && exits.iter().all(ends_there) {
                    return self.pass_on(&joined);
                }
                exits.push(Exit::Edge(block, 1));
                self.router.hub_of(exits)
            }
        };
        self.chain(hub, &joined, node)
    }

    fn if_else(&mut self, block: Block, first: Node, second: Node, node: Node) -> Hub {
        let (first_exits, second_exits) = (self.take(first, node), self.take(second, node));
        let otherwise = self.block(second);
        let router = &mut *self.router;
        let values = edge_values(&router.builder, block, 1);
        let (mut flow, mut join) = (router.new_join(), router.new_join());
        router.builder.redirect_edge(block, 1, flow.block);
        flow.arrivals.push(Traffic::default());
        router.gather(&mut flow, first_exits);
        let flags: Vec<Value> =
            (0..flow.arrivals.len()).map(|index| router.builder.bool(index == 0)).collect();
        let flow = router.close(flow);
        router.builder.seek(Cursor::End(flow.block));
        let has_skipped = router.builder.emit(Op::Phi, Type::I1, &flags);
        router.builder.branch(has_skipped, otherwise, join.block);
        push_edge_values(&mut router.builder, otherwise, &values);
        join.arrivals.push(flow.traffic);
        router.gather(&mut join, second_exits);
        router.close(join)
    }

    /// Puts the children after the hub, each run by the threads that are bound for it.
    fn chain(&mut self, mut hub: Hub, children: &[Node], node: Node) -> Exits {
        for (index, &child) in children.iter().enumerate() {
            let is_for_all = hub.traffic.routes.len() == 1;
            if is_for_all && index + 1 == children.len() {
                self.router.dispatch(hub);
                return self.pass_on(&[child]);
            }
            let (exits, target, mut join) =
                (self.take(child, node), self.block(child), self.router.new_join());
            if is_for_all {
                self.router.dispatch(hub);
            } else {
                join.arrivals.push(self.router.branch_off(hub, target, join.block));
            }
            self.router.gather(&mut join, exits);
            hub = self.router.close(join);
        }
        match hub.traffic.routes.len() {
            0 | 1 => Exits { list: self.router.dispatch(hub), has_hub: false },
            _ => Exits { list: vec![Exit::Hub(hub)], has_hub: true },
        }
    }
}
