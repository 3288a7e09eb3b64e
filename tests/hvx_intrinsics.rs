//! Holds each intrinsic of clang's HVX header, and those of the scalar core that touch memory, against LLVM's code.
//!
//! Those that QEMU's core has are run. For the later ones, qfloat among them, the instructions are compared.

#![cfg(feature = "hexagon")]

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use support::{LLVM_BIN, XLLC, llvm, run, scratch};

const HEADER: &str = "/usr/lib/llvm-22/lib/clang/22/include/hvx_hexagon_protos.h";
const EMULATED: u32 = 67;
const INCLUDES: &str = "#include <hexagon_types.h>\n#include <hvx_hexagon_protos.h>\n#define Word32 int\n#define Word64 long long\n";

struct Intrinsic {
    name: String,
    version: u32,
    result: String,
    /// The type and the name of each.
    parameters: Vec<(String, String)>,
}

impl Intrinsic {
    /// `value` gives the argument of a type at a position. No two immediates are alike, so that a swap shows.
    fn call(&self, value: impl Fn(&str, usize) -> String) -> String {
        let argument = |(index, (ty, name)): (usize, &(String, String))| match name.strip_prefix("Iu") {
            Some(bits) => ((1 << bits.parse::<u32>().unwrap()) - 1).to_string(),
            None => value(ty, index),
        };
        let arguments: Vec<String> = self.parameters.iter().enumerate().map(argument).collect();
        format!("{}({})", self.name, arguments.join(", "))
    }
}

/// Those that give a value. `addressing.c` has the others.
fn intrinsics() -> Vec<Intrinsic> {
    let header = std::fs::read_to_string(HEADER).unwrap();
    let entries: Vec<&str> = header.split("Assembly Syntax:").collect();
    let parse = |pair: &[&str]| {
        let guard = pair[0].rsplit_once("#if __HVX_ARCH__ >= ").map(|(_, rest)| rest[..2].parse().unwrap());
        let prototype = pair[1].split_once("Prototype:")?.1.split_once(')')?.0;
        let (head, parameters) = prototype.split_once('(')?;
        let two_words = |text: &str| {
            let mut words = text.split_whitespace().map(str::to_owned);
            words.next().zip(words.next())
        };
        let ((result, name), parameters) =
            (two_words(head)?, parameters.split(',').filter_map(two_words).collect());
        (result != "void").then_some(Intrinsic { name, version: guard.unwrap_or(60), result, parameters })
    };
    entries.windows(2).filter_map(parse).collect()
}

fn clang(version: u32, folder: &Path) -> Command {
    let mut clang = llvm("clang");
    clang.current_dir(folder).args([
        "--target=hexagon-unknown-linux-musl",
        "-mhvx",
        "-fno-pic",
        "-G0",
        "-O1",
        "-w",
    ]);
    clang
        .args(["-ffreestanding", "-nostdlibinc", &format!("-mv{version}"), "-I"])
        .arg(programs().join("hvx"));
    clang
}

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")
}

/// What a program reports when LLVM compiles it, and when xllc does in each of several ways.
fn reports(source: &Path, folder: &Path) -> (String, Vec<String>) {
    let execute = |tested: &Path| {
        let mut link = clang(EMULATED, folder);
        link.args(["-nostdlib", "-static", "-o", "program", &format!("--ld-path={LLVM_BIN}/ld.lld")]);
        run(link.arg(tested).arg(programs().join("runtime.c")));
        run(Command::new("qemu-hexagon").args(["-cpu", "v67"]).arg(folder.join("program")))
    };
    run(clang(EMULATED, folder).args(["-S", "-emit-llvm", "-o", "tested.ll"]).arg(source));
    let ours = |flags: [&str; 3]| {
        run(Command::new(XLLC).current_dir(folder).arg("tested.ll").args(flags));
        execute(Path::new(flags[2]))
    };
    (execute(source), [["-filetype=obj", "-o", "tested.o"], ["-O0", "-o", "tested.s"]].map(ours).into())
}

#[test]
fn every_emulated_intrinsic_computes_what_it_does_under_llc() {
    let all: Vec<Intrinsic> = intrinsics().into_iter().filter(|each| each.version <= EMULATED).collect();
    assert!(all.len() >= 370, "only {} intrinsics", all.len());
    let argument = |ty: &str, index: usize| match ty {
        "HVX_VectorPred*" => "(HVX_VectorPred *)(out + 256)".to_owned(),
        _ => format!("*({ty} *)({} + {})", ["left", "right"][index % 2], index / 2 * 256),
    };
    let mut source = format!("{INCLUDES}#include \"vectors.h\"\n");
    for (index, each) in all.iter().enumerate() {
        source +=
            &format!("KEPT void f{index}(void) {{ *({} *)out = {}; }}\n", each.result, each.call(argument));
    }
    let calls: String =
        (0..all.len()).map(|index| format!("f{index}(), report_bytes(out, 384);\n")).collect();
    source += &format!("void run(void) {{\nmake_noise();\n{calls}}}\n");
    let folder = scratch("hvx-intrinsics");
    std::fs::write(folder.join("intrinsics.c"), source).unwrap();

    let (expected, ours) = reports(&folder.join("intrinsics.c"), &folder);
    for found in ours {
        assert_eq!([expected.lines().count(), found.lines().count()], [all.len(); 2]);
        let first_wrong = expected.lines().zip(found.lines()).position(|(one, other)| one != other);
        assert_eq!(first_wrong.map(|index| &all[index].name), None);
    }
}

#[test]
fn intrinsics_that_touch_memory_do_what_they_do_under_llc() {
    let (expected, ours) = reports(&programs().join("hvx/addressing.c"), &scratch("hvx-addressing"));
    assert_eq!(expected.lines().count(), 20);
    ours.iter().for_each(|found| assert_eq!(*found, expected));
}

/// The arguments arrive in the same registers under both compilers, so the operands' order shows.
#[test]
fn every_later_intrinsic_is_the_instruction_that_llc_makes() {
    let all: Vec<Intrinsic> = intrinsics().into_iter().filter(|each| each.version > EMULATED).collect();
    assert!(all.len() >= 140, "only {} intrinsics", all.len());
    let mut source = INCLUDES.to_owned();
    for (index, each) in all.iter().enumerate() {
        let parameters = each.parameters.iter().enumerate().map(|(index, (ty, _))| format!("{ty} a{index}"));
        let (parameters, call) =
            (parameters.collect::<Vec<_>>().join(", "), each.call(|_, index| format!("a{index}")));
        source += &format!("{} f{index}({parameters}) {{ return {call}; }}\n", each.result);
    }
    let folder = scratch("hvx-later-intrinsics");
    std::fs::write(folder.join("intrinsics.c"), source).unwrap();
    let flags = ["-mhvx-ieee-fp", "-fomit-frame-pointer", "intrinsics.c"];
    run(clang(81, &folder).args(flags).args(["-c", "-o", "theirs.o"]));
    run(clang(81, &folder).args(flags).args(["-S", "-emit-llvm", "-o", "tested.ll"]));
    run(Command::new(XLLC).current_dir(&folder).args(["-filetype=obj", "tested.ll", "-o", "ours.o"]));

    // For each function, its vector instructions, less moves. Which register a result or a mask takes is the allocator's affair.
    let instructions = |object: &str| -> Vec<Vec<String>> {
        let listing =
            run(llvm("llvm-objdump").current_dir(&folder).args(["-d", "--no-show-raw-insn", object]));
        let plain = |line: &str| {
            let (result, operation) =
                line.split_once('\t')?.1.trim_matches(['{', '}', ' ', '\t']).split_once("= ")?;
            let result: String = result.chars().filter(|letter| !letter.is_ascii_digit()).collect();
            let is_glue = !operation.contains('v')
                || operation.starts_with("vand(")
                || !line.contains('.') && !line.contains('(');
            (!is_glue).then(|| format!("{result}= {operation}"))
        };
        listing.split(">:\n").skip(1).map(|function| function.lines().filter_map(plain).collect()).collect()
    };
    let (theirs, ours) = (instructions("theirs.o"), instructions("ours.o"));
    assert_eq!([theirs.len(), ours.len()], [all.len(); 2]);
    for ((intrinsic, theirs), ours) in all.iter().zip(theirs).zip(ours) {
        assert_eq!(theirs.len(), 1, "{}: {theirs:?}", intrinsic.name);
        assert_eq!(ours, theirs, "{}", intrinsic.name);
    }
}
