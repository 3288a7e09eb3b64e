//! Arithmetic, logic, shifts and bit fields.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, Type, Value};
use xllc_isel::select::Selector;

use super::ArmSelector;
use super::operands::run_of;
use crate::instructions::{Arm, ArmInst, Condition, Shift, ShiftKind, families};

/// Some bits of a word, moved down and extended.
#[derive(Clone, Copy)]
pub struct BitField {
    source: Value,
    lowest: u32,
    width: u32,
    is_signed: bool,
}

impl BitField {
    /// The rows that extend it and the rotation that brings it down, if it is a whole byte or half.
    fn as_extension(self) -> Option<(families::Extension, Shift)> {
        let rows = match self.width {
            8 => families::OF_BYTE,
            16 => families::OF_HALF,
            _ => return None,
        };
        self.lowest.is_multiple_of(8).then(|| (rows, Shift::by(ShiftKind::Rotate, self.lowest)))
    }
}

/// A factor as `(x op x << shift) << after`, where `op` is `Add`, `Rsb` or `Sub`.
fn as_shift_and_add(factor: u32) -> Option<(Arm, u32, u32)> {
    let after = Some(factor.trailing_zeros()).filter(|&zeros| zeros < 32)?;
    let odd = (factor as i32 >> after) as u32;
    let ways = [
        (Arm::Add, odd.wrapping_sub(1)),
        (Arm::Rsb, odd.wrapping_add(1)),
        (Arm::Sub, 1u32.wrapping_sub(odd)),
    ];
    ways.into_iter().find(|way| way.1.is_power_of_two()).map(|(arm, power)| (arm, power.ilog2(), after))
}

impl ArmSelector<'_> {
    pub(super) fn select_integer(&mut self, value: Value) -> Option<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        let first = body.operand(value, 0);
        let inst = match op {
            Op::ZExt => return Some(self.reg(first)),
            Op::SExt if self.is_foldable(first) && self.is_compare(first) => {
                let zero = self.word(0);
                return Some(self.put_if_true(first, Arm::Mvn.on(&operands![0]), zero));
            }
            Op::SExt => Arm::Rsb.on(&operands![self.reg(first), 0]),
            Op::Trunc => Arm::And.on(&operands![self.reg(first), 1]),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => return Some(self.select_extreme(value)),
            Op::Abs => {
                let reg = self.reg(first);
                self.emit_void(Arm::Cmp, &operands![reg, 0]);
                return Some(self.put_if(Condition::MI, Arm::Rsb.on(&operands![reg, 0]), reg));
            }
            Op::And | Op::Or if let Some(reg) = self.overruled_truth(value) => return Some(reg),
            Op::Add | Op::PtrAdd | Op::Sub | Op::Or | Op::Xor
                if let Some(reg) = self.conditional_step(value) =>
            {
                return Some(reg);
            }
            Op::MulHiU => {
                let factors = self.operand_regs::<2>(value).map(Operand::read);
                return Some(self.emit_many::<2>(Arm::Umull, &factors)[1]);
            }
            _ => self.arithmetic(value)?,
        };
        Some(self.put(inst))
    }

    /// The last instruction of an operation whose code leaves the flags alone.
    pub(super) fn arithmetic(&mut self, value: Value) -> Option<Inst> {
        let (body, op) = (self.body, self.body.op(value));
        if let Some(source) = self.swapped_half(value) {
            return Some(self.on(Arm::Revsh, source));
        }
        if let Some(BitField { source, lowest, width, is_signed }) = self.field(value) {
            return Some(self.extraction(source, lowest, width, is_signed));
        }
        if let Some(shifted) = self.as_shift(value) {
            return Some(self.then_shifted(Arm::Mov.on(&[]), shifted));
        }
        let pair = || body.args::<2>(value);
        Some(match op {
            Op::Add | Op::PtrAdd => self.sum(pair()),
            Op::Sub => self.difference(pair()),
            Op::Mul => self.product(pair(), None),
            Op::And => self.conjunction(pair()),
            Op::Or => self.insertion(pair()).unwrap_or_else(|| self.commutative(Arm::Orr, pair())),
            Op::Xor if self.constant(pair()[1]) == Some(u32::MAX) => {
                self.then_flexible(Arm::Mvn.on(&[]), pair()[0])
            }
            Op::Xor => self.commutative(Arm::Eor, pair()),
            Op::SDiv => self.on(Arm::Sdiv, pair()),
            Op::UDiv => self.on(Arm::Udiv, pair()),
            Op::MulHiS => self.on(Arm::Smmul, pair()),
            Op::SAddSat => self.on(Arm::Qadd, pair()),
            Op::SSubSat => self.on(Arm::Qsub, pair()),
            Op::Ctlz => self.on(Arm::Clz, body.args::<1>(value)),
            Op::Bswap => self.on(Arm::Rev, body.args::<1>(value)),
            Op::BitReverse => self.on(Arm::Rbit, body.args::<1>(value)),
            _ => return None,
        })
    }

    /// The word whose low half, with its bytes swapped and its sign extended, is `value`.
    fn swapped_half(&self, value: Value) -> Option<[Value; 1]> {
        let shifted = match self.with_constant(value, Op::SExtInReg) {
            Some((inner, 16)) => self.fold_constant(inner, Op::LShr),
            _ => self.with_constant(value, Op::AShr),
        };
        self.fold(shifted.filter(|&(_, by)| by == 16)?.0, Op::Bswap)
    }

    pub(super) fn commutative(&mut self, arm: Arm, [left, right]: [Value; 2]) -> Inst {
        match self.constant(right) {
            Some(constant) if !self.is_shifted(left) => {
                let left = self.reg(left);
                self.with_word(arm, left, constant)
            }
            _ => self.binary([arm; 2], left, right),
        }
    }

    /// A product that an accumulating instruction does best.
    fn folded_product(&self, value: Value) -> Option<[Value; 2]> {
        self.fold(value, Op::Mul)
            .filter(|&[_, factor]| self.constant(factor).and_then(as_shift_and_add).is_none())
    }

    /// A product as one instruction, and a shift that its user can do.
    fn shift_and_add(&mut self, [left, right]: [Value; 2]) -> Option<(Inst, Shift)> {
        let ((arm, shift, after), left) = (as_shift_and_add(self.constant(right)?)?, self.reg(left));
        Some((
            arm.on(&operands![left, left]).shifted(Shift::by(ShiftKind::Left, shift)),
            Shift::by(ShiftKind::Left, after),
        ))
    }

    pub(super) fn sum(&mut self, [left, right]: [Value; 2]) -> Inst {
        if let Some(constant) = self.constant(right) {
            return match self.slot_of(left) {
                Some(slot) => {
                    Arm::SlotAddress.on(&operands![Operand::Slot(slot, 0), i64::from(constant as i32)])
                }
                None => self.commutative(Arm::Add, [left, right]),
            };
        }
        for (addend, other) in [(left, right), (right, left)] {
            if let Some(factors) = self.folded_product(other) {
                return self.product(factors, Some(addend));
            } else if let Some((step, after)) =
                self.fold(other, Op::Mul).and_then(|factors| self.shift_and_add(factors))
            {
                let partial = self.put(step);
                return Arm::Add.on(&operands![self.reg(addend), partial]).shifted(after);
            } else if let Some([one, two]) = self.fold(other, Op::MulHiS) {
                return self.on(Arm::Smmla, [one, two, addend]);
            } else if let Some(field) = self.field(other).filter(|_| self.is_foldable(other))
                && let Some((rows, rotation)) = field.as_extension()
            {
                return self.on(rows.added.of(field.is_signed), [addend, field.source]).shifted(rotation);
            }
        }
        self.binary([Arm::Add; 2], left, right)
    }

    pub(super) fn difference(&mut self, [left, right]: [Value; 2]) -> Inst {
        match self.folded_product(right) {
            Some([one, two]) => self.on(Arm::Mls, [one, two, left]),
            // `rsb` has no complement.
            None if self
                .constant(left)
                .is_some_and(|constant| self.set.holding(Arm::Rsb, constant).is_none()) =>
            {
                let inst = self.on(Arm::Sub, [left]);
                self.then_flexible(inst, right)
            }
            None => self.binary([Arm::Sub, Arm::Rsb], left, right),
        }
    }

    /// A value as the signed bottom or top half of another, if that saves an instruction.
    fn half(&self, value: Value) -> Option<(Value, bool)> {
        let op = Some(self.body.op(value)).filter(|op| matches!(op, Op::SExtInReg | Op::AShr))?;
        let (source, _) =
            self.with_constant(value, op).filter(|&(_, bits)| bits == 16 && !self.is_requested(value))?;
        Some((source, op == Op::AShr))
    }

    pub(super) fn product(&mut self, factors: [Value; 2], addend: Option<Value>) -> Inst {
        if addend.is_none()
            && let Some((step, after)) = self.shift_and_add(factors)
        {
            return if after == Shift::NONE {
                step
            } else {
                Arm::Mov.on(&[self.put(step).into()]).shifted(after)
            };
        }
        let halves = factors.map(|each| self.half(each));
        let half = |index: usize| {
            halves[index].or_else(|| {
                self.known(factors[index]).is_sign_extended(32, 16).then_some((factors[index], false))
            })
        };
        let (arm, factors) = match (halves != [None; 2]).then(|| half(0).zip(half(1))).flatten() {
            Some(((left, left_top), (right, right_top))) => {
                let rows =
                    if addend.is_some() { families::HALF_MULTIPLY_ADD } else { families::HALF_MULTIPLY };
                (rows[usize::from(left_top)][usize::from(right_top)], [left, right])
            }
            None => (if addend.is_some() { Arm::Mla } else { Arm::Mul }, factors),
        };
        let mut inst = self.on(arm, factors);
        inst.operands.extend(addend.map(|addend| self.reg(addend).into()));
        inst
    }

    fn conjunction(&mut self, [left, right]: [Value; 2]) -> Inst {
        for (kept, other) in [(left, right), (right, left)] {
            if let Some((cleared, -1)) =
                self.with_constant(other, Op::Xor).filter(|_| !self.body.is_constant(kept))
            {
                let inst = self.on(Arm::Bic, [kept]);
                return self.then_flexible(inst, cleared);
            }
        }
        match self
            .constant(right)
            .filter(|&mask| self.set.holding(Arm::And, mask).is_none())
            .and_then(|mask| run_of(!mask))
        {
            Some((lowest, width)) if self.is_spent(left) && !self.is_shifted(left) => {
                Arm::Bfc.on(&operands![i64::from(lowest), i64::from(width), self.reg(left)])
            }
            _ => self.commutative(Arm::And, [left, right]),
        }
    }

    /// An `or` that fills a field which an `and` has cleared.
    fn insertion(&mut self, [left, right]: [Value; 2]) -> Option<Inst> {
        let (kept, inserted, lowest, width) =
            [(left, right), (right, left)].into_iter().find_map(|(hollow, filling)| {
                let (kept, mask) = self.fold_word(hollow, Op::And)?;
                let (lowest, width) = run_of(!mask)?;
                let placed = match self.fold_word(filling, Op::And) {
                    Some((placed, field)) if field == !mask => placed,
                    _ => (!self.body.is_constant(filling) && mask & !self.known(filling).zeros as u32 == 0)
                        .then_some(filling)?,
                };
                let shifted = self.with_constant(placed, Op::Shl).filter(|&(_, by)| by == lowest.into());
                Some((kept, shifted.map(|each| each.0).or((lowest == 0).then_some(placed))?, lowest, width))
            })?;
        Some(Arm::Bfi.on(&operands![self.reg(inserted), i64::from(lowest), i64::from(width), self.reg(kept)]))
    }

    /// The field that a mask, an extension or a pair of shifts takes from a word.
    #[inline]
    pub(super) fn field(&self, value: Value) -> Option<BitField> {
        let op = self.body.op(value);
        if !matches!(op, Op::And | Op::SExtInReg | Op::LShr | Op::AShr) || self.body.ty(value) != Type::I32 {
            return None;
        }
        let (inner, constant) =
            self.with_constant(value, op).map(|(inner, constant)| (inner, constant as u32))?;
        let (source, lowest, width) = match op {
            Op::LShr if let Some((source, mask)) = self.fold_word(inner, Op::And) => {
                (source, constant, run_of(mask.checked_shr(constant)?).filter(|run| run.0 == 0)?.1)
            }
            Op::LShr | Op::AShr => {
                let (source, raised) = self.fold_word(inner, Op::Shl)?;
                (
                    source,
                    constant.checked_sub(raised)?,
                    32u32.checked_sub(constant).filter(|&width| width > 0)?,
                )
            }
            _ => {
                let width =
                    if op == Op::And { run_of(constant).filter(|run| run.0 == 0)?.1 } else { constant };
                let shifted =
                    self.with_constant(inner, Op::LShr).or_else(|| self.with_constant(inner, Op::AShr));
                let shifted = shifted.filter(|&(_, by)| {
                    (0..=32 - i64::from(width)).contains(&by)
                        && self.body.defining_block(inner) == Some(self.block)
                });
                shifted.map_or((inner, 0, width), |(source, by)| (source, by as u32, width))
            }
        };
        Some(BitField { source, lowest, width, is_signed: matches!(op, Op::SExtInReg | Op::AShr) })
    }

    pub(super) fn extraction(&mut self, source: Value, lowest: u32, width: u32, is_signed: bool) -> Inst {
        let mask = xllc_ir::mask(width) as u32;
        // An `and` can set the flags too.
        let has_narrow_form = self.set.is_thumb() && width == 8;
        if let Some((arm, held)) =
            self.set.holding(Arm::And, mask).filter(|_| lowest == 0 && !is_signed && !has_narrow_form)
        {
            return arm.on(&[self.reg(source).into(), held]);
        }
        match (BitField { source, lowest, width, is_signed }).as_extension().filter(|_| lowest == 0) {
            Some((rows, _)) => self.on(rows.alone.of(is_signed), [source]),
            None => if is_signed { Arm::Sbfx } else { Arm::Ubfx }.on(&operands![
                self.reg(source),
                i64::from(lowest),
                i64::from(width)
            ]),
        }
    }

    /// A clamp to the range of so many signed or unsigned bits.
    fn saturation(&mut self, value: Value) -> Option<Inst> {
        let op = self.body.op(value);
        let (inner, outer_limit) = self.with_constant(value, op)?;
        let (source, inner_limit) =
            self.fold_constant(inner, if op == Op::SMax { Op::SMin } else { Op::SMax })?;
        let (least, most) =
            if op == Op::SMax { (outer_limit, inner_limit) } else { (inner_limit, outer_limit) };
        let bits = i64::from(u64::try_from(most + 1).ok().filter(|end| end.is_power_of_two())?.ilog2());
        let (arm, bits) = match op {
            Op::SMin | Op::SMax | Op::UMin if least == 0 => (Arm::Usat, bits),
            Op::SMin | Op::SMax if least == !most => (Arm::Ssat, bits + 1),
            _ => return None,
        };
        let is_shiftable = |shift: Shift| {
            !shift.is_by_register() && matches!(shift.kind(), ShiftKind::Left | ShiftKind::Signed)
        };
        Some(match self.folded_shift(source).filter(|each| is_shiftable(each.shift)) {
            Some(shifted) => self.then_shifted(arm.on(&[bits.into()]), shifted),
            None => arm.on(&operands![bits, self.reg(source)]),
        })
    }

    fn select_extreme(&mut self, value: Value) -> Reg {
        let (op, [mut kept, mut other]) = (self.body.op(value), self.body.args(value));
        if let Some(inst) = self.saturation(value) {
            return self.put(inst);
        }
        if self.constant(other) == Some(0) && matches!(op, Op::SMin | Op::SMax) {
            let (arm, reg) = (if op == Op::SMin { Arm::And } else { Arm::Bic }, self.reg(kept));
            return self.put(arm.on(&operands![reg, reg]).shifted(Shift::by(ShiftKind::Signed, 31)));
        }
        if self.fitness_to_keep(other) > self.fitness_to_keep(kept) {
            (kept, other) = (other, kept);
        }
        let held = self.constant(other).and_then(|constant| {
            self.set.holding(Arm::Cmp, constant).zip(self.set.holding(Arm::Mov, constant))
        });
        let ((compare, limit), (copy, copied)) = held.unwrap_or_else(|| {
            let other = self.reg(other).into();
            ((Arm::Cmp, other), (Arm::Mov, other))
        });
        let kept = self.reg(kept);
        self.emit_void(compare, &[kept.into(), limit]);
        let is_beyond =
            [Condition::GT, Condition::LT, Condition::HI, Condition::LO][op as usize - Op::SMin as usize];
        self.put_if(is_beyond, copy.on(&[copied]), kept)
    }

    /// A word that is zero unless a truth has some value: the truth, that value, and the word then, or `None` for 1.
    fn zero_unless(&self, value: Value) -> Option<(Value, bool, Option<Value>)> {
        if let Some([truth]) = self.fold(value, Op::ZExt) {
            return (self.is_compare(truth) && self.is_foldable(truth)).then_some((truth, true, None));
        }
        let [truth, if_true, if_false] = self.fold(value, Op::Select)?;
        let (when, word) =
            if self.constant(if_false) == Some(0) { (true, if_true) } else { (false, if_false) };
        (when || self.constant(if_true) == Some(0)).then_some((truth, when, Some(word)))
    }

    /// An operation with a word that may be zero, and so do nothing, as a conditional instruction.
    fn conditional_step(&mut self, value: Value) -> Option<Reg> {
        let (op, [left, right]) = (self.body.op(value), self.body.args(value));
        let orders = &[(left, right), (right, left)][..1 + usize::from(op.is_commutative())];
        let (kept, (truth, when, word)) =
            orders.iter().find_map(|&(kept, other)| Some((kept, self.zero_unless(other)?)))?;
        let arm = match op {
            Op::Sub => Arm::Sub,
            Op::Or => Arm::Orr,
            Op::Xor => Arm::Eor,
            _ => Arm::Add,
        };
        let kept = self.reg(kept);
        let step = match word {
            Some(word) => self.then_flexible(arm.on(&[kept.into()]), word),
            None => arm.on(&operands![kept, 1]),
        };
        let holds = self.test(truth);
        Some(self.put_if(if when { holds } else { holds.inverse() }, step, kept))
    }

    /// An `and` or an `or` of truths, of which one is a compare that may overrule the other.
    fn overruled_truth(&mut self, value: Value) -> Option<Reg> {
        let (is_or, [left, right]) = (self.body.op(value) == Op::Or, self.body.args(value));
        let decides = |&(_, truth): &(Value, Value)| self.is_compare(truth) && self.is_foldable(truth);
        let (kept, truth) = [(left, right), (right, left)].into_iter().find(decides)?;
        let (kept, holds) = (self.reg(kept), self.test(truth));
        Some(self.put_if(
            if is_or { holds } else { holds.inverse() },
            Arm::Mov.on(&[i64::from(is_or).into()]),
            kept,
        ))
    }
}
