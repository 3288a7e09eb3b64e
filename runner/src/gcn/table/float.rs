//! The floating-point instructions. Modifiers and the denormal mode are applied around these computations.

use std::f64::consts::TAU;

use super::{Family, Lane, Type, families};
use crate::float::Format::{self, Double, Half, Single};
use crate::float::Rounding;

fn encode(l: &Lane, value: f64) -> u64 {
    l.to.format().unwrap_or(Single).encode(value, l.r)
}

fn apply(l: &Lane, a: u64, function: impl Fn(f64) -> f64) -> u64 {
    encode(l, function(l.f.value(a)))
}

fn to_integer(l: &Lane, value: f64) -> u64 {
    l.to.saturate(value as i64)
}

/// The product is rounded, and flushed.
fn mad(l: &Lane, a: u64, b: u64, c: u64) -> u64 {
    l.f.add(l.f.flush(l.f.mul(a, b, l.r)), c, l.r)
}

/// Zero times anything is zero.
fn legacy_product(l: &Lane, a: u64, b: u64) -> u64 {
    if l.f.magnitude(a) == 0 || l.f.magnitude(b) == 0 { 0 } else { l.f.mul(a, b, l.r) }
}

fn extreme(l: &Lane, a: u64, b: u64, greater: bool) -> u64 {
    let f = l.f;
    let signals = |x| l.ieee && f.is_nan(x) && x & f.quiet_bit() == 0;
    match (f.is_nan(a), f.is_nan(b)) {
        (false, false) => f.pick(a, b, greater),
        _ if signals(a) => a | f.quiet_bit(),
        _ if signals(b) => b | f.quiet_bit(),
        (true, _) => b,
        _ => a,
    }
}

fn nan_or_extreme(l: &Lane, a: u64, b: u64, greater: bool) -> u64 {
    let nan = [a, b].into_iter().find(|&x| l.f.is_nan(x));
    nan.map_or_else(|| l.f.pick(a, b, greater), |nan| nan | l.f.quiet_bit())
}

fn median(l: &Lane, a: u64, b: u64, c: u64) -> u64 {
    let (low, high) = (extreme(l, a, b, false), extreme(l, a, b, true));
    if [a, b, c].iter().any(|&x| l.f.is_nan(x)) {
        return extreme(l, low, c, false);
    }
    extreme(l, low, extreme(l, high, c, false), true)
}

fn fraction(l: &Lane, a: u64) -> u64 {
    let part = apply(l, a, |x| x - x.floor());
    if l.f.is_nan(part) { part } else { part.min(l.f.one() - 1) }
}

/// The exponent that puts the significand in [0.5, 1); 0 for zero, infinity and NaN.
fn exponent(f: Format, a: u64) -> i32 {
    match f.magnitude(a) {
        size if size == 0 || size >= f.infinity() => 0,
        size if f.exponent_field(a) == 0 => size.ilog2() as i32 + 2 - f.bias() - f.fraction_bits() as i32,
        _ => f.exponent_field(a) + 1 - f.bias(),
    }
}

fn division_scale(f: Format) -> i32 {
    if f == Double { 128 } else { 64 }
}

fn div_scale(l: &mut Lane, x: u64, d: u64, n: u64) -> u64 {
    let (f, scale) = (l.f, division_scale(l.f));
    let (far_apart, least_field) = if f == Double { (768, 53) } else { (96, 23) };
    let tiny = |x| f.exponent_field(x) == 0;
    let quotient_is_tiny = tiny(f.div(n, d, Rounding::Zero));
    let reciprocal_is_tiny = tiny(f.div(f.one(), d, Rounding::Zero));
    let only = |chosen, scale| if x == chosen { scale } else { 0 };
    let (flag, scale) = match () {
        _ if f.magnitude(n) == 0 || f.magnitude(d) == 0 => return f.nan(),
        _ if f.exponent_field(n) - f.exponent_field(d) >= far_apart => (true, only(d, scale)),
        _ if tiny(d) => (false, scale),
        _ if reciprocal_is_tiny && quotient_is_tiny => (true, only(d, -scale)),
        _ if reciprocal_is_tiny => (false, -scale),
        _ if quotient_is_tiny => (true, only(n, scale)),
        _ if f.exponent_field(n) <= least_field => (false, scale),
        _ => (false, 0),
    };
    l.flagged(flag, f.ldexp(x, scale, l.r))
}

fn div_fmas(l: &Lane, a: u64, b: u64, c: u64) -> u64 {
    let direction = if l.f.magnitude(c) >= l.f.one() { 1 } else { -1 };
    l.f.scaled_fma(a, b, c, i32::from(l.flag) * direction * division_scale(l.f), l.r)
}

fn div_fixup(l: &Lane, q: u64, d: u64, n: u64) -> u64 {
    let f = l.f;
    if [n, d].iter().any(|&x| !f.is_finite(x) || f.magnitude(x) == 0) {
        return f.div(n, d, l.r);
    }
    let underflows = f.exponent_field(n) - f.exponent_field(d) < if f == Double { -1075 } else { -150 };
    (n ^ d) & f.sign() | if underflows { 0 } else { f.magnitude(q).min(f.infinity()) }
}

/// An infinity becomes the largest finite number.
fn finite(l: &Lane, x: u64) -> u64 {
    x - u64::from(l.f.magnitude(x) == l.f.infinity())
}

fn normalized(l: &Lane, a: u64, low: f64, scale: f64) -> u64 {
    (l.f.value(a).clamp(low, 1.0) * scale).round_ties_even() as i64 as u64 & 0xffff
}

fn narrow(l: &Lane, single: u64) -> u64 {
    encode(l, Single.value(single))
}

pub const FAMILIES: &[Family] = families! {
    |l, a, b| l.f.add(a, b, l.r) => {
        v_add_f32 Vop 259 257 259 259 F32(F32 F32);             s_add_f32 Sop2 _ _ _ 64 F32(F32 F32);
        s_add_f16 Sop2 _ _ _ 73 F16(F16 F16);                   v_add_f64 Vop 356 640 807 258 F64(F64 F64);
        v_add_f16 Vop _ 287 306 306 F16(F16 F16);               v_pk_add_f16 Vop _ 911 911 911 F16(F16 F16) PACKED;
        v_pk_add_f32 Vop _ 946 _ _ F32(F32 F32) PAIRED CDNA_ONLY;
    }
    |l, a, b| l.f.add(a, b ^ l.f.sign(), l.r) => {
        v_sub_f32 Vop 260 258 260 260 F32(F32 F32);             s_sub_f32 Sop2 _ _ _ 65 F32(F32 F32);
        s_sub_f16 Sop2 _ _ _ 74 F16(F16 F16);                   v_subrev_f32 Vop 261 259 261 261 F32(F32 F32) REVERSED;
        v_sub_f16 Vop _ 288 307 307 F16(F16 F16);               v_subrev_f16 Vop _ 289 308 308 F16(F16 F16) REVERSED;
    }
    |l, a, b| l.f.mul(a, b, l.r) => {
        v_mul_f32 Vop 264 261 264 264 F32(F32 F32);             s_mul_f32 Sop2 _ _ _ 68 F32(F32 F32);
        s_mul_f16 Sop2 _ _ _ 77 F16(F16 F16);                   v_mul_f64 Vop 357 641 808 262 F64(F64 F64);
        v_mul_f16 Vop _ 290 309 309 F16(F16 F16);               v_pk_mul_f16 Vop _ 912 912 912 F16(F16 F16) PACKED;
        v_pk_mul_f32 Vop _ 945 _ _ F32(F32 F32) PAIRED CDNA_ONLY;
    }
    |l, a, b, c| l.f.fma(a, b, c, l.r) => {
        v_fma_f32 Vop 331 459 531 531 F32(F32 F32 F32);         v_fma_f64 Vop 332 460 532 532 F64(F64 F64 F64);
        v_fma_f16 Vop _ 518 584 584 F16(F16 F16 F16) OP_SEL;    v_fma_legacy_f16 Vop _ 494 _ _ F16(F16 F16 F16);
        v_pk_fma_f16 Vop _ 910 910 910 F16(F16 F16 F16) PACKED;
        v_fmac_f32 Vop _ 315 299 299 F32(F32 F32 F32) TIED NOT_GFX900;
        v_pk_fma_f32 Vop _ 944 _ _ F32(F32 F32 F32) PAIRED CDNA_ONLY;
        v_fmac_f64 Vop _ 260 _ _ F64(F64 F64 F64) TIED CDNA_ONLY; v_fmac_f16 Vop _ _ 310 310 F16(F16 F16 F16) TIED;
        s_fmac_f32 Sop2 _ _ _ 71 F32(F32 F32 F32) TIED;         s_fmac_f16 Sop2 _ _ _ 78 F16(F16 F16 F16) TIED;
        v_fmamk_f32 Vop _ 279 300 300 F32(F32 F32 F32) LITERAL_FACTOR CDNA_ONLY;
        v_fmaak_f32 Vop _ 280 301 301 F32(F32 F32 F32) LITERAL_ADDEND CDNA_ONLY;
        v_fmamk_f16 Vop _ _ 311 311 F16(F16 F16 F16) LITERAL_FACTOR;
        v_fmaak_f16 Vop _ _ 312 312 F16(F16 F16 F16) LITERAL_ADDEND;
        s_fmamk_f32 Sop2 _ _ _ 70 F32(F32 F32 F32) LITERAL_FACTOR;
        s_fmaak_f32 Sop2 _ _ _ 69 F32(F32 F32 F32) LITERAL_ADDEND;
    }
    |l, a, b, c| mad(l, a, b, c) => {
        v_mad_f32 Vop 321 449 _ _ F32(F32 F32 F32) FLUSHES NOT_CDNA;
        v_mac_f32 Vop 287 278 _ _ F32(F32 F32 F32) FLUSHES TIED NOT_CDNA;
        v_mad_f16 Vop _ 515 _ _ F16(F16 F16 F16) FLUSHES OP_SEL; v_mac_f16 Vop _ 291 _ _ F16(F16 F16 F16) FLUSHES TIED;
        v_mad_legacy_f16 Vop _ 490 _ _ F16(F16 F16 F16) FLUSHES;
        v_madmk_f32 Vop 288 279 _ _ F32(F32 F32 F32) FLUSHES LITERAL_FACTOR NOT_CDNA;
        v_madak_f32 Vop 289 280 _ _ F32(F32 F32 F32) FLUSHES LITERAL_ADDEND NOT_CDNA;
        v_madmk_f16 Vop _ 292 _ _ F16(F16 F16 F16) FLUSHES LITERAL_FACTOR;
        v_madak_f16 Vop _ 293 _ _ F16(F16 F16 F16) FLUSHES LITERAL_ADDEND;
    }
    |l, a, b, c| narrow(l, mad(l, a, b, c)) => {
        v_mad_mix_f32 Vop _ 928 _ _ F32(F32 F32 F32) MIXED FLUSHES GFX900_ONLY;
        v_mad_mixlo_f16 Vop _ 929 _ _ F16(F32 F32 F32) MIXED FLUSHES GFX900_ONLY;
        v_mad_mixhi_f16 Vop _ 930 _ _ F16(F32 F32 F32) MIXED FLUSHES HIGH_HALF GFX900_ONLY;
    }
    |l, a, b, c| narrow(l, Single.fma(a, b, c, l.r)) => {
        v_fma_mix_f32 Vop _ 928 928 928 F32(F32 F32 F32) MIXED NOT_GFX900;
        v_fma_mixlo_f16 Vop _ 929 929 929 F16(F32 F32 F32) MIXED NOT_GFX900;
        v_fma_mixhi_f16 Vop _ 930 930 930 F16(F32 F32 F32) MIXED HIGH_HALF NOT_GFX900;
    }
    |l, a, b, c| {
        let product = |shift: u32| Half.value(a >> shift & 0xffff) * Half.value(b >> shift & 0xffff);
        encode(l, product(0) + product(16) + Single.value(c))
    } => {
        v_dot2_f32_f16 Vop _ 931 915 915 F32(U32 U32 F32) FLUSHES NOT_GFX900;
        v_dot2c_f32_f16 Vop _ 311 258 _ F32(U32 U32 F32) FLUSHES TIED CDNA_ONLY;
    }
    |l, a, b, c| {
        let element = |x: u64, shift: u32| Single.value((x >> shift & 0xffff) << 16);
        encode(l, element(a, 0) * element(b, 0) + element(a, 16) * element(b, 16) + Single.value(c))
    } => { v_dot2_f32_bf16 Vop _ _ 922 922 F32(U32 U32 F32) FLUSHES; }
    |l, a, b| legacy_product(l, a, b) => {
        v_mul_legacy_f32 Vop 263 260 263 263 F32(F32 F32) NOT_CDNA;
        v_mul_legacy_f32 Vop _ 673 _ _ F32(F32 F32) CDNA_ONLY;
    }
    |l, a, b, c| l.f.add(l.f.flush(legacy_product(l, a, b)), c, l.r) => {
        v_mad_legacy_f32 Vop 320 448 _ _ F32(F32 F32 F32) FLUSHES NOT_CDNA;
        v_mac_legacy_f32 Vop 262 _ _ _ F32(F32 F32 F32) FLUSHES TIED;
    }
    |l, a, b| l.f.ldexp(a, b as i32, l.r) => {
        v_ldexp_f32 Vop 299 648 796 796 F32(F32 I32);           v_ldexp_f64 Vop 360 644 811 811 F64(F64 I32);
        v_ldexp_f16 Vop _ 307 315 315 F16(F16 I16);
    }

    // Order.
    |l, a, b| extreme(l, a, b, false) => {
        v_min_f32 Vop 271 266 271 277 F32(F32 F32);             s_min_f32 Sop2 _ _ _ 66 F32(F32 F32);
        s_min_f16 Sop2 _ _ _ 75 F16(F16 F16);                   v_min_f64 Vop 358 642 809 269 F64(F64 F64);
        v_min_f16 Vop _ 302 314 304 F16(F16 F16);               v_pk_min_f16 Vop _ 913 913 923 F16(F16 F16) PACKED;
    }
    |l, a, b| extreme(l, a, b, true) => {
        v_max_f32 Vop 272 267 272 278 F32(F32 F32);             s_max_f32 Sop2 _ _ _ 67 F32(F32 F32);
        s_max_f16 Sop2 _ _ _ 76 F16(F16 F16);                   v_max_f64 Vop 359 643 810 270 F64(F64 F64);
        v_max_f16 Vop _ 301 313 305 F16(F16 F16);               v_pk_max_f16 Vop _ 914 914 924 F16(F16 F16) PACKED;
    }
    |l, a, b| if l.f.value(a) < l.f.value(b) { a } else { b } => { v_min_legacy_f32 Vop 269 _ _ _ F32(F32 F32); }
    |l, a, b| if l.f.value(a) > l.f.value(b) { a } else { b } => { v_max_legacy_f32 Vop 270 _ _ _ F32(F32 F32); }
    |l, a, b, c| extreme(l, extreme(l, a, b, false), c, false) => {
        v_min3_f32 Vop 337 464 537 553 F32(F32 F32 F32);        v_min3_f16 Vop _ 500 585 555 F16(F16 F16 F16) OP_SEL;
    }
    |l, a, b, c| extreme(l, extreme(l, a, b, true), c, true) => {
        v_max3_f32 Vop 340 467 540 554 F32(F32 F32 F32);        v_max3_f16 Vop _ 503 588 556 F16(F16 F16 F16) OP_SEL;
    }
    |l, a, b, c| extreme(l, extreme(l, a, b, false), c, true) => {
        v_minmax_f32 Vop _ _ 607 616 F32(F32 F32 F32);          v_minmax_f16 Vop _ _ 609 618 F16(F16 F16 F16);
    }
    |l, a, b, c| extreme(l, extreme(l, a, b, true), c, false) => {
        v_maxmin_f32 Vop _ _ 606 617 F32(F32 F32 F32);          v_maxmin_f16 Vop _ _ 608 619 F16(F16 F16 F16);
    }
    |l, a, b| nan_or_extreme(l, a, b, false) => {
        v_minimum_f32 Vop _ _ _ 869 F32(F32 F32);               v_minimum_f64 Vop _ _ _ 833 F64(F64 F64);
        v_minimum_f16 Vop _ _ _ 871 F16(F16 F16);               s_minimum_f32 Sop2 _ _ _ 79 F32(F32 F32);
    }
    |l, a, b| nan_or_extreme(l, a, b, true) => {
        v_maximum_f32 Vop _ _ _ 870 F32(F32 F32);               v_maximum_f64 Vop _ _ _ 834 F64(F64 F64);
        v_maximum_f16 Vop _ _ _ 872 F16(F16 F16);               s_maximum_f32 Sop2 _ _ _ 80 F32(F32 F32);
    }
    |l, a, b, c| median(l, a, b, c) => {
        v_med3_f32 Vop 343 470 543 561 F32(F32 F32 F32);        v_med3_f16 Vop _ 506 591 562 F16(F16 F16 F16) OP_SEL;
    }
    |l, a, b| {
        let outcome = l.f.value(a).partial_cmp(&l.f.value(b)).map_or(3, |order| order as i32 + 1);
        l.holds(l.condition >> outcome & 1 == 1)
    } => {
        v_cmp_f_f32 Vop 0 64 16 16 Flag(F32 F32) CONDITIONS;    v_cmp_f_f64 Vop 32 96 32 32 Flag(F64 F64) CONDITIONS;
        v_cmp_f_f16 Vop _ 32 0 0 Flag(F16 F16) CONDITIONS;      s_cmp_f_f32 Sopc _ _ _ 64 Flag(F32 F32) CONDITIONS;
        s_cmp_f_f16 Sopc _ _ _ 80 Flag(F16 F16) CONDITIONS;
    }
    |l, a, b| l.holds(l.f.class(a) & b as u32 != 0) => {
        v_cmp_class_f32 Vop 136 16 126 126 Flag(F32 U32) KEEPS_INPUTS;
        v_cmpx_class_f32 Vop 152 17 254 254 Flag(F32 U32) KEEPS_INPUTS CMPX;
        v_cmp_class_f64 Vop 168 18 127 127 Flag(F64 U32) KEEPS_INPUTS;
        v_cmpx_class_f64 Vop 184 19 255 255 Flag(F64 U32) KEEPS_INPUTS CMPX;
        v_cmp_class_f16 Vop _ 20 125 125 Flag(F16 U32) KEEPS_INPUTS;
        v_cmpx_class_f16 Vop _ 21 253 253 Flag(F16 U32) KEEPS_INPUTS CMPX;
    }

    // Parts of a number.
    |l, a| apply(l, a, f64::trunc) => {
        v_trunc_f32 Vop 417 348 417 417 F32(F32);               v_trunc_f64 Vop _ 343 407 407 F64(F64);
        v_trunc_f16 Vop _ 390 477 477 F16(F16);                 s_trunc_f32 Sop1 _ _ _ 98 F32(F32);
        s_trunc_f16 Sop1 _ _ _ 109 F16(F16);
    }
    |l, a| apply(l, a, f64::ceil) => {
        v_ceil_f32 Vop 418 349 418 418 F32(F32);                v_ceil_f64 Vop _ 344 408 408 F64(F64);
        v_ceil_f16 Vop _ 389 476 476 F16(F16);                  s_ceil_f32 Sop1 _ _ _ 96 F32(F32);
        s_ceil_f16 Sop1 _ _ _ 107 F16(F16);
    }
    |l, a| apply(l, a, f64::round_ties_even) => {
        v_rndne_f32 Vop 419 350 419 419 F32(F32);               v_rndne_f64 Vop _ 345 409 409 F64(F64);
        v_rndne_f16 Vop _ 391 478 478 F16(F16);                 s_rndne_f32 Sop1 _ _ _ 99 F32(F32);
        s_rndne_f16 Sop1 _ _ _ 110 F16(F16);
    }
    |l, a| apply(l, a, f64::floor) => {
        v_floor_f32 Vop 420 351 420 420 F32(F32);               v_floor_f64 Vop _ 346 410 410 F64(F64);
        v_floor_f16 Vop _ 388 475 475 F16(F16);                 s_floor_f32 Sop1 _ _ _ 97 F32(F32);
        s_floor_f16 Sop1 _ _ _ 108 F16(F16);
    }
    |l, a| fraction(l, a) => {
        v_fract_f32 Vop 416 347 416 416 F32(F32);               v_fract_f64 Vop 446 370 446 446 F64(F64);
        v_fract_f16 Vop _ 392 479 479 F16(F16);
    }
    |l, a| l.f.ldexp(a, -exponent(l.f, a), l.r) => {
        v_frexp_mant_f32 Vop 448 372 448 448 F32(F32);          v_frexp_mant_f64 Vop 445 369 445 445 F64(F64);
        v_frexp_mant_f16 Vop _ 386 473 473 F16(F16);
    }
    |l, a| exponent(l.f, a) as u64 => {
        v_frexp_exp_i32_f32 Vop 447 371 447 447 I32(F32);       v_frexp_exp_i32_f64 Vop 444 368 444 444 I32(F64);
        v_frexp_exp_i16_f16 Vop _ 387 474 474 I16(F16);
    }

    // Division, and the functions that hardware approximates.
    |l, a, b, c| div_scale(l, a, b, c) => {
        v_div_scale_f32 Vop 365 480 764 764 F32(F32 F32 F32) CARRY_OUT;
        v_div_scale_f64 Vop 366 481 765 765 F64(F64 F64 F64) CARRY_OUT;
    }
    |l, a, b, c| div_fmas(l, a, b, c) => {
        v_div_fmas_f32 Vop 367 482 567 567 F32(F32 F32 F32) READS_VCC KEEPS_INPUTS;
        v_div_fmas_f64 Vop 368 483 568 568 F64(F64 F64 F64) READS_VCC KEEPS_INPUTS;
    }
    |l, a, b, c| div_fixup(l, a, b, c) => {
        v_div_fixup_f32 Vop 351 478 551 551 F32(F32 F32 F32);   v_div_fixup_f64 Vop 352 479 552 552 F64(F64 F64 F64);
        v_div_fixup_f16 Vop _ 519 596 596 F16(F16 F16 F16) OP_SEL;
        v_div_fixup_legacy_f16 Vop _ 495 _ _ F16(F16 F16 F16);
    }
    |l, a| apply(l, a, f64::recip) => {
        v_rcp_f32 Vop 426 354 426 426 F32(F32) FLUSHES;         v_rcp_iflag_f32 Vop 427 355 427 427 F32(F32) FLUSHES;
        v_rcp_f64 Vop 431 357 431 431 F64(F64);                 v_rcp_f16 Vop _ 381 468 468 F16(F16);
        v_s_rcp_f32 Vop _ _ _ 644 F32(F32) FLUSHES SCALAR_RESULT; v_s_rcp_f16 Vop _ _ _ 645 F16(F16) SCALAR_RESULT;
    }
    |l, a| apply(l, a, |x| x.sqrt().recip()) => {
        v_rsq_f32 Vop 430 356 430 430 F32(F32) FLUSHES;         v_rsq_f64 Vop 433 358 433 433 F64(F64);
        v_rsq_f16 Vop _ 383 470 470 F16(F16);
        v_s_rsq_f32 Vop _ _ _ 646 F32(F32) FLUSHES SCALAR_RESULT; v_s_rsq_f16 Vop _ _ _ 647 F16(F16) SCALAR_RESULT;
    }
    |l, a| finite(l, apply(l, a, f64::recip)) => {
        v_rcp_clamp_f32 Vop 424 _ _ _ F32(F32) FLUSHES;         v_rcp_clamp_f64 Vop 432 _ _ _ F64(F64);
    }
    |l, a| finite(l, apply(l, a, |x| x.sqrt().recip())) => {
        v_rsq_clamp_f32 Vop 428 _ _ _ F32(F32) FLUSHES;         v_rsq_clamp_f64 Vop 434 _ _ _ F64(F64);
    }
    |l, a| apply(l, a, |x| if x == 0.0 { x } else { x.recip() }) => { v_rcp_legacy_f32 Vop 425 _ _ _ F32(F32) FLUSHES; }
    |l, a| apply(l, a, |x| if x == 0.0 { x } else { x.sqrt().recip() }) => {
        v_rsq_legacy_f32 Vop 429 _ _ _ F32(F32) FLUSHES;
    }
    |l, a| apply(l, a, f64::sqrt) => {
        v_sqrt_f32 Vop 435 359 435 435 F32(F32) FLUSHES;        v_sqrt_f64 Vop 436 360 436 436 F64(F64);
        v_sqrt_f16 Vop _ 382 469 469 F16(F16);
        v_s_sqrt_f32 Vop _ _ _ 648 F32(F32) FLUSHES SCALAR_RESULT; v_s_sqrt_f16 Vop _ _ _ 649 F16(F16) SCALAR_RESULT;
    }
    |l, a| apply(l, a, f64::exp2) => {
        v_exp_f32 Vop 421 352 421 421 F32(F32) FLUSHES;         v_exp_f16 Vop _ 385 472 472 F16(F16);
        v_s_exp_f32 Vop _ _ _ 640 F32(F32) FLUSHES SCALAR_RESULT; v_s_exp_f16 Vop _ _ _ 641 F16(F16) SCALAR_RESULT;
    }
    |l, a| apply(l, a, f64::log2) => {
        v_log_f32 Vop 423 353 423 423 F32(F32) FLUSHES;         v_log_f16 Vop _ 384 471 471 F16(F16);
        v_s_log_f32 Vop _ _ _ 642 F32(F32) FLUSHES SCALAR_RESULT; v_s_log_f16 Vop _ _ _ 643 F16(F16) SCALAR_RESULT;
    }
    |l, a| apply(l, a, |turns| (turns % 1.0 * TAU).sin()) => {
        v_sin_f32 Vop 437 361 437 437 F32(F32);                 v_sin_f16 Vop _ 393 480 480 F16(F16);
    }
    |l, a| apply(l, a, |turns| (turns % 1.0 * TAU).cos()) => {
        v_cos_f32 Vop 438 362 438 438 F32(F32);                 v_cos_f16 Vop _ 394 481 481 F16(F16);
    }

    // Conversions.
    |l, a| apply(l, a, |x| x) => {
        v_cvt_f16_f32 Vop 394 330 394 394 F16(F32);             s_cvt_f16_f32 Sop1 _ _ _ 104 F16(F32);
        v_cvt_f32_f16 Vop 395 331 395 395 F32(F16);             s_cvt_f32_f16 Sop1 _ _ _ 105 F32(F16);
        v_cvt_f32_f64 Vop 399 335 399 399 F32(F64);             v_cvt_f64_f32 Vop 400 336 400 400 F64(F32);
    }
    |l, a| encode(l, Half.value(a >> 16)) => { s_cvt_hi_f32_f16 Sop1 _ _ _ 106 F32(U32); }
    |l, a| encode(l, a as i64 as f64) => {
        v_cvt_f32_i32 Vop 389 325 389 389 F32(I32);             s_cvt_f32_i32 Sop1 _ _ _ 100 F32(I32);
        v_cvt_f32_u32 Vop 390 326 390 390 F32(U32);             s_cvt_f32_u32 Sop1 _ _ _ 101 F32(U32);
        v_cvt_f64_i32 Vop 388 324 388 388 F64(I32);             v_cvt_f64_u32 Vop 406 342 406 406 F64(U32);
        v_cvt_f16_i16 Vop _ 378 465 465 F16(I16);               v_cvt_f16_u16 Vop _ 377 464 464 F16(U16);
    }
    |l, a| to_integer(l, l.f.value(a)) => {
        v_cvt_i32_f32 Vop 392 328 392 392 I32(F32);             s_cvt_i32_f32 Sop1 _ _ _ 102 I32(F32);
        v_cvt_u32_f32 Vop 391 327 391 391 U32(F32);             s_cvt_u32_f32 Sop1 _ _ _ 103 U32(F32);
        v_cvt_i32_f64 Vop 387 323 387 387 I32(F64);             v_cvt_u32_f64 Vop 405 341 405 405 U32(F64);
        v_cvt_i16_f16 Vop _ 380 467 467 I16(F16);               v_cvt_u16_f16 Vop _ 379 466 466 U16(F16);
    }
    |l, a| to_integer(l, (l.f.value(a) + 0.5).floor()) => { v_cvt_rpi_i32_f32 Vop 396 332 396 396 I32(F32); }
    |l, a| to_integer(l, l.f.value(a).floor()) => { v_cvt_flr_i32_f32 Vop 397 333 397 397 I32(F32); }
    |l, a| encode(l, f64::from((a << 4) as i8) / 256.0) => { v_cvt_off_f32_i4 Vop 398 334 398 398 F32(U32); }
    |l, a| encode(l, (a as u8).into()) => { v_cvt_f32_ubyte0 Vop 401 337 401 401 F32(U32); }
    |l, a| encode(l, ((a >> 8) as u8).into()) => { v_cvt_f32_ubyte1 Vop 402 338 402 402 F32(U32); }
    |l, a| encode(l, ((a >> 16) as u8).into()) => { v_cvt_f32_ubyte2 Vop 403 339 403 403 F32(U32); }
    |l, a| encode(l, ((a >> 24) as u8).into()) => { v_cvt_f32_ubyte3 Vop 404 340 404 404 F32(U32); }
    |l, a, b| Half.encode(l.f.value(a), Rounding::Zero) | Half.encode(l.f.value(b), Rounding::Zero) << 16 => {
        v_cvt_pkrtz_f16_f32 Vop 303 662 303 303 U32(F32 F32);   s_cvt_pk_rtz_f16_f32 Sop2 _ _ _ 72 U32(F32 F32);
    }
    |l, a, b| normalized(l, a, -1.0, 32767.0) | normalized(l, b, -1.0, 32767.0) << 16 => {
        v_cvt_pknorm_i16_f32 Vop 301 660 801 801 U32(F32 F32);
        v_cvt_pknorm_i16_f16 Vop _ 665 786 786 U32(F16 F16) OP_SEL;
    }
    |l, a, b| normalized(l, a, 0.0, 65535.0) | normalized(l, b, 0.0, 65535.0) << 16 => {
        v_cvt_pknorm_u16_f32 Vop 302 661 802 802 U32(F32 F32);
        v_cvt_pknorm_u16_f16 Vop _ 666 787 787 U32(F16 F16) OP_SEL;
    }
    |l, a, b, c| {
        let (byte, shift) = (Type::U16.saturate(l.f.value(a).round_ties_even() as i64).min(255), 8 * (b & 3));
        c & !(255 << shift) | byte << shift
    } => { v_cvt_pk_u8_f32 Vop 350 477 550 550 U32(F32 U32 U32); }
};
