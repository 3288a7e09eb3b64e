//! `float` and `double`, in the low lane of a vector register, and the constants of all that lives there.

use xllc_backend::emit::{Image, Piece};
use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Flags, FloatPredicate, IntPredicate, Op, Type, Value};
use xllc_isel::select::Selector;

use super::{X86Selector, is_long};
use crate::instructions::families::{self, Fused};
use crate::instructions::{Address, Form, Size, X};
use crate::processors::{AVX2, FMA};
use crate::registers::XMM;

/// The predicates of `cmpps` and its kin, by number. SSE has the first eight.
const PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True]
};

/// The immediate for a predicate, and whether the operands change places.
pub fn compare_immediate(predicate: FloatPredicate, has_avx: bool) -> Option<(i64, bool)> {
    let number = |wanted, count: usize| {
        PREDICATES[..count].iter().position(|&each| each == wanted).map(|number| number as i64)
    };
    let direct = |count: usize| number(predicate, count).map(|number| (number, false));
    direct(8)
        .or_else(|| Some((number(predicate.swapped(), 8)?, true)))
        .or_else(|| direct(16).filter(|_| has_avx))
}

/// The immediate of `roundps` and its kin.
pub fn rounding_immediate(op: Op) -> Option<i64> {
    const QUIET: i64 = 8;
    const AS_SET: i64 = 4;
    Some(match op {
        Op::RoundEven => QUIET,
        Op::Floor => QUIET | 1,
        Op::Ceil => QUIET | 2,
        Op::FTrunc => QUIET | 3,
        Op::NearbyInt => QUIET | AS_SET,
        Op::Rint => AS_SET,
        _ => return None,
    })
}

/// The bytes of a register.
type Bytes = [u8; 32];

impl X86Selector<'_> {
    fn constant_bytes(&self, value: Value) -> Bytes {
        let (mut bytes, mut at) = (Bytes::default(), 0);
        bytes[..8].copy_from_slice(&self.body.as_bits(value).unwrap_or(0).to_le_bytes());
        let image = self.body.as_composite(value).and_then(|constant| Image::new(self.module, constant).ok());
        for piece in image.iter().flat_map(|image| &image.pieces) {
            match piece {
                Piece::Bytes(more) => {
                    bytes[at..][..more.len()].copy_from_slice(more);
                    at += more.len();
                }
                Piece::Zeros(count) | Piece::Address(_, count) => at += *count as usize,
            }
        }
        bytes
    }

    pub(super) fn is_zero(&self, value: Value) -> bool {
        self.body.is_constant(value) && self.constant_bytes(value) == Bytes::default()
    }

    fn pool(&mut self, bytes: &[u8]) -> Address {
        Address::of_symbol(Operand::symbol(self.machine.pool_entry(bytes, bytes.len() as u32), 0)).constant()
    }

    /// Where a constant lies in memory, unless an instruction makes it.
    pub(super) fn pooled(&mut self, value: Value, align: u64) -> Option<Address> {
        let (bytes, size) = (self.constant_bytes(value), self.module.size_of(self.body.ty(value)));
        let makes_ones = size == 16 || size == 32 && self.subtarget.has(AVX2);
        let is_made = bytes == Bytes::default()
            || makes_ones && bytes[..size as usize].iter().all(|&byte| byte == 0xff);
        (!is_made).then(|| self.pool(&bytes[..size.max(align) as usize]))
    }

    pub(super) fn float_constant(&mut self, value: Value) -> Reg {
        let ty = self.body.ty(value);
        match self.pooled(value, 1) {
            Some(address) => self.load_from(address, self.module.size_of(ty), XMM),
            None if self.is_zero(value) => self.put(X::ZeroVector.into()),
            None => self.put(Form::from(X::OnesVector).long_if(is_long(ty))),
        }
    }

    /// `fneg` or `fabs`, of a float or of each lane.
    pub(super) fn change_sign(&mut self, value: Value) -> Form {
        let (ty, is_negation) = (self.body.ty(value), self.body.op(value) == Op::FNeg);
        let lane_bytes = ty.bits() as usize / 8;
        let sign = |at: usize| if (at + 1).is_multiple_of(lane_bytes) { 0x80 } else { 0 };
        let mask: Bytes = std::array::from_fn(|at| if is_negation { sign(at) } else { !sign(at) });
        let form = if is_negation { X::Xorps } else { X::Andps }.with(self.reg(self.body.operand(value, 0)));
        form.long_if(is_long(ty)).on(self.pool(&mask[..if is_long(ty) { 32 } else { 16 }]))
    }

    /// The operand of a negation, or else the value, and which of the two.
    fn unnegated(&self, value: Value) -> (Value, bool) {
        self.body.matches(value, Op::FNeg).map_or((value, false), |[inner]| (inner, true))
    }

    /// A fused product and sum, or a sum that may be contracted to one.
    pub(super) fn fuse(&mut self, value: Value) -> Option<Form> {
        let (body, op) = (self.body, self.body.op(value));
        let may_fuse = |each: Value| self.subtarget.has(FMA) && body.flags(each).contains(Flags::CONTRACT);
        let product = |each: Value| self.fold::<2>(each, Op::FMul).filter(|_| may_fuse(each));
        let (terms, subtracts) = match op {
            Op::Fma | Op::FMulAdd => (body.args(value), [false; 2]),
            Op::FAdd | Op::FSub if may_fuse(value) => {
                match body.args(value).map(|each| (each, product(each))) {
                    [(_, Some([one, other])), (addend, _)] => ([one, other, addend], [false, op == Op::FSub]),
                    [(addend, _), (_, Some([one, other]))] => ([one, other, addend], [op == Op::FSub, false]),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let [one, other, addend] = terms.map(|each| self.unnegated(each));
        let rows =
            Fused::of(body.ty(value).is_vector(), subtracts[0] ^ one.1 ^ other.1, subtracts[1] ^ addend.1);
        Some(self.fused(rows, [one.0, other.0, addend.0]))
    }

    /// The row that overwrites what is spent, and reads what is in memory.
    pub(super) fn fused(&mut self, rows: Fused, [one, other, addend]: [Value; 3]) -> Form {
        let ([kept, factor], ty) = (self.commuted([one, other], 1), self.body.ty(addend));
        let is_in_memory = |value: Value| self.folds_load(value, 1) || self.body.is_constant(value);
        let (x, [updated, second, third]) = match () {
            () if is_in_memory(addend) && !is_in_memory(factor) => (rows.plus_place, [kept, factor, addend]),
            () if self.is_spent(addend) || !self.is_spent(kept) => (rows.accumulates, [addend, kept, factor]),
            () => (rows.times_place, [kept, addend, factor]),
        };
        let form = x.sized(if ty.bits() == 64 { Size::Quad } else { Size::Word }).long_if(is_long(ty));
        form.with(self.reg(updated)).and(self.reg(second)).on(self.place(third))
    }

    pub(super) fn select_float(&mut self, value: Value) -> Option<Reg> {
        let (body, op, first) = (self.body, self.body.op(value), self.body.operand(value, 0));
        let (ty, from) = (body.ty(value), body.ty(first));
        if ty == Type::F80 || from == Type::F80 {
            return self.select_extended(value);
        }
        let form = match op {
            _ if let Some(fused) = self.fuse(value) => fused,
            _ if let Some(mode) = rounding_immediate(op) => {
                let reg = self.reg(first);
                families::ROUND.of(ty).with(reg).imm(mode).on(reg)
            }
            Op::FAdd | Op::FMul | Op::FSub | Op::FDiv => {
                let [left, right] =
                    if op.is_commutative() { self.commuted(body.args(value), 1) } else { body.args(value) };
                let rows = match op {
                    Op::FAdd => families::FLOAT_ADD,
                    Op::FSub => families::FLOAT_SUBTRACT,
                    Op::FMul => families::FLOAT_MULTIPLY,
                    _ => families::FLOAT_DIVIDE,
                };
                rows.of(ty).with(self.reg(left)).on(self.place(right))
            }
            Op::FNeg | Op::FAbs => self.change_sign(value),
            // These keep the other lanes of their result, which should not be some stranger's to wait for.
            Op::Sqrt | Op::FpExt | Op::FpTrunc => {
                let rows =
                    if op == Op::Sqrt { families::SQUARE_ROOT } else { families::FROM_OTHER_PRECISION };
                let reg = self.reg(first);
                rows.of(ty).with(reg).on(reg)
            }
            Op::SiToFp | Op::UiToFp => {
                let (size, place) = if op == Op::SiToFp {
                    (self.size_of(first), self.place(first))
                } else {
                    (Size::Quad, self.zero_extended(first).into())
                };
                families::FROM_INTEGER.of(ty).sized(size).with(self.put(X::ZeroVector.into())).on(place)
            }
            Op::FpToSi => families::TO_INTEGER.of(from).sized(self.size_of(value)).on(self.place(first)),
            _ => return None,
        };
        Some(self.put(form))
    }

    /// The vector and the lane, if `truth` only asks whether a word of a comparison's result is set.
    fn lane_of_mask(&self, truth: Value) -> Option<[Value; 2]> {
        let body = self.body;
        let (word, _) = self.with_constant(truth, Op::ICmp).filter(|&(_, number)| number == 0)?;
        let [mask, lane] = body.matches(word, Op::ExtractElement).filter(|_| body.ty(word) == Type::I32)?;
        let is_compare = matches!(
            body.as_custom(mask).and_then(X::of_operation),
            Some(X::Cmpps | X::Pcmpeqd | X::Pcmpgtd)
        );
        (is_compare && body.int_predicate(truth) == IntPredicate::Ne).then_some([mask, lane])
    }

    /// A `select` of anything in a vector register, without a branch.
    pub(super) fn select_by_mask(&mut self, select: Value) -> Reg {
        let (body, [truth, if_true, if_false]) = (self.body, self.body.args(select));
        let ty = body.ty(select);
        let compared = self
            .fold(truth, Op::FCmp)
            .filter(|&[left, _]| body.ty(left) == ty && matches!(ty, Type::F32 | Type::F64));
        let mask = match compared.and_then(|pair| {
            Some((pair, compare_immediate(body.float_predicate(truth), self.subtarget.has_avx())?))
        }) {
            Some((mut pair, (number, is_swapped))) => {
                if is_swapped {
                    pair.reverse();
                }
                // `min` and `max` give their second operand unless the strict comparison holds.
                let (strict, other) = if number == 5 { (if_false, if_true) } else { (if_true, if_false) };
                let extreme =
                    [(families::FLOAT_MIN, [strict, other]), (families::FLOAT_MAX, [other, strict])]
                        .into_iter()
                        .find(|each| each.1 == pair);
                if let Some((rows, _)) = extreme.filter(|_| number == 1 || number == 5) {
                    let form = rows.of(ty).with(self.reg(strict)).on(self.reg(other));
                    return self.put(form);
                }
                let form = families::COMPARE_TO_MASK
                    .of(ty)
                    .with(self.reg(pair[0]))
                    .imm(number)
                    .on(self.place(pair[1]));
                self.put(form)
            }
            None if let Some([mask, lane]) = self.lane_of_mask(truth).filter(|_| ty == Type::F32) => {
                self.lowered_lane(mask, lane)
            }
            None => {
                let truth = self.reg(truth);
                let ones = self.put(X::Negate.sized(Size::Quad).on(truth));
                let low = self.put(X::FromQuad.on(ones));
                let all = if self.module.size_of(ty) > 8 { self.put(X::Pshufd.imm(0).on(low)) } else { low };
                if is_long(ty) { self.put(X::Vinsertf128.with(all).imm(1).on(all)) } else { all }
            }
        };
        let [if_true, if_false] = [if_true, if_false].map(|each| self.reg(each));
        if self.subtarget.has_avx() {
            return self.put(X::Vblendvps.with(if_false).and(mask).on(if_true).long_if(is_long(ty)));
        }
        let taken = self.put(X::Andps.with(if_true).on(mask));
        let left = self.put(X::Andnps.with(mask).on(if_false));
        self.put(X::Orps.with(taken).on(left))
    }
}
