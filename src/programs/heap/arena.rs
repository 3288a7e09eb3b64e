//! One range of huge pages, from which all threads take their large blocks and their slabs.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memmap2::MmapOptions;

use super::granules::Granules;
use super::mapped::{HUGE_PAGE, blank_pages};

pub const GRANULE: usize = 4 << 10;
/// Under a limit on addresses the arena is smaller. What does not fit comes from the system's allocator.
/// It is no larger because a system that does not overcommit counts it all as used.
const MOST_BYTES: usize = 256 << 20;

/// Its fields stay in this order, so that a short run touches one page of them.
#[repr(C)]
pub struct Arena {
    start: *mut u8,
    /// `None` until the first request.
    length: Option<usize>,
    granules: Granules<{ MOST_BYTES / GRANULE / 64 }>,
}

// SAFETY: the memory belongs to no thread.
unsafe impl Send for Arena {}

pub fn lock() -> MutexGuard<'static, Arena> {
    static ARENA: Mutex<Arena> =
        Mutex::new(Arena { start: null_mut(), length: None, granules: Granules::NONE_USED });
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
        block.addr().wrapping_sub(self.start.addr()) < self.length.unwrap_or(0)
    }

    fn run_of(&self, block: *mut u8, size: usize) -> Option<Range<usize>> {
        let offset = block.addr().wrapping_sub(self.start.addr());
        self.holds(block).then(|| offset / GRANULE..(offset + size).div_ceil(GRANULE))
    }

    fn take(&mut self, run: Range<usize>) -> bool {
        let exists = run.end <= self.length.unwrap_or_else(|| self.map()) / GRANULE;
        if exists {
            self.granules.take(run);
        }
        exists
    }

    /// Takes the addresses for good, from the start of a huge page, and returns how many there are.
    #[cold]
    fn map(&mut self) -> usize {
        let attempt = |length: usize| {
            let pages = blank_pages(MmapOptions::new().len(length + HUGE_PAGE).no_reserve_swap())?;
            let start = std::mem::ManuallyDrop::new(pages).as_mut_ptr();
            Some((start.map_addr(|address| address.next_multiple_of(HUGE_PAGE)), length))
        };
        let (start, length) =
            (0..4).map(|halvings| MOST_BYTES >> halvings).find_map(attempt).unwrap_or_default();
        self.start = start;
        *self.length.insert(length)
    }
}
