//! What the readers refuse at once, so that no later stage runs out of stack, time or memory.
//! The limits on widths, lanes and address spaces are [`Type`](crate::Type)'s.

/// Of types (through named structs too), constants and inline metadata.
pub const MAX_NESTING: u32 = 128;

/// The members, at all levels, of an aggregate that is an SSA value.
pub const MAX_VALUE_MEMBERS: u64 = 1 << 16;

/// The bits of a vector that is an SSA value: enough for the most lanes of `i128`.
pub const MAX_VECTOR_BITS: u32 = 1 << 21;

/// The size of a variable or a stack object.
pub const MAX_OBJECT_BYTES: u64 = 1 << 47;
