//! Reads a row's syntax into operands, and into pieces for the printer. It runs at compile time.

use xllc_backend::machine::{Class, Constraint, InstInfo, OperandKind, OperandKinds, ShortList};

use crate::registers::{
    CLASS_COUNT, CONTROL, CONTROL_PAIR, LOW_WORD, MASK, MODIFIER, PAIR, PREDICATE, VECTOR, VECTOR_PAIR, WORD,
};

/// An immediate or a branch target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub signed: bool,
    pub bits: u8,
    pub shift: u8,
    pub extendable: bool,
}

impl Field {
    /// Whether its operand is a number of bytes that is written as a number of vectors.
    #[inline]
    pub const fn counts_vectors(self) -> bool {
        self.shift == 7
    }

    pub const fn range(self) -> (i64, i64) {
        let count = 1i64 << self.bits;
        let least = if self.signed { -count / 2 } else { 0 };
        (least << self.shift, (least + count - 1) << self.shift)
    }

    #[inline]
    pub fn fits(self, value: i64) -> bool {
        let (least, most) = self.range();
        self.bits > 0 && (least..=most).contains(&value) && value.trailing_zeros() >= self.shift.into()
    }
}

/// The number in most of them is an operand's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// These bytes of the row's syntax.
    Text {
        start: u8,
        end: u8,
    },
    Register(u8),
    Immediate(u8),
    Target(u8),
    /// `if (`, and `!` if it is negated.
    If,
    /// The predicate, and `.new` if it is.
    Condition(u8),
    /// `:t` or `:nt`
    Hint,
}

#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    pub pieces: ShortList<Piece, 16>,
    pub kinds: OperandKinds,
    /// For each operand that has one.
    pub fields: ShortList<Option<Field>, 8>,
    pub extendable: Option<(usize, Field)>,
    /// The operand that is the predicate of `if (Pv)`.
    pub condition: Option<usize>,
    /// The operand that is the offset or the step of a vector access. Its base comes before it.
    pub vector_offset: Option<u8>,
}

/// A register in the syntax, such as `Rs`, `Rdd` or `Pu`.
#[derive(Clone, Copy)]
struct Name {
    class: Class,
    letter: u8,
    length: usize,
}

impl Name {
    const fn at_start_of(text: &[u8]) -> Option<Self> {
        let (class, letter, length) = match *text {
            [b'R', letter @ b'a'..=b'z', again, ..] if again == letter => (PAIR, letter, 3),
            [b'V', letter @ b'a'..=b'z', again, ..] if again == letter => (VECTOR_PAIR, letter, 3),
            [b'C', letter @ b'a'..=b'z', again, ..] if again == letter => (CONTROL_PAIR, letter, 3),
            [b'R', b'l', ..] => (LOW_WORD, b'l', 2),
            [b'V', letter @ b'a'..=b'z', ..] => (VECTOR, letter, 2),
            [b'Q', letter @ b'a'..=b'z', ..] => (MASK, letter, 2),
            [b'C', letter @ b'a'..=b'z', ..] => (CONTROL, letter, 2),
            [b'M', letter @ b'a'..=b'z', ..] => (MODIFIER, letter, 2),
            [b'R', letter @ b'a'..=b'z', ..] => (WORD, letter, 2),
            [b'P', letter @ b'a'..=b'z', ..] => (PREDICATE, letter, 2),
            _ => return None,
        };
        Some(Self { class, letter, length })
    }

    /// Its place in a table of all names.
    const fn index(self) -> usize {
        26 * self.class.0 as usize + (self.letter - b'a') as usize
    }
}

struct Parser {
    text: &'static [u8],
    at: usize,
    syntax: Syntax,
    /// The first operand that has each name.
    operands: [Option<u8>; CLASS_COUNT * 26],
}

impl Syntax {
    pub const fn parse(text: &'static str) -> Self {
        const GUARD: &str = "if (Pv) ";
        let syntax = Self {
            pieces: ShortList::empty(Piece::If),
            kinds: InstInfo::PLAIN.operands,
            fields: ShortList::empty(None),
            extendable: None,
            condition: None,
            vector_offset: None,
        };
        let mut parser = Parser { text: text.as_bytes(), at: 0, syntax, operands: [None; _] };
        parser.add_results();
        let is_guarded = matches!(parser.text, [b'i', b'f', b' ', b'(', b'P', b'v', ..]);
        if is_guarded {
            let closing = Piece::Text { start: GUARD.len() as u8 - 2, end: GUARD.len() as u8 };
            parser.syntax.pieces = parser.syntax.pieces.with(&[Piece::If, Piece::Condition(0), closing]);
            parser.at = GUARD.len();
        }
        parser.add_pieces();
        if is_guarded {
            let condition = parser.add(OperandKind::Use(PREDICATE), None);
            parser.syntax.condition = Some(condition as usize);
            parser.syntax.pieces.as_mut_slice()[1] = Piece::Condition(condition);
        }
        parser.syntax
    }
}

impl Parser {
    const fn rest(&self) -> &'static [u8] {
        self.text.split_at(self.at).1
    }

    const fn add(&mut self, kind: OperandKind, field: Option<Field>) -> u8 {
        self.syntax.kinds.push(kind);
        self.syntax.fields.push(field);
        self.syntax.kinds.as_slice().len() as u8 - 1
    }

    const fn add_results(&mut self) {
        let mut rest = self.text;
        while let [_, later @ ..] = rest {
            if let [b'A'..=b'Z', b'd' | b'e' | b'x', ..] = rest
                && let Some(name) = Name::at_start_of(rest)
                && self.operands[name.index()].is_none()
            {
                self.operands[name.index()] =
                    Some(self.add(OperandKind::Def(name.class, Constraint::Any), None));
            }
            rest = later;
        }
    }

    const fn add_pieces(&mut self) {
        let mut literal = self.at;
        while self.at < self.text.len() {
            let start = self.at;
            let Some(piece) = self.piece() else {
                self.at += 1;
                continue;
            };
            self.add_text(literal, start);
            self.syntax.pieces.push(piece);
            literal = self.at;
        }
        self.add_text(literal, self.at);
    }

    const fn add_text(&mut self, start: usize, end: usize) {
        if start < end {
            self.syntax.pieces.push(Piece::Text { start: start as u8, end: end as u8 });
        }
    }

    /// Takes the piece that starts here, unless that is plain text.
    const fn piece(&mut self) -> Option<Piece> {
        Some(match self.rest() {
            [b'R' | b'P' | b'V' | b'Q' | b'C' | b'M', b'a'..=b'z', ..] => Piece::Register(self.register()),
            [b'#', sign @ (b's' | b'S' | b'u' | b'U'), ..] => {
                self.at += 2;
                Piece::Immediate(self.immediate(matches!(sign, b's' | b'S')))
            }
            [b'@', ..] => {
                self.at += 1;
                let field = Field { signed: true, bits: self.number(), shift: 2, extendable: false };
                Piece::Target(self.add(OperandKind::Other, Some(field)))
            }
            [b':', b'h', b'i', b'n', b't', ..] => {
                self.at += 5;
                Piece::Hint
            }
            // A vector predicate's sense is part of the row.
            [b'i', b'f', b' ', b'(', b'Q' | b'!', ..] => return None,
            [b'i', b'f', b' ', b'(', ..] => {
                self.at += 4;
                Piece::If
            }
            _ => return None,
        })
    }

    const fn register(&mut self) -> u8 {
        let name = Name::at_start_of(self.rest()).expect("a register");
        self.at += name.length;
        let Some(known) = self.operands[name.index()] else {
            let new = self.add(OperandKind::Use(name.class), None);
            self.operands[name.index()] = Some(new);
            return new;
        };
        // A register that is read and written is two operands.
        let is_untied =
            matches!(self.syntax.kinds.as_slice()[known as usize], OperandKind::Def(_, Constraint::Any));
        if name.letter == b'x' && is_untied {
            let read = self.add(OperandKind::Use(name.class), None);
            self.syntax.kinds.as_mut_slice()[known as usize] =
                OperandKind::Def(name.class, Constraint::Tied(read as u16));
        }
        known
    }

    const fn immediate(&mut self, signed: bool) -> u8 {
        let mut field = Field { signed, bits: self.number(), shift: 0, extendable: false };
        if let [b':', b'0'..=b'9', ..] = self.rest() {
            self.at += 1;
            field.shift = self.number();
        }
        if field.counts_vectors() {
            self.syntax.vector_offset = Some(self.syntax.kinds.as_slice().len() as u8);
        }
        let [b'*', ..] = self.rest() else {
            let (min, max) = field.range();
            return self
                .add(OperandKind::Imm { min: min as i32, max: max as u32, shift: field.shift }, Some(field));
        };
        self.at += 1;
        field.extendable = true;
        let index = self.add(OperandKind::Imm { min: i32::MIN, max: u32::MAX, shift: 0 }, Some(field));
        if self.syntax.extendable.is_none() {
            self.syntax.extendable = Some((index as usize, field));
        }
        index
    }

    const fn number(&mut self) -> u8 {
        let mut value = 0;
        while let [digit @ b'0'..=b'9', ..] = self.rest() {
            value = 10 * value + (*digit - b'0');
            self.at += 1;
        }
        value
    }
}
