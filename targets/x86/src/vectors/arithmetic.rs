//! Comparisons, and the operations on each lane that take SSE2 a few instructions.

use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Comparison, Register};
use xllc_ir::{IntPredicate, Op, Type, mask};

use super::convert::pack_low_halves;
use super::{BYTES, DOUBLES, HALVES, QUADS, SINGLES, WORDS, binary, row, with_immediate};
use crate::instructions::X;
use crate::select::compare_immediate;

/// Both halves of each 64-bit lane from its upper one, or the two exchanged.
const UPPER_WORDS: u32 = 0b11_11_01_01;
const SWAPPED_WORDS: u32 = 0b10_11_00_01;

fn upper_words(value: Expr<'_>) -> Expr<'_> {
    with_immediate(X::Pshufd, value, UPPER_WORDS)
}

fn greater<'e>(left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    match left.ty {
        BYTES => binary(X::Pcmpgtb, left, right),
        HALVES => binary(X::Pcmpgtw, left, right),
        WORDS => binary(X::Pcmpgtd, left, right),
        _ if left.constant() == Some(0) => upper_words(binary(X::Pcmpgtd, left, right)),
        _ => {
            // Where the upper halves are equal, the difference's is all ones just if the lower halves borrow.
            let borrows = binary(X::Pcmpeqd, left, right) & (right - left);
            upper_words(borrows | binary(X::Pcmpgtd, left, right))
        }
    }
}

pub fn compare<'e>(test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
    Some(match (test, left.ty) {
        (Comparison::Int(IntPredicate::Eq), BYTES) => binary(X::Pcmpeqb, left, right),
        (Comparison::Int(IntPredicate::Eq), HALVES) => binary(X::Pcmpeqw, left, right),
        (Comparison::Int(IntPredicate::Eq), WORDS) => binary(X::Pcmpeqd, left, right),
        (Comparison::Int(IntPredicate::Eq), _) => {
            let halves = binary(X::Pcmpeqd, left, right);
            with_immediate(X::Pshufd, halves, SWAPPED_WORDS) & halves
        }
        (Comparison::Int(IntPredicate::Sgt), _) => greater(left, right),
        (Comparison::Int(_), _) => return None,
        (Comparison::Float(predicate), ty) => {
            let (number, _) = compare_immediate(predicate).filter(|&(_, is_swapped)| !is_swapped)?;
            let (x, lanes) = if ty == SINGLES { (X::Cmpps, WORDS) } else { (X::Cmppd, QUADS) };
            row(x, lanes, &[left, right], Some(number as u32))
        }
    })
}

/// The rows that shift by an immediate, and by the low 64 bits of a register.
fn shift_rows(op: Op, ty: Type) -> Option<[X; 2]> {
    Some(match (op, ty) {
        (Op::Shl, HALVES) => [X::PsllwImm, X::Psllw],
        (Op::Shl, WORDS) => [X::PslldImm, X::Pslld],
        (Op::Shl, QUADS) => [X::PsllqImm, X::Psllq],
        (Op::LShr, HALVES) => [X::PsrlwImm, X::Psrlw],
        (Op::LShr, WORDS) => [X::PsrldImm, X::Psrld],
        (Op::LShr, QUADS) => [X::PsrlqImm, X::Psrlq],
        (Op::AShr, HALVES) => [X::PsrawImm, X::Psraw],
        (Op::AShr, WORDS) => [X::PsradImm, X::Psrad],
        _ => return None,
    })
}

fn shift_by_constant(op: Op, value: Expr<'_>, count: u32) -> Expr<'_> {
    match (op, shift_rows(op, value.ty)) {
        (_, Some([x, _])) => with_immediate(x, value, count),
        (Op::Shl, None) => with_immediate(X::PsllwImm, value, count) & (0xff << count),
        (Op::LShr, None) => with_immediate(X::PsrlwImm, value, count) & (0xff >> count),
        _ if count == value.bits() - 1 => greater(value.number(0), value),
        _ => {
            let sign = 1i64 << (value.bits() - 1 - count);
            (shift_by_constant(Op::LShr, value, count) ^ sign) - sign
        }
    }
}

fn shift<'e>(op: Op, value: Expr<'e>, counts: Register<'e>) -> Option<Expr<'e>> {
    if let Some(count) = counts.value.constant() {
        return Some(shift_by_constant(op, value, (count % u64::from(value.bits())) as u32));
    }
    let [_, x] = shift_rows(op, value.ty)?;
    let by_lane_zero = |counts: Expr<'e>| {
        let alone =
            if value.ty == QUADS { counts } else { binary(X::Pand, counts, counts.emitter.int(QUADS, 0xff)) };
        binary(x, value, alone)
    };
    if counts.facts.is_uniform {
        return Some(by_lane_zero(counts.value));
    }
    let by_lane = |lane: u32| by_lane_zero(with_immediate(X::Pshufd, counts.value, lane));
    match value.ty {
        QUADS => Some(binary(X::Movsd, by_lane(0b11_10), by_lane_zero(counts.value))),
        WORDS => {
            let low = binary(X::Punpcklqdq, by_lane_zero(counts.value), by_lane(1));
            let high = binary(X::Punpckhqdq, by_lane(2), by_lane(3));
            Some(row(X::Shufps, WORDS, &[low, high], Some(0b11_00_11_00)))
        }
        _ => None,
    }
}

/// One half of each 64-bit product of words: `halves` picks those of the even lanes, and then those of the odd.
fn word_products<'e>(left: Expr<'e>, right: Expr<'e>, halves: u32) -> Expr<'e> {
    let odd = |each: Expr<'e>| if each.constant().is_some() { each } else { upper_words(each) };
    let products = [binary(X::Pmuludq, left, right), binary(X::Pmuludq, odd(left), odd(right))];
    with_immediate(X::Pshufd, row(X::Shufps, WORDS, &products, Some(halves)), 0b11_01_10_00)
}

fn multiply<'e>(factors: [Register<'e>; 2]) -> Expr<'e> {
    let [left, right] = factors.map(|each| each.value);
    let fit = |bits: u32, is_signed: bool| factors.iter().all(|each| each.facts.fit(bits, is_signed));
    match left.ty {
        BYTES => {
            let half = |x: X| binary(X::Pmullw, row(x, HALVES, &[left, left], None), binary(x, right, right));
            pack_low_halves(BYTES, [X::Punpcklbw, X::Punpckhbw].map(half))
        }
        // The upper halves' product must vanish from the sum.
        WORDS if fit(16, true) && factors.iter().any(|each| !each.facts.is_signed) => {
            binary(X::Pmaddwd, left, right)
        }
        WORDS if fit(16, true) => binary(X::Pmaddwd, left & 0xffff, right),
        WORDS => word_products(left, right, 0b10_00_10_00),
        _ => {
            let crossed = [(factors[0], right), (factors[1], left)].into_iter();
            let crossed = crossed.filter(|(long, _)| !long.facts.fit(32, false));
            let crossed = crossed.map(|(long, other)| binary(X::Pmuludq, upper_words(long.value), other));
            let upper =
                crossed.reduce(|one, other| one + other).map(|sum| with_immediate(X::PsllqImm, sum, 32));
            let lower = binary(X::Pmuludq, left, right);
            upper.map_or(lower, |upper| upper + lower)
        }
    }
}

/// Each half converts exactly, so only their sum is rounded.
fn unsigned_to_float(words: Expr<'_>) -> Expr<'_> {
    let [high, low] = [words >> 16, words & 0xffff].map(|half| half.cast(Op::SiToFp, SINGLES));
    high.binary(Op::FMul, high.number(65536f32.to_bits().into())).binary(Op::FAdd, low)
}

pub fn lanewise<'e>(op: Op, ty: Type, operands: &[Register<'e>]) -> Option<Expr<'e>> {
    let first = operands[0].value;
    let magnitude = mask(first.bits() - 1) as i64;
    Some(match (op, ty, operands) {
        (Op::Mul, _, &[left, right]) => multiply([left, right]),
        (Op::MulHiU, WORDS, &[_, right]) => word_products(first, right.value, 0b11_01_11_01),
        (Op::MulHiS, WORDS, &[_, Register { value: right, .. }]) => {
            word_products(first, right, 0b11_01_11_01)
                - (first.sign_mask() & right)
                - (right.sign_mask() & first)
        }
        (Op::Shl | Op::LShr | Op::AShr, _, &[_, counts]) => shift(op, first, counts)?,
        (Op::UMin, HALVES, &[_, right]) => first - first.binary(Op::USubSat, right.value),
        (Op::UMax, HALVES, &[_, right]) => first.binary(Op::USubSat, right.value) + right.value,
        (Op::Abs, BYTES, _) => (-first).binary(Op::UMin, first),
        (Op::FNeg, SINGLES | DOUBLES, _) => binary(X::Xorps, first, first.number(!magnitude)),
        (Op::FAbs, SINGLES | DOUBLES, _) => binary(X::Andps, first, first.number(magnitude)),
        (Op::UiToFp, SINGLES, _) => unsigned_to_float(first),
        _ => return None,
    })
}
