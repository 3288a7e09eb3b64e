//! The target as the shared code sees it.

use xllc_backend::analysis::RegisteredAnalysis;
use xllc_backend::options::{CodeOptions, FileType};
use xllc_backend::passes::leave_ssa::LEAVE_SSA;
use xllc_backend::pipeline::{ModuleContext, Pass, PassOrder, Point};
use xllc_backend::subtarget::{Chip, FunctionTarget, TargetSpec};
use xllc_backend::target::{CompiledFunction, KernelResources, Plan, TargetDescription, TargetMachine};
use xllc_backend::transform::lower_invoke::LOWER_INVOKE;
use xllc_backend::transform::reduce_strides::REDUCE_STRIDES;
use xllc_backend::verdicts::Rule;
use xllc_ir::intrinsic::Synonym;
use xllc_ir::{DataLayout, Diagnostic, Result, Unit};

use crate::exact_signs::ExactSigns;
use crate::instructions::Space;
use crate::legalize::Lowering;
use crate::plan::ModulePlan;
use crate::subtarget::Subtarget;
use crate::tti::PtxLayer;
use crate::{frame, kernels, passes, print, processors, select};

pub static TARGET: TargetDescription = TargetDescription {
    name: "nvptx64",
    description: "NVIDIA PTX, 64-bit",
    architectures: &["nvptx64"],
    named_processor: |_| None,
    processors: &processors::TABLE,
    create,
};

/// After the widths of pointers.
const DATA_LAYOUT: &str = "i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
const SMALL_SPACES: [u32; 6] =
    [Space::SHARED, Space::CONSTANT, Space::LOCAL, Space::TENSOR, Space::CLUSTER, Space::PARAMETER];

/// The work of these is `ptxas`'s.
const OMITTED: &[&str] = &[
    "loop-reduce",
    "licm",
    "split-branches",
    "sink",
    "defer",
    "machine-fold-copies",
    "machine-licm",
    "machine-cse",
    "machine-dce",
    "machine-scheduler",
    "regalloc",
    "machine-copy-propagation",
    "tail-duplication",
];

const ORDER: PassOrder = &[
    // What reflection rules out may be more than the GPU can do.
    &["lower-invoke", "nvvm-reflect", "nvptx-lower-calls"],
    // `va_start` names a parameter, and a copy from one is found while it is a call.
    &["nvptx-lower-intrinsics", "nvptx-lower-parameters", "expand-intrinsics"],
    // Only loads that are known to be global can be read-only, and only like loads are merged.
    &["infer-address-spaces", "nvptx-read-only-loads", "merge-accesses"],
    &["nvptx-tiny-addends", "expand-atomics", "nvptx-wide-atomics"],
    &["nvptx-select", "leave-ssa", "nvptx-frame", "nvptx-print"],
];

struct Nvptx {
    spec: TargetSpec,
    subtarget: Subtarget,
}

fn create(spec: TargetSpec) -> Result<Box<dyn TargetMachine>> {
    Ok(Box::new(Nvptx { subtarget: Subtarget::new(&spec)?, spec }))
}

impl TargetMachine for Nvptx {
    fn data_layout(&self) -> DataLayout {
        self.layout_like(&DataLayout::default())
    }

    /// A module may have 32-bit pointers to any memory but the global.
    fn layout_like(&self, written: &DataLayout) -> DataLayout {
        let is_short = |space: &u32| *space == Space::TENSOR || written.pointer_bits(*space) == 32;
        let pointers: String =
            SMALL_SPACES.into_iter().filter(is_short).map(|space| format!("p{space}:32:32-")).collect();
        DataLayout::parse(&format!("e-{pointers}{DATA_LAYOUT}")).expect("a valid layout")
    }

    fn spec(&self) -> &TargetSpec {
        &self.spec
    }

    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget> {
        let subtarget = self.subtarget;
        Ok(FunctionTarget::new(chip, Lowering { subtarget }, PtxLayer { subtarget }))
    }

    fn verdicts(&self) -> &'static [Rule] {
        crate::verdicts::RULES
    }

    fn synonyms(&self) -> &'static [Synonym] {
        crate::intrinsics::SYNONYMS
    }

    fn passes(&self, point: Point) -> Vec<Pass> {
        match point {
            Point::Start => vec![LOWER_INVOKE],
            Point::Prepared => vec![
                Pass::required("nvvm-reflect", passes::reflect::run),
                Pass::required("nvptx-lower-intrinsics", passes::intrinsics::run),
                Pass::required("nvptx-tiny-addends", passes::tiny_addends::run),
                Pass::required("nvptx-lower-calls", passes::calls::run),
                Pass::required("nvptx-lower-parameters", passes::parameters::run),
            ],
            Point::BeforeLegalize => vec![
                Pass::required("nvptx-wide-atomics", passes::wide_atomics::run),
                Pass::optional("nvptx-read-only-loads", passes::read_only::run),
                Pass::optional("nvptx-packed-bytes", passes::packed_bytes::run),
                Pass::optional("nvptx-divisions", passes::divisions::run),
            ],
            Point::Legalized => vec![REDUCE_STRIDES],
            Point::Select => vec![Pass::required("nvptx-select", select::run)],
            Point::BeforeAllocate => vec![LEAVE_SSA],
            Point::AfterAllocate => vec![Pass::required("nvptx-frame", frame::run)],
            Point::Emit => vec![Pass::required("nvptx-print", print::function::run)],
            _ => Vec::new(),
        }
    }

    fn omitted_passes(&self) -> &'static [&'static str] {
        OMITTED
    }

    fn pass_order(&self) -> PassOrder {
        ORDER
    }

    fn analyses(&self) -> &'static [RegisteredAnalysis] {
        const { &[RegisteredAnalysis::of::<ExactSigns>()] }
    }

    fn plan(&self, unit: &mut Unit, options: &CodeOptions) -> Result<Plan> {
        if options.file_type == FileType::Object {
            return Err(Diagnostic::new(
                "PTX has no object files: pass -filetype=asm, and assemble with ptxas",
            ));
        }
        Ok(Box::new(ModulePlan::new(&mut unit.module, self.subtarget)?))
    }

    fn kernels(
        &self,
        context: &ModuleContext,
        functions: &[CompiledFunction],
    ) -> Result<Vec<KernelResources>> {
        Ok(kernels::resources(context, functions))
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        print::module::join(context, functions)
    }
}
