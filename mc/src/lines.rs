//! Source lines: `.loc` directives in assembly, and the `.debug_line` section of an object.
//!
//! Functions are compiled apart, so they name a file by a key. Only the whole module can number the files.

use gimli::write::{
    Address, DebugLine, EndianVec, LineProgram, LineString, LineStringTable, RelocateWriter, Relocation,
    RelocationTarget, StringTable,
};
use gimli::{Encoding, Format, LineEncoding, LittleEndian};
use rustc_hash::FxHashMap;

use crate::{LocalLabel, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// Where a debugger stops on entering the function.
    pub ends_prologue: bool,
}

/// What debug information says at one instruction.
#[derive(Clone, Copy, Debug)]
pub struct SourceMark {
    pub label: Option<LocalLabel>,
    /// The source of the code from here on.
    pub location: Option<Location>,
}

/// Where a text lacks the number of a file.
#[derive(Clone, Copy, Debug)]
pub struct FileGap {
    pub(crate) offset: usize,
    pub(crate) file: u32,
}

impl Location {
    /// The file, the line and the column.
    pub fn print(self, text: &mut Text) -> FileGap {
        let offset = text.bytes.len();
        text.byte(b' ').uint(self.line).byte(b' ').uint(self.column);
        FileGap { offset, file: self.file }
    }
}

/// The source files, numbered from 1 as they are first named.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// The directory and the name of file 0, which DWARF has from version 5.
    pub(crate) root: Option<[Vec<u8>; 2]>,
    by_key: FxHashMap<u32, u32>,
    by_path: FxHashMap<Vec<u8>, u32>,
    paths: Vec<Vec<u8>>,
}

impl Files {
    /// For a line table of version 5. `path` joins the two others.
    pub fn with_root(directory: &[u8], name: &[u8], path: Vec<u8>) -> Self {
        let root = Some([directory.to_vec(), name.to_vec()]);
        Self { root, by_path: [(path, 0)].into_iter().collect(), ..Self::default() }
    }

    pub fn number(&mut self, key: u32, path: impl Fn(u32) -> Vec<u8>) -> u32 {
        *self.by_key.entry(key).or_insert_with(|| {
            *self.by_path.entry(path(key)).or_insert_with_key(|path| {
                self.paths.push(path.clone());
                self.paths.len() as u32
            })
        })
    }

    /// Each number from 1, with its path.
    pub fn all(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (1..).zip(self.paths.iter().map(Vec::as_slice))
    }

    /// Appends `code` with its gaps filled.
    pub fn copy_code(
        &mut self,
        out: &mut Text,
        code: &[u8],
        gaps: &[FileGap],
        path: impl Fn(u32) -> Vec<u8>,
    ) {
        let mut start = 0;
        for gap in gaps {
            let before = &code[std::mem::replace(&mut start, gap.offset)..gap.offset];
            out.raw(before).uint(self.number(gap.file, &path));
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

/// No path is empty or holds a zero.
pub(crate) fn line_table(
    files: &Files,
    sequences: &[Sequence],
    address_size: u8,
) -> Result<LineTable, String> {
    let encoding =
        Encoding { format: Format::Dwarf32, version: 4 + u16::from(files.root.is_some()), address_size };
    let string =
        |bytes: &[u8]| LineString::String(if bytes.is_empty() { b".".to_vec() } else { bytes.to_vec() });
    let [directory, name] = files.root.clone().unwrap_or_default();
    let mut program =
        LineProgram::new(encoding, LineEncoding::default(), string(&directory), None, string(&name), None);
    let directory = program.default_directory();
    let root = files.root.is_some().then(|| program.add_file(string(&name), directory, None));
    let others = files.all().map(|(_, path)| Some(program.add_file(string(path), directory, None)));
    let files: Vec<_> = [root].into_iter().chain(others).collect();
    for sequence in sequences {
        program.begin_sequence(Some(Address::Symbol { symbol: sequence.section, addend: 0 }));
        for &(offset, location) in &sequence.rows {
            let row = program.row();
            (row.address_offset, row.file) = (offset, files[location.file as usize].expect("a file"));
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
