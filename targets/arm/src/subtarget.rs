//! What a function's features and the triple mean for its code.

use xllc_backend::subtarget::{Chip, Environment, Features, Triple};
use xllc_ir::CallingConvention;

use crate::instructions::InstructionSet;
use crate::processors::{
    DIVIDE, FLOATS_IN_CORE, FLOATS_IN_VFP, THUMB, THUMB_DIVIDE, TPIDRPRW, TPIDRURO, TPIDRURW,
};

pub const BASE_STANDARD: CallingConvention = CallingConvention(67);
const VFP_STANDARD: CallingConvention = CallingConvention(68);

/// How a function finds its thread's storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadPointer {
    /// By calling `__aeabi_read_tp`.
    Helper,
    /// In the system register with this `opc2`.
    Register(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subtarget {
    pub features: Features,
    /// Whether the runtime library has GNU's names for its `half` conversions.
    pub is_gnu: bool,
    pub set: InstructionSet,
    /// Whether C functions pass floats in VFP registers.
    pub is_hard_float: bool,
}

impl Subtarget {
    pub fn new(triple: &Triple, chip: Chip) -> Self {
        use Environment::{Eabihf, Gnueabi, Gnueabihf, Musleabihf, Uclibceabihf};
        let implied = |holds: bool, features: Features| if holds { features } else { Features::NONE };
        let of_architecture = implied(triple.architecture().ends_with("v7ve"), DIVIDE.with(THUMB_DIVIDE))
            .with(implied(triple.architecture().starts_with("thumb"), THUMB));
        let features = chip.features.with(of_architecture.without(chip.turned_off));
        let is_hard_triple = matches!(triple.environment, Eabihf | Gnueabihf | Musleabihf | Uclibceabihf);
        Self {
            features,
            is_gnu: triple.is_musl()
                || matches!(
                    triple.environment,
                    Gnueabi | Gnueabihf | Environment::Android | Environment::Androideabi
                ),
            set: InstructionSet::of(features.has(THUMB)),
            is_hard_float: features.has(FLOATS_IN_VFP) || is_hard_triple && !features.has(FLOATS_IN_CORE),
        }
    }

    pub fn divides(&self) -> bool {
        self.has(if self.set.is_thumb() { THUMB_DIVIDE } else { DIVIDE })
    }

    /// Whether a convention passes floats in VFP registers.
    pub fn passes_in_vfp(&self, convention: CallingConvention, is_variadic: bool) -> bool {
        match convention {
            _ if is_variadic => false,
            BASE_STANDARD => false,
            VFP_STANDARD | CallingConvention::FAST => true,
            _ => self.is_hard_float,
        }
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.has(features)
    }

    pub fn thread_pointer(&self) -> ThreadPointer {
        let registers = [(TPIDRURW, 2), (TPIDRURO, 3), (TPIDRPRW, 4)];
        let chosen = registers.into_iter().find(|&(feature, _)| self.has(feature));
        chosen.map_or(ThreadPointer::Helper, |(_, number)| ThreadPointer::Register(number))
    }
}
