//! The names that instructions have on other processors than those where they first appeared.

use xllc_backend::subtarget::Features;

use super::{I, ROWS, Row};
use crate::processors::{CDNA2_MATRICES, GFX10_NAMES, GFX11_NAMES, GFX12_NAMES};
use crate::subtarget::Subtarget;

const ALWAYS: Features = Features::NONE;

macro_rules! spellings {
    ($($feature:ident { $($id:ident $name:ident;)* })*) => {
        &[$($((I::$id, $feature, stringify!($name)),)*)*]
    };
}

/// For each row, the numbers of its spellings from 1, the latest first.
static NUMBERS: [[u8; 3]; ROWS.len()] = {
    assert!(SPELLINGS.len() < 256);
    let (mut numbers, mut index) = ([[0; 3]; ROWS.len()], 0);
    while index < SPELLINGS.len() {
        let own = &mut numbers[SPELLINGS[index].0 as usize];
        index += 1;
        *own = [index as u8, own[0], own[1]];
    }
    numbers
};

impl Row {
    #[inline]
    pub fn spelling(&self, chip: &Subtarget) -> &[u8] {
        let numbers = NUMBERS[self.id as usize].into_iter().take_while(|&number| number != 0);
        let mut others = numbers.map(|number| &SPELLINGS[usize::from(number) - 1]);
        others
            .find(|(_, feature, _)| chip.has(*feature))
            .map_or(self.name.as_bytes(), |(.., name)| name.as_bytes())
    }
}

/// Of those whose feature a processor has, the last holds.
static SPELLINGS: &[(I, Features, &str)] = spellings! {
    ALWAYS {
        long_mul_legacy_f32 v_mul_legacy_f32;                   whole_wmma_f32_f16 v_wmma_f32_16x16x16_f16;
        whole_wmma_f32_bf16 v_wmma_f32_16x16x16_bf16;           whole_wmma_f16_f16 v_wmma_f16_16x16x16_f16;
        whole_wmma_bf16_bf16 v_wmma_bf16_16x16x16_bf16;         whole_wmma_i32_iu8 v_wmma_i32_16x16x16_iu8;
        whole_wmma_i32_iu4 v_wmma_i32_16x16x16_iu4;
    }
    CDNA2_MATRICES {
        v_mfma_f32_32x32x1_2b_f32 v_mfma_f32_32x32x1f32;        v_mfma_f32_16x16x1_4b_f32 v_mfma_f32_16x16x1f32;
        v_mfma_f32_4x4x1_16b_f32 v_mfma_f32_4x4x1f32;           v_mfma_f32_32x32x2_f32 v_mfma_f32_32x32x2f32;
        v_mfma_f32_16x16x4_f32 v_mfma_f32_16x16x4f32;           v_mfma_f32_32x32x4_2b_f16 v_mfma_f32_32x32x4f16;
        v_mfma_f32_16x16x4_4b_f16 v_mfma_f32_16x16x4f16;        v_mfma_f32_4x4x4_16b_f16 v_mfma_f32_4x4x4f16;
        v_mfma_f32_32x32x8_f16 v_mfma_f32_32x32x8f16;           v_mfma_f32_16x16x16_f16 v_mfma_f32_16x16x16f16;
        v_mfma_i32_32x32x4_2b_i8 v_mfma_i32_32x32x4i8;          v_mfma_i32_16x16x4_4b_i8 v_mfma_i32_16x16x4i8;
        v_mfma_i32_4x4x4_16b_i8 v_mfma_i32_4x4x4i8;             v_mfma_f64_16x16x4_f64 v_mfma_f64_16x16x4f64;
        v_mfma_f64_4x4x4_4b_f64 v_mfma_f64_4x4x4f64;
    }
    GFX10_NAMES {
        v_addc_co_u32 v_add_co_ci_u32;                          v_subb_co_u32 v_sub_co_ci_u32;
        v_subbrev_co_u32 v_subrev_co_ci_u32;                    v_sub_u32 v_sub_nc_u32;
        v_subrev_u32 v_subrev_nc_u32;                           v_add_u32 v_add_nc_u32;
        atomic_min_f32 atomic_fmin;                             atomic_max_f32 atomic_fmax;
        atomic_min_f64 atomic_fmin_x2;                          atomic_max_f64 atomic_fmax_x2;
    }
    GFX11_NAMES {
        s_ff1_i32_b32 s_ctz_i32_b32;                            s_ff1_i32_b64 s_ctz_i32_b64;
        s_flbit_i32_b32 s_clz_i32_u32;                          s_flbit_i32_b64 s_clz_i32_u64;
        s_andn2_saveexec_b64 s_and_not1_saveexec_b64;           s_andn2_saveexec_b32 s_and_not1_saveexec_b32;
        s_andn2_b32 s_and_not1_b32;                             s_andn2_b64 s_and_not1_b64;
        s_orn2_b32 s_or_not1_b32;                               s_orn2_b64 s_or_not1_b64;
        s_load_dword s_load_b32;                                s_load_dwordx2 s_load_b64;
        s_load_dwordx4 s_load_b128;                             s_load_dwordx8 s_load_b256;
        s_load_dwordx16 s_load_b512;                            v_ffbh_u32 v_clz_i32_u32;
        v_ffbl_b32 v_ctz_i32_b32;                               v_ffbh_i32 v_cls_i32;
        v_mul_legacy_f32 v_mul_dx9_zero_f32;                    v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32;
        v_cvt_pknorm_i16_f32 v_cvt_pk_norm_i16_f32;             v_cvt_pknorm_u16_f32 v_cvt_pk_norm_u16_f32;
        v_dot2c_f32_f16 v_dot2acc_f32_f16;                      load_ubyte load_u8;
        load_sbyte load_i8;                                     load_ushort load_u16;
        load_sshort load_i16;                                   load_dword load_b32;
        load_dwordx2 load_b64;                                  load_dwordx3 load_b96;
        load_dwordx4 load_b128;                                 store_byte store_b8;
        store_short store_b16;                                  store_dword store_b32;
        store_dwordx2 store_b64;                                store_dwordx3 store_b96;
        store_dwordx4 store_b128;                               atomic_swap atomic_swap_b32;
        atomic_swap_x2 atomic_swap_b64;                         atomic_cmpswap atomic_cmpswap_b32;
        atomic_cmpswap_x2 atomic_cmpswap_b64;                   atomic_add atomic_add_u32;
        atomic_add_x2 atomic_add_u64;                           atomic_sub atomic_sub_u32;
        atomic_sub_x2 atomic_sub_u64;                           atomic_smin atomic_min_i32;
        atomic_smin_x2 atomic_min_i64;                          atomic_umin atomic_min_u32;
        atomic_umin_x2 atomic_min_u64;                          atomic_smax atomic_max_i32;
        atomic_smax_x2 atomic_max_i64;                          atomic_umax atomic_max_u32;
        atomic_umax_x2 atomic_max_u64;                          atomic_and atomic_and_b32;
        atomic_and_x2 atomic_and_b64;                           atomic_or atomic_or_b32;
        atomic_or_x2 atomic_or_b64;                             atomic_xor atomic_xor_b32;
        atomic_xor_x2 atomic_xor_b64;                           atomic_inc atomic_inc_u32;
        atomic_inc_x2 atomic_inc_u64;                           atomic_dec atomic_dec_u32;
        atomic_dec_x2 atomic_dec_u64;                           atomic_min_f32 atomic_min_f32;
        atomic_max_f32 atomic_max_f32;                          ds_read_u8 ds_load_u8;
        ds_read_i8 ds_load_i8;                                  ds_read_u16 ds_load_u16;
        load_short_d16_hi load_d16_hi_b16; ds_read_u16_d16_hi ds_load_u16_d16_hi;
        ds_read_i16 ds_load_i16;                                ds_read_b32 ds_load_b32;
        ds_read_b64 ds_load_b64;                                ds_read_b96 ds_load_b96;
        ds_read_b128 ds_load_b128;                              ds_read2_b32 ds_load_2addr_b32;
        ds_read2st64_b32 ds_load_2addr_stride64_b32;            ds_read2_b64 ds_load_2addr_b64;
        ds_read2st64_b64 ds_load_2addr_stride64_b64;            ds_write_b8 ds_store_b8;
        ds_write_b16 ds_store_b16;                              ds_write_b32 ds_store_b32;
        ds_write_b64 ds_store_b64;                              ds_write_b96 ds_store_b96;
        ds_write_b128 ds_store_b128;                            ds_write2_b32 ds_store_2addr_b32;
        ds_write2st64_b32 ds_store_2addr_stride64_b32;          ds_write2_b64 ds_store_2addr_b64;
        ds_write2st64_b64 ds_store_2addr_stride64_b64;          ds_wrxchg_b32 ds_storexchg_b32;
        ds_wrxchg_b64 ds_storexchg_b64;                         ds_cmpst_b32 ds_cmpstore_b32;
        ds_cmpst_b64 ds_cmpstore_b64;
    }
    GFX12_NAMES {
        s_add_u32 s_add_co_u32;                                 s_sub_u32 s_sub_co_u32;
        s_add_i32 s_add_co_i32;                                 s_sub_i32 s_sub_co_i32;
        s_addc_u32 s_add_co_ci_u32;                             s_subb_u32 s_sub_co_ci_u32;
        s_min_f32 s_min_num_f32;                                s_max_f32 s_max_num_f32;
        s_addk_i32 s_addk_co_i32;                               s_waitcnt_depctr s_wait_alu;
        v_mad_u64_u32 v_mad_co_u64_u32;                         v_mad_i64_i32 v_mad_co_i64_i32;
        v_min_f32 v_min_num_f32;                                v_min_f64 v_min_num_f64;
        v_max_f32 v_max_num_f32;                                v_max_f64 v_max_num_f64;
        v_min3_f32 v_min3_num_f32;                              v_max3_f32 v_max3_num_f32;
        v_med3_f32 v_med3_num_f32;                              v_min_f16 v_min_num_f16;
        v_max_f16 v_max_num_f16;                                v_pk_min_f16 v_pk_min_num_f16;
        v_pk_max_f16 v_pk_max_num_f16;                          atomic_min_f32 atomic_min_num_f32;
        atomic_max_f32 atomic_max_num_f32;                      ds_min_f32 ds_min_num_f32;
        ds_max_f32 ds_max_num_f32;                              ds_min_f64 ds_min_num_f64;
        ds_max_f64 ds_max_num_f64;
    }
};
