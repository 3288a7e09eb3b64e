//! The one pipeline that all targets share, and the driver that runs it.

mod context;
mod driver;
mod order;
mod outlining;
mod products;

use xllc_ir::{Diagnostic, Result};

pub use context::{FunctionContext, ModuleContext};
pub use driver::{Driver, PassControls, PassSet, Report, Snapshot, internal_error};
pub use order::PassOrder;
pub use outlining::{Gpu, OutliningContext, OutliningPass, Remark};
pub use products::{Product, Products};

use crate::target::TargetMachine;

/// A row of the pipeline. No pass looks at the optimisation level, `optnone` or bisection: the driver does.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// Whether the code would be wrong without it.
    pub required: bool,
    pub run: fn(&mut FunctionContext) -> Result<()>,
}

impl Pass {
    pub const fn required(name: &'static str, run: fn(&mut FunctionContext) -> Result<()>) -> Self {
        Self { name, required: true, run }
    }

    pub const fn optional(name: &'static str, run: fn(&mut FunctionContext) -> Result<()>) -> Self {
        Self { name, required: false, run }
    }
}

/// Where a target's passes go, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    /// On the IR as it was read.
    Start,
    /// Address computations are `PtrAdd`s, and no constant expression is left.
    Prepared,
    BeforeLegalize,
    /// The IR is legal and combined; loops are not yet strength-reduced. Passes keep it legal.
    Legalized,
    /// After all shared IR passes.
    BeforeSelect,
    /// The pass that makes machine IR.
    Select,
    /// Machine SSA, after its shared clean-up.
    MachineSsa,
    BeforeAllocate,
    /// Builds the frame and expands what the allocator made.
    AfterAllocate,
    BeforeLayout,
    AfterLayout,
    /// The pass that prints or encodes.
    Emit,
}

/// The rows that one target runs.
pub struct Pipeline<'a> {
    target: &'a dyn TargetMachine,
    pub passes: Vec<Pass>,
    omitted: Vec<&'static str>,
}

impl<'a> Pipeline<'a> {
    pub fn new(target: &'a dyn TargetMachine) -> Self {
        Self { target, passes: Vec::new(), omitted: Vec::new() }
    }

    /// Adds a shared pass, unless the target omits it.
    pub fn add(&mut self, pass: Pass) {
        if self.target.omitted_passes().contains(&pass.name) {
            self.omitted.push(pass.name);
        } else {
            self.passes.push(pass);
        }
    }

    pub fn add_target_passes(&mut self, point: Point) {
        self.passes.extend(self.target.passes(point));
    }

    /// Holds a whole pipeline against what the target says that it omits, and against the order that is asked for.
    pub fn check(&self) -> Result<()> {
        let names: Vec<&str> = self.passes.iter().map(|pass| pass.name).collect();
        order::check(&names, &self.omitted, self.target.omitted_passes(), self.target.pass_order())
            .map_err(|fault| Diagnostic::new(format!("internal error in the pipeline: {fault}")))
    }
}
