//! Adds call-frame information once the blocks are in their order.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Marks, Opcode, Operand, Reg, Tour};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;
use xllc_mc::Cfi;

use crate::frame::SavedRegisters;
use crate::instructions::{Form, X};
use crate::registers::{FP, SP, dwarf_number};

#[derive(Clone, Copy, PartialEq)]
struct State {
    /// The caller's frame lies this far above this register.
    base: Reg,
    depth: i64,
    /// How many of the saved registers are in the frame.
    saved: usize,
}

const ENTRY: State = State { base: SP, depth: 8, saved: 0 };

impl State {
    /// A popped register counts as saved until all are: its copy is safe in the red zone.
    fn after(self, inst: &Inst) -> State {
        let Some(form) = inst.marks.contains(Marks::FRAME).then(|| Form::of(inst)).flatten() else {
            return self;
        };
        let moved = |bytes: i64| if self.base == SP { self.depth + bytes } else { self.depth };
        let immediate = form.immediate.and_then(Operand::imm).unwrap_or(0);
        match form.x {
            X::Push => State { depth: moved(8), saved: self.saved + 1, ..self },
            X::Move => State { base: FP, ..self },
            X::SubImm => State { depth: moved(immediate), ..self },
            X::AddImm => State { depth: moved(-immediate), ..self },
            X::Pop if self.base == FP && form.result == Some(FP) => State { saved: self.saved, ..ENTRY },
            X::Pop => State { depth: moved(-8), ..self },
            _ => self,
        }
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.needs_unwind_table() {
        return Ok(());
    }
    let saves = std::mem::take(&mut context.state::<SavedRegisters>().0);
    let function = &mut context.machine;
    let (mut entries, mut changes) = (vec![ENTRY; function.blocks.len()], vec![false; function.blocks.len()]);
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let exit = function[block].insts.iter().fold(entries[block.index()], |state, inst| {
            changes[block.index()] |= inst.marks.contains(Marks::FRAME);
            state.after(inst)
        });
        let exit = if exit.depth == ENTRY.depth { ENTRY } else { exit };
        function[block].successors().iter().for_each(|edge| entries[edge.block.index()] = exit);
    }
    let mut described = ENTRY;
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        if !changes[block.index()] && entries[block.index()] == described {
            continue;
        }
        let (old, mut state) = (std::mem::take(&mut function[block].insts), entries[block.index()]);
        let mut insts = Vec::with_capacity(old.len() + 2 * saves.len() + 2);
        for inst in old {
            describe(function, std::mem::replace(&mut described, state), state, &saves, &mut insts);
            state = state.after(&inst);
            insts.push(inst);
        }
        function[block].insts = insts;
    }
    Ok(())
}

fn describe(function: &mut MachineFunction, old: State, new: State, saves: &[Reg], out: &mut Vec<Inst>) {
    let frame = ((old.base, old.depth) != (new.base, new.depth))
        .then(|| Cfi::DefineCfa(dwarf_number(new.base), new.depth));
    let saved =
        (old.saved..new.saved).map(|index| Cfi::Saved(dwarf_number(saves[index]), -16 - 8 * index as i64));
    let restored = (new.saved..old.saved).map(|index| Cfi::Restored(dwarf_number(saves[index])));
    for note in frame.into_iter().chain(saved).chain(restored) {
        out.push(Inst::new(Opcode::FRAME_NOTE, &[Operand::Imm(function.frame.notes.len() as i64)]));
        function.frame.notes.push(note);
    }
}
