//! What differs between processors, between runtimes, and between the modes of a function.

use xllc_backend::subtarget::TargetSpec;
use xllc_ir::{AttributeSet, Diagnostic, Result};

/// LLVM's numbers for the address spaces.
pub mod space {
    pub const FLAT: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const REGION: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
    pub const CONSTANT_32: u32 = 6;
}

/// A column of the instruction table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    Si,
    Gfx9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// `amdgcn--`: registers are listed in a section, and the scratch descriptor comes by relocation.
    Bare,
    /// An `amd_kernel_code_t` precedes each kernel.
    Mesa,
    /// Kernel descriptors and a metadata note.
    Hsa,
}

#[derive(Clone, Copy, Debug)]
pub struct Subtarget {
    pub generation: Generation,
    pub runtime: Runtime,
    /// Major, minor and stepping.
    pub version: [u8; 3],
    /// The triple's vendor and environment, which an assembler compares with its own.
    pub vendor: &'static str,
    pub environment: &'static str,
}

impl Subtarget {
    pub fn new(spec: &TargetSpec) -> Result<Self> {
        // A short triple leaves out the vendor.
        let system =
            spec.triple.parts().skip(1).take(2).find(|part| matches!(*part, "amdhsa" | "amdpal" | "mesa3d"));
        let runtime = match system.or(spec.triple.parts().nth(2)).unwrap_or_default() {
            "amdhsa" => Runtime::Hsa,
            "mesa3d" => Runtime::Mesa,
            "" | "unknown" => Runtime::Bare,
            other => return Err(Diagnostic::new(format!("the AMDGPU runtime `{other}` is not supported"))),
        };
        let version = match &*spec.cpu {
            "" | "gfx600" | "tahiti" => [6, 0, 0],
            "gfx900" => [9, 0, 0],
            "gfx906" => [9, 0, 6],
            _ => [6, 0, 1],
        };
        let generation = if version[0] == 6 { Generation::Si } else { Generation::Gfx9 };
        if runtime == Runtime::Hsa && generation == Generation::Si {
            return Err(Diagnostic::new("SI has no HSA code objects: use amdgcn-mesa-mesa3d or amdgcn--"));
        }
        let vendor = if spec.triple.parts().nth(1) == Some("amd") { "amd" } else { "unknown" };
        let environment = if spec.triple.parts().nth(3) == Some("opencl") { "opencl" } else { "" };
        Ok(Self { generation, runtime, version, vendor, environment })
    }

    #[inline]
    pub fn is_si(&self) -> bool {
        self.generation == Generation::Si
    }

    pub fn name(&self) -> String {
        format!("gfx{}{}{}", self.version[0], self.version[1], self.version[2])
    }

    /// How an HSA code object names its target.
    pub fn hsa_target(&self) -> String {
        format!("amdgcn-{}-amdhsa-{}-{}", self.vendor, self.environment, self.name())
    }

    pub fn has_fast_fma(&self) -> bool {
        self.version != [6, 0, 1]
    }

    pub fn lds_limit(&self) -> u64 {
        if self.is_si() { 32 << 10 } else { 64 << 10 }
    }

    /// How many waves one SIMD holds, of at most 10.
    pub fn occupancy(&self, vgprs: u32, sgprs: u32, lds: u32, threads: u32) -> u32 {
        let by_sgprs = if self.is_si() { 512 / sgprs.max(1).next_multiple_of(8) } else { 800 / sgprs.max(1) };
        let by_lds = (((64 << 10) / lds.max(1)).min(40) * threads.div_ceil(64)).div_ceil(4);
        (256 / vgprs.max(1).next_multiple_of(4)).min(by_sgprs).min(by_lds).min(10)
    }
}

/// The `FLOAT_MODE` field: bits 4 and 5 let `float` denormals in and out, and bits 6 and 7 the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode(pub u32);

impl FloatMode {
    pub fn of(attributes: &AttributeSet) -> Self {
        let field = |text: &str| {
            let (output, input) = text.split_once(',').unwrap_or((text, text));
            u32::from(input != "preserve-sign") | u32::from(output != "preserve-sign") << 1
        };
        let general = attributes.string("denormal-fp-math").map_or(3, field);
        Self(attributes.string("denormal-fp-math-f32").map_or(general, field) << 4 | general << 6)
    }

    pub fn single_field(self) -> u32 {
        self.0 >> 4 & 3
    }

    pub fn flushes_singles(self) -> bool {
        self.single_field() == 0
    }
}
