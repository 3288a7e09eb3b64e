//! Kernels run on the GCN simulator, for each generation that it knows, and give what the host computes.

mod buffers;
mod control_flow;
mod matrices;
mod memory_model;
mod operations;
mod packed;
mod random_graphs;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::{XLLC, llvm, run, scratch};
use xllc_runner::{Argument, Launch};

/// One full wave and one partial one.
const THREADS: u32 = 100;
const SI: [&str; 2] = ["amdgcn-mesa-mesa3d", "tahiti"];
const GFX9: [&str; 2] = ["amdgcn-amd-amdhsa", "gfx900"];

const CDNA: [&str; 2] = ["amdgcn-amd-amdhsa", "gfx942"];
const RDNA3: [&str; 2] = ["amdgcn-amd-amdhsa", "gfx1100"];
const RDNA4: [&str; 2] = ["amdgcn-amd-amdhsa", "gfx1201"];

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb).rotate_left(29)
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }
}

/// A kernel in which each thread has `i64 %a` and `%b`, its `i32 %id`, and the uniform `i32 %seed`, which is 7.
/// `body` ends by storing an `i64` to `%result`.
fn kernel(body: &str, rest: &str) -> String {
    format!(
        r#"declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %data, i32 %seed) "amdgpu-flat-work-group-size"="1,128" {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %result = getelementptr [2 x i64], ptr addrspace(1) %data, i32 %id
  %second = getelementptr i64, ptr addrspace(1) %result, i32 1
  %a = load i64, ptr addrspace(1) %result
  %b = load i64, ptr addrspace(1) %second
{body}
}}
{rest}"#
    )
}

/// Operands of all magnitudes.
fn operands() -> Vec<[u64; 2]> {
    let mut random = Random(1);
    (0..THREADS).map(|_| [(); 2].map(|()| random.next() >> (random.below(3) * random.below(32)))).collect()
}

/// Gives the arguments as the kernel leaves them.
fn launch(
    name: &str,
    ir: &str,
    [triple, cpu]: [&str; 2],
    flags: &[&str],
    kernel: &str,
    arguments: Vec<Argument>,
) -> Result<Vec<Argument>, String> {
    let folder = scratch(&format!("gcn-{name}-{cpu}"));
    let [source, output, object, linked] = ["k.ll", "k.out", "k.o", "k.so"].map(|file| folder.join(file));
    std::fs::write(&source, ir).unwrap();
    let target = [format!("-mtriple={triple}"), format!("-mcpu={cpu}")];
    run(Command::new(XLLC)
        .args(&target)
        .arg("-verify-machineinstrs")
        .args(flags)
        .arg(&source)
        .arg("-o")
        .arg(&output));
    let mut code = &output;
    let is_linked = flags.contains(&"-filetype=shared");
    if !flags.contains(&"-filetype=obj") && !is_linked {
        run(llvm("llvm-mc")
            .args([&format!("-triple={triple}"), &target[1], "-filetype=obj", "-o"])
            .args([&object, code]));
        code = &object;
    }
    if triple.ends_with("hsa") && !is_linked {
        run(llvm("ld.lld").args(["-shared", "-o"]).args([&linked, code]));
        code = &linked;
    }
    let block = [if arguments.is_empty() { 1 } else { THREADS }, 1, 1];
    let mut launch =
        Launch { kernel: kernel.to_owned(), grid: [1; 3], block, shared: 0, limit: 5_000_000, arguments };
    xllc_runner::simulate(&std::fs::read(code).unwrap(), &mut launch).map_err(|error| error.to_string())?;
    Ok(launch.arguments)
}

fn execute(name: &str, ir: &str, target: [&str; 2], flags: &[&str]) -> Vec<u64> {
    let bytes = operands().as_flattened().iter().flat_map(|each| each.to_le_bytes()).collect();
    let arguments =
        vec![Argument::Buffer { bytes, out: None }, Argument::Value { bytes: vec![7, 0, 0, 0], align: 4 }];
    let arguments = launch(name, ir, target, flags, "k", arguments)
        .unwrap_or_else(|error| panic!("{name} {target:?} {flags:?}: {error}"));
    let Argument::Buffer { bytes, .. } = &arguments[0] else { unreachable!() };
    bytes.chunks(16).map(|pair| u64::from_le_bytes(pair[..8].try_into().unwrap())).collect()
}

fn check_on(name: &str, ir: &str, runs: &[([&str; 2], &[&str])], host: impl Fn(u32, u64, u64) -> u64) {
    let expected: Vec<u64> = (0..).zip(operands()).map(|(id, [a, b])| host(id, a, b)).collect();
    for (target, flags) in runs {
        assert_eq!(execute(name, ir, *target, flags), expected, "{name} {target:?} {flags:?}");
    }
}

/// `body` computes `i64 %r`.
fn check(name: &str, body: &str, rest: &str, host: impl Fn(u32, u64, u64) -> u64) {
    let ir = kernel(&format!("{body}\n  store i64 %r, ptr addrspace(1) %result\n  ret void"), rest);
    let runs: [([&str; 2], &[&str]); 7] = [
        (SI, &[]),
        (GFX9, &["-filetype=obj"]),
        (SI, &["-O0", "-filetype=obj"]),
        (GFX9, &["-O0"]),
        (CDNA, &["-filetype=shared"]),
        (RDNA3, &["-filetype=shared"]),
        (RDNA4, &["-filetype=shared", "-O0"]),
    ];
    check_on(name, &ir, &runs, host);
}

/// The same on the given processors, with and without optimisation.
fn check_for(targets: &[[&str; 2]], name: &str, body: &str, rest: &str, host: impl Fn(u32, u64, u64) -> u64) {
    let ir = kernel(&format!("{body}\n  store i64 %r, ptr addrspace(1) %result\n  ret void"), rest);
    let runs: Vec<([&str; 2], &[&str])> =
        targets.iter().flat_map(|&target| [(target, &[][..]), (target, &["-O0", "-filetype=obj"])]).collect();
    check_on(name, &ir, &runs, host);
}
