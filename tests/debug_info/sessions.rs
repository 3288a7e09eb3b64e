//! Sessions of gdb. In a `.gdb` file, `COMMAND => TEXT` must print the text, in which `...` is anything. After `?>`,
//! optimised code may answer that the value is optimised out.

use std::path::Path;
use std::process::Command;

use crate::support::{run, scratch};
use crate::{X86, source, xllc};

fn says(answer: &str, pattern: &str) -> bool {
    pattern.split("...").try_fold(answer, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

fn check(name: &str, libraries: &[String], make_ir: impl Fn(&Path, &str, &Path)) {
    let (folder, input) = (scratch(&format!("debug-{name}")), source(&format!("debug/{name}")));
    let script = std::fs::read_to_string(source(&format!("debug/{name}.gdb"))).unwrap();
    let steps: Vec<(&str, Option<(&str, bool)>)> = script
        .lines()
        .map(|line| match (line.split_once(" => "), line.split_once(" ?> ")) {
            (Some((command, text)), _) => (command, Some((text, false))),
            (_, Some((command, text))) => (command, Some((text, true))),
            _ => (line, None),
        })
        .collect();
    for (level, output) in [("0", "plain.s"), ("2", "optimised.o")] {
        let ir = folder.join(format!("{level}.ll"));
        make_ir(&input, level, &ir);
        let program = X86.link(&xllc(&[&format!("-O{level}")], &ir, folder.join(output)), libraries);
        let commands: Vec<&str> = steps.iter().map(|step| step.0).collect();
        for ((command, expected), answer) in steps.iter().zip(X86.gdb(&program, &commands)) {
            let answer = answer.split_whitespace().collect::<Vec<_>>().join(" ");
            let Some((text, may_be_lost)) = *expected else { continue };
            let is_lost = may_be_lost && level == "2" && answer.contains("optimized out");
            // What `print` gives follows its number in the history.
            let text = if command.starts_with("print") && !text.starts_with('(') {
                format!("= {text}")
            } else {
                text.into()
            };
            assert!(
                is_lost || says(&answer, &text),
                "at -O{level}, `{command}` gives `{answer}`, not `{text}`"
            );
        }
    }
}

fn by_clang(input: &Path, level: &str, ir: &Path) {
    X86.clang(&["-g", &format!("-O{level}"), "-S", "-emit-llvm"], input, ir.into());
}

#[test]
fn c() {
    check("shapes.c", &[], by_clang);
}

#[test]
fn cxx() {
    check("classes.cpp", &[], by_clang);
}

#[test]
fn rust() {
    let folder = run(Command::new("rustc").arg("--print=target-libdir")).trim().to_owned();
    let names =
        Path::new(&folder).read_dir().unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let library = names.into_iter().find(|name| name.contains("libstd-") && name.ends_with(".so")).unwrap();
    check("values.rs", &[library, format!("-Wl,-rpath,{folder}")], |input, level, ir| {
        let mut rustc = Command::new("rustc");
        rustc.args([
            "--edition=2021",
            "-g",
            "--emit=llvm-ir",
            "-Cprefer-dynamic",
            &format!("-Copt-level={level}"),
        ]);
        run(rustc.arg(input).arg("-o").arg(ir));
    });
}
