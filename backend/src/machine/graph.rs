//! A machine function's control-flow graph, and the edits that keep its edges and phis in step.

use xllc_ir::Block;

use super::{Inst, MachineBlock, MachineFunction, Opcode, Operand, Successor, Symbol, Traits};
use crate::analysis::{Graph, Order};

impl Graph for MachineFunction {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn each_successor(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self[block].successors.iter().map(|edge| edge.block)
    }

    #[inline]
    fn each_predecessor(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self[block].predecessors.iter().copied()
    }

    fn version(&self) -> u64 {
        self.version
    }
}

impl MachineFunction {
    /// A new block at the end of the layout.
    pub fn add_block(&mut self, frequency: f32) -> Block {
        self.version += 1;
        let insts = self.spare_code.pop().unwrap_or_default();
        let block = self.blocks.push(MachineBlock { insts, frequency, ..MachineBlock::default() });
        self.layout.push(block);
        block
    }

    #[inline]
    pub fn edge_frequency(&self, from: Block, to: Block) -> f32 {
        match self[from].successors() {
            [_] => self[from].frequency,
            edges => {
                self[from].frequency
                    * edges.iter().find(|edge| edge.block == to).expect("an edge").probability
            }
        }
    }

    /// Adds an edge that does not exist yet. The caller pushes an operand on each phi of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block, probability: f32) {
        self.version += 1;
        self[from].successors.push(Successor { block: to, probability });
        self[to].predecessors.push(from);
    }

    /// Adds an edge, or adds to its probability. Not for targets with phis.
    pub fn merge_edge(&mut self, from: Block, to: Block, probability: f32) {
        match self[from].successors.iter_mut().find(|edge| edge.block == to) {
            Some(edge) => edge.probability += probability,
            None => self.add_edge(from, to, probability),
        }
    }

    /// Removes an edge and its phi operands, and returns its probability. Terminators stay as they are.
    pub fn remove_edge(&mut self, from: Block, to: Block) -> f32 {
        self.version += 1;
        let target = &mut self[to];
        let index = target.phi_operand_index(from);
        target.predecessors.swap_remove(index - 1);
        for phi in target.insts.iter_mut().take_while(|inst| inst.is(Opcode::PHI)) {
            phi.operands.swap_remove(index);
        }
        let successors = &mut self[from].successors;
        let index = successors.iter().position(|edge| edge.block == to).expect("an edge");
        successors.remove(index).probability
    }

    /// Removes many edges into a block without phis, in one pass over its predecessors.
    pub fn remove_edges(&mut self, sources: &[Block], to: Block) {
        self.version += 1;
        sources.iter().for_each(|&from| self[from].successors.retain(|edge| edge.block != to));
        let mut predecessors = std::mem::take(&mut self[to].predecessors);
        predecessors.retain(|from| self[*from].successors.iter().any(|edge| edge.block == to));
        self[to].predecessors = predecessors;
    }

    /// Makes the terminators of `from`, and their jump table, name `new` instead of `old`.
    pub fn retarget_terminators(&mut self, from: Block, old: Block, new: Block) {
        let isa = self.isa;
        for inst in
            self.blocks[from].insts.iter_mut().rev().take_while(|inst| isa.has(inst, Traits::TERMINATOR))
        {
            inst.retarget(old, new);
            for operand in &inst.operands {
                if let Operand::Symbol { symbol: Symbol::JumpTable(table), .. } = operand {
                    self.jump_tables[*table as usize]
                        .iter_mut()
                        .filter(|each| **each == old)
                        .for_each(|each| *each = new);
                }
            }
        }
    }

    /// Whether `block` jumps to a block's address, so that its edges cannot be redirected.
    pub fn jumps_to_address(&self, block: Block) -> bool {
        let names_table =
            |operand: &Operand| matches!(operand, Operand::Symbol { symbol: Symbol::JumpTable(_), .. });
        self[block].insts.last().is_some_and(|last| {
            self.isa.has(last, Traits::INDIRECT) && !last.operands.iter().any(names_table)
        })
    }

    /// Puts a new block, which only jumps, on the edge that is predecessor `index` of `to`. An address that the
    /// edge jumps to moves to the new block, so only one block of a function may jump to addresses.
    pub fn split_incoming_edge(&mut self, to: Block, index: usize) -> Block {
        let from = self[to].predecessors[index];
        let middle = self.add_block(0.0);
        let edge = self[from].successors.iter_mut().find(|edge| edge.block == to).expect("an edge");
        edge.block = middle;
        self[middle].frequency = edge.probability * self[from].frequency;
        self[middle].predecessors.push(from);
        self[middle].successors.push(Successor { block: to, probability: 1.0 });
        self[middle].insts = vec![Inst::jump(to)];
        self[to].predecessors[index] = middle;
        self.retarget_terminators(from, to, middle);
        if self.jumps_to_address(from) {
            self[middle].address = self[to].address.take();
        }
        if self[from].skips_to == Some(to) {
            self[from].skips_to = Some(middle);
        }
        middle
    }

    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        self.split_incoming_edge(to, self[to].phi_operand_index(from) - 1)
    }

    /// Gives all outgoing edges of `from` to `to`, which has none. Phis stay as they are.
    pub fn move_successors(&mut self, from: Block, to: Block) {
        self.version += 1;
        let successors = std::mem::take(&mut self[from].successors);
        for edge in &successors {
            let index = self[edge.block].phi_operand_index(from) - 1;
            self[edge.block].predecessors[index] = to;
        }
        self[to].successors = successors;
        self[to].skips_to = self[from].skips_to.take();
    }

    /// Moves the instructions from `index` on, and the outgoing edges, to a new block at the end of the layout.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let tail = self.add_block(self[block].frequency);
        self[tail].insts = self[block].insts.split_off(index);
        self.move_successors(block, tail);
        tail
    }

    fn retain_predecessors(&mut self, block: Block, keep: impl Fn(Block) -> bool) {
        self.version += 1;
        let all = std::mem::take(&mut self[block].predecessors);
        for phi in self[block].insts.iter_mut().take_while(|inst| inst.is(Opcode::PHI)) {
            let mut kept = [true].into_iter().chain(all.iter().map(|&from| keep(from)));
            phi.operands.retain(|_| kept.next() == Some(true));
        }
        for from in all {
            match keep(from) {
                true => self[block].predecessors.push(from),
                false => self[from].successors.retain(|edge| edge.block != block),
            }
        }
    }

    /// Drops the blocks that the entry does not reach.
    pub fn remove_unreachable_blocks(&mut self) {
        let order = Order::new(self);
        if order.blocks().len() == self.layout.len() {
            return;
        }
        // Removing an edge searches its target's predecessors, so a wide join loses all of its own in one sweep.
        const WIDE_JOIN: usize = 512;
        for &block in order.blocks() {
            if self[block].predecessors.len() > WIDE_JOIN {
                self.retain_predecessors(block, |from| order.is_reachable(from));
            }
        }
        for block in std::mem::take(&mut self.layout) {
            if order.is_reachable(block) {
                self.layout.push(block);
                continue;
            }
            while let Some(edge) = self[block].successors.last() {
                self.remove_edge(block, edge.block);
            }
            self[block].insts = Vec::new();
            let address = self[block].address.take();
            self.orphan_addresses.extend(address);
        }
        for table in &mut self.jump_tables {
            if table.iter().any(|&block| !order.is_reachable(block)) {
                table.clear();
            }
        }
    }
}
