//! Floating-point operations by simpler ones, by their bits, in a wider format, or by a library call.

use xllc_backend::expr::Expr;
use xllc_ir::{Flags, FloatPredicate, Op, Result, Type};

use super::Site;
use super::format::{Format, Scaled};
use super::helpers::float_mode;

/// Rounding twice is harmless where the wider format has twice the precision and two bits more; for an `fma`
/// that takes `double`, and with the wide range of `bfloat` a sum that is rounded to odd.
pub(super) fn promote(site: Site<'_>, wider: Type) -> Result<Expr<'_>> {
    let narrow = site.first.ty;
    let wider = match site.op {
        Op::FNeg | Op::FAbs | Op::CopySign | Op::IsFpClass | Op::Select => return super::expand(site),
        Op::Frexp | Op::Modf | Op::SinCos => return expand(site),
        Op::Fma if wider == Type::F32 => Type::F64,
        _ => wider,
    };
    let mut operands = site.operands();
    operands.iter_mut().filter(|each| each.ty == narrow).for_each(|each| *each = each.cast(Op::FpExt, wider));
    if let (Op::Fma, Type::BF16, &[left, right, addend]) = (site.op, narrow, &operands[..]) {
        return Ok(sum_rounded_to_odd(left.binary(Op::FMul, right), addend).cast(Op::FpTrunc, narrow));
    }
    Ok(if site.ty == narrow {
        site.again(wider, &operands).cast(Op::FpTrunc, narrow)
    } else {
        site.again(site.ty, &operands)
    })
}

/// The sum, or its neighbour with an odd last bit where it is inexact, so that a second rounding still sees an
/// addend that was too small to change it. The error comes from Knuth's two-sum.
fn sum_rounded_to_odd<'e>(left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let minus = |one: Expr<'e>, other: Expr<'e>| one.binary(Op::FSub, other);
    let sum = left.binary(Op::FAdd, right);
    let taken = minus(sum, left);
    let error = minus(left, minus(sum, taken)).binary(Op::FAdd, minus(right, taken));
    let bits = sum.to_bits();
    let toward_zero = bits + (bits ^ error.to_bits()).sign_mask();
    error.fcmp(FloatPredicate::One, error.number(0)).select((toward_zero | 1).bits_as(sum.ty), sum)
}

pub(super) fn expand<'e>(site: Site<'e>) -> Result<Expr<'e>> {
    use Op::*;
    let (op, value, ty, emitter) = (site.op, site.first, site.first.ty, site.emitter);
    let (format, has_library) = (Format::of(ty), site.target.has_runtime_library());
    let arithmetic = |op: Op, left: Expr<'e>, right: Expr<'e>| left.flagged(op, right, site.flags);
    Ok(match op {
        FNeg => (value.to_bits() ^ emitter.ones(format.integer(), ty.bits() - 1..ty.bits())).bits_as(ty),
        FAbs => format.magnitude(value).bits_as(ty),
        CopySign => (format.magnitude(value) | format.sign(site.operand(1))).bits_as(ty),
        IsFpClass => classify(format, value, site.operand(1).constant().unwrap_or(0)),
        Frexp => fraction_and_exponent(site),
        Modf => {
            let (whole, is_infinite) =
                (value.unary(FTrunc), format.magnitude(value).equals(format.infinity_bits(emitter)));
            site.both(
                is_infinite.select(value.number(0), value.binary(FSub, whole)).binary(CopySign, value),
                whole,
            )
        }
        SinCos => site.both(value.unary(Sin), value.unary(Cos)),
        FMulAdd if site.has(Fma, ty, ty) => emitter.with(|builder| {
            let operands = builder.args::<3>(site.instruction);
            builder.emit_flagged(Fma, ty, &operands, site.flags)
        }),
        FMulAdd => arithmetic(FAdd, arithmetic(FMul, value, site.operand(1)), site.operand(2)),
        FSub if site.has(FAdd, ty, ty) => arithmetic(FAdd, value, site.operand(1).unary(FNeg)),
        Canonicalize => value.binary(FMul, format.power(emitter, 0, false)),
        _ if ty.bits() == 16 => return promote(site, Type::F32),
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => extreme(site),
        FAdd | FSub | FMul | FDiv => {
            site.need_library()?;
            site.call_with_operands(&format!("__{}{}3", &op.name()[1..], float_mode(ty)))
        }
        FCmp => {
            site.need_library()?;
            compare_by_helpers(site, site.float_predicate())
        }
        PowI if has_library && site.operand(1).constant().is_none() => site.call(
            &format!("__powi{}2", float_mode(ty)),
            ty,
            &[value, site.operand(1).resize(Type::I32, true)],
        ),
        PowI => integer_power(site),
        LRound | LlRound => value.unary(Round).cast(FpToSi, site.ty),
        LRint | LlRint => value.unary(Rint).cast(FpToSi, site.ty),
        // Inline, these would ignore the rounding mode, or depend on it.
        Ldexp if has_library && site.is_strict() && site.operand(1).ty == Type::I32 => {
            site.call_libm("ldexp")?
        }
        RoundEven if has_library && site.is_strict() => site.call_libm("roundeven")?,
        Ldexp => {
            let (wide, limit) = (Type::int(site.operand(1).bits().max(32)), 4 * format.bias + 256);
            let shift =
                site.operand(1).resize(wide, true).binary(SMin, limit).binary(SMax, -limit).to(Type::I32);
            let magnitude = format.magnitude(value);
            let Scaled { significand, exponent } = format.decode(magnitude);
            let scaled =
                format.encode(Scaled { significand, exponent: exponent + shift }) | format.sign(value);
            magnitude.uge(format.infinity_bits(emitter)).select(value, scaled.bits_as(ty))
        }
        NearbyInt | RoundEven if !has_library || op == RoundEven => value.unary(Rint),
        Floor | Ceil | FTrunc | Rint | Round if !has_library => round_to_integer(site),
        FRem if !has_library => remainder(site),
        FRem => site.call_libm("fmod")?,
        _ if op.is_intrinsic() => site.call_libm(&op.name()["llvm.".len()..])?,
        _ => return Err(site.unsupported("the target has no way to do it")),
    })
}

fn compare_by_helpers(site: Site<'_>, predicate: FloatPredicate) -> Expr<'_> {
    use FloatPredicate::*;
    let call = |name: &str| {
        site.call(&format!("__{name}{}2", float_mode(site.first.ty)), Type::I32, &site.operands())
    };
    match predicate {
        False => site.emitter.int(Type::I1, 0),
        Oeq => call("eq").equals(0),
        Ogt => call("gt").sgt(0),
        Oge => call("ge").sge(0),
        Olt => call("lt").slt(0),
        Ole => call("le").sle(0),
        Uno => call("unord").differs(0),
        Ueq => compare_by_helpers(site, Uno) | compare_by_helpers(site, Oeq),
        _ => !compare_by_helpers(site, predicate.inverse()),
    }
}

/// The minima and maxima, which differ in how they treat NaNs and the two zeros.
fn extreme(site: Site<'_>) -> Expr<'_> {
    let (left, right, ty) = (site.first, site.operand(1), site.ty);
    let is_minimum = matches!(site.op, Op::MinNum | Op::Minimum | Op::MinimumNum);
    let (plain, order) =
        if is_minimum { (Op::MinNum, FloatPredicate::Olt) } else { (Op::MaxNum, FloatPredicate::Ogt) };
    let (spreads_nan, has_nans) =
        (matches!(site.op, Op::Minimum | Op::Maximum), !site.flags.contains(Flags::NNAN));
    let mut result = match site.has(plain, ty, ty) {
        true => left.flagged(plain, right, site.flags),
        false if has_nans && !spreads_nan => (left.fcmp(order, right) | right.is_nan()).select(left, right),
        false => left.fcmp(order, right).select(left, right),
    };
    if site.op != plain && !site.flags.contains(Flags::NSZ) {
        // Equal operands differ at most in their sign.
        let merged = left.to_bits().binary(if is_minimum { Op::Or } else { Op::And }, right.to_bits());
        result = left.fcmp(FloatPredicate::Oeq, right).select(merged.bits_as(ty), result);
    }
    if spreads_nan && has_nans {
        result = left
            .fcmp(FloatPredicate::Uno, right)
            .select(Format::of(ty).nan_bits(site.emitter).bits_as(ty), result);
    }
    result
}

/// `llvm.is.fpclass`. From bit 0, the classes are the two NaNs, then negative infinity up to positive infinity.
fn classify(format: Format, value: Expr<'_>, classes: u64) -> Expr<'_> {
    let (emitter, magnitude) = (value.emitter, format.magnitude(value));
    let (infinity, normal, nan) =
        (format.infinity_bits(emitter), format.least_normal_bits(emitter), format.nan_bits(emitter));
    let mut found = match classes & 3 {
        0 => emitter.int(Type::I1, 0),
        1 => magnitude.ugt(infinity) & magnitude.ult(nan),
        2 => magnitude.uge(nan),
        _ => magnitude.ugt(infinity),
    };
    for class in 0..4 {
        let (negative, positive) = (classes >> (5 - class) & 1 != 0, classes >> (6 + class) & 1 != 0);
        let matches = match class {
            _ if !negative && !positive => continue,
            0 => magnitude.equals(0),
            1 => (magnitude - 1).ult(normal - 1),
            2 => (magnitude - normal).ult(infinity - normal),
            _ => magnitude.equals(infinity),
        };
        found = found
            | match (negative, positive) {
                (true, false) => matches & value.to_bits().slt(0),
                (false, true) => matches & value.to_bits().sge(0),
                _ => matches,
            };
    }
    found
}

fn fraction_and_exponent(site: Site<'_>) -> Expr<'_> {
    let (value, format) = (site.first, Format::of(site.first.ty));
    let magnitude = format.magnitude(value);
    let is_special = magnitude.equals(0) | magnitude.uge(format.infinity_bits(site.emitter));
    let Scaled { significand, exponent } = format.decode(magnitude).normalized(format.precision());
    let half = format.power(site.emitter, -1, false).to_bits();
    let fraction =
        (significand.zext_in_reg(format.precision()) | half | format.sign(value)).bits_as(value.ty);
    let exponent = is_special.select(exponent.number(0), exponent + (format.precision() + 1));
    let exponent_type = site.emitter.module.types.member(site.ty, 1).expect("an exponent");
    site.both(is_special.select(value, fraction), exponent.resize(exponent_type, true))
}

/// Squares and multiplies, as compiler-rt does.
fn integer_power(site: Site<'_>) -> Expr<'_> {
    let (emitter, exponent) = (site.emitter, site.operand(1).resize(Type::I32, true));
    let one = Format::of(site.ty).power(emitter, 0, false);
    let count = (exponent ^ exponent.sign_mask()) - exponent.sign_mask();
    let product = match count.constant() {
        Some(count) => {
            let (mut product, mut square) = (None::<Expr>, site.first);
            for bit in 0..u64::BITS - count.leading_zeros() {
                square = if bit == 0 { square } else { square.binary(Op::FMul, square) };
                if count >> bit & 1 != 0 {
                    product = Some(product.map_or(square, |product| product.binary(Op::FMul, square)));
                }
            }
            product.unwrap_or(one)
        }
        None => emitter.repeat([one, site.first, count], |[product, square, count]| {
            let product = (count & 1).differs(0).select(product.binary(Op::FMul, square), product);
            ([product, square.binary(Op::FMul, square), count >> 1], count.ugt(1))
        })[0],
    };
    if exponent.slt(0).constant() == Some(0) {
        product
    } else {
        exponent.slt(0).select(one.binary(Op::FDiv, product), product)
    }
}

fn round_to_integer(site: Site<'_>) -> Expr<'_> {
    let (value, emitter, format) = (site.first, site.emitter, Format::of(site.ty));
    let one = format.power(emitter, 0, false);
    let rounded = match site.op {
        Op::FTrunc => {
            let exponent = (format.magnitude(value) >> format.fraction).to(Type::I32) - format.bias;
            let shift = exponent.binary(Op::UMin, format.precision()).to(format.integer());
            let fraction = emitter.ones(format.integer(), 0..format.precision()) >> shift;
            return exponent.slt(0).select(format.sign(value), value.to_bits() & !fraction).bits_as(site.ty);
        }
        Op::Floor | Op::Ceil => {
            let (order, step) = if site.op == Op::Floor {
                (FloatPredicate::Olt, Op::FSub)
            } else {
                (FloatPredicate::Ogt, Op::FAdd)
            };
            let whole = value.unary(Op::FTrunc);
            return value.fcmp(order, whole).select(whole.binary(step, one), whole);
        }
        Op::Round => {
            let whole = value.unary(Op::FTrunc);
            let is_far = value
                .binary(Op::FSub, whole)
                .unary(Op::FAbs)
                .fcmp(FloatPredicate::Oge, format.power(emitter, -1, false));
            return whole.binary(Op::FAdd, is_far.select(one, 0).binary(Op::CopySign, value));
        }
        _ => {
            // From this magnitude on every float is an integer, so adding it rounds.
            let (magnitude, large) =
                (value.unary(Op::FAbs), format.power(emitter, format.precision() as i32, false));
            magnitude
                .fcmp(FloatPredicate::Olt, large)
                .select(magnitude.binary(Op::FAdd, large).binary(Op::FSub, large), magnitude)
        }
    };
    rounded.binary(Op::CopySign, value)
}

/// The exact remainder, by long division of the significands.
fn remainder(site: Site<'_>) -> Expr<'_> {
    let (value, emitter, format) = (site.first, site.emitter, Format::of(site.ty));
    let (dividend, divisor) = (format.magnitude(value), format.magnitude(site.operand(1)));
    let infinity = format.infinity_bits(emitter);
    let is_invalid = dividend.uge(infinity) | divisor.ugt(infinity) | divisor.equals(0);
    let trivial = is_invalid.select(format.nan_bits(emitter), dividend);
    let [magnitude] = emitter.when(!is_invalid & dividend.uge(divisor), [trivial], || {
        let [dividend, divisor] =
            [dividend, divisor].map(|each| format.decode(each).normalized(format.precision()));
        let start = [dividend.significand, dividend.exponent - divisor.exponent];
        let [doubled, _] = emitter.repeat(start, |[rest, left]| {
            let rest = rest.uge(divisor.significand).select(rest - divisor.significand, rest);
            ([rest << 1, left - 1], left.sgt(0))
        });
        let significand = if site.ty == Type::F80 {
            doubled >> 1
        } else {
            (doubled >> 1).to(Type::int(format.precision() + 1))
        };
        [format.encode(Scaled { significand, exponent: divisor.exponent })]
    });
    (magnitude | format.sign(value)).bits_as(site.ty)
}
