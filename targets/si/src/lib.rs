//! Internal to xllc: the AMD GPU target, for Southern Islands (SI), gfx9, CDNA and RDNA.

mod abi;
mod assemble;
mod attributes;
mod census;
mod divergence;
mod encode;
mod frame;
mod inline_asm;
mod instructions;
mod intrinsics;
mod kernel;
mod legalize;
mod machine;
mod operations;
mod passes;
mod plan;
mod print;
mod processors;
mod registers;
mod rewrite;
mod select;
mod subtarget;
mod target_id;
mod tti;
mod verdicts;

pub use machine::TARGET;
