//! What is decided for a whole module: the inputs that each function needs, its registers, and the layout of LDS.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{
    Body, ConstantKind, Diagnostic, Global, GlobalId, GlobalKind, Module, Op, Result, Unit, Value,
};

use crate::abi::{Input, Inputs, KernelArguments, is_kernel};
use crate::subtarget::{Subtarget, space};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub is_kernel: bool,
    /// What it and its callees need.
    pub inputs: Inputs,
    pub callees: Vec<GlobalId>,
    pub calls_indirectly: bool,
    is_address_taken: bool,
    /// The most threads in a work-group that runs it, and in each dimension.
    pub threads: u32,
    pub extents: [u32; 3],
    pub required_size: Option<[u32; 3]>,
    pub vgpr_budget: u16,
    pub arguments: KernelArguments,
    lds_variables: Vec<GlobalId>,
    /// The addresses of the variables that no function but this kernel names.
    lds_addresses: FxHashMap<GlobalId, u32>,
    pub lds_bytes: u32,
    pub has_dynamic_lds: bool,
}

impl Facts {
    pub fn has_calls(&self) -> bool {
        self.calls_indirectly || !self.callees.is_empty()
    }
}

pub struct Plan {
    pub chip: Subtarget,
    pub functions: SecondaryMap<GlobalId, Facts>,
    /// The functions that an indirect call may reach.
    pub address_taken: Vec<GlobalId>,
    /// The LDS variables that functions name have one address in all kernels.
    shared_lds: FxHashMap<GlobalId, u32>,
}

pub fn is_in_lds(global: &Global) -> bool {
    matches!(global.address_space, space::LOCAL | space::REGION)
}

/// Follows aliases of functions.
pub fn resolve_alias(module: &Module, mut id: GlobalId) -> GlobalId {
    for _ in 0..8 {
        match &module.globals[id].kind {
            GlobalKind::Alias(xllc_ir::Constant { kind: ConstantKind::Global(target), .. }) => id = *target,
            _ => break,
        }
    }
    id
}

impl Plan {
    pub fn new(chip: Subtarget, unit: &Unit) -> Result<Self> {
        let module = &unit.module;
        let mut plan = Self {
            chip,
            functions: SecondaryMap::new(),
            address_taken: Vec::new(),
            shared_lds: FxHashMap::default(),
        };
        for (id, global) in module.globals.iter() {
            if global.as_function().is_some() && !global.is_reserved() {
                plan.read_attributes(module, id);
            } else if let Some(initializer) = global.as_variable().and_then(|each| each.initializer.as_ref())
            {
                if is_in_lds(global)
                    && !matches!(initializer.kind, ConstantKind::Undef | ConstantKind::Poison)
                {
                    let message =
                        format!("the LDS variable `@{}` cannot have an initialiser", global.display_name());
                    return Err(Diagnostic::at(global.offset, message));
                }
                initializer.for_each_global(&mut |named| {
                    plan.functions[named].is_address_taken |= !global.is_reserved()
                });
            }
        }
        unit.bodies.iter().for_each(|body| plan.scan(module, body));
        let defined = || unit.bodies.iter().map(|body| body.function);
        let is_callable =
            |&id: &GlobalId| plan.functions[id].is_address_taken && !plan.functions[id].is_kernel;
        plan.address_taken = defined().filter(is_callable).collect();
        plan.spread_inputs(defined().collect());
        let kernels: Vec<GlobalId> = defined().filter(|&id| plan.functions[id].is_kernel).collect();
        let reached: Vec<Vec<GlobalId>> = kernels.iter().map(|&kernel| plan.reached_from(kernel)).collect();
        for (&kernel, reached) in kernels.iter().zip(&reached) {
            let budget = plan.functions[kernel].vgpr_budget;
            reached
                .iter()
                .for_each(|&id| plan.functions[id].vgpr_budget = plan.functions[id].vgpr_budget.min(budget));
        }
        plan.lay_out_lds(module, defined(), &kernels, &reached)?;
        Ok(plan)
    }

    fn read_attributes(&mut self, module: &Module, id: GlobalId) {
        let attributes = module.function_attributes(id);
        let numbers = |key: &str| {
            attributes
                .string(key)
                .into_iter()
                .flat_map(|text| text.split(','))
                .filter_map(|each| each.trim().parse::<u32>().ok())
        };
        let required = module.globals[id].attachments.iter().find(|each| is_required_size(module, each.0));
        let required_size = required.and_then(|each| {
            let node = module.metadata.node(each.1);
            let extent = |index: usize| Some(node.operands.get(index)?.as_int()?.clamp(1, 1024) as u32);
            Some([extent(0)?, extent(1)?, extent(2)?])
        });
        let threads = numbers("amdgpu-flat-work-group-size")
            .nth(1)
            .filter(|most| (1..=1024).contains(most))
            .unwrap_or(1024);
        let waves = numbers("amdgpu-waves-per-eu").next().unwrap_or(1).clamp(threads.div_ceil(256), 10);
        let facts = &mut self.functions[id];
        facts.is_kernel = is_kernel(module, id);
        (facts.threads, facts.required_size, facts.extents) =
            (threads, required_size, required_size.unwrap_or([threads; 3]));
        facts.vgpr_budget =
            (256 / waves / 4 * 4).min(numbers("amdgpu-num-vgpr").next().unwrap_or(256).max(24)) as u16;
        if facts.is_kernel {
            facts.arguments = KernelArguments::new(&self.chip, module, id);
        } else if !module.globals[id].is_defined() {
            facts.inputs = unknown_needs(module, id);
        }
    }

    fn scan(&mut self, module: &Module, body: &Body) {
        let mut facts = std::mem::take(&mut self.functions[body.function]);
        let mut call_counts: FxHashMap<Value, u32> = FxHashMap::default();
        let mut functions = Vec::new();
        for value in (0..body.value_count()).map(Value::new) {
            match body.op(value) {
                Op::Call | Op::Invoke if body.op(body.operand(value, 0)) != Op::InlineAsm => {
                    let callee = body.callee(value).map(|id| resolve_alias(module, id));
                    match callee.filter(|&id| module.globals[id].as_function().is_some()) {
                        Some(id) if module.globals[id].is_reserved() => {
                            let name = &module.globals[id].name;
                            let input =
                                Input::ALL.into_iter().find(|input| input.intrinsic().as_bytes() == &**name);
                            let input =
                                input.or(name.starts_with(b"llvm.r600.read").then_some(Input::Arguments));
                            input.into_iter().for_each(|input| facts.inputs.insert(input));
                        }
                        Some(id) => {
                            facts.callees.push(id);
                            *call_counts.entry(body.operand(value, 0)).or_default() += 1;
                        }
                        None => facts.calls_indirectly = true,
                    }
                }
                Op::AddrSpaceCast if body.ty(body.operand(value, 0)).address_space() == space::PRIVATE => {
                    facts.inputs.insert(Input::FlatScratch)
                }
                Op::Global | Op::Composite if body.use_count(value) > 0 => {
                    let mut note = |id: GlobalId| match &module.globals[id] {
                        global if is_in_lds(global) => facts.lds_variables.push(id),
                        global if global.as_variable().is_none() && !global.is_reserved() => {
                            functions.push((value, resolve_alias(module, id)))
                        }
                        _ => {}
                    };
                    body.as_global(value).into_iter().for_each(|(id, _)| note(id));
                    body.as_composite(value)
                        .into_iter()
                        .for_each(|constant| constant.for_each_global(&mut note));
                }
                _ => {}
            }
        }
        if facts.calls_indirectly {
            facts.inputs = facts.inputs.union(unknown_needs(module, body.function));
        }
        for list in [&mut facts.callees, &mut facts.lds_variables] {
            list.sort_unstable();
            list.dedup();
        }
        self.functions[body.function] = facts;
        for (value, id) in functions {
            self.functions[id].is_address_taken |= call_counts.get(&value) != Some(&body.use_count(value));
        }
    }

    fn spread_inputs(&mut self, defined: Vec<GlobalId>) {
        let mut callers: SecondaryMap<GlobalId, Vec<GlobalId>> = SecondaryMap::new();
        for &id in &defined {
            self.direct_targets(id).for_each(|callee| callers[callee].push(id));
        }
        let mut work: Vec<GlobalId> = callers.keys().collect();
        while let Some(callee) = work.pop() {
            for &caller in &callers[callee] {
                let all = self.functions[caller].inputs.union(self.functions[callee].inputs);
                if std::mem::replace(&mut self.functions[caller].inputs, all) != all {
                    work.push(caller);
                }
            }
        }
        for id in defined {
            let facts = &mut self.functions[id];
            if facts.is_kernel
                && (!facts.arguments.list.is_empty() || facts.inputs.contains(Input::ImplicitArguments))
            {
                facts.inputs.insert(Input::Arguments);
            }
            facts.inputs = facts
                .inputs
                .iter()
                .filter(|&input| input != Input::FlatScratch || !self.chip.is_si())
                .collect();
        }
    }

    /// The functions that one may call.
    pub fn direct_targets(&self, id: GlobalId) -> impl Iterator<Item = GlobalId> {
        let facts = &self.functions[id];
        facts.callees.iter().chain(self.address_taken.iter().filter(|_| facts.calls_indirectly)).copied()
    }

    pub fn reached_from(&self, kernel: GlobalId) -> Vec<GlobalId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let (mut reached, mut work): (Vec<GlobalId>, Vec<GlobalId>) =
            (Vec::new(), self.direct_targets(kernel).collect());
        while let Some(id) = work.pop() {
            if seen.insert(id) {
                reached.push(id);
                work.extend(self.direct_targets(id));
            }
        }
        reached
    }

    /// The variables of functions come first, in the kernels that may call one that has any. Arrays of no size
    /// start where the rest ends.
    fn lay_out_lds(
        &mut self,
        module: &Module,
        defined: impl Iterator<Item = GlobalId>,
        kernels: &[GlobalId],
        reached: &[Vec<GlobalId>],
    ) -> Result<()> {
        let is_dynamic = |id: &GlobalId| module.size_of(module.globals[*id].value_type) == 0;
        let place = |mut variables: Vec<GlobalId>, mut end: u64, addresses: &mut FxHashMap<GlobalId, u32>| {
            variables.sort_by_key(|&id| (is_dynamic(&id), std::cmp::Reverse(module.global_align(id)), id));
            variables.dedup();
            for id in variables {
                let start = end.next_multiple_of(module.global_align(id));
                addresses.insert(id, start as u32);
                end = start + module.size_of(module.globals[id].value_type).min(1 << 32);
            }
            end
        };
        let functions = defined.map(|id| &self.functions[id]).filter(|facts| !facts.is_kernel);
        let (dynamic, fixed): (Vec<GlobalId>, Vec<GlobalId>) =
            functions.flat_map(|facts| facts.lds_variables.clone()).partition(is_dynamic);
        let shared_end = place(fixed, 0, &mut self.shared_lds);
        let (mut ends, mut dynamic_start) = (Vec::new(), 0);
        for (&kernel, reached) in kernels.iter().zip(reached) {
            let of_callees = || reached.iter().flat_map(|&id| &self.functions[id].lds_variables);
            let (shares, shares_dynamic) = (of_callees().next().is_some(), of_callees().any(is_dynamic));
            let facts = &mut self.functions[kernel];
            facts.has_dynamic_lds = shares_dynamic || facts.lds_variables.iter().any(is_dynamic);
            let is_own = |id: &GlobalId| {
                !(shares && self.shared_lds.contains_key(id) || shares_dynamic && is_dynamic(id))
            };
            let own = facts.lds_variables.iter().copied().filter(is_own).collect();
            let end = place(own, if shares { shared_end } else { 0 }, &mut facts.lds_addresses);
            dynamic_start = dynamic_start.max(if shares_dynamic { end } else { 0 });
            ends.push((end, shares_dynamic));
        }
        let sharing = kernels.iter().zip(&ends).filter(|(_, end)| end.1);
        let also =
            sharing.flat_map(|(&kernel, _)| self.functions[kernel].lds_variables.clone()).filter(is_dynamic);
        let dynamic_start =
            place(dynamic.into_iter().chain(also).collect(), dynamic_start, &mut self.shared_lds);
        for (&kernel, (end, shares_dynamic)) in kernels.iter().zip(ends) {
            let (global, bytes, limit) = (
                &module.globals[kernel],
                if shares_dynamic { dynamic_start } else { end },
                self.chip.lds_limit(),
            );
            if bytes > limit {
                let message =
                    format!("`@{}` needs {bytes} bytes of LDS, and there are {limit}", global.display_name());
                return Err(Diagnostic::at(global.offset, message));
            }
            self.functions[kernel].lds_bytes = bytes as u32;
        }
        Ok(())
    }

    pub fn lds_address(&self, function: GlobalId, variable: GlobalId) -> Option<u32> {
        self.functions[function]
            .lds_addresses
            .get(&variable)
            .or_else(|| self.shared_lds.get(&variable))
            .copied()
    }
}

fn is_required_size(module: &Module, kind: MetadataKind) -> bool {
    module.metadata.kind_name(kind) == "reqd_work_group_size"
}

/// What code that cannot be seen may need, going by the attributes of `function`.
fn unknown_needs(module: &Module, function: GlobalId) -> Inputs {
    let attributes = module.function_attributes(function);
    Input::ALL
        .into_iter()
        .filter(|&input| input != Input::Arguments && attributes.string(input.denial()).is_none())
        .collect()
}
