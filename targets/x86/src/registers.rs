//! The general and vector registers. A unit's number within its bank is its number in an encoding.

use xllc_backend::machine::{Bank, Class, ClassInfo, Reg, RegSet, Unit, UnitSet};

pub const RAX: Unit = 0;
pub const RCX: Unit = 1;
pub const RDX: Unit = 2;
pub const RBX: Unit = 3;
pub const RSI: Unit = 6;
pub const RDI: Unit = 7;
pub const R10: Unit = 10;
pub const R11: Unit = 11;
pub const R12: Unit = 12;
pub const XMM0: Unit = 16;
pub const FLAGS: Unit = 32;
/// `ah` and the three after it, which only assembly text names.
pub const AH: Unit = 36;
/// The top of the x87 stack, whose registers are never allocated.
pub const ST0: Unit = 48;

pub const SP: Reg = Reg::physical(4, 1);
pub const FP: Reg = Reg::physical(5, 1);
/// Points at the locals of a function that both realigns its stack and grows it.
pub const BASE: Reg = Reg::physical(RBX, 1);

pub const GPR: Class = Class(0);
pub const XMM: Class = Class(1);
/// The same units as [`XMM`]. Only a spill and a copy need tell them apart.
pub const YMM: Class = Class(2);

pub static BANKS: [Bank; 2] = [
    Bank { name: "r", units: 0..16, unit_bytes: 8, per_lane: false, rotate: false },
    Bank { name: "xmm", units: 16..32, unit_bytes: 32, per_lane: false, rotate: false },
];

pub static CLASSES: [ClassInfo; 3] = [
    ClassInfo::new("gpr", 0, 1, RegSet::of(0..16)),
    ClassInfo { narrow_bytes: Some(16), ..ClassInfo::new("xmm", 1, 1, RegSet::of(16..32)) },
    ClassInfo::new("ymm", 1, 1, RegSet::of(16..32)),
];

/// A set with room for just this target's units.
pub type Units = UnitSet<1>;

pub const ALLOCATABLE: RegSet = RegSet::of(0..4).with(5..32);
pub const CALLEE_SAVED: RegSet = RegSet::of(3..4).with(5..6).with(12..16);
pub static CALL_CLOBBERS: RegSet = RegSet::of(0..3).with(6..12).with(16..33);

pub static VECTOR_REGISTERS: RegSet = RegSet::of(16..32);

pub const SEGMENTS: [&str; 6] = ["es", "cs", "ss", "ds", "fs", "gs"];
pub const HIGH_BYTES: [&str; 4] = ["ah", "ch", "dh", "bh"];

/// By the logarithm of the width in bytes, and then by unit.
#[rustfmt::skip]
pub const NAMES: [[&str; 16]; 4] = [
    ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"],
    ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"],
    ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"],
    ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"],
];

/// Of a physical register.
pub fn is_vector(reg: Reg) -> bool {
    (XMM0..FLAGS).contains(&reg.start())
}

pub fn dwarf_number(reg: Reg) -> u16 {
    if is_vector(reg) {
        return reg.start() + 1;
    }
    *[0, 2, 1, 3, 7, 6, 4, 5].get(reg.start() as usize).unwrap_or(&reg.start())
}

/// The register that a name of any width, without its `%`, lies in.
pub fn named(name: &str) -> Option<Reg> {
    let general = NAMES.iter().find_map(|names| names.iter().position(|&each| each == name));
    let vector = || {
        let digits = name.strip_prefix(['x', 'y', 'z'])?.strip_prefix("mm")?;
        digits.parse::<usize>().ok().filter(|&number| number < 16)
    };
    let high = || HIGH_BYTES.iter().position(|&each| each == name);
    let unit = general.or_else(high).or_else(|| Some(vector()? + XMM0 as usize))?;
    Some(Reg::physical(unit as Unit, 1))
}
