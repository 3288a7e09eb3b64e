//! Rows that do the same work, but for a size, a precision or the place of an operand.

use xllc_ir::Type;

use super::X;

/// A row on a `float`, and the same on a `double`.
#[derive(Clone, Copy)]
pub struct ByPrecision(X, X);

impl ByPrecision {
    #[inline]
    pub fn of(self, ty: Type) -> X {
        if ty == Type::F64 { self.1 } else { self.0 }
    }
}

pub const FLOAT_ADD: ByPrecision = ByPrecision(X::Addss, X::Addsd);
pub const FLOAT_SUBTRACT: ByPrecision = ByPrecision(X::Subss, X::Subsd);
pub const FLOAT_MULTIPLY: ByPrecision = ByPrecision(X::Mulss, X::Mulsd);
pub const FLOAT_DIVIDE: ByPrecision = ByPrecision(X::Divss, X::Divsd);
pub const SQUARE_ROOT: ByPrecision = ByPrecision(X::Sqrtss, X::Sqrtsd);
pub const FLOAT_MIN: ByPrecision = ByPrecision(X::Minss, X::Minsd);
pub const FLOAT_MAX: ByPrecision = ByPrecision(X::Maxss, X::Maxsd);
pub const COMPARE_TO_MASK: ByPrecision = ByPrecision(X::Cmpss, X::Cmpsd);
pub const COMPARE_TO_FLAGS: ByPrecision = ByPrecision(X::Ucomiss, X::Ucomisd);
pub const FROM_INTEGER: ByPrecision = ByPrecision(X::Cvtsi2ss, X::Cvtsi2sd);
pub const TO_INTEGER: ByPrecision = ByPrecision(X::Cvttss2si, X::Cvttsd2si);
pub const FROM_OTHER_PRECISION: ByPrecision = ByPrecision(X::Cvtsd2ss, X::Cvtss2sd);

pub const ROUND: ByPrecision = ByPrecision(X::Roundss, X::Roundsd);

/// A fused product and sum, by what becomes of the register that it updates.
#[derive(Clone, Copy, Debug)]
pub struct Fused {
    /// A factor, where the other may be in memory.
    pub times_place: X,
    /// A factor, where the addend may be in memory.
    pub plus_place: X,
    pub accumulates: X,
}

const fn fused(times_place: X, plus_place: X, accumulates: X) -> Fused {
    Fused { times_place, plus_place, accumulates }
}

/// Even lanes subtract and odd ones add, and the other way round.
pub const ALTERNATING: [Fused; 2] = [
    fused(X::Vfmaddsub132p, X::Vfmaddsub213p, X::Vfmaddsub231p),
    fused(X::Vfmsubadd132p, X::Vfmsubadd213p, X::Vfmsubadd231p),
];

impl Fused {
    pub fn of(is_packed: bool, negates_product: bool, negates_addend: bool) -> Self {
        match (is_packed, negates_product, negates_addend) {
            (false, false, false) => fused(X::Vfmadd132s, X::Vfmadd213s, X::Vfmadd231s),
            (false, false, true) => fused(X::Vfmsub132s, X::Vfmsub213s, X::Vfmsub231s),
            (false, true, false) => fused(X::Vfnmadd132s, X::Vfnmadd213s, X::Vfnmadd231s),
            (false, true, true) => fused(X::Vfnmsub132s, X::Vfnmsub213s, X::Vfnmsub231s),
            (true, false, false) => fused(X::Vfmadd132p, X::Vfmadd213p, X::Vfmadd231p),
            (true, false, true) => fused(X::Vfmsub132p, X::Vfmsub213p, X::Vfmsub231p),
            (true, true, false) => fused(X::Vfnmadd132p, X::Vfnmadd213p, X::Vfnmadd231p),
            (true, true, true) => fused(X::Vfnmsub132p, X::Vfnmsub213p, X::Vfnmsub231p),
        }
    }
}

/// Extends the first lanes of a vector, from and to so many bits.
pub fn lane_extension(is_signed: bool, from: u32, to: u32) -> X {
    let rows = match (from, to) {
        (8, 16) => [X::Pmovzxbw, X::Pmovsxbw],
        (8, 32) => [X::Pmovzxbd, X::Pmovsxbd],
        (8, _) => [X::Pmovzxbq, X::Pmovsxbq],
        (16, 32) => [X::Pmovzxwd, X::Pmovsxwd],
        (16, _) => [X::Pmovzxwq, X::Pmovsxwq],
        _ => [X::Pmovzxdq, X::Pmovsxdq],
    };
    rows[usize::from(is_signed)]
}

/// An operation on two integers, which sets the flags by its result.
#[derive(Clone, Copy, PartialEq)]
pub struct Arithmetic {
    /// Updates a register, with a register or memory.
    pub to_register: X,
    /// Updates memory, with a register.
    pub to_memory: X,
    /// Updates either, with a number.
    pub immediate: X,
}

pub const ADD: Arithmetic = Arithmetic { to_register: X::Add, to_memory: X::AddTo, immediate: X::AddImm };
pub const SUB: Arithmetic = Arithmetic { to_register: X::Sub, to_memory: X::SubTo, immediate: X::SubImm };
pub const AND: Arithmetic = Arithmetic { to_register: X::And, to_memory: X::AndTo, immediate: X::AndImm };
pub const OR: Arithmetic = Arithmetic { to_register: X::Or, to_memory: X::OrTo, immediate: X::OrImm };
pub const XOR: Arithmetic = Arithmetic { to_register: X::Xor, to_memory: X::XorTo, immediate: X::XorImm };

impl Arithmetic {
    pub fn includes(x: X) -> bool {
        [ADD, SUB, AND, OR, XOR]
            .iter()
            .any(|each| [each.to_register, each.to_memory, each.immediate].contains(&x))
    }
}

/// A shift by `cl`, and the same by a number.
#[derive(Clone, Copy)]
pub struct Shift {
    pub by_register: X,
    pub by_number: X,
}

pub const SHIFT_LEFT: Shift = Shift { by_register: X::ShiftLeft, by_number: X::ShiftLeftImm };
pub const SHIFT_RIGHT: Shift = Shift { by_register: X::ShiftRight, by_number: X::ShiftRightImm };
pub const SHIFT_SIGNED: Shift = Shift { by_register: X::ShiftSigned, by_number: X::ShiftSignedImm };
pub const ROTATE_LEFT: Shift = Shift { by_register: X::RotateLeft, by_number: X::RotateLeftImm };
pub const ROTATE_RIGHT: Shift = Shift { by_register: X::RotateRight, by_number: X::RotateRightImm };
pub const FUNNEL_LEFT: Shift = Shift { by_register: X::FunnelLeft, by_number: X::FunnelLeftImm };
pub const FUNNEL_RIGHT: Shift = Shift { by_register: X::FunnelRight, by_number: X::FunnelRightImm };

/// Of one, two or four bytes.
pub fn sign_extension(bytes: u64) -> X {
    match bytes {
        1 => X::SignExtendByte,
        2 => X::SignExtendHalf,
        _ => X::SignExtendWord,
    }
}
