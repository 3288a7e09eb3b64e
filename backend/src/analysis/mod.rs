//! Facts about a function. Those about its graph serve the IR and the machine IR alike.

mod cache;
mod dominators;
mod frequencies;
mod graph;
mod loops;
mod printers;

pub use cache::Analyses;
pub use dominators::{Dominators, PostDominators};
pub use frequencies::Frequencies;
pub use graph::{Graph, Order};
pub use loops::{Loop, Loops};
pub use printers::PRINTERS;
