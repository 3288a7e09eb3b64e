//! The names of symbols. The compiler's own labels are numbers, which become text only where they are printed.

use std::borrow::Cow;

use crate::Text;

/// What one of a function's labels marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stem {
    Block,
    JumpTable,
    Pool,
    Temporary,
    /// A place that debug information names.
    Place,
    /// A function has one of each of the last three, whose number is 0.
    Begin,
    End,
    /// The place from which an exception table counts.
    CallSites,
}

impl Stem {
    const ALL: [Self; 8] = [
        Self::Block,
        Self::JumpTable,
        Self::Pool,
        Self::Temporary,
        Self::Place,
        Self::Begin,
        Self::End,
        Self::CallSites,
    ];

    fn prefix(self) -> &'static str {
        [".LBB", ".LJTI", ".LCPI", ".Ltmp", ".Lplace", ".Lfunc_begin", ".Lfunc_end", ".Lcall_sites"]
            [self as usize]
    }

    fn is_numbered(self) -> bool {
        !matches!(self, Self::Begin | Self::End | Self::CallSites)
    }
}

/// It holds its function's number, so it is the same whichever thread makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalLabel {
    pub stem: Stem,
    pub function: u32,
    pub number: u32,
}

impl LocalLabel {
    /// The label that is spelt so, as in the text of inline assembly.
    pub fn spelt(name: &[u8]) -> Option<Self> {
        let text = str::from_utf8(name.starts_with(b".L").then_some(name)?).ok()?;
        let (stem, digits) =
            Stem::ALL.iter().find_map(|&stem| Some((stem, text.strip_prefix(stem.prefix())?)))?;
        let (function, number) = digits.split_once('_').unwrap_or((digits, "0"));
        let label = Self { stem, function: function.parse().ok()?, number: number.parse().ok()? };
        (Label::Local(label).spelling() == name).then_some(label)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label<'a> {
    Named(&'a [u8]),
    Local(LocalLabel),
}

impl<'a> Label<'a> {
    /// Whether it stays out of the symbol table unless a relocation needs it.
    pub fn is_private(self) -> bool {
        !matches!(self, Self::Named(name) if !name.starts_with(b".L"))
    }

    pub fn spelling(self) -> Cow<'a, [u8]> {
        match self {
            Self::Named(name) => name.into(),
            Self::Local(_) => std::mem::take(&mut Text::default().label(self).bytes).into(),
        }
    }
}

impl std::fmt::Display for Label<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.spelling().escape_ascii().fmt(formatter)
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Label<'a> {
    #[inline]
    fn from(name: &'a T) -> Self {
        Self::Named(name.as_ref())
    }
}

impl From<LocalLabel> for Label<'_> {
    #[inline]
    fn from(label: LocalLabel) -> Self {
        Self::Local(label)
    }
}

impl Text {
    #[inline]
    pub fn label<'a>(&mut self, label: impl Into<Label<'a>>) -> &mut Self {
        match label.into() {
            Label::Named(name) => self.name(name),
            Label::Local(LocalLabel { stem, function, number }) => {
                self.str(stem.prefix()).uint(function);
                if stem.is_numbered() { self.byte(b'_').uint(number) } else { self }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_own_spelling_names_a_label() {
        for stem in Stem::ALL {
            let label = LocalLabel { stem, function: 12, number: if stem.is_numbered() { 345 } else { 0 } };
            assert_eq!(LocalLabel::spelt(&Label::Local(label).spelling()), Some(label));
        }
        for other in [".LBB1", ".LBB01_2", ".LBB1_+2", ".Lfunc_end1_0", ".Ltmp1_2x", "LBB1_2"] {
            assert_eq!(LocalLabel::spelt(other.as_bytes()), None, "{other}");
        }
    }
}
