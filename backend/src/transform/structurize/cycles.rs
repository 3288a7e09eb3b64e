//! Gives every cycle one entry, and each loop that holds a divergent branch one back edge and one exit.

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Body, Op, Value};

use super::hub::{Exit, Hub, Router};
use crate::analysis::Loops;

/// A cycle with several entries gets a header that dispatches to them. Its inner cycles are what is left of it
/// without those entries.
pub fn make_reducible(router: &mut Router) {
    let mut parts: Vec<Vec<Block>> = vec![router.builder.blocks().collect()];
    let mut marks = Marks::default();
    while let Some(part) = parts.pop() {
        for mut cycle in marks.components(&router.builder, &part) {
            let body = &*router.builder;
            let inside = marks.paint(body, &cycle);
            let is_entry =
                |block: &mut Block| body.predecessors(*block).any(|from| marks.of[from.index()] != inside);
            let entries: Vec<Block> = cycle.extract_if(.., is_entry).collect();
            if entries.len() > 1 {
                let edges = entries.iter().flat_map(|&entry| body.incoming(entry));
                let edges = edges.map(|edge| Exit::Edge(edge.block, edge.index as usize)).collect();
                let header = router.hub_of(edges);
                router.dispatch(header);
            }
            parts.push(cycle);
        }
    }
}

/// Sets of blocks, each with a colour of its own.
#[derive(Default)]
struct Marks {
    of: Vec<u32>,
    colours: u32,
}

impl Marks {
    fn paint(&mut self, body: &Body, blocks: &[Block]) -> u32 {
        self.of.resize(body.block_count(), 0);
        self.colours += 1;
        blocks.iter().for_each(|block| self.of[block.index()] = self.colours);
        self.colours
    }

    /// The strongly connected components of several blocks within `part`, by Kosaraju's two searches.
    fn components(&mut self, body: &Body, part: &[Block]) -> Vec<Vec<Block>> {
        let (unseen, seen) = (self.paint(body, part), self.paint(body, &[]));
        let (mut finished, mut path) = (Vec::new(), Vec::new());
        for &root in part {
            let mut next = Some(root);
            loop {
                if let Some(block) = next.filter(|block| self.of[block.index()] == unseen) {
                    self.of[block.index()] = seen;
                    path.push((block, body.successors(block)));
                }
                let Some((block, successors)) = path.last_mut() else { break };
                next = successors.next();
                if next.is_none() {
                    finished.push(*block);
                    path.pop();
                }
            }
        }
        let mut components = Vec::new();
        for &root in finished.iter().rev() {
            let (mut component, mut work) = (Vec::new(), vec![root]);
            while let Some(block) = work.pop() {
                if self.of[block.index()] == seen {
                    self.of[block.index()] = 0;
                    component.push(block);
                    work.extend(body.predecessors(block));
                }
            }
            if component.len() > 1 {
                components.push(component);
            }
        }
        components
    }
}

pub fn unify_latches(router: &mut Router, loops: &Loops, is_divergent: impl Fn(Value) -> bool) {
    let mut diverges = vec![false; loops.all().len()];
    // For each loop, its back edges and exits; those of its inner loops join them later.
    let mut ends: Vec<Vec<Exit>> = loops.all().map(|_| Vec::new()).collect();
    let ends_trip = |body: &Body, exit: &Exit, each| {
        let &Exit::Edge(from, index) = exit else { return false };
        let target = body.successor(from, index);
        target == loops.header(each) || !loops.contains(each, target)
    };
    for &block in loops.order().blocks() {
        let (Some(each), body) = (loops.of(block), &*router.builder) else { continue };
        let terminator = body.terminator(block);
        diverges[each.index()] |= body.op(terminator) == Op::Branch && is_divergent(terminator);
        let edges = (0..body.outgoing(block).len()).map(|index| Exit::Edge(block, index));
        ends[each.index()].extend(edges.filter(|edge| ends_trip(body, edge, each)));
    }
    for each in loops.all() {
        let (mut edges, header) = (std::mem::take(&mut ends[each.index()]), loops.header(each));
        let is_unified = match edges[..] {
            [Exit::Edge(one, _), Exit::Edge(other, _)] => one == other,
            _ => edges.len() == 1,
        };
        if diverges[each.index()] && !is_unified {
            let mut hub = router.hub_of(edges);
            if hub.traffic.routes.len() > 1 {
                let exit = router.builder.add_block();
                hub = Hub { block: exit, traffic: router.branch_off(hub, header, exit) };
            }
            edges = router.dispatch(hub);
        }
        if let Some(parent) = loops.parent(each) {
            diverges[parent.index()] |= diverges[each.index()];
            ends[parent.index()]
                .extend(edges.into_iter().filter(|edge| ends_trip(&router.builder, edge, parent)));
        }
    }
}
