//! The reader of LLVM's text IR, from LLVM 14 to 24.

mod attributes;
mod body;
mod constants;
mod globals;
mod indexer;
mod lexer;
mod metadata;
mod numbers;
mod parser;
mod skim;
mod types;

pub(crate) use attributes::KEYWORDS as ATTRIBUTE_KEYWORDS;
pub use body::BodyReader;
pub use indexer::index;
pub(crate) use lexer::{excerpt, is_name_byte};
pub(crate) use metadata::{decode_location, decode_specialised};

use crate::GlobalId;

#[derive(Debug)]
struct BodySpan {
    function: GlobalId,
    /// Where its parameters start in [`Index::param_names`].
    params: usize,
    start: usize,
    end: usize,
}

/// Where the bodies are, and what the names in them mean.
#[derive(Debug, Default)]
pub struct Index {
    keep_names: bool,
    symbols: parser::Symbols,
    bodies: Vec<BodySpan>,
    /// The offset of each parameter's name, if it has one.
    param_names: Vec<Option<u32>>,
}

impl Index {
    pub fn body_count(&self) -> usize {
        self.bodies.len()
    }

    pub fn body_bytes(&self, position: usize) -> usize {
        self.bodies[position].end - self.bodies[position].start
    }
}
