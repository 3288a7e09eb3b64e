//! What the prologue and the epilogues do to the caller's frame and registers.

use xllc_backend::frame::{Unwinding, add_frame_notes};
use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;
use xllc_mc::Cfi;

use crate::frame::SavedRegisters;
use crate::instructions::{Form, X};
use crate::registers::{FP, SP, dwarf_number};

#[derive(Clone, Copy, PartialEq)]
pub struct State {
    /// The caller's frame lies this far above this register.
    base: Reg,
    depth: i64,
    /// How many of the saved registers are in the frame.
    saved: usize,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let saves: SavedRegisters = context.products.take()?;
    add_frame_notes(context, &saves);
    Ok(())
}

impl Unwinding for SavedRegisters {
    type State = State;

    const ENTRY: State = State { base: SP, depth: 8, saved: 0 };

    /// A popped register counts as saved until all are: its copy is safe in the red zone.
    fn after(&self, state: State, inst: &Inst) -> State {
        let Some(form) = Form::of(inst) else { return state };
        let moved = |bytes: i64| if state.base == SP { state.depth + bytes } else { state.depth };
        let immediate = form.immediate.and_then(Operand::imm).unwrap_or(0);
        match form.x {
            X::Push => State { depth: moved(8), saved: state.saved + 1, ..state },
            X::Move => State { base: FP, ..state },
            X::SubImm => State { depth: moved(immediate), ..state },
            X::AddImm => State { depth: moved(-immediate), ..state },
            X::Pop if state.base == FP && form.result == Some(FP) => {
                State { saved: state.saved, ..Self::ENTRY }
            }
            X::Pop => State { depth: moved(-8), ..state },
            _ => state,
        }
    }

    fn at_block_end(&self, state: State) -> State {
        if state.depth == Self::ENTRY.depth { Self::ENTRY } else { state }
    }

    fn describe(&self, old: State, new: State, notes: &mut Vec<Cfi>) {
        if (old.base, old.depth) != (new.base, new.depth) {
            notes.push(Cfi::DefineCfa(dwarf_number(new.base), new.depth));
        }
        let number = |index: usize| dwarf_number(self.0[index]);
        notes.extend((old.saved..new.saved).map(|index| Cfi::Saved(number(index), -16 - 8 * index as i64)));
        notes.extend((new.saved..old.saved).map(|index| Cfi::Restored(number(index))));
    }
}
