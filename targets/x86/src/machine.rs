//! The x86-64 target: its processors, its passes, and its output file.

use std::sync::Arc;

use xllc_backend::emit::join_module;
use xllc_backend::lowering::TargetLowering;
use xllc_backend::options::{Allocator, CodeOptions, TargetSpec};
use xllc_backend::pipeline::{ModuleContext, Pass, Point};
use xllc_backend::target::{CompiledFunction, Plan, TargetDescription, TargetMachine};
use xllc_backend::tti::Tti;
use xllc_ir::{AttributeSet, DataLayout, Diagnostic, Result, Unit};

use crate::assemble::AttSyntax;
use crate::tti::X86Layer;
use crate::{encode, passes};

/// The first [`WITHOUT_POPCOUNT`] have no `popcnt`.
#[rustfmt::skip]
const CPUS: &[&str] = &[
    "generic", "x86-64", "nocona", "core2", "penryn", "bonnell", "atom", "k8", "opteron", "athlon64", "athlon-fx",
    "k8-sse3", "opteron-sse3", "athlon64-sse3", "native",
    "x86-64-v2", "x86-64-v3", "x86-64-v4", "nehalem", "corei7", "westmere", "sandybridge", "corei7-avx", "ivybridge",
    "core-avx-i", "haswell", "core-avx2", "broadwell", "skylake", "skylake-avx512", "skx", "cascadelake", "cooperlake",
    "cannonlake", "icelake-client", "icelake-server", "rocketlake", "tigerlake", "sapphirerapids", "emeraldrapids",
    "graniterapids", "diamondrapids", "alderlake", "raptorlake", "meteorlake", "arrowlake", "lunarlake", "pantherlake",
    "silvermont", "slm", "goldmont", "goldmont-plus", "tremont", "gracemont", "sierraforest", "grandridge", "knl", "knm",
    "amdfam10", "barcelona", "btver1", "btver2", "bdver1", "bdver2", "bdver3", "bdver4", "znver1", "znver2", "znver3",
    "znver4", "znver5",
];
const WITHOUT_POPCOUNT: usize = 15;

pub static TARGET: TargetDescription = TargetDescription {
    name: "x86-64",
    description: "64-bit X86, System V with SSE2",
    architectures: &["x86_64", "amd64"],
    cpus: CPUS,
    create,
};

const DATA_LAYOUT: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

#[derive(Clone, Copy, Debug)]
pub struct Subtarget {
    pub has_popcount: bool,
}

fn cpu_has_popcount(cpu: &str) -> bool {
    CPUS[WITHOUT_POPCOUNT..].contains(&cpu)
}

/// Whether a function's own processor or features give it `popcnt`.
pub fn function_has_popcount(attributes: &AttributeSet) -> bool {
    let features = attributes.string("target-features").unwrap_or_default().split(',');
    match features.rev().find(|feature| feature.get(1..) == Some("popcnt")) {
        Some(feature) => feature.starts_with('+'),
        None => attributes.string("target-cpu").is_some_and(cpu_has_popcount),
    }
}

struct X86 {
    subtarget: Subtarget,
    tti: Tti,
}

fn create(spec: &TargetSpec) -> Result<Box<dyn TargetMachine>> {
    let is_foreign = |part: &&str| {
        ["windows", "win32", "mingw", "cygwin", "uefi", "darwin", "macos", "ios"]
            .iter()
            .any(|name| part.starts_with(name))
            || part.ends_with("x32")
    };
    if let Some(part) = spec.triple_parts().find(is_foreign) {
        return Err(Diagnostic::new(format!(
            "`{part}` is not supported: x86-64 code is for ELF and System V"
        )));
    }
    let mut subtarget = Subtarget { has_popcount: cpu_has_popcount(&spec.cpu) };
    for (feature, on) in &spec.features {
        match (feature.as_str(), on) {
            ("popcnt", _) => subtarget.has_popcount = *on,
            ("sse" | "sse2", false) | ("soft-float", true) => {
                return Err(Diagnostic::new("x86-64 without SSE2 is not supported"));
            }
            _ => {}
        }
    }
    Ok(Box::new(X86 { subtarget, tti: Tti::basic(Arc::new(subtarget)).with(X86Layer) }))
}

impl TargetMachine for X86 {
    fn data_layout(&self) -> DataLayout {
        DataLayout::parse(DATA_LAYOUT).expect("a valid layout")
    }

    fn lowering(&self) -> &dyn TargetLowering {
        &self.subtarget
    }

    fn tti(&self) -> &Tti {
        &self.tti
    }

    fn passes(&self, point: Point) -> Vec<Pass> {
        passes::at(point)
    }

    fn omits(&self, pass: &str) -> bool {
        passes::OMITTED.contains(&pass)
    }

    fn usual_allocator(&self) -> Allocator {
        Allocator::Regalloc2
    }

    fn plan(&self, _unit: &mut Unit, _options: &CodeOptions) -> Result<Plan> {
        Ok(Box::new(self.subtarget))
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        join_module(context, functions, (&AttSyntax, &encode::ELF), context.new_stream())
    }
}
