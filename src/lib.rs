//! Compiles LLVM IR to machine code, as `llc` does, with no LLVM inside.
//!
//! ```
//! let ir = b"define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n";
//! let options = xllc::Options::new().triple("hexagon-unknown-linux-musl");
//! let assembly = xllc::compile(ir, &options)?.into_bytes();
//! assert!(String::from_utf8_lossy(&assembly).contains("twice:"));
//! # Ok::<(), xllc::Error>(())
//! ```
//!
//! There is no global state, so any number of threads may compile at once. Bad input, and a bug in the
//! compiler too, comes back as an [`Error`]. The `xllc-*` crates under this one are internal.

mod compile;
mod error;
mod options;
mod outlining;
mod parallel;
#[doc(hidden)]
pub mod programs;
mod registry;

pub use compile::{Output, compile};
pub use error::Error;
pub use options::{FileType, OptLevel, Options, RelocationModel};
