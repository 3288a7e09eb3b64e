//! The passes that hand loops to threads or to a GPU: which run, the GPU's compiler, and their remarks.

use xllc_backend::pipeline::{Gpu, OutliningPass, Remark};
use xllc_backend::transform::nests::{OFFLOAD, PARALLELIZE};
use xllc_ir::{Diagnostic, Result, Unit};

use crate::{Options, registry};

/// In the order that they run in, so that threads take the loops that a GPU hands back.
pub const PASSES: [OutliningPass; 2] = [OFFLOAD, PARALLELIZE];

pub fn chosen(options: &Options) -> Vec<OutliningPass> {
    let all = PASSES.into_iter().zip([options.offloads, options.parallelizes]);
    all.filter_map(|(pass, is_on)| is_on.then_some(pass)).collect()
}

pub fn gpu() -> Option<Gpu> {
    registry::OFFLOAD_DEVICES.first().map(|device| Gpu { device, compile: compile_kernel })
}

/// A kernel goes through the front door like any other module, and is verified there.
fn compile_kernel(unit: &Unit) -> Result<Vec<u8>> {
    let compiled = crate::compile(&xllc_ir::print::print_unit(unit), &Options::new().threads(1));
    let failed = |error: crate::Error| {
        Diagnostic::new(format!("cannot compile a loop for the GPU: {}", error.message()))
    };
    compiled.map(crate::Output::into_bytes).map_err(failed)
}

/// The lines that `-pass-remarks` prints.
pub fn render(remarks: &[Remark], file_name: &str, source: &[u8]) -> String {
    let line = |remark: &Remark| {
        let in_ir = || {
            let (line, column) = Diagnostic::at(remark.offset, "").position(source)?;
            Some(format!("{file_name}:{line}:{column}"))
        };
        let place = remark.source.clone().or_else(in_ir).unwrap_or_else(|| file_name.to_owned());
        format!("{place}: remark: in function `{}`: {} [{}]\n", remark.function, remark.message, remark.pass)
    };
    remarks.iter().map(line).collect()
}
