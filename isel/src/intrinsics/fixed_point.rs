//! `llvm.smul.fix`, `llvm.umul.fix` and their saturating forms.

use xllc_backend::expr::Expr;
use xllc_ir::{Intrinsic, Op, Type};

use super::Call;

pub(super) fn lower<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let signed = matches!(call.intrinsic, Intrinsic::SMulFix | Intrinsic::SMulFixSat);
    let saturates = matches!(call.intrinsic, Intrinsic::SMulFixSat | Intrinsic::UMulFixSat);
    let &[left, right, scale] = &call.arguments[..] else { return None };
    let (ty, bits) = (call.ty, left.ty.is_int().then(|| left.bits())?);
    if 2 * bits > Type::MAX_BITS {
        return None;
    }
    let (wide, scale) = (Type::int(2 * bits), scale.constant().filter(|&scale| scale <= bits.into())? as u32);
    let product = left.resize(wide, signed) * right.resize(wide, signed);
    let scaled = product.binary(if signed { Op::AShr } else { Op::LShr }, scale);
    let ones = |range: std::ops::Range<u32>| call.emitter.ones(wide, range);
    let clamped = match (saturates, signed) {
        (false, _) => scaled,
        (true, false) => scaled.binary(Op::UMin, ones(0..bits)),
        (true, true) => scaled.binary(Op::SMin, ones(0..bits - 1)).binary(Op::SMax, ones(bits - 1..2 * bits)),
    };
    Some(clamped.to(ty))
}
