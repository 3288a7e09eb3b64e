use xllc_ir::reader::{ReadOptions, read};
use xllc_ir::{Op, Unit};

use crate::{SAMPLES, accepted, filter, printed, try_read};

const ATTRIBUTES: &str = include_str!("samples/attributes.ll");
const TYPED_POINTERS: &str = include_str!("samples/typed_pointers.ll");

pub fn assemble(version: u32, text: &str) -> Vec<u8> {
    filter(&format!("llvm-as-{version}"), text.as_bytes()).unwrap()
}

pub fn all_files() -> Vec<(u32, Vec<u8>)> {
    let mut files: Vec<_> =
        SAMPLES.iter().chain([&ATTRIBUTES]).map(|text| (22, assemble(22, text))).collect();
    files.push((14, assemble(14, TYPED_POINTERS)));
    files.push((19, filter("opt-19", &filter("opt-14 -instcombine", &files[5].1).unwrap()).unwrap()));
    for level in ["-O0", "-O2"] {
        let command =
            format!("clang-22 -xc++ -w -g -gno-key-instructions -fdebug-macro {level} -emit-llvm -c - -o -");
        files.push((22, filter(&command, include_bytes!("samples/program.cpp")).unwrap()));
    }
    files
}

fn both(version: u32, bitcode: &[u8]) -> [Unit; 2] {
    let text = filter(&format!("llvm-dis-{version}"), bitcode).unwrap();
    [bitcode, &text].map(|source| try_read(source).unwrap_or_else(|error| panic!("{error}")))
}

/// A block whose address is taken has no name of its own in bitcode's index.
fn without_labels(mut unit: Unit) -> Unit {
    for (id, address) in &mut unit.module.block_addresses {
        let body = unit.bodies.iter().find(|body| body.function == address.function).unwrap();
        let block = body.blocks().find(|&block| body.block_address(block) == Some(id)).unwrap();
        address.label = format!("label.{block}").into_bytes().into();
    }
    unit
}

#[test]
fn bitcode_is_the_module_that_its_text_is() {
    for (version, bitcode) in all_files() {
        let [ours, theirs] = both(version, &bitcode).map(|unit| accepted(&printed(&without_labels(unit))));
        ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(ours.len(), theirs.len());
    }
}

/// Passes break ties by the numbers of values, so the same code needs the same order.
#[test]
fn values_and_globals_come_in_the_order_of_the_text() {
    let order = |unit: Unit| -> Vec<String> {
        let mut all: Vec<String> =
            unit.module.globals.values().map(|each| each.display_name().into()).collect();
        for body in &unit.bodies {
            let code = || body.blocks().flat_map(|block| body.instructions(block));
            let mentions: Vec<_> = code().flat_map(|value| body.operands(value).chain([value])).collect();
            let mut sorted = mentions.clone();
            sorted.sort();
            sorted.dedup();
            all.extend(mentions.iter().map(|value| format!("{:?}", sorted.binary_search(value))));
        }
        all
    };
    for (version, bitcode) in all_files() {
        let [ours, theirs] = both(version, &bitcode).map(order);
        assert_eq!(ours, theirs);
    }
}

#[test]
fn attributes_are_spelled_as_in_the_text() {
    let [ours, theirs] = both(22, &assemble(22, ATTRIBUTES)).map(|unit| printed(&unit));
    ours.lines().zip(theirs.lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

#[test]
fn llvm_14_is_upgraded() {
    use Op::*;
    let unit = try_read(assemble(14, TYPED_POINTERS)).unwrap();
    let body = &unit.bodies[0];
    let ops: Vec<Op> = body.instructions(body.entry()).map(|value| body.op(value)).collect();
    assert_eq!(
        ops,
        [Alloca, Bitcast, Call, Call, Add, ICmp, Select, AtomicRmw, Call, Call, LShr, LShr, Jump]
    );
    let text = printed(&unit);
    for line in
        ["%list = type { ptr, ptr, ptr }", "alias i8, ptr @array", "start.p0i8(ptr %s)", "splat (i32 7)"]
    {
        assert!(text.contains(line), "{line} is not in {text}");
    }
}

#[test]
fn a_wrapper_and_padding_are_harmless() {
    let plain = assemble(22, SAMPLES[1]);
    let header = [0x0b17_c0de, 0, 20, plain.len() as u32, 7].map(u32::to_le_bytes).concat();
    for dressed in [[&header[..], &plain, &[9; 12]].concat(), [&plain[..], &[0; 3]].concat()] {
        assert_eq!(printed(&try_read(dressed).unwrap()), printed(&try_read(&plain).unwrap()));
    }
}

#[test]
fn names_are_read_only_on_request() {
    let bitcode = assemble(22, "define i8 @f(i8 %given) { start: ret i8 %given }");
    assert!(printed(&try_read(&bitcode).unwrap()).contains("start:\n  ret i8 %given"));
    assert!(printed(&read(&bitcode, &ReadOptions::default()).unwrap()).contains("ret i8 %0"));
}

#[test]
fn the_limits_are_those_of_text() {
    let deep = format!("@g = external global {}i8{}", "[1 x ".repeat(200), "]".repeat(200));
    for (text, message) in [
        ("@g = external global i16384", "the integer width 16384 is over the limit of 16383"),
        ("@g = external global <16384 x i8>", "the vector length 16384 is over the limit of 16383"),
        ("@g = external addrspace(16384) global i8", "the address space 16384 is over the limit of 16383"),
        (&deep, "nests deeper than the limit of 128"),
        (
            "define void @f() { fence syncscope(\"moon\") acquire  ret void }",
            "unknown synchronisation scope `moon`",
        ),
        ("@g = global ptr ptrauth (ptr @g, i32 0)", "`ptrauth` constants are not supported"),
    ] {
        let error = try_read(assemble(22, text)).err().unwrap();
        assert!(error.starts_with("in.ll: error: ") && error.contains(message), "{error}");
    }
}

/// No LLVM 24 is at hand to disassemble it, so the text that it was made from stands in.
#[test]
fn llvm_24_writes_the_module_that_its_text_is() {
    let text = include_bytes!("../../../tests/programs/ir/llvm-24.ll");
    let [ours, theirs] = [&include_bytes!("samples/llvm-24.bc")[..], text].map(|source| {
        let unit = try_read(source).unwrap_or_else(|error| panic!("{error}"));
        let is_defined = |line: &&str| line.starts_with(['@', ' ', 'm']);
        printed(&unit).lines().filter(is_defined).map(str::to_owned).collect::<Vec<_>>()
    });
    assert!(ours.len() > 60);
    assert_eq!(ours, theirs);
}
