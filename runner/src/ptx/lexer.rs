//! Splits PTX into tokens. An opcode with its modifiers is one token; a directive ends at the next dot.

use crate::error::{Error, Result, error, refuse};

#[derive(Clone, Copy)]
pub struct Token<'a> {
    text: &'a str,
    line: u32,
}

pub fn tokenize(text: &str) -> Result<Vec<Token<'_>>> {
    let bytes = text.as_bytes();
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%');
    let (mut tokens, mut at, mut line) = (Vec::new(), 0, 1);
    while let Some(&first) = bytes.get(at) {
        let start = at;
        at += 1;
        match (first, bytes.get(at)) {
            (b'\n', _) => line += 1,
            (b' ' | b'\t' | b'\r', _) => {}
            (b'/', Some(b'/')) => at = text[at..].find('\n').map_or(text.len(), |end| at + end),
            (b'/', Some(b'*')) => {
                let Some(length) = text[at + 1..].find("*/") else {
                    refuse!("line {line}: unclosed comment")
                };
                at += length + 3;
                line += text[start..at].matches('\n').count() as u32;
            }
            (b'"', _) => {
                let Some(length) = text[at..].find('"') else { refuse!("line {line}: unclosed string") };
                at += length + 1;
                tokens.push(Token { text: &text[start..at], line });
            }
            _ if !first.is_ascii_graphic() => refuse!("line {line}: unexpected byte {first:#04x}"),
            _ => {
                while in_word(first) || first == b'.' {
                    at += match bytes[at..] {
                        [byte, ..] if in_word(byte) || byte == b'.' && first != b'.' => 1,
                        [b':', b':', ..] => 2,
                        [b'+' | b'-', ..] if text[start..at].contains('.') && first.is_ascii_digit() => 1,
                        _ => break,
                    };
                }
                tokens.push(Token { text: &text[start..at], line });
            }
        }
    }
    Ok(tokens)
}

/// A number as it was written.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(f64),
}

fn parse_literal(text: &str) -> Option<Literal> {
    let digits = text.trim_end_matches('U');
    let integer = |digits, radix| u64::from_str_radix(digits, radix).ok();
    Some(match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => Literal::Integer(integer(&digits[2..], 16)?),
        [b'0', b'b' | b'B', ..] => Literal::Integer(integer(&digits[2..], 2)?),
        [b'0', b'f' | b'F', ..] => Literal::Single(integer(&digits[2..], 16)?.try_into().ok()?),
        [b'0', b'd' | b'D', ..] => Literal::Double(f64::from_bits(integer(&digits[2..], 16)?)),
        [b'0'..=b'9', ..] if digits.contains(['.', 'e', 'E']) => Literal::Double(digits.parse().ok()?),
        [b'0', ..] => Literal::Integer(integer(digits, 8)?),
        _ => Literal::Integer(integer(digits, 10)?),
    })
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token<'a>]) -> Self {
        Self { tokens, at: 0 }
    }

    /// The next token, or "" at the end.
    pub fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.text)
    }

    /// The line of the token that was taken last.
    pub fn line(&self) -> u32 {
        self.tokens.get(self.at.saturating_sub(1)).map_or(1, |token| token.line)
    }

    pub fn take(&mut self) -> Result<&'a str> {
        let Some(token) = self.tokens.get(self.at) else { refuse!("unexpected end of the text") };
        self.at += 1;
        Ok(token.text)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    fn expected(what: &str, found: &str) -> Error {
        error!("expected {what}, found `{found}`")
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        match self.take()? {
            found if found == text => Ok(()),
            found => Err(Self::expected(&format!("`{text}`"), found)),
        }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let text = self.take()?;
        let starts_name = |first: char| first.is_ascii_alphabetic() || "_$%".contains(first);
        if text.starts_with(starts_name) { Ok(text) } else { Err(Self::expected("a name", text)) }
    }

    pub fn at_literal(&self) -> bool {
        self.peek().starts_with(|first: char| first.is_ascii_digit() || first == '-')
    }

    pub fn literal(&mut self) -> Result<Literal> {
        let negative = self.eat("-");
        let text = self.take()?;
        Ok(match parse_literal(text).ok_or_else(|| Self::expected("a number", text))? {
            literal if !negative => literal,
            Literal::Integer(value) => Literal::Integer(value.wrapping_neg()),
            Literal::Single(bits) => Literal::Single(bits ^ 1 << 31),
            Literal::Double(value) => Literal::Double(-value),
        })
    }

    pub fn integer(&mut self) -> Result<u64> {
        match self.literal()? {
            Literal::Integer(value) => Ok(value),
            _ => refuse!("expected an integer"),
        }
    }

    /// Any number of `+N` and `-N`.
    pub fn offset(&mut self) -> Result<u64> {
        let mut offset = 0u64;
        while self.eat("+") || self.peek() == "-" {
            offset = offset.wrapping_add(self.integer()?);
        }
        Ok(offset)
    }

    /// Items with commas between them, and then `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn skip_line(&mut self) {
        let line = self.line();
        while self.tokens.get(self.at).is_some_and(|token| token.line == line) {
            self.at += 1;
        }
    }

    pub fn skip_past(&mut self, text: &str) -> Result<()> {
        while self.take()? != text {}
        Ok(())
    }

    /// Skips to the end of a block whose `{` has been taken.
    pub fn skip_block(&mut self) -> Result<()> {
        let mut depth = 1usize;
        while depth > 0 {
            match self.take()? {
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}
