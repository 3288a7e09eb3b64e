//! Facts about a function. Those about its graph serve the IR and the machine IR alike.

pub mod alias;
pub mod bits;
mod cache;
mod frequencies;
pub mod induction;
mod loops;
pub mod nest;
mod order;
pub mod pointer_flow;
mod post_dominators;
mod printers;
mod regions;
mod registry;
mod trees;
mod uniformity;

pub use bits::KnownBits;
pub use cache::Analyses;
pub use frequencies::Frequencies;
pub use loops::{Loop, Loops};
pub use order::Order;
pub use post_dominators::PostDominators;
pub use printers::{block_name, print_divergence, registered, value_name};
pub use regions::{Region, Regions};
pub use registry::{Analysis, RegisteredAnalysis, Subject};
pub use trees::{DomTree, LoopTree};
pub use uniformity::{Uniformity, UserTable};
pub use xllc_ir::{Dominators, Graph};
