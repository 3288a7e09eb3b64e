//! The flags of `xllc` and `xllc-opt`.

mod library;
mod unhonoured;

use std::path::PathBuf;
use std::str::FromStr;

use xllc_backend::options::Allocator;

use super::arguments::Action::{Optional, Path, Switch, Value};
use super::arguments::{Action, Flag};
use crate::FileType;
use crate::Options;
use crate::overrides::Contraction;

#[derive(Default)]
pub struct Settings {
    pub options: Options,
    pub output: Option<PathBuf>,
    pub discards_output: bool,
    pub html: Option<PathBuf>,
    pub help: bool,
    pub version: bool,
    /// For `xllc-opt`.
    pub passes: Vec<String>,
}

fn flag(name: &'static str, action: Action<Settings>, help: &'static str) -> Flag<Settings> {
    Flag { name, action, help }
}

fn set<T>(field: &mut T, value: T) -> Result<(), String> {
    *field = value;
    Ok(())
}

fn number<T: FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| "a number".to_owned())
}

fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    choices
        .iter()
        .find(|(name, _)| *name == text)
        .map(|&(_, value)| value)
        .ok_or_else(|| format!("one of {}", names()))
}

fn extend(list: &mut Vec<String>, text: &str) -> Result<(), String> {
    list.extend(text.split(',').filter(|name| !name.is_empty()).map(str::to_owned));
    Ok(())
}

/// Of LLVM's regular expressions, this knows `A|B`, with `.*` or nothing on either side of a part of a name.
fn remarks(settings: &mut Settings, pattern: Option<&str>) {
    let parts = || pattern.unwrap_or_default().split(['|', ',']).map(|part| part.trim_matches(['.', '*']));
    let names = crate::outlining::PASSES.iter().map(|pass| pass.name);
    let matching = names.filter(|name| parts().any(|part| name.contains(part)));
    settings.options.controls.remarks.names.extend(matching.map(str::to_owned));
}

#[rustfmt::skip]
fn common() -> Vec<Flag<Settings>> {
    vec![
        flag("o", Path(|s, path| s.output = Some(path)), "the output; - is standard output"),
        flag("mtriple", Value("TRIPLE", |s, v| set(&mut s.options.triple, Some(v.to_owned()))), "overrides the module's triple"),
        flag("march", Value("NAME", |s, v| set(&mut s.options.architecture, Some(v.to_owned()))), "the target, by its name in -version"),
        flag("mcpu", Value("NAME", |s, v| set(&mut s.options.cpu, v.to_owned())), "the processor; `help` lists them"),
        flag("mattr", Value("+A,-B", |s, v| { s.options.features.extend([v, ","]); Ok(()) }), "turns features on and off"),
        flag("time-passes", Switch(|s, on| s.options.controls.time = on), "reports the time of each pass"),
        flag("print-before", Value("PASS,...", |s, v| extend(&mut s.options.controls.print_before.names, v)), "dumps functions before these passes"),
        flag("print-after", Value("PASS,...", |s, v| extend(&mut s.options.controls.print_after.names, v)), "dumps functions after these passes"),
        flag("print-before-all", Switch(|s, on| s.options.controls.print_before.all = on), "dumps functions before every pass"),
        flag("print-after-all", Switch(|s, on| s.options.controls.print_after.all = on), "dumps functions after every pass"),
        flag("print-analyses", Value("NAME,...", |s, v| extend(&mut s.options.controls.printed_analyses, v)), "shows these analyses under each dump"),
        flag("filter-print-funcs", Value("NAME,...", |s, v| extend(&mut s.options.controls.printed_functions, v)), "dumps only these functions"),
        flag("opt-disable", Value("PASS,...", |s, v| extend(&mut s.options.controls.disabled.names, v)), "skips these optional passes"),
        flag("opt-bisect-limit", Value("N", |s, v| set(&mut s.options.controls.bisect_limit, Some(number(v)?))), "runs only the first N optional passes; -1 lists all"),
        flag("pass-remarks", Optional("PASS|...", remarks), "says for each loop what was done with it, or why not"),
        flag("min-loop-work", Value("N", |s, v| set(&mut s.options.code.least_loop_work, Some(number::<u32>(v)?.into()))), "the instructions that a loop must run to go to threads or a GPU"),
        flag("help", Switch(|s, on| s.help = on), "shows this list"),
        flag("h", Switch(|s, on| s.help = on), "the same"),
        flag("help-hidden", Switch(|s, on| s.help = on), "the same"),
        flag("version", Switch(|s, on| s.version = on), "shows the version and the targets"),
    ]
}

fn file_type(settings: &mut Settings, text: &str) -> Result<(), String> {
    let choices = [
        ("asm", Some(FileType::Assembly)),
        ("obj", Some(FileType::Object)),
        ("shared", Some(FileType::SharedObject)),
        ("null", None),
    ];
    let chosen = choice(text, &choices)?;
    settings.discards_output = chosen.is_none();
    settings.options = std::mem::take(&mut settings.options).file_type(chosen.unwrap_or_default());
    Ok(())
}

/// LLVM's allocators stand for the usual one.
fn allocator(settings: &mut Settings, text: &str) -> Result<(), String> {
    let own = [("ssa", Allocator::Ssa), ("regalloc2", Allocator::Regalloc2)];
    let llvm = ["default", "basic", "fast", "greedy", "pbqp"].map(|name| (name, Allocator::default()));
    set(&mut settings.options.code.allocator, choice(text, &[&own[..], &llvm].concat())?)
}

fn denormal_mode(settings: &mut Settings, key: &'static str, text: &str) -> Result<(), String> {
    let mode = choice(text, &["ieee", "preserve-sign", "positive-zero", "dynamic"].map(|mode| (mode, mode)))?;
    settings.options.overrides.attributes.push((key, format!("{mode},{mode}")));
    Ok(())
}

const LEVELS: &[(&str, bool)] = &[("0", false), ("1", true), ("2", true), ("3", true)];
const MODELS: &[(&str, bool)] = &[("static", false), ("pic", true), ("dynamic-no-pic", false)];
const CONTRACTIONS: &[(&str, Contraction)] =
    &[("off", Contraction::Never), ("on", Contraction::WhereTheIrAllows), ("fast", Contraction::Anywhere)];
const FMA_LEVELS: &[(&str, Contraction)] =
    &[("0", Contraction::Never), ("1", Contraction::Anywhere), ("2", Contraction::Anywhere)];
const CODE_OBJECT_VERSIONS: &[(&str, u64)] = &[("4", 4), ("5", 5), ("6", 6)];
const FLOAT_ABIS: &[(&str, Option<&str>)] =
    &[("default", None), ("soft", Some("float-abi-soft")), ("hard", Some("float-abi-hard"))];
const FRAME_POINTERS: &[(&str, bool)] = &[("all", true), ("non-leaf", true), ("none", false)];

#[rustfmt::skip]
pub fn of_llc() -> Vec<Flag<Settings>> {
    let mut flags = vec![
        flag("O", Value("0..3", |s, v| set(&mut s.options.code.optimize, choice(v, LEVELS)?)), "the optimisation level, also as -O2 (the default)"),
        flag("filetype", Value("asm|obj|shared|null", file_type), "assembly (the default), an ELF object, or nothing"),
        flag("relocation-model", Value("static|pic", |s, v| set(&mut s.options.code.position_independent, choice(v, MODELS)?)), "whether code is position-independent"),
        flag("frame-pointer", Value("all|non-leaf|none", |s, v| set(&mut s.options.code.keep_frame_pointer, choice(v, FRAME_POINTERS)?)), "keeps frame pointers"),
        flag("function-sections", Switch(|s, on| s.options.code.function_sections = on), "gives each function a section"),
        flag("data-sections", Switch(|s, on| s.options.code.data_sections = on), "gives each variable a section"),
        flag("fp-contract", Value("off|on|fast", |s, v| set(&mut s.options.overrides.contraction, choice(v, CONTRACTIONS)?)), "fuses multiplications never, where the IR allows (the default), or anywhere"),
        flag("nvptx-fma-level", Value("0..2", |s, v| set(&mut s.options.overrides.contraction, choice(v, FMA_LEVELS)?)), "0 is -fp-contract=off, and the others are fast"),
        flag("nvptx-short-ptr", Switch(|s, on| s.options.overrides.has_short_pointers = on), "32-bit pointers to shared, constant and local memory"),
        flag("denormal-fp-math", Value("MODE", |s, v| denormal_mode(s, "denormal-fp-math", v)), "for functions without that attribute"),
        flag("denormal-fp-math-f32", Value("MODE", |s, v| denormal_mode(s, "denormal-fp-math-f32", v)), "the same for float alone"),
        flag("disable-tail-calls", Switch(|s, on| s.options.overrides.attributes.push(("disable-tail-calls", on.to_string()))), "for functions without that attribute"),
        flag("amdhsa-code-object-version", Value("4..6", |s, v| set(&mut s.options.overrides.code_object_version, Some(choice(v, CODE_OBJECT_VERSIONS)?))), "for a module that names none"),
        flag("float-abi", Value("default|soft|hard", |s, v| set(&mut s.options.overrides.float_abi, choice(v, FLOAT_ABIS)?)), "on ARM, in place of the triple's way to pass floats"),
        flag("dwarf-version", Value("N", |s, v| set(&mut s.options.code.dwarf_version, Some(number(v)?).filter(|&n| n > 0))), "in place of the module's; 5, or else 4"),
        flag("parallelize", Switch(|s, on| s.options.parallelizes = on), "runs independent loops on threads; link with libgomp"),
        flag("offload", Switch(|s, on| s.options.offloads = on), "runs independent loops on an NVIDIA GPU, if there is one"),
        flag("threads", Value("N", |s, v| set(&mut s.options.threads, number(v)?)), "compiles on N threads; 0 (the default) is one a core"),
        flag("stop-after", Value("PASS", |s, v| set(&mut s.options.controls.stop_after, Some(v.to_owned()))), "writes the functions as that pass leaves them"),
        flag("verify-machineinstrs", Switch(|s, on| s.options.controls.verify = on), "checks the code after every pass, and the allocation"),
        flag("regalloc", Value("ssa|regalloc2", allocator), "the register allocator; regalloc2 is for x86-64 only"),
        flag("register-limit", Value("N", |s, v| set(&mut s.options.code.register_limit, Some(number(v)?))), "shrinks the register files, to test spilling"),
        flag("print-html", Path(|s, path| s.html = Some(path)), "writes a page that shows functions after each pass"),
    ];
    flags.extend(common());
    flags.extend(unhonoured::flags());
    flags
}

#[rustfmt::skip]
pub fn of_opt() -> Vec<Flag<Settings>> {
    let mut flags = vec![
        flag("passes", Value("PASS,...", |s, v| extend(&mut s.passes, v)), "IR passes and print<ANALYSIS>, in order"),
        flag("S", Switch(|_, _| {}), "accepted; the output is always text"),
        flag("disable-output", Switch(|s, on| s.discards_output = on), "writes no IR"),
        flag("verify-each", Switch(|s, on| s.options.controls.verify = on), "checks the IR after every pass"),
    ];
    flags.extend(common());
    flags
}
