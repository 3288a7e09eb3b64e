//! The processors and their features.

use xllc_backend::subtarget::{Features, Processor, ProcessorTable, Scope, Unsupported};
use xllc_backend::{features, hardware};

features! {
    XNACK "xnack";
    SRAMECC "sramecc";
    WAVE32 "wavefrontsize32" | "wavefrontsize16";
    PRECISE_MEMORY "precise-memory";
    FLAT_SCRATCH "enable-flat-scratch";
}

hardware! {
    // Instructions.
    ADD_WITHOUT_CARRY;
    /// `v_add3_u32`, `v_lshl_or_b32` and their like.
    FUSED_INTEGER;
    MAD_64;
    SCALAR_MUL_HIGH;
    SCALAR_COMPARE_64;
    /// Vector shifts whose count comes second. Their successors take it first.
    PLAIN_SHIFTS;
    REVERSED_SHIFTS_64;
    BYTE_PERMUTE;
    SWAP;
    /// Arithmetic on `half`, and with it a convention that packs 16-bit lanes.
    HALF;
    DOUBLE_ROUNDING;
    /// The `_clamp` and `_legacy` forms of the approximations.
    LEGACY_APPROXIMATIONS;
    /// A register is indexed by `v_movrel`, or else by `s_set_gpr_idx_on`.
    MOVE_RELATIVE;
    INDEX_MODE;
    DPP;
    REAL_TIME;
    INLINE_INVERSE_TAU;
    FAST_FMA;

    // Memory.
    FLAT;
    /// `global_` instructions. Without them, a buffer access takes a 64-bit address.
    GLOBAL;
    THREE_WORDS;
    UNALIGNED_GLOBAL;
    /// Accesses of 12 and 16 bytes to LDS.
    WIDE_LDS;
    LDS_FLOAT_ADD;
    LDS_PERMUTE;
    SCALAR_WRITE_BACK;
    /// `buffer_wbinvl1_vol`, which spares what cannot have changed.
    PARTIAL_INVALIDATE;
    XNACK_SUPPORT;
    SRAMECC_SUPPORT;

    // What code must work round.
    /// The bounds of LDS and scratch are checked before an access's constant is added.
    BOUNDS_BEFORE_OFFSET;
    LDS_LIMIT_IN_M0;
    /// `v_sin` and `v_cos` take only a few turns.
    NARROW_TRIGONOMETRY;
    /// `v_frexp_mant` of an infinity is NaN.
    FRACTION_OF_INFINITY_BUG;
    /// The flag of `v_div_scale_f64` cannot be trusted.
    DIV_SCALE_BUG;
    /// A scalar, or a vector, memory instruction must not read an SGPR that the vector unit has just written.
    SCALAR_ADDRESS_HAZARD;
    VECTOR_ADDRESS_HAZARD;
    /// `expcnt` counts a store until it has read its data.
    LATE_STORE_DATA;
}

#[rustfmt::skip]
const SOUTHERN_ISLANDS: Features = Features::all_of(&[
    PLAIN_SHIFTS, LEGACY_APPROXIMATIONS, MOVE_RELATIVE, BOUNDS_BEFORE_OFFSET, LDS_LIMIT_IN_M0, NARROW_TRIGONOMETRY,
    FRACTION_OF_INFINITY_BUG, DIV_SCALE_BUG, SCALAR_ADDRESS_HAZARD, LATE_STORE_DATA,
]);

#[rustfmt::skip]
const GFX9: Features = Features::all_of(&[
    ADD_WITHOUT_CARRY, FUSED_INTEGER, MAD_64, SCALAR_MUL_HIGH, SCALAR_COMPARE_64, REVERSED_SHIFTS_64, BYTE_PERMUTE, SWAP,
    HALF, DOUBLE_ROUNDING, INDEX_MODE, DPP, REAL_TIME, INLINE_INVERSE_TAU, FAST_FMA, FLAT, GLOBAL, THREE_WORDS,
    UNALIGNED_GLOBAL, WIDE_LDS, LDS_FLOAT_ADD, LDS_PERMUTE, SCALAR_WRITE_BACK, PARTIAL_INVALIDATE, XNACK_SUPPORT,
    VECTOR_ADDRESS_HAZARD,
]);

/// How instructions are spelled and laid out: a column of the instruction table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Si,
    Gfx9,
}

/// A processor's features and numbers.
#[derive(Debug)]
pub struct Model {
    /// The first is the one in a target id.
    pub names: &'static [&'static str],
    pub features: Features,
    pub encoding: Encoding,
    /// Major, minor and stepping.
    pub version: [u8; 3],
    /// Its number in the ELF header's flags.
    pub elf_number: u32,
    /// The most that a work-group may have, and the unit in which it is granted.
    pub lds_bytes: u64,
    pub lds_granule: u32,
    /// The SGPRs of a SIMD, and the unit in which they are granted.
    pub sgpr_file: u32,
    pub sgpr_granule: u32,
    /// The greatest count of vector memory operations that an `s_waitcnt` holds.
    pub most_vm_count: u8,
    /// A scalar load's constant counts units of so many bytes, and has so many bits.
    pub scalar_offset_unit: i64,
    pub scalar_offset_bits: u32,
    /// The last word of the descriptor of scratch memory.
    pub scratch_format: i64,
}

const GFX600: Model = Model {
    names: &["gfx600", "tahiti"],
    features: SOUTHERN_ISLANDS.with(FAST_FMA),
    encoding: Encoding::Si,
    version: [6, 0, 0],
    elf_number: 0x20,
    lds_bytes: 32 << 10,
    lds_granule: 256,
    sgpr_file: 512,
    sgpr_granule: 8,
    most_vm_count: 15,
    scalar_offset_unit: 4,
    scalar_offset_bits: 8,
    scratch_format: 0xe8_f000,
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
    most_vm_count: 63,
    scalar_offset_unit: 1,
    scalar_offset_bits: 20,
    scratch_format: 0xe0_0000,
};

#[rustfmt::skip]
pub static MODELS: [Model; 4] = [
    GFX600,
    Model { names: &["gfx601", "pitcairn", "verde"], features: SOUTHERN_ISLANDS, version: [6, 0, 1], elf_number: 0x21, ..GFX600 },
    GFX900,
    Model { names: &["gfx906"], features: GFX9.with(SRAMECC_SUPPORT), version: [9, 0, 6], elf_number: 0x2f, ..GFX900 },
];

impl Model {
    /// `name` is one of the table's.
    pub fn named(name: &str) -> &'static Self {
        MODELS.iter().find(|model| model.names.contains(&name)).expect("a processor of the table")
    }

    const fn processor(&self) -> Processor {
        Processor { names: self.names, features: self.features }
    }
}

pub static TABLE: ProcessorTable = ProcessorTable {
    features: FEATURES,
    processors: &[MODELS[0].processor(), MODELS[1].processor(), MODELS[2].processor(), MODELS[3].processor()],
    unsupported: &[
        Unsupported::With(WAVE32, "waves have 64 lanes"),
        Unsupported::With(PRECISE_MEMORY, "a wave does not wait after each access"),
        Unsupported::With(FLAT_SCRATCH, "the stack is reached through a buffer"),
    ],
    harmless: "1024-addressable-vgprs 16-bit-insts 45-bit-num-records-buffer-resource 64-bit-literals DumpCode a16 \
        add-min-max-insts add-no-carry-insts add-sub-u64-insts addressablelocalmemorysize163840 \
        addressablelocalmemorysize32768 addressablelocalmemorysize327680 addressablelocalmemorysize65536 \
        agent-scope-fine-grained-remote-memory-atomics allocate1_5xvgprs aperture-regs architected-flat-scratch \
        architected-sgprs ashr-pk-insts assembler-permissive-wavesize atomic-buffer-global-pk-add-f16-insts \
        atomic-buffer-global-pk-add-f16-no-rtn-insts atomic-buffer-pk-add-bf16-inst atomic-csub-no-rtn-insts \
        atomic-ds-pk-add-16-insts atomic-fadd-no-rtn-insts atomic-fadd-rtn-insts atomic-flat-pk-add-16-insts \
        atomic-fmin-fmax-flat-f32 atomic-fmin-fmax-flat-f64 atomic-fmin-fmax-global-f32 \
        atomic-fmin-fmax-global-f64 atomic-global-pk-add-bf16-inst auto-waitcnt-before-barrier back-off-barrier \
        bf16-cvt-insts bf16-pk-insts bf16-trans-insts bf8-cvt-scale-insts bitop3-insts block-vgpr-csr \
        bvh-dual-bvh-8-insts ci-insts clusters cube-insts cumode cvt-fp8-vop1-bug cvt-norm-insts \
        cvt-pk-f16-f32-inst cvt-pknorm-vop2-insts cvt-pknorm-vop3-insts d16-write-vgpr32 \
        default-component-broadcast default-component-zero dl-insts dot1-insts dot10-insts dot11-insts \
        dot12-insts dot13-insts dot2-insts dot3-insts dot4-insts dot5-insts dot6-insts dot7-insts dot8-insts \
        dot9-insts dpp dpp-64bit dpp-src1-sgpr dpp8 ds-src2-insts dumpcode emulated-system-scope-atomics \
        enable-ds128 enable-prt-strict-null extended-image-insts f16bf16-to-fp6bf6-cvt-scale-insts \
        f32-to-f16bf16-cvt-sr-insts fast-denormal-f32 fast-fmaf flat-address-space flat-atomic-fadd-f32-inst \
        flat-buffer-global-fadd-f64-inst flat-for-global flat-global-insts flat-gvs-mode flat-inst-offsets \
        flat-scratch-insts flat-segment-offset-bug fma-mix-bf16-insts fma-mix-insts fmacf64-inst fmaf \
        fp4-cvt-scale-insts fp64 fp6bf6-cvt-scale-insts fp8-conversion-insts fp8-cvt-scale-insts fp8-insts \
        fp8e5m3-insts full-rate-64-ops g16 gcn3-encoding gds get-wave-id-inst gfx10 gfx10-3-insts gfx10-insts \
        gfx10_a-encoding gfx10_b-encoding gfx11 gfx11-insts gfx12 gfx12-insts gfx1250-insts gfx7-gfx8-gfx9-insts \
        gfx8-insts gfx9 gfx9-insts gfx90a-insts gfx940-insts gfx950-insts globally-addressable-scratch gws \
        half-rate-64-ops ieee-minimum-maximum-insts image-gather4-d16-bug image-insts image-store-d16-bug \
        inst-fwd-prefetch-bug int-clamp-insts inv-2pi-inline-imm kernarg-preload lds-barrier-arrive-atomic \
        lds-branch-vmem-war-hazard lds-misaligned-bug ldsbankcount16 ldsbankcount32 lerp-inst load-store-opt \
        lshl-add-u64-inst mad-intra-fwd-bug mad-mac-f32-insts mad-mix-insts mad-u32-inst mai-insts \
        max-hard-clause-length-32 max-hard-clause-length-63 max-private-element-size-16 \
        max-private-element-size-4 max-private-element-size-8 mcast-load-insts \
        memory-atomic-fadd-f32-denormal-support mfma-inline-literal-bug mimg-r128 min3-max3-pkf16 \
        minimum3-maximum3-f16 minimum3-maximum3-f32 minimum3-maximum3-pkf16 movrel msaa-load-dst-sel-bug \
        negative-scratch-offset-bug negative-unaligned-scratch-offset-bug no-data-dep-hazard no-sdst-cmpx \
        nsa-clause-bug nsa-encoding nsa-to-vmem-bug offset-3f-bug packed-fp32-ops packed-tid \
        partial-nsa-encoding permlane16-swap permlane32-swap pk-add-min-max-insts pk-fmac-f16-inst \
        point-sample-accel priv-enabled-trap2-nop-bug prng-inst promote-alloca pseudo-scalar-trans qsad-insts \
        r128-a16 real-true16 relaxed-buffer-oob-mode required-export-priority requires-cov6 restricted-soffset \
        s-memrealtime s-memtime-inst s-wakeup-barrier-inst sad-insts safe-cu-prefetch safe-smem-prefetch \
        salu-float scalar-atomics scalar-dwordx3-loads scalar-flat-scratch-insts scalar-stores sdwa sdwa-mav \
        sdwa-omod sdwa-out-mods-vopc sdwa-scalar sdwa-sdst sea-islands setprio-inc-wg-inst setreg-vgpr-msb-fixup \
        sgpr-init-bug shader-cycles-hi-lo-registers shader-cycles-register si-scheduler \
        smem-to-vector-write-hazard southern-islands sramecc-support tanh-insts tensor-cvt-lut-insts \
        tgsplit transpose-load-f4f6-insts trap-handler trig-reduced-range true16 unaligned-access-mode \
        unaligned-buffer-access unaligned-ds-access unaligned-scratch-access unpacked-d16-vmem \
        unsafe-ds-offset-folding user-sgpr-init16-bug valu-trans-use-hazard vcmpx-exec-war-hazard \
        vcmpx-permlane-hazard vgpr-align2 vgpr-index-mode vmem-pref-insts vmem-to-lds-load-insts \
        vmem-to-scalar-write-hazard vmem-write-vgpr-in-order volcanic-islands vop3-literal vop3p vopd vscnt \
        wait-xcnt waits-before-system-scope-stores wavefrontsize64 xf32-insts xnack-support",
    scope: Scope::Object,
};
