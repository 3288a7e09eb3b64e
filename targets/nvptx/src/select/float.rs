//! Operations on floats, and on pairs of them.
//!
//! `ptxas` fuses any product and sum that name no rounding, so both say `.rn` unless they may be contracted.

use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Flags, FloatPredicate, Op, Type, Value, sign_extend};
use xllc_isel::select::Selector;

use super::PtxSelector;
use crate::instructions::{Keyword, Modifiers, PtxType, Row};
use crate::legalize::F32X2;
use crate::processors::{BFLOAT_ARITHMETIC, PAIR_CONVERSION};
use crate::registers::{B32, B64, PREDICATE, class_bits, class_of_type};

/// In the order of [`FloatPredicate`], from `oeq` to `une`.
const COMPARISONS: [Keyword; 14] = {
    use Keyword::*;
    [Eq, Gt, Ge, Lt, Le, Ne, Num, Nan, Equ, Gtu, Geu, Ltu, Leu, Neu]
};

const BRAIN_ONE: i64 = 0x3f80;
const BRAIN_SIGN: i64 = 0x8000;

impl PtxSelector<'_, '_> {
    fn flush(&self, ty: Type) -> Modifiers {
        let flushes =
            ty.element() == Type::F32 && self.flushes[0] || ty.element() == Type::F16 && self.flushes[1];
        if flushes { Modifiers::FLUSH } else { Modifiers::NONE }
    }

    fn typed(&self, ty: Type) -> Modifiers {
        PtxType::float(ty) | self.flush(ty)
    }

    fn negated(&mut self, value: Value) -> Operand {
        let ty = self.body.ty(value);
        match self.operand(value) {
            Operand::Imm(bits) => Operand::Imm(bits ^ 1 << (ty.bits() - 1)),
            // PTX has no `neg` for a pair, but `ptxas` folds those of its lanes.
            Operand::Use(pair, _) if ty == F32X2 => {
                let lanes =
                    self.unpack(pair).map(|lane| self.make(Row::Neg, PtxType::F32, B32, &[lane.into()]));
                self.pack(B64, lanes).into()
            }
            operand => self.make(Row::Neg, PtxType::float(ty), class_of_type(ty), &[operand]).into(),
        }
    }

    /// `neg` and `abs` cost nothing in the instruction that uses them, but give any NaN for a NaN.
    fn select_sign(&mut self, value: Value) -> Reg {
        let (ty, negates) = (self.body.ty(value), self.body.op(value) == Op::FNeg);
        if !self.exact_signs.contains(value) {
            return self.plain::<1>(if negates { Row::Neg } else { Row::Abs }, PtxType::float(ty), value);
        }
        let signs = if ty.is_vector() { 0x8000_8000 } else { 1i64 << (ty.bits() - 1) };
        let (class, [source]) = (class_of_type(ty), self.operand_regs(value));
        let (row, bits) = if negates { (Row::Xor, signs) } else { (Row::And, !signs) };
        let bits = sign_extend(bits as u64, class_bits(class));
        self.make(row, PtxType::of_class(class), class, &[source.into(), bits.into()])
    }

    /// A sum or a difference with a product that it may take in.
    fn select_fused(&mut self, sum: Value) -> Option<Reg> {
        let (body, ty) = (self.body, self.body.ty(sum));
        let [left, right] = body.args(sum);
        let factors = |term: Value| {
            self.fold::<2>(term, Op::FMul).filter(|_| body.flags(term).contains(Flags::CONTRACT))
        };
        let is_difference = body.op(sum) == Op::FSub;
        let operands = if let Some([first, second]) = factors(left) {
            [
                self.operand(first),
                self.operand(second),
                if is_difference { self.negated(right) } else { self.operand(right) },
            ]
        } else {
            let [first, second] = factors(right)?;
            [
                self.operand(first),
                if is_difference { self.negated(second) } else { self.operand(second) },
                self.operand(left),
            ]
        };
        Some(self.make(Row::Fma, self.typed(ty), class_of_type(ty), &operands))
    }

    /// Before sm_90, `bfloat` has only `fma`.
    fn select_by_fma(&mut self, op: Op, value: Value) -> Reg {
        let (ty, class) = (self.body.ty(value), self.class_of(value));
        let [left, right] = self.operands(value);
        let bits = match op {
            Op::FAdd => BRAIN_ONE,
            Op::FSub => BRAIN_ONE | BRAIN_SIGN,
            _ => BRAIN_SIGN,
        };
        let bits = if ty.is_vector() { bits << 16 | bits } else { bits };
        let constant = self.make(Row::Mov, PtxType::of_class(class), class, &[bits.into()]).into();
        let operands = if op == Op::FMul { [left, right, constant] } else { [right, constant, left] };
        self.make(Row::Fma, PtxType::float(ty), class, &operands)
    }

    fn select_arithmetic(&mut self, row: Row, value: Value) -> Reg {
        let (op, ty) = (self.body.op(value), self.body.ty(value));
        let contracts = self.body.flags(value).contains(Flags::CONTRACT);
        if let Some(fused) = (contracts && op != Op::FMul).then(|| self.select_fused(value)).flatten() {
            fused
        } else if ty.element() == Type::BF16 && !self.plan.subtarget.has(BFLOAT_ARITHMETIC) {
            self.select_by_fma(op, value)
        } else {
            self.plain::<2>(
                row,
                self.typed(ty) | if contracts { Keyword::None } else { Keyword::Nearest },
                value,
            )
        }
    }

    /// `.approx` where the flags allow it and PTX has it, and otherwise `.rn`.
    fn precision(&self, value: Value) -> Keyword {
        let is_loose = self.body.flags(value).contains(Flags::AFN) && self.body.ty(value) == Type::F32;
        if is_loose { Keyword::Approximate } else { Keyword::Nearest }
    }

    fn select_division(&mut self, quotient: Value) -> Reg {
        let (body, ty, precision) = (self.body, self.body.ty(quotient), self.precision(quotient));
        let [dividend, divisor] = body.args(quotient);
        let one = if ty == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
        if body.as_bits(dividend) != Some(one) {
            return self.plain::<2>(Row::Div, self.typed(ty) | precision, quotient);
        }
        let root = body
            .matches(divisor, Op::Sqrt)
            .filter(|_| [precision, self.precision(divisor)] == [Keyword::Approximate; 2]);
        let (row, source) = root.map_or((Row::Reciprocal, divisor), |[radicand]| (Row::Rsqrt, radicand));
        let source = self.operand(source);
        self.make(row, self.typed(ty) | precision, class_of_type(ty), &[source])
    }

    fn select_float_compare(&mut self, compare: Value) -> Reg {
        match self.body.float_predicate(compare) {
            constant @ (FloatPredicate::False | FloatPredicate::True) => self.make(
                Row::Mov,
                PtxType::Pred,
                PREDICATE,
                &[i64::from(constant == FloatPredicate::True).into()],
            ),
            predicate => {
                let ty = self.body.ty(self.body.operand(compare, 0));
                self.plain::<2>(Row::Compare, self.typed(ty) | COMPARISONS[predicate as usize - 1], compare)
            }
        }
    }

    fn select_conversion(&mut self, cast: Value, mut keyword: Keyword) -> Reg {
        let (op, mut source) = (self.body.op(cast), self.body.operand(cast, 0));
        // A conversion to an integer can do the rounding that comes before it.
        if let (Op::FpToSi | Op::FpToUi, Some(rounding)) = (op, rounding_of(self.body.op(source))) {
            (source, keyword) = (self.body.operand(source, 0), rounding);
        }
        let (ty, from) = (self.body.ty(cast), self.body.ty(source));
        let signed = matches!(op, Op::SiToFp | Op::FpToSi | Op::FpToSiSat);
        let spell =
            |ty: Type| if ty.is_int() { PtxType::integer(ty.bits(), signed) } else { PtxType::float(ty) };
        let is_flushed =
            from.is_float() && [ty, from].contains(&Type::F32) && ![ty, from].contains(&Type::BF16);
        let flush = if is_flushed { self.flush(Type::F32) } else { Modifiers::NONE };
        let reg = self.reg(source);
        self.make(
            Row::Convert,
            spell(ty) | Modifiers::source(spell(from)) | keyword | flush,
            class_of_type(ty),
            &[reg.into()],
        )
    }

    fn select_pair(&mut self, pair: Value) -> Reg {
        let (body, lanes) = (self.body, self.body.args::<2>(pair));
        let single =
            |lane: Value| self.fold(lane, Op::FpTrunc).filter(|&[source]| body.ty(source) == Type::F32);
        if let [Some([low]), Some([high])] = lanes.map(single)
            && self.plan.subtarget.has(PAIR_CONVERSION)
        {
            let sources = [high, low].map(|each| self.reg(each).into());
            return self.make(Row::ConvertPair, PtxType::float(body.ty(pair)), B32, &sources);
        }
        let halves = lanes.map(|each| self.reg(each));
        self.pack(self.class_of(pair), halves)
    }

    pub(super) fn select_float(&mut self, value: Value) -> Option<Reg> {
        let (op, ty) = (self.body.op(value), self.body.ty(value));
        let typed = self.typed(ty);
        Some(match op {
            Op::FAdd => self.select_arithmetic(Row::Add, value),
            Op::FSub => self.select_arithmetic(Row::Sub, value),
            Op::FMul => self.select_arithmetic(Row::Mul, value),
            Op::FDiv => self.select_division(value),
            Op::Fma | Op::FMulAdd => self.plain::<3>(Row::Fma, typed, value),
            Op::FNeg | Op::FAbs => self.select_sign(value),
            Op::CopySign => self.plain::<2>(Row::CopySign, typed, value),
            Op::Sqrt => self.plain::<1>(Row::Sqrt, typed | self.precision(value), value),
            Op::MinNum | Op::MinimumNum => self.plain::<2>(Row::Min, typed, value),
            Op::MaxNum | Op::MaximumNum => self.plain::<2>(Row::Max, typed, value),
            Op::Minimum => self.plain::<2>(Row::Min, typed | Keyword::KeepNan, value),
            Op::Maximum => self.plain::<2>(Row::Max, typed | Keyword::KeepNan, value),
            Op::Sin => self.plain::<1>(Row::Sin, typed, value),
            Op::Cos => self.plain::<1>(Row::Cos, typed, value),
            Op::Tanh => self.plain::<1>(Row::Tanh, typed, value),
            Op::Exp2 => self.plain::<1>(Row::Exp2, typed, value),
            Op::Log2 => self.plain::<1>(Row::Log2, typed, value),
            Op::FCmp => self.select_float_compare(value),
            Op::FpExt => self.select_conversion(value, Keyword::None),
            Op::FpTrunc | Op::SiToFp | Op::UiToFp => self.select_conversion(value, Keyword::Nearest),
            Op::FpToSi | Op::FpToUi | Op::FpToSiSat | Op::FpToUiSat => {
                self.select_conversion(value, Keyword::ToZero)
            }
            Op::BuildVector if !self.is_storage_vector(ty) => self.select_pair(value),
            _ => self.select_conversion(value, rounding_of(op)?),
        })
    }
}

fn rounding_of(op: Op) -> Option<Keyword> {
    match op {
        Op::Floor => Some(Keyword::Down),
        Op::Ceil => Some(Keyword::Up),
        Op::FTrunc => Some(Keyword::ToZero),
        Op::Rint | Op::NearbyInt | Op::RoundEven => Some(Keyword::ToNearest),
        _ => None,
    }
}
