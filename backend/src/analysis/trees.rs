//! Dominators and loops in the form that code generators keep up to date.
//!
//! [`Dominators`] and [`Loops`] answer in constant time from a numbering of the whole graph, which any new block
//! spoils. These hold only the links to parents, so an edit costs no more than the blocks that it touches.

use cranelift_entity::SecondaryMap;
use xllc_ir::Block;

use super::{Dominators, Loops};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DomTree {
    parents: SecondaryMap<Block, Option<Block>>,
}

impl DomTree {
    pub fn new(dominators: &Dominators) -> Self {
        let mut tree = Self::default();
        dominators.preorder().iter().for_each(|&block| tree.parents[block] = dominators.immediate(block));
        tree
    }

    /// `None` for the entry and for unreachable blocks.
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.parents[block]
    }

    /// A block and then all that dominate it, nearest first.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&each| self.immediate(each))
    }

    pub fn set_immediate(&mut self, block: Block, parent: Block) {
        self.parents[block] = Some(parent);
    }
}

/// A loop goes by its header here, so that adding one renumbers no other.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoopTree {
    innermost: SecondaryMap<Block, Option<Block>>,
    parents: SecondaryMap<Block, Option<Block>>,
}

impl LoopTree {
    pub fn new(loops: &Loops) -> Self {
        let mut tree = Self::default();
        for &block in loops.order().blocks() {
            tree.innermost[block] = loops.of(block).map(|each| loops.header(each));
        }
        for each in loops.all() {
            tree.parents[loops.header(each)] = loops.parent(each).map(|parent| loops.header(parent));
        }
        tree
    }

    /// The header of the innermost loop around a block.
    pub fn of(&self, block: Block) -> Option<Block> {
        self.innermost[block]
    }

    pub fn parent(&self, header: Block) -> Option<Block> {
        self.parents[header]
    }

    /// Puts `block` into the same loops as `other`.
    pub fn add_beside(&mut self, block: Block, other: Block) {
        self.innermost[block] = self.of(other);
    }

    /// Makes `header` the first block of a new loop inside the one that it was in.
    pub fn add_loop(&mut self, header: Block) {
        self.parents[header] = self.innermost[header].replace(header);
    }
}
