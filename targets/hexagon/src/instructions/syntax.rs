//! Reads a row's syntax into operands, and into pieces for the printer.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, OperandKind};

use crate::registers::{PAIR, PREDICATE, WORD};

/// An immediate or a branch target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub signed: bool,
    pub bits: u8,
    pub shift: u8,
    pub extendable: bool,
}

impl Field {
    pub fn range(self) -> (i64, i64) {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(&'static str),
    Register(usize),
    Immediate(usize),
    Target(usize),
    /// `if (`, and `!` if it is negated.
    If,
    /// The predicate, and `.new` if it is.
    Condition(usize),
    /// `:t` or `:nt`
    Hint,
}

#[derive(Clone, Debug, Default)]
pub struct Syntax {
    pub pieces: SmallVec<[Piece; 10]>,
    pub kinds: Vec<OperandKind>,
    /// For each operand that has one.
    pub fields: SmallVec<[Option<Field>; 6]>,
    pub extendable: Option<(usize, Field)>,
    /// The operand that is the predicate of `if (Pv)`.
    pub condition: Option<usize>,
}

/// The length of the register's name at the start of `text`.
fn register_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'R', one, other, ..] if one == other && one.is_ascii_lowercase() => Some(3),
        [b'R' | b'P', letter, ..] if letter.is_ascii_lowercase() => Some(2),
        _ => None,
    }
}

fn number(text: &[u8], at: &mut usize) -> u8 {
    let digits = text[*at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    *at += digits;
    text[*at - digits..*at].iter().fold(0, |value, digit| 10 * value + (digit - b'0'))
}

impl Syntax {
    pub fn parse(whole: &'static str) -> Self {
        let guarded = whole.strip_prefix("if (Pv) ");
        let source = guarded.unwrap_or(whole);
        let text = source.as_bytes();
        let class = |name: &[u8]| match name {
            [b'P', _] => PREDICATE,
            [_, _] => WORD,
            _ => PAIR,
        };
        let mut this = Self::default();
        // The names of the operands so far; a register that is read and written comes twice.
        let mut names = SmallVec::<[&[u8]; 6]>::new();
        for at in 0..text.len() {
            let Some(name) = register_length(&text[at..]).map(|length| &text[at..at + length]) else {
                continue;
            };
            if matches!(name[1], b'd' | b'e' | b'x') && !names.contains(&name) {
                names.push(name);
                this.add(OperandKind::Def(class(name), Constraint::Any), None);
            }
        }
        let (mut at, mut literal) = (0, 0);
        while at < text.len() {
            let start = at;
            let piece = if let Some(length) = register_length(&text[at..]) {
                let name = &text[at..at + length];
                at += length;
                let known = names.iter().position(|each| *each == name);
                if known.is_none()
                    || name[1] == b'x' && names.iter().filter(|each| **each == name).count() == 1
                {
                    if let Some(def) = known {
                        this.kinds[def] = OperandKind::Def(class(name), Constraint::Tied(names.len() as u8));
                    }
                    names.push(name);
                    this.add(OperandKind::Use(class(name)), None);
                }
                Piece::Register(known.unwrap_or(names.len() - 1))
            } else if let [b'#', sign @ (b's' | b'S' | b'u' | b'U'), ..] = text[at..] {
                at += 2;
                let mut field = Field {
                    signed: sign | 32 == b's',
                    bits: number(text, &mut at),
                    shift: 0,
                    extendable: false,
                };
                if matches!(text[at..], [b':', b'0'..=b'9', ..]) {
                    at += 1;
                    field.shift = number(text, &mut at);
                }
                field.extendable = text.get(at) == Some(&b'*');
                at += usize::from(field.extendable);
                let ((min, max), shift) = if field.extendable {
                    ((i32::MIN.into(), u32::MAX.into()), 0)
                } else {
                    (field.range(), field.shift)
                };
                this.extendable = this.extendable.or(field.extendable.then_some((names.len(), field)));
                names.push(b"");
                Piece::Immediate(this.add(OperandKind::Imm { min, max, shift }, Some(field)))
            } else if text[at] == b'@' {
                at += 1;
                let field = Field { signed: true, bits: number(text, &mut at), shift: 2, extendable: false };
                names.push(b"");
                Piece::Target(this.add(OperandKind::Other, Some(field)))
            } else if text[at..].starts_with(b":hint") {
                at += 5;
                Piece::Hint
            } else if text[at..].starts_with(b"if (") {
                at += 4;
                Piece::If
            } else {
                at += 1;
                continue;
            };
            this.pieces.extend((literal < start).then(|| Piece::Text(&source[literal..start])));
            this.pieces.push(piece);
            literal = at;
        }
        this.pieces.extend((literal < at).then(|| Piece::Text(&source[literal..])));
        if guarded.is_some() {
            let condition = this.add(OperandKind::Use(PREDICATE), None);
            this.condition = Some(condition);
            this.pieces.insert_from_slice(0, &[Piece::If, Piece::Condition(condition), Piece::Text(") ")]);
        }
        this
    }

    fn add(&mut self, kind: OperandKind, field: Option<Field>) -> usize {
        self.kinds.push(kind);
        self.fields.push(field);
        self.kinds.len() - 1
    }
}
