//! Comparisons, and the operations on each lane that take a few instructions.

use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Comparison, Register};
use xllc_ir::{FloatPredicate, IntPredicate, Op, Type};

use super::{
    binary, constant, integers_like, low_half, maker, of_width, row, uncast, with_immediate, with_lanes,
};
use crate::instructions::X;
use crate::machine::Subtarget;
use crate::processors::{AVX2, SSE4_1, SSE4_2, SSSE3};
use crate::select::compare_immediate;

/// Both halves of each 64-bit lane from its upper one, or the two exchanged.
const UPPER_WORDS: u32 = 0b11_11_01_01;
const SWAPPED_WORDS: u32 = 0b10_11_00_01;

fn upper_words(value: Expr<'_>) -> Expr<'_> {
    with_immediate(X::Pshufd, value, UPPER_WORDS)
}

/// The rows that shift by an immediate, and by the low 64 bits of a register.
fn shift_rows(op: Op, bits: u32) -> Option<[X; 2]> {
    Some(match (op, bits) {
        (Op::Shl, 16) => [X::PsllwImm, X::Psllw],
        (Op::Shl, 32) => [X::PslldImm, X::Pslld],
        (Op::Shl, 64) => [X::PsllqImm, X::Psllq],
        (Op::LShr, 16) => [X::PsrlwImm, X::Psrlw],
        (Op::LShr, 32) => [X::PsrldImm, X::Psrld],
        (Op::LShr, 64) => [X::PsrlqImm, X::Psrlq],
        (Op::AShr, 16) => [X::PsrawImm, X::Psraw],
        (Op::AShr, 32) => [X::PsradImm, X::Psrad],
        _ => return None,
    })
}

/// `minps` or its kin, where a mask chooses between the floats that it compares. They give their second operand unless
/// the strict comparison holds.
pub fn extreme<'e>(mask: Expr<'e>, if_set: Expr<'e>, if_clear: Expr<'e>) -> Option<Expr<'e>> {
    const LESS: u64 = 1;
    let [least, greatest] = match maker(mask)? {
        X::Cmpps => [X::Minps, X::Maxps],
        X::Cmppd => [X::Minpd, X::Maxpd],
        _ => return None,
    };
    let [left, right, predicate] = [0, 1, 2].map(|index| mask.emitter.operand(mask.value, index));
    let (compared, chosen) =
        ([left, right].map(|each| uncast(each).value), [if_set, if_clear].map(|each| uncast(each).value));
    let x = match predicate.constant() {
        Some(LESS) if compared == chosen => least,
        Some(LESS) if compared == [chosen[1], chosen[0]] => greatest,
        _ => return None,
    };
    Some(binary(x, if_set, if_clear))
}

/// Each half converts exactly, so only their sum is rounded.
fn unsigned_to_float(words: Expr<'_>, ty: Type) -> Expr<'_> {
    let [high, low] = [words >> 16, words & 0xffff].map(|half| half.cast(Op::SiToFp, ty));
    high.binary(Op::FMul, high.number(65536f32.to_bits().into())).binary(Op::FAdd, low)
}

/// One half of each 64-bit product of words: `halves` picks those of the even lanes, and then those of the odd.
fn word_products<'e>(x: X, left: Expr<'e>, right: Expr<'e>, halves: u32) -> Expr<'e> {
    let odd = |each: Expr<'e>| if each.constant().is_some() { each } else { upper_words(each) };
    let products = [binary(x, left, right), binary(x, odd(left), odd(right))];
    with_immediate(X::Pshufd, row(X::Shufps, left.ty, &products, Some(halves)), 0b11_01_10_00)
}

/// The register whose halves were interleaved with themselves, if a shift of that has extended them to `words`.
fn doubled_halves(words: Expr<'_>) -> Option<Expr<'_>> {
    let [doubled, count] =
        (maker(words)? == X::PsradImm).then(|| [0, 1].map(|at| words.emitter.operand(words.value, at)))?;
    (count.constant() == Some(16) && is_doubled(doubled, [X::Punpcklwd, X::Punpckhwd])).then_some(doubled)
}

/// Whether one of `rows` has interleaved a register with itself.
pub(super) fn is_doubled(register: Expr, rows: [X; 2]) -> bool {
    let operand = |index: usize| register.emitter.operand(register.value, index).value;
    maker(register).is_some_and(|x| rows.contains(&x)) && operand(0) == operand(1)
}

/// Of words that fit in their lower halves. One's upper halves must be zeros, and the other's may be anything.
fn multiply_halves<'e>(left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    let with_zeros = |doubled: Expr<'e>| {
        let halves = doubled.emitter.operand(doubled.value, 0);
        row(maker(doubled).expect("a row"), left.ty, &[halves, halves.number(0)], None)
    };
    match [left, right].map(doubled_halves) {
        [Some(one), other] => binary(X::Pmaddwd, with_zeros(one), other.unwrap_or(right)),
        [None, Some(other)] => binary(X::Pmaddwd, with_zeros(other), left),
        [None, None] => binary(X::Pmaddwd, left & 0xffff, right),
    }
}

impl Subtarget {
    /// The result passes its first operand in the direction that the second's sign gives, unless it has wrapped.
    fn saturate<'e>(&self, is_sum: bool, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
        let (wrapped, zero) = (if is_sum { left + right } else { left - right }, left.number(0));
        let falls = if is_sum { self.greater(zero, right) } else { self.greater(right, zero) };
        let (overflows, limit) =
            (self.greater(left, wrapped) ^ falls, wrapped.sign_mask() ^ i64::from(i32::MIN));
        self.by_signs(overflows, limit, wrapped)
            .unwrap_or_else(|| (limit & overflows) | (wrapped & !overflows))
    }

    fn greater<'e>(&self, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
        match of_width(left.ty, &[X::Pcmpgtb, X::Pcmpgtw, X::Pcmpgtd]) {
            Some(x) => binary(x, left, right),
            None if self.has(SSE4_2) => binary(X::Pcmpgtq, left, right),
            None if left.constant() == Some(0) => upper_words(binary(X::Pcmpgtd, left, right)),
            None => {
                // Where the upper halves are equal, the difference's is all ones just if the lower halves borrow.
                let borrows = binary(X::Pcmpeqd, left, right) & (right - left);
                upper_words(borrows | binary(X::Pcmpgtd, left, right))
            }
        }
    }

    pub(super) fn compare_lanes<'e>(
        &self,
        test: Comparison,
        left: Expr<'e>,
        right: Expr<'e>,
    ) -> Option<Expr<'e>> {
        Some(match test {
            Comparison::Int(IntPredicate::Eq) if left.bits() == 64 && !self.has(SSE4_1) => {
                let halves = binary(X::Pcmpeqd, left, right);
                with_immediate(X::Pshufd, halves, SWAPPED_WORDS) & halves
            }
            Comparison::Int(IntPredicate::Eq) => {
                binary(of_width(left.ty, &[X::Pcmpeqb, X::Pcmpeqw, X::Pcmpeqd, X::Pcmpeqq])?, left, right)
            }
            Comparison::Int(IntPredicate::Sgt) => self.greater(left, right),
            Comparison::Int(_) => return None,
            Comparison::Float(predicate) => {
                let (number, _) =
                    compare_immediate(predicate, self.has_avx()).filter(|&(_, is_swapped)| !is_swapped)?;
                row(
                    if left.bits() == 32 { X::Cmpps } else { X::Cmppd },
                    integers_like(left.ty),
                    &[left, right],
                    Some(number as u32),
                )
            }
        })
    }

    /// Each lane from one register or the other, by the sign of the mask's; for lanes of 16 bits, by that of each byte.
    pub(super) fn by_signs<'e>(
        &self,
        mask: Expr<'e>,
        if_set: Expr<'e>,
        if_clear: Expr<'e>,
    ) -> Option<Expr<'e>> {
        let rows = match self.has_avx() {
            true => [X::Vpblendvb, X::Vpblendvb, X::Vblendvps, X::Vblendvpd],
            false => [X::Pblendvb, X::Pblendvb, X::Blendvps, X::Blendvpd],
        };
        let x = of_width(mask.ty, &rows).filter(|_| self.has(SSE4_1))?;
        Some(row(x, if_set.ty, &[if_clear, if_set, mask], None))
    }

    fn shift_by_constant<'e>(&self, op: Op, value: Expr<'e>, count: u32) -> Expr<'e> {
        match (op, shift_rows(op, value.bits())) {
            (_, Some([x, _])) => with_immediate(x, value, count),
            (Op::Shl, None) => with_immediate(X::PsllwImm, value, count) & (0xff << count),
            (Op::LShr, None) => with_immediate(X::PsrlwImm, value, count) & (0xff >> count),
            _ if count == value.bits() - 1 => self.greater(value.number(0), value),
            _ => {
                let sign = 1i64 << (value.bits() - 1 - count);
                (self.shift_by_constant(Op::LShr, value, count) ^ sign) - sign
            }
        }
    }

    fn shift<'e>(&self, op: Op, value: Expr<'e>, counts: Register<'e>) -> Option<Expr<'e>> {
        let (bits, is_uniform, counts) = (value.bits(), counts.facts.is_uniform, counts.value);
        if let Some(count) = counts.constant() {
            return Some(self.shift_by_constant(op, value, (count % u64::from(bits)) as u32));
        }
        let by_lane_zero = |x: X, counts: Expr<'e>| {
            let low = low_half(counts);
            binary(
                x,
                value,
                if bits == 64 {
                    low
                } else {
                    binary(X::Pand, low, low.emitter.int(with_lanes(low.ty, 64), 0xff))
                },
            )
        };
        let by_lane = |x: X, lane: u32| by_lane_zero(x, with_immediate(X::Pshufd, counts, lane));
        Some(match (op, bits, shift_rows(op, bits)) {
            (Op::AShr, 64, _) => {
                let sign = value.number(i64::MIN) >> counts;
                ((value >> counts) ^ sign) - sign
            }
            (.., Some([_, x])) if is_uniform => by_lane_zero(x, counts),
            (Op::Shl, 32 | 64, _) if self.has(AVX2) => {
                binary(if bits == 32 { X::Vpsllvd } else { X::Vpsllvq }, value, counts)
            }
            (Op::LShr, 32 | 64, _) if self.has(AVX2) => {
                binary(if bits == 32 { X::Vpsrlvd } else { X::Vpsrlvq }, value, counts)
            }
            (_, 32, _) if self.has(AVX2) => binary(X::Vpsravd, value, counts),
            (_, 64, Some([_, x])) => binary(X::Movsd, by_lane(x, 0b11_10), by_lane_zero(x, counts)),
            (_, 32, Some([_, x])) => {
                let low = binary(X::Punpcklqdq, by_lane_zero(x, counts), by_lane(x, 1));
                let high = binary(X::Punpckhqdq, by_lane(x, 2), by_lane(x, 3));
                row(X::Shufps, value.ty, &[low, high], Some(0b11_00_11_00))
            }
            _ => self.shift_by_steps(op, value, counts),
        })
    }

    /// Narrow lanes take or leave a shift for each bit of their counts.
    fn shift_by_steps<'e>(&self, op: Op, mut value: Expr<'e>, counts: Expr<'e>) -> Expr<'e> {
        let steps = value.bits().ilog2();
        let mut deciding = with_immediate(X::PsllwImm, counts, value.bits() - steps);
        for step in (0..steps).rev() {
            let shifted = self.shift_by_constant(op, value, 1 << step);
            let mask = if value.bits() == 8 && self.has(SSE4_1) {
                deciding
            } else {
                self.greater(value.number(0), deciding)
            };
            value = self.by_signs(mask, shifted, value).unwrap_or_else(|| value ^ ((value ^ shifted) & mask));
            deciding = if step > 0 { deciding + deciding } else { deciding };
        }
        value
    }

    fn multiply<'e>(&self, factors: [Register<'e>; 2]) -> Expr<'e> {
        let [left, right] = factors.map(|each| each.value);
        let fit = |bits: u32, is_signed: bool| factors.iter().all(|each| each.facts.fit(bits, is_signed));
        match left.bits() {
            8 => {
                let halves = with_lanes(left.ty, 16);
                let half =
                    |x: X| binary(X::Pmullw, row(x, halves, &[left, left], None), binary(x, right, right));
                self.pack_low_halves(left.ty, [X::Punpcklbw, X::Punpckhbw].map(half))
            }
            // The upper halves' product must vanish from the sum.
            32 if fit(16, true) && factors.iter().any(|each| !each.facts.is_signed) => {
                binary(X::Pmaddwd, left, right)
            }
            32 if self.has(SSE4_1) => binary(X::Pmulld, left, right),
            32 if fit(16, true) => multiply_halves(left, right),
            32 => word_products(X::Pmuludq, left, right, 0b10_00_10_00),
            _ if fit(32, true) && self.has(SSE4_1) && !fit(32, false) => binary(X::Pmuldq, left, right),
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

    /// Each half of each byte looks up its count, and neighbours are then added.
    fn count_ones<'e>(&self, value: Expr<'e>) -> Expr<'e> {
        let bytes = value.bits_as(with_lanes(value.ty, 8));
        let table = constant(value, 8, |index| (index % 16).count_ones().into());
        let counts = binary(X::Pshufb, table, bytes & 15) + binary(X::Pshufb, table, bytes >> 4);
        let pairs = || row(X::Pmaddubsw, with_lanes(value.ty, 16), &[counts, counts.number(1)], None);
        match value.bits() {
            8 => counts,
            16 => pairs(),
            32 => row(X::Pmaddwd, value.ty, &[pairs(), value.number(0x1_0001)], None),
            _ => row(X::Psadbw, value.ty, &[counts, counts.number(0)], None),
        }
    }

    /// The instruction gives its second operand if either is a NaN, which is right unless that one is.
    fn extreme_number<'e>(&self, is_least: bool, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        let rows = if is_least { [X::Minps, X::Minpd] } else { [X::Maxps, X::Maxpd] };
        let (plain, integers) =
            (binary(rows[usize::from(left.bits() == 64)], right, left), integers_like(left.ty));
        let is_nan = self.compare_lanes(Comparison::Float(FloatPredicate::Uno), left, left)?;
        let [plain, other] = [plain, right].map(|each| each.bits_as(integers));
        let chosen =
            self.by_signs(is_nan, other, plain).unwrap_or_else(|| (other & is_nan) | (plain & !is_nan));
        Some(chosen.bits_as(left.ty))
    }

    pub(super) fn lanewise_steps<'e>(&self, op: Op, ty: Type, operands: &[Register<'e>]) -> Option<Expr<'e>> {
        let first = operands[0].value;
        Some(match (op, ty.element(), operands) {
            (Op::Mul, _, &[left, right]) => self.multiply([left, right]),
            (Op::MulHiU, Type::I32, &[_, right]) => {
                word_products(X::Pmuludq, first, right.value, 0b11_01_11_01)
            }
            (Op::MulHiS, Type::I32, &[_, right]) if self.has(SSE4_1) => {
                word_products(X::Pmuldq, first, right.value, 0b11_01_11_01)
            }
            (Op::MulHiS, Type::I32, &[_, Register { value: right, .. }]) => {
                word_products(X::Pmuludq, first, right, 0b11_01_11_01)
                    - (first.sign_mask() & right)
                    - (right.sign_mask() & first)
            }
            (Op::Shl | Op::LShr | Op::AShr, _, &[_, counts]) => self.shift(op, first, counts)?,
            (Op::SAddSat | Op::SSubSat, Type::I32, &[_, right]) => {
                self.saturate(op == Op::SAddSat, first, right.value)
            }
            (Op::UMin, Type::I16, &[_, right]) => first - first.binary(Op::USubSat, right.value),
            (Op::UMax, Type::I16, &[_, right]) => first.binary(Op::USubSat, right.value) + right.value,
            (Op::Abs, Type::I8, _) => (-first).binary(Op::UMin, first),
            (Op::Ctpop, ..) if self.has(SSSE3) => self.count_ones(first),
            (Op::MinNum | Op::MaxNum, _, &[_, right]) => {
                self.extreme_number(op == Op::MinNum, first, right.value)?
            }
            (Op::UiToFp, Type::F32, _) => unsigned_to_float(first, ty),
            _ => return None,
        })
    }
}
