//! What changes in a whole module before it is planned.

mod pointers;
mod printf;
mod signatures;
mod structors;

use xllc_ir::{Module, Result, Unit};

use crate::subtarget::{Runtime, Subtarget};
pub use printf::PRINTF_FORMATS;

/// On a kernel, the variable through which the device enqueues it.
pub const RUNTIME_HANDLE: &str = "amdgpu.runtime.handle";

/// On a kernel, `!associated` names its handle. Its code need not lie in a section that is linked to the handle's,
/// which no assembler could make, as code comes before data.
fn mark_runtime_handles(module: &mut Module) {
    let [associated, handle] = ["associated", RUNTIME_HANDLE].map(|name| module.metadata.kind(name));
    for global in module.globals.values_mut() {
        if global.as_function().is_some_and(|function| function.convention.is_kernel()) {
            global
                .attachments
                .iter_mut()
                .filter(|each| each.0 == associated)
                .for_each(|each| each.0 = handle);
        }
    }
}

pub fn rewrite_module(chip: Subtarget, unit: &mut Unit) -> Result<()> {
    pointers::fold_initializers(&mut unit.module)?;
    pointers::move_allocas_to_private(unit)?;
    mark_runtime_handles(&mut unit.module);
    crate::plan::raise_lds_alignments(&mut unit.module);
    structors::add_kernels(chip, unit)?;
    if chip.runtime == Runtime::Hsa {
        printf::bind_calls(unit)?;
    }
    signatures::rewrite_signatures(chip, unit);
    Ok(())
}
