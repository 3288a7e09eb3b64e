//! For targets on which nothing unwinds: an `invoke` is a call and a jump, and its landing pad is never reached.

use xllc_ir::{Block, Body, Builder, Cursor, Module, Op, Result, Type, Value};

use crate::pipeline::{FunctionContext, Pass};

pub const LOWER_INVOKE: Pass = Pass::required("lower-invoke", run);

fn run(function: &mut FunctionContext) -> Result<()> {
    let body = &mut function.body;
    for block in (0..body.block_count() as u32).map(Block::from_u32) {
        let Some(last) = body.last(block) else { continue };
        match body.op(last) {
            Op::Invoke => turn_into_call(function.module, body, last),
            Op::Resume => body.rewrite(last, Op::Unreachable, &[]),
            _ => {}
        }
    }
    Ok(())
}

pub fn turn_into_call(module: &Module, body: &mut Body, invoke: Value) {
    let block = body.block_of(invoke);
    body.remove_edge(block, 1);
    body.set_op(invoke, Op::Call);
    Builder::new(module, body, Cursor::End(block)).emit(Op::Jump, Type::VOID, &[]);
}
