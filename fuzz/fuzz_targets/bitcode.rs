//! Any bitcode is refused with a message, or is a module that verifies and prints.

#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    if source.starts_with(b"BC") || source.starts_with(b"\xde\xc0") {
        xllc_fuzz::read_and_print(source);
    }
});
