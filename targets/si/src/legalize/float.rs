//! Floating-point operations that GCN only approximates. Its approximations flush `float` denormals whatever
//! the mode, so small arguments and results are scaled.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::Lowered;
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Body, Flags, FloatPredicate, Module, Op, Type, Value};

use super::instruction;
use crate::attributes::FloatMode;
use crate::instructions::I;
use crate::processors::{FRACTION_OF_INFINITY_BUG, HALF, NARROW_TRIGONOMETRY};
use crate::subtarget::Subtarget;

/// The classes of `llvm.is.fpclass`.
const ZERO_OR_PLUS_INFINITY: i64 = 0x260;

pub fn half_instruction(chip: &Subtarget, op: Op, ty: Type, from: Type) -> Option<I> {
    Some(match op {
        Op::FpExt if from == Type::F16 && ty == Type::F32 => I::v_cvt_f32_f16,
        Op::FpTrunc if from == Type::F32 && ty == Type::F16 => I::v_cvt_f16_f32,
        Op::FpTrunc if from == Type::F32 && ty == Type::BF16 && I::v_cvt_pk_bf16_f32.is_on(chip) => {
            I::v_cvt_pk_bf16_f32
        }
        _ if ty != Type::F16 || !chip.has(HALF) => return None,
        Op::FAdd => I::v_add_f16,
        Op::FSub => I::v_sub_f16,
        Op::FMul => I::v_mul_f16,
        Op::Fma | Op::FMulAdd => I::v_fma_f16,
        Op::MinNum => I::v_min_f16,
        Op::MaxNum => I::v_max_f16,
        Op::Floor => I::v_floor_f16,
        Op::Ceil => I::v_ceil_f16,
        Op::FTrunc => I::v_trunc_f16,
        Op::Rint => I::v_rndne_f16,
        _ => return None,
    })
}

/// A constant of the type of `like`.
pub fn real(like: Expr<'_>, value: f64) -> Expr<'_> {
    let bits = if like.ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
    like.emitter.with(|builder| builder.bits(like.ty, bits))
}

pub fn fma<'e>(a: Expr<'e>, b: Expr<'e>, c: Expr<'e>) -> Expr<'e> {
    a.emitter.op(Op::Fma, a.ty, &[a, b, c])
}

fn times<'e>(a: Expr<'e>, b: Expr<'e>) -> Expr<'e> {
    a.binary(Op::FMul, b)
}

fn ldexp<'e>(value: Expr<'e>, exponent: Expr<'e>) -> Expr<'e> {
    value.emitter.op(Op::Ldexp, value.ty, &[value, exponent])
}

/// `value * 2^exponent` where `condition` holds.
fn scale_if<'e>(condition: Expr<'e>, value: Expr<'e>, exponent: i64) -> Expr<'e> {
    ldexp(value, condition.select(value.emitter.int(Type::I32, exponent), 0))
}

fn below(value: Expr<'_>, limit: f64) -> Expr<'_> {
    value.fcmp(FloatPredicate::Olt, real(value, limit))
}

fn is_finite(value: Expr<'_>) -> Expr<'_> {
    below(value.unary(Op::FAbs), f64::INFINITY)
}

fn unary(id: I, value: Expr<'_>) -> Expr<'_> {
    instruction(id, value.ty, &[value])
}

/// The error in units of the last place that `!fpmath` allows.
fn allowed_error(module: &Module, body: &Body, value: Value) -> f32 {
    let node = body.attachment(value, MetadataKind::FPMATH);
    let bound =
        node.and_then(|node| module.metadata.node(node).operands.first()?.as_constant()?.as_uniform_bits());
    bound.map_or(0.0, |bits| f32::from_bits(bits as u32))
}

/// Whether a value may be a signalling NaN. The results of arithmetic are not.
fn may_signal(body: &Body, value: Value) -> bool {
    use Op::*;
    match body.op(value) {
        Const if body.ty(value) == Type::F32 => {
            body.as_bits(value).is_none_or(|bits| f32::from_bits(bits as u32).is_nan())
        }
        Const => body.as_bits(value).is_none_or(|bits| f64::from_bits(bits).is_nan()),
        op => !matches!(
            op,
            FAdd | FSub
                | FMul
                | FDiv
                | Fma
                | FMulAdd
                | MinNum
                | MaxNum
                | SiToFp
                | UiToFp
                | FpExt
                | FpTrunc
                | Ldexp
        ),
    }
}

pub fn lower<'e>(chip: &Subtarget, emitter: &'e Emitter<'e>, value: Value) -> Lowered {
    let x = emitter.operand(value, 0);
    let second = || emitter.operand(value, 1);
    let (op, flags, error, function) = {
        let body = emitter.builder();
        (body.op(value), body.flags(value), allowed_error(emitter.module, &body, value), body.function)
    };
    let is_rough = flags.contains(Flags::AFN);
    let flushes = FloatMode::of(emitter.module.function_attributes(function)).flushes_singles();
    let result = match op {
        Op::Ldexp if second().ty == Type::I32 => return Lowered::Keep,
        Op::Ldexp => ldexp(x, second().binary(Op::SMin, 1 << 20).binary(Op::SMax, -1 << 20).to(Type::I32)),
        Op::MinimumNum | Op::MaximumNum => {
            let quiet = |each: Expr<'e>| {
                let signals = !flags.contains(Flags::NNAN) && may_signal(&emitter.builder(), each.value);
                if signals { each.binary(Op::MaxNum, each) } else { each }
            };
            quiet(x).binary(if op == Op::MinimumNum { Op::MinNum } else { Op::MaxNum }, quiet(second()))
        }
        Op::UiToFp => long_to_single(x),
        Op::SiToFp => {
            let sign = x.sign_mask();
            let size = long_to_single((x ^ sign) - sign).to_bits();
            (size | sign.to(Type::I32) & i64::from(i32::MIN)).bits_as(Type::F32)
        }
        Op::FDiv if x.ty == Type::F64 && is_rough => divide_double_roughly(x, second()),
        Op::FDiv if x.ty == Type::F32 && (is_rough || error >= 2.5) => {
            divide_single(chip, x, second(), is_rough, flushes)
        }
        Op::FDiv => return Lowered::Keep,
        Op::Sqrt if x.ty == Type::F64 => square_root_double(x),
        Op::Sqrt if is_rough || error >= 1.0 && flushes => unary(I::v_sqrt_f32, x),
        Op::Sqrt if error >= 1.0 => {
            let is_tiny = below(x, f32::MIN_POSITIVE.into());
            scale_if(is_tiny, unary(I::v_sqrt_f32, scale_if(is_tiny, x, 32)), -16)
        }
        Op::Sqrt => square_root_single(x),
        Op::Exp2 => exp2(x, flushes),
        Op::Log2 => log2(x, flushes),
        Op::Exp | Op::Exp10 => {
            let factor = if op == Op::Exp { LOG2_E } else { LOG2_10 };
            if is_rough { exp2(times(x, real(x, factor)), flushes) } else { exponential(x, factor) }
        }
        Op::Log | Op::Log10 => {
            let (binary, factor) = (log2(x, flushes), if op == Op::Log { LN_2 } else { LOG10_2 });
            let [high, low] = exact_product(binary, factor);
            if is_rough { high } else { is_finite(binary).select(high.binary(Op::FAdd, low), binary) }
        }
        Op::Pow => power(chip, x, second(), is_rough, flushes),
        _ => {
            let turns = times(x, real(x, 1.0 / TAU));
            let turns = if chip.has(NARROW_TRIGONOMETRY) { unary(I::v_fract_f32, turns) } else { turns };
            unary(if op == Op::Sin { I::v_sin_f32 } else { I::v_cos_f32 }, turns)
        }
    };
    Lowered::Replaced(result.value)
}

/// The upper word of the normalised number rounds rightly, if its last bit says whether any below it are set.
fn long_to_single(long: Expr<'_>) -> Expr<'_> {
    let zeros = (long >> 32).to(Type::I32).count(Op::Ctlz, false);
    let raised = long << zeros.to(Type::I64);
    let word = (raised >> 32).to(Type::I32) | raised.to(Type::I32).binary(Op::UMin, 1);
    ldexp(word.cast(Op::UiToFp, Type::F32), zeros.number(32) - zeros)
}

fn divide_single<'e>(chip: &Subtarget, x: Expr<'e>, y: Expr<'e>, is_rough: bool, flushes: bool) -> Expr<'e> {
    let is_one = x.value == real(x, 1.0).value;
    let product = |x: Expr<'e>, inverse: Expr<'e>| if is_one { inverse } else { times(x, inverse) };
    let divisor = y.emitter.builder().as_bits(y.value).map(|bits| f32::from_bits(bits as u32));
    if let Some(inverse) = divisor.map(f32::recip).filter(|each| each.is_normal() && each.recip().is_normal())
    {
        return times(x, real(y, inverse.into()));
    } else if is_rough || flushes && is_one {
        return product(x, unary(I::v_rcp_f32, y));
    }
    if flushes {
        // The reciprocal of a huge divisor would be flushed.
        let is_huge = y.unary(Op::FAbs).fcmp(FloatPredicate::Ogt, real(y, 2f64.powi(96)));
        let scale = is_huge.select(real(y, 2f64.powi(-32)), real(y, 1.0));
        return times(scale, times(x, unary(I::v_rcp_f32, times(y, scale))));
    }
    let split = |value: Expr<'e>| {
        let bits = value.emitter.builder().as_bits(value.value);
        if let Some(bits) = bits.filter(|&bits| f32::from_bits(bits as u32).is_normal()) {
            let fraction =
                value.emitter.with(|builder| builder.bits(Type::F32, bits & 0x807f_ffff | 126 << 23));
            return (fraction, value.emitter.int(Type::I32, (bits >> 23 & 255) as i64 - 126));
        }
        let fraction = unary(I::v_frexp_mant_f32, value);
        let fraction = if chip.has(FRACTION_OF_INFINITY_BUG) {
            is_finite(value).select(fraction, value)
        } else {
            fraction
        };
        (fraction, instruction(I::v_frexp_exp_i32_f32, Type::I32, &[value]))
    };
    let (divisor, down) = split(y);
    let inverse = unary(I::v_rcp_f32, divisor);
    if is_one {
        return ldexp(inverse, -down);
    }
    let (dividend, up) = split(x);
    ldexp(times(dividend, inverse), up - down)
}

fn divide_double_roughly<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    let minus = y.unary(Op::FNeg);
    let improve = |inverse: Expr<'e>| fma(fma(minus, inverse, real(y, 1.0)), inverse, inverse);
    let inverse = improve(improve(unary(I::v_rcp_f64, y)));
    let quotient = times(x, inverse);
    fma(fma(minus, quotient, x), inverse, quotient)
}

fn keep_special<'e>(scaled: Expr<'e>, root: Expr<'e>) -> Expr<'e> {
    let emitter = scaled.emitter;
    emitter
        .op(Op::IsFpClass, Type::I1, &[scaled, emitter.int(Type::I32, ZERO_OR_PLUS_INFINITY)])
        .select(scaled, root)
}

/// The hardware's root is within one place, so the residuals of its neighbours tell which is nearest.
fn square_root_single<'e>(x: Expr<'e>) -> Expr<'e> {
    let is_small = below(x, 2f64.powi(-64));
    let scaled = scale_if(is_small, x, 64);
    let root = unary(I::v_sqrt_f32, scaled);
    let [down, up] = [-1, 1].map(|step| (root.to_bits() + step).bits_as(Type::F32));
    let residual = |neighbour: Expr<'e>| fma(neighbour.unary(Op::FNeg), root, scaled);
    let nearest = residual(down).fcmp(FloatPredicate::Ole, real(x, 0.0)).select(down, root);
    let nearest = residual(up).fcmp(FloatPredicate::Ogt, real(x, 0.0)).select(up, nearest);
    keep_special(scaled, scale_if(is_small, nearest, -32))
}

/// Goldschmidt's iteration on the root and on half its reciprocal, then two corrections by the residual.
fn square_root_double<'e>(x: Expr<'e>) -> Expr<'e> {
    let is_small = below(x, 2f64.powi(-767));
    let scaled = scale_if(is_small, x, 256);
    let (inverse, one_half) = (unary(I::v_rsq_f64, scaled), real(x, 0.5));
    let (root, half) = (times(scaled, inverse), times(inverse, one_half));
    let error = fma(half.unary(Op::FNeg), root, one_half);
    let (root, half) = (fma(root, error, root), fma(half, error, half));
    let correct = |root: Expr<'e>| fma(fma(root.unary(Op::FNeg), root, scaled), half, root);
    keep_special(scaled, scale_if(is_small, correct(correct(root)), -128))
}

fn exp2(x: Expr<'_>, flushes: bool) -> Expr<'_> {
    if flushes {
        return unary(I::v_exp_f32, x);
    }
    let is_tiny = below(x, -126.0);
    scale_if(is_tiny, unary(I::v_exp_f32, is_tiny.select(x.binary(Op::FAdd, real(x, 64.0)), x)), -64)
}

fn log2(x: Expr<'_>, flushes: bool) -> Expr<'_> {
    if flushes {
        return unary(I::v_log_f32, x);
    }
    let is_tiny = below(x, f32::MIN_POSITIVE.into());
    let scaled = unary(I::v_log_f32, scale_if(is_tiny, x, 32));
    is_tiny.select(scaled.binary(Op::FAdd, real(x, -32.0)), scaled)
}

/// `x * factor` as a rounded product and what that misses.
fn exact_product(x: Expr<'_>, factor: f64) -> [Expr<'_>; 2] {
    let (leading, rest) = (real(x, factor), real(x, factor - f64::from(factor as f32)));
    let high = times(x, leading);
    [high, fma(x, rest, fma(x, leading, high.unary(Op::FNeg)))]
}

/// `2^(x * factor)`
fn exponential(x: Expr<'_>, factor: f64) -> Expr<'_> {
    let [high, low] = exact_product(x, factor);
    let whole = high.unary(Op::Rint);
    let fraction = high.binary(Op::FSub, whole).binary(Op::FAdd, low);
    let power = ldexp(unary(I::v_exp_f32, fraction), instruction(I::v_cvt_i32_f32, Type::I32, &[whole]));
    let overflows = high.fcmp(FloatPredicate::Ogt, real(x, 256.0));
    overflows.select(real(x, f64::INFINITY), below(high, -256.0).select(real(x, 0.0), power))
}

/// `x^y`, with the special cases of C's `pow`.
fn power<'e>(chip: &Subtarget, x: Expr<'e>, y: Expr<'e>, is_rough: bool, flushes: bool) -> Expr<'e> {
    let base = x.unary(Op::FAbs);
    // In this product, 0 times anything is 0.
    let product = if I::v_mul_legacy_f32.is_on(chip) { I::v_mul_legacy_f32 } else { I::long_mul_legacy_f32 };
    let rough = exp2(instruction(product, x.ty, &[y, log2(base, flushes)]), flushes);
    let is_ordinary = is_finite(x) & is_finite(y) & x.fcmp(FloatPredicate::One, real(x, 0.0));
    let magnitude = if is_rough { rough } else { is_ordinary.select(power_by_doubles(base, y), rough) };
    let is_whole = |value: Expr<'e>| value.unary(Op::FTrunc).fcmp(FloatPredicate::Oeq, value);
    let is_odd = is_whole(y) & !is_whole(times(y, real(y, 0.5)));
    let has_no_real_value = below(x, 0.0) & is_finite(x) & !is_whole(y);
    has_no_real_value.select(real(x, f64::NAN), is_odd.select(magnitude.binary(Op::CopySign, x), magnitude))
}

/// The sum of `coefficient(n) * x^n` for `n` below `terms`.
fn series<'e>(x: Expr<'e>, terms: u32, coefficient: impl Fn(u32) -> f64) -> Expr<'e> {
    (0..terms - 1).rfold(real(x, coefficient(terms - 1)), |sum, n| fma(sum, x, real(x, coefficient(n))))
}

/// For a finite `y` and a finite, positive `x`. The exponent multiplies the logarithm's error, so the hardware's
/// logarithm would leave few digits right.
fn power_by_doubles<'e>(x: Expr<'e>, y: Expr<'e>) -> Expr<'e> {
    let [x, y] = [x, y].map(|each| each.cast(Op::FpExt, Type::F64));
    let plus = |value: Expr<'e>, addend: f64| value.binary(Op::FAdd, real(value, addend));
    // x = m * 2^e with m near 1, and log(m) = 2 * atanh((m - 1) / (m + 1)).
    let e = instruction(I::v_frexp_exp_i32_f64, Type::I32, &[times(x, real(x, FRAC_1_SQRT_2))]);
    let m = ldexp(x, -e);
    let ratio = divide_double_roughly(plus(m, -1.0), plus(m, 1.0));
    let scale = series(times(ratio, ratio), 7, |n| 2.0 * LOG2_E / f64::from(2 * n + 1));
    let exponent = times(y, fma(ratio, scale, e.cast(Op::SiToFp, Type::F64)));
    let exponent = exponent.binary(Op::MaxNum, real(x, -256.0)).binary(Op::MinNum, real(x, 256.0));
    let whole = exponent.unary(Op::Rint);
    let term = |n: u32| (1..=n).fold(1.0, |product, factor| product * LN_2 / f64::from(factor));
    let fraction = series(exponent.binary(Op::FSub, whole), 10, term);
    ldexp(fraction, whole.cast(Op::FpToSi, Type::I32)).cast(Op::FpTrunc, Type::F32)
}
