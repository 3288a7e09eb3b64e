//! Runs the `RUN:` lines of every file under `tests/filecheck`, as LLVM's `lit` does.
//!
//! `%s` is the file and `%t` a scratch path. `xllc`, `xllc-opt`, `FileCheck`, `not` and the rest of LLVM 22
//! are on the path, and a line that ends in `\` goes on in the next.
//!
//! A line that ends in `| exactly NAME` must print just what the file's `; NAME:` lines hold. With `XLLC_BLESS=1` in the
//! environment, those lines are rewritten instead, at the end of the file.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn check(file: &Path, name: &str) -> Result<(), Failed> {
    let text = std::fs::read_to_string(file)?;
    let lines: String =
        text.lines().filter_map(|line| Some(format!("{}\n", line.split_once("RUN:")?.1))).collect();
    if lines.is_empty() {
        return Err("the file has no RUN line".into());
    }
    let scratch = support::scratch(name).join("t");
    let programs = Path::new(support::XLLC).parent().unwrap().display();
    let path = format!("{programs}:{}:{}", support::LLVM_BIN, std::env::var("PATH")?);
    for line in lines.replace("\\\n", " ").lines() {
        let line = line
            .replace("%s", &format!("'{}'", file.display()))
            .replace("%t", &format!("'{}'", scratch.display()));
        let (command, prefix) = line.rsplit_once("| exactly ").unzip();
        let mut shell = Command::new("bash");
        let output =
            shell.args(["-o", "pipefail", "-c", command.unwrap_or(&line)]).env("PATH", &path).output()?;
        if !output.status.success() {
            return Err(format!("{line}\n{}", String::from_utf8_lossy(&output.stderr)).into());
        }
        if let Some(prefix) = prefix {
            compare_or_bless(file, prefix.trim(), &String::from_utf8(output.stdout)?)?;
        }
    }
    Ok(())
}

fn compare_or_bless(file: &Path, prefix: &str, output: &str) -> Result<(), Failed> {
    let text = std::fs::read_to_string(file)?;
    let mark = format!("; {prefix}:");
    let (expected, rest): (Vec<&str>, Vec<&str>) = text.lines().partition(|line| line.starts_with(&mark));
    let marked = |line: &str| format!("{mark} {}", line.replace('\t', " ")).trim_end().to_owned();
    let actual: Vec<String> = output.lines().map(marked).collect();
    if actual == expected {
        return Ok(());
    }
    if std::env::var_os("XLLC_BLESS").is_some() {
        return Ok(std::fs::write(
            file,
            format!("{}\n\n{}\n", rest.join("\n").trim_end(), actual.join("\n")),
        )?);
    }
    let same = actual.iter().zip(&expected).take_while(|(one, other)| one == other).count();
    let wanted = expected.get(same).copied().unwrap_or("the end");
    let got = actual.get(same).map_or("the end", String::as_str);
    Err(format!(
        "line {} of the output differs\nwanted {wanted}\n   got {got}\nXLLC_BLESS=1 accepts it",
        same + 1
    )
    .into())
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/filecheck");
    let trial = |file: PathBuf| {
        let name = file.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name.clone(), move || check(&file, &name))
    };
    libtest_mimic::run(&Arguments::from_args(), files(&root).into_iter().map(trial).collect()).exit();
}
