//! The way of a module: index it, plan it, compile its functions in parallel, and join them.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use xllc_backend::pipeline::{Driver, FunctionContext, ModuleContext, Pipeline, Report};
use xllc_backend::target::{CompiledFunction, TargetMachine};
use xllc_ir::reader::{self, BodyReader, Index, ReadOptions};
use xllc_ir::{Body, Diagnostic, Module, Result, Unit};

use crate::{Error, Options, outlining, parallel, registry};

/// A compiled module.
#[derive(Clone, Debug)]
pub struct Output {
    bytes: Vec<u8>,
}

impl Output {
    /// The assembly text or the object file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

/// Compiles a module of LLVM IR.
pub fn compile(source: &[u8], options: &Options) -> std::result::Result<Output, Error> {
    compile_with_log(source, options, &mut Log::default())
}

/// What the debugging flags ask to see.
#[derive(Debug, Default)]
pub struct Log {
    /// Dumps and bisection lines, in source order.
    pub text: String,
    /// Under `-time-passes`, the time of each stage in order, summed over the threads.
    pub times: Vec<(&'static str, Duration)>,
}

pub fn compile_with_log(
    source: &[u8],
    options: &Options,
    log: &mut Log,
) -> std::result::Result<Output, Error> {
    guarded(source, options, || run(source, options, log)).map(|bytes| Output { bytes })
}

/// Turns a diagnostic, or a panic, into an error.
pub fn guarded<T>(
    source: &[u8],
    options: &Options,
    work: impl FnOnce() -> Result<T>,
) -> std::result::Result<T, Error> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let outcome = outcome.unwrap_or_else(|panic| Err(xllc_backend::pipeline::internal_error("", &*panic)));
    outcome.map_err(|diagnostic| Error::new(&diagnostic, &options.file_name, source))
}

/// Reads all but the bodies, with the data layout of the target that `choose` makes from the module's triple.
pub fn index(
    source: &[u8],
    keep_names: bool,
    choose: impl Fn(&str) -> Result<Box<dyn TargetMachine>>,
) -> Result<(Module, Index, Box<dyn TargetMachine>)> {
    let chosen = RefCell::new(None);
    let layout = |triple: &str| {
        let target = choose(triple);
        let layout =
            target.as_ref().ok().map(|target| target.data_layout()).filter(|layout| !layout.text.is_empty());
        chosen.replace(Some(target));
        layout
    };
    let (module, index) = reader::index(source, &ReadOptions { keep_names, layout: Some(&layout) })?;
    let target = chosen.into_inner().unwrap_or_else(|| choose(&module.triple))?;
    Ok((module, index, target))
}

fn run(source: &[u8], options: &Options, log: &mut Log) -> Result<Vec<u8>> {
    let controls = &options.controls;
    let dumps = controls.stop_after.is_some()
        || !controls.print_before.is_empty()
        || !controls.print_after.is_empty()
        || !controls.remarks.is_empty();
    let start = Instant::now();
    let (module, index, target) = index(source, dumps, |triple| registry::create(options, triple))?;
    let indexing = start.elapsed();

    let mut pipeline = Pipeline::new(&*target);
    xllc_isel::passes::add_ir_passes(&mut pipeline);
    xllc_backend::passes::add_machine_passes(&mut pipeline);
    let outlining = outlining::chosen(options);
    let driver = Driver::with_outlining(&outlining, &pipeline.passes, controls)?;
    let threads =
        if driver.is_serial() { 1 } else { parallel::thread_count(options.threads, index.code_bytes()) };

    let reading = Mutex::new(Duration::ZERO);
    let read = |reader: &mut BodyReader, number: usize| {
        let start = Instant::now();
        let body = reader.read(number);
        *reading.lock().unwrap_or_else(PoisonError::into_inner) += start.elapsed();
        body
    };
    let reads_early = target.plans_with_bodies() || !outlining.is_empty();
    let early = if reads_early { index.body_count() } else { 0 };
    let bodies = parallel::map(early, threads, || {
        let mut reader = BodyReader::new(&module, &index, source);
        move |number| read(&mut reader, number)
    })?;

    let (mut unit, mut total, mut outlining_times) = (Unit { module, bodies }, Report::default(), Vec::new());
    for pass in &outlining {
        let start = Instant::now();
        driver.run_outlining(
            pass,
            &mut unit,
            target.lowering(),
            &options.code,
            outlining::gpu(),
            &mut total,
        )?;
        outlining_times.push((pass.name, start.elapsed()));
    }
    total.log += &outlining::render(&total.remarks, &options.file_name, source);

    let start = Instant::now();
    let plan = target.plan(&mut unit, &options.code)?;
    let context = ModuleContext::new(&unit.module, &*target, &options.code, plan);
    let planning = start.elapsed();

    let count = if reads_early { unit.bodies.len() } else { index.body_count() };
    let waiting: Vec<Mutex<Option<Body>>> =
        unit.bodies.into_iter().map(|body| Mutex::new(Some(body))).collect();
    let reports = Mutex::new(Vec::new());
    let functions = parallel::map(count, threads, || {
        let mut reader = BodyReader::new(context.module, &index, source);
        let (context, driver, waiting, reports) = (&context, &driver, &waiting, &reports);
        move |number| {
            let early = waiting
                .get(number)
                .and_then(|body| body.lock().unwrap_or_else(PoisonError::into_inner).take());
            let body = early.map_or_else(|| read(&mut reader, number), Ok)?;
            let mut report = Report::default();
            let compiled = compile_function(context, driver, body, &mut report);
            if !report.log.is_empty() || !report.times.is_empty() {
                reports.lock().unwrap_or_else(PoisonError::into_inner).push((number, report));
            }
            compiled
        }
    });
    let mut reports = reports.into_inner().unwrap_or_else(PoisonError::into_inner);
    reports.sort_by_key(|&(number, _)| number);
    reports.iter().for_each(|(_, report)| total.append(report));
    log.text = total.log;

    let start = Instant::now();
    let functions = functions?.into_iter().flatten();
    let output = match controls.stop_after {
        Some(_) => functions.flat_map(|function| function.code.finish()).collect(),
        None => target.join(&context, functions.collect())?,
    };
    if controls.time {
        let reading = reading.into_inner().unwrap_or_else(PoisonError::into_inner);
        log.times = vec![("index", indexing), ("read", reading)];
        log.times.extend(outlining_times.into_iter().chain([("plan", planning)]));
        log.times.extend(pipeline.passes.iter().map(|pass| pass.name).zip(total.times));
        log.times.push(("join", start.elapsed()));
    }
    Ok(output)
}

/// `None` for a body that is only there to be looked at.
fn compile_function(
    context: &ModuleContext,
    driver: &Driver,
    body: Body,
    report: &mut Report,
) -> Result<Option<CompiledFunction>> {
    let function = body.function;
    let global = &context.module.globals[function];
    if !global.is_defined() {
        return Ok(None);
    }
    if global.is_reserved() {
        return Err(Diagnostic::at(global.offset, "an intrinsic cannot be defined"));
    }
    let mut work = FunctionContext::new(context, body);
    driver.run(&mut work, report)?;
    Ok(Some(CompiledFunction { function, code: work.code, summary: work.summary }))
}
