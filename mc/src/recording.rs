//! The calls that a stream has had, kept until an object is laid out. A call allocates nothing of its own.

use crate::frames::Pointer;
use crate::{Binding, Cfi, Expr, Files, Label, LocalLabel, Location, Section, SymbolKind, Visibility};

/// A [`Label`] whose text, if it has any, lies in [`Recording::names`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Name {
    Text { start: u32, length: u32 },
    Local(LocalLabel),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sum {
    plus: Option<Name>,
    minus: Option<Name>,
    offset: i64,
}

/// The name with a version that `.symver` gives a symbol, which may depend on whether that is defined.
#[derive(Clone, Debug)]
pub(crate) struct Versioned {
    pub if_defined: Vec<u8>,
    pub if_undefined: Vec<u8>,
    /// Whether a defined symbol keeps its own name too.
    pub keeps_name: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    File(Box<[u8]>),
    Section(Box<Section>),
    Align(u64),
    Label(Name),
    Marker(&'static str),
    Padding(&'static [u8]),
    Odd(Name),
    Bind(Name, Binding, Visibility),
    Kind(Name, SymbolKind),
    Size(Name, Sum),
    Assign(Name, Sum),
    Common(Name, u64, u64),
    Zeros(u64),
    /// So many more of [`Recording::data`].
    Bytes(usize),
    /// The size, the value, and the type of its relocation if not the usual one.
    Value(u8, Sum, Option<u32>),
    /// How far into the next bytes, the type, the symbol and the addend.
    Relocation(u32, u32, Name, i64),

    Version(Name, Box<Versioned>),
    FrameStart,
    /// With the pointer's encoding.
    FramePointer(Pointer, u8, Name),
    Frame(Cfi),
    FrameEnd,
    Location(Location),
    /// The files that locations name.
    Files(Box<Files>),
    /// Frames go in `.debug_frame`.
    FramesForDebuggers,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Recording {
    pub items: Vec<Item>,
    pub data: Vec<u8>,
    names: Vec<u8>,
}

impl Recording {
    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.data.extend_from_slice(bytes);
        match self.items.last_mut() {
            Some(Item::Bytes(count)) => *count += bytes.len(),
            _ => self.items.push(Item::Bytes(bytes.len())),
        }
    }

    pub fn name(&mut self, label: Label) -> Name {
        let text = match label {
            Label::Named(text) => text,
            Label::Local(label) => return Name::Local(label),
        };
        if let Some(label) = LocalLabel::spelt(text) {
            return Name::Local(label);
        }
        self.names.extend_from_slice(text);
        let end = u32::try_from(self.names.len()).expect("under 4 GiB of names");
        Name::Text { start: end - text.len() as u32, length: text.len() as u32 }
    }

    pub fn sum(&mut self, value: Expr) -> Sum {
        let [plus, minus] = [value.plus, value.minus].map(|label| Some(self.name(label?)));
        Sum { plus, minus, offset: value.offset }
    }

    #[inline]
    pub fn label(&self, name: Name) -> Label<'_> {
        match name {
            Name::Text { start, length } => Label::Named(&self.names[start as usize..][..length as usize]),
            Name::Local(label) => Label::Local(label),
        }
    }

    pub fn expression(&self, sum: Sum) -> Expr<'_> {
        let [plus, minus] = [sum.plus, sum.minus].map(|name| Some(self.label(name?)));
        Expr { plus, minus, offset: sum.offset }
    }
}
