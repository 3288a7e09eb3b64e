//! The symbols, labels and tables around a function's instructions.

use xllc_ir::{Block, GlobalId, Result};
use xllc_mc::{Expr, Label, LocalLabel, Section, SectionKind, SourceMark, Stem, Stream, SymbolKind, Text};

use super::data::emit_image;
use super::sections::section_for;
use super::symbols::define;
use super::{Image, bind};
use crate::debug::{DebugLevel, Lines, opening};
use crate::machine::{MachineFunction, Symbol};
use crate::pipeline::ModuleContext;

/// The label of the first instruction, in a function that has debug information.
pub(crate) fn begin_name(function: GlobalId) -> LocalLabel {
    LocalLabel { stem: Stem::Begin, function: function.as_u32(), number: 0 }
}

/// The label after the last instruction.
pub(crate) fn end_name(function: GlobalId) -> LocalLabel {
    LocalLabel { stem: Stem::End, ..begin_name(function) }
}

#[derive(Clone, Copy)]
pub struct FunctionEmitter<'a> {
    pub context: &'a ModuleContext<'a>,
    pub id: GlobalId,
    pub machine: &'a MachineFunction,
}

impl<'a> FunctionEmitter<'a> {
    pub(super) fn local(&self, stem: Stem, number: u32) -> LocalLabel {
        LocalLabel { stem, function: self.id.as_u32(), number }
    }

    pub fn block_name(&self, block: Block) -> LocalLabel {
        self.local(Stem::Block, block.as_u32())
    }

    pub fn symbol_name(&self, symbol: Symbol) -> Label<'a> {
        let names = &self.context.names;
        match symbol {
            Symbol::Global(id) => names.global(id).into(),
            Symbol::LocalAlias(id) => names.local_alias(id).into(),
            Symbol::External(index) => self.machine.externals[index as usize].as_bytes().into(),
            Symbol::BlockAddress(id) => names.block_address(id).into(),
            Symbol::JumpTable(index) => self.local(Stem::JumpTable, index).into(),
            Symbol::Pool(index) => self.local(Stem::Pool, index).into(),
            Symbol::Label(index) => self.local(Stem::Temporary, index).into(),
        }
    }

    pub fn print_block<'t>(&self, text: &'t mut Text, block: Block) -> &'t mut Text {
        text.label(self.block_name(block))
    }

    pub fn print_symbol<'t>(&self, text: &'t mut Text, symbol: Symbol) -> &'t mut Text {
        text.label(self.symbol_name(symbol))
    }

    pub fn lines(&self) -> Lines<'a> {
        Lines::new(self.id, self.machine)
    }

    pub fn code_section(&self) -> Section {
        section_for(self.context, self.id, SectionKind::Code)
    }

    /// Everything up to the function's label.
    pub fn begin(&self, out: &mut Stream, least_align: u64) -> Result<()> {
        let (module, name) = (self.context.module, self.context.names.global(self.id));
        out.switch_to(&self.code_section());
        bind(self.context, out, self.id);
        out.align(module.globals[self.id].align.unwrap_or(1).max(least_align));
        out.set_kind(name, SymbolKind::Function);
        let function = module.function(self.id);
        if let Some(prefix) = &function.prefix {
            emit_image(self.context, out, &Image::new(module, prefix)?);
        }
        // A caller that checks the function's type finds its signature just before it.
        let signature = module.globals[self.id].attachment(module, "func_sanitize");
        for word in signature.iter().flat_map(|node| &node.operands).filter_map(|each| each.as_constant()) {
            emit_image(self.context, out, &Image::new(module, word)?);
        }
        define(self.context, out, self.id);
        if DebugLevel::of_function(module, self.id) > DebugLevel::None {
            out.location(SourceMark { label: Some(begin_name(self.id)), location: opening(module, self.id) });
        }
        if let Some(prologue) = &function.prologue {
            emit_image(self.context, out, &Image::new(module, prologue)?);
        }
        for &address in &self.machine.orphan_addresses {
            out.label(self.context.names.block_address(address));
        }
        Ok(())
    }

    pub fn begin_block(&self, out: &mut Stream, block: Block) {
        let data = &self.machine[block];
        out.align(1 << data.align_log2);
        if let Some(address) = data.address {
            out.label(self.context.names.block_address(address));
        }
        // In an object, a target resolves its own branches.
        let is_named =
            !out.is_object() || data.is_named || data.is_landing_pad || !self.machine.jump_tables.is_empty();
        if is_named && !data.predecessors().is_empty() {
            out.label(self.block_name(block));
        }
    }

    /// The function's size, then its constants and jump tables. A table's entries have `entry_bytes` bytes,
    /// and are addresses or, if `relative`, distances from the table.
    pub fn end(&self, out: &mut Stream, entry_bytes: u64, relative: bool) {
        let (name, end) = (self.context.names.global(self.id), end_name(self.id));
        out.label(end);
        out.set_size(name, Expr::difference(end, name));
        if self.machine.pool.is_empty() && self.machine.jump_tables.is_empty() {
            return;
        }
        out.switch_to(&section_for(self.context, self.id, SectionKind::ReadOnly));
        for (index, entry) in (0..).zip(&self.machine.pool) {
            out.align(entry.align.into());
            out.label(self.symbol_name(Symbol::Pool(index)));
            out.bytes(&entry.bytes);
        }
        for (index, table) in (0..).zip(&self.machine.jump_tables) {
            let start = self.symbol_name(Symbol::JumpTable(index));
            out.align(entry_bytes);
            out.label(start);
            for &block in table {
                let entry = Expr { minus: relative.then_some(start), ..Expr::symbol(self.block_name(block)) };
                out.value(entry_bytes, entry);
            }
        }
    }
}
