//! Expands `va_arg`, and uses `popcnt` in a function whose own processor has it.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Op, Result, Type};

use crate::abi::{SAVED_ALL, SAVED_GENERAL};
use crate::instructions::X;
use crate::machine::function_has_popcount;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, attributes) = (context.module, context.attributes());
    for instruction in find_instructions(&context.body, |op| matches!(op, Op::VaArg | Op::Ctpop)) {
        let mut builder = Builder::before(module, &mut context.body, instruction);
        let (op, ty) = (builder.op(instruction), builder.ty(instruction));
        if op == Op::VaArg && (ty.is_compound() || module.size_of(ty) > 16) {
            return Err(
                builder.error(instruction, "`va_arg` of an aggregate or a long vector is not supported")
            );
        }
        let emitter = Emitter::new(&mut builder);
        let first = emitter.operand(instruction, 0);
        let value = match op {
            Op::VaArg => next_argument(first, ty),
            _ if ty.is_int() && ty.bits() <= 64 && function_has_popcount(attributes) => {
                let wide = first.to(Type::int(ty.bits().next_multiple_of(32)));
                emitter.with(|builder| builder.custom(X::Popcount.operation(), wide.ty, &[wide.value])).to(ty)
            }
            _ => continue,
        }
        .value;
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
