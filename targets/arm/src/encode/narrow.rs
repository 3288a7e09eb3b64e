//! Thumb's encodings of 16 bits. Most take only the first eight registers, and set the flags unless an `it` governs them.

use xllc_backend::machine::{Inst, Operand};

use super::thumb::holds_condition;
use crate::instructions::{Arm, ArmInst, Indexing, Shift, ShiftKind};
use crate::registers::{LR, PC, SP};

fn any(operand: Operand) -> Option<u16> {
    operand.reg().map(|reg| reg.start())
}

fn low(operand: Operand) -> Option<u16> {
    any(operand).filter(|&number| number < 8)
}

/// A multiple of `step`, as a field of so many bits.
fn scaled(operand: Operand, step: i64, bits: u32) -> Option<u16> {
    operand
        .imm()
        .filter(|value| value % step == 0 && (value / step) >> bits == 0)
        .map(|value| (value / step) as u16)
}

/// Any two registers.
fn with_high(bits: u16, first: u16, second: u16) -> u16 {
    bits | (first & 8) << 4 | second << 3 | first & 7
}

/// `distance` tells how far a target lies from the instruction.
pub fn encode(inst: &Inst, distance: &dyn Fn(Operand) -> Option<i64>) -> Option<u16> {
    use Arm::*;
    let (arm, operands) = (Arm::of(inst)?, &inst.operands[..]);
    if inst.is_wide() || holds_condition(inst) && !matches!(arm, Branch | BranchIf) {
        return None;
    }
    let two = |bits: u16| {
        Some(bits | low(operands[1])? << 3 | low(operands[0])?).filter(|_| inst.shift() == Shift::NONE)
    };
    let byte = |bits: u16| Some(bits | scaled(operands[0], 1, 8)?);
    // With `lr` or `pc` as a ninth.
    let list = |bits: u16, ninth: u16| {
        let mask = operands[0].imm()? as u16;
        (mask & !(0xff | 1 << ninth) == 0).then_some(bits | mask & 0xff | (mask >> ninth) << 8)
    };
    match arm {
        Mov | Mvn | Add | Sub | Rsb | And | Eor | Orr | Bic | Adc | Sbc | Mul => {
            let with_flags =
                (inst.has_s_form() != inst.is_in_block()).then(|| setting_flags(inst, arm)).flatten();
            with_flags.or_else(|| keeping_flags(inst, arm))
        }
        Cmp if operands[1].imm().is_some() => {
            Some(0x2800 | low(operands[0])? << 8 | scaled(operands[1], 1, 8)?)
        }
        Cmp if inst.shift() == Shift::NONE => {
            two(0x4280).or_else(|| Some(with_high(0x4500, any(operands[0])?, any(operands[1])?)))
        }
        Tst => two(0x4200),
        Cmn => two(0x42c0),
        Sxth => two(0xb200),
        Sxtb => two(0xb240),
        Uxth => two(0xb280),
        Uxtb => two(0xb2c0),
        Rev => two(0xba00),
        Rev16 => two(0xba40),
        Revsh => two(0xbac0),
        Str | Strh | Strb | Ldrsb | Ldr | Ldrh | Ldrb | Ldrsh => access(inst, arm),
        Ldm | Stm => {
            let (base, mask) = (low(operands[0])?, scaled(operands[1], 1, 8)?);
            let writes_back = arm == Stm || mask >> base & 1 == 0;
            let bits = if arm == Stm { 0xc000 } else { 0xc800 };
            (writes_back == (inst.indexing() != Indexing::Offset)).then_some(bits | base << 8 | mask)
        }
        Push => list(0xb400, LR.start()),
        Pop | PopReturn => list(0xbc00, PC.start()),
        Branch | BranchIf => {
            let halves = (distance(operands[0])? - 4) >> 1;
            match holds_condition(inst) {
                true => Some(
                    0xd000 | u16::from(inst.condition().0) << 8 | u16::from(i8::try_from(halves).ok()? as u8),
                ),
                false => (-1024..1024).contains(&halves).then_some(0xe000 | halves as u16 & 0x7ff),
            }
        }
        Cbz | Cbnz if !inst.is_in_block() => {
            let halves = scaled((distance(operands[1])? - 4).into(), 2, 6)?;
            Some(
                if arm == Cbz { 0xb100 } else { 0xb900 }
                    | (halves & 32) << 4
                    | (halves & 31) << 3
                    | low(operands[0])?,
            )
        }
        CallRegister => Some(0x4780 | any(operands[0])? << 3),
        JumpRegister | TailCallRegister => Some(0x4700 | any(operands[0])? << 3),
        Return => Some(0x4770),
        MoveJump => Some(0x4687 | any(operands[0])? << 3),
        Nop | Yield | Wfe | Wfi | Sev => Some(0xbf00 | (arm.row().bits as u16 & 7) << 4),
        It => byte(0xbf00),
        Svc => byte(0xdf00),
        Bkpt => byte(0xbe00),
        Udf => byte(0xde00),
        _ => None,
    }
}

/// Whether an instruction outside an `it` block has 16 bits only in its `s` form.
pub fn gains_by_flags(inst: &Inst) -> bool {
    Arm::of(inst).is_some_and(|arm| {
        arm.row().has_s_form && setting_flags(inst, arm).is_some() && keeping_flags(inst, arm).is_none()
    })
}

fn setting_flags(inst: &Inst, arm: Arm) -> Option<u16> {
    use Arm::*;
    let (operands, shift) = (&inst.operands[..], inst.shift());
    let result = low(operands[0])?;
    let in_place = |bits: u16, kept: usize, other: usize| {
        (low(operands[kept])? == result).then_some(bits | low(operands[other])? << 3 | result)
    };
    let either_way = |bits: u16| in_place(bits, 1, 2).or_else(|| in_place(bits, 2, 1));
    match arm {
        Mov if operands[1].imm().is_some() => Some(0x2000 | result << 8 | scaled(operands[1], 1, 8)?),
        Mov if shift.is_by_register() => {
            in_place([0x4080, 0x40c0, 0x4100, 0x41c0][shift.kind() as usize], 1, 2)
        }
        Mov if shift.kind() == ShiftKind::Rotate || shift == Shift::NONE && inst.is_in_block() => None,
        Mov => Some(
            (shift.kind() as u16) << 11 | (shift.amount() as u16 & 31) << 6 | low(operands[1])? << 3 | result,
        ),
        _ if shift != Shift::NONE => None,
        Mvn => Some(0x43c0 | low(operands[1])? << 3 | result),
        Add | Sub => {
            let (first, subtracts) = (low(operands[1])?, u16::from(arm == Sub));
            let three = |bits: u16, last: u16| bits | subtracts << 9 | last << 6 | first << 3 | result;
            match scaled(operands[2], 1, 8) {
                Some(small @ ..8) => Some(three(0x1c00, small)),
                Some(byte) => (first == result).then_some(0x3000 | subtracts << 11 | result << 8 | byte),
                None => Some(three(0x1800, low(operands[2])?)),
            }
        }
        Rsb if operands[2] == Operand::Imm(0) => Some(0x4240 | low(operands[1])? << 3 | result),
        And => either_way(0x4000),
        Eor => either_way(0x4040),
        Adc => either_way(0x4140),
        Orr => either_way(0x4300),
        Mul => either_way(0x4340),
        Sbc => in_place(0x4180, 1, 2),
        Bic => in_place(0x4380, 1, 2),
        _ => None,
    }
}

fn keeping_flags(inst: &Inst, arm: Arm) -> Option<u16> {
    let operands = &inst.operands[..];
    if inst.has_s_form() || inst.shift() != Shift::NONE {
        return None;
    }
    let (result, first) = (any(operands[0])?, any(operands[1])?);
    let is_from_stack = first == SP.start();
    match arm {
        Arm::Mov => Some(with_high(0x4600, result, first)),
        Arm::Add if let Some(second) = any(operands[2]) => {
            let other = if result == first { second } else { (result == second).then_some(first)? };
            Some(with_high(0x4400, result, other))
        }
        Arm::Add if is_from_stack && result == first => Some(0xb000 | scaled(operands[2], 4, 7)?),
        Arm::Sub if is_from_stack && result == first => Some(0xb080 | scaled(operands[2], 4, 7)?),
        Arm::Add if is_from_stack => Some(0xa800 | low(operands[0])? << 8 | scaled(operands[2], 4, 8)?),
        _ => None,
    }
}

fn access(inst: &Inst, arm: Arm) -> Option<u16> {
    use Arm::*;
    let ([moved, base, offset], is_plain) =
        ([0, 1, 2].map(|index| inst.operands[index]), inst.shift() == Shift::NONE && !inst.subtracts());
    let moved = low(moved).filter(|_| is_plain && inst.indexing() == Indexing::Offset)?;
    if let Some(index) = low(offset) {
        let kind =
            [Str, Strh, Strb, Ldrsb, Ldr, Ldrh, Ldrb, Ldrsh].iter().position(|&each| each == arm)? as u16;
        return Some(0x5000 | kind << 9 | index << 6 | low(base)? << 3 | moved);
    }
    let (bits, bytes) = match arm {
        Str | Ldr if base.reg() == Some(SP) => {
            return Some(if arm == Str { 0x9000 } else { 0x9800 } | moved << 8 | scaled(offset, 4, 8)?);
        }
        Str => (0x6000, 4),
        Ldr => (0x6800, 4),
        Strb => (0x7000, 1),
        Ldrb => (0x7800, 1),
        Strh => (0x8000, 2),
        Ldrh => (0x8800, 2),
        _ => return None,
    };
    Some(bits | scaled(offset, bytes, 5)? << 6 | low(base)? << 3 | moved)
}
