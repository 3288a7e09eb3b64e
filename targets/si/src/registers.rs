//! The register files. A scalar unit has the number that instructions encode it by.

use xllc_backend::machine::{Bank, Class, ClassInfo, Operand, Reg, RegSet, Unit};

/// The numbered SGPRs that all processors have.
pub const SGPR_COUNT: Unit = 102;
pub const V0: Unit = 128;
pub const A0: Unit = V0 + 256;

pub const FLAT_SCRATCH: Reg = Reg::physical(102, 2);
pub const VCC: Reg = Reg::physical(106, 2);
/// Stands for the mode register, to keep instructions between the `s_setreg`s that they need.
pub const MODE: Reg = Reg::physical(108, 1);
pub const SHARED_BASE: Reg = Reg::physical(110, 2);
pub const PRIVATE_BASE: Reg = Reg::physical(112, 2);
/// The trap handler's registers that hold the work-group's y and z, the wave's number, and the work-group's x.
pub const TTMP7: Reg = Reg::physical(115, 1);
pub const TTMP8: Reg = Reg::physical(116, 1);
pub const TTMP9: Reg = Reg::physical(117, 1);
pub const M0: Reg = Reg::physical(124, 1);
/// On RDNA: reads as zero, and drops what is written.
pub const NULL: Reg = Reg::physical(125, 1);
pub const EXEC: Reg = Reg::physical(126, 2);

pub const SCRATCH_DESCRIPTOR: Reg = Reg::physical(0, 4);
pub const RETURN_ADDRESS: Reg = Reg::physical(30, 2);
/// No argument lies here, and no epilogue touches it.
pub const TAIL_CALL_TARGET: Reg = Reg::physical(44, 2);
/// Where the stack is a buffer, the next two count the bytes of a whole wave.
pub const STACK_POINTER: Reg = Reg::physical(32, 1);
pub const FRAME_POINTER: Reg = Reg::physical(33, 1);
/// Never allocated, so that code made after allocation has somewhere to work. Calls do not keep them.
pub const SPARE_PAIR: Reg = Reg::physical(40, 2);
pub const SPARE: Reg = Reg::physical(42, 1);
/// The same, in a function that allocates AGPRs.
pub const SPARE_VGPR: Reg = Reg::physical(V0 + 32, 1);

pub const SCALAR_BANK: u8 = 0;
pub const VECTOR_BANK: u8 = 1;
pub const ACCUMULATOR_BANK: u8 = 2;
pub const VGPRS: RegSet = RegSet::of(V0..V0 + 256);

pub static BANKS: [Bank; 3] = [
    Bank { name: "s", units: 0..108, unit_bytes: 4, per_lane: false, rotate: false },
    Bank { name: "v", units: V0..V0 + 256, unit_bytes: 4, per_lane: true, rotate: false },
    Bank { name: "a", units: A0..A0 + 256, unit_bytes: 4, per_lane: true, rotate: false },
];

const WIDTHS: [u8; 10] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32];

/// Tuples of VGPRs start at multiples of `vector_step`.
const fn class_info(index: usize, vector_step: Unit) -> ClassInfo {
    #[rustfmt::skip]
    const NAMES: [&str; 30] = [
        "s32", "s64", "s96", "s128", "s160", "s192", "s224", "s256", "s512", "s1024",
        "v32", "v64", "v96", "v128", "v160", "v192", "v224", "v256", "v512", "v1024",
        "a32", "a64", "a96", "a128", "a160", "a192", "a224", "a256", "a512", "a1024",
    ];
    let (bank, width) = ((index / WIDTHS.len()) as u8, WIDTHS[index % WIDTHS.len()]);
    let units = &BANKS[bank as usize].units;
    let last = 1 + if bank == SCALAR_BANK { SGPR_COUNT } else { units.end } - width as Unit;
    let starts = match (bank, width) {
        (SCALAR_BANK, 1) => RegSet::of(0..last).with(VCC.units()),
        (SCALAR_BANK, 2) => RegSet::of(VCC.start()..VCC.start() + 1).with_every(0..last, 2),
        (SCALAR_BANK, _) => RegSet::EMPTY.with_every(0..last, 4),
        (_, 1) => RegSet::of(units.start..last),
        _ => RegSet::EMPTY.with_every(units.start..last, vector_step),
    };
    ClassInfo::new(NAMES[index], bank, width, starts)
}

const fn classes<const N: usize>(vector_step: Unit) -> [ClassInfo; N] {
    let (mut classes, mut index) = ([const { class_info(0, 1) }; N], 1);
    while index < N {
        classes[index] = class_info(index, vector_step);
        index += 1;
    }
    classes
}

pub static CLASSES: [ClassInfo; 20] = classes(1);
/// CDNA's, with those of AGPRs last.
pub static EVEN_CLASSES: [ClassInfo; 30] = classes(2);

/// The bank and the width, which are the same on every processor.
#[inline]
pub fn shape_of(class: Class) -> (u8, u8) {
    (class.0 / WIDTHS.len() as u8, WIDTHS[usize::from(class.0) % WIDTHS.len()])
}

pub const S32: Class = Class(0);

pub const V32: Class = Class(10);

/// `None` for a width that no instruction takes.
pub const fn try_class(is_vector: bool, width: u8) -> Option<Class> {
    let mut index = 0;
    while index < WIDTHS.len() {
        if WIDTHS[index] == width {
            return Some(Class((index + is_vector as usize * WIDTHS.len()) as u8));
        }
        index += 1;
    }
    None
}

#[inline]
pub const fn class(is_vector: bool, width: u8) -> Class {
    try_class(is_vector, width).expect("a width of a class")
}

pub const fn accumulator_class(width: u8) -> Class {
    Class(class(true, width).0 + WIDTHS.len() as u8)
}

/// LLVM's convention: stripes of eight, so that a small budget has both kinds.
pub const CALLEE_SAVED: RegSet =
    with_stripes(RegSet::of(30..40).with(48..56).with(64..72).with(80..88).with(96..SGPR_COUNT), V0 + 40);

/// All else but the descriptor of scratch memory.
pub static CALL_CLOBBERS: RegSet = {
    let scalars = RegSet::of(4..30).with(40..48).with(56..64).with(72..80).with(88..96);
    with_stripes(scalars.with(VCC.units()).with(M0.units()).with(V0..V0 + 40).with(A0..A0 + 256), V0 + 48)
};
/// Where there is no such descriptor.
pub static ARCHITECTED_CALL_CLOBBERS: RegSet = CALL_CLOBBERS.with(SCRATCH_DESCRIPTOR.units());

/// Adds every other run of eight VGPRs.
const fn with_stripes(mut set: RegSet, mut start: Unit) -> RegSet {
    while start < V0 + 256 {
        set = set.with(start..start + 8);
        start += 16;
    }
    set
}

/// Whether an operand is an allocated VGPR or AGPR.
#[inline]
pub fn is_vgpr(operand: Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.start() >= V0)
}

#[inline]
pub fn is_agpr(operand: Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.start() >= A0)
}

/// The register that inline assembly names as `v3`, `s[4:7]` or `vcc`.
pub fn named(name: &str) -> Option<Reg> {
    let special = [
        ("vcc", VCC),
        ("vcc_lo", VCC.low()),
        ("vcc_hi", VCC.high()),
        ("m0", M0),
        ("exec", EXEC),
        ("exec_lo", EXEC.low()),
        ("exec_hi", EXEC.high()),
    ];
    if let Some(&(_, reg)) = special.iter().find(|each| each.0 == name) {
        return Some(reg);
    }
    let (base, count) = match name.as_bytes().first()? {
        b's' => (0, SGPR_COUNT),
        b'v' => (V0, 256),
        b'a' => (A0, 256),
        _ => return None,
    };
    let range = name[1..].strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&name[1..]);
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (first, last): (Unit, Unit) = (first.parse().ok()?, last.parse().ok()?);
    (first <= last && last < count && last - first < 32)
        .then(|| Reg::physical(base + first, (last - first + 1) as u8))
}
