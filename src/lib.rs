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
//! [`compile`] takes text or bitcode, and [`build`] makes a module without either. There is no global state,
//! so any number of threads may compile at once. Bad input, and a bug in the compiler too, comes back as an
//! [`Error`]. The `xllc-*` crates under this one are internal.

#![warn(missing_docs)]

mod batch;
pub mod build;
mod compile;
mod error;
mod html;
mod options;
mod outlining;
mod output;
mod overrides;
mod parallel;
#[doc(hidden)]
pub mod programs;
mod registry;
mod source;

pub use compile::compile;
pub use error::Error;
pub use options::{FileType, OptLevel, Options, RelocationModel};
pub use output::{Kernel, Output};
