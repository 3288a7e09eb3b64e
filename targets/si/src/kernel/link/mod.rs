//! Makes a relocatable object into the shared object that an HSA runtime loads. The object's sections stay as they are,
//! and what it defines is bound at once.

mod elf;

use elf::{
    ALLOCATE, EXECUTE, RELOCATION_BYTES, SYMBOL_BYTES, Section, Symbol, WRITE, add_text, kind, number, put,
};
use rustc_hash::FxHashMap;
use xllc_ir::{Diagnostic, Result};

const PAGE: u64 = 4096;
/// One for each kind of memory, one for the dynamic section, and one for each note.
const MOST_PLAIN_SEGMENTS: usize = 4;
const DYNAMIC_ENTRIES: u64 = 9;
const ABSOLUTE_64: u64 = 3;
const RELATIVE_64: u64 = 13;

/// The sections that linking adds, in order.
#[derive(Clone, Copy)]
enum Added {
    DynamicSymbols,
    Hash,
    DynamicNames,
    Relocations,
    Dynamic,
    Addresses,
}

struct Relocation {
    section: usize,
    offset: u64,
    kind: u64,
    symbol: usize,
    addend: u64,
}

impl Relocation {
    fn is_through_table(&self) -> bool {
        (7..=9).contains(&self.kind)
    }
}

struct Linker<'a> {
    /// The object's, and then the added ones.
    sections: Vec<Section<'a>>,
    first_added: usize,
    symbols: Vec<Symbol<'a>>,
    /// The numbers of the exported symbols, and of those that have an entry in the table of addresses.
    exported: Vec<usize>,
    entries: FxHashMap<usize, u64>,
    /// The sections of the output, in order.
    order: Vec<usize>,
}

pub fn link(object: &[u8]) -> Result<Vec<u8>> {
    if !(1..u64::from(elf::RESERVED) - 8).contains(&number(object, 60, 2)) {
        return Err(Diagnostic::new("a shared object cannot have over 65,000 sections"));
    }
    let sections = Section::read_all(object);
    let table = sections.iter().position(|section| section.kind == kind::SYMBOLS).expect("a symbol table");
    let names = sections[sections[table].link].bytes.clone();
    let symbols = sections[table]
        .bytes
        .chunks(SYMBOL_BYTES as usize)
        .map(|record| Symbol::read(record, &names))
        .collect();
    let lists = sections.iter().filter(|section| section.kind == kind::RELOCATIONS);
    let read = |list: &Section, record: &[u8]| Relocation {
        section: list.info,
        offset: number(record, 0, 8),
        kind: number(record, 8, 4),
        symbol: number(record, 12, 4) as usize,
        addend: number(record, 16, 8),
    };
    let relocations: Vec<Relocation> = lists
        .flat_map(|list| list.bytes.chunks(RELOCATION_BYTES as usize).map(move |record| read(list, record)))
        .collect();
    let mut linker = Linker {
        first_added: sections.len(),
        sections,
        symbols,
        exported: Vec::new(),
        entries: FxHashMap::default(),
        order: Vec::new(),
    };
    linker.add_sections(&relocations);
    linker.lay_out();
    linker.place_symbols();
    linker.relocate(&relocations)?;
    linker.write_symbols(table);
    Ok(linker.write(object))
}

/// Read-only, code, writable, zeros, and what is not loaded.
fn rank(section: &Section) -> u8 {
    match section.flags {
        flags if flags & ALLOCATE == 0 => 4,
        _ if section.kind == kind::ZEROS => 3,
        flags if flags & WRITE != 0 => 2,
        flags => u8::from(flags & EXECUTE != 0),
    }
}

/// The list of constructors or destructors that a section belongs to, and its priority.
fn list_of<'a>(section: &Section<'a>) -> Option<(&'a [u8], u32)> {
    let (list, suffix) = section.name.split_at_checked(".init_array".len())?;
    let priority = str::from_utf8(suffix).ok().and_then(|suffix| suffix.strip_prefix('.')?.parse().ok());
    matches!(list, b".init_array" | b".fini_array").then_some((&list[1..], priority.unwrap_or(u32::MAX)))
}

impl Linker<'_> {
    fn added(&self, which: Added) -> usize {
        self.first_added + which as usize
    }

    fn fill(&mut self, which: Added, bytes: Vec<u8>) {
        let index = self.added(which);
        self.sections[index].bytes = bytes.into();
    }

    fn add_sections(&mut self, relocations: &[Relocation]) {
        self.exported = (0..self.symbols.len()).filter(|&index| self.symbols[index].is_exported()).collect();
        for relocation in relocations.iter().filter(|each| each.is_through_table()) {
            let next = 8 * self.entries.len() as u64;
            self.entries.entry(relocation.symbol).or_insert(next);
        }
        let is_for_loader = |each: &&Relocation| {
            each.kind == ABSOLUTE_64 && self.sections[each.section].flags & ALLOCATE != 0
        };
        let (count, entries) = (self.exported.len() as u64 + 1, self.entries.len() as u64);
        let for_loader = relocations.iter().filter(is_for_loader).count() as u64 + entries;
        let name_bytes =
            1 + self.exported.iter().map(|&index| self.symbols[index].name.len() as u64 + 1).sum::<u64>();
        let (symbols, names) = (self.added(Added::DynamicSymbols), self.added(Added::DynamicNames));
        let section =
            |name: &'static str, kind: u32, flags: u64, (count, entry_bytes): (u64, u64), link: usize| {
                Section {
                    name: name.as_bytes(),
                    kind,
                    flags: ALLOCATE | flags,
                    size: count * entry_bytes,
                    entry_bytes,
                    link,
                    align: 8,
                    ..Section::default()
                }
            };
        self.sections.extend([
            Section { info: 1, ..section(".dynsym", kind::DYNAMIC_SYMBOLS, 0, (count, SYMBOL_BYTES), names) },
            section(".hash", kind::HASH, 0, (2 + 2 * count, 4), symbols),
            section(".dynstr", kind::STRINGS, 0, (name_bytes, 1), 0),
            section(".rela.dyn", kind::RELOCATIONS, 0, (for_loader, RELOCATION_BYTES), symbols),
            section(".dynamic", kind::DYNAMIC, WRITE, (DYNAMIC_ENTRIES, 16), names),
            section(".got", kind::PROGRAM, WRITE, (entries, 8), 0),
        ]);
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.section == elf::COMMON) {
            let align = std::mem::take(&mut symbol.value);
            symbol.section = self.sections.len() as u16;
            self.sections.push(Section { align, ..section(".bss", kind::ZEROS, WRITE, (symbol.size, 1), 0) });
        }
    }

    fn segment_count(&self) -> usize {
        MOST_PLAIN_SEGMENTS
            + self.sections.iter().filter(|section| section.kind == kind::NOTE && rank(section) < 4).count()
    }

    /// Gives the loaded sections their addresses.
    fn lay_out(&mut self) {
        let is_kept = |&index: &usize| match &self.sections[index] {
            section if index >= self.first_added => section.size > 0,
            section => !matches!(section.kind, kind::RELOCATIONS | kind::GROUP),
        };
        self.order = (1..self.sections.len()).filter(is_kept).collect();
        self.order.sort_by_key(|&index| (rank(&self.sections[index]), list_of(&self.sections[index])));
        let (mut end, mut last_rank) = ((elf::HEADER_BYTES + 56 * self.segment_count()) as u64, 0);
        for &index in &self.order {
            let section = &mut self.sections[index];
            let opens_segment = std::mem::replace(&mut last_rank, rank(section).min(2)) != last_rank;
            section.offset = end.next_multiple_of(section.align.max(if opens_segment { PAGE } else { 1 }));
            end = section.offset + section.size;
        }
    }

    fn place_symbols(&mut self) {
        for symbol in &mut self.symbols {
            if (1..elf::RESERVED).contains(&symbol.section) {
                symbol.value += self.sections[usize::from(symbol.section)].address();
            }
            // The bounds of the lists of constructors and destructors. Those of an empty list are any one place.
            let bound = symbol
                .name
                .strip_prefix(b"__")
                .filter(|_| symbol.section == elf::UNDEFINED)
                .and_then(|name| name.split_at_checked("init_array".len()));
            let Some((list @ (b"init_array" | b"fini_array"), side @ (b"_start" | b"_end"))) = bound else {
                continue;
            };
            let mut members = self
                .order
                .iter()
                .filter(|&&index| list_of(&self.sections[index]).is_some_and(|each| each.0 == list));
            let member = if side == b"_start" { members.next() } else { members.next_back() };
            let index = *member.unwrap_or(&self.order[0]);
            let size = if side == b"_end" && member.is_some() { self.sections[index].size } else { 0 };
            (symbol.section, symbol.value) = (index as u16, self.sections[index].address() + size);
        }
    }

    /// Asks the loader to put an address at `place`.
    fn defer(&self, out: &mut Vec<u8>, place: u64, symbol: usize, addend: u64) -> Result<()> {
        let (kind, number, addend) = match (self.symbols[symbol], self.exported.binary_search(&symbol)) {
            (Symbol { section: 1..elf::RESERVED, value, .. }, _) => {
                (RELATIVE_64, 0, value.wrapping_add(addend))
            }
            (_, Ok(position)) => (ABSOLUTE_64, position as u64 + 1, addend),
            _ => return Err(self.fault(symbol, "is hidden and not defined")),
        };
        put(out, &[(place, 8), (kind, 4), (number, 4), (addend, 8)]);
        Ok(())
    }

    #[cold]
    fn fault(&self, symbol: usize, reason: &str) -> Box<Diagnostic> {
        Diagnostic::new(format!(
            "cannot make a shared object: `{}` {reason}",
            String::from_utf8_lossy(self.symbols[symbol].name)
        ))
    }

    fn relocate(&mut self, relocations: &[Relocation]) -> Result<()> {
        let (table, mut deferred) = (self.sections[self.added(Added::Addresses)].address(), Vec::new());
        let mut entries: Vec<(u64, usize)> =
            self.entries.iter().map(|(&symbol, &offset)| (offset, symbol)).collect();
        entries.sort_unstable();
        entries
            .into_iter()
            .try_for_each(|(offset, symbol)| self.defer(&mut deferred, table + offset, symbol, 0))?;
        for each in relocations {
            let (section, symbol) = (&self.sections[each.section], self.symbols[each.symbol]);
            let (place, is_loaded) = (section.address() + each.offset, section.flags & ALLOCATE != 0);
            let target =
                if each.is_through_table() { table + self.entries[&each.symbol] } else { symbol.value }
                    .wrapping_add(each.addend);
            let (value, size) = match each.kind {
                ABSOLUTE_64 if is_loaded => {
                    self.defer(&mut deferred, place, each.symbol, each.addend)?;
                    continue;
                }
                _ if is_loaded && symbol.section == elf::UNDEFINED && !each.is_through_table() => {
                    return Err(self.fault(each.symbol, "is not defined"));
                }
                1 | 2 | 6 if is_loaded && symbol.section < elf::RESERVED => {
                    return Err(self.fault(each.symbol, "has no address of 32 bits"));
                }
                1 | 6 => (target, 4),
                2 => (target >> 32, 4),
                ABSOLUTE_64 => (target, 8),
                5 => (target.wrapping_sub(place), 8),
                4 | 7 | 8 | 10 => (target.wrapping_sub(place), 4),
                9 | 11 => (target.wrapping_sub(place) >> 32, 4),
                _ => return Err(self.fault(each.symbol, "has a relocation of an unknown kind")),
            };
            self.sections[each.section].bytes.to_mut()[each.offset as usize..][..size]
                .copy_from_slice(&value.to_le_bytes()[..size]);
        }
        self.fill(Added::Relocations, deferred);
        self.fill(Added::Addresses, vec![0; 8 * self.entries.len()]);
        Ok(())
    }

    /// For each section, its number in the output.
    fn numbers(&self) -> Vec<u64> {
        let mut numbers = vec![0; self.sections.len()];
        (1..).zip(&self.order).for_each(|(number, &index)| numbers[index] = number);
        numbers
    }

    fn write_symbols(&mut self, table: usize) {
        let (numbers, mut all) = (self.numbers(), Vec::new());
        for (symbol, record) in
            self.symbols.iter_mut().zip(self.sections[table].bytes.chunks(SYMBOL_BYTES as usize))
        {
            symbol.section =
                numbers.get(usize::from(symbol.section)).map_or(symbol.section, |&number| number as u16);
            symbol.write(&mut all, number(record, 0, 4));
        }
        self.sections[table].bytes = all.into();
        let (mut records, mut names, count) =
            (vec![0; SYMBOL_BYTES as usize], vec![0], self.exported.len() + 1);
        let (mut buckets, mut chains) = (vec![0; count], vec![0; count]);
        for (position, &index) in (1..).zip(&self.exported) {
            let symbol = &self.symbols[index];
            symbol.write(&mut records, add_text(&mut names, symbol.name));
            chains[position] = std::mem::replace(&mut buckets[symbol.hash() as usize % count], position);
        }
        let hash = [count, count]
            .into_iter()
            .chain(buckets)
            .chain(chains)
            .flat_map(|word| (word as u32).to_le_bytes())
            .collect();
        let [symbols, hashes, strings, relocations] =
            [Added::DynamicSymbols, Added::Hash, Added::DynamicNames, Added::Relocations]
                .map(|which| &self.sections[self.added(which)]);
        // `DT_HASH`, `DT_STRTAB`, `DT_SYMTAB`, `DT_STRSZ` and `DT_SYMENT`; then `DT_RELA`, `DT_RELASZ` and `DT_RELAENT`.
        let mut entries = vec![
            (4, hashes.offset),
            (5, strings.offset),
            (6, symbols.offset),
            (10, strings.size),
            (11, SYMBOL_BYTES),
        ];
        entries.extend(
            [(7, relocations.offset), (8, relocations.size), (9, RELOCATION_BYTES)]
                .into_iter()
                .filter(|_| relocations.size > 0),
        );
        entries.resize(DYNAMIC_ENTRIES as usize, (0, 0));
        self.fill(
            Added::Dynamic,
            entries.into_iter().flat_map(|(tag, value)| [tag, value]).flat_map(u64::to_le_bytes).collect(),
        );
        self.fill(Added::DynamicSymbols, records);
        self.fill(Added::DynamicNames, names);
        self.fill(Added::Hash, hash);
    }

    fn write_segments(&self, out: &mut Vec<u8>) {
        const LOAD: u64 = 1;
        const DYNAMIC: u64 = 2;
        const NOTE: u64 = 4;
        let sections = || self.order.iter().map(|&index| &self.sections[index]);
        let mut segment = |kind: u64, access: u64, start: u64, members: &[&Section], align: u64| {
            let end = |filled: bool| {
                members
                    .iter()
                    .filter(|each| !filled || each.kind != kind::ZEROS)
                    .map(|each| each.offset + each.size)
                    .fold(start, u64::max)
            };
            let align = members.iter().map(|each| each.align).fold(align, u64::max);
            put(
                out,
                &[
                    (kind, 4),
                    (access, 4),
                    (start, 8),
                    (start, 8),
                    (start, 8),
                    (end(true) - start, 8),
                    (end(false) - start, 8),
                    (align, 8),
                ],
            );
        };
        for (ranks, access) in [(0..1, 4), (1..2, 5), (2..4, 6)] {
            let members: Vec<&Section> =
                sections().filter(|section| ranks.contains(&rank(section))).collect();
            members.first().into_iter().for_each(|first| {
                segment(LOAD, access, if ranks.start == 0 { 0 } else { first.offset }, &members, PAGE)
            });
        }
        for section in sections().filter(|section| rank(section) < 4) {
            match section.kind {
                kind::DYNAMIC => segment(DYNAMIC, 6, section.offset, &[section], 1),
                kind::NOTE => segment(NOTE, 4, section.offset, &[section], 1),
                _ => {}
            }
        }
    }

    fn write(mut self, object: &[u8]) -> Vec<u8> {
        const SHARED_OBJECT: u64 = 3;
        const GROUP_AND_LINK_FLAGS: u64 = 0x240;
        let (numbers, mut out, mut headers, mut names) =
            (self.numbers(), object[..elf::HEADER_BYTES].to_vec(), vec![0; 64], vec![0]);
        self.write_segments(&mut out);
        let segment_count = (out.len() - elf::HEADER_BYTES) as u64 / 56;
        let starts: Vec<u64> =
            self.order.iter().map(|&index| add_text(&mut names, self.sections[index].name)).collect();
        let own_name = add_text(&mut names, b".shstrtab");
        self.order.push(self.sections.len());
        self.sections.push(Section {
            kind: kind::STRINGS,
            size: names.len() as u64,
            align: 1,
            bytes: names.into(),
            ..Section::default()
        });
        for (&index, name) in self.order.iter().zip(starts.into_iter().chain([own_name])) {
            let section = &self.sections[index];
            let offset = if rank(section) < 4 {
                section.offset
            } else {
                (out.len() as u64).next_multiple_of(section.align)
            };
            if section.kind != kind::ZEROS {
                out.resize(offset as usize, 0);
                out.extend_from_slice(&section.bytes);
            }
            put(
                &mut headers,
                &[
                    (name, 4),
                    (section.kind.into(), 4),
                    (section.flags & !GROUP_AND_LINK_FLAGS, 8),
                    (section.address(), 8),
                    (offset, 8),
                    (section.size, 8),
                ],
            );
            put(
                &mut headers,
                &[
                    (numbers[section.link], 4),
                    (section.info as u64, 4),
                    (section.align, 8),
                    (section.entry_bytes, 8),
                ],
            );
        }
        out.resize(out.len().next_multiple_of(8), 0);
        let count = self.order.len() as u64;
        for (at, value, size) in [
            (16, SHARED_OBJECT, 2),
            (32, elf::HEADER_BYTES as u64, 8),
            (40, out.len() as u64, 8),
            (54, 56, 2),
            (56, segment_count, 2),
            (60, count + 1, 2),
            (62, count, 2),
        ] {
            out[at..at + size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        out.extend(headers);
        out
    }
}
