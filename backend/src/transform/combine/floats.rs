//! Arithmetic on `float` and `double` whose outcome is the same in every denormal mode.

use xllc_ir::{Op, Type, Value};

use super::{Combiner, Outcome};

/// The bits of `left op right`, if no denormal, infinity or NaN takes part.
fn evaluate(op: Op, ty: Type, left: u64, right: u64) -> Option<u64> {
    // A `double` has over twice the precision, so rounding a result again to `float` changes nothing.
    let (read, least): (fn(u64) -> f64, f64) = match ty {
        Type::F32 => (|bits| f32::from_bits(bits as u32).into(), f32::MIN_POSITIVE.into()),
        _ => (f64::from_bits, f64::MIN_POSITIVE),
    };
    let (first, second) = (read(left), read(right));
    let result = match op {
        Op::FAdd => first + second,
        Op::FSub => first - second,
        Op::FMul => first * second,
        _ => first / second,
    };
    let is_ordinary = |number: f64| number.is_finite() && (number == 0.0 || number.abs() >= least);
    let bits = if ty == Type::F32 { (result as f32).to_bits().into() } else { result.to_bits() };
    [first, second, result, read(bits)].into_iter().all(is_ordinary).then_some(bits)
}

impl Combiner<'_> {
    pub(super) fn float_arithmetic(&mut self, instruction: Value) -> Outcome {
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        let [left, right] = self.builder.args(instruction);
        let first = self.builder.as_bits(left).filter(|_| matches!(ty, Type::F32 | Type::F64))?;
        if let Some(second) = self.builder.as_bits(right) {
            return evaluate(op, ty, first, second).map(|bits| self.builder.bits(ty, bits));
        }
        // Older IR negates by subtracting from -0.
        let is_negation = op == Op::FSub && first == 1 << (ty.bits() - 1) && self.has(Op::FNeg, ty, ty);
        is_negation.then(|| self.builder.unary(Op::FNeg, right))
    }
}
