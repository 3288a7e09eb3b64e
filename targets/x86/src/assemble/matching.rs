//! Finds the row, the size and the encoding that a statement is.

use xllc_backend::machine::{Operand, Reg};

use super::Statement;
use super::arguments::{Argument, Kind, absolute, displacement};
use crate::instructions::{
    Address, Condition, Encoding, Ending, Field, Form, Properties, Relocation, Size, X,
};
use crate::registers::{RAX, RCX, RDX, ST0, XMM0, is_vector};

/// The first row that fits.
pub fn find(statement: &Statement) -> Option<Form> {
    let word = statement.word.as_bytes();
    for x in X::all().filter(|x| !x.row().stem.is_empty() && !x.row().has(Properties::SAME)) {
        let row = x.row();
        for encoding in x.encodings() {
            let is_twin = encoding != Encoding::Legacy && row.has(Properties::TWIN);
            let name = if is_twin { word.strip_prefix(b"v") } else { Some(word) };
            let Some(ending) = name.and_then(|name| name.strip_prefix(&row.stem[..])) else { continue };
            let mut forms = x.sizes().map(|size| Form { encoding, ..x.sized(size) });
            if let Some(form) = forms.find_map(|form| fit(form, ending, statement)) {
                return Some(form);
            }
        }
    }
    None
}

/// The form with any condition that the end of its name gives, and whether that end settles the size.
fn fit_ending(form: Form, ending: &[u8], statement: &Statement) -> Option<(Form, bool)> {
    let row = form.x.row();
    let letter = &b"bwlq"[form.size() as usize..][..1];
    let by_letter =
        |rest: &[u8]| (rest.is_empty() || rest == letter && row.is_sized).then_some(!rest.is_empty());
    match row.ending {
        Ending::Fixed if !row.suffix.is_empty() && ending == &row.suffix[..] => Some((form, true)),
        Ending::Fixed | Ending::Size => Some((form, by_letter(ending)?)),
        Ending::Precision => {
            (ending == if form.size() == Size::Quad { b"d" } else { b"s" }).then_some((form, true))
        }
        Ending::Condition => (0..=ending.len()).rev().find_map(|end| {
            let is_byte = form.x == X::SetIf && &ending[end..] == b"b";
            Some((form.when(Condition::named(&ending[..end])?), is_byte || by_letter(&ending[end..])?))
        }),
        Ending::Length => {
            let (own, bytes) = if form.encoding == Encoding::Long { (b"y", 32) } else { (b"x", 16) };
            let is_clear = match statement.arguments.first()? {
                Argument::Memory { bytes: given, .. } => {
                    *given == Some(bytes) || form.encoding == Encoding::Legacy
                }
                _ => true,
            };
            (ending == own || ending.is_empty() && is_clear).then_some((form, true))
        }
    }
}

fn fit(form: Form, ending: &[u8], statement: &Statement) -> Option<Form> {
    let row = form.x.row();
    let (mut form, mut is_size_known) = fit_ending(form, ending, statement)?;
    if statement.is_indirect != (row.place.role == b'J') && !statement.is_intel {
        return None;
    }
    let is_vex = form.encoding != Encoding::Legacy;
    let count =
        row.syntax.len() + usize::from(is_vex && (row.register.role == b'u' || row.place.role == b'M'));
    let is_optional =
        |field: &Field| field.role == b'f' && (matches!(field.width, b'0' | b't' | b'w') || count == 3);
    let omits = statement.arguments.len() + 1 == count;
    let mut arguments = statement.arguments.iter().copied();
    for &field in row.syntax.iter().filter(|field| !(omits && is_optional(field))) {
        let argument = arguments.next()?;
        is_size_known |= field.width == b'v'
            && matches!(argument, Argument::Register(..) | Argument::Memory { bytes: Some(_), .. });
        form = fit_field(form, field, argument, statement.is_intel)?;
        if is_vex && matches!(field.role, b'u' | b'M') {
            form.result = Some(register(&form, field, arguments.next()?)?);
        }
    }
    (arguments.next().is_none() && (is_size_known || !row.is_sized)).then_some(form)
}

fn register(form: &Form, field: Field, argument: Argument) -> Option<Reg> {
    let Argument::Register(reg, kind) = argument else { return None };
    let wanted = match field.width {
        b's' | b'g' | b'c' | b'd' => Kind::Special(field.width),
        b't' | b'm' => return None,
        _ if field.is_vector() => Kind::Vector { is_long: field.is_long(form.encoding) },
        width => Kind::General(form.width(width)),
    };
    // Where a lane or a mask goes to or from a general register, that may have its longest name.
    let is_lenient = matches!(field.width, b'B' | b'W')
        || field.width == b'l' && field.role == b'd' && form.x.row().place.is_vector();
    (kind == wanted || is_lenient && kind == Kind::General(Size::Quad)).then_some(reg)
}

fn is_fixed(form: &Form, letter: u8, argument: Argument) -> bool {
    let (unit, kind) = match letter {
        b'c' => (RCX, Kind::General(Size::Byte)),
        b'd' => (RDX, Kind::General(Size::Half)),
        b'0' => (XMM0, Kind::Vector { is_long: false }),
        b't' => (ST0, Kind::Special(b's')),
        _ => (RAX, Kind::General(form.width(letter))),
    };
    argument == Argument::Register(Reg::physical(unit, 1), kind)
}

fn fit_field(form: Form, field: Field, argument: Argument, is_intel: bool) -> Option<Form> {
    let row = form.x.row();
    Some(match (field.role, argument) {
        (b'i', Argument::Immediate(value)) => form.imm(immediate(&form, field, value)?),
        (b't', Argument::Bare(target @ Operand::Symbol { relocation, .. }))
            if relocation <= Relocation::Plt as u8 =>
        {
            form.imm(target)
        }
        (b'i' | b't', _) => return None,
        (b'f', _) => is_fixed(&form, field.width, argument).then_some(form)?,
        (b's', _) => form.with(register(&form, field, argument)?),
        (b'd' | b'e', _) => form.to(register(&form, field, argument)?),
        (b'u' | b'a', _) => register(&form, field, argument).map(|reg| form.with(reg).to(reg))?,
        (b'v' | b'k', _) => form.and(register(&form, field, argument)?),
        (_, Argument::Register(..)) if !row.has(Properties::MEMORY) => {
            form.on(register(&form, field, argument)?)
        }
        _ if row.has(Properties::REGISTER) => return None,
        (b'J', Argument::Bare(_)) if is_intel => return None,
        (_, Argument::Bare(value)) if field.role != b'G' => {
            form.on(Address::of_symbol(displacement(absolute(value)?, false)?))
        }
        (_, Argument::Memory { address, bytes, has_long_index }) => {
            let is_gathered = address.index.is_some_and(is_vector);
            let has_index = is_gathered == (field.role == b'G')
                && (!is_gathered || has_long_index == field.is_long(form.encoding));
            let has_size = field.is_vector()
                || bytes.zip(form.memory_bytes(field)).is_none_or(|(given, own)| given == own);
            (has_index && has_size).then(|| form.on(address))?
        }
        _ => return None,
    })
}

/// A number as its field holds it. Only a 64-bit instruction extends it, so the others take it unsigned too.
fn immediate(form: &Form, field: Field, value: Operand) -> Option<Operand> {
    let row = form.x.row();
    let is_extended = form.size() == Size::Quad || row.has(Properties::WIDE) || row.place.role == 0;
    let (bits, end) = match field.width {
        b'q' => return Some(value),
        b'b' => (8, 1 << 8),
        b'w' => (16, 1 << 16),
        _ if is_extended => (32, 1 << 31),
        _ => (form.size().bits(), 1 << form.size().bits()),
    };
    match value {
        Operand::Imm(number) => (-(1 << (bits - 1))..end)
            .contains(&number)
            .then(|| xllc_ir::sign_extend(number as u64, bits).into()),
        Operand::Symbol { relocation, .. } if bits == 32 && relocation != Relocation::FromGot as u8 => {
            Some(value)
        }
        _ => None,
    }
}
