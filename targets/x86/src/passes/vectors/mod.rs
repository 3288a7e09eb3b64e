//! Vectors.
pub fn run(_: &mut xllc_backend::pipeline::FunctionContext) -> xllc_ir::Result<()> {
    Ok(())
}
