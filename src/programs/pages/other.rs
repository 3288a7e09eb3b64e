//! The same on a system whose calls are not known here: every request is refused.

#![allow(unsafe_code, reason = "the signatures are those for Linux")]

pub const ARE_SUPPORTED: bool = false;
pub const HUGE_PAGE: usize = 2 << 20;

pub fn map_blank(_: usize) -> Option<*mut u8> {
    None
}

pub unsafe fn remap(_: *mut u8, _: usize, _: usize) -> Option<*mut u8> {
    None
}

pub unsafe fn unmap(_: *mut u8, _: usize) {}

pub fn reserve(_: usize) -> Option<*mut u8> {
    None
}

pub unsafe fn commit(_: *mut u8, _: usize) -> bool {
    false
}
