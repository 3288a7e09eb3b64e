//! What differs between processors, and between runtimes.

use xllc_backend::subtarget::{Features, TargetSpec};
use xllc_ir::{Diagnostic, Result};

use crate::processors::{FLAT, Model};
use crate::target_id::TargetId;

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
    pub model: &'static Model,
    pub runtime: Runtime,
    pub id: TargetId,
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
        let chip = spec.usual_chip()?;
        let (model, id) = (Model::named(chip.processor), TargetId::of(chip));
        if runtime == Runtime::Hsa && !model.features.has(FLAT) {
            return Err(Diagnostic::new("SI has no HSA code objects: use amdgcn-mesa-mesa3d or amdgcn--"));
        }
        let vendor = if spec.triple.parts().nth(1) == Some("amd") { "amd" } else { "unknown" };
        let environment = if spec.triple.parts().nth(3) == Some("opencl") { "opencl" } else { "" };
        Ok(Self { model, runtime, id, vendor, environment })
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.model.features.has(features)
    }

    pub fn name(&self) -> &'static str {
        self.model.names[0]
    }

    /// How an HSA code object names its target.
    pub fn hsa_target(&self) -> String {
        format!("amdgcn-{}-amdhsa-{}-{}{}", self.vendor, self.environment, self.name(), self.id.suffix())
    }

    /// Whether a scalar load holds this offset itself.
    pub fn is_scalar_offset(&self, bytes: i64) -> bool {
        let Model { scalar_offset_unit: unit, scalar_offset_bits: bits, .. } = *self.model;
        bytes % unit == 0 && (0..1 << bits).contains(&(bytes / unit))
    }

    /// How many waves one SIMD holds, of at most 10.
    pub fn occupancy(&self, vgprs: u32, sgprs: u32, lds: u32, threads: u32) -> u32 {
        let by_sgprs = self.model.sgpr_file / sgprs.max(1).next_multiple_of(self.model.sgpr_granule);
        let by_lds = (((64 << 10) / lds.max(1)).min(40) * threads.div_ceil(64)).div_ceil(4);
        (256 / vgprs.max(1).next_multiple_of(4)).min(by_sgprs).min(by_lds).min(10)
    }
}
