//! The target's own passes.

pub mod annotate;
pub mod clauses;
pub mod constants;
pub mod expand;
pub mod layout;
pub mod pair_lds;
pub mod promote;
pub mod relax;
pub mod shrink;
pub mod tuples;
pub mod uniform_operands;
pub mod uniform_switch;
pub mod waits;
