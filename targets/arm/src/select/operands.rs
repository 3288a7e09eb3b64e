//! The second operand of a data-processing instruction: a rotated byte, or a register that is shifted on its way.

use xllc_backend::machine::{Inst, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, Value};
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::instructions::{Arm, ArmInst, Shift, ShiftKind, lowest_byte};
use crate::legalize::Own;

#[derive(Clone, Copy)]
pub struct Shifted {
    pub source: Value,
    pub shift: Shift,
    /// The amount, unless the shift holds it.
    pub by: Option<Value>,
}

/// The lowest bit and the width of a mask that is one run of ones.
pub fn run_of(mask: u32) -> Option<(u32, u32)> {
    let lowest = mask.trailing_zeros();
    (mask.checked_shr(lowest)?.trailing_ones() == mask.count_ones()).then_some((lowest, mask.count_ones()))
}

impl ArmSelector<'_> {
    #[inline]
    pub(super) fn as_shift(&self, value: Value) -> Option<Shifted> {
        let kind = match self.body.op(value) {
            Op::Shl => ShiftKind::Left,
            Op::LShr => ShiftKind::Right,
            Op::AShr => ShiftKind::Signed,
            Op::Custom => {
                ShiftKind::ALL[(Own::of(self.body, value)? as usize)
                    .checked_sub(Own::ShiftLeft as usize)
                    .filter(|&index| index < 4)?]
            }
            _ => return None,
        };
        let ([source, amount], modulus) =
            (self.body.args(value), if kind == ShiftKind::Rotate { 31 } else { 255 });
        Some(match self.constant(amount).map(|amount| amount & modulus) {
            Some(amount @ 0..32) => Shifted { source, shift: Shift::by(kind, amount), by: None },
            _ => {
                let unmasked = self.fold_word(amount, Op::And).filter(|&(_, mask)| mask & modulus == modulus);
                Shifted {
                    source,
                    shift: Shift::by_register(kind),
                    by: Some(unmasked.map_or(amount, |each| each.0)),
                }
            }
        })
    }

    /// A shift costs nothing in its user, so one with several is folded too, unless its result is there anyway. One
    /// from outside a loop stays there.
    #[inline]
    pub(super) fn folded_shift(&self, value: Value) -> Option<Shifted> {
        let shifted = self.as_shift(value).filter(|_| !self.is_requested(value))?;
        let is_worthwhile = match shifted.by {
            Some(_) => self.is_foldable(value) && !self.set.is_thumb(),
            None => self.is_spent(value) || self.body.defining_block(value) == Some(self.block),
        };
        Some(shifted).filter(|_| is_worthwhile && self.field(value).is_none())
    }

    /// A masked shift that leaves a field above bit 0, as (source, its lowest bit there, width, lowest bit here).
    /// Extracting it and shifting it in its user saves the mask.
    fn raised_field(&self, value: Value) -> Option<(Value, u32, u32, u32)> {
        let (shifted, mask) = self.fold_word(value, Op::And)?;
        let (lowest, width) = run_of(mask).filter(|&(lowest, _)| lowest > 0)?;
        let (source, from) = match self.fold_word(shifted, Op::LShr) {
            Some((source, by)) => (source, lowest.checked_add(by)?),
            None => self
                .fold_word(shifted, Op::Shl)
                .and_then(|(source, by)| Some((source, lowest.checked_sub(by)?)))?,
        };
        (from < 32).then(|| (source, from, width.min(32 - from), lowest))
    }

    #[inline]
    pub(super) fn is_shifted(&self, value: Value) -> bool {
        self.folded_shift(value).is_some() || self.raised_field(value).is_some()
    }

    /// The shift that [`Self::scaled`] would give.
    pub(super) fn scale_of(&self, value: Value) -> Shift {
        match (self.folded_shift(value), self.raised_field(value)) {
            (Some(Shifted { shift, by: None, .. }), _) => shift,
            (_, Some((.., lowest))) => Shift::by(ShiftKind::Left, lowest),
            _ => Shift::NONE,
        }
    }

    /// A value as a register and a shift by a constant.
    pub(super) fn scaled(&mut self, value: Value) -> (Reg, Shift) {
        match (self.folded_shift(value), self.raised_field(value)) {
            (Some(Shifted { source, shift, by: None }), _) => (self.reg(source), shift),
            (_, Some((source, from, width, lowest))) => {
                let extraction = self.extraction(source, from, width, false);
                (self.put(extraction), Shift::by(ShiftKind::Left, lowest))
            }
            _ => (self.reg(value), Shift::NONE),
        }
    }

    pub(super) fn then_shifted(&mut self, mut inst: Inst, shifted: Shifted) -> Inst {
        inst.operands.push(self.reg(shifted.source).into());
        if let Some(amount) = shifted.by {
            inst.operands.push(self.reg(amount).into());
        }
        inst.shifted(shifted.shift)
    }

    /// Gives an instruction its last operand.
    #[inline]
    pub(super) fn then_flexible(&mut self, mut inst: Inst, value: Value) -> Inst {
        if let Some(constant) = self.constant(value)
            && let Some((arm, held)) = Arm::of(&inst).and_then(|arm| self.set.holding(arm, constant))
        {
            inst.opcode = arm.into();
            inst.operands.push(held);
            return inst;
        }
        if let Some(shifted) = self.folded_shift(value) {
            return self.then_shifted(inst, shifted);
        }
        let (reg, shift) = self.scaled(value);
        inst.operands.push(reg.into());
        inst.shifted(shift)
    }

    /// Whether an instruction saves more by taking `first` as its flexible operand, rather than `second`.
    pub(super) fn is_more_flexible(&self, arm: Arm, first: Value, second: Value) -> bool {
        let is_held = |value: Value| {
            self.constant(value).is_some_and(|constant| self.set.holding(arm, constant).is_some())
        };
        !is_held(second) && (is_held(first) || self.is_shifted(first) && !self.is_shifted(second))
    }

    /// `arm` on two values, or `reversed` on them in the other order.
    pub(super) fn binary(&mut self, [arm, reversed]: [Arm; 2], left: Value, right: Value) -> Inst {
        let can_reverse = reversed != Arm::Rsc || !self.set.is_thumb();
        let (arm, left, right) = if can_reverse && self.is_more_flexible(arm, left, right) {
            (reversed, right, left)
        } else {
            (arm, left, right)
        };
        let inst = self.on(arm, [left]);
        self.then_flexible(inst, right)
    }

    /// `Add`, `And`, `Orr` or `Eor` with any constant. Two steps beat `movw`, `movt` and a third.
    pub fn with_word(&mut self, arm: Arm, left: Reg, constant: u32) -> Inst {
        if let Some((arm, held)) = self.set.holding_plainly(arm, constant) {
            return arm.on(&[left.into(), held]);
        }
        let ways = [Some((arm, constant)).filter(|_| arm != Arm::And), self.set.complement(arm, constant)];
        let set = self.set;
        let mut splits =
            ways.into_iter().flatten().filter(|way| way.0 != Arm::Orn).filter_map(|(arm, whole)| {
                let first = lowest_byte(whole);
                set.is_immediate(whole - first).then_some((arm, first, whole - first))
            });
        let is_cold = self.machine[self.block].frequency < 2.0;
        match (splits.next().filter(|_| constant > 0xffff && is_cold), self.set.complement(arm, constant)) {
            (Some((arm, first, second)), _) => {
                let partial = self.emit(arm, &operands![left, i64::from(first)]);
                arm.on(&operands![partial, i64::from(second)])
            }
            (_, Some((other, small @ ..=0xffff))) => other.on(&operands![left, self.word(small)]),
            _ => arm.on(&operands![left, self.word(constant)]),
        }
    }
}
