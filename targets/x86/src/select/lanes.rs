//! Moves of single lanes in registers of 128 bits, and of the halves of longer ones.

use xllc_backend::machine::{Opcode, Reg};
use xllc_ir::{CustomOp, Op, Type, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Form, X};
use crate::processors::{AVX2, SSE4_1};
use crate::registers::{GPR, XMM};
use crate::vectors::HIGH_HALF;

impl X86Selector<'_> {
    /// A scalar of 32 or 64 bits in the low lane of a register.
    fn low_lane(&mut self, scalar: Value) -> Reg {
        let (body, bytes) = (self.body, self.module.store_size(self.body.ty(scalar)));
        if self.class_of(scalar) == XMM {
            return self.reg(scalar);
        } else if let Some([vector, lane]) = body.matches(scalar, Op::ExtractElement) {
            return self.lowered_lane(vector, lane);
        } else if body.is_undefined(scalar) {
            return self.emit_def(Opcode::UNDEF, XMM, &[]);
        } else if self.is_zero_scalar(scalar) {
            return self.put(X::ZeroVector.into());
        }
        self.with_zeros_above(scalar, bytes)
    }

    fn is_zero_scalar(&self, scalar: Value) -> bool {
        self.body.as_bits(scalar) == Some(0)
    }

    /// Of an integer or a load.
    fn with_zeros_above(&mut self, scalar: Value, bytes: u64) -> Reg {
        if self.folds_load(scalar, 1) {
            let address = self.address(scalar);
            let reg = self.load_from(address, bytes, XMM);
            self.touches(scalar);
            return reg;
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
        let ([vector, lane], ty) = (self.body.args(extract), self.body.ty(extract));
        if let Some(number @ 1..) =
            self.body.as_signed(lane).filter(|_| ty.is_int() && self.subtarget.has(SSE4_1))
        {
            let form = if ty == Type::I32 { X::Pextrd } else { X::Pextrq }.with(self.reg(vector));
            return self.put(form.imm(number));
        }
        let reg = self.lowered_lane(vector, lane);
        match ty {
            Type::I32 => self.put(X::ToWord.with(reg)),
            Type::I64 => self.put(X::ToQuad.with(reg)),
            _ => reg,
        }
    }

    /// The store, short of its address, of a lane or a half that nothing else wants.
    pub(super) fn store_of_lane(&mut self, value: Value, bytes: u64) -> Option<Form> {
        let (body, has_sse4) = (self.body, self.subtarget.has(SSE4_1));
        if !matches!(body.op(value), Op::Custom | Op::ExtractElement) || !self.is_foldable(value) {
            return None;
        } else if let Some(whole) = self.whole_of(value, &HIGH_HALF) {
            return Some(X::Vextractf128.with(self.reg(whole)).imm(1));
        }
        let row = body.as_custom(value).and_then(X::of_operation);
        let is_extract =
            body.op(value) == Op::ExtractElement && bytes == self.module.store_size(body.ty(value));
        let lane = body.as_signed(body.operands(value).next_back()?)?;
        let form = match (row, bytes) {
            (Some(X::Pextrb), 1) => X::Pextrb.imm(lane),
            (Some(X::Pextrw), 2) if has_sse4 => X::StoreHalfLane.imm(lane),
            (None, 4) if is_extract && has_sse4 && lane > 0 => X::Pextrd.imm(lane),
            (None, 8) if is_extract && lane == 1 => X::StoreUpper.into(),
            _ => return None,
        };
        Some(form.with(self.reg(body.operand(value, 0))))
    }

    /// With SSE4.1.
    fn put_lane(&mut self, old: Reg, scalar: Value, lane: i64) -> Reg {
        let form = match self.body.ty(scalar) {
            Type::F32 => X::Insertps.imm(lane << 4),
            Type::I32 => X::Pinsrd.imm(lane),
            _ => X::Pinsrq.imm(lane),
        };
        let form = form.with(old).on(self.place_for(&form, scalar));
        self.put(form)
    }

    /// Whether SSE4.1 is there, and is the best way to put this scalar in a lane.
    fn is_inserted_directly(&self, scalar: Value) -> bool {
        let ty = self.body.ty(scalar);
        self.subtarget.has(SSE4_1)
            && ty != Type::F64
            && (ty == Type::F32 || self.body.op(scalar) != Op::ExtractElement)
    }

    pub(super) fn insert_lane(&mut self, insert: Value) -> Option<Reg> {
        let (body, [vector, scalar, lane]) = (self.body, self.body.args(insert));
        let (lane, bits) = (body.as_signed(lane)?, body.ty(scalar).bits());
        if lane == 0 && body.is_undefined(vector) {
            return Some(self.low_lane(scalar));
        } else if lane == 0
            && self.is_zero(vector)
            && (self.class_of(scalar) == GPR || self.folds_load(scalar, 1))
        {
            return Some(self.with_zeros_above(scalar, u64::from(bits / 8)));
        } else if self.is_inserted_directly(scalar) && (lane > 0 || self.class_of(scalar) == GPR) {
            let old = self.reg(vector);
            return Some(self.put_lane(old, scalar, lane));
        }
        let (new, old) = (self.low_lane(scalar), self.reg(vector));
        let shuffle = |this: &mut Self, low: Reg, high: Reg, lanes: i64| {
            this.put(X::Shufps.with(low).imm(lanes).on(high))
        };
        Some(match (bits, lane) {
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
        })
    }

    pub(super) fn build_vector(&mut self, value: Value) -> Reg {
        let (body, is_narrow) = (self.body, self.body.ty(value).bits() == 32);
        let (first, later) = (body.operand(value, 0), || body.operands(value).skip(1));
        if later().all(|each| each == first) {
            let low = self.low_lane(first);
            return self.put(X::Pshufd.imm(if is_narrow { 0 } else { 0x44 }).on(low));
        } else if later().all(|each| self.is_zero_scalar(each))
            && (self.class_of(first) == GPR || self.folds_load(first, 1))
        {
            return self.with_zeros_above(first, if is_narrow { 4 } else { 8 });
        } else if later().all(|each| self.is_inserted_directly(each)) {
            let defined = (1..).zip(later()).filter(|&(_, each)| !body.is_undefined(each));
            let start = self.low_lane(first);
            return defined.fold(start, |old, (lane, scalar)| self.put_lane(old, scalar, lane));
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

    /// The register of which `value` is the half that `operation` takes.
    fn whole_of(&self, value: Value, operation: &CustomOp) -> Option<Value> {
        let inner = self.body.matches(value, Op::Bitcast).map_or(value, |[inner]| inner);
        self.body.as_custom(inner).filter(|each| each.id == operation.id).map(|_| self.body.operand(inner, 0))
    }

    pub(super) fn high_half(&mut self, whole: Value) -> Reg {
        if self.folds_load(whole, 1) {
            let address = self.address(whole).plus(16);
            return self.load_from(address, 16, XMM);
        }
        let reg = self.reg(whole);
        self.put(X::Vextractf128.with(reg).imm(1))
    }

    pub(super) fn join(&mut self, [low, high]: [Value; 2]) -> Reg {
        if self.body.is_undefined(high) {
            return self.reg(low);
        }
        let form = match (self.whole_of(low, &HIGH_HALF), self.whole_of(high, &HIGH_HALF)) {
            (None, _) if self.is_zero(high) => {
                let form = Form::from(X::Movups).vex_if(true);
                form.on(self.place_for(&form, low))
            }
            (Some(one), Some(other)) if one == other && self.subtarget.has(AVX2) => {
                X::Vpermq.imm(0xee).on(self.reg(one))
            }
            (Some(one), Some(other)) => X::Vperm2f128.with(self.reg(one)).imm(0x31).on(self.reg(other)),
            (Some(one), None) => X::Vperm2f128.with(self.reg(one)).imm(0x21).on(self.reg(high)),
            (None, Some(other)) => X::Blendps.with(self.reg(low)).imm(0xf0).on(self.reg(other)).long_if(true),
            (None, None) => {
                let form = X::Vinsertf128.with(self.reg(low)).imm(1);
                form.on(self.place_for(&form, high))
            }
        };
        self.put(form)
    }
}
