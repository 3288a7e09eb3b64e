//! The programs' memory allocator. The library leaves that choice to its host.
//!
//! A compilation makes many small, short-lived vectors, and a short one spends a quarter of its time on page faults.
//! So each thread keeps a free list for each size, and cuts new blocks from huge pages. Nothing goes back to the
//! system, which suits a process that compiles one module.

#![allow(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

const ALIGN: usize = 16;
/// Larger blocks come from the system, which can grow them without copying.
const LARGEST: usize = 256 << 10;
const CLASSES: usize = class_of(LARGEST) + 1;
const HUGE_PAGE: usize = 2 << 20;
const CHUNK: usize = 8 * HUGE_PAGE;

/// Sizes go up in steps of 16 bytes to 128, and then in four steps for each power of two.
#[inline]
const fn class_of(size: usize) -> usize {
    let last = size - 1;
    let shift = (last | 64).ilog2() as usize - 2;
    4 * (shift - 4) + (last >> shift)
}

#[inline]
const fn size_of_class(class: usize) -> usize {
    if class < 8 { ALIGN * (class + 1) } else { (class % 4 + 5) << (class / 4 + 3) }
}

#[inline]
fn pooled(layout: Layout) -> Option<usize> {
    (layout.size() <= LARGEST && layout.align() <= ALIGN).then(|| class_of(layout.size()))
}

struct Pool {
    /// A free block starts with the address of the next.
    free: [Cell<*mut u8>; CLASSES],
    /// What is left of the newest chunk.
    next: Cell<*mut u8>,
    room: Cell<usize>,
}

thread_local! {
    // It has no destructor, so it can be used at any time in a thread's life, and using it allocates nothing.
    static POOL: Pool = const { Pool { free: [const { Cell::new(null_mut()) }; CLASSES], next: Cell::new(null_mut()), room: Cell::new(0) } };
}

impl Pool {
    #[cold]
    fn cut(&self, size: usize) -> *mut u8 {
        if self.room.get() < size {
            let chunk = new_chunk();
            if chunk.is_null() {
                return chunk;
            }
            self.next.set(chunk);
            self.room.set(CHUNK);
        }
        self.room.set(self.room.get() - size);
        self.next.replace(self.next.get().wrapping_add(size))
    }
}

fn new_chunk() -> *mut u8 {
    // SAFETY: the size is not zero, and is a multiple of the alignment, which is a power of two.
    let chunk = unsafe { System.alloc(Layout::from_size_align_unchecked(CHUNK, HUGE_PAGE)) };
    #[cfg(target_os = "linux")]
    if !chunk.is_null() {
        const MADV_HUGEPAGE: i32 = 14;
        unsafe extern "C" {
            fn madvise(start: *mut u8, length: usize, advice: i32) -> i32;
        }
        // SAFETY: the range is ours, and this advice changes no contents. A refusal only leaves small pages.
        unsafe { madvise(chunk, CHUNK, MADV_HUGEPAGE) };
    }
    chunk
}

pub struct Heap;

// SAFETY: a block is in one free list or with one owner. Chunks are never freed, so a block may be freed on any
// thread. Each is at least its layout's size, and is aligned since every class is a multiple of `ALIGN`.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` asks for.
        let Some(class) = pooled(layout) else { return unsafe { System.alloc(layout) } };
        POOL.with(|pool| match pool.free[class].get() {
            block if block.is_null() => pool.cut(size_of_class(class)),
            // SAFETY: `dealloc` wrote the link, and nobody has owned the block since.
            block => pool.free[class].replace(unsafe { block.cast::<*mut u8>().read() }),
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the same layout led to `System` in `alloc`.
        let Some(class) = pooled(layout) else { return unsafe { System.dealloc(block, layout) } };
        // SAFETY: the block is ours again, and has room and alignment for a pointer.
        POOL.with(|pool| unsafe { block.cast::<*mut u8>().write(pool.free[class].replace(block)) });
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new size makes a valid layout, and that the block has the old one.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (pooled(layout), pooled(wanted)) {
                (None, None) => return System.realloc(block, layout, size),
                (old, new) if old == new => return block,
                _ => {}
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_size_has_the_smallest_class_that_holds_it() {
        for size in 1..=LARGEST {
            let class = class_of(size);
            assert!(size_of_class(class) >= size && size_of_class(class).is_multiple_of(ALIGN), "{size}");
            assert!(class == 0 || size_of_class(class - 1) < size, "{size}");
        }
    }

    #[test]
    fn blocks_keep_their_contents_as_they_grow_and_shrink() {
        let (mut state, mut blocks) = (1u64, [(null_mut::<u8>(), Layout::new::<u8>()); 64]);
        for _ in 0..4000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let (index, size) = (
                (state >> 58) as usize,
                1 + ((state >> 20) as usize & ((1 << 21) - 1) >> (state >> 50 & 15)),
            );
            let (block, layout) = &mut blocks[index];
            unsafe {
                let kept = if block.is_null() { 0 } else { size.min(layout.size()) };
                let new = Layout::from_size_align(size, 1 << (index % 7)).unwrap();
                *block = if block.is_null() { Heap.alloc(new) } else { Heap.realloc(*block, *layout, size) };
                assert!(block.addr().is_multiple_of(new.align()));
                assert!(std::slice::from_raw_parts(*block, kept).iter().all(|&byte| byte == index as u8));
                block.write_bytes(index as u8, size);
                *layout = new;
            }
        }
    }
}
