//! The target machine, and its passes.

use xllc_backend::analysis::RegisteredAnalysis;
use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::{ModuleContext, Pass, PassOrder, Point};
use xllc_backend::subtarget::{Chip, FunctionTarget, OperatingSystem, TargetSpec};
use xllc_backend::target::{self, CompiledFunction, KernelResources, TargetDescription, TargetMachine};
use xllc_backend::transform::lower_invoke::LOWER_INVOKE;
use xllc_backend::transform::reduce_strides::REDUCE_STRIDES;
use xllc_backend::transform::share_allocas::SHARE_ALLOCAS;
use xllc_backend::transform::structurize::STRUCTURIZE;
use xllc_backend::verdicts::Rule;
use xllc_ir::intrinsic::Synonym;
use xllc_ir::{DataLayout, Diagnostic, Result, Unit};

use crate::census::Census;
use crate::divergence::Divergence;
use crate::legalize::Lowering;
use crate::passes::{
    annotate, buffer_pointers, clauses, constants, delays, expand, far_offsets, fold_operands, gather_bytes,
    issue, join_phis, layout, pack, pair_lds, pairs, promote, relax, schedule, shrink, tuples,
    uniform_operands, uniform_switch, waits,
};
use crate::plan::Plan;
use crate::processors::Model;
use crate::rewrite::rewrite_module;
use crate::subtarget::{Runtime, Subtarget};
use crate::target_id::TargetId;
use crate::tti::GcnLayer;
use crate::{frame, inline_asm, intrinsics, kernel, processors, select};

/// Since LLVM 24, `amdgpu9.42` stands for `amdgcn` with `gfx942`, and `amdgpu9.4` for a family.
fn named_processor(architecture: &str) -> Option<String> {
    let version = architecture.strip_prefix("amdgpu")?;
    Some(match version.split_once('.') {
        _ if version.is_empty() => String::new(),
        Some((major, model)) if model.len() == 2 => format!("gfx{major}{model}"),
        _ => format!("gfx{}-generic", version.replace('.', "-")),
    })
}

pub static TARGET: TargetDescription = TargetDescription {
    name: "amdgcn",
    description: "AMD GPUs: SI, gfx9, CDNA and RDNA",
    architectures: &["amdgcn"],
    named_processor,
    processors: &processors::TABLE,
    create,
};

const DATA_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

const ORDER: PassOrder = &[
    // Allocas are shared by their lifetime markers, which `prepare` drops.
    &["lower-invoke", "si-lower-intrinsics", "share-allocas", "prepare"],
    &["si-uniform-switch", "lower-switch"],
    &[
        "expand-atomics",
        "si-buffer-pointers",
        "si-uniform-operands",
        "si-pack",
        "legalize",
        "si-gather-bytes",
    ],
    // No pass that changes the graph may follow the structurizer.
    &["simplify-cfg", "sink", "structurizecfg", "si-annotate-control-flow", "si-select"],
    &[
        "si-split-tuples",
        "machine-dce",
        "si-schedule",
        "si-pairs",
        "regalloc",
        "si-frame",
        "si-layout",
        "fall-through",
    ],
    // Waits and hazards count real instructions, and distances count those too.
    &[
        "si-merge-joins",
        "si-expand-pseudos",
        "si-peephole",
        "si-pair-duals",
        "si-insert-waits",
        "si-break-clauses",
        "si-form-clauses",
        "si-delay-alu",
        "si-relax-branches",
    ],
    &["si-assemble-inline", "si-relax-branches", "si-emit"],
];

struct GcnMachine {
    chip: Subtarget,
    spec: TargetSpec,
}

fn create(mut spec: TargetSpec) -> Result<Box<dyn TargetMachine>> {
    // SI, the default otherwise, has no HSA code objects.
    if spec.cpu.is_empty() && spec.triple.system == OperatingSystem::AmdHsa {
        spec.cpu = "gfx900".to_owned();
    }
    Ok(Box::new(GcnMachine { chip: Subtarget::new(&spec)?, spec }))
}

impl TargetMachine for GcnMachine {
    fn data_layout(&self) -> DataLayout {
        DataLayout::parse(DATA_LAYOUT).expect("a well-formed layout")
    }

    fn spec(&self) -> &TargetSpec {
        &self.spec
    }

    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget> {
        let (own, module) = (Model::named(chip.processor), self.chip.model);
        if own.encoding != module.encoding
            || own.features.has(processors::MFMA) != module.features.has(processors::MFMA)
        {
            let (own, module) = (chip.processor, self.chip.name());
            return Err(Diagnostic::new(format!("the function is for {own}, and the module for {module}")));
        }
        module.check_settings(chip)?;
        // Only the modes are the function's own.
        let chip = Chip { features: chip.features.without(own.features).with(module.features), ..chip };
        let subtarget = Subtarget { id: TargetId::of(chip), ..self.chip };
        Ok(FunctionTarget::new(chip, Lowering::new(subtarget), GcnLayer(subtarget)))
    }

    fn verdicts(&self) -> &'static [Rule] {
        crate::verdicts::RULES
    }

    fn synonyms(&self) -> &'static [Synonym] {
        intrinsics::SYNONYMS
    }

    fn passes(&self, point: Point) -> Vec<Pass> {
        match point {
            Point::Start => {
                vec![LOWER_INVOKE, Pass::required("si-lower-intrinsics", intrinsics::run), SHARE_ALLOCAS]
            }
            Point::Prepared => vec![Pass::optional("si-uniform-switch", uniform_switch::run)],
            Point::Legalized => vec![
                Pass::optional("si-gather-bytes", gather_bytes::run),
                Pass::optional("promote-allocas", promote::run),
                REDUCE_STRIDES,
            ],
            Point::BeforeLegalize => vec![
                Pass::required("si-buffer-pointers", buffer_pointers::run),
                Pass::required("si-uniform-operands", uniform_operands::run),
                Pass::optional("si-pack", pack::run),
            ],
            Point::BeforeSelect => {
                vec![
                    Pass::optional("si-share-bases", far_offsets::run),
                    STRUCTURIZE,
                    Pass::required("si-annotate-control-flow", annotate::run),
                ]
            }
            Point::Select => vec![Pass::required("si-select", select::run)],
            Point::MachineSsa => vec![
                Pass::optional("si-join-phis", join_phis::run),
                Pass::optional("si-fold-operands", fold_operands::run),
                Pass::optional("si-pair-lds", pair_lds::run),
                Pass::optional("si-share-constants", constants::run),
                Pass::optional("si-split-tuples", tuples::run),
            ],
            Point::BeforeAllocate => {
                vec![Pass::optional("si-schedule", schedule::run), Pass::optional("si-pairs", pairs::run)]
            }
            Point::AfterAllocate => vec![Pass::required("si-frame", frame::run)],
            Point::BeforeLayout => vec![Pass::required("si-layout", layout::run)],
            Point::AfterLayout => vec![
                Pass::optional("si-merge-joins", shrink::merge_joins),
                Pass::required("si-expand-pseudos", expand::run),
                Pass::optional("si-peephole", shrink::run),
                Pass::optional("si-pair-duals", issue::pair_duals),
                Pass::required("si-insert-waits", waits::run),
                Pass::required("si-break-clauses", clauses::run),
                Pass::optional("si-form-clauses", issue::form_clauses),
                Pass::optional("si-delay-alu", delays::run),
                Pass::required("si-assemble-inline", inline_asm::assemble),
                Pass::required("si-relax-branches", relax::run),
            ],
            Point::Emit => vec![Pass::required("si-emit", kernel::emit)],
        }
    }

    fn omitted_passes(&self) -> &'static [&'static str] {
        &["split-branches", "machine-scheduler", "tail-duplication", "block-placement"]
    }

    fn pass_order(&self) -> PassOrder {
        ORDER
    }

    fn analyses(&self) -> &'static [RegisteredAnalysis] {
        const { &[RegisteredAnalysis::of::<Divergence>(), RegisteredAnalysis::of::<Census>()] }
    }

    fn plans_with_bodies(&self) -> bool {
        true
    }

    fn plan(&self, unit: &mut Unit, _: &CodeOptions) -> Result<target::Plan> {
        rewrite_module(self.chip, unit)?;
        Ok(Box::new(Plan::new(self.chip, unit)?))
    }

    fn kernels(
        &self,
        context: &ModuleContext,
        functions: &[CompiledFunction],
    ) -> Result<Vec<KernelResources>> {
        kernel::needs(context, functions)
    }

    fn linker(&self) -> Option<target::Linker> {
        (self.chip.runtime == Runtime::Hsa).then_some(kernel::link::link)
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        kernel::join(context, functions)
    }
}
