//! Every instruction that the simulator knows: its name, its opcode in each generation, and what it does.
//!
//! Vector ALU opcodes are given as in the VOP3 encoding, from which the shorter encodings' follow.

mod float;
mod integer;
mod other;
#[cfg(test)]
mod tests;

pub use other::{Atomic, Control, Count, Transfer};

use super::Chip;
use super::matrix::Shape;
use crate::bits::{ones, sign_extend};
use crate::float::{Format, Rounding};

/// The most lanes that a wave has.
pub const WAVE: usize = 64;
pub type Lanes = [u64; WAVE];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop,
    Ds,
    /// What only FLAT and GLOBAL have.
    Flat,
    /// Also FLAT, GLOBAL and SCRATCH, which number their operations alike.
    Mubuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U16,
    I16,
    F16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
    /// The result of a comparison, which has only a flag.
    Flag,
}

impl Type {
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Self::U16 | Self::I16 | Self::F16 => 16,
            Self::U32 | Self::I32 | Self::F32 => 32,
            _ => 64,
        }
    }

    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I16 | Self::I32 | Self::I64)
    }

    pub const fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::Half),
            Self::F32 => Some(Format::Single),
            Self::F64 => Some(Format::Double),
            _ => None,
        }
    }

    pub const fn registers(self) -> u16 {
        if self.bits() == 64 { 2 } else { 1 }
    }

    /// The number that an extended value stands for.
    #[inline(always)]
    pub fn number(self, value: u64) -> i128 {
        if self.is_signed() { (value as i64).into() } else { value.into() }
    }

    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        if self.is_signed() { sign_extend(value, self.bits()) as u64 } else { value & ones(self.bits()) }
    }

    #[inline(always)]
    pub fn saturate(self, number: i64) -> u64 {
        let most = ones(self.bits() - u32::from(self.is_signed())).min(i64::MAX as u64) as i64;
        number.clamp(if self.is_signed() { !most } else { 0 }, most) as u64
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Flags: u32 {
        /// Reads SCC, or a lane mask in `vcc` or the third source.
        const CARRY_IN = 1;
        /// Its flag goes to SCC or to a lane mask.
        const CARRY_OUT = 1 << 1;
        /// SCC says whether the result is not zero.
        const NONZERO = 1 << 2;
        /// The first two sources swap.
        const REVERSED = 1 << 3;
        /// The last source is the destination.
        const TIED = 1 << 4;
        /// `exec` is the second source and gets the result; the destination gets the old `exec`.
        const SAVE_EXEC = 1 << 5;
        /// As `SAVE_EXEC`, but the destination gets the result too.
        const WRITE_EXEC = 1 << 6;
        /// `m0` is added to the number of the source, or of the destination.
        const RELATIVE_SOURCE = 1 << 7;
        const RELATIVE_RESULT = 1 << 8;
        /// Whatever the mode says of denormals.
        const FLUSHES = 1 << 9;
        const KEEPS_INPUTS = 1 << 10;
        /// A literal is the second source, or the third.
        const LITERAL_FACTOR = 1 << 11;
        const LITERAL_ADDEND = 1 << 12;
        /// Takes `op_sel`, so a 16-bit result keeps the other half.
        const OP_SEL = 1 << 13;
        const PACKED = 1 << 14;
        /// Each source is an f32 or either half of a register.
        const MIXED = 1 << 15;
        const HIGH_HALF = 1 << 16;
        /// Stands for a run of opcodes: one for each condition, and again as `v_cmpx`.
        const CONDITIONS = 1 << 17;
        const CMPX = 1 << 18;
        /// Reads `vcc` in every encoding.
        const READS_VCC = 1 << 19;
        /// Which of the chips that share gfx9's opcodes have it.
        const GFX900_ONLY = 1 << 20;
        const NOT_GFX900 = 1 << 21;
        const CDNA_ONLY = 1 << 22;
        const NOT_CDNA = 1 << 23;
        /// Works on both registers of pairs.
        const PAIRED = 1 << 24;
        const FROM_AGPR = 1 << 25;
        const TO_AGPR = 1 << 26;
        /// The bits that negate other instructions' sources say whether these are signed.
        const CHOSEN_SIGNS = 1 << 27;
        /// The vector unit computes one value, for an SGPR.
        const SCALAR_RESULT = 1 << 28;
    }
}

/// What a computation may know besides its sources, which arrive extended to 64 bits.
#[derive(Clone, Copy)]
pub struct Lane {
    pub index: usize,
    /// The carry in, and afterwards the flag.
    pub flag: bool,
    /// The first source's type, and its format if it has one.
    pub ty: Type,
    pub f: Format,
    /// The result's.
    pub to: Type,
    pub r: Rounding,
    pub ieee: bool,
    /// The outcomes for which a comparison holds: less 1, equal 2, greater 4, unordered 8.
    pub condition: u8,
}

impl Lane {
    #[inline(always)]
    fn flagged(&mut self, flag: bool, value: u64) -> u64 {
        self.flag = flag;
        value
    }

    #[inline(always)]
    fn holds(&mut self, flag: bool) -> u64 {
        self.flagged(flag, 0)
    }
}

/// Computes the lanes of a mask from their sources and carries, and returns their flags.
pub type Computation = fn(Lane, &[Lanes; 3], &mut Lanes, u64, u64) -> u64;

pub struct Row {
    pub name: &'static str,
    pub encoding: Encoding,
    /// On SI, gfx9, gfx11 and gfx12.
    pub opcodes: [Option<u16>; 4],
    pub meaning: Meaning,
    pub flags: Flags,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Alu { result: Type, sources: &'static [Type] },
    Control(Control),
    Transfer(Transfer),
    Matrix(Shape),
}

/// Rows that compute the same thing, each on its own types.
struct Family {
    compute: Computation,
    rows: &'static [Row],
}

macro_rules! opcode {
    (_) => {
        None
    };
    ($number:literal) => {
        Some($number)
    };
}

/// `|lane, sources| result => { name encoding si gfx9 gfx11 gfx12 result(sources) flags; ... }`
macro_rules! families {
    ($(|$lane:pat_param $(, $input:ident)*| $body:expr => {
        $($name:ident $encoding:ident $si:tt $gfx9:tt $gfx11:tt $gfx12:tt
            $result:ident($($source:ident)*) $($flag:ident)*;)*
    })*) => {
        &[$(super::Family {
            compute: |mut lane, [a, b, c], out, lanes, carries| {
                let mut flags = 0;
                for index in crate::bits::EachLane(lanes) {
                    (lane.index, lane.flag) = (index, carries >> index & 1 == 1);
                    let ($lane, [$($input,)* ..]) = (&mut lane, [a[index], b[index], c[index]]);
                    out[index] = $body;
                    flags |= u64::from(lane.flag) << index;
                }
                flags
            },
            rows: &[$(super::Row {
                name: stringify!($name),
                encoding: super::Encoding::$encoding,
                opcodes: [super::opcode!($si), super::opcode!($gfx9), super::opcode!($gfx11), super::opcode!($gfx12)],
                meaning: super::Meaning::Alu { result: super::Type::$result, sources: &[$(super::Type::$source),*] },
                flags: super::Flags::empty()$(.union(super::Flags::$flag))*,
            }),*],
        }),*]
    };
}
use {families, opcode};

/// What one opcode means.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: &'static Row,
    pub compute: Computation,
    pub flags: Flags,
    pub condition: u8,
}

const OPCODES: usize = 1024;

/// The rows of one chip, by encoding and opcode.
pub struct Table(Vec<Option<Entry>>);

impl Table {
    pub fn new(chip: Chip) -> Self {
        let families = integer::FAMILIES.iter().chain(float::FAMILIES);
        let computing = families.flat_map(|family| family.rows.iter().map(|row| (row, family.compute)));
        let nothing: Computation = |_, _, _, _, _| 0;
        let (column, absent) = match chip {
            Chip::Si => (0, Flags::empty()),
            Chip::Gfx900 => (1, Flags::NOT_GFX900 | Flags::CDNA_ONLY),
            Chip::Gfx906 => (1, Flags::GFX900_ONLY | Flags::CDNA_ONLY),
            Chip::Gfx942 => (1, Flags::GFX900_ONLY | Flags::NOT_CDNA),
            Chip::Gfx1100 => (2, Flags::empty()),
            Chip::Gfx1201 => (3, Flags::empty()),
        };
        let mut entries = vec![None; (Encoding::Mubuf as usize + 1) * OPCODES];
        for (row, compute) in computing.chain(other::ROWS.iter().map(|row| (row, nothing))) {
            let opcode = row.opcodes[column].filter(|_| !row.flags.intersects(absent));
            let Some(opcode) = opcode else { continue };
            let mut add = |distance: u8, flags, condition| {
                let slot = &mut entries
                    [row.encoding as usize * OPCODES + usize::from(opcode) + usize::from(distance)];
                debug_assert!(slot.is_none(), "{} has another row's opcode", row.name);
                *slot = Some(Entry { row, compute, flags, condition });
            };
            match row.meaning {
                Meaning::Alu { sources, .. } if row.flags.contains(Flags::CONDITIONS) => {
                    let count = if sources[0].format().is_some() { 16 } else { 8 };
                    // The conditions that never and always hold were dropped bit by bit.
                    let is_short = matches!(sources[0], Type::I16 | Type::U16);
                    let dropped = u8::from(chip == Chip::Gfx1201 || chip.is_rdna() && is_short);
                    for condition in dropped..count - dropped {
                        add(condition, row.flags, condition);
                        if row.encoding == Encoding::Vop {
                            add(
                                condition + if chip.is_rdna() { 128 } else { 16 },
                                row.flags | Flags::CMPX,
                                condition,
                            );
                        }
                    }
                }
                _ => add(0, row.flags, 0),
            }
        }
        Self(entries)
    }

    pub fn opcode_of(&self, encoding: Encoding, name: &str) -> Option<u32> {
        (0..OPCODES as u32)
            .find(|&opcode| self.get(encoding, opcode).is_some_and(|entry| entry.row.name == name))
    }

    pub fn get(&self, encoding: Encoding, opcode: u32) -> Option<Entry> {
        self.0[encoding as usize * OPCODES + opcode as usize]
    }
}
