//! Comparisons, and the selects and branches that use them.

use xllc_ir::{Flags, IntPredicate, Op, Type, Value, mask, sign_extend};

use super::{Combiner, Outcome};
use crate::transform::{fold, graph};

impl Combiner<'_> {
    fn is_negation(&self, value: Value) -> Option<Value> {
        self.with_constant(value, Op::Xor).map(|(condition, _)| condition)
    }

    /// `not condition`, where that takes no instruction of its own.
    pub(super) fn negation(&mut self, condition: Value) -> Outcome {
        let inverse = match self.builder.op(condition) {
            Op::Xor => return self.is_negation(condition),
            _ if self.builder.use_count(condition) > 1 => return None,
            Op::ICmp => self.builder.int_predicate(condition).inverse() as u8,
            Op::FCmp if self.has(Op::FCmp, Type::I1, self.builder.ty(self.builder.operand(condition, 0))) => {
                self.builder.float_predicate(condition).inverse() as u8
            }
            _ => return None,
        };
        self.builder.set_variant(condition, inverse);
        self.builder.alter(condition, 0);
        Some(condition)
    }

    pub(super) fn branch(&mut self, branch: Value) -> Outcome {
        let condition = self.is_negation(self.builder.operand(branch, 0))?;
        graph::swap_branch_targets(self.module, &mut self.builder, branch);
        self.change_operand(branch, 0, condition)
    }

    pub(super) fn select(&mut self, select: Value) -> Outcome {
        let [condition, if_true, if_false] = self.builder.args(select);
        if self.builder.ty(condition).is_vector() {
            return None;
        }
        if let Some(folded) = fold::select(&self.builder, condition, if_true, if_false) {
            return Some(folded);
        }
        let inverse = self.is_negation(condition)?;
        self.builder.set_operands(select, &[condition, if_false, if_true]);
        self.change_operand(select, 0, inverse)
    }

    fn new_compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Outcome {
        self.has(Op::ICmp, Type::I1, self.builder.ty(left)).then(|| self.builder.icmp(predicate, left, right))
    }

    fn compare_bits(&mut self, predicate: IntPredicate, left: Value, right: u64) -> Outcome {
        let ty = self.builder.ty(left);
        let right = self.builder.bits(ty, right);
        self.new_compare(predicate, left, right)
    }

    pub(super) fn compare(&mut self, compare: Value) -> Outcome {
        let ([left, right], predicate) = (self.builder.args(compare), self.builder.int_predicate(compare));
        if let Some(folded) = fold::compare(&mut self.builder, predicate, left, right) {
            return Some(folded);
        }
        if self.builder.is_constant(left) && !self.builder.is_constant(right) {
            self.builder.set_operands(compare, &[right, left]);
            self.builder.set_variant(compare, predicate.swapped() as u8);
            return Some(compare);
        }
        let (op, ty) = (self.builder.op(left), self.builder.ty(left));
        if !ty.is_int() {
            return None;
        }
        if matches!(op, Op::ZExt | Op::SExt) {
            return self.narrow_compare(predicate, left, right);
        }
        let (constant, known, bits) = (self.builder.as_bits(right)?, self.known(left), ty.bits());
        if predicate.is_equality() {
            if constant & known.zeros != 0 || !constant & known.ones != 0 {
                return Some(self.builder.bool(predicate == IntPredicate::Ne));
            }
        } else if !predicate.is_signed() || known.leading_zeros(bits) > 0 {
            let ends = [known.ones, known.greatest(bits)].map(|end| predicate.holds(end, constant, bits));
            if ends[0] == ends[1] {
                return Some(self.builder.bool(ends[0]));
            }
        }
        match op {
            Op::Select => {
                let [condition, if_true, if_false] = self.builder.args(left);
                let holds =
                    |arm: Value| self.builder.as_bits(arm).map(|arm| predicate.holds(arm, constant, bits));
                match (holds(if_true)?, holds(if_false)?) {
                    (true, false) => Some(condition),
                    (false, true) => self.binary_bits(Op::Xor, condition, 1, Flags::empty()),
                    (same, _) => Some(self.builder.bool(same)),
                }
            }
            Op::And if matches!(predicate, IntPredicate::Ult | IntPredicate::Ugt) => {
                self.range_check(predicate, left, constant)
            }
            _ if !predicate.is_equality() || self.builder.use_count(left) > 1 => None,
            Op::Xor | Op::Sub if constant == 0 => {
                let [first, second] = self.builder.args(left);
                self.new_compare(predicate, first, second)
            }
            Op::Add => {
                let (source, addend) = self.with_constant(left, op)?;
                self.compare_bits(predicate, source, constant.wrapping_sub(addend))
            }
            // A test of a field needs no shift.
            Op::And if constant == 0 => {
                let (shifted, field) = self.with_constant(left, op)?;
                let [source, amount] = self.sole(shifted, Op::LShr)?;
                let amount = self.builder.as_bits(amount).filter(|&amount| amount < bits.into())?;
                let moved = field << amount & mask(bits);
                let test = (field == 1 && bits <= 32)
                    .then(|| self.binary_bits(Op::And, source, moved, Flags::empty()))??;
                self.compare_bits(predicate, test, 0)
            }
            _ => None,
        }
    }

    /// A narrow `x - low < length` needs no mask: whether the difference wraps at the narrow width or at the
    /// register's, it ends above the limit.
    fn range_check(&mut self, predicate: IntPredicate, masked: Value, limit: u64) -> Outcome {
        let (difference, field) = self.with_constant(masked, Op::And)?;
        let (source, addend) = self.with_constant(difference, Op::Add)?;
        let (bits, low) = (self.builder.ty(masked).bits(), addend.wrapping_neg() & field);
        let fits = field == mask(field.count_ones()) && self.known(source).greatest(bits) <= field;
        if !fits || limit > field - low || self.builder.use_count(masked) > 1 {
            return None;
        }
        let wide = self.binary_bits(Op::Add, source, low.wrapping_neg(), Flags::empty())?;
        self.compare_bits(predicate, wide, limit)
    }

    /// Compares two values before their extension.
    fn narrow_compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Outcome {
        let (op, [source]) = (self.builder.op(left), self.builder.args(left));
        let (from, bits) = (self.builder.ty(source), self.builder.ty(left).bits());
        let narrow = match (self.builder.matches(right, op), self.builder.as_bits(right)) {
            _ if from.bits() < 32 && self.builder.use_count(left) > 1 => return None,
            (Some([other]), _) if self.builder.ty(other) == from => other,
            (_, Some(constant)) => {
                let round_trip = if op == Op::SExt {
                    sign_extend(constant, from.bits()) as u64 & mask(bits)
                } else {
                    constant & mask(from.bits())
                };
                (round_trip == constant).then(|| self.builder.bits(from, constant))?
            }
            _ => return None,
        };
        self.new_compare(if op == Op::ZExt { predicate.unsigned() } else { predicate }, source, narrow)
    }
}
