//! Turns a call as a file has it into an instruction, upgrading the intrinsics of older LLVMs.
//!
//! `operands` are always the callee, the arguments, and then the operands of any bundles.

use crate::intrinsic::Intrinsic;
use crate::limits::MAX_NESTING;
use crate::{Body, CallInfo, Op, Type, Value};

fn alloca_under_casts(body: &Body, pointer: Value) -> Option<Value> {
    let same_address = |&value: &Value| {
        let is_cast = matches!(body.op(value), Op::Bitcast | Op::Gep | Op::PtrAdd);
        (is_cast && body.operands(value).skip(1).all(|index| body.as_bits(index) == Some(0)))
            .then(|| body.operand(value, 0))
    };
    let base = std::iter::successors(Some(pointer), same_address).take(MAX_NESTING as usize).last()?;
    (body.op(base) == Op::Alloca && body.ty(base) == body.ty(pointer)).then_some(base)
}

/// Removes the argument that LLVM 22 no longer has, before any bundle is read; and says what the call is now.
#[inline]
pub fn upgrade(
    body: &Body,
    intrinsic: Intrinsic,
    operands: &mut Vec<Value>,
    info: &mut CallInfo,
) -> Intrinsic {
    let Some(position) = intrinsic.obsolete_argument(operands.len() - 1) else { return intrinsic };
    operands.remove(1 + position);
    if position < info.attributes.params.len() {
        info.attributes.params.remove(position);
    }
    if intrinsic == Intrinsic::Lifetime {
        // The old form took any pointer. As in LLVM, a marker on what is not an alloca goes.
        match alloca_under_casts(body, operands[1]) {
            Some(alloca) => operands[1] = alloca,
            None => return Intrinsic::Dropped,
        }
    }
    intrinsic
}

/// The instruction, in no block yet; `None` if the call is dropped.
#[inline]
pub fn create(
    body: &mut Body,
    (op, result): (Op, Type),
    intrinsic: Intrinsic,
    operands: &[Value],
    info: CallInfo,
) -> Option<Value> {
    match intrinsic {
        Intrinsic::Dropped => None,
        Intrinsic::Op(op) => {
            let bundled: u32 = info.bundles.iter().map(|bundle| bundle.operand_count).sum();
            Some(body.create(op, result, &operands[1..operands.len() - bundled as usize]))
        }
        Intrinsic::None | Intrinsic::Lifetime | Intrinsic::Memory => {
            let (value, payload) = (body.create(op, result, operands), body.add_call(info));
            body.set_payload(value, payload);
            Some(value)
        }
    }
}
