//! The programs' memory allocator. The library leaves that choice to its host.
//!
//! A compilation makes many small, short-lived vectors, and a short one spends a quarter of its time on page faults.
//! So each thread keeps a free list for each size, and cuts new blocks from huge pages. Nothing goes back to the
//! system, which suits a process that compiles one module.

#![allow(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

const ALIGN: usize = 16;
/// Larger blocks come from the system, which can grow them without copying, and use them again for any size.
const LARGEST: usize = 256 << 10;
/// A short compilation gains more from huge pages, so blocks up to this size are cut too while the first chunk lasts.
const LARGEST_AT_FIRST: usize = 2 << 20;
const CLASSES: usize = class_of(LARGEST_AT_FIRST) + 1;
/// What a thread takes at a time for its small blocks.
const SLAB: usize = 128 << 10;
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
    (layout.size() <= LARGEST_AT_FIRST && layout.align() <= ALIGN).then(|| class_of(layout.size()))
}

/// Memory that has never been handed out.
#[derive(Clone, Copy)]
struct Room {
    next: *mut u8,
    size: usize,
}

// SAFETY: nothing else refers to the memory, and it belongs to no thread.
unsafe impl Send for Room {}

impl Room {
    const NONE: Self = Self { next: null_mut(), size: 0 };

    /// If too little is left, `refill` gives `refill_size` more, or null.
    fn cut(&mut self, size: usize, refill_size: usize, refill: impl FnOnce() -> *mut u8) -> *mut u8 {
        if self.size < size {
            let next = refill();
            if next.is_null() {
                return next;
            }
            *self = Self { next, size: refill_size };
        }
        let block = self.next;
        *self = Self { next: block.wrapping_add(size), size: self.size - size };
        block
    }
}

struct Pool {
    /// A free block starts with the address of the next.
    free: [Cell<*mut u8>; CLASSES],
    slab: Cell<Room>,
}

thread_local! {
    // It has no destructor, so it can be used at any time in a thread's life, and using it allocates nothing.
    static POOL: Pool = const { Pool { free: [const { Cell::new(null_mut()) }; CLASSES], slab: Cell::new(Room::NONE) } };
}

impl Pool {
    #[cold]
    fn cut(&self, size: usize) -> *mut u8 {
        if size > SLAB / 8 {
            return cut_shared(size);
        }
        let mut slab = self.slab.get();
        let block = slab.cut(size, SLAB, || cut_shared(SLAB));
        self.slab.set(slab);
        block
    }
}

/// Threads share the huge pages, since clearing one for each would cost a small module more than its thread saves.
fn cut_shared(size: usize) -> *mut u8 {
    static NEWEST_CHUNK: Mutex<Room> = Mutex::new(Room::NONE);
    let mut room = NEWEST_CHUNK.lock().unwrap_or_else(PoisonError::into_inner);
    if size > LARGEST && !(is_in_first_chunk(room.next) && size < room.size) {
        // SAFETY: the size is not zero, and the alignment is a power of two.
        return unsafe { System.alloc(Layout::from_size_align_unchecked(size, ALIGN)) };
    }
    room.cut(size, CHUNK, new_chunk)
}

/// Its address, or 0 until there is one.
static FIRST_CHUNK: AtomicUsize = AtomicUsize::new(0);

fn is_in_first_chunk(block: *mut u8) -> bool {
    let start = FIRST_CHUNK.load(Ordering::Relaxed);
    start != 0 && block.addr().wrapping_sub(start) < CHUNK
}

/// The layout with which the system made the block, unless it is ours.
#[inline]
fn system_layout(block: *mut u8, layout: Layout) -> Option<Layout> {
    match pooled(layout) {
        Some(_) if layout.size() <= LARGEST || is_in_first_chunk(block) => None,
        Some(class) => Layout::from_size_align(size_of_class(class), ALIGN).ok(),
        None => layout.align_to(ALIGN).ok(),
    }
}

fn new_chunk() -> *mut u8 {
    // SAFETY: the size is not zero, and is a multiple of the alignment, which is a power of two.
    let chunk = unsafe { System.alloc(Layout::from_size_align_unchecked(CHUNK, HUGE_PAGE)) };
    if FIRST_CHUNK.compare_exchange(0, chunk.addr(), Ordering::Relaxed, Ordering::Relaxed).is_ok() {
        keep_large_blocks();
    }
    prefer_huge_pages(chunk, CHUNK)
}

/// Each pass over a huge function makes tables of its own. glibc would give their pages back to the kernel, which
/// would clear them again for the next pass.
fn keep_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_TRIM_THRESHOLD: i32 = -1;
        const M_MMAP_THRESHOLD: i32 = -3;
        const M_ARENA_MAX: i32 = -8;
        unsafe extern "C" {
            safe fn mallopt(parameter: i32, value: i32) -> i32;
        }
        for (parameter, value) in
            [(M_TRIM_THRESHOLD, i32::MAX), (M_MMAP_THRESHOLD, 16 << 20), (M_ARENA_MAX, 1)]
        {
            mallopt(parameter, value);
        }
    }
}

/// Returns the block.
fn prefer_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if size >= HUGE_PAGE && !block.is_null() {
        const MADV_HUGEPAGE: i32 = 14;
        const PAGE: usize = 4096;
        unsafe extern "C" {
            fn madvise(start: *mut u8, length: usize, advice: i32) -> i32;
        }
        // Whole pages, since advice for a part of a mapping would split it, and it could no longer grow in place.
        let before = block.addr() % PAGE;
        // SAFETY: the pages are mapped, and this advice changes no contents. A refusal only leaves small pages.
        unsafe { madvise(block.wrapping_sub(before), before + size, MADV_HUGEPAGE) };
    }
    block
}

pub struct Heap;

// SAFETY: a block is in one free list or with one owner. Chunks are never freed, so a block may be freed on any
// thread. Each is at least its layout's size, and is aligned since every class is a multiple of `ALIGN`.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = pooled(layout) else {
            let Ok(layout) = layout.align_to(ALIGN) else { return null_mut() };
            // SAFETY: the caller's promises are those that `System` asks for.
            return prefer_huge_pages(unsafe { System.alloc(layout) }, layout.size());
        };
        POOL.with(|pool| match pool.free[class].get() {
            block if block.is_null() => pool.cut(size_of_class(class)),
            // SAFETY: `dealloc` wrote the link, and nobody has owned the block since.
            block => pool.free[class].replace(unsafe { block.cast::<*mut u8>().read() }),
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Some(layout) = system_layout(block, layout) {
            // SAFETY: `System` made the block with this layout.
            return unsafe { System.dealloc(block, layout) };
        }
        let class = class_of(layout.size());
        // SAFETY: the block is ours again, and has room and alignment for a pointer.
        POOL.with(|pool| unsafe { block.cast::<*mut u8>().write(pool.free[class].replace(block)) });
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new size makes a valid layout, and that the block has the old one.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (system_layout(block, layout), pooled(wanted)) {
                (_, new @ Some(_)) if new == pooled(layout) => return block,
                (Some(made), new) if size > LARGEST => {
                    let size = new.map_or(size, size_of_class);
                    return prefer_huge_pages(System.realloc(block, made, size), size);
                }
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
        for size in 1..=LARGEST_AT_FIRST {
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
                1 + ((state >> 20) as usize & ((1 << 22) - 1) >> (state >> 50 & 15)),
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
