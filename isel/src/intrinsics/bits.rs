//! Carry-less products, gathering and scattering of bits, and division under a mask.

use xllc_backend::expr::Expr;
use xllc_ir::{Intrinsic, Op, Type};

use super::Call;

pub(super) fn lower<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let (&[value, other], true) = (&call.arguments[..], call.ty.element().is_int()) else { return None };
    // `packed` counts the bits of the mask that have been passed.
    let (mut result, mut packed) = (value.number(0), value.number(0));
    for position in 0..value.bits() {
        let is_set = (other >> position) & 1;
        result = result
            ^ match call.intrinsic {
                Intrinsic::CarrylessProduct => (value << position) & -is_set,
                Intrinsic::ExtractBits => ((value >> position) & is_set) << packed,
                _ => ((value >> packed) & is_set) << position,
            };
        packed = packed + is_set;
    }
    Some(result)
}

/// The lanes that are off divide by one, which cannot trap.
pub(super) fn masked_division<'e>(call: &Call<'e>, op: Op) -> Option<Expr<'e>> {
    let &[dividend, divisor, mask] = &call.arguments[..] else { return None };
    let fits = call.ty.is_vector() && call.ty.element().is_int() && mask.ty == call.ty.with_element(Type::I1);
    fits.then(|| dividend.binary(op, mask.select(divisor, 1)))
}
