//! `xllc-opt`: runs named IR passes and analysis printers, and prints the IR.

use std::ffi::OsString;
use std::time::Instant;

use xllc_backend::analysis::{RegisteredAnalysis, Subject, registered};
use xllc_backend::pipeline::{Driver, FunctionContext, ModuleContext, OutliningPass, Pass, Pipeline, Report};
use xllc_backend::target::TargetMachine;
use xllc_ir::reader::BodyReader;
use xllc_ir::{Body, Diagnostic, Result, Unit};

use super::flags::{self, Settings};
use super::untargeted::Untargeted;
use super::{Failure, files, llc};
use crate::compile::{self, Log};
use crate::{outlining, registry};

enum Step {
    Transform(Pass),
    Outline(OutliningPass),
    Print(RegisteredAnalysis),
}

pub fn xllc_opt(words: Vec<OsString>) -> std::result::Result<(), Failure> {
    let usage = "xllc-opt -passes=A,B [flags] [FILE]";
    let Some((settings, input)) = llc::start(words, usage, &flags::of_opt())? else { return Ok(()) };
    let source = files::read(&input)?;
    let mut log = Log::default();
    let printed = compile::guarded(&source, &settings.options, |source| run(source, &settings, &mut log));
    llc::show(&log);
    let printed = printed.map_err(|error| error.to_string())?;
    if settings.discards_output {
        Ok(())
    } else {
        files::write(&settings.output.unwrap_or("-".into()), &printed)
    }
}

fn steps(target: &dyn TargetMachine, names: &[String]) -> Result<Vec<Step>> {
    let mut pipeline = Pipeline::new(target);
    xllc_isel::passes::add_ir_passes(&mut pipeline);
    pipeline.passes.extend(xllc_backend::passes::STANDALONE_IR_PASSES);
    pipeline.passes.push(Pass::required("verify", |function| {
        xllc_ir::verify::verify_body(function.module, &function.body)
    }));
    let printers: Vec<_> = registered(target).filter(|each| each.subject == Subject::Ir).copied().collect();
    let printer_name = |printer: &RegisteredAnalysis| format!("print<{}>", printer.name);
    let step = |name: &String| {
        let pass = pipeline.passes.iter().find(|pass| pass.name == name).copied().map(Step::Transform);
        let outlines = outlining::PASSES.into_iter().find(|pass| pass.name == name).map(Step::Outline);
        pass.or(outlines)
            .or(printers.iter().find(|printer| printer_name(printer) == *name).copied().map(Step::Print))
            .ok_or_else(|| {
                let mut known: Vec<String> =
                    pipeline.passes.iter().map(|pass| pass.name.to_owned()).collect();
                known.extend(outlining::PASSES.map(|pass| pass.name.to_owned()));
                known.extend(printers.iter().map(printer_name));
                known.sort();
                known.dedup();
                Diagnostic::new(format!("no IR pass is named `{name}`; this target has {}", known.join(", ")))
            })
    };
    names.iter().map(step).collect()
}

fn run(source: &[u8], settings: &Settings, log: &mut Log) -> Result<Vec<u8>> {
    let options = &settings.options;
    let (module, index, target) = compile::index(source, true, options, |triple| {
        let is_named = !triple.is_empty() || options.triple.is_some() || options.architecture.is_some();
        if is_named { registry::create(options, triple) } else { Ok(Box::new(Untargeted::default())) }
    })?;
    let steps = steps(&*target, &settings.passes)?;
    options.controls.check_analyses(&*target)?;
    let transform = |step: &Step| if let Step::Transform(pass) = step { Some(*pass) } else { None };
    let passes: Vec<Pass> = steps.iter().filter_map(transform).collect();
    let outlines = |step: &Step| if let Step::Outline(pass) = step { Some(*pass) } else { None };
    let outlining: Vec<OutliningPass> = steps.iter().filter_map(outlines).collect();
    let driver = Driver::with_outlining(&outlining, &passes, &options.controls)?;

    let mut reader = BodyReader::new(&module, &index, source);
    let bodies = (0..index.body_count()).map(|number| reader.read(number)).collect::<Result<_>>()?;
    drop(reader);
    let (mut unit, mut report, mut first_row) = (Unit { module, bodies }, Report::default(), 0);
    // An outlining pass changes the module, so every function is brought up to it first.
    let mut stages = steps.chunk_by(|one, next| outlines(one).is_none() && outlines(next).is_none());
    let outcome = stages.try_for_each(|stage| {
        if let [Step::Outline(pass)] = stage {
            let start = Instant::now();
            driver.run_outlining(pass, &mut unit, &*target, &options.code, outlining::gpu(), &mut report)?;
            log.times.extend(options.controls.time.then(|| (pass.name, start.elapsed())));
            return Ok(());
        }
        let plan = target.plan(&mut unit, &options.code)?;
        let context = ModuleContext::new(&unit.module, &*target, &options.code, plan)?;
        let bodies = std::mem::take(&mut unit.bodies).into_iter();
        let run =
            |body| run_stage(stage, first_row, &driver, FunctionContext::new(&context, body), &mut report);
        unit.bodies = bodies.map(run).collect::<Result<_>>()?;
        first_row += stage.iter().filter_map(transform).count();
        Result::Ok(())
    });
    log.times.extend(passes.iter().map(|pass| pass.name).zip(report.times));
    log.text = report.log + &outlining::render(&report.remarks, &options.file_name, source);
    outcome.map(|()| xllc_ir::print::print_unit(&unit))
}

/// Runs steps that see one function at a time. The first pass among them is the driver's row `row`.
fn run_stage(
    stage: &[Step],
    mut row: usize,
    driver: &Driver,
    mut function: FunctionContext,
    report: &mut Report,
) -> Result<Body> {
    for step in stage {
        if let Step::Print(printer) = step {
            report.log += &printer.report(&function);
        } else {
            driver.run_rows(row..row + 1, &mut function, report)?;
            row += 1;
        }
    }
    Ok(function.body)
}
