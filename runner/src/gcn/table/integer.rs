//! The integer and bit instructions, scalar and vector.
//!
//! Results are cut to their type afterwards, or saturated under `clamp`, so narrow sums are left whole here.

use super::{Family, Lane, Type, families};
use crate::bits::{ones, sign_extend};

fn shift_count(l: &Lane, count: u64) -> u32 {
    count as u32 & (l.to.bits() - 1)
}

fn unsigned(l: &Lane, a: u64) -> u64 {
    a & ones(l.ty.bits())
}

fn field(l: &Lane, a: u64, start: u64, width: u64) -> u64 {
    let (shifted, width) = ((l.ty.number(a) >> shift_count(l, start)) as u64, width.min(64) as u32);
    if l.ty.is_signed() && width != 0 { sign_extend(shifted, width) as u64 } else { shifted & ones(width) }
}

/// The place of the first set bit from the top, or -1.
fn first_from_top(l: &Lane, a: u64) -> u64 {
    unsigned(l, a).checked_ilog2().map_or(u64::MAX, |place| (l.ty.bits() - 1 - place).into())
}

fn first_from_bottom(l: &Lane, a: u64) -> u64 {
    if unsigned(l, a) == 0 { u64::MAX } else { a.trailing_zeros().into() }
}

fn product_24(l: &Lane, a: u64, b: u64) -> u64 {
    let low = |x| if l.ty.is_signed() { sign_extend(x, 24) as u64 } else { x & ones(24) };
    low(a).wrapping_mul(low(b))
}

fn carried(l: &mut Lane, sum: u64) -> u64 {
    l.flagged(sum >> 32 != 0, sum)
}

fn overflowed(l: &mut Lane, sum: u64) -> u64 {
    l.flagged(Type::I32.extend(sum) != sum, sum)
}

fn sorted(a: u64, b: u64, c: u64) -> [u64; 3] {
    let mut values = [a, b, c];
    values.sort_unstable_by_key(|&x| x as i64);
    values
}

/// The elements of two words, side by side.
fn pairs(l: &Lane, a: u64, b: u64, bits: u32) -> impl Iterator<Item = (i64, i64)> {
    let signed = l.ty.is_signed();
    let element = move |x: u64| if signed { sign_extend(x, bits) } else { (x & ones(bits)) as i64 };
    (0..32 / bits).map(move |i| (element(a >> (i * bits)), element(b >> (i * bits))))
}

fn distance(l: &Lane, a: u64, b: u64, bits: u32) -> u64 {
    pairs(l, a, b, bits).map(|(x, y)| x.abs_diff(y)).sum()
}

fn dot(l: &Lane, a: u64, b: u64, c: u64, bits: u32) -> u64 {
    c.wrapping_add_signed(pairs(l, a, b, bits).map(|(x, y)| x * y).sum())
}

/// A bit of the condition says for each factor whether its elements are signed.
fn mixed_dot(l: &Lane, a: u64, b: u64, c: u64, bits: u32) -> u64 {
    let element = |x: u64, place: u8| {
        if l.condition >> place & 1 == 1 { sign_extend(x, bits) } else { (x & ones(bits)) as i64 }
    };
    c.wrapping_add_signed(
        (0..32).step_by(bits as usize).map(|at| element(a >> at, 0) * element(b >> at, 1)).sum(),
    )
}

fn permute(bytes: u64, selector: u64) -> u64 {
    let byte = |choice: u64| match choice {
        0..8 => bytes >> (8 * choice) & 255,
        8..12 => (bytes >> (16 * (choice - 8) + 15) & 1) * 255,
        12 => 0,
        _ => 255,
    };
    (0..4).fold(0, |all, i| all | byte(selector >> (8 * i) & 255) << (8 * i))
}

/// One bit for each group of four that is not zero, in the group's lowest place.
fn any_of_quads(a: u64) -> u64 {
    (a | a >> 1 | a >> 2 | a >> 3) & 0x1111_1111_1111_1111
}

pub const FAMILIES: &[Family] = families! {
    |_, a| a => {
        s_mov_b32 Sop1 3 0 0 0 U32(U32);                        s_mov_b64 Sop1 4 1 1 1 U64(U64);
        s_movk_i32 Sopk 0 0 0 0 I32(I32);                       s_sext_i32_i16 Sop1 26 23 15 15 I32(I16);
        s_movrels_b32 Sop1 46 42 64 64 U32(U32) RELATIVE_SOURCE;
        s_movrels_b64 Sop1 47 43 65 65 U64(U64) RELATIVE_SOURCE;
        s_movreld_b32 Sop1 48 44 66 66 U32(U32) RELATIVE_RESULT;
        s_movreld_b64 Sop1 49 45 67 67 U64(U64) RELATIVE_RESULT; v_mov_b32 Vop 385 321 385 385 U32(U32);
        v_mov_b64 Vop _ 376 _ _ U64(U64) CDNA_ONLY;             v_mov_b16 Vop _ _ 412 _ U16(U16);
        v_cvt_i32_i16 Vop _ _ 490 490 I32(I16);                 v_cvt_u32_u16 Vop _ _ 491 491 U32(U16);
        v_accvgpr_read_b32 Vop _ 984 _ _ U32(U32) FROM_AGPR CDNA_ONLY;
        v_accvgpr_write_b32 Vop _ 985 _ _ U32(U32) TO_AGPR CDNA_ONLY;
        v_accvgpr_mov_b32 Vop _ 402 _ _ U32(U32) FROM_AGPR TO_AGPR CDNA_ONLY;
        v_pk_mov_b32 Vop _ 947 _ _ U32(U32 U32) PAIRED CDNA_ONLY;
        v_movreld_b32 Vop 450 _ 450 450 U32(U32) RELATIVE_RESULT;
        v_movrels_b32 Vop 451 _ 451 451 U32(U32) RELATIVE_SOURCE;
        v_movrelsd_b32 Vop 452 _ 452 452 U32(U32) RELATIVE_SOURCE RELATIVE_RESULT;
    }
    |_, a| a as i8 as u64 => { s_sext_i32_i8 Sop1 25 22 14 14 I32(I32); }
    |l, a, b| if l.flag { a } else { b } => {
        s_cselect_b32 Sop2 10 10 48 48 U32(U32 U32) CARRY_IN;   s_cselect_b64 Sop2 11 11 49 49 U64(U64 U64) CARRY_IN;
        s_cmov_b32 Sop1 5 2 2 2 U32(U32 U32) CARRY_IN TIED;     s_cmov_b64 Sop1 6 3 3 3 U64(U64 U64) CARRY_IN TIED;
        s_cmovk_i32 Sopk 2 1 2 2 I32(I32 I32) CARRY_IN TIED;
        v_cndmask_b32 Vop 256 256 257 257 U32(U32 U32) CARRY_IN REVERSED;
        v_cndmask_b16 Vop _ _ 605 605 U16(U16 U16) CARRY_IN REVERSED;
    }

    // Sums. The flag is clear where an instruction takes no carry.
    |l, a, b| carried(l, a.wrapping_add(b).wrapping_add(l.flag.into())) => {
        s_add_u32 Sop2 0 0 0 0 U32(U32 U32) CARRY_OUT;          s_add_nc_u64 Sop2 _ _ _ 83 U64(U64 U64);
        s_addc_u32 Sop2 4 4 4 4 U32(U32 U32) CARRY_IN CARRY_OUT;
        v_add_co_u32 Vop 293 281 768 768 U32(U32 U32) CARRY_OUT;
        v_addc_co_u32 Vop 296 284 288 288 U32(U32 U32) CARRY_IN CARRY_OUT; v_add_u32 Vop _ 308 293 293 U32(U32 U32);
        v_add_i32 Vop _ 668 806 806 I32(I32 I32);               v_add_u16 Vop _ 294 771 771 U16(U16 U16);
        v_add_i16 Vop _ 670 781 781 I16(I16 I16) OP_SEL;        v_pk_add_u16 Vop _ 906 906 906 U16(U16 U16) PACKED;
        v_pk_add_i16 Vop _ 898 898 898 I16(I16 I16) PACKED;
    }
    |l, a, b| carried(l, a.wrapping_sub(b).wrapping_sub(l.flag.into())) => {
        s_sub_u32 Sop2 1 1 1 1 U32(U32 U32) CARRY_OUT;          s_sub_nc_u64 Sop2 _ _ _ 84 U64(U64 U64);
        s_subb_u32 Sop2 5 5 5 5 U32(U32 U32) CARRY_IN CARRY_OUT;
        v_sub_co_u32 Vop 294 282 769 769 U32(U32 U32) CARRY_OUT;
        v_subb_co_u32 Vop 297 285 289 289 U32(U32 U32) CARRY_IN CARRY_OUT;
        v_subrev_co_u32 Vop 295 283 770 770 U32(U32 U32) CARRY_OUT REVERSED;
        v_subbrev_co_u32 Vop 298 286 290 290 U32(U32 U32) CARRY_IN CARRY_OUT REVERSED;
        v_sub_u32 Vop _ 309 294 294 U32(U32 U32);               v_subrev_u32 Vop _ 310 295 295 U32(U32 U32) REVERSED;
        v_sub_u16 Vop _ 295 772 772 U16(U16 U16);               v_subrev_u16 Vop _ 296 _ _ U16(U16 U16) REVERSED;
        v_sub_i32 Vop _ 669 805 805 I32(I32 I32);               v_sub_i16 Vop _ 671 782 782 I16(I16 I16) OP_SEL;
        v_pk_sub_u16 Vop _ 907 907 907 U16(U16 U16) PACKED;     v_pk_sub_i16 Vop _ 899 899 899 I16(I16 I16) PACKED;
    }
    |l, a, b| overflowed(l, a.wrapping_add(b)) => {
        s_add_i32 Sop2 2 2 2 2 I32(I32 I32) CARRY_OUT;          s_addk_i32 Sopk 15 14 15 15 I32(I32 I32) CARRY_OUT TIED;
    }
    |l, a, b| overflowed(l, a.wrapping_sub(b)) => { s_sub_i32 Sop2 3 3 3 3 I32(I32 I32) CARRY_OUT; }
    |l, a, b| carried(l, (a << 1) + b) => { s_lshl1_add_u32 Sop2 _ 46 14 14 U32(U32 U32) CARRY_OUT; }
    |l, a, b| carried(l, (a << 2) + b) => { s_lshl2_add_u32 Sop2 _ 47 15 15 U32(U32 U32) CARRY_OUT; }
    |l, a, b| carried(l, (a << 3) + b) => { s_lshl3_add_u32 Sop2 _ 48 16 16 U32(U32 U32) CARRY_OUT; }
    |l, a, b| carried(l, (a << 4) + b) => { s_lshl4_add_u32 Sop2 _ 49 17 17 U32(U32 U32) CARRY_OUT; }
    |_, a, b, c| a + b + c => { v_add3_u32 Vop _ 511 597 597 U32(U32 U32 U32); }
    |_, a, b, c| (a ^ b) + c => { v_xad_u32 Vop _ 499 581 581 U32(U32 U32 U32); }
    |_, a, b, c| (a << (b & 31)) + c => { v_lshl_add_u32 Vop _ 509 582 582 U32(U32 U32 U32); }
    |_, a, b, c| (a << (b & 7)).wrapping_add(c) => { v_lshl_add_u64 Vop _ 520 _ _ U64(U64 U32 U64) CDNA_ONLY; }
    |_, a, b, c| (a + b) << (c & 31) => { v_add_lshl_u32 Vop _ 510 583 583 U32(U32 U32 U32); }
    |_, a| (a as i64).unsigned_abs() => { s_abs_i32 Sop1 52 48 21 21 I32(I32) NONZERO; }
    |_, a, b| (a.wrapping_sub(b) as i32).unsigned_abs().into() => { s_absdiff_i32 Sop2 44 42 6 6 I32(I32 I32) NONZERO; }
    |l, a, b, c| distance(l, a, b, 8) + c => { v_sad_u8 Vop 346 473 546 546 U32(U32 U32 U32); }
    |l, a, b, c| (distance(l, a, b, 8) << 16) + c => { v_sad_hi_u8 Vop 347 474 547 547 U32(U32 U32 U32); }
    |l, a, b, c| distance(l, a, b, 16) + c => { v_sad_u16 Vop 348 475 548 548 U32(U32 U32 U32); }
    |_, a, b, c| a.abs_diff(b) + c => { v_sad_u32 Vop 349 476 549 549 U32(U32 U32 U32); }
    |_, a, b, c| (0..32).step_by(8).map(|i| ((a >> i & 255) + (b >> i & 255) + (c >> i & 1)) >> 1 << i).sum() => {
        v_lerp_u8 Vop 333 461 533 533 U32(U32 U32 U32);
    }

    // Products.
    |_, a, b| a.wrapping_mul(b) => {
        s_mul_i32 Sop2 38 36 44 44 I32(I32 I32);                s_mul_u64 Sop2 _ _ _ 85 U64(U64 U64);
        s_mulk_i32 Sopk 16 15 16 16 I32(I32 I32) TIED;          v_mul_lo_u32 Vop 361 645 812 812 U32(U32 U32);
        v_mul_lo_i32 Vop 363 _ _ _ I32(I32 I32);                v_mul_lo_u16 Vop _ 297 773 773 U16(U16 U16);
        v_pk_mul_lo_u16 Vop _ 897 897 897 U16(U16 U16) PACKED;
    }
    |_, a, b| a.wrapping_mul(b) >> 32 => {
        s_mul_hi_u32 Sop2 _ 44 45 45 U32(U32 U32);              s_mul_hi_i32 Sop2 _ 45 46 46 I32(I32 I32);
        v_mul_hi_u32 Vop 362 646 813 813 U32(U32 U32);          v_mul_hi_i32 Vop 364 647 814 814 I32(I32 I32);
    }
    |l, a, b| product_24(l, a, b) => {
        v_mul_i32_i24 Vop 265 262 265 265 I32(I32 I32);         v_mul_u32_u24 Vop 267 264 267 267 U32(U32 U32);
    }
    |l, a, b| product_24(l, a, b) >> 32 => {
        v_mul_hi_i32_i24 Vop 266 263 266 266 I32(I32 I32);      v_mul_hi_u32_u24 Vop 268 265 268 268 U32(U32 U32);
    }
    |l, a, b, c| product_24(l, a, b).wrapping_add(c) => {
        v_mad_i32_i24 Vop 322 450 522 522 I32(I32 I32 I32);     v_mad_u32_u24 Vop 323 451 523 523 U32(U32 U32 U32);
    }
    |l, a, b, c| {
        let sum = l.ty.number(a) * l.ty.number(b) + l.ty.number(c);
        l.flagged(sum >> 64 & 1 == 1, sum as u64)
    } => {
        v_mad_u64_u32 Vop _ 488 766 766 U64(U32 U32 U64) CARRY_OUT;
        v_mad_i64_i32 Vop _ 489 767 767 I64(I32 I32 I64) CARRY_OUT; v_mad_legacy_u16 Vop _ 491 _ _ U16(U16 U16 U16);
        v_mad_legacy_i16 Vop _ 492 _ _ I16(I16 I16 I16);        v_mad_u16 Vop _ 516 577 577 U16(U16 U16 U16) OP_SEL;
        v_mad_i16 Vop _ 517 595 595 I16(I16 I16 I16) OP_SEL;    v_mad_u32_u16 Vop _ 497 601 601 U32(U16 U16 U32) OP_SEL;
        v_mad_i32_i16 Vop _ 498 602 602 I32(I16 I16 I32) OP_SEL; v_pk_mad_u16 Vop _ 905 905 905 U16(U16 U16 U16) PACKED;
        v_pk_mad_i16 Vop _ 896 896 896 I16(I16 I16 I16) PACKED;
    }
    |l, a, b, c| dot(l, a, b, c, 16) => {
        v_dot2_i32_i16 Vop _ 934 _ _ I32(I32 I32 I32) NOT_GFX900;
        v_dot2c_i32_i16 Vop _ 312 _ _ I32(I32 I32 I32) TIED CDNA_ONLY;
        v_dot2_u32_u16 Vop _ 935 _ _ U32(U32 U32 U32) NOT_GFX900;
    }
    |l, a, b, c| dot(l, a, b, c, 8) => {
        v_dot4_i32_i8 Vop _ 936 _ _ I32(I32 I32 I32) NOT_GFX900;
        v_dot4c_i32_i8 Vop _ 313 _ _ I32(I32 I32 I32) TIED CDNA_ONLY;
        v_dot4_u32_u8 Vop _ 937 919 919 U32(U32 U32 U32) NOT_GFX900;
    }
    |l, a, b, c| dot(l, a, b, c, 4) => {
        v_dot8_i32_i4 Vop _ 938 _ _ I32(I32 I32 I32) NOT_GFX900;
        v_dot8_u32_u4 Vop _ 939 921 921 U32(U32 U32 U32) NOT_GFX900;
    }

    |l, a, b, c| mixed_dot(l, a, b, c, 8) => { v_dot4_i32_iu8 Vop _ _ 918 918 I32(U32 U32 I32) CHOSEN_SIGNS; }
    |l, a, b, c| mixed_dot(l, a, b, c, 4) => { v_dot8_i32_iu4 Vop _ _ 920 920 I32(U32 U32 I32) CHOSEN_SIGNS; }
    // Order.
    |l, a, b| l.flagged((a as i64) < b as i64, (a as i64).min(b as i64) as u64) => {
        s_min_i32 Sop2 6 6 18 18 I32(I32 I32) CARRY_OUT;        s_min_u32 Sop2 7 7 19 19 U32(U32 U32) CARRY_OUT;
        v_min_i32 Vop 273 268 273 273 I32(I32 I32);             v_min_u32 Vop 275 270 275 275 U32(U32 U32);
        v_min_i16 Vop _ 306 780 780 I16(I16 I16);               v_min_u16 Vop _ 305 779 779 U16(U16 U16);
        v_pk_min_i16 Vop _ 904 904 904 I16(I16 I16) PACKED;     v_pk_min_u16 Vop _ 909 909 909 U16(U16 U16) PACKED;
    }
    |l, a, b| l.flagged(a as i64 > b as i64, (a as i64).max(b as i64) as u64) => {
        s_max_i32 Sop2 8 8 20 20 I32(I32 I32) CARRY_OUT;        s_max_u32 Sop2 9 9 21 21 U32(U32 U32) CARRY_OUT;
        v_max_i32 Vop 274 269 274 274 I32(I32 I32);             v_max_u32 Vop 276 271 276 276 U32(U32 U32);
        v_max_i16 Vop _ 304 778 778 I16(I16 I16);               v_max_u16 Vop _ 303 777 777 U16(U16 U16);
        v_pk_max_i16 Vop _ 903 903 903 I16(I16 I16) PACKED;     v_pk_max_u16 Vop _ 908 908 908 U16(U16 U16) PACKED;
    }
    |_, a, b, c| (a as i64).min(b as i64).max(c as i64) as u64 => {
        v_minmax_i32 Vop _ _ 613 613 I32(I32 I32 I32);          v_minmax_u32 Vop _ _ 611 611 U32(U32 U32 U32);
    }
    |_, a, b, c| (a as i64).max(b as i64).min(c as i64) as u64 => {
        v_maxmin_i32 Vop _ _ 612 612 I32(I32 I32 I32);          v_maxmin_u32 Vop _ _ 610 610 U32(U32 U32 U32);
    }
    |_, a, b, c| sorted(a, b, c)[0] => {
        v_min3_i32 Vop 338 465 538 538 I32(I32 I32 I32);        v_min3_u32 Vop 339 466 539 539 U32(U32 U32 U32);
        v_min3_i16 Vop _ 501 586 586 I16(I16 I16 I16) OP_SEL;   v_min3_u16 Vop _ 502 587 587 U16(U16 U16 U16) OP_SEL;
    }
    |_, a, b, c| sorted(a, b, c)[1] => {
        v_med3_i32 Vop 344 471 544 544 I32(I32 I32 I32);        v_med3_u32 Vop 345 472 545 545 U32(U32 U32 U32);
        v_med3_i16 Vop _ 507 592 592 I16(I16 I16 I16) OP_SEL;   v_med3_u16 Vop _ 508 593 593 U16(U16 U16 U16) OP_SEL;
    }
    |_, a, b, c| sorted(a, b, c)[2] => {
        v_max3_i32 Vop 341 468 541 541 I32(I32 I32 I32);        v_max3_u32 Vop 342 469 542 542 U32(U32 U32 U32);
        v_max3_i16 Vop _ 504 589 589 I16(I16 I16 I16) OP_SEL;   v_max3_u16 Vop _ 505 590 590 U16(U16 U16 U16) OP_SEL;
    }
    |l, a, b| l.holds(l.condition >> (l.ty.number(a).cmp(&l.ty.number(b)) as i32 + 1) & 1 == 1) => {
        v_cmp_f_i16 Vop _ 160 48 48 Flag(I16 I16) CONDITIONS;   v_cmp_f_u16 Vop _ 168 56 56 Flag(U16 U16) CONDITIONS;
        v_cmp_f_i32 Vop 128 192 64 64 Flag(I32 I32) CONDITIONS; v_cmp_f_u32 Vop 192 200 72 72 Flag(U32 U32) CONDITIONS;
        v_cmp_f_i64 Vop 160 224 80 80 Flag(I64 I64) CONDITIONS; v_cmp_f_u64 Vop 224 232 88 88 Flag(U64 U64) CONDITIONS;
    }
    |l, a, b| l.holds(a == b) => {
        s_cmp_eq_i32 Sopc 0 0 0 0 Flag(I32 I32);                s_cmp_eq_u32 Sopc 6 6 6 6 Flag(U32 U32);
        s_cmpk_eq_i32 Sopk 3 2 3 _ Flag(I32 I32);               s_cmpk_eq_u32 Sopk 9 8 9 _ Flag(U32 U32);
        s_cmp_eq_u64 Sopc _ 18 16 16 Flag(U64 U64);
    }
    |l, a, b| l.holds(a != b) => {
        s_cmp_lg_i32 Sopc 1 1 1 1 Flag(I32 I32);                s_cmp_lg_u32 Sopc 7 7 7 7 Flag(U32 U32);
        s_cmpk_lg_i32 Sopk 4 3 4 _ Flag(I32 I32);               s_cmpk_lg_u32 Sopk 10 9 10 _ Flag(U32 U32);
        s_cmp_lg_u64 Sopc _ 19 17 17 Flag(U64 U64);
    }
    |l, a, b| l.holds(a as i64 > b as i64) => {
        s_cmp_gt_i32 Sopc 2 2 2 2 Flag(I32 I32);                s_cmp_gt_u32 Sopc 8 8 8 8 Flag(U32 U32);
        s_cmpk_gt_i32 Sopk 5 4 5 _ Flag(I32 I32);               s_cmpk_gt_u32 Sopk 11 10 11 _ Flag(U32 U32);
    }
    |l, a, b| l.holds(a as i64 >= b as i64) => {
        s_cmp_ge_i32 Sopc 3 3 3 3 Flag(I32 I32);                s_cmp_ge_u32 Sopc 9 9 9 9 Flag(U32 U32);
        s_cmpk_ge_i32 Sopk 6 5 6 _ Flag(I32 I32);               s_cmpk_ge_u32 Sopk 12 11 12 _ Flag(U32 U32);
    }
    |l, a, b| l.holds((a as i64) < b as i64) => {
        s_cmp_lt_i32 Sopc 4 4 4 4 Flag(I32 I32);                s_cmp_lt_u32 Sopc 10 10 10 10 Flag(U32 U32);
        s_cmpk_lt_i32 Sopk 7 6 7 _ Flag(I32 I32);               s_cmpk_lt_u32 Sopk 13 12 13 _ Flag(U32 U32);
    }
    |l, a, b| l.holds(a as i64 <= b as i64) => {
        s_cmp_le_i32 Sopc 5 5 5 5 Flag(I32 I32);                s_cmp_le_u32 Sopc 11 11 11 11 Flag(U32 U32);
        s_cmpk_le_i32 Sopk 8 7 8 _ Flag(I32 I32);               s_cmpk_le_u32 Sopk 14 13 14 _ Flag(U32 U32);
    }
    |l, a, b| l.holds(a >> (b as u32 % l.ty.bits()) & 1 == 0) => {
        s_bitcmp0_b32 Sopc 12 12 12 12 Flag(U32 U32);           s_bitcmp0_b64 Sopc 14 14 14 14 Flag(U64 U32);
    }
    |l, a, b| l.holds(a >> (b as u32 % l.ty.bits()) & 1 == 1) => {
        s_bitcmp1_b32 Sopc 13 13 13 13 Flag(U32 U32);           s_bitcmp1_b64 Sopc 15 15 15 15 Flag(U64 U32);
    }

    // Logic.
    |_, a| !a => {
        s_not_b32 Sop1 7 4 30 30 U32(U32) NONZERO;              s_not_b64 Sop1 8 5 31 31 U64(U64) NONZERO;
        v_not_b32 Vop 439 363 439 439 U32(U32);                 v_not_b16 Vop _ _ 489 489 U16(U16);
    }
    |_, a, b| a & b => {
        s_and_b32 Sop2 14 12 22 22 U32(U32 U32) NONZERO;        s_and_b64 Sop2 15 13 23 23 U64(U64 U64) NONZERO;
        s_and_saveexec_b64 Sop1 36 32 33 33 U64(U64) SAVE_EXEC; s_and_saveexec_b32 Sop1 _ _ 32 32 U32(U32) SAVE_EXEC;
        v_and_b32 Vop 283 275 283 283 U32(U32 U32);             v_and_b16 Vop _ _ 866 866 U16(U16 U16);
    }
    |_, a, b| a | b => {
        s_or_b32 Sop2 16 14 24 24 U32(U32 U32) NONZERO;         s_or_b64 Sop2 17 15 25 25 U64(U64 U64) NONZERO;
        s_or_saveexec_b64 Sop1 37 33 35 35 U64(U64) SAVE_EXEC;  s_or_saveexec_b32 Sop1 _ _ 34 34 U32(U32) SAVE_EXEC;
        v_or_b32 Vop 284 276 284 284 U32(U32 U32);              v_or_b16 Vop _ _ 867 867 U16(U16 U16);
    }
    |_, a, b| a ^ b => {
        s_xor_b32 Sop2 18 16 26 26 U32(U32 U32) NONZERO;        s_xor_b64 Sop2 19 17 27 27 U64(U64 U64) NONZERO;
        s_xor_saveexec_b64 Sop1 38 34 37 37 U64(U64) SAVE_EXEC; s_xor_saveexec_b32 Sop1 _ _ 36 36 U32(U32) SAVE_EXEC;
        v_xor_b32 Vop 285 277 285 285 U32(U32 U32);             v_xor_b16 Vop _ _ 868 868 U16(U16 U16);
    }
    |_, a, b| a & !b => {
        s_andn2_b32 Sop2 20 18 34 34 U32(U32 U32) NONZERO;      s_andn2_b64 Sop2 21 19 35 35 U64(U64 U64) NONZERO;
        s_andn2_saveexec_b64 Sop1 39 35 49 49 U64(U64) SAVE_EXEC;
        s_andn2_saveexec_b32 Sop1 _ _ 48 48 U32(U32) SAVE_EXEC;
        s_andn1_saveexec_b64 Sop1 _ 51 45 45 U64(U64) SAVE_EXEC REVERSED;
        s_andn1_saveexec_b32 Sop1 _ _ 44 44 U32(U32) SAVE_EXEC REVERSED;
        s_andn2_wrexec_b64 Sop1 _ 54 55 55 U64(U64) WRITE_EXEC;
        s_andn1_wrexec_b64 Sop1 _ 53 53 53 U64(U64) WRITE_EXEC REVERSED;
    }
    |_, a, b| a | !b => {
        s_orn2_b32 Sop2 22 20 36 36 U32(U32 U32) NONZERO;       s_orn2_b64 Sop2 23 21 37 37 U64(U64 U64) NONZERO;
        s_orn2_saveexec_b64 Sop1 40 36 51 51 U64(U64) SAVE_EXEC; s_orn2_saveexec_b32 Sop1 _ _ 50 50 U32(U32) SAVE_EXEC;
        s_orn1_saveexec_b64 Sop1 _ 52 47 47 U64(U64) SAVE_EXEC REVERSED;
        s_orn1_saveexec_b32 Sop1 _ _ 46 46 U32(U32) SAVE_EXEC REVERSED;
    }
    |_, a, b| !(a & b) => {
        s_nand_b32 Sop2 24 22 28 28 U32(U32 U32) NONZERO;       s_nand_b64 Sop2 25 23 29 29 U64(U64 U64) NONZERO;
        s_nand_saveexec_b64 Sop1 41 37 39 39 U64(U64) SAVE_EXEC; s_nand_saveexec_b32 Sop1 _ _ 38 38 U32(U32) SAVE_EXEC;
    }
    |_, a, b| !(a | b) => {
        s_nor_b32 Sop2 26 24 30 30 U32(U32 U32) NONZERO;        s_nor_b64 Sop2 27 25 31 31 U64(U64 U64) NONZERO;
        s_nor_saveexec_b64 Sop1 42 38 41 41 U64(U64) SAVE_EXEC; s_nor_saveexec_b32 Sop1 _ _ 40 40 U32(U32) SAVE_EXEC;
    }
    |_, a, b| !(a ^ b) => {
        s_xnor_b32 Sop2 28 26 32 32 U32(U32 U32) NONZERO;       s_xnor_b64 Sop2 29 27 33 33 U64(U64 U64) NONZERO;
        s_xnor_saveexec_b64 Sop1 43 39 43 43 U64(U64) SAVE_EXEC; s_xnor_saveexec_b32 Sop1 _ _ 42 42 U32(U32) SAVE_EXEC;
        v_xnor_b32 Vop _ 317 286 286 U32(U32 U32) NOT_GFX900;
    }
    |_, a, b, c| a & b | c => { v_and_or_b32 Vop _ 513 599 599 U32(U32 U32 U32); }
    |_, a, b, c| a ^ b ^ c => { v_xor3_b32 Vop _ _ 576 576 U32(U32 U32 U32); }
    |_, a, b, c| a | b | c => { v_or3_b32 Vop _ 514 600 600 U32(U32 U32 U32); }
    |_, a, b, c| a & b | !a & c => { v_bfi_b32 Vop 330 458 530 530 U32(U32 U32 U32); }

    // Shifts and fields.
    |l, a, b| a << shift_count(l, b) => {
        s_lshl_b32 Sop2 30 28 8 8 U32(U32 U32) NONZERO;         s_lshl_b64 Sop2 31 29 9 9 U64(U64 U32) NONZERO;
        v_lshl_b32 Vop 281 _ _ _ U32(U32 U32);                  v_lshlrev_b32 Vop 282 274 280 280 U32(U32 U32) REVERSED;
        v_lshl_b64 Vop 353 _ _ _ U64(U64 U32);                  v_lshlrev_b64 Vop _ 655 828 287 U64(U32 U64) REVERSED;
        v_lshlrev_b16 Vop _ 298 824 824 U16(U16 U16) REVERSED;
        v_pk_lshlrev_b16 Vop _ 900 900 900 U16(U16 U16) REVERSED PACKED;
    }
    |l, a, b| a >> shift_count(l, b) => {
        s_lshr_b32 Sop2 32 30 10 10 U32(U32 U32) NONZERO;       s_lshr_b64 Sop2 33 31 11 11 U64(U64 U32) NONZERO;
        v_lshr_b32 Vop 277 _ _ _ U32(U32 U32);                  v_lshrrev_b32 Vop 278 272 281 281 U32(U32 U32) REVERSED;
        v_lshr_b64 Vop 354 _ _ _ U64(U64 U32);                  v_lshrrev_b64 Vop _ 656 829 829 U64(U32 U64) REVERSED;
        v_lshrrev_b16 Vop _ 299 825 825 U16(U16 U16) REVERSED;
        v_pk_lshrrev_b16 Vop _ 901 901 901 U16(U16 U16) REVERSED PACKED;
    }
    |l, a, b| (a as i64 >> shift_count(l, b)) as u64 => {
        s_ashr_i32 Sop2 34 32 12 12 I32(I32 U32) NONZERO;       s_ashr_i64 Sop2 35 33 13 13 I64(I64 U32) NONZERO;
        v_ashr_i32 Vop 279 _ _ _ I32(I32 U32);                  v_ashrrev_i32 Vop 280 273 282 282 I32(U32 I32) REVERSED;
        v_ashr_i64 Vop 355 _ _ _ I64(I64 U32);                  v_ashrrev_i64 Vop _ 657 830 830 I64(U32 I64) REVERSED;
        v_ashrrev_i16 Vop _ 300 826 826 I16(U16 I16) REVERSED;
        v_pk_ashrrev_i16 Vop _ 902 902 902 I16(U16 I16) REVERSED PACKED;
    }
    |_, a, b, c| a << (b & 31) | c => { v_lshl_or_b32 Vop _ 512 598 598 U32(U32 U32 U32); }
    |_, a, b, c| (a << 32 | b) >> (c & 31) => { v_alignbit_b32 Vop 334 462 534 534 U32(U32 U32 U32); }
    |_, a, b, c| (a << 32 | b) >> (8 * (c & 3)) => { v_alignbyte_b32 Vop 335 463 535 535 U32(U32 U32 U32); }
    |_, a, b, c| permute(a << 32 | b, c) => { v_perm_b32 Vop _ 493 580 580 U32(U32 U32 U32); }
    |l, a, b| ones(shift_count(l, a)) << shift_count(l, b) => {
        s_bfm_b32 Sop2 36 34 42 42 U32(U32 U32);                s_bfm_b64 Sop2 37 35 43 43 U64(U32 U32);
        v_bfm_b32 Vop 286 659 797 797 U32(U32 U32);
    }
    |l, a, b| field(l, a, b, b >> 16 & 127) => {
        s_bfe_u32 Sop2 39 37 38 38 U32(U32 U32) NONZERO;        s_bfe_i32 Sop2 40 38 39 39 I32(I32 U32) NONZERO;
        s_bfe_u64 Sop2 41 39 40 40 U64(U64 U32) NONZERO;        s_bfe_i64 Sop2 42 40 41 41 I64(I64 U32) NONZERO;
    }
    |l, a, b, c| field(l, a, b, c & 31) => {
        v_bfe_u32 Vop 328 456 528 528 U32(U32 U32 U32);         v_bfe_i32 Vop 329 457 529 529 I32(I32 U32 U32);
    }
    |l, a, b| b & !(1 << shift_count(l, a)) => {
        s_bitset0_b32 Sop1 27 24 16 16 U32(U32 U32) TIED;       s_bitset0_b64 Sop1 28 25 17 17 U64(U32 U64) TIED;
    }
    |l, a, b| b | 1 << shift_count(l, a) => {
        s_bitset1_b32 Sop1 29 26 18 18 U32(U32 U32) TIED;       s_bitset1_b64 Sop1 30 27 19 19 U64(U32 U64) TIED;
    }
    |_, a, b| a & 0xffff | b << 16 => {
        s_pack_ll_b32_b16 Sop2 _ 50 50 50 U32(U32 U32);         v_pack_b32_f16 Vop _ 672 785 785 U32(F16 F16) OP_SEL;
    }
    |_, a, b| a & 0xffff | b & 0xffff_0000 => { s_pack_lh_b32_b16 Sop2 _ 51 51 51 U32(U32 U32); }
    |_, a, b| a >> 16 | b << 16 => { s_pack_hl_b32_b16 Sop2 _ _ 53 53 U32(U32 U32); }
    |_, a, b| a >> 16 | b & 0xffff_0000 => { s_pack_hh_b32_b16 Sop2 _ 52 52 52 U32(U32 U32); }
    |_, a, b| a.min(0xffff) | b.min(0xffff) << 16 => { v_cvt_pk_u16_u32 Vop 304 663 803 803 U32(U32 U32); }
    |_, a, b| Type::I16.saturate(a as i64) & 0xffff | Type::I16.saturate(b as i64) << 16 => {
        v_cvt_pk_i16_i32 Vop 305 664 804 804 U32(I32 I32);
    }
    |_, a| (a as i16).clamp(0, 255) as u64 | (((a >> 16) as i16).clamp(0, 255) as u64) << 8 => {
        v_sat_pk_u8_i16 Vop _ 399 482 482 U16(U32);
    }

    // Counts and searches.
    |l, a| a.reverse_bits() >> (64 - l.ty.bits()) => {
        s_brev_b32 Sop1 11 8 4 4 U32(U32);                      s_brev_b64 Sop1 12 9 5 5 U64(U64);
        v_bfrev_b32 Vop 440 364 440 440 U32(U32);
    }
    |l, a| unsigned(l, !a).count_ones().into() => {
        s_bcnt0_i32_b32 Sop1 13 10 22 22 U32(U32) NONZERO;      s_bcnt0_i32_b64 Sop1 14 11 23 23 U32(U64) NONZERO;
    }
    |_, a| a.count_ones().into() => {
        s_bcnt1_i32_b32 Sop1 15 12 24 24 U32(U32) NONZERO;      s_bcnt1_i32_b64 Sop1 16 13 25 25 U32(U64) NONZERO;
    }
    |_, a, b| u64::from(a.count_ones()) + b => { v_bcnt_u32_b32 Vop 290 651 798 798 U32(U32 U32); }
    |l, a, b| u64::from((a & ones(l.index as u32)).count_ones()) + b => {
        v_mbcnt_lo_u32_b32 Vop 291 652 799 799 U32(U32 U32);
    }
    |l, a, b| u64::from((a << 32 & ones(l.index as u32)).count_ones()) + b => {
        v_mbcnt_hi_u32_b32 Vop 292 653 800 800 U32(U32 U32);
    }
    |l, a| first_from_bottom(l, !a) => {
        s_ff0_i32_b32 Sop1 17 14 _ _ I32(U32);                  s_ff0_i32_b64 Sop1 18 15 _ _ I32(U64);
    }
    |l, a| first_from_bottom(l, a) => {
        s_ff1_i32_b32 Sop1 19 16 8 8 I32(U32);                  s_ff1_i32_b64 Sop1 20 17 9 9 I32(U64);
        v_ffbl_b32 Vop 442 366 442 442 I32(U32);
    }
    |l, a| first_from_top(l, if l.ty.number(a) < 0 { !a } else { a }) => {
        s_flbit_i32_b32 Sop1 21 18 10 10 I32(U32);              s_flbit_i32_b64 Sop1 22 19 11 11 I32(U64);
        s_flbit_i32 Sop1 23 20 12 12 I32(I32);                  s_flbit_i32_i64 Sop1 24 21 13 13 I32(I64);
        v_ffbh_u32 Vop 441 365 441 441 I32(U32);                v_ffbh_i32 Vop 443 367 443 443 I32(I32);
    }
    |_, a| any_of_quads(a) * 15 => {
        s_wqm_b32 Sop1 9 6 28 28 U32(U32) NONZERO;              s_wqm_b64 Sop1 10 7 29 29 U64(U64) NONZERO;
    }
    |_, a| (0..16).map(|i| (any_of_quads(a) >> (4 * i) & 1) << i).sum() => {
        s_quadmask_b32 Sop1 44 40 26 26 U32(U32) NONZERO;       s_quadmask_b64 Sop1 45 41 27 27 U64(U64) NONZERO;
    }
    |_, a| (0..32).map(|i| ((a >> i & 1) * 3) << (2 * i)).sum() => { s_bitreplicate_b64_b32 Sop1 _ 55 20 20 U64(U32); }
};
