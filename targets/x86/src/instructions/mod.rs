//! The instruction set. Each row of the table gives three opcodes: on a register, on memory, and on memory
//! that never changes. An instruction's size, condition and scale are among its modifiers.

pub mod families;
mod form;
mod table;
#[cfg(test)]
mod tests;

use bitflags::bitflags;
use xllc_backend::machine::{
    Class, Constraint, Inst, InstInfo, Isa, Opcode, OperandKind, OperandKinds, Traits, Unit,
};
use xllc_backend::subtarget::Features;
use xllc_backend::{instruction_table, table_of};
use xllc_ir::CustomOp;

use crate::processors::SSE2;
use crate::registers::{BANKS, CLASSES, FLAGS, GPR, XMM};
pub use form::{Address, Condition, Form, Modifiers, Place, Relocation, Size};
pub use table::X;

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        /// It also has sizes of one and two bytes; the opcode of the first is one less.
        const BYTE = 1;
        /// Between registers, assemblers prefer the opcode two less, whose fields are the other way round.
        const MIRRORED = 1 << 1;
        /// Always has `REX.W`.
        const WIDE = 1 << 2;
        /// Has no form on memory.
        const REGISTER = 1 << 3;
        /// Has no form on a register.
        const MEMORY = 1 << 4;
        /// Its memory operand must be aligned to 16 bytes.
        const ALIGNED = 1 << 5;
        /// Writes the flags.
        const SETS = 1 << 6;
        /// Reads the flags.
        const TESTS = 1 << 7;
        const CHEAP = 1 << 8;
        const EFFECTS = 1 << 9;
        const BRANCH = 1 << 10;
        const INDIRECT = 1 << 11;
        const CALL = 1 << 12;
        const RETURN = 1 << 13;
    }
}

impl Properties {
    const NONE: Properties = Properties::empty();
}

struct Spelling {
    name: &'static str,
    mnemonic: &'static str,
    operands: &'static str,
    encoding: &'static str,
    properties: Properties,
    needs: Features,
}

/// A role and a width, as the table spells them; zeros where a row has no such operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub role: u8,
    pub width: u8,
}

impl Field {
    const ABSENT: Field = Field { role: 0, width: 0 };

    pub const fn class(self) -> Class {
        if self.width == b'x' { XMM } else { GPR }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub mnemonic: &'static str,
    pub properties: Properties,
    pub needs: Features,
    /// In the order of the syntax.
    pub syntax: [Field; 3],
    pub register: Field,
    pub place: Field,
    /// An immediate or a branch's target.
    pub immediate: Field,
    /// The prefix that selects the instruction, or 0.
    pub prefix: u8,
    pub code: [u8; 3],
    pub code_length: usize,
    pub digit: u8,
    pub adds_register: bool,
    pub is_sized: bool,
}

const fn hex(digit: u8) -> u8 {
    if digit >= b'A' { digit - b'A' + 10 } else { digit - b'0' }
}

impl Row {
    const fn parse(spelling: &Spelling) -> Row {
        let mut row = Row {
            mnemonic: spelling.mnemonic,
            properties: spelling.properties,
            needs: spelling.needs,
            syntax: [Field::ABSENT; 3],
            register: Field::ABSENT,
            place: Field::ABSENT,
            immediate: Field::ABSENT,
            prefix: 0,
            code: [0; 3],
            code_length: 0,
            digit: 0,
            adds_register: false,
            is_sized: false,
        };
        let (text, mut at) = (spelling.operands.as_bytes(), 0);
        while at < text.len() {
            let field = Field { role: text[at], width: text[at + 1] };
            match field.role {
                b's' | b'd' | b'u' => row.register = field,
                b'i' | b't' => row.immediate = field,
                b'c' => {}
                _ => row.place = field,
            }
            if field.width == b'x' {
                row.needs = row.needs.with(SSE2);
            }
            row.is_sized |= field.width == b'v';
            row.syntax[at / 3] = field;
            at += 3;
        }
        let (text, mut at) = (spelling.encoding.as_bytes(), 0);
        while at < text.len() {
            match text[at] {
                b'+' => row.adds_register = true,
                b'/' => row.digit = hex(text[at + 1]),
                high => match hex(high) << 4 | hex(text[at + 1]) {
                    byte @ (0x66 | 0xf2 | 0xf3) if at == 0 => row.prefix = byte,
                    byte => {
                        row.code[row.code_length] = byte;
                        row.code_length += 1;
                    }
                },
            }
            at += 3;
        }
        row
    }

    #[inline]
    pub const fn has(&self, properties: Properties) -> bool {
        self.properties.intersects(properties)
    }

    /// The field whose register is the instruction's result.
    #[inline]
    pub const fn result(&self, on_memory: bool) -> Option<Field> {
        match (self.register.role, self.place.role) {
            (b'd' | b'u', _) => Some(self.register),
            (_, b'W' | b'M') if !on_memory => Some(self.place),
            _ => None,
        }
    }

    #[inline]
    pub const fn reads_register(&self) -> bool {
        matches!(self.register.role, b's' | b'u')
    }

    /// Whether the register that stands in the place's field is an input.
    #[inline]
    const fn reads_place(&self) -> bool {
        matches!(self.place.role, b'R' | b'M' | b'J')
    }

    #[inline]
    const fn result_constraint(&self) -> Constraint {
        match (self.register.role, self.place.role) {
            (b'u', _) => Constraint::Tied(1),
            (_, b'M') => {
                Constraint::Tied(1 + self.reads_register() as u16 + (self.immediate.role != 0) as u16)
            }
            _ => Constraint::Any,
        }
    }

    const fn traits(&self, variant: Variant) -> Traits {
        let is_written = matches!(self.place.role, b'W' | b'M');
        let is_repeatable = self.register.role == b'd' && !self.has(Properties::SETS);
        let mut traits = match variant {
            Variant::Memory if self.reads_place() => Traits::LOAD,
            Variant::Constant if is_repeatable => Traits::REMATERIALIZE,
            _ => Traits::empty(),
        };
        if is_written && variant.is_on_memory() {
            traits = traits.union(Traits::STORE);
        }
        let mut index = 0;
        while index < TRAITS.len() {
            if self.has(TRAITS[index].0) {
                traits = traits.union(TRAITS[index].1);
            }
            index += 1;
        }
        traits
    }

    const fn operand_kinds(&self, on_memory: bool) -> OperandKinds {
        const SIGNED_WORD: OperandKind = OperandKind::Imm { min: i32::MIN, max: i32::MAX as u32, shift: 0 };
        let mut kinds = InstInfo::PLAIN.operands;
        if let Some(field) = self.result(on_memory) {
            kinds.push(OperandKind::Def(field.class(), self.result_constraint()));
        }
        if self.reads_register() {
            kinds.push(OperandKind::Use(self.register.class()));
        }
        match self.immediate.width {
            0 => {}
            b'b' => kinds.push(OperandKind::Imm { min: 0, max: 255, shift: 0 }),
            b's' | b'z' => kinds.push(SIGNED_WORD),
            _ => kinds.push(OperandKind::Other),
        }
        if on_memory {
            kinds = kinds.with(&[OperandKind::Other, SIGNED_WORD]);
        } else if self.reads_place() {
            kinds.push(OperandKind::Use(self.place.class()));
        }
        kinds
    }

    const fn flags_if(&self, property: Properties) -> &'static [Unit] {
        if self.has(property) { &[FLAGS] } else { &[] }
    }

    const fn info(&self, variant: Variant) -> InstInfo {
        let operands = self.operand_kinds(variant.is_on_memory());
        InstInfo { traits: self.traits(variant), operands, needs: self.needs, ..InstInfo::PLAIN }
            .with_implicit(self.flags_if(Properties::TESTS), self.flags_if(Properties::SETS))
    }
}

const TRAITS: [(Properties, Traits); 6] = [
    (Properties::CHEAP, Traits::REMATERIALIZE),
    (Properties::EFFECTS, Traits::SIDE_EFFECTS),
    (Properties::BRANCH, Traits::TERMINATOR.union(Traits::CONDITIONAL)),
    (Properties::INDIRECT, Traits::TERMINATOR.union(Traits::INDIRECT)),
    (Properties::CALL, Traits::CALL),
    (Properties::RETURN, Traits::TERMINATOR.union(Traits::RETURN)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variant {
    Register,
    Memory,
    Constant,
}

impl Variant {
    const fn is_on_memory(self) -> bool {
        !matches!(self, Self::Register)
    }
}

const VARIANTS: [Variant; 3] = [Variant::Register, Variant::Memory, Variant::Constant];
const COUNT: usize = X::ALL.len();

static ROWS: [Row; COUNT] = table_of!(COUNT, |index| Row::parse(&table::SPELLINGS[index]));

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: instruction_table!(3 * COUNT, |row| ROWS[row / 3].info(VARIANTS[row % 3])),
    row_name: |row| table::SPELLINGS[row / 3].name,
    invert_branch: |branch| {
        branch.modifiers ^= 1 << Modifiers::CONDITION_SHIFT;
        true
    },
    issue_width: 1,
};

impl X {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    #[inline]
    fn opcode(self, variant: Variant) -> Opcode {
        Opcode(Opcode::FIRST_TARGET + 3 * self as u16 + variant as u16)
    }

    /// `None` for the instructions that all targets share.
    #[inline]
    pub fn of(inst: &Inst) -> Option<X> {
        Some(X::ALL[usize::from(inst.opcode.0.checked_sub(Opcode::FIRST_TARGET)? / 3)])
    }

    pub fn operation(self) -> &'static CustomOp {
        &table::OPERATIONS[self as usize]
    }
}
