//! `xllc-run`: runs one launch of a PTX or GCN kernel.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use xllc_runner::{Error, Launch, Result};

const USAGE: &str = "usage: xllc-run CODE LAUNCH.json

Runs one launch of a GPU kernel on a strict simulator, and prints the count of instructions as JSON.
CODE is PTX text, or an ELF file for GCN (SI or gfx9).";

/// Returns what to print.
fn run(code_path: &Path, launch_path: &Path) -> Result<String> {
    let code = std::fs::read(code_path)
        .map_err(|cause| Error::new(format!("cannot read {}: {cause}", code_path.display())))?;
    let mut launch = Launch::read(launch_path)?;
    let report = xllc_runner::simulate(&code, &mut launch).map_err(|error| error.at(code_path.display()))?;
    launch.write_outputs()?;
    Ok(format!("{{\"instructions\": {}}}", report.instructions))
}

fn command() -> Result<String> {
    let mut paths = Vec::new();
    for word in std::env::args_os().skip(1) {
        match word.to_str() {
            Some("-h" | "--help") => return Ok(USAGE.to_owned()),
            Some("--version") => return Ok(format!("xllc-run {}", env!("CARGO_PKG_VERSION"))),
            Some(flag) if flag.starts_with('-') => {
                return Err(Error::new(format!("unknown flag {flag}\n{USAGE}")));
            }
            _ => paths.push(PathBuf::from(word)),
        }
    }
    match &paths[..] {
        [code, launch] => run(code, launch),
        _ => Err(Error::new(format!("expected two files\n{USAGE}"))),
    }
}

fn main() -> ExitCode {
    let print = |line| writeln!(std::io::stdout(), "{line}").map_err(|cause| Error::new(cause.to_string()));
    match command().and_then(print) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xllc-run: error: {error}");
            ExitCode::FAILURE
        }
    }
}
