//! Internal to xllc: the Hexagon target, for the scalar core of v60 to v73.

mod abi;
mod assemble;
mod emit;
mod encode;
mod frame;
pub mod instructions;
mod intrinsics;
mod legalize;
mod machine;
mod packet;
mod passes;
mod print;
mod processors;
mod registers;
mod select;
mod tti;
mod verdicts;

pub use machine::TARGET;
