//! What a machine instruction touches in memory, and whether two of them may touch the same bytes.

use cranelift_entity::entity_impl;
use xllc_ir::metadata::MetadataId;
use xllc_ir::{Access, GlobalId, Module, Value};

use super::Slot;
use crate::analysis::alias::Scopes;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemoryId(u32);
entity_impl!(MemoryId, "memory");

/// The allocation that an address lies in. Distinct known ones do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Unknown,
    /// Reached through a plain parameter: anything but this function's frame or a `noalias` one.
    Argument,
    NoAlias(Value),
    Global(GlobalId),
    Local(Slot),
    /// A part of the frame to which the program has no pointer.
    Spill(Slot),
    /// Memory that nothing writes while the function runs.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Memory {
    pub object: Object,
    /// The IR pointer that `offset` counts from; `None` to count from the start of the object.
    pub base: Option<Value>,
    pub offset: i64,
    pub size: u32,
    pub address_space: u32,
    pub access: Access,
    pub tbaa: Option<MetadataId>,
    pub scopes: Scopes,
    /// Tells apart the trips of a loop, in which `base` has other values, when their code shares a block.
    pub trip: u32,
}

impl Memory {
    pub fn spill(slot: Slot, offset: i64, size: u32) -> Self {
        let access = Access::aligned(1 << size.trailing_zeros()).at_offset(offset as u64);
        Self {
            object: Object::Spill(slot),
            base: None,
            offset,
            size,
            address_space: 0,
            access,
            tbaa: None,
            scopes: Scopes::default(),
            trip: 0,
        }
    }

    /// Whether the two may overlap when `base` has the same value for both, as within one run of a block.
    pub fn may_alias(&self, other: &Memory, module: &Module) -> bool {
        if (self.base, self.trip) == (other.base, other.trip)
            && self.object == other.object
            && self.object != Object::Constant
        {
            let end = |each: &Memory| each.offset.saturating_add(each.size.into());
            return self.offset < end(other) && other.offset < end(self);
        }
        self.may_ever_alias(other, module)
    }

    /// Whether the two may overlap, in any trips of any loop.
    pub fn may_ever_alias(&self, other: &Memory, module: &Module) -> bool {
        use Object::*;
        let objects_overlap = match (self.object, other.object) {
            (Constant, _) | (_, Constant) => false,
            (one, other) if one == other => true,
            (Spill(_), _) | (_, Spill(_)) => false,
            (Unknown, _) | (_, Unknown) | (Argument, Global(_)) | (Global(_), Argument) => true,
            _ => false,
        };
        objects_overlap
            && self.scopes.may_overlap(other.scopes, module)
            && self.tbaa.zip(other.tbaa).is_none_or(|(one, other)| module.metadata.tbaa_may_alias(one, other))
    }
}
