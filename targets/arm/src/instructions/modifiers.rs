//! What varies within a row, and is kept in an instruction's modifiers: the condition, the `s` form, the shift,
//! the indexing, Thumb's choice of encoding, and NEON's lanes.

use xllc_backend::machine::{Constraint, Inst, Opcode, Operand, Reg, Traits};
use xllc_ir::IntPredicate;

use super::Arm;
use crate::registers::{FLAGS, S0, flags};

const CONDITION: u32 = 0xf;
const SETS_FLAGS: u32 = 1 << 15;
const SHIFT: u32 = 0xff0;
const SUBTRACTS: u32 = 1 << 12;
const INDEXING: u32 = 13;
const IS_WIDE: u32 = 1 << 16;
const IN_BLOCK: u32 = 1 << 17;
const ELEMENTS: u32 = 18;

/// The lanes of a NEON instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Elements {
    /// Each has `8 << size` bits.
    pub size: u8,
    pub is_unsigned: bool,
    /// The one that a field names.
    pub lane: u8,
    /// Whether structures lie in every other `d` register of their run, and then whether in the odd ones.
    pub is_spaced: bool,
    pub is_odd: bool,
    /// The logarithm of the alignment in bytes that an access insists on.
    pub align_log2: u8,
}

impl Elements {
    pub fn of_bits(bits: u32) -> Self {
        Self { size: bits.ilog2() as u8 - 3, ..Self::default() }
    }

    pub fn bits(self) -> u32 {
        8 << self.size
    }

    /// The numbers of the `d` registers that a run stands for.
    pub fn listed(self, run: Reg) -> impl ExactSizeIterator<Item = u32> {
        let first = u32::from(run.start() - S0) / 2;
        (first + u32::from(self.is_odd)..first + u32::from(run.width()) / 2)
            .step_by(1 + usize::from(self.is_spaced))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const EQ: Self = Self(0);
    pub const NE: Self = Self(1);
    pub const HS: Self = Self(2);
    pub const LO: Self = Self(3);
    pub const MI: Self = Self(4);
    pub const PL: Self = Self(5);
    pub const VS: Self = Self(6);
    pub const VC: Self = Self(7);
    pub const HI: Self = Self(8);
    pub const LS: Self = Self(9);
    pub const GE: Self = Self(10);
    pub const LT: Self = Self(11);
    pub const GT: Self = Self(12);
    pub const LE: Self = Self(13);
    pub const ALWAYS: Self = Self(14);

    /// What holds after `cmp`, when the predicate does.
    pub fn of(predicate: IntPredicate) -> Self {
        [Self::EQ, Self::NE, Self::HI, Self::HS, Self::LO, Self::LS, Self::GT, Self::GE, Self::LT, Self::LE]
            [predicate as usize]
    }

    pub fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", ""]
            [self.0 as usize]
    }

    /// By any of its names, in lower case.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "cs" => Some(Self::HS),
            "cc" => Some(Self::LO),
            "al" => Some(Self::ALWAYS),
            _ => (0..15).map(Self).find(|each| each.name() == name),
        }
    }

    /// Whether it reads only the sign and zero flags, which every `s` form sets from its result.
    pub fn is_about_result(self) -> bool {
        matches!(self, Self::EQ | Self::NE | Self::MI | Self::PL)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShiftKind {
    Left,
    Right,
    Signed,
    Rotate,
}

impl ShiftKind {
    pub const ALL: [Self; 4] = [Self::Left, Self::Right, Self::Signed, Self::Rotate];

    pub fn name(self) -> &'static str {
        ["lsl", "lsr", "asr", "ror"][self as usize]
    }
}

/// Bits 4 to 11 of an encoding, without any register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift(pub u32);

impl Shift {
    pub const NONE: Self = Self(0);
    /// A rotation by one bit through the carry.
    pub const THROUGH_CARRY: Self = Self((ShiftKind::Rotate as u32) << 5);

    /// `amount` is below 32, or 32 for a shift to the right.
    pub fn by(kind: ShiftKind, amount: u32) -> Self {
        if amount == 0 { Self::NONE } else { Self((amount & 31) << 7 | (kind as u32) << 5) }
    }

    pub fn by_register(kind: ShiftKind) -> Self {
        Self((kind as u32) << 5 | 1 << 4)
    }

    pub fn kind(self) -> ShiftKind {
        ShiftKind::ALL[self.0 as usize >> 5 & 3]
    }

    pub fn is_by_register(self) -> bool {
        self.0 & 1 << 4 != 0
    }

    pub fn amount(self) -> u32 {
        if self.0 >> 7 == 0 && self != Self::NONE { 32 } else { self.0 >> 7 }
    }
}

/// Whether, and when, an access updates its base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    Offset,
    Before,
    After,
}

/// ARM's view of an [`Inst`].
pub trait ArmInst: Sized {
    fn condition(&self) -> Condition;
    fn set_condition(&mut self, condition: Condition);
    fn has_s_form(&self) -> bool;
    /// Without an operand for the flags, which nothing may read.
    fn set_s_form(&mut self);
    fn shift(&self) -> Shift;
    /// Whether an index register is subtracted from the base.
    fn subtracts(&self) -> bool;
    fn indexing(&self) -> Indexing;
    fn set_indexing(&mut self, indexing: Indexing);
    /// Whether it must have 32 bits in Thumb.
    fn is_wide(&self) -> bool;
    fn set_wide(&mut self);
    /// Whether an `it` gives it its condition.
    fn is_in_block(&self) -> bool;
    fn set_in_block(&mut self);
    fn elements(&self) -> Elements;
    fn on_elements(self, elements: Elements) -> Self;

    /// Gives it its result, as the first operand.
    fn to(self, result: Reg) -> Self;
    fn shifted(self, shift: Shift) -> Self;
    fn subtracting(self, subtracts: bool) -> Self;
    /// Makes it update its base, the use at operand `base`, into `updated`.
    fn updating(self, indexing: Indexing, base: u8, updated: Reg) -> Self;
    /// Makes it depend on the flags. Before allocation, the caller ties its result to the value that it may keep.
    fn when(self, condition: Condition) -> Self;
    fn setting_flags(self) -> Self;

    fn reads_flags(&self) -> bool;
    fn writes_flags(&self) -> bool;
}

impl ArmInst for Inst {
    #[inline]
    fn condition(&self) -> Condition {
        Condition((self.modifiers & CONDITION) as u8 ^ Condition::ALWAYS.0)
    }

    fn set_condition(&mut self, condition: Condition) {
        self.modifiers = self.modifiers & !CONDITION | u32::from(condition.0 ^ Condition::ALWAYS.0);
    }

    #[inline]
    fn has_s_form(&self) -> bool {
        self.modifiers & SETS_FLAGS != 0
    }

    fn set_s_form(&mut self) {
        self.modifiers |= SETS_FLAGS;
    }

    #[inline]
    fn shift(&self) -> Shift {
        Shift(self.modifiers & SHIFT)
    }

    #[inline]
    fn subtracts(&self) -> bool {
        self.modifiers & SUBTRACTS != 0
    }

    #[inline]
    fn indexing(&self) -> Indexing {
        match self.modifiers >> INDEXING & 3 {
            0 => Indexing::Offset,
            1 => Indexing::Before,
            _ => Indexing::After,
        }
    }

    fn set_indexing(&mut self, indexing: Indexing) {
        self.modifiers |= (indexing as u32) << INDEXING;
    }

    fn is_wide(&self) -> bool {
        self.modifiers & IS_WIDE != 0
    }

    fn set_wide(&mut self) {
        self.modifiers |= IS_WIDE;
    }

    fn is_in_block(&self) -> bool {
        self.modifiers & IN_BLOCK != 0
    }

    fn set_in_block(&mut self) {
        self.modifiers |= IN_BLOCK;
    }

    fn elements(&self) -> Elements {
        let field = |at: u32, mask: u32| (self.modifiers >> ELEMENTS >> at & mask) as u8;
        let [is_unsigned, is_spaced, is_odd] = [2, 3, 4].map(|at| field(at, 1) != 0);
        Elements {
            size: field(0, 3),
            is_unsigned,
            is_spaced,
            is_odd,
            lane: field(5, 7),
            align_log2: field(8, 7),
        }
    }

    fn on_elements(mut self, elements: Elements) -> Self {
        let Elements { size, is_unsigned, lane, is_spaced, is_odd, align_log2 } = elements;
        let low =
            size | u8::from(is_unsigned) << 2 | u8::from(is_spaced) << 3 | u8::from(is_odd) << 4 | lane << 5;
        let bits = u32::from(u16::from_le_bytes([low, align_log2]));
        self.modifiers = self.modifiers & ((1 << ELEMENTS) - 1) | bits << ELEMENTS;
        self
    }

    #[inline]
    fn to(mut self, result: Reg) -> Self {
        self.operands.insert(0, Operand::def(result));
        self
    }

    #[inline]
    fn shifted(mut self, shift: Shift) -> Self {
        self.modifiers |= shift.0;
        self
    }

    #[inline]
    fn subtracting(mut self, subtracts: bool) -> Self {
        self.modifiers |= if subtracts { SUBTRACTS } else { 0 };
        self
    }

    fn updating(mut self, indexing: Indexing, base: u8, updated: Reg) -> Self {
        self.set_indexing(indexing);
        self.operands.push(Operand::Def(updated, Constraint::Tied(base.into())));
        self
    }

    fn when(mut self, condition: Condition) -> Self {
        if condition != Condition::ALWAYS {
            self.set_condition(condition);
            self.operands.push(flags().into());
        }
        self
    }

    fn setting_flags(mut self) -> Self {
        self.modifiers |= SETS_FLAGS;
        self.operands.push(Operand::def(flags()));
        self
    }

    #[inline]
    fn reads_flags(&self) -> bool {
        Arm::of(self).is_some_and(|arm| {
            self.condition() != Condition::ALWAYS || arm.row().implicit_uses[..] == [FLAGS]
        })
    }

    #[inline]
    fn writes_flags(&self) -> bool {
        Arm::of(self).map_or(self.is(Opcode::INLINE_ASM), |arm| {
            self.has_s_form()
                || arm.row().implicit_defs[..] == [FLAGS]
                || arm.row().traits.contains(Traits::CALL)
        })
    }
}
