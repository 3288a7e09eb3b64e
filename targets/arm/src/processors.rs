//! The processors and their features.

use xllc_backend::features;
use xllc_backend::subtarget::{Features, ProcessorTable, Scope, Unsupported, processor};

features! {
    FP_REGISTERS "fpregs";
    FP_REGISTERS_64 "fpregs64": FP_REGISTERS;
    FP64 "fp64": FP_REGISTERS_64;
    FP16 "fp16";
    D32 "d32";
    VFP2_SINGLE "vfp2sp": FP_REGISTERS;
    VFP2 "vfp2": VFP2_SINGLE FP64;
    /// With immediates.
    VFP3_LEAST "vfp3d16sp": VFP2_SINGLE;
    VFP3_SINGLE "vfp3sp": VFP3_LEAST D32;
    VFP3_D16 "vfp3d16": VFP3_LEAST VFP2;
    VFP3 "vfp3": VFP3_D16 VFP3_SINGLE;
    /// With fused multiply-add.
    VFP4_LEAST "vfp4d16sp": VFP3_LEAST FP16;
    VFP4_SINGLE "vfp4sp": VFP4_LEAST VFP3_SINGLE;
    VFP4_D16 "vfp4d16": VFP4_LEAST VFP3_D16;
    VFP4 "vfp4": VFP4_D16 VFP4_SINGLE VFP3;
    FP_V8_LEAST "fp-armv8d16sp": VFP4_LEAST;
    FP_V8_SINGLE "fp-armv8sp": FP_V8_LEAST VFP4_SINGLE;
    FP_V8_D16 "fp-armv8d16": FP_V8_LEAST VFP4_D16;
    FP_V8 "fp-armv8": FP_V8_D16 FP_V8_SINGLE VFP4;
    NEON "neon": VFP3;
    BEYOND_NEON "aes" | "sha2" | "crypto" | "dotprod" | "bf16" | "i8mm": NEON;
    DIVIDE "hwdiv-arm";
    THUMB_DIVIDE "hwdiv";
    VIRTUALIZATION "virtualization" | "armv7ve": DIVIDE THUMB_DIVIDE;

    STRICT_ALIGN "strict-align";
    RESERVE_R9 "reserve-r9";
    LONG_CALLS "long-calls";
    TPIDRURW "read-tp-tpidrurw";
    TPIDRURO "read-tp-tpidruro" | "read-tp-hard";
    TPIDRPRW "read-tp-tpidrprw";

    THUMB "thumb-mode";
    /// Where a function's convention does not say, in place of the triple's choice. `-float-abi` sets these.
    FLOATS_IN_CORE "float-abi-soft";
    FLOATS_IN_VFP "float-abi-hard";

    NO_ARM "noarm" | "mclass" | "armv6-m" | "armv6s-m" | "armv7-m" | "armv7e-m" | "armv8-m.base" | "armv8-m.main"
        | "armv8.1-m.main" | "mve" | "mve.fp";
    BIG_ENDIAN "big-endian-instructions";
    SOFT_FLOAT "soft-float";
    EXECUTE_ONLY "execute-only";
    HARDEN_CALLS "harden-sls-blr";
    HARDEN_RETURNS "harden-sls-retbr";
}

pub const NO_SOFT_FLOAT: &str = "soft-float is not supported: ARM code needs VFP with double precision (for its ABI alone, clang has -mfloat-abi=softfp)";

#[rustfmt::skip]
pub static TABLE: ProcessorTable = ProcessorTable {
    features: FEATURES,
    processors: &[
        processor(&["generic", "cortex-a8", "cortex-a9"], &[VFP3]),
        processor(&["cortex-a5"], &[VFP4]),
        processor(&["cortex-a7", "cortex-a12", "cortex-a15", "cortex-a17", "krait", "swift"], &[VFP4, DIVIDE, THUMB_DIVIDE]),
    ],
    unsupported: &[
        Unsupported::With(NO_ARM, "the M profile is not supported"),
        Unsupported::With(SOFT_FLOAT, NO_SOFT_FLOAT),
        Unsupported::Without(Features::all_of(&[FP_REGISTERS, FP64, VFP2]), NO_SOFT_FLOAT),
        Unsupported::With(BIG_ENDIAN, "code is little-endian"),
        Unsupported::With(EXECUTE_ONLY, "ARM code holds its literals and jump tables"),
        Unsupported::With(Features::all_of(&[HARDEN_CALLS, HARDEN_RETURNS]), "code is not hardened against speculation"),
    ],
    harmless: "32bit 8msecext a12 a15 a17 a32 a35 a5 a53 a55 a57 a7 a72 a73 a75 a76 a77 a78c a8 a9 \
        aapcs-frame-chain aclass acquire-release armv4 armv4t armv5t armv5te armv5tej armv6 armv6j armv6k armv6kz \
        armv6t2 armv7-a armv7-r armv7k armv7s armv8-a armv8-r armv8.1-a armv8.2-a armv8.3-a armv8.4-a armv8.5-a \
        armv8.6-a armv8.7-a armv8.8-a armv8.9-a armv9-a armv9.1-a armv9.2-a armv9.3-a armv9.4-a armv9.5-a armv9.6-a \
        armv9.7-a atomics-32 avoid-movs-shop avoid-muls avoid-partial-cpsr branch-align-64 cde cdecp0 cdecp1 cdecp2 \
        cdecp3 cdecp4 cdecp5 cdecp6 cdecp7 cheap-predicable-cpsr clrbhb cortex-a510 cortex-a710 cortex-a78 \
        cortex-a78ae cortex-x1 cortex-x1c crc db dfb disable-postra-scheduler dont-widen-vmovs dsp expand-fp-mlx \
        exynos fix-cmse-cve-2021-35465 fix-cortex-a57-aes-1742098 fp16fml fpao fpregs16 fullfp16 fuse-aes \
        fuse-literals harden-sls-nocomdat iwmmxt iwmmxt2 krait kryo lob loop-align m3 m55 m7 m85 mp \
        muxed-units mve1beat mve2beat mve4beat neon-fpmovs neonfp neoverse-v1 no-branch-predictor \
        no-bti-at-return-twice no-movt no-neg-immediates nonpipelined-vfp pacbti perfmon prefer-ishst prefer-vmovsr \
        prof-unpr r4 r5 r52 r52plus r7 ras rclass ret-addr-stack sb slow-fp-brcc slow-load-D-subreg slow-odd-reg \
        slow-vdup32 slow-vgetlni32 slowfpvfmx slowfpvmlx splat-vfp-neon swift thumb2 trustzone use-mipipeliner \
        use-misched v4t v5t v5te v6 v6k v6m v6t2 v7 v7clrex v8 v8.1a v8.1m.main v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a \
        v8.8a v8.9a v8m v8m.main v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a v9a vldn-align vmlx-forwarding \
        vmlx-hazards wide-stride-vfp xscale zcz",
    scope: Scope::Function,
};
