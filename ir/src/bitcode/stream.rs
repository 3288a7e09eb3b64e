//! The container format: nested blocks of records, each a code and a list of numbers, packed into bits.
//!
//! A block states its length, so it can be skipped, or read later by another thread. No length is trusted: a
//! record never has more operands than its block has bits left.

use super::malformed;
use crate::Result;

/// Far above any real one. A literal takes no bits, so more would let a short record cost a long time.
const MOST_ABBREVIATED_FIELDS: u64 = 256;

/// Few records have more.
const USUAL_OPERANDS: usize = 96;
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;

/// Reads zeroes past the end of the file, so that callers check for an overrun only once a record.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    data: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        Self { data, position: 0 }
    }

    /// The next 57 bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let byte = self.position / 8;
        let word = match self.data.get(byte..byte + 8).and_then(|bytes| bytes.first_chunk()) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_word(self.data, byte),
        };
        word >> (self.position % 8)
    }

    /// `width` is at most 32.
    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// A number in chunks of `width` bits (2 to 32), whose top bit says that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), 0);
        while chunk & more != 0 {
            chunk = self.fixed(width);
            shift = (shift + width - 1).min(64);
            value |= (chunk & (more - 1)).checked_shl(shift).unwrap_or(0);
        }
        value
    }

    /// Skips numbers in 6-bit chunks, nine chunks at a time.
    #[inline(always)]
    fn skip_variables(&mut self, mut count: usize) {
        const TOP_BITS: u64 = 0o404040404040404040;
        while count > 0 {
            let mut ends = !self.peek() & TOP_BITS;
            let mut length = 54;
            while ends != 0 && count > 0 {
                length = ends.trailing_zeros() + 1;
                ends &= ends - 1;
                count -= 1;
            }
            self.position += length as usize;
        }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[cold]
fn last_word(data: &[u8], byte: usize) -> u64 {
    data.get(byte..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone, Copy, Debug)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
}

impl Field {
    #[inline(always)]
    fn read(self, bits: &mut Bits) -> u64 {
        const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match self {
            Self::Literal(value) => value,
            Self::Fixed(width) => bits.fixed(width),
            Self::Variable(width) => bits.variable(width),
            Self::Char6 => LETTERS[bits.fixed(6) as usize].into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Tail {
    None,
    Array(Field),
    Blob,
}

/// A layout for records that the file defines for itself.
#[derive(Debug)]
struct Abbreviation {
    code: Field,
    fields: Vec<Field>,
    tail: Tail,
}

/// The abbreviations that every block of a kind starts with, by the kind's id.
#[derive(Debug, Default)]
pub struct BlockInfo([Vec<Abbreviation>; 32]);

impl BlockInfo {
    pub fn read(file: &[u8], span: Span) -> Result<Self> {
        const SET_BLOCK: u32 = 1;
        let (none, mut info, mut current) = (Self::default(), Self::default(), None);
        let (mut records, mut operands) = (Records::new(file, span, &none), Vec::new());
        loop {
            let entry = records.next(&mut operands)?;
            let defined = std::mem::take(&mut records.own);
            if let Some(list) = current.and_then(|id: u64| info.0.get_mut(id as usize)) {
                list.extend(defined);
            }
            match entry {
                Entry::Record(SET_BLOCK) => current = operands.first().copied(),
                Entry::End => return Ok(info),
                _ => {}
            }
        }
    }
}

/// A block's kind, and where its contents lie in the file.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub id: u32,
    width: u32,
    start: usize,
    end: usize,
}

impl Span {
    /// The block whose header is at byte `at` of the top level, if a block's header is there.
    pub fn top_level(file: &[u8], at: usize) -> Result<Option<Self>> {
        let mut bits = Bits { data: file, position: 8 * at };
        (bits.fixed(2) == ENTER_BLOCK).then(|| Self::read(&mut bits, 8 * file.len())).transpose()
    }

    /// Reads a block's header, and moves past the block.
    fn read(bits: &mut Bits, limit: usize) -> Result<Self> {
        let (id, width) = (bits.variable(8), bits.variable(4));
        bits.align();
        let (length, start) = (32 * bits.fixed(32) as usize, bits.position);
        bits.position += length;
        if bits.position > limit {
            return Err(malformed("it ends in the middle of a block"));
        }
        if !(2..=32).contains(&width) {
            return Err(malformed("a block has an impossible width of abbreviations"));
        }
        let id = u32::try_from(id).unwrap_or(u32::MAX);
        Ok(Self { id, width: width as u32, start: start / 8, end: bits.position / 8 })
    }

    pub fn end(self) -> usize {
        self.end
    }

    pub fn bytes(self) -> usize {
        self.end - self.start
    }
}

pub enum Entry {
    /// By its code.
    Record(u32),
    /// An inner block, which has been skipped.
    Block(Span),
    End,
}

/// The contents of one block.
pub struct Records<'a, 'i> {
    bits: Bits<'a>,
    limit: usize,
    width: u32,
    inherited: &'i [Abbreviation],
    own: Vec<Abbreviation>,
    /// The bytes that ended the last record to have any.
    pub blob: &'a [u8],
}

impl<'a, 'i> Records<'a, 'i> {
    pub fn new(file: &'a [u8], span: Span, info: &'i BlockInfo) -> Self {
        Self {
            bits: Bits { data: file, position: 8 * span.start },
            limit: 8 * span.end,
            width: span.width,
            inherited: info.0.get(span.id as usize).map_or(&[], Vec::as_slice),
            own: Vec::new(),
            blob: &[],
        }
    }

    /// The next entry. A record's operands replace `operands`.
    #[inline]
    pub fn next(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        self.entry::<true>(operands)
    }

    /// The code of the next record, past any inner blocks.
    #[inline]
    pub fn next_record(&mut self, operands: &mut Vec<u64>) -> Result<Option<u32>> {
        loop {
            match self.next(operands)? {
                Entry::Record(code) => return Ok(Some(code)),
                Entry::Block(_) => {}
                Entry::End => return Ok(None),
            }
        }
    }

    /// The next inner block, past any records.
    pub fn next_block(&mut self) -> Result<Option<Span>> {
        let mut unused = Vec::new();
        loop {
            match self.entry::<false>(&mut unused)? {
                Entry::Record(_) => {}
                Entry::Block(span) => return Ok(Some(span)),
                Entry::End => return Ok(None),
            }
        }
    }

    #[inline(always)]
    fn entry<const KEEP: bool>(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        operands.clear();
        if KEEP {
            operands.reserve(USUAL_OPERANDS);
        }
        loop {
            // A copy stays in registers.
            let mut bits = self.bits;
            let entry = match bits.fixed(self.width) {
                END_BLOCK => Some(Entry::End),
                ENTER_BLOCK => Some(Entry::Block(Span::read(&mut bits, self.limit)?)),
                DEFINE_ABBREVIATION => {
                    self.own.push(read_abbreviation(&mut bits)?);
                    None
                }
                UNABBREVIATED => {
                    let (code, count) = (bits.variable(6), self.length(&mut bits)?);
                    if KEEP {
                        // `extend` would be a call, for which the position must leave its register.
                        for _ in 0..count {
                            operands.push(bits.variable(6));
                        }
                    } else {
                        bits.skip_variables(count);
                    }
                    Some(record(code))
                }
                id => Some(self.abbreviated::<KEEP>(&mut bits, id as usize - 4, operands)?),
            };
            self.bits = bits;
            if bits.position > self.limit {
                return Err(overrun());
            }
            if let Some(entry) = entry {
                return Ok(entry);
            }
        }
    }

    /// The length of a list whose items take at least one bit each.
    #[inline(always)]
    fn length(&self, bits: &mut Bits) -> Result<usize> {
        let length = bits.variable(6);
        if length > self.limit.saturating_sub(bits.position) as u64 {
            Err(overrun())
        } else {
            Ok(length as usize)
        }
    }

    #[inline(always)]
    fn abbreviated<const KEEP: bool>(
        &mut self,
        bits: &mut Bits<'a>,
        index: usize,
        operands: &mut Vec<u64>,
    ) -> Result<Entry> {
        let known = self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()));
        let abbreviation =
            known.ok_or_else(|| malformed("a record has an abbreviation that is not defined"))?;
        let code = abbreviation.code.read(bits);
        if KEEP {
            for field in &abbreviation.fields {
                operands.push(field.read(bits));
            }
        } else {
            abbreviation.fields.iter().for_each(|field| _ = field.read(bits));
        }
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(element) => match (self.length(bits)?, element) {
                (length, _) if KEEP => {
                    for _ in 0..length {
                        operands.push(element.read(bits));
                    }
                }
                (length, Field::Variable(6)) => bits.skip_variables(length),
                (length, _) => (0..length).for_each(|_| _ = element.read(bits)),
            },
            Tail::Blob => {
                let length = self.length(bits)?;
                bits.align();
                self.blob =
                    bits.data.get(bits.position / 8..bits.position / 8 + length).ok_or_else(overrun)?;
                bits.position += 8 * length;
                bits.align();
            }
        }
        Ok(record(code))
    }
}

#[inline(always)]
fn record(code: u64) -> Entry {
    Entry::Record(u32::try_from(code).unwrap_or(u32::MAX))
}

#[cold]
fn overrun() -> Box<crate::Diagnostic> {
    malformed("a record runs past the end of its block")
}

#[inline(never)]
fn read_abbreviation(bits: &mut Bits) -> Result<Abbreviation> {
    let invalid = || malformed("an abbreviation is invalid");
    let count =
        Some(bits.variable(5)).filter(|&count| count <= MOST_ABBREVIATED_FIELDS).ok_or_else(invalid)?;
    let (mut fields, mut tail, mut is_array) = (Vec::with_capacity(count as usize), Tail::None, false);
    for left in (0..count).rev() {
        if bits.fixed(1) == 1 {
            fields.push(Field::Literal(bits.variable(8)));
            continue;
        }
        match bits.fixed(3) {
            encoding @ (1 | 2) => fields.push(match (encoding, bits.variable(5)) {
                (_, 0) => Field::Literal(0),
                (1, width @ ..=32) => Field::Fixed(width as u32),
                (2, width @ 2..=32) => Field::Variable(width as u32),
                _ => return Err(invalid()),
            }),
            3 if left == 1 => is_array = true,
            4 => fields.push(Field::Char6),
            5 if left == 0 && !is_array => tail = Tail::Blob,
            _ => return Err(invalid()),
        }
    }
    if is_array {
        let element = fields.pop().filter(|field| !matches!(field, Field::Literal(_)));
        tail = Tail::Array(element.ok_or_else(invalid)?);
    }
    if fields.is_empty() {
        return Err(invalid());
    }
    Ok(Abbreviation { code: fields.remove(0), fields, tail })
}

/// A record's operands, taken from the front.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u64]);

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    /// An operand that older writers lack, or that is left out when it is zero.
    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        self.0.split_off(..count as usize).ok_or_else(too_short)
    }

    /// The member of `table` that the next operand numbers.
    #[inline(always)]
    pub fn pick<'t, T>(&mut self, table: &'t [T], what: &str) -> Result<&'t T> {
        pick(table, self.next()?, what)
    }
}

#[cold]
fn too_short() -> Box<crate::Diagnostic> {
    malformed("a record has too few operands")
}

#[inline(always)]
pub fn pick<'t, T>(table: &'t [T], number: u64, what: &str) -> Result<&'t T> {
    table.get(number as usize).ok_or_else(|| super::unknown(what, number))
}

pub fn bytes(operands: &[u64]) -> Box<[u8]> {
    operands.iter().map(|&byte| byte as u8).collect()
}

pub fn text(operands: &[u64]) -> Box<str> {
    match String::from_utf8(bytes(operands).into()) {
        Ok(text) => text.into(),
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into(),
    }
}

/// A number that has its sign in its lowest bit.
#[inline(always)]
pub fn signed(operand: u64) -> i64 {
    match (operand >> 1, operand & 1) {
        (magnitude, 0) => magnitude as i64,
        (0, _) => i64::MIN,
        (magnitude, _) => -(magnitude as i64),
    }
}
