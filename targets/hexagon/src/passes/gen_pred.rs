//! Keeps boolean logic in predicate registers: a test of `and`, `or` and `xor` over truths that were widened
//! to words becomes the same logic on the truths.

use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Builder, IntPredicate, Op, Result, Type, Value};

const DEPTH: u32 = 4;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    let tested = |value: Value| match body.op(value) {
        Op::Trunc if body.ty(value) == Type::I1 => Some((value, false)),
        Op::ICmp
            if body.int_predicate(value).is_equality() && body.as_bits(body.operand(value, 1)) == Some(0) =>
        {
            Some((value, body.int_predicate(value) == IntPredicate::Eq))
        }
        _ => None,
    };
    let tests = body.blocks().flat_map(|block| body.instructions(block)).filter_map(tested);
    let tests: Vec<(Value, bool)> =
        tests.filter(|&(test, _)| is_boolean(body, body.operand(test, 0), DEPTH)).collect();
    for (test, is_inverted) in tests {
        let word = body.operand(test, 0);
        let mut builder = Builder::before(module, body, test);
        let truth = narrow(&mut builder, word);
        let truth = if is_inverted { builder.binary_int(Op::Xor, truth, 1) } else { truth };
        body.replace(test, truth);
        body.remove_if_dead(module, word);
    }
    Ok(())
}

/// Whether a word is 0 or 1 by logic on truths, which nothing else needs as words.
fn is_boolean(body: &Body, value: Value, depth: u32) -> bool {
    match body.op(value) {
        Op::ZExt => body.ty(body.operand(value, 0)) == Type::I1,
        Op::Const => depth < DEPTH && body.as_bits(value) <= Some(1),
        Op::And | Op::Or | Op::Xor => {
            depth > 0
                && body.use_count(value) == 1
                && body.operands(value).all(|each| is_boolean(body, each, depth - 1))
        }
        _ => false,
    }
}

fn narrow(builder: &mut Builder, value: Value) -> Value {
    match (builder.op(value), builder.as_bits(value)) {
        (Op::ZExt, _) => builder.operand(value, 0),
        (_, Some(bit)) => builder.bool(bit == 1),
        (op, _) => {
            let [left, right] = builder.args(value).map(|each| narrow(builder, each));
            builder.binary(op, left, right)
        }
    }
}
