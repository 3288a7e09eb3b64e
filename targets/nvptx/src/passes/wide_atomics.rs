//! Atomic accesses of 128 bits, which the legaliser would split, become operations of the target.

use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, Op, Result, Type};

use crate::legalize::{WIDE_ATOMICS, custom};

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, body) = (function.module, &mut function.body);
    for atomic in find_instructions(body, Op::is_access) {
        let (op, ty, access) = (body.op(atomic), body.ty(atomic), body.access(atomic));
        if !access.is_atomic() || module.store_size(body.accessed_type(atomic)) != 16 {
            continue;
        }
        let values: Vec<_> = body.operands(atomic).collect();
        let mut builder = Builder::before(module, body, atomic);
        let emitter = Emitter::new(&mut builder);
        let mut operands = vec![emitter.wrap(values[0]), emitter.int(Type::I32, access.pack().into())];
        operands.extend(values[1..].iter().map(|&value| emitter.wrap(value).to_bits()));
        let (_, wide) = WIDE_ATOMICS.iter().find(|(each, _)| *each == op).expect("an access");
        let old = custom(wide, if op == Op::Store { Type::VOID } else { Type::I128 }, &operands);
        let result = match op {
            Op::Store => old,
            Op::CmpXchg => {
                let succeeded = old.equals(operands[2]);
                emitter.with(|builder| {
                    let empty = builder.poison(ty);
                    let first = builder.insert_value(empty, old.value, 0);
                    builder.insert_value(first, succeeded.value, 1)
                })
            }
            _ => old.bits_as(ty),
        };
        let result = result.value;
        body.replace(atomic, result);
    }
    Ok(())
}
