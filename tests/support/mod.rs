//! What the integration tests share: the oracles, scratch folders, and running commands.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::path::{Path, PathBuf};
use std::process::Command;

pub const XLLC: &str = env!("CARGO_BIN_EXE_xllc");
pub const LLVM_BIN: &str = "/usr/lib/llvm-22/bin";

/// One of LLVM 22's programs; `scripts/test` installs them.
pub fn llvm(tool: &str) -> Command {
    let path = Path::new(LLVM_BIN).join(tool);
    assert!(path.exists(), "{} is missing: run scripts/test", path.display());
    Command::new(path)
}

/// An empty folder under the build's own.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.replace(['/', ':'], "-"));
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// The standard output of a command that must succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?} ended with {}\n{stdout}{stderr}", output.status);
    stdout
}
