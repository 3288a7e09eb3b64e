//! The assembler's own language: macros, repeats and conditionals.

use std::ops::ControlFlow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::statements::{split_operands, statements, unquote};
use super::{Assembler, first_word, refusal, split_label};

const MOST_DEPTH: u32 = 100;
/// In all that macros and repeats expand to.
const MOST_BYTES: usize = 64 << 20;

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    /// It takes all that is left.
    is_variadic: bool,
}

struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Macros {
    by_name: FxHashMap<String, Rc<Macro>>,
    /// For `\@`.
    call_count: u32,
    depth: u32,
    expanded_bytes: usize,
}

impl Macros {
    pub fn have_run_away(&self) -> bool {
        self.expanded_bytes > MOST_BYTES
    }
}

/// An `.if` that is open.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// A later `.else` may be taken.
    Waiting,
    Over,
}

fn without_labels(mut statement: &str) -> &str {
    while let Some((_, rest)) = split_label(statement) {
        statement = rest;
    }
    statement
}

/// Takes off the statements up to the directive that closes the one just read.
fn take_body<'s>(rest: &mut &'s [String], opening: &[&str], closing: &[&str]) -> Option<&'s [String]> {
    let mut depth = 1;
    let closes = |statement: &String| {
        let word = first_word(without_labels(statement)).0;
        depth += i32::from(opening.contains(&word)) - i32::from(closing.contains(&word));
        depth == 0
    };
    let length = rest.iter().position(closes)?;
    rest.split_off(..length + 1).map(|taken| &taken[..length])
}

/// Arguments stand apart by commas, or by spaces that touch no operator.
fn split_arguments(text: &str) -> Vec<&str> {
    let is_operator = |letter: char| "+-*/|&^<>=".contains(letter);
    let mut arguments = Vec::new();
    for piece in split_operands(text) {
        let (mut start, mut depth, mut is_quoted) = (0, 0, false);
        for (at, letter) in piece.char_indices() {
            is_quoted ^= letter == '"';
            depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
            let (before, after) = (piece[start..at].trim(), piece[at..].trim_start());
            if letter.is_whitespace()
                && depth == 0
                && !is_quoted
                && !before.is_empty()
                && !before.ends_with(is_operator)
                && !after.starts_with(is_operator)
            {
                arguments.push(before);
                start = at;
            }
        }
        arguments.push(piece[start..].trim());
    }
    arguments
}

fn unquoted(argument: &str) -> &str {
    argument.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(argument)
}

fn parameter(text: &str) -> Parameter {
    let (head, default) = text.split_once('=').unwrap_or((text, ""));
    let (name, kind) = head.trim().split_once(':').unwrap_or((head.trim(), ""));
    Parameter {
        name: name.to_owned(),
        default: unquoted(default.trim()).to_owned(),
        is_required: kind == "req",
        is_variadic: kind == "vararg",
    }
}

impl Macro {
    /// Each parameter's name and value.
    fn bind<'s>(&'s self, text: &'s str) -> Option<Vec<(&'s str, &'s str)>> {
        let mut values = vec![""; self.parameters.len()];
        for (position, argument) in split_arguments(text).into_iter().enumerate() {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((self.parameters.iter().position(|each| each.name == name.trim())?, value.trim()))
            });
            let (index, value) = named.unwrap_or((position, argument));
            if self.parameters.get(index)?.is_variadic && named.is_none() {
                values[index] = &text[argument.as_ptr().addr() - text.as_ptr().addr()..];
                break;
            }
            values[index] = unquoted(value);
        }
        let settle = |(each, value): (&'s Parameter, &'s str)| match value {
            "" => (!each.is_required).then_some((&*each.name, &*each.default)),
            _ => Some((&*each.name, value)),
        };
        self.parameters.iter().zip(values).map(settle).collect()
    }
}

/// Replaces each `\name`, and drops the `\()` that ends one.
fn substitute(mut text: &str, values: &[(&str, &str)], out: &mut String) {
    while let Some((before, after)) = text.split_once('\\') {
        let is_part = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$' | '.');
        let length =
            if after.starts_with('@') { 1 } else { after.find(|each| !is_part(each)).unwrap_or(after.len()) };
        // GNU's assembler ends a name at a dot, and LLVM's does not.
        let names = [&after[..length], after[..length].split('.').next().unwrap_or_default()];
        out.push_str(before);
        text = match names.iter().find_map(|name| values.iter().find(|each| each.0 == *name)) {
            Some((name, value)) => {
                out.push_str(value);
                &after[name.len()..]
            }
            None => after.strip_prefix("()").unwrap_or_else(|| {
                out.push('\\');
                after
            }),
        };
    }
    out.push_str(text);
}

impl Assembler<'_> {
    /// Whether an `.exitm` ended it.
    pub(super) fn run(&mut self, mut rest: &[String]) -> bool {
        let mut open: Vec<Branch> = Vec::new();
        while let Some(whole) = rest.split_off_first().filter(|_| !self.macros.have_run_away()) {
            let is_active = open.iter().all(|&each| each == Branch::Taken);
            let mut statement = whole.as_str();
            while let Some((label, after)) = split_label(statement) {
                if is_active {
                    self.define(label);
                }
                statement = after;
            }
            let outcome = match self.conditional(statement, &mut open, is_active) {
                Some(false) if is_active && !statement.is_empty() => self.active(statement, &mut rest),
                outcome => outcome.map(|_| ControlFlow::Continue(())),
            };
            match outcome {
                Some(ControlFlow::Break(())) => return true,
                Some(ControlFlow::Continue(())) => {}
                None => self.fail(refusal(statement)),
            }
        }
        if !open.is_empty() {
            self.fail("an `.if` has no `.endif`".to_owned());
        }
        false
    }

    /// Whether the statement opens, continues or closes a conditional.
    fn conditional(&mut self, statement: &str, open: &mut Vec<Branch>, is_active: bool) -> Option<bool> {
        let (word, operands) = first_word(statement);
        let branch = |holds: bool| if holds { Branch::Taken } else { Branch::Waiting };
        match (word, open.last().copied()) {
            (".endif", Some(_)) => _ = open.pop(),
            (".else", Some(Branch::Waiting)) => *open.last_mut()? = Branch::Taken,
            (".elseif", Some(Branch::Waiting)) => *open.last_mut()? = branch(self.holds("", operands)?),
            (".else" | ".elseif", Some(_)) => *open.last_mut()? = Branch::Over,
            _ if let Some(test) = word.strip_prefix(".if") => {
                open.push(Branch::Over);
                if is_active {
                    *open.last_mut()? = branch(self.holds(test, operands)?);
                }
            }
            _ => return Some(false),
        }
        Some(true)
    }

    /// `test` is what follows `.if` in the directive's name.
    fn holds(&mut self, test: &str, operands: &str) -> Option<bool> {
        Some(match test {
            "def" | "ndef" | "notdef" => {
                let is_defined =
                    self.found.labels.contains_key(operands) || self.found.constants.contains_key(operands);
                is_defined == (test == "def")
            }
            "b" | "nb" => operands.is_empty() == (test == "b"),
            "c" | "nc" | "eqs" | "nes" => {
                let [one, other] = split_operands(operands)[..] else { return None };
                (unquoted(one) == unquoted(other)) != test.starts_with('n')
            }
            "" | "ne" => self.number(operands)? != 0,
            "eq" => self.number(operands)? == 0,
            "gt" => self.number(operands)? > 0,
            "ge" => self.number(operands)? >= 0,
            "lt" => self.number(operands)? < 0,
            "le" => self.number(operands)? <= 0,
            _ => return None,
        })
    }

    /// A statement that no conditional skips. It may take a body off `rest`.
    fn active(&mut self, statement: &str, rest: &mut &[String]) -> Option<ControlFlow<()>> {
        let (word, operands) = first_word(statement);
        match word {
            ".macro" => {
                let body = take_body(rest, &[".macro"], &[".endm", ".endmacro"])?.to_vec();
                let (name, list) = first_word(operands);
                let parameters =
                    split_arguments(list.trim_start_matches(',')).into_iter().map(parameter).collect();
                self.macros.by_name.insert(name.to_owned(), Rc::new(Macro { parameters, body }));
            }
            ".purgem" => _ = self.macros.by_name.remove(operands)?,
            ".exitm" => return Some(ControlFlow::Break(())),
            ".rept" | ".rep" | ".irp" | ".irpc" => {
                let body = take_body(rest, &[".rept", ".rep", ".irp", ".irpc"], &[".endr"])?;
                self.repeat(word, operands, body)?;
            }
            ".error" | ".err" | ".abort" => {
                let message = unquote(operands).unwrap_or_else(|| word.into());
                self.fail(format!("the assembly text says: {}", String::from_utf8_lossy(&message)));
            }
            _ if let Some(called) = self.macros.by_name.get(word).cloned() => {
                let number = self.macros.call_count.to_string();
                self.macros.call_count += 1;
                let mut values = called.bind(operands)?;
                values.push(("@", &number));
                self.expand(&called.body, &values);
            }
            _ => self.statement(statement)?,
        }
        Some(ControlFlow::Continue(()))
    }

    fn repeat(&mut self, directive: &str, operands: &str, body: &[String]) -> Option<()> {
        let (name, list) = first_word(operands);
        let list = list.trim_start_matches(',').trim();
        let values: Vec<&str> = match directive {
            ".irp" => split_arguments(list).into_iter().map(unquoted).collect(),
            ".irpc" => unquoted(list).split_inclusive(|_| true).collect(),
            _ => {
                let count = u64::try_from(self.number(operands)?).ok()?;
                _ = (0..count).any(|_| self.expand(body, &[]));
                return Some(());
            }
        };
        let values = if values.is_empty() { vec![""] } else { values };
        _ = values.into_iter().any(|value| self.expand(body, &[(name, value)]));
        Some(())
    }

    /// Whether it ended early.
    fn expand(&mut self, body: &[String], values: &[(&str, &str)]) -> bool {
        // A call counts for something though its body is empty.
        const BYTES_OF_A_CALL: usize = 64;
        let mut text = String::new();
        for statement in body {
            substitute(statement, values, &mut text);
            text.push('\n');
        }
        self.macros.expanded_bytes += text.len() + BYTES_OF_A_CALL;
        if self.macros.depth >= MOST_DEPTH || self.macros.have_run_away() {
            self.macros.expanded_bytes = MOST_BYTES + 1;
            self.fault =
                Some(format!("macros may nest {MOST_DEPTH} deep, and expand to {} MiB", MOST_BYTES >> 20));
            return true;
        }
        self.macros.depth += 1;
        let has_left = self.run(&statements(&text, self.dialect.conventions().comments));
        self.macros.depth -= 1;
        has_left
    }
}
