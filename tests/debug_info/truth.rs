//! A debugger may say that a value is optimised out, but never shows a wrong one.
//!
//! Each random program is built by clang with its variables in memory, and by xllc with them in registers. Only
//! `mem2reg` comes between, so the records are right, and all that is lost or changed is xllc's doing.

use std::fmt::Write;
use std::path::Path;

use crate::support::{llvm, run, scratch};
use crate::{ARM, Machine, THUMB, X86, xllc};

const STOPS: usize = 40;
const TYPES: [&str; 8] =
    ["uint32_t", "int32_t", "uint8_t", "int16_t", "uint64_t", "uint32_t", "_Bool", "double"];

struct Writer {
    state: u64,
    text: String,
}

impl Writer {
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % count
    }

    fn statement(&mut self, variables: usize, may_call: bool) -> String {
        let [to, a, b, c] = [(); 4].map(|()| self.below(variables));
        // No conversion overflows, and so none is undefined.
        let number = |index: usize| {
            format!("({})v{index}", if TYPES[index % 8] == "uint64_t" { "uint64_t" } else { "uint32_t" })
        };
        let (a, b, c) = (number(a), number(b), number(c));
        let value = match self.below(12) {
            0 => format!("{}", self.below(999)),
            1 => a,
            2 => format!("{a} + {}", self.below(99)),
            3 => format!("{a} & {}", [0xff, 0xffff, 0xfff0][self.below(3)]),
            4 => format!("{a} < {b} ? {c} : source"),
            5 => format!("!({a} < {b})"),
            6 => format!("(int8_t){a} | {}", 256 << self.below(8)),
            7 if may_call => format!("inner({a}, {b}, {c})"),
            8 => return format!("sink = ({}){a};", TYPES[self.below(5)]),
            _ => format!("{a} {} {b} * source", ["+", "-", "^"][self.below(3)]),
        };
        format!("v{to} = {}({value});", if TYPES[to % 8] == "double" { "(uint16_t)" } else { "" })
    }

    fn function(&mut self, head: &str, parameters: usize, variables: usize, length: usize) {
        let list: Vec<String> =
            (0..parameters).map(|index| format!("{} v{index}", TYPES[index % 8])).collect();
        writeln!(self.text, "{head}({}) {{", list.join(", ")).unwrap();
        (parameters..variables).for_each(|index| {
            writeln!(self.text, "{} v{index} = source + {index};", TYPES[index % 8]).unwrap()
        });
        let mut open = Vec::new();
        for _ in 0..length {
            let tested = self.below(variables);
            let statement = match self.below(16) {
                0 if open.len() < 2 => {
                    format!("for (uint32_t i{0} = 0; i{0} < source - 1; i{0}++) {{", open.len())
                }
                1 | 2 if open.len() < 2 => format!("if ((uint32_t)v{tested} & 2) {{"),
                3 if open.last() == Some(&true) => "} else {".to_owned(),
                3..6 if !open.is_empty() => "}".to_owned(),
                6..9 => "scramble(), stop();".to_owned(),
                _ => self.statement(variables, parameters > 3),
            };
            if statement.starts_with('}') {
                open.pop();
            }
            open.extend(statement.ends_with('{').then_some(statement.starts_with("if")));
            writeln!(self.text, "{statement}").unwrap();
        }
        writeln!(self.text, "{}\nscramble(), stop();\nreturn v0 + v2;\n}}", "}".repeat(open.len())).unwrap();
    }
}

fn program(seed: u64) -> String {
    let text = "#include <stdint.h>\nvoid scramble(void), stop(void);\nvolatile uint32_t source = 3;\nvolatile uint64_t sink;\n";
    let mut writer = Writer { state: seed, text: text.to_owned() };
    writer.function("static inline __attribute__((always_inline)) uint32_t inner", 3, 5, 10);
    writer.function("uint32_t outer", 9, 10 + 4 * (seed as usize % 4), 70);
    writer.text
        + "int main(void) { for (int i = 0; i < 99; i++) outer(i, 2 * i, 3, i, 5, 6 * i, i & 1, 8, i + 9); }\n"
}

/// At each stop, the lines `NAME = VALUE`.
fn variables(machine: &Machine, code: &Path) -> Vec<Vec<String>> {
    let mut commands = vec!["break stop"];
    for stop in 0..STOPS {
        commands.extend([
            if stop == 0 && machine.name == X86.name { "run" } else { "continue" },
            "up-silently",
            "info args",
            "info locals",
        ]);
    }
    let answers = machine.gdb(&machine.link(code, &[]), &commands);
    answers[1..].chunks(4).map(|stop| stop[2..].concat().lines().map(String::from).collect()).collect()
}

fn check(machine: &Machine, seeds: std::ops::RangeInclusive<u64>) {
    let (mut shown, mut all) = (0, 0);
    let chosen = std::env::var("XLLC_SEEDS").ok().map(|last| 1..=last.parse().unwrap());
    for seed in chosen.unwrap_or(seeds) {
        let folder = scratch(&format!("debug-truth-{}-{seed}", machine.name));
        let source = folder.join("program.c");
        std::fs::write(&source, program(seed)).unwrap();
        let flags = [
            "-g",
            "-O0",
            "-fno-discard-value-names",
            "-Xclang",
            "-disable-O0-optnone",
            "-fomit-frame-pointer",
        ];
        let truth = variables(&X86, &X86.clang(&["-g", "-c"], &source, folder.join("truth.o")));
        let ir =
            machine.clang(&[&flags[..], &["-S", "-emit-llvm"]].concat(), &source, folder.join("program.ll"));
        let bitcode = folder.join("program.bc");
        run(llvm("opt").arg("-passes=mem2reg").arg(ir).arg("-o").arg(&bitcode));
        let limit = if seed % 3 == 0 { "-register-limit=9" } else { "-O2" };
        let ours = variables(machine, &xllc(&[limit], &bitcode, folder.join("program.o")));
        for (stop, (truth, ours)) in truth.iter().zip(ours).enumerate() {
            for line in ours.iter().filter(|line| line.contains(" = ") && !line.contains("<optimized out>")) {
                assert!(
                    truth.contains(line),
                    "seed {seed}, stop {stop}: gdb shows `{line}`, but the truth is {truth:?}"
                );
                shown += 1;
            }
            all += truth.len();
        }
    }
    assert!(3 * shown > all, "gdb shows only {shown} of {all} values");
}

#[test]
fn on_x86() {
    check(&X86, 1..=4);
}

#[test]
fn on_arm() {
    check(&ARM, 5..=6);
}

#[test]
fn on_thumb() {
    check(&THUMB, 7..=8);
}
