//! The machine that `xllc-opt` assumes when nothing names a target: its TTI is the bottom layer alone.

use std::sync::Arc;

use xllc_backend::lowering::TargetLowering;
use xllc_backend::pipeline::{ModuleContext, Pass, Point};
use xllc_backend::subtarget::{Chip, FunctionTarget, TargetSpec};
use xllc_backend::target::{CompiledFunction, TargetMachine};
use xllc_backend::tti::Tti;
use xllc_ir::{DataLayout, Diagnostic, Result, Type};

#[derive(Default)]
pub struct Untargeted {
    spec: TargetSpec,
}

struct PlainLowering;

impl TargetLowering for PlainLowering {
    fn legal_types(&self) -> &[Type] {
        &[Type::I32, Type::I64, Type::F32, Type::F64]
    }
}

impl TargetMachine for Untargeted {
    /// An empty layout leaves the module's own in force.
    fn data_layout(&self) -> DataLayout {
        DataLayout::default()
    }

    fn spec(&self) -> &TargetSpec {
        &self.spec
    }

    fn for_chip(&self, chip: Chip) -> Result<FunctionTarget> {
        Ok(FunctionTarget { chip, lowering: Arc::new(PlainLowering), tti: Tti::default() })
    }

    fn makes_code(&self) -> bool {
        false
    }

    fn passes(&self, _point: Point) -> Vec<Pass> {
        Vec::new()
    }

    fn join(&self, _context: &ModuleContext, _functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
        Err(Diagnostic::new("no code can be made without a target"))
    }
}
