//! The instructions that steer a wave, cross its lanes, or move data to and from memory.

use super::Type::{self, F32, F64, I32, I64, U32, U64};
use super::{Encoding, Flags, Meaning, Row, opcode};
use crate::float::Rounding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// Has no effect on one coherent memory, where waves run one at a time.
    Nothing,
    Nop,
    End,
    Trap,
    Barrier,
    Wait,
    Branch,
    BranchOnScc(bool),
    BranchOnVcc(bool),
    BranchOnExec(bool),
    GetPc,
    SetPc,
    SwapPc,
    Call,
    GetReg,
    SetReg,
    SetRegLiteral,
    IndexOn,
    IndexOff,
    IndexValue,
    IndexMode,
    Time,
    ReadLane,
    ReadFirstLane,
    WriteLane,
    Swap,
    Swizzle,
    Permute,
    BackwardPermute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Exchange,
    /// The new value comes first; `CompareStore` takes it last.
    CompareSwap,
    CompareStore,
    Add,
    Sub,
    ReverseSub,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskOr,
    Inc,
    Dec,
}

impl Atomic {
    pub fn has_two_operands(self) -> bool {
        matches!(self, Self::CompareSwap | Self::CompareStore | Self::MaskOr)
    }

    pub fn update(self, ty: Type, old: u64, x: u64, y: u64) -> u64 {
        let order = |a, b| match ty.format() {
            Some(format) => format.value(a).partial_cmp(&format.value(b)),
            None => Some(ty.number(ty.extend(a)).cmp(&ty.number(ty.extend(b)))),
        };
        let replace = |wanted: bool, new| if wanted { new } else { old };
        let old_is_nan = ty.format().is_some_and(|format| format.is_nan(old));
        match self {
            Self::Exchange => x,
            Self::CompareSwap => replace(order(old, y).is_some_and(|order| order.is_eq()), x),
            Self::CompareStore => replace(order(old, x).is_some_and(|order| order.is_eq()), y),
            Self::Add => {
                ty.format().map_or(old.wrapping_add(x), |format| format.add(old, x, Rounding::Nearest))
            }
            Self::Sub => old.wrapping_sub(x),
            Self::ReverseSub => x.wrapping_sub(old),
            Self::Min => replace(order(x, old).map_or(old_is_nan, |order| order.is_lt()), x),
            Self::Max => replace(order(x, old).map_or(old_is_nan, |order| order.is_gt()), x),
            Self::And => old & x,
            Self::Or => old | x,
            Self::Xor => old ^ x,
            Self::MaskOr => old & !x | y,
            Self::Inc if old >= x => 0,
            Self::Inc => old + 1,
            Self::Dec if old == 0 || old > x => x,
            Self::Dec => old - 1,
        }
    }
}

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Load(u8),
    LoadSigned(u8),
    /// Into one half of a register, keeping the other: the size, whether signed, and the half's lowest bit.
    LoadHalf(u8, bool, u8),
    Store(u8),
    StoreHigh(u8),
    /// A scalar load through a buffer descriptor.
    LoadBuffer(u8),
    /// Two LDS elements: their size, and the elements that one unit of offset skips.
    LoadTwo(u8, u8),
    StoreTwo(u8, u8),
    /// Buffer and flat atomics return the old value if `glc` is set.
    Update(Atomic, Type),
    UpdateReturning(Atomic, Type),
}

/// `Kind { name encoding si gfx9 meaning; ... }`
macro_rules! rows {
    ($($kind:ident { $($name:ident $encoding:ident $si:tt $gfx9:tt $meaning:expr;)* })*) => {{
        use {Atomic::*, Control::*, Transfer::*};
        &[$($(Row {
            name: stringify!($name),
            encoding: Encoding::$encoding,
            opcodes: [opcode!($si), opcode!($gfx9)],
            meaning: Meaning::$kind($meaning),
            flags: Flags::empty(),
        },)*)*]
    }};
}

pub const ROWS: &[Row] = rows! {
    Control {
        s_nop Sopp 0 0 Nop;                               s_endpgm Sopp 1 1 End;
        s_branch Sopp 2 2 Branch;                         s_trap Sopp 18 18 Trap;
        s_cbranch_scc0 Sopp 4 4 BranchOnScc(false);       s_cbranch_scc1 Sopp 5 5 BranchOnScc(true);
        s_cbranch_vccz Sopp 6 6 BranchOnVcc(false);       s_cbranch_vccnz Sopp 7 7 BranchOnVcc(true);
        s_cbranch_execz Sopp 8 8 BranchOnExec(false);     s_cbranch_execnz Sopp 9 9 BranchOnExec(true);
        s_barrier Sopp 10 10 Barrier;                     s_waitcnt Sopp 12 12 Wait;
        s_sleep Sopp 14 14 Nothing;                       s_setprio Sopp 15 15 Nothing;
        s_wakeup Sopp _ 3 Nothing;                        s_icache_inv Sopp 19 19 Nothing;
        s_getpc_b64 Sop1 31 28 GetPc;                     s_setpc_b64 Sop1 32 29 SetPc;
        s_swappc_b64 Sop1 33 30 SwapPc;                   s_call_b64 Sopk _ 21 Call;
        s_getreg_b32 Sopk 18 17 GetReg;                   s_setreg_b32 Sopk 19 18 SetReg;
        s_setreg_imm32_b32 Sopk 21 20 SetRegLiteral;      s_set_gpr_idx_on Sopc _ 17 IndexOn;
        s_set_gpr_idx_off Sopp _ 28 IndexOff;             s_set_gpr_idx_idx Sop1 _ 50 IndexValue;
        s_set_gpr_idx_mode Sopp _ 29 IndexMode;           s_dcache_inv Smem 31 32 Nothing;
        s_dcache_wb Smem _ 33 Nothing;                    s_dcache_inv_vol Smem _ 34 Nothing;
        s_memtime Smem 30 36 Time;                        s_memrealtime Smem _ 37 Time;
        v_nop Vop 384 320 Nothing;                        v_readfirstlane_b32 Vop 386 322 ReadFirstLane;
        v_readlane_b32 Vop 257 649 ReadLane;              v_writelane_b32 Vop 258 650 WriteLane;
        v_swap_b32 Vop _ 401 Swap;                        ds_swizzle_b32 Ds 53 61 Swizzle;
        ds_permute_b32 Ds _ 62 Permute;                   ds_bpermute_b32 Ds _ 63 BackwardPermute;
        buffer_wbinvl1 Mubuf 113 62 Nothing;              buffer_wbinvl1_vol Mubuf _ 63 Nothing;
    }
    Transfer {
        s_load_dword Smem 0 0 Load(4);                    s_buffer_load_dword Smem 8 8 LoadBuffer(4);
        s_load_dwordx2 Smem 1 1 Load(8);                  s_buffer_load_dwordx2 Smem 9 9 LoadBuffer(8);
        s_load_dwordx4 Smem 2 2 Load(16);                 s_buffer_load_dwordx4 Smem 10 10 LoadBuffer(16);
        s_load_dwordx8 Smem 3 3 Load(32);                 s_buffer_load_dwordx8 Smem 11 11 LoadBuffer(32);
        s_load_dwordx16 Smem 4 4 Load(64);                s_buffer_load_dwordx16 Smem 12 12 LoadBuffer(64);

        buffer_load_ubyte Mubuf 8 16 Load(1);             buffer_load_sbyte Mubuf 9 17 LoadSigned(1);
        buffer_load_ushort Mubuf 10 18 Load(2);           buffer_load_sshort Mubuf 11 19 LoadSigned(2);
        buffer_load_dword Mubuf 12 20 Load(4);            buffer_load_dwordx2 Mubuf 13 21 Load(8);
        buffer_load_dwordx3 Mubuf _ 22 Load(12);          buffer_load_dwordx4 Mubuf 14 23 Load(16);
        buffer_store_byte Mubuf 24 24 Store(1);           buffer_store_byte_d16_hi Mubuf _ 25 StoreHigh(1);
        buffer_store_short Mubuf 26 26 Store(2);          buffer_store_short_d16_hi Mubuf _ 27 StoreHigh(2);
        buffer_store_dword Mubuf 28 28 Store(4);          buffer_store_dwordx2 Mubuf 29 29 Store(8);
        buffer_store_dwordx3 Mubuf _ 30 Store(12);        buffer_store_dwordx4 Mubuf 30 31 Store(16);
        buffer_load_ubyte_d16 Mubuf _ 32 LoadHalf(1, false, 0);
        buffer_load_ubyte_d16_hi Mubuf _ 33 LoadHalf(1, false, 16);
        buffer_load_sbyte_d16 Mubuf _ 34 LoadHalf(1, true, 0);
        buffer_load_sbyte_d16_hi Mubuf _ 35 LoadHalf(1, true, 16);
        buffer_load_short_d16 Mubuf _ 36 LoadHalf(2, false, 0);
        buffer_load_short_d16_hi Mubuf _ 37 LoadHalf(2, false, 16);
        buffer_atomic_swap Mubuf 48 64 Update(Exchange, U32); buffer_atomic_swap_x2 Mubuf 80 96 Update(Exchange, U64);
        buffer_atomic_cmpswap Mubuf 49 65 Update(CompareSwap, U32);
        buffer_atomic_cmpswap_x2 Mubuf 81 97 Update(CompareSwap, U64);
        buffer_atomic_add Mubuf 50 66 Update(Add, U32);   buffer_atomic_add_x2 Mubuf 82 98 Update(Add, U64);
        buffer_atomic_sub Mubuf 51 67 Update(Sub, U32);   buffer_atomic_sub_x2 Mubuf 83 99 Update(Sub, U64);
        buffer_atomic_smin Mubuf 53 68 Update(Min, I32);  buffer_atomic_smin_x2 Mubuf 85 100 Update(Min, I64);
        buffer_atomic_umin Mubuf 54 69 Update(Min, U32);  buffer_atomic_umin_x2 Mubuf 86 101 Update(Min, U64);
        buffer_atomic_smax Mubuf 55 70 Update(Max, I32);  buffer_atomic_smax_x2 Mubuf 87 102 Update(Max, I64);
        buffer_atomic_umax Mubuf 56 71 Update(Max, U32);  buffer_atomic_umax_x2 Mubuf 88 103 Update(Max, U64);
        buffer_atomic_and Mubuf 57 72 Update(And, U32);   buffer_atomic_and_x2 Mubuf 89 104 Update(And, U64);
        buffer_atomic_or Mubuf 58 73 Update(Or, U32);     buffer_atomic_or_x2 Mubuf 90 105 Update(Or, U64);
        buffer_atomic_xor Mubuf 59 74 Update(Xor, U32);   buffer_atomic_xor_x2 Mubuf 91 106 Update(Xor, U64);
        buffer_atomic_inc Mubuf 60 75 Update(Inc, U32);   buffer_atomic_inc_x2 Mubuf 92 107 Update(Inc, U64);
        buffer_atomic_dec Mubuf 61 76 Update(Dec, U32);   buffer_atomic_dec_x2 Mubuf 93 108 Update(Dec, U64);
        buffer_atomic_fcmpswap Mubuf 62 _ Update(CompareSwap, F32);
        buffer_atomic_fcmpswap_x2 Mubuf 94 _ Update(CompareSwap, F64);
        buffer_atomic_fmin Mubuf 63 _ Update(Min, F32);   buffer_atomic_fmin_x2 Mubuf 95 _ Update(Min, F64);
        buffer_atomic_fmax Mubuf 64 _ Update(Max, F32);   buffer_atomic_fmax_x2 Mubuf 96 _ Update(Max, F64);

        ds_read_u8 Ds 58 58 Load(1);                      ds_read_i8 Ds 57 57 LoadSigned(1);
        ds_read_u16 Ds 60 60 Load(2);                     ds_read_i16 Ds 59 59 LoadSigned(2);
        ds_read_b32 Ds 54 54 Load(4);                     ds_read_b64 Ds 118 118 Load(8);
        ds_read_b96 Ds _ 254 Load(12);                    ds_read_b128 Ds _ 255 Load(16);
        ds_read2_b32 Ds 55 55 LoadTwo(4, 1);              ds_read2st64_b32 Ds 56 56 LoadTwo(4, 64);
        ds_read2_b64 Ds 119 119 LoadTwo(8, 1);            ds_read2st64_b64 Ds 120 120 LoadTwo(8, 64);
        ds_read_u8_d16 Ds _ 86 LoadHalf(1, false, 0);     ds_read_u8_d16_hi Ds _ 87 LoadHalf(1, false, 16);
        ds_read_i8_d16 Ds _ 88 LoadHalf(1, true, 0);      ds_read_i8_d16_hi Ds _ 89 LoadHalf(1, true, 16);
        ds_read_u16_d16 Ds _ 90 LoadHalf(2, false, 0);    ds_read_u16_d16_hi Ds _ 91 LoadHalf(2, false, 16);
        ds_write_b8 Ds 30 30 Store(1);                    ds_write_b8_d16_hi Ds _ 84 StoreHigh(1);
        ds_write_b16 Ds 31 31 Store(2);                   ds_write_b16_d16_hi Ds _ 85 StoreHigh(2);
        ds_write_b32 Ds 13 13 Store(4);                   ds_write_b64 Ds 77 77 Store(8);
        ds_write_b96 Ds _ 222 Store(12);                  ds_write_b128 Ds _ 223 Store(16);
        ds_write2_b32 Ds 14 14 StoreTwo(4, 1);            ds_write2st64_b32 Ds 15 15 StoreTwo(4, 64);
        ds_write2_b64 Ds 78 78 StoreTwo(8, 1);            ds_write2st64_b64 Ds 79 79 StoreTwo(8, 64);
        ds_wrxchg_rtn_b32 Ds 45 45 UpdateReturning(Exchange, U32);
        ds_wrxchg_rtn_b64 Ds 109 109 UpdateReturning(Exchange, U64);
        ds_add_f32 Ds _ 21 Update(Add, F32);              ds_add_rtn_f32 Ds _ 53 UpdateReturning(Add, F32);
        ds_add_u32 Ds 0 0 Update(Add, U32);               ds_add_rtn_u32 Ds 32 32 UpdateReturning(Add, U32);
        ds_sub_u32 Ds 1 1 Update(Sub, U32);               ds_sub_rtn_u32 Ds 33 33 UpdateReturning(Sub, U32);
        ds_rsub_u32 Ds 2 2 Update(ReverseSub, U32);       ds_rsub_rtn_u32 Ds 34 34 UpdateReturning(ReverseSub, U32);
        ds_inc_u32 Ds 3 3 Update(Inc, U32);               ds_inc_rtn_u32 Ds 35 35 UpdateReturning(Inc, U32);
        ds_dec_u32 Ds 4 4 Update(Dec, U32);               ds_dec_rtn_u32 Ds 36 36 UpdateReturning(Dec, U32);
        ds_min_i32 Ds 5 5 Update(Min, I32);               ds_min_rtn_i32 Ds 37 37 UpdateReturning(Min, I32);
        ds_max_i32 Ds 6 6 Update(Max, I32);               ds_max_rtn_i32 Ds 38 38 UpdateReturning(Max, I32);
        ds_min_u32 Ds 7 7 Update(Min, U32);               ds_min_rtn_u32 Ds 39 39 UpdateReturning(Min, U32);
        ds_max_u32 Ds 8 8 Update(Max, U32);               ds_max_rtn_u32 Ds 40 40 UpdateReturning(Max, U32);
        ds_and_b32 Ds 9 9 Update(And, U32);               ds_and_rtn_b32 Ds 41 41 UpdateReturning(And, U32);
        ds_or_b32 Ds 10 10 Update(Or, U32);               ds_or_rtn_b32 Ds 42 42 UpdateReturning(Or, U32);
        ds_xor_b32 Ds 11 11 Update(Xor, U32);             ds_xor_rtn_b32 Ds 43 43 UpdateReturning(Xor, U32);
        ds_mskor_b32 Ds 12 12 Update(MaskOr, U32);        ds_mskor_rtn_b32 Ds 44 44 UpdateReturning(MaskOr, U32);
        ds_cmpst_b32 Ds 16 16 Update(CompareStore, U32);
        ds_cmpst_rtn_b32 Ds 48 48 UpdateReturning(CompareStore, U32);
        ds_cmpst_f32 Ds 17 17 Update(CompareStore, F32);
        ds_cmpst_rtn_f32 Ds 49 49 UpdateReturning(CompareStore, F32);
        ds_min_f32 Ds 18 18 Update(Min, F32);             ds_min_rtn_f32 Ds 50 50 UpdateReturning(Min, F32);
        ds_max_f32 Ds 19 19 Update(Max, F32);             ds_max_rtn_f32 Ds 51 51 UpdateReturning(Max, F32);
        ds_add_u64 Ds 64 64 Update(Add, U64);             ds_add_rtn_u64 Ds 96 96 UpdateReturning(Add, U64);
        ds_sub_u64 Ds 65 65 Update(Sub, U64);             ds_sub_rtn_u64 Ds 97 97 UpdateReturning(Sub, U64);
        ds_rsub_u64 Ds 66 66 Update(ReverseSub, U64);     ds_rsub_rtn_u64 Ds 98 98 UpdateReturning(ReverseSub, U64);
        ds_inc_u64 Ds 67 67 Update(Inc, U64);             ds_inc_rtn_u64 Ds 99 99 UpdateReturning(Inc, U64);
        ds_dec_u64 Ds 68 68 Update(Dec, U64);             ds_dec_rtn_u64 Ds 100 100 UpdateReturning(Dec, U64);
        ds_min_i64 Ds 69 69 Update(Min, I64);             ds_min_rtn_i64 Ds 101 101 UpdateReturning(Min, I64);
        ds_max_i64 Ds 70 70 Update(Max, I64);             ds_max_rtn_i64 Ds 102 102 UpdateReturning(Max, I64);
        ds_min_u64 Ds 71 71 Update(Min, U64);             ds_min_rtn_u64 Ds 103 103 UpdateReturning(Min, U64);
        ds_max_u64 Ds 72 72 Update(Max, U64);             ds_max_rtn_u64 Ds 104 104 UpdateReturning(Max, U64);
        ds_and_b64 Ds 73 73 Update(And, U64);             ds_and_rtn_b64 Ds 105 105 UpdateReturning(And, U64);
        ds_or_b64 Ds 74 74 Update(Or, U64);               ds_or_rtn_b64 Ds 106 106 UpdateReturning(Or, U64);
        ds_xor_b64 Ds 75 75 Update(Xor, U64);             ds_xor_rtn_b64 Ds 107 107 UpdateReturning(Xor, U64);
        ds_mskor_b64 Ds 76 76 Update(MaskOr, U64);        ds_mskor_rtn_b64 Ds 108 108 UpdateReturning(MaskOr, U64);
        ds_cmpst_b64 Ds 80 80 Update(CompareStore, U64);
        ds_cmpst_rtn_b64 Ds 112 112 UpdateReturning(CompareStore, U64);
        ds_cmpst_f64 Ds 81 81 Update(CompareStore, F64);
        ds_cmpst_rtn_f64 Ds 113 113 UpdateReturning(CompareStore, F64);
        ds_min_f64 Ds 82 82 Update(Min, F64);             ds_min_rtn_f64 Ds 114 114 UpdateReturning(Min, F64);
        ds_max_f64 Ds 83 83 Update(Max, F64);             ds_max_rtn_f64 Ds 115 115 UpdateReturning(Max, F64);
    }
};
