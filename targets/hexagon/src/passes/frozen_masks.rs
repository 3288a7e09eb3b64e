//! Makes the bits of each lane of a frozen mask equal. Those of an undefined one need not be, and would mix two values' bytes.

use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, Op, Result};

use crate::hvx::{apply, mask, register, word};
use crate::instructions::Hex;
use crate::machine::Subtarget;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.subtarget::<Subtarget>().has_hvx() {
        return Ok(());
    }
    let (module, body) = (context.module, &mut context.body);
    for freeze in find_instructions(body, |op| op == Op::Freeze) {
        let (ty, source) = (body.ty(freeze), body.operand(freeze, 0));
        let compare = [(16, Hex::V6_vgth), (32, Hex::V6_vgtw)].into_iter().find(|each| mask(each.0) == ty);
        let Some((bits, greater)) = compare.filter(|_| body.op(source) != Op::ICmp) else { continue };
        let mut builder = Builder::before(module, body, freeze);
        let emitter = Emitter::new(&mut builder);
        let source = emitter.wrap(source);
        let lanes = apply(Hex::V6_vandqrt, register(bits), &[source, word(source, -1)]);
        let settled = apply(greater, ty, &[lanes.number(0), lanes]).value;
        body.set_operand(freeze, 0, settled);
    }
    Ok(())
}
