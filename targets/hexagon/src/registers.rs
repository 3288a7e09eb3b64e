//! The general registers, their pairs, and the predicates.

use xllc_backend::machine::{Bank, Class, ClassInfo, Reg, RegSet, Unit, UnitSet};

pub const GENERAL: u8 = 0;
pub const PREDICATES: u8 = 1;
pub const FIRST_PREDICATE: Unit = 32;
/// The start address and count of each hardware loop.
pub const LOOP0: Unit = 36;
pub const LOOP1: Unit = 37;

pub const SP: Reg = Reg::physical(29, 1);
pub const FP: Reg = Reg::physical(30, 1);
pub const LR: Reg = Reg::physical(31, 1);
/// Points at the locals of a function that both realigns its stack and grows it.
pub const BASE: Reg = Reg::physical(27, 1);

pub const WORD: Class = Class(0);
pub const PAIR: Class = Class(1);
pub const PREDICATE: Class = Class(2);

pub static BANKS: [Bank; 2] = [
    Bank { name: "r", units: 0..32, unit_bytes: 4, per_lane: false, rotate: true },
    Bank { name: "p", units: 32..36, unit_bytes: 4, per_lane: false, rotate: true },
];

pub static CLASSES: [ClassInfo; 3] = [
    ClassInfo::new("word", GENERAL, 1, RegSet::of(0..32)),
    ClassInfo::new("pair", GENERAL, 2, RegSet::EMPTY.with_every(0..32, 2)),
    ClassInfo::new("predicate", PREDICATES, 1, RegSet::of(32..36)),
];

/// A set with room for just this target's units.
pub type Units = UnitSet<1>;

pub const ALLOCATABLE: RegSet = RegSet::of(0..29).with(32..36);
pub const CALLEE_SAVED: RegSet = RegSet::of(16..28);
pub static CALL_CLOBBERS: RegSet = RegSet::of(0..16).with(28..29).with(31..38);

pub fn is_predicate(reg: Reg) -> bool {
    reg.is_physical() && reg.start() >= FIRST_PREDICATE
}

/// `r3`, `r1:0`, `p2`, `sp`, `fp` or `lr`.
pub fn register_named(name: &str) -> Option<Reg> {
    let number = |digits: &str, count: u16| digits.parse::<u16>().ok().filter(|&number| number < count);
    match (name, name.split_at_checked(1)?) {
        ("sp", _) => Some(SP),
        ("fp", _) => Some(FP),
        ("lr", _) => Some(LR),
        (_, ("p", digits)) => Some(Reg::physical(FIRST_PREDICATE + number(digits, 4)?, 1)),
        (_, ("d", digits)) => Some(Reg::physical(2 * number(digits, 16)?, 2)),
        (_, ("r", digits)) => match digits.split_once(':') {
            Some((high, low)) => {
                let is_pair = |low: &u16| low.is_multiple_of(2) && number(high, 32) == Some(low + 1);
                Some(Reg::physical(number(low, 31).filter(is_pair)?, 2))
            }
            None => Some(Reg::physical(number(digits, 32)?, 1)),
        },
        _ => None,
    }
}
