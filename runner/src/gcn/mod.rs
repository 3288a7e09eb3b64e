//! The simulator for AMD GPUs: SI, gfx9, CDNA 3, RDNA 3 and RDNA 4.
//!
//! `image` loads the ELF file and the kernel's header. The `decode` files turn words into `instruction`s by the
//! rows of `table`, once for each address. `machine` runs a `wave` through `alu`, `matrix` and `access`. Every
//! effect happens at once; `scoreboard` and `hazards` keep track of what hardware would still be doing, and refuse
//! code that does not wait for it.

mod access;
mod alu;
mod decode;
mod decode_alu;
mod decode_memory;
mod hazards;
mod image;
mod instruction;
mod machine;
mod matrix;
mod scoreboard;
mod table;
mod wave;

pub use machine::simulate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    Si,
    Gfx900,
    Gfx906,
    Gfx942,
    Gfx1100,
    Gfx1201,
}

impl Chip {
    fn is_cdna(self) -> bool {
        self == Self::Gfx942
    }

    fn is_rdna(self) -> bool {
        matches!(self, Self::Gfx1100 | Self::Gfx1201)
    }

    /// Whether the hardware gives each wave its private memory, and packs the thread's ids into one register.
    fn is_architected(self) -> bool {
        self.is_cdna() || self.is_rdna()
    }

    fn lanes(self) -> u32 {
        if self.is_rdna() { 32 } else { 64 }
    }

    /// The SGPRs in a lane mask.
    fn mask_registers(self) -> u16 {
        self.lanes() as u16 / 32
    }
}
