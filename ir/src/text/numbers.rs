//! Integer and floating-point literals.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round};

use super::lexer::Lexer;
use crate::reader::constants::from_words;
use crate::{ConstantKind, Result, Type, mask};

/// Enough for the widest integer in decimal.
const MAX_DIGITS: usize = 5000;

/// The literal modulo 2^`bits`, as LLVM has it.
fn integer(word: &[u8], bits: u32) -> Option<ConstantKind> {
    let (radix, digits) = match word {
        [b'u' | b's', b'0', b'x', digits @ ..] => (16, digits),
        [b'-', digits @ ..] | digits => (10, digits),
    };
    if digits.is_empty() || digits.len() > MAX_DIGITS {
        return None;
    }
    let mut words = vec![0u64; bits.div_ceil(64) as usize];
    for &digit in digits {
        let mut carry = u128::from(char::from(digit).to_digit(radix)?);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            (*word, carry) = (carry as u64, carry >> 64);
        }
    }
    if word[0] == b'-' {
        let mut carry = true;
        words.iter_mut().for_each(|word| (*word, carry) = (!*word).overflowing_add(carry.into()));
    } else if let Some(top) = words.iter().rposition(|&word| word != 0).filter(|_| word[0] == b's') {
        // The highest set bit of a signed hexadecimal literal is its sign.
        words[top] |= !mask(64 - words[top].leading_zeros());
        words[top + 1..].fill(u64::MAX);
    }
    *words.last_mut()? &= mask((bits - 1) % 64 + 1);
    Some(from_words(words))
}

/// A double's bits in a narrower format, if nothing is lost.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i32, double & mask(52));
    let (top, dropped) = (mask(exponent_bits) as i32, 52 - fraction_bits);
    let (exponent, significand, shift) = match exponent - 1023 + top / 2 {
        _ if exponent == 0x7ff => (top, fraction, dropped),
        _ if double << 1 == 0 => (0, 0, 0),
        biased if biased >= top => return None,
        biased if biased > 0 => (biased, fraction, dropped),
        biased => (0, fraction | 1 << 52, dropped + (1 - biased) as u32),
    };
    let sign = double >> 63 << (exponent_bits + fraction_bits);
    (significand & mask(shift) == 0).then(|| sign | (exponent as u64) << fraction_bits | significand >> shift)
}

fn hexadecimal(digits: &[u8], most: usize) -> Option<u128> {
    let step = |value: u128, &digit: &u8| Some(value << 4 | u128::from(char::from(digit).to_digit(16)?));
    digits.iter().try_fold(0, step).filter(|_| (1..=most).contains(&digits.len()))
}

/// The forms of LLVM 22, which lose nothing. They are quick to read.
fn exact_float(literal: &[u8], ty: Type) -> Option<ConstantKind> {
    let wide = |low: u128, high: u128| Some(from_words(vec![low as u64, high as u64]));
    let double = match (literal, ty) {
        ([b'0', b'x', b'H', digits @ ..], Type::F16) | ([b'0', b'x', b'R', digits @ ..], Type::BF16) => {
            return Some(ConstantKind::Bits(hexadecimal(digits, 4)? as u64));
        }
        ([b'0', b'x', b'K', digits @ ..], Type::F80) => {
            return hexadecimal(digits, 20).and_then(|bits| wide(bits, bits >> 64));
        }
        // These two spell their low word first.
        ([b'0', b'x', b'L', digits @ ..], Type::F128) | ([b'0', b'x', b'M', digits @ ..], Type::PPC_F128) => {
            let (low, high) = digits.split_at(if digits.len() < 16 { 0 } else { 16 });
            let word = |digits: &[u8]| if digits.is_empty() { Some(0) } else { hexadecimal(digits, 16) };
            return wide(word(low)?, word(high)?);
        }
        ([b'0', b'x', digits @ ..], _) => hexadecimal(digits, 16)? as u64,
        _ if literal.contains(&b'.') => std::str::from_utf8(literal).ok()?.parse::<f64>().ok()?.to_bits(),
        _ => return None,
    };
    Some(ConstantKind::Bits(match ty {
        Type::F64 => double,
        Type::F32 => narrow(double, 8, 23)?,
        Type::F16 => narrow(double, 5, 10)?,
        Type::BF16 => narrow(double, 8, 7)?,
        _ => return None,
    }))
}

/// A number, rounded once to the nearest; an infinity; or a NaN. `None` if a number becomes infinite or zero.
fn rounded<F: Float>(text: &str) -> Option<u128> {
    let payload = |name: &str| {
        let digits = text.get(1..)?.strip_prefix(name)?.strip_prefix("(0x")?.strip_suffix(')')?;
        hexadecimal(digits.as_bytes(), 32)
    };
    let magnitude = match text.strip_prefix(['+', '-']) {
        Some("inf") => F::INFINITY,
        Some("qnan") => F::NAN,
        Some(_) if let Some(bits) = payload("nan") => F::qnan(Some(bits)),
        Some(_) if let Some(bits) = payload("snan") => F::snan(Some(bits)),
        _ if text.contains('.') => {
            let outcome = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
            let is_lost = !outcome.status.is_empty() && !outcome.value.is_finite_non_zero();
            return (!is_lost).then(|| outcome.value.to_bits());
        }
        _ => return None,
    };
    Some(if text.starts_with('-') { -magnitude } else { magnitude }.to_bits())
}

/// The forms that LLVM 23 added.
fn later_float(literal: &[u8], ty: Type) -> Option<ConstantKind> {
    let (text, digits) = (std::str::from_utf8(literal).ok()?, ty.bits() as usize / 4);
    let bits = match (literal.strip_prefix(b"f0x"), ty) {
        (Some(bits), _) => hexadecimal(bits, digits).filter(|_| bits.len() == digits),
        _ if literal.len() > MAX_DIGITS => None,
        (_, Type::F16) => rounded::<Half>(text),
        (_, Type::BF16) => rounded::<BFloat>(text),
        (_, Type::F32) => rounded::<Single>(text),
        (_, Type::F64) => rounded::<Double>(text),
        (_, Type::F80) => rounded::<X87DoubleExtended>(text),
        (_, Type::F128) => rounded::<Quad>(text),
        _ => None,
    }?;
    Some(from_words([bits as u64, (bits >> 64) as u64][..digits.div_ceil(16)].to_vec()))
}

impl Lexer<'_> {
    /// A decimal literal that fits 64 bits, if there is one, in two's complement.
    #[inline(always)]
    pub fn small_integer(&mut self) -> Option<u64> {
        let negative = self.peek() == b'-';
        let (value, end) = self.digits_at(self.position + usize::from(negative))?;
        self.seek(end);
        Some(if negative { value.wrapping_neg() } else { value })
    }

    pub fn literal(&mut self, ty: Type) -> Result<ConstantKind> {
        if ty.is_int() {
            if ty.bits() <= 64
                && let Some(value) = self.small_integer()
            {
                return Ok(ConstantKind::Bits(value & mask(ty.bits())));
            }
            let value = self.keyword(|word| integer(word, ty.bits()));
            return value.ok_or_else(|| self.expected(&format!("an integer of at most {MAX_DIGITS} digits")));
        }
        if !ty.is_float() {
            return Err(self.error("a number must have an integer or floating-point type"));
        }
        let rest = self.rest();
        let mut length = rest.iter().take_while(|&&byte| byte == b'+' || super::is_name_byte(byte)).count();
        if rest[..length].ends_with(b"nan") && rest.get(length) == Some(&b'(') {
            length = memchr::memchr(b')', rest).map_or(length, |close| close + 1);
        }
        let literal = &rest[..length];
        let value = exact_float(literal, ty).or_else(|| later_float(literal, ty)).ok_or_else(|| {
            self.error(format!("`{}` is not a floating-point value of type `{ty}`", super::excerpt(literal)))
        })?;
        self.advance(length);
        Ok(value)
    }
}
