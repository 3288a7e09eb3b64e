//! Compares, logic on predicates, and selects.

use xllc_backend::machine::{Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{FloatPredicate, IntPredicate, Op, Type, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::instructions::families::{self, Compares, Relation};
use crate::registers::{PAIR, WORD};

/// A predicate register, and whether it holds the opposite of the condition.
pub(super) type Condition = (Reg, bool);

impl HexagonSelector<'_> {
    /// A truth for a user that can test either sense.
    pub(super) fn condition(&mut self, value: Value) -> Condition {
        if let Some(inverse) = self.complemented(value) {
            let (reg, negated) = if self.is_foldable(value) && self.complemented(inverse).is_none() {
                self.condition(inverse)
            } else {
                (self.reg(inverse), false)
            };
            return (reg, !negated);
        }
        match self.body.op(value) {
            Op::ICmp if self.is_foldable(value) => self.compare_integers(value),
            Op::FCmp if self.is_foldable(value) => self.compare_floats(value),
            _ => (self.reg(value), false),
        }
    }

    pub(super) fn select_predicate(&mut self, value: Value) -> Option<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        let (reg, negated) = match op {
            Op::ICmp => self.compare_integers(value),
            Op::FCmp => self.compare_floats(value),
            Op::Trunc => {
                let word = self.low_word(body.operand(value, 0));
                (self.emit(Hex::TestBitImm, &operands![word, 0]), false)
            }
            Op::Xor if let Some(inverse) = self.complemented(value) => (self.reg(inverse), true),
            Op::Xor => (self.on(Hex::PredicateXor, body.args::<2>(value)), false),
            Op::And | Op::Or => {
                let [left, right] = body.args(value);
                let (plain, with_complement) = match op {
                    Op::And => (Hex::PredicateAnd, Hex::PredicateAndNot),
                    _ => (Hex::PredicateOr, Hex::PredicateOrNot),
                };
                return Some(match (self.complemented(left), self.complemented(right)) {
                    (_, Some(inverse)) => self.on(with_complement, [left, inverse]),
                    (Some(inverse), _) => self.on(with_complement, [right, inverse]),
                    _ => self.on(plain, [left, right]),
                });
            }
            _ => return None,
        };
        if !negated {
            return Some(reg);
        }
        // Most compares have a negated form, which the one just emitted can become.
        let emitted = (op == Op::ICmp).then(|| Hex::of(self.last())).flatten();
        Some(match emitted.and_then(families::negation) {
            Some(hex) => {
                self.last().opcode = hex.into();
                reg
            }
            None => self.emit(Hex::PredicateNot, &[reg.into()]),
        })
    }

    fn compare_integers(&mut self, compare: Value) -> Condition {
        use IntPredicate::*;
        let ([mut left, mut right], mut predicate) =
            (self.body.args(compare), self.body.int_predicate(compare));
        if self.body.is_constant(left) {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        let rows = if predicate.is_equality() {
            &families::EQUAL
        } else if predicate.is_signed() {
            &families::GREATER
        } else {
            &families::ABOVE
        };
        if let Some(number) = self.imm(right) {
            // `x < n` is the opposite of `x > n - 1`.
            let (less, negated) = match predicate {
                Eq | Sgt | Ugt => (0, false),
                Ne | Sle | Ule => (0, true),
                Sge | Uge => (1, false),
                Slt | Ult => (1, true),
            };
            let number =
                if rows.relation == Relation::Above { i64::from(number as u32) } else { number } - less;
            if number >= if rows.relation == Relation::Above { 0 } else { i32::MIN.into() } {
                let (reg, opposite) = self.compare_with_constant(rows, left, number);
                return (reg, negated != opposite);
            }
        }
        if matches!(predicate, Slt | Ult | Sge | Uge) {
            (left, right) = (right, left);
        }
        let negated = matches!(predicate, Ne | Sle | Ule | Sge | Uge);
        let reg = match (self.narrowed(rows, left), self.narrowed(rows, right)) {
            _ if self.class_of(left) == PAIR => self.on(rows.pair, [left, right]),
            (Some((one, bits)), Some((other, same))) if bits == same => {
                self.on(if bits == 8 { rows.byte } else { rows.half }.on_register(), [one, other])
            }
            _ if rows.relation == Relation::Equal
                && let Some(address) = self.absolute(right, 0) =>
            {
                let left = self.reg(left);
                self.emit(Hex::CmpEqImm, &operands![left, address])
            }
            _ => self.on(rows.word.on_register(), [left, right]),
        };
        (reg, negated)
    }

    /// A value and a width, if `value` extends that byte or half-word in the way that the compare would.
    fn narrowed(&self, rows: &Compares, value: Value) -> Option<(Value, i64)> {
        let extension = match rows.relation {
            Relation::Greater => self.fold_constant(value, Op::SExtInReg),
            _ => self.fold_constant(value, Op::And).and_then(|(inner, mask)| {
                [0xff, 0xffff].contains(&mask).then_some((inner, mask.count_ones().into()))
            }),
        };
        extension.filter(|&(inner, bits)| matches!(bits, 8 | 16) && self.body.ty(inner) == Type::I32)
    }

    fn compare_with_constant(&mut self, rows: &Compares, left: Value, number: i64) -> Condition {
        if let Some([one, other]) =
            self.fold(left, Op::And).filter(|_| rows.relation == Relation::Equal && number == 0)
        {
            match self.imm(other).map(|mask| mask as u32) {
                Some(1)
                    if let Some([source, position]) =
                        self.fold(one, Op::LShr).filter(|&[_, position]| self.imm(position).is_none()) =>
                {
                    return (self.on(Hex::TestBit, [source, position]), true);
                }
                Some(bit) if bit.is_power_of_two() => {
                    return (self.on_with(Hex::TestBitImm, [one], &[bit.ilog2().into()]), true);
                }
                Some(mask @ 0..64) => return (self.on_with(Hex::BitsClearImm, [one], &[mask.into()]), false),
                Some(0xff | 0xffff) => {}
                None if let Some(position) = self.single_bit(other) => {
                    return (self.on(Hex::TestBit, [one, position]), true);
                }
                None if let Some(position) = self.single_bit(one) => {
                    return (self.on(Hex::TestBit, [other, position]), true);
                }
                _ => return (self.on(Hex::BitsClear, [one, other]), false),
            }
        }
        if let Some((inner, bits)) = self.narrowed(rows, left) {
            let hex = if bits == 8 { rows.byte } else { rows.half }.on_number();
            // `cmph.eq` extends the sign, so only small numbers mean the same to it.
            if hex.fits(2, number) && (rows.relation == Relation::Greater || number >= 0)
                || rows.relation == Relation::Above
            {
                return (self.on_with(hex, [inner], &[number]), false);
            }
        }
        (self.on_with(rows.word.on_number(), [left], &[number]), false)
    }

    fn compare_floats(&mut self, compare: Value) -> Condition {
        use FloatPredicate::*;
        let ([left, right], predicate) = (self.body.args(compare), self.body.float_predicate(compare));
        let rows = families::FLOAT_COMPARES.of(self.class_of(left) == PAIR);
        let negated = matches!(predicate, Une | Ule | Ult | Uge | Ugt | Ord | Ueq | True);
        let reg = match if negated { predicate.inverse() } else { predicate } {
            Oeq => self.on(rows.equal, [left, right]),
            Ogt => self.on(rows.greater, [left, right]),
            Oge => self.on(rows.at_least, [left, right]),
            Olt => self.on(rows.greater, [right, left]),
            Ole => self.on(rows.at_least, [right, left]),
            Uno => self.on(rows.unordered, [left, right]),
            One => {
                let (above, below) =
                    (self.on(rows.greater, [left, right]), self.on(rows.greater, [right, left]));
                self.emit(Hex::PredicateOr, &operands![above, below])
            }
            _ => self.emit(Hex::PredicateFalse, &[]),
        };
        (reg, negated)
    }

    pub(super) fn select_choice(&mut self, select: Value) -> Reg {
        let [truth, mut first, mut second] = self.body.args(select);
        if let Some(hex) = self.extreme(truth, [first, second]) {
            return self.on(hex, [first, second]);
        }
        let (condition, negated) = self.condition(truth);
        if negated {
            (first, second) = (second, first);
        }
        if self.class_of(select) != PAIR {
            // Only the first arm can be extended to hold an address.
            let arms = [(first, true), (second, false)].map(|(arm, is_extendable)| {
                self.imm(arm)
                    .map(Operand::Imm)
                    .or_else(|| self.absolute(arm, 0).filter(|_| is_extendable))
                    .unwrap_or_else(|| self.reg(arm).into())
            });
            return self.mux(condition, arms);
        }
        let arms = [first, second].map(|arm| match self.body.as_bits(arm) {
            Some(bits) => [bits as i32, (bits >> 32) as i32].map(|half| Operand::Imm(half.into())),
            None => {
                let pair = self.reg(arm);
                operands![pair.low(), pair.high()]
            }
        });
        let halves = [0, 1].map(|half| self.mux(condition, [arms[0][half], arms[1][half]]));
        self.collect(PAIR, &halves)
    }

    /// The IR has no minimum or maximum of pointers.
    fn extreme(&self, truth: Value, arms: [Value; 2]) -> Option<Hex> {
        use IntPredicate::*;
        let compared = self.body.matches(truth, Op::ICmp).filter(|_| self.class_of(arms[0]) == WORD)?;
        let predicate = self.body.int_predicate(truth);
        let is_swapped = compared == [arms[1], arms[0]];
        match if is_swapped { predicate.swapped() } else { predicate } {
            _ if !is_swapped && compared != arms => None,
            Ult | Ule => Some(Hex::MinUnsigned),
            Ugt | Uge => Some(Hex::MaxUnsigned),
            _ => None,
        }
    }

    fn mux(&mut self, condition: Reg, [first, mut second]: [Operand; 2]) -> Reg {
        let hex = match (first.reg(), second.imm()) {
            (Some(_), None) => Hex::Mux,
            (Some(_), Some(_)) => Hex::MuxRegImm,
            (None, Some(-128..128)) => Hex::MuxImmImm,
            (None, number) => {
                second = number.map_or(second, |number| self.word(number).into());
                Hex::MuxImmReg
            }
        };
        self.emit(hex, &operands![condition, first, second])
    }
}
