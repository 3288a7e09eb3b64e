//! Internal to xllc: the pass pipeline, analyses, machine IR and register allocation.

pub mod lowering;
pub mod tti;
