//! Internal to xllc: the pass pipeline, analyses, machine IR and register allocation.

pub mod analysis;
mod bits;
pub mod debug;
pub mod emit;
pub mod expr;
pub mod frame;
pub mod intrinsics;
pub mod legal_types;
pub mod loopgen;
pub mod lowering;
pub mod machine;
pub mod options;
pub mod passes;
pub mod pipeline;
pub mod regalloc;
pub mod relax;
pub mod subtarget;
pub mod target;
pub mod transform;
pub mod tti;
mod vector_widths;
pub mod vectors;
pub mod verdicts;
