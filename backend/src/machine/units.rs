//! Sets of register units.
//!
//! Descriptions use [`RegSet`], which has room for any target. A pass that works on sets at each instruction uses a
//! [`UnitSet`] of the target's size, so that a CPU does not pay for a GPU's hundreds of registers.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Range, Sub, SubAssign};

use super::{Isa, Unit};
use crate::bits::ones;

/// A set of the first `64 * WORDS` units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitSet<const WORDS: usize>([u64; WORDS]);

/// A set of any target's units.
pub type RegSet = UnitSet<10>;

/// Calls a function that is generic in the words of its sets, with as few as hold the units of an `Isa`.
#[macro_export]
macro_rules! with_unit_words {
    ($isa:expr, $function:ident($($argument:expr),*)) => {
        match $isa.unit_count() {
            ..=64 => $function::<1>($($argument),*),
            65..=128 => $function::<2>($($argument),*),
            129..=384 => $function::<6>($($argument),*),
            _ => $function::<10>($($argument),*),
        }
    };
}

impl RegSet {
    pub const WORDS: usize = 10;
}

impl Isa {
    /// How many units there are at most. Those in no bank, such as flags, lie in a bank's last word or below.
    pub fn unit_count(&self) -> usize {
        self.banks.iter().fold(1, |count, bank| count.max(usize::from(bank.units.end))).next_multiple_of(64)
    }
}

impl<const WORDS: usize> Default for UnitSet<WORDS> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<const WORDS: usize> UnitSet<WORDS> {
    pub const EMPTY: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    /// Without the units that do not fit.
    #[inline]
    pub fn resized<const OTHER: usize>(&self) -> UnitSet<OTHER> {
        UnitSet(std::array::from_fn(|index| self.0.get(index).copied().unwrap_or(0)))
    }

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
        for (first, word) in (0..).step_by(64).zip(self.0) {
            for place in ones(word) {
                visit(first + place as Unit);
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
        impl<const WORDS: usize> $trait for UnitSet<WORDS> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|index| {
                    let ($left, $right) = (self.0[index], other.0[index]);
                    $word
                }))
            }
        }

        impl<const WORDS: usize> $assign_trait for UnitSet<WORDS> {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = $trait::$method(*self, other);
            }
        }
    };
}
set_operator!(BitOr bitor BitOrAssign bitor_assign |left, right| left | right);
set_operator!(BitAnd bitand BitAndAssign bitand_assign |left, right| left & right);
set_operator!(Sub sub SubAssign sub_assign |left, right| left & !right);
