//! Internal to xllc: the NVPTX target, for sm_50 to sm_90.
//!
//! PTX is a virtual instruction set, which `ptxas` optimises, schedules and allocates. So registers stay virtual,
//! and the work here is to tell `ptxas` what it cannot find out: address spaces, alignment and read-only memory.

mod abi;
mod exact_signs;
mod frame;
mod instructions;
mod intrinsics;
mod kernels;
mod legalize;
mod machine;
mod offload;
mod passes;
mod plan;
mod print;
mod processors;
mod registers;
mod select;
mod subtarget;
mod tti;
mod verdicts;

pub use machine::TARGET;
pub use offload::DEVICE;
