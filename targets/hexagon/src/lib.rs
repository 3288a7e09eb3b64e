//! Internal to xllc: the Hexagon target, from v60 to v81, with 128-byte HVX.

mod abi;
mod assemble;
mod attributes;
mod emit;
mod encode;
mod frame;
mod hvx;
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
