//! The ARM target: its triples, its passes, and its output file.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use xllc_backend::emit::join_module;
use xllc_backend::lowering::TargetLowering;
use xllc_backend::options::{CodeOptions, TargetSpec};
use xllc_backend::pipeline::{FunctionContext, ModuleContext, Pass, Point};
use xllc_backend::target::{CompiledFunction, Plan, TargetDescription, TargetMachine};
use xllc_backend::tti::Tti;
use xllc_ir::{AttributeSetId, DataLayout, Diagnostic, Result, Unit};

use crate::assemble::UnifiedSyntax;
use crate::subtarget::{CPUS, NO_SOFT_FLOAT, NO_THUMB, Subtarget};
use crate::tti::ArmLayer;
use crate::{attributes, encode, passes};

pub static TARGET: TargetDescription = TargetDescription {
    name: "arm",
    description: "ARMv7-A in A32, with VFP and the hard-float ABI",
    // Thumb is here to be refused by name.
    architectures: &[
        "armv7", "armv7a", "armv7l", "armv7hl", "armv7ve", "arm", "thumb", "thumbv7", "thumbv7a",
    ],
    cpus: CPUS,
    create,
};

const DATA_LAYOUT: &str = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64";

struct Machine {
    spec: TargetSpec,
    subtarget: Subtarget,
    tti: Tti,
}

/// The subtarget for each set of attributes that a defined function has.
struct Subtargets(FxHashMap<AttributeSetId, Subtarget>);

pub fn subtarget_of<'a>(context: &FunctionContext<'a>) -> &'a Subtarget {
    &context.shared.plan::<Subtargets>().0
        [&context.module.function(context.body.function).attributes.function]
}

fn create(spec: &TargetSpec) -> Result<Box<dyn TargetMachine>> {
    let is_foreign =
        |part: &str| ["windows", "darwin", "ios", "watchos"].iter().any(|name| part.starts_with(name));
    let refusal = match spec.triple_parts().next() {
        Some(first) if first.starts_with("thumb") => NO_THUMB,
        Some("arm") if matches!(spec.cpu.as_str(), "" | "generic") => {
            "`arm` alone means ARMv6 or older, which is not supported: use `armv7`, or name a processor"
        }
        _ if spec.triple_parts().any(is_foreign) => "ARM code is only for ELF and the EABI",
        _ if !spec.triple_parts().any(|part| part.ends_with("eabihf")) => NO_SOFT_FLOAT,
        _ => {
            let subtarget = Subtarget::new(spec, None).map_err(Diagnostic::new)?;
            let tti = Tti::basic(Arc::new(subtarget)).with(ArmLayer);
            return Ok(Box::new(Machine { spec: spec.clone(), subtarget, tti }));
        }
    };
    Err(Diagnostic::new(format!("`{}`: {refusal}", spec.triple)))
}

impl TargetMachine for Machine {
    fn data_layout(&self) -> DataLayout {
        DataLayout::parse(DATA_LAYOUT).expect("a valid layout")
    }

    fn lowering(&self) -> &dyn TargetLowering {
        &self.subtarget
    }

    fn tti(&self) -> &Tti {
        &self.tti
    }

    fn passes(&self, point: Point) -> Vec<Pass> {
        passes::at(point)
    }

    fn omits(&self, pass: &str) -> bool {
        passes::REPLACED.contains(&pass)
    }

    fn plan(&self, unit: &mut Unit, _options: &CodeOptions) -> Result<Plan> {
        let mut subtargets = FxHashMap::default();
        for global in unit.module.globals.values().filter(|global| global.is_defined()) {
            if let Some(function) = global.as_function()
                && let Entry::Vacant(entry) = subtargets.entry(function.attributes.function)
            {
                let own = Subtarget::new(&self.spec, Some(unit.module.attributes(*entry.key())));
                entry.insert(own.map_err(|refusal| Diagnostic::at(global.offset, refusal))?);
            }
        }
        Ok(Box::new(Subtargets(subtargets)))
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        let used = context.plan::<Subtargets>().0.values().copied().reduce(Subtarget::union);
        let mut out = context.new_stream();
        attributes::emit(context, &self.spec, used.unwrap_or(self.subtarget), &mut out);
        if !context.module.assembly.is_empty() {
            out.marker("$a");
        }
        join_module(context, functions, (&UnifiedSyntax, &encode::ELF), out)
    }
}
