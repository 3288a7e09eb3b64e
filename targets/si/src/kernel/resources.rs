//! The registers and the memory that a kernel needs, together with all that it may call.

use cranelift_entity::SecondaryMap;
use xllc_backend::machine::MachineFunction;
use xllc_backend::pipeline::ModuleContext;
use xllc_backend::target::CompiledFunction;
use xllc_ir::{Diagnostic, GlobalId, Result};

use crate::abi::Input;
use crate::attributes::FloatMode;
use crate::frame::StackUse;
use crate::plan::{Facts, Plan};
use crate::processors::{ARCHITECTED_SCRATCH, IEEE_MODE, MFMA, WORK_GROUP_PROCESSORS};
use crate::registers::{A0, SGPR_COUNT, V0, VCC};
use crate::subtarget::{Runtime, Subtarget};

/// The stack that is set aside for recursion, dynamic allocas and unknown callees, where no runtime adds any.
const ASSUMED_STACK: u64 = 16384;

/// What one function needs by itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    instructions: u32,
    uses_vcc: bool,
    stack: StackUse,
}

impl Usage {
    pub fn of(function: &MachineFunction, stack: StackUse) -> Self {
        let instructions = function.blocks_in_layout().map(|block| function[block].insts.len() as u32).sum();
        let mut this = Self { stack, instructions, ..Self::default() };
        for reg in function.instructions().flat_map(|inst| inst.operands.iter().filter_map(|each| each.reg()))
        {
            match reg.start() {
                A0.. => this.agprs = this.agprs.max((reg.units().end - A0).into()),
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
    /// Without the AGPRs.
    pub vgprs: u32,
    pub agprs: u32,
    instructions: u32,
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
            all.agprs = all.agprs.max(usage.agprs);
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
            agprs: all.agprs,
            instructions: all.instructions,
            numbered_sgprs: all.sgprs.max(u32::from(facts.entry.wave_offset().start()) + 1),
            uses_vcc: all.uses_vcc,
            stack: StackUse { bytes: bytes.into(), is_dynamic, ..all.stack },
            mode: FloatMode::of(context.module.function_attributes(id)),
        };
        let last_id = [Input::ItemX, Input::ItemY, Input::ItemZ][kernel.last_item_dimension() as usize];
        kernel.vgprs = kernel.vgprs.max((facts.entry.register(last_id).units().end - V0).into());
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
        let special = if self.chip.has(WORK_GROUP_PROCESSORS) {
            2 * u32::from(self.uses_vcc)
        } else if self.has(Input::FlatScratch) || self.chip.has(ARCHITECTED_SCRATCH) {
            6
        } else if self.chip.id.xnack.may_be_on() {
            4
        } else {
            2 * u32::from(self.uses_vcc)
        };
        self.numbered_sgprs + special
    }

    pub fn user_sgprs(&self) -> u32 {
        let makes_descriptor = self.chip.runtime == Runtime::Bare && !self.chip.has(ARCHITECTED_SCRATCH);
        u32::from(self.facts.entry.user_sgprs) - if makes_descriptor { 4 } else { 0 }
    }

    pub fn last_item_dimension(&self) -> u32 {
        self.facts.inputs.iter().filter_map(Input::item_dimension).max().unwrap_or(0) as u32
    }

    /// Where the AGPRs start in the file that both kinds share.
    pub fn first_agpr(&self) -> u32 {
        self.vgprs.next_multiple_of(4)
    }

    /// VGPRs and AGPRs.
    pub fn vector_registers(&self) -> u32 {
        if self.agprs == 0 { self.vgprs } else { self.first_agpr() + self.agprs }
    }

    /// With those that it claims only to keep other waves out.
    pub fn claimed_vgprs(&self) -> u32 {
        self.vector_registers().max(self.facts.limits.least_vgprs(self.chip.model.vectors))
    }

    /// How many lines of its code to fetch before it starts. Each instruction has at least four bytes.
    pub fn prefetched_lines(&self) -> u32 {
        (4 * self.instructions).div_ceil(128).min(self.chip.model.most_prefetched)
    }

    /// `COMPUTE_PGM_RSRC3`.
    pub fn resources_3(&self) -> u32 {
        if self.chip.has(MFMA) { self.first_agpr() / 4 - 1 } else { self.prefetched_lines() << 4 }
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
        const WGP_ORDERED_AND_FAIR: u32 = 7 << 29;
        let sgprs_or_modes = if self.chip.has(WORK_GROUP_PROCESSORS) {
            WGP_ORDERED_AND_FAIR
        } else {
            (self.sgprs().div_ceil(8) - 1) << 6
        };
        let nan_modes = u32::from(self.mode.has_dx10_clamp) << 21 | u32::from(self.mode.is_ieee) << 23;
        (self.claimed_vgprs().div_ceil(self.chip.model.vectors.counted_in) - 1)
            | sgprs_or_modes
            | self.mode.field() << 12
            | if self.chip.has(IEEE_MODE) { nan_modes } else { 0 }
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
        u32::from(!self.chip.has(ARCHITECTED_SCRATCH))
            | u32::from(self.chip.model.lanes == 32) << 10
            | inputs.rfold(0, |all, &input| all << 1 | u32::from(self.has(input))) << 1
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
