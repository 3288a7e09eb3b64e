//! The x86-64 target: its processors, its passes, and its output file.

use xllc_backend::analysis::RegisteredAnalysis;
use xllc_backend::debug::DebugTarget;
use xllc_backend::emit::join_module;
use xllc_backend::machine::PhysicalLiveness;
use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::{ModuleContext, Pass, PassOrder, Point};
use xllc_backend::subtarget::{Chip, Environment, Features, FunctionTarget, OperatingSystem, TargetSpec};
use xllc_backend::target::{CompiledFunction, Plan, TargetDescription, TargetMachine};
use xllc_backend::verdicts::Rule;
use xllc_ir::{DataLayout, Result, Unit};

use crate::assemble::Assembly;
use crate::processors::{AVX, SOFT_FLOAT, SSE2};
use crate::registers::dwarf_number;
use crate::tti::X86Layer;
use crate::{encode, passes, processors};

pub static TARGET: TargetDescription = TargetDescription {
    name: "x86-64",
    description: "64-bit X86, System V, up to AVX2",
    architectures: &["x86_64", "amd64"],
    named_processor: |_| None,
    processors: &processors::TABLE,
    create,
};

const DATA_LAYOUT: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

#[derive(Clone, Copy, Debug)]
pub struct Subtarget {
    pub features: Features,
    /// Where in `%fs` the system's C library keeps the stack protector's guard.
    pub guard_offset: Option<i64>,
}

impl Subtarget {
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.has(features)
    }

    #[inline]
    pub fn has_avx(&self) -> bool {
        self.has(AVX) && !self.has(SOFT_FLOAT)
    }

    /// Whether code may use the vector registers, in which all floats live.
    #[inline]
    pub fn has_vectors(&self) -> bool {
        self.features.has(SSE2) && !self.features.has(SOFT_FLOAT)
    }
}

struct X86 {
    spec: TargetSpec,
}

fn create(mut spec: TargetSpec) -> Result<Box<dyn TargetMachine>> {
    if spec.cpu == "native" {
        spec.features
            .splice(..0, processors::host_features().into_iter().map(|name| (name.to_owned(), true)));
    }
    let triple = &spec.triple;
    triple.require_elf()?;
    if triple.system == OperatingSystem::Windows || triple.environment == Environment::Gnux32 {
        return Err(triple.refusal("x86-64 code follows the System V ABI, with pointers of 64 bits"));
    }
    Ok(Box::new(X86 { spec }))
}

impl TargetMachine for X86 {
    fn data_layout(&self) -> DataLayout {
        DataLayout::parse(DATA_LAYOUT).expect("a valid layout")
    }

    fn spec(&self) -> &TargetSpec {
        &self.spec
    }

    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget> {
        let guard_offset = match self.spec.triple.system {
            OperatingSystem::Linux | OperatingSystem::Hurd => Some(0x28),
            OperatingSystem::Fuchsia => Some(0x10),
            _ => None,
        };
        let subtarget = Subtarget { features: chip.features, guard_offset };
        Ok(FunctionTarget::new(chip, subtarget, X86Layer(subtarget)))
    }

    fn verdicts(&self) -> &'static [Rule] {
        crate::verdicts::RULES
    }

    fn passes(&self, point: Point) -> Vec<Pass> {
        passes::at(point)
    }

    fn omitted_passes(&self) -> &'static [&'static str] {
        passes::OMITTED
    }

    fn pass_order(&self) -> PassOrder {
        passes::ORDER
    }

    fn analyses(&self) -> &'static [RegisteredAnalysis] {
        const { &[RegisteredAnalysis::of::<PhysicalLiveness<1>>()] }
    }

    fn debug_target(&self) -> Option<&'static DebugTarget> {
        const DTPOFF64: u32 = 17;
        Some(&DebugTarget {
            register_number: |reg| Some(dwarf_number(reg)),
            thread_offset: (DTPOFF64, "@DTPOFF"),
            unwinds_by_frames: true,
        })
    }

    fn stub_relocation(&self) -> Option<u32> {
        Some(encode::PLT32)
    }

    fn plan(&self, unit: &mut Unit, _options: &CodeOptions) -> Result<Plan> {
        Ok(Box::new(crate::intrinsics::resolve(&mut unit.module)))
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        let mut out = context.new_stream();
        passes::entries::emit_property_note(context, &mut out);
        join_module(context, functions, (&Assembly, &encode::ELF), out)
    }
}
