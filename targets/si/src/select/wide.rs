//! 64-bit integers and pointers, mostly as two words. A half that is known, or is some other word, costs nothing.

use xllc_backend::machine::{Opcode, Operand, Reg};
use xllc_ir::{Op, Type, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::operands::{ZERO, word};
use crate::instructions::{Field, I, family};
use crate::processors::{FUSED_INTEGER, MAD_64, SHIFT_COUNT_BUG};
use crate::registers::class;

type Halves = [Operand; 2];

impl Gcn<'_> {
    fn known_half(&self, value: Value, index: u16) -> Option<i64> {
        if let Some(bits) = self.constant(value) {
            return word(bits >> (32 * index)).imm();
        }
        let known = self.banks.known(value);
        let [zeros, ones] = [known.zeros, known.ones].map(|bits| (bits >> (32 * index)) as i32);
        (zeros | ones == -1).then_some(ones.into())
    }

    /// The low (0) or the high (1) word of a 64-bit value.
    pub fn half(&mut self, mut value: Value, mut index: u16) -> Operand {
        const REACH: usize = 8;
        let body = self.body;
        for _ in 0..REACH {
            if let Some(bits) = self.known_half(value, index) {
                return bits.into();
            }
            let operand = |at: usize| body.operand(value, at);
            let is_by_word = || body.as_bits(operand(1)) == Some(32);
            (value, index) = match (body.op(value), index) {
                (Op::Pair, _) => return self.source(operand(index.into())),
                (Op::ZExt | Op::SExt, 0) if body.ty(operand(0)) == Type::I32 => {
                    return self.source(operand(0));
                }
                (Op::Bitcast | Op::PtrToInt | Op::IntToPtr, _) => (operand(0), index),
                (Op::SExtInReg, 0) if is_by_word() => (operand(0), 0),
                (Op::Shl, 1) if is_by_word() => (operand(0), 0),
                (Op::LShr | Op::AShr, 0) if is_by_word() => (operand(0), 1),
                (op @ (Op::And | Op::Or | Op::Xor), _) => {
                    let neutral = Some(if op == Op::And { -1 } else { 0 });
                    match (0..2).find(|&at| self.known_half(operand(at), index) == neutral) {
                        Some(at) => (operand(1 - at), index),
                        None => break,
                    }
                }
                _ => break,
            };
        }
        self.known_half(value, index).map_or_else(|| self.reg(value).slice(index, 1).into(), Operand::Imm)
    }

    pub fn halves(&mut self, value: Value) -> Halves {
        [0, 1].map(|index| self.half(value, index))
    }

    pub fn add_halves(&mut self, subtracts: bool, is_vector: bool, left: Halves, right: Halves) -> Reg {
        if right[0] == ZERO || left[0] == ZERO && !subtracts {
            let high = self.half_op(if subtracts { Op::Sub } else { Op::Add }, left[1], right[1]);
            return self.tuple(&[if right[0] == ZERO { left[0] } else { right[0] }, high], is_vector);
        }
        if !is_vector {
            let mut sources = [left[0], right[0], left[1], right[1]];
            sources.chunks_mut(2).for_each(|pair| self.limit_literals(&[Field::B32; 2], pair));
            return self.emit(if subtracts { I::sub_b64 } else { I::add_b64 }, &sources);
        }
        let [first, second] =
            if subtracts { [I::v_sub_co_u32, I::v_subb_co_u32] } else { [I::v_add_co_u32, I::v_addc_co_u32] };
        let [low, carry] = self.valu_with(first, &[left[0], right[0]], 0);
        let high = self.valu(second, &[left[1], right[1], carry.into()]);
        self.tuple(&[low.into(), high.into()], true)
    }

    /// An operation on words, folded if it can be, on the unit that its sources need.
    fn half_op(&mut self, op: Op, left: Operand, right: Operand) -> Operand {
        let (left, right) =
            if op.is_commutative() && left.imm().is_some() { (right, left) } else { (left, right) };
        match (op, right.imm()) {
            (Op::And | Op::Mul | Op::MulHiU, Some(0)) | (Op::Or, Some(-1)) => right,
            (_, Some(0)) | (Op::And, Some(-1)) | (Op::Mul, Some(1)) => left,
            _ => self.word_op(op, self.is_vector(left) || self.is_vector(right), left, right).into(),
        }
    }

    pub fn select_wide(&mut self, value: Value) -> Option<Reg> {
        let (body, op, is_vector) = (self.body, self.body.op(value), self.runs_on_vector(value));
        let first = body.operand(value, 0);
        let second = || body.operand(value, 1);
        let is_narrow = self.unsigned_bits(value) <= 32;
        let halves: Halves = match op {
            Op::Pair => self.sources([first, second()]),
            Op::ZExt | Op::SExt if body.ty(first) == Type::I1 => {
                let low =
                    self.choose(first, is_vector, 1, word(if op == Op::ZExt { 1 } else { -1 }), ZERO).into();
                [low, if op == Op::ZExt { ZERO } else { low }]
            }
            Op::ZExt | Op::SExt => {
                let low = self.source(first);
                [low, if is_narrow { ZERO } else { self.half_op(Op::AShr, low, 31.into()) }]
            }
            Op::SExtInReg => {
                let (bits, [low, high]) = (self.constant(second())?, self.halves(first));
                let top = if bits > 32 { high } else { low };
                let top = if bits % 32 == 0 {
                    top
                } else {
                    self.bit_field(is_vector, true, top, 0, bits % 32).into()
                };
                if bits > 32 { [low, top] } else { [top, self.half_op(Op::AShr, top, 31.into())] }
            }
            Op::And | Op::Or | Op::Xor if !is_vector && self.is_whole(first) && self.is_whole(second()) => {
                let id = [(Op::And, I::s_and_b64), (Op::Or, I::s_or_b64), (Op::Xor, I::s_xor_b64)]
                    .into_iter()
                    .find(|each| each.0 == op)?
                    .1;
                let sources = self.sources([first, second()]);
                return Some(self.salu(id, &sources));
            }
            Op::And | Op::Or | Op::Xor => self.wide_logic(value),
            Op::Add | Op::PtrAdd | Op::Mul if is_narrow => {
                let [left, right] = [first, second()].map(|each| self.half(each, 0));
                let is_short = op == Op::Mul
                    && is_vector
                    && self.unsigned_bits(first).max(self.unsigned_bits(second())) <= 24;
                [
                    if is_short {
                        self.valu(I::v_mul_u32_u24, &[left, right]).into()
                    } else {
                        self.half_op(if op == Op::Mul { op } else { Op::Add }, left, right)
                    },
                    ZERO,
                ]
            }
            Op::Add | Op::PtrAdd | Op::Sub => {
                if let Some(fused) = self
                    .multiply_add(value)
                    .or_else(|| self.add_whole(value))
                    .or_else(|| self.add_scaled(value))
                {
                    return Some(fused);
                }
                let [left, right] = [first, second()].map(|each| self.halves(each));
                return Some(self.add_halves(op == Op::Sub, is_vector, left, right));
            }
            Op::Mul if !is_vector && I::s_mul_u64.is_on(self.chip) && !self.is_literal(second()) => {
                let sources = self.sources([first, second()]);
                return Some(self.salu(I::s_mul_u64, &sources));
            }
            Op::Mul => return Some(self.multiply(is_vector, first, second(), None)),
            Op::Shl | Op::LShr | Op::AShr => return Some(self.wide_shift(value)),
            Op::Ctpop | Op::Ctlz | Op::Cttz => [self.count_wide(value).into(), ZERO],
            _ => return None,
        };
        Some(self.tuple(&halves, is_vector))
    }

    /// Whether nothing is gained by taking a value apart.
    fn is_whole(&self, value: Value) -> bool {
        match self.constant(value) {
            Some(bits) => (-16..=64).contains(&bits),
            None => (0..2).all(|index| self.known_half(value, index).is_none()),
        }
    }

    fn wide_logic(&mut self, value: Value) -> Halves {
        let (op, [left, right]) = (self.body.op(value), self.body.args(value));
        let as_select =
            |(inner, other): (Value, Value)| self.as_bit_select(op, self.fold_vector(inner, Op::And)?, other);
        let selected =
            [(left, right), (right, left)].into_iter().filter(|_| op != Op::And).find_map(as_select);
        let and_not = |(inner, other): (Value, Value)| {
            let is_fused = op == Op::And
                && self.fold_vector::<2>(inner, Op::Xor).is_some()
                && self.constant(other).is_none();
            self.as_not(inner).filter(|_| is_fused).map(|inverted| [inverted, other])
        };
        if let Some(pair) = [(left, right), (right, left)].into_iter().find_map(and_not) {
            return [0, 1].map(|index| {
                let [inverted, other] = pair.map(|each| self.half(each, index));
                self.valu(I::v_bfi_b32, &[inverted, ZERO, other]).into()
            });
        }
        [0, 1].map(|index| {
            match (
                self.known_half(value, index),
                selected.filter(|operands| self.constant(operands[0]).is_none()),
            ) {
                (Some(bits), _) => bits.into(),
                (_, Some(operands)) => {
                    let sources = operands.map(|each| self.half(each, index));
                    self.valu(I::v_bfi_b32, &sources).into()
                }
                _ => {
                    let [left, right] = [left, right].map(|each| self.half(each, index));
                    self.half_op(op, left, right)
                }
            }
        })
    }

    /// A sum or a difference by one instruction, where the processor has one.
    fn add_whole(&mut self, sum: Value) -> Option<Reg> {
        let (values, is_vector) = (self.body.args::<2>(sum), self.runs_on_vector(sum));
        let id = match (is_vector, self.body.op(sum) == Op::Sub) {
            (true, false) => I::v_lshl_add_u64,
            (true, true) => return None,
            (false, false) => I::s_add_nc_u64,
            (false, true) => I::s_sub_nc_u64,
        };
        if !id.is_on(self.chip) || values.iter().any(|&each| self.known_half(each, 0) == Some(0)) {
            return None;
        }
        if !is_vector {
            let sources = values.iter().all(|&each| self.is_whole(each)).then(|| self.sources(values))?;
            return Some(self.salu(id, &sources));
        }
        let shifted = |at: usize| {
            Some((
                self.fold_constant(values[at], Op::Shl)
                    .filter(|each| (0..=4).contains(&each.1) && self.runs_on_vector(each.0))?,
                values[1 - at],
            ))
        };
        let ((scaled, by), other) = (0..2).find_map(shifted).unwrap_or(((values[0], 0), values[1]));
        let [scaled, other] = self.sources([scaled, other]);
        Some(self.valu(id, &[scaled, by.into(), other]))
    }

    /// A scaled 32-bit index and a base, by one multiplication that takes as long as the two shifts and two sums.
    fn add_scaled(&mut self, sum: Value) -> Option<Reg> {
        let [base, scaled] = self.body.matches(sum, Op::PtrAdd).filter(|_| self.chip.has(MAD_64))?;
        let (index, by) = self.fold_constant(scaled, Op::Shl).filter(|&(index, by)| {
            (1..=6).contains(&by) && self.runs_on_vector(index) && self.is_extension(index)
        })?;
        let sources = [self.half(index, 0), (1 << by).into(), self.source(base)];
        Some(self.valu(family::WIDE_MAD.of(self.unsigned_bits(index) > 32), &sources))
    }

    fn multiply_add(&mut self, sum: Value) -> Option<Reg> {
        let [left, right] = self.body.args(sum);
        let is_possible = self.chip.has(MAD_64) && self.body.op(sum) != Op::Sub;
        let mut orders = [(left, right), (right, left)].into_iter().filter(|_| is_possible);
        let ([a, b], addend) =
            orders.find_map(|(product, addend)| Some((self.fold_vector(product, Op::Mul)?, addend)))?;
        Some(self.multiply(true, a, b, Some(addend)))
    }

    /// Only `v_mad_u64_u32` takes an addend.
    fn multiply(&mut self, is_vector: bool, left: Value, right: Value, addend: Option<Value>) -> Reg {
        let unsigned_bits = self.unsigned_bits(left).max(self.unsigned_bits(right));
        let is_signed = unsigned_bits > 32 && self.signed_bits(left).max(self.signed_bits(right)) <= 32;
        let [[a, a_high], [b, b_high]] =
            [left, right].map(|each| if is_signed { [self.half(each, 0), ZERO] } else { self.halves(each) });
        let [low, mut high]: Halves = if is_vector && addend.is_none() && unsigned_bits <= 24 {
            [I::v_mul_u32_u24, I::v_mul_hi_u32_u24].map(|id| self.valu(id, &[a, b]).into())
        } else if is_vector && self.chip.has(MAD_64) {
            let addend = addend.map_or(ZERO, |addend| self.source(addend));
            let product = self.valu(family::WIDE_MAD.of(is_signed), &[a, b, addend]);
            [product.low().into(), product.high().into()]
        } else {
            [
                self.half_op(Op::Mul, a, b),
                if is_signed {
                    self.word_op(Op::MulHiS, is_vector, a, b).into()
                } else {
                    self.half_op(Op::MulHiU, a, b)
                },
            ]
        };
        if !is_vector && self.is_vector(high) {
            high = self.in_scalar(high, 1).into();
        }
        let crosses = [(a, b_high), (a_high, b)].map(|(one, other)| self.half_op(Op::Mul, one, other));
        if is_vector && self.chip.has(FUSED_INTEGER) && !crosses.contains(&ZERO) {
            high = self.valu(I::v_add3_u32, &[high, crosses[0], crosses[1]]).into();
        } else {
            high = crosses.into_iter().fold(high, |sum, cross| self.half_op(Op::Add, sum, cross));
        }
        self.tuple(&[low, high], is_vector)
    }

    fn wide_shift(&mut self, value: Value) -> Reg {
        let (op, [first, count], is_vector) =
            (self.body.op(value), self.body.args(value), self.runs_on_vector(value));
        let count = self.shift_count(count, 64);
        let is_narrow = self.unsigned_bits(if op == Op::Shl { value } else { first }) <= 32;
        let halves = match (op, count) {
            (Op::Shl, Operand::Imm(by @ 32..)) => {
                let low = self.half(first, 0);
                [ZERO, self.half_op(op, low, (by - 32).into())]
            }
            (_, Operand::Imm(by @ 32..)) => {
                let high = self.half(first, 1);
                [
                    self.half_op(op, high, (by - 32).into()),
                    if op == Op::AShr { self.half_op(op, high, 31.into()) } else { ZERO },
                ]
            }
            (_, Operand::Imm(_)) if is_narrow => {
                let low = self.half(first, 0);
                [self.half_op(if op == Op::Shl { op } else { Op::LShr }, low, count), ZERO]
            }
            // Two plain shifts need neither a pair nor the upper word of an extension.
            (Op::Shl, Operand::Imm(by @ 1..)) if is_vector && self.is_extension(first) => {
                let (low, down) =
                    (self.half(first, 0), if self.unsigned_bits(first) <= 32 { Op::LShr } else { Op::AShr });
                let high = self.half_op(down, low, (32 - by).into());
                [self.half_op(op, low, count), high]
            }
            _ => {
                let [scalar, plain, reversed] = match op {
                    Op::Shl => [I::s_lshl_b64, I::v_lshl_b64, I::v_lshlrev_b64],
                    Op::LShr => [I::s_lshr_b64, I::v_lshr_b64, I::v_lshrrev_b64],
                    _ => [I::s_ashr_i64, I::v_ashr_i64, I::v_ashrrev_i64],
                };
                let source = self.source(first);
                return if is_vector && reversed.is_on(self.chip) {
                    let is_at_risk = self.chip.has(SHIFT_COUNT_BUG) && self.is_vector(count);
                    let count = if is_at_risk {
                        self.emit_def(Opcode::COLLECT, class(true, 2), &[count, Operand::Undef]).into()
                    } else {
                        count
                    };
                    self.valu(reversed, &[count, source])
                } else {
                    self.alu(is_vector, [scalar, plain], &[source, count])
                };
            }
        };
        self.tuple(&halves, is_vector)
    }

    fn is_extension(&self, value: Value) -> bool {
        self.unsigned_bits(value) <= 32 || self.signed_bits(value) <= 32
    }

    fn count_wide(&mut self, value: Value) -> Reg {
        let (op, first) = (self.body.op(value), self.body.operand(value, 0));
        let needs_zero = op != Op::Ctpop && self.constant(self.body.operand(value, 1)) == Some(0);
        if !self.runs_on_vector(value) {
            let id = [(Op::Ctlz, I::s_flbit_i32_b64), (Op::Cttz, I::s_ff1_i32_b64)]
                .into_iter()
                .find(|each| each.0 == op);
            let source = self.source(first);
            let count = self.salu(id.map_or(I::s_bcnt1_i32_b64, |each| each.1), &[source]);
            return if needs_zero { self.salu(I::s_min_u32, &[count.into(), 64.into()]) } else { count };
        }
        let [low, high] = self.halves(first);
        let (near, far) = if op == Op::Ctlz { (high, low) } else { (low, high) };
        let near = self.count_bits(op, true, near).into();
        if op == Op::Ctpop {
            return self.valu(I::v_bcnt_u32_b32, &[far, near]);
        }
        // An `or` adds 32 to a count, and leaves -1 as it is.
        let far = self.count_bits(op, true, far).into();
        let far = self.valu(I::v_or_b32, &[32.into(), far]).into();
        if needs_zero {
            self.valu(I::v_min3_u32, &[near, far, 64.into()])
        } else {
            self.valu(I::v_min_u32, &[near, far])
        }
    }
}
