//! A row of the table, as it is parsed at compile time. It holds no pointer.

use bitflags::bitflags;
use xllc_backend::machine::{Class, ShortList};
use xllc_backend::subtarget::Features;

use super::Encoding;
use super::table::Spelling;
use crate::processors::{AVX, AVX2, SSE2};
use crate::registers::{GPR, XMM, YMM};

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u32 {
        /// It also has the size of one byte, whose opcode is one less.
        const BYTE = 1;
        /// It has only the sizes of four and eight bytes.
        const LONGS = 1 << 1;
        const NO_QUAD = 1 << 2;
        /// Between registers, assemblers prefer the opcode two less, whose fields are the other way round.
        const MIRRORED = 1 << 3;
        /// Always has the bit `W`.
        const WIDE = 1 << 4;
        /// Has no form on memory.
        const REGISTER = 1 << 5;
        /// Has no form on a register.
        const MEMORY = 1 << 6;
        /// Even its legacy form takes 16 bytes of memory at any address.
        const UNALIGNED = 1 << 7;
        /// Has a legacy form and a VEX form.
        const TWIN = 1 << 8;
        /// Has no VEX form, though it works on vectors.
        const LEGACY = 1 << 9;
        /// Has only a VEX form.
        const VEX = 1 << 10;
        /// Has only the length of 256 bits.
        const LONG = 1 << 11;
        /// Has both lengths.
        const SCALES = 1 << 12;
        /// Each of its registers is its result, whose old value does not matter.
        const SAME = 1 << 13;
        /// Its two inputs may change places; those of `cmov` if its condition is negated.
        const COMMUTES = 1 << 14;
        /// Writes the flags.
        const SETS = 1 << 15;
        /// Reads the flags.
        const TESTS = 1 << 16;
        const CHEAP = 1 << 17;
        const EFFECTS = 1 << 18;
        const BRANCH = 1 << 19;
        const INDIRECT = 1 << 20;
        const CALL = 1 << 21;
        const RETURN = 1 << 22;
    }
}

/// A role and a width, as the table spells them; zeros where a row has no such operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub role: u8,
    pub width: u8,
}

impl Field {
    const ABSENT: Field = Field { role: 0, width: 0 };

    #[inline]
    pub const fn is_vector(self) -> bool {
        matches!(self.width, b'x' | b'h' | b'y' | b'1' | b'2' | b'4' | b'8' | b'S' | b'H' | b'Q' | b'E')
    }

    #[inline]
    pub const fn is_long(self, encoding: Encoding) -> bool {
        self.width == b'y' || self.width == b'x' && matches!(encoding, Encoding::Long)
    }

    #[inline]
    pub const fn class(self, encoding: Encoding) -> Class {
        match (self.is_vector(), self.is_long(encoding)) {
            (false, _) => GPR,
            (true, false) => XMM,
            (true, true) => YMM,
        }
    }
}

/// What follows the stem of a mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The row's suffix, which may be empty.
    Fixed,
    Size,
    Condition,
    Precision,
    Length,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub needs: Features,
    pub properties: Properties,
    pub stem: ShortList<u8, 22>,
    pub suffix: ShortList<u8, 2>,
    pub ending: Ending,
    /// In the order of the syntax.
    pub syntax: ShortList<Field, 3>,
    pub register: Field,
    pub place: Field,
    /// The register that VEX or the immediate holds, unless that comes of a `u` or an `M`.
    pub other: Field,
    /// An immediate or a branch's target.
    pub immediate: Field,
    /// The prefix that selects the instruction, or 0.
    pub prefix: u8,
    pub code: [u8; 3],
    pub code_length: u8,
    pub digit: u8,
    pub adds_register: bool,
    pub is_sized: bool,
}

const fn hex(digit: u8) -> u8 {
    if digit >= b'A' { digit - b'A' + 10 } else { digit - b'0' }
}

impl Row {
    pub(super) const fn parse(spelling: &Spelling) -> Row {
        let mut row = Row {
            needs: spelling.needs,
            properties: spelling.properties,
            stem: ShortList::empty(0),
            suffix: ShortList::empty(0),
            ending: Ending::Fixed,
            syntax: ShortList::empty(Field::ABSENT),
            register: Field::ABSENT,
            place: Field::ABSENT,
            other: Field::ABSENT,
            immediate: Field::ABSENT,
            prefix: 0,
            code: [0; 3],
            code_length: 0,
            digit: 0,
            adds_register: false,
            is_sized: false,
        };
        row.read_mnemonic(spelling.mnemonic.as_bytes());
        row.read_encoding(spelling.encoding.as_bytes());
        row.read_operands(spelling.operands.as_bytes());
        row
    }

    const fn add(&mut self, properties: Properties) {
        self.properties = self.properties.union(properties);
    }

    const fn read_mnemonic(&mut self, mut text: &[u8]) {
        while let [letter, rest @ ..] = text {
            match *letter {
                b'*' => (self.ending, self.is_sized) = (Ending::Size, true),
                b'%' => (self.ending, self.is_sized) = (Ending::Precision, true),
                b'?' => self.ending = Ending::Condition,
                b'#' => self.ending = Ending::Length,
                b'|' => return self.suffix = self.suffix.with(rest),
                letter => self.stem.push(letter),
            }
            text = rest;
        }
    }

    const fn read_encoding(&mut self, mut text: &[u8]) {
        if let [b'V', b' ', rest @ ..] = text {
            self.add(Properties::VEX.union(Properties::LONGS));
            text = rest;
        }
        let mut at = 0;
        while at < text.len() {
            match text[at] {
                b'+' => self.adds_register = true,
                b'/' => self.digit = hex(text[at + 1]),
                high => match hex(high) << 4 | hex(text[at + 1]) {
                    byte @ (0x66 | 0x67 | 0x9b | 0xf2 | 0xf3) if at == 0 => self.prefix = byte,
                    byte => {
                        self.code[self.code_length as usize] = byte;
                        self.code_length += 1;
                    }
                },
            }
            at += 3;
        }
    }

    const fn read_operands(&mut self, text: &[u8]) {
        let mut at = 0;
        while at < text.len() {
            let field = Field { role: text[at], width: text[at + 1] };
            match field.role {
                b's' | b'd' | b'u' | b'a' => self.register = field,
                b'v' | b'e' | b'k' => self.other = field,
                b'i' | b't' => self.immediate = field,
                b'f' => {}
                _ => self.place = field,
            }
            if field.is_vector() {
                self.needs = self.needs.with(SSE2);
                self.add(Properties::LONGS);
                if !self.has(Properties::LEGACY.union(Properties::VEX)) {
                    self.add(Properties::TWIN);
                }
            }
            match field.width {
                b'v' => self.is_sized = true,
                b'x' => self.add(Properties::SCALES),
                b'y' => self.add(Properties::LONG),
                _ => {}
            }
            self.syntax.push(field);
            at += 3;
        }
    }

    #[inline]
    pub const fn has(&self, properties: Properties) -> bool {
        self.properties.intersects(properties)
    }

    /// The first of its encodings. It has each up to [`Self::last_encoding`].
    #[inline]
    pub const fn first_encoding(&self) -> Encoding {
        match (self.has(Properties::LONG), self.has(Properties::VEX)) {
            (true, _) => Encoding::Long,
            (false, true) => Encoding::Short,
            (false, false) => Encoding::Legacy,
        }
    }

    pub const fn last_encoding(&self) -> Encoding {
        match self.has(Properties::SCALES) {
            true => Encoding::Long,
            false if self.has(Properties::TWIN) => Encoding::Short,
            false => self.first_encoding(),
        }
    }

    pub const fn needs_in(&self, encoding: Encoding) -> Features {
        let is_on_integers = match self.stem.as_slice() {
            b"ptest" | b"pclmulqdq" => false,
            [b'p', ..] | [b'v', b'p', b'b', ..] | b"mpsadbw" => true,
            _ => false,
        };
        let is_bmi = self.has(Properties::VEX) && matches!(self.ending, Ending::Size);
        match encoding {
            _ if is_bmi => self.needs,
            Encoding::Legacy => self.needs,
            Encoding::Long if is_on_integers => self.needs.with(AVX2),
            _ => self.needs.with(AVX),
        }
    }

    /// The field whose register is the instruction's result.
    #[inline]
    pub const fn result(&self, on_memory: bool) -> Option<Field> {
        match (self.register.role, self.other.role, self.place.role) {
            (b'd' | b'u' | b'a', ..) => Some(self.register),
            (_, b'e', _) => Some(self.other),
            (.., b'W' | b'M') if !on_memory => Some(self.place),
            _ => None,
        }
    }

    #[inline]
    pub const fn reads_register(&self) -> bool {
        matches!(self.register.role, b's' | b'u' | b'a') && !self.has(Properties::SAME)
    }

    #[inline]
    pub const fn reads_other(&self) -> bool {
        matches!(self.other.role, b'v' | b'k')
    }

    /// Whether the register or the memory that stands in the place's field is an input.
    #[inline]
    pub const fn reads_place(&self) -> bool {
        matches!(self.place.role, b'R' | b'M' | b'J' | b'G') && !self.has(Properties::SAME)
    }
}
