//! What a function's features and the triple mean for its code.

use xllc_backend::subtarget::{Environment, Features, Triple};

use crate::processors::{DIVIDE, TPIDRPRW, TPIDRURO, TPIDRURW};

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
}

impl Subtarget {
    pub fn new(triple: &Triple, features: Features) -> Self {
        let of_architecture = if triple.architecture() == "armv7ve" { DIVIDE } else { Features::NONE };
        let is_gnu = triple.is_musl() || triple.environment == Environment::Gnueabihf;
        Self { features: features.with(of_architecture), is_gnu }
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
