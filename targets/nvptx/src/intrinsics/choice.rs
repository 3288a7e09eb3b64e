//! Syntax that a constant argument chooses.

/// `?N(a/b/c)` is `a`, `b` or `c` as operand `N` is 0, 1 or 2. An alternative `!` is a value that is not allowed.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub operand: usize,
    alternatives: &'a str,
}

impl<'a> Choice<'a> {
    /// From the text after a `?`. Also gives what follows the choice.
    pub fn parse(text: &'a str) -> (Self, &'a str) {
        let (number, rest) = text.split_once('(').expect("a choice");
        let (alternatives, rest) = rest.split_once(')').expect("its end");
        (Self { operand: number.parse().expect("an operand's number"), alternatives }, rest)
    }

    pub fn all_in(syntax: &'a str) -> impl Iterator<Item = Self> {
        syntax.split('?').skip(1).map(|text| Self::parse(text).0)
    }

    pub fn pick(self, value: i64) -> Option<&'a str> {
        self.alternatives.split('/').nth(usize::try_from(value).ok()?).filter(|&text| text != "!")
    }
}
