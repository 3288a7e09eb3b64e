//! Reads the operands of an instruction.

use xllc_backend::machine::{Operand, Reg, Symbol, Unit};
use xllc_mc::assembler::Code;

use super::prefix_named;
use crate::instructions::{Address, Modifiers, Relocation, Size};
use crate::registers::{AH, HIGH_BYTES, NAMES, SEGMENTS, SP, ST0, XMM0};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    General(Size),
    Vector {
        is_long: bool,
    },
    /// By the letter of its width in the table.
    Special(u8),
    /// `rip`, within an address.
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    Register(Reg, Kind),
    /// A number or a symbol.
    Immediate(Operand),
    /// With its size if Intel's syntax gives one, and whether its index is a vector of 256 bits.
    Memory {
        address: Address,
        bytes: Option<u64>,
        has_long_index: bool,
    },
    /// A number or a symbol alone, which is a branch's target or else an address.
    Bare(Operand),
}

#[rustfmt::skip]
const POINTERS: [(&str, u64); 10] = [
    ("byte", 1), ("word", 2), ("dword", 4), ("fword", 6), ("qword", 8), ("mmword", 8), ("tbyte", 10), ("xword", 10),
    ("xmmword", 16), ("ymmword", 32),
];

pub struct Reader<'c, 'a> {
    pub code: &'c Code<'a>,
    pub is_intel: bool,
    /// An instruction names at most one.
    pub symbol: Option<String>,
    /// For a segment that an address has no bit for.
    pub segment_prefix: Option<u8>,
}

fn register_named(name: &str) -> Option<(Reg, Kind)> {
    let name = name.replace(' ', "").to_ascii_lowercase();
    let numbered = |stem: &str, count: Unit| {
        name.strip_prefix(stem)?.parse::<Unit>().ok().filter(|&number| number < count)
    };
    let listed = |names: &[&str]| names.iter().position(|&each| each == name).map(|number| number as Unit);
    let general =
        || Size::ALL.into_iter().find_map(|size| Some((listed(&NAMES[size as usize])?, Kind::General(size))));
    let stacked =
        || name.strip_prefix("st(")?.strip_suffix(')')?.parse::<Unit>().ok().filter(|&number| number < 8);
    let (unit, kind) = match () {
        () if let Some(found) = general() => found,
        () if let Some(number) = numbered("xmm", 16) => (XMM0 + number, Kind::Vector { is_long: false }),
        () if let Some(number) = numbered("ymm", 16) => (XMM0 + number, Kind::Vector { is_long: true }),
        () if let Some(number) = listed(&HIGH_BYTES) => (AH + number, Kind::General(Size::Byte)),
        () if let Some(number) = listed(&["st"]).or_else(stacked) => (ST0 + number, Kind::Special(b's')),
        () if let Some(number) = listed(&SEGMENTS) => (number, Kind::Special(b'g')),
        () if let Some(number) = numbered("cr", 16) => (number, Kind::Special(b'c')),
        () if let Some(number) = numbered("dr", 16) => (number, Kind::Special(b'd')),
        () => (listed(&["rip"])?, Kind::Next),
    };
    Some((Reg::physical(unit, 1), kind))
}

/// What follows a word and a space, in any case.
fn after_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let (first, rest) = text.split_at_checked(word.len())?;
    let is_whole =
        !rest.starts_with(|letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.'));
    (first.eq_ignore_ascii_case(word) && is_whole).then(|| rest.trim_start())
}

/// A symbol that has no suffix, as an address and not a distance.
pub fn absolute(value: Operand) -> Option<Operand> {
    let Operand::Symbol { symbol, offset, relocation } = value else { return Some(value) };
    match Relocation::ALL[usize::from(relocation)] {
        Relocation::Plain => Some(Operand::Symbol { symbol, offset, relocation: Relocation::Absolute as u8 }),
        other => (!other.is_relative()).then_some(value),
    }
}

/// The terms of a sum, each with its sign.
fn terms(text: &str) -> Vec<&str> {
    let (mut all, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0, false);
    for (at, letter) in text.char_indices() {
        is_quoted ^= letter == '"';
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        let follows_value = text[start..at].trim_end().ends_with(|last: char| !"+-*/<>|&^~".contains(last));
        if matches!(letter, '+' | '-') && depth == 0 && !is_quoted && follows_value {
            all.push(&text[std::mem::replace(&mut start, at)..at]);
        }
    }
    all.push(&text[start..]);
    all
}

#[derive(Default)]
struct Parts {
    base: Option<(Reg, Kind)>,
    index: Option<(Reg, Kind)>,
    scale: Option<i64>,
    displacement: String,
}

impl Reader<'_, '_> {
    fn register(&self, text: &str) -> Option<(Reg, Kind)> {
        register_named(text.trim().strip_prefix('%').or(self.is_intel.then_some(text.trim()))?)
    }

    fn number(&self, text: &str) -> Option<i64> {
        self.code.expression(text).filter(|sum| sum.plus.or(sum.minus).is_none()).map(|sum| sum.offset)
    }

    /// A number, or a symbol with perhaps a suffix such as `@PLT`, plus a number.
    fn value(&mut self, text: &str) -> Option<Operand> {
        let (mut text, mut relocation) = (text.to_owned(), Relocation::Plain as u8);
        let unquoted = text.rfind('"').unwrap_or(0);
        if let Some(start) = text[unquoted..].find('@').map(|at| unquoted + at) {
            let end = start + 1 + text[start + 1..].bytes().take_while(u8::is_ascii_alphabetic).count();
            relocation =
                Relocation::SUFFIXES.iter().position(|each| each.eq_ignore_ascii_case(&text[start..end]))?
                    as u8;
            text.replace_range(start..end, "");
        }
        let sum = self.code.expression(&text).filter(|sum| sum.minus.is_none())?;
        let Some(label) = sum.plus else { return Some(sum.offset.into()) };
        let is_first = self.symbol.replace(String::from_utf8(label.spelling().into()).ok()?).is_none();
        is_first.then_some(Operand::Symbol {
            symbol: Symbol::External(0),
            offset: sum.offset.try_into().ok()?,
            relocation,
        })
    }

    pub fn argument(&mut self, text: &str) -> Option<Argument> {
        if let Some((reg, kind)) = self.register(text) {
            return Some(Argument::Register(reg, kind));
        } else if self.is_intel {
            return self.intel_argument(text);
        } else if let Some(value) = text.strip_prefix('$') {
            return self.value(value).and_then(absolute).map(Argument::Immediate);
        }
        let (segment, text) = self.segment(text);
        let registers = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
        let Some((displacement, inner)) =
            registers.filter(|each| each.1.trim_start().starts_with(['%', ',']))
        else {
            return match segment {
                None => self.value(text).map(Argument::Bare),
                Some(_) => {
                    self.memory(segment, Parts { displacement: text.to_owned(), ..Parts::default() }, None)
                }
            };
        };
        let mut words = inner.splitn(3, ',').map(str::trim);
        let mut next_register = || {
            words
                .next()
                .filter(|word| !word.is_empty())
                .map_or(Some(None), |word| self.register(word).map(Some))
        };
        let (base, index) = (next_register()?, next_register()?);
        let scale = words.next().map_or(Some(None), |word| self.number(word).map(Some))?;
        self.memory(segment, Parts { base, index, scale, displacement: displacement.to_owned() }, None)
    }

    /// Takes `fs:` or its like off the front.
    fn segment<'t>(&self, text: &'t str) -> (Option<&'static str>, &'t str) {
        match text.split_once(':').and_then(|(first, rest)| Some((self.register(first)?, rest))) {
            Some(((reg, Kind::Special(b'g')), rest)) => {
                (Some(SEGMENTS[usize::from(reg.start())]), rest.trim())
            }
            _ => (None, text),
        }
    }

    fn intel_argument(&mut self, text: &str) -> Option<Argument> {
        if let Some(value) = after_word(text, "offset") {
            let value = after_word(value, "flat").map_or(value, |rest| rest.trim_start_matches(':'));
            return self.value(value).and_then(absolute).map(Argument::Immediate);
        }
        let sized = POINTERS
            .iter()
            .find_map(|&(word, bytes)| Some((bytes, after_word(after_word(text, word)?, "ptr")?)));
        let (bytes, text) =
            sized.map_or((None, after_word(text, "short").unwrap_or(text)), |each| (Some(each.0), each.1));
        let (segment, text) = self.segment(text);
        if !text.contains('[') && segment.is_none() && bytes.is_none() {
            let value = self.value(text)?;
            return Some(if value.imm().is_some() {
                Argument::Immediate(value)
            } else {
                Argument::Bare(value)
            });
        }
        let (inner_segment, text) = text.strip_prefix('[').map_or((None, text), |inner| self.segment(inner));
        let (sum, mut parts) = (text.replace('[', "+").replace(']', ""), Parts::default());
        for term in terms(&sum) {
            self.add_term(&mut parts, term)?;
        }
        if parts.index.is_some_and(|index| index.0 == SP) && parts.scale.is_none() {
            std::mem::swap(&mut parts.base, &mut parts.index);
        }
        self.memory(segment.or(inner_segment), parts, bytes)
    }

    fn add_term(&self, parts: &mut Parts, term: &str) -> Option<()> {
        let plain = term.trim().trim_start_matches('+');
        let scaled = plain.split_once('*').and_then(|(one, other)| {
            let pairs = [(one, other), (other, one)].into_iter();
            pairs.filter_map(|(reg, scale)| Some((self.register(reg)?, self.number(scale)))).next()
        });
        match (self.register(plain), scaled) {
            (Some(reg), _) if parts.base.is_none() && !matches!(reg.1, Kind::Vector { .. }) => {
                parts.base = Some(reg)
            }
            (Some(reg), _) => parts.index.replace(reg).is_none().then_some(())?,
            (_, Some((reg, scale))) => {
                parts.index.replace(reg).is_none().then_some(())?;
                parts.scale = Some(scale?);
            }
            // A name that is a register would otherwise pass for a symbol.
            _ if self.register(plain.trim_start_matches('-')).is_some() => return None,
            _ => parts.displacement.push_str(term),
        }
        Some(())
    }

    fn memory(&mut self, segment: Option<&str>, parts: Parts, bytes: Option<u64>) -> Option<Argument> {
        let value =
            if parts.displacement.trim().is_empty() { 0.into() } else { self.value(&parts.displacement)? };
        let kinds = [parts.base, parts.index].map(|part| part.map(|each| each.1));
        let is_short = kinds.contains(&Some(Kind::General(Size::Word)));
        let general = Kind::General(if is_short { Size::Word } else { Size::Quad });
        let mut address = match (parts.base, value) {
            (Some((_, Kind::Next)), _) if parts.index.is_some() => return None,
            (Some((_, Kind::Next)), Operand::Imm(offset)) => {
                Address::of_symbol(Operand::symbol(Symbol::External(0), offset.try_into().ok()?))
            }
            (Some((_, Kind::Next)), _) => {
                Some(Address::of_symbol(value)).filter(|address| address.is_relative())?
            }
            (Some((_, kind)), _) if kind != general => return None,
            (base, _) => Address {
                displacement: displacement(absolute(value)?, is_short)?,
                ..Address::based(base.map_or(Operand::Undef, |each| each.0.into()), 0)
            },
        };
        if let Some((index, kind)) = parts.index {
            let is_valid = index != SP && (kind == general || matches!(kind, Kind::Vector { .. }));
            let shift = [1, 2, 4, 8]
                .iter()
                .position(|&each| each == parts.scale.unwrap_or(1))
                .filter(|_| is_valid)?;
            address = address.indexed(index, shift as u32);
        }
        address.modifiers |= if is_short { Modifiers::SHORT_ADDRESS } else { 0 };
        match segment {
            Some("fs") => address.modifiers |= Modifiers::FS,
            Some("gs") => address.modifiers |= Modifiers::GS,
            // It is what a string instruction has anyway, and has no effect on any other.
            Some("es") | None => {}
            Some(other) => self.segment_prefix = prefix_named(other),
        }
        Some(Argument::Memory {
            address,
            bytes,
            has_long_index: kinds[1] == Some(Kind::Vector { is_long: true }),
        })
    }
}

/// An address of 32 bits wraps, so it takes an unsigned number too.
pub fn displacement(value: Operand, is_short: bool) -> Option<Operand> {
    match value {
        Operand::Imm(number) if is_short && u32::try_from(number).is_ok() => {
            Some(i64::from(number as i32).into())
        }
        Operand::Imm(number) => i32::try_from(number).ok().map(|_| value),
        _ => Some(value),
    }
}
