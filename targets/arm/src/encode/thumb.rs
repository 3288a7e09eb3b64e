//! The fields that are Thumb's own, in its encodings of 32 bits.

use xllc_backend::machine::{Inst, Operand, Reg, Traits};

use super::{ADDS, Encoder, S_FORM, core, spread};
use crate::instructions::InstructionSet::Thumb;
use crate::instructions::{Arm, ArmInst, Condition, Indexing, Reach, Row, Shift, ShiftKind};
use crate::registers::{LR, PC, SP, number_of};

pub const TWELVE_BITS: u32 = 0x400_70ff;

/// Whether it has a condition that no `it` gives it.
pub fn holds_condition(inst: &Inst) -> bool {
    inst.condition() != Condition::ALWAYS && !inst.is_in_block()
}

/// A row without bits of its own is a coprocessor's or NEON's, or has only 16 bits.
pub fn fixed_bits(inst: &Inst, row: &Row) -> Option<u32> {
    let lacks_form = holds_condition(inst) && row.mnemonic != "b" || inst.has_s_form() && !row.may_set_flags;
    match (row.thumb_bits, row.bits >> 24) {
        _ if lacks_form => None,
        (0, 0xc..=0xe) => Some(0xe << 28 | row.bits),
        (0, _) => row.is_neon().then_some(row.bits),
        (bits, _) => Some(bits),
    }
}

/// NEON's rows are encoded as in A32, and then get another first byte.
pub fn finished(word: u32, row: &Row) -> u32 {
    let first = match word >> 24 {
        0xf2 if row.is_neon() => 0xef,
        0xf3 if row.is_neon() => 0xff,
        0xf4 if row.is_neon() => 0xf9,
        same => same,
    };
    first << 24 | word & 0xff_ffff
}

/// Only some additions and accesses of a word may name `sp` or `pc`.
pub fn admits(arm: Arm, reg: Reg, at: u8) -> bool {
    match (reg, arm) {
        (
            SP,
            Arm::Add
            | Arm::Sub
            | Arm::Addw
            | Arm::Subw
            | Arm::Mov
            | Arm::Ldr
            | Arm::Str
            | Arm::Cmp
            | Arm::Cmn,
        ) => true,
        (PC, Arm::Addw | Arm::Subw) => at == 16,
        (PC, Arm::Ldr) => true,
        _ => reg != SP && reg != PC,
    }
}

pub fn admits_list(arm: Arm, mask: u32) -> bool {
    let has = |reg: Reg| mask >> number_of(reg) & 1 != 0;
    let may_return = arm.row().traits.intersects(Traits::LOAD | Traits::RETURN) && !has(LR);
    mask.count_ones() > 1 && !has(SP) && (may_return || !has(PC))
}

/// The amount of a shift, or the lowest bit of a field.
pub fn five_bits(number: u32) -> u32 {
    spread(number, 0x70c0)
}

pub fn shift(shift: Shift) -> u32 {
    five_bits(shift.0 >> 7) | (shift.kind() as u32) << 4
}

/// The two bits below the sign are stored as whether they equal it.
pub fn far_offset(bytes: u32) -> u32 {
    let agrees = |at: u32| !(bytes >> at ^ bytes >> 24) & 1;
    spread(bytes >> 1, 0x3ff_07ff) | agrees(22) << 11 | agrees(23) << 13 | (bytes >> 24 & 1) << 26
}

pub fn conditional_offset(bytes: u32) -> u32 {
    spread(bytes >> 1, 0x3f_07ff)
        | (bytes >> 18 & 1) << 13
        | (bytes >> 19 & 1) << 11
        | (bytes >> 20 & 1) << 26
}

impl Encoder<'_> {
    pub(super) fn flexible_in_thumb(&mut self, operand: Operand) -> Option<u32> {
        let (inst, by) = (self.inst, self.inst.shift());
        if self.arm.row().may_set_flags && inst.reg(0) == SP {
            let is_small = by.kind() == ShiftKind::Left && by.amount() < 4;
            (self.arm != Arm::Mov && inst.reg(1) == SP && is_small).then_some(())?;
        }
        Some(match operand {
            Operand::Imm(value) => {
                self.word = self.word & 0x1ff_ffff | 0xf000_0000;
                spread(Thumb.encode_immediate(value as u32)?, TWELVE_BITS)
            }
            _ if matches!(operand.reg()?, SP | PC) => return None,
            // Only a move can shift by a register, and that is another instruction.
            _ if by.is_by_register() => {
                (self.arm == Arm::Mov).then_some(())?;
                self.word = self.word & (S_FORM | 0xf00) | 0xfa00_f000;
                (by.kind() as u32) << 21 | core(operand)? << 16 | core(self.next()?)?
            }
            _ => core(operand)? | shift(by),
        })
    }
}

/// Of an access of one integer.
pub fn offset(inst: &Inst, base: Reg, offset: Operand) -> Option<u32> {
    let Operand::Imm(bytes) = offset else {
        let fits = inst.indexing() == Indexing::Offset && base != PC && !matches!(offset.reg()?, SP | PC);
        let fits = fits && Reach::Thumb.takes_index(inst.shift(), inst.subtracts());
        return fits.then_some(core(offset)? | inst.shift().amount() << 4);
    };
    let size = u32::try_from(bytes.unsigned_abs()).ok()?;
    let mode = match inst.indexing() {
        Indexing::Offset if bytes >= 0 || base == PC => {
            return (size < 4096).then_some(size | if bytes < 0 { 0 } else { ADDS });
        }
        Indexing::Offset => 0xc00,
        Indexing::Before => 0xd00,
        Indexing::After => 0x900,
    };
    (size < 256).then_some(mode | size | if bytes < 0 { 0 } else { 0x200 })
}
