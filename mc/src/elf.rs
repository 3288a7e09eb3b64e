//! Writes a laid-out object as a little-endian relocatable ELF file.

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
        || if symbol.home == Home::Undefined { is_declared } else { !symbol.name.starts_with(b".L") }
}

fn is_local(symbol: &Symbol) -> bool {
    symbol.binding == Binding::Local && symbol.home != Home::Undefined
}

pub(crate) fn write(target: &ElfTarget, object: &Object) -> Result<Vec<u8>, String> {
    let (is_rela, sections) = (target.store_addend.is_none(), &object.sections);
    let prefix: &[u8] = if is_rela { b".rela" } else { b".rel" };
    let relocation_names: Vec<Vec<u8>> =
        sections.iter().map(|each| [prefix, &each.section.name].concat()).collect();
    // Each group's signature and members, in order of first use.
    let mut groups: Vec<(usize, Vec<usize>)> = Vec::new();
    let mut group_of = FxHashMap::default();
    for (index, signature) in
        sections.iter().enumerate().filter_map(|(index, each)| Some((index, each.signature?)))
    {
        let group = *group_of.entry(signature).or_insert(groups.len());
        groups.resize(groups.len().max(group + 1), (signature, Vec::new()));
        groups[group].1.push(index);
    }
    let mut symbols: Vec<(usize, Symbol)> = object.symbols.iter().cloned().enumerate().collect();
    symbols.retain_mut(|(index, symbol)| match group_of.get(index) {
        // A signature that nothing defines stands in its group's first section.
        Some(&group) if symbol.home == Home::Undefined && !symbol.is_referenced => {
            symbol.home = Home::Section(groups[group].1[0]);
            true
        }
        group => group.is_some() || is_listed(symbol),
    });
    symbols.sort_by_key(|(_, symbol)| !is_local(symbol));

    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, target.is_64, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_null_section_index();
    let group_name = writer.add_section_name(b".group");
    let group_places: Vec<u64> = groups
        .iter()
        .map(|(_, members)| {
            writer.reserve_section_index();
            writer.reserve_comdat(member_count(object, members))
        })
        .collect();
    let mut indices: Vec<(SectionIndex, Option<SectionIndex>)> = Vec::new();
    let mut headers = Vec::new();
    for (each, relocation_name) in sections.iter().zip(&relocation_names) {
        indices.push((
            writer.reserve_section_index(),
            (!each.relocations.is_empty()).then(|| writer.reserve_section_index()),
        ));
        let names = (
            writer.add_section_name(&each.section.name),
            (!each.relocations.is_empty()).then(|| writer.add_section_name(relocation_name)),
        );
        headers.push((
            names,
            writer
                .reserve(each.data.len() as u64, if each.data.is_empty() { 1 } else { each.align.min(4096) }),
        ));
    }

    writer.reserve_null_symbol_index();
    let file_name =
        object.file.filter(|name| !name.is_empty() && !name.contains(&0)).map(|name| writer.add_string(name));
    file_name.iter().for_each(|_| _ = writer.reserve_symbol_index(None));
    let section_symbols: Vec<SymbolIndex> =
        indices.iter().map(|index| writer.reserve_symbol_index(Some(index.0))).collect();
    let local_count =
        writer.symbol_count() + symbols.iter().filter(|(_, symbol)| is_local(symbol)).count() as u32;
    let section_of =
        |symbol: &Symbol| if let Home::Section(index) = symbol.home { Some(indices[index].0) } else { None };
    let mut numbers = vec![SymbolIndex(0); object.symbols.len()];
    let symbol_names: Vec<_> = symbols
        .iter()
        .map(|(index, symbol)| {
            numbers[*index] = writer.reserve_symbol_index(section_of(symbol));
            writer.add_string(symbol.name)
        })
        .collect();
    let symtab = writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_symtab_shndx();
    writer.require_strtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab().map_err(|error| error.to_string())?;
    let relocation_places: Vec<u64> = sections
        .iter()
        .map(|each| match each.relocations.len() {
            0 => 0,
            count => writer.reserve_relocations(count, is_rela),
        })
        .collect();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab().map_err(|error| error.to_string())?;
    writer.reserve_section_headers();

    // GNU's linker heeds that flag only in an object that says that it is for GNU.
    let retains = sections.iter().any(|each| each.section.is_retained);
    let header = FileHeader {
        os_abi: if retains && target.os_abi == 0 { elf::ELFOSABI_GNU } else { elf::OsAbi(target.os_abi) },
        abi_version: target.abi_version,
        e_type: elf::ET_REL,
        e_machine: elf::Machine(target.machine),
        e_entry: 0,
        e_flags: elf::FileFlags(target.flags),
    };
    writer.write_file_header(&header).map_err(|error| error.to_string())?;
    for (_, members) in &groups {
        if sections[members[0]].section.group.as_ref().is_some_and(|group| group.is_comdat) {
            writer.write_comdat_header();
        } else {
            writer.write_align(4);
            writer.write(&[0; 4]);
        }
        members
            .iter()
            .flat_map(|&index| [Some(indices[index].0), indices[index].1])
            .flatten()
            .for_each(|index| writer.write_comdat_entry(index));
    }
    for (each, &(_, place)) in sections.iter().zip(&headers).filter(|(each, _)| !each.data.is_empty()) {
        writer.pad_until(place);
        writer.write(&each.data);
    }
    let entry = |name: u32, info: u8, section: Option<SectionIndex>, special: elf::SymbolSection| Sym {
        section: section.map(|index| index.0),
        st_name: name,
        st_info: elf::SymbolInfo(info),
        st_other: elf::SymbolOther(0),
        st_shndx: special,
        st_value: 0,
        st_size: 0,
    };
    writer.write_null_symbol();
    file_name.iter().for_each(|&name| {
        _ = writer.write_symbol(&entry(writer.string_offset(Some(name)), elf::STT_FILE.0, None, elf::SHN_ABS))
    });
    indices.iter().for_each(|index| {
        _ = writer.write_symbol(&entry(0, elf::STT_SECTION.0, Some(index.0), elf::SHN_UNDEF))
    });
    for ((_, symbol), name) in symbols.iter().zip(symbol_names) {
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
        let plain =
            entry(writer.string_offset(Some(name)), symbol_info(object, symbol), section_of(symbol), special);
        writer.write_symbol(&Sym {
            st_other: elf::SymbolOther(visibility.0),
            st_value: symbol.value,
            st_size: symbol.size,
            ..plain
        });
    }
    writer.write_symtab_shndx();
    writer.write_strtab();
    for each in sections.iter().filter(|each| !each.relocations.is_empty()) {
        writer.write_align_relocation();
        for relocation in &each.relocations {
            let symbol = match relocation.to {
                Referent::Symbol(index) => numbers[index],
                Referent::Section(index) => section_symbols[index],
            };
            writer.write_relocation(
                is_rela,
                &Rel {
                    r_offset: relocation.offset,
                    r_sym: symbol.0,
                    r_type: elf::RelocationType(relocation.kind),
                    r_addend: relocation.addend,
                },
            );
        }
    }
    writer.write_shstrtab();

    writer.write_null_section_header();
    for ((signature, members), place) in groups.iter().zip(group_places) {
        writer.write_comdat_section_header(
            group_name,
            symtab,
            numbers[*signature],
            place,
            member_count(object, members),
        );
    }
    for (index, each) in sections.iter().enumerate() {
        let ((name, relocation_name), place) = headers[index];
        let (sh_type, flags) = section_type(&each.section);
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type,
            sh_flags: elf::SectionFlags(flags),
            sh_addr: 0,
            sh_offset: place,
            sh_size: each.size,
            sh_link: linked_section(object, each).map_or(0, |linked| indices[linked].0.0),
            sh_info: 0,
            sh_addralign: each.align,
            sh_entsize: each.section.kind.entry_size().map_or(0, u64::from),
        });
        if let Some(name) = relocation_name {
            writer.write_relocation_section_header(
                name,
                indices[index].0,
                symtab,
                relocation_places[index],
                each.relocations.len(),
                is_rela,
            );
        }
    }
    writer.write_symtab_section_header(local_count);
    writer.write_symtab_shndx_section_header();
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(bytes)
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
