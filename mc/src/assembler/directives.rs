//! The directives that all ELF targets have: sections and symbols.

use super::Assembler;
use super::expression::{constant, evaluate, parse_with};
use super::statements::unquote;
use crate::recording::Versioned;
use crate::{Binding, Group, Section, SectionKind, SymbolKind, Visibility};

pub(super) fn name_of(operand: &str) -> Vec<u8> {
    unquote(operand).unwrap_or_else(|| operand.into())
}

/// Of `@function`, `%function` or `"function"`.
fn type_word(operand: &str) -> &str {
    operand.trim_matches(['@', '%', '"'])
}

/// The operands of `.section`: a name, then optionally flags, a type, an entry size, a symbol to go with, a group, and a
/// number that tells it from others of its name.
fn section(operands: &[&str], current: &Section) -> Option<Section> {
    use SectionKind::*;
    let name = name_of(operands.first()?);
    let Some(flags) = operands.get(1) else {
        let by_prefix = [RelocatedReadOnly, Code, ReadOnly, Data]
            .into_iter()
            .find(|kind| name.starts_with(kind.usual_name().as_bytes()));
        return Some(Section::named(&name, SectionKind::of_name(&name).or(by_prefix).unwrap_or(Metadata)));
    };
    let flags = unquote(flags).filter(|flags| flags.iter().all(|flag| b"awxeoMSTGR?".contains(flag)))?;
    let has = |flag: u8| flags.contains(&flag);
    let entry_size = if has(b'M') { u8::try_from(evaluate(operands.get(3)?)?).ok() } else { None };
    let kind = match (operands.get(2).map_or("", |each| type_word(each)), entry_size) {
        ("note", _) if !has(b'a') => Special(object::elf::SHT_NOTE.0),
        _ if has(b'e') => Excluded,
        _ if !has(b'a') => Metadata,
        _ if has(b'x') => Some(Code).filter(|_| !has(b'w'))?,
        ("note", _) => Note,
        ("init_array", _) => InitArray,
        ("fini_array", _) => FiniArray,
        ("nobits", _) => [Zeros, ThreadZeros][usize::from(has(b'T'))],
        ("" | "progbits", _) if has(b'w') => {
            SectionKind::of_name(&name).unwrap_or([Data, ThreadData][usize::from(has(b'T'))])
        }
        ("" | "progbits", Some(1)) if has(b'S') => MergeableStrings,
        ("" | "progbits", Some(size @ 1..)) if !has(b'S') => MergeableConstants(size),
        ("" | "progbits", _) => ReadOnly,
        _ => return None,
    };
    let mut section = Section { is_retained: has(b'R'), ..Section::named(&name, kind) };
    let mut rest = operands.get(3 + usize::from(has(b'M'))..).unwrap_or_default();
    if has(b'o') {
        section.linked_to =
            Some(rest.split_off_first().map(|&name| if name == "0" { Vec::new() } else { name_of(name) })?);
    }
    if has(b'G') {
        let signature = name_of(rest.split_off_first()?);
        let is_comdat = rest.first() == Some(&"comdat");
        rest = &rest[usize::from(is_comdat)..];
        section.group = Some(Group { signature, is_comdat });
    } else if has(b'?') {
        section.group.clone_from(&current.group);
    }
    if let ["unique", number] = rest {
        section.instance = Some(evaluate(number)?.try_into().ok()?);
    }
    Some(section)
}

impl Assembler<'_> {
    /// Whether `word` is a shared directive; `None` if it is one, with operands that cannot be honoured.
    pub(super) fn directive(&mut self, word: &str, operands: &[&str]) -> Option<bool> {
        match (word, operands) {
            (".text" | ".data" | ".bss" | ".rodata", []) => {
                self.switch_to(section(&[word], &self.sections.0)?)
            }
            (".section", _) => self.switch_to(section(operands, &self.sections.0)?),
            (".previous", []) => self.switch_to(self.sections.1.clone()),
            (".pushsection", _) => {
                self.pushed.push(self.sections.clone());
                self.switch_to(section(operands, &self.sections.0)?);
            }
            (".popsection", []) => {
                let (current, previous) = self.pushed.pop()?;
                self.switch_to(current);
                self.sections.1 = previous;
            }

            (".globl" | ".global", _) => self.bind(operands, Binding::Global, Visibility::Default),
            (".weak", _) => self.bind(operands, Binding::Weak, Visibility::Default),
            (".hidden" | ".internal", _) => self.bind(operands, Binding::Local, Visibility::Hidden),
            (".protected", _) => self.bind(operands, Binding::Local, Visibility::Protected),
            (".local", _) => self.declared_local.extend(operands.iter().map(|name| name_of(name))),
            (".ident" | ".warning" | ".print" | ".addrsig" | ".addrsig_sym" | ".noaltmacro", _) => {}
            (".comm" | ".lcomm", [name, size, align @ ..]) => {
                self.common(word == ".lcomm", name, size, align.first())?
            }
            (".symver", [name, versioned, rest @ ..]) if matches!(rest, [] | ["remove"]) => {
                let spelt = Some(versioned.trim_matches('"')).filter(|each| each.contains('@'))?;
                let [if_defined, if_undefined] =
                    ["@@", "@"].map(|mark| spelt.replace("@@@", mark).into_bytes());
                let keeps_name = rest.is_empty() && if_defined == if_undefined;
                self.out().symbol_version(&name_of(name), Versioned { if_defined, if_undefined, keeps_name });
            }
            // The relocation that changes nothing has the same number in every ELF.
            (".reloc", [".", kind, name]) if kind.ends_with("_NONE") => {
                self.out().relocation(0, 0, &name_of(name)[..], 0)
            }
            (".type", [name, kind]) => {
                let kind = match type_word(kind) {
                    "function" | "STT_FUNC" => SymbolKind::Function,
                    "object" | "STT_OBJECT" => SymbolKind::Object,
                    "gnu_indirect_function" | "STT_GNU_IFUNC" => SymbolKind::IndirectFunction,
                    "tls_object" | "STT_TLS" => SymbolKind::ThreadLocal,
                    "notype" | "STT_NOTYPE" => return Some(true),
                    _ => return None,
                };
                self.out().set_kind(&name_of(name), kind);
            }
            (".size", [name, size]) => {
                let size = self.localise(size);
                let size = parse_with(&size, self.known)?;
                self.out().set_size(&name_of(name), size);
            }
            (".set" | ".equ" | ".equiv", [name, value]) => self.assign(name, value)?,
            _ => return Some(false),
        }
        Some(true)
    }

    pub(super) fn assign(&mut self, name: &str, value: &str) -> Option<()> {
        let text = self.localise(value);
        let value = parse_with(&text, self.known)?;
        match constant(value) {
            Some(number) => _ = self.found.constants.insert(name.to_owned(), number),
            None => _ = self.found.constants.remove(name),
        }
        self.out().assign(&name_of(name), value);
        Some(())
    }

    fn common(&mut self, is_local: bool, name: &str, size: &str, align: Option<&&str>) -> Option<()> {
        let (symbol, size) = (name_of(name), u64::try_from(self.number(size)?).ok()?);
        let align = u64::try_from(align.map_or(Some(1), |each| self.number(each))?).ok()?;
        let align = Some(align).filter(|align| align.is_power_of_two())?;
        self.out().set_kind(&symbol, SymbolKind::Object);
        if !is_local && !self.declared_local.contains(&symbol) {
            self.out().bind(&symbol, Binding::Global, Visibility::Default);
            self.out().common(&symbol, size, align);
            return Some(());
        }
        let (current, previous) = self.sections.clone();
        self.switch_to(Section::usual(SectionKind::Zeros));
        self.align(align.ilog2() as u8);
        self.out().label(&symbol);
        self.out().zeros(size);
        self.advance(size);
        self.switch_to(current);
        self.sections.1 = previous;
        Some(())
    }

    fn bind(&mut self, names: &[&str], binding: Binding, visibility: Visibility) {
        names.iter().for_each(|name| self.out().bind(&name_of(name), binding, visibility));
    }
}
