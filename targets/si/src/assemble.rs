//! Reads instructions against the table, for assembly text in an object file. It is the printer's inverse.

use xllc_backend::machine::{Inst, Operand, Reg, Symbol};
use xllc_mc::assembler::{Code, Conventions, Dialect, evaluate, split_operands, symbol_operand};

use crate::encode::encode;
use crate::instructions::modifier::{
    self, ABSOLUTE, ADDR64, CLAMP, CONDITION_SHIFT, FLAT, GLOBAL, HAS_INDEX, NEGATE, SCRATCH, SEGMENT,
};
use crate::instructions::{
    Field, Format, I, ROWS, Row, RowFlags, Wait, condition, delay, is_literal, policy,
};
use crate::kernel::RELOCATION_TYPES;
use crate::print::{
    FLOAT_TESTS, INTEGER_TESTS, MATRIX_OPTIONS, PACKED_LISTS, RELOCATIONS, SCALAR_TESTS, SCOPES, SEGMENTS,
    hint_names, policy_names,
};
use crate::processors::{
    self, ADD_WITHOUT_CARRY, ARCHITECTED_SCRATCH, LONG_LITERALS, MFMA, SCALAR_COMPARE_64, SCOPE_FIELD,
};
use crate::registers::{A0, NULL, V0, is_agpr, is_vgpr, named};
use crate::subtarget::Subtarget;
use crate::tti::{buffer_offsets, segment_offsets};

impl Dialect for Subtarget {
    fn conventions(&self) -> Conventions {
        Conventions { comments: &[";", "//"], word_bytes: 2, aligns_by_power: false }
    }

    fn encode(&self, statement: &str, code: &mut Code) -> Option<()> {
        let (mnemonic, rest) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        let (mut words, mut options) = (split_operands(rest), Vec::new());
        // Options such as `offset:4` and `glc` follow the last operand.
        while let Some((before, option)) = words.last().and_then(|last| last.rsplit_once(char::is_whitespace))
            && is_option(option)
        {
            options.push(option);
            *words.last_mut()? = before.trim_end();
        }
        options.extend(words.pop_if(|last| is_option(last)));
        let mut reader = Reader { chip: self, code, words: words.into_iter(), options, symbol: "" };
        let (inst, row) = match mnemonic {
            "s_waitcnt" if rest.contains('(') => {
                (Inst::new(I::s_waitcnt, &[wait(self, rest)?.into()]), I::s_waitcnt.row())
            }
            "s_delay_alu" if rest.contains('(') && I::s_delay_alu.is_on(self) => {
                (Inst::new(I::s_delay_alu, &[delay::parse(rest)?.into()]), I::s_delay_alu.row())
            }
            _ => reader.instruction(mnemonic)?,
        };
        let (symbol, encoded) = (reader.symbol, encode(self, &inst, row));
        if let Some(Operand::Symbol { offset, relocation, .. }) = encoded.reference {
            code.relocation(
                (encoded.size() - 4) as _,
                RELOCATION_TYPES[usize::from(relocation)],
                symbol,
                offset.into(),
            );
        }
        code.bytes.extend(encoded.bytes());
        Some(())
    }
}

fn is_option(word: &str) -> bool {
    let is_named = word.split_once(':').is_some_and(|(name, _)| !name.contains('['));
    is_named || ["glc", "slc", "dlc", "sc0", "sc1", "nt", "offen", "idxen", "addr64", "clamp"].contains(&word)
}

fn wait(chip: &Subtarget, text: &str) -> Option<i64> {
    let mut wait = Wait::unnamed(chip);
    for term in text.split([' ', '\t', '&', ',']).filter(|term| !term.is_empty()) {
        let (name, count) = term.strip_suffix(')')?.split_once('(')?;
        let counter = ["vmcnt", "expcnt", "lgkmcnt"].iter().position(|each| *each == name)?;
        wait.0[counter] = count.parse().ok().filter(|&count| count <= wait.0[counter])?;
    }
    Some(wait.encode(chip))
}

/// The name of a mnemonic's row, and the modifiers that it spells.
fn row_name(chip: &Subtarget, mnemonic: &str) -> Option<(String, u32)> {
    let position =
        |tests: &[&str], test: &str| tests.iter().position(|each| *each == test).map(|at| at as u32);
    let compare = |name: String, test: u32| (name, test << CONDITION_SHIFT);
    Some(match mnemonic.split('_').collect::<Vec<_>>()[..] {
        ["v", "cmp", test, ty] if test != "class" => compare(
            format!("v_cmp_{ty}"),
            position(if ty.starts_with('f') { &FLOAT_TESTS } else { &INTEGER_TESTS }, test)?,
        ),
        ["s", "cmp", test @ ("eq" | "lg"), "u64"] if chip.has(SCALAR_COMPARE_64) => {
            compare("s_cmp".into(), condition::EQUAL_64 + u32::from(test == "lg"))
        }
        ["s", stem @ ("cmp" | "cmpk"), test, ty @ ("i32" | "u32")] => compare(
            format!("s_{stem}"),
            position(&SCALAR_TESTS, test)? + if ty == "u32" { condition::UNSIGNED } else { 0 },
        ),
        ["s", "bitcmp0", "b32"] => compare("s_cmp".into(), condition::BIT_CLEAR),
        ["s", "bitcmp1", "b32"] => compare("s_cmp".into(), condition::BIT_SET),
        ["v", stem @ ("add" | "sub" | "subrev"), "i32"]
        | ["v", stem @ ("addc" | "subb" | "subbrev"), "u32"]
            if !chip.has(ADD_WITHOUT_CARRY) =>
        {
            (format!("v_{stem}_co_u32"), 0)
        }
        [segment, "load" | "store" | "atomic", ..] if !matches!(segment, "s" | "ds") => {
            let (modifier, name) = SEGMENTS
                .iter()
                .find_map(|&(modifier, prefix)| Some((modifier, mnemonic.strip_prefix(prefix)?)))?;
            let exists = modifier == 0
                || chip.has(if modifier == SCRATCH { ARCHITECTED_SCRATCH } else { processors::GLOBAL });
            exists.then(|| (name.into(), modifier))?
        }
        ["v" | "s" | "buffer" | "global", _, ..] if !matches!(mnemonic, "s_cmp" | "s_cmpk") => {
            (mnemonic.into(), 0)
        }
        ["ds", ..] => (mnemonic.into(), 0),
        _ => return None,
    })
}

/// A decimal such as `-0.5` in the format of a field, if that holds it closely enough.
fn float_bits(text: &str, field: Field) -> Option<i64> {
    let value: f64 = text.parse().ok().filter(|_| text.contains('.'))?;
    let single = (value as f32).to_bits();
    match field {
        Field::F64 | Field::B64 => Some(value.to_bits() as i64),
        Field::F16 if single << 1 == 0 => Some((single >> 16).into()),
        Field::F16 => {
            let exponent =
                (single >> 23 & 255).checked_sub(112).filter(|exponent| (1..31).contains(exponent))?;
            (single & 0x1fff == 0)
                .then_some((single >> 16 & 0x8000 | exponent << 10 | single >> 13 & 1023).into())
        }
        _ => Some((single as i32).into()),
    }
}

struct Reader<'a, 't> {
    chip: &'a Subtarget,
    code: &'a Code<'a>,
    words: std::vec::IntoIter<&'t str>,
    /// Each is removed when it is understood.
    options: Vec<&'t str>,
    symbol: &'t str,
}

impl<'t> Reader<'_, 't> {
    fn instruction(&mut self, mnemonic: &str) -> Option<(Inst, &'static Row)> {
        let (name, modifiers) =
            row_name(self.chip, mnemonic.trim_end_matches("_e32").trim_end_matches("_e64"))?;
        let find = |name: &str| {
            let is_named = |row: &&Row| row.spelling(self.chip) == name.as_bytes() || row.name == name;
            ROWS.iter().filter(is_named).find(|row| row.id.is_on(self.chip) && row.format != Format::Dual)
        };
        let row =
            find(&name).or_else(|| find(&name.replace("_rtn", "")).filter(|row| row.format == Format::Ds))?;
        let mut inst = Inst { modifiers, ..Inst::new(row.id, &[]) };
        match row.format {
            Format::Memory => self.memory(&mut inst, row)?,
            Format::Ds => self.shared_memory(&mut inst, row, mnemonic.contains("_rtn"))?,
            Format::Cache => inst.modifiers |= self.policy(row)?,
            Format::Smem if row.has(RowFlags::LOAD) => self.scalar_load(&mut inst, row)?,
            _ => self.arithmetic(&mut inst, row)?,
        }
        (self.words.len() == 0 && self.options.is_empty()).then_some((inst, row))
    }

    fn flag(&mut self, name: &str, modifier: u32) -> u32 {
        self.options.extract_if(.., |option| *option == name).last().map_or(0, |_| modifier)
    }

    /// The value of an option such as `offset:`, which is 0 if it is absent.
    fn option(&mut self, name: &str, range: std::ops::Range<i64>) -> Option<i64> {
        self.option_text(name).map_or(Some(0), evaluate).filter(|value| range.contains(value))
    }

    /// The text after the name of an option such as `op_sel:`.
    fn option_text(&mut self, name: &str) -> Option<&'t str> {
        self.options
            .extract_if(.., |option| option.starts_with(name))
            .last()
            .map(|option| &option[name.len()..])
    }

    /// A list such as `[1,0]` as bits. Those that it leaves out are as in `usual`.
    fn option_bits(&mut self, name: &str, usual: u32) -> Option<u32> {
        let Some(list) = self.option_text(name) else { return Some(usual) };
        let mut items = (0..4).zip(list.strip_prefix('[')?.strip_suffix(']')?.split(','));
        items.try_fold(usual, |bits, (index, item)| {
            Some(bits & !(1 << index) | u32::from(item.parse::<u8>().ok().filter(|&bit| bit < 2)?) << index)
        })
    }

    fn policy(&mut self, row: &Row) -> Option<u32> {
        if !self.chip.has(SCOPE_FIELD) {
            let bits: u32 =
                (0..).zip(policy_names(self.chip)).map(|(bit, name)| self.flag(name, 1 << bit)).sum();
            return (bits & !self.chip.model.memory.policies == 0).then_some(bits);
        }
        let ((kind, hints), number) =
            (hint_names(row), |names: &[&str], name| names.iter().position(|each| *each == name));
        let hint = self.option_text(kind).map_or(Some(0), |name| Some(number(hints, name)? + 1))?;
        let scope = self.option_text("scope:SCOPE_").map_or(Some(0), |name| number(&SCOPES, name))?;
        Some((hint | scope << 3) as u32)
    }

    fn named(&self, name: &str) -> Option<Reg> {
        if name == "null" && self.chip.has(LONG_LITERALS) { Some(NULL) } else { named(name) }
    }

    fn fits(&self, reg: Reg, is_vector: bool, width: u8) -> bool {
        let step = if !is_vector {
            width.min(4)
        } else if self.chip.has(MFMA) {
            width.min(2)
        } else {
            1
        };
        reg.width() == width
            && (reg.start() >= V0) == is_vector
            && reg.start().is_multiple_of(step.into())
            && (reg.start() < A0 || self.chip.has(MFMA))
    }

    fn register(&mut self, is_vector: bool, width: u8) -> Option<Reg> {
        let name = self.words.next()?;
        self.named(name).filter(|&reg| self.fits(reg, is_vector, width))
    }

    /// A VGPR, where an AGPR will not do.
    fn address(&mut self, width: u8) -> Option<Operand> {
        self.register(true, width).filter(|reg| reg.start() < A0).map(Operand::from)
    }

    fn is_off(&mut self) -> bool {
        self.words.as_slice().first() == Some(&"off") && self.words.next().is_some()
    }

    fn source(&mut self, text: &'t str, field: Field, takes_vector: bool) -> Option<Operand> {
        if let Some(reg) = self.named(text) {
            return self.fits(reg, takes_vector && reg.start() >= V0, field.width()).then_some(reg.into());
        }
        let Some(value) = float_bits(text, field)
            .or_else(|| evaluate(text).filter(|value| (-1 << 31..1 << 32).contains(value)))
        else {
            let (suffix, offset);
            (self.symbol, suffix, offset) = symbol_operand(text)?;
            let relocation =
                RELOCATIONS.iter().position(|each| *each == suffix).filter(|&index| index > 0)? as u8;
            return Some(Operand::Symbol {
                symbol: Symbol::External(0),
                offset: offset.try_into().ok()?,
                relocation,
            });
        };
        let operand = Operand::Imm(if field.width() == 1 { value as i32 as i64 } else { value });
        // A literal has 32 bits, which a double takes as its upper half.
        let is_exact = field.width() == 1 || field == Field::B64 && !text.contains('.');
        (is_exact || !is_literal(self.chip, operand, field)).then_some(operand)
    }

    fn arithmetic(&mut self, inst: &mut Inst, row: &Row) -> Option<()> {
        let (is_vector, first) = (row.format == Format::Vop, row.result_count());
        let is_wide_compare = row.id == I::s_cmp && inst.modifiers >> CONDITION_SHIFT >= condition::EQUAL_64;
        for (index, &field) in row.fields.iter().enumerate() {
            let operand = match field {
                Field::Vcc => self.chip.vcc().into(),
                Field::Mask => Operand::def(self.register(false, self.chip.mask_words())?),
                _ if field.is_result() => {
                    Operand::def(self.register(!field.is_scalar_result(), field.width())?)
                }
                Field::Lanes => self.register(false, self.chip.mask_words())?.into(),
                Field::K16 => {
                    evaluate(self.words.next()?).filter(|value| (-0x8000..0x10000).contains(value))?.into()
                }
                Field::Label => {
                    let text = self.words.next()?;
                    let words = evaluate(text).or_else(|| Some((self.code.distance(text)? - 4) / 4))?;
                    i64::from(i16::try_from(words).ok()?).into()
                }
                _ if row.format == Format::Sopk && row.id != I::s_setreg_imm32_b32 => {
                    self.register(false, 1)?.into()
                }
                _ => {
                    let mut text = self.words.next()?;
                    if field.is_float()
                        && first == 1
                        && (!row.has(RowFlags::PACKED | RowFlags::MATRIX) || row.has(RowFlags::MIXED))
                    {
                        let modifiers;
                        (text, modifiers) = source_modifiers(text);
                        inst.modifiers |= modifiers << (index - first);
                    }
                    self.source(text, if is_wide_compare { Field::B64 } else { field }, is_vector)?
                }
            };
            inst.operands.push(operand);
        }
        if is_vector {
            inst.modifiers |= self.flag("clamp", CLAMP) | self.selections(row)?;
        }
        let in_agprs = |index: usize| is_agpr(inst.operands[index]);
        let has_banks = if row.has(RowFlags::MATRIX) {
            in_agprs(0) == in_agprs(3) || inst.operands[3].imm().is_some()
        } else {
            row.fields
                .iter()
                .enumerate()
                .all(|(index, field)| in_agprs(index) == matches!(field, Field::A1 | Field::Agpr))
        };
        (has_banks && self.has_room(inst, row)).then_some(())
    }

    /// The options that choose halves, lanes and signs.
    fn selections(&mut self, row: &Row) -> Option<u32> {
        if row.has(RowFlags::MATRIX) && self.chip.has(MFMA) {
            let read = |(name, mask): (&str, u32)| {
                let value = self.option(name, 0..i64::from(modifier::field(mask, mask)) + 1)?;
                Some((value as u32) << mask.trailing_zeros())
            };
            return MATRIX_OPTIONS.into_iter().map(read).sum();
        }
        if row.has(RowFlags::PACKED | RowFlags::MATRIX) {
            let read = |(name, first): (&str, u32)| {
                let usual = if first == modifier::LOW_AGAIN && !row.has(RowFlags::MIXED) { 7 } else { 0 };
                Some(((self.option_bits(name, usual)? ^ usual) & 7) * first)
            };
            return PACKED_LISTS.into_iter().map(read).sum();
        }
        let (bits, count) = (self.option_bits("op_sel:", 0)?, row.sources().len().min(3));
        (bits == 0 || !row.has_short_form(self.chip) && row.result_count() == 1)
            .then(|| (bits & ((1 << count) - 1) | (bits >> count & 1) << 3) * modifier::SELECT)
    }

    /// Whether the sources fit one literal and, in a vector instruction, the one scalar bus.
    fn has_room(&self, inst: &Inst, row: &Row) -> bool {
        let sources = || {
            row.fields
                .iter()
                .zip(&inst.operands)
                .skip(row.result_count())
                .filter(|(field, _)| !matches!(field, Field::K16 | Field::Label))
        };
        let literals = sources().filter(|&(&field, &operand)| is_literal(self.chip, operand, field)).count();
        let mut on_bus: Vec<_> =
            sources().filter_map(|(_, operand)| operand.reg()).filter(|reg| reg.start() < V0).collect();
        on_bus.sort_by_key(|reg| reg.start());
        on_bus.dedup();
        let at = |index: usize| inst.operands[index];
        match row.id {
            _ if row.format != Format::Vop => literals <= 1,
            I::v_readfirstlane_b32 => is_vgpr(at(1)),
            I::v_readlane_b32 => is_vgpr(at(1)) && !is_vgpr(at(2)) && literals == 0,
            I::v_writelane_b32 => !is_vgpr(at(1)) && !is_vgpr(at(2)) && literals == 0,
            I::v_madmk_f32 | I::v_fmamk_f32 => {
                literals == 1
                    && is_literal(self.chip, at(2), Field::F32)
                    && is_vgpr(at(3))
                    && on_bus.is_empty()
            }
            I::v_madak_f32 | I::v_fmaak_f32 => {
                literals == 1
                    && is_literal(self.chip, at(3), Field::F32)
                    && is_vgpr(at(2))
                    && on_bus.is_empty()
            }
            _ if self.chip.has(LONG_LITERALS) => literals <= 1 && literals + on_bus.len() <= 2,
            _ => literals + on_bus.len() <= 1 && (literals == 0 || row.is_short(self.chip, inst)),
        }
    }

    fn scalar_load(&mut self, inst: &mut Inst, row: &Row) -> Option<()> {
        inst.operands.push(Operand::def(self.register(false, row.fields[0].width())?));
        inst.operands.push(self.register(false, 2)?.into());
        let (scale, end) = (self.chip.model.scalar_offset_unit, 1 << self.chip.model.scalar_offset_bits);
        let offset = match evaluate(self.words.as_slice().first()?) {
            Some(offset) => {
                self.words.next().filter(|_| (0..end).contains(&offset)).map(|_| (scale * offset).into())
            }
            None => self.register(false, 1).map(Operand::from),
        };
        inst.operands.push(offset?);
        Some(())
    }

    fn memory(&mut self, inst: &mut Inst, row: &Row) -> Option<()> {
        let width = row.data_words();
        let data_width = if row.name.contains("cmpswap") { 2 * width } else { width };
        inst.modifiers |= self.policy(row)?;
        let (stores, segment, none) = (row.has(RowFlags::STORE), inst.modifiers & SEGMENT, Operand::Undef);
        let returns = row.has(RowFlags::LOAD) && (!stores || inst.modifiers & policy::RETURNS != 0);
        if row.name.contains("_lds_") {
            return None;
        }
        if segment == 0 {
            let data = self.register(true, data_width)?;
            inst.operands.extend(returns.then_some(Operand::def(data)));
            inst.operands.push(if stores { data.into() } else { none });
            return self.buffer_address(inst);
        }
        if returns {
            inst.operands.push(Operand::def(self.register(true, width)?));
        }
        let has_scalar = segment != FLAT && self.words.as_slice().last() != Some(&"off");
        let address = if segment == SCRATCH && self.is_off() {
            none
        } else {
            self.address(if has_scalar || segment == SCRATCH { 1 } else { 2 })?
        };
        let data = if stores { self.register(true, data_width)?.into() } else { none };
        let scalar = if has_scalar {
            self.register(false, if segment == GLOBAL { 2 } else { 1 })?.into()
        } else {
            (segment == FLAT || self.is_off()).then_some(none)?
        };
        let [base, scalar_offset] = if segment == SCRATCH { [none, scalar] } else { [scalar, none] };
        let offset = self.option("offset:", segment_offsets(self.chip, segment))?;
        inst.operands.extend([data, address, base, scalar_offset, offset.into()]);
        Some(())
    }

    fn buffer_address(&mut self, inst: &mut Inst) -> Option<()> {
        inst.modifiers |= self.flag("idxen", HAS_INDEX)
            | if self.chip.has(processors::GLOBAL) { 0 } else { self.flag("addr64", ADDR64) };
        let parts = u8::from(inst.modifiers & HAS_INDEX != 0) + self.flag("offen", 1) as u8;
        let address = match (inst.modifiers & ADDR64 != 0, parts) {
            (false, 0) => self.is_off().then_some(Operand::Undef)?,
            (false, _) => self.address(parts)?,
            (true, 0) => self.address(2)?,
            (true, _) => return None,
        };
        let (descriptor, text) = (self.register(false, 4)?, self.words.next()?);
        let chip = self.chip;
        let is_held = |each: &Operand| {
            each.reg().is_some() || !is_literal(chip, *each, Field::B32) && !chip.has(SCOPE_FIELD)
        };
        let scalar = self.source(text, Field::B32, false).filter(is_held)?;
        let offset = self.option("offset:", buffer_offsets(self.chip))?;
        inst.operands.extend([address, descriptor.into(), scalar, offset.into()]);
        Some(())
    }

    fn shared_memory(&mut self, inst: &mut Inst, row: &Row, says_rtn: bool) -> Option<()> {
        let (width, twice, is_atomic) =
            (row.data_words(), row.has(RowFlags::TWICE), row.flags.contains(RowFlags::ATOMIC));
        (if is_atomic { says_rtn || !row.name.contains("wrxchg") } else { !says_rtn }).then_some(())?;
        if says_rtn || !row.has(RowFlags::STORE) {
            inst.operands.push(Operand::def(self.register(true, if twice { 2 * width } else { width })?));
        }
        inst.operands.push(self.address(1)?);
        let has_data = row.has(RowFlags::STORE) || row.name.contains("permute");
        for is_present in [has_data, has_data && (twice || row.name.contains("cmpst"))] {
            inst.operands.push(if is_present { self.register(true, width)?.into() } else { Operand::Undef });
        }
        let offset = match twice {
            true => self.option("offset0:", 0..256)? | self.option("offset1:", 0..256)? << 8,
            false => self.option("offset:", 0..1 << 16)?,
        };
        inst.operands.push(offset.into());
        Some(())
    }
}

/// Takes `-x`, `|x|`, `neg(x)` and `abs(x)` off a source. A number keeps its own sign.
fn source_modifiers(text: &str) -> (&str, u32) {
    let call = |text, name: &str| str::strip_prefix(text, name)?.strip_suffix(')');
    let negated =
        text.strip_prefix('-').filter(|rest| !rest.starts_with(|letter: char| letter.is_ascii_digit()));
    let (text, negate) = negated.or(call(text, "neg(")).map_or((text, 0), |inner| (inner, NEGATE));
    let absolute = text.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')).or(call(text, "abs("));
    absolute.map_or((text, negate), |inner| (inner, negate | ABSOLUTE))
}
