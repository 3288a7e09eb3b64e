//! `x86-check-floats`: refuses floating point in a function whose features take away its registers, as a kernel's do.
//!
//! Floats that are only moved become integers, and vectors of integers are taken apart, unless they cross a call.

use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Compound, Module, Op, Result, Type, Value};

use crate::machine::Subtarget;
use crate::processors::{SOFT_FLOAT, X87};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let subtarget: &Subtarget = context.subtarget();
    let (setting, is_lost): (_, fn(Type) -> bool) = if !subtarget.has_vectors() {
        let setting = if subtarget.features.has(SOFT_FLOAT) { "+soft-float" } else { "-sse2" };
        (setting, |ty| ty.element().is_float())
    } else if !subtarget.features.has(X87) {
        ("-x87", |ty| ty.element() == Type::F80)
    } else {
        return Ok(());
    };
    let (module, body) = (context.module, &context.body);
    let is_unpassable = |ty: Type| is_lost(ty) || ty.is_vector() && !subtarget.has_vectors();
    let refusal = |ty: Type| format!("`{ty}` needs registers that the feature `{setting}` takes away");

    let signature = module.signature(body.function);
    let mut passed = signature.params.iter().chain([&signature.result]);
    if let Some(ty) = passed.find_map(|&ty| find_within(module, ty, &is_unpassable)) {
        return Err(module.globals[body.function].error(refusal(ty)));
    }
    for instruction in body.blocks().flat_map(|block| body.instructions(block)) {
        let mut types = body.operands(instruction).chain([instruction]).map(|each| body.ty(each));
        let found = if passes_values(module, body, instruction) {
            types.find_map(|ty| find_within(module, ty, &is_unpassable))
        } else if only_moves(body.op(instruction)) {
            // Even a load of one goes through the x87 stack.
            types.find_map(|ty| find_within(module, ty, &|ty| ty.element() == Type::F80))
        } else {
            types.find(|&ty| is_lost(ty))
        };
        if let Some(ty) = found {
            return Err(body.error(instruction, refusal(ty)));
        }
    }
    Ok(())
}

fn passes_values(module: &Module, body: &Body, instruction: Value) -> bool {
    let op = body.op(instruction);
    op == Op::VaArg || op.is_call() && body.intrinsic(module, instruction).is_none()
}

fn only_moves(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Load | Store
            | Phi
            | Select
            | Freeze
            | Bitcast
            | ExtractValue
            | InsertValue
            | ExtractElement
            | InsertElement
            | ShuffleVector
            | BuildVector
    )
}

/// A type for which `test` holds: this one, or one in an aggregate.
fn find_within(module: &Module, ty: Type, test: &impl Fn(Type) -> bool) -> Option<Type> {
    match module.types.compound(ty) {
        Some(Compound::Array { element, .. }) => find_within(module, *element, test),
        Some(Compound::Struct(each)) => {
            each.fields.iter().find_map(|&field| find_within(module, field, test))
        }
        _ => Some(ty).filter(|&ty| test(ty)),
    }
}
