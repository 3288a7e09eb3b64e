//! Conversions between floats, and between floats and integers: by the target's other conversions, by
//! compiler-rt, or on the bits.

use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_ir::{FloatPredicate, Op, Result, Type};

use super::format::{Format, Scaled};
use super::helpers::{float_mode, integer_mode};
use super::{Site, promote};

pub(super) fn expand(site: Site<'_>) -> Result<Expr<'_>> {
    match site.op {
        Op::FpExt | Op::FpTrunc => Ok(between_floats(site)),
        Op::SiToFp | Op::UiToFp => from_integer(site),
        Op::FpToSi | Op::FpToUi => to_integer(site),
        _ => Ok(saturating(site)),
    }
}

fn between_floats(site: Site<'_>) -> Expr<'_> {
    let (value, emitter, from, to) =
        (site.first, site.emitter, Format::of(site.first.ty), Format::of(site.ty));
    if from.ty == Type::BF16 && to.ty == Type::F32 {
        return (value.to_bits().to(Type::I32) << 16).bits_as(Type::F32);
    } else if from.ty.bits() == 16 && to.ty != Type::F32 {
        return value.cast(Op::FpExt, Type::F32).cast(Op::FpExt, to.ty);
    } else if from.ty == Type::F32 && to.ty == Type::BF16 {
        let bits = value.to_bits();
        let rounded = value.is_nan().select(bits | 0x40_0000, bits + 0x7fff + ((bits >> 16) & 1));
        return (rounded >> 16).to(Type::I16).bits_as(to.ty);
    } else if site.target.has_runtime_library() && to.ty != Type::BF16 {
        let verb = if site.op == Op::FpExt { "extend" } else { "trunc" };
        let name = format!("__{verb}{}{}2", float_mode(from.ty), float_mode(to.ty));
        // Where `half` has no registers, compiler-rt passes it as an unsigned integer.
        let is_soft = |ty: Type| ty == Type::F16 && !site.target.is_legal(ty);
        let argument = if is_soft(from.ty) { value.to_bits().to(Type::I32) } else { value };
        return site.call(&name, if is_soft(to.ty) { Type::I16 } else { to.ty }, &[argument]).bits_as(to.ty);
    }
    let (magnitude, infinity) = (from.magnitude(value), from.infinity_bits(emitter));
    let special = magnitude.equals(infinity).select(to.infinity_bits(emitter), to.nan_bits(emitter));
    let bits = magnitude.uge(infinity).select(special, to.encode(from.decode(magnitude)));
    with_sign(to, bits, value.to_bits().slt(0))
}

fn with_sign<'e>(format: Format, magnitude: Expr<'e>, negative: Expr<'e>) -> Expr<'e> {
    (magnitude | negative.to(magnitude.ty) << (format.ty.bits() - 1)).bits_as(format.ty)
}

fn from_integer(site: Site<'_>) -> Result<Expr<'_>> {
    let (value, ty, signed, format) = (site.first, site.ty, site.op == Op::SiToFp, Format::of(site.ty));
    let (emitter, bits) = (site.emitter, value.bits());
    if bits == 1 {
        return Ok(value.select(format.power(emitter, 0, signed), 0));
    } else if bits < 32 {
        return Ok(value.resize(Type::I32, signed).cast(Op::SiToFp, ty));
    } else if ty == Type::F16 {
        // Whatever `float` has to round is far beyond the range of `half`.
        return promote(site, Type::F32);
    } else if ty == Type::BF16 && bits == 32 {
        return promote(site, Type::F64);
    }
    if !signed && site.has(Op::SiToFp, ty, value.ty) && bits > format.precision() + 3 {
        // The bit that halving drops stays as a sticky bit, so rounding is unchanged.
        let is_large = value.slt(0);
        let converted = is_large.select(value >> 1 | value & 1, value).cast(Op::SiToFp, ty);
        return Ok(is_large.select(converted.binary(Op::FAdd, converted), converted));
    } else if !signed && site.has(Op::SiToFp, ty, value.ty) && bits <= format.precision() + 1 {
        let lost = value.slt(0).select(format.power(emitter, bits as i32, false), 0);
        return Ok(value.cast(Op::SiToFp, ty).binary(Op::FAdd, lost));
    }
    if let Some((wide, mode)) = integer_mode(site, value.ty).filter(|_| ty != Type::BF16) {
        if wide != value.ty {
            return promote(site, wide);
        }
        return Ok(site.call_with_operands(&format!(
            "__float{}{mode}{}",
            if signed { "" } else { "un" },
            float_mode(ty)
        )));
    }
    if bits == 64 && ty == Type::F64 && site.has(Op::UiToFp, ty, Type::I32) {
        let high =
            (value >> 32).to(Type::I32).cast(site.op, ty).binary(Op::FMul, format.power(emitter, 32, false));
        return Ok(high.binary(Op::FAdd, value.to(Type::I32).cast(Op::UiToFp, ty)));
    }
    let sign = if signed { value.sign_mask() } else { value.number(0) };
    let magnitude = (value ^ sign) - sign;
    let converted = if bits > 32 && ty == Type::F32 && site.has(Op::UiToFp, ty, Type::I32) && bits <= 128 {
        // The top 32 significant bits, the lowest of them sticky, round as the whole does.
        let excess = (value.number((bits - 32).into()) - magnitude.count(Op::Ctlz, false))
            .to(Type::I32)
            .binary(Op::SMax, 0);
        let kept = magnitude >> excess.to(value.ty);
        let top = kept.to(Type::I32) | (kept << excess.to(value.ty)).differs(magnitude).to(Type::I32);
        top.cast(Op::UiToFp, ty)
            .binary(Op::FMul, ((excess + format.bias) << format.fraction).bits_as(ty))
            .to_bits()
    } else {
        format.encode(Scaled { significand: magnitude, exponent: emitter.int(Type::I32, 0) })
    };
    Ok(with_sign(format, converted, sign.differs(0)))
}

fn to_integer(site: Site<'_>) -> Result<Expr<'_>> {
    let (value, ty, signed, format) = (site.first, site.ty, site.op == Op::FpToSi, Format::of(site.first.ty));
    let holder = site.target.integer_holding(ty.bits()).filter(|&holder| holder != ty && ty != Type::I1);
    if value.ty.bits() == 16 {
        return Ok(value.cast(Op::FpExt, Type::F32).cast(site.op, ty));
    } else if let Some(holder) = holder.or((ty.bits() < 32).then_some(Type::I32)) {
        return promote(site, holder);
    } else if !signed
        && site.target.is_legal(ty)
        && site.target.is_legal(value.ty)
        && site.target.action(Op::FpToSi, ty, value.ty) == Action::Legal
    {
        let half = format.power(site.emitter, ty.bits() as i32 - 1, false);
        let is_large = value.fcmp(FloatPredicate::Oge, half);
        // Either subtraction is exact, so it raises no exception.
        let excess = if site.target.is_legal(format.integer()) { half.to_bits() } else { half };
        let small = value.binary(Op::FSub, is_large.select(excess, 0).bits_as(value.ty)).cast(Op::FpToSi, ty);
        return Ok(small ^ is_large.to(ty) << (ty.bits() - 1));
    }
    if let Some((wide, mode)) = integer_mode(site, ty) {
        if wide != ty {
            return promote(site, wide);
        }
        return Ok(site.call_with_operands(&format!(
            "__fix{}{}{mode}",
            if signed { "" } else { "uns" },
            float_mode(value.ty)
        )));
    }
    let Scaled { significand, exponent } = format.decode(format.magnitude(value));
    let right = (-exponent).binary(Op::SMin, value.bits() - 1).binary(Op::SMax, 0).to(significand.ty);
    let magnitude = (significand >> right).to(ty) << exponent.binary(Op::SMax, 0).to(ty);
    let sign = if signed { value.to_bits().slt(0).resize(ty, true) } else { magnitude.number(0) };
    Ok((magnitude ^ sign) - sign)
}

fn saturating(site: Site<'_>) -> Expr<'_> {
    let (emitter, ty, signed) = (site.emitter, site.ty, site.op == Op::FpToSiSat);
    let value = if site.first.bits() == 16 { site.first.cast(Op::FpExt, Type::F32) } else { site.first };
    let (format, digits) = (Format::of(value.ty), ty.bits() - u32::from(signed));
    let converted = value.cast(if signed { Op::FpToSi } else { Op::FpToUi }, ty);
    let is_large = value.fcmp(FloatPredicate::Oge, format.power(emitter, digits as i32, false));
    let clamped = is_large.select(emitter.ones(ty, 0..digits), converted);
    if !signed {
        return value.fcmp(FloatPredicate::Ogt, value.number(0)).select(clamped, 0);
    }
    let is_small = value.fcmp(FloatPredicate::Ole, format.power(emitter, digits as i32, true));
    value.is_nan().select(clamped.number(0), is_small.select(emitter.ones(ty, digits..digits + 1), clamped))
}
