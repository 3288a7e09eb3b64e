//! Files that are IR in another encoding, and files that are often mistaken for it.

use std::borrow::Cow;

use xllc_ir::{Diagnostic, Result};

/// Windows shells save redirected text as UTF-16, with a byte-order mark. Anything else stays as it is.
pub fn decode(source: &[u8]) -> Cow<'_, [u8]> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match source {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return Cow::Borrowed(source),
    };
    let letters = char::decode_utf16(rest.as_chunks().0.iter().copied().map(unit));
    let text: String = letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
    Cow::Owned(text.into_bytes())
}

const OTHER_FORMATS: &[(&[u8], &str)] = &[
    (b"\x7fELF", "an ELF file"),
    (b"!<arch>\n", "an archive"),
    (b"\x1f\x8b", "a gzip file"),
    (b"\x28\xb5\x2f\xfd", "a zstd file"),
    (b"\0asm", "WebAssembly"),
    (b"\x03\x02\x23\x07", "SPIR-V"),
    (b"ML\xefR", "MLIR bytecode"),
    (b"__CLANG_OFFLOAD_BUNDLE__", "an offload bundle"),
];

pub fn refuse_other_formats(source: &[u8]) -> Result<()> {
    match OTHER_FORMATS.iter().find(|(magic, _)| source.starts_with(magic)) {
        Some((_, name)) => Err(Diagnostic::new(format!("this is {name}, not LLVM IR as text or bitcode"))),
        None => Ok(()),
    }
}
