//! Dominators, by Georgiadis's Semi-NCA. Queries compare pre-order intervals.

use cranelift_entity::EntityRef;

use crate::{Block, Graph};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Node {
    parent: u32,
    /// Its position in the tree's pre-order, and the position after its last descendant.
    first: u32,
    end: u32,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Dominators {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
}

/// A block, which the others know by its number in a depth-first search.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    /// First that in the search, in the end the immediate dominator.
    parent: u32,
    semi: u32,
    /// A compressed link towards the root, and the least semidominator on the path that it skips.
    ancestor: u32,
    least: u32,
    /// How many it dominates, and where in the tree's pre-order its next child goes.
    size: u32,
    next_child: u32,
}

/// The least semidominator on the path up from `number`, among the vertices after `current`.
#[inline]
fn least_above(vertices: &mut [Vertex], number: u32, current: u32, path: &mut Vec<u32>) -> u32 {
    let mut top = number;
    while vertices[top as usize].ancestor > current {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    let Vertex { ancestor, mut least, .. } = vertices[top as usize];
    while let Some(below) = path.pop() {
        let vertex = &mut vertices[below as usize];
        least = least.min(vertex.least);
        (vertex.ancestor, vertex.least) = (ancestor, least);
    }
    least
}

impl Dominators {
    pub fn new(graph: &impl Graph) -> Self {
        let (successors, predecessors) =
            (|block| graph.each_successor(block), |block| graph.each_predecessor(block));
        Self::from_root(graph.block_count(), Block::new(0), successors, predecessors)
    }

    /// For any graph whose blocks are numbered below `count`.
    pub fn from_root<Successors: DoubleEndedIterator<Item = Block>, Predecessors: Iterator<Item = Block>>(
        count: usize,
        root: Block,
        successors: impl Fn(Block) -> Successors,
        predecessors: impl Fn(Block) -> Predecessors,
    ) -> Self {
        // Until the end, a node's `first` is its block's number in the search.
        let mut nodes = vec![Node { parent: NONE, first: NONE, end: 0 }; count];
        let (mut vertices, mut stack) = (Vec::with_capacity(count), Vec::with_capacity(count));
        stack.push((root, 0));
        while let Some((block, parent)) = stack.pop() {
            let (known, number) = (&mut nodes[block.index()].first, vertices.len() as u32);
            if *known == NONE {
                *known = number;
                vertices.push(Vertex {
                    block,
                    parent,
                    semi: parent,
                    ancestor: parent,
                    least: 0,
                    size: 1,
                    next_child: 1,
                });
                successors(block).rev().for_each(|next| stack.push((next, number)));
            }
        }
        let mut path = Vec::new();
        for at in (1..vertices.len()).rev() {
            let mut semi = vertices[at].semi;
            for from in predecessors(vertices[at].block) {
                semi = semi.min(match nodes[from.index()].first {
                    number if number as usize <= at || number == NONE => number,
                    number => least_above(&mut vertices, number, at as u32, &mut path),
                });
            }
            (vertices[at].semi, vertices[at].least) = (semi, semi);
        }
        for at in 1..vertices.len() {
            let Vertex { mut parent, semi, .. } = vertices[at];
            while parent > semi {
                parent = vertices[parent as usize].parent;
            }
            vertices[at].parent = parent;
        }
        for at in (1..vertices.len()).rev() {
            let Vertex { parent, size, .. } = vertices[at];
            vertices[parent as usize].size += size;
        }
        let mut preorder = vec![root; vertices.len()];
        nodes[root.index()] = Node { parent: NONE, first: 0, end: vertices[0].size };
        for at in 1..vertices.len() {
            let Vertex { block, parent, size, .. } = vertices[at];
            let parent = &mut vertices[parent as usize];
            let first = parent.next_child;
            parent.next_child += size;
            nodes[block.index()] = Node { parent: parent.block.as_u32(), first, end: first + size };
            vertices[at].next_child = first + 1;
            preorder[first as usize] = block;
        }
        Self { nodes, preorder }
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block.index()].first != NONE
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
