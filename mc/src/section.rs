//! ELF sections.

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
            Self::Metadata | Self::Special(_) => ".comment",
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
        }
    }

    pub fn holds_only_zeros(self) -> bool {
        matches!(self, Self::Zeros | Self::ThreadZeros)
    }

    pub fn entry_size(self) -> Option<u8> {
        match self {
            Self::MergeableConstants(size) => Some(size),
            Self::MergeableStrings => Some(1),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    pub name: Vec<u8>,
    pub kind: SectionKind,
    /// The signature of its comdat group.
    pub group: Option<Vec<u8>>,
}

impl Section {
    pub fn usual(kind: SectionKind) -> Self {
        Self::named(kind.usual_name().as_bytes(), kind)
    }

    pub fn named(name: &[u8], kind: SectionKind) -> Self {
        Self { name: name.to_vec(), kind, group: None }
    }
}
