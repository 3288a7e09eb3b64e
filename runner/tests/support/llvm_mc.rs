//! LLVM's assembler, the oracle for GCN's encodings.

use std::process::{Command, Output};

/// Runs `llvm-mc-22`, or the program that `LLVM_MC` names, on `source`.
pub fn llvm_mc(cpu: &str, flag: &str, source: &str) -> Output {
    let program = std::env::var("LLVM_MC").unwrap_or("llvm-mc-22".into());
    let triple = if cpu == "tahiti" { "amdgcn-mesa-mesa3d" } else { "amdgcn-amd-amdhsa" };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    Command::new(&program)
        .args([&format!("-triple={triple}"), &format!("-mcpu={cpu}"), flag, "-o", "-"])
        .arg(file.path())
        .output()
        .unwrap_or_else(|cause| panic!("these tests need {program} (or set LLVM_MC): {cause}"))
}
