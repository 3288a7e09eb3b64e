//! Sets of small numbers, of which there are many: each is stored as those of its words that are not zero.

use std::ops::Range;

use crate::bits::ones;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word {
    pub index: u32,
    pub bits: u64,
}

impl Word {
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for place in ones(self.bits) {
            visit(64 * self.index as usize + place);
        }
    }
}

/// A part of [`Sets`].
#[derive(Clone, Copy, Default)]
pub struct SetId(u32, u32);

/// The words of many sets. Those of one set are in no order.
#[derive(Default)]
pub struct Sets(Vec<Word>);

impl std::ops::Index<SetId> for Sets {
    type Output = [Word];

    #[inline]
    fn index(&self, set: SetId) -> &[Word] {
        &self.0[set.0 as usize..set.1 as usize]
    }
}

impl Sets {
    pub fn with_capacity(words: usize) -> Self {
        Self(Vec::with_capacity(words))
    }

    pub fn word_count(&self) -> usize {
        self.0.len()
    }

    pub fn size(&self, set: SetId) -> usize {
        self[set].iter().map(|word| word.bits.count_ones() as usize).sum()
    }

    #[inline]
    pub fn add(&mut self, draft: &Draft) -> SetId {
        let start = self.0.len() as u32;
        for &index in &draft.touched {
            let bits = draft.words[index as usize].0;
            if bits != 0 {
                self.0.push(Word { index, bits });
            }
        }
        SetId(start, self.0.len() as u32)
    }
}

/// A set in the making, which has all its words at hand.
pub struct Draft {
    /// Each with whether it is listed in `touched`.
    words: Vec<(u64, bool)>,
    touched: Vec<u32>,
}

impl Draft {
    pub fn new(word_count: usize) -> Self {
        Self { words: vec![(0, false); word_count], touched: Vec::new() }
    }

    #[inline]
    pub fn insert_word(&mut self, word: Word) {
        let (bits, is_touched) = &mut self.words[word.index as usize];
        *bits |= word.bits;
        if !std::mem::replace(is_touched, true) {
            self.touched.push(word.index);
        }
    }

    #[inline]
    pub fn insert(&mut self, number: u32) {
        self.insert_word(Word { index: number / 64, bits: 1 << (number % 64) });
    }

    #[inline]
    pub fn remove(&mut self, numbers: Range<u32>) {
        numbers.for_each(|number| self.words[number as usize / 64].0 &= !(1 << (number % 64)));
    }

    #[inline]
    pub fn clear(&mut self) {
        self.touched.iter().for_each(|&index| self.words[index as usize] = (0, false));
        self.touched.clear();
    }
}
