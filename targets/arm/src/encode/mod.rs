//! An instruction as its bits. This file has the fields that A32 and Thumb encode alike.

mod a32;
pub mod elf;
pub mod narrow;
pub mod neon;
mod thumb;

use xllc_backend::machine::{Class, Inst, Operand, Reg};

use crate::instructions::InstructionSet::{self, A32, Thumb};
use crate::instructions::{Arm, ArmInst, Condition, Field, Indexing, Reach, Shift, ShiftKind};
use crate::registers::{DOUBLE, PAIR, PC, S0, SINGLE, SP, WORD, number_of};

const INDEX_FIRST: u32 = 1 << 24;
const ADDS: u32 = 1 << 23;
const WRITES_BACK: u32 = 1 << 21;
const S_FORM: u32 = 1 << 20;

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

fn half_word(set: InstructionSet, value: u16) -> u32 {
    spread(value.into(), [0xfff, thumb::TWELVE_BITS][set as usize]) | u32::from(value >> 12) << 16
}

/// A VFP register's number has a fifth bit, which lies apart.
fn vfp_register(number: u32, is_double: bool, at: u8) -> u32 {
    let (four, fifth) = if is_double { (number & 15, number >> 4) } else { (number >> 1, number & 1) };
    let fifth_at = match at {
        0 => 5,
        12 => 22,
        _ => 7,
    };
    four << at | fifth << fifth_at
}

/// By the first `d` register of a run.
fn vector_register(reg: Reg, at: u8) -> Option<u32> {
    let unit = reg.start().checked_sub(S0).filter(|unit| unit.is_multiple_of(2))?;
    Some(vfp_register((unit / 2).into(), true, at))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoded {
    /// As it lies in memory, lowest byte first.
    pub word: u32,
    pub size: usize,
    /// The type of a relocation, the symbol operand that needs it, and what to add to that.
    pub relocation: Option<(u32, Operand, i64)>,
}

/// Where an instruction lies.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub set: InstructionSet,
    /// How far past a multiple of 4, if that is known.
    pub misalignment: Option<i64>,
    /// How far a block or a label lies from it. It knows no other symbol.
    pub distance: &'a dyn Fn(Operand) -> Option<i64>,
}

impl Site<'_> {
    /// The offset of a label from what a load reads as `pc`.
    pub fn literal_offset(self, label: Operand) -> Option<i64> {
        Some((self.distance)(label)? - self.set.pc_ahead() + self.misalignment?)
    }
}

struct Encoder<'a> {
    site: Site<'a>,
    inst: &'a Inst,
    arm: Arm,
    /// Those that no field has taken yet.
    operands: &'a [Operand],
    word: u32,
    relocation: Option<(u32, Operand, i64)>,
}

/// `None` if an operand does not fit its field, or the architecture leaves the result unpredictable.
pub fn encode(inst: &Inst, site: Site) -> Option<Encoded> {
    let arm = Arm::of(inst)?;
    let row = arm.row();
    if row.mnemonic.is_empty() || inst.has_s_form() && !row.has_s_form {
        return None;
    } else if site.set == Thumb
        && let Some(half) = narrow::encode(inst, site.distance)
    {
        return Some(Encoded { word: half.into(), size: 2, relocation: None });
    }
    let word = if site.set == A32 { a32::fixed_bits(inst, row) } else { thumb::fixed_bits(inst, row) }?;
    let word = word | if inst.has_s_form() { S_FORM } else { 0 };
    let mut encoder = Encoder { site, inst, arm, operands: &inst.operands, word, relocation: None };
    for &field in row.fields.iter().filter(|field| !matches!(field, Field::Keyword(_))) {
        let operand = encoder.next()?;
        let bits = encoder.field(field, operand)?;
        encoder.word |= bits;
    }
    let word = encoder.word | if row.is_neon() { neon::type_bits(inst, arm)? } else { 0 };
    let word = if site.set == A32 { word } else { thumb::finished(word, row).rotate_left(16) };
    Some(Encoded { word, size: 4, relocation: encoder.relocation })
}

fn core(operand: Operand) -> Option<u32> {
    operand.reg().map(number_of)
}

impl Encoder<'_> {
    fn next(&mut self) -> Option<Operand> {
        self.operands.split_off_first().copied()
    }

    fn field(&mut self, field: Field, operand: Operand) -> Option<u32> {
        let (set, inst, shift) = (self.site.set, self.inst, self.inst.shift());
        Some(match field {
            Field::Register { class, at, .. } => self.register(operand.reg()?, class, at[set as usize])?,
            Field::Repeated => core(operand)? * [1, 0x1_0001][set as usize],
            Field::Flexible if set == A32 => self.flexible_in_a32(operand)?,
            Field::Flexible => self.flexible_in_thumb(operand)?,
            Field::Rotated => {
                let is_bytes = shift.kind() == ShiftKind::Rotate && matches!(shift.amount(), 8 | 16 | 24);
                let rotation = (shift == Shift::NONE || is_bytes).then_some(shift.amount() / 8)?;
                core(operand)? | rotation << [10, 4][set as usize]
            }
            Field::Saturated | Field::Packed(_) if shift.is_by_register() => return None,
            Field::Saturated => match (shift.kind(), set) {
                (ShiftKind::Left | ShiftKind::Signed, A32) => core(operand)? | shift.0,
                (kind @ (ShiftKind::Left | ShiftKind::Signed), Thumb) if shift.amount() < 32 => {
                    core(operand)? << 16 | thumb::five_bits(shift.amount()) | (kind as u32) << 20
                }
                _ => return None,
            },
            Field::Packed(kind) if kind != shift.kind() => return None,
            Field::Packed(_) => core(operand)? | [shift.0, thumb::shift(shift)][set as usize],
            Field::Address(_) => self.address(operand)?,
            Field::Exclusive => core(operand)? << 16,
            Field::TableIndex(_) => core(operand)? << 16 | core(self.next()?)?,
            Field::Base => {
                let writes_back = inst.indexing() != Indexing::Offset;
                let must = self.arm.row().mnemonic.starts_with('v') && self.word & INDEX_FIRST != 0;
                (writes_back || !must)
                    .then_some(core(operand)? << 16 | if writes_back { WRITES_BACK } else { 0 })?
            }
            Field::List(class) => self.list(class, operand.imm().filter(|&mask| mask != 0)? as u32)?,
            Field::Number { mask, bias, .. } => {
                fitted(operand.imm()?.checked_sub(bias.into())?, mask[set as usize])?
            }
            Field::HalfWord { is_upper } => match operand {
                Operand::Imm(value) => half_word(set, value.try_into().ok()?),
                Operand::Symbol { offset: -0x8000..0x8000, .. } => {
                    let kinds = [
                        [elf::R_ARM_MOVW_ABS_NC, elf::R_ARM_MOVT_ABS],
                        [elf::R_ARM_THM_MOVW_ABS_NC, elf::R_ARM_THM_MOVT_ABS],
                    ];
                    self.relocation = Some((kinds[set as usize][usize::from(is_upper)], operand, 0));
                    0
                }
                _ => return None,
            },
            Field::Bits { is_inserted } => self.bit_range(operand.imm()?, is_inserted)?,
            Field::FloatConstant if self.arm.row().is_neon() => fitted(operand.imm()?, neon::CONSTANT_BITS)?,
            Field::FloatConstant => fitted(operand.imm()?, 0xf_000f)?,
            Field::Lane => {
                let unit = u32::from(operand.reg()?.start() - S0);
                vfp_register(unit / 2, true, 16) | (unit % 2) << 21
            }
            Field::Target => self.target(operand)?,
            Field::Domain => fitted(operand.imm()?, 0xf)?,
            Field::Conditions | Field::Keyword(_) => return None,
            _ => neon::field(inst, self.arm, field, operand)?,
        })
    }

    fn register(&self, reg: Reg, class: Class, at: u8) -> Option<u32> {
        let (number, is_thumb) = (number_of(reg), self.site.set == Thumb);
        match class {
            WORD if is_thumb
                && matches!(self.arm, Arm::Addw | Arm::Subw)
                && self.inst.reg(0) == SP
                && reg != SP =>
            {
                None
            }
            WORD => (!is_thumb || thumb::admits(self.arm, reg, at)).then_some(number << at),
            PAIR if !number.is_multiple_of(2) || number >= 12 => None,
            PAIR => Some(number << at | if is_thumb { (number + 1) << 8 } else { 0 }),
            SINGLE => (number < 32).then(|| vfp_register(number, false, at)),
            _ => vector_register(reg, at),
        }
    }

    fn list(&mut self, class: Class, mask: u32) -> Option<u32> {
        let set = self.site.set;
        match self.arm {
            // A stack transfer of one register is a plain access: `str r0, [sp, #-4]!` or `ldr r0, [sp], #4`.
            Arm::Push | Arm::Pop | Arm::PopReturn if mask.is_power_of_two() => {
                let accesses = [[0x049d_0004, 0x052d_0004], [0xf85d_0b04, 0xf84d_0d04]];
                self.word =
                    self.word & 0xf << 28 | accesses[set as usize][usize::from(self.arm == Arm::Push)];
                Some(mask.trailing_zeros() << 12)
            }
            _ if class == WORD => (set == A32 || thumb::admits_list(self.arm, mask)).then_some(mask),
            // A list of VFP registers is a run: its first, and its length in words.
            _ => {
                let (first, words) = (mask.trailing_zeros(), mask.count_ones() << u32::from(class == DOUBLE));
                let is_run = (mask >> first).trailing_ones() == mask.count_ones();
                (is_run && words <= 32).then(|| vfp_register(first, class == DOUBLE, 12) | words)
            }
        }
    }

    /// An insertion names its highest bit, and an extraction its width.
    fn bit_range(&mut self, lowest: i64, is_inserted: bool) -> Option<u32> {
        let width = self.next()?.imm()?;
        if !(0..32).contains(&lowest) || !(1..=32 - lowest).contains(&width) {
            return None;
        }
        let (lowest, last) = (lowest as u32, if is_inserted { lowest + width - 1 } else { width - 1 } as u32);
        Some(if self.site.set == A32 { lowest << 7 | last << 16 } else { thumb::five_bits(lowest) | last })
    }

    fn target(&mut self, target: Operand) -> Option<u32> {
        let (set, condition) = (self.site.set, self.inst.condition());
        let offset = (self.site.distance)(target).map(|bytes| bytes - set.pc_ahead());
        // The linker may turn only an unconditional call into `blx`.
        let (kind, bits) = match (set, self.arm == Arm::Call) {
            (A32, true) if condition == Condition::ALWAYS => (elf::R_ARM_CALL, 25),
            (A32, _) => (elf::R_ARM_JUMP24, 25),
            (Thumb, true) => (elf::R_ARM_THM_CALL, 24),
            (Thumb, false) if thumb::holds_condition(self.inst) => (elf::R_ARM_THM_JUMP19, 20),
            (Thumb, false) => (elf::R_ARM_THM_JUMP24, 24),
        };
        if kind == elf::R_ARM_THM_JUMP19 {
            self.word = 0xf000_8000 | u32::from(condition.0) << 22;
        }
        let Some(offset) = offset else {
            self.relocation = Some((kind, target, -set.pc_ahead()));
            return Some(0);
        };
        (-1 << bits..1 << bits).contains(&offset).then(|| match bits {
            25 => offset as u32 >> 2 & 0xff_ffff,
            24 => thumb::far_offset(offset as u32),
            _ => thumb::conditional_offset(offset as u32),
        })
    }

    fn address(&mut self, first: Operand) -> Option<u32> {
        let (inst, reach) = (self.inst, self.site.set.reach(self.arm));
        let (base, offset) = match (first.reg(), self.next()?) {
            (Some(base), offset) => (base, offset),
            (None, _) => (PC, self.site.literal_offset(first)?.into()),
        };
        let moved = &inst.operands[..self.arm.row().base_at()];
        let is_base_moved = moved.iter().any(|each| each.reg().is_some_and(|reg| reg.overlaps(base)));
        if inst.indexing() != Indexing::Offset
            && (reach == Reach::Float || moved.is_empty() || is_base_moved || base == PC)
        {
            return None;
        }
        let bits = match reach {
            Reach::Elements => neon::step(inst, self.arm, offset),
            Reach::Thumb => thumb::offset(inst, base, offset),
            _ => a32::offset(inst, reach, offset),
        };
        Some(bits? | number_of(base) << 16)
    }
}
