//! Dominance in constant time a query, by the Semi-NCA algorithm (Georgiadis, "Linear-Time Algorithms for
//! Dominators and Related Problems"), without recursion.

use cranelift_entity::EntityRef;

use crate::{Block, Body};

const UNREACHED: u32 = u32::MAX;

/// Numbers are places in a depth-first preorder.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    /// First the parent in the search, in the end the immediate dominator.
    dominator: u32,
    semi: u32,
    /// A compressed link towards the root, and the least semidominator on the path that it skips.
    ancestor: u32,
    least: u32,
    /// The vertex dominates those whose `start` lies in `start..start + size`.
    start: u32,
    size: u32,
    handed_out: u32,
}

#[derive(Default)]
pub(super) struct Dominance {
    numbers: Vec<u32>,
    vertices: Vec<Vertex>,
    pending: Vec<(Block, u32)>,
    path: Vec<u32>,
}

impl Dominance {
    pub fn compute(&mut self, body: &Body) {
        self.numbers.clear();
        self.numbers.resize(body.block_count(), UNREACHED);
        self.vertices.clear();
        self.pending.push((body.entry(), 0));
        while let Some((block, parent)) = self.pending.pop() {
            if self.numbers[block.index()] == UNREACHED {
                let number = self.vertices.len() as u32;
                self.numbers[block.index()] = number;
                self.vertices.push(Vertex {
                    block,
                    dominator: parent,
                    semi: number,
                    ancestor: parent,
                    least: number,
                    start: 0,
                    size: 1,
                    handed_out: 1,
                });
                self.pending.extend(body.successors(block).map(|successor| (successor, number)));
            }
        }
        for at in (1..self.vertices.len()).rev() {
            let mut semi = self.vertices[at].dominator;
            for predecessor in body.predecessors(self.vertices[at].block) {
                let number = self.numbers[predecessor.index()];
                if number != UNREACHED {
                    semi = semi.min(self.least_above(number, at as u32));
                }
            }
            (self.vertices[at].semi, self.vertices[at].least) = (semi, semi);
        }
        let vertices = &mut self.vertices[..];
        for at in 1..vertices.len() {
            while vertices[at].dominator > vertices[at].semi {
                vertices[at].dominator = vertices[vertices[at].dominator as usize].dominator;
            }
        }
        for at in (1..vertices.len()).rev() {
            vertices[vertices[at].dominator as usize].size += vertices[at].size;
        }
        for at in 1..vertices.len() {
            let dominator = vertices[at].dominator as usize;
            vertices[at].start = vertices[dominator].start + vertices[dominator].handed_out;
            vertices[dominator].handed_out += vertices[at].size;
        }
    }

    /// The least semidominator on the path up from `number`, among the vertices after `current`.
    fn least_above(&mut self, number: u32, current: u32) -> u32 {
        if number <= current {
            return number;
        }
        let mut top = number;
        while self.vertices[top as usize].ancestor > current {
            self.path.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = self.vertices[top as usize];
        while let Some(below) = self.path.pop() {
            let vertex = &mut self.vertices[below as usize];
            least = least.min(vertex.least);
            (vertex.ancestor, vertex.least) = (ancestor, least);
        }
        least
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers[block.index()] != UNREACHED
    }

    /// Everything dominates a block that cannot be reached.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let vertex = |block: Block| self.vertices.get(self.numbers[block.index()] as usize);
        vertex(below).is_none_or(|below| {
            vertex(above).is_some_and(|above| below.start.wrapping_sub(above.start) < above.size)
        })
    }
}
