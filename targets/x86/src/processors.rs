//! The processors and their features.

use xllc_backend::features;
use xllc_backend::subtarget::{Features, ProcessorTable, Scope, Unsupported, processor};

features! {
    X87 "x87";
    SSE "sse";
    SSE2 "sse2": SSE;
    SSE3 "sse3": SSE2;
    SSSE3 "ssse3": SSE3;
    SSE4_1 "sse4.1": SSSE3;
    SSE4_2 "sse4.2": SSE4_1;
    SSE4A "sse4a": SSE3;
    AVX "avx": SSE4_2;
    AVX2 "avx2": AVX;
    FMA "fma": AVX;
    F16C "f16c": AVX;
    AVX512F "avx512f": AVX2 FMA F16C;
    AES "aes": SSE2;
    PCLMUL "pclmul": SSE2;
    SHA "sha": SSE2;
    POPCNT "popcnt";
    LZCNT "lzcnt";
    BMI "bmi";
    BMI2 "bmi2";
    MOVBE "movbe";
    ADX "adx";
    CX16 "cx16";
    CRC32 "crc32";
    VAES "vaes": AVX2 AES;
    VPCLMULQDQ "vpclmulqdq": AVX PCLMUL;
    BEYOND_SSE2 "gfni" | "kl" | "widekl": SSE2;
    BEYOND_AVX "fma4" | "xop" | "sm3": AVX;
    BEYOND_AVX2 "avxifma" | "avxneconvert" | "avxvnni" | "avxvnniint16" | "avxvnniint8" | "sha512" | "sm4": AVX2;
    BEYOND_AVX512F "avx512bf16" | "avx512bitalg" | "avx512bw" | "avx512cd" | "avx512dq" | "avx512fp16"
        | "avx512ifma" | "avx512vbmi" | "avx512vbmi2" | "avx512vl" | "avx512vnni" | "avx512vp2intersect"
        | "avx512vpopcntdq" | "avx10.1" | "avx10.1-256" | "avx10.1-512" | "avx10.2" | "avx10.2-256"
        | "avx10.2-512": AVX512F;

    SOFT_FLOAT "soft-float";
    MODE_16 "16bit-mode";
    MODE_32 "32bit-mode";
    X32 "x32";
    TAGGED_GLOBALS "tagged-globals";
    RETPOLINE_BRANCHES "retpoline-indirect-branches";
    RETPOLINE_CALLS "retpoline-indirect-calls";
    RETPOLINE "retpoline": RETPOLINE_BRANCHES RETPOLINE_CALLS;
    RETPOLINE_THUNK "retpoline-external-thunk": RETPOLINE_CALLS;
    HARDEN_JUMPS "harden-sls-ijmp";
    HARDEN_RETURNS "harden-sls-ret";
    LVI_CFI "lvi-cfi";
    LVI_LOADS "lvi-load-hardening";
    SESES "seses": LVI_CFI;
}

const V1: Features = Features::all_of(&[X87, SSE2]);
const V2: Features = Features::all_of(&[V1, SSE4_2, CRC32, POPCNT, CX16]);
const V3: Features = Features::all_of(&[V2, AVX2, FMA, F16C, BMI, BMI2, LZCNT, MOVBE]);
const SKYLAKE: Features = Features::all_of(&[V3, PCLMUL, ADX, AES]);
const K10: Features = Features::all_of(&[V1, SSE4A, POPCNT, LZCNT, CX16]);
const BULLDOZER: Features = Features::all_of(&[K10, AVX, CRC32, AES, PCLMUL]);

const SPECULATION: Features = Features::all_of(&[
    RETPOLINE_BRANCHES,
    RETPOLINE_CALLS,
    HARDEN_JUMPS,
    HARDEN_RETURNS,
    LVI_CFI,
    LVI_LOADS,
]);

#[rustfmt::skip]
pub static TABLE: ProcessorTable = ProcessorTable {
    features: FEATURES,
    processors: &[
        processor(&["generic", "x86-64", "k8", "opteron", "athlon64", "athlon-fx", "native"], &[V1]),
        processor(&["x86-64-v2", "nehalem", "corei7"], &[V2]),
        processor(&["x86-64-v3"], &[V3]),
        processor(&["x86-64-v4"], &[V3, AVX512F]),
        processor(&["k8-sse3", "opteron-sse3", "athlon64-sse3"], &[V1, SSE3]),
        processor(&["nocona"], &[V1, SSE3, CX16]),
        processor(&["core2"], &[V1, SSSE3, CX16]),
        processor(&["penryn"], &[V1, SSE4_1, CX16]),
        processor(&["bonnell", "atom"], &[V1, SSSE3, CX16, MOVBE]),
        processor(&["silvermont", "slm"], &[V2, MOVBE, PCLMUL]),
        processor(&["goldmont", "goldmont-plus", "tremont"], &[V2, MOVBE, PCLMUL, AES, SHA]),
        processor(&["westmere"], &[V2, PCLMUL]),
        processor(&["sandybridge", "corei7-avx"], &[V2, PCLMUL, AVX]),
        processor(&["ivybridge", "core-avx-i"], &[V2, PCLMUL, F16C]),
        processor(&["haswell", "core-avx2"], &[V3, PCLMUL]),
        processor(&["broadwell"], &[V3, PCLMUL, ADX]),
        processor(&["skylake"], &[SKYLAKE]),
        processor(&["skylake-avx512", "skx", "cascadelake", "cooperlake", "knl", "knm"], &[SKYLAKE, AVX512F]),
        processor(&[
            "alderlake", "raptorlake", "meteorlake", "arrowlake", "arrowlake-s", "lunarlake", "pantherlake",
            "wildcatlake", "gracemont", "sierraforest", "grandridge", "clearwaterforest",
        ], &[SKYLAKE, SHA, VAES, VPCLMULQDQ]),
        processor(&[
            "icelake-client", "icelake-server", "rocketlake", "tigerlake", "sapphirerapids",
            "emeraldrapids", "graniterapids", "graniterapids-d", "diamondrapids", "novalake",
        ], &[SKYLAKE, SHA, VAES, VPCLMULQDQ, AVX512F]),
        processor(&["cannonlake"], &[SKYLAKE, SHA, AVX512F]),
        processor(&["amdfam10", "barcelona"], &[K10]),
        processor(&["btver1"], &[K10, SSSE3]),
        processor(&["btver2"], &[BULLDOZER, F16C, BMI, MOVBE]),
        processor(&["bdver1"], &[BULLDOZER]),
        processor(&["bdver2", "bdver3"], &[BULLDOZER, F16C, FMA, BMI]),
        processor(&["bdver4"], &[BULLDOZER, V3]),
        processor(&["znver1", "znver2"], &[SKYLAKE, SSE4A, SHA]),
        processor(&["znver3"], &[SKYLAKE, SSE4A, SHA, VAES, VPCLMULQDQ]),
        processor(&["znver4", "znver5"], &[SKYLAKE, SSE4A, SHA, VAES, VPCLMULQDQ, AVX512F]),
    ],
    unsupported: &[
        Unsupported::With(Features::all_of(&[MODE_16, MODE_32, X32]), "code and pointers have 64 bits"),
        Unsupported::With(TAGGED_GLOBALS, "the addresses of globals carry no tags"),
        Unsupported::With(SPECULATION, "code is not hardened against speculation"),
    ],
    harmless: "64bit 64bit-mode allow-light-256-bit amx-avx512 amx-bf16 amx-complex amx-fp16 amx-fp8 amx-int8 \
        amx-movrs amx-tf32 amx-tile branch-hint branchfusion ccmp cf cldemote clflushopt clwb clzero cmov cmpccxadd \
        cx8 egpr enqcmd ermsb evex512 false-deps-getmant false-deps-lzcnt-tzcnt false-deps-mulc \
        false-deps-mullq false-deps-perm false-deps-popcnt false-deps-range fast-11bytenop fast-15bytenop \
        fast-7bytenop fast-bextr fast-dpwssd fast-gather fast-hops fast-imm16 fast-lzcnt fast-movbe \
        fast-scalar-fsqrt fast-scalar-shift-masks fast-shld-rotate fast-variable-crosslane-shuffle \
        fast-variable-perlane-shuffle fast-vector-fsqrt fast-vector-shift-masks faster-shift-than-shuffle fsgsbase \
        fsrm fxsr hreset idivl-to-divb idivq-to-divl inline-asm-use-gpr32 invpcid lea-sp lea-uses-ag lwp macrofusion \
        mmx movdir64b movdiri movrs mwaitx ndd nf no-bypass-delay no-bypass-delay-blend no-bypass-delay-mov \
        no-bypass-delay-shuffle nopl pad-short-functions pconfig pku ppx prefer-128-bit prefer-256-bit \
        prefer-legacy-setcc prefer-mask-registers prefer-movmsk-over-vtest prefer-no-gather prefer-no-scatter \
        prefetchi prfchw ptwrite push2pop2 raoint rdpid rdpru rdrnd rdseed rtm sahf sbb-dep-breaking serialize sgx \
        shstk slow-3ops-lea slow-incdec slow-lea slow-pmaddwd slow-pmulld slow-pmullq slow-shld slow-two-mem-ops \
        slow-unaligned-mem-16 slow-unaligned-mem-32 sse-unaligned-mem tbm tsxldtrk tuning-fast-imm-vector-shift \
        uintr use-glm-div-sqrt-costs use-slm-arith-costs usermsr vzeroupper waitpkg wbnoinvd xsave xsavec xsaveopt \
        xsaves zu",
    scope: Scope::Function,
};

/// What `-mcpu=native` adds to the baseline.
#[cfg(target_arch = "x86_64")]
pub fn host_features() -> Vec<&'static str> {
    macro_rules! detected {
        ($($name:tt $(= $own:literal)?),*) => {
            [$(std::arch::is_x86_feature_detected!($name).then_some(*[$name $(, $own)?].last().expect("a name"))),*]
        };
    }
    let found = detected!(
        "sse3",
        "ssse3",
        "sse4.1",
        "sse4.2",
        "sse4.2" = "crc32",
        "avx",
        "avx2",
        "fma",
        "f16c",
        "avx512f",
        "aes",
        "pclmulqdq" = "pclmul",
        "sha",
        "vaes",
        "vpclmulqdq",
        "popcnt",
        "lzcnt",
        "bmi1" = "bmi",
        "bmi2",
        "movbe",
        "adx",
        "cmpxchg16b" = "cx16"
    );
    found.into_iter().flatten().collect()
}

#[cfg(not(target_arch = "x86_64"))]
pub fn host_features() -> Vec<&'static str> {
    Vec::new()
}
