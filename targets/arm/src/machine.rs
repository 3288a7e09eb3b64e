//! The ARM target: its triples, its passes, and its output file.

use xllc_backend::debug::DebugTarget;
use xllc_backend::emit::join_module;
use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::{ModuleContext, Pass, PassOrder, Point};
use xllc_backend::subtarget::{Chip, Environment, FunctionTarget, OperatingSystem, TargetSpec};
use xllc_backend::target::{CompiledFunction, Plan, TargetDescription, TargetMachine};
use xllc_backend::verdicts::Rule;
use xllc_ir::{DataLayout, Result, Unit};

use crate::assemble::UnifiedSyntax;
use crate::processors;
use crate::registers::dwarf_number;
use crate::subtarget::Subtarget;
use crate::tti::ArmLayer;
use crate::{attributes, emit, encode, passes};

pub static TARGET: TargetDescription = TargetDescription {
    name: "arm",
    description: "ARMv7-A in A32 and Thumb-2, with VFP and NEON",
    architectures: &[
        "armv7",
        "armv7a",
        "armv7l",
        "armv7hl",
        "armv7ve",
        "arm",
        "thumb",
        "thumbv7",
        "thumbv7a",
        "thumbv7neon",
        "thumbv7ve",
    ],
    named_processor: |_| None,
    processors: &processors::TABLE,
    create,
};

const DATA_LAYOUT: &str = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64";

struct Machine {
    spec: TargetSpec,
}

fn create(spec: TargetSpec) -> Result<Box<dyn TargetMachine>> {
    let triple = &spec.triple;
    triple.require_elf()?;
    let refusal = match triple.architecture() {
        "arm" | "thumb" if matches!(spec.cpu.as_str(), "" | "generic") => {
            "`arm` or `thumb` alone means ARMv6 or older: use `armv7` or `thumbv7`, or name a processor"
        }
        _ if triple.system == OperatingSystem::Windows => "ARM code is only for the EABI",
        _ if triple.environment == Environment::Gnu => "ARM code is only for the EABI",
        _ => return Ok(Box::new(Machine { spec })),
    };
    Err(triple.refusal(refusal))
}

impl TargetMachine for Machine {
    fn data_layout(&self) -> DataLayout {
        DataLayout::parse(DATA_LAYOUT).expect("a valid layout")
    }

    fn spec(&self) -> &TargetSpec {
        &self.spec
    }

    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget> {
        let subtarget = Subtarget::new(&self.spec.triple, chip);
        Ok(FunctionTarget::new(Chip { features: subtarget.features, ..chip }, subtarget, ArmLayer(subtarget)))
    }

    fn debug_target(&self) -> Option<&'static DebugTarget> {
        const TLS_LDO32: u32 = 106;
        Some(&DebugTarget {
            register_number: dwarf_number,
            thread_offset: (TLS_LDO32, "(tlsldo)"),
            unwinds_by_frames: false,
        })
    }

    fn verdicts(&self) -> &'static [Rule] {
        crate::verdicts::RULES
    }

    fn passes(&self, point: Point) -> Vec<Pass> {
        passes::at(point)
    }

    fn omitted_passes(&self) -> &'static [&'static str] {
        passes::REPLACED
    }

    fn pass_order(&self) -> PassOrder {
        passes::ORDER
    }

    fn plan(&self, unit: &mut Unit, _options: &CodeOptions) -> Result<Plan> {
        Ok(Box::new(crate::intrinsics::resolve(&mut unit.module)))
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        let mut out = context.new_stream();
        let usual = Subtarget::new(&self.spec.triple, self.spec.usual_chip()?);
        attributes::emit(context, &self.spec, &usual, &mut out);
        if !context.module.assembly.is_empty() {
            emit::enter_set(&mut out, usual.set);
        }
        join_module(context, functions, (&UnifiedSyntax::starting_in(usual.set), &encode::elf::ELF), out)
    }
}
