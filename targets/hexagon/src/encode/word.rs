//! One instruction's word, from its row's pattern.
//!
//! A pattern has a character for each bit, highest first: `a` for the bits of operand 0, `b` for operand 1 and
//! so on, `P` for the parse bits, `N`, `W` and `T` for a negated predicate, a new one, and a likely branch, and `K`, `X`
//! and `V` for a vector's `.cur`, `.tmp` and `.new`. `A` is the inverse of `N`.

use xllc_backend::machine::{Inst, Operand};
use xllc_backend::table_of;
use xllc_ir::Block;

use crate::instructions::{Hex, Kind, Modifiers, is_extended};
use crate::packet::new_value_operand;
use crate::registers::file_and_number;

/// A pattern, as a mask for each character.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub ones: u32,
    pub operands: [u32; 7],
    modifiers: [u32; MODIFIERS.len()],
}

/// What `N`, `W`, `T`, `K`, `X` and `V` stand for.
const MODIFIERS: [u32; 6] = [
    Modifiers::NEGATED,
    Modifiers::NEW_PREDICATE,
    Modifiers::LIKELY,
    Modifiers::CURRENT,
    Modifiers::TEMPORARY,
    Modifiers::NEW_VALUE,
];

static PATTERNS: [Pattern; Hex::COUNT] =
    table_of!(Hex::COUNT, |row| Pattern::parse(Hex::ALL[row].encoding()));

impl Pattern {
    pub const fn parse(text: &str) -> Self {
        let mut pattern = Self { ones: 0, operands: [0; _], modifiers: [0; _] };
        let (mut rest, mut bit) = (text.as_bytes(), 1u64);
        while let [higher @ .., letter] = rest {
            match *letter {
                b'1' => pattern.ones |= bit as u32,
                b'a'..=b'g' => pattern.operands[(*letter - b'a') as usize] |= bit as u32,
                b'N' => pattern.modifiers[0] |= bit as u32,
                b'A' => {
                    pattern.ones |= bit as u32;
                    pattern.modifiers[0] |= bit as u32;
                }
                b'W' => pattern.modifiers[1] |= bit as u32,
                b'T' => pattern.modifiers[2] |= bit as u32,
                b'K' => pattern.modifiers[3] |= bit as u32,
                b'X' => pattern.modifiers[4] |= bit as u32,
                b'V' => pattern.modifiers[5] |= bit as u32,
                _ => {}
            }
            (rest, bit) = (higher, bit << 1);
        }
        pattern
    }
}

/// Spreads the low bits of `value` over the set bits of `mask`.
pub fn deposit(mut value: u32, mut mask: u32) -> u32 {
    let mut word = 0;
    while mask != 0 {
        word |= (value & 1) << mask.trailing_zeros();
        (value, mask) = (value >> 1, mask & (mask - 1));
    }
    word
}

/// The extender, if there is one, and the word. `new_value` is the field for an operand made in the same packet.
pub fn encode(inst: &Inst, new_value: u32, distance: impl Fn(Block) -> i64) -> Option<(Option<u32>, u32)> {
    const EXTENDER_BITS: u32 = 0x0fff_3fff;
    const STORE_TYPE: u32 = 0b111 << 21;
    let hex = Hex::of(inst).filter(|hex| !matches!(hex.row().kind, Kind::Pseudo | Kind::EndLoop))?;
    let (pattern, syntax) = (&PATTERNS[hex as usize], hex.syntax());
    let (mut word, mut extender) = (pattern.ones, None);
    for (modifier, mask) in MODIFIERS.into_iter().zip(pattern.modifiers) {
        word ^= if inst.modifiers & modifier != 0 { mask } else { 0 };
    }
    for (index, (&operand, field)) in inst.operands.iter().zip(&syntax.fields).enumerate() {
        let bits = match (operand.reg(), field) {
            (Some(_), _) if new_value_operand(inst) == Some(index) && hex.row().kind == Kind::Store => {
                // All new-value stores have one type, and the size moves in beside the distance.
                let size = ["memb", "memh", "memw"]
                    .iter()
                    .position(|name| hex.row().syntax().contains(name))? as u32;
                word = word & !STORE_TYPE | deposit(0b101, STORE_TYPE);
                size << 3 | new_value
            }
            (Some(_), _) if new_value_operand(inst) == Some(index) => new_value,
            // A row may name one predicate or vector up to three times.
            (Some(reg), _) => match file_and_number(reg) {
                (b'p' | b'q', number) => u32::from(number) * 0b01_01_01,
                (b'v', number) => u32::from(number) * 0b00001_00001_00001,
                (_, number) => number.into(),
            },
            (None, field) => {
                let (field, value) = (
                    (*field)?,
                    if let Operand::Block(block) = operand { Some(distance(block)) } else { operand.imm() },
                );
                let is_target = matches!(operand, Operand::Block(_) | Operand::Symbol { .. });
                if is_extended(inst) && (field.extendable || is_target) {
                    extender = Some(deposit(value.unwrap_or(0) as u32 >> 6, EXTENDER_BITS));
                    value.unwrap_or(0) as u32 & 63
                } else {
                    value
                        .is_none_or(|value| field.fits(value))
                        .then_some((value.unwrap_or(0) >> field.shift) as u32)?
                }
            }
        };
        word |= deposit(bits, pattern.operands[index]);
    }
    Some((extender, word))
}
