//! Dominators and post-dominators, by Georgiadis's Semi-NCA. Queries compare pre-order intervals.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Block;

use super::{Graph, Order};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Node {
    parent: u32,
    /// Its position in the tree's pre-order, and the position after its last descendant.
    first: u32,
    end: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Dominators {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(graph: &impl Graph) -> Self {
        Self::build(
            graph.block_count(),
            Block::new(0),
            |block, index| graph.successor_at(block, index),
            |block, index| graph.predecessor_at(block, index),
        )
    }

    fn build(
        count: usize,
        root: Block,
        successor: impl Fn(Block, usize) -> Option<Block>,
        predecessor: impl Fn(Block, usize) -> Option<Block>,
    ) -> Self {
        // From here on, blocks go by their number in a depth-first search.
        let mut tables = vec![NONE; 5 * count];
        let mut tables = tables.chunks_exact_mut(count);
        let [numbers, parents, ancestors, semis, least] =
            [(); 5].map(|()| tables.next().expect("five tables"));
        // Until the search is over, this holds how many successors each block has had searched.
        let searched = &mut *least;
        let mut blocks = Vec::with_capacity(count);
        blocks.push(root);
        (numbers[root.index()], parents[0], searched[0]) = (0, 0, 0);
        let mut at = 0;
        loop {
            match successor(blocks[at], searched[at] as usize) {
                Some(next) if numbers[next.index()] == NONE => {
                    let new = blocks.len();
                    blocks.push(next);
                    (numbers[next.index()], parents[new], searched[new]) = (new as u32, at as u32, 0);
                    at = new;
                }
                Some(_) => searched[at] += 1,
                None if at == 0 => break,
                None => at = parents[at] as usize,
            }
        }

        for at in 0..blocks.len() {
            (ancestors[at], semis[at], least[at]) = (parents[at], at as u32, at as u32);
        }
        let mut chain = SmallVec::<[usize; 32]>::new();
        for at in (1..blocks.len()).rev() {
            for from in (0..).map_while(|index| predecessor(blocks[at], index)) {
                let from = numbers[from.index()];
                if from == NONE {
                    continue;
                }
                let mut top = from as usize;
                while top > at && ancestors[top] as usize > at {
                    chain.push(top);
                    top = ancestors[top] as usize;
                }
                while let Some(below) = chain.pop() {
                    least[below] = least[below].min(least[top]);
                    ancestors[below] = ancestors[top];
                    top = below;
                }
                semis[at] = semis[at].min(least[from as usize]);
            }
            least[at] = semis[at];
        }
        for at in 1..blocks.len() {
            while parents[at] > semis[at] {
                parents[at] = parents[parents[at] as usize];
            }
        }

        let (sizes, next_child) = (semis, least);
        sizes.fill(1);
        next_child.fill(1);
        for at in (1..blocks.len()).rev() {
            sizes[parents[at] as usize] += sizes[at];
        }
        let mut nodes = vec![Node { parent: NONE, first: NONE, end: 0 }; count];
        let mut preorder = blocks.clone();
        nodes[root.index()] = Node { parent: NONE, first: 0, end: sizes[0] };
        for at in 1..blocks.len() {
            let parent = parents[at] as usize;
            let first = next_child[parent];
            next_child[parent] += sizes[at];
            next_child[at] = first + 1;
            nodes[blocks[at].index()] =
                Node { parent: blocks[parent].as_u32(), first, end: first + sizes[at] };
            preorder[first as usize] = blocks[at];
        }
        Self { nodes, preorder }
    }

    /// `None` for the entry and for unreachable blocks.
    #[inline]
    pub fn immediate(&self, block: Block) -> Option<Block> {
        let parent = self.nodes[block.index()].parent;
        (parent != NONE).then(|| Block::from_u32(parent))
    }

    /// A reachable block dominates itself. Nothing dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = &self.nodes[above.index()];
        (above.first..above.end).contains(&self.nodes[below.index()].first)
    }

    /// The lowest block that dominates two reachable blocks.
    pub fn common(&self, mut one: Block, other: Block) -> Block {
        while !self.dominates(one, other) {
            one = self.immediate(one).expect("reachable blocks");
        }
        one
    }

    /// The reachable blocks, each followed by all that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The blocks that a reachable block dominates, itself first.
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block.index()];
        &self.preorder[node.first as usize..node.end as usize]
    }

    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = &self.subtree(block)[1..];
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.subtree(child).len()..];
            Some(child)
        })
    }
}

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
        let returning = order.blocks().iter().filter(|&&block| graph.successor_at(block, 0).is_none());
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
        let tree = Dominators::build(
            graph.block_count() + 1,
            exit,
            |block, index| {
                if block == exit { ends.get(index).copied() } else { graph.predecessor_at(block, index) }
            },
            |block, index| match (is_end[block.index()], index) {
                (true, 0) => Some(exit),
                (end, _) => graph.successor_at(block, index - usize::from(end)),
            },
        );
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
