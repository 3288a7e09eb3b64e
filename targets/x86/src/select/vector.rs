//! Vectors: the rows that the legaliser chose, and moves of lanes.

use xllc_backend::machine::{Opcode, Reg};
use xllc_ir::{Op, Type, Value, mask};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Form, Properties, X};
use crate::registers::{GPR, XMM};
use crate::vectors::lanewise_row;

fn is_commutative(x: X) -> bool {
    use X::*;
    matches!(
        x,
        Paddb
            | Paddw
            | Paddd
            | Paddq
            | Paddsb
            | Paddsw
            | Paddusb
            | Paddusw
            | Pmullw
            | Pmulhw
            | Pmulhuw
            | Pmuludq
            | Pmaddwd
    ) || matches!(
        x,
        Pand | Por
            | Pxor
            | Pcmpeqb
            | Pcmpeqw
            | Pcmpeqd
            | Pminub
            | Pmaxub
            | Pminsw
            | Pmaxsw
            | Addps
            | Addpd
            | Mulps
            | Mulpd
    )
}

impl X86Selector<'_> {
    pub(super) fn select_row(&mut self, value: Value) -> Option<Reg> {
        let x = *X::ALL.get(self.body.as_custom(value)?.id as usize)?;
        Some(self.apply_row(x, value, 0))
    }

    /// Emits a row on an instruction's operands from `first` on: its inputs, and then its immediate.
    pub(super) fn apply_row(&mut self, x: X, value: Value, first: usize) -> Reg {
        let (body, row) = (self.body, x.row());
        let (mut form, mut source) = (x.sized(self.size_of(value)), body.operand(value, first));
        if row.reads_register() {
            let pair = [source, body.operand(value, first + 1)];
            let pair = if is_commutative(x) { self.commuted(pair, 16) } else { pair };
            (form, source) = (form.with(self.reg(pair[0])), pair[1]);
        }
        if row.immediate.role != 0 {
            form = form.imm(
                body.operands(value).next_back().and_then(|last| body.as_signed(last)).unwrap_or(0) & 0xff,
            );
        }
        if x == X::Pinsrw
            && let Some((whole, 0xffff)) = self.with_constant(source, Op::And)
        {
            source = whole;
        }
        let is_half = x == X::Pinsrw && body.op(source) == Op::Load && body.access(source).narrow_bytes == 2;
        let place = match () {
            () if is_half && self.can_fold_load(source) => self.address(source).into(),
            () if row.has(Properties::REGISTER) => self.reg(source).into(),
            () => self.aligned_place(source, if row.has(Properties::ALIGNED) { 16 } else { 1 }),
        };
        self.put(form.on(place))
    }

    /// A scalar of 32 or 64 bits in the low lane of a register.
    fn low_lane(&mut self, scalar: Value) -> Reg {
        let (body, bytes) = (self.body, self.module.store_size(self.body.ty(scalar)));
        if self.class_of(scalar) == XMM {
            return self.reg(scalar);
        } else if self.folds_load(scalar, 1) {
            let address = self.address(scalar);
            let reg = self.load_from(address, bytes, XMM);
            self.touches(scalar);
            return reg;
        } else if let Some([vector, lane]) = body.matches(scalar, Op::ExtractElement) {
            return self.lowered_lane(vector, lane);
        } else if body.is_undefined(scalar) {
            return self.emit_def(Opcode::UNDEF, XMM, &[]);
        }
        let reg = self.reg(scalar);
        self.put(if bytes == 4 { X::FromWord } else { X::FromQuad }.on(reg))
    }

    pub(super) fn lowered_lane(&mut self, vector: Value, lane: Value) -> Reg {
        let (reg, lane) = (self.reg(vector), self.body.as_signed(lane).unwrap_or(0) & 3);
        match (lane, self.body.ty(vector).bits()) {
            (0, _) => reg,
            (_, 32) => self.put(X::Pshufd.imm(lane * 0x55).on(reg)),
            _ => self.put(X::Pshufd.imm(0xee).on(reg)),
        }
    }

    pub(super) fn select_lane(&mut self, extract: Value) -> Reg {
        let [vector, lane] = self.body.args(extract);
        let reg = self.lowered_lane(vector, lane);
        match (self.class_of(extract), self.body.ty(extract)) {
            (GPR, Type::I32) => self.put(X::ToWord.with(reg)),
            (GPR, _) => self.put(X::ToQuad.with(reg)),
            _ => reg,
        }
    }

    pub(super) fn select_vector(&mut self, value: Value) -> Option<Reg> {
        let (body, ty) = (self.body, self.body.ty(value));
        Some(match body.op(value) {
            Op::BuildVector => self.build_vector(value),
            Op::InsertElement => {
                let [vector, scalar, lane] = body.args(value);
                let (new, lane) = (self.low_lane(scalar), body.as_bits(lane)?);
                if lane == 0 && body.is_undefined(vector) {
                    return Some(new);
                }
                let old = self.reg(vector);
                let shuffle = |this: &mut Self, low: Reg, high: Reg, lanes: i64| {
                    this.put(X::Shufps.with(low).imm(lanes).on(high))
                };
                match (ty.bits(), lane) {
                    (32, 0) => self.put(X::Movss.with(old).on(new)),
                    (32, 1) => {
                        let pair = self.put(X::Punpckldq.with(old).on(new));
                        shuffle(self, pair, old, 0b11_10_01_00)
                    }
                    (32, _) => {
                        let upper = shuffle(self, new, old, 0b11_10_00_00);
                        shuffle(self, old, upper, if lane == 2 { 0b11_00_01_00 } else { 0b00_10_01_00 })
                    }
                    (_, 0) => self.put(X::Movsd.with(old).on(new)),
                    _ => self.put(X::Punpcklqdq.with(old).on(new)),
                }
            }
            Op::And if let Some([inverted, other]) = self.and_not_operands(value) => {
                let form = X::Pandn.with(self.reg(inverted)).on(self.aligned_place(other, 16));
                self.put(form)
            }
            op => self.apply_row(lanewise_row(op, ty, body.ty(body.operand(value, 0)))?, value, 0),
        })
    }

    /// `x` and `y`, if an `and` is of `!x` and `y`.
    fn and_not_operands(&self, and: Value) -> Option<[Value; 2]> {
        let (body, [left, right]) = (self.body, self.body.args(and));
        let inverted = |value: Value| {
            let [inner, ones] = body.matches(value, Op::Xor)?;
            let is_not = body.as_composite(ones)?.as_uniform_bits() == Some(mask(body.ty(value).bits()));
            (is_not && body.block_of(value) == body.block_of(and)).then_some(inner)
        };
        inverted(right).map(|inner| [inner, left]).or_else(|| Some([inverted(left)?, right]))
    }

    fn build_vector(&mut self, value: Value) -> Reg {
        let (body, is_narrow) = (self.body, self.body.ty(value).bits() == 32);
        let first = body.operand(value, 0);
        if body.operands(value).all(|each| each == first) {
            let low = self.low_lane(first);
            return self.put(X::Pshufd.imm(if is_narrow { 0 } else { 0x44 }).on(low));
        }
        let pair = |this: &mut Self, at: usize| {
            let [low, high] = [at, at + 1].map(|index| body.operand(value, index));
            let low = this.low_lane(low);
            if body.is_undefined(high) {
                return low;
            }
            let form: Form =
                if is_narrow { X::Punpckldq } else { X::Punpcklqdq }.with(low).on(this.low_lane(high));
            this.put(form)
        };
        let low = pair(self, 0);
        if body.operands(value).skip(2).all(|each| body.is_undefined(each)) {
            return low;
        }
        let high = pair(self, 2);
        self.put(X::Punpcklqdq.with(low).on(high))
    }
}
