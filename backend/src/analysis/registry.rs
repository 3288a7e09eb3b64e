//! Analyses by name: the shared ones, and those that a target registers.

use std::any::Any;

use crate::machine::Form;
use crate::pipeline::FunctionContext;

/// What an analysis looks at, and so on which side of selection it can be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Ir,
    Machine,
}

impl Subject {
    pub fn of(function: &FunctionContext) -> Self {
        if function.machine.form == Form::Empty { Self::Ir } else { Self::Machine }
    }
}

/// A fact about a function's instructions. A target lists its own in
/// [`TargetMachine::analyses`](crate::target::TargetMachine::analyses), and passes ask
/// [`FunctionContext::analysis`].
pub trait Analysis: Any {
    const NAME: &'static str;
    const SUBJECT: Subject;

    fn compute(function: &FunctionContext) -> Self;

    /// Whole lines, each indented by two spaces.
    fn print(&self, function: &FunctionContext) -> String;
}

#[derive(Clone, Copy)]
pub struct RegisteredAnalysis {
    pub name: &'static str,
    pub subject: Subject,
    pub(super) print: fn(&FunctionContext) -> String,
}

impl RegisteredAnalysis {
    pub const fn of<A: Analysis>() -> Self {
        Self {
            name: A::NAME,
            subject: A::SUBJECT,
            print: |function| function.analysis::<A>().print(function),
        }
    }

    /// With its heading.
    pub fn report(&self, function: &FunctionContext) -> String {
        let name = function.module.globals[function.body.function].display_name();
        format!("Printing analysis '{}' for function '{name}':\n{}", self.name, (self.print)(function))
    }
}
