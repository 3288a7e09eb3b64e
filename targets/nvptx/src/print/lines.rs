//! Source lines: the files and compile units that `ptxas` makes a line table from.
//!
//! As in `llc`, a module that asks for DWARF, and not just for directives, is marked `debug`. `ptxas` then leaves
//! it unoptimised. Variables, types and inlined calls are not described.

use xllc_backend::emit::{CompileUnit, DebugLevel, source_path};
use xllc_ir::metadata::Metadata;
use xllc_mc::{Files, Text};

pub fn write_files(out: &mut Text, metadata: &Metadata, files: &Files) {
    for (number, file) in files.all() {
        // The strings of PTX have no escapes.
        let plain = |byte: u8| if matches!(byte, b'"' | b'\\' | ..b' ' | 0x7f..) { b'_' } else { byte };
        let path: Vec<u8> = source_path(metadata, file).into_iter().map(plain).collect();
        out.str(".file ").uint(number).str(" \"").raw(&path).str("\"\n");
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
    for unit in CompileUnit::all(metadata).filter(|unit| unit.level == DebugLevel::Dwarf) {
        // The size of an address, the abbreviation, and the strings.
        let mut entry = vec![8, 1];
        for string in [unit.producer, unit.name, unit.directory] {
            entry.extend(string.iter().chain(&[0]));
        }
        // The version, and the offsets of the abbreviations and of the lines, take ten bytes.
        out.str("\t.b32 ").uint(entry.len() as u64 + 10).str("\n\t.b8 2, 0\n\t.b32 .debug_abbrev\n");
        write_bytes(out, &entry);
        out.str("\t.b32 .debug_line\n");
    }
    out.str("}\n");
}
