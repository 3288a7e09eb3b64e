//! 32-bit `and`, `or` and `xor`.

use xllc_backend::machine::Reg;
use xllc_ir::{Op, Value};

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::instructions::families::Logic;

impl HexagonSelector<'_> {
    /// `x`, if `value` is `!x`.
    pub(super) fn complemented(&self, value: Value) -> Option<Value> {
        self.with_constant(value, Op::Xor).filter(|&(_, ones)| ones == -1).map(|(inner, _)| inner)
    }

    /// `n`, if `value` is `1 << n`.
    pub(super) fn single_bit(&self, value: Value) -> Option<Value> {
        self.body
            .matches(value, Op::Shl)
            .filter(|&[one, _]| self.imm(one) == Some(1))
            .map(|[_, position]| position)
    }

    pub(super) fn logic(&mut self, op: Op, left: Value, right: Value) -> Reg {
        let rows = Logic::of(op).expect("a logic operation");
        if let Some(number) = self.imm(right) {
            return self
                .constant_with_shift(rows.with_shifted, number.into(), left)
                .unwrap_or_else(|| self.logic_with_constant(op, left, right, number));
        }
        for (one, other) in [(left, right), (right, left)] {
            let inverse = self.complemented(other).zip(rows.with_complement);
            match (op, inverse) {
                (Op::And, Some((bit, _))) if let Some(position) = self.single_bit(bit) => {
                    return self.on(Hex::ClearBit, [one, position]);
                }
                (_, Some((inverse, hex))) => return self.on(hex, [one, inverse]),
                (Op::Or | Op::Xor, _)
                    if let Some(position) = self.single_bit(other).filter(|_| self.is_foldable(other)) =>
                {
                    return self.on(if op == Op::Or { Hex::SetBit } else { Hex::ToggleBit }, [one, position]);
                }
                _ => {}
            }
        }
        // Of two shifts, the one beside a value that can be overwritten is folded.
        let pairs =
            if self.is_spent(left) { [(left, right), (right, left)] } else { [(right, left), (left, right)] };
        for (sum, term) in pairs {
            if let Some(reg) = self.accumulate_shift(rows.with_shifted, sum, term) {
                return reg;
            }
        }
        for (sum, term) in pairs {
            let inner = self.body.op(term);
            let Some(compound) = rows.with_result_of(inner).filter(|_| self.is_spent(sum)) else { continue };
            let Some([one, other]) = self.fold(term, inner) else { continue };
            let folds_more =
                |value: Value| matches!(self.body.op(value), Op::Shl | Op::LShr) && self.is_foldable(value);
            match self.imm(other) {
                _ if folds_more(one) || folds_more(other) => {}
                Some(number) if op == Op::Or && inner != Op::Xor => {
                    let hex = if inner == Op::And { Hex::OrAndImm } else { Hex::OrOrImm };
                    return self.on_with(hex, [sum, one], &[number]);
                }
                None => return self.on(compound, [sum, one, other]),
                Some(_) => {}
            }
        }
        self.on(rows.word, [left, right])
    }

    fn logic_with_constant(&mut self, op: Op, left: Value, right: Value, number: i64) -> Reg {
        let (bits, is_short) = (number as u32, Hex::AndImm.fits(2, number));
        let position = |bit: u32| [i64::from(bit.ilog2())];
        match op {
            Op::And if bits == 0xff => self.on(Hex::Zxtb, [left]),
            Op::And if bits == 0xffff => self.on(Hex::Zxth, [left]),
            Op::And if !is_short && (!bits).is_power_of_two() => {
                self.on_with(Hex::ClearBitImm, [left], &position(!bits))
            }
            Op::And if !is_short && bits.wrapping_add(1).is_power_of_two() => {
                self.on_with(Hex::ExtractUnsigned, [left], &[bits.count_ones().into(), 0])
            }
            Op::And => self.on_with(Hex::AndImm, [left], &[number]),
            Op::Or if !is_short && bits.is_power_of_two() => {
                self.on_with(Hex::SetBitImm, [left], &position(bits))
            }
            Op::Or => self.on_with(Hex::OrImm, [left], &[number]),
            _ if number == -1 => {
                let reg = self.on_with(Hex::SubFromImm, [left], &[-1]);
                self.last().operands.swap(1, 2);
                reg
            }
            _ if bits.is_power_of_two() => self.on_with(Hex::ToggleBitImm, [left], &position(bits)),
            _ => self.on(Hex::Xor, [left, right]),
        }
    }
}
