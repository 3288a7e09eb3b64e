//! The programs' memory allocator. The library leaves that choice to its host.
//!
//! A compilation makes many small, short-lived vectors, and a short one spends a quarter of its time on page faults.
//! So each thread keeps a free list for each small size, and blocks lie close together in huge pages. Only the
//! very largest go back to the system, which suits a process that compiles one module.

#![allow(unsafe_code, reason = "an allocator hands out raw memory")]

mod arena;
mod granules;
mod mapped;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

const ALIGN: usize = 16;
/// Larger blocks come from the arena, which can grow them without copying, and use them again for any size.
const LARGEST: usize = 16 << 10;
/// These get pages of their own, so that growing copies nothing, and spare capacity and freed blocks cost nothing.
const LEAST_MAPPED: usize = 8 << 20;
const CLASSES: usize = class_of(LARGEST) + 1;
/// What a thread takes at a time for its small blocks.
const SLAB: Layout = Layout::new::<[u128; (64 << 10) / size_of::<u128>()]>();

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

fn is_mapped(layout: Layout) -> bool {
    cfg!(target_os = "linux") && layout.size() >= LEAST_MAPPED && layout.align() <= arena::GRANULE
}

struct Pool {
    /// A free block starts with the address of the next.
    free: [Cell<*mut u8>; CLASSES],
    /// The start and the size of what has never been handed out.
    slab: Cell<(*mut u8, usize)>,
}

thread_local! {
    // It has no destructor, so it can be used at any time in a thread's life, and using it allocates nothing.
    static POOL: Pool = const { Pool { free: [const { Cell::new(null_mut()) }; CLASSES], slab: Cell::new((null_mut(), 0)) } };
}

impl Pool {
    #[cold]
    fn cut(&self, size: usize) -> *mut u8 {
        let (block, room) = match self.slab.get() {
            (_, room) if room < size => (allocate_large(SLAB), SLAB.size()),
            slab => slab,
        };
        if !block.is_null() {
            self.slab.set((block.wrapping_add(size), room - size));
        }
        block
    }
}

#[inline(never)]
fn allocate_large(layout: Layout) -> *mut u8 {
    let from_arena = || (layout.align() <= arena::GRANULE).then(|| arena::lock().allocate(layout.size()))?;
    if is_mapped(layout) {
        // Under a limit on addresses, the arena may have all that are left.
        return mapped::allocate(layout.size()).or_else(from_arena).unwrap_or(null_mut());
    }
    // SAFETY: no request has the size zero.
    from_arena().unwrap_or_else(|| unsafe { System.alloc(layout) })
}

/// # Safety
/// The block must be from [`allocate_large`], and have this layout.
#[inline(never)]
unsafe fn free_large(block: *mut u8, layout: Layout) {
    if arena::lock().free(block, layout.size()) {
        return;
    }
    // SAFETY: the layout tells which of the two made the block.
    unsafe { if is_mapped(layout) { mapped::free(block) } else { System.dealloc(block, layout) } }
}

/// The block with its new size, if that takes no copy.
///
/// # Safety
/// As for [`free_large`].
#[inline(never)]
unsafe fn resize_large(block: *mut u8, layout: Layout, wanted: Layout) -> Option<*mut u8> {
    match (is_mapped(layout), is_mapped(wanted)) {
        (false, false) => arena::lock().resize(block, layout.size(), wanted.size()).then_some(block),
        // SAFETY: the block is not the arena's, so it is a mapping.
        (true, true) if !arena::lock().holds(block) => unsafe { mapped::resize(block, wanted.size()) },
        _ => None,
    }
}

pub struct Heap;

// SAFETY: a block is in one free list or with one owner. Slabs are never freed, so a block may be freed on any
// thread. Each is at least its layout's size, and is aligned since slabs and classes are multiples of `ALIGN`.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = pooled(layout) else { return allocate_large(layout) };
        POOL.with(|pool| match pool.free[class].get() {
            block if block.is_null() => pool.cut(size_of_class(class)),
            // SAFETY: `dealloc` wrote the link, and nobody has owned the block since.
            block => pool.free[class].replace(unsafe { block.cast::<*mut u8>().read() }),
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller promises that `alloc` made the block with this layout.
        let Some(class) = pooled(layout) else { return unsafe { free_large(block, layout) } };
        // SAFETY: the block is ours again, and has room and alignment for a pointer.
        POOL.with(|pool| unsafe { block.cast::<*mut u8>().write(pool.free[class].replace(block)) });
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new size makes a valid layout, and that the block has the old one.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (pooled(layout), pooled(wanted)) {
                (None, None) if let Some(resized) = resize_large(block, layout, wanted) => return resized,
                (old @ Some(_), new) if old == new => return block,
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
                1 + ((state >> 20) as usize & ((1 << 24) - 1) >> (state >> 50 & 15)),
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
