//! The registers and the memory that a kernel needs, together with all that it may call.

use cranelift_entity::SecondaryMap;
use xllc_backend::machine::MachineFunction;
use xllc_backend::pipeline::ModuleContext;
use xllc_backend::target::CompiledFunction;
use xllc_ir::{Diagnostic, GlobalId, Result};

use crate::abi::{Input, Inputs};
use crate::attributes::FloatMode;
use crate::frame::StackUse;
use crate::plan::{Facts, Plan};
use crate::registers::{SGPR_COUNT, V0, VCC};
use crate::subtarget::{Runtime, Subtarget};

/// The stack that is set aside for recursion, dynamic allocas and unknown callees, where no runtime adds any.
const ASSUMED_STACK: u64 = 16384;

/// What one function needs by itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    vgprs: u32,
    sgprs: u32,
    uses_vcc: bool,
    stack: StackUse,
}

impl Usage {
    pub fn of(function: &MachineFunction, stack: StackUse) -> Self {
        let mut this = Self { stack, ..Self::default() };
        for reg in function.instructions().flat_map(|inst| inst.operands.iter().filter_map(|each| each.reg()))
        {
            match reg.start() {
                V0.. => this.vgprs = this.vgprs.max((reg.units().end - V0).into()),
                ..SGPR_COUNT => this.sgprs = this.sgprs.max(reg.units().end.into()),
                _ => this.uses_vcc |= VCC.covers(reg),
            }
        }
        this
    }
}

pub struct Resources<'a> {
    pub id: GlobalId,
    pub chip: &'a Subtarget,
    /// The version, under HSA.
    pub code_object: Option<u8>,
    pub facts: &'a Facts,
    pub vgprs: u32,
    /// Without `vcc` and its like.
    pub numbered_sgprs: u32,
    pub uses_vcc: bool,
    pub stack: StackUse,
    pub mode: FloatMode,
}

pub struct Totals<'a> {
    plan: &'a Plan,
    chip: &'a Subtarget,
    usage: SecondaryMap<GlobalId, Option<Usage>>,
    /// The deepest stack from each function on, and whether that is only a lower bound.
    depths: SecondaryMap<GlobalId, Option<(u64, bool)>>,
}

impl<'a> Totals<'a> {
    pub fn new(plan: &'a Plan, chip: &'a Subtarget, functions: &[CompiledFunction]) -> Self {
        let mut this = Self { plan, chip, usage: SecondaryMap::new(), depths: SecondaryMap::new() };
        for each in functions {
            this.usage[each.function] =
                each.summary.as_ref().and_then(|summary| summary.downcast_ref().copied());
        }
        let mut is_open: SecondaryMap<GlobalId, bool> = SecondaryMap::new();
        let mut work: Vec<(GlobalId, bool)> = functions.iter().map(|each| (each.function, false)).collect();
        while let Some((id, is_finished)) = work.pop() {
            let Some(usage) = this.usage[id] else { continue };
            if is_finished {
                // A callee without a depth is undefined, or is still open because it is recursive.
                let depths = plan.direct_targets(id).map(|callee| this.depths[callee].unwrap_or((0, true)));
                let start = (
                    usage.stack.outgoing_bytes,
                    usage.stack.is_dynamic || plan.functions[id].calls_indirectly,
                );
                let (below, is_dynamic) = depths.fold(start, |all, each| (all.0.max(each.0), all.1 | each.1));
                this.depths[id] = Some((usage.stack.bytes + below, is_dynamic));
            } else if !std::mem::replace(&mut is_open[id], true) {
                work.push((id, true));
                work.extend(plan.direct_targets(id).map(|callee| (callee, false)));
            }
        }
        this
    }

    pub fn of_kernel(&self, context: &ModuleContext, id: GlobalId) -> Result<Resources<'a>> {
        let (facts, chip) = (&self.plan.functions[id], self.chip);
        let mut all = self.usage[id].unwrap_or_default();
        let unknown = Usage {
            vgprs: facts.limits.vgprs.min(64).into(),
            sgprs: SGPR_COUNT.into(),
            uses_vcc: true,
            ..all
        };
        let reached = self.plan.reached_from(id);
        let is_open =
            std::iter::once(&id).chain(&reached).any(|&each| self.plan.functions[each].calls_indirectly);
        for usage in reached
            .iter()
            .map(|&callee| self.usage[callee].unwrap_or(unknown))
            .chain(is_open.then_some(unknown))
        {
            (all.vgprs, all.sgprs) = (all.vgprs.max(usage.vgprs), all.sgprs.max(usage.sgprs));
            all.uses_vcc |= usage.uses_vcc;
        }
        let (depth, is_dynamic) = self.depths[id].unwrap_or_default();
        let runtime_adds_stack = self.plan.code_object >= Some(5);
        let bytes = depth + if is_dynamic && !runtime_adds_stack { ASSUMED_STACK } else { 0 };
        let bytes = u32::try_from(bytes)
            .map_err(|_| Diagnostic::at(context.module.globals[id].offset, "the stack is too deep"))?;
        let mut kernel = Resources {
            id,
            chip,
            code_object: self.plan.code_object,
            facts,
            vgprs: all.vgprs,
            numbered_sgprs: all.sgprs.max(u32::from(facts.inputs.wave_offset().start()) + 1),
            uses_vcc: all.uses_vcc,
            stack: StackUse { bytes: bytes.into(), is_dynamic, ..all.stack },
            mode: FloatMode::of(context.module.function_attributes(id)),
        };
        kernel.vgprs = kernel.vgprs.max(kernel.last_item_dimension() + 1);
        Ok(kernel)
    }
}

impl Resources<'_> {
    pub fn has(&self, input: Input) -> bool {
        self.facts.inputs.contains(input)
    }

    /// With the special ones, which lie after the others.
    pub fn sgprs(&self) -> u32 {
        // From the top: `vcc`, the mask for replay, `flat_scratch`.
        let special = if self.has(Input::FlatScratch) {
            6
        } else if self.chip.id.xnack.may_be_on() {
            4
        } else {
            2 * u32::from(self.uses_vcc)
        };
        self.numbered_sgprs + special
    }

    pub fn user_sgprs(&self) -> u32 {
        u32::from(Inputs::sgprs_before(self.facts.inputs, Input::GroupX))
            - if self.chip.runtime == Runtime::Bare { 4 } else { 0 }
    }

    pub fn last_item_dimension(&self) -> u32 {
        self.facts.inputs.iter().filter_map(Input::item_dimension).max().unwrap_or(0) as u32
    }

    /// With those that it claims only to keep other waves out.
    pub fn claimed_vgprs(&self) -> u32 {
        self.vgprs.max(self.facts.limits.least_vgprs())
    }

    pub fn implicit_bytes(&self) -> u64 {
        match (self.code_object, self.facts.limits.implicit_bytes) {
            _ if !self.has(Input::ImplicitArguments) => 0,
            (None, _) => 16,
            (_, Some(bytes)) => bytes.into(),
            (Some(..5), _) => 56,
            _ => 256,
        }
    }

    pub fn argument_bytes(&self) -> u64 {
        let arguments = &self.facts.arguments;
        let end = if self.implicit_bytes() > 0 {
            arguments.implicit + self.implicit_bytes()
        } else {
            arguments.end
        };
        end.next_multiple_of(4)
    }

    /// `COMPUTE_PGM_RSRC1`.
    pub fn resources_1(&self) -> u32 {
        (self.claimed_vgprs().div_ceil(4) - 1)
            | (self.sgprs().div_ceil(8) - 1) << 6
            | self.mode.field() << 12
            | u32::from(self.mode.has_dx10_clamp) << 21
            | u32::from(self.mode.is_ieee) << 23
    }

    /// `COMPUTE_PGM_RSRC2`. An HSA runtime fills in the size of LDS itself.
    pub fn resources_2(&self) -> u32 {
        let groups = [Input::GroupX, Input::GroupY, Input::GroupZ]
            .iter()
            .rfold(0, |all, &input| all << 1 | u32::from(self.has(input)));
        let lds = if self.chip.runtime == Runtime::Hsa {
            0
        } else {
            self.facts.lds_bytes.div_ceil(self.chip.model.lds_granule)
        };
        u32::from(self.stack.is_set_up)
            | self.user_sgprs() << 1
            | groups << 7
            | self.last_item_dimension() << 11
            | lds << 15
    }

    /// Which user SGPRs it asks for, as both kinds of header hold that.
    pub fn properties(&self) -> u32 {
        let inputs = Input::ALL[..=Input::FlatScratch as usize].iter();
        1 | inputs.rfold(0, |all, &input| all << 1 | u32::from(self.has(input))) << 1
    }

    pub fn occupancy(&self) -> u32 {
        self.chip.occupancy(
            self.claimed_vgprs(),
            self.sgprs(),
            self.facts.lds_bytes,
            self.facts.limits.threads,
        )
    }
}
