//! Writes a laid-out object as a little-endian relocatable ELF file.

use std::borrow::Cow;

use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer};
use object::{Endianness, elf};
use rustc_hash::FxHashMap;

use crate::layout::{Contents, Home, Object, Referent, Symbol};
use crate::{Binding, FrameRules, Section, SectionKind, SymbolKind, Visibility};

/// Puts an addend into the bytes at a relocation of the given type.
pub type StoreAddend = fn(u32, &mut [u8], i64);

/// What an object's format depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct ElfTarget {
    pub machine: u16,
    pub is_64: bool,
    pub flags: u32,
    pub os_abi: u8,
    pub abi_version: u8,
    /// For fields of 1, 2, 4 and 8 bytes: the relocation types of an address, and of a distance from the field.
    pub absolute: [Option<u32>; 4],
    pub relative: [Option<u32>; 4],
    /// `None` where relocations carry their addends.
    pub store_addend: Option<StoreAddend>,
    /// Pads code.
    pub nop: &'static [u8],
    pub frames: FrameRules,
}

fn is_listed(symbol: &Symbol) -> bool {
    let is_declared = symbol.binding == Binding::Weak || symbol.visibility != Visibility::Default;
    symbol.is_referenced
        || if symbol.home == Home::Undefined { is_declared } else { !symbol.name.is_private() }
}

fn is_local(symbol: &Symbol) -> bool {
    symbol.binding == Binding::Local && symbol.home != Home::Undefined
}

/// Each group's signature and sections, in order of first use.
type Groups = Vec<(usize, Vec<usize>)>;

/// The groups, and the symbols of the table with their indices in the object, local ones first.
fn groups_and_symbols<'a>(object: &Object<'a>) -> (Groups, Vec<(usize, Symbol<'a>)>) {
    let (mut groups, mut group_of) = (Groups::new(), FxHashMap::default());
    let signatures =
        object.sections.iter().enumerate().filter_map(|(index, each)| Some((index, each.signature?)));
    for (index, signature) in signatures {
        let group = *group_of.entry(signature).or_insert(groups.len());
        groups.resize(groups.len().max(group + 1), (signature, Vec::new()));
        groups[group].1.push(index);
    }
    let listed = |(index, &symbol): (usize, &Symbol<'a>)| match group_of.get(&index) {
        // A signature that nothing defines stands in its group's first section.
        Some(&group) if symbol.home == Home::Undefined && !symbol.is_referenced => {
            Some((index, Symbol { home: Home::Section(groups[group].1[0]), ..symbol }))
        }
        group => (group.is_some() || is_listed(&symbol)).then_some((index, symbol)),
    };
    let mut symbols: Vec<_> = object.symbols.iter().enumerate().filter_map(listed).collect();
    symbols.sort_by_key(|(_, symbol)| !is_local(symbol));
    (groups, symbols)
}

/// Where a section and its relocations go in the file.
struct Placed {
    index: SectionIndex,
    name: StringId,
    offset: u64,
    symbol: SymbolIndex,
    relocations: Option<(SectionIndex, StringId)>,
    relocations_offset: u64,
}

/// The file in the making. All its parts are reserved first, and then written in the same order.
struct File<'a> {
    writer: Writer<'a>,
    object: &'a Object<'a>,
    is_rela: bool,
    groups: &'a Groups,
    symbols: &'a [(usize, Symbol<'a>)],
    placed: Vec<Placed>,
    file_name: Option<StringId>,
    symbol_names: Vec<StringId>,
    /// For each symbol of the object.
    numbers: Vec<SymbolIndex>,
}

pub(crate) fn write(target: &ElfTarget, object: &Object) -> Result<Vec<u8>, String> {
    let is_rela = target.store_addend.is_none();
    let prefix: &[u8] = if is_rela { b".rela" } else { b".rel" };
    let relocation_names: Vec<Vec<u8>> =
        object.sections.iter().map(|each| [prefix, &each.section.name].concat()).collect();
    let (groups, symbols) = groups_and_symbols(object);
    let spellings: Vec<Cow<[u8]>> = symbols.iter().map(|(_, symbol)| symbol.name.spelling()).collect();
    let mut bytes = Vec::new();
    let file = File {
        writer: Writer::new(Endianness::Little, target.is_64, &mut bytes),
        object,
        is_rela,
        groups: &groups,
        symbols: &symbols,
        placed: Vec::with_capacity(object.sections.len()),
        file_name: None,
        symbol_names: Vec::with_capacity(symbols.len()),
        numbers: vec![SymbolIndex(0); object.symbols.len()],
    };
    file.write(target, &relocation_names, &spellings).map_err(|error| error.to_string())?;
    Ok(bytes)
}

impl<'a> File<'a> {
    fn write(
        mut self,
        target: &ElfTarget,
        relocation_names: &'a [Vec<u8>],
        spellings: &'a [Cow<[u8]>],
    ) -> object::write::Result<()> {
        self.writer.reserve_file_header();
        self.writer.reserve_null_section_index();
        let group_name = self.writer.add_section_name(b".group");
        let reserve_group = |(_, members): &(usize, Vec<usize>)| {
            self.writer.reserve_section_index();
            self.writer.reserve_comdat(member_count(self.object, members))
        };
        let group_offsets: Vec<u64> = self.groups.iter().map(reserve_group).collect();
        self.reserve_sections(relocation_names);
        let local_count = self.reserve_symbols(spellings);
        let symtab = self.reserve_tables()?;

        self.write_header(target)?;
        self.write_contents();
        self.write_symbols();
        self.write_relocations();
        self.writer.write_shstrtab();

        self.writer.write_null_section_header();
        for ((signature, members), offset) in self.groups.iter().zip(group_offsets) {
            let count = member_count(self.object, members);
            self.writer.write_comdat_section_header(
                group_name,
                symtab,
                self.numbers[*signature],
                offset,
                count,
            );
        }
        self.write_section_headers(symtab);
        self.writer.write_symtab_section_header(local_count);
        self.writer.write_symtab_shndx_section_header();
        self.writer.write_strtab_section_header();
        self.writer.write_shstrtab_section_header();
        Ok(())
    }

    fn reserve_sections(&mut self, relocation_names: &'a [Vec<u8>]) {
        let writer = &mut self.writer;
        for (each, relocation_name) in self.object.sections.iter().zip(relocation_names) {
            let (index, name) = (writer.reserve_section_index(), writer.add_section_name(&each.section.name));
            let relocations = (!each.relocations.is_empty())
                .then(|| (writer.reserve_section_index(), writer.add_section_name(relocation_name)));
            let align = if each.data.is_empty() { 1 } else { each.align.min(4096) };
            let offset = writer.reserve(each.data.len() as u64, align);
            self.placed.push(Placed {
                index,
                name,
                offset,
                symbol: SymbolIndex(0),
                relocations,
                relocations_offset: 0,
            });
        }
    }

    fn section_of(&self, symbol: &Symbol) -> Option<SectionIndex> {
        if let Home::Section(index) = symbol.home { Some(self.placed[index].index) } else { None }
    }

    /// Returns how many are local.
    fn reserve_symbols(&mut self, spellings: &'a [Cow<[u8]>]) -> u32 {
        self.writer.reserve_null_symbol_index();
        if let Some(name) = self.object.file.filter(|name| !name.is_empty() && !name.contains(&0)) {
            self.file_name = Some(self.writer.add_string(name));
            self.writer.reserve_symbol_index(None);
        }
        for placed in &mut self.placed {
            placed.symbol = self.writer.reserve_symbol_index(Some(placed.index));
        }
        let local_count =
            self.writer.symbol_count() + self.symbols.partition_point(|each| is_local(&each.1)) as u32;
        for ((index, symbol), spelling) in self.symbols.iter().zip(spellings) {
            self.numbers[*index] = self.writer.reserve_symbol_index(self.section_of(symbol));
            self.symbol_names.push(self.writer.add_string(spelling));
        }
        local_count
    }

    /// Returns the symbol table's index.
    fn reserve_tables(&mut self) -> object::write::Result<SectionIndex> {
        let writer = &mut self.writer;
        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_symtab_shndx();
        writer.require_strtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab()?;
        for (each, placed) in self.object.sections.iter().zip(&mut self.placed) {
            if !each.relocations.is_empty() {
                placed.relocations_offset = writer.reserve_relocations(each.relocations.len(), self.is_rela);
            }
        }
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        Ok(symtab)
    }

    fn write_header(&mut self, target: &ElfTarget) -> object::write::Result<()> {
        // GNU's linker heeds that flag only in an object that says that it is for GNU.
        let retains = self.object.sections.iter().any(|each| each.section.is_retained);
        self.writer.write_file_header(&FileHeader {
            os_abi: if retains && target.os_abi == 0 { elf::ELFOSABI_GNU } else { elf::OsAbi(target.os_abi) },
            abi_version: target.abi_version,
            e_type: elf::ET_REL,
            e_machine: elf::Machine(target.machine),
            e_entry: 0,
            e_flags: elf::FileFlags(target.flags),
        })
    }

    fn write_contents(&mut self) {
        let (writer, sections) = (&mut self.writer, &self.object.sections);
        for (_, members) in self.groups {
            if sections[members[0]].section.group.as_ref().is_some_and(|group| group.is_comdat) {
                writer.write_comdat_header();
            } else {
                writer.write_align(4);
                writer.write(&[0; 4]);
            }
            for placed in members.iter().map(|&index| &self.placed[index]) {
                writer.write_comdat_entry(placed.index);
                if let Some((index, _)) = placed.relocations {
                    writer.write_comdat_entry(index);
                }
            }
        }
        for (each, placed) in sections.iter().zip(&self.placed).filter(|(each, _)| !each.data.is_empty()) {
            writer.pad_until(placed.offset);
            writer.write(&each.data);
        }
    }

    fn write_symbols(&mut self) {
        let entry = |name: u32, info: u8, section: Option<SectionIndex>, special: elf::SymbolSection| Sym {
            section: section.map(|index| index.0),
            st_name: name,
            st_info: elf::SymbolInfo(info),
            st_other: elf::SymbolOther(0),
            st_shndx: special,
            st_value: 0,
            st_size: 0,
        };
        self.writer.write_null_symbol();
        if self.file_name.is_some() {
            let name = self.writer.string_offset(self.file_name);
            self.writer.write_symbol(&entry(name, elf::STT_FILE.0, None, elf::SHN_ABS));
        }
        for placed in &self.placed {
            self.writer.write_symbol(&entry(0, elf::STT_SECTION.0, Some(placed.index), elf::SHN_UNDEF));
        }
        for ((_, symbol), &name) in self.symbols.iter().zip(&self.symbol_names) {
            let special = match symbol.home {
                Home::Absolute => elf::SHN_ABS,
                Home::Common => elf::SHN_COMMON,
                _ => elf::SHN_UNDEF,
            };
            let visibility = match symbol.visibility {
                Visibility::Default => elf::STV_DEFAULT,
                Visibility::Hidden => elf::STV_HIDDEN,
                Visibility::Protected => elf::STV_PROTECTED,
            };
            let name = self.writer.string_offset(Some(name));
            self.writer.write_symbol(&Sym {
                st_other: elf::SymbolOther(visibility.0),
                st_value: symbol.address(),
                st_size: symbol.size,
                ..entry(name, symbol_info(self.object, symbol), self.section_of(symbol), special)
            });
        }
        self.writer.write_symtab_shndx();
        self.writer.write_strtab();
    }

    fn write_relocations(&mut self) {
        for each in self.object.sections.iter().filter(|each| !each.relocations.is_empty()) {
            self.writer.write_align_relocation();
            for relocation in &each.relocations {
                let symbol = match relocation.to {
                    Referent::Symbol(index) => self.numbers[index],
                    Referent::Section(index) => self.placed[index].symbol,
                };
                let entry = Rel {
                    r_offset: relocation.offset,
                    r_sym: symbol.0,
                    r_type: elf::RelocationType(relocation.kind),
                    r_addend: relocation.addend,
                };
                self.writer.write_relocation(self.is_rela, &entry);
            }
        }
    }

    fn write_section_headers(&mut self, symtab: SectionIndex) {
        for (each, placed) in self.object.sections.iter().zip(&self.placed) {
            let (sh_type, flags) = section_type(&each.section);
            self.writer.write_section_header(&SectionHeader {
                sh_name: self.writer.section_name_offset(Some(placed.name)),
                sh_type,
                sh_flags: elf::SectionFlags(flags),
                sh_addr: 0,
                sh_offset: placed.offset,
                sh_size: each.size,
                sh_link: linked_section(self.object, each).map_or(0, |linked| self.placed[linked].index.0),
                sh_info: 0,
                sh_addralign: each.align,
                sh_entsize: each.section.kind.entry_size().map_or(0, u64::from),
            });
            if let Some((_, name)) = placed.relocations {
                let (offset, count) = (placed.relocations_offset, each.relocations.len());
                self.writer.write_relocation_section_header(
                    name,
                    placed.index,
                    symtab,
                    offset,
                    count,
                    self.is_rela,
                );
            }
        }
    }
}

/// The section that another goes with, such as the code that an unwind index describes.
fn linked_section(object: &Object, contents: &Contents) -> Option<usize> {
    let described =
        contents.relocations.first().filter(|_| contents.section.kind == SectionKind::UnwindIndex);
    match contents.linked_to.map(Referent::Symbol).or(described.map(|relocation| relocation.to))? {
        Referent::Section(index) => Some(index),
        Referent::Symbol(symbol) => match object.symbols[symbol].home {
            Home::Section(index) => Some(index),
            _ => None,
        },
    }
}

/// A group holds its sections and their relocations.
fn member_count(object: &Object, members: &[usize]) -> usize {
    members.iter().map(|&index| 1 + usize::from(!object.sections[index].relocations.is_empty())).sum()
}

fn symbol_info(object: &Object, symbol: &Symbol) -> u8 {
    let is_thread_local = matches!(symbol.home, Home::Section(index) if object.sections[index].section.kind.spelling().0.contains('T'));
    let kind = match symbol.kind {
        _ if is_thread_local => elf::STT_TLS.0,
        Some(SymbolKind::ThreadLocal) => elf::STT_TLS.0,
        Some(SymbolKind::Function) => elf::STT_FUNC.0,
        Some(SymbolKind::Object) => elf::STT_OBJECT.0,
        Some(SymbolKind::IndirectFunction) => elf::STT_GNU_IFUNC.0,
        Some(SymbolKind::Special(number)) => number,
        None => elf::STT_NOTYPE.0,
    };
    let binding = match symbol.binding {
        Binding::Weak => elf::STB_WEAK,
        _ if is_local(symbol) => elf::STB_LOCAL,
        _ => elf::STB_GLOBAL,
    };
    binding.0 << 4 | kind
}

/// The type and the flags, from the kind's spelling in assembly.
fn section_type(section: &Section) -> (elf::SectionType, u64) {
    let flag = |letter: char| match letter {
        'a' => elf::SHF_ALLOC.0,
        'w' => elf::SHF_WRITE.0,
        'x' => elf::SHF_EXECINSTR.0,
        'o' => elf::SHF_LINK_ORDER.0,
        'e' => elf::SHF_EXCLUDE.0,
        'G' => elf::SHF_GROUP.0,
        'R' => elf::SHF_GNU_RETAIN.0,
        'M' => elf::SHF_MERGE.0,
        'S' => elf::SHF_STRINGS.0,
        _ => elf::SHF_TLS.0,
    };
    let section_type = match section.kind {
        SectionKind::Zeros | SectionKind::ThreadZeros => elf::SHT_NOBITS,
        SectionKind::InitArray => elf::SHT_INIT_ARRAY,
        SectionKind::FiniArray => elf::SHT_FINI_ARRAY,
        SectionKind::Note => elf::SHT_NOTE,
        SectionKind::UnwindIndex => elf::SHT_ARM_EXIDX,
        SectionKind::DependentLibraries => elf::SHT_LLVM_DEPENDENT_LIBRARIES,
        SectionKind::LinkerOptions => elf::SectionType(0x6fff_4c01),
        SectionKind::Special(number) => elf::SectionType(number),
        _ => elf::SHT_PROGBITS,
    };
    (section_type, section.flags().map(flag).sum())
}
