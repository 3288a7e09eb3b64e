//! Control-flow graphs, as analyses see both the IR and machine IR.

use crate::{Block, Body};

/// Block 0 is the entry.
pub trait Graph {
    /// One more than the highest block's number.
    fn block_count(&self) -> usize;
    fn each_successor(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator;
    fn each_predecessor(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator;
    /// Differs between any two states of a function's graph, in its IR or its machine IR.
    fn version(&self) -> u64;
}

impl Graph for Body {
    fn block_count(&self) -> usize {
        self.block_count()
    }

    #[inline]
    fn each_successor(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self.outgoing(block).iter().map(|edge| edge.block)
    }

    #[inline]
    fn each_predecessor(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self.incoming(block).iter().map(|edge| edge.block)
    }

    fn version(&self) -> u64 {
        self.graph_version()
    }
}
