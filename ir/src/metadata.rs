//! Metadata nodes and their attachments.

/// A metadata node of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetadataId(pub u32);

/// The name under which a node is attached, such as `!tbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetadataKind(pub u32);

impl MetadataKind {
    pub const DBG: Self = Self(0);
    pub const TBAA: Self = Self(1);
    pub const PROF: Self = Self(2);
    pub const RANGE: Self = Self(3);
    pub const INVARIANT_LOAD: Self = Self(4);
    pub const NONTEMPORAL: Self = Self(5);
    pub const FPMATH: Self = Self(6);
    pub const LOOP: Self = Self(7);
    pub const ALIAS_SCOPE: Self = Self(8);
    pub const NOALIAS: Self = Self(9);
}

pub type Attachment = (MetadataKind, MetadataId);

/// The metadata of a module.
#[derive(Debug, Default)]
pub struct Metadata {}
