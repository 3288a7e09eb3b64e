//! Compiles C programs through clang's IR, runs them, and compares what they report with a native build. Programs
//! in IR, for what C cannot say, state their own reports.

mod support;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use support::{XLLC, llvm, run, scratch};

struct Machine {
    name: &'static str,
    clang: &'static [&'static str],
    xllc: &'static [&'static str],
    own_settings: &'static [&'static [&'static str]],
    few_registers: &'static str,
    link: &'static [&'static str],
    emulator: &'static [&'static str],
}

const NATIVE: Machine = Machine {
    name: "x86",
    clang: &["--target=x86_64-unknown-linux-gnu", "-fPIE"],
    xllc: &["-relocation-model=pic"],
    own_settings: &[&["-regalloc=regalloc2"], &["-regalloc=regalloc2", "-O0", "-register-limit=9"]],
    few_registers: "-register-limit=9",
    link: &["-pie"],
    emulator: &["env"],
};

/// Emulated, since the host may be older.
const AVX2: Machine = Machine {
    name: "avx2",
    clang: &["--target=x86_64-unknown-linux-gnu", "-fPIE", "-march=x86-64-v3"],
    xllc: &["-relocation-model=pic", "-mcpu=x86-64-v3"],
    emulator: &["qemu-x86_64", "-cpu", "max"],
    ..NATIVE
};

const HEXAGON: Machine = Machine {
    name: "hexagon",
    clang: &["--target=hexagon-unknown-linux-musl", "-mv67", "-fno-pic", "-G0", "-nostdlibinc"],
    xllc: &["-mcpu=hexagonv67"],
    own_settings: &[],
    few_registers: "-register-limit=9",
    link: &["-nostdlib", "-static"],
    emulator: &["qemu-hexagon", "-cpu", "v67"],
};

const HVX: Machine = Machine {
    name: "hvx",
    clang: &[
        "--target=hexagon-unknown-linux-musl",
        "-mv67",
        "-mhvx",
        "-fvectorize",
        "-fno-pic",
        "-G0",
        "-nostdlibinc",
    ],
    ..HEXAGON
};

const ARM: Machine = Machine {
    name: "arm",
    clang: &["--target=armv7-unknown-linux-gnueabihf", "-marm", "-mfpu=vfpv3", "-fsigned-char", "-fno-pic"],
    xllc: &[],
    own_settings: &[&["-relocation-model=pic", "-filetype=obj", "-frame-pointer=all"]],
    few_registers: "-register-limit=9",
    link: &["-static"],
    emulator: &["qemu-arm", "-cpu", "cortex-a9"],
};

const NEON: Machine = Machine {
    name: "neon",
    clang: &[
        "--target=thumbv7-unknown-linux-gnueabihf",
        "-mthumb",
        "-mfpu=neon",
        "-fsigned-char",
        "-fno-pic",
    ],
    // A `q` register counts as four.
    few_registers: "-register-limit=24",
    ..ARM
};

const SETTINGS: &[&[&str]] = &[
    &["-verify-machineinstrs"],
    &["-filetype=obj"],
    &["-O0", "-verify-machineinstrs"],
    &["-opt-bisect-limit=23"],
];

fn programs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")
}

fn clang(machine: &Machine) -> Command {
    let mut command = llvm("clang");
    command.args(machine.clang).args(["-w", "-ffp-contract=off", "-fwrapv-pointer", "-I"]).arg(programs());
    command
}

/// A C file, and a macro to define for it.
type Source = (PathBuf, &'static str);

fn object(machine: &Machine, (file, define): &Source, flags: &[&str], output: PathBuf) -> PathBuf {
    run(clang(machine).arg(format!("-D{define}")).args(flags).arg("-c").arg(file).arg("-o").arg(&output));
    output
}

fn reports(machine: &Machine, objects: &[PathBuf], folder: &Path) -> String {
    let program = folder.join(format!("{}.program", machine.name));
    let linker = format!("--ld-path={}/ld.lld", support::LLVM_BIN);
    run(clang(machine).arg(linker).args(machine.link).args(objects).arg("-o").arg(&program));
    run(Command::new("timeout").arg("60").args(machine.emulator).arg(program))
}

/// xllc compiles `tested`, and clang the `others`.
fn check(machine: &Machine, folder: &Path, tested: &Source, others: &[Source]) {
    let others = [others, &[(programs().join("runtime.c"), "RUNTIME")]].concat();
    let by_clang = |machine: &Machine, sources: &[Source], tag: &str| -> Vec<PathBuf> {
        let one = |(index, source)| {
            object(machine, source, &["-O1", "-fno-builtin"], folder.join(format!("{tag}{index}.o")))
        };
        sources.iter().enumerate().map(one).collect()
    };
    let expected = reports(
        &NATIVE,
        &by_clang(&NATIVE, &[&others, std::slice::from_ref(tested)].concat(), "native"),
        folder,
    );
    assert!(expected.lines().count() > 1, "the program reports too little");

    let ir = object(machine, tested, &["-O2", "-S", "-emit-llvm"], folder.join("tested.ll"));
    check_ir(machine, folder, &ir, &by_clang(machine, &others, "other"), &expected);
}

fn check_ir(machine: &Machine, folder: &Path, ir: &Path, objects: &[PathBuf], expected: &str) {
    let crowded: &[&str] = &[machine.few_registers, "-verify-machineinstrs"];
    for flags in SETTINGS.iter().chain([&crowded]).chain(machine.own_settings) {
        let output = folder.join(if flags.contains(&"-filetype=obj") { "tested.o" } else { "tested.s" });
        let triple = machine.clang[0].replace("--target", "-mtriple");
        run(Command::new(XLLC).arg(triple).args(machine.xllc).args(*flags).arg(ir).arg("-o").arg(&output));
        assert_eq!(reports(machine, &[objects, &[output]].concat(), folder), expected, "with {flags:?}");
    }
}

/// Runs a program whose lines `; Reports: NUMBER...` say what it must report.
fn ir_trial(machine: &'static Machine, file: PathBuf) -> Trial {
    let name = format!("{}::ir-{}", machine.name, file.file_stem().unwrap().display());
    Trial::test(name.clone(), move || {
        let (folder, text) = (scratch(&name), std::fs::read_to_string(&file)?);
        let lists = text.lines().filter_map(|line| line.trim_start().strip_prefix("; Reports:"));
        let line = |number: &str| format!("{:016x}\n", number.parse::<i64>().unwrap());
        let expected: String = lists.flat_map(str::split_whitespace).map(line).collect();
        assert!(!expected.is_empty(), "the program reports nothing");
        let runtime = (programs().join("runtime.c"), "RUNTIME");
        let runtime = object(machine, &runtime, &["-O1", "-fno-builtin"], folder.join("runtime.o"));
        check_ir(machine, &folder, &file, &[runtime], &expected);
        Ok(())
    })
}

/// Many values of both widths that live through branches, loops and calls: hard work for an allocator.
fn random_program(seed: u64) -> String {
    const VARIABLES: u64 = 24;
    let mut state = seed;
    let mut below = move |count: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % count
    };
    let mut text =
        "#include \"report.h\"\nstatic volatile uint32_t seed = 77;\nvoid run(void) {\n".to_owned();
    for index in 0..VARIABLES {
        writeln!(text, "uint{}_t v{index} = seed * {};", [32, 64][usize::from(index % 3 == 0)], below(999))
            .unwrap();
    }
    let mut depth = 0;
    for _ in 0..120 {
        let [a, b, c] = [(); 3].map(|()| below(VARIABLES));
        let statement = match below(14) {
            0 if depth < 3 => format!("for (uint32_t i = 0, n = v{a} % 4 + 1; i < n; i++) {{"),
            1 if depth < 3 => format!("if (v{a} & {}) {{", 1 << below(8)),
            2..5 if depth > 0 => "}".to_owned(),
            5 => format!("report(v{a});"),
            6 => format!("{{ uint64_t t = v{a}; v{a} = v{b}; v{b} = v{c}; v{c} = t; }}"),
            7 => format!("v{a} = v{b} < v{c} ? v{a} + 1 : v{b};"),
            8 => format!("v{a} ^= v{b} >> {} & 0x{:x};", below(31), below(1 << 20)),
            _ => format!("v{a} += v{b} {} v{c};", ["+", "-", "*", "^", "|"][below(5) as usize]),
        };
        depth += i32::from(statement.ends_with('{')) - i32::from(statement == "}");
        writeln!(text, "{statement}").unwrap();
    }
    text += &"}".repeat(depth as usize);
    (0..VARIABLES).for_each(|index| writeln!(text, "report(v{index});").unwrap());
    text + "}\n"
}

/// So many values live through so many blocks that the allocator parks them.
fn crowded_program() -> String {
    let each = |statement: &dyn Fn(u32) -> String| (0..300).map(statement).collect::<String>();
    format!(
        "#include \"report.h\"\nstatic volatile uint32_t seed = 77;\nvoid run(void) {{\n{}\n\
         for (uint32_t trip = seed % 5; trip; trip--) {{\n{}\n{}}}\n}}\n",
        each(&|index| format!("uint32_t outer{index} = seed += {index};\n")),
        each(&|index| format!(
            "uint32_t inner{index} = seed; if (inner{index} & 4) report(seed += outer{index});\n"
        )),
        each(&|index| format!("report(inner{index});\n")),
    )
}

/// A name, what xllc compiles, and what clang does.
type Case = (String, Source, Vec<Source>);

fn plain(name: &str) -> Source {
    (programs().join(name), "PLAIN")
}

fn both_sides(prefix: &str, file: &str) -> [Case; 2] {
    let (callee, caller) = (plain(file), (programs().join(file), "CALLER"));
    [
        (format!("{prefix}callee"), callee.clone(), vec![caller.clone()]),
        (format!("{prefix}caller"), caller, vec![callee]),
    ]
}

fn dsp_cases() -> impl Iterator<Item = Case> {
    let names = programs()
        .join("dsp")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let kernels = names.filter(|name| name.ends_with(".c") && name != "driver.c");
    kernels.map(|name| (format!("dsp-{name}"), plain(&format!("dsp/{name}")), vec![plain("dsp/driver.c")]))
}

fn trial(machine: &'static Machine, (name, tested, others): Case) -> Trial {
    let name = format!("{}::{name}", machine.name);
    Trial::test(name.clone(), move || {
        check(machine, &scratch(&name), &tested, &others);
        Ok(())
    })
}

fn trials(machine: &'static Machine) -> Vec<Trial> {
    let mut cases =
        Vec::from(["control", "idioms"].map(|name| (name.to_owned(), plain(&format!("{name}.c")), vec![])));
    cases.extend(both_sides("", "calls.c"));
    cases.extend(both_sides("vector-", "vector_calls.c"));
    cases.extend(dsp_cases());
    let random = (1..=6).map(|seed| (format!("random-{seed}"), random_program(seed)));
    for (name, text) in random.chain([("crowded".to_owned(), crowded_program())]) {
        let file = scratch(&format!("source-{}-{name}", machine.name)).join("generated.c");
        std::fs::write(&file, text).unwrap();
        cases.push((name, (file, "PLAIN"), vec![]));
    }
    let in_ir =
        programs().join("ir").read_dir().unwrap().map(|entry| ir_trial(machine, entry.unwrap().path()));
    cases.into_iter().map(|case| trial(machine, case)).chain(in_ir).collect()
}

fn hvx_trials() -> impl Iterator<Item = Trial> {
    let alone = |name: &str| (name.to_owned(), plain(&format!("hvx/{name}.c")), vec![]);
    let cases = ["arithmetic", "memory", "pressure", "shuffles"].map(alone).into_iter();
    cases.chain(both_sides("", "hvx/calls.c")).chain(dsp_cases()).map(|case| trial(&HVX, case))
}

/// HVX's programs of vectors are in portable C.
fn vector_trials(machine: &'static Machine) -> impl Iterator<Item = Trial> {
    let alone = |name: &str| (name.to_owned(), plain(&format!("hvx/{name}.c")), vec![]);
    let cases = ["arithmetic", "pressure", "shuffles"].map(alone).into_iter();
    cases.chain(both_sides("", "vector_calls.c")).chain(dsp_cases()).map(move |case| trial(machine, case))
}

fn thumb_trials() -> impl Iterator<Item = Trial> {
    let control = ("control".to_owned(), plain("control.c"), vec![]);
    both_sides("scalar-", "calls.c").into_iter().chain([control]).map(|case| trial(&NEON, case))
}

fn main() {
    libtest_mimic::run(
        &Arguments::from_args(),
        [&ARM, &HEXAGON, &NATIVE]
            .into_iter()
            .flat_map(trials)
            .chain([&AVX2, &NEON].into_iter().flat_map(vector_trials))
            .chain(thumb_trials())
            .chain(hvx_trials())
            .collect(),
    )
    .exit();
}
