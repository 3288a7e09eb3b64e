//! What a target is to the shared code.

use std::any::Any;

use xllc_ir::intrinsic::Synonym;
use xllc_ir::{DataLayout, GlobalId, Result, Unit};
use xllc_mc::Stream;

use crate::analysis::RegisteredAnalysis;
use crate::debug::{DebugTarget, Description};
use crate::options::CodeOptions;
use crate::pipeline::{ModuleContext, Pass, PassOrder, Point};
use crate::subtarget::{Chip, FunctionTarget, ProcessorTable, TargetSpec};
use crate::verdicts::Rule;

/// A target's own decisions about a whole module, such as the layout of shared memory.
pub type Plan = Box<dyn Any + Send + Sync>;

/// Makes a shared object of one relocatable object.
pub type Linker = fn(&[u8]) -> Result<Vec<u8>>;

/// What compiling one function leaves behind.
pub struct CompiledFunction {
    pub function: GlobalId,
    pub code: Stream,
    /// The target's own, such as register counts for [`TargetMachine::join`] to total.
    pub summary: Option<Box<dyn Any + Send>>,
    /// For a function that has debug information.
    pub description: Option<Box<Description>>,
}

/// What a GPU kernel needs, with all that it may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelResources {
    pub function: GlobalId,
    pub argument_bytes: u64,
    pub shared_bytes: u64,
    /// `None` where a later compiler allocates.
    pub allocation: Option<KernelAllocation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelAllocation {
    pub vector_registers: u32,
    pub scalar_registers: u32,
    pub stack_bytes: u64,
    pub has_dynamic_stack: bool,
    pub occupancy: u32,
}

pub trait TargetMachine: Send + Sync {
    fn data_layout(&self) -> DataLayout;

    /// The layout for a module that was written with another, where the target has several.
    fn layout_like(&self, _written: &DataLayout) -> DataLayout {
        self.data_layout()
    }

    fn spec(&self) -> &TargetSpec;

    /// The lowering and TTI for the functions that have this chip. Asked once for each chip of a module.
    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget>;

    /// Where the target's verdicts differ from the shared ones.
    fn verdicts(&self) -> &'static [Rule] {
        &[]
    }

    /// The target's intrinsics that plain IR can say, which the reader replaces.
    fn synonyms(&self) -> &'static [Synonym] {
        &[]
    }

    /// If not, as when `xllc-opt` has no target, it refuses nothing.
    fn makes_code(&self) -> bool {
        true
    }

    /// The target's passes for one point of the shared pipeline.
    fn passes(&self, point: Point) -> Vec<Pass>;

    /// The names of the shared passes that are left out.
    fn omitted_passes(&self) -> &'static [&'static str] {
        &[]
    }

    /// What the order of its passes must be, among themselves and the shared ones.
    fn pass_order(&self) -> PassOrder {
        &[]
    }

    /// The ELF relocation for a 32-bit distance from data to a function's entry in the PLT, if there is one.
    fn stub_relocation(&self) -> Option<u32> {
        None
    }

    fn debug_target(&self) -> Option<&'static DebugTarget> {
        None
    }

    /// The only analyses, beside the shared ones, that its passes may ask for.
    fn analyses(&self) -> &'static [RegisteredAnalysis] {
        &[]
    }

    /// Whether [`plan`](Self::plan) looks at bodies. If not, it gets none, and each is read just before it is
    /// compiled, which saves time and memory.
    fn plans_with_bodies(&self) -> bool {
        false
    }

    /// Runs once, before any function is compiled. It may change the module.
    fn plan(&self, _unit: &mut Unit, _options: &CodeOptions) -> Result<Plan> {
        Ok(Box::new(()))
    }

    /// The needs of the kernels among the functions, in order.
    fn kernels(
        &self,
        _context: &ModuleContext,
        _functions: &[CompiledFunction],
    ) -> Result<Vec<KernelResources>> {
        Ok(Vec::new())
    }

    /// `None` where objects need the system's linker.
    fn linker(&self) -> Option<Linker> {
        None
    }

    /// Makes the output file from the functions, which come in source order, and the module's data.
    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>>;
}

/// A target's entry in the registry.
pub struct TargetDescription {
    /// For `-march`.
    pub name: &'static str,
    pub description: &'static str,
    /// The first parts of the triples that it serves; the first of these completes a bare `-march`.
    pub architectures: &'static [&'static str],
    /// For a first part that it serves besides: the processor that this names, or nothing.
    pub named_processor: fn(&str) -> Option<String>,
    pub processors: &'static ProcessorTable,
    pub create: fn(TargetSpec) -> Result<Box<dyn TargetMachine>>,
}
