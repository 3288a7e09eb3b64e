//! Inline assembly: its text with the operands filled in, and for objects its code.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand};
use xllc_backend::options::FileType;
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{Body, Result};
use xllc_isel::inline_asm::write_inline_asm;
use xllc_mc::{Stream, Text};

use crate::instructions::Field;
use crate::plan::Plan;
use crate::print::Printer;
use crate::subtarget::Subtarget;

pub fn print(
    text: &mut Text,
    chip: &Subtarget,
    names: FunctionEmitter,
    body: &Body,
    inst: &Inst,
) -> Result<()> {
    let unique = u64::from(names.id.as_u32()) << 32 | u64::from(inst.assembly_call().as_u32());
    write_inline_asm(text, body, inst, unique, |text, each| {
        let is_printable = !each.is_memory && matches!(each.modifier, "" | "r");
        match each.operand {
            _ if !is_printable => {}
            Operand::Imm(value) => _ = text.int(value),
            operand => Printer { chip, names: Some(names), text }.operand(operand, Field::B32),
        }
        is_printable
    })
}

/// The code and the size of each piece of inline assembly, in order.
pub struct Assembled(pub Vec<(Stream, u64)>);

impl Product for Assembled {
    const MAKER: &'static str = "si-assemble-inline";
}

/// `si-assemble-inline`: in an object, assembles the text.
pub fn assemble(context: &mut FunctionContext) -> Result<()> {
    if context.shared.options.file_type != FileType::Object {
        return Ok(());
    }
    let (chip, body) = (&context.shared.plan::<Plan>().chip, &context.body);
    let names = FunctionEmitter { context: context.shared, id: body.function, machine: &context.machine };
    let assemble = |(ordinal, inst): (usize, &Inst)| {
        let mut text = Text::default();
        print(&mut text, chip, names, body, inst)?;
        names.assemble_words(chip, (body, inst), &text.bytes, ordinal)
    };
    let pieces = context.machine.instructions().filter(|inst| inst.is(Opcode::INLINE_ASM));
    let assembled = pieces.enumerate().map(assemble).collect::<Result<_>>()?;
    context.products.put(Assembled(assembled));
    Ok(())
}
