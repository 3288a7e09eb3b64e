//! Virtual memory, on the systems whose calls are known here. Elsewhere every request is refused.

#![allow(unsafe_code, reason = "std cannot map memory")]

pub use system::{MappedFile, commit, reserve};

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod system {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::ptr::null_mut;

    const HUGE_PAGE: usize = 2 << 20;
    const PROT_NONE: i32 = 0;
    const PROT_READ: i32 = 1;
    const PROT_WRITE: i32 = 2;
    const MAP_PRIVATE: i32 = 2;
    const MAP_ANONYMOUS: i32 = 0x20;
    const MAP_POPULATE: i32 = 0x8000;
    const MADV_HUGEPAGE: i32 = 14;

    unsafe extern "C" {
        fn mmap(hint: *mut u8, length: usize, access: i32, flags: i32, file: i32, offset: i64) -> *mut u8;
        fn munmap(start: *mut u8, length: usize) -> i32;
        fn mprotect(start: *mut u8, length: usize, access: i32) -> i32;
        fn madvise(start: *mut u8, length: usize, advice: i32) -> i32;
    }

    fn map(length: usize, access: i32, flags: i32, file: i32) -> Option<*mut u8> {
        // SAFETY: the kernel picks addresses that nothing uses.
        let start = unsafe { mmap(null_mut(), length, access, MAP_PRIVATE | flags, file, 0) };
        (start.addr() != usize::MAX).then_some(start)
    }

    /// Addresses for good, from the start of a huge page. They cost no memory, and are unusable until committed.
    pub fn reserve(length: usize) -> Option<*mut u8> {
        let start = map(length + HUGE_PAGE, PROT_NONE, MAP_ANONYMOUS, -1)?;
        // SAFETY: the pages are mapped, and this advice changes no contents. A refusal only leaves small pages.
        unsafe { madvise(start, length + HUGE_PAGE, MADV_HUGEPAGE) };
        Some(start.map_addr(|address| address.next_multiple_of(HUGE_PAGE)))
    }

    /// # Safety
    /// The range must be whole pages from [`reserve`].
    pub unsafe fn commit(start: *mut u8, length: usize) -> bool {
        // SAFETY: the caller owns the pages.
        unsafe { mprotect(start, length, PROT_READ | PROT_WRITE) == 0 }
    }

    /// The kernel's own copy of a file. As with `llc`, the file must not change while it is mapped.
    pub struct MappedFile(*mut u8, usize);

    impl MappedFile {
        pub fn new(file: &File, length: usize) -> Option<Self> {
            map(length, PROT_READ, MAP_POPULATE, file.as_raw_fd()).map(|start| Self(start, length))
        }

        pub fn bytes(&self) -> &[u8] {
            // SAFETY: the pages stay mapped for as long as `self` lives.
            unsafe { std::slice::from_raw_parts(self.0, self.1) }
        }
    }

    impl Drop for MappedFile {
        fn drop(&mut self) {
            // SAFETY: nothing borrows the bytes any more.
            unsafe { munmap(self.0, self.1) };
        }
    }
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod system {
    pub fn reserve(_: usize) -> Option<*mut u8> {
        None
    }

    pub unsafe fn commit(_: *mut u8, _: usize) -> bool {
        false
    }

    pub struct MappedFile(std::convert::Infallible);

    impl MappedFile {
        pub fn new(_: &std::fs::File, _: usize) -> Option<Self> {
            None
        }

        pub fn bytes(&self) -> &[u8] {
            match self.0 {}
        }
    }
}
