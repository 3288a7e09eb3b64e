//! The target's own passes, in the order in which they run.

pub mod annotate;
pub mod expand;
pub mod layout;
pub mod promote;
pub mod relax;
pub mod shrink;
pub mod tuples;
pub mod uniform_operands;
pub mod waits;
