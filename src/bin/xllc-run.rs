//! `xllc-run`: runs one launch of a PTX or GCN kernel.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use xllc_runner::{CUDA_DRIVER, Error, Launch, Result, run_on_device, simulate};

const USAGE: &str = "usage: xllc-run [--device] CODE LAUNCH.json

Runs one launch of a GPU kernel on a strict simulator, and prints the count of instructions as JSON.
CODE is PTX text, or an ELF file for GCN (SI or gfx9).

  --device    run PTX on the first NVIDIA GPU instead; XLLC_CUDA_DRIVER may name the driver's library";

/// Returns what to print.
fn run(code_path: &Path, launch_path: &Path, on_device: bool) -> Result<String> {
    let code = std::fs::read(code_path)
        .map_err(|cause| Error::new(format!("cannot read {}: {cause}", code_path.display())))?;
    let mut launch = Launch::read(launch_path)?;
    let summary = if on_device {
        let driver = std::env::var_os("XLLC_CUDA_DRIVER").unwrap_or_else(|| OsString::from(CUDA_DRIVER));
        format!("{{\"device\": {:?}}}", run_on_device(&code, &mut launch, &driver)?)
    } else {
        let report = simulate(&code, &mut launch).map_err(|error| error.at(code_path.display()))?;
        format!("{{\"instructions\": {}}}", report.instructions)
    };
    launch.write_outputs()?;
    Ok(summary)
}

fn command() -> Result<String> {
    let (mut paths, mut on_device) = (Vec::new(), false);
    for word in std::env::args_os().skip(1) {
        match word.to_str() {
            Some("-h" | "--help") => return Ok(USAGE.to_owned()),
            Some("--version") => return Ok(format!("xllc-run {}", env!("CARGO_PKG_VERSION"))),
            Some("--device") => on_device = true,
            Some(flag) if flag.starts_with('-') => {
                return Err(Error::new(format!("unknown flag {flag}\n{USAGE}")));
            }
            _ => paths.push(PathBuf::from(word)),
        }
    }
    match &paths[..] {
        [code, launch] => run(code, launch, on_device),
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
