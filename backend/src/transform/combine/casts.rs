//! Conversions, and values that are taken apart and put together again.

use xllc_ir::{Flags, Op, Type, Value, mask};

use super::{Combiner, Outcome};
use crate::transform::fold;

impl Combiner<'_> {
    pub(super) fn cast(&mut self, instruction: Value) -> Outcome {
        let (op, ty, [source]) =
            (self.builder.op(instruction), self.builder.ty(instruction), self.builder.args(instruction));
        if let Some(folded) = fold::cast(&mut self.builder, op, source, ty) {
            return Some(folded);
        }
        let inner = self.builder.op(source);
        match (op, inner) {
            (Op::IntToPtr, Op::PtrToInt) | (Op::PtrToInt, Op::IntToPtr) | (Op::FpTrunc, Op::FpExt) => {
                Some(self.builder.operand(source, 0)).filter(|&original| self.builder.ty(original) == ty)
            }
            (Op::Bitcast, Op::Load) => self.retype_load(source, ty),
            (Op::SExt, Op::Load) if self.builder.use_count(source) > 1 => self.extend_shared_load(source, ty),
            (Op::ZExt | Op::SExt, Op::Load) => self.extend_load(source, ty, op == Op::SExt),
            (Op::ZExt | Op::SExt | Op::Trunc, Op::ZExt)
            | (Op::SExt | Op::Trunc, Op::SExt)
            | (Op::Trunc, Op::Trunc) => self.convert(inner, self.builder.operand(source, 0), ty),
            (Op::ZExt | Op::SExt, Op::Trunc) => self.reextension(op, source, ty),
            (Op::Trunc, _) if ty != Type::I1 => self.truncation(source, ty),
            _ => None,
        }
    }

    fn reextension(&mut self, op: Op, truncation: Value, ty: Type) -> Outcome {
        let ([original], low) = (self.builder.args(truncation), self.builder.ty(truncation).bits());
        let (from, known) = (self.builder.ty(original), self.known(original));
        let loses_nothing = match op {
            Op::ZExt => known.leading_zeros(from.bits()) >= from.bits() - low,
            _ => known.is_sign_extended(from.bits(), low),
        };
        match op {
            _ if loses_nothing => self.convert(op, original, ty),
            // The half of a register pair costs nothing, and selectors look for its extension.
            _ if from != ty || self.tti.is_truncate_free(from, Type::int(low)) && low >= 32 || low == 1 => {
                None
            }
            Op::ZExt => self.binary_bits(Op::And, original, mask(low), Flags::empty()),
            _ => self.binary_bits(Op::SExtInReg, original, low.into(), Flags::empty()),
        }
    }

    fn truncation(&mut self, source: Value, ty: Type) -> Outcome {
        let (op, from) = (self.builder.op(source), self.builder.ty(source));
        if op == Op::Load {
            return self.shrink_load(source, 0, ty);
        }
        if let Some((whole, amount)) = self.with_constant(source, Op::LShr) {
            let is_upper_half = amount == ty.bits().into() && from.bits() == 2 * ty.bits();
            let half = |combiner: &Self, index: usize| {
                Some(combiner.builder.operand(whole, index)).filter(|&each| combiner.builder.ty(each) == ty)
            };
            match self.builder.op(whole) {
                Op::Pair if is_upper_half => return half(self, 1),
                Op::SExt if is_upper_half => {
                    return self.binary_bits(Op::AShr, half(self, 0)?, amount - 1, Flags::empty());
                }
                Op::Load if self.builder.use_count(source) == 1 && amount < 64 => {
                    return self.shrink_load(whole, amount as u32, ty);
                }
                _ => return None,
            }
        }
        // These compute their low bits from their operands' low bits alone.
        let [left, right] = matches!(op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Shl)
            .then(|| self.sole(source, op))??;
        let is_free = |value: Value| {
            let is_extension = matches!(self.builder.op(value), Op::ZExt | Op::SExt | Op::Pair);
            self.builder.as_bits(value).is_some()
                || is_extension && self.builder.ty(self.builder.operand(value, 0)) == ty
        };
        let is_short =
            op != Op::Shl || self.builder.as_bits(right).is_some_and(|amount| amount < ty.bits().into());
        let pays = is_free(left) && is_free(right) || ty.bits() >= 32 && self.tti.is_truncate_free(from, ty);
        if !is_short || !pays || !self.has(op, ty, ty) {
            return None;
        }
        let [left, right] = [left, right].map(|each| self.builder.cast(Op::Trunc, each, ty));
        Some(self.builder.binary(op, left, right))
    }

    pub(super) fn reassembly(&mut self, instruction: Value) -> Outcome {
        let (ty, first) = (self.builder.ty(instruction), self.builder.operand(instruction, 0));
        match self.builder.op(instruction) {
            Op::FNeg => self.builder.matches(first, Op::FNeg).map(|[original]| original),
            Op::ExtractElement => {
                let lane = self.builder.as_bits(self.builder.operand(instruction, 1))?;
                (self.builder.op(first) == Op::BuildVector)
                    .then(|| self.builder.operand(first, lane as usize))
            }
            _ => {
                let high = self.builder.operand(instruction, 1);
                let ([whole], [shifted]) =
                    (self.builder.matches(first, Op::Trunc)?, self.builder.matches(high, Op::Trunc)?);
                let is_upper_half =
                    self.with_constant(shifted, Op::LShr) == Some((whole, (ty.bits() / 2).into()));
                (is_upper_half && self.builder.ty(whole) == ty).then_some(whole)
            }
        }
    }

    pub(super) fn rebuilt_vector(&mut self, instruction: Value) -> Outcome {
        let (body, ty) = (&*self.builder.body, self.builder.ty(instruction));
        let [source, _] = body.matches(body.operand(instruction, 0), Op::ExtractElement)?;
        let is_lane = |(lane, value): (usize, Value)| {
            self.with_constant(value, Op::ExtractElement) == Some((source, lane as u64))
        };
        (body.ty(source) == ty && body.operands(instruction).enumerate().all(is_lane)).then_some(source)
    }
}
