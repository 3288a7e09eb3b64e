//! The Hexagon target: its processors, its passes, and its output file.

use std::sync::Arc;

use xllc_backend::emit::join_module;
use xllc_backend::lowering::TargetLowering;
use xllc_backend::options::{CodeOptions, TargetSpec};
use xllc_backend::pipeline::{ModuleContext, Pass, Point};
use xllc_backend::target::{CompiledFunction, Plan, TargetDescription, TargetMachine};
use xllc_backend::tti::Tti;
use xllc_ir::{DataLayout, Diagnostic, Result, Unit};

use crate::passes;
use crate::tti::HexagonLayer;

pub static TARGET: TargetDescription = TargetDescription {
    name: "hexagon",
    description: "Hexagon, scalar v60 to v73",
    architectures: &["hexagon"],
    cpus: &[
        "generic",
        "hexagonv5",
        "hexagonv55",
        "hexagonv60",
        "hexagonv62",
        "hexagonv65",
        "hexagonv66",
        "hexagonv67",
        "hexagonv68",
        "hexagonv69",
        "hexagonv71",
        "hexagonv73",
    ],
    create,
};

const DATA_LAYOUT: &str = "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-\
                           v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048";

#[derive(Clone, Copy, Debug)]
pub struct Subtarget {
    /// 67 for `hexagonv67`.
    pub version: u32,
    /// Linux passes variadic arguments like named ones; bare metal passes them on the stack.
    pub is_musl: bool,
    pub long_calls: bool,
    /// Whether the module declares any `llvm.hexagon.*`.
    pub calls_intrinsics: bool,
}

struct Hexagon {
    subtarget: Subtarget,
    tti: Tti,
}

fn create(spec: &TargetSpec) -> Result<Box<dyn TargetMachine>> {
    let mut subtarget = Subtarget {
        version: spec.cpu.strip_prefix("hexagonv").and_then(|digits| digits.parse().ok()).unwrap_or(60),
        is_musl: spec.triple_parts().any(|part| part.starts_with("musl")),
        long_calls: false,
        calls_intrinsics: false,
    };
    for (feature, on) in &spec.features {
        match feature.strip_prefix('v').and_then(|digits| digits.parse::<u32>().ok()) {
            Some(version) if *on => subtarget.version = subtarget.version.max(version),
            _ if feature == "long-calls" => subtarget.long_calls = *on,
            _ if *on && feature.starts_with("hvx") => return Err(Diagnostic::new("HVX is not supported")),
            _ => {}
        }
    }
    Ok(Box::new(Hexagon { subtarget, tti: Tti::basic(Arc::new(subtarget)).with(HexagonLayer) }))
}

impl TargetMachine for Hexagon {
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
        let calls_intrinsics =
            unit.module.globals.values().any(|global| global.name.starts_with(b"llvm.hexagon."));
        Ok(Box::new(Subtarget { calls_intrinsics, ..self.subtarget }))
    }

    fn join(&self, context: &ModuleContext, functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        join_module(
            context,
            functions,
            (&self.subtarget, &crate::encode::elf_target(&self.subtarget)),
            context.new_stream(),
        )
    }
}
