//! A set of types that answers in one probe, for the passes that ask about every operand.

use xllc_ir::Type;

use crate::lowering::TargetLowering;

const SLOTS: usize = 128;

/// A target's legal types, with `i1`, `void` and every pointer. An empty slot holds `void`.
pub struct LegalTypes([Type; SLOTS]);

impl LegalTypes {
    pub fn of(target: &dyn TargetLowering) -> Self {
        assert!(target.legal_types().len() < SLOTS / 2, "too many legal types");
        let mut this = Self([Type::VOID; SLOTS]);
        for &ty in target.legal_types().iter().chain(&[Type::I1, Type::PTR]) {
            this.0[this.slot(ty)] = ty;
        }
        this
    }

    #[inline]
    fn first_slot(ty: Type) -> usize {
        (ty.to_raw().wrapping_mul(0x9e37_79b9) >> (32 - SLOTS.ilog2())) as usize
    }

    /// The slot that holds the type, or the empty one where it would be.
    fn slot(&self, ty: Type) -> usize {
        let mut slot = Self::first_slot(ty);
        while self.0[slot] != ty && self.0[slot] != Type::VOID {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }

    #[inline]
    pub fn contains(&self, ty: Type) -> bool {
        self.0[Self::first_slot(ty)] == ty || ty.is_ptr() || self.0[self.slot(ty)] == ty
    }
}
