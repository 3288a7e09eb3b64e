//! 32-bit integers and pointers.

use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Op, Type, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::operands::{ZERO, word};
use crate::instructions::{Field, I, family, is_literal};
use crate::processors::{ADD_WITHOUT_CARRY, BYTE_PERMUTE, FUSED_INTEGER, LONG_LITERALS, SCALAR_MUL_HIGH};

impl Gcn<'_> {
    /// A binary operation on words, by one instruction.
    pub fn word_op(&mut self, op: Op, is_vector: bool, left: Operand, right: Operand) -> Reg {
        let is_long = |value: i64| is_literal(self.chip, word(value), Field::B32);
        if let (Op::Add, Operand::Imm(value)) = (op, right)
            && is_long(value)
            && !is_long(-value)
        {
            return self.word_op(Op::Sub, is_vector, left, word(-value));
        }
        let pair = match op {
            Op::Add | Op::PtrAdd => {
                [I::s_add_i32, if self.chip.has(ADD_WITHOUT_CARRY) { I::v_add_u32 } else { I::v_add_co_u32 }]
            }
            Op::Sub => {
                [I::s_sub_i32, if self.chip.has(ADD_WITHOUT_CARRY) { I::v_sub_u32 } else { I::v_sub_co_u32 }]
            }
            Op::Mul => [I::s_mul_i32, I::v_mul_lo_u32],
            Op::MulHiU if !self.chip.has(SCALAR_MUL_HIGH) => {
                return self.valu(I::v_mul_hi_u32, &[left, right]);
            }
            Op::MulHiS if !self.chip.has(SCALAR_MUL_HIGH) => {
                return self.valu(I::v_mul_hi_i32, &[left, right]);
            }
            Op::MulHiU => [I::s_mul_hi_u32, I::v_mul_hi_u32],
            Op::MulHiS => [I::s_mul_hi_i32, I::v_mul_hi_i32],
            Op::Xor if right == word(-1) => {
                return self.alu(is_vector, [I::s_not_b32, I::v_not_b32], &[left]);
            }
            Op::And => [I::s_and_b32, I::v_and_b32],
            Op::Or => [I::s_or_b32, I::v_or_b32],
            Op::Xor => [I::s_xor_b32, I::v_xor_b32],
            Op::Shl => [I::s_lshl_b32, I::v_lshlrev_b32],
            Op::LShr => [I::s_lshr_b32, I::v_lshrrev_b32],
            Op::AShr => [I::s_ashr_i32, I::v_ashrrev_i32],
            Op::SMin => [I::s_min_i32, I::v_min_i32],
            Op::SMax => [I::s_max_i32, I::v_max_i32],
            Op::UMin => [I::s_min_u32, I::v_min_u32],
            Op::UMax => [I::s_max_u32, I::v_max_u32],
            _ => unreachable!("`{}` is no operation on two words", op.name()),
        };
        let is_reversed = is_vector && matches!(op, Op::Shl | Op::LShr | Op::AShr);
        self.alu(is_vector, pair, &if is_reversed { [right, left] } else { [left, right] })
    }

    pub fn bit_field(
        &mut self,
        is_vector: bool,
        is_signed: bool,
        source: Operand,
        start: i64,
        bits: i64,
    ) -> Reg {
        match (is_vector, is_signed, start, bits) {
            _ if start + bits >= 32 => {
                self.word_op(if is_signed { Op::AShr } else { Op::LShr }, is_vector, source, start.into())
            }
            (_, false, 0, _) => self.word_op(Op::And, is_vector, source, word((1 << bits) - 1)),
            (false, true, 0, 8) => self.salu(I::s_sext_i32_i8, &[source]),
            (false, true, 0, 16) => self.salu(I::s_sext_i32_i16, &[source]),
            (false, ..) => self.salu(family::SCALAR_FIELD.of(is_signed), &[source, word(start | bits << 16)]),
            _ => self.valu(family::VECTOR_FIELD.of(is_signed), &[source, start.into(), bits.into()]),
        }
    }

    /// Shifts look only at the low bits of their count.
    pub fn shift_count(&mut self, count: Value, bits: i64) -> Operand {
        let masked = self
            .body
            .matches(count, Op::And)
            .filter(|&[_, mask]| self.constant(mask).is_some_and(|mask| !mask & (bits - 1) == 0));
        let count = masked.map_or(count, |[inner, _]| inner);
        let source = if self.width_of(count) == 2 { self.half(count, 0) } else { self.source(count) };
        source.imm().map_or(source, |known| (known & (bits - 1)).into())
    }

    pub fn select_word(&mut self, value: Value) -> Option<Reg> {
        let (body, op, is_vector) = (self.body, self.body.op(value), self.runs_on_vector(value));
        let first = body.operand(value, 0);
        Some(match op {
            Op::Trunc => {
                let low = self.half(first, 0);
                low.as_use().unwrap_or_else(|| self.in_bank(low, 1, is_vector))
            }
            Op::ZExt | Op::SExt if body.ty(first) == Type::I1 => {
                self.choose(first, is_vector, 1, word(if op == Op::ZExt { 1 } else { -1 }), ZERO)
            }
            Op::SExtInReg => {
                let bits = self.constant(body.operand(value, 1))?;
                let (inner, start) =
                    self.shifted_right(first).filter(|each| each.1 + bits <= 32).unwrap_or((first, 0));
                let source = self.source(inner);
                self.bit_field(is_vector, true, source, start, bits)
            }
            Op::Abs => {
                let source = self.source(first);
                if !is_vector {
                    return Some(self.salu(I::s_abs_i32, &[source]));
                }
                let negated = self.word_op(Op::Sub, true, ZERO, source);
                self.valu(I::v_max_i32, &[source, negated.into()])
            }
            Op::Ctpop | Op::Ctlz | Op::Cttz | Op::BitReverse | Op::Bswap => {
                let source = self.source(first);
                let result = self.count_bits(op, is_vector, source);
                let needs_zero =
                    matches!(op, Op::Ctlz | Op::Cttz) && self.constant(body.operand(value, 1)) == Some(0);
                if needs_zero { self.word_op(Op::UMin, is_vector, result.into(), 32.into()) } else { result }
            }
            Op::Fshl | Op::Fshr => self.select_funnel(value),
            Op::Add
            | Op::PtrAdd
            | Op::Sub
            | Op::Mul
            | Op::MulHiU
            | Op::MulHiS
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Shl
            | Op::LShr
            | Op::AShr
            | Op::SMin
            | Op::SMax
            | Op::UMin
            | Op::UMax => {
                let second = body.operand(value, 1);
                let op = if op == Op::PtrAdd { Op::Add } else { op };
                if let Some(fused) = self.fuse(op, is_vector, first, second) {
                    return Some(fused);
                }
                let right = if matches!(op, Op::Shl | Op::LShr | Op::AShr) {
                    self.shift_count(second, 32)
                } else {
                    self.source(second)
                };
                let left = self.source(first);
                self.word_op(op, is_vector, left, right)
            }
            _ => return None,
        })
    }

    /// The searches give -1 for zero.
    pub fn count_bits(&mut self, op: Op, is_vector: bool, source: Operand) -> Reg {
        match op {
            Op::Ctpop if is_vector => self.valu(I::v_bcnt_u32_b32, &[source, ZERO]),
            Op::Ctpop => self.salu(I::s_bcnt1_i32_b32, &[source]),
            Op::Ctlz => self.alu(is_vector, [I::s_flbit_i32_b32, I::v_ffbh_u32], &[source]),
            Op::Cttz => self.alu(is_vector, [I::s_ff1_i32_b32, I::v_ffbl_b32], &[source]),
            Op::BitReverse => self.alu(is_vector, [I::s_brev_b32, I::v_bfrev_b32], &[source]),
            _ if !self.chip.has(BYTE_PERMUTE) => {
                let [even, odd] =
                    [24, 8].map(|by| self.valu(I::v_alignbit_b32, &[source, source, by.into()]).into());
                self.valu(I::v_bfi_b32, &[0x00ff_00ff.into(), even, odd])
            }
            _ => self.valu(I::v_perm_b32, &[ZERO, source, 0x0001_0203.into()]),
        }
    }

    fn select_funnel(&mut self, value: Value) -> Reg {
        let ([high, low, count], is_left) = (self.body.args(value), self.body.op(value) == Op::Fshl);
        let (is_rotate, is_vector) = (high == low, self.runs_on_vector(value));
        let ([mut high, mut low], mut count) = (self.sources([high, low]), self.shift_count(count, 32));
        match count {
            Operand::Imm(0) => return self.in_bank(if is_left { high } else { low }, 1, is_vector),
            Operand::Imm(by) if is_left => count = (32 - by).into(),
            _ if is_left && is_rotate => {
                count = self.word_op(Op::Sub, self.is_vector(count), ZERO, count).into()
            }
            _ if is_left => {
                // One place to the right first, so that a count of 0 becomes 31 more, not 32.
                low = self.funnel_right(is_vector, high, low, 1.into()).into();
                high = self.word_op(Op::LShr, self.is_vector(high), high, 1.into()).into();
                count = self.word_op(Op::Xor, self.is_vector(count), count, word(-1)).into();
            }
            _ => {}
        }
        self.funnel_right(is_vector, high, low, count)
    }

    pub fn funnel_right(&mut self, is_vector: bool, high: Operand, low: Operand, count: Operand) -> Reg {
        if is_vector {
            return self.valu(I::v_alignbit_b32, &[high, low, count]);
        }
        let count =
            if count.imm().is_some() { count } else { self.salu(I::s_and_b32, &[count, 31.into()]).into() };
        let both = self.tuple(&[low, high], false);
        self.salu(I::s_lshr_b64, &[both.into(), count]).low()
    }

    /// The bytes of two words that a constant selects.
    pub fn select_permutation(&mut self, value: Value) -> Reg {
        let [high, low, selector] = self.sources(self.body.args(value));
        match selector.imm().and_then(family::scalar_packing).filter(|_| !self.runs_on_vector(value)) {
            Some(id) => self.salu(id, &[low, high]),
            None if selector == word(0x0504_0302) => self.valu(I::v_alignbit_b32, &[high, low, 16.into()]),
            None => self.valu(I::v_perm_b32, &[high, low, selector]),
        }
    }

    /// The source and the count of a right shift by a constant, in the same bank.
    pub fn shifted_right(&self, value: Value) -> Option<(Value, i64)> {
        let [inner, by] = self.body.matches(value, Op::LShr).or(self.body.matches(value, Op::AShr))?;
        Some((inner, self.constant(by).filter(|by| (0..32).contains(by))?))
    }

    fn three(&mut self, id: I, values: [Value; 3]) -> Option<Reg> {
        // A literal would need a move of its own, and so save nothing, unless many instructions share that.
        const SHARED: u32 = 16;
        let needs_move = |&&each: &&Value| {
            self.is_literal(each) && (self.chip.has(LONG_LITERALS) || self.body.use_count(each) < SHARED)
        };
        if !matches!(id, I::v_bfi_b32 | I::v_med3_i32 | I::v_med3_u32)
            && values.iter().filter(needs_move).count() > usize::from(self.chip.has(LONG_LITERALS))
        {
            return None;
        }
        let sources = self.sources(values);
        Some(self.valu(id, &sources))
    }

    /// Whether a multiplication of the low 24 bits must be signed; `None` if neither kind will do.
    fn fits_24(&self, [left, right]: [Value; 2]) -> Option<bool> {
        let is_unsigned = self.unsigned_bits(left).max(self.unsigned_bits(right)) <= 24;
        (is_unsigned || self.signed_bits(left).max(self.signed_bits(right)) <= 24).then_some(!is_unsigned)
    }

    /// A simpler value with the same low 24 bits.
    fn low_24(&self, value: Value) -> Value {
        let with_constant = |value: Value, op: Op| {
            self.body.matches(value, op).and_then(|[inner, bits]| Some((inner, self.constant(bits)?)))
        };
        let unshifted = self
            .shifted_right(value)
            .and_then(|(raised, by)| with_constant(raised, Op::Shl).filter(|each| each.1 == by && by <= 8));
        let unmasked = with_constant(value, Op::And).filter(|each| !each.1 & 0xff_ffff == 0);
        let unextended = with_constant(value, Op::SExtInReg).filter(|each| each.1 >= 24);
        unshifted.or(unmasked).or(unextended).map_or(value, |each| each.0)
    }

    /// An instruction that does the work of an operand too.
    fn fuse(&mut self, op: Op, is_vector: bool, left: Value, right: Value) -> Option<Reg> {
        if op == Op::And
            && let Some(mask) = self.constant(right).filter(|mask| *mask > 0 && (mask + 1) & mask == 0)
            && let Some((inner, start)) =
                self.shifted_right(left).filter(|each| each.1 + i64::from(mask.count_ones()) < 32)
        {
            let source = self.source(inner);
            return Some(self.bit_field(is_vector, false, source, start, mask.count_ones().into()));
        }
        if matches!(op, Op::AShr | Op::LShr)
            && let Some([inner, up]) = self.fold(left, Op::Shl)
            && let Some((up, down)) = self
                .constant(up)
                .zip(self.constant(right))
                .filter(|(up, down)| (1..=*down).contains(up) && *down < 32)
        {
            let source = self.source(inner);
            return Some(self.bit_field(is_vector, op == Op::AShr, source, down - up, 32 - down));
        }
        if op == Op::Add && self.constant(left) == Some(0) {
            return Some(self.reg(right));
        }
        if is_vector && op == Op::Mul {
            let id = family::PRODUCT_24.of(self.fits_24([left, right])?);
            let sources = self.sources([left, right].map(|each| self.low_24(each)));
            return Some(self.valu(id, &sources));
        }
        let orders = [(left, right), (right, left)];
        let orders = &orders[..if op.is_commutative() { 2 } else { 1 }];
        orders.iter().find_map(|&(inner, other)| match () {
            () if !self.is_foldable(inner) => None,
            () if is_vector => self.fuse_vector(op, inner, other),
            () => {
                let id = [(Op::And, I::s_andn2_b32), (Op::Or, I::s_orn2_b32)]
                    .into_iter()
                    .find(|each| each.0 == op)?
                    .1;
                let sources = self.sources([other, self.as_not(inner)?]);
                Some(self.salu(id, &sources))
            }
        })
    }

    fn fuse_vector(&mut self, op: Op, inner: Value, other: Value) -> Option<Reg> {
        let (body, inner_op) = (self.body, self.body.op(inner));
        if !self.runs_on_vector(inner) {
            return None;
        }
        if let (Op::Add, Op::ZExt | Op::SExt) = (op, inner_op) {
            return Some(self.add_condition(inner, other));
        }
        if (op, inner_op) == (Op::Add, Op::Ctpop) {
            let sources = self.sources([body.operand(inner, 0), other]);
            return Some(self.valu(I::v_bcnt_u32_b32, &sources));
        }
        if body.operand_count(inner) != 2 {
            return None;
        }
        let [a, b] = body.args(inner);
        let id = match (op, inner_op) {
            (Op::Add, Op::Mul) => {
                let id = family::MAD_24.of(self.fits_24([a, b])?);
                return self.three(id, [self.low_24(a), self.low_24(b), other]);
            }
            (Op::Or | Op::Xor, Op::And) if let Some(operands) = self.as_bit_select(op, [a, b], other) => {
                return self.three(I::v_bfi_b32, operands);
            }
            (Op::And, Op::Xor) if self.as_not(inner).is_some() && !self.is_literal(other) => {
                let [inverted, other] = self.sources([a, other]);
                return Some(self.valu(I::v_bfi_b32, &[inverted, ZERO, other]));
            }
            (Op::SMin, Op::SMax) | (Op::SMax, Op::SMin) | (Op::UMin, Op::UMax) | (Op::UMax, Op::UMin) => {
                let (inner_bound, outer_bound) = (self.constant(b)?, self.constant(other)?);
                let (low, high) = if matches!(op, Op::SMin | Op::UMin) {
                    (inner_bound, outer_bound)
                } else {
                    (outer_bound, inner_bound)
                };
                let is_signed = matches!(op, Op::SMin | Op::SMax);
                let is_ordered = if is_signed { low <= high } else { low as u32 <= high as u32 };
                is_ordered.then_some(family::MEDIAN.of(is_signed))?
            }
            (Op::SMin, Op::SMin) => I::v_min3_i32,
            (Op::SMax, Op::SMax) => I::v_max3_i32,
            (Op::UMin, Op::UMin) => I::v_min3_u32,
            (Op::UMax, Op::UMax) => I::v_max3_u32,
            _ if !self.chip.has(FUSED_INTEGER) => return None,
            (Op::Add, Op::Add) => I::v_add3_u32,
            (Op::Add, Op::Shl) => I::v_lshl_add_u32,
            (Op::Add, Op::Xor) => I::v_xad_u32,
            (Op::Shl, Op::Add) => I::v_add_lshl_u32,
            (Op::Or, Op::Shl) => I::v_lshl_or_b32,
            (Op::Or, Op::And) => I::v_and_or_b32,
            (Op::Or, Op::Or) => I::v_or3_b32,
            (Op::Xor, Op::Xor) if I::v_xor3_b32.is_on(self.chip) => I::v_xor3_b32,
            _ => return None,
        };
        self.three(id, [a, b, other])
    }

    /// Adds a condition as a carry.
    fn add_condition(&mut self, extension: Value, other: Value) -> Reg {
        let (mask, other) = (self.mask(self.body.operand(extension, 0)), self.source(other));
        let id = if self.body.op(extension) == Op::ZExt { I::v_addc_co_u32 } else { I::v_subb_co_u32 };
        self.valu(id, &[other, ZERO, mask])
    }

    /// (mask, ones, zeros), where `(a & b) op other` takes the bits of one value under a mask and the rest from another.
    pub fn as_bit_select(&self, op: Op, [a, b]: [Value; 2], other: Value) -> Option<[Value; 3]> {
        [(a, b), (b, a)].into_iter().find_map(|(kept, mask)| {
            if let Some([x, y]) = self.body.matches(kept, Op::Xor).filter(|_| op == Op::Xor) {
                return [(x, y), (y, x)]
                    .into_iter()
                    .find(|each| each.1 == other)
                    .map(|(ones, zeros)| [mask, ones, zeros]);
            }
            let [x, y] = self.fold_vector(other, Op::And)?;
            let is_inverse = |each: Value| {
                self.as_not(each) == Some(mask)
                    || self.constant(each).zip(self.constant(mask)).is_some_and(|(one, other)| one == !other)
            };
            [(x, y), (y, x)].into_iter().find(|each| is_inverse(each.1)).map(|(zeros, _)| [mask, kept, zeros])
        })
    }
}
