//! The symbols, labels and tables around a function's instructions.

use xllc_ir::{Block, GlobalId, Result};
use xllc_mc::{Expr, Section, SectionKind, Stream, SymbolKind, Text};

use super::data::emit_image;
use super::lines::{DebugLevel, opening, subprogram};
use super::sections::section_for;
use super::symbols::define;
use super::{Image, bind};
use crate::machine::{MachineFunction, Symbol};
use crate::pipeline::ModuleContext;

/// The label of the first instruction, in a function that has debug information.
pub(super) fn begin_name(function: GlobalId) -> Vec<u8> {
    format!(".Lfunc_begin{}", function.as_u32()).into_bytes()
}

/// The label after the last instruction.
pub(super) fn end_name(function: GlobalId) -> Vec<u8> {
    format!(".Lfunc_end{}", function.as_u32()).into_bytes()
}

/// Local labels hold the function's number, so they are the same whichever thread makes them.
#[derive(Clone, Copy)]
pub struct FunctionEmitter<'a> {
    pub context: &'a ModuleContext<'a>,
    pub id: GlobalId,
    pub machine: &'a MachineFunction,
}

impl FunctionEmitter<'_> {
    fn local<'t>(&self, text: &'t mut Text, prefix: &str, number: u32) -> &'t mut Text {
        text.str(prefix).uint(self.id.as_u32()).byte(b'_').uint(number)
    }

    pub fn print_block<'t>(&self, text: &'t mut Text, block: Block) -> &'t mut Text {
        self.local(text, ".LBB", block.as_u32())
    }

    pub fn print_symbol<'t>(&self, text: &'t mut Text, symbol: Symbol) -> &'t mut Text {
        match symbol {
            Symbol::Global(id) => text.name(self.context.names.global(id)),
            Symbol::LocalAlias(id) => text.name(&self.context.names.local_alias(id)),
            Symbol::External(index) => text.name(self.machine.externals[index as usize].as_bytes()),
            Symbol::BlockAddress(id) => text.raw(self.context.names.block_address(id)),
            Symbol::JumpTable(index) => self.local(text, ".LJTI", index),
            Symbol::Pool(index) => self.local(text, ".LCPI", index),
            Symbol::Label(index) => self.local(text, ".Ltmp", index),
        }
    }

    pub fn block_name(&self, block: Block) -> Vec<u8> {
        std::mem::take(&mut self.print_block(&mut Text::default(), block).bytes)
    }

    pub fn symbol_name(&self, symbol: Symbol) -> Vec<u8> {
        match symbol {
            Symbol::Global(id) => self.context.names.global(id).to_vec(),
            Symbol::LocalAlias(id) => self.context.names.local_alias(id),
            Symbol::External(index) => self.machine.externals[index as usize].as_bytes().to_vec(),
            _ => std::mem::take(&mut self.print_symbol(&mut Text::default(), symbol).bytes),
        }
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
        if let Some(subprogram) =
            subprogram(module, self.id).filter(|_| DebugLevel::of(module) > DebugLevel::None)
        {
            out.label(&begin_name(self.id));
            opening(subprogram).inspect(|&location| out.location(location));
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
        match data.predecessors() {
            [] => {}
            _ if out.is_object() => out.label(&self.block_name(block)),
            _ => _ = self.print_block(&mut out.text, block).str(":\n"),
        }
    }

    /// The function's size, then its constants and jump tables. A table's entries have `entry_bytes` bytes,
    /// and are addresses or, if `relative`, distances from the table.
    pub fn end(&self, out: &mut Stream, entry_bytes: u64, relative: bool) {
        let (name, end) = (self.context.names.global(self.id), end_name(self.id));
        out.label(&end);
        out.set_size(name, Expr { plus: Some(&end), minus: Some(name), offset: 0 });
        if self.machine.pool.is_empty() && self.machine.jump_tables.is_empty() {
            return;
        }
        out.switch_to(&section_for(self.context, self.id, SectionKind::ReadOnly));
        for (index, entry) in (0..).zip(&self.machine.pool) {
            out.align(entry.align.into());
            out.label(&self.symbol_name(Symbol::Pool(index)));
            out.bytes(&entry.bytes);
        }
        for (index, table) in (0..).zip(&self.machine.jump_tables) {
            let start = self.symbol_name(Symbol::JumpTable(index));
            out.align(entry_bytes);
            out.label(&start);
            for &block in table {
                out.value(
                    entry_bytes,
                    Expr {
                        plus: Some(&self.block_name(block)),
                        minus: relative.then_some(&start),
                        offset: 0,
                    },
                );
            }
        }
    }
}
