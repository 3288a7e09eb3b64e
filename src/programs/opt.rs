//! `xllc-opt`: runs named IR passes and analysis printers, and prints the IR.

use std::ffi::OsString;

use xllc_backend::pipeline::{
    AnalysisPrinter, Driver, FunctionContext, ModuleContext, Pass, Pipeline, Report,
};
use xllc_backend::target::TargetMachine;
use xllc_ir::reader::BodyReader;
use xllc_ir::{Diagnostic, Result, Unit};

use super::flags::{self, Settings};
use super::untargeted::Untargeted;
use super::{Failure, files, llc};
use crate::compile::{self, Log};
use crate::registry;

enum Step {
    Transform(Pass),
    Print(AnalysisPrinter),
}

pub fn xllc_opt(words: Vec<OsString>) -> std::result::Result<(), Failure> {
    let usage = "xllc-opt -passes=A,B [flags] [FILE]";
    let Some((settings, input)) = llc::start(words, usage, &flags::of_opt())? else { return Ok(()) };
    let source = files::read(&input)?;
    let mut log = Log::default();
    let printed = compile::guarded(&source, &settings.options, || run(&source, &settings, &mut log));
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
    let printers = [xllc_backend::analysis::PRINTERS, &target.analyses()].concat();
    let printer_name = |printer: &AnalysisPrinter| format!("print<{}>", printer.name);
    let step = |name: &String| {
        let pass = pipeline.passes.iter().find(|pass| pass.name == name).copied().map(Step::Transform);
        pass.or(printers.iter().find(|printer| printer_name(printer) == *name).copied().map(Step::Print))
            .ok_or_else(|| {
                let mut known: Vec<String> =
                    pipeline.passes.iter().map(|pass| pass.name.to_owned()).collect();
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
    let (module, index, target) = compile::index(source, true, |triple| {
        let is_named = !triple.is_empty() || options.triple.is_some() || options.architecture.is_some();
        if is_named { registry::create(options, triple) } else { Ok(Box::new(Untargeted::default())) }
    })?;
    let steps = steps(&*target, &settings.passes)?;
    let transform = |step: &Step| if let Step::Transform(pass) = step { Some(*pass) } else { None };
    let passes: Vec<Pass> = steps.iter().filter_map(transform).collect();
    let driver = Driver::new(&passes, &options.controls)?;

    let mut reader = BodyReader::new(&module, &index, source);
    let bodies = (0..index.body_count()).map(|number| reader.read(number)).collect::<Result<_>>()?;
    drop(reader);
    let mut unit = Unit { module, bodies };
    let plan = target.plan(&mut unit, &options.code)?;
    let context = ModuleContext::new(&unit.module, &*target, &options.code, plan);
    let mut report = Report::default();
    let mut run_steps = |body| {
        let (mut function, mut row) = (FunctionContext::new(&context, body), 0);
        for step in &steps {
            match step {
                Step::Transform(_) => {
                    driver.run_rows(row..row + 1, &mut function, &mut report)?;
                    row += 1;
                }
                Step::Print(printer) => {
                    let name = context.module.globals[function.body.function].display_name();
                    let text = (printer.print)(&function);
                    report.log +=
                        &format!("Printing analysis '{}' for function '{name}':\n{text}", printer.name);
                }
            }
        }
        Ok(function.body)
    };
    let bodies: Result<Vec<_>> = std::mem::take(&mut unit.bodies).into_iter().map(&mut run_steps).collect();
    log.times = passes.iter().map(|pass| pass.name).zip(report.times).collect();
    log.text = report.log;
    unit.bodies = bodies?;
    Ok(xllc_ir::print::print_unit(&unit))
}
