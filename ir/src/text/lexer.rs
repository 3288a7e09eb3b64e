//! A cursor over the source's bytes. There are no token objects: the parser knows what may come next and
//! asks for it. The cursor always rests on the first byte of a token, or at the end.

use std::borrow::Cow;

use crate::{Diagnostic, Result};

const NAME: u8 = 1;
const TRIVIA: u8 = 2;
/// What matters when skipping parentheses.
const STOP: u8 = 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_' => NAME,
            b' ' | b'\t' | b'\r' | b'\n' => TRIVIA,
            b';' => TRIVIA | STOP,
            b'(' | b')' | b'"' => STOP,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    CLASSES[byte as usize] == NAME
}

/// What follows a `%`, an `@` or a `$`.
pub(super) enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Name<'_> {
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        match self {
            Name::Number(number) => number.to_string().into_bytes().into(),
            Name::Text(text) => Cow::Borrowed(text),
        }
    }
}

/// Source text for a message: clipped, with control characters escaped.
pub(crate) fn excerpt(text: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&text[..text.len().min(80)]).replace(char::is_control, "?");
    if text.len() > 80 { shown + "..." } else { shown }
}

pub(super) fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'\\') {
        return Cow::Borrowed(raw);
    }
    let digit = |at: usize| raw.get(at).and_then(|&byte| char::from(byte).to_digit(16));
    let (mut bytes, mut at) = (Vec::with_capacity(raw.len()), 0);
    while let Some(&byte) = raw.get(at) {
        let (byte, length) = match byte {
            b'\\' if raw.get(at + 1) == Some(&b'\\') => (byte, 2),
            b'\\' => digit(at + 1).zip(digit(at + 2)).map_or((byte, 1), |(a, b)| ((a * 16 + b) as u8, 3)),
            _ => (byte, 1),
        };
        bytes.push(byte);
        at += length;
    }
    Cow::Owned(bytes)
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    /// From the start of the file to the end of the entity being read.
    pub source: &'a [u8],
    pub position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8], start: usize) -> Self {
        let mut lexer = Self { source, position: 0 };
        lexer.seek(start);
        lexer
    }

    /// 0 past the end.
    #[inline(always)]
    pub fn byte_at(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.position)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.source.get(self.position..).unwrap_or_default()
    }

    pub fn at_end(&self) -> bool {
        self.position >= self.source.len()
    }

    #[inline(always)]
    pub fn offset(&self) -> u32 {
        self.position as u32
    }

    /// The text from `start` up to the cursor.
    #[inline]
    pub fn since(&self, start: u32) -> &'a [u8] {
        &self.source[start as usize..self.position]
    }

    /// Moves to the first token at or after `at`.
    #[inline(always)]
    pub fn seek(&mut self, at: usize) {
        // Branches, which each caller predicts, spare the next token the wait for these bytes.
        let starts_token = |byte: u8| byte > b' ' && byte != b';';
        match self.source.get(at..at + 2) {
            Some(&[b' ', next]) if starts_token(next) => self.position = at + 1,
            Some(&[first, _]) if starts_token(first) => self.position = at,
            _ => {
                self.position = at;
                self.skip_trivia();
            }
        }
    }

    #[inline(never)]
    fn skip_trivia(&mut self) {
        // Between instructions.
        if let [b'\n', b' ', b' ', next, ..] = *self.rest()
            && CLASSES[next as usize] & TRIVIA == 0
        {
            self.position += 3;
            return;
        }
        self.skip_long_trivia();
    }

    #[inline(never)]
    fn skip_long_trivia(&mut self) {
        let mut at = self.position;
        loop {
            match self.byte_at(at) {
                b' ' if self.source[at..].starts_with(b"        ") => at += 8,
                b' ' | b'\t' | b'\r' | b'\n' => at += 1,
                b';' => at = self.line_end(at),
                _ => break,
            }
        }
        self.position = at;
    }

    pub fn line_end(&self, at: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.source[at..]).map_or(self.source.len(), |length| at + length)
    }

    #[inline(always)]
    pub fn advance(&mut self, bytes: usize) {
        self.seek(self.position + bytes);
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_token(&[byte])) }
    }

    /// Takes a comma that does not start the attachments.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b',') && ahead.peek() != b'!';
        if found {
            *self = ahead;
        }
        found
    }

    /// Steps through a list: whether an item comes before `close`. `first` is true before the first.
    #[inline]
    pub fn next_item(&mut self, first: bool, close: u8) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{}`", char::from(close))))
        }
    }

    #[inline(always)]
    pub fn word_at(&self, start: usize) -> &'a [u8] {
        let rest = self.source.get(start..).unwrap_or_default();
        &rest[..rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len())]
    }

    /// The keyword, label or number at the cursor, which stays.
    #[inline(always)]
    pub fn word(&self) -> &'a [u8] {
        self.word_at(self.position)
    }

    #[inline]
    pub fn take_word(&mut self) -> &'a [u8] {
        let word = self.word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let end = self.position + word.len();
        let found =
            self.source.get(self.position..end) == Some(word.as_bytes()) && !is_name_byte(self.byte_at(end));
        if found {
            self.seek(end);
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_token(word.as_bytes())) }
    }

    /// Takes the word at the cursor if `lookup` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, lookup: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.word();
        let found = if word.is_empty() { None } else { lookup(word) }?;
        self.advance(word.len());
        Some(found)
    }

    /// The value and the end of up to 19 digits at `start` that make a whole word.
    #[inline(always)]
    pub fn digits_at(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut at) = (0u64, start);
        loop {
            let byte = self.byte_at(at);
            if !byte.is_ascii_digit() {
                return ((1..20).contains(&(at - start)) && !is_name_byte(byte)).then_some((value, at));
            }
            value = value.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
            at += 1;
        }
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        if let Some((value, end)) = self.digits_at(self.position) {
            self.seek(end);
            return Ok(value);
        }
        let value = self.keyword(|word| std::str::from_utf8(word).ok()?.parse().ok());
        value.ok_or_else(|| self.expected("an unsigned 64-bit integer"))
    }

    #[inline]
    pub fn number_up_to(&mut self, limit: u32, what: &str) -> Result<u32> {
        let start = self.offset();
        match self.number()? {
            value if value <= limit.into() => Ok(value as u32),
            value => Err(Diagnostic::at(start, format!("{what} {value} is over the limit of {limit}"))),
        }
    }

    /// The end of the string that opens at `start`.
    pub fn string_end(&self, start: usize) -> Result<usize> {
        let length = memchr::memchr(b'"', &self.source[start + 1..]);
        Ok(start + 2 + length.ok_or_else(|| Diagnostic::at(start as u32, "this string is never closed"))?)
    }

    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (start, end) = (self.position, self.string_end(self.position)?);
        self.seek(end);
        Ok(&self.source[start + 1..end - 1])
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        self.raw_string().map(unescape)
    }

    pub fn text(&mut self) -> Result<Box<str>> {
        Ok(String::from_utf8_lossy(&self.string()?).into())
    }

    /// A name with its sigil, at which the cursor is.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'a>> {
        self.position += 1;
        self.bare_name()
    }

    #[inline(always)]
    pub fn bare_name(&mut self) -> Result<Name<'a>> {
        match self.digits_at(self.position) {
            Some((number, end)) if number < u32::MAX.into() => {
                self.seek(end);
                Ok(Name::Number(number as u32))
            }
            Some(_) => Err(self.error("this number is too large for a name")),
            None => self.text_name().map(Name::Text),
        }
    }

    fn text_name(&mut self) -> Result<Cow<'a, [u8]>> {
        let start = self.offset();
        let name = if self.peek() == b'"' { self.string()? } else { Cow::Borrowed(self.take_word()) };
        match name {
            _ if name.is_empty() => Err(Diagnostic::at(start, "expected a name")),
            Cow::Owned(bytes) if bytes.contains(&0) => Err(Diagnostic::at(start, "a name cannot hold a NUL")),
            _ => Ok(name),
        }
    }

    #[inline(always)]
    pub fn name_after(&mut self, sigil: u8) -> Result<Name<'a>> {
        if self.peek() != sigil {
            return Err(self.expected_name(sigil));
        }
        self.name()
    }

    /// A metadata name such as `!llvm.loop`, at whose `!` the cursor is; it may hold escapes.
    #[inline]
    pub fn metadata_name(&mut self) -> &'a [u8] {
        let rest = &self.source[self.position + 1..];
        let length = rest.iter().position(|&byte| !is_name_byte(byte) && byte != b'\\').unwrap_or(rest.len());
        self.advance(1 + length);
        &rest[..length]
    }

    /// Skips the parentheses at the cursor, and gives what is between them.
    pub fn parenthesised(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'(' {
            return Err(self.expected_token(b"("));
        }
        let (start, mut at, mut depth) = (self.position, self.position, 0usize);
        let next_stop = |at: usize| {
            Some(at + self.source.get(at..)?.iter().position(|&byte| CLASSES[byte as usize] & STOP != 0)?)
        };
        while let Some(stop) = next_stop(at) {
            at = stop;
            match self.source[at] {
                b'(' => depth += 1,
                b')' if depth == 1 => {
                    self.seek(at + 1);
                    return Ok(&self.source[start + 1..at]);
                }
                b')' => depth -= 1,
                b'"' => at = self.string_end(at)? - 1,
                _ => at = self.line_end(at),
            }
            at += 1;
        }
        Err(self.error("this `(` is never closed"))
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::at(self.offset(), message)
    }

    /// The token that starts at `start`, for a message.
    #[cold]
    pub fn token_at(&self, start: u32) -> String {
        let start = start as usize;
        let end = match self.byte_at(start + 1) {
            b'"' => self.string_end(start + 1).unwrap_or(start + 1),
            _ if !is_name_byte(self.byte_at(start)) && !b"%@!#".contains(&self.byte_at(start)) => start + 1,
            _ => start + 1 + self.word_at(start + 1).len(),
        };
        excerpt(self.source.get(start..end).unwrap_or_default())
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        if self.at_end() {
            return self.error(format!("expected {what}"));
        }
        self.error(format!("expected {what}, found `{}`", self.token_at(self.offset())))
    }

    #[cold]
    fn expected_name(&self, sigil: u8) -> Box<Diagnostic> {
        self.expected(&format!("a name that starts with `{}`", char::from(sigil)))
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Box<Diagnostic> {
        self.expected(&format!("`{}`", excerpt(token)))
    }
}
