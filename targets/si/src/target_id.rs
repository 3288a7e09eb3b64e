//! The modes of the processor for which a code object is made. A loader takes only objects that suit its device.

use xllc_backend::pipeline::ModuleContext;
use xllc_backend::subtarget::{Chip, Features};
use xllc_ir::Result;

use crate::processors::{SRAMECC, SRAMECC_SUPPORT, XNACK, XNACK_SUPPORT};

/// One mode of the processor, numbered as in the ELF header's flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Unsupported = 0,
    /// The code is right either way.
    Any = 1,
    Off = 2,
    On = 3,
}

impl Setting {
    pub fn may_be_on(self) -> bool {
        matches!(self, Self::Any | Self::On)
    }

    fn suffix(self, name: &str) -> String {
        match self {
            Self::Off => format!(":{name}-"),
            Self::On => format!(":{name}+"),
            Self::Unsupported | Self::Any => String::new(),
        }
    }

    fn of(chip: Chip, mode: Features, support: Features) -> Self {
        if !chip.has(support) {
            Self::Unsupported
        } else if chip.has(mode) {
            Self::On
        } else if chip.turned_off.has(mode) {
            Self::Off
        } else {
            Self::Any
        }
    }

    /// What suits both; `None` if they contradict each other.
    fn meet(self, other: Self) -> Option<Self> {
        if self == Self::Any { Some(other) } else { (other == self || other == Self::Any).then_some(self) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TargetId {
    /// Whether an access that meets a page fault is replayed.
    pub xnack: Setting,
    /// Whether registers and LDS correct errors.
    pub sramecc: Setting,
}

impl TargetId {
    pub fn of(chip: Chip) -> Self {
        Self {
            xnack: Setting::of(chip, XNACK, XNACK_SUPPORT),
            sramecc: Setting::of(chip, SRAMECC, SRAMECC_SUPPORT),
        }
    }

    /// What suits all the functions of a module.
    pub fn of_module(context: &ModuleContext) -> Result<Self> {
        let mut all = Self::of(context.function_targets.usual().chip);
        for (id, global) in &context.module.globals {
            let own = Self::of(context.function_targets.of(id).chip);
            let meet = |name: &str, all: Setting, own: Setting| {
                let clash = || format!("its setting of `{name}` is the opposite of an earlier function's");
                all.meet(own).ok_or_else(|| global.error(clash()))
            };
            all = Self {
                xnack: meet("xnack", all.xnack, own.xnack)?,
                sramecc: meet("sramecc", all.sramecc, own.sramecc)?,
            };
        }
        Ok(all)
    }

    /// What follows the processor's name.
    pub fn suffix(self) -> String {
        self.sramecc.suffix("sramecc") + &self.xnack.suffix("xnack")
    }

    /// The bits of `e_flags`. Outside HSA they only say what may be on.
    pub fn elf_flags(self, is_hsa: bool) -> u32 {
        if is_hsa {
            (self.xnack as u32) << 8 | (self.sramecc as u32) << 10
        } else {
            u32::from(self.xnack.may_be_on()) << 8 | u32::from(self.sramecc.may_be_on()) << 9
        }
    }
}
