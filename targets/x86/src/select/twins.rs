//! Division and wide multiplication, whose two results are in `rax` and `rdx`. IR has an operation for each result, and
//! twins that lie close together share one instruction, at the earlier of them.

use xllc_backend::machine::{Constraint, Operand, Reg};
use xllc_ir::{Op, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Size, X};
use crate::registers::{GPR, RAX, RDX};

const WINDOW: usize = 8;

/// An operation whose instruction must also make the result of a later one.
#[derive(Clone, Copy)]
pub struct Promise {
    earlier: Value,
    later: Op,
    result: Reg,
}

fn twins_of(op: Op) -> &'static [Op] {
    match op {
        Op::Mul => &[Op::MulHiU, Op::MulHiS],
        Op::MulHiU | Op::MulHiS => &[Op::Mul],
        Op::UDiv => &[Op::URem],
        Op::URem => &[Op::UDiv],
        Op::SDiv => &[Op::SRem],
        Op::SRem => &[Op::SDiv],
        _ => &[],
    }
}

impl X86Selector<'_> {
    pub(super) fn select_in_rax_and_rdx(&mut self, value: Value) -> Option<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        if twins_of(op).is_empty() {
            return None;
        }
        let promise = self.promise.take_if(|promise| promise.earlier == value);
        let is_twin =
            |&each: &Value| twins_of(op).contains(&body.op(each)) && body.args::<2>(each) == body.args(value);
        let before = std::iter::successors(body.previous(value), |&each| body.previous(each));
        if promise.or(self.promise).is_none()
            && let Some(earlier) = before.take(WINDOW).find(is_twin)
        {
            self.reg(earlier);
            let result = self.machine.new_reg(GPR);
            self.promise = Some(Promise { earlier, later: op, result });
            return Some(result);
        }
        match if op == Op::Mul { promise?.later } else { op } {
            Op::MulHiU => self.multiply(X::MultiplyWide, value),
            Op::MulHiS => self.multiply(X::MultiplySigned, value),
            other => self.divide(matches!(other, Op::SDiv | Op::SRem), value),
        }
        let [own, other] = if matches!(op, Op::Mul | Op::UDiv | Op::SDiv) { [RAX, RDX] } else { [RDX, RAX] };
        let twin = promise.map_or_else(|| self.machine.new_reg(GPR), |promise| promise.result);
        self.last().operands.push(Operand::Def(twin, Constraint::Fixed(other)));
        Some(self.also_writes(own))
    }

    fn multiply(&mut self, x: X, product: Value) {
        let [left, right] = self.body.args(product);
        let (left, right) = (self.reg(left), self.place(right));
        self.put_void(x.sized(self.size_of(product)).on(right));
        self.also_reads(left, RAX);
    }

    fn divide(&mut self, is_signed: bool, value: Value) {
        let (size, [left, right]) = (self.size_of(value), self.body.args(value));
        let (low, divisor) = (self.reg(left), self.place(right));
        let high = if is_signed {
            self.put_void(if size == Size::Quad { X::SpreadSignWide } else { X::SpreadSign }.into());
            self.also_reads(low, RAX);
            self.also_writes(RDX)
        } else {
            self.integer(0)
        };
        self.put_void(if is_signed { X::DivideSigned } else { X::Divide }.sized(size).on(divisor));
        self.also_reads(low, RAX);
        self.also_reads(high, RDX);
    }
}
