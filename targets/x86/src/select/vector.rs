//! The operations on vectors that are legal as they stand.

use xllc_backend::machine::Reg;
use xllc_ir::{Op, Value, mask};

use super::X86Selector;
use super::float::rounding_immediate;
use crate::instructions::X;
use crate::vectors::lanewise_row;

impl X86Selector<'_> {
    pub(super) fn select_vector(&mut self, value: Value) -> Option<Reg> {
        let (body, op, ty) = (self.body, self.body.op(value), self.body.ty(value));
        let first = body.operand(value, 0);
        let form = match op {
            Op::BuildVector => return Some(self.build_vector(value)),
            Op::InsertElement => return self.insert_lane(value),
            Op::FNeg | Op::FAbs => self.change_sign(value),
            _ if let Some(fused) = self.fuse(value) => fused,
            _ => {
                let x = lanewise_row(op, ty, body.ty(first), &self.subtarget)?;
                let Some(mode) = rounding_immediate(op) else {
                    return match self.and_not_operands(value) {
                        Some(pair) => {
                            self.put_row(if x == X::Pand { X::Pandn } else { X::Andnps }, ty, &pair)
                        }
                        None if op == Op::Abs => self.put_row(x, ty, &[first]),
                        None => self.apply_row(x, value, 0),
                    };
                };
                let form = self.form_for(x, ty, &[first]).imm(mode);
                form.on(self.place_for(&form, first))
            }
        };
        Some(self.put(form))
    }

    /// `x` and `y`, if this is an `and` of `!x` and `y`.
    fn and_not_operands(&self, and: Value) -> Option<[Value; 2]> {
        let (body, [left, right]) = (self.body, self.body.matches(and, Op::And)?);
        let inverted = |value: Value| {
            let [inner, ones] = body.matches(value, Op::Xor)?;
            let is_not = body.as_composite(ones)?.as_uniform_bits() == Some(mask(body.ty(value).bits()));
            (is_not && body.block_of(value) == body.block_of(and)).then_some(inner)
        };
        inverted(right).map(|inner| [inner, left]).or_else(|| Some([inverted(left)?, right]))
    }
}
