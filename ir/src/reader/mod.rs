//! Reads a module from text or from bitcode, whichever the bytes are.
//!
//! [`index`] reads everything but the function bodies, after which the module is frozen. Each thread then
//! reads bodies with a [`BodyReader`] of its own. The submodules hold what both formats need, so that the two
//! give the same module. `docs/ir.md` lists the limits and what is dropped.

pub(crate) mod addresses;
pub(crate) mod calls;
pub(crate) mod constants;
pub(crate) mod debug;
pub(crate) mod phis;
mod synonyms;
pub(crate) mod types;

use crate::{Body, DataLayout, Diagnostic, Module, Result, Unit, bitcode, text};

/// Given a module's triple and its own layout, the one that overrides that.
pub type LayoutForTriple<'a> = &'a dyn Fn(&str, &DataLayout) -> Option<DataLayout>;

#[derive(Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// Keeps the names of values and blocks, for printing.
    pub keep_names: bool,
    pub layout: Option<LayoutForTriple<'a>>,
}

#[derive(Debug)]
enum Format<Text, Bitcode> {
    Text(Box<Text>),
    Bitcode(Box<Bitcode>),
}

/// Where the bodies are, and what the names or numbers in them mean.
#[derive(Debug)]
pub struct Index(Format<text::Index, bitcode::Index>);

impl Index {
    pub fn body_count(&self) -> usize {
        match &self.0 {
            Format::Text(index) => index.body_count(),
            Format::Bitcode(index) => index.body_count(),
        }
    }

    /// About how long a body would be as text: a measure of the work in it.
    pub fn body_bytes(&self, position: usize) -> usize {
        match &self.0 {
            Format::Text(index) => index.body_bytes(position),
            Format::Bitcode(index) => 6 * index.body_bytes(position),
        }
    }
}

/// Reads and verifies everything but the function bodies.
pub fn index(source: &[u8], options: &ReadOptions) -> Result<(Module, Index)> {
    if source.len() >= u32::MAX as usize {
        return Err(Diagnostic::new("the file is larger than the limit of 4 GiB"));
    }
    if bitcode::is_bitcode(source) {
        bitcode::index(source, options).map(|(module, index)| (module, Index(Format::Bitcode(index.into()))))
    } else {
        text::index(source, options).map(|(module, index)| (module, Index(Format::Text(index.into()))))
    }
}

/// Reads bodies on one thread, reusing its buffers and caches.
pub struct BodyReader<'a> {
    format: Format<text::BodyReader<'a>, bitcode::BodyReader<'a>>,
    module: &'a Module,
    has_synonyms: bool,
}

impl<'a> BodyReader<'a> {
    pub fn new(module: &'a Module, index: &'a Index, source: &'a [u8]) -> Self {
        let format = match &index.0 {
            Format::Text(index) => Format::Text(text::BodyReader::new(module, index, source).into()),
            Format::Bitcode(index) => Format::Bitcode(bitcode::BodyReader::new(module, index, source).into()),
        };
        Self { format, module, has_synonyms: synonyms::are_declared(module) }
    }

    /// Reads and verifies the body at this position among the module's bodies.
    pub fn read(&mut self, position: usize) -> Result<Body> {
        let mut body = match &mut self.format {
            Format::Text(reader) => reader.read(position),
            Format::Bitcode(reader) => reader.read(position),
        }?;
        if self.has_synonyms {
            synonyms::replace_calls(self.module, &mut body)?;
        }
        Ok(body)
    }

    /// Takes a body that is done with, to read the next one into its storage.
    pub fn recycle(&mut self, body: Body) {
        match &mut self.format {
            Format::Text(reader) => reader.recycle(body),
            Format::Bitcode(reader) => reader.recycle(body),
        }
    }
}

/// Reads and verifies a whole module on this thread.
pub fn read(source: &[u8], options: &ReadOptions) -> Result<Unit> {
    let (module, index) = index(source, options)?;
    let mut reader = BodyReader::new(&module, &index, source);
    let bodies = (0..index.body_count()).map(|body| reader.read(body)).collect::<Result<_>>()?;
    drop(reader);
    Ok(Unit { module, bodies })
}
