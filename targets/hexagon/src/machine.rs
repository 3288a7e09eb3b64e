//! The Hexagon target: its processors, its passes, and its output file.

use xllc_backend::analysis::RegisteredAnalysis;
use xllc_backend::debug::DebugTarget;
use xllc_backend::emit::join_module;
use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::{ModuleContext, Pass, PassOrder, Point};
use xllc_backend::subtarget::{Chip, Features, FunctionTarget, TargetSpec};
use xllc_backend::target::{CompiledFunction, Plan, TargetDescription, TargetMachine};
use xllc_backend::verdicts::Rule;
use xllc_ir::{DataLayout, Result, Unit};

use crate::instructions::{Hex, Modifiers};
use crate::registers::file_and_number;
use crate::tti::HexagonLayer;
use crate::{attributes, encode, passes, processors};

pub static TARGET: TargetDescription = TargetDescription {
    name: "hexagon",
    description: "Hexagon v60 to v81, with 128-byte HVX",
    architectures: &["hexagon"],
    named_processor: |_| None,
    processors: &processors::TABLE,
    create,
};

const DATA_LAYOUT: &str = "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-\
                           v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048";

#[derive(Clone, Copy, Debug)]
pub struct Subtarget {
    pub features: Features,
    /// Linux passes variadic arguments like named ones; bare metal passes them on the stack.
    pub is_musl: bool,
}

impl Subtarget {
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.has(features)
    }

    /// HVX needs both a version and a length.
    #[inline]
    pub fn has_hvx(&self) -> bool {
        self.has(processors::HVX_V60.with(processors::HVX_128_BYTES))
    }

    #[inline]
    pub fn has_row(&self, hex: Hex) -> bool {
        self.has(hex.row().needs)
    }

    /// What an instruction of this row has on this chip, whatever its operands.
    pub fn modifiers_of(&self, hex: Hex) -> u32 {
        if hex.row().kind.lightened_by().is_some_and(|later| self.has(later)) { Modifiers::LIGHT } else { 0 }
    }
}

struct Hexagon {
    spec: TargetSpec,
}

fn create(spec: TargetSpec) -> Result<Box<dyn TargetMachine>> {
    spec.triple.require_elf()?;
    Ok(Box::new(Hexagon { spec }))
}

impl TargetMachine for Hexagon {
    fn data_layout(&self) -> DataLayout {
        DataLayout::parse(DATA_LAYOUT).expect("a valid layout")
    }

    fn spec(&self) -> &TargetSpec {
        &self.spec
    }

    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget> {
        let chip = processors::completed(chip);
        let subtarget = Subtarget { features: chip.features, is_musl: self.spec.triple.is_musl() };
        Ok(FunctionTarget::new(chip, subtarget, HexagonLayer(subtarget)))
    }

    fn debug_target(&self) -> Option<&'static DebugTarget> {
        const DTPREL_32: u32 = 48;
        Some(&DebugTarget {
            register_number: |reg| match (reg.width(), file_and_number(reg)) {
                (1, (b'r', number)) => Some(number),
                (1, (b'v', number)) => Some(99 + number),
                _ => None,
            },
            thread_offset: (DTPREL_32, "@DTPREL"),
            unwinds_by_frames: true,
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

    fn analyses(&self) -> &'static [RegisteredAnalysis] {
        const { &[RegisteredAnalysis::of::<passes::LoopClobbers>()] }
    }

    fn plan(&self, unit: &mut Unit, _options: &CodeOptions) -> Result<Plan> {
        Ok(Box::new(crate::intrinsics::resolve(&mut unit.module)))
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        let (targets, module) = (&context.function_targets, context.module);
        let usual: &Subtarget = targets.usual().subtarget();
        let used = Features::all_of(&targets.features_in(module)).with(usual.features);
        let mut out = context.new_stream();
        attributes::emit(used, &mut out);
        join_module(context, functions, (usual, &encode::elf_target(used)), out)
    }
}
