//! The fields of NEON, as A32 has them.

use xllc_backend::machine::{Inst, Operand};

use super::{core, spread, vector_register, vfp_register};
use crate::instructions::{Arm, ArmInst, Elements, Field, Indexing, Letter, Shift, Spread};
use crate::registers::number_of;

pub const CONSTANT_BITS: u32 = 0x107_000f;

/// The size and the sign, where no field has them.
pub fn type_bits(inst: &Inst, arm: Arm) -> Option<u32> {
    let (lanes, Elements { size, is_unsigned, .. }) = (arm.row().lanes, inst.elements());
    // For two lanes these would be `vtrn`, and a long shift by nothing would be `vmovl`.
    let is_other = matches!(arm, Arm::Vzip | Arm::Vuzp) && size == 2 && inst.reg(0).width() == 2
        || arm == Arm::Vshll && inst.operands[2] == Operand::Imm(0);
    if is_other || lanes.letter != Letter::Spelled && lanes.sizes >> size & 1 == 0 {
        return None;
    }
    let sign = if let Letter::Either(at) = lanes.letter { u32::from(is_unsigned) << at } else { 0 };
    let size = match lanes.size_at {
        Some(at) => u32::from(size) << at,
        None => u32::from(arm == Arm::Vmovl) << (19 + size),
    };
    Some(sign | size)
}

/// The mode and the byte that give each lane of so many bits a value. `has_fill` admits ones below the byte.
pub fn lane_constant(value: u64, bits: u32, has_fill: bool) -> Option<u32> {
    let with = |mode: u32, byte: u64| Some(mode << 8 | spread(byte as u32, CONSTANT_BITS));
    let position = (0..bits / 8).find(|index| value & !(0xff << (8 * index)) == 0);
    match (bits, position) {
        (64, _) => {
            let bytes = value.to_le_bytes();
            let byte = bytes.iter().rev().fold(0, |all, &each| all << 1 | u64::from(each & 1));
            Some(with(14, byte)? | 0x20).filter(|_| bytes.iter().all(|each| matches!(each, 0 | 0xff)))
        }
        (8, Some(_)) => with(14, value),
        (_, Some(index)) => with(2 * index + if bits == 16 { 8 } else { 0 }, value >> (8 * index)),
        (32, None) if has_fill && value & !0xff00 == 0xff => with(12, value >> 8),
        (32, None) if has_fill && value & !0xff_0000 == 0xffff => with(13, value >> 16),
        _ => None,
    }
}

pub fn field(inst: &Inst, arm: Arm, field: Field, operand: Operand) -> Option<u32> {
    let (row, elements) = (arm.row(), inst.elements());
    let (size, lane, bits) = (u32::from(elements.size), u32::from(elements.lane), i64::from(elements.bits()));
    let within = |range: std::ops::Range<i64>| operand.imm().filter(|value| range.contains(value));
    let shift = |code: i64| (code as u32 & 63) << 16 | (code as u32 >> 6) << 7;
    if lane >= 8 >> size {
        return None;
    }
    Some(match field {
        Field::Vector { at, .. } => {
            let reg = operand.reg().filter(|reg| reg.width() == inst.reg(0).width())?;
            vector_register(reg, at)? | u32::from(reg.width() == 4) << row.lanes.quad_at
        }
        // The lane takes the top of the register's number.
        Field::Scalar => {
            let number = Some(number_of(operand.reg()?)).filter(|number| number >> (2 + size) == 0)?;
            vfp_register(number | lane << (2 + size), true, 0)
        }
        Field::SpreadLane => vector_register(operand.reg()?, 0)? | (lane << 1 | 1) << size << 16,
        Field::MovedLane(_) => {
            let code = [8 | lane, lane << 1 | 1, lane << 2].get(size as usize).copied()?;
            vector_register(operand.reg()?, 16)? | spread(code, 0x60_0060)
        }
        Field::LeftShift => shift(bits + within(0..bits)?),
        Field::RightShift => shift(2 * bits - within(1..bits + 1)?),
        Field::WholeLane => within(bits..bits + 1).map(|_| 0)?,
        Field::FirstLane => {
            let lanes = (4 * i64::from(inst.reg(0).width())) >> size;
            (within(0..lanes).filter(|_| lanes > 1)? as u32) << size << 8
        }
        Field::LaneConstant => lane_constant(
            operand.imm()? as u64,
            elements.bits(),
            matches!(arm, Arm::VmovLanes | Arm::VmvnLanes),
        )?,
        Field::Table => {
            let run = operand.reg().filter(|run| run.width() <= 8)?;
            vector_register(run, 16)? | u32::from(run.width() / 2 - 1) << 8
        }
        Field::Structures(members, spread) => {
            let mut listed = elements.listed(operand.reg()?);
            structures(members.into(), spread, listed.len(), elements)?
                | vfp_register(listed.next()?, true, 12)
        }
        _ => return None,
    })
}

/// All but the first of `count` registers, and the alignment.
fn structures(members: usize, spread: Spread, count: usize, elements: Elements) -> Option<u32> {
    let [size, lane, align] = [elements.size, elements.lane, elements.align_log2].map(u32::from);
    let spaced = u32::from(elements.is_spaced);
    if spread == Spread::Whole {
        let kind = match (members, count, spaced) {
            (1, 1..=4, 0) => [7, 10, 6, 2][count - 1],
            (2, 4, 0) => 3,
            (2..=4, ..) if count == members => [8, 4, 0][members - 2] + spaced,
            _ => return None,
        };
        let is_allowed = align == 0 || (3..=3 + count.trailing_zeros()).contains(&align);
        return is_allowed.then_some(kind << 8 | size << 6 | align.saturating_sub(2) << 4);
    }
    // Only the whole structure can be aligned, but four words may be to half of that.
    let is_whole = members != 3 && align == size + members.ilog2();
    let is_four_words = (members, size) == (4, 2);
    (align == 0 || is_whole || is_four_words && align == 3).then_some(())?;
    let is_aligned = u32::from(align > 0);
    if spread == Spread::AllLanes {
        let fits = if members == 1 { count <= 2 && spaced == 0 } else { count == members };
        let second = if members == 1 { count as u32 - 1 } else { spaced };
        return fits.then_some((size + u32::from(align == 4)) << 6 | second << 5 | is_aligned << 4);
    }
    let hint = match (members, align) {
        (1, 2) => 3,
        (4, 4) => 2,
        _ => is_aligned,
    };
    (count == members && (spaced == 0 || size > 0 && members > 1))
        .then_some(size << 10 | (lane << (size + 1) | spaced << size | hint) << 4)
}

/// How many bytes a load or a store of structures moves.
pub fn bytes_moved(inst: &Inst, arm: Arm) -> i64 {
    let elements = inst.elements();
    match arm.row().fields[0] {
        Field::Structures(members, Spread::OneLane | Spread::AllLanes) => i64::from(members) << elements.size,
        _ => 8 * i64::from((inst.reg(0).width() / 2).div_ceil(1 + u8::from(elements.is_spaced))),
    }
}

pub fn step(inst: &Inst, arm: Arm, offset: Operand) -> Option<u32> {
    match (inst.indexing(), offset) {
        (Indexing::Offset, Operand::Imm(0)) => Some(15),
        (Indexing::After, Operand::Imm(bytes)) => (bytes == bytes_moved(inst, arm)).then_some(13),
        (Indexing::After, _) if inst.shift() == Shift::NONE && !inst.subtracts() => {
            core(offset).filter(|number| !matches!(number, 13 | 15))
        }
        _ => None,
    }
}
