//! The C API, which `include/xllc.h` documents.
//!
//! Handles cross as `Option<&T>` and `Option<Box<T>>`, which have the ABI of a pointer that may be null, so only
//! the caller's strings and bytes need `unsafe`.

#![allow(unsafe_code, reason = "C calls these functions, with its own pointers")]

mod options;
mod result;

use std::ffi::{CString, c_char};

#[unsafe(no_mangle)]
extern "C" fn xllc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// A name in the IR may hold a zero, which would end the string.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\00")).unwrap_or_default()
}
