//! What a reader makes of a call, by the callee's name.

use crate::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    /// The call stays a call.
    None,
    Op(Op),
    /// The call is dropped: `llvm.dbg.*`, the old form of debug records.
    Dropped,
    /// `llvm.lifetime.*`, which had a size before the pointer.
    Lifetime,
    /// `llvm.memcpy`, `llvm.memmove` and `llvm.memset`, which had an alignment before the last argument.
    Memory,
}

/// Whether `name` is `base`, with or without type suffixes.
pub(crate) fn is_overload_of(name: &[u8], base: &str) -> bool {
    name.strip_prefix(base.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]))
}

impl Intrinsic {
    /// The position of the one among `count` arguments that LLVM 22 no longer has.
    pub fn obsolete_argument(self, count: usize) -> Option<usize> {
        match (self, count) {
            (Self::Lifetime, 2) => Some(0),
            (Self::Memory, 5) => Some(3),
            _ => None,
        }
    }

    pub fn named(name: &[u8]) -> Self {
        if !name.starts_with(b"llvm.") {
            return Self::None;
        }
        if name.starts_with(b"llvm.dbg.") {
            return Self::Dropped;
        }
        if name.starts_with(b"llvm.lifetime.") {
            return Self::Lifetime;
        }
        if ["llvm.memcpy", "llvm.memmove", "llvm.memset"].iter().any(|base| is_overload_of(name, base)) {
            return Self::Memory;
        }
        let mut candidates = Op::ALL.iter().filter(|op| op.is_intrinsic());
        candidates.find(|op| is_overload_of(name, op.name())).map_or(Self::None, |&op| Self::Op(op))
    }
}
