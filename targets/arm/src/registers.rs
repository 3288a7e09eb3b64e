//! The core registers, the VFP registers and the flags. A `d` register is two units, which for the first
//! sixteen are `s` registers, and a `q` register is two of those.

use xllc_backend::machine::{Bank, Class, ClassInfo, Reg, RegSet, Unit};

pub const CORE: u8 = 0;
pub const VFP: u8 = 1;

/// Points at the locals of a function that both realigns its stack and grows it.
pub const BASE: Reg = core(6);
/// Some platforms keep it for themselves.
pub const R9: Reg = core(9);
pub const FP: Reg = core(11);
pub const IP: Reg = core(12);
pub const SP: Reg = core(13);
pub const LR: Reg = core(14);
pub const PC: Reg = core(15);

pub const S0: Unit = 16;
pub const D8: Unit = S0 + 16;
/// From here on, units have no name of their own.
pub const D16: Unit = S0 + 32;
pub const VFP_END: Unit = S0 + 64;
pub const FLAGS: Unit = VFP_END;
/// What `vcmp` writes.
pub const FLOAT_FLAGS: Unit = FLAGS + 1;

pub const WORD: Class = Class(0);
/// An even core register and the next.
pub const PAIR: Class = Class(1);
pub const SINGLE: Class = Class(2);
pub const DOUBLE: Class = Class(3);
pub const QUAD: Class = Class(4);
/// Those that have `s` registers as their parts.
pub const LOW_DOUBLE: Class = Class(5);
pub const LOW_QUAD: Class = Class(6);
/// Those whose lanes can be a factor.
pub const LOWEST_DOUBLE: Class = Class(7);
/// `r0` to `r3`, in which the base standard passes a `q` register.
pub const FOUR_WORDS: Class = Class(8);
// Only inline assembly asks for these.
pub const LOW_WORD: Class = Class(9);
pub const HIGH_WORD: Class = Class(10);
pub const LOWEST_SINGLE: Class = Class(11);
pub const LOWEST_QUAD: Class = Class(12);

pub static BANKS: [Bank; 2] = [
    Bank { name: "r", units: 0..S0, unit_bytes: 4, per_lane: false, rotate: false },
    Bank { name: "s", units: S0..VFP_END, unit_bytes: 4, per_lane: false, rotate: false },
];

pub static CLASSES: [ClassInfo; 17] = [
    ClassInfo::new("word", CORE, 1, RegSet::of(0..S0)),
    ClassInfo::new("pair", CORE, 2, RegSet::EMPTY.with_every(0..12, 2)),
    ClassInfo::new("single", VFP, 1, RegSet::of(S0..D16)),
    ClassInfo::new("double", VFP, 2, RegSet::EMPTY.with_every(S0..VFP_END, 2)),
    ClassInfo::new("quad", VFP, 4, RegSet::EMPTY.with_every(S0..VFP_END, 4)),
    ClassInfo::new("low-double", VFP, 2, RegSet::EMPTY.with_every(S0..D16, 2)),
    ClassInfo::new("low-quad", VFP, 4, RegSet::EMPTY.with_every(S0..D16, 4)),
    ClassInfo::new("lowest-double", VFP, 2, RegSet::EMPTY.with_every(S0..D8, 2)),
    ClassInfo::new("four-words", CORE, 4, RegSet::of(0..1)),
    ClassInfo::new("low-word", CORE, 1, RegSet::of(0..8)),
    ClassInfo::new("high-word", CORE, 1, RegSet::of(8..S0)),
    ClassInfo::new("lowest-single", VFP, 1, RegSet::of(S0..D8)),
    ClassInfo::new("lowest-quad", VFP, 4, RegSet::EMPTY.with_every(S0..D8, 4)),
    ClassInfo::new("three-doubles", VFP, 6, RegSet::EMPTY.with_every(S0..VFP_END - 4, 2)),
    ClassInfo::new("two-quads", VFP, 8, RegSet::EMPTY.with_every(S0..VFP_END - 4, 4)),
    ClassInfo::new("three-quads", VFP, 12, RegSet::EMPTY.with_every(S0..VFP_END - 8, 4)),
    ClassInfo::new("four-quads", VFP, 16, RegSet::EMPTY.with_every(S0..VFP_END - 12, 4)),
];

/// The class of a run of so many VFP units.
pub fn run_class(width: u8) -> Class {
    let index = CLASSES.iter().position(|each| each.bank == VFP && each.width == width);
    Class(index.expect("a width that has a class") as u8)
}

pub const ALLOCATABLE: RegSet = RegSet::of(0..13).with(14..15).with(S0..VFP_END);
pub const CALLEE_SAVED: RegSet = RegSet::of(4..12).with(D8..D16);
pub static CALL_CLOBBERS: RegSet =
    RegSet::of(0..4).with(12..13).with(14..15).with(S0..D8).with(D16..FLOAT_FLAGS + 1);
/// What `__aeabi_read_tp` may change besides its result.
pub static THREAD_POINTER_CLOBBERS: RegSet = RegSet::of(12..13).with(14..15).with(FLAGS..FLAGS + 1);

pub const CORE_NAMES: [&str; 16] =
    ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc"];

pub const fn core(number: Unit) -> Reg {
    Reg::physical(number, 1)
}

pub const fn flags() -> Reg {
    Reg::physical(FLAGS, 1)
}

/// The register of a class that has this number.
pub fn numbered(class: Class, number: u32) -> Reg {
    let width = CLASSES[class.0 as usize].width;
    match class {
        WORD | PAIR => Reg::physical(number as Unit, width),
        _ => Reg::physical(S0 + number as Unit * Unit::from(width), width),
    }
}

/// The number in a physical register's name.
#[inline]
pub fn number_of(reg: Reg) -> u32 {
    u32::from(if is_vfp(reg) { (reg.start() - S0) >> (reg.width() / 2) } else { reg.start() })
}

#[inline]
pub fn is_vfp(reg: Reg) -> bool {
    reg.start() >= S0
}

pub fn dwarf_number(reg: Reg) -> Option<u16> {
    let first = match (is_vfp(reg), reg.width()) {
        (false, 1) => 0,
        (true, 1) if reg.start() < D16 => 64,
        (true, 2) if reg.start().is_multiple_of(2) => 256,
        _ => return None,
    };
    Some(first + number_of(reg) as u16)
}

/// `r3`, `lr`, `s5`, `d20` or `q2`, in lower case.
pub fn named(name: &str) -> Option<Reg> {
    if let Some(index) = ["sb", "sl", "fp", "ip", "sp", "lr", "pc"].iter().position(|&each| each == name) {
        return Some(core(9 + index as Unit));
    }
    let (letter, digits) = name.split_at_checked(1).filter(|(_, digits)| !digits.starts_with('+'))?;
    match (letter, digits.parse::<u32>().ok()?) {
        ("a", number @ 1..=4) => Some(numbered(WORD, number - 1)),
        ("v", number @ 1..=8) => Some(numbered(WORD, number + 3)),
        ("r", number @ 0..16) => Some(numbered(WORD, number)),
        ("s", number @ 0..32) => Some(numbered(SINGLE, number)),
        ("d", number @ 0..32) => Some(numbered(DOUBLE, number)),
        ("q", number @ 0..16) => Some(numbered(QUAD, number)),
        _ => None,
    }
}
