//! The frame is one array in local memory, which holds the static allocas.

use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{Diagnostic, Result};

#[derive(Clone, Copy, Debug)]
pub struct FrameArray {
    pub size: u64,
    pub align: u64,
}

impl Product for FrameArray {
    const MAKER: &'static str = "nvptx-frame";
}

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (size, align) = function.machine.frame.lay_out(0);
    if size > i32::MAX as u64 {
        return Err(Diagnostic::new("its allocas take more than 2 GiB of local memory"));
    }
    function.products.put(FrameArray { size, align });
    Ok(())
}
