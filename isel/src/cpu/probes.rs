//! `split-allocas`: in a function that probes its stack, a dynamic alloca becomes a loop of allocas of one page at most.
//!
//! They follow one another on the stack, so the last one's address is that of the whole. Selection touches each.

use xllc_backend::expr::Emitter;
use xllc_backend::frame::{StackRules, probe_interval};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, IntPredicate, Op, Result, Type, Value};

pub fn split_allocas(context: &mut FunctionContext, rules: &StackRules) -> Result<()> {
    let Some(interval) = probe_interval(context, rules)? else { return Ok(()) };
    let (module, body) = (context.module, &mut context.body);
    let mut allocas = find_instructions(body, |op| op == Op::Alloca);
    allocas
        .retain(|&each| body.block_of(each) != body.entry() || body.as_bits(body.operand(each, 0)).is_none());
    for alloca in allocas {
        split(&mut Builder::before(module, body, alloca), alloca, interval as i64, rules.align);
    }
    Ok(())
}

fn split(builder: &mut Builder, alloca: Value, interval: i64, stack_align: u64) {
    let size = builder.module.size_of(builder.element_type(alloca)) as i64;
    let pointer = builder.ty(alloca);
    let align = builder.alloca_align(alloca);
    let padding = align.saturating_sub(stack_align) as i64;
    let emitter = Emitter::new(builder);
    let bytes = emitter.operand(alloca, 0) * size + padding;
    let nothing = emitter.with(|builder| builder.poison(pointer));
    let [_, start] = emitter.repeat([bytes, nothing], |[wanted, _]| {
        let step = wanted.binary(Op::UMin, interval);
        let block = emitter.with(|builder| {
            let block = builder.emit_like(alloca, pointer, &[step.value]);
            builder.set_payload(block, Type::I8.to_raw());
            builder.set_variant(block, 0);
            block
        });
        let rest = wanted - step;
        ([rest, block], rest.compare(IntPredicate::Ne, 0))
    });
    let aligned = if padding > 0 { start.index(-start.to_bits() & (align as i64 - 1)) } else { start };
    let aligned = aligned.value;
    builder.replace(alloca, aligned);
}
