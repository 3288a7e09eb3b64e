//! The programs `xllc` and `xllc-opt`. Not part of the library's API: it is public only for `src/bin`,
//! the Python package, the tests and the benchmarks.

mod arguments;
mod files;
mod flags;
mod heap;
mod llc;
mod opt;
mod untargeted;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

pub use heap::Heap;
pub use llc::{stage_times, xllc};
pub use opt::xllc_opt;

/// A message for the user, ready to print.
pub type Failure = String;

/// Runs a program on the process's arguments, and ends with status 1 if it fails.
pub fn main(program: fn(Vec<OsString>) -> Result<(), Failure>) -> ExitCode {
    run(program, std::env::args_os().skip(1).collect())
}

pub fn run(program: fn(Vec<OsString>) -> Result<(), Failure>, arguments: Vec<OsString>) -> ExitCode {
    // A panic is caught and reported with its pass and function; the usual report helps only in debugging.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|_| {}));
    }
    match program(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            report(&format!("{failure}\n"));
            ExitCode::FAILURE
        }
    }
}

/// Writes to standard error, which may be closed.
fn report(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn failure(message: impl std::fmt::Display) -> Failure {
    format!("error: {message}")
}
