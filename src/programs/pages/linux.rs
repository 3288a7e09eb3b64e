//! Virtual memory on Linux.

#![allow(unsafe_code, reason = "std cannot map memory")]

use std::ptr::null_mut;

pub const ARE_SUPPORTED: bool = true;
pub const HUGE_PAGE: usize = 2 << 20;
const PROT_NONE: i32 = 0;
const PROT_READ: i32 = 1;
const PROT_WRITE: i32 = 2;
const MAP_PRIVATE: i32 = 2;
const MAP_ANONYMOUS: i32 = 0x20;
const MADV_HUGEPAGE: i32 = 14;
const MREMAP_MAYMOVE: i32 = 1;

unsafe extern "C" {
    fn mmap(hint: *mut u8, length: usize, access: i32, flags: i32, file: i32, offset: i64) -> *mut u8;
    fn mremap(start: *mut u8, length: usize, new_length: usize, flags: i32, ...) -> *mut u8;
    fn munmap(start: *mut u8, length: usize) -> i32;
    fn mprotect(start: *mut u8, length: usize, access: i32) -> i32;
    fn madvise(start: *mut u8, length: usize, advice: i32) -> i32;
}

fn map(length: usize, access: i32, flags: i32, file: i32) -> Option<*mut u8> {
    // SAFETY: the kernel picks addresses that nothing uses.
    let start = unsafe { mmap(null_mut(), length, access, MAP_PRIVATE | flags, file, 0) };
    (start.addr() != usize::MAX).then_some(start)
}

fn map_huge(length: usize, access: i32) -> Option<*mut u8> {
    let start = map(length, access, MAP_ANONYMOUS, -1)?;
    // SAFETY: the pages are mapped, and this advice changes no contents. A refusal only leaves small pages.
    unsafe { madvise(start, length, MADV_HUGEPAGE) };
    Some(start)
}

/// Zeros, which cost no memory until they are touched.
pub fn map_blank(length: usize) -> Option<*mut u8> {
    map_huge(length, PROT_READ | PROT_WRITE)
}

/// Moves the pages, not their contents.
///
/// # Safety
/// The caller must own the mapping, which is gone unless this fails.
pub unsafe fn remap(start: *mut u8, length: usize, new_length: usize) -> Option<*mut u8> {
    // SAFETY: as the caller promises.
    Some(unsafe { mremap(start, length, new_length, MREMAP_MAYMOVE) }).filter(|new| new.addr() != usize::MAX)
}

/// # Safety
/// The caller must own the mapping, and not use it again.
pub unsafe fn unmap(start: *mut u8, length: usize) {
    // SAFETY: as the caller promises.
    unsafe { munmap(start, length) };
}

/// Addresses for good, from the start of a huge page. They cost no memory, and are unusable until committed.
pub fn reserve(length: usize) -> Option<*mut u8> {
    let start = map_huge(length + HUGE_PAGE, PROT_NONE)?;
    Some(start.map_addr(|address| address.next_multiple_of(HUGE_PAGE)))
}

/// # Safety
/// The range must be whole pages from [`reserve`].
pub unsafe fn commit(start: *mut u8, length: usize) -> bool {
    // SAFETY: the caller owns the pages.
    unsafe { mprotect(start, length, PROT_READ | PROT_WRITE) == 0 }
}
