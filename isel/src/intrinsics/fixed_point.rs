//! Products and quotients of fixed-point numbers.

use xllc_backend::expr::Expr;
use xllc_ir::Intrinsic::*;
use xllc_ir::{Op, Type};

use super::Call;
use super::lanes::{each_lane, from_lanes};

pub(super) fn lower<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let &[left, right, scale] = &call.arguments[..] else { return None };
    if !call.ty.element().is_int() || 2 * left.bits() > Type::MAX_BITS {
        return None;
    }
    let scale = scale.constant().filter(|&scale| scale <= left.bits().into())? as u32;
    if !call.ty.is_vector() {
        return Some(scalar(call, left, right, scale));
    }
    Some(from_lanes(
        each_lane(left).zip(each_lane(right)).map(|(left, right)| scalar(call, left, right, scale)),
    ))
}

fn scalar<'e>(call: &Call<'e>, left: Expr<'e>, right: Expr<'e>, scale: u32) -> Expr<'e> {
    let signed = matches!(call.intrinsic, SMulFix | SMulFixSat | SDivFix | SDivFixSat);
    let saturates = matches!(call.intrinsic, SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat);
    let (ty, bits) = (left.ty, left.bits());
    let wide = Type::int(2 * bits);
    let [left, right] = [left, right].map(|each| each.resize(wide, signed));
    let scaled = match call.intrinsic {
        UDivFix | UDivFixSat => (left << scale) / right,
        // Rounded down, as a product is.
        SDivFix | SDivFixSat => {
            let (dividend, is_negative) = (left << scale, (left ^ right).slt(0));
            let quotient = dividend.binary(Op::SDiv, right);
            quotient - (is_negative & (quotient * right).differs(dividend)).to(wide)
        }
        _ => (left * right).binary(if signed { Op::AShr } else { Op::LShr }, scale),
    };
    let ones = |range: std::ops::Range<u32>| call.emitter.ones(wide, range);
    let clamped = match (saturates, signed) {
        (false, _) => scaled,
        (true, false) => scaled.binary(Op::UMin, ones(0..bits)),
        (true, true) => scaled.binary(Op::SMin, ones(0..bits - 1)).binary(Op::SMax, ones(bits - 1..2 * bits)),
    };
    clamped.to(ty)
}
