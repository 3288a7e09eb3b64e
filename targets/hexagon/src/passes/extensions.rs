//! Drops an extension of an intrinsic's result that the instruction has made already.
//!
//! The legaliser does the same for what the ABI has extended: `signext` and `zeroext` parameters and results.

use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Op, Result, Type, Value, mask};

use crate::machine::CallsIntrinsics;

/// How many low bits an intrinsic's result has, and whether the rest repeat its sign.
fn result_width(name: &str) -> Option<(u32, bool)> {
    let name = name.strip_prefix("llvm.hexagon.")?;
    Some(match name {
        "A2.satb" | "A2.sxtb" => (8, true),
        "A2.satub" | "A2.zxtb" => (8, false),
        "A2.sath" | "A2.sxth" | "A2.asrh" => (16, true),
        "A2.satuh" | "A2.zxth" => (16, false),
        _ if name.starts_with("A2.addh.l16") || name.starts_with("A2.subh.l16") => (16, true),
        _ if name.starts_with("C2.cmp") || name.starts_with("C4.cmp") => (8, false),
        _ => return None,
    })
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.shared.plan::<CallsIntrinsics>().0 {
        return Ok(());
    }
    let (module, body) = (context.module, &mut context.body);
    let redundant = |value: Value| {
        let op = body.op(value);
        let [source, constant] = matches!(op, Op::And | Op::SExtInReg)
            .then(|| body.args(value))
            .filter(|_| body.ty(value) == Type::I32)?;
        let ((bits, signed), constant) =
            (result_width(body.intrinsic_name(module, source)?)?, body.as_bits(constant)?);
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
