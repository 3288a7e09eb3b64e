//! The fields and the kinds of row that the table is written in.

use xllc_backend::machine::{Class, Traits};
use xllc_backend::machine::{ShortList, Unit};
use xllc_backend::subtarget::Features;
use xllc_ir::ShortText;

use crate::instructions::Field::{self, *};
use crate::instructions::{Lanes, Letter, Reach, Role, Row};
use crate::processors::{FP16, NEON, VFP3_D16, VFP4_D16};
use crate::registers::{DOUBLE, FLAGS, FLOAT_FLAGS, QUAD, SINGLE, WORD};

const fn core(role: Role, in_a32: u8, in_thumb: u8) -> Field {
    Register { role, class: WORD, at: [in_a32, in_thumb] }
}

pub const fn write(class: Class, at: u8) -> Field {
    Register { role: Role::Write, class, at: [at; 2] }
}

pub const fn read(class: Class, at: u8) -> Field {
    Register { role: Role::Read, class, at: [at; 2] }
}

const fn update(class: Class, at: u8) -> Field {
    Register { role: Role::Update, class, at: [at; 2] }
}

/// What an exclusive store stores.
pub const fn stored(class: Class) -> Field {
    Register { role: Role::Read, class, at: [0, 12] }
}

pub const fn number(prefix: &'static str, mask: u32) -> Field {
    Number { prefix, mask: [mask; 2], bias: 0 }
}

pub const fn saturation(bits: u32, bias: u8) -> Field {
    Number { prefix: "#", mask: [((1 << bits) - 1) << 16, (1 << bits) - 1], bias }
}

// By the architecture's letters: `d` is the result, `n` and `m` are the operands, `t` is transferred. A `u` is updated.
pub const RD: Field = core(Role::Write, 12, 8);
pub const RU: Field = core(Role::Update, 12, 8);
pub const RN: Field = read(WORD, 16);
pub const RM: Field = read(WORD, 0);
pub const RT: Field = write(WORD, 12);
pub const RT_IN: Field = read(WORD, 12);
pub const STATUS: Field = core(Role::Write, 12, 0);
// Multiplications have their own places.
pub const MD: Field = core(Role::Write, 16, 8);
pub const MN: Field = core(Role::Read, 0, 16);
pub const MM: Field = core(Role::Read, 8, 0);
pub const LOW: Field = RT;
pub const HIGH: Field = MD;
pub const LOW_SUM: Field = update(WORD, 12);
pub const HIGH_SUM: Field = core(Role::Update, 16, 8);
pub const SD: Field = write(SINGLE, 12);
pub const SU: Field = update(SINGLE, 12);
pub const SN: Field = read(SINGLE, 16);
pub const SM: Field = read(SINGLE, 0);
pub const DD: Field = write(DOUBLE, 12);
pub const DU: Field = update(DOUBLE, 12);
pub const DN: Field = read(DOUBLE, 16);
pub const DM: Field = read(DOUBLE, 0);
pub const QD: Field = write(QUAD, 12);
pub const QU: Field = update(QUAD, 12);
pub const QN: Field = read(QUAD, 16);
pub const QM: Field = read(QUAD, 0);
pub const VD: Field = Vector { role: Role::Write, at: 12 };
pub const VU: Field = Vector { role: Role::Update, at: 12 };
pub const VN: Field = Vector { role: Role::Read, at: 16 };
pub const VM: Field = Vector { role: Role::Read, at: 0 };
pub const VD_N: Field = Vector { role: Role::Write, at: 16 };
pub const VU_M: Field = Vector { role: Role::Update, at: 0 };

pub const TWELVE_BITS: Field = number("#", 0x400_70ff);
pub const COPROCESSOR: Field = number("p", 0xf00);
pub const OPC1: Field = number("#", 0xe0_0000);
pub const OPC2: Field = number("#", 0xe0);
pub const CRN: Field = number("c", 0xf_0000);
pub const CRM: Field = number("c", 0xf);
pub const ELEMENTS: Field = Address(Reach::Elements);

const NO_UNIT: ShortList<Unit, 1> = ShortList::empty(0);

pub const PLAIN: Row = Row {
    name: ShortText::new(""),
    mnemonic: ShortText::new(""),
    suffix: ShortText::new(""),
    bits: 0,
    thumb_bits: 0,
    is_only_thumb: false,
    fields: ShortList::empty(Field::Base),
    lanes: Lanes { letter: Letter::Spelled, sizes: WORDS, size_at: None, quad_at: 6, is_named_wide: false },
    traits: Traits::empty(),
    needs: Features::NONE,
    latency: 1,
    has_s_form: false,
    may_set_flags: false,
    implicit_uses: NO_UNIT,
    implicit_defs: NO_UNIT,
};
pub const ALU: Row = Row { has_s_form: true, may_set_flags: true, ..PLAIN };
/// Under a condition, it picks one of two values.
pub const CHOICE: Row = Row { traits: Traits::COMMUTES, ..ALU };
pub const CARRY: Row = Row { implicit_uses: NO_UNIT.with(&[FLAGS]), ..ALU };
pub const TEST: Row = Row { implicit_defs: NO_UNIT.with(&[FLAGS]), ..PLAIN };
pub const MULTIPLY: Row = Row { latency: 3, ..PLAIN };
pub const PRODUCT: Row = Row { has_s_form: true, ..MULTIPLY };
pub const DIVIDE: Row = Row { latency: 12, ..PLAIN };
pub const FLOAT: Row = Row { latency: 4, ..PLAIN };
pub const FUSED: Row = Row { needs: VFP4_D16, ..FLOAT };
pub const TRANSFER: Row = Row { latency: 2, ..PLAIN };
pub const FLOAT_TEST: Row = Row { implicit_defs: NO_UNIT.with(&[FLOAT_FLAGS]), ..PLAIN };
pub const FLOAT_STATUS: Row = Row { implicit_uses: NO_UNIT.with(&[FLOAT_FLAGS]), ..TEST };
pub const CHEAP: Row = cheap(PLAIN);
pub const FLOAT_CONSTANT: Row = Row { needs: VFP3_D16, ..CHEAP };
pub const LOAD: Row = Row { traits: Traits::LOAD, latency: 3, ..PLAIN };
pub const STORE: Row = Row { traits: Traits::STORE, ..PLAIN };
pub const EFFECT: Row = Row { traits: Traits::SIDE_EFFECTS, ..PLAIN };
pub const FLOAT_CONTROL: Row = Row { implicit_defs: NO_UNIT.with(&[FLOAT_FLAGS]), ..EFFECT };
pub const ATOMIC: Row = Row { traits: Traits::SIDE_EFFECTS.union(Traits::UNIQUE), ..TEST };
pub const CALL: Row = Row { traits: Traits::CALL, ..PLAIN };
pub const JUMP: Row = Row { traits: Traits::TERMINATOR, ..PLAIN };
pub const BRANCH: Row = Row {
    traits: Traits::TERMINATOR.union(Traits::CONDITIONAL),
    implicit_uses: NO_UNIT.with(&[FLAGS]),
    ..PLAIN
};
pub const INDIRECT: Row = Row { traits: Traits::TERMINATOR.union(Traits::INDIRECT), ..PLAIN };
pub const RETURN: Row = Row { traits: Traits::TERMINATOR.union(Traits::RETURN), ..PLAIN };

pub const THUMB: Row = Row { is_only_thumb: true, ..PLAIN };
pub const THUMB_ALU: Row = Row { is_only_thumb: true, ..ALU };
pub const THUMB_LOAD: Row = Row { is_only_thumb: true, ..LOAD };
pub const THUMB_STORE: Row = Row { is_only_thumb: true, ..STORE };
pub const THUMB_JUMP: Row = Row { is_only_thumb: true, ..INDIRECT };
pub const THUMB_BRANCH: Row = Row { is_only_thumb: true, implicit_uses: NO_UNIT, ..BRANCH };

pub const fn cheap(row: Row) -> Row {
    Row { traits: Traits::REMATERIALIZE, ..row }
}

// Sizes of lanes.
pub const BYTES: u8 = 1;
pub const HALVES: u8 = 2;
pub const WORDS: u8 = 4;
pub const MIDDLE: u8 = HALVES | WORDS;
pub const NARROW: u8 = BYTES | MIDDLE;
pub const ANY: u8 = NARROW | 8;
pub const SIGN: Letter = Letter::Either(24);

pub const VECTOR: Row = Row { needs: NEON, latency: 3, ..PLAIN };
pub const FUSED_VECTOR: Row = Row { needs: NEON.with(VFP4_D16), ..VECTOR };
pub const HALF_VECTOR: Row = Row { needs: NEON.with(FP16), ..VECTOR };
pub const FROM_CORE: Row = Row { lanes: Lanes { quad_at: 21, ..VECTOR.lanes }, ..VECTOR };

const fn typed(letter: Letter, sizes: u8, size_at: Option<u8>) -> Row {
    Row { lanes: Lanes { letter, sizes, size_at, ..VECTOR.lanes }, ..VECTOR }
}

pub const fn lanes(letter: Letter, sizes: u8) -> Row {
    typed(letter, sizes, Some(20))
}

pub const fn unary(letter: Letter, sizes: u8) -> Row {
    typed(letter, sizes, Some(18))
}

/// One of its fields also tells the size.
pub const fn sized_apart(letter: Letter, sizes: u8) -> Row {
    typed(letter, sizes, None)
}

pub const fn narrowing(row: Row) -> Row {
    Row { lanes: Lanes { is_named_wide: true, ..row.lanes }, ..row }
}

pub const fn by_lane(row: Row) -> Row {
    Row { lanes: Lanes { quad_at: 24, ..row.lanes }, ..row }
}

pub const fn loading(sizes: u8) -> Row {
    Row { traits: Traits::LOAD, ..sized_apart(Letter::Bare, sizes) }
}

pub const fn storing(sizes: u8) -> Row {
    Row { traits: Traits::STORE, latency: 1, ..loading(sizes) }
}
