//! The output file: each function's code, and what a runtime needs to know to launch a kernel.

mod document;
mod header;
pub mod link;
mod metadata;
mod object;
mod preload;
mod resources;

use std::fmt::Write;

use xllc_backend::debug::{Lines, emit_dwarf, take_descriptions};
use xllc_backend::emit::{FunctionEmitter, emit_globals, emit_header};
use xllc_backend::machine::MachineFunction;
use xllc_backend::pipeline::{FunctionContext, ModuleContext};
use xllc_backend::target::{CompiledFunction, KernelAllocation, KernelResources};
use xllc_ir::{Diagnostic, Result};
use xllc_mc::{Section, SectionKind, Stream};

use crate::frame::StackUse;
use crate::inline_asm;
use crate::instructions::row_of;
use crate::plan::{Plan, is_in_lds};
use crate::print::Printer;
use crate::processors::Padding;
use crate::subtarget::{Runtime, Subtarget};
use crate::target_id::TargetId;
pub use object::RELOCATION_TYPES;
use resources::{Resources, Usage};

/// `si-emit`: a function's instructions. Its label and its header wait for the join, which knows its callees.
pub fn emit(context: &mut FunctionContext) -> Result<()> {
    let stack: StackUse = context.products.take()?;
    let (chip, function) = (&context.shared.plan::<Plan>().chip, &context.machine);
    let names = FunctionEmitter { context: context.shared, id: context.body.function, machine: function };
    context.summary = Some(Box::new(Usage::of(function, stack)));
    let out = &mut context.code;
    if out.is_object() {
        return object::encode_function(out, chip, names, context.products.take()?);
    }
    let lines = Lines::new(context.body.function, &context.machine);
    out.text.bytes.reserve(48 * function.blocks.values().map(|block| block.insts.len()).sum::<usize>());
    for block in function.blocks_in_layout() {
        names.begin_block(out, block);
        for inst in &function[block].insts {
            lines.step(inst).inspect(|&location| out.location(location));
            match row_of(inst) {
                Some(row) => Printer { chip, names: Some(names), text: &mut out.text }.instruction(inst, row),
                None => {
                    inline_asm::print(out.text.byte(b'\t'), chip, names, &context.body, inst)?;
                    out.text.byte(b'\n');
                }
            }
        }
    }
    Ok(())
}

/// With the modes that its functions agree on.
fn module_chip(context: &ModuleContext) -> Result<Subtarget> {
    Ok(Subtarget { id: TargetId::of_module(context)?, ..context.plan::<Plan>().chip })
}

pub fn needs(context: &ModuleContext, functions: &[CompiledFunction]) -> Result<Vec<KernelResources>> {
    let plan = context.plan::<Plan>();
    let chip = module_chip(context)?;
    let totals = resources::Totals::new(plan, &chip, functions);
    let describe = |kernel: Resources| KernelResources {
        function: kernel.id,
        argument_bytes: kernel.argument_bytes(),
        shared_bytes: kernel.facts.lds_bytes.into(),
        allocation: Some(KernelAllocation {
            vector_registers: kernel.vector_registers(),
            scalar_registers: kernel.sgprs(),
            stack_bytes: kernel.stack.bytes,
            has_dynamic_stack: kernel.stack.is_dynamic,
            occupancy: kernel.occupancy(),
        }),
    };
    let kernels = functions.iter().map(|each| each.function).filter(|&id| plan.functions[id].is_kernel);
    kernels.map(|id| totals.of_kernel(context, id).map(describe)).collect()
}

fn pad_code(out: &mut Stream, Padding { align, words, word }: Padding) {
    out.switch_to(&Section::usual(SectionKind::Code));
    out.align(align as _);
    if out.is_object() {
        out.bytes(&word.to_le_bytes().repeat(words as usize));
    } else {
        let _ = writeln!(out.text, "\t.fill {words}, 4, {word:#x}");
    }
}

pub fn join(context: &ModuleContext, mut functions: Vec<CompiledFunction>) -> Result<Vec<u8>> {
    let (plan, mut out) = (context.plan::<Plan>(), context.new_stream());
    let chip = &module_chip(context)?;
    let totals = resources::Totals::new(plan, chip, &functions);
    if let Some(version) = plan.code_object {
        let _ = write!(
            out.text,
            "\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version {version}\n",
            chip.hsa_target()
        );
    }
    let (elf, described) = (object::elf_target(chip, plan.code_object), take_descriptions(&mut functions));
    emit_header(context, chip, &mut out)?;
    out.reserve_for(functions.iter().map(|function| &function.code));
    let (mut kernels, no_code): (Vec<Resources>, _) = (Vec::new(), MachineFunction::default());
    for function in functions {
        let names = FunctionEmitter { context, id: function.function, machine: &no_code };
        let kernel =
            plan.functions[names.id].is_kernel.then(|| totals.of_kernel(context, names.id)).transpose()?;
        if let Some(kernel) = kernel.as_ref().filter(|_| chip.runtime != Runtime::Hsa) {
            header::register_settings(&mut out, kernel);
        }
        names.begin(&mut out, if kernel.is_some() { 256 } else { 4 })?;
        if let Some(kernel) = kernel.as_ref().filter(|_| chip.runtime == Runtime::Mesa) {
            header::kernel_code(&mut out, context, kernel);
        }
        kernel.iter().for_each(|kernel| preload::emit(&mut out, chip, &kernel.facts.entry));
        out.append(function.code);
        names.end(&mut out, 8, false);
        if let Some(kernel) = kernel {
            header::comment(&mut out, context, &kernel);
            if let Some(version) = plan.code_object {
                header::descriptor(&mut out, context, &kernel, version);
            }
            kernels.push(kernel);
        }
    }
    chip.model.padding.into_iter().for_each(|padding| pad_code(&mut out, padding));
    emit_globals(context, &mut out, |global| !is_in_lds(global))?;
    emit_dwarf(context, &described, &elf, &mut out)?;
    if let Some(version) = plan.code_object {
        metadata::emit(&mut out, context, chip, &kernels, version);
    }
    out.finish_for(&elf).map_err(Diagnostic::new)
}
