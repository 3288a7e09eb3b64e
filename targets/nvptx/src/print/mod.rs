//! Writes PTX: each function by itself, and then the module around them.

mod call;
pub mod function;
mod instruction;
pub mod lines;
pub mod module;
mod variables;

use xllc_ir::Global;

use crate::instructions::Space;

/// The code has no labels but its blocks', so a label's number is the position of a parameter, or this for the result.
pub const RESULT: u32 = u32::MAX;

/// The space in which a global lies. A variable of the generic space goes into global memory.
pub fn variable_space(global: &Global) -> Space {
    match Space::numbered(global.address_space) {
        _ if global.as_variable().is_none() => Space::Generic,
        Space::Generic => Space::Global,
        space => space,
    }
}
