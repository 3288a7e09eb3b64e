//! The names of a function's values and blocks, which share one namespace and one numbering.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::text::lexer::Name;
use crate::{Block, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Local {
    #[default]
    Unknown,
    Value(Value),
    /// Stands in for a value that is used before its definition, with the offset of that use.
    Placeholder(Value, u32),
    Block(Block),
}

/// The lowest bit picks the table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot(u32);

/// The names that differ only in the last of their digits, such as `sum12.i` and `sum17.i`.
struct Family<'a> {
    member: Cow<'a, [u8]>,
    /// Where that digit is; the length, for a name that has none and so stands alone.
    digit: usize,
}

impl PartialEq for Family<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        let is_same = |(at, (one, other)): (usize, (&u8, &u8))| one == other || at == self.digit;
        (self.member.len(), self.digit) == (other.member.len(), other.digit)
            && self.member.iter().zip(&*other.member).enumerate().all(is_same)
    }
}

impl Eq for Family<'_> {}

impl Hash for Family<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(&self.member[..self.digit]);
        if let Some(after @ [_, ..]) = self.member.get(self.digit + 1..) {
            state.write(after);
        }
    }
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    /// By number, and by order of first mention.
    tables: [Vec<Local>; 2],
    /// A family leads to a row of ten slots. In a huge function most names are numbered in turn, so this keeps the
    /// map small and the entries in use in the cache.
    by_name: FxHashMap<Family<'a>, Slot>,
    by_large_number: FxHashMap<u32, Slot>,
    /// Numbers may have gaps; this keeps the dense table in proportion to the text.
    dense_limit: u32,
    /// The least number that the next unnamed value or block may have.
    pub next_number: u32,
}

impl<'a> Locals<'a> {
    pub fn reset(&mut self, text_bytes: usize) {
        self.tables.iter_mut().for_each(Vec::clear);
        // Clearing takes time in proportion to the capacity, which one large function would leave high.
        if self.by_name.capacity() > text_bytes {
            self.by_name = FxHashMap::default();
        }
        self.by_name.clear();
        self.by_large_number = FxHashMap::default();
        (self.dense_limit, self.next_number) = ((text_bytes / 4) as u32, 0);
    }

    #[inline(always)]
    pub fn numbered_value(&self, number: u64) -> Option<Value> {
        if let Local::Value(value) = *self.tables[0].get(number as usize)? { Some(value) } else { None }
    }

    #[inline(always)]
    pub fn slot(&mut self, name: &Name<'a>) -> Slot {
        match *name {
            Name::Number(number) if number < self.dense_limit => {
                if number as usize >= self.tables[0].len() {
                    self.tables[0].resize(number as usize + 32, Local::Unknown);
                }
                Slot(number << 1)
            }
            _ => self.hashed_slot(name),
        }
    }

    fn hashed_slot(&mut self, name: &Name<'a>) -> Slot {
        let mut fresh = |count: usize| {
            let first = self.tables[1].len();
            self.tables[1].resize(first + count, Local::Unknown);
            Slot(first as u32 * 2 + 1)
        };
        let member = match name {
            Name::Number(number) => return *self.by_large_number.entry(*number).or_insert_with(|| fresh(1)),
            Name::Text(text) => text.clone(),
        };
        let place = member.iter().rposition(u8::is_ascii_digit);
        let digit = place.map(|at| member[at] - b'0');
        let family = Family { digit: place.unwrap_or(member.len()), member };
        let row = self.by_name.entry(family).or_insert_with(|| fresh(digit.map_or(1, |_| 10)));
        Slot(row.0 + 2 * u32::from(digit.unwrap_or(0)))
    }

    /// The block that a `blockaddress` names, where a number and a name of digits look the same.
    pub fn block_labelled(&mut self, label: &[u8]) -> Option<Block> {
        let number = || std::str::from_utf8(label).ok()?.parse().ok();
        let slot = self.hashed_slot(&Name::Text(label.to_vec().into()));
        let slot = if self[slot] == Local::Unknown { self.slot(&Name::Number(number()?)) } else { slot };
        if let Local::Block(block) = self[slot] { Some(block) } else { None }
    }
}

impl std::ops::Index<Slot> for Locals<'_> {
    type Output = Local;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &Local {
        &self.tables[(slot.0 & 1) as usize][(slot.0 >> 1) as usize]
    }
}

impl std::ops::IndexMut<Slot> for Locals<'_> {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut Local {
        &mut self.tables[(slot.0 & 1) as usize][(slot.0 >> 1) as usize]
    }
}
