//! Floating point, which lives in the general registers.

use xllc_backend::machine::Reg;
use xllc_backend::operands;
use xllc_ir::{Flags, Op, Type, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::instructions::families::{Conversions, TO_FLOAT, TO_INTEGER};
use crate::registers::PAIR;

impl HexagonSelector<'_> {
    pub(super) fn select_float(&mut self, value: Value) -> Option<Reg> {
        let body = self.body;
        let (op, first) = (body.op(value), body.operands(value).next()?);
        let (ty, from, second) =
            (body.ty(value), body.ty(first), body.operands(value).nth(1).unwrap_or(first));
        let pick = |single: Hex, double: Hex| if ty == Type::F64 { double } else { single };
        let conversion = |rows: Conversions, float: Type, integer: Type| {
            rows.of(float == Type::F64).of(integer == Type::I64).of(matches!(op, Op::UiToFp | Op::FpToUi))
        };
        Some(match op {
            Op::FAdd | Op::FSub if let Some(reg) = self.contract(value, first, second) => reg,
            Op::FAdd => self.on(pick(Hex::FloatAdd, Hex::DoubleAdd), [first, second]),
            Op::FSub => self.on(pick(Hex::FloatSub, Hex::DoubleSub), [first, second]),
            Op::MinNum => self.on(pick(Hex::FloatMin, Hex::DoubleMin), [first, second]),
            Op::MaxNum => self.on(pick(Hex::FloatMax, Hex::DoubleMax), [first, second]),
            Op::FMul if ty == Type::F64 => self.multiply_doubles(first, second),
            Op::FMul => self.on(Hex::FloatMul, [first, second]),
            Op::FDiv => self.divide_floats(first, second),
            Op::Fma | Op::FMulAdd => {
                let sum = body.operand(value, 2);
                match (body.matches(first, Op::FNeg), body.matches(second, Op::FNeg)) {
                    (Some([inner]), _) => self.on(Hex::FloatMulSub, [sum, inner, second]),
                    (_, Some([inner])) => self.on(Hex::FloatMulSub, [sum, first, inner]),
                    _ => self.on(Hex::FloatMulAdd, [sum, first, second]),
                }
            }
            Op::FNeg | Op::FAbs => {
                let (reg, hex) =
                    (self.reg(first), if op == Op::FNeg { Hex::ToggleBitImm } else { Hex::ClearBitImm });
                let top = self.emit(hex, &operands![reg.slice(u16::from(reg.width()) - 1, 1), 31]);
                if ty == Type::F64 { self.collect(PAIR, &[reg.low(), top]) } else { top }
            }
            Op::FpExt => self.on(Hex::FloatToDouble, [first]),
            Op::FpTrunc => self.on(Hex::DoubleToFloat, [first]),
            Op::SiToFp | Op::UiToFp => self.on(conversion(TO_FLOAT, ty, from), [first]),
            Op::FpToSi | Op::FpToUi => self.on(conversion(TO_INTEGER, from, ty), [first]),
            _ => return None,
        })
    }

    /// Fuses a product into a sum or a difference where both allow it.
    fn contract(&mut self, value: Value, left: Value, right: Value) -> Option<Reg> {
        let may_fuse =
            |each: Value| self.body.flags(each).contains(Flags::CONTRACT) && self.body.ty(each) == Type::F32;
        let product =
            |each: Value| self.fold::<2>(each, Op::FMul).filter(|_| may_fuse(each) && may_fuse(value));
        let (hex, sum, [one, other]) = match (self.body.op(value), product(left), product(right)) {
            (Op::FSub, _, factors) => (Hex::FloatMulSub, left, factors?),
            (_, _, Some(factors)) => (Hex::FloatMulAdd, left, factors),
            (_, factors, None) => (Hex::FloatMulAdd, right, factors?),
        };
        Some(self.on(hex, [sum, one, other]))
    }

    /// The manual's sequence: scale away denormals, then add up the partial products.
    fn multiply_doubles(&mut self, left: Value, right: Value) -> Reg {
        let (one, other) =
            (self.on(Hex::DoubleMulFix, [left, right]), self.on(Hex::DoubleMulFix, [right, left]));
        let sum = self.emit(Hex::DoubleMulLow, &operands![one, other]);
        let sum = self.emit(Hex::DoubleMulMiddle, &operands![sum, one, other]);
        let sum = self.emit(Hex::DoubleMulMiddle, &operands![sum, other, one]);
        self.emit(Hex::DoubleMulHigh, &operands![sum, one, other])
    }

    /// Newton's method on an approximate reciprocal; the last step rounds correctly and undoes the scaling.
    fn divide_floats(&mut self, left: Value, right: Value) -> Reg {
        let inputs = [left, right].map(|each| self.reg(each).into());
        let [mut reciprocal, scale] = self.emit_many(Hex::FloatReciprocal, &inputs);
        let (numerator, denominator) =
            (self.emit(Hex::FloatFixNumerator, &inputs), self.emit(Hex::FloatFixDenominator, &inputs));
        let mut quotient = self.emit(Hex::AndImm, &operands![numerator, i64::from(i32::MIN)]);
        let mut remainder = numerator;
        for _ in 0..2 {
            let one = self.word(1f32.to_bits().into());
            let error = self.emit(Hex::FloatMulSubLib, &operands![one, denominator, reciprocal]);
            reciprocal = self.emit(Hex::FloatMulAddLib, &operands![reciprocal, error, reciprocal]);
            quotient = self.emit(Hex::FloatMulAddLib, &operands![quotient, remainder, reciprocal]);
            remainder = self.emit(Hex::FloatMulSubLib, &operands![numerator, quotient, denominator]);
        }
        self.emit(Hex::FloatMulAddScale, &operands![quotient, remainder, reciprocal, scale])
    }
}
