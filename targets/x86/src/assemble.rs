//! Reads instructions in AT&T syntax against the table, for assembly text in an object file.

use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_mc::assembler::{Code, Conventions, Dialect, evaluate, split_operands, symbol_operand};

use crate::encode::encode_form;
use crate::instructions::{
    Address, Condition, Field, Form, Modifiers, Place, Properties, Relocation, Size, X,
};
use crate::registers::{NAMES, SP, is_vector, named};

/// The largest alignment that the text may ask for, and that its function therefore gets.
pub const MOST_ALIGN_LOG2: u8 = 6;

const PREFIXES: [(&str, u8); 6] =
    [("lock", 0xf0), ("rep", 0xf3), ("repe", 0xf3), ("repz", 0xf3), ("repne", 0xf2), ("repnz", 0xf2)];

/// Other names of conditions, with their numbers.
#[rustfmt::skip]
const CONDITIONS: [(&str, u8); 14] = [
    ("c", 2), ("nae", 2), ("nb", 3), ("nc", 3), ("z", 4), ("nz", 5), ("na", 6), ("nbe", 7), ("pe", 10), ("po", 11),
    ("nge", 12), ("nl", 13), ("ng", 14), ("nle", 15),
];

pub struct AttSyntax;

#[derive(Clone, Copy)]
enum Argument {
    /// A vector register has no size.
    Register(Reg, Option<Size>),
    Number(i64),
    Memory(Address),
    /// A symbol alone.
    Target(Operand),
}

impl Dialect for AttSyntax {
    fn conventions(&self) -> Conventions {
        Conventions { comments: &["#", "//"], word_bytes: 2, aligns_by_power: false }
    }

    fn encode(&self, statement: &str, code: &mut Code) -> Option<()> {
        let (mut word, mut rest) = first_word(statement);
        while let Some(&(_, byte)) = PREFIXES.iter().find(|prefix| prefix.0 == word) {
            code.bytes.push(byte);
            (word, rest) = first_word(rest);
        }
        if matches!((word, rest), ("" | ".att_syntax", "")) {
            return Some(());
        }
        let mut name = "";
        let (operands, is_indirect) = rest.strip_prefix('*').map_or((rest, false), |rest| (rest, true));
        let arguments = split_operands(operands).into_iter().map(|text| argument(text, &mut name));
        let (arguments, word) =
            (arguments.collect::<Option<Vec<_>>>(), word.to_ascii_lowercase().replacen("sal", "shl", 1));
        let spelled_whole = X::ALL.iter().find(|x| x.row().mnemonic.split_once(' ') == Some((&word, rest)));
        let form = spelled_whole.map(|x| x.sized(Size::Word)).or_else(|| {
            let (arguments, rows) =
                (arguments?, X::ALL.iter().filter(|x| (x.row().place.role == b'J') == is_indirect));
            rows.flat_map(|&x| Size::ALL.map(|size| x.sized(size)))
                .find_map(|form| fit(form, &word, &arguments))
        })?;
        let Some(fixup) = encode_form(&mut code.bytes, &form) else { return Some(()) };
        let is_plain = !rest.contains('@');
        match code.distance(name).filter(|_| is_plain) {
            Some(distance) => {
                let field = i32::try_from(distance + fixup.addend - fixup.at as i64).ok()?;
                code.bytes[fixup.at..][..4].copy_from_slice(&field.to_le_bytes());
            }
            None => code.relocation(fixup.at as u32, fixup.kind, name, fixup.addend),
        }
        Some(())
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// An instruction names at most one symbol, which goes to `name`.
fn argument<'t>(text: &'t str, name: &mut &'t str) -> Option<Argument> {
    match text {
        _ if let Some(digits) = text.strip_prefix('$') => evaluate(digits).map(Argument::Number),
        _ if let Some((reg, size)) = register(text) => Some(Argument::Register(reg, size)),
        _ if let Some(relative) = text.strip_suffix("(%rip)") => {
            Some(Argument::Memory(Address::of_symbol(symbol(relative, name)?)))
        }
        _ => address(text).map(Argument::Memory).or_else(|| symbol(text, name).map(Argument::Target)),
    }
}

fn symbol<'t>(text: &'t str, name: &mut &'t str) -> Option<Operand> {
    let (found, suffix, offset) = symbol_operand(text).filter(|_| name.is_empty())?;
    let relocation = Relocation::SUFFIXES.iter().position(|each| each.eq_ignore_ascii_case(suffix))? as u8;
    *name = found;
    let operand =
        Operand::Symbol { symbol: Symbol::External(0), offset: offset.try_into().ok()?, relocation };
    (relocation != Relocation::LocalExec as u8).then_some(operand)
}

fn register(text: &str) -> Option<(Reg, Option<Size>)> {
    let name = text.trim().strip_prefix('%')?;
    let (reg, size) = (named(name)?, NAMES.iter().position(|names| names.contains(&name)));
    (is_vector(reg) || size.is_some()).then_some((reg, size.map(|size| Size::ALL[size])))
}

fn address(text: &str) -> Option<Address> {
    let (modifiers, text) = match text.split_once(':') {
        Some(("%fs", rest)) => (Modifiers::FS, rest),
        Some(("%gs", rest)) => (Modifiers::GS, rest),
        _ => (0, text),
    };
    let (offset, inner) = text.strip_suffix(')').and_then(|text| text.rsplit_once('(')).unwrap_or((text, ""));
    let offset =
        if offset.is_empty() && !inner.is_empty() { 0 } else { i32::try_from(evaluate(offset)?).ok()? };
    let quad = |text: &str| register(text).filter(|each| each.1 == Some(Size::Quad)).map(|each| each.0);
    let mut parts = inner.splitn(3, ',').map(str::trim);
    let base = parts
        .next()
        .filter(|base| !base.is_empty())
        .map_or(Some(Operand::Undef), |base| Some(quad(base)?.into()))?;
    let address = Address { modifiers, ..Address::based(base, offset.into()) };
    let Some(index) = parts.next() else { return Some(address) };
    let scale = parts.next().unwrap_or("1");
    let shift = ["1", "2", "4", "8"].iter().position(|&each| each == scale)?;
    Some(address.indexed(quad(index).filter(|&index| index != SP)?, shift as u32))
}

/// A row in one size with these arguments, if it is spelled so and takes them.
fn fit(mut form: Form, word: &str, arguments: &[Argument]) -> Option<Form> {
    let (row, size) = (form.x.row(), form.size());
    let fields = || row.syntax.iter().copied().take_while(|field| field.role != 0);
    let has_size =
        if row.is_sized { size >= Size::Word || row.has(Properties::BYTE) } else { size == Size::Word };
    // A row whose two fields are one register is a special case of another.
    if !has_size || fields().count() != arguments.len() || row.register.role == b'd' && row.place.role == b'W'
    {
        return None;
    }
    let suffix = &"bwlq"[size as usize..][..1];
    let shows_size = fields()
        .zip(arguments)
        .any(|each| matches!(each, (Field { width: b'v', .. }, Argument::Register(..))));
    let ends_well =
        |rest: &str| rest == suffix && row.is_sized || rest.is_empty() && (shows_size || !row.is_sized);
    if let Some(stem) = row.mnemonic.strip_suffix('?') {
        let is_named = |name: &str| {
            word.strip_prefix(stem).and_then(|rest| rest.strip_prefix(name)).is_some_and(ends_well)
        };
        let mut names = (0..16).map(|number| (Condition(number).name(), number)).chain(CONDITIONS);
        form = form.when(Condition(names.find(|each| is_named(each.0))?.1));
    } else if let Some(stem) = row.mnemonic.strip_suffix('*') {
        word.strip_prefix(stem).filter(|rest| ends_well(rest))?;
    } else if word != row.mnemonic
        && !(may_omit_size(form.x) && word == &row.mnemonic[..row.mnemonic.len() - 1])
    {
        return None;
    }
    for (field, &argument) in fields().zip(arguments) {
        let width = (field.width != b'x').then(|| form.width(field.width));
        form = match (field.role, argument) {
            (b'i', Argument::Number(value)) => form.imm(immediate(&form, field, value)?),
            (b'c', Argument::Register(reg, Some(Size::Byte))) if reg.start() == crate::registers::RCX => form,
            (b's' | b'd' | b'u', Argument::Register(reg, own)) if own == width => form.with(reg),
            (b't', Argument::Target(symbol)) => Form { immediate: Some(symbol), ..form },
            (b'R' | b'W' | b'M' | b'J', Argument::Register(reg, own))
                if own == width && !row.has(Properties::MEMORY) =>
            {
                form.on(Place::Register(reg))
            }
            (b'R' | b'W' | b'M' | b'A' | b'J', Argument::Memory(address))
                if !row.has(Properties::REGISTER) =>
            {
                form.on(address)
            }
            _ => return None,
        };
    }
    Some(form)
}

fn may_omit_size(x: X) -> bool {
    use X::*;
    matches!(
        x,
        MoveImm
            | MoveSigned
            | MoveWide
            | Push
            | Pop
            | ExchangeRegisters
            | Call
            | CallIndirect
            | JumpIndirect
            | Return
    )
}

/// A number as its field holds it. Only a 64-bit instruction extends it, so the others take it unsigned too.
fn immediate(form: &Form, field: Field, value: i64) -> Option<i64> {
    let is_extended = form.size() == Size::Quad || form.x.row().has(Properties::WIDE);
    let (bits, end) = match field.width {
        b'q' => return Some(value),
        b'b' => (8, 1 << 8),
        _ if is_extended => (32, 1 << 31),
        _ => (form.size().bits(), 1 << form.size().bits()),
    };
    (-(1 << (bits - 1))..end).contains(&value).then(|| xllc_ir::sign_extend(value as u64, bits))
}
