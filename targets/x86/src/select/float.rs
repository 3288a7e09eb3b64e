//! `float` and `double`, in the low lane of a vector register, and the constants of all that lives there.

use xllc_backend::emit::{Image, Piece};
use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{FloatPredicate, Op, Type, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Address, Size, X, families};
use crate::registers::XMM;

/// The immediate of `cmpps` and its kin for a predicate, and whether the operands change places.
pub fn compare_immediate(predicate: FloatPredicate) -> Option<(i64, bool)> {
    use FloatPredicate::*;
    let number = |wanted| {
        (0..).zip([Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord]).find(|each| each.1 == wanted).map(|each| each.0)
    };
    number(predicate).map(|number| (number, false)).or_else(|| Some((number(predicate.swapped())?, true)))
}

impl X86Selector<'_> {
    /// A constant as the bytes of a register.
    fn constant_bits(&self, value: Value) -> u128 {
        let image = self.body.as_composite(value).and_then(|constant| Image::new(self.module, constant).ok());
        let mut bytes = Vec::new();
        for piece in image.iter().flat_map(|image| &image.pieces) {
            if let Piece::Bytes(more) = piece {
                bytes.extend_from_slice(more);
            }
        }
        self.body
            .as_bits(value)
            .map_or_else(|| bytes.iter().rfold(0, |all, &byte| all << 8 | u128::from(byte)), u128::from)
    }

    fn pool(&mut self, bits: u128, bytes: u64) -> Address {
        let symbol = self.machine.pool_entry(&bits.to_le_bytes()[..bytes as usize], bytes as u32);
        Address::of_symbol(Operand::symbol(symbol, 0)).constant()
    }

    /// Where a constant lies in memory, unless an instruction makes it.
    pub(super) fn pooled(&mut self, value: Value, align: u64) -> Option<Address> {
        let (bits, bytes) = (self.constant_bits(value), self.module.size_of(self.body.ty(value)));
        (bits != 0 && bits != u128::MAX).then(|| self.pool(bits, bytes.max(align)))
    }

    pub(super) fn float_constant(&mut self, value: Value) -> Reg {
        match self.pooled(value, 1) {
            Some(address) => self.load_from(address, self.module.size_of(self.body.ty(value)), XMM),
            None if self.constant_bits(value) == 0 => self.put(X::ZeroVector.into()),
            None => self.put(X::OnesVector.into()),
        }
    }

    pub(super) fn select_float(&mut self, value: Value) -> Option<Reg> {
        let (body, op, first) = (self.body, self.body.op(value), self.body.operand(value, 0));
        let (ty, from) = (body.ty(value), body.ty(first));
        if ty == Type::F80 || from == Type::F80 {
            return self.select_extended(value);
        }
        let form = match op {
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
            Op::FNeg | Op::FAbs => {
                let sign = 1u128 << (ty.bits() - 1);
                let (x, bits) = if op == Op::FNeg { (X::Xorps, sign) } else { (X::Andps, sign - 1) };
                x.with(self.reg(first)).on(self.pool(bits, 16))
            }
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

    /// A `select` of anything in a vector register, without a branch.
    pub(super) fn select_by_mask(&mut self, select: Value) -> Reg {
        let (body, [truth, if_true, if_false]) = (self.body, self.body.args(select));
        let ty = body.ty(select);
        let compared = self
            .fold(truth, Op::FCmp)
            .filter(|&[left, _]| body.ty(left) == ty && matches!(ty, Type::F32 | Type::F64));
        let mask =
            match compared.and_then(|pair| Some((pair, compare_immediate(body.float_predicate(truth))?))) {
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
                None => {
                    let truth = self.reg(truth);
                    let ones = self.put(X::Negate.sized(Size::Quad).on(truth));
                    let low = self.put(X::FromQuad.on(ones));
                    if self.module.size_of(ty) > 8 { self.put(X::Pshufd.imm(0).on(low)) } else { low }
                }
            };
        let [if_true, if_false] = [if_true, if_false].map(|each| self.reg(each));
        let taken = self.put(X::Andps.with(if_true).on(mask));
        let left = self.put(X::Andnps.with(mask).on(if_false));
        self.put(X::Orps.with(taken).on(left))
    }
}
