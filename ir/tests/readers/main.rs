//! The readers, the verifier and the printer, with LLVM as the oracle.

mod bitcode;
mod damaged_bitcode;
mod errors;
mod legalised;
mod metadata;
mod properties;
mod round_trip;

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_ir::reader::{ReadOptions, read};
use xllc_ir::{Unit, print};

const SAMPLES: [&str; 4] = [
    include_str!("samples/globals.ll"),
    include_str!("samples/instructions.ll"),
    include_str!("samples/exceptions.ll"),
    include_str!("samples/debug.ll"),
];

fn try_read(source: impl AsRef<[u8]>) -> Result<Unit, String> {
    let (source, options) = (source.as_ref(), ReadOptions { keep_names: true, ..ReadOptions::default() });
    read(source, &options).map_err(|error| error.render("in.ll", source))
}

fn unit(source: &str) -> Unit {
    try_read(source).unwrap_or_else(|error| panic!("{error}"))
}

fn printed(unit: &Unit) -> String {
    String::from_utf8(print::print_unit(unit)).unwrap()
}

/// What a tool makes of its standard input; or its complaint.
fn filter(command_line: &str, input: &[u8]) -> Result<Vec<u8>, String> {
    let mut words = command_line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("the tests need {command_line}: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    if !output.status.success() || !output.stderr.is_empty() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(output.stdout)
}

/// The module as LLVM prints it, without comments; or LLVM's complaint.
fn opt(source: &str) -> Result<String, String> {
    let text = String::from_utf8(filter("opt-22 -passes=verify -S", source.as_bytes())?).unwrap();
    Ok(text.lines().map(|line| format!("{}\n", line.split("; ").next().unwrap().trim_end())).collect())
}

fn accepted(source: &str) -> String {
    opt(source).unwrap_or_else(|error| panic!("{error}\n{source}"))
}
