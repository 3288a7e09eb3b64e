//! The state spaces, and where each lies among generic addresses.
//!
//! Shared, local, constant and parameter addresses are small and never equal, so that one used in the wrong
//! space, or as a generic address without `cvta`, hits nothing.

use crate::error::{Result, refuse};
use crate::memory::{Memory, check_alignment};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Constant,
    /// A kernel's parameters. Those of other functions are local memory.
    Parameter,
    Local,
}

pub const FUNCTION_BASE: u64 = 0x0100_0000;
const GAP: u64 = 64;
const WINDOW_BITS: u32 = 44;

impl Space {
    const WINDOWED: [Self; 4] = [Self::Shared, Self::Constant, Self::Parameter, Self::Local];

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            "shared" | "shared::cta" => Self::Shared,
            "const" => Self::Constant,
            "param" | "param::entry" | "param::func" => Self::Parameter,
            "local" => Self::Local,
            _ => return None,
        })
    }

    /// Where the space's variables start.
    pub const fn base(self) -> u64 {
        match self {
            Self::Generic | Self::Global => 0x2_0000_0000,
            _ => (self as u64) << 28,
        }
    }

    /// What `cvta` adds.
    pub const fn window(self) -> u64 {
        match self {
            Self::Generic | Self::Global => 0,
            _ => (self as u64) << WINDOW_BITS,
        }
    }

    #[inline]
    pub fn of_generic(address: u64) -> Self {
        let index = (address >> WINDOW_BITS) as usize;
        Self::WINDOWED.get(index.wrapping_sub(Self::Shared as usize)).copied().unwrap_or(Self::Global)
    }
}

/// The first address well after `end` that is aligned to `align` and to no more.
pub fn place_after(end: u64, align: u64) -> u64 {
    (end + GAP).next_multiple_of(2 * align) + align
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Load,
    /// `ld.global.nc`, whose cache never sees the launch's stores.
    NonCoherentLoad,
    Store,
    Atomic,
}

/// All memory but the threads' own.
pub struct Spaces {
    pub global: Memory,
    pub shared: Memory,
    pub constant: Memory,
    pub parameter: Memory,
    /// For each global byte, `WRITTEN` or `CACHED`.
    history: Vec<u8>,
}

const WRITTEN: u8 = 1;
const CACHED: u8 = 2;

impl Spaces {
    pub fn new() -> Self {
        let [global, shared, constant, parameter] =
            ["global", "shared", "constant", "parameter"].map(|name| Memory::new(name, 1));
        Self { global, shared, constant, parameter, history: Vec::new() }
    }

    /// The bytes of one lane's access, once it has passed every check.
    #[inline]
    pub fn access<'a>(
        &'a mut self,
        (local, lane): (&'a mut Memory, usize),
        (mut space, mut address): (Space, u64),
        size: usize,
        access: Access,
    ) -> Result<&'a mut [u8]> {
        if space == Space::Generic {
            space = Space::of_generic(address);
            address -= space.window();
        }
        if space == Space::Parameter && address >= Space::Local.base() {
            space = Space::Local;
        }
        let write = matches!(access, Access::Store | Access::Atomic);
        let (memory, copy) = match space {
            Space::Local if access == Access::Atomic => refuse!("atomic access to local memory"),
            Space::Local => (local, lane),
            Space::Shared => (&mut self.shared, 0),
            Space::Constant => (&mut self.constant, 0),
            Space::Parameter => (&mut self.parameter, 0),
            Space::Global | Space::Generic => (&mut self.global, 0),
        };
        let range = memory.locate(address, size, copy, write)?;
        check_alignment(address, size as u64)?;
        if space == Space::Global && access != Access::Load {
            self.history.resize(memory.bytes.len(), 0);
            for byte in &mut self.history[range.clone()] {
                *byte |= if write { WRITTEN } else { CACHED };
                if *byte == WRITTEN | CACHED {
                    refuse!("`ld.global.nc` reads memory at {address:#x} that the launch writes");
                }
            }
        }
        Ok(&mut memory.bytes[range])
    }
}
