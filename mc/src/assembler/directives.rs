//! The directives that all ELF targets have: sections, symbols, data and alignment.

use super::Assembler;
use super::expression::{evaluate, parse};
use super::statements::unquote;
use crate::{Binding, Group, Section, SectionKind, SymbolKind, Visibility};

const MOST_ALIGN_LOG2: i64 = 16;
const MOST_FILL: u64 = 1 << 24;

fn name_of(operand: &str) -> Vec<u8> {
    unquote(operand).unwrap_or_else(|| operand.into())
}

/// Of `@function`, `%function` or `"function"`.
fn type_word(operand: &str) -> &str {
    operand.trim_matches(['@', '%', '"'])
}

/// The operands of `.section`: a name, then optionally flags, a type, an entry size and a group.
fn section(operands: &[&str]) -> Option<Section> {
    use SectionKind::*;
    let name = name_of(operands.first()?);
    let Some(flags) = operands.get(1) else {
        let by_prefix = [RelocatedReadOnly, Code, ReadOnly, Data]
            .into_iter()
            .find(|kind| name.starts_with(kind.usual_name().as_bytes()));
        return Some(Section::named(&name, SectionKind::of_name(&name).or(by_prefix).unwrap_or(Metadata)));
    };
    let flags = unquote(flags).filter(|flags| flags.iter().all(|flag| b"awxMSTGR".contains(flag)))?;
    let has = |flag: u8| flags.contains(&flag);
    let entry_size = if has(b'M') { u8::try_from(evaluate(operands.get(3)?)?).ok() } else { None };
    let kind = match (operands.get(2).map_or("", |each| type_word(each)), entry_size) {
        ("note", _) if !has(b'a') => Special(object::elf::SHT_NOTE.0),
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
    if has(b'G') {
        let (signature, rest) = operands.get(3 + usize::from(has(b'M'))..)?.split_first()?;
        section.group =
            Some(Group { signature: name_of(signature), is_comdat: rest.first() == Some(&"comdat") });
    }
    Some(section)
}

impl Assembler<'_> {
    /// Whether `word` is a shared directive; `None` if it is one, with operands that cannot be honoured.
    pub(super) fn directive(&mut self, word: &str, operands: &[&str]) -> Option<bool> {
        let conventions = self.dialect.conventions();
        match (word, operands) {
            (".text" | ".data" | ".bss", []) => self.switch_to(section(&[word])?),
            (".section", _) => self.switch_to(section(operands)?),
            (".previous", []) => self.switch_to(self.sections.1.clone()),
            (".pushsection", _) => {
                self.pushed.push(self.sections.clone());
                self.switch_to(section(operands)?);
            }
            (".popsection", []) => {
                let (current, previous) = self.pushed.pop()?;
                self.switch_to(current);
                self.sections.1 = previous;
            }

            (".globl" | ".global", _) => self.bind(operands, Binding::Global, Visibility::Default),
            (".weak", _) => self.bind(operands, Binding::Weak, Visibility::Default),
            (".hidden", _) => self.bind(operands, Binding::Local, Visibility::Hidden),
            (".protected", _) => self.bind(operands, Binding::Local, Visibility::Protected),
            (".local" | ".ident", _) => {}
            (".type", [name, kind]) => {
                let kind = match type_word(kind) {
                    "function" | "STT_FUNC" => SymbolKind::Function,
                    "object" | "STT_OBJECT" => SymbolKind::Object,
                    "gnu_indirect_function" => SymbolKind::IndirectFunction,
                    _ => return None,
                };
                self.out().set_kind(&name_of(name), kind);
            }
            (".size", [name, size]) => {
                let size = self.localise(size);
                self.out().set_size(&name_of(name), parse(&size)?);
            }
            (".set" | ".equ", [name, value]) => {
                let value = self.localise(value);
                self.constants.extend(evaluate(&value).map(|number| (name.to_string(), number)));
                self.out().assign(&name_of(name), parse(&value)?);
            }

            (".byte", _) => self.values(1, operands)?,
            (".short" | ".hword" | ".half" | ".2byte" | ".value", _) => self.values(2, operands)?,
            (".long" | ".int" | ".4byte", _) => self.values(4, operands)?,
            (".quad" | ".8byte", _) => self.values(8, operands)?,
            (".word", _) => self.values(conventions.word_bytes, operands)?,
            (".ascii" | ".asciz" | ".string", _) => {
                for operand in operands {
                    let mut bytes = unquote(operand)?;
                    bytes.extend((word != ".ascii").then_some(0));
                    self.bytes(&bytes)?;
                }
            }
            (".zero" | ".space" | ".skip", [count, fill @ ..]) => {
                let count = u64::try_from(self.number(count)?).ok().filter(|&count| count <= MOST_FILL)?;
                match fill.first().map_or(Some(0), |fill| self.number(fill))? {
                    0 => {
                        self.out().zeros(count);
                        self.advance(count);
                    }
                    byte => self.bytes(&vec![byte as u8; count as usize])?,
                }
            }
            // Code is padded with its own no-op, whatever the filling, and a limit on the padding is only a hint.
            (".p2align" | ".balign" | ".align", [amount, fill @ ..]) => {
                let (amount, is_power) = (
                    self.number(amount)?,
                    word == ".p2align" || word == ".align" && conventions.aligns_by_power,
                );
                let log2 = if is_power {
                    amount
                } else {
                    (amount.count_ones() == 1).then_some(amount.trailing_zeros().into())?
                };
                let is_usual =
                    self.sections.0.kind == SectionKind::Code || matches!(fill, [] | ["" | "0" | "0x0", ..]);
                self.align(Some(log2).filter(|log2| is_usual && (0..=MOST_ALIGN_LOG2).contains(log2))? as u8);
            }
            _ => return Some(false),
        }
        Some(true)
    }

    fn number(&mut self, text: &str) -> Option<i64> {
        evaluate(&self.localise(text))
    }

    fn bind(&mut self, names: &[&str], binding: Binding, visibility: Visibility) {
        names.iter().for_each(|name| self.out().bind(&name_of(name), binding, visibility));
    }

    fn values(&mut self, size: u64, operands: &[&str]) -> Option<()> {
        for operand in operands {
            let text = self.localise(operand);
            let value = parse(&text).filter(|_| !self.sections.0.kind.holds_only_zeros())?;
            let fits = size == 8 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&value.offset);
            fits.then(|| self.out().value(size, value))?;
            self.advance(size);
        }
        Some(())
    }

    fn align(&mut self, log2: u8) {
        if self.is_home() {
            return self.start_fragment(log2);
        }
        self.out().align(1 << log2);
        self.here = (self.here.0 + 1, 0);
    }
}
