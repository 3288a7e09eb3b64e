//! Which types may be parts of which.

use crate::verify::{Verdict, require};
use crate::{Compound, Op, Type, Types};

pub fn check_result(types: &Types, ty: Type) -> Verdict {
    let is_value = !matches!(ty, Type::LABEL | Type::METADATA) && types.as_function(ty).is_none();
    require(is_value, "a function cannot return this type")
}

pub fn check_parameter(types: &Types, ty: Type) -> Verdict {
    let is_value = !matches!(ty, Type::VOID | Type::LABEL) && types.as_function(ty).is_none();
    require(is_value, "a parameter cannot have this type")
}

pub fn check_member(types: &Types, ty: Type) -> Verdict {
    require(has_constants(types, ty) && ty != Type::TOKEN, "an aggregate cannot hold this type")
}

/// Whether the type has `undef`, `poison` and `zeroinitializer`.
pub fn has_constants(types: &Types, ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) && types.as_function(ty).is_none()
}

/// `lanes` is at most [`Type::MAX_LANES`].
pub fn vector(types: &Types, element: Type, lanes: u32, scalable: bool) -> Verdict<Type> {
    require(
        lanes > 0 && (element.is_int() || element.is_float() || element.is_ptr()),
        "a vector needs one or more integers, floats or pointers",
    )?;
    Ok(if scalable {
        types.intern(Compound::ScalableVector { element, min_lanes: lanes })
    } else {
        Type::vector(element, lanes)
    })
}

/// The result of a `shufflevector`.
pub fn shuffled(types: &Types, vector: Type, mask: Type) -> Verdict<Type> {
    match types.as_scalable(vector) {
        Some((element, _)) => Ok(types.with_element(mask, element)),
        None if vector.is_vector() => Ok(mask.with_element(vector.element())),
        None => Err("`shufflevector` needs vectors"),
    }
}

/// Byte types are read as integers, so a `bitcast` between one and a pointer becomes this cast.
#[inline]
pub fn cast_of_bytes(op: Op, from: Type, to: Type) -> Option<Op> {
    match op {
        Op::Bitcast if from.element().is_ptr() && to.element().is_int() => Some(Op::PtrToInt),
        Op::Bitcast if from.element().is_int() && to.element().is_ptr() => Some(Op::IntToPtr),
        _ => None,
    }
}
