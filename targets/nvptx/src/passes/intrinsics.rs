//! Replaces `va_arg`, and the generic intrinsics for which PTX has no instruction, by ordinary IR.
//!
//! A `va_list` is a pointer into a buffer of the caller's, where each argument lies at its own alignment.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Intrinsic, Op, Result, Type, Value};

use crate::instructions::Space;
use crate::legalize::PARAMETER_ADDRESS;

pub fn run(function: &mut FunctionContext) -> Result<()> {
    for instruction in find_instructions(&function.body, |op| matches!(op, Op::Call | Op::VaArg)) {
        let mut builder = Builder::before(function.module, &mut function.body, instruction);
        if let Some(result) = lower(&Emitter::new(&mut builder), instruction).map(|result| result.value) {
            builder.replace(instruction, result);
        }
    }
    Ok(())
}

fn lower<'e>(emitter: &'e Emitter<'e>, instruction: Value) -> Option<Expr<'e>> {
    let (module, ty, word) = (emitter.module, emitter.builder().ty(instruction), Access::aligned(8));
    if emitter.builder().op(instruction) == Op::VaArg {
        return Some(next_argument(emitter.operand(instruction, 0), ty));
    }
    let argument = |index: usize| emitter.operand(instruction, 1 + index);
    let intrinsic = emitter.builder().intrinsic(module, instruction)?;
    match intrinsic {
        Intrinsic::VaStart => {
            let signature =
                Some(module.signature(emitter.builder().function)).filter(|each| each.variadic)?;
            let position = emitter.int(Type::I32, signature.params.len() as i64).value;
            let home = emitter
                .with(|builder| builder.custom(&PARAMETER_ADDRESS, Type::ptr(Space::PARAMETER), &[position]));
            emitter.store(argument(0), emitter.load(Type::I64, home, word), word);
        }
        Intrinsic::VaCopy => {
            emitter.store(argument(0), emitter.load(Type::I64, argument(1), word), word);
        }
        // Nothing unwinds, and no frame has an address.
        Intrinsic::TypeId | Intrinsic::ReturnAddress | Intrinsic::FrameAddress => {
            return Some(emitter.int(ty, 0));
        }
        Intrinsic::Prefetch => {}
        _ => return None,
    }
    Some(emitter.with(|builder| builder.undef(ty)))
}

fn next_argument(list: Expr<'_>, ty: Type) -> Expr<'_> {
    let (emitter, word) = (list.emitter, Access::aligned(8));
    let align = i64::from(emitter.module.align_of(ty));
    let address = ((emitter.load(Type::I64, list, word) + (align - 1)) & -align).bits_as(Type::PTR);
    emitter.store(list, address.offset(emitter.module.size_of(ty) as i64), word);
    emitter.load(ty, address, Access::aligned(align as u64))
}
