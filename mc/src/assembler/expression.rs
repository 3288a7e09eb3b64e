//! Expressions in assembly: arithmetic on numbers, and sums with at most one symbol of each sign.

use super::Findings;
use super::statements::{is_name_letter, unquote};
use crate::{Expr, Label};

const MOST_DEPTH: u32 = 32;
/// The binary operators, loosest first, as GNU `as` ranks them.
const LEVELS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<>", "<=", ">=", "<", ">"],
    &["+", "-"],
    &["|", "&", "^"],
    &["*", "/", "%", "<<", ">>"],
];

struct Parser<'a, 'k> {
    rest: &'a str,
    depth: u32,
    known: Option<&'k Findings>,
}

fn parse(text: &str) -> Option<Expr<'_>> {
    parse_with(text, None)
}

/// The distance between two labels that are `known` to lie in one run is a number.
pub(super) fn parse_with<'a>(text: &'a str, known: Option<&Findings>) -> Option<Expr<'a>> {
    let mut parser = Parser { rest: text, depth: 0, known };
    parser.binary(0).filter(|_| parser.rest.trim().is_empty())
}

/// The value of an expression without symbols.
pub fn evaluate(text: &str) -> Option<i64> {
    constant(parse(text)?)
}

/// Of `name@SUFFIX+offset`: the name, the suffix from its `@` on, and the offset.
pub fn symbol_operand(text: &str) -> Option<(&str, &str, i64)> {
    let (sum, suffix, more) = match text.find('@') {
        Some(at) => {
            let end = text[at..].find(['+', '-']).map_or(text.len(), |length| at + length);
            let more = if end == text.len() { 0 } else { evaluate(&text[end..])? };
            (parse(&text[..at])?, text[at..end].trim(), more)
        }
        None => (parse(text)?, "", 0),
    };
    let (Some(Label::Named(name)), None) = (sum.plus, sum.minus) else { return None };
    Some((str::from_utf8(name).ok()?, suffix, sum.offset.wrapping_add(more)))
}

pub(super) fn constant(value: Expr) -> Option<i64> {
    value.plus.or(value.minus).is_none().then_some(value.offset)
}

fn number(offset: i64) -> Expr<'static> {
    Expr { offset, ..Expr::default() }
}

fn negated(value: Expr) -> Expr {
    Expr { plus: value.minus, minus: value.plus, offset: value.offset.wrapping_neg() }
}

fn apply<'a>(operator: &str, left: Expr<'a>, right: Expr<'a>) -> Option<Expr<'a>> {
    if matches!(operator, "+" | "-") {
        let right = if operator == "-" { negated(right) } else { right };
        let has_room = left.plus.and(right.plus).or(left.minus.and(right.minus)).is_none();
        return has_room.then_some(Expr {
            plus: left.plus.or(right.plus),
            minus: left.minus.or(right.minus),
            offset: left.offset.wrapping_add(right.offset),
        });
    }
    let (left, right) = (constant(left)?, constant(right)?);
    Some(number(match operator {
        "||" => i64::from(left != 0 || right != 0),
        "&&" => i64::from(left != 0 && right != 0),
        // A comparison that holds is all ones.
        "==" => -i64::from(left == right),
        "!=" | "<>" => -i64::from(left != right),
        "<" => -i64::from(left < right),
        "<=" => -i64::from(left <= right),
        ">" => -i64::from(left > right),
        ">=" => -i64::from(left >= right),
        "|" => left | right,
        "&" => left & right,
        "^" => left ^ right,
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        _ => (left as u64).checked_shr(right.try_into().ok()?)? as i64,
    }))
}

impl<'a> Parser<'a, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// `|` is not the start of `||`.
    fn eat_operator(&mut self, operator: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(operator);
        after.is_some_and(|after| !after.starts_with(operator) || !"|&<>".contains(operator))
            && self.eat(operator)
    }

    fn fold_labels(&self, sum: Expr<'a>) -> Expr<'a> {
        let place = |label: Option<Label>| self.known?.labels.get(str::from_utf8(&label?.spelling()).ok()?);
        match place(sum.plus).zip(place(sum.minus)) {
            Some((end, start)) if end.run == start.run => {
                number(sum.offset.wrapping_add(end.offset.wrapping_sub(start.offset) as i64))
            }
            _ => sum,
        }
    }

    fn binary(&mut self, level: usize) -> Option<Expr<'a>> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat_operator(operator)) {
            let right = self.binary(level + 1)?;
            left = self.fold_labels(apply(operator, left, right)?);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expr<'a>> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MOST_DEPTH)?;
        let value = match () {
            () if self.eat("-") => negated(self.unary()?),
            () if self.eat("+") => self.unary()?,
            () if self.eat("~") => number(!constant(self.unary()?)?),
            () if self.eat("!") => number(i64::from(constant(self.unary()?)? == 0)),
            () if self.eat("'") => self.character()?,
            () if self.eat("(") => self.binary(0).filter(|_| self.eat(")"))?,
            () if self.eat("\"") => {
                let (name, rest) = self.rest.split_once('"')?;
                self.rest = rest;
                Expr::symbol(name.as_bytes())
            }
            () => self.word()?,
        };
        self.depth -= 1;
        Some(value)
    }

    /// After its opening quote.
    fn character(&mut self) -> Option<Expr<'a>> {
        let literal;
        (literal, self.rest) = self.rest.split_at_checked(if self.rest.starts_with('\\') { 2 } else { 1 })?;
        self.rest = self.rest.strip_prefix('\'').unwrap_or(self.rest);
        let byte = if literal == "\\'" { b'\'' } else { *unquote(&format!("\"{literal}\""))?.first()? };
        Some(number(byte.into()))
    }

    fn word(&mut self) -> Option<Expr<'a>> {
        let text = self.rest.trim_start();
        let word;
        (word, self.rest) = text.split_at(text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len()));
        let (digits, radix) = match word.as_bytes() {
            [b'0'..=b'9', .., b'h' | b'H'] => (&word[..word.len() - 1], 16),
            [b'0', b'x' | b'X', ..] => (&word[2..], 16),
            [b'0', b'b' | b'B', ..] => (&word[2..], 2),
            [b'0', ..] => (word, 8),
            [b'1'..=b'9', ..] | [] => (word, 10),
            name => return Some(Expr::symbol(name)),
        };
        u64::from_str_radix(digits, radix).ok().map(|bits| number(bits as i64))
    }
}
