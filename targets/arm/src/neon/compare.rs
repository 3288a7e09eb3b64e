//! Comparisons of lanes, and when floats may be left to NEON, which takes subnormal numbers for zero.

use xllc_backend::expr::Expr;
use xllc_ir::{Body, Flags, FloatPredicate, IntPredicate, Module, Type, Value};

use super::{Operation, as_lanes};
use crate::instructions::Arm;

/// Whether the function says that subnormal `float`s are flushed, or the instruction has all of fast math's leave.
pub fn may_flush(module: &Module, body: &Body, instruction: Value) -> bool {
    let attributes = module.function_attributes(body.function);
    let mode = attributes.string("denormal-fp-math-f32").or(attributes.string("denormal-fp-math"));
    let flushes = mode.is_some_and(|mode| mode.split(',').all(|each| each == "preserve-sign"));
    !attributes.has_word("strictfp") && (flushes || body.flags(instruction).contains(Flags::FAST))
}

fn is_comparison(register: Expr) -> bool {
    let operation = Operation::of(&register.emitter.builder(), register.value);
    operation.is_some_and(|each| matches!(each.arm, Arm::VceqF | Arm::VcgeF | Arm::VcgtF))
}

pub fn integers<'e>(predicate: IntPredicate, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
    use IntPredicate::*;
    let is_zero = right.constant() == Some(0);
    let operation = match predicate {
        Slt if is_zero && is_comparison(left) => return Some(left),
        Slt if is_zero && left.bits() == 64 => return Some(left.sign_mask()),
        Slt if left.bits() == 64 => return Some(left.binary(xllc_ir::Op::SSubSat, right).sign_mask()),
        Eq if left.bits() == 64 => {
            let words = integers(Eq, as_lanes(left, 32), as_lanes(right, 32))?;
            return Some((words & Arm::Vrev64.plain().on(&[words])).bits_as(left.ty));
        }
        _ if left.bits() == 64 => return None,
        Eq | Sgt | Sge | Slt | Sle if is_zero => {
            let rows = [
                (Eq, Arm::VceqZero),
                (Sgt, Arm::VcgtZero),
                (Sge, Arm::VcgeZero),
                (Slt, Arm::VcltZero),
                (Sle, Arm::VcleZero),
            ];
            return Some(rows.into_iter().find(|row| row.0 == predicate)?.1.plain().on(&[left]));
        }
        Ne if is_zero => {
            let factors = left.emitter.builder().matches(left.value, xllc_ir::Op::And);
            return Some(
                Arm::Vtst.plain().on(&factors.unwrap_or([left.value; 2]).map(|each| left.emitter.wrap(each))),
            );
        }
        Eq => Arm::Vceq.plain(),
        Sgt | Ugt => Operation { arm: Arm::Vcgt, is_unsigned: predicate == Ugt },
        Sge | Uge => Operation { arm: Arm::Vcge, is_unsigned: predicate == Uge },
        _ => return None,
    };
    Some(operation.on(&[left, right]))
}

/// NEON's own comparison of `float`s.
pub fn flushed_comparison<'e>(
    predicate: FloatPredicate,
    left: Expr<'e>,
    right: Expr<'e>,
) -> Option<Expr<'e>> {
    let (arm, operands) = match predicate {
        FloatPredicate::Oeq => (Arm::VceqF, [left, right]),
        FloatPredicate::Oge => (Arm::VcgeF, [left, right]),
        FloatPredicate::Ogt => (Arm::VcgtF, [left, right]),
        FloatPredicate::Ole => (Arm::VcgeF, [right, left]),
        FloatPredicate::Olt => (Arm::VcgtF, [right, left]),
        _ => return None,
    };
    Some(arm.plain().giving(left.ty.with_element(Type::I32), &operands))
}

/// Of two numbers that NEON takes for equal: their difference in units of the last place, in 31 bits. The absolute value of a
/// negative number's bits is 2^31 less its magnitude.
fn tiny_difference<'e>(left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let units = |number: Expr<'e>| {
        let bits = as_lanes(number, 32);
        match number.constant() {
            Some(known) => bits.number((known as i32).wrapping_abs().into()),
            None => Arm::Vabs.plain().on(&[bits]),
        }
    };
    units(left) - units(right)
}

/// Right for subnormal numbers too: where NEON sees no difference, the bits decide.
pub fn floats<'e>(predicate: FloatPredicate, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
    use FloatPredicate::{Oeq, Oge, Ogt, Ord};
    const SIGN: i64 = 1 << 30;
    let is_normal = |each: Expr| each.constant().is_some_and(|bits| bits >> 23 & 0xff != 0);
    let flushed = |predicate: FloatPredicate| flushed_comparison(predicate, left, right);
    let has = |difference: Expr<'e>, bits: i64| Arm::Vtst.plain().on(&[difference, difference.number(bits)]);
    Some(match predicate {
        _ if left.bits() != 32 => return None,
        Ord => flushed_comparison(Oeq, left, left)? & flushed_comparison(Oeq, right, right)?,
        _ if is_normal(left) || is_normal(right) => flushed(predicate)?,
        Oeq => flushed(Oeq)? & !has(tiny_difference(left, right), i32::MAX.into()),
        Oge => flushed(Oge)? & !(flushed(Oeq)? & has(tiny_difference(left, right), SIGN)),
        Ogt => Arm::Vbsl.plain().on(&[flushed(Oeq)?, has(tiny_difference(right, left), SIGN), flushed(Ogt)?]),
        _ => return None,
    })
}
