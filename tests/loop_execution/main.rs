//! Runs nests compiled with `-parallelize` and `-offload`, and compares all their memory with clang's serial code.

#![cfg(all(feature = "x86", feature = "nvptx"))]

mod nests;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use nests::{NESTS, Runs, random_nest, source};
use support::{XLLC, llvm, run, scratch};

/// The passes want loops that the optimiser has cleaned up, but not yet unrolled or vectorised.
const OPTIMISED: &[&str] = &["-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/nests").join(name)
}

struct Build {
    folder: PathBuf,
}

/// For one nest, in how many calls a runtime made its trips: of the one on separate arrays, and of the others.
type Starts = (String, u32, u32);

impl Build {
    /// Leaves the nests as `tested.ll`, and clang's code for them as `serial.o`.
    fn new<'a>(name: &str, nests: impl Iterator<Item = (&'a str, &'a str)>, flags: &[&str]) -> Self {
        let build = Self { folder: scratch(&format!("loops-{name}")) };
        std::fs::write(build.folder.join("nests.c"), source(nests)).unwrap();
        run(build.clang().args(flags).args([
            "-DNESTS=tested",
            "-S",
            "-emit-llvm",
            "nests.c",
            "-o",
            "tested.ll",
        ]));
        run(build.clang().args(["-DNESTS=serial", "-c", "nests.c", "-o", "serial.o"]));
        build
    }

    fn listed(name: &str, wanted: impl Fn(&str) -> bool, flags: &[&str]) -> Self {
        Self::new(name, NESTS.iter().filter(|nest| wanted(nest.0)).map(|nest| (nest.0, nest.2)), flags)
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder);
        command
    }

    fn clang(&self) -> Command {
        let mut command = self.command(llvm("clang").get_program());
        command.args(["-w", "-fPIC", "-fno-math-errno", "-fno-strict-aliasing", "-I"]).arg(fixture(""));
        command
    }

    fn compile(&self, flags: &[&str]) {
        let common = [
            "-relocation-model=pic",
            "-filetype=obj",
            "-verify-machineinstrs",
            "tested.ll",
            "-o",
            "tested.o",
        ];
        run(self.command(XLLC).args(common).args(flags));
    }

    fn link(&self, files: &[&str], flags: &[&str]) {
        let files = files.iter().map(|name| fixture(name));
        run(self
            .command("cc")
            .args(["-O1", "tested.o"])
            .args(files)
            .args(flags)
            .args(["-lm", "-o", "program"]));
    }

    fn link_with_gpu(&self, files: &[&str], flags: &[&str]) {
        run(self.command("cc").args(["-shared", "-fPIC", "-o", "libcuda.so.1"]).arg(fixture("libcuda.c")));
        self.link(files, &[flags, &["-rdynamic", "-ldl"]].concat());
    }

    fn program(&self) -> Command {
        let mut command = self.command(self.folder.join("program"));
        command.env("LD_LIBRARY_PATH", &self.folder).env("XLLC_RUN", env!("CARGO_BIN_EXE_xllc-run"));
        command
    }
}

/// Runs the driver, which fails on any difference from the serial results.
fn starts(program: &mut Command) -> Vec<Starts> {
    let parse = |line: &str| {
        let [name, separate, others] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        (name.to_owned(), separate.parse().unwrap(), others.parse().unwrap())
    };
    run(program).lines().map(parse).collect()
}

fn assert_started(starts: &[Starts], should: impl Fn(Runs) -> bool) {
    assert_eq!(starts.len(), NESTS.len());
    let wrong = NESTS.iter().zip(starts).filter(|(nest, starts)| should(nest.1) != (starts.1 > 0));
    assert_eq!(wrong.map(|(_, starts)| starts).collect::<Vec<_>>(), [] as [&Starts; 0]);
}

#[test]
fn independent_nests_run_on_the_threads_that_the_environment_asks_for() {
    let build = Build::listed("threads", |_| true, OPTIMISED);
    build.compile(&["-parallelize", "-min-loop-work=0"]);
    build.link(
        &["driver.c", "counting.c"],
        &["serial.o", "-fopenmp", "-Wl,--wrap=GOMP_parallel_loop_dynamic"],
    );
    for threads in [1, 3] {
        let starts = starts(
            build.program().env("OMP_NUM_THREADS", threads.to_string()).env("OMP_WAIT_POLICY", "passive"),
        );
        assert_started(&starts, |runs| threads > 1 && runs != Runs::Serially);
    }
    build.link(&["driver.c", "backwards.c"], &["serial.o"]);
    assert_started(&starts(&mut build.program()), |runs| runs != Runs::Serially);
}

#[test]
fn loops_that_test_at_the_top_or_are_vectorised_keep_their_results() {
    for (name, flags) in [("size", &["-Oz", "-g"][..]), ("vectorised", &["-O3"])] {
        let build = Build::listed(name, |_| true, flags);
        build.compile(&["-parallelize", "-min-loop-work=0"]);
        build.link(&["driver.c", "backwards.c"], &["serial.o"]);
        let started = starts(&mut build.program()).iter().filter(|starts| starts.1 > 0).count();
        assert!(started > NESTS.len() / 3, "only {started} nests ran in parallel with {flags:?}");
    }
}

/// `XLLC_NESTS` sets how many there are.
#[test]
fn random_nests_keep_their_results_when_trips_run_backwards() {
    let count: u64 = std::env::var("XLLC_NESTS").map_or(200, |text| text.parse().unwrap());
    let nests: Vec<_> = (0..count).map(|seed| (format!("nest{seed}"), random_nest(seed))).collect();
    for (name, flags) in [("random", OPTIMISED), ("random-size", &["-Oz"])] {
        let build = Build::new(name, nests.iter().map(|(name, body)| (&**name, &**body)), flags);
        build.compile(&["-parallelize", "-min-loop-work=0"]);
        build.link(&["driver.c", "backwards.c"], &["serial.o"]);
        let started = starts(&mut build.program()).iter().filter(|starts| starts.1 + starts.2 > 0).count();
        assert!(started > nests.len() / 4, "only {started} nests ran in parallel with {flags:?}");
    }
}

#[test]
fn small_nests_stay_on_their_own_thread() {
    let build = Build::listed("small", |name| name == "matmul", OPTIMISED);
    build.compile(&["-parallelize", "-offload"]);
    build.link_with_gpu(&["driver.c", "backwards.c"], &["serial.o"]);
    assert_eq!(starts(&mut build.program()), [("matmul".to_owned(), 0, 0)]);
}

#[test]
fn kernels_give_the_serial_bits_on_the_simulator() {
    let build = Build::listed("gpu", |_| true, OPTIMISED);
    build.compile(&["-offload", "-min-loop-work=0"]);
    build.link_with_gpu(&["driver.c"], &["serial.o"]);
    assert_started(&starts(build.program().arg("9")), |runs| runs == Runs::Anywhere);
    assert_started(&starts(build.program().arg("1").env("ONE_BLOCK", "1")), |runs| runs == Runs::Anywhere);

    let object = std::fs::read(build.folder.join("tested.o")).unwrap();
    let strings = object.split(|&byte| byte == 0).filter_map(|bytes| std::str::from_utf8(bytes).ok());
    let kernels: Vec<&str> = strings.filter(|text| text.contains(".entry nest(")).collect();
    assert!(kernels.len() >= NESTS.iter().filter(|nest| nest.1 == Runs::Anywhere).count());
    for kernel in kernels {
        std::fs::write(build.folder.join("kernel.ptx"), kernel).unwrap();
        let ptxas = std::env::var_os("PTXAS").unwrap_or("ptxas".into());
        run(build.command(ptxas).args(["-O0", "-arch=sm_80", "kernel.ptx", "-o", "kernel.cubin"]));
    }
}

#[test]
fn any_failure_of_the_driver_leaves_the_loop_to_the_host() {
    let build = Build::listed("failures", |name| name == "axpy", OPTIMISED);
    build.compile(&["-offload", "-min-loop-work=0"]);
    build.link_with_gpu(&["driver.c"], &["serial.o"]);
    assert_eq!(starts(build.program().arg("1"))[0].1, 1);
    let functions = "cuInit cuDeviceGet cuDevicePrimaryCtxRetain cuCtxPushCurrent_v2 cuModuleLoadData \
        cuModuleGetFunction cuMemAlloc_v2 cuMemcpyHtoD_v2 cuLaunchKernel cuMemcpyDtoH_v2";
    for function in functions.split_whitespace() {
        assert_eq!(starts(build.program().env("FAIL", function)), [("axpy".to_owned(), 0, 0)], "{function}");
    }
    // A library without the driver's functions, and then a file that is no library.
    run(build.command("cc").args(["-shared", "-xc", "/dev/null", "-o", "libcuda.so.1"]));
    assert_eq!(starts(&mut build.program())[0].1, 0);
    std::fs::write(build.folder.join("libcuda.so.1"), "").unwrap();
    assert_eq!(starts(&mut build.program())[0].1, 0);
}

#[test]
fn threads_take_the_loops_that_the_gpu_hands_back() {
    let build = Build::listed("both", |name| name == "matmul", OPTIMISED);
    build.compile(&["-offload", "-parallelize", "-min-loop-work=0"]);
    build.link_with_gpu(&["driver.c", "backwards.c"], &["serial.o"]);
    assert_eq!(starts(build.program().arg("1").env("FAIL", "cuInit"))[0].1, 1);
    assert!(!build.folder.join("launch.json").exists());
    assert_eq!(starts(build.program().arg("1"))[0].1, 1);
    assert!(build.folder.join("launch.json").exists());
}

#[test]
fn bytes_that_a_nest_never_touches_may_be_unreadable_or_read_only() {
    let build =
        Build::new("ranges", [("masked", "FOR(i, n) if (b[i] > 0) a[i] = b[i];")].into_iter(), OPTIMISED);
    build.compile(&["-offload", "-min-loop-work=0"]);
    build.link_with_gpu(&["ranges.c"], &[]);
    assert_eq!(
        run(&mut build.program()),
        "same 1, errno kept 1, on the GPU 0\nsame 1, errno kept 1, on the GPU 1\n"
    );
}

#[test]
fn llvm_compiles_what_xllc_opt_prints_to_the_same_results() {
    let build = Build::listed("opt", |_| true, &[OPTIMISED, &["-g"]].concat());
    let passes = ["-passes=offload,parallelize", "-min-loop-work=0", "tested.ll", "-o", "outlined.ll"];
    run(build.command(env!("CARGO_BIN_EXE_xllc-opt")).args(passes));
    run(build.clang().args(["-O1", "-fverify-intermediate-code", "-c", "outlined.ll", "-o", "tested.o"]));
    build.link_with_gpu(&["driver.c", "backwards.c"], &["serial.o"]);
    assert_started(&starts(build.program().env("FAIL", "cuInit")), |runs| runs != Runs::Serially);
}

#[test]
fn nests_keep_the_floating_point_mode_of_their_caller_and_survive_a_fork() {
    let build = Build::new("environment", [("third", "FOR(i, n) a[i] = b[i] / 3;")].into_iter(), OPTIMISED);
    build.compile(&["-parallelize", "-min-loop-work=0"]);
    let counting = ["serial.o", "-fopenmp", "-Wl,--wrap=GOMP_parallel_loop_dynamic"];
    build.link(&["environment.c", "counting.c"], &counting);
    assert_eq!(
        run(build.program().env("OMP_NUM_THREADS", "3").env("OMP_WAIT_POLICY", "passive")),
        "nearest: same 1, started 1\nupward: same 1, started 1\nflushed: same 1, started 1\n\
         child: same 1, started 0\nparent: same 1, started 1\n"
    );
    build.compile(&["-offload", "-min-loop-work=0"]);
    build.link_with_gpu(&["environment.c"], &["serial.o"]);
    assert_eq!(
        run(build.program().arg("short")),
        "nearest: same 1, started 1\nupward: same 1, started 0\nflushed: same 1, started 0\n"
    );
}
