//! Builds a signature and the numbers of its operands together, for the families whose operands vary.

use xllc_backend::intrinsics::Effect;

use super::Form;
use crate::processors::Needs;

/// Results are declared first, and then the arguments in the order of the call. Each method gives the syntax of what
/// it declares.
#[derive(Default)]
pub(super) struct Operands {
    results: Vec<String>,
    arguments: Vec<String>,
    count: u32,
}

pub(super) fn braced(operands: &[String]) -> String {
    format!("{{{}}}", operands.join(", "))
}

impl Operands {
    fn registers(&mut self, count: u32) -> Vec<String> {
        self.count += count;
        (self.count - count..self.count).map(|number| format!("${number}")).collect()
    }

    /// One result, or the fields of a struct.
    pub fn results(&mut self, kind: &str, count: u32) -> Vec<String> {
        self.results.push(format!("{kind}*{count}"));
        self.registers(count)
    }

    /// A vector of words; a single one is a scalar.
    fn words(element: &str, lanes: u32) -> String {
        if lanes == 1 { "b32".to_owned() } else { format!("v{lanes}{element}") }
    }

    pub fn vector_result(&mut self, element: &str, lanes: u32) -> String {
        self.results.push(Self::words(element, lanes));
        braced(&self.registers(lanes))
    }

    pub fn vector(&mut self, lanes: u32) -> String {
        self.arguments.push(Self::words("i32", lanes));
        braced(&self.registers(lanes))
    }

    pub fn several(&mut self, kind: &str, count: u32) -> Vec<String> {
        self.arguments.extend((0..count).map(|_| kind.to_owned()));
        self.registers(count)
    }

    pub fn one(&mut self, kind: &str) -> String {
        self.several(kind, 1).concat()
    }

    pub fn address(&mut self, kind: &str) -> String {
        format!("[{}]", self.one(kind))
    }

    /// A constant that picks among pieces of syntax: see [`Choice`](super::Choice). This gives what goes before them.
    pub fn switch(&mut self) -> String {
        self.one("imm").replace('$', "?")
    }

    pub fn form(self, syntax: String, effect: Effect, needs: Needs) -> Form {
        Form {
            signature: format!("{}:{}", self.results.join(","), self.arguments.join(",")),
            syntax,
            effect,
            needs,
        }
    }
}
