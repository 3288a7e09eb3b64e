//! `atom.add.f32` flushes denormals in global memory. That can show only if the addend is tiny, so such an addend
//! goes to a loop of compare-and-swap.

use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, FloatPredicate, Op, Result, RmwOp, Type};

use crate::instructions::Space;
use crate::select::flushes;

/// The bits of 2^-101. A denormal is under half of its last place, and no sum with it is a denormal.
const LEAST_SAFE: u64 = 26 << 23;

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let atomics = find_instructions(&function.body, |op| op == Op::AtomicRmw);
    if atomics.is_empty() || flushes(function.attributes())[0] {
        return Ok(());
    }
    let (module, body) = (function.module, &mut function.body);
    for atomic in atomics {
        let (op, [pointer, addend]) = (body.rmw_op(atomic), body.args(atomic));
        let is_sum = matches!(op, RmwOp::FAdd | RmwOp::FSub) && body.ty(atomic) == Type::F32;
        let may_be_global =
            matches!(Space::numbered(body.ty(pointer).address_space()), Space::Global | Space::Generic);
        if !is_sum
            || !may_be_global
            || body.as_bits(addend).is_some_and(|bits| bits & !(1 << 31) >= LEAST_SAFE)
        {
            continue;
        }
        let mut builder = Builder::before(module, body, atomic);
        let emitter = Emitter::new(&mut builder);
        let (addend, limit) = (emitter.wrap(addend), emitter.words(Type::F32, |_| LEAST_SAFE));
        let sum_as = |ty: Type| {
            let operand = addend.bits_as(ty).value;
            emitter.with(|builder| builder.emit_like(atomic, ty, &[pointer, operand])).bits_as(Type::F32)
        };
        // No instruction adds a vector of one, so `expand-atomics` makes the loop.
        let (exact, quick) = (|| sum_as(Type::vector(Type::F32, 1)), || sum_as(Type::F32));
        let old =
            emitter.either(addend.unary(Op::FAbs).fcmp(FloatPredicate::Olt, limit), [&exact, &quick]).value;
        body.replace(atomic, old);
    }
    Ok(())
}
