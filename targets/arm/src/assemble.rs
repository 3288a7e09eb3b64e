//! Reads a statement of inline or module-level assembly against the instruction table, for an object file.

use xllc_backend::machine::{Class, Inst, Operand, Reg, Symbol};
use xllc_mc::assembler::{Code, Conventions, Dialect, evaluate, split_operands, symbol_operand};

use crate::encode::encode;
use crate::instructions::{
    Arm, ArmInst, Condition, DOMAINS, Field, Indexing, Shift, ShiftKind, encode_float,
};
use crate::registers::{CLASSES, DOUBLE, PAIR, WORD, is_vfp, named, number_of};

pub struct UnifiedSyntax;

/// Other names of rows.
#[rustfmt::skip]
const ALIASES: [(&str, &str); 10] = [
    ("ldmia", "ldm"), ("ldmfd", "ldm"), ("ldmea", "ldmdb"), ("stmia", "stm"), ("stmea", "stm"), ("stmfd", "stmdb"),
    ("vldm", "vldmia"), ("vstm", "vstmia"), ("swi", "svc"), ("cpy", "mov"),
];

impl Dialect for UnifiedSyntax {
    fn conventions(&self) -> Conventions {
        Conventions { comments: &["@", "//"], word_bytes: 4, aligns_by_power: true }
    }

    fn encode(&self, statement: &str, code: &mut Code) -> Option<()> {
        let (word, rest) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        let (word, operands) = (word.to_ascii_lowercase(), split_operands(rest));
        match (word.as_str(), &operands[..]) {
            (".syntax", ["unified"])
            | (".arm", [])
            | (".code", ["32"])
            | (".fpu" | ".arch" | ".arch_extension", [_]) => Some(()),
            (".inst", [_, ..]) => operands.iter().try_for_each(|each| {
                code.bytes.extend(u32::try_from(evaluate(each)?).ok()?.to_le_bytes());
                Some(())
            }),
            _ => instruction(&word, &operands, code),
        }
    }
}

fn instruction(word: &str, operands: &[&str], code: &mut Code) -> Option<()> {
    let (stem, suffix) = word.split_at(word.find('.').unwrap_or(word.len()));
    // `add r0, #1` stands for `add r0, r0, #1`.
    let doubled: Vec<&str> = operands.first().into_iter().chain(operands).copied().collect();
    let spellings = [operands, &doubled].into_iter().flat_map(|operands| spellings(stem, operands));
    for (name, ending, operands) in spellings {
        let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
        let is_named = |arm: &&Arm| {
            arm.row().mnemonic == name
                && (arm.row().suffix == suffix || name.ends_with('r') && matches!(suffix, ".32" | ".64"))
        };
        for &arm in Arm::ALL.iter().filter(is_named) {
            let mut reader = Reader { rest: &operands, symbol: "" };
            let Some(inst) = reader.instruction(arm, ending) else { continue };
            let distance = |operand: Operand| match operand {
                Operand::Symbol { offset, .. } => Some(code.distance(reader.symbol)? + i64::from(offset)),
                _ => None,
            };
            let Some(encoded) = encode(&inst, distance) else { continue };
            if let Some((kind, Operand::Symbol { offset, .. }, addend)) = encoded.relocation {
                code.relocation(0, kind, reader.symbol, i64::from(offset) + addend);
            }
            code.bytes.extend(encoded.word.to_le_bytes());
            return Some(());
        }
    }
    None
}

/// Each way to read a word: a row's mnemonic, what follows that, and the operands as the row has them.
fn spellings<'t>(word: &'t str, operands: &[&str]) -> Vec<(&'static str, &'t str, Vec<String>)> {
    let owned = |operands: &[&str]| operands.iter().map(|each| each.to_string()).collect::<Vec<_>>();
    let mut names: Vec<_> = Arm::ALL
        .iter()
        .map(|arm| (arm.row().mnemonic, arm.row().mnemonic))
        .filter(|name| !name.0.is_empty())
        .collect();
    names.dedup();
    let plain = names
        .into_iter()
        .chain(ALIASES)
        .filter_map(|(spelled, name)| Some((name, word.strip_prefix(spelled)?, owned(operands))));
    let mut all: Vec<_> = plain.collect();
    all.extend(match (word.split_at_checked(3), operands) {
        (Some((shift @ ("lsl" | "lsr" | "asr" | "ror"), ending)), [to, from, by]) => {
            Some(("mov", ending, owned(&[to, from, &format!("{shift} {by}")])))
        }
        (Some(("rrx", ending)), [to, from]) => Some(("mov", ending, owned(&[to, from, "rrx"]))),
        (Some(("neg", ending)), [to, from]) => Some(("rsb", ending, owned(&[to, from, "#0"]))),
        (Some(("mov", ending)), [_, _]) => Some(("movw", ending, owned(operands))),
        _ => None,
    });
    all
}

fn register(text: &str, class: Class) -> Option<Reg> {
    let reg = named(&text.trim().to_ascii_lowercase())?;
    (is_vfp(reg) == (class != WORD) && reg.width() == CLASSES[class.0 as usize].width).then_some(reg)
}

fn number(text: &str) -> Option<i64> {
    evaluate(text.trim().strip_prefix(['#', '$']).unwrap_or(text))
}

/// A shift, and any register that gives its amount.
fn shift(text: &str) -> Option<(Shift, Option<Reg>)> {
    let text = text.to_ascii_lowercase().replace("asl", "lsl");
    let (name, amount) = text.split_at_checked(3)?;
    if text == "rrx" {
        return Some((Shift::THROUGH_CARRY, None));
    }
    let kind = ShiftKind::ALL.into_iter().find(|kind| kind.name() == name)?;
    let most = if matches!(kind, ShiftKind::Right | ShiftKind::Signed) { 32 } else { 31 };
    match register(amount, WORD) {
        Some(reg) => Some((Shift::by_register(kind), Some(reg))),
        None => number(amount)
            .filter(|amount| (0..=most).contains(amount))
            .map(|amount| (Shift::by(kind, amount as u32), None)),
    }
}

fn list(text: &str, class: Class) -> Option<i64> {
    text.strip_prefix('{')?.strip_suffix('}')?.split(',').try_fold(0, |mask, entry| {
        let (first, last) = entry.split_once('-').unwrap_or((entry, entry));
        let (first, last) = (number_of(register(first, class)?), number_of(register(last, class)?));
        (first <= last).then(|| mask | ((2 << last) - (1 << first)))
    })
}

struct Reader<'r, 't> {
    rest: &'r [&'t str],
    /// The one symbol that an instruction can name.
    symbol: &'t str,
}

impl<'t> Reader<'_, 't> {
    fn next(&mut self) -> Option<&'t str> {
        self.rest.split_off_first().copied()
    }

    fn symbol(&mut self, text: &'t str) -> Option<Operand> {
        let (name, _, offset) = symbol_operand(text.trim_end_matches("(PLT)"))
            .filter(|each| each.1.is_empty() && named(each.0).is_none())?;
        self.symbol = name;
        Some(Operand::symbol(Symbol::External(0), offset.try_into().ok()?))
    }

    /// `ending` may hold an `s` and a condition.
    fn instruction(&mut self, arm: Arm, ending: &str) -> Option<Inst> {
        let condition = |name: &str| match name {
            "cs" => Some(Condition::HS),
            "cc" => Some(Condition::LO),
            "al" => Some(Condition::ALWAYS),
            _ => (0..15).map(Condition).find(|each| each.name() == name),
        };
        let s_form = ending.strip_prefix('s').and_then(condition);
        let mut inst =
            arm.row().fields.iter().try_fold(arm.on(&[]), |inst, &field| self.field(inst, field))?;
        inst.set_condition(s_form.or(condition(ending))?);
        self.rest.is_empty().then(|| if s_form.is_some() { inst.setting_flags() } else { inst })
    }

    /// A register, and the shift that may follow it.
    fn shifted(&mut self, mut inst: Inst, text: &str) -> Option<Inst> {
        let (shift, by) = self.next().map_or(Some((Shift::NONE, None)), shift)?;
        inst.operands.extend([register(text, WORD)?].into_iter().chain(by).map(Operand::read));
        Some(inst.shifted(shift))
    }

    fn address(&mut self, mut inst: Inst, text: &'t str) -> Option<Inst> {
        let Some(inside) = text.strip_prefix('[') else {
            inst.operands.extend([self.symbol(text)?, 0.into()]);
            return Some(inst);
        };
        let (inside, after) = inside.split_once(']')?;
        let parts = split_operands(inside);
        let (indexing, offset) = match (after.trim(), self.rest, parts.get(1..)?) {
            ("", [], offset) => (Indexing::Offset, offset),
            ("!", [], offset) => (Indexing::Before, offset),
            ("", _, []) => (Indexing::After, std::mem::take(&mut self.rest)),
            _ => return None,
        };
        let base = register(parts[0], WORD)?;
        inst.operands.push(base.into());
        let mut offset = Reader { rest: offset, symbol: "" };
        let first = offset.next().unwrap_or("#0");
        match number(first) {
            Some(bytes) => inst.operands.push(bytes.into()),
            None => {
                inst = offset
                    .shifted(inst, first.trim_start_matches(['+', '-']))?
                    .subtracting(first.starts_with('-'))
            }
        }
        offset
            .rest
            .is_empty()
            .then(|| if indexing == Indexing::Offset { inst } else { inst.updating(indexing, 1, base) })
    }

    fn field(&mut self, mut inst: Inst, field: Field) -> Option<Inst> {
        let text = if field == Field::Domain { self.next().unwrap_or("sy") } else { self.next()? };
        let operand = match field {
            Field::Write { class: PAIR, .. } | Field::Read { class: PAIR, .. } => {
                let low = register(text, WORD)?;
                // The second register may be left out.
                if let Some(high) = self.rest.first().and_then(|text| register(text, WORD)) {
                    low.joined(high).and(self.next())?;
                }
                Reg::physical(low.start(), 2).into()
            }
            Field::Write { class, .. } | Field::Read { class, .. } | Field::Update { class, .. } => {
                register(text, class)?.into()
            }
            Field::Flexible if let Some(value) = number(text) => {
                let (arm, held) =
                    Arm::of(&inst).filter(|_| (-1 << 31..1 << 32).contains(&value))?.holding(value as u32)?;
                inst.opcode = arm.into();
                held
            }
            Field::Flexible | Field::Rotated | Field::Saturated => return self.shifted(inst, text),
            Field::Address(_) => return self.address(inst, text),
            Field::Exclusive => register(text.strip_prefix('[')?.strip_suffix(']')?, WORD)?.into(),
            Field::Base => {
                inst.set_indexing(if text.ends_with('!') { Indexing::After } else { Indexing::Offset });
                register(text.strip_suffix('!').unwrap_or(text), WORD)?.into()
            }
            Field::List(class) => list(text, class)?.into(),
            Field::Number { prefix: "#", .. } => number(text)?.into(),
            Field::Number { prefix, .. } => text
                .to_ascii_lowercase()
                .strip_prefix(prefix)?
                .trim_start_matches('r')
                .parse::<i64>()
                .ok()?
                .into(),
            Field::HalfWord { is_upper } => match text.trim_start_matches('#').strip_prefix(if is_upper {
                ":upper16:"
            } else {
                ":lower16:"
            }) {
                Some(whole) if let Some(value) = evaluate(whole) => {
                    (value >> (16 * u8::from(is_upper)) & 0xffff).into()
                }
                Some(whole) => self.symbol(whole)?,
                None => number(text)?.into(),
            },
            Field::Bits { .. } => {
                inst.operands.push(number(text)?.into());
                number(self.next()?)?.into()
            }
            Field::FloatConstant => i64::from(encode_float(
                text.strip_prefix('#').filter(|text| text.contains('.'))?.parse().ok()?,
            )?)
            .into(),
            Field::Lane => {
                let (name, lane) = text.strip_suffix(']')?.split_once('[')?;
                register(name, DOUBLE)?.slice(lane.parse().ok().filter(|&lane| lane < 2)?, 1).into()
            }
            Field::Target => self.symbol(text)?,
            Field::Domain => DOMAINS.iter().find(|each| text.eq_ignore_ascii_case(each.0))?.1.into(),
            Field::Keyword(word) => return text.eq_ignore_ascii_case(word).then_some(inst),
        };
        inst.operands.push(operand);
        Some(inst)
    }
}
