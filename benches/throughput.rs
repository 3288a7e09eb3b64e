//! IR instructions a second, by target and stage, on real programs. `scripts/compare` makes the inputs.

use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use xllc::Options;

#[global_allocator]
static HEAP: xllc::programs::Heap = xllc::programs::Heap;

/// Each target's folder of inputs, its processor and its features.
const TARGETS: [(&str, &str, &str); 6] = [
    ("hexagon", "hexagonv67", ""),
    ("ptx", "sm_80", "+ptx80"),
    ("si", "tahiti", ""),
    ("gfx9", "gfx900", ""),
    ("x86", "x86-64", ""),
    ("arm", "generic", "+vfp3d16,-neon,-d32"),
];
const STAGES: [&str; 6] = ["read", "ir-passes", "select", "machine-passes", "allocate", "finish"];

fn modules(target: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/bench-inputs").join(target);
    let entries = folder
        .read_dir()
        .unwrap_or_else(|_| panic!("no inputs in {}: run scripts/compare", folder.display()));
    entries.map(|entry| std::fs::read(entry.expect("an entry").path()).expect("a readable input")).collect()
}

/// The time of each of [`STAGES`]. `finish` is all that follows allocation, or the scheduler's place without it.
fn stage_times(modules: &[Vec<u8>], options: &Options) -> [Duration; STAGES.len()] {
    let mut totals = [Duration::ZERO; STAGES.len()];
    for module in modules {
        let mut stage = 0;
        for (name, time) in xllc::programs::stage_times(module, options).expect("a module that compiles") {
            stage = match (name, stage) {
                ("index" | "read", _) => 0,
                ("regalloc" | "leave-ssa", _) => 4,
                _ if name.ends_with("isel") || name.ends_with("-select") => 2,
                (_, 0 | 2 | 4) => stage + 1,
                _ => stage,
            };
            totals[stage] += time;
        }
    }
    totals
}

fn throughput(criterion: &mut Criterion) {
    for (target, cpu, features) in TARGETS {
        let (modules, options) = (modules(target), Options::new().cpu(cpu).features(features).threads(1));
        let is_instruction = |line: &&[u8]| line.starts_with(b"  ") && !line.starts_with(b"   ");
        let count = modules
            .iter()
            .flat_map(|module| module.split(|&byte| byte == b'\n'))
            .filter(is_instruction)
            .count();
        let mut group = criterion.benchmark_group(target);
        group
            .throughput(Throughput::Elements(count as u64))
            .sample_size(10)
            .sampling_mode(criterion::SamplingMode::Flat);
        group.warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
        group.bench_function("whole", |bencher| {
            bencher.iter(|| {
                modules
                    .iter()
                    .map(|module| {
                        xllc::compile(module, &options).expect("a module that compiles").bytes().len()
                    })
                    .sum::<usize>()
            })
        });
        // PTX has no machine passes before it leaves SSA.
        let once = stage_times(&modules, &options);
        for (index, stage) in STAGES.into_iter().enumerate().filter(|&(index, _)| !once[index].is_zero()) {
            group.bench_function(stage, |bencher| {
                bencher.iter_custom(|runs| (0..runs).map(|_| stage_times(&modules, &options)[index]).sum())
            });
        }
        group.finish();
    }
}

criterion_group!(benches, throughput);
criterion_main!(benches);
