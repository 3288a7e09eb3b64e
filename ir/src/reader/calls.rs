//! Turns a call as a file has it into an instruction, upgrading the intrinsics of older LLVMs.
//!
//! `operands` are always the callee, the arguments, and then the operands of any bundles.

use crate::limits::MAX_NESTING;
use crate::{Attribute, AttributeSetId, Body, CallInfo, Intrinsic, Module, Op, Type, Value};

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
    (module, body): (&Module, &Body),
    intrinsic: Option<Intrinsic>,
    operands: &mut Vec<Value>,
    info: &mut CallInfo,
) -> Option<Intrinsic> {
    let Some(position) = intrinsic?.obsolete_argument(operands.len() - 1) else { return intrinsic };
    let (removed, params) = (operands.remove(1 + position), &mut info.attributes.params);
    if position < params.len() {
        params.remove(position);
    }
    match intrinsic? {
        // The old form took any pointer. As in LLVM, a marker on what is not an alloca goes.
        Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => match alloca_under_casts(body, operands[1]) {
            Some(alloca) => operands[1] = alloca,
            None => return Some(Intrinsic::Debug),
        },
        Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset => {}
        // The alignment of a masked access followed its pointer, and is now an attribute of that.
        _ => {
            let align = body.as_bits(removed).filter(|align| align.is_power_of_two()).unwrap_or(1);
            params.resize(params.len().max(position), AttributeSetId::default());
            let others = module.attributes(params[position - 1]).list().iter().cloned();
            let others = others.filter(|each| !matches!(each, Attribute::Int("align", _)));
            let list: Vec<Attribute> = others.chain([Attribute::Int("align", align)]).collect();
            params[position - 1] = module.intern_attributes(&list);
        }
    }
    intrinsic
}

/// The instruction, in no block yet; `None` if the call is dropped.
#[inline]
pub fn create(
    body: &mut Body,
    (op, result): (Op, Type),
    intrinsic: Option<Intrinsic>,
    operands: &[Value],
    info: CallInfo,
) -> Option<Value> {
    match intrinsic {
        Some(Intrinsic::Debug) => None,
        Some(Intrinsic::Opcode(op)) => {
            let bundled: u32 = info.bundles.iter().map(|bundle| bundle.operand_count).sum();
            Some(body.create(op, result, &operands[1..operands.len() - bundled as usize]))
        }
        _ => {
            let (value, payload) = (body.create(op, result, operands), body.add_call(info));
            body.set_payload(value, payload);
            Some(value)
        }
    }
}
