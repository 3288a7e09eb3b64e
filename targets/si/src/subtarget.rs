//! What differs between processors, and between runtimes.

use xllc_backend::machine::Reg;
use xllc_backend::subtarget::{Features, TargetSpec};
use xllc_ir::{Diagnostic, Result, Type};

use crate::instructions::{I, family::ByWidth};
use crate::processors::{ARCHITECTED_SCRATCH, FLAT, Model};
use crate::registers::{EXEC, VCC};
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
    /// A buffer resource with an offset.
    pub const FAT: u32 = 7;
    pub const RESOURCE: u32 = 8;
}

/// Mesa's header counts VGPRs in so many, and knows nothing of what came with larger files.
const MESA_VGPR_UNIT: u32 = 4;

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
        model.check_settings(chip)?;
        if runtime == Runtime::Mesa && model.vectors.counted_in != MESA_VGPR_UNIT {
            return Err(Diagnostic::new(format!(
                "{} is not supported for Mesa: use amdgcn-amd-amdhsa",
                model.names[0]
            )));
        }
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

    /// Whether a wave has 64 VGPRs or more at full occupancy, as on CDNA and RDNA.
    pub fn has_large_file(&self) -> bool {
        self.model.vectors.registers > 256
    }

    /// The SGPRs in a lane mask.
    #[inline]
    pub fn mask_words(&self) -> u8 {
        (self.model.lanes / 32) as u8
    }

    pub fn mask_type(&self) -> Type {
        Type::int(self.model.lanes)
    }

    /// The one of two rows that works on lane masks.
    #[inline]
    pub fn on_masks(&self, rows: ByWidth) -> I {
        rows.of(self.mask_words())
    }

    #[inline]
    pub fn vcc(&self) -> Reg {
        VCC.slice(0, self.mask_words())
    }

    #[inline]
    pub fn exec(&self) -> Reg {
        EXEC.slice(0, self.mask_words())
    }

    /// How many bytes the stack pointer counts for each of a lane's.
    pub fn stack_scale(&self) -> i64 {
        if self.has(ARCHITECTED_SCRATCH) { 1 } else { self.model.lanes.into() }
    }

    /// How many waves one SIMD holds.
    pub fn occupancy(&self, vgprs: u32, sgprs: u32, lds: u32, threads: u32) -> u32 {
        let model = self.model;
        let by_sgprs = model.sgpr_file / sgprs.max(1).next_multiple_of(model.sgpr_granule);
        let groups = (model.shared_lds_bytes / lds.max(1)).min(4 * model.vectors.most_waves);
        model.vectors.waves(vgprs).min(by_sgprs).min((groups * threads.div_ceil(model.lanes)).div_ceil(4))
    }
}
