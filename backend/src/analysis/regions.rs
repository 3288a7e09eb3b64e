//! Single-entry, single-exit regions.
//!
//! Two blocks are in one *class* when they run equally often whatever the branches do, which is the cycle
//! equivalence of Johnson, Pearson and Pingali. Any two blocks of a class, one dominating the other, bound a region.
//!
//! The classes come from a circulation instead of their lists of brackets: each edge outside a spanning tree gets
//! an arbitrary flow of 128 bits, and conservation fixes the flow through every block. Blocks of one class always
//! carry the same flow, and two others do with a probability near 2^-128.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use xllc_ir::Block;

use super::{DomTree, Graph, Order};

/// What runs from the terminator of `entry` until `exit` begins.
#[derive(Clone, Debug)]
pub struct Region {
    pub entry: Block,
    pub exit: Block,
    /// The blocks strictly between the two.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub struct Regions {
    /// 0 for an unreachable block.
    classes: SecondaryMap<Block, u32>,
    class_count: u32,
}

/// SplitMix64, twice.
fn next_flow(state: &mut u64) -> u128 {
    let mut word = || {
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        u128::from(mixed ^ mixed >> 31)
    };
    word() << 64 | word()
}

impl Regions {
    pub fn new(graph: &impl Graph, order: &Order) -> Self {
        // A block's edge in the tree is the first that reaches it in this order, so children come after parents.
        let mut parents: Vec<Option<Block>> = vec![None; graph.block_count()];
        let (mut flows, mut state) = (vec![0u128; graph.block_count()], 0);
        let mut arrivals = flows.clone();
        for &block in order.blocks() {
            // A return leads back to the entry.
            let again = (graph.each_successor(block).len() == 0).then_some(order.blocks()[0]);
            for next in graph.each_successor(block).chain(again) {
                if order.position(next) > order.position(block) && parents[next.index()].is_none() {
                    parents[next.index()] = Some(block);
                } else {
                    let flow = next_flow(&mut state);
                    flows[block.index()] = flows[block.index()].wrapping_add(flow);
                    arrivals[next.index()] = arrivals[next.index()].wrapping_add(flow);
                }
            }
        }
        let (mut regions, mut classes) = (Self::default(), FxHashMap::default());
        for &block in order.blocks().iter().rev() {
            let flow = flows[block.index()];
            regions.classes[block] = *classes.entry(flow).or_insert_with(|| regions.new_class());
            if let Some(parent) = parents[block.index()] {
                let from_parent = flow.wrapping_sub(arrivals[block.index()]);
                flows[parent.index()] = flows[parent.index()].wrapping_add(from_parent);
            }
        }
        regions
    }

    fn new_class(&mut self) -> u32 {
        self.class_count += 1;
        self.class_count
    }

    /// Whether two reachable blocks always run equally often.
    pub fn run_alike(&self, one: Block, other: Block) -> bool {
        self.classes[one] == self.classes[other] && self.classes[one] != 0
    }

    /// The entry of the smallest region that ends at `exit`.
    pub fn entry_for(&self, dominators: &DomTree, exit: Block) -> Option<Block> {
        dominators.ancestors(exit).skip(1).find(|&block| self.run_alike(block, exit))
    }

    /// The region that the two blocks bound, if they bound one.
    pub fn between(
        &self,
        graph: &impl Graph,
        dominators: &DomTree,
        entry: Block,
        exit: Block,
    ) -> Option<Region> {
        if !self.run_alike(entry, exit) || !dominators.ancestors(exit).skip(1).any(|block| block == entry) {
            return None;
        }
        let (mut blocks, mut work) = (Vec::new(), vec![entry]);
        let mut seen = FxHashSet::from_iter([exit]);
        while let Some(block) = work.pop() {
            for next in graph.each_successor(block).filter(|&next| seen.insert(next)) {
                blocks.push(next);
                work.push(next);
            }
        }
        Some(Region { entry, exit, blocks })
    }

    /// Records that `block` runs as often as `other`.
    pub fn add_beside(&mut self, block: Block, other: Block) {
        self.classes[block] = self.classes[other];
    }

    /// Records that `block` runs as often as no other.
    pub fn add_alone(&mut self, block: Block) {
        self.classes[block] = self.new_class();
    }

    /// For each reachable block, the first of its class.
    fn leaders(&self) -> impl Iterator<Item = (Block, Block)> {
        let mut leaders = FxHashMap::default();
        let reachable = self.classes.iter().filter(|&(_, &class)| class != 0);
        reachable.map(move |(block, &class)| (block, *leaders.entry(class).or_insert(block)))
    }
}

/// The same classes, however they are numbered.
impl PartialEq for Regions {
    fn eq(&self, other: &Self) -> bool {
        self.leaders().eq(other.leaders())
    }
}
