//! Generators of loop code, in the manner of Polly's: counted loops, versions of a region, parallel loops and kernels.
//!
//! Code is added at a *site*, a reachable block that ends in a jump. What a generator makes runs between the site's
//! instructions and its old successor, and it hands back further sites. Each takes the analyses that its edit affects,
//! leaves them as a fresh computation would find them, and knows nothing of the pipeline.

mod check;
mod counted;
mod environment;
mod frame;
mod kernel;
mod outline;
mod runtime;
mod sites;
mod threads;
mod version;

pub use check::Evaluator;
pub use counted::{CountedLoop, Guard, NewLoop, create_loop};
pub use environment::{DEFAULT_FLOAT_MODE, FirstProcess, float_mode};
pub use kernel::{Device, Kernel, Launch, MOST_DIMENSIONS, Transfer, kernel_refusal};
pub use outline::{Dimension, Recurrence};
pub use runtime::{GENERATED, Runtime, declare, forget_promises};
pub use sites::{Conditional, at_site, create_if, editable_analyses, extend};
pub use threads::{OPENMP_FUNCTIONS, create_parallel_loop};
pub use version::{Merge, Version, version_region};
