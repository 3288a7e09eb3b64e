//! Intrinsics that stand for no instruction of their own: the assembler's macros, and moves of parts of registers.

use xllc_backend::machine::{Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Result, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::intrinsics::Macro;
use crate::registers::{PAIR, VECTOR_PAIR};

impl HexagonSelector<'_> {
    pub(super) fn select_macro(&mut self, call: Value, meaning: Macro) -> Result<Option<Reg>> {
        let body = self.body;
        let (first, last) = (body.operand(call, 1), body.operand(call, body.operand_count(call) - 1));
        let number = self.imm(last).unwrap_or(0);
        Ok(Some(match meaning {
            Macro::Same if self.class_of(first) != self.class_of(call) => return Err(self.misfit(None)),
            Macro::Same => self.reg(first),
            Macro::Low => self.reg(first).low(),
            Macro::High => self.reg(first).high(),
            Macro::Join => {
                let halves = [last, first].map(|half| self.reg(half));
                self.collect(VECTOR_PAIR, &halves)
            }
            Macro::PairNumber => self.emit(Hex::PairConstant, &operands![number >> 32, number]),
            Macro::AtLeast { is_signed } => {
                let truth = match (is_signed, number) {
                    (false, 0) | (true, -0x8000_0000) => self.emit(Hex::PredicateTrue, &[]),
                    (true, _) => self.on_with(Hex::CmpGtImm, [first], &[number - 1]),
                    (false, _) => self.on_with(Hex::CmpGtuImm, [first], &[i64::from(number as u32) - 1]),
                };
                self.emit(Hex::FromPredicate, &[truth.into()])
            }
            Macro::Multiply => self.multiply(first, last),
            Macro::ComplexReduce(hex) => {
                let pairs = body.arguments(call).take(body.operand_count(call) - 2);
                let mut operands: Vec<Operand> = pairs.map(|pair| self.reg(pair).into()).collect();
                let word = self.reg(last);
                operands.push(self.collect(PAIR, &[word, word]).into());
                self.emit(hex, &operands)
            }
            Macro::ProductParts(are_signed) => {
                let parts = self.multiply_words([first, last], are_signed);
                self.define_parts(call, &parts);
                return Ok(None);
            }
            Macro::RoundingShift { by_zero: Some(hex), .. } if number == 0 => self.on(hex, [first]),
            Macro::RoundingShift { .. } if number == 0 => self.reg(first),
            Macro::RoundingShift { hex, .. } if hex.fits(2, number - 1) => {
                self.on_with(hex, [first], &[number - 1])
            }
            Macro::TableIndex { hex, size_log2 }
                if let Some(width) = self.imm(body.operand(call, 3))
                    && hex.fits(3, width)
                    && hex.fits(4, number - size_log2) =>
            {
                self.on_with(hex, [first, body.operand(call, 2)], &[width, number - size_log2])
            }
            Macro::RoundingShift { hex, .. } | Macro::TableIndex { hex, .. } => {
                return Err(self.misfit(Some(hex)));
            }
        }))
    }

    /// The low and the high words of the products of two vectors.
    fn multiply_words(&mut self, factors: [Value; 2], are_signed: [bool; 2]) -> [Reg; 2] {
        let [one, other] = factors.map(|each| self.reg(each));
        let partial = self.emit(Hex::V6_vmpyewuh_64, &operands![one, other]);
        let product = self.emit(Hex::V6_vmpyowh_64_acc, &operands![partial, one, other]);
        let mut high = product.high();
        // Without its sign, a negative factor is 2^32 more.
        for (factor, partner, is_signed) in [(one, other, are_signed[0]), (other, one, are_signed[1])] {
            if !is_signed {
                let zero = self.emit(Hex::ZeroVector, &[]);
                let is_negative = self.emit(Hex::V6_vgtw, &operands![zero, factor]);
                high = self.emit(Hex::V6_vaddwq, &operands![is_negative, high, partner]);
            }
        }
        [product.low(), high]
    }
}
