//! The way of a module: index it, plan it, compile its functions in parallel, and join them.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use xllc_backend::pipeline::{Driver, ModuleContext, Pipeline, Report};
use xllc_backend::regalloc::REGALLOC;
use xllc_backend::target::TargetMachine;
use xllc_ir::reader::{self, Index, ReadOptions};
use xllc_ir::{DataLayout, Diagnostic, GlobalId, Module, Result, Unit};

use crate::batch::{Batch, Bodies};
use crate::html::{self, History};
use crate::{Error, Kernel, Options, Output, outlining, parallel, registry};

/// Reading a body takes about one part in this many of the time to compile it.
const READING_SHARE: usize = 5;
/// The same for compiling it without optimisation, or without allocating registers.
const LIGHT_SHARE: usize = 3;

/// Compiles a module of LLVM IR, given as text or as bitcode.
pub fn compile(source: &[u8], options: &Options) -> std::result::Result<Output, Error> {
    let mut log = Log { wants_kernels: true, ..Log::default() };
    let output = compile_with_log(source, options, &mut log)?;
    Ok(Output { log: log.text + &timing_report(&log.times), ..output })
}

/// What the caller asks to see besides the code.
#[derive(Debug, Default)]
pub struct Log {
    pub wants_kernels: bool,
    pub wants_histories: bool,
    /// Dumps and bisection lines, in source order.
    pub text: String,
    /// Under `-time-passes`, the time of each stage in order, summed over the threads.
    pub times: Vec<(&'static str, Duration)>,
    pub histories: Vec<History>,
    /// The functions that have no history because there are too many.
    pub left_out: usize,
}

pub fn timing_report(times: &[(&'static str, Duration)]) -> String {
    if times.is_empty() {
        return String::new();
    }
    let total: Duration = times.iter().map(|(_, time)| *time).sum();
    let line = |name: &str, time: Duration| {
        format!(
            "{:>12.3} ms {:>6.1}%  {name}\n",
            1e3 * time.as_secs_f64(),
            100.0 * time.div_duration_f64(total)
        )
    };
    let rows: String = times.iter().map(|&(name, time)| line(name, time)).collect();
    format!("=== Pass execution timing report ===\n{rows}{}", line("Total", total))
}

pub fn compile_with_log(
    source: &[u8],
    options: &Options,
    log: &mut Log,
) -> std::result::Result<Output, Error> {
    guarded(source, options, |source| run(source, options, log))
}

/// Does work on the decoded source, and turns a diagnostic, or a panic, into an error.
pub fn guarded<T>(
    source: &[u8],
    options: &Options,
    work: impl FnOnce(&[u8]) -> Result<T>,
) -> std::result::Result<T, Error> {
    let source = &*crate::source::decode(source);
    let work = || crate::source::refuse_other_formats(source).and_then(|()| work(source));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let outcome = outcome.unwrap_or_else(|panic| Err(xllc_backend::pipeline::internal_error("", &*panic)));
    outcome.map_err(|diagnostic| Error::new(&diagnostic, &options.file_name, source))
}

/// Reads all but the bodies, with the data layout of the target that `choose` makes from the module's triple.
pub fn index(
    source: &[u8],
    keep_names: bool,
    options: &Options,
    choose: impl Fn(&str) -> Result<Box<dyn TargetMachine>>,
) -> Result<(Module, Index, Box<dyn TargetMachine>)> {
    let chosen = RefCell::new(None);
    let layout = |triple: &str, written: &DataLayout| {
        let (target, written) = (choose(triple), options.overrides.layout(written));
        let layout = target
            .as_ref()
            .ok()
            .map(|target| target.layout_like(&written))
            .filter(|layout| !layout.text.is_empty());
        chosen.replace(Some(target));
        layout
    };
    let (mut module, index) = reader::index(source, &ReadOptions { keep_names, layout: Some(&layout) })?;
    let target = chosen.into_inner().unwrap_or_else(|| choose(&module.triple))?;
    module.learn_synonyms(target.synonyms());
    Ok((module, index, target))
}

fn run(source: &[u8], options: &Options, log: &mut Log) -> Result<Output> {
    let controls = &options.controls;
    let dumps = log.wants_histories
        || controls.stop_after.is_some()
        || !controls.print_before.is_empty()
        || !controls.print_after.is_empty()
        || !controls.remarks.is_empty();
    let start = Instant::now();
    let (mut module, index, target) =
        index(source, dumps, options, |triple| registry::create(options, triple))?;
    let target = registry::chosen_by_functions(options, target.spec(), &module)?.unwrap_or(target);
    let no_linker =
        || Diagnostic::new("only amdgcn-amd-amdhsa has shared objects without a linker: use -filetype=obj");
    let linker = options.links.then(|| target.linker().ok_or_else(no_linker)).transpose()?;
    options.overrides.apply_to_module(&mut module);
    let indexing = start.elapsed();

    let mut pipeline = Pipeline::new(&*target);
    xllc_isel::passes::add_ir_passes(&mut pipeline);
    xllc_backend::passes::add_machine_passes(&mut pipeline);
    if cfg!(debug_assertions) {
        pipeline.check()?;
    }
    controls.check_analyses(&*target)?;
    let outlining = outlining::chosen(options);
    let driver = Driver::with_outlining(&outlining, &pipeline.passes, controls)?;
    let threads = if driver.is_serial() { 1 } else { options.threads };
    let is_light = !options.code.optimize || pipeline.passes.iter().all(|pass| pass.name != REGALLOC.name);
    let size = |number: usize| index.body_bytes(number) / if is_light { LIGHT_SHARE } else { 1 };
    let mut sizes: Vec<usize> = (0..index.body_count()).map(size).collect();

    let source_bodies = Bodies::new(source, &index, options);
    let reads_early = target.plans_with_bodies() || !outlining.is_empty();
    let early: Vec<usize> = sizes.iter().filter(|_| reads_early).map(|size| size / READING_SHARE).collect();
    let bodies = parallel::map(&early, threads, || {
        let (mut reader, module, source_bodies) = (source_bodies.reader(&module), &module, &source_bodies);
        move |number| source_bodies.read(&mut reader, module, number)
    })?;

    let (mut unit, mut total, mut outlining_times) = (Unit { module, bodies }, Report::default(), Vec::new());
    for pass in &outlining {
        let start = Instant::now();
        driver.run_outlining(pass, &mut unit, &*target, &options.code, outlining::gpu(), &mut total)?;
        outlining_times.push((pass.name, start.elapsed()));
    }
    total.log += &outlining::render(&total.remarks, &options.file_name, source);

    let start = Instant::now();
    let plan = target.plan(&mut unit, &options.code)?;
    let followed = followed_functions(&unit.module, options, log)?;
    let context = ModuleContext::new(&unit.module, &*target, &options.code, plan)?;
    let planning = start.elapsed();

    if reads_early {
        // Outlining adds bodies, whose work is counted with those that they came from.
        sizes.resize(unit.bodies.len(), 0);
    }
    let batch = Batch { context: &context, driver: &driver, bodies: &source_bodies, followed: &followed };
    let (functions, reports) = batch.compile(unit.bodies, &sizes, threads);
    let name =
        |function: GlobalId| String::from_utf8_lossy(&context.module.globals[function].name).into_owned();
    for (function, report) in reports {
        total.append(&report);
        log.histories
            .extend(report.snapshots.map(|snapshots| History { function: name(function), snapshots }));
    }
    log.text = total.log;

    let start = Instant::now();
    let functions = functions?;
    let kernels = if log.wants_kernels { target.kernels(&context, &functions)? } else { Vec::new() };
    let kernels =
        kernels.into_iter().map(|resources| Kernel { name: name(resources.function), resources }).collect();
    let bytes = match controls.stop_after {
        Some(_) => functions.into_iter().flat_map(|function| function.code.finish()).collect(),
        None if let Some(link) = linker => link(&target.join(&context, functions)?)?,
        None => target.join(&context, functions)?,
    };
    if controls.time {
        log.times = vec![("index", indexing), ("read", source_bodies.time_spent())];
        log.times.extend(outlining_times.into_iter().chain([("plan", planning)]));
        log.times.extend(pipeline.passes.iter().map(|pass| pass.name).zip(total.times));
        log.times.push(("join", start.elapsed()));
    }
    Ok(Output { bytes, kernels, log: String::new() })
}

/// The functions whose histories the log is to have.
fn followed_functions(module: &Module, options: &Options, log: &mut Log) -> Result<Vec<GlobalId>> {
    let (controls, globals) = (&options.controls, &module.globals);
    if !log.wants_histories {
        return Ok(Vec::new());
    }
    let is_compiled = |&id: &GlobalId| globals[id].as_function().is_some() && globals[id].is_defined();
    let mut functions: Vec<GlobalId> = globals
        .keys()
        .filter(is_compiled)
        .filter(|&id| controls.prints(&globals[id].display_name()))
        .collect();
    match controls.printed_functions.first() {
        None => log.left_out = functions.drain(html::MOST_FUNCTIONS.min(functions.len())..).count(),
        Some(name) if functions.is_empty() => {
            return Err(Diagnostic::new(format!("no function is named `{name}`")));
        }
        Some(_) => {}
    }
    Ok(functions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_on_any_thread_comes_back_as_an_error() {
        let work = |_: &[u8]| {
            parallel::map(&[1; 8], 4, || |index| if index == 5 { panic!("a bug") } else { Ok(index) })
        };
        assert_eq!(guarded(b"", &Options::new(), work).unwrap_err().message(), "internal error: a bug");
    }
}
