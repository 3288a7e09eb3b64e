//! Blocks, their instructions in order, and the edges between them.

use cranelift_entity::EntityRef;

use super::{Block, BlockData, Body, Cursor, Value};
use crate::{BlockAddressId, Op, Type};

/// One end's view of an edge: the block at the other end, and the edge's position in that block's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub index: u32,
}

pub struct Instructions<'a> {
    body: &'a Body,
    ends: Option<(Value, Value)>,
}

impl Iterator for Instructions<'_> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        let (first, last) = self.ends?;
        self.ends = if first == last { None } else { self.body.next(first).map(|next| (next, last)) };
        Some(first)
    }
}

impl DoubleEndedIterator for Instructions<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Value> {
        let (first, last) = self.ends?;
        self.ends =
            if first == last { None } else { self.body.previous(last).map(|previous| (first, previous)) };
        Some(last)
    }
}

impl Body {
    #[inline]
    pub fn entry(&self) -> Block {
        Block(0)
    }

    /// One more than the highest block's number: the length for a side table.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks in order of creation, which starts with the source's order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks.iter().filter(|(_, data)| !data.removed).map(|(block, _)| block)
    }

    pub fn is_removed(&self, block: Block) -> bool {
        self.blocks[block].removed
    }

    /// Changes whenever a block or an edge does, so that analyses know when they are stale.
    pub fn graph_version(&self) -> u64 {
        self.graph_version
    }

    pub fn add_block(&mut self) -> Block {
        self.graph_version += 1;
        self.blocks.push(BlockData::default())
    }

    pub fn block_address(&self, block: Block) -> Option<BlockAddressId> {
        self.blocks[block].address.expand()
    }

    pub fn set_block_address(&mut self, block: Block, address: Option<BlockAddressId>) {
        self.blocks[block].address = address.into();
    }

    /// Whether `value` is an instruction in a block.
    #[inline]
    pub fn is_placed(&self, value: Value) -> bool {
        self.places[value].block.is_some()
    }

    /// `None` for parameters, constants and deleted instructions.
    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        self.places[value].block.expand()
    }

    #[inline]
    pub fn block_of(&self, instruction: Value) -> Block {
        self.defining_block(instruction).expect("an instruction in a block")
    }

    #[inline]
    pub fn first(&self, block: Block) -> Option<Value> {
        self.blocks[block].first.expand()
    }

    #[inline]
    pub fn last(&self, block: Block) -> Option<Value> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn next(&self, instruction: Value) -> Option<Value> {
        self.places[instruction].next.expand()
    }

    #[inline]
    pub fn previous(&self, instruction: Value) -> Option<Value> {
        self.places[instruction].previous.expand()
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.last(block).expect("a finished block")
    }

    #[inline]
    pub fn instructions(&self, block: Block) -> Instructions<'_> {
        Instructions { body: self, ends: self.first(block).zip(self.last(block)) }
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.instructions(block).take_while(|&each| self.op(each) == Op::Phi)
    }

    /// The first place in a block for an ordinary instruction.
    pub fn after_phis(&self, block: Block) -> Cursor {
        let ordinary =
            self.instructions(block).find(|&each| !matches!(self.op(each), Op::Phi | Op::LandingPad));
        ordinary.map_or(Cursor::End(block), Cursor::Before)
    }

    /// The first place at which a value is available; not for an `invoke`, whose result lives on an edge.
    pub fn after_definition(&self, value: Value) -> Cursor {
        match self.defining_block(value) {
            None => self.after_phis(self.entry()),
            Some(block) if self.op(value) == Op::Phi => self.after_phis(block),
            Some(block) => self.next(value).map_or(Cursor::End(block), Cursor::Before),
        }
    }

    /// Each edge's `index` is its position among the successors of the block that it comes from.
    #[inline]
    pub fn incoming(&self, block: Block) -> &[Edge] {
        &self.blocks[block].predecessors
    }

    /// Each edge's `index` is the operand that it gives to the phis of the block that it goes to.
    #[inline]
    pub fn outgoing(&self, block: Block) -> &[Edge] {
        &self.blocks[block].successors
    }

    /// With one entry for each edge, so a block may come twice.
    #[inline]
    pub fn predecessors(
        &self,
        block: Block,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone {
        self.incoming(block).iter().map(|edge| edge.block)
    }

    #[inline]
    pub fn successors(
        &self,
        block: Block,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone {
        self.outgoing(block).iter().map(|edge| edge.block)
    }

    #[inline]
    pub fn successor(&self, block: Block, index: usize) -> Block {
        self.outgoing(block)[index].block
    }

    /// Adds a last successor to `from`. The caller pushes an operand on each phi of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.graph_version += 1;
        let (out, into) = (self.outgoing(from).len() as u32, self.incoming(to).len() as u32);
        self.blocks[from].successors.push(Edge { block: to, index: into });
        self.blocks[to].predecessors.push(Edge { block: from, index: out });
    }

    /// Takes an edge out of its target's predecessors and phis; the last of them moves into its place.
    fn detach_edge(&mut self, edge: Edge) {
        self.graph_version += 1;
        let predecessors = &mut self.blocks[edge.block].predecessors;
        predecessors.swap_remove(edge.index as usize);
        if let Some(&moved) = predecessors.get(edge.index as usize) {
            self.blocks[moved.block].successors[moved.index as usize].index = edge.index;
        }
        let mut next = self.first(edge.block);
        while let Some(phi) = next.filter(|&each| self.op(each) == Op::Phi) {
            self.swap_remove_operand(phi, edge.index as usize);
            next = self.next(phi);
        }
    }

    /// Removes successor `index`, with its phi operands. The last successor moves into its place.
    pub fn remove_edge(&mut self, from: Block, index: usize) {
        self.detach_edge(self.outgoing(from)[index]);
        let successors = &mut self.blocks[from].successors;
        successors.swap_remove(index);
        if let Some(&moved) = successors.get(index) {
            self.blocks[moved.block].predecessors[moved.index as usize].index = index as u32;
        }
    }

    /// Points successor `index` at `to`. The old target's phis lose their operand; the caller pushes one on
    /// each phi of `to`.
    pub fn redirect_edge(&mut self, from: Block, index: usize, to: Block) {
        self.detach_edge(self.outgoing(from)[index]);
        self.blocks[from].successors[index] = Edge { block: to, index: self.incoming(to).len() as u32 };
        self.blocks[to].predecessors.push(Edge { block: from, index: index as u32 });
    }

    /// Exchanges the two successors of a branch; the caller inverts its condition.
    pub fn swap_successors(&mut self, block: Block) {
        self.graph_version += 1;
        self.blocks[block].successors.swap(0, 1);
        for index in 0..2 {
            let edge = self.outgoing(block)[index];
            self.blocks[edge.block].predecessors[edge.index as usize].index = index as u32;
        }
    }

    /// Puts a new block, which only jumps, on an edge. Phis stay as they are.
    pub fn split_edge(&mut self, from: Block, index: usize) -> Block {
        let edge = self.outgoing(from)[index];
        let middle = self.add_block();
        self.blocks[middle].predecessors.push(Edge { block: from, index: index as u32 });
        self.blocks[middle].successors.push(edge);
        self.blocks[from].successors[index] = Edge { block: middle, index: 0 };
        self.blocks[edge.block].predecessors[edge.index as usize] = Edge { block: middle, index: 0 };
        let jump = self.create(Op::Jump, Type::VOID, &[]);
        self.insert(jump, Cursor::End(middle));
        middle
    }

    /// Moves `first` and what follows it, and the outgoing edges, to the end of `to`, which has none.
    pub fn move_tail(&mut self, first: Value, to: Block) {
        self.graph_version += 1;
        let from = self.block_of(first);
        let mut next = Some(first);
        while let Some(value) = next {
            next = self.next(value);
            self.move_to(value, Cursor::End(to));
        }
        let successors = std::mem::take(&mut self.blocks[from].successors);
        for edge in &successors {
            self.blocks[edge.block].predecessors[edge.index as usize].block = to;
        }
        self.blocks[to].successors = successors;
    }

    /// Moves `first` and what follows it to a new block, and leaves the old one without a terminator.
    pub fn split_block(&mut self, first: Value) -> Block {
        let tail = self.add_block();
        self.move_tail(first, tail);
        tail
    }

    /// Deletes a block's terminator and its outgoing edges, with their phi operands.
    pub fn remove_terminator(&mut self, block: Block) {
        for index in (0..self.outgoing(block).len()).rev() {
            self.remove_edge(block, index);
        }
        if let Some(last) = self.last(block).filter(|&last| self.op(last).is_terminator()) {
            self.remove(last);
        }
    }

    /// Deletes a block whose predecessors and users, if any, are about to go too.
    pub fn remove_block(&mut self, block: Block) {
        debug_assert!(block.index() != 0);
        self.graph_version += 1;
        self.remove_terminator(block);
        while let Some(last) = self.last(block) {
            self.remove(last);
        }
        self.blocks[block].removed = true;
    }
}
