//! Empties a function's IR once it is selected, so that the allocator's tables can have a large one's memory.

use xllc_ir::Result;

use crate::pipeline::FunctionContext;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &context.body);
    // Emission reads these from the IR.
    let is_needed = body.has_inline_asm() || module.function(body.function).personality.is_some();
    if !is_needed {
        context.body.restart(body.function, &[]);
    }
    Ok(())
}
