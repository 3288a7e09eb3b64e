//! IEEE arithmetic on bit patterns, in any format and rounding direction.
//!
//! The host does f32 and f64 to nearest. Everything else is computed exactly on integers and rounded once.

use crate::bits::ones;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Up,
    Down,
    Zero,
}

impl Rounding {
    pub fn to_integral(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Up => value.ceil(),
            Self::Down => value.floor(),
            Self::Zero => value.trunc(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    Brain,
    Single,
    Double,
}

/// `significand` × 2^`exponent`. An inexact significand is long, and has its last bit set.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    /// Moves the leading one to bit `top`, which must not be below it.
    fn normalized(self, top: u32) -> Self {
        let shift = self.significand.leading_zeros() - (127 - top);
        Self { significand: self.significand << shift, exponent: self.exponent - shift as i32, ..self }
    }

    fn plus(self, other: Self) -> Self {
        if self.significand == 0 || other.significand == 0 {
            return if self.significand == 0 { other } else { self };
        }
        let (a, b) = (self.normalized(125), other.normalized(125));
        let (large, small) =
            if (a.exponent, a.significand) >= (b.exponent, b.significand) { (a, b) } else { (b, a) };
        let shift = (large.exponent - small.exponent).min(127);
        let kept = small.significand >> shift;
        let aligned = kept | u128::from(kept << shift != small.significand);
        let same_sign = large.negative == small.negative;
        Self {
            significand: if same_sign { large.significand + aligned } else { large.significand - aligned },
            ..large
        }
    }
}

#[inline(always)]
fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

impl Format {
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::Brain => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    #[inline(always)]
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::Brain => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    #[inline(always)]
    pub const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    #[inline(always)]
    pub const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits())
    }

    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits() - 1)
    }

    pub const fn nan(self) -> u64 {
        self.infinity() | self.quiet_bit()
    }

    pub const fn bias(self) -> i32 {
        (self.infinity() >> (self.fraction_bits() + 1)) as i32
    }

    pub const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits()
    }

    pub const fn exponent_field(self, x: u64) -> i32 {
        ((x & self.infinity()) >> self.fraction_bits()) as i32
    }

    #[inline(always)]
    pub const fn magnitude(self, x: u64) -> u64 {
        x & (self.sign() - 1)
    }

    #[inline(always)]
    pub const fn is_nan(self, x: u64) -> bool {
        self.magnitude(x) > self.infinity()
    }

    pub const fn is_finite(self, x: u64) -> bool {
        self.magnitude(x) < self.infinity()
    }

    /// Turns a denormal into a zero of its sign.
    #[inline(always)]
    pub const fn flush(self, x: u64) -> u64 {
        if x & self.infinity() == 0 { x & self.sign() } else { x }
    }

    /// The bit of `llvm.is.fpclass` that holds for `x`.
    pub fn class(self, x: u64) -> u32 {
        let rank = match self.magnitude(x) {
            0 => 0,
            _ if self.is_nan(x) => return if x & self.quiet_bit() == 0 { 1 } else { 2 },
            size if size == self.infinity() => 3,
            size if size >> self.fraction_bits() == 0 => 1,
            _ => 2,
        };
        if x & self.sign() == 0 { 64 << rank } else { 32 >> rank }
    }

    /// Clamps to [0, 1], with 0 for NaN.
    pub fn saturate(self, x: u64) -> u64 {
        if self.is_nan(x) || x & self.sign() != 0 { 0 } else { x.min(self.one()) }
    }

    /// The lesser or greater of two numbers that are not NaN; -0 is below +0.
    pub fn pick(self, a: u64, b: u64, greater: bool) -> u64 {
        if self.value(a).total_cmp(&self.value(b)).is_gt() == greater { a } else { b }
    }

    #[inline(always)]
    pub fn value(self, x: u64) -> f64 {
        match self {
            Self::Double => f64::from_bits(x),
            Self::Single => single(x).into(),
            Self::Brain => single(x << 16).into(),
            Self::Half => {
                let size = match self.magnitude(x) {
                    size if size < 0x7c00 => f64::from_bits(size << 42) * f64::from_bits((2046 - 15) << 52),
                    size => f64::from_bits(Self::Double.infinity() | size << 42),
                };
                if x & 0x8000 == 0 { size } else { -size }
            }
        }
    }

    #[inline]
    pub fn encode(self, value: f64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Self::Double, _) => value.to_bits(),
            (Self::Single, Rounding::Nearest) => (value as f32).to_bits().into(),
            _ if value.is_finite() => self.round(Self::Double.exact(value.to_bits()), rounding),
            _ => {
                let sign = if value.is_sign_negative() { self.sign() } else { 0 };
                sign | if value.is_nan() { self.nan() } else { self.infinity() }
            }
        }
    }

    pub fn encode_integer(self, value: i128, rounding: Rounding) -> u64 {
        self.round(Exact { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 }, rounding)
    }

    fn exact(self, x: u64) -> Exact {
        let field = self.exponent_field(x);
        let significand = x & ones(self.fraction_bits()) | u64::from(field != 0) << self.fraction_bits();
        let exponent = field.max(1) - self.bias() - self.fraction_bits() as i32;
        Exact { negative: x & self.sign() != 0, significand: significand.into(), exponent }
    }

    fn round(self, number: Exact, rounding: Rounding) -> u64 {
        let sign = if number.negative { self.sign() } else { 0 };
        if number.significand == 0 {
            return sign;
        }
        let Exact { significand, exponent, negative } = number.normalized(126);
        let field = exponent + 126 + self.bias();
        let dropped = 126 - self.fraction_bits() as i32 + (1 - field).max(0);
        let (kept, rest) = match dropped {
            128.. => (0, 1),
            _ => ((significand >> dropped) as u64, significand << (128 - dropped)),
        };
        let outward = rounding == if negative { Rounding::Down } else { Rounding::Up };
        let nearest = rounding == Rounding::Nearest;
        let half = 1 << 127;
        let increment =
            if nearest { rest > half || rest == half && kept & 1 == 1 } else { outward && rest != 0 };
        // The leading one of `kept` carries into the exponent field.
        let below = (field - 1).clamp(0, 2 * self.bias()) as u64;
        let size = (below << self.fraction_bits()) + kept + u64::from(increment);
        sign | size.min(self.infinity() - u64::from(!nearest && !outward))
    }

    /// (`a` × `b` + `c`) × 2^`scale`, rounded once.
    pub fn scaled_fma(self, a: u64, b: u64, c: u64, scale: i32, rounding: Rounding) -> u64 {
        if !(self.is_finite(a) && self.is_finite(b) && self.is_finite(c)) {
            return self.encode(self.value(a).mul_add(self.value(b), self.value(c)), rounding);
        }
        let (a, b, c) = (self.exact(a), self.exact(b), self.exact(c));
        let (negative, significand) = (a.negative != b.negative, a.significand * b.significand);
        let mut sum = Exact { negative, significand, exponent: a.exponent + b.exponent }.plus(c);
        if sum.significand == 0 {
            sum.negative = if negative == c.negative { negative } else { rounding == Rounding::Down };
        }
        sum.exponent += scale;
        self.round(sum, rounding)
    }

    #[inline]
    pub fn fma(self, a: u64, b: u64, c: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Self::Single, Rounding::Nearest) => single(a).mul_add(single(b), single(c)).to_bits().into(),
            (Self::Double, Rounding::Nearest) => {
                self.value(a).mul_add(self.value(b), self.value(c)).to_bits()
            }
            _ => self.scaled_fma(a, b, c, 0, rounding),
        }
    }

    #[inline]
    pub fn add(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Self::Single, Rounding::Nearest) => (single(a) + single(b)).to_bits().into(),
            (Self::Double, Rounding::Nearest) => (self.value(a) + self.value(b)).to_bits(),
            _ => self.scaled_fma(a, self.one(), b, 0, rounding),
        }
    }

    #[inline]
    pub fn mul(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            (Self::Single, Rounding::Nearest) => (single(a) * single(b)).to_bits().into(),
            (Self::Double, Rounding::Nearest) => (self.value(a) * self.value(b)).to_bits(),
            // Adding a zero of the product's sign changes nothing.
            _ => self.scaled_fma(a, b, (a ^ b) & self.sign(), 0, rounding),
        }
    }

    /// `x` × 2^`scale`.
    pub fn ldexp(self, x: u64, scale: i32, rounding: Rounding) -> u64 {
        self.scaled_fma(x, self.one(), x & self.sign(), scale.clamp(-5000, 5000), rounding)
    }

    pub fn div(self, a: u64, b: u64, rounding: Rounding) -> u64 {
        let ordinary = |x| self.is_finite(x) && self.magnitude(x) != 0;
        // An f64 quotient is long enough that rounding it to nearest again does no harm.
        if rounding == Rounding::Nearest || !ordinary(a) || !ordinary(b) {
            return self.encode(self.value(a) / self.value(b), rounding);
        }
        let (a, b) = (self.exact(a).normalized(126), self.exact(b).normalized(60));
        let significand = (a.significand / b.significand) | u128::from(a.significand % b.significand != 0);
        self.round(
            Exact { negative: a.negative != b.negative, significand, exponent: a.exponent - b.exponent },
            rounding,
        )
    }

    pub fn sqrt(self, x: u64, rounding: Rounding) -> u64 {
        if rounding == Rounding::Nearest || x == 0 || x >= self.infinity() {
            return self.encode(self.value(x).sqrt(), rounding);
        }
        let odd = self.exact(x).normalized(124).exponent & 1;
        let square = self.exact(x).normalized(124 + odd as u32);
        let root = square.significand.isqrt();
        let significand = root | u128::from(root * root != square.significand);
        self.round(Exact { negative: false, significand, exponent: square.exponent / 2 }, rounding)
    }
}

#[cfg(test)]
mod tests {
    use super::Format::*;
    use super::Rounding::*;

    fn patterns(count: usize) -> impl Iterator<Item = [u64; 3]> {
        let mut state = 0x9e37_79b9_7f4a_7c15_u64;
        let mut next = move || {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            state
        };
        (0..count).map(move |_| [next(), next(), next()])
    }

    #[test]
    fn exact_fma_agrees_with_the_host() {
        for format in [Single, Double] {
            for bits in patterns(50_000) {
                let [a, b, c] = bits.map(|x| x >> (64 - format.bits()));
                let cancelling = format.mul(a, b, Nearest) ^ format.sign();
                for c in [c, cancelling, 0] {
                    let (ours, host) = (format.scaled_fma(a, b, c, 0, Nearest), format.fma(a, b, c, Nearest));
                    assert!(ours == host || format.is_nan(ours) && format.is_nan(host), "{a:x} {b:x} {c:x}");
                }
            }
        }
    }

    #[test]
    fn directed_roundings_bracket_the_nearest() {
        for format in [Half, Brain, Single, Double] {
            for bits in patterns(20_000) {
                let [a, b, _] = bits.map(|x| (x >> (65 - format.bits())) % (format.infinity() - 1) + 1);
                let all =
                    |r| [format.add(a, b, r), format.mul(a, b, r), format.div(a, b, r), format.sqrt(a, r)];
                for i in 0..4 {
                    let (down, up, nearest) = (all(Down)[i], all(Up)[i], all(Nearest)[i]);
                    assert!(up - down <= 1 && (down..=up).contains(&nearest), "{format:?} {i} {a:x} {b:x}");
                    assert_eq!(all(Zero)[i], down);
                }
            }
        }
    }

    #[test]
    fn every_half_survives_a_round_trip() {
        assert_eq!((Half.value(0x3c00), Half.value(1)), (1.0, 0.5f64.powi(24)));
        for x in (0..=0xffff).filter(|&x| !Half.is_nan(x)) {
            assert_eq!(Half.encode(Half.value(x), Nearest), x);
        }
    }
}
