//! The general registers and the predicates, HVX's vectors and masks, and the control registers.

use xllc_backend::machine::{Bank, Class, ClassInfo, Reg, RegSet, Unit, UnitSet};

pub const GENERAL: u8 = 0;
pub const PREDICATES: u8 = 1;
pub const VECTORS: u8 = 2;
/// HVX's predicates, with a bit for each byte of a vector.
pub const MASKS: u8 = 3;
const CONTROLS: u8 = 4;

pub const FIRST_PREDICATE: Unit = 32;
/// The start address and count of each hardware loop.
pub const LOOP0: Unit = 36;
pub const LOOP1: Unit = 37;
pub const FIRST_MASK: Unit = 40;
pub const FIRST_VECTOR: Unit = 64;
pub const FIRST_CONTROL: Unit = 96;

pub const VECTOR_BYTES: u32 = 128;

pub const SP: Reg = Reg::physical(29, 1);
pub const FP: Reg = Reg::physical(30, 1);
pub const LR: Reg = Reg::physical(31, 1);
/// Points at the locals of a function that both realigns its stack and grows it.
pub const BASE: Reg = Reg::physical(27, 1);
/// The modifier, and the start of a circular buffer. Each access that needs them sets them first.
pub const M0: Reg = Reg::physical(FIRST_CONTROL + 6, 1);
pub const CS0: Reg = Reg::physical(FIRST_CONTROL + 12, 1);

pub const WORD: Class = Class(0);
pub const PAIR: Class = Class(1);
pub const PREDICATE: Class = Class(2);
/// What the three-bit fields of some vector instructions reach.
pub const LOW_WORD: Class = Class(3);
pub const VECTOR: Class = Class(4);
pub const VECTOR_PAIR: Class = Class(5);
pub const MASK: Class = Class(6);
pub const CONTROL: Class = Class(7);
pub const CONTROL_PAIR: Class = Class(8);
pub const MODIFIER: Class = Class(9);
pub const CLASS_COUNT: usize = 10;

pub static BANKS: [Bank; 5] = [
    Bank { name: "r", units: 0..32, unit_bytes: 4, per_lane: false, rotate: true },
    Bank { name: "p", units: 32..36, unit_bytes: 4, per_lane: false, rotate: true },
    Bank { name: "v", units: 64..96, unit_bytes: VECTOR_BYTES, per_lane: false, rotate: true },
    // A mask is spilt as a vector.
    Bank { name: "q", units: 40..44, unit_bytes: VECTOR_BYTES, per_lane: false, rotate: true },
    Bank { name: "c", units: 96..128, unit_bytes: 4, per_lane: false, rotate: false },
];

pub static CLASSES: [ClassInfo; CLASS_COUNT] = [
    ClassInfo::new("word", GENERAL, 1, RegSet::of(0..32)),
    ClassInfo::new("pair", GENERAL, 2, RegSet::EMPTY.with_every(0..32, 2)),
    ClassInfo::new("predicate", PREDICATES, 1, RegSet::of(32..36)),
    ClassInfo::new("low", GENERAL, 1, RegSet::of(0..8)),
    ClassInfo::new("vector", VECTORS, 1, RegSet::of(64..96)),
    ClassInfo::new("vectors", VECTORS, 2, RegSet::EMPTY.with_every(64..96, 2)),
    ClassInfo::new("mask", MASKS, 1, RegSet::of(40..44)),
    ClassInfo::new("control", CONTROLS, 1, RegSet::of(96..128)),
    ClassInfo::new("controls", CONTROLS, 2, RegSet::EMPTY.with_every(96..128, 2)),
    ClassInfo::new("modifier", CONTROLS, 1, RegSet::of(102..104)),
];

/// A set with room for just this target's units.
pub type Units = UnitSet<2>;

pub const ALLOCATABLE: RegSet = RegSet::of(0..29).with(32..36);
pub const HVX_UNITS: RegSet = RegSet::of(40..44).with(64..96);
pub const CALLEE_SAVED: RegSet = RegSet::of(16..28);
const SCALAR_CLOBBERS: RegSet =
    RegSet::of(0..16).with(28..29).with(31..38).with(M0.units()).with(CS0.units());
pub static CALL_CLOBBERS: RegSet = SCALAR_CLOBBERS;
/// For a function that has values in HVX's registers, none of which survives a call.
pub static HVX_CALL_CLOBBERS: RegSet = SCALAR_CLOBBERS.with(40..44).with(64..96);

/// Of a physical register, as are the next two.
#[inline]
pub fn is_predicate(reg: Reg) -> bool {
    reg.is_physical() && (FIRST_PREDICATE..LOOP0).contains(&reg.start())
}

#[inline]
pub fn is_vector(reg: Reg) -> bool {
    reg.is_physical() && (FIRST_VECTOR..FIRST_CONTROL).contains(&reg.start())
}

#[inline]
pub fn is_mask(reg: Reg) -> bool {
    reg.is_physical() && (FIRST_MASK..FIRST_VECTOR).contains(&reg.start())
}

/// The letter of a physical register's file, and its number there.
#[inline]
pub fn file_and_number(reg: Reg) -> (u8, Unit) {
    match reg.start() {
        unit @ ..FIRST_PREDICATE => (b'r', unit),
        unit @ ..FIRST_MASK => (b'p', unit - FIRST_PREDICATE),
        unit @ ..FIRST_VECTOR => (b'q', unit - FIRST_MASK),
        unit @ ..FIRST_CONTROL => (b'v', unit - FIRST_VECTOR),
        unit => (b'c', unit - FIRST_CONTROL),
    }
}

/// The control registers that have names: each with its number and its width.
#[rustfmt::skip]
pub const CONTROL_NAMES: [(&str, Unit, u8); 22] = [
    ("sa0", 0, 1), ("lc0", 1, 1), ("sa1", 2, 1), ("lc1", 3, 1), ("m0", 6, 1), ("m1", 7, 1), ("usr", 8, 1), ("pc", 9, 1),
    ("ugp", 10, 1), ("gp", 11, 1), ("cs0", 12, 1), ("cs1", 13, 1), ("upcyclelo", 14, 1), ("upcyclehi", 15, 1),
    ("framelimit", 16, 1), ("framekey", 17, 1), ("pktcountlo", 18, 1), ("pktcounthi", 19, 1), ("pktcount", 18, 2),
    ("utimerlo", 30, 1), ("utimerhi", 31, 1), ("utimer", 30, 2),
];

/// A name such as `r3`, `r1:0`, `p2`, `v5:4`, `q0`, `c15:14`, `sp` or `m0`; or LLVM's for a pair, such as `d1` or `w2`.
pub fn register_named(name: &str) -> Option<Reg> {
    if let Some(&(_, number, width)) = CONTROL_NAMES.iter().find(|each| each.0 == name) {
        return Some(Reg::physical(FIRST_CONTROL + number, width));
    }
    let number = |digits: &str, count: u16| digits.parse::<u16>().ok().filter(|&number| number < count);
    let (first, digits) = match (name, name.split_at_checked(1)?) {
        ("sp", _) => return Some(SP),
        ("fp", _) => return Some(FP),
        ("lr", _) => return Some(LR),
        (_, ("p", digits)) => return Some(Reg::physical(FIRST_PREDICATE + number(digits, 4)?, 1)),
        (_, ("q", digits)) => return Some(Reg::physical(FIRST_MASK + number(digits, 4)?, 1)),
        (_, ("d", digits)) => return Some(Reg::physical(2 * number(digits, 16)?, 2)),
        (_, ("w", digits)) => return Some(Reg::physical(FIRST_VECTOR + 2 * number(digits, 16)?, 2)),
        (_, ("r", digits)) => (0, digits),
        (_, ("v", digits)) => (FIRST_VECTOR, digits),
        (_, ("c", digits)) => (FIRST_CONTROL, digits),
        _ => return None,
    };
    match digits.split_once(':') {
        Some((high, low)) => {
            let is_pair = |low: &u16| low.is_multiple_of(2) && number(high, 32) == Some(low + 1);
            Some(Reg::physical(first + number(low, 31).filter(is_pair)?, 2))
        }
        None => Some(Reg::physical(first + number(digits, 32)?, 1)),
    }
}
