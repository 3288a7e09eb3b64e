//! Runs a few seeds of the random IR in `tests/random_ir` on each target. `scripts/random-ir` runs more.

mod support;

use std::path::Path;
use std::process::Command;

use support::{XLLC, run, scratch};

/// Each target has seeds of its own, so that together they see more of the generator.
fn check(target: &str, first_seed: u32) {
    let mut python = Command::new("python3");
    python.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests"));
    python.args(["-m", "random_ir", &format!("{first_seed}-{}", first_seed + 3), target]);
    python.arg("--programs").arg(Path::new(XLLC).parent().unwrap());
    python.arg("--scratch").arg(scratch(&format!("random-ir-{target}")));
    assert_eq!(run(&mut python), "0 of 4 modules failed\n");
}

#[test]
#[cfg(feature = "arm")]
fn arm() {
    check("arm", 1);
}

#[test]
#[cfg(feature = "arm")]
fn neon() {
    check("neon", 73);
}

#[test]
#[cfg(feature = "amdgcn")]
fn cdna() {
    check("cdna", 61);
}

#[test]
#[cfg(feature = "amdgcn")]
fn rdna() {
    check("rdna", 65);
}

#[test]
#[cfg(feature = "amdgcn")]
fn rdna4() {
    check("rdna4", 69);
}

#[test]
#[cfg(feature = "amdgcn")]
fn gfx9() {
    check("gfx9", 5);
}

#[test]
#[cfg(feature = "hexagon")]
fn hexagon() {
    check("hexagon", 9);
}

#[test]
#[cfg(feature = "hexagon")]
fn hvx() {
    check("hvx", 41);
}

#[test]
#[cfg(feature = "nvptx")]
fn ptx() {
    check("ptx", 13);
}

#[test]
#[cfg(feature = "amdgcn")]
fn si() {
    check("si", 17);
}

#[test]
#[cfg(feature = "x86")]
fn x86() {
    check("x86", 21);
}

#[test]
#[cfg(feature = "x86")]
fn avx2() {
    check("avx2", 61);
}
