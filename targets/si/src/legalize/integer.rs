//! Division, which GCN does by a float reciprocal and Newton's method, and 64-bit operations on halves.

use xllc_backend::analysis::KnownBits;
use xllc_backend::expr::{Emitter, Expr};
use xllc_ir::{FloatPredicate, Op, Type, Value};

use super::float::{fma, real};
use super::{halves, instruction, pair};
use crate::instructions::I;

/// Up to here, a quotient computed in `float` is never too high, and at most one too low.
const FLOAT_EXACT_BITS: u32 = 21;

pub fn lower<'e>(emitter: &'e Emitter<'e>, value: Value) -> Option<Expr<'e>> {
    let left = emitter.operand(value, 0);
    let op = emitter.builder().op(value);
    Some(match op {
        Op::Bswap | Op::BitReverse => {
            let [low, high] = halves(left);
            pair(high.unary(op), low.unary(op))
        }
        Op::Fshl | Op::Fshr => {
            let amount = emitter.operand(value, 2).constant()? as u32 % 64;
            let right = if op == Op::Fshl { 64 - amount } else { amount };
            let words = [halves(emitter.operand(value, 1)), halves(left)].concat();
            let word = |index: usize| match right % 32 {
                0 => words[index],
                by => emitter.op(
                    Op::Fshr,
                    Type::I32,
                    &[words[index + 1], words[index], emitter.int(Type::I32, by.into())],
                ),
            };
            pair(word(right as usize / 32), word(right as usize / 32 + 1))
        }
        Op::MulHiU => multiply_high(left, emitter.operand(value, 1)),
        _ => divide(op, left, emitter.operand(value, 1)),
    })
}

/// Each step is a 32-bit product plus something that cannot make it overflow.
fn multiply_high<'e>(left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let ([a, b], [c, d]) = (halves(left), halves(right));
    let wide = |half: Expr<'e>| half.to(Type::I64);
    let [low, carry] = halves(wide(b) * wide(c) + wide(a.binary(Op::MulHiU, c)));
    wide(b) * wide(d) + wide(carry) + ((wide(a) * wide(d) + wide(low)) >> 32)
}

fn divide<'e>(op: Op, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let (emitter, width) = (left.emitter, left.bits());
    let (is_signed, is_remainder) = (matches!(op, Op::SDiv | Op::SRem), matches!(op, Op::URem | Op::SRem));
    let known = [left, right].map(|each| KnownBits::of(emitter.module, &emitter.builder(), each.value));
    let is_signed = is_signed && known.iter().any(|each| each.leading_zeros(width) == 0);
    let spare = |each: &KnownBits| if is_signed { each.sign_copies } else { each.leading_zeros(width) };
    let bits = width - spare(&known[0]).min(spare(&known[1]));
    if width == 64 && bits <= 32 - u32::from(is_signed) {
        let narrow =
            [[Op::UDiv, Op::URem], [Op::SDiv, Op::SRem]][usize::from(is_signed)][usize::from(is_remainder)];
        return left.to(Type::I32).binary(narrow, right.to(Type::I32)).resize(Type::I64, is_signed);
    }
    let unsigned = |left: Expr<'e>, right: Expr<'e>| match bits {
        ..=FLOAT_EXACT_BITS => divide_small(left, right, is_remainder),
        _ if width == 32 => refine(left, right, reciprocal_32(right), is_remainder),
        _ => refine(left, right, reciprocal_64(right), is_remainder),
    };
    if !is_signed {
        return unsigned(left, right);
    }
    let magnitude = |each: Expr<'e>| match width {
        32 => each.binary(Op::SMax, -each),
        _ => (each ^ each.sign_mask()) - each.sign_mask(),
    };
    let sign = if is_remainder { left } else { left ^ right }.sign_mask();
    (unsigned(magnitude(left), magnitude(right)) ^ sign) - sign
}

fn to_float(value: Expr<'_>) -> Expr<'_> {
    value.cast(Op::UiToFp, Type::F32)
}

fn divide_small<'e>(left: Expr<'e>, right: Expr<'e>, is_remainder: bool) -> Expr<'e> {
    let (dividend, divisor) = (to_float(left), to_float(right));
    let estimate =
        dividend.binary(Op::FMul, instruction(I::v_rcp_iflag_f32, Type::F32, &[divisor])).unary(Op::FTrunc);
    let is_low = fma(estimate.unary(Op::FNeg), divisor, dividend).fcmp(FloatPredicate::Oge, divisor);
    let quotient = estimate.cast(Op::FpToUi, Type::I32) + is_low.to(Type::I32);
    if is_remainder { left - quotient * right } else { quotient }
}

/// One step of Newton's method for `2^bits / divisor`, from below.
fn improve<'e>(estimate: Expr<'e>, divisor: Expr<'e>) -> Expr<'e> {
    estimate + estimate.binary(Op::MulHiU, -divisor * estimate)
}

fn reciprocal_32(divisor: Expr<'_>) -> Expr<'_> {
    let inverse = instruction(I::v_rcp_iflag_f32, Type::F32, &[to_float(divisor)]);
    // A little under 2^32, so that no rounding makes the estimate too high.
    improve(inverse.binary(Op::FMul, real(inverse, 4_294_966_784.0)).cast(Op::FpToUi, Type::I32), divisor)
}

fn reciprocal_64(divisor: Expr<'_>) -> Expr<'_> {
    const WORD: f64 = 4_294_967_296.0;
    let [low, high] = halves(divisor).map(to_float);
    let inverse = instruction(I::v_rcp_f32, Type::F32, &[fma(high, real(high, WORD), low)]);
    let scaled = inverse.binary(Op::FMul, real(inverse, WORD * (WORD - 1024.0)));
    let upper = scaled.binary(Op::FMul, real(scaled, 1.0 / WORD)).unary(Op::FTrunc);
    let lower = fma(upper, real(upper, -WORD), scaled);
    let estimate = pair(lower.cast(Op::FpToUi, Type::I32), upper.cast(Op::FpToUi, Type::I32));
    improve(improve(estimate, divisor), divisor)
}

/// The quotient that a reciprocal gives is at most two too low.
fn refine<'e>(dividend: Expr<'e>, divisor: Expr<'e>, reciprocal: Expr<'e>, is_remainder: bool) -> Expr<'e> {
    let mut quotient = dividend.binary(Op::MulHiU, reciprocal);
    let mut remainder = dividend - quotient * divisor;
    for is_last in [false, true] {
        if is_remainder && remainder.ty == Type::I32 {
            remainder = remainder.binary(Op::UMin, remainder - divisor);
            continue;
        }
        let is_low = remainder.uge(divisor);
        if !is_remainder {
            quotient = quotient + is_low.to(quotient.ty);
        }
        if is_remainder || !is_last {
            remainder = is_low.select(remainder - divisor, remainder);
        }
    }
    if is_remainder { remainder } else { quotient }
}
