//! Assembles the text of inline and module-level assembly for an object file.
//!
//! Labels, sections, data, macros and call-frame information are the same on all targets, and a target's [`Dialect`]
//! encodes the instructions. The text is gone through until no label moves. A branch starts short and only ever grows,
//! so that ends.

mod data;
mod directives;
mod expression;
mod frames;
mod macros;
mod statements;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Expr, Section, Stream};
pub use expression::{evaluate, symbol_operand};
pub use statements::split_operands;
use statements::{split_label, statements};

/// Text that has not settled by then makes its own size depend on itself.
const MOST_PASSES: usize = 64;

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

    /// The DWARF number of a register that a `.cfi_*` directive names.
    fn dwarf_register(&self, _name: &str) -> Option<u16> {
        None
    }

    /// Whether `name = value` defines a symbol. On some targets it is an instruction.
    fn assigns_with_equals(&self) -> bool {
        false
    }

    /// Obeys a directive of the target's own that does more than make bytes, and says whether it is one. `None` if its
    /// operands cannot be honoured.
    fn directive(&self, _word: &str, _operands: &[&str], _place: Place) -> Option<bool> {
        Some(false)
    }

    /// Runs after each label.
    fn labelled(&self, _name: &str, _place: Place) {}
}

/// Where a directive or a label stands. Nothing may be added to the section itself, and the stream must be left in it.
pub struct Place<'a> {
    /// As in [`Code`].
    pub mode: &'a mut u32,
    pub out: &'a mut Stream,
    pub section: &'a Section,
    /// Starts private labels that no other statement has.
    pub stem: String,
}

/// A run of bytes within which distances are known, and an offset there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Position {
    run: u32,
    offset: u64,
    /// Of the run's start.
    align_log2: u8,
}

/// What one pass learns for the next.
#[derive(Default, PartialEq)]
struct Findings {
    labels: FxHashMap<String, Position>,
    constants: FxHashMap<String, i64>,
    /// The numbers of the instructions that need their long forms.
    long: FxHashSet<u32>,
}

/// The bytes of one statement.
#[derive(Default)]
pub struct Code<'a> {
    pub bytes: Vec<u8>,
    /// The dialect's own, such as the syntax in use. It starts as 0, and lasts from one statement to the next.
    pub mode: u32,
    /// A dialect sets it when a short form does not reach, and finds it set in later passes.
    pub is_long: bool,
    relocations: Vec<(u32, u32, String, i64)>,
    /// `None` in the first pass.
    known: Option<&'a Findings>,
    here: Position,
}

impl Code<'_> {
    /// How far a local label lies from the start of the statement, if that is known without a linker.
    pub fn distance(&self, label: &str) -> Option<i64> {
        let Some(known) = self.known else { return label.starts_with(".L").then_some(0) };
        let place = known.labels.get(label).filter(|_| label.starts_with(".L"))?;
        (place.run == self.here.run).then_some(place.offset.wrapping_sub(self.here.offset) as i64)
    }

    /// How far the statement lies past a multiple of `1 << log2`, if the text has aligned itself to that.
    pub fn misalignment(&self, log2: u8) -> Option<u64> {
        (self.here.align_log2 >= log2).then_some(self.here.offset % (1 << log2))
    }

    /// How far it lies from the start of the text, if no directive has left that in doubt.
    pub fn offset_in_text(&self) -> Option<u64> {
        (self.here.run == 0).then_some(self.here.offset)
    }

    /// If not, every distance is 0.
    pub fn knows_labels(&self) -> bool {
        self.known.is_some()
    }

    /// Drops the bytes and the relocations so far.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.relocations.clear();
    }

    /// The value of an expression, in which the distance between two labels is a number.
    pub fn expression<'t>(&self, text: &'t str) -> Option<Expr<'t>> {
        expression::parse_with(text, self.known)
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

/// Text to assemble, and what surrounds it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a [u8],
    /// Earlier text, whose macros and constants it may use.
    pub prelude: &'a [u8],
    /// Where it starts, and where the stream is left.
    pub home: &'a Section,
    /// Keeps the labels that the assembler names apart from those of other texts.
    pub unique: &'a str,
}

struct Assembler<'a> {
    dialect: &'a dyn Dialect,
    source: Source<'a>,
    known: Option<&'a Findings>,
    found: Findings,
    here: Position,
    run_count: u32,
    /// Where the sections that were left go on.
    ends: FxHashMap<Section, Position>,
    mode: u32,
    instruction_count: u32,
    /// How often each numeric label has been defined. `.` counts as one.
    definitions: FxHashMap<String, u32>,
    macros: macros::Macros,
    /// The current section and the previous one, and those that `.pushsection` set aside.
    sections: (Section, Section),
    pushed: Vec<(Section, Section)>,
    declared_local: FxHashSet<Vec<u8>>,
    fragments: Vec<Fragment>,
    /// The first, which a later pass may yet put right.
    fault: Option<String>,
}

/// Fails with the message to show.
pub fn assemble(source: Source, dialect: &dyn Dialect) -> Result<Vec<Fragment>, String> {
    let cut = |text: &[u8]| match str::from_utf8(text) {
        Ok(text) => Ok(statements(text, dialect.conventions().comments)),
        Err(_) => Err(refusal(&text.escape_ascii().to_string())),
    };
    let (mut macros, mut constants) = Default::default();
    if !source.prelude.is_empty() {
        let mut earlier = Assembler::new(source, dialect, None);
        earlier.run(&cut(source.prelude)?);
        (macros, constants) = (earlier.macros, earlier.found.constants);
    }
    let (statements, mut known) = (cut(source.text)?, None);
    for _ in 0..MOST_PASSES {
        let mut assembler = Assembler::new(source, dialect, known.as_ref());
        (assembler.macros, assembler.found.constants) = (macros.clone(), constants.clone());
        assembler.run(&statements);
        assembler.switch_to(source.home.clone());
        let Assembler { found, fragments, fault, macros: used, .. } = assembler;
        if known.as_ref() == Some(&found) || used.have_run_away() {
            return fault.map_or(Ok(fragments), Err);
        }
        known = Some(found);
    }
    Err("the size of this assembly text never settles".to_owned())
}

fn refusal(statement: &str) -> String {
    format!("xllc cannot assemble `{statement}` into an object: use -filetype=asm")
}

fn first_word(statement: &str) -> (&str, &str) {
    let end = statement.find(|letter| !statements::is_name_letter(letter)).unwrap_or(statement.len());
    (&statement[..end], statement[end..].trim())
}

impl<'a> Assembler<'a> {
    fn new(source: Source<'a>, dialect: &'a dyn Dialect, known: Option<&'a Findings>) -> Self {
        let long = known.map(|known| known.long.clone()).unwrap_or_default();
        Self {
            dialect,
            source,
            known,
            found: Findings { long, ..Findings::default() },
            here: Position::default(),
            run_count: 0,
            ends: FxHashMap::default(),
            mode: 0,
            instruction_count: 0,
            definitions: FxHashMap::default(),
            macros: macros::Macros::default(),
            sections: (source.home.clone(), source.home.clone()),
            pushed: Vec::new(),
            declared_local: FxHashSet::default(),
            fragments: vec![Fragment { align_log2: 0, code: Stream::new(true), size: 0 }],
            fault: None,
        }
    }

    fn fail(&mut self, message: String) {
        self.fault.get_or_insert(message);
    }

    fn start_run(&mut self, align_log2: u8) {
        self.run_count += 1;
        self.here = Position { run: self.run_count, offset: 0, align_log2 };
    }

    fn out(&mut self) -> &mut Stream {
        &mut self.fragments.last_mut().expect("the first fragment").code
    }

    fn is_home(&self) -> bool {
        let (current, home) = (&self.sections.0, self.source.home);
        (&current.name, &current.group, current.instance) == (&home.name, &home.group, home.instance)
    }

    /// Accounts for bytes that were just written.
    fn advance(&mut self, bytes: u64) {
        self.here.offset += bytes;
        let added = if self.is_home() { bytes } else { 0 };
        self.fragments.last_mut().expect("the first fragment").size += added;
    }

    fn align(&mut self, log2: u8) {
        match self.is_home() {
            true => self.fragments.push(Fragment { align_log2: log2, code: Stream::new(true), size: 0 }),
            false => self.out().align(1 << log2),
        }
        if log2 <= self.here.align_log2 {
            self.here.offset = self.here.offset.next_multiple_of(1 << log2);
        } else {
            self.start_run(log2);
        }
    }

    fn switch_to(&mut self, section: Section) {
        // A section may be named again with fewer words.
        let key = |section: &Section| Section {
            group: section.group.clone(),
            instance: section.instance,
            ..Section::named(&section.name, crate::SectionKind::Metadata)
        };
        if section != self.sections.0 {
            self.out().switch_to(&section);
            self.ends.insert(key(&self.sections.0), self.here);
            match self.ends.get(&key(&section)) {
                Some(&end) => self.here = end,
                None => self.start_run(0),
            }
        }
        self.sections.1 = std::mem::replace(&mut self.sections.0, section);
    }

    fn numbered(&self, name: &str, definition: u32) -> String {
        format!(".Lasm{}_{name}_{definition}", self.source.unique)
    }

    /// Defines a label here, and returns the name that it has in the object.
    fn define(&mut self, name: &str) -> String {
        let mut name = name.to_owned();
        if name == "." || name.bytes().all(|byte| byte.is_ascii_digit()) {
            let count = *self.definitions.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            name = self.numbered(&name, count);
        }
        self.out().label(name.as_bytes());
        self.found.labels.insert(name.clone(), self.here);
        self.dialect.labelled(&name, self.place());
        name
    }

    fn place(&mut self) -> Place<'_> {
        let stem = self.numbered("place", self.instruction_count);
        let out = &mut self.fragments.last_mut().expect("the first fragment").code;
        Place { mode: &mut self.mode, out, section: &self.sections.0, stem }
    }

    /// Replaces `.`, `1b`, `1f` and the names of constants by what they stand for.
    fn localise(&mut self, text: &str) -> String {
        statements::replace_words(text, |word| match statements::numeric_label(word) {
            Some((number, is_forward)) => {
                let defined = self.definitions.get(number).copied().unwrap_or(0);
                Some(self.numbered(number, defined + u32::from(is_forward)))
            }
            None if word == "." => Some(self.define(word)),
            None => {
                self.found.constants.get(word).or_else(|| self.known?.constants.get(word)).map(i64::to_string)
            }
        })
    }

    fn number(&mut self, text: &str) -> Option<i64> {
        expression::constant(expression::parse_with(&self.localise(text), self.known)?)
    }

    /// A statement that has no label, and is no part of the macro language.
    fn statement(&mut self, text: &str) -> Option<()> {
        let (word, rest) = first_word(text);
        if let Some(value) = rest.strip_prefix('=').filter(|_| self.dialect.assigns_with_equals()) {
            return self.assign(word, value);
        }
        let operands = split_operands(rest);
        if let Some(name) = word.strip_prefix(".cfi_") {
            return self.frame_directive(name, &operands);
        } else if self.directive(word, &operands)? || self.data_directive(word, &operands)? {
            return Some(());
        } else if word.starts_with('.') && self.dialect.directive(word, &operands, self.place())? {
            self.instruction_count += 1;
            return Some(());
        }
        self.instruction(text)
    }

    fn instruction(&mut self, text: &str) -> Option<()> {
        let (text, number) = (self.localise(text), self.instruction_count);
        self.instruction_count += 1;
        let is_long = self.found.long.contains(&number);
        let mut code =
            Code { known: self.known, here: self.here, mode: self.mode, is_long, ..Code::default() };
        self.dialect.encode(&text, &mut code)?;
        self.mode = code.mode;
        self.found.long.extend(code.is_long.then_some(number));
        for (at, kind, symbol, addend) in &code.relocations {
            self.out().relocation(*at, *kind, symbol.as_bytes(), *addend);
        }
        self.bytes(&code.bytes)
    }

    fn bytes(&mut self, bytes: &[u8]) -> Option<()> {
        if !self.sections.0.kind.holds_only_zeros() {
            self.out().bytes(bytes);
        } else if bytes.iter().all(|&byte| byte == 0) {
            self.out().zeros(bytes.len() as u64);
        } else {
            return None;
        }
        self.advance(bytes.len() as u64);
        Some(())
    }
}
