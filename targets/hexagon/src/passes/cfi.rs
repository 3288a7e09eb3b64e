//! What the prologue and the epilogues do to the caller's frame and registers.

use xllc_backend::frame::{Unwinding, add_frame_notes};
use xllc_backend::machine::{Inst, Reg};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;
use xllc_mc::Cfi;

use crate::frame::SavedRegisters;
use crate::instructions::Hex;
use crate::registers::{FP, SP};

/// The caller's stack pointer lies this far above `r30`.
const CFA_OFFSET: i64 = 8;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let saves: SavedRegisters = context.products.take()?;
    add_frame_notes(context, &saves);
    Ok(())
}

impl Unwinding for SavedRegisters {
    /// Bit 0: the frame exists. Bit `n + 1`: saved pair `n` is in it.
    type State = u8;

    const ENTRY: u8 = 0;

    fn after(&self, state: u8, inst: &Inst) -> u8 {
        match Hex::of(inst) {
            Some(Hex::AllocFrame) => state | 1,
            Some(Hex::DeallocFrame) => Self::ENTRY,
            Some(Hex::StoreD) => {
                state | self.0.iter().position(|&(pair, _)| pair == inst.reg(2)).map_or(0, |index| 2 << index)
            }
            _ => state,
        }
    }

    fn describe(&self, old: u8, new: u8, notes: &mut Vec<Cfi>) {
        let link = (Reg::physical(FP.start(), 2), 0);
        let pairs = [link].into_iter().chain(self.0.iter().copied()).enumerate();
        for (bit, (pair, offset)) in pairs.filter(|(bit, _)| (old ^ new) >> bit & 1 != 0) {
            let is_saved = new >> bit & 1 != 0;
            if bit == 0 {
                let (base, distance) = if is_saved { (FP, CFA_OFFSET) } else { (SP, 0) };
                notes.push(Cfi::DefineCfa(base.start(), distance));
            }
            for (unit, offset) in pair.units().zip([offset, offset + 4]) {
                notes.push(if is_saved {
                    Cfi::Saved(unit, offset - CFA_OFFSET)
                } else {
                    Cfi::Restored(unit)
                });
            }
        }
    }
}
