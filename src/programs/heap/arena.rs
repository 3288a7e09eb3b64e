//! One range of huge pages, from which all threads take their large blocks and their slabs.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::granules::Granules;
use crate::programs::pages;

pub const GRANULE: usize = 4 << 10;
/// Under a limit on addresses the arena is smaller. What does not fit comes from the system's allocator.
const MOST_BYTES: usize = 1 << 30;
const COMMIT_STEP: usize = 16 << 20;

/// Its fields stay in this order, so that a short run touches one page of them.
#[repr(C)]
pub struct Arena {
    start: *mut u8,
    /// `None` until the first request.
    reserved: Option<usize>,
    committed: usize,
    granules: Granules<{ MOST_BYTES / GRANULE / 64 }>,
}

// SAFETY: the memory belongs to no thread.
unsafe impl Send for Arena {}

pub fn lock() -> MutexGuard<'static, Arena> {
    static ARENA: Mutex<Arena> =
        Mutex::new(Arena { start: null_mut(), reserved: None, committed: 0, granules: Granules::NONE_USED });
    ARENA.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Arena {
    /// A block that is aligned to a granule.
    pub fn allocate(&mut self, size: usize) -> Option<*mut u8> {
        let run = self.granules.find(size.div_ceil(GRANULE));
        self.take(run.clone()).then(|| self.start.wrapping_add(run.start * GRANULE))
    }

    /// Returns whether the block was the arena's.
    pub fn free(&mut self, block: *mut u8, size: usize) -> bool {
        self.run_of(block, size).map(|run| self.granules.give_back(run)).is_some()
    }

    /// Returns whether the block is the arena's, and now has the new size where it lies.
    pub fn resize(&mut self, block: *mut u8, size: usize, new_size: usize) -> bool {
        let Some(run) = self.run_of(block, size) else { return false };
        let end = run.start + new_size.div_ceil(GRANULE);
        if end <= run.end {
            self.granules.give_back(end..run.end);
            return true;
        }
        self.granules.are_free(run.end..end) && self.take(run.end..end)
    }

    pub fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.start.addr()) < self.committed
    }

    fn run_of(&self, block: *mut u8, size: usize) -> Option<Range<usize>> {
        let offset = block.addr().wrapping_sub(self.start.addr());
        self.holds(block).then(|| offset / GRANULE..(offset + size).div_ceil(GRANULE))
    }

    fn take(&mut self, run: Range<usize>) -> bool {
        let exists = run.end <= self.committed / GRANULE || self.commit(run.end);
        if exists {
            self.granules.take(run);
        }
        exists
    }

    #[cold]
    fn commit(&mut self, granules: usize) -> bool {
        let reserved = *self.reserved.get_or_insert_with(|| {
            let attempt = |size: usize| Some((pages::reserve(size)?, size));
            let size;
            (self.start, size) =
                (0..6).map(|halvings| MOST_BYTES >> halvings).find_map(attempt).unwrap_or_default();
            size
        });
        if granules > reserved / GRANULE {
            return false;
        }
        let end = (granules * GRANULE).next_multiple_of(COMMIT_STEP);
        // SAFETY: the reservation is a multiple of the step, so it holds these pages.
        let is_granted = unsafe { pages::commit(self.start.add(self.committed), end - self.committed) };
        if is_granted {
            self.committed = end;
        }
        is_granted
    }
}
