//! The instruction set. A row that is selected has three opcodes in each of its encodings: on a register, on memory, and
//! on memory that never changes. An instruction's size, condition and scale are among its modifiers.

pub mod families;
mod form;
mod parts;
mod row;
mod table;
#[cfg(test)]
mod tests;

use xllc_backend::machine::{
    Constraint, Inst, InstInfo, Isa, Opcode, OperandKind, OperandKinds, Traits, Unit,
};
use xllc_backend::{instruction_table, table_of};
use xllc_ir::{CustomOp, Effects, Op};

use crate::registers::{BANKS, CLASSES, FLAGS};
pub use form::Form;
pub use parts::{Address, Condition, Modifiers, Place, Relocation, Size};
pub use row::{Ending, Field, Properties, Row};
use table::{COUNT, NAMED_COUNT, spelling_of};

/// A row of the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct X(u16);

impl std::fmt::Debug for X {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}#{}", self.row().stem.escape_ascii(), self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Legacy,
    /// VEX with 128 bits, which clears the upper half of its result.
    Short,
    /// VEX with 256 bits.
    Long,
}

const ENCODINGS: [Encoding; 3] = [Encoding::Legacy, Encoding::Short, Encoding::Long];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Variant {
    Register,
    Memory,
    Constant,
}

const VARIANTS: [Variant; 3] = [Variant::Register, Variant::Memory, Variant::Constant];

impl Variant {
    const fn is_on_memory(self) -> bool {
        !matches!(self, Self::Register)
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

impl Row {
    #[inline]
    const fn result_constraint(&self, encoding: Encoding) -> Constraint {
        let is_legacy = matches!(encoding, Encoding::Legacy);
        match (self.register.role, self.place.role) {
            (b'a', _) => Constraint::Tied(1),
            (b'u', _) if is_legacy && self.reads_register() => Constraint::Tied(1),
            (_, b'M') if is_legacy => {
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
        if self.has(Properties::COMMUTES) && !variant.is_on_memory() {
            traits = traits.union(Traits::COMMUTES);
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

    const fn operand_kinds(&self, encoding: Encoding, on_memory: bool) -> OperandKinds {
        const SIGNED_WORD: OperandKind = OperandKind::Imm { min: i32::MIN, max: i32::MAX as u32, shift: 0 };
        let mut kinds = InstInfo::PLAIN.operands;
        if let Some(field) = self.result(on_memory) {
            kinds.push(OperandKind::Def(field.class(encoding), self.result_constraint(encoding)));
        }
        if self.reads_register() {
            kinds.push(OperandKind::Use(self.register.class(encoding)));
        }
        if self.reads_other() {
            kinds.push(OperandKind::Use(self.other.class(encoding)));
        }
        match (self.immediate.role, self.immediate.width) {
            (0, _) => {}
            (b'i', b'b') => kinds.push(OperandKind::Imm { min: 0, max: 255, shift: 0 }),
            (b'i', b's' | b'z') => kinds.push(SIGNED_WORD),
            _ => kinds.push(OperandKind::Other),
        }
        if on_memory {
            kinds = kinds.with(&[OperandKind::Other, SIGNED_WORD]);
        } else if self.reads_place() {
            kinds.push(OperandKind::Use(self.place.class(encoding)));
        }
        kinds
    }

    const fn flags_if(&self, property: Properties) -> &'static [Unit] {
        if self.has(property) { &[FLAGS] } else { &[] }
    }

    const fn info(&self, encoding: Encoding, variant: Variant) -> InstInfo {
        let operands = self.operand_kinds(encoding, variant.is_on_memory());
        InstInfo { traits: self.traits(variant), operands, needs: self.needs_in(encoding), ..InstInfo::PLAIN }
            .with_implicit(self.flags_if(Properties::TESTS), self.flags_if(Properties::SETS))
    }

    const fn effects(&self) -> Effects {
        match (self.has(Properties::MEMORY), self.place.role) {
            (true, b'R') => Op::Load.effects(),
            (true, b'W') => Op::Store.effects(),
            _ => Effects::NONE,
        }
    }
}

static ROWS: [Row; COUNT] = table_of!(COUNT, |index| Row::parse(&spelling_of(index)));

/// For each named row, and one more: how many encodings the rows before it have.
static STARTS: [u16; NAMED_COUNT + 1] = {
    let (mut starts, mut index) = ([0; NAMED_COUNT + 1], 0);
    while index < NAMED_COUNT {
        let row = &ROWS[index];
        starts[index + 1] = starts[index] + 1 + row.last_encoding() as u16 - row.first_encoding() as u16;
        index += 1;
    }
    starts
};

const OPCODE_COUNT: usize = 3 * STARTS[NAMED_COUNT] as usize;

/// What each opcode is.
static OPCODES: [(X, Encoding, Variant); OPCODE_COUNT] = {
    let mut x = 0;
    table_of!(OPCODE_COUNT, |opcode| {
        x += (opcode == 3 * STARTS[x + 1] as usize) as usize;
        let encoding = ROWS[x].first_encoding() as usize + opcode / 3 - STARTS[x] as usize;
        (X(x as u16), ENCODINGS[encoding], VARIANTS[opcode % 3])
    })
};

/// Each named row as an operation of the IR, whose operands are the row's inputs and then its immediate.
static OPERATIONS: [CustomOp; NAMED_COUNT] = {
    let (mut all, mut index) = ([const { CustomOp::new("", 0, Effects::NONE) }; NAMED_COUNT], 0);
    while index < NAMED_COUNT {
        all[index] = CustomOp::new(spelling_of(index).name, index as u32, ROWS[index].effects());
        index += 1;
    }
    all
};

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: instruction_table!(OPCODE_COUNT, |row| ROWS[OPCODES[row].0.0 as usize]
        .info(OPCODES[row].1, OPCODES[row].2)),
    row_name: |row| &OPCODES[row].0.operation().name["x86.".len()..],
    invert_branch: |branch| {
        branch.modifiers ^= 1 << Modifiers::CONDITION_SHIFT;
        true
    },
    commute: |inst| {
        if X::of(inst) == Some(X::MoveIf) {
            inst.modifiers ^= 1 << Modifiers::CONDITION_SHIFT;
        }
        true
    },
    issue_width: 1,
};

impl X {
    /// Those without names too.
    pub fn all() -> impl Iterator<Item = X> + Clone {
        (0..COUNT as u16).map(X)
    }

    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self.0 as usize]
    }

    pub fn sizes(self) -> impl Iterator<Item = Size> {
        let row = self.row();
        Size::ALL.into_iter().filter(|size| match size {
            Size::Word => true,
            _ if !row.is_sized => false,
            Size::Byte => row.has(Properties::BYTE),
            Size::Half => !row.has(Properties::LONGS),
            Size::Quad => !row.has(Properties::NO_QUAD),
        })
    }

    pub fn encodings(self) -> impl Iterator<Item = Encoding> {
        ENCODINGS[self.row().first_encoding() as usize..=self.row().last_encoding() as usize].iter().copied()
    }

    #[inline]
    fn opcode(self, encoding: Encoding, variant: Variant) -> Opcode {
        debug_assert!(self.encodings().any(|each| each == encoding), "{self:?} is not {encoding:?}");
        let number = STARTS[self.0 as usize] + encoding as u16 - self.row().first_encoding() as u16;
        Opcode(Opcode::FIRST_TARGET + 3 * number + variant as u16)
    }

    #[inline]
    fn decode(inst: &Inst) -> Option<(X, Encoding, Variant)> {
        Some(OPCODES[usize::from(inst.opcode.0.checked_sub(Opcode::FIRST_TARGET)?)])
    }

    /// `None` for the instructions that all targets share.
    #[inline]
    pub fn of(inst: &Inst) -> Option<X> {
        Self::decode(inst).map(|(x, ..)| x)
    }

    #[inline]
    pub fn with_encoding(inst: &Inst) -> Option<(X, Encoding)> {
        Self::decode(inst).map(|(x, encoding, _)| (x, encoding))
    }

    pub fn operation(self) -> &'static CustomOp {
        &OPERATIONS[self.0 as usize]
    }

    /// `None` for an operation that is no row.
    #[inline]
    pub fn of_operation(operation: &CustomOp) -> Option<X> {
        ((operation.id as usize) < NAMED_COUNT).then_some(X(operation.id as u16))
    }
}
