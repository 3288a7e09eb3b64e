//! The processors. Each generation is written as its differences from an earlier one.

use xllc_backend::subtarget::Features;

use super::features::*;
use super::{Encoding, Model, Padding, VectorFile, hazards, memory_model};
use crate::instructions::Wait;

const fn changed(base: Features, added: &[Features], removed: &[Features]) -> Features {
    base.with(Features::all_of(added)).without(Features::all_of(removed))
}

#[rustfmt::skip]
const SOUTHERN_ISLANDS: Features = Features::all_of(&[
    PLAIN_SHIFTS, LEGACY_APPROXIMATIONS, MOVE_RELATIVE, BOUNDS_BEFORE_OFFSET, LDS_LIMIT_IN_M0, NARROW_TRIGONOMETRY,
    FRACTION_OF_INFINITY_BUG, DIV_SCALE_BUG, LATE_STORE_DATA, MAD_F32, SHORT_LEGACY_PRODUCT, IEEE_MODE, INVALIDATE_L1,
]);

#[rustfmt::skip]
const GFX9: Features = Features::all_of(&[
    ADD_WITHOUT_CARRY, FUSED_INTEGER, MAD_64, SCALAR_MUL_HIGH, SCALAR_COMPARE_64, REVERSED_SHIFTS_64, BYTE_PERMUTE, SWAP,
    HALF, DOUBLE_ROUNDING, INDEX_MODE, DPP, DPP_ACROSS_ROWS, SDWA, INLINE_INVERSE_TAU, FAST_FMA, FLAT, GLOBAL,
    THREE_WORDS, UNALIGNED_GLOBAL, WIDE_LDS, LDS_FLOAT_ADD, LDS_PERMUTE, PARTIAL_INVALIDATE, XNACK_SUPPORT, MAD_F32,
    SHORT_LEGACY_PRODUCT, IEEE_MODE, INVALIDATE_L1, LOAD_TO_LDS,
]);

#[rustfmt::skip]
const CDNA2: Features = changed(GFX9, &[
    SRAMECC_SUPPORT, FMAC, SHORT_DOT, DPP_SHARE, MFMA, CDNA2_MATRICES, PACKED_IDS, PRELOAD, INVALIDATE_L2,
    PATIENT_BARRIER, FLOAT_ATOMICS, FLUSHING_ATOMICS, PACKED_ATOMICS, DOUBLE_EXTREME_ATOMICS, SHIFT_COUNT_BUG,
], &[SHORT_LEGACY_PRODUCT]);

#[rustfmt::skip]
const CDNA3: Features = changed(CDNA2, &[
    FMA_LITERAL, VECTOR_64, FP8, CDNA3_MATRICES, XF32, ARCHITECTED_SCRATCH, SCOPE_BITS, LDS_LOAD_OPCODES,
    FLAT_FLOAT_ATOMICS, FLAT_PACKED_ATOMICS, DEVICE_WIDE_ATOMICS,
], &[MAD_F32, CDNA2_MATRICES, INVALIDATE_L1, INVALIDATE_L2, FLUSHING_ATOMICS, SHIFT_COUNT_BUG]);

#[rustfmt::skip]
const RDNA2: Features = changed(GFX9, &[
    MOVE_RELATIVE, FMAC, FMA_LITERAL, SHORT_DOT, DPP_SHARE, DPP_FLIP, LONG_LITERALS, GFX10_NAMES, FLAT_SCRATCH_BY_SETREG,
    WORK_GROUP_PROCESSORS, PATIENT_BARRIER, DOUBLE_EXTREME_ATOMICS,
], &[INDEX_MODE, DPP_ACROSS_ROWS, XNACK_SUPPORT, MAD_F32, INVALIDATE_L1]);

#[rustfmt::skip]
const RDNA3: Features = changed(RDNA2, &[
    BRAIN_DOT, NAMED_HALVES, GFX11_NAMES, ARCHITECTED_SCRATCH, PACKED_IDS, NEW_VALUE_FIRST, FLOAT_ATOMICS,
    FLAT_FLOAT_ATOMICS, MAD_OVERLAP_BUG, SCRATCH_CARRY_BUG, TRANSCENDENTAL_INTERLOCK, STORE_CLAUSES,
], &[SDWA, FLAT_SCRATCH_BY_SETREG, LOAD_TO_LDS, DOUBLE_EXTREME_ATOMICS]);

const RDNA3_5: Features = changed(RDNA3, &[SCALAR_FLOAT], &[TRANSCENDENTAL_INTERLOCK]);

#[rustfmt::skip]
const RDNA4: Features = changed(RDNA3_5, &[
    FP8, GFX12_NAMES, IDS_IN_TRAP_REGISTERS, SCOPE_FIELD, PACKED_ATOMICS, FLAT_PACKED_ATOMICS, DEVICE_WIDE_ATOMICS,
    UNORDERED_LOAD_RESULTS, SHORT_PROGRAM_COUNTER, SGPR_INTERLOCK,
], &[SHORT_DOT, IEEE_MODE, MAD_OVERLAP_BUG, SCRATCH_CARRY_BUG]);

const NOP: u32 = 0xbf80_0000;
const CODE_END: u32 = 0xbf9f_0000;

const GFX600: Model = Model {
    names: &["gfx600", "tahiti"],
    features: SOUTHERN_ISLANDS.with(FAST_FMA),
    encoding: Encoding::Si,
    version: [6, 0, 0],
    elf_number: 0x20,
    lanes: 64,
    vectors: VectorFile { registers: 256, counted_in: 4, granted_in: 4, most_waves: 10 },
    lds_bytes: 32 << 10,
    lds_granule: 256,
    shared_lds_bytes: 64 << 10,
    sgpr_file: 512,
    sgpr_granule: 8,
    counters: Wait([15, 7, 15, 0, 0]),
    scalar_offset_unit: 4,
    scalar_offset_bits: 8,
    global_offset_bits: 13,
    buffer_offset_bits: 12,
    scratch_format: 0xe8_f000,
    most_prefetched: 0,
    memory: &memory_model::GCN,
    hazards: hazards::SI,
    padding: None,
};

const GFX900: Model = Model {
    names: &["gfx900"],
    features: GFX9,
    encoding: Encoding::Gfx9,
    version: [9, 0, 0],
    elf_number: 0x2c,
    lds_bytes: 64 << 10,
    lds_granule: 512,
    sgpr_file: 800,
    sgpr_granule: 1,
    counters: Wait([63, 7, 15, 0, 0]),
    scalar_offset_unit: 1,
    scalar_offset_bits: 20,
    scratch_format: 0xe0_0000,
    hazards: hazards::GFX9,
    ..GFX600
};

const GFX90A: Model = Model {
    names: &["gfx90a"],
    features: CDNA2,
    version: [9, 0, 10],
    elf_number: 0x3f,
    vectors: VectorFile { registers: 512, counted_in: 8, granted_in: 8, most_waves: 8 },
    memory: &memory_model::CDNA2,
    hazards: hazards::CDNA2,
    padding: Some(Padding { align: 64, words: 256, word: NOP }),
    ..GFX900
};

const GFX942: Model = Model {
    names: &["gfx942"],
    features: CDNA3,
    version: [9, 4, 2],
    elf_number: 0x4c,
    memory: &memory_model::CDNA3,
    hazards: hazards::CDNA3,
    ..GFX90A
};

const GFX950: Model = Model {
    names: &["gfx950"],
    features: changed(CDNA3, &[CDNA4_INSTRUCTIONS, BRAIN_DOT], &[XF32]),
    version: [9, 5, 0],
    elf_number: 0x4f,
    lds_bytes: 160 << 10,
    lds_granule: 1280,
    shared_lds_bytes: 160 << 10,
    hazards: hazards::CDNA4,
    ..GFX942
};

const SMALL_FILE: VectorFile = VectorFile { registers: 1024, counted_in: 8, granted_in: 16, most_waves: 16 };

const GFX1030: Model = Model {
    names: &["gfx1030"],
    features: RDNA2,
    encoding: Encoding::Gfx10,
    version: [10, 3, 0],
    elf_number: 0x36,
    lanes: 32,
    vectors: SMALL_FILE,
    shared_lds_bytes: 128 << 10,
    sgpr_file: 16 * 128,
    counters: Wait([63, 7, 63, 63, 0]),
    global_offset_bits: 12,
    scratch_format: 0x31c1_6000,
    memory: &memory_model::RDNA2,
    hazards: &[],
    padding: Some(Padding { align: 64, words: 48, word: CODE_END }),
    ..GFX900
};

const GFX1100: Model = Model {
    names: &["gfx1100"],
    features: RDNA3.with(FEW_SGPRS_BUG),
    encoding: Encoding::Gfx11,
    version: [11, 0, 0],
    elf_number: 0x41,
    vectors: VectorFile { registers: 1536, granted_in: 24, ..SMALL_FILE },
    global_offset_bits: 13,
    most_prefetched: 63,
    memory: &memory_model::RDNA3,
    padding: Some(Padding { align: 128, words: 96, word: CODE_END }),
    ..GFX1030
};

const GFX1201: Model = Model {
    names: &["gfx1201"],
    features: RDNA4,
    encoding: Encoding::Gfx12,
    version: [12, 0, 1],
    elf_number: 0x4e,
    counters: Wait([63, 0, 63, 63, 31]),
    scalar_offset_bits: 23,
    global_offset_bits: 24,
    buffer_offset_bits: 23,
    most_prefetched: 255,
    memory: &memory_model::RDNA4,
    ..GFX1100
};

#[rustfmt::skip]
pub static MODELS: [Model; 22] = [
    GFX600,
    Model { names: &["gfx601", "pitcairn", "verde"], features: SOUTHERN_ISLANDS, version: [6, 0, 1], elf_number: 0x21, ..GFX600 },
    GFX900,
    Model { names: &["gfx906"], features: GFX9.with(SRAMECC_SUPPORT).with(FMAC), version: [9, 0, 6], elf_number: 0x2f, ..GFX900 },
    GFX90A,
    GFX942,
    GFX950,
    GFX1030,
    Model { names: &["gfx1031"], version: [10, 3, 1], elf_number: 0x37, ..GFX1030 },
    Model { names: &["gfx1032"], version: [10, 3, 2], elf_number: 0x38, ..GFX1030 },
    Model { names: &["gfx1033"], version: [10, 3, 3], elf_number: 0x39, ..GFX1030 },
    Model { names: &["gfx1034"], version: [10, 3, 4], elf_number: 0x3e, ..GFX1030 },
    Model { names: &["gfx1035"], version: [10, 3, 5], elf_number: 0x3d, ..GFX1030 },
    Model { names: &["gfx1036"], version: [10, 3, 6], elf_number: 0x45, ..GFX1030 },
    GFX1100,
    Model { names: &["gfx1101"], version: [11, 0, 1], elf_number: 0x46, features: RDNA3, ..GFX1100 },
    Model { names: &["gfx1102"], version: [11, 0, 2], elf_number: 0x47, vectors: SMALL_FILE, ..GFX1100 },
    Model { names: &["gfx1103"], version: [11, 0, 3], elf_number: 0x44, features: RDNA3, vectors: SMALL_FILE, ..GFX1100 },
    Model { names: &["gfx1150"], version: [11, 5, 0], elf_number: 0x43, features: RDNA3_5, vectors: SMALL_FILE, ..GFX1100 },
    Model { names: &["gfx1151"], version: [11, 5, 1], elf_number: 0x4a, features: RDNA3_5, ..GFX1100 },
    Model { names: &["gfx1200"], version: [12, 0, 0], elf_number: 0x48, ..GFX1201 },
    GFX1201,
];
