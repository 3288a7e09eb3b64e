//! A buffer of assembly text. Printing is hot, so this avoids `std::fmt`.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub bytes: Vec<u8>,
}

impl Text {
    #[inline]
    pub fn str(&mut self, text: &str) -> &mut Self {
        self.raw(text.as_bytes())
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.bytes.push(byte);
        self
    }

    #[inline]
    pub fn uint(&mut self, value: impl Into<u64>) -> &mut Self {
        match value.into() {
            value @ ..10 => self.byte(b'0' + value as u8),
            value @ ..100 => self.raw(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10]),
            value => self.long_uint(value),
        }
    }

    fn long_uint(&mut self, value: u64) -> &mut Self {
        const BASE: u64 = 100_000_000;
        let digits = eight_digits((value % BASE) as u32);
        let skipped = if value < BASE { digits.trailing_zeros() / 8 } else { 0 };
        if value >= BASE {
            self.uint(value / BASE);
        }
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * skipped);
        push_first(&mut self.bytes, text.to_le_bytes(), 8 - skipped as usize);
        self
    }

    #[inline]
    pub fn int(&mut self, value: impl Into<i64>) -> &mut Self {
        let value: i64 = value.into();
        if value < 0 {
            self.byte(b'-');
        }
        self.uint(value.unsigned_abs())
    }

    /// `+n` or `-n`; nothing for 0.
    pub fn addend(&mut self, value: impl Into<i64>) -> &mut Self {
        match value.into() {
            0 => self,
            value if value > 0 => self.byte(b'+').int(value),
            value => self.int(value),
        }
    }

    /// At least `digits` upper-case digits, with no prefix.
    pub fn hex(&mut self, value: u64, digits: u32) -> &mut Self {
        for digit in (0..digits.max(value.max(1).ilog(16) + 1)).rev() {
            self.byte(b"0123456789ABCDEF"[(value.checked_shr(4 * digit).unwrap_or(0) & 15) as usize]);
        }
        self
    }

    /// A string literal.
    pub fn quoted(&mut self, bytes: &[u8]) -> &mut Self {
        self.byte(b'"');
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.raw(&[b'\\', byte]),
                b' '..=b'~' => self.byte(byte),
                _ => self.raw(&[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
            };
        }
        self.byte(b'"')
    }

    /// The name of a symbol or a section, in quotes unless it is plain.
    pub fn name(&mut self, name: &[u8]) -> &mut Self {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
        let starts_plainly = match name {
            [b'.', second, ..] => !second.is_ascii_digit(),
            [first, ..] => first.is_ascii_alphabetic() || *first == b'_',
            [] => false,
        };
        if starts_plainly && name.iter().all(is_plain) {
            return self.raw(name);
        }
        // Assemblers undo only the first two escapes. A line break has no spelling, and as itself would make the
        // rest of the name a statement; so it is written as `llc` writes it.
        self.byte(b'"');
        for &byte in name {
            match byte {
                b'"' | b'\\' => self.raw(&[b'\\', byte]),
                b'\n' => self.str("\\n"),
                _ => self.byte(byte),
            };
        }
        self.byte(b'"')
    }
}

/// Appends the first `count` bytes. Copying them all and dropping some is much quicker than a copy of unknown length.
#[inline]
pub fn push_first<const N: usize>(out: &mut Vec<u8>, bytes: [u8; N], count: usize) {
    let end = out.len() + count;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// The decimal digits of a number below 10^8, one a byte, the most significant in the lowest. Each step halves
/// all the fields at once, dividing by a multiplication.
#[inline]
fn eight_digits(value: u32) -> u64 {
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8
}

impl std::fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.str(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Text;

    #[test]
    fn numbers_print_as_std_prints_them() {
        let near_powers = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10i64.pow(power) + step));
        let fields = (0..10_000).flat_map(|field| [field, 10_001 * field]);
        for value in near_powers.chain(fields).chain([-1, -128, i64::MAX, i64::MIN]) {
            let mut text = Text::default();
            text.int(value).byte(b' ').hex(value as u64, 4);
            assert_eq!(text.bytes, format!("{value} {value:04X}").as_bytes());
        }
    }

    #[test]
    fn odd_names_are_quoted() {
        let mut text = Text::default();
        text.name(b"a.b").name(b"1x").name(b"a\"b").name(b".5").quoted(b"\n\\");
        assert_eq!(text.bytes, br#"a.b"1x""a\"b"".5""\012\\""#);
    }
}
