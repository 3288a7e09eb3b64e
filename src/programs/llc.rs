//! `xllc`: `llc`'s command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use xllc_backend::subtarget::{ProcessorTable, Unsupported};

use xllc_backend::options::FileType;

use super::arguments::{self, Flag};
use super::flags::{self, Settings};
use super::{Failure, failure, files, report};
use crate::compile::{Log, compile_with_log, timing_report};
use crate::{Error, Options, html, registry};

pub fn xllc(words: Vec<OsString>) -> Result<(), Failure> {
    let Some((settings, input)) = start(words, "xllc [flags] [FILE]", &flags::of_llc())? else {
        return Ok(());
    };
    let source = files::read(&input)?;
    let mut log = Log { wants_histories: settings.html.is_some(), ..Log::default() };
    let compiled = compile_with_log(&source, &settings.options, &mut log).map_err(|error| error.to_string());
    show(&log);
    // The page matters most when a pass has failed.
    if let Some(path) = settings.html.filter(|_| compiled.is_ok() || !log.histories.is_empty()) {
        let error = compiled.as_ref().err().map(String::as_str);
        files::write(
            &path,
            html::page(&settings.options.file_name, &log.histories, log.left_out, error).as_bytes(),
        )?;
    }
    let compiled = compiled?;
    if settings.discards_output {
        return Ok(());
    }
    let output = settings.output.unwrap_or_else(|| default_output(&input, &settings.options));
    files::write(&output, compiled.bytes())
}

/// Compiles a module and returns the time of each stage, for the benchmarks.
pub fn stage_times(source: &[u8], options: &Options) -> Result<Vec<(&'static str, Duration)>, Error> {
    let (mut options, mut log) = (options.clone(), Log::default());
    options.controls.time = true;
    compile_with_log(source, &options, &mut log).map(|_| log.times)
}

/// The settings and the input; `None` if the command line only asked a question, which is now answered.
pub fn start(
    words: Vec<OsString>,
    usage: &str,
    flags: &[Flag<Settings>],
) -> Result<Option<(Settings, PathBuf)>, Failure> {
    let mut settings = Settings::default();
    let input = files::only_input(arguments::parse(words, flags, &mut settings)?)?;
    settings.options.file_name = files::display_name(&input);
    let answer = if settings.help {
        arguments::help(usage, flags)
    } else if settings.version {
        version()
    } else if settings.options.cpu == "help"
        || settings.options.features.split(',').any(|each| each == "help")
    {
        let (target, _) = registry::describe(&settings.options, "").map_err(failure)?;
        processor_help(target.processors)
    } else {
        return Ok(Some((settings, input)));
    };
    files::write(Path::new("-"), answer.as_bytes()).map(|()| None)
}

fn processor_help(table: &ProcessorTable) -> String {
    let mut text = "Available CPUs for this target:\n\n".to_owned();
    text.extend(table.processor_names().map(|cpu| format!("  {cpu:<14} - Select the {cpu} processor.\n")));
    text += "\nAvailable features for this target:\n\n";
    for row in table.features {
        let refusal = table.unsupported.iter().find_map(|each| match *each {
            Unsupported::With(features, reason) if table.with_implied(row.feature).has_any(features) => {
                Some(format!("Refused: {reason}"))
            }
            _ => None,
        });
        let verdict = refusal.as_deref().unwrap_or("Honoured");
        text.extend(row.names.iter().map(|name| format!("  {name:<28} - {verdict}.\n")));
    }
    text.extend(table.harmless.split_whitespace().map(|name| format!("  {name:<28} - Accepted.\n")));
    text
}

/// Scripts look for the words that `llc` uses.
fn version() -> String {
    let targets =
        registry::TARGETS.iter().map(|target| format!("    {:<10} - {}\n", target.name, target.description));
    let (version, host) = (env!("CARGO_PKG_VERSION"), registry::HOST_TRIPLE.unwrap_or("none"));
    format!(
        "xllc {version}\n  Reads the IR of LLVM version 22.1.0, back to LLVM 14, and up to LLVM 24\n  Default target: {host}\n\n  \
         Registered Targets:\n{}",
        targets.collect::<String>()
    )
}

fn default_output(input: &Path, options: &Options) -> PathBuf {
    if files::is_standard(input) {
        return input.to_owned();
    }
    let is_ir = input.extension().is_some_and(|extension| extension == "ll" || extension == "bc");
    let stem = if is_ir { input.with_extension("") } else { input.to_owned() };
    stem.with_added_extension(match options.code.file_type {
        _ if options.links => "hsaco",
        FileType::Object => "o",
        FileType::Assembly => "s",
    })
}

pub fn show(log: &Log) {
    report(&log.text);
    report(&timing_report(&log.times));
}
