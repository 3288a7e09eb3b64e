//! Reads the operands of one row.

use xllc_backend::machine::{Class, Inst, Operand, Reg, Symbol, Unit};
use xllc_mc::assembler::{Code, evaluate, split_operands, symbol_operand};

use crate::encode::neon::bytes_moved;
use crate::instructions::{
    Arm, ArmInst, Condition, DOMAINS, Elements, Field, Indexing, InstructionSet, Letter, Reach, Row, Shift,
    ShiftKind, Spread, encode_float,
};
use crate::registers::{CLASSES, CORE, DOUBLE, PAIR, QUAD, S0, WORD, is_vfp, named, number_of};

pub fn register(text: &str, class: Class) -> Option<Reg> {
    let (reg, info) = (named(&text.trim().to_ascii_lowercase())?, &CLASSES[class.0 as usize]);
    (is_vfp(reg) == (info.bank != CORE) && reg.width() == info.width).then_some(reg)
}

pub fn number(text: &str) -> Option<i64> {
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

/// A mask of numbers. Among `d` registers, a `q` register stands for its halves.
pub fn list(text: &str, class: Class) -> Option<i64> {
    let ends = |text: &str| match register(text, QUAD).filter(|_| class == DOUBLE) {
        Some(quad) => Some([quad.low(), quad.high()].map(number_of)),
        None => Some([number_of(register(text, class)?); 2]),
    };
    text.strip_prefix('{')?.strip_suffix('}')?.split(',').try_fold(0, |mask, entry| {
        let (first, last) = entry.split_once('-').unwrap_or((entry, entry));
        let ([first, _], [_, last]) = (ends(first)?, ends(last)?);
        (first <= last).then(|| mask | ((2 << last) - (1 << first)))
    })
}

/// The run that a list of `d` registers lies in, and how it is spaced. Each is followed by `ending`.
fn run(text: &str, ending: &str) -> Option<(Reg, bool)> {
    let entries = text.matches(['d', 'D']).count();
    (ending.is_empty() || text.matches(ending).count() == entries).then_some(())?;
    let mask = list(&if ending.is_empty() { text.to_owned() } else { text.replace(ending, "") }, DOUBLE)?;
    let (first, span) = (mask.trailing_zeros(), mask.ilog2() + 1 - mask.trailing_zeros());
    let is_spaced = mask.count_ones() != span;
    (span < 8 && (!is_spaced || mask >> first == 0x55 & ((1 << span) - 1)))
        .then(|| (Reg::physical(S0 + 2 * first as Unit, 2 * span as u8), is_spaced))
}

fn lane(text: &str) -> Option<(Reg, u8)> {
    let (name, lane) = text.strip_suffix(']')?.split_once('[')?;
    Some((register(name, DOUBLE)?, u8::try_from(number(lane)?).ok().filter(|&lane| lane < 8)?))
}

/// What the types after a mnemonic say, if they suit the row. A type may say more than the row needs.
fn elements(row: &Row, suffix: &str) -> Option<Elements> {
    let digits = suffix.trim_start_matches(|each: char| !each.is_ascii_digit());
    let letter = suffix[..suffix.len() - digits.len()].trim_start_matches('.');
    let fits = match row.lanes.letter {
        Letter::Spelled => {
            let is_untyped =
                row.suffix.is_empty() && row.mnemonic.starts_with('v') && digits.parse::<u8>().is_ok();
            let says_more = row.suffix.strip_prefix('.') == Some(digits);
            let is_plain_move = suffix.is_empty() && row.mnemonic == "vmov" && row.suffix != ".f32";
            let spelled = if row.is_neon() { Elements::of_bits(32) } else { Elements::default() };
            return (row.suffix == suffix || is_untyped || says_more || is_plain_move).then_some(spelled);
        }
        Letter::Bare => true,
        Letter::I => matches!(letter, "i" | "s" | "u"),
        Letter::S => letter == "s",
        Letter::F => letter == "f",
        Letter::Either(_) => matches!(letter, "s" | "u"),
    };
    let bits = digits.parse::<u32>().ok()? >> u8::from(row.lanes.is_named_wide);
    (fits && matches!(bits, 8 | 16 | 32 | 64))
        .then(|| Elements { is_unsigned: letter == "u", ..Elements::of_bits(bits) })
}

pub struct Reader<'r, 't> {
    pub set: InstructionSet,
    pub code: &'r Code<'r>,
    pub rest: &'r [&'t str],
    /// The one symbol that an instruction can name.
    pub symbol: &'t str,
}

impl<'t> Reader<'_, 't> {
    fn next(&mut self) -> Option<&'t str> {
        self.rest.split_off_first().copied()
    }

    /// It may be the distance between two labels.
    fn number(&self, text: &str) -> Option<i64> {
        let value = self.code.expression(text.trim().strip_prefix(['#', '$']).unwrap_or(text))?;
        value.plus.or(value.minus).is_none().then_some(value.offset)
    }

    fn symbol(&mut self, text: &'t str) -> Option<Operand> {
        let (name, _, offset) = symbol_operand(text.trim_end_matches("(PLT)").trim_end_matches("(plt)"))
            .filter(|each| each.1.is_empty() && named(&each.0.to_ascii_lowercase()).is_none())?;
        self.symbol = name;
        Some(Operand::symbol(Symbol::External(0), offset.try_into().ok()?))
    }

    pub fn instruction(&mut self, arm: Arm, ending: &str, suffix: &str) -> Option<Inst> {
        let s_form = ending.strip_prefix('s').and_then(Condition::named);
        let blank = arm.on(&[]).on_elements(elements(arm.row(), suffix)?);
        let mut inst = arm.row().fields.iter().try_fold(blank, |inst, &field| self.field(inst, field))?;
        inst.set_condition(s_form.or(Condition::named(ending))?);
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
        inst.operands.push(register(parts[0], WORD)?.into());
        inst.set_indexing(indexing);
        let mut offset = Reader { rest: offset, symbol: "", ..*self };
        let first = offset.next().unwrap_or("#0");
        match self.number(first) {
            Some(bytes) => inst.operands.push(bytes.into()),
            None => {
                inst = offset
                    .shifted(inst, first.trim_start_matches(['+', '-']))?
                    .subtracting(first.starts_with('-'))
            }
        }
        offset.rest.is_empty().then_some(inst)
    }

    fn address_of_elements(&mut self, mut inst: Inst, text: &str) -> Option<Inst> {
        let (inside, after) = text.strip_prefix('[')?.split_once(']')?;
        let (base, bits) =
            inside.split_once(':').map_or((inside, Some(8)), |(base, bits)| (base, number(bits)));
        let align_log2 = (3..9).position(|log2| bits == Some(1 << log2))? as u8;
        let (indexing, step) = match (after.trim(), self.next()) {
            ("", None) => (Indexing::Offset, 0.into()),
            ("!", None) => (Indexing::After, bytes_moved(&inst, Arm::of(&inst)?).into()),
            ("", Some(step)) => (Indexing::After, register(step, WORD)?.into()),
            _ => return None,
        };
        inst.operands.extend([register(base.trim_end_matches([',', ' ']), WORD)?.into(), step]);
        inst.set_indexing(indexing);
        let elements = Elements { align_log2, ..inst.elements() };
        Some(inst.on_elements(elements))
    }

    fn field(&mut self, mut inst: Inst, field: Field) -> Option<Inst> {
        let text = if field == Field::Domain { self.next().unwrap_or("sy") } else { self.next()? };
        let operand = match field {
            Field::Register { class: PAIR, .. } => {
                let low = register(text, WORD)?;
                // The second register may be left out.
                if let Some(high) = self.rest.first().and_then(|text| register(text, WORD)) {
                    low.joined(high).and(self.next())?;
                }
                Reg::physical(low.start(), 2).into()
            }
            Field::Register { class, .. } => register(text, class)?.into(),
            Field::Repeated => register(text, WORD)?.into(),
            Field::Flexible if let Some(value) = self.number(text) => {
                let arm = Arm::of(&inst).filter(|_| (-1 << 31..1 << 32).contains(&value))?;
                let (arm, held) = self.set.holding(arm, value as u32)?;
                inst.opcode = arm.into();
                held
            }
            Field::Flexible | Field::Rotated | Field::Saturated | Field::Packed(_) => {
                return self.shifted(inst, text);
            }
            Field::Address(Reach::Elements) => return self.address_of_elements(inst, text),
            Field::Address(_) => return self.address(inst, text),
            Field::TableIndex(by) => {
                let is_plain = |inst: &Inst| inst.indexing() == Indexing::Offset && !inst.subtracts();
                return self
                    .address(inst, text)
                    .filter(|inst| is_plain(inst) && inst.shift() == Shift::by(ShiftKind::Left, by.into()));
            }
            Field::Exclusive => register(text.strip_prefix('[')?.strip_suffix(']')?, WORD)?.into(),
            Field::Base => {
                inst.set_indexing(if text.ends_with('!') { Indexing::After } else { Indexing::Offset });
                register(text.strip_suffix('!').unwrap_or(text), WORD)?.into()
            }
            Field::List(class) => list(text, class)?.into(),
            Field::Number { prefix: "#", .. }
            | Field::LeftShift
            | Field::RightShift
            | Field::WholeLane
            | Field::FirstLane => self.number(text)?.into(),
            Field::Number { prefix, .. } => text
                .to_ascii_lowercase()
                .strip_prefix(prefix)?
                .trim_start_matches('r')
                .parse::<i64>()
                .ok()?
                .into(),
            Field::HalfWord { is_upper } => {
                match text.trim_start_matches('#').strip_prefix(if is_upper {
                    ":upper16:"
                } else {
                    ":lower16:"
                }) {
                    Some(whole) if let Some(value) = self.number(whole) => {
                        (value >> (16 * u8::from(is_upper)) & 0xffff).into()
                    }
                    Some(whole) => self.symbol(whole)?,
                    None => self.number(text)?.into(),
                }
            }
            Field::Bits { .. } => {
                inst.operands.push(number(text)?.into());
                number(self.next()?)?.into()
            }
            Field::FloatConstant => i64::from(encode_float(
                text.strip_prefix('#').filter(|text| text.contains('.'))?.parse().ok()?,
            )?)
            .into(),
            Field::Lane => {
                lane(text).filter(|each| each.1 < 2).map(|(reg, lane)| reg.slice(lane.into(), 1))?.into()
            }
            Field::Target => self.symbol(text)?,
            Field::Domain => DOMAINS.iter().find(|each| text.eq_ignore_ascii_case(each.0))?.1.into(),
            Field::Conditions => return None,
            Field::Keyword(word) => {
                let is_synonym = matches!(
                    (word, text),
                    ("#0", "#0.0") | ("apsr", "cpsr" | "CPSR") | ("apsr_nzcvq", "cpsr_f")
                );
                return (is_synonym || text.eq_ignore_ascii_case(word)).then_some(inst);
            }
            _ => return vector_field(inst, field, text),
        };
        inst.operands.push(operand);
        Some(inst)
    }
}

fn vector_field(mut inst: Inst, field: Field, text: &str) -> Option<Inst> {
    let mut elements = inst.elements();
    let operand = match field {
        Field::Vector { .. } => register(text, DOUBLE).or(register(text, QUAD))?.into(),
        Field::Scalar | Field::SpreadLane | Field::MovedLane(_) => {
            let (reg, lane) = lane(text)?;
            elements.lane = lane;
            reg.into()
        }
        Field::LaneConstant => {
            let value =
                number(text).filter(|value| matches!(value.unbounded_shr(elements.bits()), 0 | -1))?;
            (value & xllc_ir::mask(elements.bits()) as i64).into()
        }
        Field::Table => run(text, "").filter(|each| !each.1)?.0.into(),
        Field::Structures(_, spread) => {
            let ending =
                text.find('[').zip(text.find(']')).map_or(Some(""), |(start, end)| text.get(start..=end))?;
            match (spread, ending) {
                (Spread::Whole, "") | (Spread::AllLanes, "[]") => {}
                (Spread::OneLane, _) => elements.lane = lane(&format!("d0{ending}"))?.1,
                _ => return None,
            }
            let (reg, is_spaced) = run(text, ending)?;
            elements.is_spaced = is_spaced;
            reg.into()
        }
        _ => return None,
    };
    inst.operands.push(operand);
    Some(inst.on_elements(elements))
}
