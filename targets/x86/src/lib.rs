//! Internal to xllc: the x86-64 target, for System V.

mod abi;
mod assemble;
mod conventions;
mod encode;
mod frame;
mod instructions;
mod intrinsics;
mod legalize;
mod machine;
mod object;
mod passes;
mod print;
mod print_assembly;
mod processors;
mod registers;
mod select;
mod snippets;
mod tti;
mod variadic;
mod vectors;
mod verdicts;

pub use machine::TARGET;
