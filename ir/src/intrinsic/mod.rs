//! What each `llvm.*` function is. That is worked out once, for its declaration, and no pass reads the name.
//!
//! This folder has the generic intrinsics, and the two notations in which targets write their own tables:
//! [patterns](pattern) for names, and [signatures](signature).

pub mod pattern;
pub mod signature;
mod synonym;
mod table;

pub use synonym::{Meaning, Synonym, synonym};
pub use table::Intrinsic;

use crate::{GlobalKind, Module, Op};

/// Whether the threads that run in lockstep get the same result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// If they give the same operands.
    AsOperands,
    Divergent,
    Uniform,
}

impl Intrinsic {
    /// `None` unless the name starts with `llvm.`.
    pub fn named(name: &[u8]) -> Option<Self> {
        let name = std::str::from_utf8(name.strip_prefix(b"llvm.")?).unwrap_or_default();
        let operation = || {
            let mut candidates = Op::ALL.iter().copied().filter(|op| op.is_intrinsic());
            candidates.find(|op| pattern::is_match(&op.name()["llvm.".len()..], name)).map(Self::Opcode)
        };
        let listed = || table::row_named(name).map(|row| row.intrinsic);
        let old = || synonym::GENERIC.iter().find(|row| pattern::is_match(row.name, name)).map(Self::Synonym);
        let predicated =
            || name.trim_start_matches("experimental.").starts_with("vp.").then_some(Self::Predicated);
        Some(
            operation()
                .or_else(listed)
                .or_else(old)
                .or_else(|| constrained(name))
                .or_else(predicated)
                .unwrap_or(Self::Unknown),
        )
    }

    /// The signature that the declaration of a generic intrinsic must have, unless it has an opcode.
    pub(crate) fn signature(self, name: &[u8]) -> Option<&'static str> {
        match self {
            Self::Synonym(row) => Some(row.signature),
            Self::Opcode(_) | Self::Unknown => None,
            _ => table::row_named(std::str::from_utf8(name).ok()?.strip_prefix("llvm.")?)
                .map(|row| row.signature),
        }
    }

    /// The position of the one among `count` arguments that LLVM 22 no longer has.
    pub(crate) fn obsolete_argument(self, count: usize) -> Option<usize> {
        use Intrinsic::*;
        match (self, count) {
            (LifetimeStart | LifetimeEnd, 2) => Some(0),
            (Memcpy | Memmove | Memset, 5) => Some(3),
            (MaskedLoad | Gather, 4) => Some(1),
            (MaskedStore | Scatter, 4) => Some(2),
            _ => None,
        }
    }

    /// The same for a declaration. Few have a count for which the name need be looked up.
    pub(crate) fn obsolete_parameter(name: &[u8], count: usize) -> Option<usize> {
        matches!(count, 2 | 4 | 5).then(|| Self::named(name))??.obsolete_argument(count)
    }
}

fn constrained(name: &str) -> Option<Intrinsic> {
    let stem = name.strip_prefix("experimental.constrained.")?.split('.').next()?;
    if let "fcmp" | "fcmps" = stem {
        return Some(Intrinsic::ConstrainedCompare { signals: stem == "fcmps" });
    }
    let is_named = |op: &Op| match op.name().strip_prefix("llvm.") {
        Some(name) => name == stem,
        None => op.name() == stem && (op.is_binary() || op.is_cast() && *op != Op::Trunc),
    };
    Op::ALL.iter().copied().find(is_named).map(Intrinsic::Constrained)
}

pub(crate) fn identify(name: &[u8], declared: &mut Vec<Intrinsic>) -> Option<Intrinsic> {
    let intrinsic = Intrinsic::named(name);
    declared.extend(intrinsic.filter(|each| !declared.contains(each)));
    intrinsic
}

impl Module {
    /// Whether it declares a generic intrinsic, in any spelling. If not, a pass need not look for calls.
    pub fn declares(&self, intrinsic: Intrinsic) -> bool {
        self.declared_intrinsics.contains(&intrinsic)
    }

    /// For a reader, which knows which globals are functions only after it has added them.
    pub(crate) fn identify_intrinsics(&mut self) {
        for global in self.globals.values_mut() {
            if let GlobalKind::Function(function) = &mut global.kind {
                function.intrinsic = identify(&global.name, &mut self.declared_intrinsics);
            }
        }
    }
}
