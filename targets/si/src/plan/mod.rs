//! What is decided for a whole module: the inputs that each function needs, its registers, and the layout of LDS.

mod lds;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use xllc_ir::{Body, ConstantKind, Diagnostic, GlobalId, GlobalKind, Module, Op, Result, Unit, Value};

use crate::abi::{Entry, Input, Inputs, KernelArguments, is_kernel};
use crate::attributes::Limits;
use crate::intrinsics::{self, Intrinsics};
use crate::processors::{ARCHITECTED_SCRATCH, FLAT};
use crate::subtarget::{Runtime, Subtarget, space};
pub use lds::{absolute_address, is_in_lds, raise_lds_alignments};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub is_kernel: bool,
    /// What it and its callees need.
    pub inputs: Inputs,
    pub callees: Vec<GlobalId>,
    pub calls_indirectly: bool,
    is_address_taken: bool,
    pub limits: Limits,
    pub arguments: KernelArguments,
    pub entry: Entry,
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
    /// The version of the code object, under HSA.
    pub code_object: Option<u8>,
    pub intrinsics: Intrinsics,
    pub functions: SecondaryMap<GlobalId, Facts>,
    /// The functions that an indirect call may reach.
    pub address_taken: Vec<GlobalId>,
    /// The LDS variables that functions name have one address in all kernels.
    shared_lds: FxHashMap<GlobalId, u32>,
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
    pub fn new(chip: Subtarget, unit: &mut Unit) -> Result<Self> {
        let intrinsics = intrinsics::resolve(&mut unit.module);
        let module = &unit.module;
        let mut plan = Self {
            chip,
            code_object: (chip.runtime == Runtime::Hsa).then(|| code_object_version(module)).transpose()?,
            intrinsics,
            functions: SecondaryMap::new(),
            address_taken: Vec::new(),
            shared_lds: FxHashMap::default(),
        };
        for (id, global) in module.globals.iter() {
            if global.as_function().is_some() && !global.is_reserved() {
                plan.read_attributes(module, id)?;
            } else if let Some(initializer) = global.as_variable().and_then(|each| each.initializer.as_ref())
            {
                if is_in_lds(global)
                    && !matches!(initializer.kind, ConstantKind::Undef | ConstantKind::Poison)
                {
                    let message =
                        format!("the LDS variable `@{}` cannot have an initialiser", global.display_name());
                    return Err(Diagnostic::at(global.offset, message));
                }
                // Of the reserved lists, only those of constructors and destructors are ever called through.
                let is_read = !global.is_reserved() || global.name.starts_with(b"llvm.global_");
                initializer.for_each_global(&mut |named| plan.functions[named].is_address_taken |= is_read);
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
            let Limits { vgprs, sgprs, .. } = plan.functions[kernel].limits;
            for &id in reached {
                let limits = &mut plan.functions[id].limits;
                (limits.vgprs, limits.sgprs) = (limits.vgprs.min(vgprs), limits.sgprs.min(sgprs));
            }
        }
        plan.lay_out_lds(module, &defined().collect::<Vec<_>>(), &kernels, &reached)?;
        Ok(plan)
    }

    fn read_attributes(&mut self, module: &Module, id: GlobalId) -> Result<()> {
        let facts = &mut self.functions[id];
        facts.is_kernel = is_kernel(module, id);
        facts.limits = Limits::of(&self.chip, module, id)?;
        if facts.is_kernel {
            facts.arguments = KernelArguments::new(&self.chip, module, id);
            // As with llc, an HSA kernel has implicit arguments unless it says that it needs none.
            let is_denied =
                module.function_attributes(id).string(Input::ImplicitArguments.denial()).is_some();
            if self.chip.runtime == Runtime::Hsa && !is_denied {
                facts.inputs.insert(Input::ImplicitArguments);
            }
        } else if !module.globals[id].is_defined() {
            facts.inputs = unknown_needs(module, id);
        }
        Ok(())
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
                            let input = self.intrinsics.declared(id).and_then(|row| row.action.input());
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
                .filter(|&input| {
                    input != Input::FlatScratch || self.chip.has(FLAT) && !self.chip.has(ARCHITECTED_SCRATCH)
                })
                .collect();
            facts.entry = Entry::new(&self.chip, facts.inputs, &facts.arguments);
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
}

fn code_object_version(module: &Module) -> Result<u8> {
    const FLAG: &str = "amdhsa_code_object_version";
    match module.metadata.module_flag(FLAG).and_then(|flag| flag.as_int()).unwrap_or(600) {
        version @ 400..700 => Ok((version / 100) as u8),
        other => Err(Diagnostic::new(format!(
            "the module flag `{FLAG}` is {other}: only 400, 500 and 600 are supported"
        ))),
    }
}

/// What code that cannot be seen may need, going by the attributes of `function`.
fn unknown_needs(module: &Module, function: GlobalId) -> Inputs {
    let attributes = module.function_attributes(function);
    Input::ALL
        .into_iter()
        .filter(|&input| input != Input::Arguments && attributes.string(input.denial()).is_none())
        .collect()
}
