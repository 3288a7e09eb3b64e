//! Expands `va_arg`.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Op, Result, Type};

use crate::abi::{SAVED_ALL, SAVED_GENERAL};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let module = context.module;
    for instruction in find_instructions(&context.body, |op| op == Op::VaArg) {
        let mut builder = Builder::before(module, &mut context.body, instruction);
        let ty = builder.ty(instruction);
        if ty.is_compound() || module.size_of(ty) > 16 {
            return Err(
                builder.error(instruction, "`va_arg` of an aggregate or a long vector is not supported")
            );
        }
        let emitter = Emitter::new(&mut builder);
        let value = next_argument(emitter.operand(instruction, 0), ty).value;
        builder.replace(instruction, value);
    }
    Ok(())
}

fn next_argument(list: Expr<'_>, ty: Type) -> Expr<'_> {
    let (emitter, access) = (list.emitter, Access::aligned(4));
    let size = emitter.module.size_of(ty).next_multiple_of(8) as i64;
    let stack = emitter.load(Type::I64, list.offset(8), access);
    let mut address = (stack + (size - 1)) & -size.max(8);
    let mut rest = address + size;
    if ty != Type::F80 {
        let is_general = ty.is_int() || ty.is_ptr();
        let (field, step, end) =
            if is_general { (list, size, SAVED_GENERAL) } else { (list.offset(4), 16, SAVED_ALL) };
        let offset = emitter.load(Type::I32, field, access);
        let fits = offset.ule(end - step);
        emitter.store(field, fits.select(offset + step, offset), access);
        address =
            fits.select(emitter.load(Type::I64, list.offset(16), access) + offset.to(Type::I64), address);
        rest = fits.select(stack, rest);
    }
    emitter.store(list.offset(8), rest, access);
    emitter.load(ty, address.bits_as(Type::PTR), access)
}
