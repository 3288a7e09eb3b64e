//! An address space: separate spans with gaps between them, so that a stray access hits nothing.

use std::cell::Cell;
use std::ops::Range;

use crate::error::{Result, error, refuse};
use crate::launch::{Argument, Launch};

/// What memory holds before the kernel writes it.
pub const JUNK: u8 = 0xcb;
/// Above 4 GiB, so that an address cut to 32 bits is refused.
pub const BUFFER_BASE: u64 = 0x7_0000_0000;
const BUFFER_GAP: u64 = 0x10_0000;
const MAX_BYTES: u64 = 1 << 32;

#[derive(Clone)]
struct Span {
    base: u64,
    size: u64,
    /// Where the first copy lies in `Memory::bytes`.
    start: usize,
    writable: bool,
}

#[derive(Clone)]
pub struct Memory {
    name: &'static str,
    /// Private memory has a copy of every span for each lane.
    copies: u64,
    spans: Vec<Span>,
    last_hit: Cell<usize>,
    pub bytes: Vec<u8>,
}

impl Memory {
    pub fn new(name: &'static str, copies: usize) -> Self {
        Self { name, copies: copies as u64, spans: Vec::new(), last_hit: Cell::new(0), bytes: Vec::new() }
    }

    /// Adds a span of junk above all others, and returns its bytes.
    pub fn map(&mut self, base: u64, size: u64, writable: bool) -> Result<&mut [u8]> {
        let start = self.bytes.len();
        let total = size.saturating_mul(self.copies).saturating_add(start as u64);
        if total > MAX_BYTES || base.checked_add(size).is_none() {
            refuse!("{} memory is too large to simulate", self.name);
        }
        if base < self.end() {
            refuse!("two parts of {} memory overlap at {base:#x}", self.name);
        }
        self.spans.push(Span { base, size, start, writable });
        self.bytes.resize(total as usize, JUNK);
        Ok(&mut self.bytes[start..])
    }

    /// The address after the last span.
    pub fn end(&self) -> u64 {
        self.spans.last().map_or(0, |span| span.base + span.size)
    }

    /// Drops the spans that start at or above `address`.
    pub fn unmap_from(&mut self, address: u64) {
        while let Some(span) = self.spans.pop_if(|span| span.base >= address) {
            self.bytes.truncate(span.start);
        }
    }

    /// Where in `bytes` an access lies.
    #[inline]
    pub fn locate(&self, address: u64, size: usize, copy: usize, write: bool) -> Result<Range<usize>> {
        let holds = |span: &&Span| {
            let offset = address.wrapping_sub(span.base);
            offset <= span.size && size as u64 <= span.size - offset
        };
        let span = self.spans.get(self.last_hit.get()).filter(holds).or_else(|| {
            self.last_hit.set(self.spans.partition_point(|span| span.base <= address).wrapping_sub(1));
            self.spans.get(self.last_hit.get()).filter(holds)
        });
        match span {
            Some(span) if span.writable || !write => {
                let start = span.start + copy * span.size as usize + (address - span.base) as usize;
                Ok(start..start + size)
            }
            Some(_) => Err(error!("store to read-only {} memory at {address:#x}", self.name)),
            None => Err(self.outside(address, size)),
        }
    }

    #[cold]
    fn outside(&self, address: u64, size: usize) -> crate::Error {
        let message = format!("access to {size} bytes at {address:#x} is outside {} memory", self.name);
        match self.spans.iter().min_by_key(|span| span.base.abs_diff(address).saturating_sub(span.size)) {
            Some(near) => error!("{message} (nearest: {} bytes at {:#x})", near.size, near.base),
            None => error!("{message} (there is none)"),
        }
    }

    /// Maps the launch's buffers, and returns what the kernel is passed for each argument.
    pub fn map_buffers(&mut self, launch: &Launch) -> Result<Vec<Passed>> {
        let pass = |argument: &Argument| match argument {
            Argument::Value { bytes, align } => Ok(Passed { bytes: bytes.clone(), align: *align }),
            Argument::Buffer { bytes, .. } => {
                // Aligned to 256 and no more.
                let base = (self.end().max(BUFFER_BASE) + BUFFER_GAP).next_multiple_of(512) + 256;
                self.map(base, bytes.len() as u64, true)?.copy_from_slice(bytes);
                Ok(Passed { bytes: base.to_le_bytes().to_vec(), align: 8 })
            }
        };
        launch.arguments.iter().map(pass).collect()
    }

    /// Copies the buffers that `map_buffers` mapped back into the launch.
    pub fn return_buffers(&self, passed: &[Passed], launch: &mut Launch) -> Result<()> {
        for (argument, passed) in launch.arguments.iter_mut().zip(passed) {
            if let Argument::Buffer { bytes, .. } = argument {
                let range = self.locate(read_le(&passed.bytes), bytes.len(), 0, false)?;
                bytes.copy_from_slice(&self.bytes[range]);
            }
        }
        Ok(())
    }
}

/// An argument as the kernel sees it.
pub struct Passed {
    pub bytes: Vec<u8>,
    pub align: u64,
}

/// The little-endian number in at most eight bytes.
#[inline]
pub fn read_le(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

#[inline]
pub fn write_le(bytes: &mut [u8], value: u64) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}

#[inline]
pub fn check_alignment(address: u64, align: u64) -> Result<()> {
    if address & (align - 1) != 0 {
        refuse!("misaligned access: {address:#x} is not a multiple of {align}");
    }
    Ok(())
}
