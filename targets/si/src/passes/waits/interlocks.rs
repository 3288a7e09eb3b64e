//! RDNA counts no wait states, but a few results need an instruction of a certain kind before they are read.

use xllc_backend::machine::{Inst, Reg};

use super::clocks::{ANY, Clocks};
use crate::instructions::{Format, I, Row, RowFlags, alu_wait, modifier};
use crate::processors::{SGPR_INTERLOCK, TRANSCENDENTAL_INTERLOCK};
use crate::registers::{V0, VCC};
use crate::subtarget::Subtarget;

/// A transcendental's result, on a clock of vector instructions and on one of transcendentals; and a WMMA's.
const BY_VALU: usize = 0;
const BY_TRANSCENDENTAL: usize = 1;
const MATRIX: usize = 2;
const LIFETIMES: [u32; 3] = [6, 2, 1];

const VCC_BITS: u128 = 3 << VCC.start();

/// Sets of SGPRs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sgprs {
    /// The pairs that the vector unit has read.
    watched: u128,
    /// The writes to those that nothing has waited for.
    by_salu: u128,
    by_valu: u128,
}

impl Sgprs {
    /// After code that cannot be seen, which leaves no write outstanding.
    pub const UNKNOWN: Self = Self { watched: u128::MAX, by_salu: 0, by_valu: 0 };

    pub fn union(self, other: Self) -> Self {
        Self {
            watched: self.watched | other.watched,
            by_salu: self.by_salu | other.by_salu,
            by_valu: self.by_valu | other.by_valu,
        }
    }
}

fn set_of(regs: impl Iterator<Item = Reg>) -> u128 {
    regs.filter(|reg| reg.start() < VCC.units().end)
        .fold(0, |set, reg| set | ((1 << reg.width()) - 1) << reg.start())
}

/// What goes before an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Remedy {
    pub alu_wait: u16,
    pub idle_valu: bool,
}

impl Remedy {
    pub const NONE: Self = Self { alu_wait: alu_wait::NOTHING, idle_valu: false };
}

pub struct Interlocks<'a> {
    chip: &'a Subtarget,
    pub clocks: Clocks<3>,
    pub sgprs: Sgprs,
}

impl<'a> Interlocks<'a> {
    pub fn new(chip: &'a Subtarget, unit_count: usize) -> Self {
        Self {
            chip,
            clocks: Clocks::new(if Self::exist(chip) { unit_count } else { 0 }, LIFETIMES),
            sgprs: Sgprs::default(),
        }
    }

    pub fn exist(chip: &Subtarget) -> bool {
        I::s_delay_alu.is_on(chip)
    }

    fn is_recent(&self, kind: usize, unit: u16) -> bool {
        self.clocks.age(kind, unit).is_some_and(|age| age < LIFETIMES[kind])
    }

    /// Finds what an instruction needs, and goes on to after it.
    pub fn step(&mut self, inst: &Inst, row: Option<&Row>) -> Remedy {
        let row = row.filter(|row| !row.has(RowFlags::CALL) && row.id != I::s_setpc_b64);
        let remedy = self.needed(inst, row);
        self.settle(remedy.alu_wait);
        if remedy.idle_valu {
            self.clocks.cover(MATRIX, 0);
        }
        match row {
            Some(row) => self.record(inst, row),
            None if self.chip.has(SGPR_INTERLOCK) => {
                // Inline assembly may have written its results with either unit.
                let written = if inst.is(I::s_swappc_b64) { 0 } else { set_of(inst.defs()) };
                self.sgprs = Sgprs { by_salu: written, by_valu: written, ..Sgprs::UNKNOWN };
            }
            None => {}
        }
        remedy
    }

    /// Without a row, what runs next cannot be seen and may read anything.
    fn needed(&self, inst: &Inst, row: Option<&Row>) -> Remedy {
        let is_on_its_way =
            |unit: u16| self.is_recent(BY_VALU, unit) && self.is_recent(BY_TRANSCENDENTAL, unit);
        let (transcendental, matrix, by_salu, by_valu) = match row {
            None => (is_on_its_way(ANY), self.is_recent(MATRIX, ANY), u128::MAX, u128::MAX),
            Some(row) if row.is_valu() => {
                let mut vectors = inst.uses().filter(|reg| reg.start() >= V0).flat_map(Reg::units);
                let mut factors = inst.uses().take(2).flat_map(Reg::units);
                let read = set_of(inst.uses());
                (
                    is_on_its_way(ANY) && vectors.any(is_on_its_way),
                    row.has(RowFlags::MATRIX) && factors.any(|unit| self.is_recent(MATRIX, unit)),
                    read,
                    read,
                )
            }
            Some(row) => (false, false, if row.is_salu() { set_of(inst.uses()) } else { 0 }, 0),
        };
        let waits = [
            (transcendental, alu_wait::VECTOR_RESULTS),
            (by_salu & self.sgprs.by_salu != 0, alu_wait::SGPRS_FROM_SALU),
            (by_valu & self.sgprs.by_valu & !VCC_BITS != 0, alu_wait::SGPRS_FROM_VALU),
            (by_valu & self.sgprs.by_valu & VCC_BITS != 0, alu_wait::VCC_FROM_VALU),
        ];
        Remedy {
            alu_wait: waits.iter().filter(|each| each.0).fold(alu_wait::NOTHING, |all, each| all & each.1),
            idle_valu: matrix,
        }
    }

    fn settle(&mut self, wait: u16) {
        let includes = |part: u16| wait & part == wait;
        if includes(alu_wait::VECTOR_RESULTS) {
            self.clocks.cover(BY_VALU, 0);
        }
        if includes(alu_wait::SGPRS_FROM_SALU) {
            self.sgprs.by_salu = 0;
        }
        if includes(alu_wait::SGPRS_FROM_VALU) {
            self.sgprs.by_valu &= VCC_BITS;
        }
        if includes(alu_wait::VCC_FROM_VALU) {
            self.sgprs.by_valu &= !VCC_BITS;
        }
    }

    fn record(&mut self, inst: &Inst, row: &Row) {
        let results = || inst.defs().flat_map(Reg::units).chain([ANY]);
        let (sgprs, watches) = (&mut self.sgprs, self.chip.has(SGPR_INTERLOCK));
        match row.format {
            Format::Vop | Format::Dual => {
                self.clocks.now[BY_VALU] += 1;
                self.clocks.now[MATRIX] += 1;
                if row.has(RowFlags::MATRIX) {
                    self.clocks.note(MATRIX, results());
                } else if row.has(RowFlags::TRANSCENDENTAL) && self.chip.has(TRANSCENDENTAL_INTERLOCK) {
                    self.clocks.now[BY_TRANSCENDENTAL] += 1;
                    self.clocks.note(BY_VALU, results());
                    self.clocks.note(BY_TRANSCENDENTAL, results());
                }
                if watches {
                    const EVEN: u128 = u128::MAX / 3;
                    let read = set_of(inst.uses());
                    sgprs.watched |= 3 * ((read | read >> 1) & EVEN);
                    sgprs.by_valu |= set_of(inst.defs()) & sgprs.watched;
                }
            }
            Format::Memory | Format::Ds => {
                self.clocks.cover(BY_VALU, 0);
                if row.format == Format::Memory && inst.modifiers & modifier::SEGMENT == 0 {
                    (sgprs.by_salu, sgprs.by_valu) = (0, 0);
                }
            }
            Format::Smem if row.has(RowFlags::LOAD) => (sgprs.by_salu, sgprs.by_valu) = (0, 0),
            _ if row.id == I::s_waitcnt_depctr => self.settle(inst.operands[0].imm().unwrap_or(-1) as u16),
            _ if row.is_salu() && watches => {
                if set_of(inst.operands[..row.fields.len()].iter().filter_map(|each| each.as_use())) != 0 {
                    sgprs.by_valu = 0;
                }
                sgprs.by_salu |= set_of(inst.defs()) & sgprs.watched;
            }
            _ => {}
        }
    }
}
