//! The DWARF that leads a debugger or a symboliser to the line table: one compile unit, with its functions' names
//! and addresses. It is written with labels, so it serves assembly and objects alike.

use xllc_ir::GlobalId;
use xllc_mc::{DWARF_VERSION, Expr, Section, SectionKind, Stream};

use super::function::{begin_name, end_name};
use super::lines::{CompileUnit, DebugLevel, source_path, subprogram, text};
use crate::pipeline::ModuleContext;

#[rustfmt::skip]
const ABBREVIATIONS: &[u8] = &[
    // A compile unit with children: three strings (producer, name, directory), its lines, its base, its ranges.
    UNIT, 0x11, 1, 0x25, 0x08, 0x03, 0x08, 0x1b, 0x08, 0x10, 0x17, 0x11, 0x01, 0x55, 0x17, 0, 0,
    // A subprogram: its name, linkage name, address and length.
    FUNCTION, 0x2e, 0, 0x03, 0x08, 0x6e, 0x08, 0x11, 0x01, 0x12, 0x06, 0, 0,
    0,
];
const UNIT: u8 = 1;
const FUNCTION: u8 = 2;

/// Starts a section, and returns the label of that place.
fn start_section(out: &mut Stream, name: &str) -> Vec<u8> {
    let label = format!(".L{name}_start").into_bytes();
    out.switch_to(&Section::named(format!(".{name}").as_bytes(), SectionKind::Metadata));
    out.label(&label);
    label
}

fn strings(out: &mut Stream, all: &[&[u8]]) {
    out.bytes(&all.iter().flat_map(|each| each.iter().chain(&[0])).copied().collect::<Vec<u8>>());
}

/// Comes after all functions.
pub(super) fn emit_debug_info(context: &ModuleContext, out: &mut Stream) {
    let module = context.module;
    if !out.number_files(|file| source_path(&module.metadata, file)) {
        return;
    }
    let Some(unit) = CompileUnit::all(&module.metadata).find(|unit| unit.level == DebugLevel::Dwarf) else {
        return;
    };
    let is_emitted =
        |&id: &GlobalId| module.globals[id].is_defined() && module.globals[id].as_function().is_some();
    let functions: Vec<_> = module
        .globals
        .keys()
        .filter(is_emitted)
        .filter_map(|id| Some((id, subprogram(module, id)?)))
        .collect();
    let address = u64::from(module.layout.pointer_bits(module.layout.program_space) / 8);

    let abbreviations = start_section(out, "debug_abbrev");
    out.bytes(ABBREVIATIONS);
    let lines = start_section(out, "debug_line");
    let ranges = start_section(out, "debug_ranges");
    for &(id, _) in &functions {
        [begin_name(id), end_name(id)].into_iter().for_each(|label| out.value(address, Expr::symbol(label)));
    }
    out.zeros(2 * address);

    let (start, end) = (start_section(out, "debug_info"), b".Ldebug_info_end");
    out.value(4, Expr { offset: -4, ..Expr::difference(end, &start) });
    out.int(2, DWARF_VERSION.into());
    out.value(4, Expr::symbol(&abbreviations));
    out.bytes(&[address as u8, UNIT]);
    strings(out, &[unit.producer, unit.name, unit.directory]);
    out.value(4, Expr::symbol(&lines));
    out.int(address, 0);
    out.value(4, Expr::symbol(&ranges));
    for (id, node) in functions {
        out.bytes(&[FUNCTION]);
        strings(out, &[text(node, "name"), context.names.global(id)]);
        out.value(address, Expr::symbol(begin_name(id)));
        out.value(4, Expr::difference(end_name(id), begin_name(id)));
    }
    out.bytes(&[0]);
    out.label(end);
}
