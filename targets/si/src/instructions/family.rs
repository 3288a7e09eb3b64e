//! Rows that differ only in a size, a precision or a sign.

use xllc_ir::{Op, RmwOp, Type};

use super::I;

/// A row on one word, and the same on two.
#[derive(Clone, Copy)]
pub struct ByWidth(pub I, pub I);

impl ByWidth {
    #[inline]
    pub fn of(self, words: u8) -> I {
        if words == 1 { self.0 } else { self.1 }
    }
}

/// A row on unsigned integers, and the same on signed ones.
#[derive(Clone, Copy)]
pub struct BySign(I, I);

impl BySign {
    #[inline]
    pub fn of(self, is_signed: bool) -> I {
        if is_signed { self.1 } else { self.0 }
    }
}

pub const FMA: ByWidth = ByWidth(I::v_fma_f32, I::v_fma_f64);
pub const FLOAT_PRODUCT: ByWidth = ByWidth(I::v_mul_f32, I::v_mul_f64);
pub const RECIPROCAL: ByWidth = ByWidth(I::v_rcp_f32, I::v_rcp_f64);
pub const DIV_SCALE: ByWidth = ByWidth(I::v_div_scale_f32, I::v_div_scale_f64);
pub const DIV_FMAS: ByWidth = ByWidth(I::v_div_fmas_f32, I::v_div_fmas_f64);
pub const DIV_FIXUP: ByWidth = ByWidth(I::v_div_fixup_f32, I::v_div_fixup_f64);
pub const FLOAT_COMPARE: ByWidth = ByWidth(I::v_cmp_f32, I::v_cmp_f64);
pub const FLOAT_CLASS: ByWidth = ByWidth(I::v_cmp_class_f32, I::v_cmp_class_f64);
pub const SELECT: ByWidth = ByWidth(I::select_b32, I::select_b64);

pub const AND: ByWidth = ByWidth(I::s_and_b32, I::s_and_b64);
pub const OR: ByWidth = ByWidth(I::s_or_b32, I::s_or_b64);
pub const XOR: ByWidth = ByWidth(I::s_xor_b32, I::s_xor_b64);
pub const AND_NOT: ByWidth = ByWidth(I::s_andn2_b32, I::s_andn2_b64);
pub const OR_NOT: ByWidth = ByWidth(I::s_orn2_b32, I::s_orn2_b64);
pub const AND_SAVING: ByWidth = ByWidth(I::s_and_saveexec_b32, I::s_and_saveexec_b64);
pub const OR_SAVING: ByWidth = ByWidth(I::s_or_saveexec_b32, I::s_or_saveexec_b64);
pub const AND_NOT_SAVING: ByWidth = ByWidth(I::s_andn2_saveexec_b32, I::s_andn2_saveexec_b64);

pub const COMPARE_32: BySign = BySign(I::v_cmp_u32, I::v_cmp_i32);
pub const COMPARE_64: BySign = BySign(I::v_cmp_u64, I::v_cmp_i64);
pub const SCALAR_FIELD: BySign = BySign(I::s_bfe_u32, I::s_bfe_i32);
pub const VECTOR_FIELD: BySign = BySign(I::v_bfe_u32, I::v_bfe_i32);
pub const PRODUCT_24: BySign = BySign(I::v_mul_u32_u24, I::v_mul_i32_i24);
pub const MAD_24: BySign = BySign(I::v_mad_u32_u24, I::v_mad_i32_i24);
pub const WIDE_MAD: BySign = BySign(I::v_mad_u64_u32, I::v_mad_i64_i32);
pub const MEDIAN: BySign = BySign(I::v_med3_u32, I::v_med3_i32);

/// By the byte's place in its word.
pub const BYTE_TO_FLOAT: [I; 4] =
    [I::v_cvt_f32_ubyte0, I::v_cvt_f32_ubyte1, I::v_cvt_f32_ubyte2, I::v_cvt_f32_ubyte3];

/// The loads, or the stores, of one memory. Only loads of under a word have a sign.
pub struct BySize {
    byte: BySign,
    short: BySign,
    /// One to four words.
    words: [I; 4],
}

impl BySize {
    #[inline]
    pub fn of(&self, bytes: u64, is_signed: bool) -> I {
        match bytes {
            1 => self.byte.of(is_signed),
            2 => self.short.of(is_signed),
            _ => self.words[bytes as usize / 4 - 1],
        }
    }
}

pub const LOAD: BySize = BySize {
    byte: BySign(I::load_ubyte, I::load_sbyte),
    short: BySign(I::load_ushort, I::load_sshort),
    words: [I::load_dword, I::load_dwordx2, I::load_dwordx3, I::load_dwordx4],
};

pub const STORE: BySize = BySize {
    byte: BySign(I::store_byte, I::store_byte),
    short: BySign(I::store_short, I::store_short),
    words: [I::store_dword, I::store_dwordx2, I::store_dwordx3, I::store_dwordx4],
};

/// The reads, or the writes, of LDS.
pub struct Lds {
    pub whole: BySize,
    /// Two accesses in one, by the width of each.
    pub twice: ByWidth,
}

pub const LDS_READ: Lds = Lds {
    whole: BySize {
        byte: BySign(I::ds_read_u8, I::ds_read_i8),
        short: BySign(I::ds_read_u16, I::ds_read_i16),
        words: [I::ds_read_b32, I::ds_read_b64, I::ds_read_b96, I::ds_read_b128],
    },
    twice: ByWidth(I::ds_read2_b32, I::ds_read2_b64),
};

pub const LDS_WRITE: Lds = Lds {
    whole: BySize {
        byte: BySign(I::ds_write_b8, I::ds_write_b8),
        short: BySign(I::ds_write_b16, I::ds_write_b16),
        words: [I::ds_write_b32, I::ds_write_b64, I::ds_write_b96, I::ds_write_b128],
    },
    twice: ByWidth(I::ds_write2_b32, I::ds_write2_b64),
};

pub fn scalar_load(words: u8) -> I {
    match words {
        1 => I::s_load_dword,
        2 => I::s_load_dwordx2,
        4 => I::s_load_dwordx4,
        8 => I::s_load_dwordx8,
        _ => I::s_load_dwordx16,
    }
}

pub const LOAD_TO_LDS: BySize = BySize {
    byte: BySign(I::load_lds_ubyte, I::load_lds_ubyte),
    short: BySign(I::load_lds_ushort, I::load_lds_ushort),
    words: [I::load_lds_dword, I::load_dwordx2, I::load_lds_dwordx3, I::load_lds_dwordx4],
};

pub const COMPARE_SWAP: [ByWidth; 2] =
    [ByWidth(I::atomic_cmpswap, I::atomic_cmpswap_x2), ByWidth(I::ds_cmpst_b32, I::ds_cmpst_b64)];

/// The rows for an atomic update of `words` words in vector memory, and in LDS. A processor may lack them.
pub fn atomic(op: RmwOp, ty: Type, words: u8) -> Option<[I; 2]> {
    let is_pair = |lane: Type| ty == Type::vector(lane, 2);
    let rows = match op {
        RmwOp::FAdd if is_pair(Type::F16) => return Some([I::atomic_pk_add_f16, I::ds_pk_add_f16]),
        RmwOp::FAdd if is_pair(Type::BF16) => return Some([I::atomic_pk_add_bf16, I::ds_pk_add_bf16]),
        _ if ty.is_vector() || !ty.is_ptr() && !matches!(ty.bits(), 32 | 64) => return None,
        RmwOp::Xchg => {
            [ByWidth(I::atomic_swap, I::atomic_swap_x2), ByWidth(I::ds_wrxchg_b32, I::ds_wrxchg_b64)]
        }
        RmwOp::Add => [ByWidth(I::atomic_add, I::atomic_add_x2), ByWidth(I::ds_add_u32, I::ds_add_u64)],
        RmwOp::Sub => [ByWidth(I::atomic_sub, I::atomic_sub_x2), ByWidth(I::ds_sub_u32, I::ds_sub_u64)],
        RmwOp::And => [ByWidth(I::atomic_and, I::atomic_and_x2), ByWidth(I::ds_and_b32, I::ds_and_b64)],
        RmwOp::Or => [ByWidth(I::atomic_or, I::atomic_or_x2), ByWidth(I::ds_or_b32, I::ds_or_b64)],
        RmwOp::Xor => [ByWidth(I::atomic_xor, I::atomic_xor_x2), ByWidth(I::ds_xor_b32, I::ds_xor_b64)],
        RmwOp::Max => [ByWidth(I::atomic_smax, I::atomic_smax_x2), ByWidth(I::ds_max_i32, I::ds_max_i64)],
        RmwOp::Min => [ByWidth(I::atomic_smin, I::atomic_smin_x2), ByWidth(I::ds_min_i32, I::ds_min_i64)],
        RmwOp::UMax => [ByWidth(I::atomic_umax, I::atomic_umax_x2), ByWidth(I::ds_max_u32, I::ds_max_u64)],
        RmwOp::UMin => [ByWidth(I::atomic_umin, I::atomic_umin_x2), ByWidth(I::ds_min_u32, I::ds_min_u64)],
        RmwOp::UIncWrap => [ByWidth(I::atomic_inc, I::atomic_inc_x2), ByWidth(I::ds_inc_u32, I::ds_inc_u64)],
        RmwOp::UDecWrap => [ByWidth(I::atomic_dec, I::atomic_dec_x2), ByWidth(I::ds_dec_u32, I::ds_dec_u64)],
        RmwOp::FAdd => [ByWidth(I::atomic_add_f32, I::atomic_add_f64), ByWidth(I::ds_add_f32, I::ds_add_f64)],
        RmwOp::FMin => [ByWidth(I::atomic_min_f32, I::atomic_min_f64), ByWidth(I::ds_min_f32, I::ds_min_f64)],
        RmwOp::FMax => [ByWidth(I::atomic_max_f32, I::atomic_max_f64), ByWidth(I::ds_max_f32, I::ds_max_f64)],
        _ => return None,
    };
    Some(rows.map(|rows| rows.of(words)))
}

/// The row of an LDS atomic that gives the old value.
pub fn returning(id: I) -> I {
    match id {
        I::ds_add_f32 => I::ds_add_rtn_f32,
        I::ds_pk_add_f16 => I::ds_pk_add_rtn_f16,
        I::ds_pk_add_bf16 => I::ds_pk_add_rtn_bf16,
        _ => id,
    }
}

/// The scalar row that does what `v_perm_b32` does with this selector.
pub fn scalar_packing(selector: i64) -> Option<I> {
    match selector {
        0x0504_0100 => Some(I::s_pack_ll_b32_b16),
        0x0706_0100 => Some(I::s_pack_lh_b32_b16),
        0x0706_0302 => Some(I::s_pack_hh_b32_b16),
        _ => None,
    }
}

/// The scalar row for an operation that gives or converts a `float`.
pub fn scalar_float(op: Op) -> Option<I> {
    Some(match op {
        Op::FAdd => I::s_add_f32,
        Op::FSub => I::s_sub_f32,
        Op::FMul => I::s_mul_f32,
        Op::Fma | Op::FMulAdd => I::s_fmac_f32,
        Op::MinNum => I::s_min_f32,
        Op::MaxNum => I::s_max_f32,
        Op::Floor => I::s_floor_f32,
        Op::Ceil => I::s_ceil_f32,
        Op::FTrunc => I::s_trunc_f32,
        Op::Rint => I::s_rndne_f32,
        Op::SiToFp => I::s_cvt_f32_i32,
        Op::UiToFp => I::s_cvt_f32_u32,
        Op::FpToSi => I::s_cvt_i32_f32,
        Op::FpToUi => I::s_cvt_u32_f32,
        _ => return None,
    })
}
