//! Internal to xllc: the x86-64 target, for System V with SSE2.

mod abi;
mod assemble;
mod encode;
mod frame;
mod instructions;
mod intrinsics;
mod legalize;
mod machine;
mod object;
mod passes;
mod print;
mod processors;
mod registers;
mod select;
mod tti;
mod variadic;
mod vectors;
mod verdicts;

pub use machine::TARGET;
