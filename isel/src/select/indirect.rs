//! Leaves a function at most one `indirectbr`, so that a block's address can move onto the edge into it.
//!
//! Clang emits just one. Any others become chains of comparisons with their targets' addresses.

use xllc_backend::pipeline::{FunctionContext, Pass};
use xllc_ir::{Block, Builder, Constant, ConstantKind, Cursor, IntPredicate, Op, Result, Value};

pub const SINGLE_INDIRECT_BRANCH: Pass = Pass::required("single-indirect-branch", run);

fn run(context: &mut FunctionContext) -> Result<()> {
    if context.module.block_addresses.is_empty() {
        return Ok(());
    }
    let body = &mut context.body;
    let jumping: Vec<Block> =
        body.blocks().filter(|&block| body.op(body.terminator(block)) == Op::IndirectBr).collect();
    for &block in jumping.iter().skip(1) {
        let address = body.operand(body.terminator(block), 0);
        let phi_operands = |edge: &xllc_ir::Edge| {
            body.phis(edge.block).map(|phi| (phi, body.operand(phi, edge.index as usize))).collect()
        };
        let targets: Vec<(Block, Vec<(Value, Value)>)> =
            body.outgoing(block).iter().map(|edge| (edge.block, phi_operands(edge))).collect();
        body.remove_terminator(block);
        let mut builder = Builder::new(context.module, body, Cursor::End(block));
        for (target, phis) in targets {
            let Some(id) = builder.block_address(target) else { continue };
            let constant = Constant::new(builder.ty(address), ConstantKind::BlockAddress(id));
            let (constant, rest) = (builder.constant(constant), builder.add_block());
            let is_target = builder.icmp(IntPredicate::Eq, address, constant);
            builder.branch(is_target, target, rest);
            phis.into_iter().for_each(|(phi, operand)| builder.push_operand(phi, operand));
            builder.seek(Cursor::End(rest));
        }
        builder.terminate(Op::Unreachable, &[], &[]);
    }
    Ok(())
}
