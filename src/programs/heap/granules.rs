//! Which granules of a range are in use. A request takes the lowest run that fits, so what one pass frees serves the
//! next, whatever sizes they ask for.

use std::ops::Range;

pub struct Granules<const WORDS: usize> {
    /// All below it are in use.
    lowest_free: usize,
    /// None from it on has ever been.
    end: usize,
    used: [u64; WORDS],
}

impl<const WORDS: usize> Granules<WORDS> {
    pub const NONE_USED: Self = Self { lowest_free: 0, end: 0, used: [0; WORDS] };

    /// The first in `range` that is used, or that is not; otherwise the range's end.
    fn first(&self, range: Range<usize>, is_used: bool) -> usize {
        let mut at = range.start;
        while at < range.end.min(self.end) {
            let word = if is_used { self.used[at / 64] } else { !self.used[at / 64] } >> (at % 64);
            if word != 0 {
                return range.end.min(at + word.trailing_zeros() as usize);
            }
            at = (at | 63) + 1;
        }
        if is_used { range.end } else { at.min(range.end) }
    }

    pub fn are_free(&self, range: Range<usize>) -> bool {
        self.first(range.clone(), true) == range.end
    }

    /// The lowest free run of this length. It may reach past the last granule.
    pub fn find(&mut self, count: usize) -> Range<usize> {
        self.lowest_free = self.first(self.lowest_free..self.end, false);
        let mut start = self.lowest_free;
        loop {
            match self.first(start..start + count, true) {
                end if end == start + count => return start..end,
                obstacle => start = self.first(obstacle..self.end, false),
            }
        }
    }

    pub fn take(&mut self, range: Range<usize>) {
        self.end = self.end.max(range.end);
        self.flip(range);
    }

    pub fn give_back(&mut self, range: Range<usize>) {
        self.lowest_free = self.lowest_free.min(range.start);
        self.flip(range);
    }

    fn flip(&mut self, Range { mut start, end }: Range<usize>) {
        while start < end {
            let count = (64 - start % 64).min(end - start);
            self.used[start / 64] ^= u64::MAX >> (64 - count) << (start % 64);
            start += count;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_gets_the_lowest_run_that_fits() {
        let (mut granules, mut model) = (Granules::<128>::NONE_USED, [false; 8192]);
        let (mut state, mut runs) = (1u64, vec![0..0; 32]);
        for _ in 0..3000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let (run, count) = (&mut runs[(state >> 59) as usize], 1 + (state >> 30) as usize % 150);
            granules.give_back(run.clone());
            model[run.clone()].fill(false);
            let lowest = model.windows(count).position(|window| !window.contains(&true)).unwrap();
            *run = granules.find(count);
            assert_eq!(*run, lowest..lowest + count);
            assert_eq!(granules.are_free(run.end..run.end + 70), !model[run.end..][..70].contains(&true));
            granules.take(run.clone());
            model[run.clone()].fill(true);
        }
    }
}
