//! Links `xllc` at a fixed address, statically where the C library allows it, and with the code that a short
//! compilation runs side by side. Loading, relocating and mapping would otherwise take a quarter of its time.

use std::env::var;
use std::path::{Path, PathBuf};
use std::process::Command;

/// rustc names the shared libraries whatever else it is told, so linker scripts of those names lead to the archives.
const STAND_INS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(libc.a libgcc_eh.a libgcc.a)"),
    ("libm.so", "INPUT(libm.a)"),
    ("libgcc_s.so", "INPUT(libgcc_eh.a)"),
];

const HOT_FUNCTIONS: &str = include_str!("src/bin/hot-functions.txt");

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, wanted: &str| var(key).is_ok_and(|value| value == wanted);
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        let folder = PathBuf::from(var("OUT_DIR").expect("cargo's folder for output"));
        let flags = static_flags(&folder).unwrap_or_else(|| vec!["-no-pie".to_owned()]);
        flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bin=xllc={flag}"));
    }
}

/// A name ends with a hash that another toolchain changes, so those that differ only in it come next.
fn ordering_script() -> String {
    let names = HOT_FUNCTIONS.lines().filter(|line| !line.starts_with('#'));
    let mut stems: Vec<&str> = names.clone().filter_map(|name| Some(name.rsplit_once("17h")?.0)).collect();
    stems.dedup();
    let patterns = names.map(str::to_owned).chain(stems.iter().map(|stem| format!("{stem}17h*")));
    let rules: String = patterns.map(|each| format!("*(.text.{each} .text.unlikely.{each})\n")).collect();
    format!("SECTIONS {{ .text.hot : {{\n{rules}}} }} INSERT AFTER .text;\n")
}

/// The linker's flags, if a program that is linked with them runs here and catches a panic on a thread.
fn static_flags(folder: &Path) -> Option<Vec<String>> {
    // Other flags may ask for a sanitiser or another linker, and another target's programs do not run.
    let is_plain =
        var("HOST") == var("TARGET") && var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|all| all.is_empty());
    if !is_plain || var("RUSTC_LINKER").is_ok() {
        return None;
    }
    let (scripts, source, probe) = (folder.join("static"), folder.join("probe.rs"), folder.join("probe"));
    std::fs::create_dir_all(&scripts).ok()?;
    STAND_INS.iter().try_for_each(|(name, script)| std::fs::write(scripts.join(name), script)).ok()?;
    let order = folder.join("order.ld");
    std::fs::write(&order, ordering_script()).ok()?;
    let mut flags = ["-no-pie", "-static"].map(str::to_owned).to_vec();
    flags.extend([format!("-L{}", scripts.to_str()?), format!("-T{}", order.to_str()?)]);
    std::fs::write(&source, "fn main() { assert!(std::thread::spawn(|| panic!()).join().is_err()) }").ok()?;
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    let mut rustc = Command::new(var("RUSTC").ok()?);
    rustc.args(flags.iter().map(|flag| format!("-Clink-arg={flag}"))).arg(&source).arg("-o").arg(&probe);
    (succeeds(&mut rustc) && succeeds(&mut Command::new(&probe))).then_some(flags)
}
