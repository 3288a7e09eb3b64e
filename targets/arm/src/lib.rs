//! Internal to xllc: the ARM target, for ARMv7-A in A32 and Thumb-2, with VFP and NEON.

mod abi;
mod assemble;
mod attributes;
mod emit;
mod encode;
mod frame;
mod instructions;
mod intrinsics;
mod legalize;
mod machine;
mod neon;
mod passes;
mod print;
mod processors;
mod registers;
mod select;
mod subtarget;
mod tti;
mod unwind;
mod verdicts;

pub use machine::TARGET;
