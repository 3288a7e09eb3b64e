//! Reads inline and module-level assembly against the instruction table, for an object file.

mod fields;
mod spellings;
mod unwinding;

use std::cell::RefCell;

use xllc_backend::machine::{Inst, Operand};
use xllc_mc::SymbolKind;
use xllc_mc::assembler::{Code, Conventions, Dialect, Place, evaluate, split_operands};

use crate::emit::enter_set;
use crate::encode::{Site, encode};
use crate::instructions::{Arm, ArmInst, Condition, InstructionSet};
use crate::registers::{dwarf_number, named};
use fields::Reader;
use spellings::{Spelling, spellings};

// The bits of the mode. The lowest eight are what is left of an `it`, as the processor keeps it.
const CONDITIONS: u32 = 0xff;
const IS_OTHER_SET: u32 = 1 << 8;
const NAMES_FUNCTION: u32 = 1 << 9;

pub struct UnifiedSyntax {
    first_set: InstructionSet,
    /// How far past a multiple of 4 the text starts.
    start: u64,
    open_entry: RefCell<Option<unwinding::Entry>>,
}

impl UnifiedSyntax {
    pub fn starting_in(first_set: InstructionSet) -> Self {
        Self { first_set, start: 0, open_entry: RefCell::default() }
    }

    pub fn at(self, start: u64) -> Self {
        Self { start, ..self }
    }

    fn set(&self, mode: u32) -> InstructionSet {
        InstructionSet::of(self.first_set.is_thumb() != (mode & IS_OTHER_SET != 0))
    }

    fn switch_to(&self, set: InstructionSet, place: &mut Place) {
        *place.mode = *place.mode & !IS_OTHER_SET | if set == self.first_set { 0 } else { IS_OTHER_SET };
        enter_set(place.out, set);
    }

    fn instruction(&self, word: &str, operands: &[&str], code: &mut Code) -> Option<()> {
        let set = self.set(code.mode);
        if let Some(bits) = it_bits(word, operands) {
            // In A32 the instructions have their own conditions, and this makes nothing.
            if set.is_thumb() {
                (code.mode & CONDITIONS == 0).then_some(())?;
                code.mode |= u32::from(bits);
                code.bytes.extend([bits, 0xbf]);
            }
            return Some(());
        }
        let offset = code.misalignment(2).or(code.offset_in_text().map(|offset| (self.start + offset) % 4));
        let misalignment = if set.is_thumb() { offset.map(|each| each as i64) } else { Some(0) };
        let from_pc = |label: &str| {
            let value = code.expression(label)?;
            Some(code.distance(&value.plus?.to_string())? + value.offset - set.pc_ahead() + misalignment?)
        };
        spellings(set, word, operands, &from_pc).into_iter().find_map(|steps| {
            code.clear();
            steps.iter().try_for_each(|step| append(set, misalignment, step, code))
        })?;
        if code.mode & CONDITIONS != 0 {
            let left = if code.mode & 7 == 0 { 0 } else { code.mode & 0xe0 | code.mode << 1 & 0x1f };
            code.mode = code.mode & !CONDITIONS | left;
        }
        Some(())
    }
}

/// The operand of `it`, `ite`, `itte` and so on.
fn it_bits(word: &str, operands: &[&str]) -> Option<u8> {
    let (later, &[first]) = (word.strip_prefix("it").filter(|later| later.len() < 4)?, operands) else {
        return None;
    };
    let first = Condition::named(&first.to_ascii_lowercase())?.0;
    let lowest_bits =
        later.bytes().map(|letter| Some(first & 1 ^ b"te".iter().position(|&each| each == letter)? as u8));
    let bits = lowest_bits.into_iter().try_fold(first, |bits, bit| Some(bits << 1 | bit?))?;
    Some((bits << 1 | 1) << (3 - later.len()))
}

/// Encodes by the first row that fits.
fn append(
    set: InstructionSet,
    misalignment: Option<i64>,
    spelling: &Spelling,
    code: &mut Code,
) -> Option<()> {
    let operands: Vec<&str> = spelling.operands.iter().map(String::as_str).collect();
    let in_block = (code.mode & CONDITIONS != 0).then_some(Condition(code.mode as u8 >> 4));
    Arm::ALL.iter().filter(|arm| arm.row().mnemonic == spelling.mnemonic).find_map(|&arm| {
        let mut reader = Reader { set, rest: &operands, symbol: "", code };
        let mut inst: Inst = reader.instruction(arm, &spelling.ending, &spelling.suffix)?;
        let symbol = reader.symbol;
        if let Some(condition) = in_block {
            (condition == inst.condition() || arm == Arm::Bkpt).then(|| inst.set_in_block())?;
        }
        let is_branch = spelling.mnemonic == "b";
        if set.is_thumb() && (spelling.is_wide || is_branch && code.is_long) {
            inst.set_wide();
        }
        let distance = |operand: Operand| match operand {
            Operand::Symbol { offset, .. } => Some(code.distance(symbol)? + i64::from(offset)),
            _ => None,
        };
        // Until the labels have places, a branch goes somewhere that all forms reach.
        let assumed =
            |operand: Operand| distance(operand).map(|bytes| if code.knows_labels() { bytes } else { 8 });
        let encoded = encode(&inst, Site { set, misalignment, distance: &assumed })?;
        code.is_long |= is_branch && encoded.size == 4;
        if let Some((kind, Operand::Symbol { offset, .. }, addend)) = encoded.relocation {
            code.relocation(code.bytes.len() as u32, kind, symbol, i64::from(offset) + addend);
        }
        code.bytes.extend(&encoded.word.to_le_bytes()[..encoded.size]);
        Some(())
    })
}

impl Dialect for UnifiedSyntax {
    fn conventions(&self) -> Conventions {
        Conventions { comments: &["@", "//"], word_bytes: 4, aligns_by_power: true }
    }

    fn dwarf_register(&self, name: &str) -> Option<u16> {
        dwarf_number(named(&name.to_ascii_lowercase())?)
    }

    fn assigns_with_equals(&self) -> bool {
        true
    }

    fn directive(&self, word: &str, operands: &[&str], mut place: Place) -> Option<bool> {
        match (word, operands) {
            (".arm", []) | (".code", ["32"]) => self.switch_to(InstructionSet::A32, &mut place),
            (".thumb" | ".force_thumb", []) | (".code", ["16"]) => {
                self.switch_to(InstructionSet::Thumb, &mut place)
            }
            (".thumb_func", []) => {
                self.switch_to(InstructionSet::Thumb, &mut place);
                *place.mode |= NAMES_FUNCTION;
            }
            // No literal waits for a pool, since `ldr r0, =value` is made by moves.
            (".syntax", ["unified"])
            | (".fpu" | ".arch" | ".arch_extension" | ".cpu" | ".object_arch", [_])
            | (".eabi_attribute", [_, _])
            | (".ltorg" | ".pool", []) => {}
            _ => return unwinding::directive(&mut self.open_entry.borrow_mut(), word, operands, place),
        }
        Some(true)
    }

    fn labelled(&self, name: &str, place: Place) {
        if *place.mode & NAMES_FUNCTION != 0 {
            place.out.set_kind(name.as_bytes(), SymbolKind::Function);
            *place.mode &= !NAMES_FUNCTION;
        }
        if self.set(*place.mode).is_thumb() {
            place.out.make_odd(name.as_bytes());
        }
    }

    fn encode(&self, statement: &str, code: &mut Code) -> Option<()> {
        let (word, rest) = statement.split_at(
            statement.find(|each: char| each.is_whitespace() || each == '{').unwrap_or(statement.len()),
        );
        let (word, operands) = (word.to_ascii_lowercase(), split_operands(rest.trim()));
        let Some(width) = word.strip_prefix(".inst") else { return self.instruction(&word, &operands, code) };
        for operand in operands {
            let bits = u32::try_from(evaluate(operand)?).ok()?;
            match (width, self.set(code.mode).is_thumb(), u16::try_from(bits)) {
                ("", false, _) => code.bytes.extend(bits.to_le_bytes()),
                ("" | ".n", true, Ok(half)) => code.bytes.extend(half.to_le_bytes()),
                ("" | ".w", true, _) => code.bytes.extend(bits.rotate_left(16).to_le_bytes()),
                _ => return None,
            }
        }
        Some(())
    }
}
