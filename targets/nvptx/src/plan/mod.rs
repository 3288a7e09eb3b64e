//! What is decided for the whole module before any function is compiled.

mod annotations;
mod names;
mod order;

use cranelift_entity::PrimaryMap;
use xllc_backend::debug::DebugLevel;
use xllc_backend::emit::evaluate;
use xllc_backend::machine::Symbol;
use xllc_backend::transform::merge_accesses::raise_alignment;
use xllc_ir::metadata::{MetadataId, Node, NodeKind};
use xllc_ir::{Diagnostic, GlobalId, GlobalKind, Module, Result};

pub use annotations::MANAGED;
pub use order::Step;

use crate::instructions::Space;
use crate::intrinsics::{self, Intrinsics};
use crate::subtarget::Subtarget;

pub struct Entry {
    /// `None` if PTX forbids the name and another module knows the global by it.
    name: Option<Box<[u8]>>,
    /// The global that an alias stands for, and the offset from it; any other global itself.
    pub target: (GlobalId, i64),
}

pub struct ModulePlan {
    pub subtarget: Subtarget,
    pub globals: PrimaryMap<GlobalId, Entry>,
    /// The variables, each after those that its initialiser names.
    pub variables: Vec<Step>,
    pub intrinsics: Intrinsics,
    /// `__nvvm_reflect`, under each name that the module has for it.
    pub reflectors: Vec<GlobalId>,
    pub debug_level: DebugLevel,
    /// An empty node, for `!invariant.load`.
    pub marker: MetadataId,
}

impl ModulePlan {
    pub fn new(module: &mut Module, subtarget: Subtarget) -> Result<Self> {
        annotations::apply(module);
        raise_shared_alignments(module);
        let targets = resolve_aliases(module)?;
        let variables = order::variables(module, &targets);
        let names = names::assign(module, &variables).into_iter();
        let globals = names.zip(targets.values()).map(|(name, &target)| Entry { name, target }).collect();
        let marker = module.metadata.add(Node::new(NodeKind::Tuple, Vec::new()));
        let reflectors = ["__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"].into_iter();
        let reflectors = reflectors.filter_map(|name| module.global_named(name.as_bytes())).collect();
        Ok(Self {
            subtarget,
            globals,
            variables,
            intrinsics: intrinsics::resolve(module),
            reflectors,
            debug_level: DebugLevel::of(module),
            marker,
        })
    }

    /// Only for a global that has passed [`check_name`](Self::check_name).
    #[inline]
    pub fn name(&self, id: GlobalId) -> &[u8] {
        self.globals[id].name.as_deref().unwrap_or_default()
    }

    pub fn check_name(&self, module: &Module, id: GlobalId) -> Result<()> {
        let global = &module.globals[id];
        match self.globals[id].name {
            Some(_) => Ok(()),
            None => Err(Diagnostic::at(
                global.offset,
                format!(
                    "PTX forbids the name `{}`: rename it to letters, digits, `_` and `$`, or give it internal linkage",
                    global.display_name()
                ),
            )),
        }
    }
}

fn resolve_aliases(module: &Module) -> Result<PrimaryMap<GlobalId, (GlobalId, i64)>> {
    let mut targets: PrimaryMap<GlobalId, (GlobalId, i64)> =
        module.globals.keys().map(|id| (id, 0)).collect();
    for (id, global) in &module.globals {
        let refuse =
            |reason: &str| Diagnostic::at(global.offset, format!("`{}` {reason}", global.display_name()));
        if matches!(global.kind, GlobalKind::IFunc(_)) {
            return Err(refuse("is an `ifunc`, which PTX does not have"));
        }
        let mut steps = 0..=module.globals.len();
        while let (GlobalKind::Alias(aliasee), offset) = (&module.globals[targets[id].0].kind, targets[id].1)
        {
            let address = evaluate(module, aliasee).ok().filter(|address| address.minus.is_none());
            let Some((Some(Symbol::Global(next)), step)) = address.map(|each| (each.plus, each.offset))
            else {
                return Err(refuse("is an alias of something that is not a global"));
            };
            steps.next().ok_or_else(|| refuse("is an alias of itself"))?;
            targets[id] = (targets[next].0, offset.wrapping_add(step).wrapping_add(targets[next].1));
        }
    }
    Ok(targets)
}

/// Unless the padding could take a kernel past what it may declare.
fn raise_shared_alignments(module: &mut Module) {
    const MOST_BYTES: u64 = 48 << 10;
    let is_shared = |id: &GlobalId| {
        module.globals[*id].address_space == Space::SHARED && module.globals[*id].is_defined()
    };
    let shared: Vec<GlobalId> = module.globals.keys().filter(is_shared).collect();
    let padded = |&id: &GlobalId| {
        module
            .size_of(module.globals[id].value_type)
            .min(MOST_BYTES)
            .next_multiple_of(module.global_align(id).max(16))
    };
    if shared.iter().map(padded).sum::<u64>() <= MOST_BYTES {
        shared.into_iter().for_each(|id| raise_alignment(module, id));
    }
}
