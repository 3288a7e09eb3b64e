//! Integer arithmetic, logic and shifts.

use xllc_ir::{Flags, Op, Type, Value, mask, sign_extend};

use super::{Combiner, Outcome};
use crate::transform::fold::evaluate_binary;

const NONE: Flags = Flags::empty();

impl Combiner<'_> {
    pub(super) fn arithmetic(&mut self, instruction: Value, left: Value, right: Value) -> Outcome {
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        match self.builder.as_bits(right) {
            Some(_) if op == Op::Xor && ty == Type::I1 => self.negation(left),
            Some(constant) => self.by_constant(instruction, left, constant),
            None => self.by_variable(instruction, left, right),
        }
    }

    fn negated(&self, value: Value) -> Option<Value> {
        self.builder
            .matches(value, Op::Sub)
            .filter(|&[zero, _]| self.builder.as_bits(zero) == Some(0))
            .map(|[_, each]| each)
    }

    fn by_variable(&mut self, instruction: Value, left: Value, right: Value) -> Outcome {
        let (op, bits) = (self.builder.op(instruction), self.builder.ty(instruction).bits());
        match op {
            Op::Add => {
                let (kept, negated) = self
                    .negated(right)
                    .map(|each| (left, each))
                    .or(self.negated(left).map(|each| (right, each)))?;
                self.binary(Op::Sub, kept, negated, NONE)
            }
            Op::Sub => self.binary(Op::Add, left, self.negated(right)?, NONE),
            Op::Or if bits > 1 && self.known(left).zeros | self.known(right).zeros == mask(bits) => {
                self.builder.set_flags(instruction, Flags::DISJOINT);
                self.rejoin(left, right)
                    .or_else(|| (0..2).find_map(|side| self.narrow_joined(instruction, side)))
            }
            _ => None,
        }
    }

    fn by_constant(&mut self, instruction: Value, left: Value, constant: u64) -> Outcome {
        let (op, flags) = (self.builder.op(instruction), self.builder.flags(instruction));
        let (bits, known) = (self.builder.ty(left).bits(), self.known(left));
        match op {
            Op::Sub => {
                let kept = if constant == 1 << (bits - 1) { NONE } else { flags & Flags::NSW };
                return self.binary_bits(Op::Add, left, constant.wrapping_neg(), kept);
            }
            Op::Mul if constant.is_power_of_two() => {
                let kept = if constant == 1 << (bits - 1) { flags & Flags::NUW } else { flags };
                return self.binary_bits(Op::Shl, left, constant.ilog2().into(), kept);
            }
            Op::And if known.zeros | constant == mask(bits) => return Some(left),
            Op::And if constant & constant.wrapping_add(1) == 0 => {
                if let Some(load) = self.narrow_field(left, constant.count_ones(), false) {
                    return Some(load);
                }
            }
            Op::Or if constant & !known.ones == 0 => return Some(left),
            Op::Or if constant & !known.zeros == 0 => self.builder.set_flags(instruction, Flags::DISJOINT),
            Op::SExtInReg if known.is_sign_extended(bits, constant as u32) => return Some(left),
            Op::SExtInReg => return self.narrow_field(left, constant as u32, true),
            Op::Shl | Op::LShr | Op::AShr if constant < bits.into() => {
                return self.shift(instruction, left, constant as u32);
            }
            Op::UMin if known.greatest(bits) <= constant => return Some(left),
            _ => {}
        }
        let (source, inner) = self
            .with_constant(left, op)
            .filter(|_| matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor))?;
        let merged = evaluate_binary(op, bits, inner, constant)?;
        // Where the first step stays, a second on its result keeps one value alive rather than two.
        if self.builder.use_count(left) > 1
            && op != Op::And
            && (op != Op::Add || !self.tti.is_legal_add_immediate(sign_extend(merged, bits)))
        {
            return None;
        }
        let same_sign = (inner ^ constant | inner ^ merged) >> (bits - 1) == 0;
        let kept = if op == Op::Add && same_sign { flags & self.builder.flags(left) } else { NONE };
        self.binary_bits(op, source, merged, kept)
    }

    fn shift(&mut self, instruction: Value, left: Value, amount: u32) -> Outcome {
        let (op, inner_op, bits) =
            (self.builder.op(instruction), self.builder.op(left), self.builder.ty(left).bits());
        if op != Op::Shl
            && let Some(load) = self.narrow_top(left, amount, op == Op::AShr)
        {
            return Some(load);
        }
        if op == Op::AShr && self.known(left).sign_copies == bits - 1 {
            return Some(left);
        }
        if let (Op::AShr, 64, 32) = (op, bits, amount)
            && let Some([raised, addend]) = self.sole(left, Op::Add)
            && let Some((source, 32)) = self.with_constant(raised, Op::Shl)
            && let Some(addend) = self.builder.as_signed(addend)
            && self.has(Op::SExtInReg, Type::I64, Type::I64)
        {
            let sum = self.binary_bits(Op::Add, source, (addend >> 32) as u64, NONE)?;
            return self.binary_bits(Op::SExtInReg, sum, 32, NONE);
        }
        if !matches!(inner_op, Op::Shl | Op::LShr | Op::AShr) {
            return None;
        }
        let (source, inner) = self.with_constant(left, inner_op).filter(|&(_, inner)| inner < bits.into())?;
        let (inner, is_sole) = (inner as u32, self.builder.use_count(left) == 1);
        match (inner_op, op) {
            (Op::AShr, Op::AShr) => self.binary_bits(op, source, (inner + amount).min(bits - 1).into(), NONE),
            _ if inner_op == op && inner + amount < bits => {
                let kept = self.builder.flags(instruction) & self.builder.flags(left);
                self.binary_bits(op, source, (inner + amount).into(), kept)
            }
            (Op::AShr, Op::LShr) if amount == bits - 1 => self.binary_bits(op, source, amount.into(), NONE),
            (Op::Shl, Op::AShr) if self.known(source).sign_copies >= inner => {
                self.net_shift(source, inner, amount, op)
            }
            (Op::Shl, Op::LShr) if self.known(source).leading_zeros(bits) >= inner => {
                self.net_shift(source, inner, amount, op)
            }
            (Op::LShr | Op::AShr, Op::Shl)
                if self.builder.flags(left).contains(Flags::EXACT)
                    || self.known(source).trailing_zeros() >= inner =>
            {
                self.net_shift(source, amount, inner, inner_op)
            }
            _ if inner != amount || !is_sole => None,
            (Op::Shl, Op::AShr) if matches!(bits - amount, 8 | 16 | 32) => {
                self.binary_bits(Op::SExtInReg, source, (bits - amount).into(), NONE)
            }
            (Op::Shl, Op::LShr) if bits <= 32 => self.binary_bits(Op::And, source, mask(bits - amount), NONE),
            (Op::LShr | Op::AShr, Op::Shl) if amount < 8 => {
                self.binary_bits(Op::And, source, !mask(amount), NONE)
            }
            _ => None,
        }
    }

    /// Two opposite shifts that lose no bits between them, as one.
    fn net_shift(&mut self, source: Value, left: u32, right: u32, right_op: Op) -> Outcome {
        match left.checked_sub(right) {
            Some(0) => Some(source),
            Some(net) => self.binary_bits(Op::Shl, source, net.into(), NONE),
            None => self.binary_bits(right_op, source, (right - left).into(), NONE),
        }
    }
}
