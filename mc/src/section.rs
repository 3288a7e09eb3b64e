//! ELF sections.

use crate::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    Code,
    ReadOnly,
    /// Constants of this many bytes, which the linker may merge.
    MergeableConstants(u8),
    /// Strings of bytes that end at their only zero, which the linker may merge.
    MergeableStrings,
    /// Constant once the loader has relocated it.
    RelocatedReadOnly,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    InitArray,
    FiniArray,
    Note,
    /// ARM's index of unwind entries, ordered like the code that its first relocation names. Only for objects.
    UnwindIndex,
    /// Not loaded.
    Metadata,
    /// Left out by the linker.
    Excluded,
    /// Not loaded: strings that the linker may merge.
    Comment,
    /// The names of libraries, for the linker to add.
    DependentLibraries,
    LinkerOptions,
    /// Not loaded, and of a processor's own ELF type. Only for objects: in assembly, directives make it.
    Special(u32),
}

impl SectionKind {
    pub fn usual_name(self) -> String {
        match self {
            Self::Code => ".text",
            Self::ReadOnly => ".rodata",
            Self::MergeableConstants(size) => return format!(".rodata.cst{size}"),
            Self::MergeableStrings => ".rodata.str1.1",
            Self::RelocatedReadOnly => ".data.rel.ro",
            Self::Data => ".data",
            Self::Zeros => ".bss",
            Self::ThreadData => ".tdata",
            Self::ThreadZeros => ".tbss",
            Self::InitArray => ".init_array",
            Self::FiniArray => ".fini_array",
            Self::Note => ".note",
            Self::UnwindIndex => ".ARM.exidx",
            Self::DependentLibraries => ".deplibs",
            Self::LinkerOptions => ".linker-options",
            Self::Metadata | Self::Excluded | Self::Comment | Self::Special(_) => ".comment",
        }
        .to_owned()
    }

    /// The kind that ELF's conventions give to a section of this name, if any.
    pub fn of_name(name: &[u8]) -> Option<Self> {
        use SectionKind::*;
        [Zeros, ThreadData, ThreadZeros, InitArray, FiniArray, Note].into_iter().find(|kind| {
            name.strip_prefix(kind.usual_name().as_bytes())
                .is_some_and(|rest| rest.is_empty() || rest[0] == b'.')
        })
    }

    /// The kind that a section of this name has whatever is put in it, since other things may go there too.
    pub fn implied_by(name: &[u8]) -> Option<Self> {
        let usual = [Self::Code, Self::ReadOnly, Self::RelocatedReadOnly, Self::Data];
        Self::of_name(name).or_else(|| usual.into_iter().find(|kind| kind.usual_name().as_bytes() == name))
    }

    /// Whether a section of this kind serves for what needs the other.
    pub fn serves_for(self, other: Self) -> bool {
        let is_writable = matches!(self, Self::Data | Self::RelocatedReadOnly);
        match other {
            _ if self.spelling() == other.spelling() => true,
            Self::ReadOnly => is_writable || self == Self::Code,
            Self::Zeros => is_writable,
            _ => false,
        }
    }

    /// The flags and the type, as `.section` spells them.
    pub(crate) fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Code => ("ax", "progbits"),
            Self::ReadOnly => ("a", "progbits"),
            Self::MergeableConstants(_) => ("aM", "progbits"),
            Self::MergeableStrings => ("aMS", "progbits"),
            Self::RelocatedReadOnly | Self::Data => ("aw", "progbits"),
            Self::Zeros => ("aw", "nobits"),
            Self::ThreadData => ("awT", "progbits"),
            Self::ThreadZeros => ("awT", "nobits"),
            Self::InitArray => ("aw", "init_array"),
            Self::FiniArray => ("aw", "fini_array"),
            Self::Note => ("a", "note"),
            Self::UnwindIndex => ("ao", "progbits"),
            Self::Metadata | Self::Special(_) => ("", "progbits"),
            Self::Excluded => ("e", "progbits"),
            Self::Comment => ("MS", "progbits"),
            // By number, since only LLVM's assembler has names for these types.
            Self::DependentLibraries => ("MS", "0x6fff4c04"),
            Self::LinkerOptions => ("e", "0x6fff4c01"),
        }
    }

    pub fn holds_only_zeros(self) -> bool {
        matches!(self, Self::Zeros | Self::ThreadZeros)
    }

    pub fn entry_size(self) -> Option<u8> {
        match self {
            Self::MergeableConstants(size) => Some(size),
            Self::MergeableStrings | Self::Comment | Self::DependentLibraries => Some(1),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    pub name: Vec<u8>,
    pub kind: SectionKind,
    pub group: Option<Group>,
    /// The linker keeps it though nothing refers to it.
    pub is_retained: bool,
    /// The linker keeps it just if it keeps this symbol's section; empty where that is not in the object.
    pub linked_to: Option<Vec<u8>>,
    /// Tells apart sections of one name.
    pub instance: Option<u32>,
}

/// Sections that the linker keeps or drops together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub signature: Vec<u8>,
    /// Whether it keeps only one of the groups with this signature.
    pub is_comdat: bool,
}

impl Section {
    pub fn usual(kind: SectionKind) -> Self {
        Self::named(kind.usual_name().as_bytes(), kind)
    }

    pub fn named(name: &[u8], kind: SectionKind) -> Self {
        Self { name: name.to_vec(), kind, group: None, is_retained: false, linked_to: None, instance: None }
    }

    /// The flags, as `.section` spells them.
    pub(crate) fn flags(&self) -> impl Iterator<Item = char> {
        let own = [('o', self.linked_to.is_some()), ('G', self.group.is_some()), ('R', self.is_retained)];
        self.kind.spelling().0.chars().chain(own.into_iter().filter(|each| each.1).map(|each| each.0))
    }

    /// Writes the operands of `.section`.
    pub(crate) fn print(&self, text: &mut Text) {
        text.name(&self.name).str(",\"");
        self.flags().for_each(|flag| _ = text.byte(flag as u8));
        // `%` marks the type on every target; `@` starts a comment on ARM.
        text.str("\",%").str(self.kind.spelling().1);
        if let Some(size) = self.kind.entry_size() {
            text.byte(b',').uint(size);
        }
        match self.linked_to.as_deref() {
            Some([]) => _ = text.str(",0"),
            Some(symbol) => _ = text.byte(b',').name(symbol),
            None => {}
        }
        if let Some(group) = &self.group {
            text.byte(b',').name(&group.signature).str(if group.is_comdat { ",comdat" } else { "" });
        }
        if let Some(instance) = self.instance {
            text.str(",unique,").uint(instance);
        }
        text.byte(b'\n');
    }
}
