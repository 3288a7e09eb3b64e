//! Runs one launch of one GPU kernel on a strict simulator, or on an NVIDIA GPU.
//!
//! The simulators exist to catch a compiler's mistakes, so they refuse what hardware would let pass: reads
//! past a buffer, undeclared registers, missing waits. They share no table with the compiler.

mod bits;
mod device;
mod error;
mod float;
mod gcn;
mod launch;
mod memory;
mod ptx;

pub use device::{CUDA_DRIVER, run_on_device};
pub use error::{Error, Result};
pub use launch::{Argument, Launch};

const ELF_MAGIC: &[u8] = b"\x7fELF";

/// What a finished simulation measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    /// Instructions issued by all warps or waves, whatever their active lanes.
    pub instructions: u64,
}

/// Simulates `launch` on `code` and leaves the results in the launch's buffers.
pub fn simulate(code: &[u8], launch: &mut Launch) -> Result<Report> {
    launch.validate()?;
    if code.starts_with(ELF_MAGIC) {
        return gcn::simulate(code, launch);
    }
    let text = std::str::from_utf8(code).map_err(|_| Error::new("the code is neither PTX text nor ELF"))?;
    ptx::simulate(text, launch)
}
