//! Registers. A target's register files are one row of *units*, the smallest parts that can be written
//! alone. A register is a run of units, so pairs, tuples and overlapping views need no alias tables.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Range, Sub, SubAssign};

use cranelift_entity::entity_impl;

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

const WORDS: usize = 6;

/// A set of units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet([u64; WORDS]);

impl RegSet {
    pub const CAPACITY: usize = 64 * WORDS;
    pub const EMPTY: RegSet = RegSet([0; WORDS]);

    pub const fn of(units: Range<Unit>) -> Self {
        Self::EMPTY.with(units)
    }

    pub const fn with(self, units: Range<Unit>) -> Self {
        self.with_every(units, 1)
    }

    /// Adds every `step`th unit of a range.
    pub const fn with_every(mut self, units: Range<Unit>, step: Unit) -> Self {
        let mut unit = units.start;
        while unit < units.end {
            self.0[unit as usize / 64] |= 1 << (unit % 64);
            unit += step;
        }
        self
    }

    #[inline]
    pub const fn contains(&self, unit: Unit) -> bool {
        self.0[unit as usize / 64] >> (unit % 64) & 1 != 0
    }

    #[inline]
    pub fn contains_all(&self, mut units: Range<Unit>) -> bool {
        units.all(|unit| self.contains(unit))
    }

    #[inline]
    pub fn contains_any(&self, mut units: Range<Unit>) -> bool {
        units.any(|unit| self.contains(unit))
    }

    #[inline]
    pub fn insert(&mut self, units: Range<Unit>) {
        for_each_word(units, |index, bits| self.0[index] |= bits);
    }

    /// Adds those of the units that `other` lacks.
    #[inline]
    pub fn insert_unless(&mut self, units: Range<Unit>, other: &RegSet) {
        for_each_word(units, |index, bits| self.0[index] |= bits & !other.0[index]);
    }

    #[inline]
    pub fn remove(&mut self, units: Range<Unit>) {
        for_each_word(units, |index, bits| self.0[index] &= !bits);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn first(&self) -> Option<Unit> {
        self.first_from(0)
    }

    /// The lowest unit that is at least `from`.
    #[inline]
    pub fn first_from(&self, from: Unit) -> Option<Unit> {
        let mut keep = u64::MAX << (from % 64);
        for index in from as usize / 64..WORDS {
            let word = self.0[index] & std::mem::replace(&mut keep, u64::MAX);
            if word != 0 {
                return Some((64 * index) as Unit + word.trailing_zeros() as Unit);
            }
        }
        None
    }

    pub fn last(&self) -> Option<Unit> {
        let index = self.0.iter().rposition(|&word| word != 0)?;
        Some((64 * index) as Unit + self.0[index].ilog2() as Unit)
    }

    pub fn iter(self) -> impl Iterator<Item = Unit> {
        std::iter::successors(self.first(), move |&unit| self.first_from(unit + 1))
    }

    /// Lowest first, and quicker than [`iter`](Self::iter).
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(Unit)) {
        for (first, mut word) in (0..).step_by(64).zip(self.0) {
            while word != 0 {
                visit(first + word.trailing_zeros() as Unit);
                word &= word - 1;
            }
        }
    }

    /// The units at which `width` members in a row start.
    #[inline]
    pub fn runs(mut self, width: u8) -> Self {
        let mut covered = 1;
        while covered < width {
            let step = covered.min(width - covered).min(63);
            for index in 0..WORDS {
                let above = self.0.get(index + 1).map_or(0, |word| word << (64 - step));
                self.0[index] &= self.0[index] >> step | above;
            }
            covered += step;
        }
        self
    }
}

/// Calls `visit` with the index of a word and bits in it, until they make up the units.
#[inline(always)]
fn for_each_word(units: Range<Unit>, mut visit: impl FnMut(usize, u64)) {
    if units.end == units.start.wrapping_add(1) {
        return visit(units.start as usize / 64, 1 << (units.start % 64));
    }
    let mut unit = units.start;
    while unit < units.end {
        let count = (units.end - unit).min(64 - unit % 64);
        visit(unit as usize / 64, u64::MAX >> (64 - count) << (unit % 64));
        unit += count;
    }
}

macro_rules! set_operator {
    ($trait:ident $method:ident $assign_trait:ident $assign:ident |$left:ident, $right:ident| $word:expr) => {
        impl $trait for RegSet {
            type Output = RegSet;

            #[inline]
            fn $method(self, other: RegSet) -> RegSet {
                RegSet(std::array::from_fn(|index| {
                    let ($left, $right) = (self.0[index], other.0[index]);
                    $word
                }))
            }
        }

        impl $assign_trait for RegSet {
            #[inline]
            fn $assign(&mut self, other: RegSet) {
                *self = $trait::$method(*self, other);
            }
        }
    };
}
set_operator!(BitOr bitor BitOrAssign bitor_assign |left, right| left | right);
set_operator!(BitAnd bitand BitAndAssign bitand_assign |left, right| left & right);
set_operator!(Sub sub SubAssign sub_assign |left, right| left & !right);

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
}
