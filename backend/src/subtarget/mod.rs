//! The processor and features that each function is compiled for.
//!
//! This is the one place that reads `-mcpu`, `-mattr`, `target-cpu` and `target-features`. The result is a
//! [`Chip`], from which the target makes the function's lowering and TTI. Code asks a chip for a feature, never for
//! its name.

mod features;
mod triple;

use std::any::Any;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
pub use target_lexicon::{Environment, OperatingSystem};
use xllc_ir::{AttributeSet, Diagnostic, GlobalId, Module, Result};

pub use features::{FeatureRow, Features, Processor, ProcessorTable, Scope, Unsupported, processor};
pub use triple::Triple;

use crate::lowering::TargetLowering;
use crate::target::TargetMachine;
use crate::tti::{Layer, Tti};

/// A processor, with its features as the user and a function have changed them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    pub processor: &'static str,
    pub features: Features,
    /// Those that were named with a minus, which some runtimes tell from those that were not named.
    pub turned_off: Features,
}

impl Chip {
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.has(features)
    }
}

/// What a target is built from.
#[derive(Clone, Debug)]
pub struct TargetSpec {
    pub table: &'static ProcessorTable,
    pub triple: Triple,
    /// One of the table's, or empty for its default.
    pub cpu: String,
    /// From `-mattr`, each with whether it is on.
    pub features: Vec<(String, bool)>,
}

impl Default for TargetSpec {
    fn default() -> Self {
        Self::new(&ProcessorTable::PLAIN, "", "", "")
    }
}

/// What a function says of its machine; empty where it is silent.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct OwnMachine<'a> {
    pub processor: &'a str,
    features: &'a str,
    /// `use-soft-float`, which stands for `+soft-float`.
    is_soft_float: bool,
}

impl<'a> OwnMachine<'a> {
    pub fn of(attributes: &'a AttributeSet) -> Self {
        let own = |key| attributes.string(key).unwrap_or_default();
        Self {
            processor: own("target-cpu"),
            features: own("target-features"),
            is_soft_float: own("use-soft-float") == "true",
        }
    }
}

fn settings(list: &str) -> impl Iterator<Item = (&str, bool)> {
    let words = list.split(',').filter(|word| !word.is_empty());
    words.map(|word| (word.trim_start_matches(['+', '-']), !word.starts_with('-')))
}

impl TargetSpec {
    pub fn new(table: &'static ProcessorTable, triple: &str, cpu: &str, features: &str) -> Self {
        let features = settings(features).map(|(name, is_on)| (name.to_owned(), is_on)).collect();
        Self { table, triple: Triple::new(triple), cpu: cpu.to_owned(), features }
    }

    /// For what belongs to no function.
    pub fn usual_chip(&self) -> Result<Chip> {
        self.chip(OwnMachine::default())
    }

    /// As in llc, a function's own processor replaces `-mcpu`, and `-mattr` overrides its features.
    fn chip(&self, own: OwnMachine) -> Result<Chip> {
        let table = self.table;
        let named = |name: &str| {
            let mut rows = table.processors.iter();
            rows.find_map(|row| Some((*row.names.iter().find(|each| **each == name)?, row.features)))
        };
        let own_processor = named(own.processor);
        if own_processor.is_none() && table.scope == Scope::Object && !matches!(own.processor, "" | "generic")
        {
            let name = own.processor.escape_debug();
            return Err(Diagnostic::new(format!(
                "the processor `{name}` is not supported; -mcpu=help lists them"
            )));
        }
        let default = &table.processors[0];
        let (processor, features) =
            own_processor.or_else(|| named(&self.cpu)).unwrap_or((default.names[0], default.features));
        let mut chip = Chip { processor, features: table.with_implied(features), turned_off: Features::NONE };
        let flags = self.features.iter().map(|(name, is_on)| (name.as_str(), *is_on));
        for (name, is_on) in
            settings(own.features).chain(own.is_soft_float.then_some(("soft-float", true))).chain(flags)
        {
            let Some(feature) = table.feature(name) else { continue };
            if is_on {
                chip.features = chip.features.with(table.with_implied(feature));
                chip.turned_off = chip.turned_off.without(chip.features);
            } else {
                chip.features = chip.features.without(table.with_implying(feature));
                chip.turned_off = chip.turned_off.with(feature);
            }
        }
        self.refuse_unsupported(chip.features).map(|()| chip)
    }

    fn refuse_unsupported(&self, features: Features) -> Result<()> {
        for row in self.table.unsupported {
            let (sign, found, reason) = match *row {
                Unsupported::With(listed, reason) => ('+', listed.without(listed.without(features)), reason),
                Unsupported::Without(listed, reason) => ('-', listed.without(features), reason),
            };
            if let Some(name) = self.table.names(found).next() {
                return Err(Diagnostic::new(format!(
                    "the feature `{sign}{name}` is not supported: {reason}"
                )));
            }
        }
        Ok(())
    }
}

/// A target as the functions of one chip see it.
pub struct FunctionTarget {
    pub chip: Chip,
    pub lowering: Arc<dyn TargetLowering>,
    pub tti: Tti,
}

impl FunctionTarget {
    /// With the basic layer of TTI, and the target's own above it.
    pub fn new(chip: Chip, lowering: impl TargetLowering, layer: impl Layer + 'static) -> Self {
        let lowering = Arc::new(lowering);
        Self { chip, tti: Tti::basic(lowering.clone()).with(layer), lowering }
    }

    /// The lowering, in the target's own type.
    #[inline]
    pub fn subtarget<T: TargetLowering>(&self) -> &T {
        (&*self.lowering as &dyn Any).downcast_ref().expect("the target's own lowering")
    }
}

/// The [`FunctionTarget`] of each function of a module.
pub struct FunctionTargets {
    /// The first is the usual chip's.
    distinct: Vec<FunctionTarget>,
    of_function: SecondaryMap<GlobalId, u32>,
}

impl FunctionTargets {
    pub fn new(target: &dyn TargetMachine, module: &Module) -> Result<Self> {
        let spec = target.spec();
        let usual = target.for_chip(spec.usual_chip()?)?;
        let mut this = Self { distinct: vec![usual], of_function: SecondaryMap::new() };
        if spec.table.scope == Scope::Portable {
            return Ok(this);
        }
        let mut by_attributes = FxHashMap::default();
        let mut by_machine = FxHashMap::from_iter([(OwnMachine::default(), 0)]);
        for (id, global) in module.globals.iter().filter(|(_, global)| global.is_defined()) {
            let Some(function) = global.as_function() else { continue };
            let attributes = function.attributes.function;
            if let Some(&known) = by_attributes.get(&attributes) {
                this.of_function[id] = known;
                continue;
            }
            let own = OwnMachine::of(module.attributes(attributes));
            let index = match by_machine.get(&own) {
                Some(&known) => known,
                None => this.add(target, own).map_err(|error| global.error(error.message))?,
            };
            by_machine.insert(own, index);
            by_attributes.insert(attributes, index);
            this.of_function[id] = index;
        }
        Ok(this)
    }

    fn add(&mut self, target: &dyn TargetMachine, own: OwnMachine) -> Result<u32> {
        let chip = target.spec().chip(own)?;
        if let Some(known) = self.distinct.iter().position(|each| each.chip == chip) {
            return Ok(known as u32);
        }
        self.distinct.push(target.for_chip(chip)?);
        Ok(self.distinct.len() as u32 - 1)
    }

    /// For what belongs to no function.
    pub fn usual(&self) -> &FunctionTarget {
        &self.distinct[0]
    }

    #[inline]
    pub fn of(&self, function: GlobalId) -> &FunctionTarget {
        &self.distinct[self.of_function[function] as usize]
    }

    /// The features of each function that the module defines; the usual ones if it defines none.
    pub fn features_in(&self, module: &Module) -> Vec<Features> {
        let functions =
            module.globals.iter().filter(|(_, each)| each.is_defined() && each.as_function().is_some());
        let all: Vec<Features> = functions.map(|(id, _)| self.of(id).chip.features).collect();
        if all.is_empty() { vec![self.usual().chip.features] } else { all }
    }
}
