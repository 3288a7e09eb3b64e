//! Which value sits in which register, now and at the ends of blocks.
//!
//! A block changes few of a large file's registers. So the file is cut into rows, a snapshot shares the rows that it
//! has in common with the last, and comparing two looks only at the rows that they do not share.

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
    /// The one that was last taken or restored.
    pub base: Snapshot,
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
        Self { now: [[[Seat::EMPTY; ROW]; ROWS_IN_WORD]; WORDS], base: Snapshot::default(), rows, snapshots }
    }

    #[inline]
    pub fn set(&mut self, unit: Unit, seat: Seat) {
        self.now.as_flattened_mut().as_flattened_mut()[usize::from(unit)] = seat;
    }

    pub fn snapshot(&mut self) -> Snapshot {
        let (mut indices, known) = (self.snapshots[self.base.0 as usize], self.rows.len());
        for (index, row) in indices.as_flattened_mut().iter_mut().zip(self.now.as_flattened()) {
            // Unlike `!=`, this calls nothing.
            if self.rows[*index as usize].iter().zip(row).fold(0, |all, (old, new)| all | old.0 ^ new.0) != 0
            {
                *index = self.rows.len() as u32;
                self.rows.push(*row);
            }
        }
        if self.rows.len() > known {
            self.base = Snapshot(self.snapshots.len() as u32);
            self.snapshots.push(indices);
        }
        self.base
    }

    /// Replaces the list with the seats that differ, lowest first.
    pub fn compare(&self, old: Snapshot, new: Snapshot, differences: &mut Vec<Difference>) {
        differences.clear();
        if old == new {
            return;
        }
        let [old, new] = [old, new].map(|snapshot| self.snapshots[snapshot.0 as usize].as_flattened());
        for (index, (&old, &new)) in old.iter().zip(new).enumerate() {
            if old == new {
                continue;
            }
            let seats = self.rows[old as usize].iter().zip(&self.rows[new as usize]);
            for (unit, (&old, &new)) in ((index * ROW) as Unit..).zip(seats) {
                if old != new {
                    differences.push(Difference { unit, old, new });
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
