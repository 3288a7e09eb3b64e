//! Reverse post-order.

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Graph};

/// The blocks that the entry reaches, in reverse post-order.
#[derive(Debug, PartialEq, Eq)]
pub struct Order {
    blocks: Vec<Block>,
    positions: Vec<u32>,
}

impl Order {
    pub fn new(graph: &impl Graph) -> Self {
        // Visiting the last successor first puts the first one first.
        Self::by(graph.block_count(), |block, stack| {
            graph.each_successor(block).for_each(|next| stack.push(next))
        })
    }

    /// `push_children` stacks a block's children; the last is searched first, and so comes last.
    #[inline]
    pub(super) fn by(count: usize, mut push_children: impl FnMut(Block, &mut Vec<Block>)) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let mut positions = vec![UNSEEN; count];
        let mut blocks = Vec::with_capacity(count);
        // A block stays on the stack, under its children, until they are done.
        let mut stack = Vec::with_capacity(2 * count);
        stack.push(Block::new(0));
        while let Some(&block) = stack.last() {
            let (position, height) = (&mut positions[block.index()], stack.len() as u32);
            if *position == UNSEEN {
                *position = height;
                push_children(block, &mut stack);
                continue;
            }
            if *position == height {
                *position = 0;
                blocks.push(block);
            }
            stack.pop();
        }
        blocks.reverse();
        for (position, block) in blocks.iter().enumerate() {
            positions[block.index()] = position as u32;
        }
        Self { blocks, positions }
    }

    /// Of blocks that are in such an order already.
    pub fn given(count: usize, blocks: Vec<Block>) -> Self {
        let mut positions = vec![u32::MAX; count];
        (0..).zip(&blocks).for_each(|(position, block)| positions[block.index()] = position);
        Self { blocks, positions }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// `u32::MAX` for a block that is unreachable, or newer than the analysis.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.positions.get(block.index()).copied().unwrap_or(u32::MAX)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != u32::MAX
    }
}
