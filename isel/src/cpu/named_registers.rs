//! `llvm.read_register` and `llvm.write_register`, which C's global register variables become.

use xllc_backend::machine::{Inst, Reg};
use xllc_ir::{Result, Value};

use super::CpuSelector;

pub(super) fn read<'a>(target: &mut impl CpuSelector<'a>, call: Value) -> Result<Reg> {
    let reg = register(target, call, call)?;
    Ok(target.read_reserved(reg))
}

pub(super) fn write<'a, T: CpuSelector<'a>>(target: &mut T, call: Value) -> Result<()> {
    let Some(value) = target.body.arguments(call).nth(1) else { return Err(target.unsupported()) };
    let reg = register(target, call, value)?;
    let source = target.reg(value);
    if reg == T::STACK.stack_pointer {
        target.set_stack_pointer(source);
    } else if reg == T::STACK.frame_pointer {
        return Err(target.body.error(call, "the frame pointer cannot be written"));
    } else {
        // The caller is to see the new value.
        target.machine.callee_saved.remove(reg.units());
        target.push(Inst::copy(reg, source));
    }
    Ok(())
}

/// The register that the call names, which `value` comes from or goes to.
fn register<'a, T: CpuSelector<'a>>(target: &mut T, call: Value, value: Value) -> Result<Reg> {
    let (body, module) = (target.body, target.module);
    let node = body.arguments(call).next().and_then(|first| body.as_metadata(first));
    let name = node.and_then(|id| module.metadata.node(id).operand(0).as_str()).unwrap_or_default();
    let refuse = |reason: &str| Err(body.error(call, format!("the register variable `{name}` {reason}")));
    let Some(reg) = target.asm_clobber(name) else { return refuse("names no register of this target") };
    let class = target.machine.isa.class(target.class_of(value));
    let is_whole = module.store_size(body.ty(value)) == module.store_size(xllc_ir::Type::PTR);
    if !is_whole || (Some(class.bank), class.width) != (target.machine.bank_of(reg), reg.width()) {
        return refuse("must be a general register, and have its size");
    }
    if reg == T::STACK.frame_pointer {
        target.machine.frame.is_inspected = true;
    } else if target.machine.allocatable.contains_any(reg.units()) {
        return refuse("is not reserved, so it may hold anything");
    }
    Ok(reg)
}
