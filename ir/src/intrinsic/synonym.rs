//! Intrinsics that plain IR can say. Most are old spellings, from before it could. A reader leaves no call of one.

use super::{Intrinsic, pattern, signature};
use crate::{GlobalKind, Module, Op, RmwOp, SyncScope};

#[derive(Debug, PartialEq, Eq)]
pub struct Synonym {
    /// A [pattern], from after `llvm.`.
    pub name: &'static str,
    /// It must admit only what the meaning can take.
    pub signature: &'static str,
    pub meaning: Meaning,
}

pub const fn synonym(name: &'static str, signature: &'static str, meaning: Meaning) -> Synonym {
    Synonym { name, signature, meaning }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// This operation or cast on the arguments.
    Operation(Op),
    /// `Abs`, `Ctlz`, `Cttz` or `Ctpop`, defined for all values, and resized to the result.
    Total(Op),
    /// A funnel shift of the first argument with itself, by the second or else by half its width.
    Rotate(Op),
    /// Between a float and the bits of a `half`.
    ToHalf,
    FromHalf,
    /// (pointer, alignment): a load from this address space of what nothing writes.
    InvariantLoad(u32),
    /// (pointer, value): a relaxed `atomicrmw`.
    Atomic(RmwOp, SyncScope),
    /// (pointer, expected, new): a relaxed `cmpxchg` that gives the old value.
    CompareExchange(SyncScope),
    /// (pointer, value), and perhaps an ordering by LLVM's number, a scope that never had an effect, and whether it is
    /// volatile. It stood for one instruction, so it has the attachment `promise`, and stays out of one address space.
    NativeAtomic {
        op: RmwOp,
        scope: SyncScope,
        promise: &'static str,
        avoided_space: u32,
    },
}

pub(super) static GENERIC: &[Synonym] = &[
    synonym("convert.to.fp16", "i16:f", Meaning::ToHalf),
    synonym("convert.from.fp16", "f:i16", Meaning::FromHalf),
];

/// Those that only their signatures tell from today's intrinsics of the same names.
static SHORTER: &[Synonym] =
    &[synonym("ctlz", "any:=", Meaning::Total(Op::Ctlz)), synonym("cttz", "any:=", Meaning::Total(Op::Cttz))];

impl Module {
    /// Takes in a target's synonyms. It must come before any body is read.
    pub fn learn_synonyms(&mut self, rows: &'static [Synonym]) {
        for id in self.globals.keys() {
            let Some(name) = self.globals[id].intrinsic_stem() else { continue };
            let is_meant = |row: &&Synonym| {
                pattern::is_match(row.name, name) && signature::fits(self, row.signature, self.signature(id))
            };
            if let (Some(row), GlobalKind::Function(function)) =
                (rows.iter().chain(SHORTER).find(is_meant), &mut self.globals[id].kind)
            {
                function.intrinsic = Some(Intrinsic::Synonym(row));
            }
        }
    }
}
