//! 32-bit arithmetic.

use xllc_backend::machine::{Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{IntPredicate, Op, Type, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::instructions::families::{self, Accumulation};
use crate::processors::{V60, V66};
use crate::registers::PAIR;

fn is_shift(op: Op) -> bool {
    matches!(op, Op::Shl | Op::LShr | Op::AShr)
}

impl HexagonSelector<'_> {
    pub(super) fn select_word(&mut self, value: Value) -> Option<Reg> {
        let body = self.body;
        let (op, first) = (body.op(value), body.operands(value).next()?);
        let second = body.operands(value).nth(1).unwrap_or(first);
        Some(match op {
            Op::Add | Op::PtrAdd => self.add(first, second),
            Op::Or if body.flags(value).contains(xllc_ir::Flags::DISJOINT) && self.imm(second).is_some() => {
                self.add(first, second)
            }
            Op::Sub => self.subtract(first, second),
            Op::Mul => self.multiply(first, second),
            Op::And | Op::Or | Op::Xor => self.logic(op, first, second),
            Op::Shl | Op::LShr | Op::AShr => self.shift(op, first, second),
            Op::Fshl | Op::Fshr => self.funnel_shift(value),
            Op::SExtInReg => self.sign_extend(first, body.as_signed(second)?),
            Op::Trunc => self.truncate(first),
            Op::ZExt | Op::SExt => self.extend_truth(first, op == Op::SExt),
            Op::SMin | Op::SMax if let Some(reg) = self.saturate(value) => reg,
            Op::SMin => self.on(Hex::Min, [first, second]),
            Op::SMax => self.on(Hex::Max, [first, second]),
            Op::UMin => self.on(Hex::MinUnsigned, [first, second]),
            Op::UMax => self.on(Hex::MaxUnsigned, [first, second]),
            Op::MulHiS => self.on(Hex::MulHigh, [first, second]),
            Op::MulHiU => self.on(Hex::MulHighUnsigned, [first, second]),
            Op::SAddSat => self.on(Hex::AddSat, [first, second]),
            Op::SSubSat => self.on(Hex::SubSat, [first, second]),
            Op::Abs => self.on(Hex::Abs, [first]),
            Op::Ctlz => self.on(Hex::LeadingZeros, [first]),
            Op::Cttz => self.on(Hex::TrailingZeros, [first]),
            Op::Bswap => self.on(Hex::SwapBytes, [first]),
            Op::BitReverse => self.on(Hex::ReverseBits, [first]),
            Op::Ctpop => {
                let low = self.reg(first);
                let pair = self.zero_extend(low);
                self.emit(Hex::CountOnesPair, &[pair.into()])
            }
            _ => return None,
        })
    }

    /// What can stand in an extendable field: a number, or an absolute address.
    fn constant_operand(&mut self, value: Value) -> Option<Operand> {
        self.imm(value).map(Operand::Imm).or_else(|| self.absolute(value, 0))
    }

    fn fold_sum(&self, value: Value) -> Option<[Value; 2]> {
        self.fold(value, Op::Add).or_else(|| self.fold(value, Op::PtrAdd))
    }

    fn add(&mut self, left: Value, right: Value) -> Reg {
        if let Some(number) = self.imm(right) {
            let (base, offset) = self.split_offset(left);
            if let Some(slot) = self.slot_of(base) {
                return self.emit(
                    Hex::SlotAddress,
                    &[Operand::Slot(slot, 0), i64::from((offset + number) as i32).into()],
                );
            }
        }
        for (term, other) in [(left, right), (right, left)] {
            if let Some(constant) = self.constant_operand(other) {
                return self.add_constant(term, constant);
            }
        }
        for (sum, term) in [(left, right), (right, left)] {
            if let Some([_, negated]) =
                self.fold(term, Op::Sub).filter(|&[zero, _]| self.imm(zero) == Some(0))
            {
                return self.subtract(sum, negated);
            }
            if let Some(reg) = self.add_product(sum, term) {
                return reg;
            }
        }
        for (sum, term) in [(left, right), (right, left)] {
            // The shift is folded even if others use it, since that costs nothing.
            if let Some((index, shift @ 0..8)) = self
                .with_constant(term, Op::Shl)
                .filter(|_| self.body.defining_block(term) == Some(self.block))
            {
                return self.on_with(Hex::AddShifted, [sum, index], &[shift]);
            }
        }
        for (sum, term) in [(left, right), (right, left)] {
            if let Some(reg) = self.accumulate_shift(&families::ADD_SHIFTED, sum, term) {
                return reg;
            }
            if let Some([one, other]) = self.fold_sum(term) {
                match self.imm(other) {
                    Some(number) => return self.on_with(Hex::AddAddImm, [sum, one], &[number]),
                    None if self.is_spent(sum) && !self.is_compound(one) && !self.is_compound(other) => {
                        return self.on(Hex::AccumulateAdd, [sum, one, other]);
                    }
                    None => {}
                }
            }
            if let Some([one, other]) = self.fold(term, Op::Sub) {
                if let Some(number) = self.imm(one) {
                    let [sum, other] = [sum, other].map(|each| self.reg(each));
                    return self.emit(Hex::AddSubFromImm, &operands![sum, number, other]);
                }
                if self.is_spent(sum) && !self.is_compound(other) {
                    return self.on(Hex::AccumulateSub, [sum, one, other]);
                }
            }
        }
        self.on(Hex::Add, [left, right])
    }

    /// Whether the addition that uses `value` would rather fold it than be folded itself.
    fn is_compound(&self, value: Value) -> bool {
        let op = self.body.op(value);
        op.is_constant() || matches!(op, Op::Mul | Op::Shl | Op::LShr | Op::AShr) && self.is_foldable(value)
    }

    fn add_constant(&mut self, term: Value, constant: Operand) -> Reg {
        let is_small = |bits: u32| constant.imm().is_some_and(|number| (0..1 << bits).contains(&number));
        // The unsigned fields below cost an extender for a small negative number, and `add` does not.
        let costs_no_more =
            |bits: u32| is_small(bits) || constant.imm().is_none_or(|number| i16::try_from(number).is_err());
        if let Some([one, other]) = self.fold(term, Op::Mul).filter(|_| costs_no_more(6)) {
            let (hex, factor) = match self.imm(other) {
                Some(factor @ 0..64) => (Hex::ImmAddMulImm, factor.into()),
                _ => (Hex::ImmAddMul, self.reg(other).into()),
            };
            let one = self.reg(one);
            return self.emit(hex, &[constant, one.into(), factor]);
        }
        if let Some((index, shift @ 0..6)) =
            self.fold_constant(term, Op::Shl).filter(|&(index, _)| costs_no_more(6) && !self.is_spent(index))
        {
            let index = self.reg(index);
            return self.emit(Hex::ImmAddMulImm, &operands![constant, index, 1 << shift]);
        }
        if let Some(reg) = self.constant_with_shift(&families::ADD_SHIFTED, constant, term) {
            return reg;
        }
        if let Some([one, other]) =
            self.fold_sum(term).filter(|&[one, other]| !self.is_compound(one) && !self.is_compound(other))
        {
            let [one, other] = [one, other].map(|each| self.reg(each));
            return self.emit(Hex::AddAddImm, &operands![one, other, constant]);
        }
        if let Some([one, other]) = self
            .fold(term, Op::Sub)
            .filter(|&[one, other]| !self.is_compound(one) && !self.is_compound(other))
        {
            let [one, other] = [one, other].map(|each| self.reg(each));
            return self.emit(Hex::AddSubFromImm, &operands![one, constant, other]);
        }
        let term = self.reg(term);
        self.emit(Hex::AddImm, &operands![term, constant])
    }

    /// `constant op (x << n)` or `constant op (x >> n)`, in place.
    pub(super) fn constant_with_shift(
        &mut self,
        rows: &Accumulation,
        constant: Operand,
        shifted: Value,
    ) -> Option<Reg> {
        let op = self.body.op(shifted);
        let hex = rows.with_constant.of(op).filter(|_| is_shift(op))?;
        let (source, shift) = self
            .fold_constant(shifted, op)
            .filter(|&(source, shift)| self.is_spent(source) && (0..32).contains(&shift))?;
        let source = self.reg(source);
        Some(self.emit(hex, &operands![source, constant, shift]))
    }

    /// `sum op= term`, where `term` is a shift of either width.
    pub(super) fn accumulate_shift(&mut self, rows: &Accumulation, sum: Value, term: Value) -> Option<Reg> {
        let op = Some(self.body.op(term)).filter(|&op| is_shift(op))?;
        let [source, amount] = self.fold(term, op).filter(|&[source, _]| !self.body.is_constant(source))?;
        let is_wide = self.body.ty(term) == Type::I64;
        // Copying a live accumulator first can hide in an earlier packet; a constant is better made elsewhere.
        if self.body.is_constant(sum) {
            return None;
        }
        match self.body.as_signed(amount) {
            Some(32) if is_wide => None,
            Some(shift @ 0..64) if is_wide => {
                Some(self.on_with(rows.pair_by_number.of(op)?, [sum, source], &[shift]))
            }
            Some(shift @ 0..32) => Some(self.on_with(rows.by_number.of(op)?, [sum, source], &[shift])),
            None => {
                let hex = if is_wide { rows.pair_by_register } else { rows.by_register }.of(op)?;
                let [sum, source] = [sum, source].map(|each| self.reg(each));
                let amount = self.low_word(amount);
                Some(self.emit(hex, &operands![sum, source, amount]))
            }
            _ => None,
        }
    }

    /// A value whose low half, sign-extended, is `value`.
    pub(super) fn signed_half(&self, value: Value) -> Option<Value> {
        let inner =
            self.with_constant(value, Op::SExtInReg).filter(|&(_, bits)| bits == 16).map(|(inner, _)| inner);
        inner.or_else(|| {
            (!self.body.is_constant(value) && self.known(value).is_sign_extended(32, 16)).then_some(value)
        })
    }

    /// The factors as half-words, if that saves an extension.
    fn half_factors(&self, factors: [Value; 2]) -> Option<[Value; 2]> {
        factors
            .iter()
            .any(|&each| self.body.op(each) == Op::SExtInReg)
            .then(|| Some([self.signed_half(factors[0])?, self.signed_half(factors[1])?]))?
    }

    fn add_product(&mut self, sum: Value, product: Value) -> Option<Reg> {
        let [one, other] = self.fold(product, Op::Mul)?;
        Some(match self.imm(other) {
            Some(factor @ 0..64) => self.on_with(Hex::AddMulImm, [sum, one], &[factor]),
            Some(factor @ 64..256) if factor % 4 == 0 => {
                let [sum, one] = [sum, one].map(|each| self.reg(each));
                self.emit(Hex::AddMulScaledImm, &operands![sum, factor, one])
            }
            Some(factor @ -255..0) => self.on_with(Hex::MulSubImm, [sum, one], &[-factor]),
            Some(factor) => self.on_with(
                if self.is_spent(sum) { Hex::MulAddImm } else { Hex::AddMulImm },
                [sum, one],
                &[factor],
            ),
            None if let Some([one, other]) = self.half_factors([one, other]) => {
                self.on(Hex::MulAddHalves, [sum, one, other])
            }
            None => self.on(Hex::MulAdd, [sum, one, other]),
        })
    }

    fn subtract(&mut self, left: Value, right: Value) -> Reg {
        if let Some(constant) = self.constant_operand(left) {
            return self.constant_with_shift(&families::SUB_SHIFTED, constant, right).unwrap_or_else(|| {
                let right = self.reg(right);
                self.emit(Hex::SubFromImm, &operands![constant, right])
            });
        }
        if let Some([one, other]) = self.fold(right, Op::Mul) {
            match self.imm(other) {
                Some(factor @ 0..) => return self.on_with(Hex::MulSubImm, [left, one], &[factor]),
                None if let Some([one, other]) = self.half_factors([one, other]) => {
                    return self.on(Hex::MulSubHalves, [left, one, other]);
                }
                None if self.subtarget.has(V66) => return self.on(Hex::MulSub, [left, one, other]),
                _ => {}
            }
        }
        if let Some(reg) = self.accumulate_shift(&families::SUB_SHIFTED, left, right) {
            return reg;
        }
        if let Some((one, number)) = self.fold_constant(left, Op::Add) {
            let [one, right] = [one, right].map(|each| self.reg(each));
            return self.emit(Hex::AddSubFromImm, &operands![one, number, right]);
        }
        if let Some((one, number)) = self.fold_constant(right, Op::Add) {
            let [left, one] = [left, one].map(|each| self.reg(each));
            return self.emit(Hex::AddSubFromImm, &operands![left, -number, one]);
        }
        match self.fold(right, Op::Add).filter(|_| self.is_spent(left)) {
            Some([one, other]) => self.on(Hex::DeductAdd, [left, one, other]),
            None => self.on(Hex::Sub, [left, right]),
        }
    }

    pub(super) fn multiply(&mut self, left: Value, right: Value) -> Reg {
        match self.imm(right) {
            Some(factor @ -255..0) => self.on_with(Hex::MulNegatedImm, [left], &[-factor]),
            Some(factor @ 0..) => self.on_with(Hex::MulImm, [left], &[factor]),
            None if let Some(halves) = self.half_factors([left, right]) => self.on(Hex::MulHalves, halves),
            _ => self.on(Hex::Mul, [left, right]),
        }
    }

    fn shift(&mut self, op: Op, source: Value, amount: Value) -> Reg {
        let rows = families::SHIFT.of(op);
        match (self.imm(amount), self.imm(source)) {
            (Some(16), _) if op != Op::LShr => {
                self.on(if op == Op::Shl { Hex::Aslh } else { Hex::Asrh }, [source])
            }
            (Some(shift), _) => self.on_with(rows.on_number(), [source], &[shift & 31]),
            (None, Some(number @ -32..32)) if op == Op::Shl => {
                let amount = self.reg(amount);
                self.emit(Hex::ShlOfImm, &operands![number, amount])
            }
            _ => self.on(rows.on_register(), [source, amount]),
        }
    }

    fn funnel_shift(&mut self, value: Value) -> Reg {
        let ([high, low, amount], is_left) = (self.body.args(value), self.body.op(value) == Op::Fshl);
        if let Some(shift) = self.imm(amount).map(|shift| shift & 31) {
            let left = if is_left { shift } else { 32 - shift };
            return match left {
                0 => self.reg(high),
                32 => self.reg(low),
                _ if high == low && self.subtarget.has(V60) => self.on_with(Hex::RotateImm, [high], &[left]),
                _ => {
                    let (upper, low) = (self.on_with(Hex::ShlImm, [high], &[left]), self.reg(low));
                    self.emit(Hex::OrLsrImm, &operands![upper, low, 32 - left])
                }
            };
        }
        let (halves, amount) =
            ([low, high].map(|each| self.reg(each)), self.on_with(Hex::AndImm, [amount], &[31]));
        let pair = self.collect(PAIR, &halves);
        let shifted = self.emit(if is_left { Hex::ShlPair } else { Hex::LsrPair }, &operands![pair, amount]);
        if is_left { shifted.high() } else { shifted.low() }
    }

    fn sign_extend(&mut self, source: Value, bits: i64) -> Reg {
        match bits {
            16 if let Some(terms) =
                self.fold::<2>(source, Op::Add).filter(|terms| self.imm(terms[1]).is_none()) =>
            {
                self.on(Hex::AddHalves, terms)
            }
            16 if let Some(terms) =
                self.fold::<2>(source, Op::Sub).filter(|terms| self.imm(terms[0]).is_none()) =>
            {
                self.on(Hex::SubHalves, terms)
            }
            16 => self.on(Hex::Sxth, [source]),
            8 => self.on(Hex::Sxtb, [source]),
            32.. => self.reg(source),
            _ => self.on_with(Hex::ExtractSigned, [source], &[bits, 0]),
        }
    }

    /// The value that a minimum and a maximum confine, with its least and greatest values.
    pub(super) fn clamped(&self, value: Value) -> Option<(Value, i64, i64)> {
        let both = |outer: Op, inner: Op| {
            let (middle, first) = self.with_constant(value, outer)?;
            self.with_constant(middle, inner).map(|(source, second)| (source, first, second))
        };
        both(Op::SMax, Op::SMin)
            .or_else(|| both(Op::SMin, Op::SMax).map(|(source, most, least)| (source, least, most)))
    }

    fn saturate(&mut self, value: Value) -> Option<Reg> {
        let (source, least, most) = self.clamped(value)?;
        let hex = match (least, most) {
            (-128, 127) => Hex::SaturateByte,
            (0, 255) => Hex::SaturateUnsignedByte,
            (-32768, 32767) => Hex::SaturateHalf,
            (0, 65535) => Hex::SaturateUnsignedHalf,
            _ => return None,
        };
        Some(self.on(hex, [source]))
    }

    pub(super) fn extend_truth(&mut self, truth: Value, signed: bool) -> Reg {
        if let Some([left, right]) = self
            .fold(truth, Op::ICmp)
            .filter(|&[left, _]| !signed && self.class_of(left) != PAIR && self.body.op(left) != Op::And)
        {
            let predicate = self.body.int_predicate(truth);
            let (on_registers, on_number) = if predicate == IntPredicate::Ne {
                (Hex::IsUnequal, Hex::IsUnequalImm)
            } else {
                (Hex::IsEqual, Hex::IsEqualImm)
            };
            match self.imm(right) {
                Some(number) if predicate.is_equality() => {
                    return self.on_with(on_number, [left], &[number]);
                }
                Some(0) if predicate == IntPredicate::Slt => return self.on_with(Hex::LsrImm, [left], &[31]),
                None if predicate.is_equality() => return self.on(on_registers, [left, right]),
                _ => {}
            }
        }
        let (condition, negated) = self.condition(truth);
        let one = if signed { -1 } else { 1 };
        self.emit(
            Hex::MuxImmImm,
            &if negated { operands![condition, 0, one] } else { operands![condition, one, 0] },
        )
    }
}
