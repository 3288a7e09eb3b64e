//! Reads the text of inline assembly against the instruction table, for an object file.
//!
//! It takes instructions on registers, numbers and addresses, and `.p2align`. It takes no labels or symbols.

use xllc_backend::machine::{Operand, Reg};

use crate::instructions::{Address, Condition, Field, Form, Modifiers, Place, Properties, Size, X};
use crate::registers::{NAMES, SP, is_vector, named};

/// The largest alignment that the text may ask for, and that its function therefore gets.
pub const MOST_ALIGN_LOG2: u8 = 6;

pub enum Statement {
    Instruction(Form),
    Align(u8),
}

#[derive(Clone, Copy)]
enum Argument {
    /// A vector register has no size.
    Register(Reg, Option<Size>),
    Number(i64),
    Memory(Address),
}

/// Fails with the statement that it cannot read.
pub fn assemble(text: &str) -> Result<Vec<Statement>, &str> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let (mut statements, mut lock) = (Vec::new(), 0);
    for whole in lines.flat_map(|line| line.split(';')).map(str::trim).filter(|each| !each.is_empty()) {
        let (mut word, mut rest) = first_word(whole);
        if word == "lock" {
            (lock, (word, rest)) = (Modifiers::LOCK, first_word(rest));
        }
        statements.push(match word {
            "" => continue,
            ".p2align" => {
                Statement::Align(rest.parse().ok().filter(|&log2| log2 <= MOST_ALIGN_LOG2).ok_or(whole)?)
            }
            _ => Statement::Instruction(
                instruction(word, rest).ok_or(whole)?.modified(std::mem::take(&mut lock)),
            ),
        });
    }
    if lock == 0 { Ok(statements) } else { Err("lock") }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn number(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    magnitude.ok().map(|bits| if digits.len() < text.len() { bits.wrapping_neg() } else { bits } as i64)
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
    let (offset, inner) = text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or((text, ""));
    let offset =
        if offset.is_empty() && !inner.is_empty() { 0 } else { i32::try_from(number(offset)?).ok()? };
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

fn instruction(word: &str, operands: &str) -> Option<Form> {
    let mut is_inside = false;
    let separates = |letter: char| {
        is_inside = letter == '(' || is_inside && letter != ')';
        letter == ',' && !is_inside
    };
    let argument = |text: &str| match text.trim() {
        text if let Some(digits) = text.strip_prefix('$') => number(digits).map(Argument::Number),
        text if let Some((reg, size)) = register(text) => Some(Argument::Register(reg, size)),
        text => address(text).map(Argument::Memory),
    };
    let arguments: Vec<Argument> =
        operands.split(separates).filter(|_| !operands.is_empty()).map(argument).collect::<Option<_>>()?;
    X::ALL
        .iter()
        .flat_map(|&x| Size::ALL.map(|size| x.sized(size)))
        .find_map(|form| fit(form, word, &arguments))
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
        let is_named = |each: &Condition| {
            word.strip_prefix(stem).and_then(|rest| rest.strip_prefix(each.name())).is_some_and(ends_well)
        };
        form = form.when((0..16).map(Condition).find(is_named)?);
    } else if let Some(stem) = row.mnemonic.strip_suffix('*') {
        word.strip_prefix(stem).filter(|rest| ends_well(rest))?;
    } else if word != row.mnemonic && !(word == "mov" && matches!(form.x, X::MoveImm | X::MoveSigned)) {
        return None;
    }
    for (field, &argument) in fields().zip(arguments) {
        let width = (field.width != b'x').then(|| form.width(field.width));
        form = match (field.role, argument) {
            (b'i', Argument::Number(value)) => form.imm(immediate(&form, field, value)?),
            (b'c', Argument::Register(reg, Some(Size::Byte))) if reg.start() == crate::registers::RCX => form,
            (b's' | b'd' | b'u', Argument::Register(reg, own)) if own == width => form.with(reg),
            (b'R' | b'W' | b'M', Argument::Register(reg, own))
                if own == width && !row.has(Properties::MEMORY) =>
            {
                form.on(Place::Register(reg))
            }
            (b'R' | b'W' | b'M' | b'A', Argument::Memory(address)) if !row.has(Properties::REGISTER) => {
                form.on(address)
            }
            _ => return None,
        };
    }
    Some(form)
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
