//! A processor is a row of data: features, limits, counters, hazards and cache actions.

mod features;
pub mod hazards;
pub mod memory_model;
mod models;

pub use features::*;
pub use models::MODELS;
use xllc_backend::subtarget::{Chip, Features, Processor};
use xllc_ir::{Diagnostic, Result};

use crate::instructions::Wait;

/// How instructions are laid out: a column of the instruction table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Si,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// The vector registers of one lane, AGPRs included.
#[derive(Clone, Copy, Debug)]
pub struct VectorFile {
    /// Those of a SIMD, which its waves share.
    pub registers: u32,
    /// The units in which a header counts them, and in which the hardware grants them.
    pub counted_in: u32,
    pub granted_in: u32,
    pub most_waves: u32,
}

impl VectorFile {
    /// The most that each of so many waves can have.
    pub fn share(self, waves: u32) -> u32 {
        self.registers / waves / self.granted_in * self.granted_in
    }

    pub fn waves(self, registers: u32) -> u32 {
        (self.registers / registers.max(1).next_multiple_of(self.granted_in)).min(self.most_waves)
    }
}

/// What follows the last function, since the hardware fetches ahead.
#[derive(Clone, Copy, Debug)]
pub struct Padding {
    pub align: u64,
    pub words: u64,
    pub word: u32,
}

#[derive(Debug)]
pub struct Model {
    /// The first is the one in a target id.
    pub names: &'static [&'static str],
    pub features: Features,
    pub encoding: Encoding,
    /// Major, minor and stepping.
    pub version: [u8; 3],
    /// Its number in the ELF header's flags.
    pub elf_number: u32,
    pub lanes: u32,
    pub vectors: VectorFile,
    /// The most that a work-group may have, the unit in which it is granted, and what four SIMDs share.
    pub lds_bytes: u64,
    pub lds_granule: u32,
    pub shared_lds_bytes: u32,
    /// The SGPRs of a SIMD, and the unit in which they are granted.
    pub sgpr_file: u32,
    pub sgpr_granule: u32,
    /// The greatest count that a wait holds for each counter; 0 for one that the processor lacks.
    pub counters: Wait,
    /// A scalar load's constant counts units of so many bytes, and has so many bits.
    pub scalar_offset_unit: i64,
    pub scalar_offset_bits: u32,
    /// The bits of a global access's signed constant, and of a buffer access's unsigned one.
    pub global_offset_bits: u32,
    pub buffer_offset_bits: u32,
    /// The last word of the descriptor of scratch memory.
    pub scratch_format: i64,
    /// The most lines of 128 bytes that a descriptor can ask to have fetched before the kernel starts.
    pub most_prefetched: u32,
    pub memory: &'static memory_model::MemoryModel,
    pub hazards: &'static [hazards::Rule],
    pub padding: Option<Padding>,
}

impl Model {
    /// `name` is one of the table's.
    pub fn named(name: &str) -> &'static Self {
        MODELS.iter().find(|model| model.names.contains(&name)).expect("a processor of the table")
    }

    const fn processor(&self) -> Processor {
        Processor { names: self.names, features: self.features }
    }

    /// Refuses the settings that this processor's code does not follow.
    pub fn check_settings(&self, chip: Chip) -> Result<()> {
        let is_wave32 = self.lanes == 32;
        let (setting, reason) = if chip.has(WAVE32) && !is_wave32 {
            ("+wavefrontsize32", "waves have 64 lanes")
        } else if chip.has(WAVE64) && is_wave32 {
            ("+wavefrontsize64", "waves have 32 lanes")
        } else if chip.turned_off.has(WAVE32) && is_wave32 {
            ("-wavefrontsize32", "waves have 32 lanes")
        } else if chip.has(CU_MODE) && self.features.has(WORK_GROUP_PROCESSORS) {
            ("+cumode", "a work-group runs on two compute units")
        } else if chip.has(FLAT_SCRATCH) && !self.features.has(ARCHITECTED_SCRATCH) {
            ("+enable-flat-scratch", "the stack is reached through a buffer")
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(format!(
            "the feature `{setting}` is not supported on {}: {reason}",
            self.names[0]
        )))
    }
}
