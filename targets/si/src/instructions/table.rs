//! Every instruction, once: its format, its opcodes on SI, gfx9 with CDNA, gfx10, gfx11 and gfx12 (`_` where there is
//! none), its operands, its flags, after `=>` the row that takes its first two sources the other way round, and after
//! `@` the feature that it needs besides an opcode. A vector instruction has the opcode of its 64-bit encoding, from
//! which the short one follows. Those of the packed encoding count from 896.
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
    ($($format:ident { $(
        $(#[$doc:meta])* $name:ident $si:tt $gfx9:tt $gfx10:tt $gfx11:tt $gfx12:tt
        [$($field:ident)*] $($flag:ident)* $(=> $reversed:ident)? $(@ $needs:ident)?;
    )* })*) => {
        /// Spelled as in assembly, where the instruction first appeared.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum I { $($($(#[$doc])* $name,)*)* }

        pub static ROWS: &[Row] = &[$($(Row {
            id: I::$name,
            name: xllc_ir::ShortText::new(stringify!($name)),
            format: Format::$format,
            codes: [code!($si), code!($gfx9), code!($gfx10), code!($gfx11), code!($gfx12)],
            fields: xllc_backend::machine::ShortList::empty(Field::B32).with(&[$(Field::$field),*]),
            flags: RowFlags::empty()$(.union(RowFlags::$flag))*,
            reversed: [$(I::$reversed)?].first().copied(),
            needs: Features::all_of(&[$(processors::$needs)?]),
        },)*)*];
    };
}

table! {
    Sop1 {
        s_mov_b32 3 0 3 0 0 [S1 B32] CONSTANT KEEPS_SCC;        s_mov_b64 4 1 4 1 1 [S2 B64] CONSTANT KEEPS_SCC;
        s_not_b32 7 4 7 30 30 [S1 B32];                         s_not_b64 8 5 8 31 31 [S2 B64];
        s_brev_b32 11 8 11 4 4 [S1 B32] KEEPS_SCC;              s_abs_i32 52 48 52 21 21 [S1 B32];
        s_bcnt1_i32_b32 15 12 15 24 24 [S1 B32];                s_bcnt1_i32_b64 16 13 16 25 25 [S1 B64];
        s_ff1_i32_b32 19 16 19 8 8 [S1 B32];                    s_ff1_i32_b64 20 17 20 9 9 [S1 B64];
        s_flbit_i32_b32 21 18 21 10 10 [S1 B32];                s_flbit_i32_b64 22 19 22 11 11 [S1 B64];
        s_sext_i32_i8 25 22 25 14 14 [S1 B32];                  s_sext_i32_i16 26 23 26 15 15 [S1 B32];
        s_getpc_b64 31 28 31 71 71 [S2] EFFECT;                 s_setpc_b64 32 29 32 72 72 [B64] RETURN;
        s_swappc_b64 33 30 33 73 73 [S2 B64] CALL;              s_and_saveexec_b64 36 32 36 33 33 [S2 B64] EFFECT;
        s_or_saveexec_b64 37 33 37 35 35 [S2 B64] EFFECT;       s_andn2_saveexec_b64 39 35 39 49 49 [S2 B64] EFFECT;
        s_and_saveexec_b32 _ _ 60 32 32 [S1 B32] EFFECT;        s_or_saveexec_b32 _ _ 61 34 34 [S1 B32] EFFECT;
        s_andn2_saveexec_b32 _ _ 63 48 48 [S1 B32] EFFECT;      s_barrier_signal _ _ _ _ 78 [B32] EFFECT CONVERGENT;
        s_sendmsg_rtn_b64 _ _ _ 77 77 [S2 K16] EFFECT;
        s_floor_f32 _ _ _ 97 97 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_ceil_f32 _ _ _ 96 96 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_trunc_f32 _ _ _ 98 98 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_rndne_f32 _ _ _ 99 99 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_cvt_f32_i32 _ _ _ 100 100 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_cvt_f32_u32 _ _ _ 101 101 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_cvt_i32_f32 _ _ _ 102 102 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_cvt_u32_f32 _ _ _ 103 103 [S1 B32] KEEPS_SCC @SCALAR_FLOAT;
    }
    Sop2 {
        s_add_u32 0 0 0 0 0 [S1 B32 B32];                       s_sub_u32 1 1 1 1 1 [S1 B32 B32];
        s_add_i32 2 2 2 2 2 [S1 B32 B32];                       s_sub_i32 3 3 3 3 3 [S1 B32 B32];
        s_addc_u32 4 4 4 4 4 [S1 B32 B32];                      s_subb_u32 5 5 5 5 5 [S1 B32 B32];
        s_min_i32 6 6 6 18 18 [S1 B32 B32];                     s_min_u32 7 7 7 19 19 [S1 B32 B32];
        s_max_i32 8 8 8 20 20 [S1 B32 B32];                     s_max_u32 9 9 9 21 21 [S1 B32 B32];
        s_cselect_b32 10 10 10 48 48 [S1 B32 B32] KEEPS_SCC;    s_cselect_b64 11 11 11 49 49 [S2 B64 B64] KEEPS_SCC;
        s_and_b32 14 12 14 22 22 [S1 B32 B32];                  s_and_b64 15 13 15 23 23 [S2 B64 B64];
        s_or_b32 16 14 16 24 24 [S1 B32 B32];                   s_or_b64 17 15 17 25 25 [S2 B64 B64];
        s_xor_b32 18 16 18 26 26 [S1 B32 B32];                  s_xor_b64 19 17 19 27 27 [S2 B64 B64];
        s_andn2_b32 20 18 20 34 34 [S1 B32 B32];                s_andn2_b64 21 19 21 35 35 [S2 B64 B64];
        s_orn2_b32 22 20 22 36 36 [S1 B32 B32];                 s_orn2_b64 23 21 23 37 37 [S2 B64 B64];
        s_lshl_b32 30 28 30 8 8 [S1 B32 B32];                   s_lshl_b64 31 29 31 9 9 [S2 B64 B32];
        s_lshr_b32 32 30 32 10 10 [S1 B32 B32];                 s_lshr_b64 33 31 33 11 11 [S2 B64 B32];
        s_ashr_i32 34 32 34 12 12 [S1 B32 B32];                 s_ashr_i64 35 33 35 13 13 [S2 B64 B32];
        s_mul_i32 38 36 38 44 44 [S1 B32 B32] KEEPS_SCC;        s_bfe_u32 39 37 39 38 38 [S1 B32 B32];
        s_bfe_i32 40 38 40 39 39 [S1 B32 B32];
        s_bfm_b32 36 34 36 42 42 [S1 B32 B32] KEEPS_SCC;        s_bfm_b64 37 35 37 43 43 [S2 B32 B32] KEEPS_SCC;
        s_mul_hi_u32 _ 44 53 45 45 [S1 B32 B32] @SCALAR_MUL_HIGH;
        s_mul_hi_i32 _ 45 54 46 46 [S1 B32 B32] @SCALAR_MUL_HIGH;
        s_pack_ll_b32_b16 _ 50 50 50 50 [S1 B32 B32] KEEPS_SCC; s_pack_lh_b32_b16 _ 51 51 51 51 [S1 B32 B32] KEEPS_SCC;
        s_pack_hh_b32_b16 _ 52 52 52 52 [S1 B32 B32] KEEPS_SCC; s_add_nc_u64 _ _ _ _ 83 [S2 B64 B64] KEEPS_SCC;
        s_sub_nc_u64 _ _ _ _ 84 [S2 B64 B64] KEEPS_SCC;         s_mul_u64 _ _ _ _ 85 [S2 B64 B64] KEEPS_SCC;
        s_add_f32 _ _ _ 64 64 [S1 B32 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_sub_f32 _ _ _ 65 65 [S1 B32 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_mul_f32 _ _ _ 68 68 [S1 B32 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_min_f32 _ _ _ 66 66 [S1 B32 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_max_f32 _ _ _ 67 67 [S1 B32 B32] KEEPS_SCC @SCALAR_FLOAT;
        s_fmac_f32 _ _ _ 71 71 [S1 B32 B32] KEEPS_SCC ACCUMULATES @SCALAR_FLOAT;
    }
    Sopc {
        /// The condition is added to the opcode.
        s_cmp 0 0 0 0 0 [B32 B32];
        s_set_gpr_idx_on _ 17 _ _ _ [B32 K16] EFFECT @INDEX_MODE;
    }
    Sopk {
        s_movk_i32 0 0 0 0 0 [S1 K16] KEEPS_SCC;                s_cmpk 3 2 3 3 _ [B32 K16];
        s_addk_i32 15 14 15 15 15 [S1 K16];                     s_mulk_i32 16 15 16 16 16 [S1 K16];
        s_getreg_b32 18 17 18 17 17 [S1 K16] EFFECT;            s_setreg_b32 19 18 19 18 18 [K16 B32] EFFECT BARRIER;
        s_setreg_imm32_b32 21 20 21 19 19 [K16 B32] EFFECT BARRIER; s_waitcnt_vscnt _ _ 23 24 _ [B32 K16] EFFECT;
    }
    Sopp {
        s_nop 0 0 0 0 0 [K16] EFFECT;                           s_endpgm 1 1 1 48 48 [] RETURN;
        s_branch 2 2 2 32 32 [Label] BRANCH;                    s_cbranch_scc0 4 4 4 33 33 [Label] BRANCH MAYBE;
        s_cbranch_scc1 5 5 5 34 34 [Label] BRANCH MAYBE;        s_cbranch_execz 8 8 8 37 37 [Label] BRANCH MAYBE;
        s_cbranch_execnz 9 9 9 38 38 [Label] BRANCH MAYBE;      s_barrier 10 10 10 61 _ [] EFFECT CONVERGENT;
        s_waitcnt 12 12 12 9 9 [K16] EFFECT;                    s_sethalt 13 13 13 2 2 [K16] EFFECT;
        s_sleep 14 14 14 3 3 [K16] EFFECT;                      s_setprio 15 15 15 53 53 [K16] BARRIER EFFECT;
        s_trap 18 18 18 16 16 [K16] EFFECT;                     s_set_gpr_idx_off _ 28 _ _ _ [] EFFECT @INDEX_MODE;
        s_incperflevel 20 20 20 56 56 [K16] EFFECT;             s_decperflevel 21 21 21 57 57 [K16] EFFECT;
        s_sendmsg 16 16 16 54 54 [K16] EFFECT;                  s_barrier_wait _ _ _ _ 20 [K16] EFFECT CONVERGENT;
        s_clause _ _ 33 5 5 [K16] EFFECT;                       s_delay_alu _ _ _ 7 7 [K16] EFFECT;
        s_waitcnt_depctr _ _ 35 8 8 [K16] EFFECT;               s_wait_loadcnt _ _ _ _ 64 [K16] EFFECT;
        s_wait_storecnt _ _ _ _ 65 [K16] EFFECT;                s_wait_dscnt _ _ _ _ 70 [K16] EFFECT;
        s_wait_kmcnt _ _ _ _ 71 [K16] EFFECT;                   s_wait_loadcnt_dscnt _ _ _ _ 72 [K16] EFFECT;
        s_wait_storecnt_dscnt _ _ _ _ 73 [K16] EFFECT;
    }
    Smem {
        s_load_dword 0 0 0 0 0 [S1 B64 B32] LOAD;               s_load_dwordx2 1 1 1 1 1 [S2 B64 B32] LOAD;
        s_load_dwordx4 2 2 2 2 2 [S4 B64 B32] LOAD;             s_load_dwordx8 3 3 3 3 3 [S8 B64 B32] LOAD;
        s_load_dwordx16 4 4 4 4 4 [S16 B64 B32] LOAD;           s_memtime 30 36 36 _ _ [S2] EFFECT;
        s_memrealtime _ 37 37 _ _ [S2] EFFECT;                  s_dcache_inv 31 32 32 33 33 [] EFFECT;
        s_dcache_wb _ 33 _ _ _ [] EFFECT;
    }
    Vop {
        // Moves, between lanes too.
        v_mov_b32 385 321 385 385 385 [V1 B32] CONSTANT;        v_cndmask_b32 256 256 257 257 257 [V1 F32 F32 Lanes];
        v_readfirstlane_b32 386 322 386 386 386 [S1 B32] CONVERGENT PLAIN;
        v_readlane_b32 257 649 864 864 864 [S1 B32 B32] CONVERGENT PLAIN;
        v_writelane_b32 258 650 865 865 865 [V1 B32 B32] CONVERGENT PLAIN;
        v_movreld_b32 450 _ 450 450 450 [V1 B32] PLAIN @MOVE_RELATIVE;
        v_movrels_b32 451 _ 451 451 451 [V1 B32] PLAIN @MOVE_RELATIVE;
        v_swap_b32 _ 401 485 485 485 [V1 B32] PLAIN @SWAP;      v_mbcnt_lo_u32_b32 291 652 869 799 799 [V1 B32 B32];
        v_mbcnt_hi_u32_b32 292 653 870 800 800 [V1 B32 B32];
        // Integers.
        v_add_co_u32 293 281 783 768 768 [V1 Mask B32 B32] COMMUTES;
        v_addc_co_u32 296 284 296 288 288 [V1 Mask B32 B32 Lanes] COMMUTES;
        v_sub_co_u32 294 282 784 769 769 [V1 Mask B32 B32] => v_subrev_co_u32;
        v_subrev_co_u32 295 283 793 770 770 [V1 Mask B32 B32];
        v_subb_co_u32 297 285 297 289 289 [V1 Mask B32 B32 Lanes] => v_subbrev_co_u32;
        v_subbrev_co_u32 298 286 298 290 290 [V1 Mask B32 B32 Lanes];
        v_sub_u32 _ 309 294 294 294 [V1 B32 B32] => v_subrev_u32 @ADD_WITHOUT_CARRY;
        v_subrev_u32 _ 310 295 295 295 [V1 B32 B32] @ADD_WITHOUT_CARRY;
        v_add_u32 _ 308 293 293 293 [V1 B32 B32] COMMUTES @ADD_WITHOUT_CARRY;
        v_add3_u32 _ 511 877 597 597 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_lshl_add_u32 _ 509 838 582 582 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_add_lshl_u32 _ 510 839 583 583 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_xad_u32 _ 499 837 581 581 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_lshl_or_b32 _ 512 879 598 598 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_and_or_b32 _ 513 881 599 599 [V1 B32 B32 B32] @FUSED_INTEGER;
        v_or3_b32 _ 514 882 600 600 [V1 B32 B32 B32] @FUSED_INTEGER; v_mul_lo_u32 361 645 361 812 812 [V1 B32 B32];
        v_mul_hi_u32 362 646 362 813 813 [V1 B32 B32];          v_mul_hi_i32 364 647 364 814 814 [V1 B32 B32];
        v_mul_u32_u24 267 264 267 267 267 [V1 B32 B32] COMMUTES;
        v_mul_i32_i24 265 262 265 265 265 [V1 B32 B32] COMMUTES;
        v_mul_hi_u32_u24 268 265 268 268 268 [V1 B32 B32] COMMUTES;
        v_mul_hi_i32_i24 266 263 266 266 266 [V1 B32 B32] COMMUTES; v_mad_u32_u24 323 451 323 523 523 [V1 B32 B32 B32];
        v_mad_i32_i24 322 450 322 522 522 [V1 B32 B32 B32];
        v_mad_u64_u32 _ 488 374 766 766 [V2 Mask B32 B32 B64] @MAD_64;
        v_mad_i64_i32 _ 489 375 767 767 [V2 Mask B32 B32 B64] @MAD_64;
        v_min_i32 273 268 273 273 273 [V1 B32 B32] COMMUTES;    v_max_i32 274 269 274 274 274 [V1 B32 B32] COMMUTES;
        v_min_u32 275 270 275 275 275 [V1 B32 B32] COMMUTES;    v_max_u32 276 271 276 276 276 [V1 B32 B32] COMMUTES;
        v_min3_i32 338 465 338 538 538 [V1 B32 B32 B32];        v_max3_i32 341 468 341 541 541 [V1 B32 B32 B32];
        v_min3_u32 339 466 339 539 539 [V1 B32 B32 B32];        v_max3_u32 342 469 342 542 542 [V1 B32 B32 B32];
        v_med3_i32 344 471 344 544 544 [V1 B32 B32 B32];        v_med3_u32 345 472 345 545 545 [V1 B32 B32 B32];
        v_sad_u8 346 473 346 546 546 [V1 B32 B32 B32];          v_sad_hi_u8 347 474 347 547 547 [V1 B32 B32 B32];
        v_sad_u16 348 475 348 548 548 [V1 B32 B32 B32];         v_msad_u8 369 484 369 569 569 [V1 B32 B32 B32];
        v_lerp_u8 333 461 333 533 533 [V1 B32 B32 B32];
        // Bits.
        v_and_b32 283 275 283 283 283 [V1 B32 B32] COMMUTES;    v_or_b32 284 276 284 284 284 [V1 B32 B32] COMMUTES;
        v_xor_b32 285 277 285 285 285 [V1 B32 B32] COMMUTES;    v_not_b32 439 363 439 439 439 [V1 B32];
        v_lshlrev_b32 282 274 282 280 280 [V1 B32 B32] => v_lshl_b32; v_lshl_b32 281 _ _ _ _ [V1 B32 B32] @PLAIN_SHIFTS;
        v_lshrrev_b32 278 272 278 281 281 [V1 B32 B32] => v_lshr_b32; v_lshr_b32 277 _ _ _ _ [V1 B32 B32] @PLAIN_SHIFTS;
        v_ashrrev_i32 280 273 280 282 282 [V1 B32 B32] => v_ashr_i32; v_ashr_i32 279 _ _ _ _ [V1 B32 B32] @PLAIN_SHIFTS;
        v_lshl_b64 353 _ _ _ _ [V2 B64 B32] @PLAIN_SHIFTS;
        v_lshlrev_b64 _ 655 767 828 287 [V2 B32 B64] @REVERSED_SHIFTS_64;
        v_lshr_b64 354 _ _ _ _ [V2 B64 B32] @PLAIN_SHIFTS;
        v_lshrrev_b64 _ 656 768 829 829 [V2 B32 B64] @REVERSED_SHIFTS_64;
        v_ashr_i64 355 _ _ _ _ [V2 B64 B32] @PLAIN_SHIFTS;
        v_ashrrev_i64 _ 657 769 830 830 [V2 B32 B64] @REVERSED_SHIFTS_64;
        v_bfe_u32 328 456 328 528 528 [V1 B32 B32 B32];         v_bfe_i32 329 457 329 529 529 [V1 B32 B32 B32];
        v_bfi_b32 330 458 330 530 530 [V1 B32 B32 B32];
        v_perm_b32 _ 493 836 580 580 [V1 B32 B32 B32] @BYTE_PERMUTE;
        v_alignbit_b32 334 462 334 534 534 [V1 B32 B32 B32];    v_alignbyte_b32 335 463 335 535 535 [V1 B32 B32 B32];
        v_bfrev_b32 440 364 440 440 440 [V1 B32];               v_bcnt_u32_b32 290 651 868 798 798 [V1 B32 B32];
        v_ffbh_u32 441 365 441 441 441 [V1 B32];                v_ffbl_b32 442 366 442 442 442 [V1 B32];
        v_ffbh_i32 443 367 443 443 443 [V1 B32];
        // Comparisons. The condition is added to the opcode.
        v_cmp_i32 128 192 128 64 64 [Mask B32 B32] COMPARES;    v_cmp_u32 192 200 192 72 72 [Mask B32 B32] COMPARES;
        v_cmp_i64 160 224 160 80 80 [Mask B64 B64] COMPARES;    v_cmp_u64 224 232 224 88 88 [Mask B64 B64] COMPARES;
        v_cmp_f16 _ 32 200 0 0 [Mask F16 F16] COMPARES @HALF;   v_cmp_f32 0 64 0 16 16 [Mask F32 F32] COMPARES;
        v_cmp_f64 32 96 32 32 32 [Mask F64 F64] COMPARES;       v_cmp_class_f16 _ 20 143 125 125 [Mask F16 B32] @HALF;
        v_cmp_class_f32 136 16 136 126 126 [Mask F32 B32];      v_cmp_class_f64 168 18 168 127 127 [Mask F64 B32];
        // Floats.
        v_sub_f32 260 258 260 260 260 [V1 F32 F32] => v_subrev_f32; v_subrev_f32 261 259 261 261 261 [V1 F32 F32];
        v_add_f32 259 257 259 259 259 [V1 F32 F32] COMMUTES;    v_add_f64 356 640 356 807 258 [V2 F64 F64];
        v_mul_f32 264 261 264 264 264 [V1 F32 F32] COMMUTES;    v_mul_f64 357 641 357 808 262 [V2 F64 F64];
        v_fma_f32 331 459 331 531 531 [V1 F32 F32 F32];         v_fma_f64 332 460 332 532 532 [V2 F64 F64 F64];
        v_mad_f32 321 449 _ _ _ [V1 F32 F32 F32] @MAD_F32;
        v_mac_f32 287 278 _ _ _ [V1 F32 F32] ACCUMULATES COMMUTES @MAD_F32;
        v_madmk_f32 288 279 _ _ _ [V1 F32 F32 F32] PLAIN @MAD_F32;
        v_madak_f32 289 280 _ _ _ [V1 F32 F32 F32] PLAIN @MAD_F32; v_min_f32 271 266 271 271 277 [V1 F32 F32] COMMUTES;
        v_min_f64 358 642 358 809 269 [V2 F64 F64];             v_max_f32 272 267 272 272 278 [V1 F32 F32] COMMUTES;
        v_max_f64 359 643 359 810 270 [V2 F64 F64];             v_min3_f32 337 464 337 537 553 [V1 F32 F32 F32];
        v_max3_f32 340 467 340 540 554 [V1 F32 F32 F32];        v_med3_f32 343 470 343 543 561 [V1 F32 F32 F32];
        v_mul_legacy_f32 263 260 263 263 263 [V1 F32 F32] COMMUTES @SHORT_LEGACY_PRODUCT;
        v_trunc_f32 417 348 417 417 417 [V1 F32];               v_trunc_f64 _ 343 407 407 407 [V2 F64] @DOUBLE_ROUNDING;
        v_ceil_f32 418 349 418 418 418 [V1 F32];                v_ceil_f64 _ 344 408 408 408 [V2 F64] @DOUBLE_ROUNDING;
        v_rndne_f32 419 350 419 419 419 [V1 F32];               v_rndne_f64 _ 345 409 409 409 [V2 F64] @DOUBLE_ROUNDING;
        v_floor_f32 420 351 420 420 420 [V1 F32];               v_floor_f64 _ 346 410 410 410 [V2 F64] @DOUBLE_ROUNDING;
        v_fract_f32 416 347 416 416 416 [V1 F32];               v_fract_f64 446 370 446 446 446 [V2 F64];
        v_frexp_mant_f32 448 372 448 448 448 [V1 F32];          v_frexp_mant_f64 445 369 445 445 445 [V2 F64];
        v_frexp_exp_i32_f32 447 371 447 447 447 [V1 F32];       v_frexp_exp_i32_f64 444 368 444 444 444 [V1 F64];
        v_ldexp_f32 299 648 866 796 796 [V1 F32 B32];           v_ldexp_f64 360 644 360 811 811 [V2 F64 B32];
        v_rcp_f32 426 354 426 426 426 [V1 F32] TRANSCENDENTAL;  v_rcp_f64 431 357 431 431 431 [V2 F64] TRANSCENDENTAL;
        v_rsq_f32 430 356 430 430 430 [V1 F32] TRANSCENDENTAL;  v_rsq_f64 433 358 433 433 433 [V2 F64] TRANSCENDENTAL;
        v_sqrt_f32 435 359 435 435 435 [V1 F32] TRANSCENDENTAL; v_sqrt_f64 436 360 436 436 436 [V2 F64] TRANSCENDENTAL;
        v_rsq_clamp_f32 428 _ _ _ _ [V1 F32] TRANSCENDENTAL @LEGACY_APPROXIMATIONS;
        v_rsq_clamp_f64 434 _ _ _ _ [V2 F64] TRANSCENDENTAL @LEGACY_APPROXIMATIONS;
        v_rcp_iflag_f32 427 355 427 427 427 [V1 F32] TRANSCENDENTAL;
        v_rcp_legacy_f32 425 _ _ _ _ [V1 F32] TRANSCENDENTAL @LEGACY_APPROXIMATIONS;
        v_rsq_legacy_f32 429 _ _ _ _ [V1 F32] TRANSCENDENTAL @LEGACY_APPROXIMATIONS;
        v_log_clamp_f32 422 _ _ _ _ [V1 F32] TRANSCENDENTAL @LEGACY_APPROXIMATIONS;
        v_exp_f32 421 352 421 421 421 [V1 F32] TRANSCENDENTAL;  v_log_f32 423 353 423 423 423 [V1 F32] TRANSCENDENTAL;
        v_sin_f32 437 361 437 437 437 [V1 F32] TRANSCENDENTAL;  v_cos_f32 438 362 438 438 438 [V1 F32] TRANSCENDENTAL;
        v_trig_preop_f64 372 658 372 815 815 [V2 F64 B32];
        v_div_scale_f32 365 480 365 764 764 [V1 Mask F32 F32 F32];
        v_div_scale_f64 366 481 366 765 765 [V2 Mask F64 F64 F64];
        v_div_fmas_f32 367 482 367 567 567 [V1 F32 F32 F32 Vcc];
        v_div_fmas_f64 368 483 368 568 568 [V2 F64 F64 F64 Vcc]; v_div_fixup_f32 351 478 351 551 551 [V1 F32 F32 F32];
        v_div_fixup_f64 352 479 352 552 552 [V2 F64 F64 F64];   v_cubeid_f32 324 452 324 524 524 [V1 F32 F32 F32];
        v_cubesc_f32 325 453 325 525 525 [V1 F32 F32 F32];      v_cubetc_f32 326 454 326 526 526 [V1 F32 F32 F32];
        v_cubema_f32 327 455 327 527 527 [V1 F32 F32 F32];
        v_sub_f16 _ 288 307 307 307 [V1 F16 F16] => v_subrev_f16 @HALF;
        v_subrev_f16 _ 289 308 308 308 [V1 F16 F16] @HALF;      v_add_f16 _ 287 306 306 306 [V1 F16 F16] COMMUTES @HALF;
        v_mul_f16 _ 290 309 309 309 [V1 F16 F16] COMMUTES @HALF;
        v_min_f16 _ 302 314 314 304 [V1 F16 F16] COMMUTES @HALF;
        v_max_f16 _ 301 313 313 305 [V1 F16 F16] COMMUTES @HALF; v_fma_f16 _ 518 843 584 584 [V1 F16 F16 F16] @HALF;
        v_div_fixup_f16 _ 519 863 596 596 [V1 F16 F16 F16] @HALF; v_trunc_f16 _ 390 477 477 477 [V1 F16] @HALF;
        v_ceil_f16 _ 389 476 476 476 [V1 F16] @HALF;            v_rndne_f16 _ 391 478 478 478 [V1 F16] @HALF;
        v_floor_f16 _ 388 475 475 475 [V1 F16] @HALF;
        v_rcp_f16 _ 381 468 468 468 [V1 F16] TRANSCENDENTAL @HALF;
        v_rsq_f16 _ 383 470 470 470 [V1 F16] TRANSCENDENTAL @HALF;
        v_sqrt_f16 _ 382 469 469 469 [V1 F16] TRANSCENDENTAL @HALF; v_fract_f16 _ 392 479 479 479 [V1 F16] @HALF;
        v_exp_f16 _ 385 472 472 472 [V1 F16] TRANSCENDENTAL @HALF;
        v_log_f16 _ 384 471 471 471 [V1 F16] TRANSCENDENTAL @HALF;
        v_sin_f16 _ 393 480 480 480 [V1 F16] TRANSCENDENTAL @HALF;
        v_cos_f16 _ 394 481 481 481 [V1 F16] TRANSCENDENTAL @HALF; v_frexp_mant_f16 _ 386 473 473 473 [V1 F16] @HALF;
        v_frexp_exp_i16_f16 _ 387 474 474 474 [V1 F16] @HALF;
        // Conversions.
        v_cvt_f16_f32 394 330 394 394 394 [V1 F32] NARROWS;     v_cvt_f32_f16 395 331 395 395 395 [V1 F16];
        v_cvt_f32_f64 399 335 399 399 399 [V1 F64];             v_cvt_f64_f32 400 336 400 400 400 [V2 F32];
        v_cvt_f32_i32 389 325 389 389 389 [V1 B32];             v_cvt_f32_u32 390 326 390 390 390 [V1 B32];
        v_cvt_f64_i32 388 324 388 388 388 [V2 B32];             v_cvt_f64_u32 406 342 406 406 406 [V2 B32];
        v_cvt_i32_f32 392 328 392 392 392 [V1 F32];             v_cvt_u32_f32 391 327 391 391 391 [V1 F32];
        v_cvt_i32_f64 387 323 387 387 387 [V1 F64];             v_cvt_u32_f64 405 341 405 405 405 [V1 F64];
        v_cvt_f32_ubyte0 401 337 401 401 401 [V1 B32];          v_cvt_f32_ubyte1 402 338 402 402 402 [V1 B32];
        v_cvt_f32_ubyte2 403 339 403 403 403 [V1 B32];          v_cvt_f32_ubyte3 404 340 404 404 404 [V1 B32];
        v_cvt_pkrtz_f16_f32 303 662 303 303 303 [V1 F32 F32];   v_cvt_pk_u8_f32 350 477 350 550 550 [V1 F32 B32 B32];
        v_cvt_pknorm_i16_f32 301 660 872 801 801 [V1 F32 F32];  v_cvt_pknorm_u16_f32 302 661 873 802 802 [V1 F32 F32];
        v_cvt_pk_u16_u32 304 663 874 803 803 [V1 B32 B32];      v_cvt_pk_i16_i32 305 664 875 804 804 [V1 B32 B32];
        // What CDNA and RDNA add.
        v_nop 384 320 384 384 384 [] EFFECT PLAIN;              v_mov_b64 _ 376 _ _ _ [V2 B64] CONSTANT @VECTOR_64;
        v_lshl_add_u64 _ 520 _ _ _ [V2 B64 B32 B64] @VECTOR_64; v_xor3_b32 _ _ 376 576 576 [V1 B32 B32 B32];
        /// `v_mul_legacy_f32`, where that has lost its short encoding.
        long_mul_legacy_f32 _ 673 _ _ _ [V1 F32 F32] @MFMA;
        v_fmac_f32 _ 315 299 299 299 [V1 F32 F32] COMMUTES ACCUMULATES @FMAC;
        v_fmac_f64 _ 260 _ _ _ [V2 F64 F64] COMMUTES ACCUMULATES @MFMA;
        v_fmac_f16 _ _ 310 310 310 [V1 F16 F16] COMMUTES ACCUMULATES;
        v_fmamk_f32 _ 279 300 300 300 [V1 F32 F32 F32] PLAIN @FMA_LITERAL;
        v_fmaak_f32 _ 280 301 301 301 [V1 F32 F32 F32] PLAIN @FMA_LITERAL;
        v_accvgpr_read_b32 _ 984 _ _ _ [V1 Agpr] PACKED @MFMA;
        v_accvgpr_write_b32 _ 985 _ _ _ [A1 B32] PACKED CONSTANT @MFMA;
        v_accvgpr_mov_b32 _ 402 _ _ _ [A1 Agpr] PLAIN @MFMA;
        v_permlane16_b32 _ _ 887 603 603 [V1 B32 B32 B32] CONVERGENT KEEPS_OLD;
        v_permlanex16_b32 _ _ 888 604 604 [V1 B32 B32 B32] CONVERGENT KEEPS_OLD;
        v_permlane16_swap_b32 _ 409 _ _ _ [V1 B32] CONVERGENT PLAIN @CDNA4_INSTRUCTIONS;
        v_permlane32_swap_b32 _ 410 _ _ _ [V1 B32] CONVERGENT PLAIN @CDNA4_INSTRUCTIONS;
        v_cvt_pk_f16_f32 _ 615 _ _ _ [V1 F32 F32] @CDNA4_INSTRUCTIONS;
        v_cvt_pk_bf16_f32 _ 616 _ _ _ [V1 F32 F32] @CDNA4_INSTRUCTIONS; v_cvt_f32_fp8 _ 404 _ _ 492 [V1 B32] @FP8;
        v_cvt_f32_bf8 _ 405 _ _ 493 [V1 B32] @FP8;              v_cvt_pk_f32_fp8 _ 406 _ _ 494 [V2 B32] NARROWS @FP8;
        v_cvt_pk_f32_bf8 _ 407 _ _ 495 [V2 B32] NARROWS @FP8;
        v_cvt_pk_fp8_f32 _ 674 _ _ 873 [V1 F32 F32] KEEPS_OLD @FP8;
        v_cvt_pk_bf8_f32 _ 675 _ _ 874 [V1 F32 F32] KEEPS_OLD @FP8;
        v_cvt_scalef32_pk_fp8_f32 _ 565 _ _ _ [V1 F32 F32 F32] KEEPS_OLD @CDNA4_INSTRUCTIONS;
        v_cvt_scalef32_pk_f32_fp8 _ 569 _ _ _ [V2 B32 F32] @CDNA4_INSTRUCTIONS;
        v_cvt_scalef32_pk_f16_fp8 _ 584 _ _ _ [V1 B32 F32] @CDNA4_INSTRUCTIONS;
        v_cvt_scalef32_pk_bf16_fp8 _ 617 _ _ _ [V1 B32 F32] @CDNA4_INSTRUCTIONS;
        v_cvt_scalef32_pk_bf8_f32 _ 566 _ _ _ [V1 F32 F32 F32] KEEPS_OLD @CDNA4_INSTRUCTIONS;
        v_cvt_scalef32_pk_f32_bf8 _ 570 _ _ _ [V2 B32 F32] @CDNA4_INSTRUCTIONS;
        v_cvt_scalef32_pk_f16_bf8 _ 585 _ _ _ [V1 B32 F32] @CDNA4_INSTRUCTIONS;
        v_cvt_scalef32_pk_bf16_bf8 _ 618 _ _ _ [V1 B32 F32] @CDNA4_INSTRUCTIONS;
        // Two lanes at once, mixed precision and dot products.
        v_pk_add_f16 _ 911 911 911 911 [V1 F16 F16] PACKED @HALF;
        v_pk_mul_f16 _ 912 912 912 912 [V1 F16 F16] PACKED @HALF;
        v_pk_fma_f16 _ 910 910 910 910 [V1 F16 F16 F16] PACKED @HALF;
        v_pk_min_f16 _ 913 913 913 923 [V1 F16 F16] PACKED @HALF;
        v_pk_max_f16 _ 914 914 914 924 [V1 F16 F16] PACKED @HALF;
        v_pk_add_u16 _ 906 906 906 906 [V1 B32 B32] PACKED @HALF;
        v_pk_sub_u16 _ 907 907 907 907 [V1 B32 B32] PACKED @HALF;
        v_pk_mul_lo_u16 _ 897 897 897 897 [V1 B32 B32] PACKED @HALF;
        v_pk_lshlrev_b16 _ 900 900 900 900 [V1 B32 B32] PACKED @HALF;
        v_pk_lshrrev_b16 _ 901 901 901 901 [V1 B32 B32] PACKED @HALF;
        v_pk_ashrrev_i16 _ 902 902 902 902 [V1 B32 B32] PACKED @HALF;
        v_pk_min_i16 _ 904 904 904 904 [V1 B32 B32] PACKED @HALF;
        v_pk_max_i16 _ 903 903 903 903 [V1 B32 B32] PACKED @HALF;
        v_pk_min_u16 _ 909 909 909 909 [V1 B32 B32] PACKED @HALF;
        v_pk_max_u16 _ 908 908 908 908 [V1 B32 B32] PACKED @HALF; v_pk_add_f32 _ 946 _ _ _ [V2 Pair Pair] PACKED @MFMA;
        v_pk_mul_f32 _ 945 _ _ _ [V2 Pair Pair] PACKED @MFMA;
        v_pk_fma_f32 _ 944 _ _ _ [V2 Pair Pair Pair] PACKED @MFMA; v_pk_mov_b32 _ 947 _ _ _ [V2 B64 B64] PACKED @MFMA;
        v_fma_mix_f32 _ 928 928 928 928 [V1 F32 F32 F32] PACKED MIXED @FMAC;
        v_dot2_f32_f16 _ 931 915 915 915 [V1 B32 B32 F32] PACKED DOT @FMAC;
        v_dot2_f32_bf16 _ 922 _ 922 922 [V1 B32 B32 F32] PACKED DOT @BRAIN_DOT;
        v_dot2c_f32_f16 _ 311 258 258 _ [V1 B32 B32] COMMUTES ACCUMULATES DOT @SHORT_DOT;
        v_dot2_i32_i16 _ 934 916 _ _ [V1 B32 B32 B32] PACKED DOT @FMAC;
        v_dot2_u32_u16 _ 935 917 _ _ [V1 B32 B32 B32] PACKED DOT @FMAC;
        v_dot4_i32_i8 _ 936 918 _ _ [V1 B32 B32 B32] PACKED DOT @FMAC;
        v_dot4_u32_u8 _ 937 919 919 919 [V1 B32 B32 B32] PACKED DOT @FMAC;
        v_dot8_i32_i4 _ 938 920 _ _ [V1 B32 B32 B32] PACKED DOT @FMAC;
        v_dot8_u32_u4 _ 939 921 921 921 [V1 B32 B32 B32] PACKED DOT @FMAC;
        v_dot4_i32_iu8 _ _ _ 918 918 [V1 B32 B32 B32] PACKED DOT;
        v_dot8_i32_iu4 _ _ _ 920 920 [V1 B32 B32 B32] PACKED DOT;
        // Matrices. Those of CDNA are named as on gfx942.
        v_mfma_f32_32x32x1_2b_f32 _ 960 _ _ _ [V32 B32 B32 T32] MATRIX SLOW @MFMA;
        v_mfma_f32_16x16x1_4b_f32 _ 961 _ _ _ [V16 B32 B32 T16] MATRIX SLOW @MFMA;
        v_mfma_f32_4x4x1_16b_f32 _ 962 _ _ _ [V4 B32 B32 T4] MATRIX SLOW @MFMA;
        v_mfma_f32_32x32x2_f32 _ 964 _ _ _ [V16 B32 B32 T16] MATRIX SLOW @MFMA;
        v_mfma_f32_16x16x4_f32 _ 965 _ _ _ [V4 B32 B32 T4] MATRIX SLOW @MFMA;
        v_mfma_f32_32x32x4_2b_f16 _ 968 _ _ _ [V32 B64 B64 T32] MATRIX SLOW @MFMA;
        v_mfma_f32_16x16x4_4b_f16 _ 969 _ _ _ [V16 B64 B64 T16] MATRIX SLOW @MFMA;
        v_mfma_f32_4x4x4_16b_f16 _ 970 _ _ _ [V4 B64 B64 T4] MATRIX SLOW @MFMA;
        v_mfma_f32_32x32x8_f16 _ 972 _ _ _ [V16 B64 B64 T16] MATRIX @MFMA;
        v_mfma_f32_16x16x16_f16 _ 973 _ _ _ [V4 B64 B64 T4] MATRIX @MFMA;
        v_mfma_f32_32x32x4_2b_bf16 _ 989 _ _ _ [V32 B64 B64 T32] MATRIX SLOW @CDNA3_MATRICES;
        v_mfma_f32_32x32x4bf16_1k _ 995 _ _ _ [V32 B64 B64 T32] MATRIX @CDNA2_MATRICES;
        v_mfma_f32_16x16x4_4b_bf16 _ 990 _ _ _ [V16 B64 B64 T16] MATRIX SLOW @CDNA3_MATRICES;
        v_mfma_f32_16x16x4bf16_1k _ 996 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA2_MATRICES;
        v_mfma_f32_4x4x4_16b_bf16 _ 991 _ _ _ [V4 B64 B64 T4] MATRIX SLOW @CDNA3_MATRICES;
        v_mfma_f32_4x4x4bf16_1k _ 997 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA2_MATRICES;
        v_mfma_f32_32x32x8_bf16 _ 992 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_32x32x8bf16_1k _ 998 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA2_MATRICES;
        v_mfma_f32_16x16x16_bf16 _ 993 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_16x16x16bf16_1k _ 999 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA2_MATRICES;
        v_mfma_i32_32x32x4_2b_i8 _ 976 _ _ _ [V32 B32 B32 T32] MATRIX SLOW @MFMA;
        v_mfma_i32_16x16x4_4b_i8 _ 977 _ _ _ [V16 B32 B32 T16] MATRIX SLOW @MFMA;
        v_mfma_i32_4x4x4_16b_i8 _ 978 _ _ _ [V4 B32 B32 T4] MATRIX SLOW @MFMA;
        v_mfma_i32_32x32x8i8 _ 980 _ _ _ [V16 B32 B32 T16] MATRIX @CDNA2_MATRICES;
        v_mfma_i32_16x16x16i8 _ 981 _ _ _ [V4 B32 B32 T4] MATRIX @CDNA2_MATRICES;
        v_mfma_f64_16x16x4_f64 _ 1006 _ _ _ [V8 F64 F64 T8] MATRIX @MFMA;
        v_mfma_f64_4x4x4_4b_f64 _ 1007 _ _ _ [V2 F64 F64 F64] MATRIX @MFMA;
        v_mfma_f32_32x32x4_xf32 _ 959 _ _ _ [V16 B64 B64 T16] MATRIX @XF32;
        v_mfma_i32_32x32x16_i8 _ 982 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_32x32x16_fp8_fp8 _ 1015 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_32x32x16_fp8_bf8 _ 1014 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_32x32x16_bf8_fp8 _ 1013 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_32x32x16_bf8_bf8 _ 1012 _ _ _ [V16 B64 B64 T16] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_32x32x16_f16 _ 981 _ _ _ [V16 T4 T4 T16] MATRIX @CDNA4_INSTRUCTIONS;
        v_mfma_f32_32x32x16_bf16 _ 951 _ _ _ [V16 T4 T4 T16] MATRIX @CDNA4_INSTRUCTIONS;
        v_mfma_i32_32x32x32_i8 _ 952 _ _ _ [V16 T4 T4 T16] MATRIX @CDNA4_INSTRUCTIONS;
        v_mfma_f32_32x32x64_f8f6f4 _ 942 _ _ _ [V16 T8 T8 T16] MATRIX SLOW @CDNA4_INSTRUCTIONS;
        v_mfma_f32_16x16x8_xf32 _ 958 _ _ _ [V4 B64 B64 T4] MATRIX @XF32;
        v_mfma_i32_16x16x32_i8 _ 983 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_16x16x32_fp8_fp8 _ 1011 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_16x16x32_fp8_bf8 _ 1010 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_16x16x32_bf8_fp8 _ 1009 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_16x16x32_bf8_bf8 _ 1008 _ _ _ [V4 B64 B64 T4] MATRIX @CDNA3_MATRICES;
        v_mfma_f32_16x16x32_f16 _ 980 _ _ _ [V4 T4 T4 T4] MATRIX @CDNA4_INSTRUCTIONS;
        v_mfma_f32_16x16x32_bf16 _ 949 _ _ _ [V4 T4 T4 T4] MATRIX @CDNA4_INSTRUCTIONS;
        v_mfma_i32_16x16x64_i8 _ 950 _ _ _ [V4 T4 T4 T4] MATRIX @CDNA4_INSTRUCTIONS;
        v_mfma_f32_16x16x128_f8f6f4 _ 941 _ _ _ [V4 T8 T8 T4] MATRIX SLOW @CDNA4_INSTRUCTIONS;
        // On gfx11 each half of a wave has the whole factors. Those of gfx12 have the same names.
        whole_wmma_f32_f16 _ _ _ 960 _ [V8 T8 T8 T8] MATRIX;    whole_wmma_f32_bf16 _ _ _ 961 _ [V8 T8 T8 T8] MATRIX;
        whole_wmma_f16_f16 _ _ _ 962 _ [V8 T8 T8 T8] MATRIX;    whole_wmma_bf16_bf16 _ _ _ 963 _ [V8 T8 T8 T8] MATRIX;
        whole_wmma_i32_iu8 _ _ _ 964 _ [V8 T4 T4 T8] MATRIX;    whole_wmma_i32_iu4 _ _ _ 965 _ [V8 B64 B64 T8] MATRIX;
        v_wmma_f32_16x16x16_f16 _ _ _ _ 960 [V8 T4 T4 T8] MATRIX;
        v_wmma_f32_16x16x16_bf16 _ _ _ _ 961 [V8 T4 T4 T8] MATRIX;
        v_wmma_f16_16x16x16_f16 _ _ _ _ 962 [V4 T4 T4 T4] MATRIX;
        v_wmma_bf16_16x16x16_bf16 _ _ _ _ 963 [V4 T4 T4 T4] MATRIX;
        v_wmma_i32_16x16x16_iu8 _ _ _ _ 964 [V8 B64 B64 T8] MATRIX;
        v_wmma_i32_16x16x16_iu4 _ _ _ _ 965 [V8 B32 B32 T8] MATRIX;
        v_wmma_f32_16x16x16_fp8_fp8 _ _ _ _ 966 [V8 B64 B64 T8] MATRIX;
        v_wmma_f32_16x16x16_fp8_bf8 _ _ _ _ 967 [V8 B64 B64 T8] MATRIX;
        v_wmma_f32_16x16x16_bf8_fp8 _ _ _ _ 968 [V8 B64 B64 T8] MATRIX;
        v_wmma_f32_16x16x16_bf8_bf8 _ _ _ _ 969 [V8 B64 B64 T8] MATRIX;
        v_wmma_i32_16x16x32_iu4 _ _ _ _ 970 [V8 B64 B64 T8] MATRIX;
    }
    // [result] data, address, base, scalar offset, offset. The modifiers choose `buffer_`, `global_`, `flat_` or
    // `scratch_`. The data of a load into LDS is the address there.
    Memory {
        load_ubyte 8 16 8 16 16 [] LOAD;                        load_sbyte 9 17 9 17 17 [] LOAD;
        load_ushort 10 18 10 18 18 [] LOAD;                     load_sshort 11 19 11 19 19 [] LOAD;
        load_short_d16_hi _ _ 37 35 35 [] LOAD KEEPS_OLD;
        load_dword 12 20 12 20 20 [] LOAD;                      load_dwordx2 13 21 13 21 21 [] LOAD;
        load_dwordx3 _ 22 15 22 22 [] LOAD @THREE_WORDS;        load_dwordx4 14 23 14 23 23 [] LOAD;
        store_byte 24 24 24 24 24 [] STORE;                     store_short 26 26 26 25 25 [] STORE;
        store_dword 28 28 28 26 26 [] STORE;                    store_dwordx2 29 29 29 27 27 [] STORE;
        store_dwordx3 _ 30 31 28 28 [] STORE @THREE_WORDS;      store_dwordx4 30 31 30 29 29 [] STORE;
        atomic_swap 48 64 48 51 51 [] ATOMIC;                   atomic_swap_x2 80 96 80 65 65 [] ATOMIC;
        atomic_cmpswap 49 65 49 52 52 [] ATOMIC;                atomic_cmpswap_x2 81 97 81 66 66 [] ATOMIC;
        atomic_add 50 66 50 53 53 [] ATOMIC;                    atomic_add_x2 82 98 82 67 67 [] ATOMIC;
        atomic_sub 51 67 51 54 54 [] ATOMIC;                    atomic_sub_x2 83 99 83 68 68 [] ATOMIC;
        atomic_smin 53 68 53 56 56 [] ATOMIC;                   atomic_smin_x2 85 100 85 69 69 [] ATOMIC;
        atomic_umin 54 69 54 57 57 [] ATOMIC;                   atomic_umin_x2 86 101 86 70 70 [] ATOMIC;
        atomic_smax 55 70 55 58 58 [] ATOMIC;                   atomic_smax_x2 87 102 87 71 71 [] ATOMIC;
        atomic_umax 56 71 56 59 59 [] ATOMIC;                   atomic_umax_x2 88 103 88 72 72 [] ATOMIC;
        atomic_and 57 72 57 60 60 [] ATOMIC;                    atomic_and_x2 89 104 89 73 73 [] ATOMIC;
        atomic_or 58 73 58 61 61 [] ATOMIC;                     atomic_or_x2 90 105 90 74 74 [] ATOMIC;
        atomic_xor 59 74 59 62 62 [] ATOMIC;                    atomic_xor_x2 91 106 91 75 75 [] ATOMIC;
        atomic_inc 60 75 60 63 63 [] ATOMIC;                    atomic_inc_x2 92 107 92 76 76 [] ATOMIC;
        atomic_dec 61 76 61 64 64 [] ATOMIC;                    atomic_dec_x2 93 108 93 77 77 [] ATOMIC;
        atomic_add_f32 _ 77 _ 86 86 [] ATOMIC @FLOAT_ATOMICS;   atomic_add_f64 _ 79 _ _ _ [] ATOMIC @MFMA;
        atomic_pk_add_f16 _ 78 _ _ 89 [] ATOMIC @PACKED_ATOMICS;
        atomic_pk_add_bf16 _ 82 _ _ 90 [] ATOMIC @FLAT_PACKED_ATOMICS; atomic_min_f32 _ _ 63 81 81 [] ATOMIC;
        atomic_max_f32 _ _ 64 82 82 [] ATOMIC;
        atomic_min_f64 _ 80 95 _ _ [] ATOMIC @DOUBLE_EXTREME_ATOMICS;
        atomic_max_f64 _ 81 96 _ _ [] ATOMIC @DOUBLE_EXTREME_ATOMICS;
        load_lds_ubyte _ 38 _ _ _ [] LOAD @LDS_LOAD_OPCODES;    load_lds_ushort _ 40 _ _ _ [] LOAD @LDS_LOAD_OPCODES;
        load_lds_dword _ 42 _ _ _ [] LOAD @LDS_LOAD_OPCODES;
        load_lds_dwordx3 _ 126 _ _ _ [] LOAD @CDNA4_INSTRUCTIONS;
        load_lds_dwordx4 _ 125 _ _ _ [] LOAD @CDNA4_INSTRUCTIONS;
    }
    Cache {
        buffer_wbinvl1 113 62 _ _ _ [] EFFECT @INVALIDATE_L1;   buffer_wbinvl1_vol _ 63 _ _ _ [] EFFECT @INVALIDATE_L1;
        buffer_wbl2 _ 40 _ _ _ [] EFFECT STORE @MFMA;           buffer_invl2 _ 41 _ _ _ [] EFFECT @INVALIDATE_L2;
        buffer_inv _ 41 _ _ _ [] EFFECT @SCOPE_BITS;            buffer_gl0_inv _ _ 113 43 _ [] EFFECT;
        buffer_gl1_inv _ _ 114 44 _ [] EFFECT;                  global_inv _ _ _ _ 43 [] EFFECT;
        global_wb _ _ _ _ 44 [] EFFECT STORE;
    }
    // [result] address, data, more data, offset. An atomic with a result is the `_rtn` one, 32 opcodes further on,
    // unless that has a plain row of its own.
    Ds {
        ds_read_u8 58 58 58 58 58 [] LOAD;                      ds_read_i8 57 57 57 57 57 [] LOAD;
        ds_read_u16 60 60 60 60 60 [] LOAD;                     ds_read_i16 59 59 59 59 59 [] LOAD;
        ds_read_u16_d16_hi _ _ 167 167 167 [] LOAD KEEPS_OLD;
        ds_read_b32 54 54 54 54 54 [] LOAD;                     ds_read_b64 118 118 118 118 118 [] LOAD;
        ds_read_b96 _ 254 254 254 254 [] LOAD @WIDE_LDS;        ds_read_b128 _ 255 255 255 255 [] LOAD @WIDE_LDS;
        ds_read2_b32 55 55 55 55 55 [] LOAD TWICE;              ds_read2st64_b32 56 56 56 56 56 [] LOAD TWICE;
        ds_read2_b64 119 119 119 119 119 [] LOAD TWICE;         ds_read2st64_b64 120 120 120 120 120 [] LOAD TWICE;
        ds_write_b8 30 30 30 30 30 [] STORE;                    ds_write_b16 31 31 31 31 31 [] STORE;
        ds_write_b32 13 13 13 13 13 [] STORE;                   ds_write_b64 77 77 77 77 77 [] STORE;
        ds_write_b96 _ 222 222 222 222 [] STORE @WIDE_LDS;      ds_write_b128 _ 223 223 223 223 [] STORE @WIDE_LDS;
        ds_write2_b32 14 14 14 14 14 [] STORE TWICE;            ds_write2st64_b32 15 15 15 15 15 [] STORE TWICE;
        ds_write2_b64 78 78 78 78 78 [] STORE TWICE;            ds_write2st64_b64 79 79 79 79 79 [] STORE TWICE;
        ds_wrxchg_b32 13 13 13 13 13 [] ATOMIC;                 ds_wrxchg_b64 77 77 77 77 77 [] ATOMIC;
        ds_cmpst_b32 16 16 16 16 16 [] ATOMIC;                  ds_cmpst_b64 80 80 80 80 80 [] ATOMIC;
        ds_add_u32 0 0 0 0 0 [] ATOMIC;                         ds_add_u64 64 64 64 64 64 [] ATOMIC;
        ds_sub_u32 1 1 1 1 1 [] ATOMIC;                         ds_sub_u64 65 65 65 65 65 [] ATOMIC;
        ds_inc_u32 3 3 3 3 3 [] ATOMIC;                         ds_inc_u64 67 67 67 67 67 [] ATOMIC;
        ds_dec_u32 4 4 4 4 4 [] ATOMIC;                         ds_dec_u64 68 68 68 68 68 [] ATOMIC;
        ds_min_i32 5 5 5 5 5 [] ATOMIC;                         ds_min_i64 69 69 69 69 69 [] ATOMIC;
        ds_max_i32 6 6 6 6 6 [] ATOMIC;                         ds_max_i64 70 70 70 70 70 [] ATOMIC;
        ds_min_u32 7 7 7 7 7 [] ATOMIC;                         ds_min_u64 71 71 71 71 71 [] ATOMIC;
        ds_max_u32 8 8 8 8 8 [] ATOMIC;                         ds_max_u64 72 72 72 72 72 [] ATOMIC;
        ds_and_b32 9 9 9 9 9 [] ATOMIC;                         ds_and_b64 73 73 73 73 73 [] ATOMIC;
        ds_or_b32 10 10 10 10 10 [] ATOMIC;                     ds_or_b64 74 74 74 74 74 [] ATOMIC;
        ds_xor_b32 11 11 11 11 11 [] ATOMIC;                    ds_xor_b64 75 75 75 75 75 [] ATOMIC;
        ds_add_f32 _ 21 21 21 21 [] ATOMIC @LDS_FLOAT_ADD;      ds_swizzle_b32 53 61 53 53 53 [] CONVERGENT;
        ds_permute_b32 _ 62 178 178 178 [] CONVERGENT @LDS_PERMUTE;
        ds_bpermute_b32 _ 63 179 179 179 [] CONVERGENT @LDS_PERMUTE; ds_min_f32 18 18 18 18 18 [] ATOMIC;
        ds_max_f32 19 19 19 19 19 [] ATOMIC;                    ds_min_f64 82 82 82 82 82 [] ATOMIC;
        ds_max_f64 83 83 83 83 83 [] ATOMIC;                    ds_add_f64 _ 92 _ _ _ [] ATOMIC @MFMA;
        ds_add_rtn_f32 _ 53 85 121 121 [] ATOMIC PLAIN @LDS_FLOAT_ADD;
        ds_pk_add_f16 _ 23 _ _ 154 [] ATOMIC @FLAT_PACKED_ATOMICS;
        ds_pk_add_rtn_f16 _ 183 _ _ 170 [] ATOMIC PLAIN @FLAT_PACKED_ATOMICS;
        ds_pk_add_bf16 _ 24 _ _ 155 [] ATOMIC @FLAT_PACKED_ATOMICS;
        ds_pk_add_rtn_bf16 _ 184 _ _ 171 [] ATOMIC PLAIN @FLAT_PACKED_ATOMICS;
        ds_read_b64_tr_b4 _ 224 _ _ _ [V2] LOAD CONVERGENT @CDNA4_INSTRUCTIONS;
        ds_read_b64_tr_b8 _ 226 _ _ _ [V2] LOAD CONVERGENT @CDNA4_INSTRUCTIONS;
        ds_read_b64_tr_b16 _ 227 _ _ _ [V2] LOAD CONVERGENT @CDNA4_INSTRUCTIONS;
    }
    // Two results, then three sources for each. The modifiers say what each half does.
    Dual {
        v_dual _ _ _ 0 0 [];
    }
    // Expanded after layout. Whatever needs SCC is one of these, so that SCC is never live before then.
    Pseudo {
        /// Keeps the lanes of a mask, and skips if there are none. Gives the lanes to turn on again.
        if_lanes _ _ _ _ _ [Mask B64 Label] BRANCH MAYBE MASKS;
        /// Turns the skipped lanes on, and gives those that were not skipped.
        else_begin _ _ _ _ _ [Mask B64] OPENS MASKS;
        /// Turns lanes off, and skips if none is left.
        else_lanes _ _ _ _ _ [B64 Label] BRANCH MAYBE MASKS;
        /// Turns the finished lanes off, and goes round again if any is left.
        loop_lanes _ _ _ _ _ [B64 Label] BRANCH MAYBE MASKS;    end_lanes _ _ _ _ _ [B64] OPENS MASKS;
        /// The next three end in the two operands of a scalar condition.
        branch_if _ _ _ _ _ [Label B32 B32] BRANCH MAYBE;       select_b32 _ _ _ _ _ [S1 B32 B32 B32 B32];
        select_b64 _ _ _ _ _ [S2 B64 B64 B32 B32];
        /// The low halves of both operands, then the high halves.
        add_b64 _ _ _ _ _ [S2 B32 B32 B32 B32];                 sub_b64 _ _ _ _ _ [S2 B32 B32 B32 B32];
        scalar_constant_b64 _ _ _ _ _ [S2 B64] CONSTANT;        vector_constant_b64 _ _ _ _ _ [V2 B64] CONSTANT;
        /// A buffer descriptor for global memory, from a base address.
        descriptor _ _ _ _ _ [S4 B64] CONSTANT;                 symbol_address _ _ _ _ _ [S2 B64] CONSTANT;
        frame_address _ _ _ _ _ [S1 B32] CONSTANT;
        /// The word of a tuple that an SGPR picks: `result, tuple, index` and `tuple, tuple, index, word`.
        read_indexed _ _ _ _ _ [V1];                            write_indexed _ _ _ _ _ [];
        /// An `s_endpgm` that need not end its block.
        end_program _ _ _ _ _ [] EFFECT CONVERGENT;
        /// Only orders memory accesses.
        compiler_fence _ _ _ _ _ [] EFFECT CONVERGENT;
        /// Nothing is scheduled across it.
        schedule_barrier _ _ _ _ _ [] EFFECT CONVERGENT BARRIER;
        /// Waits for the kinds of access that its operand names, if any is outstanding.
        soft_wait _ _ _ _ _ [B32] EFFECT;
        /// Ends a group of asynchronous loads; waits until at most so many groups are outstanding.
        async_mark _ _ _ _ _ [] EFFECT;                         async_wait _ _ _ _ _ [B32] EFFECT;
    }
}
