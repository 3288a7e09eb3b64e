//! Finds the loads of global memory that no thread writes during the launch, which may use `ld.global.nc`.
//!
//! That cache is not kept coherent, so all the sources of the address must be constant variables, or a kernel's
//! parameters that are both `readonly` and `noalias`. In a device function those hold only for the call.

use cranelift_entity::EntityRef;
use xllc_backend::analysis::pointer_flow::{Agreement, trace_pointers};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{AttributeFlags, Op, Result, Type, Value};

use crate::instructions::Space;
use crate::plan::ModulePlan;
use crate::tti::is_kernel;

const READ_ONLY: Agreement = Agreement::On(0);

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, body) = (function.module, &mut function.body);
    let (in_kernel, list) = (is_kernel(module, body.function), &module.function(body.function).attributes);
    let is_source = |value: Value| match body.op(value) {
        Op::Param => {
            let flags = module.attributes(list.param(value.index())).flags();
            in_kernel && flags.contains(AttributeFlags::NOALIAS | AttributeFlags::NO_WRITE)
        }
        Op::Global if body.ty(value).address_space() <= Space::GLOBAL => body
            .as_global(value)
            .and_then(|(id, _)| module.globals[id].as_variable())
            .is_some_and(|variable| variable.constant),
        _ => false,
    };
    if !(0..body.value_count()).map(Value::new).any(is_source) {
        return Ok(());
    }
    let facts = trace_pointers(body, |value| is_source(value).then_some(READ_ONLY));
    for load in find_instructions(body, |op| op == Op::Load) {
        let pointer = body.operand(load, 0);
        if facts[pointer.index()] == READ_ONLY
            && body.ty(pointer) == Type::ptr(Space::GLOBAL)
            && body.access(load).is_plain()
            && body.attachment(load, MetadataKind::INVARIANT_LOAD).is_none()
        {
            super::mark_invariant(body, load, function.shared.plan::<ModulePlan>().marker);
        }
    }
    Ok(())
}
