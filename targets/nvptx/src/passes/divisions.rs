//! A GPU has no divider, so `ptxas` makes a long sequence of each division, and a much longer one for 64 bits.
//! This narrows those whose operands fit in 32 bits, and derives a remainder from the quotient in its block.

use rustc_hash::FxHashSet;
use xllc_backend::analysis::KnownBits;
use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Body, Builder, Op, Result, Type, Value};

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, body) = (function.module, &mut function.body);
    let mut divisions = find_instructions(body, |op| matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem));
    divisions.retain(|&each| {
        matches!(body.ty(each), Type::I32 | Type::I64) && !body.is_constant(body.operand(each, 1))
    });
    let key = |body: &Body, op: Op, division: Value| (op, body.block_of(division), body.args::<2>(division));
    let present: FxHashSet<_> = divisions.iter().map(|&each| key(body, body.op(each), each)).collect();
    for division in divisions {
        let (op, ty, operands) = (body.op(division), body.ty(division), body.args::<2>(division));
        let is_remainder = matches!(op, Op::URem | Op::SRem);
        let quotient = if matches!(op, Op::SDiv | Op::SRem) { Op::SDiv } else { Op::UDiv };
        let is_derived = is_remainder && present.contains(&key(body, quotient, division));
        let is_narrow = ty == Type::I64
            && operands.iter().all(|&each| KnownBits::of(module, body, each).leading_zeros(64) >= 32);
        if !is_derived && !is_narrow {
            continue;
        }
        let mut builder = Builder::before(module, body, division);
        let emitter = Emitter::new(&mut builder);
        let [left, right] =
            operands.map(|each| emitter.wrap(each).to(if is_narrow { Type::I32 } else { ty }));
        let quotient = if is_narrow { Op::UDiv } else { quotient };
        // `cse` then shares the two quotients.
        let result = match (is_derived, is_remainder) {
            (true, _) => left - left.binary(quotient, right) * right,
            (false, true) => left % right,
            (false, false) => left / right,
        };
        let result = result.to(ty).value;
        body.replace(division, result);
    }
    Ok(())
}
