//! Nothing unwinds on a GPU, so an `invoke` is a call and a jump, and its landing pad is never reached.

use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Builder, Cursor, Op, Result, Type};

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let body = &mut function.body;
    for block in (0..body.block_count() as u32).map(Block::from_u32) {
        let Some(last) = body.last(block) else { continue };
        match body.op(last) {
            Op::Invoke => {
                body.remove_edge(block, 1);
                body.set_op(last, Op::Call);
                Builder::new(function.module, body, Cursor::End(block)).emit(Op::Jump, Type::VOID, &[]);
            }
            Op::Resume => body.rewrite(last, Op::Unreachable, &[]),
            _ => {}
        }
    }
    Ok(())
}
