//! Source lines: `.loc` before instructions, and the files and compile units that `ptxas` makes a line table from.
//!
//! As in `llc`, a module that asks for DWARF, and not just for directives, is marked `debug`. `ptxas` then leaves
//! it unoptimised. Variables, types and inlined calls are not described.

use rustc_hash::FxHashMap;
use xllc_ir::Module;
use xllc_ir::metadata::{Metadata, MetadataId, Node, Operand};
use xllc_mc::Text;

/// How much the module's compile units ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DebugLevel {
    None,
    Directives,
    Dwarf,
}

fn units(metadata: &Metadata) -> impl Iterator<Item = (&Node, DebugLevel)> {
    metadata.named("llvm.dbg.cu").iter().map(|&id| {
        let unit = metadata.node(id);
        let level = match unit.field("emissionKind").and_then(Operand::as_str) {
            Some("FullDebug" | "LineTablesOnly" | "1" | "2") => DebugLevel::Dwarf,
            Some("DebugDirectivesOnly" | "3") => DebugLevel::Directives,
            _ => DebugLevel::None,
        };
        (unit, level)
    })
}

impl DebugLevel {
    pub fn of(module: &Module) -> Self {
        units(&module.metadata).map(|(_, level)| level).max().unwrap_or(Self::None)
    }
}

fn linked<'m>(metadata: &'m Metadata, node: &Node, field: &str) -> Option<&'m Node> {
    Some(metadata.node(node.field(field)?.as_node()?))
}

fn text<'m>(node: Option<&'m Node>, field: &str) -> &'m [u8] {
    node.and_then(|node| node.field(field)?.as_bytes()).unwrap_or_default()
}

/// Where a function's text lacks the number of a file, which only the whole module can give.
#[derive(Clone, Copy)]
pub struct FileGap {
    offset: usize,
    file: MetadataId,
}

/// Writes the `.loc` of a `DILocation`.
pub fn write_location(out: &mut Text, metadata: &Metadata, location: MetadataId) -> Option<FileGap> {
    let location = metadata.node(location);
    let file = linked(metadata, location, "scope")?.field("file")?.as_node()?;
    let number = |field: &str| location.field(field).and_then(Operand::as_int).unwrap_or(0);
    let offset = out.str("\t.loc ").bytes.len();
    out.byte(b' ').uint(number("line")).byte(b' ').uint(number("column")).byte(b'\n');
    Some(FileGap { offset, file })
}

/// The source files, numbered from 1 as they are first named.
#[derive(Default)]
pub struct Files {
    numbers: FxHashMap<MetadataId, u32>,
    order: Vec<MetadataId>,
}

impl Files {
    pub fn copy_code(&mut self, out: &mut Text, code: &[u8], gaps: &[FileGap]) {
        let mut start = 0;
        for gap in gaps {
            let number = *self.numbers.entry(gap.file).or_insert_with(|| {
                self.order.push(gap.file);
                self.order.len() as u32
            });
            out.raw(&code[std::mem::replace(&mut start, gap.offset)..gap.offset]).uint(number);
        }
        out.raw(&code[start..]);
    }

    pub fn write(&self, out: &mut Text, metadata: &Metadata) {
        for (number, &file) in (1u32..).zip(&self.order) {
            let [directory, name] =
                ["directory", "filename"].map(|field| text(Some(metadata.node(file)), field));
            let path = if directory.is_empty() || name.starts_with(b"/") {
                name.to_vec()
            } else {
                [directory, b"/", name].concat()
            };
            // The strings of PTX have no escapes.
            let plain = path
                .iter()
                .map(|&byte| if matches!(byte, b'"' | b'\\' | ..b' ' | 0x7f..) { b'_' } else { byte });
            out.str(".file ").uint(number).str(" \"").raw(&plain.collect::<Vec<u8>>()).str("\"\n");
        }
    }
}

/// One abbreviation, for a compile unit without children: its producer, name and directory, and the line table.
const ABBREVIATIONS: [u8; 14] = [1, 0x11, 0, 0x25, 0x08, 0x03, 0x08, 0x1b, 0x08, 0x10, 0x06, 0, 0, 0];

fn write_bytes(out: &mut Text, bytes: &[u8]) {
    for (index, &byte) in bytes.iter().enumerate() {
        out.str(if index == 0 { "\t.b8 " } else { ", " }).uint(byte);
    }
    out.byte(b'\n');
}

/// Writes the compile units in DWARF 2.
pub fn write_units(out: &mut Text, metadata: &Metadata) {
    write_bytes(out.str(".section .debug_abbrev {\n"), &ABBREVIATIONS);
    out.str("}\n.section .debug_info {\n");
    for (unit, _) in units(metadata).filter(|&(_, level)| level == DebugLevel::Dwarf) {
        let file = linked(metadata, unit, "file");
        // The size of an address, the abbreviation, and the strings.
        let mut entry = vec![8, 1];
        for string in [text(Some(unit), "producer"), text(file, "filename"), text(file, "directory")] {
            entry.extend(string.iter().take_while(|&&byte| byte != 0).chain(&[0]));
        }
        // The version, and the offsets of the abbreviations and of the lines, take ten bytes.
        out.str("\t.b32 ").uint(entry.len() as u64 + 10).str("\n\t.b8 2, 0\n\t.b32 .debug_abbrev\n");
        write_bytes(out, &entry);
        out.str("\t.b32 .debug_line\n");
    }
    out.str("}\n");
}
