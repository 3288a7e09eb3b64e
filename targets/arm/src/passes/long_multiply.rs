//! Finds the `i64` products of two words, and the sums that accumulate them, while the extensions can still be seen.

use xllc_backend::analysis::KnownBits;
use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Body, Builder, Flags, Module, Op, Result, Type, Value};

use crate::legalize::{Own, halves, joined};

/// The operation that makes a product from the low words of its factors.
fn long_product(module: &Module, body: &Body, value: Value) -> Option<(Own, [Value; 2])> {
    let factors = body.matches(value, Op::Mul)?;
    let known = factors.map(|each| KnownBits::of(module, body, each));
    if known.iter().all(|each| each.is_sign_extended(64, 32)) {
        Some((Own::MultiplySigned, factors))
    } else {
        known.iter().all(|each| each.leading_zeros(64) >= 32).then_some((Own::MultiplyUnsigned, factors))
    }
}

/// The same for the extension of a product of words that does not wrap.
fn extended_product(body: &Body, value: Value) -> Option<(Own, [Value; 2])> {
    let (own, exact) = match body.op(value) {
        Op::SExt => (Own::MultiplySigned, Flags::NSW),
        Op::ZExt => (Own::MultiplyUnsigned, Flags::NUW),
        _ => return None,
    };
    let product = body.operand(value, 0);
    let is_own = body.use_count(product) == 1 && body.defining_block(product) == body.defining_block(value);
    let factors = body.matches(product, Op::Mul).filter(|_| is_own && body.ty(product) == Type::I32)?;
    body.flags(product).contains(exact).then_some((own, factors))
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    for wanted in [Op::Add, Op::Mul] {
        for instruction in find_instructions(body, |op| op == wanted) {
            if body.ty(instruction) != Type::I64 || !body.is_placed(instruction) {
                continue;
            }
            let [left, right] = body.args(instruction);
            let accumulated = |(product, addend): (Value, Value)| {
                let is_own = body.use_count(product) == 1
                    && body.defining_block(product) == body.defining_block(instruction);
                let found = long_product(module, body, product).or_else(|| extended_product(body, product));
                Some((found.filter(|_| is_own)?, Some(addend)))
            };
            let found = match wanted {
                Op::Add => [(right, left), (left, right)].into_iter().find_map(accumulated),
                _ => long_product(module, body, instruction).map(|product| (product, None)),
            };
            let Some(((own, factors), addend)) = found else { continue };
            let mut builder = Builder::before(module, body, instruction);
            let emitter = Emitter::new(&mut builder);
            let mut operands = factors.map(|each| emitter.wrap(each).to(Type::I32)).to_vec();
            operands.extend(addend.into_iter().flat_map(|addend| halves(emitter.wrap(addend))));
            let result = joined(own.emit_wide(&operands)).value;
            body.replace(instruction, result);
            [left, right].into_iter().for_each(|each| body.remove_if_dead(module, each));
        }
    }
    Ok(())
}
