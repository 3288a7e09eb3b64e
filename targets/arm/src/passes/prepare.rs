//! Expands what only ARM does its way: `va_arg`, atomic loads of eight bytes, and the end of a C++ clean-up.

use xllc_backend::emit::personality_of;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Op, Result, Type};

use crate::legalize::Own;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    let is_cxx = personality_of(module, body.function)
        .is_some_and(|id| &*module.globals[id].name == b"__gxx_personality_v0");
    for instruction in find_instructions(body, |op| matches!(op, Op::VaArg | Op::Load | Op::Resume)) {
        let (op, ty) = (body.op(instruction), body.ty(instruction));
        let is_double_load =
            |access: Access| access.is_atomic() && access.align() >= 8 && module.store_size(ty) == 8;
        if op == Op::Load && !is_double_load(body.access(instruction)) || op == Op::Resume && !is_cxx {
            continue;
        }
        let mut builder = Builder::before(module, body, instruction);
        if op == Op::Resume {
            // The C++ runtime keeps the exception that is being cleaned up after.
            builder.call_external(Type::VOID, "__cxa_end_cleanup", &[]);
            builder.rewrite(instruction, Op::Unreachable, &[]);
            continue;
        }
        let emitter = Emitter::new(&mut builder);
        let pointer = emitter.operand(instruction, 0);
        let value = if op == Op::VaArg {
            next_argument(pointer, ty)
        } else {
            Own::LoadDouble.emit(Type::I64, &[pointer]).bits_as(ty)
        }
        .value;
        if op == Op::Load
            && let access = builder.access(instruction)
            && access.ordering.acquires()
        {
            builder.fence(Access { ordering: access.ordering, scope: access.scope, ..Access::aligned(1) });
        }
        builder.replace(instruction, value);
    }
    Ok(())
}

fn next_argument(list: Expr<'_>, ty: Type) -> Expr<'_> {
    let (emitter, word) = (list.emitter, Access::aligned(4));
    let (align, size) =
        (i64::from(emitter.module.align_of(ty).clamp(4, 8)), emitter.module.size_of(ty).next_multiple_of(4));
    let next = emitter.load(Type::I32, list, word);
    let address = if align > 4 { (next + (align - 1)) & -align } else { next };
    emitter.store(list, address + size as i64, word);
    emitter.load(ty, address.bits_as(Type::PTR), word)
}
