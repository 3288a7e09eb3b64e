//! Registers. A target's register files are one row of *units*, the smallest parts that can be written
//! alone. A register is a run of units, so pairs, tuples and overlapping views need no alias tables.

use std::ops::Range;

use cranelift_entity::entity_impl;

use super::RegSet;

pub type Unit = u16;

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Virtual(u32);
entity_impl!(Virtual, "%");

/// A run of units: part or all of a virtual register, or of the physical ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg {
    id: u32,
    start: u16,
    width: u8,
    spare: Spare,
}

/// Fills a register's last byte, whose other values then keep an `Option` of it as small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
enum Spare {
    Zero,
}

const _: () = assert!(size_of::<Option<Reg>>() == 8);

impl std::hash::Hash for Reg {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.id) | u64::from(self.start) << 32 | u64::from(self.width) << 48);
    }
}

impl Reg {
    const PHYSICAL: u32 = u32::MAX - 1;

    pub const fn physical(first: Unit, width: u8) -> Self {
        Self { id: Self::PHYSICAL, start: first, width, spare: Spare::Zero }
    }

    pub fn whole(register: Virtual, width: u8) -> Self {
        Self { id: register.as_u32(), start: 0, width, spare: Spare::Zero }
    }

    /// The same units of another virtual register.
    #[inline]
    pub fn within(self, register: Virtual) -> Self {
        Self { id: register.as_u32(), ..self }
    }

    #[inline]
    pub fn as_virtual(self) -> Option<Virtual> {
        (self.id != Self::PHYSICAL).then(|| Virtual::from_u32(self.id))
    }

    #[inline]
    pub const fn is_physical(self) -> bool {
        self.id == Self::PHYSICAL
    }

    /// The first unit of a physical register; the offset of a slice within its virtual register.
    #[inline]
    pub const fn start(self) -> Unit {
        self.start
    }

    #[inline]
    pub const fn width(self) -> u8 {
        self.width
    }

    #[inline]
    pub const fn units(self) -> Range<Unit> {
        self.start..self.start + self.width as Unit
    }

    #[inline]
    pub const fn slice(self, offset: Unit, width: u8) -> Self {
        debug_assert!(offset + width as Unit <= self.width as Unit);
        Self { start: self.start + offset, width, ..self }
    }

    pub const fn low(self) -> Self {
        self.slice(0, self.width / 2)
    }

    pub const fn high(self) -> Self {
        self.slice(self.width as Unit / 2, self.width / 2)
    }

    #[inline]
    pub const fn overlaps(self, other: Reg) -> bool {
        self.id == other.id && self.start < other.units().end && other.start < self.units().end
    }

    pub const fn covers(self, other: Reg) -> bool {
        self.id == other.id && self.start <= other.start && other.units().end <= self.units().end
    }

    /// The one register that `self` and then `next` make up, if they are neighbours.
    pub fn joined(self, next: Reg) -> Option<Reg> {
        (self.id == next.id && self.units().end == next.start)
            .then(|| Self { width: self.width + next.width, ..self })
    }
}

/// Units between which a plain copy moves values.
#[derive(Debug)]
pub struct Bank {
    /// For dumps: unit `n` of the bank prints as this name and `n`.
    pub name: &'static str,
    pub units: Range<Unit>,
    pub unit_bytes: u32,
    /// Each lane of a wave has its own, and a copy moves only those of the active lanes.
    pub per_lane: bool,
    /// Hand out units in turn, not the lowest free one, so that scheduling meets few false dependences.
    pub rotate: bool,
}

/// An index into [`Isa::classes`](super::Isa::classes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class(pub u8);

#[derive(Debug)]
pub struct ClassInfo {
    pub name: &'static str,
    /// An index into [`Isa::banks`](super::Isa::banks).
    pub bank: u8,
    pub width: u8,
    /// The units at which a register of the class may start.
    pub starts: RegSet,
    /// The bytes that a spill takes, where values fill only the low part of one unit, as a `double` does of a vector
    /// register. A target stores and reloads as much as the slot holds.
    pub narrow_bytes: Option<u32>,
}

impl ClassInfo {
    pub const fn new(name: &'static str, bank: u8, width: u8, starts: RegSet) -> Self {
        Self { name, bank, width, starts, narrow_bytes: None }
    }

    pub fn spill_bytes(&self, banks: &[Bank]) -> u64 {
        self.narrow_bytes.unwrap_or(u32::from(self.width) * banks[self.bank as usize].unit_bytes).into()
    }
}
