//! What processors have, and what code must work round.

use xllc_backend::subtarget::{ProcessorTable, Scope, Unsupported};
use xllc_backend::{features, hardware};

use super::MODELS;

features! {
    XNACK "xnack";
    SRAMECC "sramecc";
    WAVE16 "wavefrontsize16";
    WAVE32 "wavefrontsize32";
    WAVE64 "wavefrontsize64";
    CU_MODE "cumode";
    SPLIT_GROUPS "tgsplit";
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
    INLINE_INVERSE_TAU;
    FAST_FMA;
    /// `v_mad_f32`, which rounds twice and flushes, and its short forms.
    MAD_F32;
    /// `v_fmac_f32`, `v_fma_mix_f32` and dot products.
    FMAC;
    FMA_LITERAL;
    SHORT_DOT;
    BRAIN_DOT;
    SHORT_LEGACY_PRODUCT;
    /// `v_mov_b64` and `v_lshl_add_u64`.
    VECTOR_64;
    SCALAR_FLOAT;
    FP8;
    /// A short instruction may take a byte or a half of each source.
    SDWA;
    /// DPP that shifts the whole wave, or hands a lane to the next rows.
    DPP_ACROSS_ROWS;
    /// DPP that gives all of a row one of its lanes, and DPP that flips bits of a lane's number.
    DPP_SHARE;
    DPP_FLIP;
    /// Any vector instruction holds a literal, and reads two scalars.
    LONG_LITERALS;
    /// The top bit of a register's number in a short encoding names a half, where the operand has 16 bits.
    NAMED_HALVES;
    /// CDNA's matrix unit, with its AGPRs, its tuples at even registers and its arithmetic on pairs of floats.
    MFMA;
    /// The matrix instructions that only gfx90a has. It also takes twice as long for the others.
    CDNA2_MATRICES;
    CDNA3_MATRICES;
    XF32;
    CDNA4_INSTRUCTIONS;
    GFX10_NAMES;
    GFX11_NAMES;
    GFX12_NAMES;

    // How a kernel starts.
    /// The hardware gives each wave its stack, which `scratch_` instructions reach.
    ARCHITECTED_SCRATCH;
    /// Without that, whether the base of the stack's flat addresses is a hardware register instead of two SGPRs.
    FLAT_SCRATCH_BY_SETREG;
    /// One VGPR holds a thread's three ids.
    PACKED_IDS;
    /// The work-group's ids stay in the trap handler's registers.
    IDS_IN_TRAP_REGISTERS;
    PRELOAD;
    /// A wave has all SGPRs, and shares its work-group's LDS with two compute units.
    WORK_GROUP_PROCESSORS;
    IEEE_MODE;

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
    /// `buffer_wbinvl1_vol`, which spares what cannot have changed.
    PARTIAL_INVALIDATE;
    /// The cache instructions of the processors up to gfx90a, and gfx90a's own.
    INVALIDATE_L1;
    INVALIDATE_L2;
    /// The cache policy is `sc0`, `sc1` and `nt`.
    SCOPE_BITS;
    /// The cache policy is a scope and a hint.
    SCOPE_FIELD;
    LOAD_TO_LDS;
    /// A global load into LDS has its own opcode, instead of a bit.
    LDS_LOAD_OPCODES;
    /// `ds_cmpstore` takes the new value first.
    NEW_VALUE_FIRST;
    /// An `s_clause` may hold stores.
    STORE_CLAUSES;
    /// A barrier needs no wait for memory before it.
    PATIENT_BARRIER;
    /// Atomic sums of `float` in global memory, and through flat pointers.
    FLOAT_ATOMICS;
    FLAT_FLOAT_ATOMICS;
    /// The same for pairs of halves. The second also has them in LDS, and for `bfloat`.
    PACKED_ATOMICS;
    FLAT_PACKED_ATOMICS;
    DOUBLE_EXTREME_ATOMICS;
    /// Every atomic operation works within the device, wherever its memory lies.
    DEVICE_WIDE_ATOMICS;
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
    /// `expcnt` counts a store until it has read its data.
    LATE_STORE_DATA;
    /// Vector loads are counted in order, but may write their results in another.
    UNORDERED_LOAD_RESULTS;
    /// An atomic sum of `float` flushes denormals.
    FLUSHING_ATOMICS;
    /// A 64-bit shift misreads a count in the last VGPR that the wave has.
    SHIFT_COUNT_BUG;
    /// The result of `v_mad_u64_u32` must overlap no source.
    MAD_OVERLAP_BUG;
    /// At least 16 SGPRs must be filled at the start.
    FEW_SGPRS_BUG;
    /// A `scratch_` access with two registers goes wrong if the low two bits of its address carry.
    SCRATCH_CARRY_BUG;
    /// `s_getpc` leaves the top 16 bits zero.
    SHORT_PROGRAM_COUNTER;
    /// A transcendental's result is not waited for.
    TRANSCENDENTAL_INTERLOCK;
    /// Nor is a write to an SGPR that the vector unit has ever read.
    SGPR_INTERLOCK;
}

pub static TABLE: ProcessorTable = ProcessorTable {
    features: FEATURES,
    processors: &xllc_backend::table_of!(MODELS.len(), |index| MODELS[index].processor()),
    unsupported: &[
        Unsupported::With(WAVE16, "waves have 32 or 64 lanes"),
        Unsupported::With(SPLIT_GROUPS, "a work-group's waves share one compute unit"),
        Unsupported::With(PRECISE_MEMORY, "a wave does not wait after each access"),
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
        bvh-dual-bvh-8-insts ci-insts clusters cube-insts cvt-fp8-vop1-bug cvt-norm-insts \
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
        transpose-load-f4f6-insts trap-handler trig-reduced-range true16 unaligned-access-mode \
        unaligned-buffer-access unaligned-ds-access unaligned-scratch-access unpacked-d16-vmem \
        unsafe-ds-offset-folding user-sgpr-init16-bug valu-trans-use-hazard vcmpx-exec-war-hazard \
        vcmpx-permlane-hazard vgpr-align2 vgpr-index-mode vmem-pref-insts vmem-to-lds-load-insts \
        vmem-to-scalar-write-hazard vmem-write-vgpr-in-order volcanic-islands vop3-literal vop3p vopd vscnt \
        wait-xcnt waits-before-system-scope-stores xf32-insts xnack-support",
    scope: Scope::Object,
};
