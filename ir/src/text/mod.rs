//! The reader of LLVM's text IR, from LLVM 14 to 22.
//!
//! [`index`] reads everything but the function bodies, after which the module is frozen. Each thread then
//! reads bodies with a [`BodyReader`] of its own. `docs/ir.md` lists the limits and what is dropped.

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

pub use body::BodyReader;
pub use indexer::index;
pub(crate) use lexer::{excerpt, is_name_byte};
pub(crate) use metadata::decode_specialised;

use crate::intrinsic::Intrinsic;
use crate::{DataLayout, GlobalId, Result, Unit};

/// Given a module's triple, the layout that overrides the module's own.
pub type LayoutForTriple<'a> = &'a dyn Fn(&str) -> Option<DataLayout>;

#[derive(Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// Keeps the names of values and blocks, for printing.
    pub keep_names: bool,
    pub layout: Option<LayoutForTriple<'a>>,
}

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
    /// By global.
    intrinsics: Vec<Intrinsic>,
}

impl Index {
    pub fn body_count(&self) -> usize {
        self.bodies.len()
    }

    pub fn body_function(&self, body: usize) -> GlobalId {
        self.bodies[body].function
    }
}

/// Reads and verifies a whole module on this thread.
pub fn read(source: &[u8], options: &ReadOptions) -> Result<Unit> {
    let (module, index) = index(source, options)?;
    let mut reader = BodyReader::new(&module, &index, source);
    let bodies = (0..index.body_count()).map(|body| reader.read(body)).collect::<Result<_>>()?;
    Ok(Unit { module, bodies })
}
