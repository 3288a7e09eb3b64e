//! The installed libraries, as C and Python programs meet them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Standard output and standard error of a command that must end with `status`.
fn run(command: &mut Command, status: i32) -> [String; 2] {
    let output = command.current_dir(ROOT).output().unwrap();
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{}", said.concat());
    said
}

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    // Cargo builds no C library for a test. This selection has the features of `cargo test --workspace`, so it
    // adds only that library to what was built.
    run(Command::new(env!("CARGO")).args(["build", "--workspace", "--lib", "--test", "c_api"]), 0);
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let prefix = scratch.join("c-api");
    run(Command::new(Path::new(ROOT).join("capi/install")).args([&scratch.join("../debug"), &prefix]), 0);
    prefix
});

fn program(source: &str, library: &str) -> Command {
    let program = PREFIX.join(format!("{}-{library}", source.replace('/', "-")));
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", source, "-I"])
        .arg(PREFIX.join("include"));
    run(cc.arg(PREFIX.join("lib").join(library)).args(["-lm", "-o"]).arg(&program), 0);
    Command::new(program)
}

#[test]
fn the_libraries_export_the_header_and_nothing_else() {
    let header = include_str!("../include/xllc.h");
    let names = header.match_indices("xllc_").filter_map(|(at, _)| Some(header[at..].split_once('(')?.0));
    let declared: BTreeSet<&str> = names.filter(|name| !name.contains([' ', '.'])).collect();
    assert!(declared.contains("xllc_compile"));
    for (library, table) in [("lib/libxllc.so", "--dynamic"), ("lib/libxllc.a", "--extern-only")] {
        let [listed, _] =
            run(Command::new("nm").args([table, "--defined-only", "-j"]).arg(PREFIX.join(library)), 0);
        let exported: BTreeSet<&str> =
            listed.lines().filter(|line| !line.is_empty() && !line.ends_with(':')).collect();
        assert_eq!(exported, declared, "{library}");
    }
}

#[test]
fn the_c_example_links_with_either_library() {
    for library in ["libxllc.a", "libxllc.so"] {
        let mut example = program("examples/compile.c", library);
        let [ptx, needs] = run(example.args(["examples/saxpy-ptx.ll", "nvptx64-nvidia-cuda", "sm_80"]), 0);
        assert!(ptx.contains(".target sm_80") && ptx.contains(".entry saxpy("), "{ptx}");
        assert_eq!(needs, "saxpy: 24 bytes of arguments\n");
        let [_, error] =
            run(Command::new(example.get_program()).args(["examples/compile.c", "hexagon", ""]), 1);
        assert!(error.starts_with("examples/compile.c:1:"), "{error}");
    }
}

#[test]
fn misuse_comes_back_as_errors() {
    run(&mut program("capi/tests/misuse.c", "libxllc.so"), 0);
}

#[test]
fn the_python_example_calls_what_it_compiled() {
    let [said, _] = run(Command::new("python3").arg("examples/jit.py").arg(PREFIX.join("lib/libxllc.so")), 0);
    assert!(said.starts_with("square(-3000000000) = 9000000000000000000\n<input>:3:20: error: "), "{said}");
}
