//! Files that are IR in another encoding, and files that are often mistaken for it.

use std::borrow::Cow;

use xllc_ir::{Diagnostic, Result};

/// Windows shells save redirected text as UTF-16, with a byte-order mark. Without a mark the bytes stay as they are,
/// since bitcode is no text, and names and strings need not be UTF-8.
pub fn decode(source: &[u8]) -> Cow<'_, [u8]> {
    match encoding_rs::Encoding::for_bom(source) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => Cow::Borrowed(&source[mark..]),
        Some((encoding, _)) => Cow::Owned(encoding.decode(source).0.into_owned().into_bytes()),
        None => Cow::Borrowed(source),
    }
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
