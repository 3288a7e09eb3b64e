//! Input and output, where `-` is the standard stream.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::{Failure, failure};

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The one input that the command line names, or `-`.
pub fn only_input(mut files: Vec<PathBuf>) -> Result<PathBuf, Failure> {
    if let [first, second, ..] = &files[..] {
        return Err(failure(format!(
            "only one input is allowed, and there are {} and {}",
            first.display(),
            second.display()
        )));
    }
    Ok(files.pop().unwrap_or_else(|| "-".into()))
}

pub fn display_name(path: &Path) -> String {
    if is_standard(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let outcome = if is_standard(path) {
        std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    outcome.map_err(|error| failure(format!("cannot read {}: {error}", display_name(path))))
}

/// A regular file is replaced whole or not at all; a pipe or a device is written to.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let outcome = match std::fs::metadata(path) {
        _ if is_standard(path) => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
        Ok(existing) if !existing.is_file() => std::fs::write(path, bytes),
        // Through a symbolic link, it is the file behind it that is replaced.
        Ok(_) => std::fs::canonicalize(path).and_then(|path| replace(&path, bytes)),
        Err(_) => replace(path, bytes),
    };
    outcome.map_err(|error| failure(format!("cannot write {}: {error}", path.display())))
}

fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let draft = path.with_file_name(format!(".xllc-{}.tmp", std::process::id()));
    let outcome = std::fs::write(&draft, bytes).and_then(|()| std::fs::rename(&draft, path));
    if outcome.is_err() {
        let _ = std::fs::remove_file(&draft);
    }
    outcome
}
