//! Rows that differ only in a size, a precision or a sign.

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
