//! Runs passes on a function, and gives every one of them timing, printing, verification and bisection.

use std::any::Any;
use std::fmt::Write;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use xllc_ir::{AttributeFlags, Body, Diagnostic, Global, Module, RecordKind, Result, Unit};

use super::{FunctionContext, Gpu, OutliningContext, OutliningPass, Pass, Products, Remark};
use crate::analysis::{Subject, registered};
use crate::loopgen::GENERATED;
use crate::machine::{self, Form};
use crate::options::CodeOptions;
use crate::subtarget::FunctionTargets;
use crate::target::TargetMachine;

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
    /// The analyses to show under each dump of what they look at.
    pub printed_analyses: Vec<String>,
    /// The only functions to print, if there are any.
    pub printed_functions: Vec<String>,
    /// The function's dump becomes its output.
    pub stop_after: Option<String>,
    pub verify: bool,
    pub disabled: PassSet,
    /// How many optional passes run; -1 lists and runs them all.
    pub bisect_limit: Option<i64>,
    /// The passes that say what they did.
    pub remarks: PassSet,
}

impl PassControls {
    pub fn check_analyses(&self, target: &dyn TargetMachine) -> Result<()> {
        let names = || registered(target).map(|each| each.name);
        match self.printed_analyses.iter().find(|&asked| names().all(|name| name != asked)) {
            None => Ok(()),
            Some(asked) => {
                let known = names().collect::<Vec<_>>().join(", ");
                Err(Diagnostic::new(format!("no analysis is named `{asked}`; this target has {known}")))
            }
        }
    }

    pub fn prints(&self, function: &str) -> bool {
        self.printed_functions.is_empty() || self.printed_functions.iter().any(|each| each == function)
    }
}

/// A function as a pass left it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub pass: &'static str,
    /// `None` if it changed nothing.
    pub text: Option<String>,
}

/// What running the passes on some functions has to say.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Dumps and bisection lines.
    pub log: String,
    /// For each row of the pipeline, under `-time-passes`.
    pub times: Vec<Duration>,
    pub remarks: Vec<Remark>,
    /// If the caller makes it `Some`, one for the input and one for each pass that runs.
    pub snapshots: Option<Vec<Snapshot>>,
}

impl Report {
    fn take_snapshot(&mut self, pass: &'static str, function: &FunctionContext) {
        let Some(snapshots) = &mut self.snapshots else { return };
        let text = match &function.code.text.bytes {
            assembly if !function.code.is_object() && !assembly.is_empty() => {
                String::from_utf8_lossy(assembly).into()
            }
            _ => dump(function),
        };
        let is_new = snapshots.iter().rev().find_map(|each| each.text.as_ref()) != Some(&text);
        snapshots.push(Snapshot { pass, text: is_new.then_some(text) });
    }

    pub fn append(&mut self, other: &Report) {
        self.log.push_str(&other.log);
        self.times.resize(self.times.len().max(other.times.len()), Duration::ZERO);
        self.times.iter_mut().zip(&other.times).for_each(|(total, time)| *total += *time);
    }
}

pub struct Driver<'a> {
    outlining: &'a [OutliningPass],
    passes: &'a [Pass],
    controls: &'a PassControls,
    optional_runs: AtomicU64,
}

impl<'a> Driver<'a> {
    /// Fails if the controls name a pass that is not there, or disable a required one.
    pub fn new(passes: &'a [Pass], controls: &'a PassControls) -> Result<Self> {
        Self::with_outlining(&[], passes, controls)
    }

    pub fn with_outlining(
        outlining: &'a [OutliningPass],
        passes: &'a [Pass],
        controls: &'a PassControls,
    ) -> Result<Self> {
        let is_outlining = |name: &&String| outlining.iter().any(|pass| pass.name == *name);
        let lists = [&controls.print_before, &controls.print_after, &controls.disabled];
        for name in lists
            .iter()
            .flat_map(|list| &list.names)
            .chain(&controls.stop_after)
            .filter(|name| !is_outlining(name))
        {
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
        Ok(Self { outlining, passes, controls, optional_runs: AtomicU64::new(0) })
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
        locate(outcome, current, global)
    }

    /// Runs an outlining pass on every function that it has not made itself, and adds what it makes to the unit.
    pub fn run_outlining(
        &self,
        pass: &OutliningPass,
        unit: &mut Unit,
        target: &dyn TargetMachine,
        options: &CodeOptions,
        gpu: Option<Gpu>,
        report: &mut Report,
    ) -> Result<()> {
        let (controls, Unit { module, bodies }) = (self.controls, unit);
        let earlier = self.outlining.iter().take_while(|each| each.name != pass.name);
        if earlier.map(|each| Some(each.name)).any(|name| name == controls.stop_after.as_deref()) {
            return Ok(());
        }
        let function_targets = FunctionTargets::new(target, module)?;
        if !function_targets.usual().lowering.has_runtime_library() {
            return Err(Diagnostic::new(format!(
                "`{}` needs a target with a C library, not a GPU",
                pass.name
            )));
        }
        let (mut all_added, mut kept) = (Vec::new(), Products::default());
        for body in &mut *bodies {
            let (id, attributes) = (body.function, module.function_attributes(body.function));
            let is_exempt = attributes.has(AttributeFlags::OPTNONE) || attributes.string(GENERATED).is_some();
            if is_exempt
                || !module.globals[id].is_defined()
                || !self.admits(pass.name, &module.globals[id], &mut report.log)
            {
                continue;
            }
            let show = |chosen: &PassSet, when: &str, module: &Module, body: &Body, log: &mut String| {
                self.print(
                    chosen,
                    when,
                    pass.name,
                    &module.globals[body.function],
                    || dump_ir(module, body),
                    log,
                );
            };
            show(&controls.print_before, "Before", module, body, &mut report.log);
            let (mut added, remarks) =
                (Vec::new(), controls.remarks.contains(pass.name).then_some(&mut report.remarks));
            let mut context = OutliningContext {
                module,
                lowering: &*function_targets.of(id).lowering,
                tti: &function_targets.of(id).tti,
                options,
                gpu,
                body,
                added: &mut added,
                pass: pass.name,
                remarks,
                kept: &mut kept,
            };
            locate(
                catch_unwind(AssertUnwindSafe(|| (pass.run)(&mut context))),
                pass.name,
                &module.globals[id],
            )?;
            for each in std::iter::once(&*body).chain(&added) {
                show(&controls.print_after, "After", module, each, &mut report.log);
                if controls.verify {
                    xllc_ir::verify::verify_body(module, each).map_err(|error| blame(pass.name, error))?;
                }
            }
            if !added.is_empty() {
                // The records in the loops that have moved out can no longer be placed.
                body.debug.records.retain(|record| record.kind == RecordKind::Declare);
            }
            all_added.append(&mut added);
        }
        bodies.append(&mut all_added);
        Ok(())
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
        if self.outlining.iter().any(|pass| controls.stop_after.as_deref() == Some(pass.name)) {
            stop(function);
            return Ok(());
        }
        let global = &function.module.globals[function.body.function];
        report.take_snapshot("input", function);
        for (index, pass) in rows.clone().zip(&self.passes[rows]) {
            if pass.required || optimize && self.admits(pass.name, global, &mut report.log) {
                *current = pass.name;
                self.print(
                    &controls.print_before,
                    "Before",
                    pass.name,
                    global,
                    || self.dump_with_analyses(function),
                    &mut report.log,
                );
                let start = controls.time.then(Instant::now);
                (pass.run)(function)?;
                function.analyses.end_pass();
                if let Some(start) = start {
                    report.times[index] += start.elapsed();
                }
                self.print(
                    &controls.print_after,
                    "After",
                    pass.name,
                    global,
                    || self.dump_with_analyses(function),
                    &mut report.log,
                );
                report.take_snapshot(pass.name, function);
                if controls.verify {
                    verify(function).map_err(|error| blame(pass.name, error))?;
                }
            }
            if controls.stop_after.as_deref() == Some(pass.name) {
                stop(function);
                break;
            }
        }
        Ok(())
    }

    fn dump_with_analyses(&self, function: &FunctionContext) -> String {
        let shown = registered(function.shared.target).filter(|each| {
            each.subject == Subject::of(function)
                && self.controls.printed_analyses.iter().any(|name| name == each.name)
        });
        shown.fold(dump(function), |text, each| text + &each.report(function))
    }

    fn admits(&self, pass: &str, function: &Global, log: &mut String) -> bool {
        if self.controls.disabled.contains(pass) {
            return false;
        }
        let Some(limit) = self.controls.bisect_limit else { return true };
        let number = self.optional_runs.fetch_add(1, Ordering::Relaxed) + 1;
        let runs = u64::try_from(limit).map_or(true, |limit| number <= limit);
        let name = function.display_name();
        let not = if runs { "" } else { "NOT " };
        let _ = writeln!(log, "BISECT: {not}running pass ({number}) {pass} on function ({name})");
        runs
    }

    fn print(
        &self,
        chosen: &PassSet,
        when: &str,
        pass: &str,
        function: &Global,
        dump: impl FnOnce() -> String,
        log: &mut String,
    ) {
        if chosen.contains(pass) && self.controls.prints(&function.display_name()) {
            let _ = write!(log, "; *** IR Dump {when} {pass} on {} ***\n{}", function.display_name(), dump());
        }
    }
}

/// Turns a pass's panic into an error, and makes any error name the function.
fn locate(outcome: std::thread::Result<Result<()>>, pass: &str, function: &Global) -> Result<()> {
    let outcome =
        outcome.unwrap_or_else(|panic| Err(internal_error(&format!(" in the pass `{pass}`"), &*panic)));
    outcome.map_err(|mut error| {
        error.function = Some(function.display_name().into_owned());
        error.offset = error.offset.or(Diagnostic::at(function.offset, "").offset);
        error
    })
}

fn blame(pass: &str, mut error: Box<Diagnostic>) -> Box<Diagnostic> {
    error.message = format!("internal error after the pass `{pass}`: {}", error.message);
    error
}

/// Makes the function's dump its output.
fn stop(function: &mut FunctionContext) {
    let text = dump(function);
    function.code = xllc_mc::Stream::default();
    function.code.text.str(&text);
}

fn dump_ir(module: &Module, body: &Body) -> String {
    String::from_utf8_lossy(&xllc_ir::print::print_body(module, body)).into_owned()
}

fn dump(function: &FunctionContext) -> String {
    if function.machine.form == Form::Empty {
        return dump_ir(function.module, &function.body);
    }
    let name = function.module.globals[function.body.function].display_name();
    format!("; machine code for @{name}\n{}\n", function.machine.dump(function.module))
}

fn verify(function: &FunctionContext) -> Result<()> {
    match function.machine.form {
        Form::Empty => {
            xllc_ir::verify::verify_body(function.module, &function.body)?;
            function.invariant.map_or(Ok(()), |holds| holds(function))
        }
        _ => machine::verify(function.module, &function.machine, function.features()),
    }
}

/// A caught panic as a diagnostic.
pub fn internal_error(place: &str, panic: &(dyn Any + Send)) -> Box<Diagnostic> {
    let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Diagnostic::new(format!("internal error{place}: {}", said.unwrap_or("unknown")))
}
