//! The way from code to a symbol: by its distance, through a table that the loader fills, or from the thread pointer.

use xllc_backend::emit::{has_local_alias, is_exported_yet_local, is_preemptible, thread_local_model};
use xllc_backend::machine::Symbol;
use xllc_ir::{AttributeFlags, Linkage, ThreadLocalModel};

use crate::select::Selection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolRoute {
    /// The linker knows the distance to this symbol, which stands for the one asked about.
    Near(Symbol),
    /// It may lie in another object, or nowhere, so position-independent code loads its address from the GOT.
    Far,
    ThreadLocal(ThreadLocalModel),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallRoute {
    Near(Symbol),
    /// Through a stub that the linker adds if it must.
    Plt,
    /// Through the address in the GOT, so that nothing is bound lazily.
    Got,
}

impl Selection<'_> {
    pub fn is_position_independent(&self) -> bool {
        self.context.shared.options.position_independent
    }

    pub fn route_to(&self, symbol: Symbol) -> SymbolRoute {
        let shared = self.context.shared;
        let id = match symbol {
            Symbol::Global(id) => id,
            Symbol::External(_) => return SymbolRoute::Far,
            _ => return SymbolRoute::Near(symbol),
        };
        if let Some(model) = thread_local_model(shared, id) {
            SymbolRoute::ThreadLocal(model)
        } else if is_preemptible(self.module, id) || self.module.globals[id].linkage == Linkage::ExternWeak {
            SymbolRoute::Far
        } else if !is_exported_yet_local(shared, id) {
            SymbolRoute::Near(symbol)
        } else if has_local_alias(shared, id) {
            SymbolRoute::Near(Symbol::LocalAlias(id))
        } else {
            SymbolRoute::Far
        }
    }

    pub fn route_to_callee(&self, symbol: Symbol) -> CallRoute {
        if let SymbolRoute::Near(near) = self.route_to(symbol) {
            return CallRoute::Near(near);
        }
        let module = self.module;
        let is_eager = match symbol {
            Symbol::Global(id) => module.globals[id].as_function().is_some_and(|function| {
                module.attributes(function.attributes.function).has(AttributeFlags::NONLAZYBIND)
            }),
            _ => module.metadata.is_flag_set("RtLibUseGOT"),
        };
        if is_eager { CallRoute::Got } else { CallRoute::Plt }
    }
}
