//! Reads an IR file, text or bitcode, and prints it as text.

use std::io::Write;
use std::process::ExitCode;

use xllc_ir::reader::{ReadOptions, read};

fn main() -> std::io::Result<ExitCode> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "/dev/stdin".into());
    let source = std::fs::read(&path)?;
    match read(&source, &ReadOptions { keep_names: true, ..ReadOptions::default() }) {
        Ok(unit) => {
            std::io::stdout().write_all(&xllc_ir::print::print_unit(&unit)).map(|()| ExitCode::SUCCESS)
        }
        Err(error) => {
            eprint!("{}", error.render(&path, &source));
            Ok(ExitCode::FAILURE)
        }
    }
}
