//! The fields of the floating-point formats, and rounding a number into one with integer operations.

use xllc_backend::expr::{Emitter, Expr};
use xllc_ir::{Op, Type};

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub ty: Type,
    /// The bits under the exponent field. Those of `x86_fp80` include the leading one.
    pub fraction: u32,
    pub bias: i32,
}

/// A finite magnitude, `significand * 2^exponent`, with an `i32` exponent.
#[derive(Clone, Copy)]
pub(super) struct Scaled<'e> {
    pub significand: Expr<'e>,
    pub exponent: Expr<'e>,
}

impl Format {
    pub fn of(ty: Type) -> Self {
        let fraction = match ty {
            Type::F16 => 10,
            Type::BF16 => 7,
            Type::F32 => 23,
            Type::F64 => 52,
            Type::F80 => 64,
            _ => 112,
        };
        Self { ty, fraction, bias: (1 << (ty.bits() - fraction - 2)) - 1 }
    }

    pub fn integer(self) -> Type {
        Type::int(self.ty.bits())
    }

    /// The bits of the significand after the point.
    pub fn precision(self) -> u32 {
        self.fraction - u32::from(self.ty == Type::F80)
    }

    fn pattern<'e>(self, emitter: &'e Emitter<'e>, ty: Type, bits: u128) -> Expr<'e> {
        emitter.words(ty, |word| (bits >> (64 * word)) as u64)
    }

    fn power_bits(self, exponent: i32) -> u128 {
        let leading = u128::from(self.ty == Type::F80) << 63;
        ((exponent + self.bias).min(2 * self.bias + 1) as u128) << self.fraction | leading
    }

    /// `2^exponent` or its negative, for a normal exponent; infinity for a greater one.
    pub fn power<'e>(self, emitter: &'e Emitter<'e>, exponent: i32, negative: bool) -> Expr<'e> {
        self.pattern(
            emitter,
            self.ty,
            self.power_bits(exponent) | u128::from(negative) << (self.ty.bits() - 1),
        )
    }

    pub fn infinity_bits<'e>(self, emitter: &'e Emitter<'e>) -> Expr<'e> {
        self.pattern(emitter, self.integer(), self.power_bits(self.bias + 1))
    }

    pub fn least_normal_bits<'e>(self, emitter: &'e Emitter<'e>) -> Expr<'e> {
        self.pattern(emitter, self.integer(), 1 << self.fraction)
    }

    /// The least of the quiet NaNs.
    pub fn nan_bits<'e>(self, emitter: &'e Emitter<'e>) -> Expr<'e> {
        self.pattern(emitter, self.integer(), self.power_bits(self.bias + 1) | 1 << (self.precision() - 1))
    }

    /// The bits of a float without its sign.
    pub fn magnitude(self, value: Expr<'_>) -> Expr<'_> {
        value.to_bits().zext_in_reg(self.ty.bits() - 1)
    }

    /// The sign bit of a float, in its place.
    pub fn sign(self, value: Expr<'_>) -> Expr<'_> {
        value.to_bits() & value.emitter.ones(self.integer(), self.ty.bits() - 1..self.ty.bits())
    }

    pub fn decode(self, magnitude: Expr<'_>) -> Scaled<'_> {
        let field = (magnitude >> self.fraction).to(Type::I32);
        let mut significand = magnitude.zext_in_reg(self.fraction);
        if self.ty != Type::F80 {
            significand =
                field.equals(0).select(significand, significand | self.least_normal_bits(field.emitter));
        }
        Scaled { significand, exponent: field.binary(Op::UMax, 1) - (self.bias + self.precision() as i32) }
    }

    /// The magnitude bits of the float nearest to a number, ties to even.
    pub fn encode(self, number: Scaled<'_>) -> Expr<'_> {
        let emitter = number.significand.emitter;
        // Two spare bits at the top, so that a shift can drop every bit and rounding cannot carry out.
        let width = (number.significand.bits().max(self.precision() + 2) + 2).next_multiple_of(32);
        let significand = number.significand.to(Type::int(width));
        let zeros = significand.count(Op::Ctlz, false).to(Type::I32);
        let normal = significand << (zeros - 2).to(significand.ty);
        let field = number.exponent - zeros + (width as i32 - 1 + self.bias);
        let below_normal = (field.number(1) - field).binary(Op::SMax, 0);
        let dropped =
            (below_normal + (width - 3 - self.precision())).binary(Op::SMin, width - 1).to(normal.ty);
        let half = normal.number(1) << (dropped - 1);
        let rounded = ((normal + (half - 1) + ((normal >> dropped) & 1)) >> dropped).to(self.integer());
        // The leading one, and any carry from rounding, add to the exponent field.
        let mut bits = ((field + below_normal - 1).to(self.integer()) << self.precision()) + rounded;
        if self.ty == Type::F80 {
            let field = bits >> self.precision();
            bits = field << self.fraction
                | field.differs(0).to(bits.ty) << self.precision()
                | bits.zext_in_reg(self.precision());
        }
        let bits = field.sgt(2 * self.bias).select(self.infinity_bits(emitter), bits);
        significand.equals(0).select(bits.number(0), bits)
    }
}

impl Scaled<'_> {
    /// The same non-zero number, with the top bit of its significand at `position`, which is no lower.
    pub fn normalized(self, position: u32) -> Self {
        let shift = self.significand.count(Op::Ctlz, false) - (self.significand.bits() - 1 - position);
        Self { significand: self.significand << shift, exponent: self.exponent - shift.to(Type::I32) }
    }
}
