//! The stack frame of a CPU, whose stack grows down.
//!
//! Around selection, [`StackRules`] decides which registers the frame takes. After allocation, it lays the slots out,
//! and [`build`] adds the prologue and the epilogues and gives spills and copies their instructions. A target supplies
//! the instructions, as a [`FrameCode`], and says what they do to the caller's registers, as an [`Unwinding`].

mod build;
mod probes;
mod requests;
mod rules;
pub mod scavenge;
mod unwinding;

pub use build::{FrameCode, Prologue, StackAddress, build};
pub use requests::probe_interval;
pub use rules::{Areas, StackRules};
pub use unwinding::{Unwinding, add_frame_notes};
