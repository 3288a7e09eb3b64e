//! Blocks that have a mapping of their own. Its handle lies in the granule before the block.

use memmap2::{MmapMut, MmapOptions};

use super::arena::GRANULE;

pub const HUGE_PAGE: usize = 2 << 20;

/// Zeros in huge pages, which cost no memory until they are touched. Only Linux is known to promise that.
#[cfg(target_os = "linux")]
pub fn blank_pages(options: &MmapOptions) -> Option<MmapMut> {
    let pages = options.map_anon().ok()?;
    // A refusal only leaves small pages.
    _ = pages.advise(memmap2::Advice::HugePage);
    Some(pages)
}

#[cfg(not(target_os = "linux"))]
pub fn blank_pages(_: &MmapOptions) -> Option<MmapMut> {
    None
}

fn length_for(size: usize) -> usize {
    (GRANULE + size).next_multiple_of(HUGE_PAGE)
}

fn into_block(mut pages: MmapMut) -> *mut u8 {
    let start = pages.as_mut_ptr();
    // SAFETY: the mapping starts on a page, and is longer than a granule.
    unsafe {
        start.cast::<MmapMut>().write(pages);
        start.add(GRANULE)
    }
}

/// # Safety
/// The block must be from this module, and the caller must own it.
unsafe fn from_block(block: *mut u8) -> MmapMut {
    // SAFETY: `into_block` wrote the handle there.
    unsafe { block.sub(GRANULE).cast::<MmapMut>().read() }
}

pub fn allocate(size: usize) -> Option<*mut u8> {
    blank_pages(MmapOptions::new().len(length_for(size))).map(into_block)
}

/// # Safety
/// The block must be from this module, and not be used again.
pub unsafe fn free(block: *mut u8) {
    // SAFETY: as the caller promises.
    drop(unsafe { from_block(block) });
}

/// Moves the pages, not their contents.
///
/// # Safety
/// The block must be from this module. It is gone unless this fails.
#[cfg(target_os = "linux")]
pub unsafe fn resize(block: *mut u8, size: usize) -> Option<*mut u8> {
    // SAFETY: as the caller promises. No file lies behind the pages, so any length is valid.
    unsafe {
        let mut pages = from_block(block);
        let outcome = pages.remap(length_for(size), memmap2::RemapOptions::new().may_move(true));
        let block = into_block(pages);
        outcome.ok().map(|()| block)
    }
}

#[cfg(not(target_os = "linux"))]
pub unsafe fn resize(_: *mut u8, _: usize) -> Option<*mut u8> {
    None
}
