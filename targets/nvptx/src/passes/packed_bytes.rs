//! Inline PTX gives a short vector of bytes in one register. This says so in the IR, where `combine` can see that the
//! bytes are only put together again.

use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, Op, Result, Type};

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, body) = (function.module, &mut function.body);
    for call in find_instructions(body, |op| op == Op::Call) {
        let ty = body.ty(call);
        if ty.element() == Type::I8
            && matches!(ty.lanes(), 2 | 4)
            && body.op(body.operand(call, 0)) == Op::InlineAsm
        {
            let operands: Vec<_> = body.operands(call).collect();
            let mut builder = Builder::before(module, body, call);
            let word = builder.emit_like(call, Type::int(8 * ty.lanes()), &operands);
            let bytes = builder.cast(Op::Bitcast, word, ty);
            body.replace(call, bytes);
        }
    }
    Ok(())
}
