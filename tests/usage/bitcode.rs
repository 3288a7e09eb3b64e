//! Bitcode gives the code that its text gives.

use std::process::Command;

use xllc::{FileType, OptLevel};

use crate::support::llvm;
use crate::{TARGETS, assembled, made, piped};

#[test]
fn the_sample_compiles_alike_on_every_target() {
    for target in TARGETS {
        let text =
            String::from_utf8(made(piped(&mut llvm("llvm-dis"), assembled(&target.sample())))).unwrap();
        let [ours, theirs] =
            [assembled(&text), text.into()].map(|source| xllc::compile(&source, &target.options()));
        assert_eq!(ours.unwrap().bytes(), theirs.unwrap().bytes(), "{}", target.triple);
    }
}

#[test]
fn real_programs_compile_alike() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");
    for target in TARGETS.iter().filter(|target| target.kernel.is_empty()) {
        for (program, flag, level) in [("calls.c", "-O0", OptLevel::O0), ("control.c", "-O2", OptLevel::O2)] {
            let mut clang = llvm("clang");
            clang.args([
                "-target",
                target.triple,
                "-ffreestanding",
                "-g",
                flag,
                "-emit-llvm",
                "-c",
                program,
                "-o-",
            ]);
            let bitcode = made(piped(clang.current_dir(folder), ""));
            let text = made(piped(&mut llvm("llvm-dis"), &bitcode));
            let options = target.options().opt_level(level).file_type(FileType::Object).threads(2);
            let [ours, theirs] =
                [bitcode, text].map(|source| xllc::compile(&source, &options).unwrap().into_bytes());
            assert!(ours == theirs, "{program} for {}", target.triple);
        }
    }
}

#[test]
fn llvm_14_compiles_alike() {
    let typed = "@g = global [2 x i32] [i32 4, i32 5]
        define i32 @f(<2 x i32>* %p) {
          store <2 x i32> <i32 1, i32 1>, <2 x i32>* %p
          %x = load i32, i32* getelementptr ([2 x i32], [2 x i32]* @g, i32 0, i32 1)
          ret i32 %x
        }";
    let bitcode = made(piped(&mut Command::new("llvm-as-14"), typed));
    let text = made(piped(&mut Command::new("llvm-dis-14"), &bitcode));
    let [ours, theirs] = [bitcode, text].map(|source| xllc::compile(&source, &TARGETS[0].options()).unwrap());
    assert_eq!(ours.bytes(), theirs.bytes());
}
