//! Runs passes on a function, and gives every one of them timing, printing, verification and bisection.

use std::any::Any;
use std::fmt::Write;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use xllc_ir::{AttributeFlags, Diagnostic, Result};

use super::{FunctionContext, Pass};
use crate::machine::{self, Form};

#[derive(Clone, Debug, Default)]
pub struct PassSet {
    pub all: bool,
    pub names: Vec<String>,
}

impl PassSet {
    pub fn is_empty(&self) -> bool {
        !self.all && self.names.is_empty()
    }

    fn contains(&self, name: &str) -> bool {
        self.all || self.names.iter().any(|each| each == name)
    }
}

#[derive(Clone, Debug, Default)]
pub struct PassControls {
    pub time: bool,
    pub print_before: PassSet,
    pub print_after: PassSet,
    /// The function's dump becomes its output.
    pub stop_after: Option<String>,
    pub verify: bool,
    pub disabled: PassSet,
    /// How many optional passes run; -1 lists and runs them all.
    pub bisect_limit: Option<i64>,
}

/// What running the passes on some functions has to say.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Dumps and bisection lines.
    pub log: String,
    /// For each row of the pipeline, under `-time-passes`.
    pub times: Vec<Duration>,
}

impl Report {
    pub fn append(&mut self, other: &Report) {
        self.log.push_str(&other.log);
        self.times.resize(self.times.len().max(other.times.len()), Duration::ZERO);
        self.times.iter_mut().zip(&other.times).for_each(|(total, time)| *total += *time);
    }
}

pub struct Driver<'a> {
    passes: &'a [Pass],
    controls: &'a PassControls,
    optional_runs: AtomicU64,
}

impl<'a> Driver<'a> {
    /// Fails if the controls name a pass that is not there, or disable a required one.
    pub fn new(passes: &'a [Pass], controls: &'a PassControls) -> Result<Self> {
        let lists = [&controls.print_before, &controls.print_after, &controls.disabled];
        for name in lists.iter().flat_map(|list| &list.names).chain(&controls.stop_after) {
            let Some(pass) = passes.iter().find(|pass| pass.name == name) else {
                let mut names: Vec<&str> = passes.iter().map(|pass| pass.name).collect();
                names.sort_unstable();
                names.dedup();
                return Err(Diagnostic::new(format!(
                    "no pass is named `{name}`; this target runs {}",
                    names.join(", ")
                )));
            };
            if pass.required && controls.disabled.contains(name) {
                return Err(Diagnostic::new(format!(
                    "the pass `{name}` is required, so it cannot be disabled"
                )));
            }
        }
        Ok(Self { passes, controls, optional_runs: AtomicU64::new(0) })
    }

    /// Whether functions must be compiled one at a time, in order.
    pub fn is_serial(&self) -> bool {
        self.controls.bisect_limit.is_some()
    }

    pub fn run(&self, function: &mut FunctionContext, report: &mut Report) -> Result<()> {
        self.run_rows(0..self.passes.len(), function, report)
    }

    pub fn run_rows(
        &self,
        rows: Range<usize>,
        function: &mut FunctionContext,
        report: &mut Report,
    ) -> Result<()> {
        let global = &function.module.globals[function.body.function];
        let mut current = "";
        let outcome =
            catch_unwind(AssertUnwindSafe(|| self.run_passes(rows, function, report, &mut current)));
        let outcome = outcome
            .unwrap_or_else(|panic| Err(internal_error(&format!(" in the pass `{current}`"), &*panic)));
        outcome.map_err(|mut error| {
            error.function = Some(global.display_name().into_owned());
            error.offset = error.offset.or(Diagnostic::at(global.offset, "").offset);
            error
        })
    }

    fn run_passes(
        &self,
        rows: Range<usize>,
        function: &mut FunctionContext,
        report: &mut Report,
        current: &mut &'static str,
    ) -> Result<()> {
        let controls = self.controls;
        let optimize =
            function.shared.options.optimize && !function.attributes().has(AttributeFlags::OPTNONE);
        function.verifies = controls.verify;
        if controls.time {
            report.times.resize(self.passes.len(), Duration::ZERO);
        }
        for (index, pass) in rows.clone().zip(&self.passes[rows]) {
            if pass.required || optimize && self.admits(pass, function, &mut report.log) {
                *current = pass.name;
                print(&controls.print_before, "Before", pass, function, &mut report.log);
                let start = controls.time.then(Instant::now);
                (pass.run)(function)?;
                if let Some(start) = start {
                    report.times[index] += start.elapsed();
                }
                print(&controls.print_after, "After", pass, function, &mut report.log);
                if controls.verify {
                    verify(function).map_err(|mut error| {
                        error.message =
                            format!("internal error after the pass `{}`: {}", pass.name, error.message);
                        error
                    })?;
                }
            }
            if controls.stop_after.as_deref() == Some(pass.name) {
                let text = dump(function);
                function.code = xllc_mc::Stream::default();
                function.code.text.str(&text);
                break;
            }
        }
        Ok(())
    }

    fn admits(&self, pass: &Pass, function: &FunctionContext, log: &mut String) -> bool {
        if self.controls.disabled.contains(pass.name) {
            return false;
        }
        let Some(limit) = self.controls.bisect_limit else { return true };
        let number = self.optional_runs.fetch_add(1, Ordering::Relaxed) + 1;
        let runs = u64::try_from(limit).map_or(true, |limit| number <= limit);
        let name = function.module.globals[function.body.function].display_name();
        let not = if runs { "" } else { "NOT " };
        let _ = writeln!(log, "BISECT: {not}running pass ({number}) {} on function ({name})", pass.name);
        runs
    }
}

fn print(chosen: &PassSet, when: &str, pass: &Pass, function: &FunctionContext, log: &mut String) {
    if chosen.contains(pass.name) {
        let name = function.module.globals[function.body.function].display_name();
        let _ = write!(log, "; *** IR Dump {when} {} on {name} ***\n{}", pass.name, dump(function));
    }
}

fn dump(function: &FunctionContext) -> String {
    if function.machine.form == Form::Empty {
        return String::from_utf8_lossy(&xllc_ir::print::print_body(function.module, &function.body))
            .into_owned();
    }
    let name = function.module.globals[function.body.function].display_name();
    format!("; machine code for @{name}\n{}\n", function.machine.dump(function.module))
}

fn verify(function: &FunctionContext) -> Result<()> {
    match function.machine.form {
        Form::Empty => xllc_ir::verify::verify_body(function.module, &function.body),
        _ => machine::verify(function.module, &function.machine),
    }
}

/// A caught panic as a diagnostic.
pub fn internal_error(place: &str, panic: &(dyn Any + Send)) -> Box<Diagnostic> {
    let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Diagnostic::new(format!("internal error{place}: {}", said.unwrap_or("unknown")))
}
