//! Division and remainder by a constant, and on a target or at a width that has no instruction for them.
//!
//! A constant divisor becomes a multiplication by its reciprocal, after Granlund and Montgomery, "Division by
//! invariant integers using multiplication".

use xllc_backend::analysis::KnownBits;
use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_ir::{Body, Flags, Op, Type, Value, sign_extend};

use super::Site;
use super::helpers::integer_mode;

pub(super) fn expand(site: Site<'_>) -> Expr<'_> {
    let (left, right, ty) = (site.first, site.operand(1), site.ty);
    let (signed, is_remainder) =
        (matches!(site.op, Op::SDiv | Op::SRem), matches!(site.op, Op::URem | Op::SRem));
    let quotient = if signed { Op::SDiv } else { Op::UDiv };
    if is_remainder
        && site.target.is_legal(ty)
        && matches!(site.target.action(quotient, ty, ty), Action::Legal | Action::Custom)
    {
        return left - left.binary(quotient, right) * right;
    }
    if let Some((wide, mode)) = integer_mode(site, ty) {
        if wide != ty {
            return left.resize(wide, signed).binary(site.op, right.resize(wide, signed)).to(ty);
        }
        let name =
            format!("__{}{}{mode}3", if signed { "" } else { "u" }, if is_remainder { "mod" } else { "div" });
        return site.call_with_operands(&name);
    }
    if !signed {
        return long_division(left, right)[usize::from(is_remainder)];
    }
    let (left_sign, right_sign) = (left.sign_mask(), right.sign_mask());
    let magnitude = ((left ^ left_sign) - left_sign)
        .binary(if is_remainder { Op::URem } else { Op::UDiv }, (right ^ right_sign) - right_sign);
    let sign = if is_remainder { left_sign } else { left_sign ^ right_sign };
    (magnitude ^ sign) - sign
}

/// The quotient and the remainder, a bit a trip, starting with the divisor under the dividend's top bit.
fn long_division<'e>(dividend: Expr<'e>, divisor: Expr<'e>) -> [Expr<'e>; 2] {
    let (emitter, zero) = (dividend.emitter, dividend.number(0));
    // A divisor of zero is undefined, but must not hang: the counter sees to that.
    emitter.when(dividend.uge(divisor), [zero, dividend], || {
        let gap =
            divisor.count(Op::Ctlz, false).to(Type::I32) - dividend.count(Op::Ctlz, false).to(Type::I32);
        let start = [zero, dividend, divisor << gap.to(dividend.ty), gap];
        let [quotient, remainder, ..] = emitter.repeat(start, |[quotient, remainder, divisor, left]| {
            let fits = remainder.uge(divisor);
            let remainder = fits.select(remainder - divisor, remainder);
            ([quotient << 1 | fits.to(quotient.ty), remainder, divisor >> 1, left - 1], left.sgt(0))
        });
        [quotient, remainder]
    })
}

/// Whether [`by_constant`] takes an instruction.
#[inline]
pub(in crate::legalize) fn has_constant_divisor(body: &Body, instruction: Value) -> bool {
    let ty = body.ty(instruction);
    matches!(body.op(instruction), Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
        && ty != Type::I1
        && xllc_backend::transform::fold::small_constant(body, body.operand(instruction, 1))
            .is_some_and(|divisor| divisor != 0 && (ty.bits() <= 64 || divisor.is_power_of_two()))
}

pub(in crate::legalize) fn by_constant(site: Site<'_>) -> Expr<'_> {
    let (dividend, divisor, bits) = (site.first, site.operand(1), site.ty.bits());
    let (number, is_remainder) =
        (divisor.constant().expect("a constant"), matches!(site.op, Op::URem | Op::SRem));
    let spare = match site.ty.is_int() && site.target.is_legal(site.ty) {
        true => {
            KnownBits::of(site.emitter.module, &site.emitter.builder(), dividend.value).leading_zeros(bits)
        }
        false => 0,
    };
    let is_negative = bits <= 64 && sign_extend(number, bits) < 0;
    let signed = matches!(site.op, Op::SDiv | Op::SRem) && (spare == 0 || is_negative);
    let magnitude = if signed && is_negative { sign_extend(number, bits).unsigned_abs() } else { number };
    let (zeros, is_exact) = (magnitude.trailing_zeros(), site.flags.contains(Flags::EXACT));
    if is_remainder && !signed && number.is_power_of_two() {
        return dividend & (divisor - 1);
    }
    let quotient = if is_exact || magnitude.is_power_of_two() && !signed {
        // Each Newton step doubles the correct bits of the inverse modulo 2^64.
        let odd = magnitude >> zeros;
        let inverse =
            (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        dividend.flagged(if signed { Op::AShr } else { Op::LShr }, zeros, site.flags) * inverse as i64
    } else if magnitude == 1 {
        dividend
    } else if magnitude.is_power_of_two() {
        let sign = if zeros == 1 { dividend } else { dividend.sign_mask() };
        let biased = dividend + (sign >> (bits - zeros));
        if is_remainder {
            return dividend - (biased & site.emitter.ones(site.ty, zeros..bits));
        }
        biased.ashr(zeros)
    } else if signed {
        let (multiplier, shift) = reciprocal(magnitude, bits, bits - 1);
        let high = dividend.binary(Op::MulHiS, multiplier as i64);
        (if multiplier >> (bits - 1) == 0 { high } else { high + dividend }).ashr(shift)
            + (dividend >> (bits - 1))
    } else {
        unsigned_quotient(dividend, number, bits - spare)
    };
    match (is_remainder, signed && is_negative) {
        (true, _) => dividend - quotient * site.emitter.words(site.ty, |_| magnitude),
        (false, true) => -quotient,
        (false, false) => quotient,
    }
}

/// `m` and `s` for which `x * m >> (bits + s)` is `x / divisor` whenever `x` has at most `digits` bits.
fn reciprocal(divisor: u64, bits: u32, digits: u32) -> (u128, u32) {
    let multiplier = |shift: u32| (1u128 << (bits + shift)) / u128::from(divisor) + 1;
    let error = |shift: u32| multiplier(shift) * u128::from(divisor) - (1 << (bits + shift));
    let shift = (0..bits).find(|&shift| error(shift) <= 1 << (bits + shift - digits)).expect("a shift");
    (multiplier(shift), shift)
}

fn unsigned_quotient(dividend: Expr<'_>, divisor: u64, digits: u32) -> Expr<'_> {
    let bits = dividend.bits();
    if divisor >> (bits - 1) != 0 {
        return dividend.uge(divisor as i64).to(dividend.ty);
    }
    let ((multiplier, shift), zeros) = (reciprocal(divisor, bits, digits), divisor.trailing_zeros());
    if multiplier >> bits != 0 && zeros > 0 {
        return unsigned_quotient(dividend >> zeros, divisor >> zeros, digits.saturating_sub(zeros));
    }
    let high = dividend.binary(Op::MulHiU, multiplier as i64);
    if multiplier >> bits == 0 { high >> shift } else { (((dividend - high) >> 1) + high) >> (shift - 1) }
}
