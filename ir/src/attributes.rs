//! Attributes of functions, results and parameters.

use std::sync::Arc;

use bitflags::bitflags;

use crate::Type;

bitflags! {
    /// The attributes that hot paths ask about, derived from the list.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AttributeFlags: u32 {
        const ZEROEXT = 1;
        const SIGNEXT = 1 << 1;
        const INREG = 1 << 2;
        const BYVAL = 1 << 3;
        const BYREF = 1 << 4;
        const SRET = 1 << 5;
        const NOALIAS = 1 << 6;
        /// `readnone`, `writeonly` or such a `memory(...)`.
        const NO_READ = 1 << 7;
        /// `readnone`, `readonly` or such a `memory(...)`.
        const NO_WRITE = 1 << 8;
        const NORETURN = 1 << 9;
        const NOUNWIND = 1 << 10;
        const WILLRETURN = 1 << 11;
        const CONVERGENT = 1 << 12;
        const RETURNS_TWICE = 1 << 13;
        const OPTNONE = 1 << 14;
        const OPTSIZE = 1 << 15;
        const MINSIZE = 1 << 16;
        const COLD = 1 << 17;
        const NAKED = 1 << 18;
        const SPECULATABLE = 1 << 19;
        const NEST = 1 << 20;
        const NOCF_CHECK = 1 << 21;
        const NONLAZYBIND = 1 << 22;
        const NOIMPLICITFLOAT = 1 << 23;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// `nounwind`
    Word(&'static str),
    /// `align 8`, `dereferenceable(16)`
    Int(&'static str, u64),
    /// `byval(%pair)`
    Type(&'static str, Type),
    /// Any other argument in parentheses, as text: `memory(argmem: read)`, `range(i32 0, 8)`.
    Text(&'static str, Box<str>),
    /// `"key"="value"`
    String(Box<str>, Box<str>),
}

impl Attribute {
    /// The keyword, or a string's key.
    pub fn name(&self) -> &str {
        match self {
            Self::Word(name) | Self::Int(name, _) | Self::Type(name, _) | Self::Text(name, _) => name,
            Self::String(key, _) => key,
        }
    }

    /// Every keyword that the readers know. Those of bitcode are among those of text.
    pub fn keywords() -> impl Iterator<Item = &'static str> {
        crate::text::ATTRIBUTE_KEYWORDS.iter().filter_map(|word| std::str::from_utf8(word).ok())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AttributeSet {
    flags: AttributeFlags,
    list: Arc<[Attribute]>,
}

/// An interned [`AttributeSet`]; the default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttributeSetId(pub(crate) u32);

/// The attributes of a function or of one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AttributeList {
    pub function: AttributeSetId,
    pub result: AttributeSetId,
    /// May be shorter than the parameters.
    pub params: smallvec::SmallVec<[AttributeSetId; 6]>,
}

impl AttributeList {
    pub fn param(&self, index: usize) -> AttributeSetId {
        self.params.get(index).copied().unwrap_or_default()
    }
}

fn flags_of(attribute: &Attribute) -> AttributeFlags {
    match attribute {
        Attribute::Word("readnone") => AttributeFlags::NO_READ | AttributeFlags::NO_WRITE,
        Attribute::Word("readonly") => AttributeFlags::NO_WRITE,
        Attribute::Word("writeonly") => AttributeFlags::NO_READ,
        Attribute::Text("memory", text) => {
            let mut flags = AttributeFlags::empty();
            flags.set(AttributeFlags::NO_READ, !text.contains("read"));
            flags.set(AttributeFlags::NO_WRITE, !text.contains("write"));
            flags
        }
        Attribute::Word(name) | Attribute::Type(name, _) => {
            let mut flags = <AttributeFlags as bitflags::Flags>::FLAGS.iter();
            flags
                .find(|flag| flag.name().eq_ignore_ascii_case(name))
                .map_or_else(Default::default, |flag| *flag.value())
        }
        _ => AttributeFlags::empty(),
    }
}

impl AttributeSet {
    pub fn new(list: Arc<[Attribute]>) -> Self {
        Self { flags: list.iter().map(flags_of).collect(), list }
    }

    #[inline]
    pub fn flags(&self) -> AttributeFlags {
        self.flags
    }

    #[inline]
    pub fn has(&self, flags: AttributeFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn list(&self) -> &[Attribute] {
        &self.list
    }

    pub fn has_word(&self, name: &str) -> bool {
        self.list
            .iter()
            .any(|each| matches!(each, Attribute::Word(word) | Attribute::Text(word, _) if *word == name))
    }

    pub fn int(&self, name: &str) -> Option<u64> {
        self.list.iter().find_map(|each| match each {
            Attribute::Int(word, value) if *word == name => Some(*value),
            _ => None,
        })
    }

    pub fn ty(&self, name: &str) -> Option<Type> {
        self.list.iter().find_map(|each| match each {
            Attribute::Type(word, ty) if *word == name => Some(*ty),
            _ => None,
        })
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.list.iter().find_map(|each| match each {
            Attribute::Text(word, text) if *word == name => Some(&**text),
            _ => None,
        })
    }

    /// The value of `"key"="value"`; empty for a bare `"key"`.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.list.iter().find_map(|each| match each {
            Attribute::String(name, value) if **name == *key => Some(&**value),
            _ => None,
        })
    }
}
