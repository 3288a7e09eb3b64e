//! The targets of this build, and the choice of one from a triple and flags.

use xllc_backend::loopgen::Device;
use xllc_backend::subtarget::{OwnMachine, Scope, TargetSpec};
use xllc_backend::target::{TargetDescription, TargetMachine};
use xllc_ir::{Diagnostic, Module, Result};

use crate::Options;

pub const TARGETS: &[&TargetDescription] = &[
    #[cfg(feature = "amdgcn")]
    &xllc_si::TARGET,
    #[cfg(feature = "arm")]
    &xllc_arm::TARGET,
    #[cfg(feature = "hexagon")]
    &xllc_hexagon::TARGET,
    #[cfg(feature = "nvptx")]
    &xllc_nvptx::TARGET,
    #[cfg(feature = "x86")]
    &xllc_x86::TARGET,
];

/// The GPUs that loops can be offloaded to.
pub const OFFLOAD_DEVICES: &[&Device] = &[
    #[cfg(feature = "nvptx")]
    &xllc_nvptx::DEVICE,
];

/// What `llc` would assume on this machine, if `xllc` can make code for it.
pub const HOST_TRIPLE: Option<&str> = match () {
    () if cfg!(all(feature = "x86", target_arch = "x86_64", target_os = "linux")) => {
        Some("x86_64-unknown-linux-gnu")
    }
    () => None,
};

/// The target and the triple: `-march` first, then `-mtriple`, then the module's triple, then the host's.
pub fn describe(options: &Options, module_triple: &str) -> Result<(&'static TargetDescription, String)> {
    let host = HOST_TRIPLE.filter(|_| options.architecture.is_none());
    let triples = [options.triple.as_deref(), Some(module_triple), host];
    let triple = triples.into_iter().flatten().find(|triple| !triple.is_empty()).unwrap_or_default();
    let (architecture, rest) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
    let serves = |target: &TargetDescription| {
        target.architectures.contains(&architecture) || (target.named_processor)(architecture).is_some()
    };
    let names = || TARGETS.iter().map(|target| target.name);
    let known = || names().collect::<Vec<_>>().join(", ");
    if let Some(name) = &options.architecture {
        let unknown = || {
            format!("unknown architecture `{name}`{}; this build has {}", suggestion(name, names()), known())
        };
        let target =
            *TARGETS.iter().find(|target| target.name == name).ok_or_else(|| Diagnostic::new(unknown()))?;
        return Ok((
            target,
            if serves(target) { triple.to_owned() } else { format!("{}{rest}", target.architectures[0]) },
        ));
    }
    match TARGETS.iter().find(|target| serves(target)) {
        Some(target) => Ok((target, triple.to_owned())),
        None if triple.is_empty() => Err(Diagnostic::new(format!(
            "the module names no target: pass -mtriple, or -march with one of {}",
            known()
        ))),
        None => {
            let hint =
                suggestion(architecture, TARGETS.iter().flat_map(|target| target.architectures).copied());
            Err(Diagnostic::new(format!(
                "no target for the triple `{triple}`{hint}; this build has {}",
                known()
            )))
        }
    }
}

pub fn create(options: &Options, module_triple: &str) -> Result<Box<dyn TargetMachine>> {
    let (target, mut triple) = describe(options, module_triple)?;
    let end = triple.find('-').unwrap_or(triple.len());
    let named = (target.named_processor)(&triple[..end]);
    if named.is_some() {
        triple.replace_range(..end, target.architectures[0]);
    }
    let cpu = named.as_ref().filter(|_| options.cpu.is_empty()).unwrap_or(&options.cpu);
    if !cpu.is_empty() && target.processors.processor_names().all(|name| name != cpu) {
        let hint = suggestion(cpu, target.processors.processor_names());
        return Err(Diagnostic::new(format!(
            "`{cpu}` is not a processor of {}{hint}; -mcpu=help lists them",
            target.name
        )));
    }
    let mut spec = TargetSpec::new(target.processors, &triple, cpu, &options.features);
    let float_abi = options.overrides.float_abi.filter(|name| target.processors.feature(name).is_some());
    spec.features.extend(float_abi.map(|name| (name.to_owned(), true)));
    (target.create)(spec)
}

/// Where an object is for one processor and `-mcpu` names none, the machine for the first that a function names.
pub fn chosen_by_functions(
    options: &Options,
    spec: &TargetSpec,
    module: &Module,
) -> Result<Option<Box<dyn TargetMachine>>> {
    if spec.table.scope != Scope::Object || !options.cpu.is_empty() {
        return Ok(None);
    }
    let functions =
        module.globals.values().filter_map(|global| global.as_function().filter(|each| each.defined));
    let mut named =
        functions.map(|each| OwnMachine::of(module.attributes(each.attributes.function)).processor);
    let Some(cpu) = named.find(|own| spec.table.processor_names().any(|name| name == *own)) else {
        return Ok(None);
    };
    create(&options.clone().cpu(cpu), &module.triple).map(Some)
}

/// ` (did you mean ...?)` with the nearest candidate, if one is near.
pub fn suggestion<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    // A damaged file can hold a name of any length.
    let similar = candidates.filter(|each| word.len() <= 2 * each.len() + 2);
    let nearest = similar.map(|each| (edit_distance(word, each), each)).min();
    let near = nearest.filter(|&(distance, _)| distance <= 1 + word.len() / 4);
    near.map_or_else(String::new, |(_, each)| format!(" (did you mean `{each}`?)"))
}

fn edit_distance(one: &str, other: &str) -> usize {
    let mut row: Vec<usize> = (0..=other.len()).collect();
    for (index, left) in one.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], index + 1);
        for (at, right) in other.bytes().enumerate() {
            let best = (diagonal + usize::from(left != right)).min(row[at] + 1).min(row[at + 1] + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[other.len()]
}
