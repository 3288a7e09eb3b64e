//! LLVM 23's `denormal_fpenv`, which is read as the two string attributes that it replaced.

use crate::Attribute;

/// Each mode's keyword and its spelling in a string, in the order of their numbers in bitcode.
const MODES: [(&str, &str); 4] = [
    ("ieee", "ieee"),
    ("preservesign", "preserve-sign"),
    ("positivezero", "positive-zero"),
    ("dynamic", "dynamic"),
];

/// Two bits each for the results and the operands of all types, and then the same for `float`.
#[derive(Clone, Copy)]
pub(crate) struct Denormals(pub u8);

impl Denormals {
    /// From the text in the parentheses, such as `ieee, float: preservesign|dynamic`.
    pub fn parse(text: &str) -> Option<Self> {
        let mode =
            |word: &str| MODES.iter().position(|(keyword, _)| *keyword == word.trim()).map(|at| at as u8);
        let pair = |text: &str| {
            let (results, operands) = text.split_once('|').unwrap_or((text, text));
            Some(mode(results)? | mode(operands)? << 2)
        };
        let of_float = |text: &str| pair(text.trim().strip_prefix("float")?.trim().strip_prefix(':')?);
        let (general, single) = match text.split_once(',') {
            Some((general, single)) => (pair(general)?, of_float(single)?),
            None if text.contains(':') => (0, of_float(text)?),
            None => (pair(text)?, pair(text)?),
        };
        Some(Self(general | single << 4))
    }

    pub fn attributes(self) -> [Attribute; 2] {
        let mode = |shift: u8| MODES[usize::from(self.0 >> shift & 3)].1;
        [("denormal-fp-math", 0), ("denormal-fp-math-f32", 4)].map(|(key, shift)| {
            Attribute::String(key.into(), format!("{},{}", mode(shift), mode(shift + 2)).into())
        })
    }
}
