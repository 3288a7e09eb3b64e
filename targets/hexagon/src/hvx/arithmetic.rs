//! Arithmetic on one register: the rows that do an operation as it is, and short sequences for the others.

use xllc_backend::expr::Expr;
use xllc_backend::vectors::Register;
use xllc_ir::{Body, Op, Type, Value, sign_extend};

use super::{BYTE_ONES, applied, apply, apply_wide, register, word};
use crate::instructions::Hex::{self, *};
use crate::machine::Subtarget;

/// One of three rows: for bytes, halves or words.
pub fn by_lanes<T>([bytes, halves, words]: [T; 3], lane_bits: u32) -> T {
    match lane_bits {
        8 => bytes,
        16 => halves,
        _ => words,
    }
}

/// The row for an operation, if any version has one.
pub fn row(op: Op, lane_bits: u32) -> Option<Hex> {
    let rows = match op {
        Op::Add => [V6_vaddb, V6_vaddh, V6_vaddw].map(Some),
        Op::Sub => [V6_vsubb, V6_vsubh, V6_vsubw].map(Some),
        Op::SMin => [V6_vminb, V6_vminh, V6_vminw].map(Some),
        Op::SMax => [V6_vmaxb, V6_vmaxh, V6_vmaxw].map(Some),
        Op::UMin => [Some(V6_vminub), Some(V6_vminuh), None],
        Op::UMax => [Some(V6_vmaxub), Some(V6_vmaxuh), None],
        Op::SAddSat => [V6_vaddbsat, V6_vaddhsat, V6_vaddwsat].map(Some),
        Op::UAddSat => [V6_vaddubsat, V6_vadduhsat, V6_vadduwsat].map(Some),
        Op::SSubSat => [V6_vsubbsat, V6_vsubhsat, V6_vsubwsat].map(Some),
        Op::USubSat => [V6_vsububsat, V6_vsubuhsat, V6_vsubuwsat].map(Some),
        Op::Abs => [V6_vabsb, V6_vabsh, V6_vabsw].map(Some),
        Op::Ctlz => [None, Some(V6_vcl0h), Some(V6_vcl0w)],
        Op::Ctpop => [None, Some(V6_vpopcounth), None],
        _ => return None,
    };
    by_lanes(rows, lane_bits)
}

/// The bits of each lane of a constant that has the same in all.
pub fn splat_bits(body: &Body, vector: Value) -> Option<u64> {
    body.as_composite(vector)?.as_uniform_bits()
}

/// A register with the low bits of a word in each lane of `ty`.
pub fn splat<'e>(subtarget: &Subtarget, ty: Type, scalar: Expr<'e>) -> Expr<'e> {
    let hex = by_lanes([V6_lvsplatb, V6_lvsplath, V6_lvsplatw], ty.bits());
    if let Some(bits) = scalar.constant() {
        scalar.emitter.int(ty, bits as i64)
    } else if subtarget.has_row(hex) {
        apply(hex, ty, &[scalar])
    } else {
        let ones = by_lanes([BYTE_ONES, 0x1_0001, 1], ty.bits());
        apply(V6_lvsplatw, ty, &[scalar.zext_in_reg(ty.bits()) * ones])
    }
}

/// A word whose low bits are in all the lanes of a register.
fn splatted(vector: Expr<'_>) -> Option<Expr<'_>> {
    if let Some(bits) = vector.constant() {
        return Some(word(vector, sign_extend(bits, vector.bits())));
    }
    let scalar = {
        let body = vector.emitter.builder();
        let mut operands = body.operands(vector.value);
        match applied(&body, vector.value) {
            Some(V6_lvsplatb | V6_lvsplath | V6_lvsplatw) => operands.nth(1),
            None if body.op(vector.value) == Op::BuildVector => {
                operands.next().filter(|&first| operands.all(|each| each == first))
            }
            _ => None,
        }
    };
    scalar.map(|scalar| vector.emitter.wrap(scalar))
}

pub fn lanewise<'e>(subtarget: &Subtarget, op: Op, operands: &[Register<'e>]) -> Option<Expr<'e>> {
    let value = operands[0].value;
    let (ty, bits) = (value.ty, value.bits());
    Some(match (op, bits, operands) {
        (Op::Mul, _, &[left, right]) => multiply(left, right),
        (Op::MulHiS | Op::MulHiU, _, &[_, right]) => {
            high_product(subtarget, value, right.value, op == Op::MulHiS)?
        }
        (Op::Shl | Op::LShr | Op::AShr, 8, &[_, count]) => shift_bytes(subtarget, op, value, count.value),
        (Op::Shl | Op::LShr | Op::AShr, _, &[_, count]) => shift(op, value, count.value),
        (Op::Ctpop, 8, _) => as_halves(value, false, |each, _| each.unary(op)),
        (Op::Ctlz, 8, _) => as_halves(value, false, |each, _| each.count(op, false)) - 8,
        (Op::Ctpop, 32, _) => {
            apply(V6_vdmpyhb, ty, &[apply(V6_vpopcounth, register(16), &[value]), word(value, BYTE_ONES)])
        }
        (Op::Fshl | Op::Fshr, 32, &[_, low, count])
            if low.value.value == value.value && subtarget.has_row(V6_vrotr) =>
        {
            apply(V6_vrotr, ty, &[value, if op == Op::Fshr { count.value } else { -count.value }])
        }
        _ => return None,
    })
}

/// The even bytes and the odd ones, each extended to halves.
fn dealt(bytes: Expr<'_>, is_signed: bool) -> [Expr<'_>; 2] {
    apply_wide(if is_signed { V6_vsb } else { V6_vzb }, register(16), &[bytes])
}

/// `step` gets the even bytes and then the odd ones as halves, with the number 0 or 1.
fn as_halves<'e>(bytes: Expr<'e>, is_signed: bool, step: impl Fn(Expr<'e>, usize) -> Expr<'e>) -> Expr<'e> {
    let [even, odd] = dealt(bytes, is_signed);
    apply(V6_vshuffeb, bytes.ty, &[step(odd, 1), step(even, 0)])
}

fn multiply<'e>(left: Register<'e>, right: Register<'e>) -> Expr<'e> {
    let (one, other, ty) = (left.value, right.value, left.value.ty);
    let factor = other.constant().map(|bits| sign_extend(bits, one.bits()));
    match (one.bits(), factor) {
        (8, _) => {
            let [even, odd] = apply_wide(V6_vmpybv, ty, &[one, other]);
            apply(V6_vshuffeb, ty, &[odd, even])
        }
        (bits, Some(factor @ -128..128)) => {
            let hex = if bits == 16 { V6_vmpyihb } else { V6_vmpyiwb };
            apply(hex, ty, &[one, word(one, (factor & 0xff) * BYTE_ONES)])
        }
        (16, _) => apply(V6_vmpyih, ty, &[one, other]),
        (_, Some(factor @ -0x8000..0x8000)) => {
            apply(V6_vmpyiwh, ty, &[one, word(one, (factor & 0xffff) * 0x1_0001)])
        }
        _ if right.facts.fit(16, false) => apply(V6_vmpyiewuh, ty, &[one, other]),
        _ if left.facts.fit(16, false) => apply(V6_vmpyiewuh, ty, &[other, one]),
        _ if left.facts.fit(16, true) && right.facts.fit(16, true) => {
            apply_wide(V6_vmpyhv, ty, &[one, other])[0]
        }
        _ => apply(V6_vmpyiewuh_acc, ty, &[apply(V6_vmpyieoh, ty, &[one, other]), one, other]),
    }
}

/// The row that gives the whole products of bytes or halves: the even lanes' in its low register.
pub fn wide_product(lane_bits: u32, is_signed: bool) -> Hex {
    let rows = if is_signed { [V6_vmpybv, V6_vmpyhv] } else { [V6_vmpyubv, V6_vmpyuhv] };
    rows[usize::from(lane_bits == 16)]
}

fn high_product<'e>(
    subtarget: &Subtarget,
    one: Expr<'e>,
    other: Expr<'e>,
    is_signed: bool,
) -> Option<Expr<'e>> {
    let (ty, bits) = (one.ty, one.bits());
    if bits < 32 {
        let [even, odd] = apply_wide(wide_product(bits, is_signed), ty, &[one, other]);
        return Some(apply(if bits == 8 { V6_vshuffob } else { V6_vshufoh }, ty, &[odd, even]));
    }
    subtarget.has_row(V6_vmpyewuh_64).then(|| {
        let partial = apply(V6_vmpyewuh_64, super::PAIR, &[one, other]);
        let [_, signed] = apply_wide(V6_vmpyowh_64_acc, ty, &[partial, one, other]);
        // Without its sign, a negative factor is 2^32 more.
        if is_signed { signed } else { signed + ((one & other.sign_mask()) + (other & one.sign_mask())) }
    })
}

/// Of halves or words.
fn shift<'e>(op: Op, value: Expr<'e>, count: Expr<'e>) -> Expr<'e> {
    let [by_scalar, by_vector] = match (op, value.bits()) {
        (Op::Shl, 16) => [V6_vaslh, V6_vaslhv],
        (Op::LShr, 16) => [V6_vlsrh, V6_vlsrhv],
        (_, 16) => [V6_vasrh, V6_vasrhv],
        (Op::Shl, _) => [V6_vaslw, V6_vaslwv],
        (Op::LShr, _) => [V6_vlsrw, V6_vlsrwv],
        _ => [V6_vasrw, V6_vasrwv],
    };
    match splatted(count) {
        Some(scalar) => apply(by_scalar, value.ty, &[value, scalar]),
        None => apply(by_vector, value.ty, &[value, count]),
    }
}

fn shift_bytes<'e>(subtarget: &Subtarget, op: Op, value: Expr<'e>, count: Expr<'e>) -> Expr<'e> {
    let (ty, is_signed) = (value.ty, op == Op::AShr);
    let Some(scalar) = splatted(count) else {
        let counts = dealt(count, false);
        return as_halves(value, is_signed, |each, half| each.binary(op, counts[half]));
    };
    match op {
        Op::Shl if scalar.constant() == Some(1) => value + value,
        Op::AShr if scalar.constant() == Some(7) => value.slt(0).cast(Op::SExt, ty),
        Op::LShr if subtarget.has_row(V6_vlsrb) => apply(V6_vlsrb, ty, &[value, scalar]),
        Op::AShr if subtarget.has_row(V6_vasrhbsat) => {
            let [even, odd] = dealt(value, true);
            apply(V6_vasrhbsat, ty, &[odd, even, scalar])
        }
        Op::AShr => as_halves(value, true, |each, _| apply(V6_vasrh, each.ty, &[each, scalar])),
        // As halves, less the bits that come from the neighbour.
        _ => {
            let kept = splat(subtarget, ty, word(value, 0xff).binary(op, scalar & 7));
            apply(if op == Op::Shl { V6_vaslh } else { V6_vlsrh }, ty, &[value, scalar]) & kept
        }
    }
}

/// The register that a minimum and a maximum confine, with its least and greatest values.
fn clamped(value: Expr<'_>) -> Option<(Expr<'_>, i64, i64)> {
    let body = value.emitter.builder();
    let bound = |value: Value, op: Op| {
        let [inner, limit] = body.matches(value, op)?;
        Some((inner, sign_extend(splat_bits(&body, limit)?, body.ty(limit).bits())))
    };
    let from_below = || {
        let (middle, least) = bound(value.value, Op::SMax)?;
        bound(middle, Op::SMin).map(|(source, most)| (source, least, most))
    };
    // Once nothing is negative, the optimiser takes the minimum without signs.
    let from_above = |op: Op| {
        let (middle, most) = bound(value.value, op)?;
        let (source, least) = bound(middle, Op::SMax)?;
        (op == Op::SMin || least >= 0).then_some((source, least, most))
    };
    let (source, least, most) =
        from_below().or_else(|| from_above(Op::SMin)).or_else(|| from_above(Op::UMin))?;
    drop(body);
    (least <= most).then(|| (value.emitter.wrap(source), least, most))
}

/// The register whose lanes a shift has brought the high halves of down.
fn upper_halves(value: Expr<'_>) -> Option<Expr<'_>> {
    let hex = applied(&value.emitter.builder(), value.value)?;
    let is_shift = matches!((hex, value.bits()), (V6_vlsrh | V6_vasrh, 16) | (V6_vlsrw | V6_vasrw, 32));
    let operand = |index: usize| value.emitter.operand(value.value, index);
    (is_shift && operand(2).constant() == Some((value.bits() / 2).into())).then(|| operand(1))
}

/// The lanes of two registers, truncated to those of `ty`.
pub fn pack<'e>(subtarget: &Subtarget, ty: Type, low: Expr<'e>, high: Expr<'e>) -> Expr<'e> {
    let of = |rows: [Hex; 2]| rows[usize::from(ty.bits() == 16)];
    let top = 1i64 << (ty.bits() - 1);
    if let Some(((low, least, most), (high, ..))) =
        clamped(low).zip(clamped(high)).filter(|(one, other)| (one.1, one.2) == (other.1, other.2))
    {
        let signed = || apply(of([V6_vpackhb_sat, V6_vpackwh_sat]), ty, &[high, low]);
        if (least, most) == (0, 2 * top - 1) {
            return apply(of([V6_vpackhub_sat, V6_vpackwuh_sat]), ty, &[high, low]);
        } else if (least, most) == (-top, top - 1) {
            return signed();
        } else if least >= -top
            && most < top
            && row(Op::SMin, ty.bits()).is_some_and(|hex| subtarget.has_row(hex))
        {
            return signed().binary(Op::SMax, least).binary(Op::SMin, most);
        }
    }
    match upper_halves(low).zip(upper_halves(high)) {
        Some((low, high)) => apply(of([V6_vpackob, V6_vpackoh]), ty, &[high, low]),
        None => apply(of([V6_vpackeb, V6_vpackeh]), ty, &[high, low]),
    }
}
