//! Takes a module's functions through the pipeline, each on whichever thread is free.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use xllc_backend::machine::MachineFunction;
use xllc_backend::pipeline::{Driver, FunctionContext, ModuleContext, Report};
use xllc_backend::target::CompiledFunction;
use xllc_ir::reader::{BodyReader, Index};
use xllc_ir::{Body, Diagnostic, GlobalId, Module, Result};

use crate::{Options, parallel};

/// The bodies that are still in the source.
pub struct Bodies<'a> {
    source: &'a [u8],
    index: &'a Index,
    options: &'a Options,
    time_spent: Mutex<Duration>,
}

impl<'a> Bodies<'a> {
    pub fn new(source: &'a [u8], index: &'a Index, options: &'a Options) -> Self {
        Self { source, index, options, time_spent: Mutex::default() }
    }

    /// Each thread needs its own.
    pub fn reader(&self, module: &'a Module) -> BodyReader<'a> {
        BodyReader::new(module, self.index, self.source)
    }

    pub fn read(&self, reader: &mut BodyReader, module: &Module, number: usize) -> Result<Body> {
        let start = Instant::now();
        let mut body = reader.read(number)?;
        self.options.overrides.apply_to_body(module, &mut body);
        *lock(&self.time_spent) += start.elapsed();
        Ok(body)
    }

    /// Summed over the threads.
    pub fn time_spent(&self) -> Duration {
        *lock(&self.time_spent)
    }
}

pub struct Batch<'a> {
    pub context: &'a ModuleContext<'a>,
    pub driver: &'a Driver<'a>,
    pub bodies: &'a Bodies<'a>,
    /// The functions of which each pass leaves a snapshot.
    pub followed: &'a [GlobalId],
}

/// What a thread keeps from one function to the next, so that it seldom has to allocate their tables.
struct Buffers<'a> {
    reader: BodyReader<'a>,
    machine: MachineFunction,
}

impl Batch<'_> {
    /// Compiles a body for each of `sizes`, from `early` if those were read already. The reports that say anything
    /// come back in source order, even after an error.
    pub fn compile(
        &self,
        early: Vec<Body>,
        sizes: &[usize],
        threads: usize,
    ) -> (Result<Vec<CompiledFunction>>, Vec<(GlobalId, Report)>) {
        let module = self.context.module;
        let early: Vec<Mutex<Option<Body>>> = early.into_iter().map(|body| Mutex::new(Some(body))).collect();
        let reports = Mutex::new(Vec::new());
        let functions = parallel::map(sizes, threads, || {
            let mut buffers =
                Buffers { reader: self.bodies.reader(module), machine: MachineFunction::default() };
            let (early, reports) = (&early, &reports);
            move |number| {
                let body = match early.get(number).and_then(|body| lock(body).take()) {
                    Some(body) => body,
                    None => self.bodies.read(&mut buffers.reader, module, number)?,
                };
                let function = body.function;
                let snapshots = self.followed.contains(&function).then(Vec::new);
                let mut report = Report { snapshots, ..Report::default() };
                let compiled = self.compile_function(body, &mut buffers, &mut report);
                if !report.log.is_empty() || !report.times.is_empty() || report.snapshots.is_some() {
                    lock(reports).push((function, report));
                }
                compiled
            }
        });
        let mut reports = std::mem::take(&mut *lock(&reports));
        reports.sort_by_key(|&(function, _)| function);
        (functions.map(|functions| functions.into_iter().flatten().collect()), reports)
    }

    /// `None` for a body that is only there to be looked at.
    fn compile_function(
        &self,
        body: Body,
        buffers: &mut Buffers,
        report: &mut Report,
    ) -> Result<Option<CompiledFunction>> {
        let function = body.function;
        let global = &self.context.module.globals[function];
        if !global.is_defined() {
            return Ok(None);
        }
        if global.is_reserved() {
            return Err(Diagnostic::at(global.offset, "an intrinsic cannot be defined"));
        }
        let mut work = FunctionContext::new(self.context, body);
        work.spare_machine.set(std::mem::take(&mut buffers.machine));
        self.driver.run(&mut work, report)?;
        buffers.reader.recycle(work.body);
        // It waits for the others, and its buffer was only a guess.
        work.code.text.bytes.shrink_to_fit();
        let description = work.machine.debug.take().map(|debug| Box::new(debug.description));
        buffers.machine = work.machine.emptied();
        Ok(Some(CompiledFunction { function, code: work.code, summary: work.summary, description }))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
