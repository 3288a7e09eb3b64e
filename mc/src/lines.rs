//! Source lines: `.loc` directives in assembly, and the `.debug_line` section of an object.
//!
//! Functions are compiled apart, so they name a file by a key. Only the whole module can number the files.

use gimli::write::{
    Address, DebugLine, EndianVec, LineProgram, LineString, LineStringTable, RelocateWriter, Relocation,
    RelocationTarget, StringTable,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use rustc_hash::FxHashMap;

use crate::Text;

/// The version of DWARF that assemblers write when they are not told otherwise.
pub const DWARF_VERSION: u16 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// Where a debugger stops on entering the function.
    pub ends_prologue: bool,
}

/// Where a text lacks the number of a file.
#[derive(Clone, Copy, Debug)]
pub struct FileGap {
    pub(crate) offset: usize,
    pub(crate) file: u32,
}

impl Location {
    pub fn print(self, text: &mut Text) -> FileGap {
        let offset = text.str("\t.loc ").bytes.len();
        text.byte(b' ').uint(self.line).byte(b' ').uint(self.column);
        text.str(if self.ends_prologue { " prologue_end\n" } else { "\n" });
        FileGap { offset, file: self.file }
    }
}

/// The source files, numbered from 1 as they are first named.
#[derive(Default)]
pub struct Files {
    numbers: FxHashMap<u32, u32>,
    keys: Vec<u32>,
}

impl Files {
    pub fn number(&mut self, key: u32) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32
        })
    }

    /// Each number with its key.
    pub fn all(&self) -> impl Iterator<Item = (u32, u32)> {
        (1..).zip(self.keys.iter().copied())
    }

    /// Appends `code` with its gaps filled.
    pub fn copy_code(&mut self, out: &mut Text, code: &[u8], gaps: &[FileGap]) {
        let mut start = 0;
        for gap in gaps {
            out.raw(&code[std::mem::replace(&mut start, gap.offset)..gap.offset]).uint(self.number(gap.file));
        }
        out.raw(&code[start..]);
    }
}

/// The rows of one section, by their offsets.
pub(crate) struct Sequence {
    pub section: usize,
    pub size: u64,
    pub rows: Vec<(u64, Location)>,
}

pub(crate) struct LineTable {
    pub bytes: EndianVec<LittleEndian>,
    /// Each field that holds the address of a section, and that section.
    pub addresses: Vec<(u64, usize)>,
}

impl RelocateWriter for LineTable {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        if let RelocationTarget::Symbol(section) = relocation.target {
            self.addresses.push((relocation.offset as u64, section));
        }
    }
}

/// The locations' files count from 1 in `paths`, none of which is empty or holds a zero.
pub(crate) fn line_table(
    paths: &[Vec<u8>],
    sequences: &[Sequence],
    address_size: u8,
) -> Result<LineTable, String> {
    let encoding = Encoding { format: Format::Dwarf32, version: DWARF_VERSION, address_size };
    let string = |bytes: &[u8]| LineString::String(bytes.to_vec());
    let mut program =
        LineProgram::new(encoding, LineEncoding::default(), string(b"."), None, string(b"."), None);
    let directory = program.default_directory();
    let files: Vec<_> = paths.iter().map(|path| program.add_file(string(path), directory, None)).collect();
    for sequence in sequences {
        program.begin_sequence(Some(Address::Symbol { symbol: sequence.section, addend: 0 }));
        for &(offset, location) in &sequence.rows {
            let row = program.row();
            (row.address_offset, row.file) = (offset, files[location.file as usize - 1]);
            (row.line, row.column) = (location.line.into(), location.column.into());
            row.prologue_end = location.ends_prologue;
            program.generate_row();
        }
        program.end_sequence(sequence.size);
    }
    let mut section = DebugLine(LineTable { bytes: EndianVec::new(LittleEndian), addresses: Vec::new() });
    program
        .write(&mut section, encoding, &mut LineStringTable::default(), &mut StringTable::default())
        .map_err(|error| format!("the line table cannot be written: {error}"))?;
    Ok(section.0)
}
