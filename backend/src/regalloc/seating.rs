//! Which value sits in which register, now and at the ends of blocks.
//!
//! A block changes few of a large file's registers. So the file is cut into rows, a snapshot shares the rows that it
//! has in common with the last, and comparing two looks only at the rows that they do not share.

use crate::bits::ones;
use crate::machine::{Unit, Virtual};

const ROW: usize = 8;
const ROWS_IN_WORD: usize = 64 / ROW;

/// A unit at which a value's register starts, or none does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seat(u32);

impl Seat {
    pub const EMPTY: Self = Self(u32::MAX);

    /// `clean` is whether the value's slot holds it too.
    #[inline]
    pub fn new(value: Virtual, clean: bool) -> Self {
        Self(value.as_u32() << 1 | u32::from(clean))
    }

    #[inline]
    pub fn taken(self) -> Option<(Virtual, bool)> {
        (self != Self::EMPTY).then(|| (Virtual::from_u32(self.0 >> 1), self.0 & 1 != 0))
    }
}

/// The default has no values.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Snapshot(u32);

/// A unit's seat in two snapshots.
#[derive(Clone, Copy)]
pub struct Difference {
    pub unit: Unit,
    pub old: Seat,
    pub new: Seat,
}

pub struct Seating<const WORDS: usize> {
    now: [[[Seat; ROW]; ROWS_IN_WORD]; WORDS],
    /// A bit for each row that has been written since `base`.
    written: [u8; WORDS],
    /// The one that was last taken or restored.
    base: Snapshot,
    rows: Vec<[Seat; ROW]>,
    /// Indices into `rows`.
    snapshots: Vec<[[u32; ROWS_IN_WORD]; WORDS]>,
}

impl<const WORDS: usize> Seating<WORDS> {
    pub fn new(blocks: usize) -> Self {
        let (mut rows, mut snapshots) =
            (Vec::with_capacity(2 * blocks), Vec::with_capacity(blocks + blocks / 2));
        rows.push([Seat::EMPTY; ROW]);
        snapshots.push([[0; ROWS_IN_WORD]; WORDS]);
        Self {
            now: [[[Seat::EMPTY; ROW]; ROWS_IN_WORD]; WORDS],
            written: [0; WORDS],
            base: Snapshot::default(),
            rows,
            snapshots,
        }
    }

    #[inline]
    pub fn set(&mut self, unit: Unit, seat: Seat) {
        self.now.as_flattened_mut().as_flattened_mut()[usize::from(unit)] = seat;
        self.written[usize::from(unit) / 64] |= 1 << (usize::from(unit) / ROW % ROWS_IN_WORD);
    }

    pub fn base(&self) -> Snapshot {
        self.base
    }

    /// Says that the seats are now those of a snapshot.
    pub fn rebase(&mut self, snapshot: Snapshot) {
        (self.base, self.written) = (snapshot, [0; WORDS]);
    }

    pub fn snapshot(&mut self) -> Snapshot {
        if self.written == [0; WORDS] {
            return self.base;
        }
        let mut indices = self.snapshots[self.base.0 as usize];
        for ((indices, rows), written) in indices.iter_mut().zip(&self.now).zip(self.written) {
            for at in ones(written.into()) {
                if unequal(&self.rows[indices[at] as usize], &rows[at]) != 0 {
                    indices[at] = self.rows.len() as u32;
                    self.rows.push(rows[at]);
                }
            }
        }
        self.snapshots.push(indices);
        self.rebase(Snapshot(self.snapshots.len() as u32 - 1));
        self.base
    }

    /// Replaces the list with the seats that differ, lowest first.
    pub fn compare(&self, old: Snapshot, new: Snapshot, differences: &mut Vec<Difference>) {
        differences.clear();
        if old == new {
            return;
        }
        let words = self.snapshots[old.0 as usize].iter().zip(&self.snapshots[new.0 as usize]);
        for (word, (old, new)) in words.enumerate() {
            for row in ones(unequal(old, new).into()) {
                let (old, new) = (&self.rows[old[row] as usize], &self.rows[new[row] as usize]);
                for at in ones(unequal(old, new).into()) {
                    differences.push(Difference {
                        unit: (64 * word + ROW * row + at) as Unit,
                        old: old[at],
                        new: new[at],
                    });
                }
            }
        }
    }

    /// Each value with its unit, and whether it is clean.
    pub fn residents(&self, snapshot: Snapshot) -> impl Iterator<Item = (Virtual, Unit, bool)> {
        let rows = self.snapshots[snapshot.0 as usize].as_flattened().iter();
        let seats = rows.flat_map(|&index| self.rows[index as usize]).zip(0..);
        seats.filter_map(|(seat, unit)| seat.taken().map(|(value, clean)| (value, unit, clean)))
    }
}

/// A bit for each place in which they differ. It compiles to a few vector instructions.
#[inline]
fn unequal<T: PartialEq>(one: &[T; 8], other: &[T; 8]) -> u8 {
    (0..8).fold(0, |bits, at| bits | u8::from(one[at] != other[at]) << at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snapshots_differ_in_just_the_seats_that_changed() {
        let (mut seating, mut model, mut taken) = (Seating::<2>::new(0), [Seat::EMPTY; 128], Vec::new());
        let mut state = 1u64;
        for _ in 0..200 {
            for _ in 0..state >> 61 {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                let seat = Seat::new(Virtual::from_u32((state >> 20) as u32 % 3), state >> 30 & 1 != 0);
                let (unit, seat) =
                    ((state >> 40) as Unit % 128, if state >> 50 & 3 == 0 { Seat::EMPTY } else { seat });
                seating.set(unit, seat);
                model[usize::from(unit)] = seat;
            }
            state = state.wrapping_mul(3).wrapping_add(1 << 61);
            taken.push((seating.snapshot(), model));
        }
        let mut differences = Vec::new();
        for (index, (old, old_seats)) in taken.iter().enumerate() {
            let (new, new_seats) = &taken[index * 7 % taken.len()];
            seating.compare(*old, *new, &mut differences);
            let expected = (0..128).filter(|&unit| old_seats[unit] != new_seats[unit]);
            let expected = expected.map(|unit| (unit as Unit, old_seats[unit].0, new_seats[unit].0));
            assert!(differences.iter().map(|each| (each.unit, each.old.0, each.new.0)).eq(expected));
            assert_eq!(
                seating.residents(*old).count(),
                old_seats.iter().filter_map(|seat| seat.taken()).count()
            );
        }
        assert!(seating.residents(seating.base()).count() > 64);
    }
}
