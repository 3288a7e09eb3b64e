//! Post-dominators: the dominators of the graph turned round.

use cranelift_entity::EntityRef;
use xllc_ir::Block;

use super::{Dominators, Graph, Order};

/// Every block without successors leads to one virtual exit, as does one block of each endless loop.
#[derive(Debug)]
pub struct PostDominators {
    tree: Dominators,
    exit: Block,
}

impl PostDominators {
    pub fn new(graph: &impl Graph, order: &Order) -> Self {
        let exit = Block::new(graph.block_count());
        let mut ends = Vec::new();
        let mut is_end = vec![false; graph.block_count()];
        let mut reaches_end = is_end.clone();
        let mut work = Vec::new();
        let returning = order.blocks().iter().filter(|&&block| graph.each_successor(block).len() == 0);
        for &end in returning.chain(order.blocks().iter().rev()) {
            if !reaches_end[end.index()] {
                ends.push(end);
                is_end[end.index()] = true;
                work.push(end);
            }
            while let Some(block) = work.pop() {
                if !std::mem::replace(&mut reaches_end[block.index()], true) {
                    work.extend(graph.each_predecessor(block));
                }
            }
        }
        let successors = |block: Block| {
            let sources = (block != exit).then(|| graph.each_predecessor(block));
            ends[..if block == exit { ends.len() } else { 0 }]
                .iter()
                .copied()
                .chain(sources.into_iter().flatten())
        };
        let predecessors = |block: Block| {
            is_end[block.index()].then_some(exit).into_iter().chain(graph.each_successor(block))
        };
        let tree = Dominators::from_root(graph.block_count() + 1, exit, successors, predecessors);
        Self { tree, exit }
    }

    /// `None` where only the virtual exit post-dominates the block.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.tree.immediate(block).filter(|&parent| parent != self.exit)
    }

    pub fn post_dominates(&self, later: Block, earlier: Block) -> bool {
        self.tree.dominates(later, earlier)
    }

    pub fn common(&self, one: Block, other: Block) -> Option<Block> {
        Some(self.tree.common(one, other)).filter(|&block| block != self.exit)
    }
}
