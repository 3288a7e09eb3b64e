//! Source lines: the files and compile units that `ptxas` makes a line table from.
//!
//! As in `llc`, a module that asks for DWARF, and not just for directives, is marked `debug`. `ptxas` then leaves
//! it unoptimised. Variables and types are not described.

use rustc_hash::FxHashSet;
use xllc_backend::debug::{DebugLevel, InlinedCall, Lines, Record, units};
use xllc_backend::machine::Inst;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::metadata::{Metadata, MetadataId};
use xllc_mc::{FileGap, Files, Location, Text};

const CALLEE_LABEL: &str = "$L__callee";

/// Prints the `.loc` directives of one function.
pub struct LinePrinter<'a> {
    pub gaps: Vec<FileGap>,
    lines: Lines<'a>,
    shows_calls: bool,
    /// The inlined calls that the last directive lay in, and those of the next, each from the outermost.
    open: Vec<InlinedCall>,
    calls: Vec<InlinedCall>,
    waiting: Option<Location>,
}

impl<'a> LinePrinter<'a> {
    pub fn new(function: &'a FunctionContext, shows_calls: bool) -> Self {
        let lines = Lines::new(function.body.function, &function.machine);
        Self { gaps: Vec::new(), lines, shows_calls, open: Vec::new(), calls: Vec::new(), waiting: None }
    }

    /// With `must_wait`, a directive that is due comes before the next instruction instead.
    #[inline]
    pub fn step(&mut self, out: &mut Text, inst: &Inst, must_wait: bool) {
        if let Some(location) = self.lines.step(inst).and_then(|mark| mark.location) {
            self.waiting = Some(location);
            self.calls.clear();
            self.calls.extend(self.lines.inlined_calls(inst).filter(|_| self.shows_calls));
            self.calls.reverse();
        }
        if let Some(location) = self.waiting.take_if(|_| !must_wait) {
            // `ptxas` must have seen the place of a call before the code that was inlined there.
            let common = self.open.iter().zip(&self.calls).take_while(|(old, new)| old == new).count();
            (common..self.calls.len()).for_each(|depth| self.print(out, self.calls[depth].site, depth));
            self.print(out, location, self.calls.len());
            self.open.clone_from(&self.calls);
        }
    }

    /// For a location within the first `depth` of the calls.
    fn print(&mut self, out: &mut Text, location: Location, depth: usize) {
        self.gaps.push(location.print(out.str("\t.loc ")));
        if let Some(call) = self.calls[..depth].last() {
            out.str(", function_name ").str(CALLEE_LABEL).uint(call.callee.0).str(", inlined_at ");
            self.gaps.push(call.site.print(out));
        }
        out.byte(b'\n');
    }
}

pub fn write_files(out: &mut Text, files: &Files) {
    for (number, path) in files.all() {
        // The strings of PTX have no escapes.
        let plain = |&byte: &u8| if matches!(byte, b'"' | b'\\' | ..b' ' | 0x7f..) { b'_' } else { byte };
        let path: Vec<u8> = path.iter().map(plain).collect();
        out.str(".file ").uint(number).str(" \"").raw(&path).str("\"\n");
    }
}

/// Writes the names of the functions that were inlined.
pub fn write_callees(out: &mut Text, metadata: &Metadata, callees: impl Iterator<Item = MetadataId>) {
    let mut seen = FxHashSet::default();
    for callee in callees {
        out.str(if seen.is_empty() { ".section .debug_str {\n" } else { "" });
        if seen.insert(callee) {
            let Record { name, linkage_name, .. } = Record::of(metadata, callee);
            out.str(CALLEE_LABEL).uint(callee.0).str(":\n");
            write_bytes(out, &[if linkage_name.is_empty() { name } else { linkage_name }, &[0]].concat());
        }
    }
    out.str(if seen.is_empty() { "" } else { "}\n" });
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
    for unit in units(metadata).filter(|unit| unit.level >= DebugLevel::Lines) {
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
