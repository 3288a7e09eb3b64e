//! Natural loops, and an order of the blocks in which each loop is contiguous.
//!
//! A cycle with several entries is no loop here; [`Loops::is_reducible`] tells whether there is one.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;
use xllc_ir::Block;

use super::{Dominators, Graph, Order};

/// Inner loops have lower numbers than the loops around them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Debug, PartialEq, Eq)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    block_count: u32,
    is_innermost: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<PackedOption<Loop>>,
    order: Order,
    reducible: bool,
}

impl Loops {
    pub fn new(graph: &impl Graph, dominators: &Dominators) -> Self {
        let mut loops: PrimaryMap<Loop, LoopData> = PrimaryMap::new();
        let mut innermost = vec![PackedOption::<Loop>::default(); graph.block_count()];
        // The outermost loop found so far around each loop, compressed as in union-find.
        let mut outermost: Vec<Loop> = Vec::new();
        let (mut work, mut back_edges) = (Vec::new(), 0);
        for &header in dominators.preorder().iter().rev() {
            let push_sources = |block: Block, work: &mut Vec<Block>| {
                let inside = graph.each_predecessor(block).filter(|&from| dominators.dominates(header, from));
                inside.for_each(|from| work.push(from));
            };
            push_sources(header, &mut work);
            if work.is_empty() {
                continue;
            }
            back_edges += work.len();
            let new =
                loops.push(LoopData { header, parent: None, depth: 1, block_count: 1, is_innermost: true });
            outermost.push(new);
            innermost[header.index()] = new.into();
            while let Some(block) = work.pop() {
                let Some(mut known) = innermost[block.index()].expand() else {
                    innermost[block.index()] = new.into();
                    loops[new].block_count += 1;
                    push_sources(block, &mut work);
                    continue;
                };
                while outermost[known.index()] != known {
                    known = std::mem::replace(&mut outermost[known.index()], new);
                }
                if known != new {
                    outermost[known.index()] = new;
                    loops[known].parent = Some(new);
                    loops[new].block_count += loops[known].block_count;
                    loops[new].is_innermost = false;
                    push_sources(loops[known].header, &mut work);
                }
            }
        }
        for each in loops.keys().rev() {
            loops[each].depth = loops[each].parent.map_or(1, |parent| loops[parent].depth + 1);
        }

        // Searching a loop's exits before its body puts them after the whole body.
        let mut exits = vec![SmallVec::<[Block; 4]>::new(); loops.len()];
        for &block in dominators.preorder().iter().filter(|block| innermost[block.index()].is_some()) {
            for next in graph.each_successor(block) {
                let (mut from, mut to) =
                    (innermost[block.index()].expand(), innermost[next.index()].expand());
                let mut left = None;
                while from != to {
                    let depth = |each: Option<Loop>| each.map_or(0, |each| loops[each].depth);
                    if depth(from) >= depth(to) {
                        left = from;
                        from = from.and_then(|each| loops[each].parent);
                    } else {
                        to = to.and_then(|each| loops[each].parent);
                    }
                }
                if let Some(left) = left {
                    exits[left.index()].push(next);
                }
            }
        }
        let order = Order::by(graph.block_count(), |block, children| {
            graph.each_successor(block).for_each(|next| children.push(next));
            if let Some(headed) =
                innermost[block.index()].expand().filter(|&each| loops[each].header == block)
            {
                children.extend_from_slice(&exits[headed.index()]);
            }
        });
        let mut retreating = 0;
        for (position, &block) in (0..).zip(order.blocks()) {
            retreating +=
                graph.each_successor(block).filter(|&next| order.position(next) <= position).count();
        }
        Self { loops, innermost, order, reducible: retreating == back_edges }
    }

    /// Inner loops first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    pub fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// A reverse post-order in which each loop's blocks follow its header without a gap.
    pub fn order(&self) -> &Order {
        &self.order
    }

    /// The innermost loop around a block; `None` for a block that is newer than the analysis.
    #[inline]
    pub fn of(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block.index())?.expand()
    }

    /// The loop that starts at `block`.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.of(block).filter(|&each| self.header(each) == block)
    }

    #[inline]
    pub fn depth_of(&self, block: Block) -> u32 {
        self.of(block).map_or(0, |each| self.depth(each))
    }

    pub fn header(&self, each: Loop) -> Block {
        self.loops[each].header
    }

    pub fn parent(&self, each: Loop) -> Option<Loop> {
        self.loops[each].parent
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, each: Loop) -> u32 {
        self.loops[each].depth
    }

    pub fn is_innermost(&self, each: Loop) -> bool {
        self.loops[each].is_innermost
    }

    /// In reverse post-order, inner loops' blocks included.
    pub fn blocks(&self, each: Loop) -> &[Block] {
        let data = &self.loops[each];
        &self.order.blocks()[self.order.position(data.header) as usize..][..data.block_count as usize]
    }

    #[inline]
    pub fn contains(&self, each: Loop, block: Block) -> bool {
        let data = &self.loops[each];
        self.order.position(block).wrapping_sub(self.order.position(data.header)) < data.block_count
    }

    /// The outermost loop that holds `block` and not `other`.
    pub fn outermost_without(&self, block: Block, other: Block) -> Option<Loop> {
        let around = std::iter::successors(self.of(block), |&each| self.parent(each));
        around.take_while(|&each| !self.contains(each, other)).last()
    }

    /// The source of the only edge into the loop. It may have other successors.
    pub fn entering(&self, graph: &impl Graph, each: Loop) -> Option<Block> {
        only(graph.each_predecessor(self.header(each)).filter(|&from| !self.contains(each, from)))
    }

    /// The entering block, if the header is its only successor.
    pub fn preheader(&self, graph: &impl Graph, each: Loop) -> Option<Block> {
        self.entering(graph, each).filter(|&block| graph.each_successor(block).len() == 1)
    }

    /// The source of the only back edge.
    pub fn latch(&self, graph: &impl Graph, each: Loop) -> Option<Block> {
        only(graph.each_predecessor(self.header(each)).filter(|&from| self.contains(each, from)))
    }

    /// The edges that leave the loop, as (inside, outside).
    pub fn exits(&self, graph: &impl Graph, each: Loop) -> impl Iterator<Item = (Block, Block)> {
        let edges =
            self.blocks(each).iter().flat_map(|&from| graph.each_successor(from).map(move |to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(each, to))
    }
}

fn only(mut blocks: impl Iterator<Item = Block>) -> Option<Block> {
    blocks.next().filter(|_| blocks.next().is_none())
}
