//! Finds what a module and its functions ask for, and refuses what the verdicts refuse.

use xllc_ir::metadata::{Attachment, Operand};
use xllc_ir::{
    Attribute, AttributeList, AttributeSet, Body, CallingConvention, Diagnostic, Global, GlobalKind, Module,
    Result, Type, Value,
};

use super::{Subject, Verdicts};
use crate::pipeline::{FunctionContext, Pass};

type Outcome = std::result::Result<(), String>;

/// First in the pipeline, before anything is rewritten or dropped.
pub const CHECK_REQUESTS: Pass = Pass::required("check-requests", check_body);

/// Last before selection, since a call that has been shown to be dead is no fault.
pub const FORBIDDEN_CALLS: Pass = Pass::required("forbidden-calls", refuse_forbidden_calls);

impl Verdicts {
    /// Checks all but the bodies.
    pub fn check_module(&self, module: &Module) -> Result<()> {
        let metadata = &module.metadata;
        for (name, _) in metadata.named_lists().filter(|(_, nodes)| !nodes.is_empty()) {
            self.check(Subject::NamedMetadata, name, "").map_err(Diagnostic::new)?;
        }
        for flag in metadata.named("llvm.module.flags").iter().map(|&id| metadata.node(id)) {
            let name = flag.operand(1).as_str().unwrap_or_default();
            self.check(Subject::ModuleFlag, name, &spell(flag.operand(2))).map_err(Diagnostic::new)?;
        }
        for global in module.globals.values() {
            self.check_global(module, global).map_err(|message| global.error(message))?;
        }
        Ok(())
    }

    fn check_global(&self, module: &Module, global: &Global) -> Outcome {
        for (name, value) in &global.properties {
            self.check(Subject::Property, name, value)?;
        }
        if !global.is_defined() {
            return Ok(());
        }
        if let Some(comdat) = global.comdat {
            self.check(Subject::Property, module.comdats[comdat].kind.name(), "")?;
        }
        self.check_attachments(module, &global.attachments)?;
        let GlobalKind::Function(function) = &global.kind else { return Ok(()) };
        if let Some(collector) = &function.gc {
            self.check(Subject::Property, "gc", collector)?;
        }
        self.check_convention(function.convention)?;
        self.check_values(module, &function.attributes)?;
        self.check_set(module.attributes(function.attributes.function))
    }

    fn check_attachments(&self, module: &Module, attachments: &[Attachment]) -> Outcome {
        let mut unusual = attachments.iter().filter(|(kind, _)| !kind.is_fixed());
        unusual
            .try_for_each(|&(kind, _)| self.check(Subject::Attachment, module.metadata.kind_name(kind), ""))
    }

    fn check_convention(&self, convention: CallingConvention) -> Outcome {
        match convention.name() {
            _ if convention == CallingConvention::C => Ok(()),
            Some(name) => self.check(Subject::Convention, name, ""),
            None => self.check_known(Subject::Convention, &format!("cc {}", convention.0)),
        }
    }

    fn check_set(&self, set: &AttributeSet) -> Outcome {
        set.list().iter().try_for_each(|attribute| match attribute {
            Attribute::String(key, value) => self.check(Subject::StringAttribute, key, value),
            _ => self.check(Subject::Attribute, attribute.name(), ""),
        })
    }

    /// The attributes of the result and the parameters.
    fn check_values(&self, module: &Module, list: &AttributeList) -> Outcome {
        list.params.iter().chain([&list.result]).try_for_each(|&set| self.check_set(module.attributes(set)))
    }

    fn check_call(&self, module: &Module, body: &Body, call: Value) -> Outcome {
        let (info, callee) = (body.call(call), body.callee(call).map(|id| &module.globals[id]));
        let declared = callee.and_then(Global::as_function).map(|function| &function.attributes);
        for list in [Some(&info.attributes), declared].into_iter().flatten() {
            for attribute in module.attributes(list.function).list() {
                if let Attribute::String(key, value) = attribute {
                    self.check(Subject::CallAttribute, key, value)?;
                }
            }
        }
        if callee.is_some_and(Global::is_reserved) {
            return Ok(());
        }
        self.check_convention(info.convention)?;
        self.check_values(module, &info.attributes)?;
        info.bundles.iter().try_for_each(|bundle| self.check_known(Subject::Bundle, &bundle.tag))
    }
}

fn spell(value: &Operand) -> String {
    value.as_int().map_or_else(|| value.as_str().unwrap_or_default().to_owned(), |number| number.to_string())
}

fn check_body(function: &mut FunctionContext) -> Result<()> {
    let (module, body, verdicts) = (function.module, &function.body, &function.shared.verdicts);
    let global = &module.globals[body.function];
    verdicts.check_attachments(module, body.all_attachments()).map_err(|message| global.error(message))?;
    let signature = module.signature(body.function);
    let types = signature.params.iter().copied().chain([signature.result]);
    check_abi(function, Some(global), types).map_err(|message| global.error(message))?;
    for (call, _) in body.ops().filter(|&(value, op)| op.is_call() && body.is_placed(value)) {
        let callee = body.callee(call).map(|id| &module.globals[id]);
        let types = body.arguments(call).chain([call]).map(|each| body.ty(each));
        let is_asm = body.as_inline_asm(body.operand(call, 0)).is_some();
        verdicts
            .check_call(module, body, call)
            .and_then(|()| if is_asm { Ok(()) } else { check_abi(function, callee, types) })
            .map_err(|message| body.error(call, message))?;
    }
    Ok(())
}

/// Refuses the types that the function's features have an ABI for which the target lacks.
fn check_abi(
    function: &FunctionContext,
    callee: Option<&Global>,
    mut types: impl Iterator<Item = Type>,
) -> Outcome {
    // The optimiser gives `fastcc` to a local function that is only ever called directly, so both sides are ours.
    let is_private = |callee: &Global| {
        callee.linkage.is_local()
            && callee.as_function().is_some_and(|each| each.convention == CallingConvention::FAST)
    };
    if callee.is_some_and(|callee| callee.is_reserved() || is_private(callee)) {
        return Ok(());
    }
    types.try_for_each(|ty| check_passed_type(function, ty))
}

fn check_passed_type(function: &FunctionContext, ty: Type) -> Outcome {
    let types = &function.module.types;
    if let Some(structure) = types.as_struct(ty) {
        return structure.fields.iter().try_for_each(|&field| check_passed_type(function, field));
    }
    if ty.is_compound() {
        return types.member(ty, 0).map_or(Ok(()), |element| check_passed_type(function, element));
    }
    match ty.is_vector().then(|| function.lowering.missing_vector_abi(function.module, ty)).flatten() {
        Some(reason) => Err(format!("`{ty}` cannot be passed or returned: {reason}")),
        None => Ok(()),
    }
}

fn refuse_forbidden_calls(function: &mut FunctionContext) -> Result<()> {
    if !function.shared.has_forbidden_functions {
        return Ok(());
    }
    let (module, body) = (function.module, &function.body);
    for call in reached_calls(body) {
        let Some(callee) = body.callee(call).map(|id| &module.globals[id]) else { continue };
        if let Some(note) = callee.forbidding_note(module) {
            let (name, note) = (callee.display_name(), note.escape_debug());
            return Err(
                body.error(call, format!("call to `{name}`, which is marked \"dontcall-error\": {note}"))
            );
        }
    }
    Ok(())
}

/// Without optimisation a branch on a constant, such as the answer of `llvm.is.constant`, is still there.
fn reached_calls(body: &Body) -> Vec<Value> {
    let mut is_reached = cranelift_entity::EntitySet::new();
    let (mut work, mut calls) = (vec![body.entry()], Vec::new());
    while let Some(block) = work.pop() {
        if !is_reached.insert(block) {
            continue;
        }
        calls.extend(body.instructions(block).filter(|&each| body.op(each).is_call()));
        let condition = body.matches(body.terminator(block), xllc_ir::Op::Branch);
        match condition.and_then(|[condition]| body.as_bits(condition)) {
            Some(truth) => work.push(body.successor(block, usize::from(truth == 0))),
            None => work.extend(body.outgoing(block).iter().map(|edge| edge.block)),
        }
    }
    calls
}
