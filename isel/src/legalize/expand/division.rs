//! Division and remainder on a target, or at a width, that has no instruction for them.

use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_ir::{Op, Type};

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
