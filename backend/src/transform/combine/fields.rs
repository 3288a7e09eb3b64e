//! Pieces of one value that are put together again, as the bytes of a short vector often are.

use xllc_ir::{Flags, Op, Value, mask};

use super::{Combiner, Outcome};

const MAX_DEPTH: u32 = 6;

/// The bits `kept` of `source`, after a shift to the left that may be negative.
#[derive(Clone, Copy)]
struct Field {
    source: Value,
    shift: i32,
    kept: u64,
}

impl Combiner<'_> {
    fn field(&self, value: Value, depth: u32) -> Field {
        let (op, bits) = (self.builder.op(value), self.builder.ty(value).bits());
        let whole = Field { source: value, shift: 0, kept: mask(bits) };
        if depth == MAX_DEPTH || !matches!(op, Op::ZExt | Op::Trunc | Op::And | Op::Shl | Op::LShr) {
            return whole;
        }
        let operand = self.builder.operand(value, 0);
        let number =
            if op.is_cast() { Some(0) } else { self.builder.as_bits(self.builder.operand(value, 1)) };
        let (Some(number), 8..=64) = (number, self.builder.ty(operand).bits()) else { return whole };
        let Field { source, shift, kept } = self.field(operand, depth + 1);
        let (shift, kept) = match op {
            Op::And => (shift, kept & number),
            _ if number >= bits.into() => return whole,
            Op::Shl => (shift + number as i32, kept << number),
            Op::LShr => (shift - number as i32, kept >> number),
            _ => (shift, kept),
        };
        Field { source, shift, kept: kept & mask(bits) }
    }

    /// `left | right` as one field, if both are pieces of one value that keep their distance.
    fn joined_fields(&mut self, left: Value, right: Value) -> Outcome {
        let (ty, one, other) = (self.builder.ty(left), self.field(left, 0), self.field(right, 0));
        let is_last_use = |value: Value| self.builder.use_count(value) == 1;
        let are_neighbours = one.source == other.source && one.shift == other.shift;
        if !are_neighbours || one.kept == 0 || !is_last_use(left) || !is_last_use(right) {
            return None;
        }
        let (mut value, distance) = (one.source, one.shift.unsigned_abs().into());
        if one.shift < 0 {
            value = self.binary_bits(Op::LShr, value, distance, Flags::empty())?;
        }
        value = self.convert(Op::ZExt, value, ty)?;
        if one.shift > 0 {
            value = self.binary_bits(Op::Shl, value, distance, Flags::empty())?;
        }
        self.binary_bits(Op::And, value, one.kept | other.kept, Flags::empty())
    }

    /// For `left | right`, where `left` may be the earlier part of a chain.
    pub(super) fn rejoin(&mut self, left: Value, right: Value) -> Outcome {
        match self.builder.matches(left, Op::Or).filter(|_| self.builder.use_count(left) == 1) {
            Some([rest, last]) => {
                let joined = self.joined_fields(last, right)?;
                self.binary(Op::Or, rest, joined, Flags::empty())
            }
            None => self.joined_fields(left, right),
        }
    }
}
