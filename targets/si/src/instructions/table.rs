//! Every instruction, once: its format, its opcode on SI and on gfx9 (`_` where there is none), its operands,
//! its flags, after `=>` the row that takes its first two sources the other way round, and after `@` the feature that
//! it needs. A vector instruction has the opcode of its 64-bit encoding, from which the short one follows.
//!
//! The order of the rows means nothing.

use xllc_backend::subtarget::Features;

use super::{Field, Format, Row, RowFlags};
use crate::processors;

macro_rules! code {
    (_) => {
        None
    };
    ($code:literal) => {
        Some($code)
    };
}

macro_rules! table {
    ($($format:ident { $($(#[$doc:meta])* $name:ident $si:tt $gfx9:tt [$($field:ident)*] $($flag:ident)* $(=> $reversed:ident)? $(@ $needs:ident)?;)* })*) => {
        /// Spelled as in assembly.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum I { $($($(#[$doc])* $name,)*)* }

        pub static ROWS: &[Row] = &[$($(Row {
            id: I::$name,
            name: stringify!($name),
            format: Format::$format,
            codes: [code!($si), code!($gfx9)],
            fields: &[$(Field::$field),*],
            flags: RowFlags::empty()$(.union(RowFlags::$flag))*,
            reversed: [$(I::$reversed)?].first().copied(),
            needs: Features::all_of(&[$(processors::$needs)?]),
        },)*)*];
    };
}

table! {
    Sop1 {
        s_mov_b32 3 0 [S1 B32] CONSTANT KEEPS_SCC;      s_mov_b64 4 1 [S2 B64] CONSTANT KEEPS_SCC;
        s_not_b32 7 4 [S1 B32];                         s_not_b64 8 5 [S2 B64];
        s_brev_b32 11 8 [S1 B32] KEEPS_SCC;             s_abs_i32 52 48 [S1 B32];
        s_bcnt1_i32_b32 15 12 [S1 B32];                 s_bcnt1_i32_b64 16 13 [S1 B64];
        s_ff1_i32_b32 19 16 [S1 B32];                   s_ff1_i32_b64 20 17 [S1 B64];
        s_flbit_i32_b32 21 18 [S1 B32];                 s_flbit_i32_b64 22 19 [S1 B64];
        s_sext_i32_i8 25 22 [S1 B32];                   s_sext_i32_i16 26 23 [S1 B32];
        s_getpc_b64 31 28 [S2] EFFECT;                  s_setpc_b64 32 29 [B64] RETURN;
        s_swappc_b64 33 30 [S2 B64] CALL;
        s_and_saveexec_b64 36 32 [S2 B64] EFFECT;       s_or_saveexec_b64 37 33 [S2 B64] EFFECT;
        s_andn2_saveexec_b64 39 35 [S2 B64] EFFECT;
    }
    Sop2 {
        s_add_u32 0 0 [S1 B32 B32];                     s_sub_u32 1 1 [S1 B32 B32];
        s_add_i32 2 2 [S1 B32 B32];                     s_sub_i32 3 3 [S1 B32 B32];
        s_addc_u32 4 4 [S1 B32 B32];                    s_subb_u32 5 5 [S1 B32 B32];
        s_min_i32 6 6 [S1 B32 B32];                     s_min_u32 7 7 [S1 B32 B32];
        s_max_i32 8 8 [S1 B32 B32];                     s_max_u32 9 9 [S1 B32 B32];
        s_cselect_b32 10 10 [S1 B32 B32] KEEPS_SCC;     s_cselect_b64 11 11 [S2 B64 B64] KEEPS_SCC;
        s_and_b32 14 12 [S1 B32 B32];                   s_and_b64 15 13 [S2 B64 B64];
        s_or_b32 16 14 [S1 B32 B32];                    s_or_b64 17 15 [S2 B64 B64];
        s_xor_b32 18 16 [S1 B32 B32];                   s_xor_b64 19 17 [S2 B64 B64];
        s_andn2_b32 20 18 [S1 B32 B32];                 s_andn2_b64 21 19 [S2 B64 B64];
        s_orn2_b32 22 20 [S1 B32 B32];                  s_orn2_b64 23 21 [S2 B64 B64];
        s_lshl_b32 30 28 [S1 B32 B32];                  s_lshl_b64 31 29 [S2 B64 B32];
        s_lshr_b32 32 30 [S1 B32 B32];                  s_lshr_b64 33 31 [S2 B64 B32];
        s_ashr_i32 34 32 [S1 B32 B32];                  s_ashr_i64 35 33 [S2 B64 B32];
        s_mul_i32 38 36 [S1 B32 B32] KEEPS_SCC;
        s_bfe_u32 39 37 [S1 B32 B32];                   s_bfe_i32 40 38 [S1 B32 B32];
        s_mul_hi_u32 _ 44 [S1 B32 B32] @SCALAR_MUL_HIGH;
        s_mul_hi_i32 _ 45 [S1 B32 B32] @SCALAR_MUL_HIGH;
    }
    Sopc {
        /// The condition is added to the opcode.
        s_cmp 0 0 [B32 B32];
        s_set_gpr_idx_on _ 17 [B32 K16] EFFECT @INDEX_MODE;
    }
    Sopk {
        s_movk_i32 0 0 [S1 K16] KEEPS_SCC;              s_cmpk 3 2 [B32 K16];
        s_addk_i32 15 14 [S1 K16];                      s_mulk_i32 16 15 [S1 K16];
        s_getreg_b32 18 17 [S1 K16] EFFECT;             s_setreg_b32 19 18 [K16 B32] EFFECT BARRIER;
        s_setreg_imm32_b32 21 20 [K16 B32] EFFECT BARRIER;
    }
    Sopp {
        s_nop 0 0 [K16] EFFECT;                         s_endpgm 1 1 [] RETURN;
        s_branch 2 2 [Label] BRANCH;
        s_cbranch_scc0 4 4 [Label] BRANCH MAYBE;        s_cbranch_scc1 5 5 [Label] BRANCH MAYBE;
        s_cbranch_execz 8 8 [Label] BRANCH MAYBE;       s_cbranch_execnz 9 9 [Label] BRANCH MAYBE;
        s_barrier 10 10 [] EFFECT CONVERGENT;           s_waitcnt 12 12 [K16] EFFECT;
        s_sethalt 13 13 [K16] EFFECT;                   s_sleep 14 14 [K16] EFFECT;
        s_setprio 15 15 [K16] EFFECT;                   s_trap 18 18 [K16] EFFECT;
        s_set_gpr_idx_off _ 28 [] EFFECT @INDEX_MODE;
        s_incperflevel 20 20 [K16] EFFECT;              s_decperflevel 21 21 [K16] EFFECT;
    }
    Smem {
        s_load_dword 0 0 [S1 B64 B32] LOAD;             s_load_dwordx2 1 1 [S2 B64 B32] LOAD;
        s_load_dwordx4 2 2 [S4 B64 B32] LOAD;           s_load_dwordx8 3 3 [S8 B64 B32] LOAD;
        s_load_dwordx16 4 4 [S16 B64 B32] LOAD;
        s_memtime 30 36 [S2] EFFECT;                    s_memrealtime _ 37 [S2] EFFECT @REAL_TIME;
        s_dcache_inv 31 32 [] EFFECT;                   s_dcache_wb _ 33 [] EFFECT @SCALAR_WRITE_BACK;
    }
    Vop {
        // Moves, between lanes too.
        v_mov_b32 385 321 [V1 B32] CONSTANT;            v_cndmask_b32 256 256 [V1 F32 F32 Lanes];
        v_readfirstlane_b32 386 322 [S1 B32] CONVERGENT PLAIN;
        v_readlane_b32 257 649 [S1 B32 B32] CONVERGENT PLAIN;
        v_writelane_b32 258 650 [V1 B32 B32] CONVERGENT PLAIN;
        v_movreld_b32 450 _ [V1 B32] PLAIN @MOVE_RELATIVE;
        v_movrels_b32 451 _ [V1 B32] PLAIN @MOVE_RELATIVE;
        v_swap_b32 _ 401 [V1 B32] PLAIN @SWAP;
        v_mbcnt_lo_u32_b32 291 652 [V1 B32 B32];        v_mbcnt_hi_u32_b32 292 653 [V1 B32 B32];
        // Integers.
        v_add_co_u32 293 281 [V1 Mask B32 B32] COMMUTES; v_addc_co_u32 296 284 [V1 Mask B32 B32 Lanes] COMMUTES;
        v_sub_co_u32 294 282 [V1 Mask B32 B32] => v_subrev_co_u32;
        v_subrev_co_u32 295 283 [V1 Mask B32 B32];
        v_subb_co_u32 297 285 [V1 Mask B32 B32 Lanes] => v_subbrev_co_u32;
        v_subbrev_co_u32 298 286 [V1 Mask B32 B32 Lanes];
        v_sub_u32 _ 309 [V1 B32 B32] => v_subrev_u32 @ADD_WITHOUT_CARRY;
        v_subrev_u32 _ 310 [V1 B32 B32] @ADD_WITHOUT_CARRY;
        v_add_u32 _ 308 [V1 B32 B32] COMMUTES @ADD_WITHOUT_CARRY;
        v_add3_u32 _ 511 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_lshl_add_u32 _ 509 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_add_lshl_u32 _ 510 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_xad_u32 _ 499 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_lshl_or_b32 _ 512 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_and_or_b32 _ 513 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_or3_b32 _ 514 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_mul_lo_u32 361 645 [V1 B32 B32];
        v_mul_hi_u32 362 646 [V1 B32 B32];              v_mul_hi_i32 364 647 [V1 B32 B32];
        v_mul_u32_u24 267 264 [V1 B32 B32] COMMUTES;    v_mul_i32_i24 265 262 [V1 B32 B32] COMMUTES;
        v_mul_hi_u32_u24 268 265 [V1 B32 B32] COMMUTES; v_mul_hi_i32_i24 266 263 [V1 B32 B32] COMMUTES;
        v_mad_u32_u24 323 451 [V1 B32 B32 B32];         v_mad_i32_i24 322 450 [V1 B32 B32 B32];
        v_mad_u64_u32 _ 488 [V2 Mask B32 B32 B64] @MAD_64;
        v_mad_i64_i32 _ 489 [V2 Mask B32 B32 B64] @MAD_64;
        v_min_i32 273 268 [V1 B32 B32] COMMUTES;        v_max_i32 274 269 [V1 B32 B32] COMMUTES;
        v_min_u32 275 270 [V1 B32 B32] COMMUTES;        v_max_u32 276 271 [V1 B32 B32] COMMUTES;
        v_min3_i32 338 465 [V1 B32 B32 B32];            v_max3_i32 341 468 [V1 B32 B32 B32];
        v_min3_u32 339 466 [V1 B32 B32 B32];            v_max3_u32 342 469 [V1 B32 B32 B32];
        v_med3_i32 344 471 [V1 B32 B32 B32];            v_med3_u32 345 472 [V1 B32 B32 B32];
        v_sad_u8 346 473 [V1 B32 B32 B32];              v_sad_hi_u8 347 474 [V1 B32 B32 B32];
        v_sad_u16 348 475 [V1 B32 B32 B32];             v_msad_u8 369 484 [V1 B32 B32 B32];
        v_lerp_u8 333 461 [V1 B32 B32 B32];
        // Bits.
        v_and_b32 283 275 [V1 B32 B32] COMMUTES;        v_or_b32 284 276 [V1 B32 B32] COMMUTES;
        v_xor_b32 285 277 [V1 B32 B32] COMMUTES;        v_not_b32 439 363 [V1 B32];
        v_lshlrev_b32 282 274 [V1 B32 B32] => v_lshl_b32;
        v_lshl_b32 281 _ [V1 B32 B32] @PLAIN_SHIFTS;
        v_lshrrev_b32 278 272 [V1 B32 B32] => v_lshr_b32;
        v_lshr_b32 277 _ [V1 B32 B32] @PLAIN_SHIFTS;
        v_ashrrev_i32 280 273 [V1 B32 B32] => v_ashr_i32;
        v_ashr_i32 279 _ [V1 B32 B32] @PLAIN_SHIFTS;
        v_lshl_b64 353 _ [V2 B64 B32] @PLAIN_SHIFTS;    v_lshlrev_b64 _ 655 [V2 B32 B64] @REVERSED_SHIFTS_64;
        v_lshr_b64 354 _ [V2 B64 B32] @PLAIN_SHIFTS;    v_lshrrev_b64 _ 656 [V2 B32 B64] @REVERSED_SHIFTS_64;
        v_ashr_i64 355 _ [V2 B64 B32] @PLAIN_SHIFTS;    v_ashrrev_i64 _ 657 [V2 B32 B64] @REVERSED_SHIFTS_64;
        v_bfe_u32 328 456 [V1 B32 B32 B32];             v_bfe_i32 329 457 [V1 B32 B32 B32];
        v_bfi_b32 330 458 [V1 B32 B32 B32];             v_perm_b32 _ 493 [V1 B32 B32 B32] @BYTE_PERMUTE;
        v_alignbit_b32 334 462 [V1 B32 B32 B32];        v_alignbyte_b32 335 463 [V1 B32 B32 B32];
        v_bfrev_b32 440 364 [V1 B32];                   v_bcnt_u32_b32 290 651 [V1 B32 B32];
        v_ffbh_u32 441 365 [V1 B32];                    v_ffbl_b32 442 366 [V1 B32];
        v_ffbh_i32 443 367 [V1 B32];
        // Comparisons. The condition is added to the opcode.
        v_cmp_i32 128 192 [Mask B32 B32] COMPARES;      v_cmp_u32 192 200 [Mask B32 B32] COMPARES;
        v_cmp_i64 160 224 [Mask B64 B64] COMPARES;      v_cmp_u64 224 232 [Mask B64 B64] COMPARES;
        v_cmp_f16 _ 32 [Mask F16 F16] COMPARES @HALF;   v_cmp_f32 0 64 [Mask F32 F32] COMPARES;
        v_cmp_f64 32 96 [Mask F64 F64] COMPARES;        v_cmp_class_f16 _ 20 [Mask F16 B32] @HALF;
        v_cmp_class_f32 136 16 [Mask F32 B32];          v_cmp_class_f64 168 18 [Mask F64 B32];
        // Floats.
        v_sub_f32 260 258 [V1 F32 F32] => v_subrev_f32; v_subrev_f32 261 259 [V1 F32 F32];
        v_add_f32 259 257 [V1 F32 F32] COMMUTES;        v_add_f64 356 640 [V2 F64 F64];
        v_mul_f32 264 261 [V1 F32 F32] COMMUTES;        v_mul_f64 357 641 [V2 F64 F64];
        v_fma_f32 331 459 [V1 F32 F32 F32];             v_fma_f64 332 460 [V2 F64 F64 F64];
        v_mad_f32 321 449 [V1 F32 F32 F32];             v_mac_f32 287 278 [V1 F32 F32] COMMUTES;
        v_madmk_f32 288 279 [V1 F32 F32 F32] PLAIN;     v_madak_f32 289 280 [V1 F32 F32 F32] PLAIN;
        v_min_f32 271 266 [V1 F32 F32] COMMUTES;        v_min_f64 358 642 [V2 F64 F64];
        v_max_f32 272 267 [V1 F32 F32] COMMUTES;        v_max_f64 359 643 [V2 F64 F64];
        v_min3_f32 337 464 [V1 F32 F32 F32];            v_max3_f32 340 467 [V1 F32 F32 F32];
        v_med3_f32 343 470 [V1 F32 F32 F32];            v_mul_legacy_f32 263 260 [V1 F32 F32] COMMUTES;
        v_trunc_f32 417 348 [V1 F32];                   v_trunc_f64 _ 343 [V2 F64] @DOUBLE_ROUNDING;
        v_ceil_f32 418 349 [V1 F32];                    v_ceil_f64 _ 344 [V2 F64] @DOUBLE_ROUNDING;
        v_rndne_f32 419 350 [V1 F32];                   v_rndne_f64 _ 345 [V2 F64] @DOUBLE_ROUNDING;
        v_floor_f32 420 351 [V1 F32];                   v_floor_f64 _ 346 [V2 F64] @DOUBLE_ROUNDING;
        v_fract_f32 416 347 [V1 F32];                   v_fract_f64 446 370 [V2 F64];
        v_frexp_mant_f32 448 372 [V1 F32];              v_frexp_mant_f64 445 369 [V2 F64];
        v_frexp_exp_i32_f32 447 371 [V1 F32];           v_frexp_exp_i32_f64 444 368 [V1 F64];
        v_ldexp_f32 299 648 [V1 F32 B32];               v_ldexp_f64 360 644 [V2 F64 B32];
        v_rcp_f32 426 354 [V1 F32];                     v_rcp_f64 431 357 [V2 F64];
        v_rsq_f32 430 356 [V1 F32];                     v_rsq_f64 433 358 [V2 F64];
        v_sqrt_f32 435 359 [V1 F32];                    v_sqrt_f64 436 360 [V2 F64];
        v_rsq_clamp_f32 428 _ [V1 F32] @LEGACY_APPROXIMATIONS;
        v_rsq_clamp_f64 434 _ [V2 F64] @LEGACY_APPROXIMATIONS;
        v_rcp_iflag_f32 427 355 [V1 F32];               v_rcp_legacy_f32 425 _ [V1 F32] @LEGACY_APPROXIMATIONS;
        v_rsq_legacy_f32 429 _ [V1 F32] @LEGACY_APPROXIMATIONS;
        v_log_clamp_f32 422 _ [V1 F32] @LEGACY_APPROXIMATIONS;
        v_exp_f32 421 352 [V1 F32];                     v_log_f32 423 353 [V1 F32];
        v_sin_f32 437 361 [V1 F32];                     v_cos_f32 438 362 [V1 F32];
        v_trig_preop_f64 372 658 [V2 F64 B32];
        v_div_scale_f32 365 480 [V1 Mask F32 F32 F32];  v_div_scale_f64 366 481 [V2 Mask F64 F64 F64];
        v_div_fmas_f32 367 482 [V1 F32 F32 F32 Vcc];    v_div_fmas_f64 368 483 [V2 F64 F64 F64 Vcc];
        v_div_fixup_f32 351 478 [V1 F32 F32 F32];       v_div_fixup_f64 352 479 [V2 F64 F64 F64];
        v_cubeid_f32 324 452 [V1 F32 F32 F32];          v_cubesc_f32 325 453 [V1 F32 F32 F32];
        v_cubetc_f32 326 454 [V1 F32 F32 F32];          v_cubema_f32 327 455 [V1 F32 F32 F32];
        v_sub_f16 _ 288 [V1 F16 F16] => v_subrev_f16 @HALF;
        v_subrev_f16 _ 289 [V1 F16 F16] @HALF;
        v_add_f16 _ 287 [V1 F16 F16] COMMUTES @HALF;    v_mul_f16 _ 290 [V1 F16 F16] COMMUTES @HALF;
        v_min_f16 _ 302 [V1 F16 F16] COMMUTES @HALF;    v_max_f16 _ 301 [V1 F16 F16] COMMUTES @HALF;
        v_fma_f16 _ 518 [V1 F16 F16 F16] @HALF;         v_div_fixup_f16 _ 519 [V1 F16 F16 F16] @HALF;
        v_trunc_f16 _ 390 [V1 F16] @HALF;               v_ceil_f16 _ 389 [V1 F16] @HALF;
        v_rndne_f16 _ 391 [V1 F16] @HALF;               v_floor_f16 _ 388 [V1 F16] @HALF;
        v_rcp_f16 _ 381 [V1 F16] @HALF;                 v_rsq_f16 _ 383 [V1 F16] @HALF;
        v_sqrt_f16 _ 382 [V1 F16] @HALF;                v_fract_f16 _ 392 [V1 F16] @HALF;
        v_exp_f16 _ 385 [V1 F16] @HALF;                 v_log_f16 _ 384 [V1 F16] @HALF;
        v_sin_f16 _ 393 [V1 F16] @HALF;                 v_cos_f16 _ 394 [V1 F16] @HALF;
        v_frexp_mant_f16 _ 386 [V1 F16] @HALF;          v_frexp_exp_i16_f16 _ 387 [V1 F16] @HALF;
        // Conversions.
        v_cvt_f16_f32 394 330 [V1 F32];                 v_cvt_f32_f16 395 331 [V1 F16];
        v_cvt_f32_f64 399 335 [V1 F64];                 v_cvt_f64_f32 400 336 [V2 F32];
        v_cvt_f32_i32 389 325 [V1 B32];                 v_cvt_f32_u32 390 326 [V1 B32];
        v_cvt_f64_i32 388 324 [V2 B32];                 v_cvt_f64_u32 406 342 [V2 B32];
        v_cvt_i32_f32 392 328 [V1 F32];                 v_cvt_u32_f32 391 327 [V1 F32];
        v_cvt_i32_f64 387 323 [V1 F64];                 v_cvt_u32_f64 405 341 [V1 F64];
        v_cvt_f32_ubyte0 401 337 [V1 B32];              v_cvt_f32_ubyte1 402 338 [V1 B32];
        v_cvt_f32_ubyte2 403 339 [V1 B32];              v_cvt_f32_ubyte3 404 340 [V1 B32];
        v_cvt_pkrtz_f16_f32 303 662 [V1 F32 F32];       v_cvt_pk_u8_f32 350 477 [V1 F32 B32 B32];
        v_cvt_pknorm_i16_f32 301 660 [V1 F32 F32];      v_cvt_pknorm_u16_f32 302 661 [V1 F32 F32];
        v_cvt_pk_u16_u32 304 663 [V1 B32 B32];          v_cvt_pk_i16_i32 305 664 [V1 B32 B32];
    }
    // [result] data, address, base, scalar offset, offset. The modifiers choose `buffer_`, `global_` or `flat_`.
    Memory {
        load_ubyte 8 16 [] LOAD;        load_sbyte 9 17 [] LOAD;        load_ushort 10 18 [] LOAD;
        load_sshort 11 19 [] LOAD;      load_dword 12 20 [] LOAD;       load_dwordx2 13 21 [] LOAD;
        load_dwordx3 _ 22 [] LOAD @THREE_WORDS;         load_dwordx4 14 23 [] LOAD;
        store_byte 24 24 [] STORE;      store_short 26 26 [] STORE;     store_dword 28 28 [] STORE;
        store_dwordx2 29 29 [] STORE;                   store_dwordx3 _ 30 [] STORE @THREE_WORDS;
        store_dwordx4 30 31 [] STORE;
        atomic_swap 48 64 [] ATOMIC;    atomic_swap_x2 80 96 [] ATOMIC;
        atomic_cmpswap 49 65 [] ATOMIC; atomic_cmpswap_x2 81 97 [] ATOMIC;
        atomic_add 50 66 [] ATOMIC;     atomic_add_x2 82 98 [] ATOMIC;
        atomic_sub 51 67 [] ATOMIC;     atomic_sub_x2 83 99 [] ATOMIC;
        atomic_smin 53 68 [] ATOMIC;    atomic_smin_x2 85 100 [] ATOMIC;
        atomic_umin 54 69 [] ATOMIC;    atomic_umin_x2 86 101 [] ATOMIC;
        atomic_smax 55 70 [] ATOMIC;    atomic_smax_x2 87 102 [] ATOMIC;
        atomic_umax 56 71 [] ATOMIC;    atomic_umax_x2 88 103 [] ATOMIC;
        atomic_and 57 72 [] ATOMIC;     atomic_and_x2 89 104 [] ATOMIC;
        atomic_or 58 73 [] ATOMIC;      atomic_or_x2 90 105 [] ATOMIC;
        atomic_xor 59 74 [] ATOMIC;     atomic_xor_x2 91 106 [] ATOMIC;
        atomic_inc 60 75 [] ATOMIC;     atomic_inc_x2 92 107 [] ATOMIC;
        atomic_dec 61 76 [] ATOMIC;     atomic_dec_x2 93 108 [] ATOMIC;
    }
    Cache {
        buffer_wbinvl1 113 62 [] EFFECT;                buffer_wbinvl1_vol _ 63 [] EFFECT @PARTIAL_INVALIDATE;
    }
    // [result] address, data, more data, offset. An atomic with a result is the `_rtn` one, 32 opcodes further on.
    Ds {
        ds_read_u8 58 58 [] LOAD;       ds_read_i8 57 57 [] LOAD;       ds_read_u16 60 60 [] LOAD;
        ds_read_i16 59 59 [] LOAD;      ds_read_b32 54 54 [] LOAD;      ds_read_b64 118 118 [] LOAD;
        ds_read_b96 _ 254 [] LOAD @WIDE_LDS;            ds_read_b128 _ 255 [] LOAD @WIDE_LDS;
        ds_read2_b32 55 55 [] LOAD TWICE;               ds_read2st64_b32 56 56 [] LOAD TWICE;
        ds_read2_b64 119 119 [] LOAD TWICE;             ds_read2st64_b64 120 120 [] LOAD TWICE;
        ds_write_b8 30 30 [] STORE;     ds_write_b16 31 31 [] STORE;    ds_write_b32 13 13 [] STORE;
        ds_write_b64 77 77 [] STORE;                    ds_write_b96 _ 222 [] STORE @WIDE_LDS;
        ds_write_b128 _ 223 [] STORE @WIDE_LDS;
        ds_write2_b32 14 14 [] STORE TWICE;             ds_write2st64_b32 15 15 [] STORE TWICE;
        ds_write2_b64 78 78 [] STORE TWICE;             ds_write2st64_b64 79 79 [] STORE TWICE;
        ds_wrxchg_b32 13 13 [] ATOMIC;  ds_wrxchg_b64 77 77 [] ATOMIC;
        ds_cmpst_b32 16 16 [] ATOMIC;   ds_cmpst_b64 80 80 [] ATOMIC;
        ds_add_u32 0 0 [] ATOMIC;       ds_add_u64 64 64 [] ATOMIC;
        ds_sub_u32 1 1 [] ATOMIC;       ds_sub_u64 65 65 [] ATOMIC;
        ds_inc_u32 3 3 [] ATOMIC;       ds_inc_u64 67 67 [] ATOMIC;
        ds_dec_u32 4 4 [] ATOMIC;       ds_dec_u64 68 68 [] ATOMIC;
        ds_min_i32 5 5 [] ATOMIC;       ds_min_i64 69 69 [] ATOMIC;
        ds_max_i32 6 6 [] ATOMIC;       ds_max_i64 70 70 [] ATOMIC;
        ds_min_u32 7 7 [] ATOMIC;       ds_min_u64 71 71 [] ATOMIC;
        ds_max_u32 8 8 [] ATOMIC;       ds_max_u64 72 72 [] ATOMIC;
        ds_and_b32 9 9 [] ATOMIC;       ds_and_b64 73 73 [] ATOMIC;
        ds_or_b32 10 10 [] ATOMIC;      ds_or_b64 74 74 [] ATOMIC;
        ds_xor_b32 11 11 [] ATOMIC;     ds_xor_b64 75 75 [] ATOMIC;
        ds_add_f32 _ 21 [] ATOMIC @LDS_FLOAT_ADD;       ds_swizzle_b32 53 61 [] CONVERGENT;
        ds_permute_b32 _ 62 [] CONVERGENT @LDS_PERMUTE; ds_bpermute_b32 _ 63 [] CONVERGENT @LDS_PERMUTE;
    }
    // Expanded after layout. Whatever needs SCC is one of these, so that SCC is never live before then.
    Pseudo {
        /// Keeps the lanes of a mask, and skips if there are none. Gives the lanes to turn on again.
        if_lanes _ _ [S2 B64 Label] BRANCH MAYBE MASKS;
        /// Turns the skipped lanes on, and gives those that were not skipped.
        else_begin _ _ [S2 B64] OPENS MASKS;
        /// Turns lanes off, and skips if none is left.
        else_lanes _ _ [B64 Label] BRANCH MAYBE MASKS;
        /// Turns the finished lanes off, and goes round again if any is left.
        loop_lanes _ _ [B64 Label] BRANCH MAYBE MASKS;
        end_lanes _ _ [B64] OPENS MASKS;
        /// The next three end in the two operands of a scalar condition.
        branch_if _ _ [Label B32 B32] BRANCH MAYBE;
        select_b32 _ _ [S1 B32 B32 B32 B32];            select_b64 _ _ [S2 B64 B64 B32 B32];
        /// The low halves of both operands, then the high halves.
        add_b64 _ _ [S2 B32 B32 B32 B32];               sub_b64 _ _ [S2 B32 B32 B32 B32];
        scalar_constant_b64 _ _ [S2 B64] CONSTANT;      vector_constant_b64 _ _ [V2 B64] CONSTANT;
        /// A buffer descriptor for global memory, from a base address.
        descriptor _ _ [S4 B64] CONSTANT;
        symbol_address _ _ [S2 B64] CONSTANT;           frame_address _ _ [S1 B32] CONSTANT;
        /// The word of a tuple that an SGPR picks: `result, tuple, index` and `tuple, tuple, index, word`.
        read_indexed _ _ [V1];                          write_indexed _ _ [];
        /// An `s_endpgm` that need not end its block.
        end_program _ _ [] EFFECT CONVERGENT;
        /// Only orders memory accesses.
        compiler_fence _ _ [] EFFECT CONVERGENT;
    }
}
