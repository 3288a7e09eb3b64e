//! Doubling and halving the width of lanes.

use xllc_backend::expr::Expr;
use xllc_backend::vectors::{Half, Register};
use xllc_ir::{Op, Type};

use super::{BYTES, DOUBLES, HALVES, SINGLES, WORDS, binary, interleaving, row, with_immediate};
use crate::instructions::X;

/// Zeros and masks are left to the legaliser, which interleaves.
pub fn unpack<'e>(op: Op, ty: Type, source: Register<'e>, half: Half) -> Option<Expr<'e>> {
    let value = source.value;
    let lowered = || if half == Half::Low { value } else { with_immediate(X::Pshufd, value, 0b11_10_11_10) };
    match (op, ty) {
        (Op::SExt, HALVES | WORDS) if !source.facts.fit(1, true) => {
            Some(row(interleaving(half, value.bits()), ty, &[value, value], None).ashr(value.bits()))
        }
        (Op::SiToFp, DOUBLES) => Some(row(X::Cvtdq2pd, ty, &[lowered()], None)),
        (Op::FpExt, DOUBLES) => Some(row(X::Cvtps2pd, ty, &[lowered()], None)),
        _ => None,
    }
}

/// Applies `step` to both, but once if they are the same.
fn on_both<'e>(pair: [Expr<'e>; 2], step: impl Fn(Expr<'e>) -> Expr<'e>) -> [Expr<'e>; 2] {
    let first = step(pair[0]);
    [first, if pair[0].value == pair[1].value { first } else { step(pair[1]) }]
}

/// The even lanes of type `ty` of two registers. Packing saturates, so the wider lanes must be made to fit first.
pub fn pack_low_halves<'e>(ty: Type, pair: [Expr<'e>; 2]) -> Expr<'e> {
    match ty {
        BYTES => row(
            X::Packuswb,
            ty,
            &on_both(pair, |each| binary(X::Pand, each, each.emitter.int(HALVES, 0xff))),
            None,
        ),
        HALVES => pack_high_halves(ty, on_both(pair, |each| with_immediate(X::PslldImm, each, 16))),
        _ if pair[0].value == pair[1].value => row(X::Pshufd, ty, &pair[..1], Some(0b10_00_10_00)),
        _ => row(X::Shufps, ty, &pair, Some(0b10_00_10_00)),
    }
}

/// The odd bytes or halves.
pub fn pack_high_halves<'e>(ty: Type, pair: [Expr<'e>; 2]) -> Expr<'e> {
    let (shift, pack) = if ty == BYTES { (X::PsrlwImm, X::Packuswb) } else { (X::PsradImm, X::Packssdw) };
    row(pack, ty, &on_both(pair, |each| with_immediate(shift, each, ty.bits())), None)
}

pub fn pack<'e>(op: Op, ty: Type, low: Register<'e>, high: Option<Register<'e>>) -> Option<Expr<'e>> {
    let pair = [low, high.unwrap_or(low)];
    let fit = |is_signed: bool| pair.iter().all(|each| each.facts.fit(ty.bits(), is_signed));
    let values = pair.map(|each| each.value);
    let from_doubles = |x: X| {
        let [first, second] = on_both(values, |each| row(x, ty, &[each], None));
        if high.is_some() { binary(X::Punpcklqdq, first, second) } else { first }
    };
    Some(match (op, ty) {
        (Op::Trunc, BYTES) if fit(true) => row(X::Packsswb, ty, &values, None),
        (Op::Trunc, BYTES) if fit(false) => row(X::Packuswb, ty, &values, None),
        (Op::Trunc, HALVES) if fit(true) => row(X::Packssdw, ty, &values, None),
        (Op::Trunc, _) => pack_low_halves(ty, values),
        (Op::FpToSi, WORDS) => from_doubles(X::Cvttpd2dq),
        (Op::FpTrunc, SINGLES) => from_doubles(X::Cvtpd2ps),
        _ => return None,
    })
}
