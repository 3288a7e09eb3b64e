//! The GPUs, and what each can do from which version of PTX on. Versions count in tenths.

use xllc_backend::hardware;
use xllc_backend::subtarget::{Features, Processor, ProcessorTable};

// Each stands for the instructions that came with that GPU. Later ones have them too, up to `SM_100`; the
// others belong to the variants `a` and `f` that list them.
hardware! {
    SM_52;
    SM_53;
    SM_60;
    SM_61;
    SM_62;
    SM_70;
    SM_72;
    SM_75;
    SM_80;
    SM_86;
    SM_87;
    SM_89;
    SM_90;
    SM_100;
    SM_90A;
    REGISTER_BUDGETS;
    SMALL_FLOATS;
    TCGEN05;
    TCGEN05_A;
    REDUCING_LOADS;
    SM_100F;
    SM_100A;
}

pub const ANY_GPU: Features = Features::NONE;

#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    pub name: &'static str,
    /// A tenth of `__CUDA_ARCH`.
    pub number: u8,
    /// The first version that knows it.
    pub ptx: u8,
    pub features: Features,
}

impl Gpu {
    const fn successor(self, name: &'static str, number: u8, ptx: u8, added: Features) -> Self {
        Self { name, number, ptx, features: self.features.with(added) }
    }
}

/// The first is the default.
#[rustfmt::skip]
pub static GPUS: [Gpu; 34] = {
    let sm_50 = Gpu { name: "sm_50", number: 50, ptx: 40, features: ANY_GPU };
    let sm_52 = sm_50.successor("sm_52", 52, 41, SM_52);
    let sm_53 = sm_52.successor("sm_53", 53, 42, SM_53);
    let sm_60 = sm_53.successor("sm_60", 60, 50, SM_60);
    let sm_61 = sm_60.successor("sm_61", 61, 50, SM_61);
    let sm_62 = sm_61.successor("sm_62", 62, 50, SM_62);
    let sm_70 = sm_62.successor("sm_70", 70, 60, SM_70);
    let sm_72 = sm_70.successor("sm_72", 72, 61, SM_72);
    let sm_75 = sm_72.successor("sm_75", 75, 63, SM_75);
    let sm_80 = sm_75.successor("sm_80", 80, 70, SM_80);
    let sm_86 = sm_80.successor("sm_86", 86, 71, SM_86);
    let sm_87 = sm_86.successor("sm_87", 87, 74, SM_87);
    let sm_89 = sm_87.successor("sm_89", 89, 78, SM_89);
    let sm_90 = sm_89.successor("sm_90", 90, 78, SM_90);
    let sm_100 = sm_90.successor("sm_100", 100, 86, SM_100);
    let blackwell = REGISTER_BUDGETS.with(SMALL_FLOATS);
    let (cores, own_cores) = (blackwell.with(TCGEN05), blackwell.with(TCGEN05).with(TCGEN05_A));
    [
        sm_50, sm_52, sm_53, sm_60, sm_61, sm_62, sm_70, sm_72, sm_75, sm_80, sm_86, sm_87,
        sm_87.successor("sm_88", 88, 90, ANY_GPU),
        sm_89,
        sm_90,
        sm_90.successor("sm_90a", 90, 80, SM_90A.with(REGISTER_BUDGETS)),
        sm_100,
        sm_100.successor("sm_100a", 100, 86, own_cores.with(SM_100F).with(SM_100A)),
        sm_100.successor("sm_100f", 100, 88, cores.with(SM_100F)),
        sm_100.successor("sm_101", 101, 86, ANY_GPU),
        sm_100.successor("sm_101a", 101, 86, own_cores.with(REDUCING_LOADS)),
        sm_100.successor("sm_101f", 101, 88, cores.with(REDUCING_LOADS)),
        sm_100.successor("sm_103", 103, 88, ANY_GPU),
        sm_100.successor("sm_103a", 103, 88, own_cores.with(REDUCING_LOADS).with(SM_100F).with(SM_100A)),
        sm_100.successor("sm_103f", 103, 88, cores.with(REDUCING_LOADS).with(SM_100F)),
        sm_100.successor("sm_110", 110, 90, ANY_GPU),
        sm_100.successor("sm_110a", 110, 90, own_cores.with(REDUCING_LOADS)),
        sm_100.successor("sm_110f", 110, 90, cores.with(REDUCING_LOADS)),
        sm_100.successor("sm_120", 120, 87, ANY_GPU),
        sm_100.successor("sm_120a", 120, 87, blackwell),
        sm_100.successor("sm_120f", 120, 88, blackwell),
        sm_100.successor("sm_121", 121, 88, ANY_GPU),
        sm_100.successor("sm_121a", 121, 88, blackwell),
        sm_100.successor("sm_121f", 121, 88, blackwell),
    ]
};

static PROCESSORS: [Processor; GPUS.len()] = {
    let (mut all, mut index) = ([const { Processor { names: &[], features: ANY_GPU } }; GPUS.len()], 0);
    while index < GPUS.len() {
        all[index] =
            Processor { names: std::slice::from_ref(&GPUS[index].name), features: GPUS[index].features };
        index += 1;
    }
    all
};

pub static TABLE: ProcessorTable = ProcessorTable { processors: &PROCESSORS, ..ProcessorTable::PLAIN };

/// What the GPU must have for some feature, and the least version of PTX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    pub gpu: Features,
    pub ptx: u8,
}

pub const fn needs(gpu: Features, ptx: u8) -> Needs {
    Needs { gpu, ptx }
}

pub const ALWAYS: Needs = needs(ANY_GPU, 0);
/// `add.cc` of 64 bits.
pub const WIDE_CARRY: Needs = needs(ANY_GPU, 43);
pub const COMMON_LINKAGE: Needs = needs(ANY_GPU, 50);
pub const JUMP_TABLES: Needs = needs(ANY_GPU, 60);
pub const ALIASES: Needs = needs(ANY_GPU, 63);
pub const INLINED_LOCATIONS: Needs = needs(ANY_GPU, 72);
pub const NO_RETURN: Needs = needs(ANY_GPU, 64);
/// An initialiser may hold single bytes of an address.
pub const MASKED_ADDRESSES: Needs = needs(ANY_GPU, 71);
pub const DYNAMIC_STACK: Needs = needs(SM_52, 73);
pub const HALF_ARITHMETIC: Needs = needs(SM_53, 42);
pub const HALF_NEGATION: Needs = needs(SM_53, 60);
pub const HALF_MAGNITUDE: Needs = needs(SM_53, 65);
pub const ATOMIC_SCOPES: Needs = needs(SM_60, 50);
pub const DOUBLE_ATOMIC_ADD: Needs = needs(SM_60, 50);
pub const HALF_PAIR_ATOMIC_ADD: Needs = needs(SM_60, 62);
/// Accesses and fences name their ordering.
pub const MEMORY_ORDERS: Needs = needs(SM_70, 60);
pub const HALF_ATOMIC_ADD: Needs = needs(SM_70, 63);
/// `shfl` and `vote` without `.sync` are gone.
pub const ONLY_SYNCHRONISED_WARPS: Needs = needs(SM_70, 64);
/// A kernel's parameter has a generic address.
pub const GENERIC_PARAMETERS: Needs = needs(SM_70, 77);
pub const REGISTERS_OF_128: Needs = needs(SM_70, 83);
pub const TANH: Needs = needs(SM_75, 70);
/// With `bfloat`'s negation and magnitude, and rounding to it.
pub const BFLOAT_FMA: Needs = needs(SM_80, 70);
/// `min` and `max` of 16 bits, and those that keep a NaN.
pub const MORE_EXTREMES: Needs = needs(SM_80, 70);
pub const PAIR_CONVERSION: Needs = needs(SM_80, 70);
pub const BFLOAT_ARITHMETIC: Needs = needs(SM_90, 78);
pub const CLUSTERS: Needs = needs(SM_90, 78);
pub const GRID_OF_CLUSTERS: Needs = needs(SM_90, 90);
pub const ATOMICS_OF_128: Needs = needs(SM_90, 84);
/// Tensor memory, and the cores that work on it.
pub const BLACKWELL_CORES: Needs = needs(TCGEN05, 86);
/// Sums and products of two `float`s at once.
pub const FLOAT_PAIRS: Needs = needs(SM_100, 86);
