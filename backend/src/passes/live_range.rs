//! A set of positions, as disjoint, half-open runs.

use std::collections::BTreeMap;

use smallvec::SmallVec;

/// How many runs an insertion may move aside.
const MOST_MOVED: usize = 64;

#[derive(Clone, Default)]
pub struct LiveRange {
    sorted: SmallVec<[(u32, u32); 2]>,
    /// From start to end, the runs that came so far out of order that sorting them in would take quadratic time.
    late: BTreeMap<u32, u32>,
}

impl LiveRange {
    pub fn run_count(&self) -> usize {
        self.sorted.len() + self.late.len()
    }

    /// In no particular order.
    pub fn runs(&self) -> impl Iterator<Item = (u32, u32)> {
        self.sorted.iter().copied().chain(self.late.iter().map(|(&start, &end)| (start, end)))
    }

    pub fn meets(&self, (start, end): (u32, u32)) -> bool {
        self.sorted.get(self.sorted.partition_point(|run| run.1 <= start)).is_some_and(|run| run.0 < end)
            || !self.late.is_empty() && self.late.range(..end).next_back().is_some_and(|run| *run.1 > start)
    }

    /// Adds a run that meets none.
    pub fn insert(&mut self, (start, end): (u32, u32)) {
        let runs = &mut self.sorted;
        let at = runs.partition_point(|run| run.1 <= start);
        let (joins_next, is_late) =
            (runs.get(at).is_some_and(|next| next.0 == end), runs.len() - at > MOST_MOVED);
        match at.checked_sub(1).filter(|&before| runs[before].1 == start) {
            Some(before) if joins_next && !is_late => runs[before].1 = runs.remove(at).1,
            Some(before) => runs[before].1 = end,
            None if joins_next => runs[at].0 = start,
            None if is_late => _ = self.late.insert(start, end),
            None => runs.insert(at, (start, end)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_found_in_whatever_order_they_came() {
        const COUNT: u32 = 701;
        for stride in [1, 2, 263, COUNT - 1] {
            let mut range = LiveRange::default();
            let is_live = |run: u32| run % 5 != 3 && run % 7 != 1;
            let runs = (0..COUNT).map(|step| step * stride % COUNT).filter(|&run| is_live(run));
            runs.for_each(|run| range.insert((2 * run, 2 * run + 2)));
            for start in 0..2 * COUNT - 3 {
                let expected = (start..start + 2).any(|position| is_live(position / 2));
                assert_eq!(range.meets((start, start + 2)), expected, "{stride} {start}");
            }
            let covered: u32 = range.runs().map(|(start, end)| end - start).sum();
            assert_eq!(covered as usize, 2 * (0..COUNT).filter(|&run| is_live(run)).count());
        }
    }
}
