//! Runs each scalar Hexagon intrinsic that xllc has for v67, QEMU's core, and compares its results with those of `llc`'s code.
//!
//! The intrinsics and their signatures come from clang's header, so they share nothing with xllc's table.

#![cfg(feature = "hexagon")]

mod support;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use support::{LLVM_BIN, XLLC, llvm, run, scratch};

const HEADER: &str = "/usr/lib/llvm-22/lib/clang/22/include/hexagon_protos.h";
const TARGET: [&str; 2] = ["-mtriple=hexagon-unknown-linux-musl", "-mcpu=hexagonv67"];
/// How many times the driver calls each.
const CALLS: usize = 24;

struct Intrinsic {
    name: String,
    /// A function from four `i64`s to one.
    definition: String,
}

fn ir_type(c_type: &str) -> Option<&'static str> {
    match c_type {
        "Word32" | "UWord32" | "Byte" => Some("i32"),
        "Word64" | "UWord64" => Some("i64"),
        "Float32" => Some("float"),
        "Float64" => Some("double"),
        _ => None,
    }
}

/// The operand for a parameter such as `Word32 Rs` or `Word32 Iu5_2`. No two are alike, so that a swap shows.
fn argument(parameter: &str, syntax: &str, index: usize, code: &mut String) -> Option<String> {
    let (c_type, name) = parameter.trim().split_once(' ')?;
    let ty = ir_type(c_type)?;
    if let Some(field) = name.strip_prefix('I') {
        let (_, after) = syntax.split_once(&format!("#{}", field.split('_').next()?))?;
        let scale = after.strip_prefix(':').and_then(|rest| rest.get(..1)?.parse().ok()).unwrap_or(0);
        let bits: u32 = field[1..].split('_').next()?.parse().ok()?;
        let number = (2 * index as u32 + 3) % (1 << (bits - 1).clamp(1, 8));
        return Some(format!("{ty} {}", number << scale));
    }
    let integer = if matches!(ty, "i32" | "float") { "i32" } else { "i64" };
    let narrow = if integer == "i32" { "trunc" } else { "bitcast" };
    writeln!(code, "%n{index} = {narrow} i64 %a{index} to {integer}").unwrap();
    writeln!(code, "%v{index} = bitcast {integer} %n{index} to {ty}").unwrap();
    Some(format!("{ty} %v{index}"))
}

fn parse(entry: &str) -> Option<Intrinsic> {
    let after = |mark: &str| entry.split_once(mark)?.1.lines().next().map(str::trim);
    let (syntax, name) = (entry.lines().next()?, after("__builtin_HEXAGON_")?.split('(').next()?);
    let (result, rest) = after("C Intrinsic Prototype:")?.split_once(' ')?;
    let (result, parameters) = (ir_type(result)?, rest.split_once('(')?.1.strip_suffix(')')?);
    let mut code = String::new();
    let arguments =
        parameters.split(',').enumerate().map(|(index, each)| argument(each, syntax, index, &mut code));
    let arguments = arguments.collect::<Option<Vec<_>>>()?.join(", ");
    let (integer, widen) =
        if matches!(result, "i32" | "float") { ("i32", "zext") } else { ("i64", "bitcast") };
    let definition = format!(
        "define i64 @{name}(i64 %a0, i64 %a1, i64 %a2, i64 %a3) {{\n{code}\
         %r = call {result} @llvm.hexagon.{}({arguments})\n%b = bitcast {result} %r to {integer}\n\
         %w = {widen} {integer} %b to i64\nret i64 %w\n}}\n",
        name.replace('_', ".")
    );
    Some(Intrinsic { name: name.to_owned(), definition })
}

/// Only an intrinsic that xllc says that it lacks is left out.
fn is_supported(intrinsic: &Intrinsic) -> bool {
    let options = xllc::Options::new().triple("hexagon").cpu("hexagonv67");
    let Err(error) = xllc::compile(intrinsic.definition.as_bytes(), &options) else { return true };
    assert!(
        ["is not supported", "needs -mcpu"].iter().any(|reason| error.message().contains(reason)),
        "{error}"
    );
    false
}

#[test]
fn every_intrinsic_computes_what_it_does_under_llc() {
    let header = std::fs::read_to_string(HEADER).unwrap();
    let intrinsics: Vec<Intrinsic> =
        header.split("Assembly Syntax:").filter_map(parse).filter(is_supported).collect();
    assert!(intrinsics.len() >= 780, "only {} intrinsics", intrinsics.len());

    let folder = scratch("hexagon-intrinsics");
    let mut module: String = intrinsics.iter().map(|each| &*each.definition).collect();
    let table: String = intrinsics.iter().map(|each| format!("ptr @{}, ", each.name)).collect();
    writeln!(module, "@intrinsics = constant [{} x ptr] [{table}ptr null]", intrinsics.len() + 1).unwrap();
    std::fs::write(folder.join("intrinsics.ll"), module).unwrap();

    let results = |mut compiler: Command| {
        run(compiler.current_dir(&folder).args(TARGET).args([
            "-filetype=obj",
            "intrinsics.ll",
            "-o",
            "tested.o",
        ]));
        let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
        run(llvm("clang")
            .current_dir(&folder)
            .args(["--target=hexagon-unknown-linux-musl", "-mv67", "-fno-pic", "-G0", "-nostdlibinc", "-O1"])
            .args([
                "-fno-builtin",
                "-nostdlib",
                "-static",
                &format!("-DCALLS={CALLS}"),
                "tested.o",
                "-o",
                "program",
            ])
            .arg(format!("--ld-path={LLVM_BIN}/ld.lld"))
            .args([programs.join("intrinsics.c"), programs.join("runtime.c")]));
        run(Command::new("qemu-hexagon").args(["-cpu", "v67"]).arg(folder.join("program")))
    };
    let mut llc = llvm("llc");
    llc.arg("-hexagon-small-data-threshold=0");
    let (expected, found) = (results(llc), results(Command::new(XLLC)));
    assert_eq!([expected.lines().count(), found.lines().count()], [CALLS * intrinsics.len(); 2]);
    let differences =
        expected.lines().zip(found.lines()).enumerate().filter(|(_, (one, other))| one != other);
    let mut wrong: Vec<&str> = differences.map(|(line, _)| &*intrinsics[line / CALLS].name).collect();
    wrong.dedup();
    assert_eq!(wrong, [""; 0]);
}
