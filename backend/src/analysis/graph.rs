//! Control-flow graphs, as the analyses see both the IR and the machine IR.

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Body};

/// Block 0 is the entry.
pub trait Graph {
    /// One more than the highest block's number.
    fn block_count(&self) -> usize;
    fn successor_at(&self, block: Block, index: usize) -> Option<Block>;
    fn predecessor_at(&self, block: Block, index: usize) -> Option<Block>;
    /// Differs between any two states of a function's graph, in its IR or its machine IR.
    fn version(&self) -> u64;

    fn each_successor(&self, block: Block) -> impl Iterator<Item = Block> {
        (0..).map_while(move |index| self.successor_at(block, index))
    }

    fn each_predecessor(&self, block: Block) -> impl Iterator<Item = Block> {
        (0..).map_while(move |index| self.predecessor_at(block, index))
    }
}

impl Graph for Body {
    fn block_count(&self) -> usize {
        self.block_count()
    }

    #[inline]
    fn successor_at(&self, block: Block, index: usize) -> Option<Block> {
        self.outgoing(block).get(index).map(|edge| edge.block)
    }

    #[inline]
    fn predecessor_at(&self, block: Block, index: usize) -> Option<Block> {
        self.incoming(block).get(index).map(|edge| edge.block)
    }

    fn version(&self) -> u64 {
        self.graph_version()
    }
}

/// The blocks that the entry reaches, in reverse post-order.
#[derive(Debug, PartialEq, Eq)]
pub struct Order {
    blocks: Vec<Block>,
    positions: Vec<u32>,
}

impl Order {
    pub fn new(graph: &impl Graph) -> Self {
        // Visiting the last successor first puts the first one first.
        Self::by(graph.block_count(), |block, stack| stack.extend(graph.each_successor(block)))
    }

    /// `push_children` stacks a block's children; the last is searched first, and so comes last.
    pub(super) fn by(count: usize, mut push_children: impl FnMut(Block, &mut Vec<Block>)) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let mut positions = vec![UNSEEN; count];
        let mut blocks = Vec::with_capacity(count);
        let mut children = Vec::with_capacity(count + 1);
        children.push(Block::new(0));
        let mut path: Vec<(Block, u32)> = Vec::with_capacity(count);
        loop {
            if let Some(&(block, _)) = path.last().filter(|&&(_, floor)| floor as usize == children.len()) {
                blocks.push(block);
                path.pop();
            } else if let Some(block) = children.pop() {
                if positions[block.index()] == UNSEEN {
                    positions[block.index()] = 0;
                    path.push((block, children.len() as u32));
                    push_children(block, &mut children);
                }
            } else {
                break;
            }
        }
        blocks.reverse();
        for (position, block) in blocks.iter().enumerate() {
            positions[block.index()] = position as u32;
        }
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
