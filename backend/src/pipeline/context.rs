//! What passes work on.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use xllc_ir::{AttributeFlags, AttributeSet, Body, GlobalId, Module, Result, Value};
use xllc_mc::Stream;

use super::Products;
use crate::analysis::{Analyses, Analysis, Subject, registered};
use crate::debug::{DebugLevel, MachineDebug, Variables};
use crate::emit::{SectionPlan, SymbolNames};
use crate::lowering::TargetLowering;
use crate::machine::{Form, Isa, MachineFunction};
use crate::options::{CodeOptions, FileType};
use crate::subtarget::{Features, FunctionTarget, FunctionTargets};
use crate::target::{Plan, TargetMachine};
use crate::tti::Tti;
use crate::verdicts::Verdicts;

/// All that the functions of a module share. It does not change while they are compiled.
pub struct ModuleContext<'a> {
    pub module: &'a Module,
    pub target: &'a dyn TargetMachine,
    pub options: &'a CodeOptions,
    pub names: SymbolNames,
    pub function_targets: FunctionTargets,
    pub(crate) verdicts: Arc<Verdicts>,
    /// Whether any function is marked `"dontcall-error"`.
    pub(crate) has_forbidden_functions: bool,
    pub(crate) sections: SectionPlan,
    plan: Plan,
}

impl<'a> ModuleContext<'a> {
    pub fn new(
        module: &'a Module,
        target: &'a dyn TargetMachine,
        options: &'a CodeOptions,
        plan: Plan,
    ) -> Result<Self> {
        let verdicts = Verdicts::of(target.verdicts());
        if target.makes_code() {
            verdicts.check_module(module)?;
        }
        Ok(Self {
            module,
            target,
            options,
            names: SymbolNames::new(module),
            function_targets: FunctionTargets::new(target, module)?,
            verdicts,
            has_forbidden_functions: module
                .globals
                .values()
                .any(|each| each.forbidding_note(module).is_some()),
            sections: SectionPlan::new(module, options),
            plan,
        })
    }

    /// An empty stream, for assembly or for an object as the options say.
    pub fn new_stream(&self) -> Stream {
        Stream::new(self.options.file_type == FileType::Object)
    }

    pub fn needs_unwind_table(&self, function: GlobalId) -> bool {
        let attributes = self.module.function_attributes(function);
        !attributes.has(AttributeFlags::NOUNWIND)
            || attributes.has_word("uwtable")
            || self.module.function(function).personality.is_some()
    }

    /// What [`TargetMachine::plan`] returned.
    pub fn plan<T: Any>(&self) -> &T {
        self.plan.downcast_ref().expect("the target's own plan")
    }
}

/// One function on its way through the pipeline. After selection, `body` is empty unless emission needs it.
pub struct FunctionContext<'a> {
    pub shared: &'a ModuleContext<'a>,
    pub module: &'a Module,
    target: &'a FunctionTarget,
    pub lowering: &'a dyn TargetLowering,
    pub tti: &'a Tti,
    pub body: Body,
    pub machine: MachineFunction,
    /// The worker's last function, emptied, in whose storage selection builds this one.
    pub spare_machine: Cell<MachineFunction>,
    /// From `debug-variables` until selection takes them.
    pub variables: Cell<Option<Box<Variables>>>,
    pub analyses: Analyses,
    pub products: Products,
    pub code: Stream,
    /// Becomes [`CompiledFunction::summary`](crate::target::CompiledFunction::summary).
    pub summary: Option<Box<dyn Any + Send>>,
    /// Whether a pass that has a checker of its own should run it.
    pub verifies: bool,
    /// A rule that holds of the IR from some pass on, which verification checks too.
    pub invariant: Option<fn(&FunctionContext) -> xllc_ir::Result<()>>,
    /// The alloca that must lie above all others.
    pub stack_guard: Option<Value>,
}

impl<'a> FunctionContext<'a> {
    pub fn new(shared: &'a ModuleContext<'a>, body: Body) -> Self {
        let target = shared.function_targets.of(body.function);
        Self {
            shared,
            module: shared.module,
            target,
            lowering: &*target.lowering,
            tti: &target.tti,
            body,
            machine: MachineFunction::default(),
            spare_machine: Cell::default(),
            variables: Cell::default(),
            analyses: Analyses::default(),
            code: shared.new_stream(),
            summary: None,
            verifies: false,
            invariant: None,
            stack_guard: None,
            products: Products::default(),
        }
    }

    /// An empty function for selection to fill.
    pub fn new_machine(&self, isa: &'static Isa) -> MachineFunction {
        let mut machine = self.spare_machine.take();
        (machine.isa, machine.form) = (isa, Form::Ssa);
        machine.debug = MachineDebug::new(self);
        machine
    }

    /// The function's lowering, in the target's own type.
    pub fn subtarget<T: TargetLowering>(&self) -> &'a T {
        self.target.subtarget()
    }

    pub fn features(&self) -> Features {
        self.target.chip.features
    }

    pub fn attributes(&self) -> &'a AttributeSet {
        self.module.function_attributes(self.body.function)
    }

    pub fn optimizes_for_size(&self) -> bool {
        self.attributes().has(AttributeFlags::OPTSIZE | AttributeFlags::MINSIZE)
    }

    pub fn needs_unwind_table(&self) -> bool {
        self.shared.needs_unwind_table(self.body.function)
    }

    /// Whether it gets DWARF's call-frame information, for exceptions or for debuggers.
    pub fn describes_frame(&self) -> bool {
        let unwinds_by_frames =
            self.shared.target.debug_target().is_some_and(|target| target.unwinds_by_frames);
        unwinds_by_frames && self.needs_unwind_table()
            || self.machine.debug.is_some()
                && DebugLevel::of_function(self.module, self.body.function) >= DebugLevel::Lines
    }

    /// As the function stood when a pass first asked, so a pass asks before it edits.
    pub fn analysis<A: Analysis>(&self) -> Rc<A> {
        let is_registered = || registered(self.shared.target).any(|each| each.name == A::NAME);
        debug_assert!(is_registered() && A::SUBJECT == Subject::of(self), "`{}` cannot be had here", A::NAME);
        self.analyses.of_instructions(|| A::compute(self))
    }
}
