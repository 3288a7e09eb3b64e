//! Rows that do the same work, but for a size, a sign, an addressing mode or the kind of an operand.

use xllc_ir::Op;

use super::Hex::{self, *};

/// A row on a word or a `float`, and the same on a pair.
#[derive(Clone, Copy)]
pub struct ByWidth<T = Hex>(T, T);

impl<T> ByWidth<T> {
    #[inline]
    pub fn of(self, is_pair: bool) -> T {
        if is_pair { self.1 } else { self.0 }
    }
}

/// A row on signed integers, and the same on unsigned ones.
#[derive(Clone, Copy)]
pub struct BySign(Hex, Hex);

impl BySign {
    #[inline]
    pub fn of(self, is_unsigned: bool) -> Hex {
        if is_unsigned { self.1 } else { self.0 }
    }
}

/// A row whose last operand is a register, and the same with a number there.
#[derive(Clone, Copy)]
pub struct ByOperand(Hex, Hex);

impl ByOperand {
    pub const fn on_register(self) -> Hex {
        self.0
    }

    pub const fn on_number(self) -> Hex {
        self.1
    }

    fn includes(self, hex: Hex) -> bool {
        hex == self.0 || hex == self.1
    }
}

pub const LOAD_LOCKED: ByWidth = ByWidth(LoadLocked, LoadLockedPair);
pub const STORE_LOCKED: ByWidth = ByWidth(StoreLocked, StoreLockedPair);
pub const INSERT: ByWidth = ByWidth(Insert, InsertPair);
pub const EXTRACT_UNSIGNED: ByWidth = ByWidth(ExtractUnsigned, ExtractUnsignedPair);
pub const EXTRACT_SIGNED: ByWidth = ByWidth(ExtractSigned, ExtractSignedPair);

pub const MULTIPLY_HIGH: BySign = BySign(MulHigh, MulHighUnsigned);
pub const MULTIPLY_WIDE: BySign = BySign(MulWide, MulWideUnsigned);
pub const MULTIPLY_ADD_WIDE: BySign = BySign(MulAddWide, MulAddWideUnsigned);
pub const MULTIPLY_SUB_WIDE: BySign = BySign(MulSubWide, MulSubWideUnsigned);

/// By the width of the float, then by that of the integer.
pub type Conversions = ByWidth<ByWidth<BySign>>;

pub const TO_FLOAT: Conversions = ByWidth(
    ByWidth(BySign(WordToFloat, UnsignedWordToFloat), BySign(LongToFloat, UnsignedLongToFloat)),
    ByWidth(BySign(WordToDouble, UnsignedWordToDouble), BySign(LongToDouble, UnsignedLongToDouble)),
);
pub const TO_INTEGER: Conversions = ByWidth(
    ByWidth(BySign(FloatToWord, FloatToUnsignedWord), BySign(FloatToLong, FloatToUnsignedLong)),
    ByWidth(BySign(DoubleToWord, DoubleToUnsignedWord), BySign(DoubleToLong, DoubleToUnsignedLong)),
);

// By the loop's level, from the inside out.
pub const LOOP_STARTS: [ByOperand; 2] = [ByOperand(Loop0, Loop0Imm), ByOperand(Loop1, Loop1Imm)];
pub const LOOP_ENDS: [Hex; 2] = [EndLoop0, EndLoop1];

pub fn is_loop_start(hex: Hex) -> bool {
    LOOP_STARTS.iter().any(|rows| rows.includes(hex))
}

pub fn is_mux(hex: Hex) -> bool {
    matches!(hex, Mux | MuxRegImm | MuxImmReg | MuxImmImm)
}

/// For `shl`, `lshr` and `ashr`.
#[derive(Clone, Copy)]
pub struct ByShift<T = Hex>(T, T, T);

impl<T> ByShift<T> {
    #[inline]
    pub fn of(self, shift: Op) -> T {
        match shift {
            Op::Shl => self.0,
            Op::LShr => self.1,
            _ => self.2,
        }
    }
}

pub const SHIFT: ByShift<ByOperand> =
    ByShift(ByOperand(Shl, ShlImm), ByOperand(Lsr, LsrImm), ByOperand(Asr, AsrImm));
pub const SHIFT_PAIR: ByShift<ByOperand> =
    ByShift(ByOperand(ShlPair, ShlPairImm), ByOperand(LsrPair, LsrPairImm), ByOperand(AsrPair, AsrPairImm));

/// The rows that combine a shifted value with another by one operation, as far as there are any.
pub struct Accumulation {
    pub by_number: ByShift<Option<Hex>>,
    pub by_register: ByShift<Option<Hex>>,
    pub pair_by_number: ByShift<Option<Hex>>,
    pub pair_by_register: ByShift<Option<Hex>>,
    /// The other is a constant, and the shift is in place.
    pub with_constant: ByShift<Option<Hex>>,
}

pub const ADD_SHIFTED: Accumulation = Accumulation {
    by_number: ByShift(Some(AddShlImm), Some(AddLsrImm), Some(AddAsrImm)),
    by_register: ByShift(Some(AddShl), Some(AddLsr), Some(AddAsr)),
    pair_by_number: ByShift(Some(AddShlPairImm), Some(AddLsrPairImm), Some(AddAsrPairImm)),
    pair_by_register: ByShift(Some(AddShlPair), Some(AddLsrPair), Some(AddAsrPair)),
    with_constant: ByShift(Some(ImmAddShl), Some(ImmAddLsr), None),
};
pub const SUB_SHIFTED: Accumulation = Accumulation {
    by_number: ByShift(Some(SubShlImm), Some(SubLsrImm), Some(SubAsrImm)),
    by_register: ByShift(Some(SubShl), Some(SubLsr), Some(SubAsr)),
    pair_by_number: ByShift(Some(SubShlPairImm), Some(SubLsrPairImm), Some(SubAsrPairImm)),
    pair_by_register: ByShift(Some(SubShlPair), Some(SubLsrPair), Some(SubAsrPair)),
    with_constant: ByShift(Some(ImmSubShl), Some(ImmSubLsr), None),
};
pub const AND_SHIFTED: Accumulation = Accumulation {
    by_number: ByShift(Some(AndShlImm), Some(AndLsrImm), Some(AndAsrImm)),
    by_register: ByShift(Some(AndShl), Some(AndLsr), Some(AndAsr)),
    pair_by_number: ByShift(Some(AndShlPairImm), Some(AndLsrPairImm), Some(AndAsrPairImm)),
    pair_by_register: ByShift(Some(AndShlPair), Some(AndLsrPair), Some(AndAsrPair)),
    with_constant: ByShift(Some(ImmAndShl), Some(ImmAndLsr), None),
};
pub const OR_SHIFTED: Accumulation = Accumulation {
    by_number: ByShift(Some(OrShlImm), Some(OrLsrImm), Some(OrAsrImm)),
    by_register: ByShift(Some(OrShl), Some(OrLsr), Some(OrAsr)),
    pair_by_number: ByShift(Some(OrShlPairImm), Some(OrLsrPairImm), Some(OrAsrPairImm)),
    pair_by_register: ByShift(Some(OrShlPair), Some(OrLsrPair), Some(OrAsrPair)),
    with_constant: ByShift(Some(ImmOrShl), Some(ImmOrLsr), None),
};
pub const XOR_SHIFTED: Accumulation = Accumulation {
    by_number: ByShift(Some(XorShlImm), Some(XorLsrImm), None),
    by_register: ByShift(None, None, None),
    pair_by_number: ByShift(Some(XorShlPairImm), Some(XorLsrPairImm), None),
    pair_by_register: ByShift(Some(XorShlPair), Some(XorLsrPair), Some(XorAsrPair)),
    with_constant: ByShift(None, None, None),
};

/// The rows of `and`, of `or` or of `xor`.
pub struct Logic {
    pub op: Op,
    pub word: Hex,
    pub pair: Hex,
    pub with_number: Option<Hex>,
    pub with_complement: Option<Hex>,
    pub with_shifted: &'static Accumulation,
    /// With the result of an `and`, of an `or` and of an `xor`.
    with_logic: (Hex, Hex, Hex),
}

#[rustfmt::skip]
const LOGIC: &[Logic] = &[
    Logic { op: Op::And, word: And, pair: AndPair, with_number: Some(AndImm), with_complement: Some(AndNot),
        with_shifted: &AND_SHIFTED, with_logic: (AndAnd, AndOr, AndXor) },
    Logic { op: Op::Or, word: Or, pair: OrPair, with_number: Some(OrImm), with_complement: Some(OrNot),
        with_shifted: &OR_SHIFTED, with_logic: (OrAnd, OrOr, OrXor) },
    Logic { op: Op::Xor, word: Xor, pair: XorPair, with_number: None, with_complement: None,
        with_shifted: &XOR_SHIFTED, with_logic: (XorAnd, XorOr, XorXor) },
];

impl Logic {
    pub fn of(op: Op) -> Option<&'static Self> {
        LOGIC.iter().find(|rows| rows.op == op)
    }

    pub fn of_pair(hex: Hex) -> Option<&'static Self> {
        LOGIC.iter().find(|rows| rows.pair == hex)
    }

    pub fn with_result_of(&self, inner: Op) -> Option<Hex> {
        match inner {
            Op::And => Some(self.with_logic.0),
            Op::Or => Some(self.with_logic.1),
            Op::Xor => Some(self.with_logic.2),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Greater,
    /// Greater, without signs.
    Above,
}

/// The rows that test one relation between integers.
pub struct Compares {
    pub relation: Relation,
    pub word: ByOperand,
    pub negated: ByOperand,
    pub byte: ByOperand,
    pub half: ByOperand,
    pub pair: Hex,
    /// These jump on the result, and take their left operand from their own packet.
    pub jump: ByOperand,
    pub jump_at_minus_one: Option<Hex>,
    /// This takes its right operand from there.
    pub jump_on_right: Option<Hex>,
}

pub const EQUAL: Compares = Compares {
    relation: Relation::Equal,
    word: ByOperand(CmpEq, CmpEqImm),
    negated: ByOperand(CmpNotEq, CmpNotEqImm),
    byte: ByOperand(CmpByteEq, CmpByteEqImm),
    half: ByOperand(CmpHalfEq, CmpHalfEqImm),
    pair: CmpEqPair,
    jump: ByOperand(JumpNewEq, JumpNewEqImm),
    jump_at_minus_one: Some(JumpNewEqMinusOne),
    jump_on_right: None,
};
pub const GREATER: Compares = Compares {
    relation: Relation::Greater,
    word: ByOperand(CmpGt, CmpGtImm),
    negated: ByOperand(CmpNotGt, CmpNotGtImm),
    byte: ByOperand(CmpByteGt, CmpByteGtImm),
    half: ByOperand(CmpHalfGt, CmpHalfGtImm),
    pair: CmpGtPair,
    jump: ByOperand(JumpNewGt, JumpNewGtImm),
    jump_at_minus_one: Some(JumpNewGtMinusOne),
    jump_on_right: Some(JumpGtNew),
};
pub const ABOVE: Compares = Compares {
    relation: Relation::Above,
    word: ByOperand(CmpGtu, CmpGtuImm),
    negated: ByOperand(CmpNotGtu, CmpNotGtuImm),
    byte: ByOperand(CmpByteGtu, CmpByteGtuImm),
    half: ByOperand(CmpHalfGtu, CmpHalfGtuImm),
    pair: CmpGtuPair,
    jump: ByOperand(JumpNewGtu, JumpNewGtuImm),
    jump_at_minus_one: None,
    jump_on_right: Some(JumpGtuNew),
};

impl Compares {
    /// The family of a compare of words, and whether the row is its negated one.
    pub fn of_words(hex: Hex) -> Option<(&'static Self, bool)> {
        let rows = [&EQUAL, &GREATER, &ABOVE]
            .into_iter()
            .find(|rows| rows.word.includes(hex) || rows.negated.includes(hex))?;
        Some((rows, rows.negated.includes(hex)))
    }
}

/// The row that gives the opposite truth of a compare of words or a test of bits.
pub fn negation(hex: Hex) -> Option<Hex> {
    match hex {
        TestBit => Some(TestNotBit),
        TestBitImm => Some(TestNotBitImm),
        BitsClear => Some(BitsNotClear),
        BitsClearImm => Some(BitsNotClearImm),
        _ => {
            let (rows, is_negated) = Compares::of_words(hex)?;
            let opposite = if is_negated { rows.word } else { rows.negated };
            let is_on_register = hex == rows.word.on_register() || hex == rows.negated.on_register();
            Some(if is_on_register { opposite.on_register() } else { opposite.on_number() })
        }
    }
}

#[derive(Clone, Copy)]
pub struct FloatCompares {
    pub equal: Hex,
    pub greater: Hex,
    pub at_least: Hex,
    pub unordered: Hex,
}

pub const FLOAT_COMPARES: ByWidth<FloatCompares> = ByWidth(
    FloatCompares { equal: FloatCmpEq, greater: FloatCmpGt, at_least: FloatCmpGe, unordered: FloatCmpUo },
    FloatCompares { equal: DoubleCmpEq, greater: DoubleCmpGt, at_least: DoubleCmpGe, unordered: DoubleCmpUo },
);
