//! The DWARF is well formed, the same from every form of input and output, and leaves the code alone.

use std::path::Path;
use std::process::Command;

use crate::support::{llvm, run, scratch};
use crate::{ARM, HEXAGON, Machine, THUMB, X86, source, xllc};

fn code(object: &Path) -> Vec<String> {
    run(llvm("llvm-objdump").arg("-d").arg(object)).lines().skip(2).map(String::from).collect()
}

/// The entries and the rows of lines, without the offsets that depend on how they are encoded.
fn meaning(object: &Path) -> Vec<String> {
    run(llvm("llvm-dwarfdump").args(["--verify", "--quiet"]).arg(object));
    let entries = run(llvm("llvm-dwarfdump").arg("--debug-info").arg(object));
    let is_kept =
        |line: &&str| (line.contains("DW_") || line.contains("[0x")) && !line.contains("DW_OP_addr ");
    let plain = |line: &str| {
        let line = if line.starts_with("0x") { &line[11..] } else { line };
        // A reference and a list start with their offset.
        match line.split_once("(0x") {
            Some((name, rest)) if !name.contains("_pc") => format!("{name}{}", rest.get(8..).unwrap_or(rest)),
            _ => line.to_owned(),
        }
    };
    let from_unit = entries.lines().filter(is_kept).skip_while(|line| !line.contains("DW_TAG_"));
    let after_unit = from_unit.skip(1).skip_while(|line| !line.contains("DW_TAG_"));
    let lines = run(llvm("llvm-dwarfdump").arg("--debug-line").arg(object));
    let rows = lines.lines().filter(|line| line.starts_with("0x") && !line.contains("end_sequence"));
    after_unit
        .map(plain)
        .chain(rows.map(|row| row.split_whitespace().take(4).collect::<Vec<_>>().join(" ")))
        .collect()
}

fn check(machine: &Machine) {
    for (name, version) in
        [("control.c", "-gdwarf-5"), ("calls.c", "-gdwarf-4"), ("debug/classes.cpp", "-gdwarf-5")]
    {
        let folder = scratch(&format!("debug-form-{}-{name}", machine.name));
        let ir = machine.clang(&[version, "-O2", "-S", "-emit-llvm"], &source(name), folder.join("full.ll"));
        let (bare, bitcode) = (folder.join("bare.ll"), folder.join("full.bc"));
        run(llvm("opt").args(["-strip-debug", "-S"]).arg(&ir).arg("-o").arg(&bare));
        run(llvm("llvm-as").arg(&ir).arg("-o").arg(&bitcode));
        for level in ["-O0", "-O2"] {
            let object = xllc(&[level], &ir, folder.join("full.o"));
            assert_eq!(
                code(&object),
                code(&xllc(&[level], &bare, folder.join("bare.o"))),
                "{name} at {level}"
            );
        }

        let object = folder.join("full.o");
        let expected = meaning(&object);
        assert!(
            expected.iter().any(|line| line.contains("DW_OP_reg")),
            "{name} has no variable in a register"
        );
        let header = run(llvm("llvm-dwarfdump").arg("--debug-info").arg(&object));
        assert!(header.contains(&format!("version = 0x000{}", &version[8..])), "{name} is not in {version}");
        assert_eq!(
            meaning(&xllc(&["-threads=2"], &bitcode, folder.join("bitcode.o"))),
            expected,
            "{name} as bitcode"
        );
        // An assembler may choose other encodings, and so other addresses.
        let assembled =
            machine.clang(&["-c"], &xllc(&[], &ir, folder.join("full.s")), folder.join("assembled.o"));
        let (theirs, is_alike) = (meaning(&assembled), code(&assembled) == code(&object));
        let tags = |lines: &[String]| {
            lines.iter().filter(|line| line.contains("DW_TAG_")).cloned().collect::<Vec<_>>()
        };
        assert_eq!(tags(&theirs), tags(&expected), "{name} as assembly");
        let difference = theirs.iter().zip(&expected).find(|(theirs, ours)| theirs != ours);
        assert!(!is_alike || theirs == expected, "{name} as assembly: {difference:?}");
        let frames = run(llvm("llvm-dwarfdump").arg("--debug-frame").arg(&object)).matches(" FDE ").count();
        let text = std::fs::read_to_string(&ir).unwrap();
        let described =
            text.lines().filter(|line| line.starts_with("define ") && line.contains("!dbg")).count();
        assert!(frames >= described, "{name} has {frames} frames for {described} functions");
    }
}

#[test]
fn on_x86() {
    check(&X86);
}

#[test]
fn on_arm() {
    check(&ARM);
}

#[test]
fn on_thumb() {
    check(&THUMB);
}

#[test]
fn on_hexagon() {
    check(&HEXAGON);
}

#[test]
fn the_calls_of_older_files_are_records_too() {
    let (folder, text) = (scratch("debug-calls"), source("debug/older.ll"));
    let bitcode = folder.join("older.bc");
    run(Command::new("llvm-as-14").arg("-opaque-pointers").arg(&text).arg("-o").arg(&bitcode));
    for input in [text, bitcode] {
        let said = meaning(&xllc(&[], &input, folder.join("older.o"))).join("\n");
        for location in [
            "DW_OP_reg5 RDI",
            "DW_OP_fbreg",
            "DW_OP_breg5 RDI+0, DW_OP_breg4 RSI+0, DW_OP_mul, DW_OP_stack_value",
        ] {
            assert!(said.contains(location), "no `{location}` in {said}");
        }
    }
}

#[test]
fn the_flag_overrides_the_version_of_the_module() {
    let folder = scratch("debug-version");
    for version in [4, 5] {
        let object =
            xllc(&[&format!("-dwarf-version={version}")], &source("debug/older.ll"), folder.join("older.o"));
        let header = run(llvm("llvm-dwarfdump").arg("--debug-info").arg(object));
        assert!(header.contains(&format!("version = 0x000{version}")), "{header}");
    }
}

#[test]
fn gpus_name_inlined_calls() {
    let (folder, input) = (scratch("debug-gpus"), source("debug/inlined.ll"));
    for output in ["amd.o", "amd.s"] {
        let mut object = xllc(&["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"], &input, folder.join(output));
        if output == "amd.s" {
            let assembly = std::mem::replace(&mut object, folder.join("assembled.o"));
            let mut assembler = llvm("llvm-mc");
            run(assembler
                .args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-filetype=obj", "-o"])
                .arg(&object)
                .arg(assembly));
        }
        let said = meaning(&object).join("\n");
        assert_eq!(said.matches("DW_TAG_inlined_subroutine").count(), 2, "{said}");
        assert!(said.contains("DW_AT_call_line\t(21)") && said.contains("DW_AT_call_line\t(11)"), "{said}");
    }
    let ptx = xllc(
        &["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_80", "-mattr=+ptx80"],
        &input,
        folder.join("inlined.ptx"),
    );
    let text = std::fs::read_to_string(&ptx).unwrap();
    let calls: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once("inlined_at ")?.1)).collect();
    assert_eq!(calls, ["1 21 3", "1 11 3"], "{text}");
    run(Command::new("ptxas")
        .args(["-arch=sm_80", "-lineinfo", "-c", "-o"])
        .arg(folder.join("inlined.cubin"))
        .arg(ptx));
}
