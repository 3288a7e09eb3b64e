//! Prints IR as text that LLVM 22 accepts, before or after legalisation.
//!
//! What LLVM has no instruction for prints as a call, and gets a declaration at the end of the module.

mod body;
mod calls;
mod constants;
mod globals;
mod instructions;
mod metadata;
mod syntax;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use self::syntax::put;
pub(crate) use self::syntax::write_type;
use crate::{AttributeSetId, BlockAddressId, Body, Module, Type, Unit};

struct Printer<'a> {
    module: &'a Module,
    out: Vec<u8>,
    /// The attribute groups, numbered in order of first use.
    groups: Vec<AttributeSetId>,
    group_numbers: FxHashMap<AttributeSetId, usize>,
    /// The functions that the module does not declare, with their type and address space.
    declarations: Vec<(Box<[u8]>, Type, u32)>,
    declared_types: FxHashMap<Box<[u8]>, Type>,
    /// The block addresses whose blocks are printed; `None` for all.
    live_addresses: Option<FxHashSet<BlockAddressId>>,
    /// The distinct metadata nodes that passes added, as far as they have been referred to.
    added_nodes: BTreeSet<u32>,
}

/// The whole module.
pub fn print_unit(unit: &Unit) -> Vec<u8> {
    print_module(&unit.module, &unit.bodies)
}

/// The whole module, with a declaration for each function whose body is not among `bodies`.
pub fn print_module<'a>(module: &Module, bodies: impl IntoIterator<Item = &'a Body>) -> Vec<u8> {
    let bodies: FxHashMap<_, &Body> = bodies.into_iter().map(|body| (body.function, body)).collect();
    let addresses =
        bodies.values().flat_map(|body| body.blocks().filter_map(|block| body.block_address(block)));
    let mut printer = Printer { live_addresses: Some(addresses.collect()), ..Printer::new(module) };
    printer.preamble();
    let mut after_variable = false;
    for (id, global) in &module.globals {
        let is_variable = global.as_function().is_none();
        if !(is_variable && after_variable) {
            printer.paragraph();
        }
        after_variable = is_variable;
        match bodies.get(&id) {
            Some(body) => printer.body(body),
            None => printer.global(id),
        }
    }
    printer.added_declarations();
    printer.attribute_groups();
    printer.metadata_table();
    printer.out
}

/// One function's definition, as in a dump after a pass. [`print_module`] adds what it refers to.
pub fn print_body(module: &Module, body: &Body) -> Vec<u8> {
    let mut printer = Printer::new(module);
    printer.body(body);
    printer.out
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        Self {
            module,
            out: Vec::new(),
            groups: Vec::new(),
            group_numbers: FxHashMap::default(),
            declarations: Vec::new(),
            declared_types: FxHashMap::default(),
            live_addresses: None,
            added_nodes: BTreeSet::new(),
        }
    }

    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// The keyword and a space, unless it is empty.
    fn keyword(&mut self, keyword: &str) {
        if !keyword.is_empty() {
            put!(self.out, "{keyword} ");
        }
    }

    fn keyword_if(&mut self, condition: bool, keyword: &str) {
        self.keyword(if condition { keyword } else { "" });
    }

    fn paragraph(&mut self) {
        if !self.out.is_empty() && !self.out.ends_with(b"\n\n") {
            self.out.push(b'\n');
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        syntax::write_string(&mut self.out, bytes);
    }

    fn name(&mut self, sigil: &str, name: &[u8]) {
        syntax::write_name(&mut self.out, sigil, name);
    }

    fn ty(&mut self, ty: Type) {
        write_type(&mut self.out, &self.module.types, ty);
    }

    /// The items with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.text(if index > 0 { ", " } else { "" });
            print(self, item);
        }
    }
}
