//! What it takes to make a table of instructions at compile time.
//!
//! Such a table holds no pointer, so the loader has nothing to relocate, and a program reads only the pages that it uses.

use xllc_mc::{Text, push_first};

/// Up to `N` items, held in place. It dereferences to a slice of them.
#[derive(Clone, Copy, Debug)]
pub struct ShortList<T, const N: usize> {
    length: u8,
    items: [T; N],
}

impl<T: Copy, const N: usize> ShortList<T, N> {
    /// `filler` is never read.
    pub const fn empty(filler: T) -> Self {
        Self { length: 0, items: [filler; N] }
    }

    pub const fn push(&mut self, item: T) {
        self.items[self.length as usize] = item;
        self.length += 1;
    }

    pub const fn with(mut self, items: &[T]) -> Self {
        let mut index = 0;
        while index < items.len() {
            self.push(items[index]);
            index += 1;
        }
        self
    }

    #[inline]
    pub const fn as_slice(&self) -> &[T] {
        self.items.split_at(self.length as usize).0
    }

    pub const fn as_mut_slice(&mut self) -> &mut [T] {
        self.items.split_at_mut(self.length as usize).0
    }
}

impl<const N: usize> ShortList<u8, N> {
    /// Quicker than a copy of unknown length.
    #[inline]
    pub fn print<'t>(&self, text: &'t mut Text) -> &'t mut Text {
        push_first(&mut text.bytes, self.items, self.length.into());
        text
    }
}

impl<T: Copy, const N: usize> std::ops::Deref for ShortList<T, N> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<'a, T: Copy, const N: usize> IntoIterator for &'a ShortList<T, N> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.as_slice().iter()
    }
}

/// `std::array::from_fn` for a constant: `table_of!(COUNT, |index| item)`.
#[macro_export]
macro_rules! table_of {
    ($count:expr, |$index:ident| $item:expr) => {{
        let mut $index: usize = 0;
        let mut table = [$item; $count];
        while $index < $count {
            table[$index] = $item;
            $index += 1;
        }
        table
    }};
}

/// The `instructions` of an [`Isa`](crate::machine::Isa): the shared ones, and then `|row| info` for each of a target's.
#[macro_export]
macro_rules! instruction_table {
    ($count:expr, |$row:ident| $info:expr) => {{
        const SHARED: usize = $crate::machine::Opcode::FIRST_TARGET as usize;
        static TABLE: [$crate::machine::InstInfo; SHARED + $count] =
            $crate::table_of!(SHARED + $count, |opcode| match opcode.checked_sub(SHARED) {
                Some($row) => $info,
                None => $crate::machine::InstInfo::shared(opcode),
            });
        &TABLE
    }};
}
