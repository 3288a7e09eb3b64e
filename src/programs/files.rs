//! Input and output, where `-` is the standard stream.

use std::fs::{File, Permissions};
use std::io::{ErrorKind, Read, Write};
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
    let outcome = if is_standard(path) { read_standard_input() } else { std::fs::read(path) };
    outcome.map_err(|error| failure(format!("cannot read {}: {error}", display_name(path))))
}

fn read_standard_input() -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A regular file is replaced whole or not at all; a pipe or a device is written to.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    // `/dev/stdout` and its like may lead to a regular file, which its opener still holds.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|each| path.starts_with(each));
    let outcome = match std::fs::metadata(path) {
        _ if is_standard(path) => std::io::stdout().write_all(bytes).and_then(|()| std::io::stdout().flush()),
        Ok(existing) if is_descriptor || !existing.is_file() => {
            File::options().append(true).open(path).and_then(|mut file| file.write_all(bytes))
        }
        // Through a symbolic link, it is the file behind it that is replaced, or made.
        Ok(existing) => {
            std::fs::canonicalize(path).and_then(|path| replace(&path, bytes, Some(existing.permissions())))
        }
        Err(_) if path.is_symlink() => std::fs::write(path, bytes),
        Err(_) => replace(path, bytes, None),
    };
    outcome.map_err(|error| failure(format!("cannot write {}: {error}", path.display())))
}

/// Processes in different containers can have one id, so a name that is taken is passed over.
fn create_draft(beside: &Path) -> std::io::Result<(PathBuf, File)> {
    let mut attempt = 0u64;
    loop {
        let path = beside.with_file_name(format!(".xllc-{}-{attempt}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => attempt += 1,
            outcome => return outcome.map(|file| (path, file)),
        }
    }
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> std::io::Result<()> {
    let (draft, mut file) = match create_draft(path) {
        // A build system may allow writing the output, but nothing else in its folder.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return std::fs::write(path, bytes),
        outcome => outcome?,
    };
    // Some file systems have no permissions to keep.
    let _ = permissions.map(|permissions| file.set_permissions(permissions));
    let outcome = file.write_all(bytes).and_then(|()| std::fs::rename(&draft, path));
    if outcome.is_err() {
        let _ = std::fs::remove_file(&draft);
    }
    outcome
}
