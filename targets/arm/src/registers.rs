//! The core registers, the VFP registers and the flags. A `d` register is two units, which for the first
//! sixteen are `s` registers.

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

pub static BANKS: [Bank; 2] = [
    Bank { name: "r", units: 0..S0, unit_bytes: 4, per_lane: false, rotate: false },
    Bank { name: "s", units: S0..VFP_END, unit_bytes: 4, per_lane: false, rotate: false },
];

pub static CLASSES: [ClassInfo; 4] = [
    ClassInfo::new("word", CORE, 1, RegSet::of(0..S0)),
    ClassInfo::new("pair", CORE, 2, RegSet::EMPTY.with_every(0..12, 2)),
    ClassInfo::new("single", VFP, 1, RegSet::of(S0..D16)),
    ClassInfo::new("double", VFP, 2, RegSet::EMPTY.with_every(S0..VFP_END, 2)),
];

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
        ("r", number @ 0..16) => Some(numbered(WORD, number)),
        ("s", number @ 0..32) => Some(numbered(SINGLE, number)),
        ("d", number @ 0..32) => Some(numbered(DOUBLE, number)),
        ("q", number @ 0..16) => Some(Reg::physical(S0 + 4 * number as Unit, 4)),
        _ => None,
    }
}
