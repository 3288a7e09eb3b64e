//! Simplifications that need no new instruction: constant folding and identities.

use xllc_ir::{Body, ConstantKind, IntPredicate, Op, Type, Value, mask, sign_extend};

/// The value of a scalar integer constant that fits 64 bits unsigned, whatever its type's width.
pub fn small_constant(body: &Body, value: Value) -> Option<u64> {
    body.as_bits(value).or_else(|| match &body.as_composite(value)?.kind {
        ConstantKind::Bits(bits) => Some(*bits),
        ConstantKind::Wide(words) if words[1..].iter().all(|&word| word == 0) => Some(words[0]),
        _ => None,
    })
}

/// `left op right` on zero-extended integers of at most 64 bits; `None` where it is undefined.
pub fn evaluate_binary(op: Op, bits: u32, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (sign_extend(left, bits), sign_extend(right, bits));
    let in_range = right < bits.into();
    let result = match op {
        Op::Add => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::UDiv => left.checked_div(right)?,
        Op::URem => left.checked_rem(right)?,
        Op::SDiv => signed_left.checked_div(signed_right)? as u64,
        Op::SRem => signed_left.checked_rem(signed_right)? as u64,
        Op::Shl if in_range => left << right,
        Op::LShr if in_range => left >> right,
        Op::AShr if in_range => (signed_left >> right) as u64,
        Op::And => left & right,
        Op::Or => left | right,
        Op::Xor => left ^ right,
        Op::SMin => signed_left.min(signed_right) as u64,
        Op::SMax => signed_left.max(signed_right) as u64,
        Op::UMin => left.min(right),
        Op::UMax => left.max(right),
        Op::MulHiU => ((u128::from(left) * u128::from(right)) >> bits) as u64,
        Op::MulHiS => ((i128::from(signed_left) * i128::from(signed_right)) >> bits) as u64,
        Op::SExtInReg => sign_extend(left, right as u32) as u64,
        _ => return None,
    };
    Some(result & mask(bits))
}

/// An existing value that equals `left op right`, for scalar integers. A constant is expected on the right
/// of a commutative operation.
pub fn binary(body: &mut Body, op: Op, left: Value, right: Value) -> Option<Value> {
    let ty = body.ty(left);
    if !ty.is_int() {
        return None;
    }
    if let (Some(left), Some(right)) = (body.as_bits(left), body.as_bits(right)) {
        return evaluate_binary(op, ty.bits(), left, right).map(|bits| body.bits(ty, bits));
    }
    let all_ones = |bits: u64| ty.bits() <= 64 && bits == mask(ty.bits());
    match (op, small_constant(body, right)) {
        (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr | Op::UMax, Some(0))
        | (Op::Mul | Op::UDiv | Op::SDiv, Some(1)) => Some(left),
        (Op::And | Op::Mul | Op::MulHiU | Op::MulHiS | Op::UMin, Some(0)) => Some(right),
        (Op::URem | Op::SRem | Op::MulHiU, Some(1)) => Some(body.bits(ty, 0)),
        (Op::And, Some(bits)) if all_ones(bits) => Some(left),
        (Op::Or, Some(bits)) if all_ones(bits) => Some(right),
        (Op::And | Op::Or | Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) if left == right => Some(left),
        (Op::Sub | Op::Xor, _) if left == right => Some(body.bits(ty, 0)),
        (Op::Shl | Op::LShr | Op::AShr, _) if body.as_bits(left) == Some(0) => Some(left),
        _ => None,
    }
}

pub fn compare(body: &mut Body, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
    let ty = body.ty(left);
    let holds = match (body.as_bits(left), body.as_bits(right)) {
        _ if ty.is_vector() => return None,
        _ if left == right => predicate.holds(0, 0, 1),
        (Some(left), Some(right)) if ty.is_int() => predicate.holds(left, right, ty.bits()),
        (_, Some(0)) if predicate == IntPredicate::Ult => false,
        (_, Some(0)) if predicate == IntPredicate::Uge => true,
        _ => return None,
    };
    Some(body.bool(holds))
}

pub fn cast(body: &mut Body, op: Op, operand: Value, ty: Type) -> Option<Value> {
    if body.ty(operand) == ty {
        return Some(operand);
    }
    if ty.is_vector() {
        return None;
    }
    match (op, body.op(operand)) {
        (Op::Trunc | Op::ZExt | Op::Bitcast | Op::IntToPtr, Op::Const) => {
            let width = if op == Op::IntToPtr { 0 } else { ty.bits() };
            let fits = op != Op::IntToPtr || body.as_bits(operand) == Some(0);
            (fits && width <= 64).then(|| body.as_bits(operand)).flatten().map(|bits| body.bits(ty, bits))
        }
        (Op::PtrToInt, Op::Const) => body.as_bits(operand).map(|bits| body.bits(ty, bits)),
        (Op::SExt, Op::Const) => body.as_signed(operand).map(|value| body.int(ty, value)),
        (Op::Trunc | Op::Bitcast | Op::IntToPtr | Op::PtrToInt, Op::Undef | Op::Poison) => {
            Some(body.undef(ty))
        }
        (Op::Trunc, Op::ZExt | Op::SExt | Op::Pair) | (Op::Bitcast, Op::Bitcast)
            if body.is_placed(operand) =>
        {
            Some(body.operand(operand, 0)).filter(|&source| body.ty(source) == ty)
        }
        _ => None,
    }
}

pub fn select(body: &Body, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    match body.as_bits(condition) {
        Some(0) => Some(if_false),
        Some(_) => Some(if_true),
        None if if_true == if_false || body.is_undefined(if_false) => Some(if_true),
        None => body.is_undefined(if_true).then_some(if_false),
    }
}
