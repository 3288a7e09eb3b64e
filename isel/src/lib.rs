//! Internal to xllc: legalisation, and call and switch lowering.

mod atomics;
pub mod call;
pub mod cpu;
pub mod exceptions;
pub mod inline_asm;
mod intrinsics;
pub mod legalize;
pub mod passes;
mod prepare;
pub mod select;
mod stack_protector;
mod switch;

pub use intrinsics::concatenate;
