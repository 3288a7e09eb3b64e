//! The PTX simulator.
//!
//! `module` reads the declarations and lays out the variables. `body` and `decode` turn a function into
//! `instruction`s when it is first called, with the arithmetic of `integer`, `real` and `warp_wide` bound in
//! as closures over all 32 lanes. `machine` runs warps on a reconvergence stack that `flow` informs.

mod body;
mod decode;
mod flow;
mod instruction;
mod integer;
mod lexer;
mod machine;
mod module;
mod real;
mod spaces;
mod statement;
mod types;
mod warp_wide;

pub use machine::simulate;
pub use module::check_arguments;
