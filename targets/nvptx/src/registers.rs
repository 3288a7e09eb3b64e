//! PTX has any number of registers of each size, and they hold bits of any type.

use xllc_backend::machine::{Bank, Class, ClassInfo, RegSet, Unit};
use xllc_ir::Type;

pub const PREDICATE: Class = Class(0);
pub const B16: Class = Class(1);
pub const B32: Class = Class(2);
pub const B64: Class = Class(3);
/// Only for inline assembly.
pub const B128: Class = Class(4);

/// For each class, the type in its declaration and the prefix of its registers.
pub const SPELLINGS: [(&str, &str); 5] =
    [("pred", "%p"), ("b16", "%rs"), ("b32", "%r"), ("b64", "%rd"), ("b128", "%rq")];

const fn bank(class: Class, unit_bytes: u32) -> Bank {
    let unit = class.0 as Unit;
    Bank {
        name: SPELLINGS[class.0 as usize].0,
        units: unit..unit + 1,
        unit_bytes,
        per_lane: false,
        rotate: false,
    }
}

const fn class(class: Class) -> ClassInfo {
    ClassInfo::new(SPELLINGS[class.0 as usize].0, class.0, 1, RegSet::EMPTY)
}

pub static BANKS: [Bank; 5] = [bank(PREDICATE, 1), bank(B16, 2), bank(B32, 4), bank(B64, 8), bank(B128, 16)];
pub static CLASSES: [ClassInfo; 5] = [class(PREDICATE), class(B16), class(B32), class(B64), class(B128)];

/// The class that holds a number, or a vector of them.
#[inline]
pub fn class_of_type(ty: Type) -> Class {
    debug_assert!(!ty.element().is_ptr(), "only the layout knows a pointer's width");
    match ty.bits() * ty.lanes() {
        1 => PREDICATE,
        ..=16 => B16,
        17..=32 => B32,
        33..=64 => B64,
        _ => B128,
    }
}

pub const fn class_bits(class: Class) -> u32 {
    if class.0 == 0 { 1 } else { 8 << class.0 }
}
