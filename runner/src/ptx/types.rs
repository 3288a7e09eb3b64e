//! PTX's fundamental types. A lane's value is a `u64`, extended as its type asks.

use super::lexer::Literal;
use crate::bits::{ones, sign_extend};
use crate::float::{Format, Rounding};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// Of the whole value, with both halves if it is packed.
    pub bits: u32,
    pub signed: bool,
    pub format: Option<Format>,
}

impl Type {
    pub const PREDICATE: Self = Self::unsigned(1);
    pub const U32: Self = Self::unsigned(32);
    pub const U64: Self = Self::unsigned(64);

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, signed: false, format: None }
    }

    pub fn named(name: &str) -> Option<Self> {
        let real = |bits, format| Some(Self { bits, signed: false, format: Some(format) });
        match name {
            "pred" => Some(Self::PREDICATE),
            "f16" => real(16, Format::Half),
            "f16x2" => real(32, Format::Half),
            "bf16" => real(16, Format::Brain),
            "bf16x2" => real(32, Format::Brain),
            "f32" => real(32, Format::Single),
            "f32x2" => real(64, Format::Single),
            "f64" => real(64, Format::Double),
            _ => {
                let bits = name.strip_prefix(['b', 'u', 's'])?.parse().ok()?;
                [8, 16, 32, 64].contains(&bits).then(|| Self {
                    bits,
                    signed: name.starts_with('s'),
                    format: None,
                })
            }
        }
    }

    pub fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    pub fn is_packed(self) -> bool {
        self.format.is_some_and(|format| format.bits() != self.bits)
    }

    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        if self.signed { sign_extend(value, self.bits) as u64 } else { value & ones(self.bits) }
    }

    /// The number that an extended value stands for.
    #[inline(always)]
    pub fn number(self, value: u64) -> i128 {
        if self.signed { (value as i64).into() } else { value.into() }
    }

    pub fn saturate(self, number: i128) -> u64 {
        let most = i128::from(ones(self.bits - u32::from(self.signed)));
        number.clamp(if self.signed { !most } else { 0 }, most) as u64
    }

    pub fn constant(self, literal: Literal) -> u64 {
        self.extend(match (literal, self.format) {
            (Literal::Integer(value), _) if self == Self::PREDICATE => (value != 0).into(),
            (Literal::Integer(value), _) => value,
            (Literal::Single(bits), None | Some(Format::Single)) => bits.into(),
            (Literal::Single(bits), Some(format)) => {
                format.encode(f32::from_bits(bits).into(), Rounding::Nearest)
            }
            (Literal::Double(value), format) => {
                format.unwrap_or(Format::Double).encode(value, Rounding::Nearest)
            }
        })
    }
}
