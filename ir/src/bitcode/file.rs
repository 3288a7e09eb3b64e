//! The top level of a file: an optional wrapper, who wrote it, one module, and its table of strings.

use std::ops::{Range, RangeInclusive};

use super::stream::{self, BlockInfo, Records, Span};
use super::{block, malformed};
use crate::text::excerpt;
use crate::{Diagnostic, Result};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";
const KNOWN_VERSIONS: RangeInclusive<u32> = 14..=24;

pub fn is_bitcode(source: &[u8]) -> bool {
    source.starts_with(MAGIC) || source.starts_with(WRAPPER_MAGIC)
}

#[derive(Clone, Debug, Default)]
pub struct Container {
    /// The source without its wrapper. All spans count from its start.
    pub stream: Range<usize>,
    producer: Option<String>,
}

pub struct Parts<'a> {
    pub module: Span,
    pub strings: &'a [u8],
}

impl Container {
    /// Finds the parts. Whatever fails, it knows the producer from then on.
    pub fn open<'a>(&mut self, source: &'a [u8]) -> Result<Parts<'a>> {
        self.stream = if source.starts_with(WRAPPER_MAGIC) { wrapped(source) } else { Some(0..source.len()) }
            .ok_or_else(|| malformed("its wrapper points at no bitcode"))?;
        let (file, info) = (&source[self.stream.clone()], BlockInfo::default());
        let (mut module, mut strings, mut at, mut operands) = (None, None, MAGIC.len(), Vec::new());
        // Padding may follow the last block.
        while let Some(span) = Span::top_level(file, at)? {
            at = span.end();
            match span.id {
                block::IDENTIFICATION => self.identify(Records::new(file, span, &info))?,
                block::MODULE if module.replace(span).is_some() => {
                    return Err(Diagnostic::new(
                        "bitcode with several modules is not supported; `llvm-modextract` splits it",
                    ));
                }
                block::STRINGS if strings.is_none() => {
                    let mut records = Records::new(file, span, &info);
                    records.next_record(&mut operands)?;
                    strings = Some(records.blob);
                }
                _ => {}
            }
        }
        let module = module.ok_or_else(|| malformed("it holds no module"))?;
        Ok(Parts { module, strings: strings.unwrap_or_default() })
    }

    fn identify(&mut self, mut records: Records) -> Result<()> {
        const PRODUCER: u32 = 1;
        const EPOCH: u32 = 2;
        let mut operands = Vec::new();
        while let Some(code) = records.next_record(&mut operands)? {
            match code {
                PRODUCER => self.producer = Some(excerpt(&stream::bytes(&operands))),
                EPOCH if operands != [0] => {
                    return Err(Diagnostic::new("the bitcode is of a later, incompatible epoch"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds who wrote the file to a reader's error, unless it was an LLVM whose files are all readable.
    #[cold]
    pub fn blame(&self, mut error: Box<Diagnostic>) -> Box<Diagnostic> {
        let Some(producer) = &self.producer else { return error };
        let version = producer.strip_prefix("LLVM");
        let major = version.and_then(|version| version.split('.').next()?.parse().ok());
        if !major.is_some_and(|major| KNOWN_VERSIONS.contains(&major)) {
            let writer = version.map_or_else(|| format!("`{producer}`"), |version| format!("LLVM {version}"));
            let (first, last) = KNOWN_VERSIONS.into_inner();
            error.message +=
                &format!("; this file was written by {writer}, and xllc reads LLVM {first} to {last}");
        }
        error
    }
}

/// The wrapper is five words: its magic, a version, the bitcode's offset and size, and a processor.
fn wrapped(source: &[u8]) -> Option<Range<usize>> {
    let word = |index: usize| Some(u32::from_le_bytes(*source.get(4 * index..)?.first_chunk()?) as usize);
    let range = word(2)?..word(2)? + word(3)?;
    source.get(range.clone())?.starts_with(MAGIC).then_some(range)
}
