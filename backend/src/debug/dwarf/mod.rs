//! Writes a module's DWARF, with `gimli`.
//!
//! Each compile unit gets its own entries for all that it needs, so none refers to another. All share the line table,
//! which the assembler or the object's layout makes from the locations in the code.

mod addresses;
mod entries;
mod functions;
mod globals;
mod sections;

use gimli::write::{AttributeValue, Dwarf, LineProgram, LineString, StringTable, Unit, UnitEntryId};
use gimli::{DwAt, Encoding, Format, LineEncoding};
use rustc_hash::{FxHashMap, FxHashSet};
use xllc_ir::metadata::{Metadata, MetadataId, Operand};
use xllc_ir::{Diagnostic, GlobalId, Result};
use xllc_mc::{ElfTarget, Files, Stream};

use self::addresses::Addresses;
use super::records::{Record, UnitRecord, list, units};
use super::scopes::ScopeId;
use super::{DebugLevel, Description, source_path};
use crate::pipeline::ModuleContext;

/// Comes after all the functions, which `functions` describe in the same order.
pub fn emit_dwarf(
    context: &ModuleContext,
    functions: &[(GlobalId, Box<Description>)],
    elf: &ElfTarget,
    out: &mut Stream,
) -> Result<()> {
    let (module, metadata) = (context.module, &context.module.metadata);
    let path = |key: u32| source_path(metadata, key);
    let units: Vec<UnitRecord> = units(metadata).filter(|unit| unit.level >= DebugLevel::Lines).collect();
    let Some(first) = units.first() else {
        if out.has_locations() {
            out.name_files(Files::default(), path);
        }
        return Ok(());
    };
    let by_module = metadata.module_flag("Dwarf Version").and_then(Operand::as_int);
    let asked = context.options.dwarf_version.map(Into::into).or(by_module);
    let address_size = (module.layout.pointer_bits(module.layout.program_space) / 8) as u8;
    let encoding =
        Encoding { format: Format::Dwarf32, version: asked.unwrap_or(4).clamp(4, 5) as u16, address_size };
    let mut files = match first.file.filter(|_| encoding.version == 5 && !first.name.is_empty()) {
        Some(file) => Files::with_root(first.directory, first.name, path(file.0)),
        None => Files::default(),
    };

    let numbers: FxHashMap<MetadataId, usize> =
        units.iter().enumerate().map(|(at, unit)| (unit.id, at)).collect();
    let mut by_unit = vec![Vec::new(); units.len()];
    for (id, function) in
        functions.iter().filter(|each| DebugLevel::of_function(module, each.0) >= DebugLevel::Lines)
    {
        let unit = Record::of(metadata, function.scopes[ScopeId::ROOT].node).unit;
        by_unit[unit.and_then(|unit| numbers.get(&unit)).copied().unwrap_or(0)].push((*id, &**function));
    }
    let (mut dwarf, storage) = (Dwarf::new(), globals::Storage::new(context));
    let mut addresses = Addresses::new(context, encoding, out.places(elf).map_err(Diagnostic::new)?);
    for (record, functions) in units.iter().zip(&by_unit) {
        let mut writer = UnitWriter {
            metadata,
            is_full: record.level == DebugLevel::Full && context.target.debug_target().is_some(),
            language: record.language,
            unit: Unit::new(encoding, placeholder_lines(encoding)),
            strings: &mut dwarf.strings,
            files: &mut files,
            addresses: &mut addresses,
            entries: FxHashMap::default(),
            unfilled: Vec::new(),
            inlined: FxHashSet::default(),
            blocks_with_variables: FxHashSet::default(),
            variables: FxHashMap::default(),
            parameters: FxHashMap::default(),
        };
        writer.write(record, functions, &storage, units.len() == 1);
        let unit = writer.unit;
        if unit.count() > 1 {
            dwarf.units.add(unit);
        }
    }
    if dwarf.units.count() > 0 {
        sections::write(&mut dwarf, &addresses, out)?;
    } else if !out.has_locations() {
        return Ok(());
    }
    out.name_files(files, path);
    Ok(())
}

/// `gimli` links a unit to the line table only if it has rows of its own. These are never written out.
fn placeholder_lines(encoding: Encoding) -> LineProgram {
    let name = || LineString::String(b".".to_vec());
    let mut program = LineProgram::new(encoding, LineEncoding::default(), name(), None, name(), None);
    program.begin_sequence(None);
    program.end_sequence(0);
    program
}

struct UnitWriter<'a, 'm> {
    metadata: &'m Metadata,
    /// Whether types and variables are described.
    is_full: bool,
    language: u16,
    unit: Unit,
    strings: &'a mut StringTable,
    files: &'a mut Files,
    addresses: &'a mut Addresses<'m>,
    /// The entry that describes each node. For an inlined subprogram and what it holds, that is the abstract one.
    entries: FxHashMap<MetadataId, (UnitEntryId, usize)>,
    /// Entries that have no attributes yet. Types refer to each other without end, so this replaces recursion.
    unfilled: Vec<(UnitEntryId, MetadataId)>,
    inlined: FxHashSet<MetadataId>,
    /// Any other block is left out.
    blocks_with_variables: FxHashSet<MetadataId>,
    /// For each subprogram, each variable with its scope; the parameters first.
    variables: FxHashMap<MetadataId, Vec<functions::Declared>>,
    /// Of each subprogram that has been described.
    parameters: FxHashMap<MetadataId, Vec<MetadataId>>,
}

impl UnitWriter<'_, '_> {
    fn write(
        &mut self,
        record: &UnitRecord,
        functions: &[(GlobalId, &Description)],
        storage: &globals::Storage,
        is_only: bool,
    ) {
        let root = self.unit.root();
        self.set_text(root, gimli::DW_AT_producer, record.producer);
        self.set(root, gimli::DW_AT_language, AttributeValue::Data2(record.language));
        self.set_text(root, gimli::DW_AT_name, record.name);
        self.set_text(root, gimli::DW_AT_comp_dir, record.directory);
        self.addresses.start_unit(&mut self.unit, functions, is_only);
        self.survey(record, functions);
        functions.iter().for_each(|&(id, function)| self.add_function(id, function));
        if self.is_full {
            self.add_globals(record, storage);
        }
        let (metadata, is_full) = (self.metadata, self.is_full);
        for node in
            record.retained.into_iter().filter(|_| is_full).flat_map(|each| list(metadata, each)).flatten()
        {
            self.entry(node);
        }
        let mut filled = 0;
        while let Some(&(entry, node)) = self.unfilled.get(filled) {
            self.fill(entry, node);
            filled += 1;
        }
    }

    fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(name, value);
    }

    /// Leaves an empty one out.
    fn set_text(&mut self, entry: UnitEntryId, name: DwAt, text: &[u8]) {
        let value = match text.len() {
            0 => return,
            1..4 => AttributeValue::String(text.to_vec()),
            _ => AttributeValue::StringRef(self.strings.add(text)),
        };
        self.set(entry, name, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: impl Into<u64>) {
        self.set(entry, name, AttributeValue::Udata(number.into()));
    }

    fn set_flag(&mut self, entry: UnitEntryId, name: DwAt, holds: bool) {
        if holds {
            self.set(entry, name, AttributeValue::FlagPresent);
        }
    }

    fn set_link(&mut self, entry: UnitEntryId, name: DwAt, node: Option<MetadataId>) {
        if let Some(target) = node.and_then(|node| self.entry(node)) {
            self.set(entry, name, AttributeValue::UnitRef(target));
        }
    }

    fn set_file(&mut self, entry: UnitEntryId, name: DwAt, key: u32) {
        let number = self.files.number(key, |key| source_path(self.metadata, key));
        self.set_number(entry, name, number);
    }
}
