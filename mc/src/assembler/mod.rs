//! Assembles the text of inline and module-level assembly for an object file.
//!
//! Labels, sections and data are the same on all targets, and a target's [`Dialect`] encodes the instructions.
//! No instruction's length depends on a label, so one pass finds the labels and a second makes the bytes.

mod directives;
mod expression;
mod statements;

use rustc_hash::FxHashMap;

use crate::{Section, Stream};
pub use expression::{evaluate, symbol_operand};
pub use statements::split_operands;
use statements::{split_label, statements};

/// What assemblers spell differently from target to target.
#[derive(Clone, Copy, Debug)]
pub struct Conventions {
    /// Each starts a comment that runs to the end of the line.
    pub comments: &'static [&'static str],
    pub word_bytes: u64,
    /// Whether `.align` takes a power of two, not a number of bytes.
    pub aligns_by_power: bool,
}

pub trait Dialect {
    fn conventions(&self) -> Conventions;

    /// Encodes an instruction, a packet in braces, or a directive of the target's own. `None` if it is unknown.
    fn encode(&self, statement: &str, code: &mut Code) -> Option<()>;
}

/// A label's run of bytes, within which distances are known, and its offset there.
type Labels = FxHashMap<String, (u32, u64)>;

/// The bytes of one statement.
#[derive(Default)]
pub struct Code<'a> {
    pub bytes: Vec<u8>,
    relocations: Vec<(u32, u32, String, i64)>,
    /// `None` in the pass that finds them.
    labels: Option<&'a Labels>,
    here: (u32, u64),
}

impl Code<'_> {
    /// How far a local label lies from the start of the statement, if that is known without a linker.
    pub fn distance(&self, label: &str) -> Option<i64> {
        let Some(labels) = self.labels else { return label.starts_with(".L").then_some(0) };
        let &(run, offset) = labels.get(label)?;
        (run == self.here.0).then_some(offset.wrapping_sub(self.here.1) as i64)
    }

    /// A relocation of the target's type `kind`, for the place `at` bytes into the statement.
    pub fn relocation(&mut self, at: u32, kind: u32, symbol: &str, addend: i64) {
        self.relocations.push((at, kind, symbol.to_owned(), addend));
    }
}

/// A stretch of assembled text. Targets that lay out their own branches need the sizes and the alignments apart.
#[derive(Debug)]
pub struct Fragment {
    /// The alignment that comes before it.
    pub align_log2: u8,
    pub code: Stream,
    /// How many bytes it adds to the section in which the text started.
    pub size: u64,
}

struct Assembler<'a> {
    dialect: &'a dyn Dialect,
    /// Keeps the labels that the assembler names apart from those of other texts.
    unique: &'a str,
    known_labels: Option<&'a Labels>,
    labels: Labels,
    here: (u32, u64),
    /// How often each numeric label has been defined. `.` counts as one.
    definitions: FxHashMap<String, u32>,
    constants: FxHashMap<String, i64>,
    home: &'a Section,
    /// The current section and the previous one, and those that `.pushsection` set aside.
    sections: (Section, Section),
    pushed: Vec<(Section, Section)>,
    fragments: Vec<Fragment>,
}

/// Assembles text that starts in the section `home`, and leaves the stream there. Fails with the message to show.
pub fn assemble(
    text: &[u8],
    dialect: &dyn Dialect,
    home: &Section,
    unique: &str,
) -> Result<Vec<Fragment>, String> {
    let refuse = |what: &str| format!("xllc cannot assemble `{what}` into an object: use -filetype=asm");
    let text = str::from_utf8(text).map_err(|_| refuse(&text.escape_ascii().to_string()))?;
    let statements = statements(text, dialect.conventions().comments);
    let pass = |known_labels: Option<&Labels>| {
        let mut assembler = Assembler {
            dialect,
            unique,
            known_labels,
            labels: Labels::default(),
            here: (0, 0),
            definitions: FxHashMap::default(),
            constants: FxHashMap::default(),
            home,
            sections: (home.clone(), home.clone()),
            pushed: Vec::new(),
            fragments: Vec::new(),
        };
        assembler.start_fragment(0);
        for statement in &statements {
            assembler.statement(statement).ok_or_else(|| refuse(statement))?;
        }
        assembler.switch_to(home.clone());
        Ok((assembler.labels, assembler.fragments))
    };
    let (labels, fragments) = pass(None)?;
    if labels.is_empty() && !text.contains(".L") && !statements::has_numeric_label(text) {
        return Ok(fragments);
    }
    pass(Some(&labels)).map(|(_, fragments)| fragments)
}

impl Assembler<'_> {
    fn start_fragment(&mut self, align_log2: u8) {
        self.fragments.push(Fragment { align_log2, code: Stream::new(true), size: 0 });
        self.here = (self.here.0 + 1, 0);
    }

    fn out(&mut self) -> &mut Stream {
        &mut self.fragments.last_mut().expect("the first fragment").code
    }

    fn is_home(&self) -> bool {
        (&self.sections.0.name, &self.sections.0.group) == (&self.home.name, &self.home.group)
    }

    /// Accounts for bytes that were just written.
    fn advance(&mut self, bytes: u64) {
        self.here.1 += bytes;
        let added = if self.is_home() { bytes } else { 0 };
        self.fragments.last_mut().expect("the first fragment").size += added;
    }

    fn switch_to(&mut self, section: Section) {
        if section != self.sections.0 {
            self.out().switch_to(&section);
            self.here = (self.here.0 + 1, 0);
        }
        self.sections.1 = std::mem::replace(&mut self.sections.0, section);
    }

    fn numbered(&self, name: &str, definition: u32) -> String {
        format!(".Lasm{}_{name}_{definition}", self.unique)
    }

    /// Defines a label here, and returns the name that it has in the object.
    fn define(&mut self, name: &str) -> String {
        let mut name = name.to_owned();
        if name == "." || name.bytes().all(|byte| byte.is_ascii_digit()) {
            let count = *self.definitions.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            name = self.numbered(&name, count);
        }
        self.out().label(name.as_bytes());
        if name.starts_with(".L") {
            self.labels.insert(name.clone(), self.here);
        }
        name
    }

    /// Replaces `.`, `1b`, `1f` and the names of constants by what they stand for.
    fn localise(&mut self, text: &str) -> String {
        statements::replace_words(text, |word| match statements::numeric_label(word) {
            Some((number, is_forward)) => {
                let defined = self.definitions.get(number).copied().unwrap_or(0);
                Some(self.numbered(number, defined + u32::from(is_forward)))
            }
            None if word == "." => Some(self.define(word)),
            None => self.constants.get(word).map(i64::to_string),
        })
    }

    fn statement(&mut self, mut text: &str) -> Option<()> {
        while let Some((label, rest)) = split_label(text) {
            self.define(label);
            text = rest;
        }
        let (word, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if text.is_empty() || self.directive(word, &split_operands(operands))? {
            return Some(());
        }
        let text = self.localise(text);
        let mut code = Code { labels: self.known_labels, here: self.here, ..Code::default() };
        self.dialect.encode(&text, &mut code)?;
        for (at, kind, symbol, addend) in &code.relocations {
            self.out().relocation(*at, *kind, symbol.as_bytes(), *addend);
        }
        self.bytes(&code.bytes)
    }

    fn bytes(&mut self, bytes: &[u8]) -> Option<()> {
        (!self.sections.0.kind.holds_only_zeros()).then(|| self.out().bytes(bytes))?;
        self.advance(bytes.len() as u64);
        Some(())
    }
}
