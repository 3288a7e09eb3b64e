//! Reads instructions in AT&T's syntax or Intel's against the table, for assembly text in an object file.

mod aliases;
mod arguments;
mod matching;

use xllc_backend::machine::Operand;
use xllc_mc::assembler::{Code, Conventions, Dialect, split_operands};

use crate::encode::{encode_form, hides_high_byte};
use crate::instructions::{Form, Place, Relocation, X};
use crate::object::NOPS;
use crate::registers::{dwarf_number, named};
use arguments::{Argument, Reader};

/// The largest alignment that the text may ask for, and that its function therefore gets.
pub const MOST_ALIGN_LOG2: u8 = 6;

/// The mode in which the text is in Intel's syntax.
const INTEL: u32 = 1;

#[rustfmt::skip]
const PREFIXES: [(&str, u8); 20] = [
    ("lock", 0xf0), ("rep", 0xf3), ("repe", 0xf3), ("repz", 0xf3), ("repne", 0xf2), ("repnz", 0xf2), ("bnd", 0xf2),
    ("xacquire", 0xf2), ("xrelease", 0xf3), ("notrack", 0x3e), ("data16", 0x66), ("addr32", 0x67), ("rex", 0x40),
    ("rex64", 0x48), ("es", 0x26), ("cs", 0x2e), ("ss", 0x36), ("ds", 0x3e), ("fs", 0x64), ("gs", 0x65),
];

pub struct Assembly;

/// An instruction as it was read. Its arguments are in AT&T's order, whatever the syntax.
struct Statement {
    word: String,
    arguments: Vec<Argument>,
    is_intel: bool,
    /// It has AT&T's `*`.
    is_indirect: bool,
}

fn prefix_named(word: &str) -> Option<u8> {
    PREFIXES.iter().find(|prefix| prefix.0.eq_ignore_ascii_case(word)).map(|prefix| prefix.1)
}

fn first_word(text: &str) -> (&str, &str) {
    let end =
        text.find(|letter: char| letter.is_whitespace() || "%$*[(".contains(letter)).unwrap_or(text.len());
    (&text[..end], text[end..].trim())
}

impl Dialect for Assembly {
    fn conventions(&self) -> Conventions {
        Conventions { comments: &["#", "//"], word_bytes: 2, aligns_by_power: false }
    }

    fn assigns_with_equals(&self) -> bool {
        true
    }

    fn dwarf_register(&self, name: &str) -> Option<u16> {
        match &*name.trim_start_matches('%').to_ascii_lowercase() {
            "rip" => Some(16),
            "rflags" => Some(49),
            name => named(name).map(dwarf_number),
        }
    }

    fn encode(&self, statement: &str, code: &mut Code) -> Option<()> {
        let (mut word, mut rest) = first_word(statement);
        while let Some(byte) = prefix_named(word) {
            code.bytes.push(byte);
            (word, rest) = first_word(rest);
        }
        match (word, rest) {
            ("" | ".code64", "") => {}
            (".intel_syntax", "" | "noprefix") => code.mode = INTEL,
            (".att_syntax", "" | "prefix") => code.mode = 0,
            (".nops", _) => pad(code, rest)?,
            _ => instruction(code, word, rest)?,
        }
        Some(())
    }
}

fn pad(code: &mut Code, operands: &str) -> Option<()> {
    let count =
        code.expression(split_operands(operands).first()?).filter(|sum| sum.plus.or(sum.minus).is_none())?;
    let count = usize::from(u16::try_from(count.offset).ok()?);
    code.bytes.extend(NOPS[10].repeat(count / 10).into_iter().chain(NOPS[count % 10].iter().copied()));
    Some(())
}

fn instruction(code: &mut Code, word: &str, operands: &str) -> Option<()> {
    let is_intel = code.mode == INTEL;
    let (operands, is_indirect) = operands.strip_prefix('*').map_or((operands, false), |rest| (rest, true));
    let mut reader = Reader { code, is_intel, symbol: None, segment_prefix: None };
    let mut arguments: Vec<Argument> =
        split_operands(operands).into_iter().map(|text| reader.argument(text)).collect::<Option<_>>()?;
    let Reader { symbol, segment_prefix, .. } = reader;
    if is_intel {
        arguments.reverse();
    }
    let statement = Statement { word: word.to_ascii_lowercase(), arguments, is_intel, is_indirect };
    if let Some(bytes) = aliases::irregular(&statement) {
        code.bytes.extend(bytes);
        return Some(());
    }
    let form =
        aliases::readings(statement).iter().find_map(matching::find).filter(|form| !hides_high_byte(form))?;
    code.bytes.extend(segment_prefix);
    emit(code, &form, &symbol.unwrap_or_default())
}

/// `symbol` is empty for a number that counts from the instruction's end.
fn emit(code: &mut Code, form: &Form, symbol: &str) -> Option<()> {
    let start = code.bytes.len();
    let Some(fixup) = encode_form(&mut code.bytes, form) else { return Some(()) };
    let named =
        if let Place::Memory(address) = form.place { Some(address.displacement) } else { form.immediate };
    let is_plain =
        matches!(named, Some(Operand::Symbol { relocation, .. }) if relocation == Relocation::Plain as u8);
    let end = code.bytes.len() as i64;
    let distance = match code.distance(symbol).filter(|_| is_plain) {
        _ if symbol.is_empty() => fixup.addend + end - fixup.at as i64,
        Some(distance) => distance + fixup.addend - fixup.at as i64,
        None => {
            code.is_long = true;
            code.relocation(fixup.at as u32, fixup.kind, symbol, fixup.addend);
            return Some(());
        }
    };
    if matches!(form.x, X::JumpIf | X::TailCall) && !code.is_long {
        let Ok(near) = i8::try_from(distance + end - (start as i64 + 2)) else {
            code.is_long = true;
            code.bytes.truncate(start);
            return emit(code, form, symbol);
        };
        let opcode = if form.x == X::JumpIf { 0x70 + form.condition().0 } else { 0xeb };
        code.bytes.splice(start.., [opcode, near as u8]);
        return Some(());
    }
    let bytes = usize::from(fixup.bytes);
    (xllc_ir::sign_extend(distance as u64, 8 * u32::from(fixup.bytes)) == distance)
        .then(|| code.bytes[fixup.at..][..bytes].copy_from_slice(&distance.to_le_bytes()[..bytes]))
}
