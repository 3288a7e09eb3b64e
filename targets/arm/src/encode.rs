//! An instruction as its 32 bits, and the relocations of ARM's ELF.

use xllc_backend::machine::{Class, Inst, Operand, Reg};
use xllc_mc::{Cfi, ElfTarget, FrameRules};

use crate::instructions::{
    Arm, ArmInst, Condition, Field, Indexing, Reach, Shift, ShiftKind, encode_immediate,
};
use crate::registers::{DOUBLE, LR, PAIR, PC, S0, SP, WORD, number_of};

pub const R_ARM_NONE: u32 = 0;
pub const R_ARM_ABS32: u32 = 2;
pub const R_ARM_REL32: u32 = 3;
const R_ARM_ABS16: u32 = 5;
const R_ARM_ABS8: u32 = 8;
const R_ARM_CALL: u32 = 28;
const R_ARM_JUMP24: u32 = 29;
pub const R_ARM_TARGET2: u32 = 41;
pub const R_ARM_PREL31: u32 = 42;
const R_ARM_MOVW_ABS_NC: u32 = 43;
const R_ARM_MOVT_ABS: u32 = 44;
pub const R_ARM_GOT_PREL: u32 = 96;
pub const R_ARM_TLS_GD32: u32 = 104;
pub const R_ARM_TLS_IE32: u32 = 107;
pub const R_ARM_TLS_LE32: u32 = 108;

const EM_ARM: u16 = 40;
const EABI_VERSION_5: u32 = 0x0500_0000;

/// An instruction that reads `pc` sees its own address plus this.
pub const PC_AHEAD: i64 = 8;

const HALF_WORD: u32 = 0xf_0fff;
const REGISTER_OFFSET: u32 = 1 << 25;
const IMMEDIATE: u32 = 1 << 25;
const INDEX_FIRST: u32 = 1 << 24;
const ADDS: u32 = 1 << 23;
const HALF_IMMEDIATE: u32 = 1 << 22;
const WRITES_BACK: u32 = 1 << 21;
const S_FORM: u32 = 1 << 20;
const CONDITION: u32 = 0xf << 28;
/// `str r0, [sp, #-4]!` and `ldr r0, [sp], #4`.
const PUSH_ONE: u32 = 0x052d_0004;
const POP_ONE: u32 = 0x049d_0004;

pub static ELF: ElfTarget = ElfTarget {
    machine: EM_ARM,
    is_64: false,
    flags: EABI_VERSION_5,
    os_abi: 0,
    abi_version: 0,
    absolute: [Some(R_ARM_ABS8), Some(R_ARM_ABS16), Some(R_ARM_ABS32), None],
    relative: [None, None, Some(R_ARM_REL32), None],
    store_addend: Some(store_addend),
    nop: &0xe320_f000u32.to_le_bytes(),
    frames: FrameRules {
        return_address: LR.start(),
        slot_bytes: 4,
        initial: &[Cfi::DefineCfa(SP.start(), 0)],
    },
};

fn store_addend(kind: u32, bytes: &mut [u8], addend: i64) {
    let (mask, value) = match kind {
        R_ARM_NONE => return,
        R_ARM_ABS8 => (0xff, addend),
        R_ARM_ABS16 => (0xffff, addend),
        R_ARM_CALL | R_ARM_JUMP24 => (0xff_ffff, addend >> 2),
        R_ARM_MOVW_ABS_NC | R_ARM_MOVT_ABS => (HALF_WORD, addend),
        R_ARM_PREL31 => (0x7fff_ffff, addend),
        _ => (u32::MAX, addend),
    };
    let field = spread(value as u32, mask);
    for ((byte, field), mask) in bytes.iter_mut().zip(field.to_le_bytes()).zip(mask.to_le_bytes()) {
        *byte = *byte & !mask | field;
    }
}

/// The low bits of a value, in the places that `mask` has.
fn spread(mut value: u32, mut mask: u32) -> u32 {
    let mut bits = 0;
    while mask != 0 {
        let start = mask.trailing_zeros();
        let run = mask & !mask.wrapping_add(1 << start);
        bits |= value << start & run;
        (value, mask) = (value.unbounded_shr(run.count_ones()), mask - run);
    }
    bits
}

fn fitted(value: i64, mask: u32) -> Option<u32> {
    (value >> mask.count_ones() == 0).then(|| spread(value as u32, mask))
}

/// A VFP register's number has a fifth bit, which lies apart.
fn vfp_register(number: u32, is_double: bool, at: u8) -> u32 {
    let (four, fifth) = if is_double { (number & 15, number >> 4) } else { (number >> 1, number & 1) };
    four << at
        | fifth
            << match at {
                0 => 5,
                12 => 22,
                _ => 7,
            }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoded {
    pub word: u32,
    /// The type of a relocation, the symbol operand that needs it, and what to add to that.
    pub relocation: Option<(u32, Operand, i64)>,
}

/// `None` if an operand does not fit its field, or the architecture leaves the result unpredictable. `distance`
/// tells how far a block or a label lies from this instruction, and knows no other symbol.
pub fn encode(inst: &Inst, distance: impl Fn(Operand) -> Option<i64>) -> Option<Encoded> {
    let (arm, shift, condition) = (Arm::of(inst)?, inst.shift(), inst.condition());
    let (row, mut relocation) = (arm.row(), None);
    let lacks_form =
        condition != Condition::ALWAYS && !row.takes_condition() || inst.has_s_form() && !row.may_set_flags;
    if row.mnemonic.is_empty() || lacks_form {
        return None;
    }
    let mut word = row.bits;
    word |= if row.takes_condition() { u32::from(condition.0) << 28 } else { 0 };
    word |= if inst.has_s_form() { S_FORM } else { 0 };
    let mut operands = inst.operands.iter().copied();
    let core = |operand: Operand| operand.reg().map(number_of);
    for &field in row.fields.iter().filter(|field| !matches!(field, Field::Keyword(_))) {
        let operand = operands.next()?;
        word |= match field {
            Field::Write { class, at } | Field::Read { class, at } | Field::Update { class, at } => {
                register(core(operand)?, class, at)?
            }
            Field::Flexible => match operand {
                Operand::Imm(value) => IMMEDIATE | encode_immediate(value as u32)?,
                _ if shift.is_by_register() => core(operand)? | shift.0 | core(operands.next()?)? << 8,
                _ => core(operand)? | shift.0,
            },
            Field::Rotated => {
                let is_bytes = shift.kind() == ShiftKind::Rotate && matches!(shift.amount(), 8 | 16 | 24);
                (shift == Shift::NONE || is_bytes).then_some(core(operand)? | (shift.amount() / 8) << 10)?
            }
            Field::Saturated => {
                let fits =
                    matches!(shift.kind(), ShiftKind::Left | ShiftKind::Signed) && !shift.is_by_register();
                fits.then_some(core(operand)? | shift.0)?
            }
            Field::Address(reach) => match (operand.reg(), operands.next()?) {
                (Some(base), offset) => address(inst, reach, base, offset)?,
                (None, _) => address(inst, reach, PC, (distance(operand)? - PC_AHEAD).into())?,
            },
            Field::Exclusive => core(operand)? << 16,
            Field::Base => {
                core(operand)? << 16 | if inst.indexing() == Indexing::Offset { 0 } else { WRITES_BACK }
            }
            Field::List(class) => {
                let mask = operand.imm().filter(|&mask| mask != 0)? as u32;
                match arm {
                    // A stack transfer of one register is a plain access.
                    Arm::Push | Arm::Pop | Arm::PopReturn if mask.is_power_of_two() => {
                        word = word & CONDITION | if arm == Arm::Push { PUSH_ONE } else { POP_ONE };
                        mask.trailing_zeros() << 12
                    }
                    _ if class == WORD => mask,
                    _ => vfp_list(mask, class == DOUBLE)?,
                }
            }
            Field::Number { mask, bias, .. } => fitted(operand.imm()?.checked_sub(bias.into())?, mask)?,
            Field::HalfWord { is_upper } => match operand {
                Operand::Imm(value) => fitted(value, HALF_WORD)?,
                Operand::Symbol { offset: -0x8000..0x8000, .. } => {
                    relocation =
                        Some((if is_upper { R_ARM_MOVT_ABS } else { R_ARM_MOVW_ABS_NC }, operand, 0));
                    0
                }
                _ => return None,
            },
            Field::Bits { is_inserted } => bit_range(operand.imm()?, operands.next()?.imm()?, is_inserted)?,
            Field::FloatConstant => fitted(operand.imm()?, 0xf_000f)?,
            Field::Lane => {
                let unit = u32::from(operand.reg()?.start() - S0);
                vfp_register(unit / 2, true, 16) | (unit % 2) << 21
            }
            Field::Target => match distance(operand) {
                Some(bytes) => branch_offset(bytes)?,
                None => {
                    // The linker may turn only an unconditional call into `blx`.
                    let is_call = arm == Arm::Call && condition == Condition::ALWAYS;
                    relocation = Some((if is_call { R_ARM_CALL } else { R_ARM_JUMP24 }, operand, -PC_AHEAD));
                    0
                }
            },
            Field::Domain => fitted(operand.imm()?, 0xf)?,
            Field::Keyword(_) => 0,
        };
    }
    Some(Encoded { word, relocation })
}

fn register(number: u32, class: Class, at: u8) -> Option<u32> {
    match class {
        WORD => Some(number << at),
        PAIR => (number.is_multiple_of(2) && number < 14).then_some(number << at),
        _ => (number < 32).then(|| vfp_register(number, class == DOUBLE, at)),
    }
}

/// A list of VFP registers is a run: its first, and its length in words.
fn vfp_list(mask: u32, is_double: bool) -> Option<u32> {
    let first = mask.trailing_zeros();
    let words = mask.count_ones() << u32::from(is_double);
    let is_run = (mask >> first).trailing_ones() == mask.count_ones();
    (is_run && words <= 32).then(|| vfp_register(first, is_double, 12) | words)
}

/// An insertion names its highest bit, and an extraction its width.
fn bit_range(lowest: i64, width: i64, is_inserted: bool) -> Option<u32> {
    if !(0..32).contains(&lowest) || !(1..=32 - lowest).contains(&width) {
        return None;
    }
    let last = if is_inserted { lowest + width - 1 } else { width - 1 };
    Some((lowest << 7 | last << 16) as u32)
}

fn branch_offset(distance: i64) -> Option<u32> {
    let bytes = distance - PC_AHEAD;
    (-1 << 25..1 << 25).contains(&bytes).then_some(bytes as u32 >> 2 & 0xff_ffff)
}

fn address(inst: &Inst, reach: Reach, base: Reg, offset: Operand) -> Option<u32> {
    let (shift, indexing) = (inst.shift(), inst.indexing());
    let mode = match indexing {
        Indexing::Offset => INDEX_FIRST,
        _ if reach == Reach::Float || inst.is(Arm::Pld) || inst.reg(0).overlaps(base) || base == PC => {
            return None;
        }
        Indexing::Before => INDEX_FIRST | WRITES_BACK,
        Indexing::After => 0,
    };
    let (subtracts, bits) = match (offset, reach) {
        (Operand::Imm(bytes), _) if !reach.holds(bytes) => return None,
        (Operand::Imm(bytes), Reach::Word) => (bytes < 0, bytes.unsigned_abs() as u32),
        (Operand::Imm(bytes), Reach::Half) => {
            (bytes < 0, HALF_IMMEDIATE | spread(bytes.unsigned_abs() as u32, 0xf0f))
        }
        (Operand::Imm(bytes), Reach::Float) => (bytes < 0, bytes.unsigned_abs() as u32 / 4),
        (_, Reach::Word) if !shift.is_by_register() => {
            (inst.subtracts(), REGISTER_OFFSET | shift.0 | number_of(offset.reg()?))
        }
        (_, Reach::Half) if shift == Shift::NONE => (inst.subtracts(), number_of(offset.reg()?)),
        _ => return None,
    };
    Some(mode | if subtracts { 0 } else { ADDS } | number_of(base) << 16 | bits)
}
