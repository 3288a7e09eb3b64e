//! Internal to xllc: legalisation, and call and switch lowering.

mod atomics;
mod intrinsics;
pub mod legalize;
pub mod passes;
mod prepare;
mod switch;
