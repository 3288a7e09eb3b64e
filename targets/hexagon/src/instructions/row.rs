//! A row of the table as it is written, and as the program holds it: with no pointer for the loader to relocate.

use xllc_backend::machine::Traits;
use xllc_backend::subtarget::Features;

use super::table::{SOURCES, TEXT};
use super::{Hex, Kind};
use crate::processors::{HVX_128_BYTES, HVX_V60};

pub struct Source {
    pub name: &'static str,
    /// Each after a space.
    pub intrinsics: &'static str,
    pub syntax: &'static str,
    pub kind: Kind,
    pub encoding: &'static str,
    pub traits: Traits,
    pub predicated: Option<Hex>,
    pub needs: Features,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub kind: Kind,
    /// Beyond those of its kind.
    pub traits: Traits,
    /// The row that does the same under a predicate.
    pub predicated: Option<Hex>,
    pub needs: Features,
    /// Where its syntax starts in the table's text. Its intrinsics lie before that, and its name before them.
    syntax_start: u32,
    name_length: u8,
    intrinsics_length: u8,
    syntax_length: u8,
}

pub(super) static ROWS: [Row; Hex::COUNT] = {
    let mut rows = [Row::new(&SOURCES[0], 0); Hex::COUNT];
    let (mut index, mut start) = (0, 0);
    while index < Hex::COUNT {
        rows[index] = Row::new(&SOURCES[index], start);
        start = rows[index].syntax_start as usize + rows[index].syntax_length as usize;
        index += 1;
    }
    rows
};

impl Row {
    const fn new(source: &Source, start: usize) -> Self {
        Self {
            kind: source.kind,
            traits: source.traits,
            predicated: source.predicated,
            needs: if source.kind.is_vector() {
                source.needs.with(HVX_V60).with(HVX_128_BYTES)
            } else {
                source.needs
            },
            syntax_start: (start + source.name.len() + source.intrinsics.len()) as u32,
            name_length: source.name.len() as u8,
            intrinsics_length: source.intrinsics.len() as u8,
            syntax_length: source.syntax.len() as u8,
        }
    }

    fn name_end(&self) -> usize {
        self.syntax_start as usize - usize::from(self.intrinsics_length)
    }

    pub fn name(&self) -> &'static str {
        &TEXT[self.name_end() - usize::from(self.name_length)..self.name_end()]
    }

    pub fn syntax(&self) -> &'static str {
        self.part_of_syntax(0, self.syntax_length)
    }

    #[inline]
    pub(super) fn part_of_syntax(&self, start: u8, end: u8) -> &'static str {
        let origin = self.syntax_start as usize;
        &TEXT[origin + usize::from(start)..origin + usize::from(end)]
    }

    #[inline]
    pub(super) fn answers_to(&self, intrinsic: &str) -> bool {
        let mut others = std::iter::once_with(|| &TEXT[self.name_end()..self.syntax_start as usize])
            .flat_map(|list| list.split(' '));
        usize::from(self.name_length) == intrinsic.len() && self.name() == intrinsic
            || usize::from(self.intrinsics_length) > intrinsic.len() && others.any(|each| each == intrinsic)
    }
}
