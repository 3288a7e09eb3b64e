//! The target's own passes.

pub mod annotate;
pub mod buffer_pointers;
pub mod clauses;
pub mod constants;
pub mod delays;
pub mod expand;
pub mod far_offsets;
pub mod fold_operands;
pub mod gather_bytes;
pub mod issue;
pub mod join_phis;
pub mod layout;
pub mod pack;
pub mod pair_lds;
pub mod pairs;
pub mod promote;
pub mod relax;
pub mod schedule;
pub mod shrink;
pub mod tuples;
pub mod uniform_operands;
pub mod uniform_switch;
pub mod waits;
