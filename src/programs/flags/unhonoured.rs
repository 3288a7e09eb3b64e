//! The flags of `llc` that `xllc` knows but does not act on.
//!
//! A flag is accepted if the code is right without it: it only tunes, permits or annotates. One that changes
//! what the code means, or asks for another output, is refused with the reason.

use super::Settings;
use crate::programs::arguments::{Action, Flag};

#[rustfmt::skip]
const ACCEPTED_SWITCHES: &[&str] = &[
    "addrsig", "asm-verbose", "color", "debug-entry-values", "disable-simplify-libcalls", "disable-verify",
    "emit-call-site-info", "enable-misched", "enable-new-pm", "enable-no-infs-fp-math", "enable-no-nans-fp-math",
    "enable-no-signed-zeros-fp-math", "enable-no-trapping-fp-math", "enable-tlsdesc", "enable-unsafe-fp-math",
    "fast-isel", "fatal-warnings", "global-isel", "mc-relax-all", "no-integrated-as", "no-warn",
    "nvptx-mad-wide-opt", "nvptx-prec-sqrtf32", "nvptx-sched4reg", "opaque-pointers", "relax-elf-relocations",
    "split-machine-functions", "strict-dwarf", "unique-section-names", "x86-relax-relocations",
];

/// Each with the values that are accepted; none stands for any.
const ACCEPTED_VALUES: &[(&str, &[&str])] = &[
    ("align-loops", &[]),
    ("basic-block-sections", &["none"]),
    ("code-model", &["small"]),
    ("debugger-tune", &[]),
    ("exception-model", &["default", "dwarf", "arm"]),
    ("global-isel-abort", &[]),
    ("hexagon-small-data-threshold", &[]),
    ("meabi", &["default", "gnu", "4", "5"]),
    ("nvptx-prec-divf32", &[]),
    ("output-asm-variant", &["0"]),
    ("thread-model", &["posix", "single"]),
    ("x", &["ir"]),
    ("x86-asm-syntax", &["att"]),
];

#[rustfmt::skip]
const REFUSED: &[(&[&str], &str)] = &[
    (&["passes", "run-pass", "start-after", "start-before", "stop-before"],
        "there is no MIR to read or write; see -stop-after, -print-html and xllc-opt"),
    (&["load", "load-pass-plugin"], "LLVM's plug-ins need LLVM"),
    (&["pass-remarks-analysis", "pass-remarks-missed", "pass-remarks-output", "stats", "time-trace"],
        "there is no such report; see -time-passes and -print-after"),
    (&["dwarf64", "split-dwarf-file", "split-dwarf-output"], "debug information is 32-bit DWARF, in the output itself"),
    (&["basic-block-address-map", "call-graph-section", "force-dwarf-frame-section", "stack-size-section"],
        "that section is not written"),
    (&["emulated-tls", "fdpic", "nozero-initialized-in-bss", "stackrealign", "tailcallopt",
        "target-abi", "trap-func", "trap-unreachable", "use-ctors"],
        "only the target's usual ABI and layout are made"),
    (&["mhvx"], "it leaves out the length; use -mattr=+hvx,+hvx-length128b"),
];

pub fn flags() -> impl Iterator<Item = Flag<Settings>> {
    let flag = |name, action| Flag { name, action, help: "" };
    let switches = ACCEPTED_SWITCHES.iter().map(move |&name| flag(name, Action::AcceptedSwitch));
    let values = ACCEPTED_VALUES.iter().map(move |&(name, values)| flag(name, Action::AcceptedValue(values)));
    let refused = REFUSED
        .iter()
        .flat_map(move |&(names, reason)| names.iter().map(move |&name| flag(name, Action::Refused(reason))));
    switches.chain(values).chain(refused)
}
