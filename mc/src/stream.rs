//! A stretch of output: sections, symbols and data. Each function fills its own, and they are then joined.

use crate::{Section, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Object,
    IndirectFunction,
}

/// `plus - minus + offset`, where either symbol may be absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expr<'a> {
    pub plus: Option<&'a [u8]>,
    pub minus: Option<&'a [u8]>,
    pub offset: i64,
}

impl<'a> Expr<'a> {
    pub fn symbol(name: &'a [u8]) -> Self {
        Self { plus: Some(name), minus: None, offset: 0 }
    }
}

/// Symbols go by name; one that starts with `.L` stays out of the symbol table.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// Targets print their instructions here.
    pub text: Text,
    section: Option<Section>,
}

impl Stream {
    pub fn append(&mut self, other: Stream) {
        self.text.raw(&other.text.bytes);
        self.section = other.section;
    }

    pub fn finish(self) -> Vec<u8> {
        self.text.bytes
    }

    fn directive(&mut self, name: &str) -> &mut Text {
        self.text.byte(b'\t').str(name).byte(b'\t')
    }

    pub fn source_file(&mut self, name: &[u8]) {
        self.directive(".file").quoted(name).byte(b'\n');
    }

    /// Text for the assembler, which may leave it in any section.
    pub fn verbatim(&mut self, text: &[u8]) {
        self.text.raw(text).byte(b'\n');
        self.section = None;
    }

    pub fn switch_to(&mut self, section: &Section) {
        if self.section.as_ref() == Some(section) {
            return;
        }
        self.section = Some(section.clone());
        if section.name == b".text" && section.group.is_none() {
            self.text.str("\t.text\n");
            return;
        }
        let (flags, kind) = section.kind.spelling();
        let text = self.directive(".section").name(&section.name).str(",\"").str(flags);
        // `%` marks the type on every target; `@` starts a comment on ARM.
        text.str(if section.group.is_some() { "G\",%" } else { "\",%" }).str(kind);
        if let Some(size) = section.kind.entry_size() {
            text.byte(b',').uint(size);
        }
        if let Some(group) = &section.group {
            text.byte(b',').name(group).str(",comdat");
        }
        text.byte(b'\n');
    }

    pub fn align(&mut self, bytes: u64) {
        if bytes > 1 {
            self.directive(".p2align").uint(bytes.ilog2()).byte(b'\n');
        }
    }

    pub fn label(&mut self, name: &[u8]) {
        self.text.name(name).str(":\n");
    }

    pub fn bind(&mut self, name: &[u8], binding: Binding, visibility: Visibility) {
        let binding = match binding {
            Binding::Local => None,
            Binding::Global => Some(".globl"),
            Binding::Weak => Some(".weak"),
        };
        let visibility = match visibility {
            Visibility::Default => None,
            Visibility::Hidden => Some(".hidden"),
            Visibility::Protected => Some(".protected"),
        };
        for directive in [visibility, binding].into_iter().flatten() {
            self.directive(directive).name(name).byte(b'\n');
        }
    }

    pub fn set_kind(&mut self, name: &[u8], kind: SymbolKind) {
        self.directive(".type").name(name).str(match kind {
            SymbolKind::Function => ",%function\n",
            SymbolKind::Object => ",%object\n",
            SymbolKind::IndirectFunction => ",%gnu_indirect_function\n",
        });
    }

    pub fn set_size(&mut self, name: &[u8], size: Expr) {
        self.directive(".size").name(name).str(", ");
        self.expression(size);
    }

    /// Defines a symbol as another, plus an offset.
    pub fn assign(&mut self, name: &[u8], value: Expr) {
        self.directive(".set").name(name).str(", ");
        self.expression(value);
    }

    pub fn common(&mut self, name: &[u8], size: u64, align: u64) {
        self.directive(".comm").name(name).byte(b',').uint(size).byte(b',').uint(align).byte(b'\n');
    }

    pub fn zeros(&mut self, count: u64) {
        if count > 0 {
            self.directive(".zero").uint(count).byte(b'\n');
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        for line in bytes.chunks(4096) {
            self.directive(".ascii").quoted(line).byte(b'\n');
        }
    }

    /// A little-endian field of 1, 2, 4 or 8 bytes.
    pub fn value(&mut self, size: u64, value: Expr) {
        self.directive([".byte", ".short", ".long", ".quad"][size.ilog2() as usize]);
        self.expression(value);
    }

    pub fn int(&mut self, size: u64, value: u64) {
        self.value(size, Expr { offset: value as i64, ..Expr::default() });
    }

    fn expression(&mut self, value: Expr) {
        match value.plus {
            Some(name) => self.text.name(name).addend(value.offset),
            None => self.text.int(value.offset),
        };
        if let Some(name) = value.minus {
            self.text.byte(b'-').name(name);
        }
        self.text.byte(b'\n');
    }
}
