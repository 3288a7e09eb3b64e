//! The fields that are A32's own, and the addresses that Thumb has taken from it.

use xllc_backend::machine::{Inst, Operand};

use super::{ADDS, Encoder, INDEX_FIRST, WRITES_BACK, core, spread};
use crate::instructions::InstructionSet::A32;
use crate::instructions::{Arm, ArmInst, Condition, Indexing, Reach, Row};

const REGISTER_OFFSET: u32 = 1 << 25;
const IMMEDIATE: u32 = 1 << 25;
const HALF_IMMEDIATE: u32 = 1 << 22;

pub fn fixed_bits(inst: &Inst, row: &Row) -> Option<u32> {
    match inst.condition() {
        _ if row.is_only_thumb || inst.is_wide() => None,
        condition if row.takes_condition() => Some(row.bits | u32::from(condition.0) << 28),
        condition => (condition == Condition::ALWAYS).then_some(row.bits),
    }
}

impl Encoder<'_> {
    pub(super) fn flexible_in_a32(&mut self, operand: Operand) -> Option<u32> {
        let shift = self.inst.shift();
        Some(match operand {
            Operand::Imm(value) => IMMEDIATE | A32.encode_immediate(value as u32)?,
            _ if shift.is_by_register() => core(operand)? | shift.0 | core(self.next()?)? << 8,
            _ => core(operand)? | shift.0,
        })
    }
}

pub fn offset(inst: &Inst, reach: Reach, offset: Operand) -> Option<u32> {
    let mode = match inst.indexing() {
        Indexing::Offset if inst.is(Arm::Pli) => 0,
        Indexing::Offset => INDEX_FIRST,
        Indexing::Before => INDEX_FIRST | WRITES_BACK,
        Indexing::After if reach == Reach::Doubleword => WRITES_BACK,
        Indexing::After => 0,
    };
    let (subtracts, bits) = match (offset, reach) {
        (Operand::Imm(bytes), _) if !reach.holds(bytes) => return None,
        (Operand::Imm(bytes), Reach::Word) => (bytes < 0, bytes.unsigned_abs() as u32),
        (Operand::Imm(bytes), Reach::Half) => {
            (bytes < 0, HALF_IMMEDIATE | spread(bytes.unsigned_abs() as u32, 0xf0f))
        }
        (Operand::Imm(bytes), _) => (bytes < 0, bytes.unsigned_abs() as u32 / 4),
        _ if !reach.takes_index(inst.shift(), inst.subtracts()) => return None,
        (_, Reach::Word) => (inst.subtracts(), REGISTER_OFFSET | inst.shift().0 | core(offset)?),
        _ => (inst.subtracts(), core(offset)?),
    };
    Some(mode | if subtracts { 0 } else { ADDS } | bits)
}
