//! Which section each global goes in.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use xllc_ir::{
    ComdatKind, Constant, ConstantKind, Global, GlobalId, GlobalKind, Module, UnnamedAddr, Variable,
};
use xllc_mc::{Group, Section, SectionKind};

use super::{Address, evaluate};
use crate::machine::Symbol;
use crate::options::CodeOptions;
use crate::pipeline::ModuleContext;

/// What the choice of one global's section needs to know of the others.
#[derive(Default)]
pub struct SectionPlan {
    /// Those in `llvm.used`, which the linker must keep.
    retained: EntitySet<GlobalId>,
    /// For each named section, a kind that serves as many of its globals as can share it.
    kinds: FxHashMap<Box<[u8]>, SectionKind>,
}

/// The global that a constant is the address of, or lies in.
pub(super) fn global_at(module: &Module, constant: &Constant) -> Option<GlobalId> {
    match evaluate(module, constant) {
        Ok(Address { plus: Some(Symbol::Global(id)), minus: None, .. }) => Some(id),
        _ => None,
    }
}

impl SectionPlan {
    pub fn new(module: &Module, options: &CodeOptions) -> Self {
        let mut plan = Self::default();
        let used = module.global_named(b"llvm.used").and_then(|id| module.globals[id].as_variable());
        if let Some(Variable {
            initializer: Some(Constant { kind: ConstantKind::Members(listed), .. }),
            ..
        }) = used
        {
            for id in listed.iter().filter_map(|each| global_at(module, each)) {
                plan.retained.insert(object_of(module, id));
            }
        }
        for (id, global) in module.globals.iter().filter(|(_, global)| global.is_defined()) {
            if !may_name_section(module, global) {
                continue;
            }
            let kind = kind_of(module, options, id);
            let Some(name) = named_section(module, global, kind) else { continue };
            let implied = SectionKind::implied_by(name);
            let shared = plan.kinds.entry(name.into()).or_insert(implied.unwrap_or(kind));
            if implied.is_none() && kind.serves_for(*shared) {
                *shared = kind;
            }
        }
        plan
    }
}

/// The variable or function that a global is, or is an alias of.
fn object_of(module: &Module, mut id: GlobalId) -> GlobalId {
    while let GlobalKind::Alias(target) = &module.globals[id].kind
        && let Some(next) = global_at(module, target)
    {
        id = next;
    }
    id
}

fn may_name_section(module: &Module, global: &Global) -> bool {
    match &global.kind {
        GlobalKind::Variable(variable) => {
            global.section.is_some() || variable.attributes != Default::default()
        }
        GlobalKind::Function(_) => named_section(module, global, SectionKind::Code).is_some(),
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
    }
}

/// The name that `section`, or `#pragma clang section`, gives to a global's own code or data.
fn named_section<'m>(module: &'m Module, global: &'m Global, kind: SectionKind) -> Option<&'m [u8]> {
    let (attributes, key) = match (&global.kind, kind) {
        (GlobalKind::Function(function), SectionKind::Code) => {
            (function.attributes.function, "implicit-section-name")
        }
        (GlobalKind::Variable(variable), SectionKind::Zeros) => (variable.attributes, "bss-section"),
        (GlobalKind::Variable(variable), SectionKind::Data) => (variable.attributes, "data-section"),
        (GlobalKind::Variable(variable), SectionKind::ReadOnly) => (variable.attributes, "rodata-section"),
        (GlobalKind::Variable(variable), SectionKind::RelocatedReadOnly) => {
            (variable.attributes, "relro-section")
        }
        (GlobalKind::Variable(_), _) => return global.section.as_deref(),
        _ => return None,
    };
    let by_pragma = || module.attributes(attributes).string(key).filter(|name| !name.is_empty());
    global.section.as_deref().or_else(|| by_pragma().map(str::as_bytes))
}

fn has_addresses(constant: &Constant) -> bool {
    match &constant.kind {
        ConstantKind::Global(_)
        | ConstantKind::BlockAddress(_)
        | ConstantKind::DsoLocalEquivalent(_)
        | ConstantKind::NoCfi(_) => true,
        ConstantKind::Members(members) => members.iter().any(has_addresses),
        ConstantKind::Splat(each) => has_addresses(each),
        ConstantKind::Expr(expr) => expr.operands.iter().any(has_addresses),
        _ => false,
    }
}

/// `Some` if the global has `!associated`, with the definition that it names if that is in the module.
fn associate(module: &Module, id: GlobalId) -> Option<Option<GlobalId>> {
    let named = module.globals[id].attachment(module, "associated")?.operand(0).as_constant();
    let other = named.and_then(|constant| global_at(module, constant)).map(|other| object_of(module, other));
    Some(other.filter(|&other| other != id && module.globals[other].is_defined()))
}

/// How long the chain of associations from a global is, up to a bound that ends a cycle.
pub(super) fn association_depth(module: &Module, id: GlobalId) -> usize {
    std::iter::successors(Some(id), |&each| associate(module, each)?).take(16).count()
}

/// The kind of section that a definition needs.
pub(super) fn kind_of(module: &Module, options: &CodeOptions, id: GlobalId) -> SectionKind {
    let global = &module.globals[id];
    let Some(variable @ Variable { initializer: Some(initializer), .. }) = global.as_variable() else {
        return SectionKind::Code;
    };
    let zeros = initializer.is_zero_or_undefined() && global.section.is_none();
    let is_string =
        |bytes: &[u8]| !bytes.is_empty() && bytes.iter().position(|&byte| byte == 0) == Some(bytes.len() - 1);
    let may_merge = global.unnamed_addr == UnnamedAddr::Global
        && global.comdat.is_none()
        && module.global_align(id) == 1
        && !may_name_section(module, global);
    match &initializer.kind {
        _ if global.thread_local.is_some() && zeros => SectionKind::ThreadZeros,
        _ if global.thread_local.is_some() => SectionKind::ThreadData,
        _ if global.section.is_some() && global.attachment(module, "exclude").is_some() => {
            SectionKind::Excluded
        }
        _ if !variable.constant && zeros => SectionKind::Zeros,
        _ if !variable.constant => SectionKind::Data,
        _ if options.position_independent && has_addresses(initializer) => SectionKind::RelocatedReadOnly,
        ConstantKind::Bytes(bytes) if may_merge && is_string(bytes) => SectionKind::MergeableStrings,
        _ => SectionKind::ReadOnly,
    }
}

pub(super) fn group_of(module: &Module, global: &Global) -> Option<Group> {
    let comdat = &module.comdats[global.comdat?];
    Some(Group { signature: comdat.name.to_vec(), is_comdat: comdat.kind != ComdatKind::NoDeduplicate })
}

/// The section for a global's code or data, or for what belongs to a function, such as its jump tables.
pub(super) fn section_for(context: &ModuleContext, id: GlobalId, kind: SectionKind) -> Section {
    let (module, plan) = (context.module, &context.sections);
    let global = &module.globals[id];
    let is_function = global.as_function().is_some();
    let mut section = Section { group: group_of(module, global), ..Section::usual(kind) };
    if !is_function || kind == SectionKind::Code {
        section.is_retained = plan.retained.contains(id);
        let name = |other: GlobalId| context.names.global(other).to_vec();
        section.linked_to = associate(module, id).map(|other| other.map(name).unwrap_or_default());
    }
    let mut stands_alone = section.is_retained || section.linked_to.is_some();
    if let Some(name) = named_section(module, global, kind) {
        let own = SectionKind::of_name(name).unwrap_or(kind);
        let shared = plan.kinds.get(name).copied().filter(|shared| shared.serves_for(own));
        (section.name, section.kind) = (name.to_vec(), shared.unwrap_or(own));
        // The linker joins sections of one name, with the flags of all.
        stands_alone |= shared.is_none();
    } else {
        let options = context.options;
        let is_apart = if is_function { options.function_sections } else { options.data_sections };
        if global.comdat.is_some() || stands_alone || is_apart && kind.entry_size().is_none() {
            section.name.push(b'.');
            section.name.extend_from_slice(context.names.global(id));
        }
    }
    section.instance = stands_alone.then_some(id.as_u32());
    section
}
