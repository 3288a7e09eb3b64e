//! The patterns of BMI, BMI2 and MOVBE, which overwrite no operand.

use xllc_ir::{Op, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Form, X};
use crate::processors::{BMI, BMI2, MOVBE};

impl X86Selector<'_> {
    #[inline]
    pub(super) fn bit_manipulation(&mut self, value: Value) -> Option<Form> {
        match self.body.op(value) {
            Op::And | Op::Xor if self.subtarget.has(BMI) => {
                let [left, right] = self.body.args(value);
                self.with_mask(value, left, right).or_else(|| self.with_mask(value, right, left))
            }
            Op::Bswap if self.subtarget.has(MOVBE) && self.folds_load(self.body.operand(value, 0), 1) => {
                Some(X::LoadSwapped.sized(self.size_of(value)).on(self.address(self.body.operand(value, 0))))
            }
            _ => None,
        }
    }

    /// An `and` or an `xor` of a word with a mask that one instruction makes and applies.
    fn with_mask(&mut self, value: Value, word: Value, mask: Value) -> Option<Form> {
        let (size, is_and) = (self.size_of(value), self.body.op(value) == Op::And);
        let with_ones = |op: Op| self.fold_constant(mask, op).filter(|each| each.1 == -1).map(|each| each.0);
        let (less_one, inverted) = (with_ones(Op::Add), with_ones(Op::Xor));
        let shifted = |inner: Option<Value>, bits: i64| {
            self.body
                .matches(inner?, Op::Shl)
                .filter(|&[start, _]| self.imm(start) == Some(bits))
                .map(|[_, count]| count)
        };
        let kept_bits = shifted(less_one, 1).or(shifted(inverted, -1)).filter(|_| self.subtarget.has(BMI2));
        let is_negation =
            self.fold(mask, Op::Sub).is_some_and(|[zero, same]| self.imm(zero) == Some(0) && same == word);
        Some(match (kept_bits, inverted) {
            _ if less_one == Some(word) => {
                if is_and { X::Blsr } else { X::Blsmsk }.sized(size).on(self.reg(word))
            }
            _ if !is_and => return None,
            _ if is_negation => X::Blsi.sized(size).on(self.reg(word)),
            (Some(count), _) => X::Bzhi.sized(size).and(self.reg(count)).on(self.place(word)),
            (_, Some(inner)) if !self.body.is_constant(word) => {
                X::Andn.sized(size).with(self.reg(inner)).on(self.place(word))
            }
            _ => return None,
        })
    }

    /// A shift by a register, which need not be `cl`, or a rotation by a number.
    pub(super) fn shift_without_flags(&mut self, shift: Value, source: Value, amount: Value) -> Option<Form> {
        let (size, number) = (self.size_of(shift), self.body.as_signed(amount));
        let x = match (self.body.op(shift), number) {
            _ if !self.subtarget.has(BMI2) => return None,
            (op @ (Op::Fshl | Op::Fshr), Some(number))
                if !self.is_spent(source) || self.folds_load(source, 1) =>
            {
                let count = if op == Op::Fshl { number.wrapping_neg() } else { number };
                return Some(
                    X::Rorx.sized(size).imm(count & i64::from(size.bits() - 1)).on(self.place(source)),
                );
            }
            (Op::Shl, None) => X::Shlx,
            (Op::LShr, None) => X::Shrx,
            (Op::AShr, None) => X::Sarx,
            _ => return None,
        };
        Some(x.sized(size).and(self.count(amount, size)).on(self.place(source)))
    }
}
