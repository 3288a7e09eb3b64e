//! The one place that spells symbols and decides their binding.

use cranelift_entity::PrimaryMap;
use xllc_ir::{BlockAddressId, GlobalId, Linkage, Module, ThreadLocalModel, Visibility};
use xllc_mc::{Binding, Stream};

use crate::pipeline::ModuleContext;

/// The ELF name of every global and block address.
pub struct SymbolNames {
    globals: PrimaryMap<GlobalId, Box<[u8]>>,
    blocks: PrimaryMap<BlockAddressId, Box<[u8]>>,
}

/// Whether the compiler might give this name to a label of its own, or the assembler reads it as something else.
pub(super) fn is_taken(name: &[u8]) -> bool {
    const STEMS: &[&str] =
        &["BB", "CPI", "JTI", "address", "asm", "exception", "func_begin", "func_end", "tmp", "unwind"];
    let Some(label) = name.strip_prefix(b".L") else { return matches!(name, b"" | b".") };
    let is_numbered = |stem: &&str| matches!(label.strip_prefix(stem.as_bytes()), Some([b'0'..=b'9', ..]));
    STEMS.iter().any(is_numbered) || label.starts_with(b"debug_")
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
        Self { globals: globals.collect(), blocks: blocks.collect() }
    }

    #[inline]
    pub fn global(&self, id: GlobalId) -> &[u8] {
        &self.globals[id]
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

/// The cheapest model that reaches a thread-local; `None` for any other global.
pub fn thread_local_model(context: &ModuleContext, id: GlobalId) -> Option<ThreadLocalModel> {
    let (module, asked) = (context.module, context.module.globals[id].thread_local?);
    let is_executable =
        !context.options.position_independent || module.metadata.module_flag("PIE Level").is_some();
    Some(match asked {
        ThreadLocalModel::LocalExec => asked,
        _ if !is_executable => asked,
        _ if is_preemptible(module, id) || module.globals[id].linkage == Linkage::ExternWeak => {
            ThreadLocalModel::InitialExec
        }
        _ => ThreadLocalModel::LocalExec,
    })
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
