//! Call-frame information, which on ARM only debuggers read.

use xllc_backend::frame::{Unwinding, add_frame_notes};
use xllc_backend::machine::Inst;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;
use xllc_mc::Cfi;

use crate::frame::Prologue;
use crate::instructions::{Arm, ArmInst, Condition};
use crate::registers::{DOUBLE, FP, SP, WORD, dwarf_number, numbered};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let prologue: Prologue = context.products.take()?;
    add_frame_notes(context, &prologue);
    context.products.put(prologue);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub struct Frame {
    /// The caller's stack pointer lies this far above `sp`, or above `r11`.
    depth: i64,
    is_from_frame_pointer: bool,
    has_core_saves: bool,
    has_double_saves: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct State {
    frame: Frame,
    /// Within a run of predicated instructions: its condition, and the frame where that does not hold.
    otherwise: Option<(Condition, Frame)>,
}

impl Prologue {
    fn step(&self, frame: Frame, inst: &Inst) -> Frame {
        let below_core_saves = self.home_bytes + 4 * i64::from(self.core_saves.count_ones());
        let moved = |bytes: i64| if frame.is_from_frame_pointer { frame.depth } else { frame.depth + bytes };
        let double_bytes = 8 * i64::from(self.double_saves.count_ones());
        let number = inst.operands.iter().find_map(|operand| operand.imm()).unwrap_or(0);
        match Arm::of(inst) {
            Some(Arm::Push) => Frame { depth: below_core_saves, has_core_saves: true, ..frame },
            Some(Arm::Pop) => Frame { depth: self.home_bytes, ..Self::ENTRY.frame },
            Some(Arm::Vpush) => Frame { depth: moved(double_bytes), has_double_saves: true, ..frame },
            Some(Arm::Vpop) => Frame { depth: moved(-double_bytes), has_double_saves: false, ..frame },
            _ if inst.defs().next() == Some(FP) => Frame {
                depth: below_core_saves - self.frame_pointer_offset(),
                is_from_frame_pointer: true,
                ..frame
            },
            Some(Arm::Add | Arm::Addw) if inst.reg(0) == SP => Frame { depth: moved(-number), ..frame },
            Some(Arm::Sub | Arm::Subw) if inst.reg(0) == SP => Frame { depth: moved(number), ..frame },
            _ => frame,
        }
    }
}

impl Unwinding for Prologue {
    type State = State;

    const ENTRY: State = State {
        frame: Frame {
            depth: 0,
            is_from_frame_pointer: false,
            has_core_saves: false,
            has_double_saves: false,
        },
        otherwise: None,
    };

    fn after(&self, state: State, inst: &Inst) -> State {
        let (frame, otherwise) = match state.otherwise {
            _ if inst.is(Arm::It) => return state,
            _ if !inst.reads_flags() => (state.frame, None),
            None => (state.frame, Some((inst.condition(), state.frame))),
            Some((condition, _)) if condition == inst.condition() => (state.frame, state.otherwise),
            // The other arm does the same work.
            Some((_, before)) => (before, Some((inst.condition(), state.frame))),
        };
        State { frame: self.step(frame, inst), otherwise }
    }

    fn at_block_end(&self, state: State) -> State {
        State { frame: state.otherwise.map_or(state.frame, |each| each.1), otherwise: None }
    }

    fn describe(
        &self,
        State { frame: old, .. }: State,
        State { frame: new, .. }: State,
        notes: &mut Vec<Cfi>,
    ) {
        if (old.depth, old.is_from_frame_pointer) != (new.depth, new.is_from_frame_pointer) {
            notes.push(Cfi::DefineCfa(if new.is_from_frame_pointer { FP } else { SP }.start(), new.depth));
        }
        let mut offset = -self.home_bytes;
        for (class, mask, bytes, was_saved, is_saved) in [
            (WORD, self.core_saves, 4, old.has_core_saves, new.has_core_saves),
            (DOUBLE, self.double_saves, 8, old.has_double_saves, new.has_double_saves),
        ] {
            for number in (0..32).rev().filter(|number| mask >> number & 1 != 0) {
                offset -= bytes;
                let register = dwarf_number(numbered(class, number)).filter(|_| was_saved != is_saved);
                notes.extend(
                    register
                        .map(|each| if is_saved { Cfi::Saved(each, offset) } else { Cfi::Restored(each) }),
                );
            }
        }
    }
}
