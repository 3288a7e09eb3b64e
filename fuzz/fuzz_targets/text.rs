//! Any text is refused with a message, or is a module that verifies, prints and reads back.

#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    if let Some(printed) = xllc_fuzz::read_and_print(source) {
        assert!(xllc_fuzz::read_and_print(&printed).is_some(), "the printed module is refused");
    }
});
