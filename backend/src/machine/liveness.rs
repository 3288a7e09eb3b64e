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
        let mut this = Self { live_in: vec![UnitSet::EMPTY; function.blocks.len()] };
        let mut written = this.live_in.clone();
        let mut tour = Tour::new(order);
        while let Some(block) = tour.next(function) {
            let (read, written) = (&mut this.live_in[block.index()], &mut written[block.index()]);
            for inst in &function[block].insts {
                let [reads, writes] = function.isa.physical_units(inst);
                *read |= reads - *written;
                *written |= writes;
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in order.iter().rev() {
                let live = this.live_in(block) | (this.live_out(function, block) - written[block.index()]);
                changed |= std::mem::replace(&mut this.live_in[block.index()], live) != live;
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

    /// For a pass that has deleted what a block read.
    pub fn set_live_in(&mut self, block: Block, live: UnitSet<WORDS>) {
        self.live_in[block.index()] = live;
    }

    pub fn live_out(&self, function: &MachineFunction, block: Block) -> UnitSet<WORDS> {
        function[block].successors().iter().fold(UnitSet::EMPTY, |all, edge| all | self.live_in(edge.block))
    }
}
