//! Doubling and halving the width of lanes.

use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Half, Register};
use xllc_ir::{Op, Type};

use super::arithmetic::is_doubled;
use super::crossing::MIDDLE_QUADS_SWAPPED;
use super::{
    MOVES, binary, constant, interleaving, is_undefined, low_half, maker, row, with_immediate, with_lanes,
};
use crate::instructions::X;
use crate::instructions::families::lane_extension;
use crate::machine::Subtarget;
use crate::processors::{SSE4_1, SSSE3};
use crate::select::is_long;

/// Applies `step` to both, but once if they are the same.
fn on_both<'e>(pair: [Expr<'e>; 2], step: impl Fn(Expr<'e>) -> Expr<'e>) -> [Expr<'e>; 2] {
    let first = step(pair[0]);
    [first, if pair[0].value == pair[1].value { first } else { step(pair[1]) }]
}

/// The odd bytes or halves.
pub fn pack_high_halves<'e>(ty: Type, pair: [Expr<'e>; 2]) -> Expr<'e> {
    let (shift, pack) = if ty.bits() == 8 { (X::PsrlwImm, X::Packuswb) } else { (X::PsradImm, X::Packssdw) };
    row(pack, ty, &on_both(pair, |each| with_immediate(shift, each, ty.bits())), None)
}

/// A register of 128 bits that starts with that half of the lanes.
fn lowered(value: Expr<'_>, half: Half) -> Expr<'_> {
    match half {
        _ if is_long(value.ty) => MOVES.half(value, half),
        Half::Low => value,
        Half::High => with_immediate(X::Pshufd, value, 0b11_10_11_10),
    }
}

/// Extends in one step from the source of an extension that made `value`.
fn extend_further(value: Expr<'_>, ty: Type, is_signed: bool, half: Half) -> Option<Expr<'_>> {
    let (made_by, bits) = (maker(value)?, value.bits());
    let mut earlier =
        [8, 16].into_iter().filter(|&from| from < bits).flat_map(|from| [(from, false), (from, is_signed)]);
    let (from, was_signed) =
        earlier.find(|&(from, was_signed)| made_by == lane_extension(was_signed, from, bits))?;
    let source = value.emitter.operand(value.value, 0);
    let source =
        if half == Half::High { with_immediate(X::PsrldqImm, source, ty.lanes() * from / 8) } else { source };
    Some(row(lane_extension(was_signed, from, ty.bits()), ty, &[source], None))
}

/// The register whose bytes were interleaved with themselves, if a shift of that has extended them to `halves`.
fn doubled_bytes(halves: Expr<'_>) -> Option<Expr<'_>> {
    let [doubled, count] =
        (maker(halves)? == X::PsrawImm).then(|| [0, 1].map(|at| halves.emitter.operand(halves.value, at)))?;
    (count.constant() == Some(8) && is_doubled(doubled, [X::Punpcklbw, X::Punpckhbw])).then_some(doubled)
}

impl Subtarget {
    /// Without SSE4.1, zeros and masks are left to the legaliser, which interleaves.
    pub(super) fn widen<'e>(&self, op: Op, ty: Type, source: Register<'e>, half: Half) -> Option<Expr<'e>> {
        let (value, is_signed, is_mask) = (source.value, op == Op::SExt, source.facts.fit(1, true));
        let interleaves = half == Half::High && !is_long(ty) && (!is_signed || is_mask);
        let x = match (op, ty.element()) {
            (Op::SExt | Op::ZExt, _) if let Some(direct) = extend_further(value, ty, is_signed, half) => {
                return Some(direct);
            }
            (Op::SExt | Op::ZExt, _) if self.has(SSE4_1) && !interleaves => {
                lane_extension(is_signed, value.bits(), ty.bits())
            }
            (Op::SExt, Type::I32) if let Some(bytes) = doubled_bytes(value) => {
                return Some(row(interleaving(half, 16), ty, &[bytes, bytes], None).ashr(24));
            }
            (Op::SExt, Type::I16 | Type::I32) if !is_mask => {
                return Some(
                    row(interleaving(half, value.bits()), ty, &[value, value], None).ashr(value.bits()),
                );
            }
            (Op::SiToFp, Type::F64) => X::Cvtdq2pd,
            (Op::FpExt, Type::F64) => X::Cvtps2pd,
            _ => return None,
        };
        Some(row(x, ty, &[lowered(value, half)], None))
    }

    /// The even lanes of type `ty` of two registers, within each 128 bits. Packing saturates, so the wider lanes must be
    /// made to fit first.
    pub(super) fn pack_low_halves<'e>(&self, ty: Type, pair: [Expr<'e>; 2]) -> Expr<'e> {
        let (bits, is_single) = (ty.bits(), pair[0].value == pair[1].value);
        let masked = |each: Expr<'e>| {
            binary(X::Pand, each, each.emitter.int(with_lanes(ty, 2 * bits), (1 << bits) - 1))
        };
        match bits {
            32 if is_single => row(X::Pshufd, ty, &pair[..1], Some(0b10_00_10_00)),
            32 => row(X::Shufps, ty, &pair, Some(0b10_00_10_00)),
            _ if is_single && self.has(SSSE3) => {
                let size = u64::from(bits / 8);
                let picks = constant(pair[0], 8, |byte| {
                    u64::from(byte % 8) / size * 2 * size + u64::from(byte) % size
                });
                row(X::Pshufb, ty, &[pair[0], picks], None)
            }
            8 => row(X::Packuswb, ty, &on_both(pair, masked), None),
            _ if self.has(SSE4_1) => row(X::Packusdw, ty, &on_both(pair, masked), None),
            _ => pack_high_halves(ty, on_both(pair, |each| with_immediate(X::PslldImm, each, 16))),
        }
    }

    /// Within each 128 bits.
    fn truncate<'e>(&self, ty: Type, pair: [Register<'e>; 2]) -> Expr<'e> {
        let fit = |is_signed: bool| pair.iter().all(|each| each.facts.fit(ty.bits(), is_signed));
        let values = pair.map(|each| each.value);
        match ty.bits() {
            8 if fit(true) => row(X::Packsswb, ty, &values, None),
            8 if fit(false) => row(X::Packuswb, ty, &values, None),
            16 if fit(true) => row(X::Packssdw, ty, &values, None),
            16 if fit(false) && self.has(SSE4_1) => row(X::Packusdw, ty, &values, None),
            _ => self.pack_low_halves(ty, values),
        }
    }

    pub(super) fn narrow<'e>(
        &self,
        op: Op,
        ty: Type,
        low: Register<'e>,
        high: Option<Register<'e>>,
    ) -> Option<Expr<'e>> {
        let (pair, short) = ([low, high.unwrap_or(low)], Type::vector(ty.element(), 128 / ty.bits()));
        let x = match (op, ty.element()) {
            (Op::Trunc, _) if !is_long(ty) => return Some(self.truncate(ty, pair)),
            (Op::Trunc, _) if high.is_some() => {
                return Some(with_immediate(X::Vpermq, self.truncate(ty, pair), MIDDLE_QUADS_SWAPPED));
            }
            (Op::Trunc, _) => {
                let (first, second) = (low_half(low.value), MOVES.half(low.value, Half::High));
                let halves = [first, if is_undefined(second) { first } else { second }]
                    .map(|value| Register { value, ..low });
                return Some(MOVES.join(self.truncate(short, halves), None));
            }
            (Op::FpToSi, Type::I32) => X::Cvttpd2dq,
            (Op::FpTrunc, Type::F32) => X::Cvtpd2ps,
            _ => return None,
        };
        let [first, second] = on_both(pair.map(|each| each.value), |each| row(x, short, &[each], None));
        Some(match high {
            _ if is_long(ty) => MOVES.join(first, high.map(|_| second)),
            Some(_) => binary(X::Punpcklqdq, first, second),
            None => first,
        })
    }
}
