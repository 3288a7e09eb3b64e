//! The one place that spells symbols and decides their binding.

use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
use xllc_ir::{BlockAddressId, GlobalId, GlobalKind, Linkage, Module, ThreadLocalModel, Visibility};
use xllc_mc::{Binding, Stream, SymbolKind};

use crate::pipeline::ModuleContext;

/// The ELF name of every global and block address.
pub struct SymbolNames {
    globals: PrimaryMap<GlobalId, Box<[u8]>>,
    blocks: PrimaryMap<BlockAddressId, Box<[u8]>>,
    /// Few globals have one, so each is spelt when it is first needed.
    local_aliases: PrimaryMap<GlobalId, OnceLock<Box<[u8]>>>,
}

/// Whether the compiler might give this name to a label of its own, or the assembler reads it as something else.
pub(super) fn is_taken(name: &[u8]) -> bool {
    const STEMS: &[&str] = &[
        "BB",
        "CPI",
        "JTI",
        "address",
        "asm",
        "call_sites",
        "exception",
        "func_begin",
        "func_end",
        "tmp",
        "unwind",
    ];
    let Some(label) = name.strip_prefix(b".L") else { return matches!(name, b"" | b".") };
    let is_numbered = |stem: &&str| matches!(label.strip_prefix(stem.as_bytes()), Some([b'0'..=b'9', ..]));
    STEMS.iter().any(is_numbered) || label.starts_with(b"debug_") || label.ends_with(b"$local")
}

impl SymbolNames {
    pub fn new(module: &Module) -> Self {
        let globals = module.globals.iter().map(|(id, global)| {
            // A leading byte 1 asks for the rest as it is.
            if let Some(exact) = global.name.strip_prefix(b"\x01") {
                return exact.into();
            }
            let private: &[u8] = if global.linkage == Linkage::Private { b".L" } else { b"" };
            let unnamed: &[u8] = if global.unnamed { b"__unnamed_" } else { b"" };
            let name = [private, unnamed, &global.name].concat();
            match global.linkage.is_local() && is_taken(&name) {
                true => [format!(".Lrenamed.{}.", id.as_u32()).as_bytes(), &global.name].concat().into(),
                false => name.into(),
            }
        });
        let blocks =
            module.block_addresses.keys().map(|id| format!(".Laddress{}", id.as_u32()).into_bytes().into());
        Self {
            globals: globals.collect(),
            blocks: blocks.collect(),
            local_aliases: module.globals.keys().map(|_| OnceLock::new()).collect(),
        }
    }

    #[inline]
    pub fn global(&self, id: GlobalId) -> &[u8] {
        &self.globals[id]
    }

    pub fn local_alias(&self, id: GlobalId) -> &[u8] {
        self.local_aliases[id].get_or_init(|| [b".L", self.global(id), b"$local"].concat().into())
    }

    pub fn block_address(&self, id: BlockAddressId) -> &[u8] {
        &self.blocks[id]
    }
}

/// Whether position-independent code must allow for another shared object's definition.
pub fn is_preemptible(module: &Module, id: GlobalId) -> bool {
    let global = &module.globals[id];
    let hidden = global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
    !(global.dso_local || global.linkage.is_local() || hidden)
}

/// Whether the module becomes part of a shared object, and not of a program.
fn is_for_shared_object(context: &ModuleContext) -> bool {
    context.options.position_independent && context.module.metadata.module_flag("PIE Level").is_none()
}

/// Whether a shared object exports a definition that its own code takes to be final. The linker does not, and refuses
/// a distance to its symbol.
pub fn is_exported_yet_local(context: &ModuleContext, id: GlobalId) -> bool {
    let global = &context.module.globals[id];
    global.dso_local
        && global.visibility == Visibility::Default
        && !global.linkage.is_local()
        && global.is_defined()
        && is_for_shared_object(context)
}

/// Whether code reaches such a definition by a label beside it. The linker must have no other copy to choose.
pub fn has_local_alias(context: &ModuleContext, id: GlobalId) -> bool {
    let global = &context.module.globals[id];
    global.linkage == Linkage::External
        && global.comdat.is_none()
        && global.thread_local.is_none()
        && matches!(global.kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
        && is_exported_yet_local(context, id)
}

/// Defines a global's symbol here, and its local alias if it has one.
pub(super) fn define(context: &ModuleContext, out: &mut Stream, id: GlobalId) {
    out.label(context.names.global(id));
    if has_local_alias(context, id) {
        let alias = context.names.local_alias(id);
        out.label(alias);
        if context.module.globals[id].as_function().is_some() {
            out.set_kind(alias, SymbolKind::Function);
        }
    }
}

/// The cheapest model that reaches a thread-local; `None` for any other global.
pub fn thread_local_model(context: &ModuleContext, id: GlobalId) -> Option<ThreadLocalModel> {
    let global = &context.module.globals[id];
    let asked = global.thread_local?;
    if asked == ThreadLocalModel::LocalExec || is_for_shared_object(context) {
        return Some(asked);
    }
    // Nothing preempts what a program defines.
    let is_in_program =
        global.is_defined() || !is_preemptible(context.module, id) && global.linkage != Linkage::ExternWeak;
    Some(if is_in_program { ThreadLocalModel::LocalExec } else { ThreadLocalModel::InitialExec })
}

/// States a global's binding and visibility.
pub fn bind(context: &ModuleContext, out: &mut Stream, id: GlobalId) {
    let (binding, visibility) = binding_of(&context.module.globals[id]);
    out.bind(context.names.global(id), binding, visibility);
}

pub fn binding_of(global: &xllc_ir::Global) -> (Binding, xllc_mc::Visibility) {
    let binding = match global.linkage {
        Linkage::Private | Linkage::Internal => Binding::Local,
        Linkage::Common => Binding::Global,
        linkage if linkage.is_weak() => Binding::Weak,
        _ => Binding::Global,
    };
    let visibility = match global.visibility {
        Visibility::Default => xllc_mc::Visibility::Default,
        Visibility::Hidden => xllc_mc::Visibility::Hidden,
        Visibility::Protected => xllc_mc::Visibility::Protected,
    };
    (binding, visibility)
}
