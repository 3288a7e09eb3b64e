//! Adds call-frame information once the blocks are in their order.
//!
//! An unwinder reads the notes by address, so a block must also say how it differs from the one laid out before it.

use cranelift_entity::EntityRef;
use xllc_mc::Cfi;

use crate::machine::{Inst, Marks, Opcode, Operand, Tour, refill};
use crate::pipeline::FunctionContext;

/// What a target's instructions do to the caller's frame and registers.
pub trait Unwinding {
    /// Where those are at one point.
    type State: Copy + PartialEq;

    const ENTRY: Self::State;

    /// Only instructions marked [`Marks::FRAME`] are asked about.
    fn after(&self, state: Self::State, inst: &Inst) -> Self::State;

    /// The state as a block hands it on, which all edges into a block agree on.
    fn at_block_end(&self, state: Self::State) -> Self::State {
        state
    }

    /// Appends the notes that turn one state into another.
    fn describe(&self, old: Self::State, new: Self::State, notes: &mut Vec<Cfi>);
}

pub fn add_frame_notes<T: Unwinding>(context: &mut FunctionContext, target: &T) {
    if !context.describes_frame() {
        return;
    }
    let function = &mut context.machine;
    let is_framing = |inst: &Inst| inst.marks.contains(Marks::FRAME);
    let mut entries = vec![T::ENTRY; function.blocks.len()];
    let mut has_framing = vec![false; function.blocks.len()];
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let mut state = entries[block.index()];
        for inst in function[block].insts.iter().filter(|inst| is_framing(inst)) {
            has_framing[block.index()] = true;
            state = target.after(state, inst);
        }
        let exit = target.at_block_end(state);
        function[block].successors().iter().for_each(|edge| entries[edge.block.index()] = exit);
    }

    let (mut described, mut insts) = (T::ENTRY, Vec::new());
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let mut state = entries[block.index()];
        if !has_framing[block.index()] && state == described {
            continue;
        }
        let mut old = std::mem::take(&mut function[block].insts);
        for inst in old.drain(..) {
            // A bundle's effects all happen at its end.
            if state != described && !inst.marks.contains(Marks::BUNDLED) {
                let notes = &mut function.frame.notes;
                let first = notes.len();
                target.describe(described, state, notes);
                let note = |index: usize| Inst::new(Opcode::FRAME_NOTE, &[Operand::Imm(index as i64)]);
                insts.extend((first..notes.len()).map(note));
                described = state;
            }
            if is_framing(&inst) {
                state = target.after(state, &inst);
            }
            insts.push(inst);
        }
        function[block].insts = refill(old, &mut insts);
    }
}
