//! Drops an extension of an intrinsic's result that the instruction has made already.
//!
//! The legaliser does the same for what the ABI has extended: `signext` and `zeroext` parameters and results.

use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Op, Result, Type, Value, mask};

use crate::intrinsics::{Action, Intrinsics};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let intrinsics = context.shared.plan::<Intrinsics>();
    if intrinsics.is_empty() {
        return Ok(());
    }
    let body = &mut context.body;
    let redundant = |value: Value| {
        let op = body.op(value);
        let [source, constant] = matches!(op, Op::And | Op::SExtInReg)
            .then(|| body.args(value))
            .filter(|_| body.ty(value) == Type::I32)?;
        let Action::Instruction(instruction) = intrinsics.called(body, source)?.action else { return None };
        let ((bits, signed), constant) = (instruction.result_width?, body.as_bits(constant)?);
        let holds = if op == Op::And {
            !signed && constant & mask(bits) == mask(bits)
        } else {
            constant >= u64::from(bits + u32::from(!signed))
        };
        holds.then_some((value, source))
    };
    let found: Vec<(Value, Value)> =
        body.blocks().flat_map(|block| body.instructions(block)).filter_map(redundant).collect();
    found.into_iter().for_each(|(value, source)| body.replace(value, source));
    Ok(())
}
