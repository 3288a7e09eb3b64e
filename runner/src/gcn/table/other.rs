//! The instructions that steer a wave, cross its lanes, or move data to and from memory.

use super::Type::{self, F32, F64, I32, I64, U32, U64};
use super::{Encoding, Flags, Meaning, Row, opcode};
use crate::float::{Format, Rounding};
use crate::gcn::matrix::{Element, shape};

/// What one of RDNA's counters counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Loads,
    Stores,
    Lds,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// Has no effect on one coherent memory, where waves run one at a time.
    Nothing,
    Nop,
    End,
    Trap,
    Barrier,
    BarrierSignal,
    BarrierWait,
    Wait,
    WaitFor(Count),
    WaitForLdsAnd(Count),
    WaitAlu,
    /// A hint that does not even count as an instruction.
    Delay,
    Message,
    /// Sets four bits of the mode, from this one.
    SetModeBits(u8),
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
    /// Reads the row that is so many lanes away.
    PermuteRow(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Exchange,
    /// The new value comes first; `CompareStore` takes it last.
    CompareSwap,
    CompareStore,
    Add,
    AddHalves,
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
            Self::AddHalves => [0, 16]
                .iter()
                .map(|at| Format::Half.add(old >> at & 0xffff, x >> at & 0xffff, Rounding::Nearest) << at)
                .sum(),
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

/// `Kind { name encoding si gfx9 gfx11 gfx12 meaning, flag; ... }`
macro_rules! rows {
    ($($kind:ident { $($name:ident $encoding:ident $si:tt $gfx9:tt $gfx11:tt $gfx12:tt $meaning:expr $(, $flag:ident)?;)* })*) => {{
        use {Atomic::*, Control::*, Transfer::*};
        &[$($(Row {
            name: stringify!($name),
            encoding: Encoding::$encoding,
            opcodes: [opcode!($si), opcode!($gfx9), opcode!($gfx11), opcode!($gfx12)],
            meaning: Meaning::$kind($meaning),
            flags: Flags::empty()$(.union(Flags::$flag))?,
        },)*)*]
    }};
}

pub const ROWS: &[Row] = rows! {
    Control {
        s_nop Sopp 0 0 0 0 Nop;                                 s_endpgm Sopp 1 1 48 48 End;
        s_branch Sopp 2 2 32 32 Branch;                         s_trap Sopp 18 18 16 16 Trap;
        s_cbranch_scc0 Sopp 4 4 33 33 BranchOnScc(false);       s_cbranch_scc1 Sopp 5 5 34 34 BranchOnScc(true);
        s_cbranch_vccz Sopp 6 6 35 35 BranchOnVcc(false);       s_cbranch_vccnz Sopp 7 7 36 36 BranchOnVcc(true);
        s_cbranch_execz Sopp 8 8 37 37 BranchOnExec(false);     s_cbranch_execnz Sopp 9 9 38 38 BranchOnExec(true);
        s_barrier Sopp 10 10 61 _ Barrier;                      s_waitcnt Sopp 12 12 9 9 Wait;
        s_sleep Sopp 14 14 3 3 Nothing;                         s_setprio Sopp 15 15 53 53 Nothing;
        s_wakeup Sopp _ 3 52 52 Nothing;                        s_icache_inv Sopp 19 19 60 60 Nothing;
        s_getpc_b64 Sop1 31 28 71 71 GetPc;                     s_setpc_b64 Sop1 32 29 72 72 SetPc;
        s_swappc_b64 Sop1 33 30 73 73 SwapPc;                   s_call_b64 Sopk _ 21 20 20 Call;
        s_getreg_b32 Sopk 18 17 17 17 GetReg;                   s_setreg_b32 Sopk 19 18 18 18 SetReg;
        s_setreg_imm32_b32 Sopk 21 20 19 19 SetRegLiteral;      s_set_gpr_idx_on Sopc _ 17 _ _ IndexOn;
        s_set_gpr_idx_off Sopp _ 28 _ _ IndexOff;               s_set_gpr_idx_idx Sop1 _ 50 _ _ IndexValue;
        s_set_gpr_idx_mode Sopp _ 29 _ _ IndexMode;             s_dcache_inv Smem 31 32 33 33 Nothing;
        s_dcache_wb Smem _ 33 _ _ Nothing;                      s_dcache_inv_vol Smem _ 34 _ _ Nothing;
        s_memtime Smem 30 36 _ _ Time;                          s_memrealtime Smem _ 37 _ _ Time;
        v_nop Vop 384 320 384 384 Nothing;                      v_readfirstlane_b32 Vop 386 322 386 386 ReadFirstLane;
        v_readlane_b32 Vop 257 649 864 864 ReadLane;            v_writelane_b32 Vop 258 650 865 865 WriteLane;
        v_swap_b32 Vop _ 401 485 485 Swap;                      ds_swizzle_b32 Ds 53 61 53 53 Swizzle;
        ds_permute_b32 Ds _ 62 178 178 Permute;                 ds_bpermute_b32 Ds _ 63 179 179 BackwardPermute;
        buffer_wbinvl1 Mubuf 113 62 _ _ Nothing, NOT_CDNA;      buffer_wbinvl1_vol Mubuf _ 63 _ _ Nothing, NOT_CDNA;
        buffer_wbl2 Mubuf _ 40 _ _ Nothing, CDNA_ONLY;          buffer_inv Mubuf _ 41 _ _ Nothing, CDNA_ONLY;
        buffer_gl0_inv Mubuf _ _ 43 _ Nothing;                  buffer_gl1_inv Mubuf _ _ 44 _ Nothing;
        global_inv Flat _ _ _ 43 Nothing;                       global_wb Flat _ _ _ 44 Nothing;
        s_gl1_inv Smem _ _ 32 _ Nothing;                        s_clause Sopp _ _ 5 5 Nothing;
        s_inst_prefetch Sopp _ _ 4 _ Nothing;                   s_delay_alu Sopp _ _ 7 7 Delay;
        s_sendmsg Sopp _ _ 54 54 Message;                       s_waitcnt_depctr Sopp _ _ 8 8 WaitAlu;
        s_denorm_mode Sopp _ _ 18 18 SetModeBits(4);            s_round_mode Sopp _ _ 17 17 SetModeBits(0);
        s_waitcnt_vscnt Sopk _ _ 24 _ WaitFor(Count::Stores);   s_wait_loadcnt Sopp _ _ _ 64 WaitFor(Count::Loads);
        s_wait_storecnt Sopp _ _ _ 65 WaitFor(Count::Stores);   s_wait_dscnt Sopp _ _ _ 70 WaitFor(Count::Lds);
        s_wait_kmcnt Sopp _ _ _ 71 WaitFor(Count::Scalar);      s_wait_expcnt Sopp _ _ _ 68 Nothing;
        s_wait_samplecnt Sopp _ _ _ 66 Nothing;                 s_wait_bvhcnt Sopp _ _ _ 67 Nothing;
        s_wait_loadcnt_dscnt Sopp _ _ _ 72 WaitForLdsAnd(Count::Loads);
        s_wait_storecnt_dscnt Sopp _ _ _ 73 WaitForLdsAnd(Count::Stores); s_barrier_signal Sop1 _ _ _ 78 BarrierSignal;
        s_barrier_wait Sopp _ _ _ 20 BarrierWait;               v_permlane16_b32 Vop _ _ 603 603 PermuteRow(0);
        v_permlanex16_b32 Vop _ _ 604 604 PermuteRow(16);
    }
    Transfer {
        s_load_dword Smem 0 0 0 0 Load(4);                      s_buffer_load_dword Smem 8 8 8 16 LoadBuffer(4);
        s_load_dwordx2 Smem 1 1 1 1 Load(8);                    s_buffer_load_dwordx2 Smem 9 9 9 17 LoadBuffer(8);
        s_load_dwordx4 Smem 2 2 2 2 Load(16);                   s_buffer_load_dwordx4 Smem 10 10 10 18 LoadBuffer(16);
        s_load_dwordx8 Smem 3 3 3 3 Load(32);                   s_buffer_load_dwordx8 Smem 11 11 11 19 LoadBuffer(32);
        s_load_dwordx16 Smem 4 4 4 4 Load(64);                  s_load_b96 Smem _ _ _ 5 Load(12);
        s_load_u8 Smem _ _ _ 9 Load(1);                         s_load_i8 Smem _ _ _ 8 LoadSigned(1);
        s_load_u16 Smem _ _ _ 11 Load(2);                       s_load_i16 Smem _ _ _ 10 LoadSigned(2);
        s_buffer_load_dwordx16 Smem 12 12 12 20 LoadBuffer(64); buffer_load_ubyte Mubuf 8 16 16 16 Load(1);
        buffer_load_sbyte Mubuf 9 17 17 17 LoadSigned(1);       buffer_load_ushort Mubuf 10 18 18 18 Load(2);
        buffer_load_sshort Mubuf 11 19 19 19 LoadSigned(2);     buffer_load_dword Mubuf 12 20 20 20 Load(4);
        buffer_load_dwordx2 Mubuf 13 21 21 21 Load(8);          buffer_load_dwordx3 Mubuf _ 22 22 22 Load(12);
        buffer_load_dwordx4 Mubuf 14 23 23 23 Load(16);         buffer_store_byte Mubuf 24 24 24 24 Store(1);
        buffer_store_byte_d16_hi Mubuf _ 25 36 36 StoreHigh(1); buffer_store_short Mubuf 26 26 25 25 Store(2);
        buffer_store_short_d16_hi Mubuf _ 27 37 37 StoreHigh(2); buffer_store_dword Mubuf 28 28 26 26 Store(4);
        buffer_store_dwordx2 Mubuf 29 29 27 27 Store(8);        buffer_store_dwordx3 Mubuf _ 30 28 28 Store(12);
        buffer_store_dwordx4 Mubuf 30 31 29 29 Store(16);
        buffer_load_ubyte_d16 Mubuf _ 32 30 30 LoadHalf(1, false, 0);
        buffer_load_ubyte_d16_hi Mubuf _ 33 33 33 LoadHalf(1, false, 16);
        buffer_load_sbyte_d16 Mubuf _ 34 31 31 LoadHalf(1, true, 0);
        buffer_load_sbyte_d16_hi Mubuf _ 35 34 34 LoadHalf(1, true, 16);
        buffer_load_short_d16 Mubuf _ 36 32 32 LoadHalf(2, false, 0);
        buffer_load_short_d16_hi Mubuf _ 37 35 35 LoadHalf(2, false, 16);
        buffer_atomic_swap Mubuf 48 64 51 51 Update(Exchange, U32);
        buffer_atomic_swap_x2 Mubuf 80 96 65 65 Update(Exchange, U64);
        buffer_atomic_cmpswap Mubuf 49 65 52 52 Update(CompareSwap, U32);
        buffer_atomic_cmpswap_x2 Mubuf 81 97 66 66 Update(CompareSwap, U64);
        buffer_atomic_add Mubuf 50 66 53 53 Update(Add, U32);   buffer_atomic_add_x2 Mubuf 82 98 67 67 Update(Add, U64);
        buffer_atomic_sub Mubuf 51 67 54 54 Update(Sub, U32);   buffer_atomic_sub_x2 Mubuf 83 99 68 68 Update(Sub, U64);
        buffer_atomic_smin Mubuf 53 68 56 56 Update(Min, I32);
        buffer_atomic_smin_x2 Mubuf 85 100 69 69 Update(Min, I64);
        buffer_atomic_umin Mubuf 54 69 57 57 Update(Min, U32);
        buffer_atomic_umin_x2 Mubuf 86 101 70 70 Update(Min, U64);
        buffer_atomic_smax Mubuf 55 70 58 58 Update(Max, I32);
        buffer_atomic_smax_x2 Mubuf 87 102 71 71 Update(Max, I64);
        buffer_atomic_umax Mubuf 56 71 59 59 Update(Max, U32);
        buffer_atomic_umax_x2 Mubuf 88 103 72 72 Update(Max, U64); buffer_atomic_and Mubuf 57 72 60 60 Update(And, U32);
        buffer_atomic_and_x2 Mubuf 89 104 73 73 Update(And, U64); buffer_atomic_or Mubuf 58 73 61 61 Update(Or, U32);
        buffer_atomic_or_x2 Mubuf 90 105 74 74 Update(Or, U64); buffer_atomic_xor Mubuf 59 74 62 62 Update(Xor, U32);
        buffer_atomic_xor_x2 Mubuf 91 106 75 75 Update(Xor, U64); buffer_atomic_inc Mubuf 60 75 63 63 Update(Inc, U32);
        buffer_atomic_inc_x2 Mubuf 92 107 76 76 Update(Inc, U64); buffer_atomic_dec Mubuf 61 76 64 64 Update(Dec, U32);
        buffer_atomic_dec_x2 Mubuf 93 108 77 77 Update(Dec, U64);
        buffer_atomic_fcmpswap Mubuf 62 _ 80 _ Update(CompareSwap, F32);
        buffer_atomic_fcmpswap_x2 Mubuf 94 _ _ _ Update(CompareSwap, F64);
        buffer_atomic_fmin Mubuf 63 _ 81 81 Update(Min, F32);   buffer_atomic_fmin_x2 Mubuf 95 _ _ _ Update(Min, F64);
        buffer_atomic_fmax Mubuf 64 _ 82 82 Update(Max, F32);   buffer_atomic_fmax_x2 Mubuf 96 _ _ _ Update(Max, F64);
        buffer_atomic_add_f32 Mubuf _ 77 86 86 Update(Add, F32), CDNA_ONLY;
        buffer_atomic_add_f64 Mubuf _ 79 _ _ Update(Add, F64), CDNA_ONLY;
        buffer_atomic_min_f64 Mubuf _ 80 _ _ Update(Min, F64), CDNA_ONLY;
        buffer_atomic_max_f64 Mubuf _ 81 _ _ Update(Max, F64), CDNA_ONLY;
        buffer_atomic_pk_add_f16 Mubuf _ 78 _ 89 Update(AddHalves, U32), CDNA_ONLY;
        global_load_lds_dword Flat _ 42 _ _ Load(4), CDNA_ONLY; ds_read_u8 Ds 58 58 58 58 Load(1);
        ds_read_i8 Ds 57 57 57 57 LoadSigned(1);                ds_read_u16 Ds 60 60 60 60 Load(2);
        ds_read_i16 Ds 59 59 59 59 LoadSigned(2);               ds_read_b32 Ds 54 54 54 54 Load(4);
        ds_read_b64 Ds 118 118 118 118 Load(8);                 ds_read_b96 Ds _ 254 254 254 Load(12);
        ds_read_b128 Ds _ 255 255 255 Load(16);                 ds_read2_b32 Ds 55 55 55 55 LoadTwo(4, 1);
        ds_read2st64_b32 Ds 56 56 56 56 LoadTwo(4, 64);         ds_read2_b64 Ds 119 119 119 119 LoadTwo(8, 1);
        ds_read2st64_b64 Ds 120 120 120 120 LoadTwo(8, 64);     ds_read_u8_d16 Ds _ 86 162 162 LoadHalf(1, false, 0);
        ds_read_u8_d16_hi Ds _ 87 163 163 LoadHalf(1, false, 16); ds_read_i8_d16 Ds _ 88 164 164 LoadHalf(1, true, 0);
        ds_read_i8_d16_hi Ds _ 89 165 165 LoadHalf(1, true, 16); ds_read_u16_d16 Ds _ 90 166 166 LoadHalf(2, false, 0);
        ds_read_u16_d16_hi Ds _ 91 167 167 LoadHalf(2, false, 16); ds_write_b8 Ds 30 30 30 30 Store(1);
        ds_write_b8_d16_hi Ds _ 84 160 160 StoreHigh(1);        ds_write_b16 Ds 31 31 31 31 Store(2);
        ds_write_b16_d16_hi Ds _ 85 161 161 StoreHigh(2);       ds_write_b32 Ds 13 13 13 13 Store(4);
        ds_write_b64 Ds 77 77 77 77 Store(8);                   ds_write_b96 Ds _ 222 222 222 Store(12);
        ds_write_b128 Ds _ 223 223 223 Store(16);               ds_write2_b32 Ds 14 14 14 14 StoreTwo(4, 1);
        ds_write2st64_b32 Ds 15 15 15 15 StoreTwo(4, 64);       ds_write2_b64 Ds 78 78 78 78 StoreTwo(8, 1);
        ds_write2st64_b64 Ds 79 79 79 79 StoreTwo(8, 64);
        ds_wrxchg_rtn_b32 Ds 45 45 45 45 UpdateReturning(Exchange, U32);
        ds_wrxchg_rtn_b64 Ds 109 109 109 109 UpdateReturning(Exchange, U64); ds_add_f32 Ds _ 21 21 21 Update(Add, F32);
        ds_add_rtn_f32 Ds _ 53 121 121 UpdateReturning(Add, F32); ds_add_f64 Ds _ 92 _ _ Update(Add, F64), CDNA_ONLY;
        ds_add_rtn_f64 Ds _ 124 _ _ UpdateReturning(Add, F64), CDNA_ONLY;
        ds_pk_add_f16 Ds _ 23 _ 154 Update(AddHalves, U32), CDNA_ONLY;
        ds_pk_add_rtn_f16 Ds _ 183 _ 170 UpdateReturning(AddHalves, U32), CDNA_ONLY;
        ds_add_u32 Ds 0 0 0 0 Update(Add, U32);                 ds_add_rtn_u32 Ds 32 32 32 32 UpdateReturning(Add, U32);
        ds_sub_u32 Ds 1 1 1 1 Update(Sub, U32);                 ds_sub_rtn_u32 Ds 33 33 33 33 UpdateReturning(Sub, U32);
        ds_rsub_u32 Ds 2 2 2 2 Update(ReverseSub, U32);
        ds_rsub_rtn_u32 Ds 34 34 34 34 UpdateReturning(ReverseSub, U32); ds_inc_u32 Ds 3 3 3 3 Update(Inc, U32);
        ds_inc_rtn_u32 Ds 35 35 35 35 UpdateReturning(Inc, U32); ds_dec_u32 Ds 4 4 4 4 Update(Dec, U32);
        ds_dec_rtn_u32 Ds 36 36 36 36 UpdateReturning(Dec, U32); ds_min_i32 Ds 5 5 5 5 Update(Min, I32);
        ds_min_rtn_i32 Ds 37 37 37 37 UpdateReturning(Min, I32); ds_max_i32 Ds 6 6 6 6 Update(Max, I32);
        ds_max_rtn_i32 Ds 38 38 38 38 UpdateReturning(Max, I32); ds_min_u32 Ds 7 7 7 7 Update(Min, U32);
        ds_min_rtn_u32 Ds 39 39 39 39 UpdateReturning(Min, U32); ds_max_u32 Ds 8 8 8 8 Update(Max, U32);
        ds_max_rtn_u32 Ds 40 40 40 40 UpdateReturning(Max, U32); ds_and_b32 Ds 9 9 9 9 Update(And, U32);
        ds_and_rtn_b32 Ds 41 41 41 41 UpdateReturning(And, U32); ds_or_b32 Ds 10 10 10 10 Update(Or, U32);
        ds_or_rtn_b32 Ds 42 42 42 42 UpdateReturning(Or, U32);  ds_xor_b32 Ds 11 11 11 11 Update(Xor, U32);
        ds_xor_rtn_b32 Ds 43 43 43 43 UpdateReturning(Xor, U32); ds_mskor_b32 Ds 12 12 12 12 Update(MaskOr, U32);
        ds_mskor_rtn_b32 Ds 44 44 44 44 UpdateReturning(MaskOr, U32);
        ds_cmpst_b32 Ds 16 16 16 16 Update(CompareStore, U32);
        ds_cmpst_rtn_b32 Ds 48 48 48 48 UpdateReturning(CompareStore, U32);
        ds_cmpst_f32 Ds 17 17 17 _ Update(CompareStore, F32);
        ds_cmpst_rtn_f32 Ds 49 49 49 _ UpdateReturning(CompareStore, F32); ds_min_f32 Ds 18 18 18 18 Update(Min, F32);
        ds_min_rtn_f32 Ds 50 50 50 50 UpdateReturning(Min, F32); ds_max_f32 Ds 19 19 19 19 Update(Max, F32);
        ds_max_rtn_f32 Ds 51 51 51 51 UpdateReturning(Max, F32); ds_add_u64 Ds 64 64 64 64 Update(Add, U64);
        ds_add_rtn_u64 Ds 96 96 96 96 UpdateReturning(Add, U64); ds_sub_u64 Ds 65 65 65 65 Update(Sub, U64);
        ds_sub_rtn_u64 Ds 97 97 97 97 UpdateReturning(Sub, U64); ds_rsub_u64 Ds 66 66 66 66 Update(ReverseSub, U64);
        ds_rsub_rtn_u64 Ds 98 98 98 98 UpdateReturning(ReverseSub, U64); ds_inc_u64 Ds 67 67 67 67 Update(Inc, U64);
        ds_inc_rtn_u64 Ds 99 99 99 99 UpdateReturning(Inc, U64); ds_dec_u64 Ds 68 68 68 68 Update(Dec, U64);
        ds_dec_rtn_u64 Ds 100 100 100 100 UpdateReturning(Dec, U64); ds_min_i64 Ds 69 69 69 69 Update(Min, I64);
        ds_min_rtn_i64 Ds 101 101 101 101 UpdateReturning(Min, I64); ds_max_i64 Ds 70 70 70 70 Update(Max, I64);
        ds_max_rtn_i64 Ds 102 102 102 102 UpdateReturning(Max, I64); ds_min_u64 Ds 71 71 71 71 Update(Min, U64);
        ds_min_rtn_u64 Ds 103 103 103 103 UpdateReturning(Min, U64); ds_max_u64 Ds 72 72 72 72 Update(Max, U64);
        ds_max_rtn_u64 Ds 104 104 104 104 UpdateReturning(Max, U64); ds_and_b64 Ds 73 73 73 73 Update(And, U64);
        ds_and_rtn_b64 Ds 105 105 105 105 UpdateReturning(And, U64); ds_or_b64 Ds 74 74 74 74 Update(Or, U64);
        ds_or_rtn_b64 Ds 106 106 106 106 UpdateReturning(Or, U64); ds_xor_b64 Ds 75 75 75 75 Update(Xor, U64);
        ds_xor_rtn_b64 Ds 107 107 107 107 UpdateReturning(Xor, U64); ds_mskor_b64 Ds 76 76 76 76 Update(MaskOr, U64);
        ds_mskor_rtn_b64 Ds 108 108 108 108 UpdateReturning(MaskOr, U64);
        ds_cmpst_b64 Ds 80 80 80 80 Update(CompareStore, U64);
        ds_cmpst_rtn_b64 Ds 112 112 112 112 UpdateReturning(CompareStore, U64);
        ds_cmpst_f64 Ds 81 81 81 _ Update(CompareStore, F64);
        ds_cmpst_rtn_f64 Ds 113 113 113 _ UpdateReturning(CompareStore, F64);
        ds_min_f64 Ds 82 82 82 82 Update(Min, F64);
        ds_min_rtn_f64 Ds 114 114 114 114 UpdateReturning(Min, F64); ds_max_f64 Ds 83 83 83 83 Update(Max, F64);
        ds_max_rtn_f64 Ds 115 115 115 115 UpdateReturning(Max, F64);
    }
    Matrix {
        v_mfma_f32_16x16x16_f16 Vop _ 973 _ _ shape(16, 16, Element::Half), CDNA_ONLY;
        v_mfma_f32_32x32x8_f16 Vop _ 972 _ _ shape(32, 8, Element::Half), CDNA_ONLY;
        v_mfma_f32_16x16x16_bf16 Vop _ 993 _ _ shape(16, 16, Element::Brain), CDNA_ONLY;
        v_mfma_f32_32x32x8_bf16 Vop _ 992 _ _ shape(32, 8, Element::Brain), CDNA_ONLY;
        v_mfma_f32_16x16x8_xf32 Vop _ 958 _ _ shape(16, 8, Element::Reduced), CDNA_ONLY;
        v_mfma_f32_32x32x4_xf32 Vop _ 959 _ _ shape(32, 4, Element::Reduced), CDNA_ONLY;
        v_mfma_f32_16x16x4_f32 Vop _ 965 _ _ shape(16, 4, Element::Single), CDNA_ONLY;
        v_mfma_f32_32x32x2_f32 Vop _ 964 _ _ shape(32, 2, Element::Single), CDNA_ONLY;
        v_mfma_i32_16x16x32_i8 Vop _ 983 _ _ shape(16, 32, Element::Byte), CDNA_ONLY;
        v_mfma_i32_32x32x16_i8 Vop _ 982 _ _ shape(32, 16, Element::Byte), CDNA_ONLY;
        v_wmma_f32_16x16x16_f16 Vop _ _ 960 960 shape(16, 16, Element::Half);
        v_wmma_f32_16x16x16_bf16 Vop _ _ 961 961 shape(16, 16, Element::Brain);
    }
};
