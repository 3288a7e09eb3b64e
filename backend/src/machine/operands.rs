//! The operands of instructions, which lie in an arena so that making an instruction allocates nothing.
//!
//! Each thread has an arena, and counts the lists that live in it. A list takes the next free words, and moves to new
//! ones when it outgrows them. Once no list is left, as between two functions, the arena starts again from its
//! beginning. A list cannot leave its thread.

#![allow(
    unsafe_code,
    reason = "a list points into the arena, so that it can be a slice without borrowing its function"
)]

use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::Operand;

/// In operands. Each further chunk is as long as all before it, up to a limit.
const FIRST_CHUNK: usize = 4 << 10;
const LONGEST_CHUNK: usize = 64 << 10;
/// How many chunks an idle thread keeps: a quarter of a megabyte.
const KEPT_CHUNKS: usize = 3;

/// What each list touches. It has no destructor, so reaching it takes no check.
struct Cursor {
    next: Cell<NonNull<Operand>>,
    room: Cell<usize>,
    lists: Cell<usize>,
}

#[derive(Default)]
struct Chunks {
    /// Only their spare capacity is used.
    all: Vec<Vec<Operand>>,
    in_use: usize,
}

thread_local! {
    static CURSOR: Cursor =
        const { Cursor { next: Cell::new(NonNull::dangling()), room: Cell::new(0), lists: Cell::new(0) } };
    static CHUNKS: RefCell<Chunks> = RefCell::default();
}

impl Drop for Chunks {
    fn drop(&mut self) {
        CURSOR.with(|cursor| {
            cursor.room.set(0);
            // Another of the thread's variables may still hold a list.
            if cursor.lists.get() > 0 {
                std::mem::forget(std::mem::take(&mut self.all));
            }
        });
    }
}

impl Cursor {
    /// Room for `count` operands, which no other list has.
    #[inline]
    fn take(&self, count: usize) -> NonNull<Operand> {
        if self.room.get() < count {
            self.open_chunk(count);
        }
        self.room.set(self.room.get() - count);
        // SAFETY: the chunk has that much room after `next`.
        self.next.replace(unsafe { self.next.get().add(count) })
    }

    #[cold]
    fn open_chunk(&self, count: usize) {
        CHUNKS.with_borrow_mut(|Chunks { all, in_use }| {
            if all.get(*in_use).is_none_or(|chunk| chunk.capacity() < count) {
                let usual = (FIRST_CHUNK << in_use.saturating_sub(1).min(8)).min(LONGEST_CHUNK);
                all.insert(*in_use, Vec::with_capacity(usual.max(count)));
            }
            let room: &mut [MaybeUninit<Operand>] = all[*in_use].spare_capacity_mut();
            self.room.set(room.len());
            self.next.set(NonNull::from(room).cast());
            *in_use += 1;
        });
    }

    #[cold]
    fn restart(&self) {
        self.room.set(0);
        // At the thread's end the chunks may be gone already.
        _ = CHUNKS.try_with(|chunks| {
            let Chunks { all, in_use } = &mut *chunks.borrow_mut();
            all.retain(|chunk| chunk.capacity() <= LONGEST_CHUNK);
            all.truncate(KEPT_CHUNKS);
            *in_use = 0;
        });
    }
}

/// A list like a `Vec<Operand>`.
pub struct Operands {
    /// The first `length` of the `capacity` operands from here are initialised, and no other list has any of them.
    start: NonNull<Operand>,
    length: u32,
    /// The arena counts the list if this is not 0.
    capacity: u32,
}

impl Operands {
    pub const fn new() -> Self {
        Self { start: NonNull::dangling(), length: 0, capacity: 0 }
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        if capacity == 0 {
            return Self::new();
        }
        let counted = u32::try_from(capacity).expect("fewer than 2^32 operands");
        let start = CURSOR.with(|cursor| {
            let start = cursor.take(capacity);
            cursor.lists.set(cursor.lists.get() + 1);
            start
        });
        Self { start, length: 0, capacity: counted }
    }

    #[inline]
    pub fn reserve(&mut self, more: usize) {
        if ((self.capacity - self.length) as usize) < more {
            self.grow(more);
        }
    }

    #[inline(never)]
    fn grow(&mut self, more: usize) {
        let needed = self.len().saturating_add(more);
        let mut grown = Self::with_capacity(needed.max(2 * self.len()).max(4));
        grown.extend_from_slice(self);
        *self = grown;
    }

    #[inline]
    pub fn push(&mut self, operand: Operand) {
        self.extend_from_slice(&[operand]);
    }

    #[inline]
    pub fn extend_from_slice(&mut self, operands: &[Operand]) {
        self.reserve(operands.len());
        for (index, &operand) in (self.len()..).zip(operands) {
            // SAFETY: the list has room for them all.
            unsafe { self.start.add(index).write(operand) };
        }
        self.length += operands.len() as u32;
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.len().min(length) as u32;
    }

    pub fn resize(&mut self, length: usize, filler: Operand) {
        self.truncate(length);
        self.extend(std::iter::repeat_n(filler, length - self.len()));
    }

    pub fn pop(&mut self) -> Option<Operand> {
        let last = self.last().copied()?;
        self.length -= 1;
        Some(last)
    }

    pub fn insert(&mut self, index: usize, operand: Operand) {
        self.push(operand);
        self[index..].rotate_right(1);
    }

    pub fn swap_remove(&mut self, index: usize) {
        self[index] = self[self.len() - 1];
        self.length -= 1;
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Operand) -> bool) {
        let mut kept = 0;
        for index in 0..self.len() {
            if keep(&self[index]) {
                self[kept] = self[index];
                kept += 1;
            }
        }
        self.truncate(kept);
    }
}

impl Drop for Operands {
    #[inline]
    fn drop(&mut self) {
        if self.capacity == 0 {
            return;
        }
        CURSOR.with(|cursor| {
            cursor.lists.set(cursor.lists.get() - 1);
            if cursor.lists.get() == 0 {
                cursor.restart();
            }
        });
    }
}

impl Deref for Operands {
    type Target = [Operand];

    #[inline]
    fn deref(&self) -> &[Operand] {
        // SAFETY: they are initialised, and their chunk stays while the arena counts this list.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.length as usize) }
    }
}

impl DerefMut for Operands {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Operand] {
        // SAFETY: as above, and they are this list's alone.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.length as usize) }
    }
}

impl From<&[Operand]> for Operands {
    #[inline]
    fn from(operands: &[Operand]) -> Self {
        let mut list = Self::with_capacity(operands.len());
        list.extend_from_slice(operands);
        list
    }
}

impl Extend<Operand> for Operands {
    #[inline]
    fn extend<I: IntoIterator<Item = Operand>>(&mut self, operands: I) {
        let operands = operands.into_iter();
        self.reserve(operands.size_hint().0);
        operands.for_each(|operand| self.push(operand));
    }
}

impl FromIterator<Operand> for Operands {
    fn from_iter<I: IntoIterator<Item = Operand>>(operands: I) -> Self {
        let mut list = Self::new();
        list.extend(operands);
        list
    }
}

impl<'a> IntoIterator for &'a Operands {
    type Item = &'a Operand;
    type IntoIter = std::slice::Iter<'a, Operand>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Operands {
    type Item = &'a mut Operand;
    type IntoIter = std::slice::IterMut<'a, Operand>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl Default for Operands {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Operands {
    #[inline]
    fn clone(&self) -> Self {
        Self::from(&self[..])
    }
}

impl PartialEq for Operands {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl std::fmt::Debug for Operands {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self[..].fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunks() -> (usize, usize) {
        CHUNKS.with_borrow(|chunks| (chunks.all.len(), chunks.in_use))
    }

    #[test]
    fn lists_behave_as_vectors_while_others_come_and_go() {
        let mut pairs: Vec<(Operands, Vec<Operand>)> = (0..16).map(|_| Default::default()).collect();
        let mut state = 1u64;
        for step in 0..30_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let (list, model) = &mut pairs[(state >> 60) as usize];
            let (operand, at) = (Operand::Imm(step), (state >> 20) as usize % model.len().max(1));
            match state >> 40 & 7 {
                0 => (*list, *model) = Default::default(),
                1 => *list = list.clone(),
                2 => (list.insert(at, operand), model.insert(at, operand)).0,
                3 if !model.is_empty() => (list.swap_remove(at), model.swap_remove(at)).0,
                4 => (list.resize(2 * at + 3, operand), model.resize(2 * at + 3, operand)).0,
                5 => {
                    let is_even = |each: &Operand| each.imm().is_some_and(|number| number % 2 == 0);
                    list.retain(is_even);
                    model.retain(is_even);
                }
                _ => (list.push(operand), model.push(operand)).0,
            }
            assert!(pairs.iter().all(|(list, model)| list[..] == model[..]));
        }
    }

    #[test]
    fn the_arena_starts_again_when_its_last_list_goes() {
        let first = Operands::from(&[Operand::Undef][..]);
        let huge: Operands = (0..3 * LONGEST_CHUNK as i64).map(Operand::Imm).collect();
        let place = first.as_ptr();
        drop(first);
        assert_eq!((huge[LONGEST_CHUNK], chunks()), (Operand::Imm(LONGEST_CHUNK as i64), (2, 2)));
        drop(huge);
        assert_eq!(chunks(), (1, 0));
        assert_eq!(Operands::from(&[Operand::Undef][..]).as_ptr(), place);
    }
}
