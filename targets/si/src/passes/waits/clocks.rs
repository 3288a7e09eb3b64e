//! When each register last met each kind of event.
//!
//! Every kind has a clock of its own. What still matters at the end of a block flows to its successors as a short list
//! of ages.

use xllc_backend::machine::Unit;

/// No register has this unit, which stands for all of them.
pub const ANY: Unit = 109;
/// No count or wait state reaches further back.
const HORIZON: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pending {
    kind: u8,
    unit: Unit,
    age: u8,
}

/// Keeps the younger of two events, and says whether `entry` changed.
pub fn merge(entry: &mut Vec<Pending>, arriving: &[Pending]) -> bool {
    let is_known = |each: &Pending| {
        let at = entry.partition_point(|known| (known.kind, known.unit) < (each.kind, each.unit));
        entry
            .get(at)
            .is_some_and(|known| (known.kind, known.unit) == (each.kind, each.unit) && known.age <= each.age)
    };
    if arriving.iter().all(is_known) {
        return false;
    }
    entry.extend(arriving);
    entry.sort_unstable();
    entry.dedup_by_key(|each| (each.kind, each.unit));
    true
}

pub struct Clocks<const KINDS: usize> {
    /// By unit, so that an operand's events share a line of the cache.
    last: Vec<[u32; KINDS]>,
    pub now: [u32; KINDS],
    /// The events up to here are over.
    covered: [u32; KINDS],
    /// From this age on, an event does not matter.
    lifetimes: [u32; KINDS],
    touched: Vec<(u8, Unit)>,
}

impl<const KINDS: usize> Clocks<KINDS> {
    pub fn new(unit_count: usize, lifetimes: [u32; KINDS]) -> Self {
        // The edge of a tuple may lie after the last unit.
        Self {
            last: vec![[0; KINDS]; unit_count + 1],
            now: [0; KINDS],
            covered: [0; KINDS],
            lifetimes,
            touched: Vec::new(),
        }
    }

    pub fn enter(&mut self, pending: &[Pending]) {
        self.covered = self.now;
        self.now = self.now.map(|now| now + HORIZON);
        self.touched.clear();
        pending.iter().for_each(|each| self.note_aged(each.kind.into(), [each.unit], each.age.into()));
    }

    pub fn leave(&self, pending: &mut Vec<Pending>) {
        pending.clear();
        for &(kind, unit) in &self.touched {
            let age = self.age(kind.into(), unit).filter(|&age| age < self.lifetimes[usize::from(kind)]);
            pending.extend(age.map(|age| Pending { kind, unit, age: age.min(HORIZON - 2) as u8 }));
        }
    }

    /// `None` if nothing of that kind is outstanding for the unit.
    #[inline]
    pub fn age(&self, kind: usize, unit: Unit) -> Option<u32> {
        let last = self.last[usize::from(unit)][kind];
        (last > self.covered[kind]).then(|| self.now[kind] - last)
    }

    #[inline]
    pub fn note(&mut self, kind: usize, units: impl IntoIterator<Item = Unit>) {
        self.note_aged(kind, units, 0);
    }

    /// Notes an event that lies `age` back, unless a later one is known.
    #[inline]
    pub fn note_aged(&mut self, kind: usize, units: impl IntoIterator<Item = Unit>, age: u32) {
        for unit in units {
            let last = &mut self.last[usize::from(unit)][kind];
            if *last <= self.covered[kind] {
                self.touched.push((kind as u8, unit));
            }
            *last = (*last).max(self.now[kind] - age);
        }
    }

    pub fn forget(&mut self, kind: usize, unit: Unit) {
        self.last[usize::from(unit)][kind] = 0;
    }

    /// Ends all events of a kind but the last `count`.
    pub fn cover(&mut self, kind: usize, count: u32) {
        self.covered[kind] = self.covered[kind].max(self.now[kind].saturating_sub(count));
    }
}
