//! The reader of LLVM's bitcode, from LLVM 14 to 24.
//!
//! It makes the module that the text reader makes of the same file disassembled, down to the order of globals
//! and of a body's values, so that both give the same code. Constants and metadata stay records until
//! something uses them.

mod attributes;
mod body;
mod constants;
mod encodings;
mod file;
mod globals;
mod indexer;
mod metadata;
mod stream;
mod types;

use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

pub use body::BodyReader;
pub use file::is_bitcode;
pub use indexer::index;
pub use metadata::MetadataRecords;

use crate::{AttributeList, BlockAddressId, Diagnostic, GlobalId, Result, SyncScope, Type};

mod block {
    pub const INFO: u32 = 0;
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const IDENTIFICATION: u32 = 13;
    pub const VALUE_NAMES: u32 = 14;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
    pub const BUNDLE_TAGS: u32 = 21;
    pub const METADATA_KINDS: u32 = 22;
    pub const STRINGS: u32 = 23;
    pub const SYNC_SCOPES: u32 = 26;
}

#[cold]
fn malformed(what: &str) -> Box<Diagnostic> {
    Diagnostic::new(format!("malformed bitcode: {what}"))
}

#[cold]
fn unknown(what: &str, number: u64) -> Box<Diagnostic> {
    Diagnostic::new(format!("malformed or unsupported bitcode: there is no {what} with the number {number}"))
}

/// Bitcode shares what the module holds as copies, so a small file could unfold into an enormous one.
/// Each copy is paid for from an allowance, in units of about 32 bytes, that grows with the file.
#[derive(Debug)]
struct Allowance(AtomicU64);

impl Allowance {
    fn for_file(bytes: usize) -> Self {
        Self(AtomicU64::new((1 << 22) + 32 * bytes as u64))
    }

    fn left(&self) -> usize {
        self.0.load(Ordering::Relaxed) as usize
    }

    fn spend(&self, units: usize) -> Result<()> {
        let spent =
            self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(units as u64));
        spent.map(drop).map_err(|_| {
            Diagnostic::new("the bitcode unfolds to more than the limit of 128 MiB and 1024 times its size")
        })
    }

    /// Short strings are free: the record that names one pays for it.
    fn spend_bytes(&self, bytes: usize) -> Result<()> {
        if bytes < 256 { Ok(()) } else { self.spend(bytes / 32) }
    }
}

#[derive(Debug)]
struct BodySpan {
    function: GlobalId,
    span: stream::Span,
    metadata: metadata::Scope,
}

/// Where the bodies are, and what the numbers in them mean.
#[derive(Debug)]
pub struct Index {
    keep_names: bool,
    container: file::Container,
    info: stream::BlockInfo,
    allowance: Allowance,
    types: Vec<Type>,
    /// The first is the empty list.
    attribute_lists: Vec<AttributeList>,
    /// The globals, and then the module's constants.
    values: constants::Table,
    /// By the function and the number of the block.
    block_addresses: FxHashMap<GlobalId, FxHashMap<u64, BlockAddressId>>,
    metadata_kinds: metadata::KindNames,
    bundle_tags: Vec<Box<str>>,
    /// With its name, for one that no target has.
    sync_scopes: Vec<std::result::Result<SyncScope, Box<[u8]>>>,
    /// Of the file's own layout.
    alloca_space: u32,
    bodies: Vec<BodySpan>,
}

impl Index {
    pub fn body_count(&self) -> usize {
        self.bodies.len()
    }

    pub fn body_bytes(&self, position: usize) -> usize {
        self.bodies[position].span.bytes()
    }
}
