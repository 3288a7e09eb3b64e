//! Which physical units are live, for passes after allocation.

use cranelift_entity::EntityRef;
use xllc_ir::Block;

use super::{Inst, Isa, MachineFunction, Tour, UnitSet};
use crate::analysis::{Analysis, Subject};
use crate::pipeline::FunctionContext;

/// Units that are not allocatable count as live only where an instruction reads them, so passes must not
/// delete writes to those. Returns use the callee-saved registers only once the frame is built.
pub struct PhysicalLiveness<const WORDS: usize> {
    live_in: Vec<UnitSet<WORDS>>,
    /// What each block reads before it writes it, and what it writes.
    effects: Vec<[UnitSet<WORDS>; 2]>,
}

impl<const WORDS: usize> Analysis for PhysicalLiveness<WORDS> {
    const NAME: &'static str = "physical-liveness";
    const SUBJECT: Subject = Subject::Machine;

    fn compute(function: &FunctionContext) -> Self {
        Self::new(&function.machine, function.analyses.order(&function.machine).blocks())
    }

    fn print(&self, function: &FunctionContext) -> String {
        let line =
            |block: Block| format!("  {block}: {:?}\n", self.live_in(block).iter().collect::<Vec<_>>());
        function.machine.blocks_in_layout().map(line).collect()
    }
}

impl<const WORDS: usize> PhysicalLiveness<WORDS> {
    /// `order` has each block before its successors, loops aside, as the layout does from allocation to placement.
    pub fn new(function: &MachineFunction, order: &[Block]) -> Self {
        Self::observed(function, order, |_, _, _| {})
    }

    /// Also shows `observe` each instruction in order, with the units that it reads and writes.
    #[inline]
    pub fn observed(
        function: &MachineFunction,
        order: &[Block],
        mut observe: impl FnMut(Block, &Inst, [UnitSet<WORDS>; 2]),
    ) -> Self {
        let blocks = function.blocks.len();
        let mut this =
            Self { live_in: vec![UnitSet::EMPTY; blocks], effects: vec![[UnitSet::EMPTY; 2]; blocks] };
        let mut tour = Tour::new(order);
        while let Some(block) = tour.next(function) {
            let [read, written] = &mut this.effects[block.index()];
            for inst in &function[block].insts {
                let [reads, writes] = function.isa.physical_units(inst);
                observe(block, inst, [reads, writes]);
                *read |= reads - *written;
                *written |= writes;
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order.iter().rev() {
                let old = this.live_in(block);
                this.follow_live_out(block, this.live_out(function, block));
                changed |= this.live_in(block) != old;
            }
        }
        this
    }

    /// Turns what is live after `inst` into what is live before it.
    #[inline]
    pub fn step_back(isa: &Isa, inst: &Inst, live: &mut UnitSet<WORDS>) {
        let [read, written] = isa.physical_units(inst);
        *live = (*live - written) | read;
    }

    pub fn live_in(&self, block: Block) -> UnitSet<WORDS> {
        self.live_in[block.index()]
    }

    /// For a block whose code is as it was.
    #[inline]
    pub fn follow_live_out(&mut self, block: Block, live_out: UnitSet<WORDS>) {
        let [read, written] = self.effects[block.index()];
        self.live_in[block.index()] = read | (live_out - written);
    }

    /// For a pass that has deleted what a block read.
    pub fn set_live_in(&mut self, block: Block, live: UnitSet<WORDS>) {
        self.live_in[block.index()] = live;
    }

    pub fn live_out(&self, function: &MachineFunction, block: Block) -> UnitSet<WORDS> {
        function[block].successors().iter().fold(UnitSet::EMPTY, |all, edge| all | self.live_in(edge.block))
    }
}
