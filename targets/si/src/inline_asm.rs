//! Inline assembly: its text with the operands filled in, and for objects the instructions that it names.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand};
use xllc_backend::options::FileType;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Result};
use xllc_isel::inline_asm::write_inline_asm;
use xllc_mc::Text;

use crate::instructions::{Field, Format, I, ROWS, RowFlags, Wait, is_literal};
use crate::plan::Plan;
use crate::print::Printer;
use crate::registers::{V0, named};
use crate::subtarget::Subtarget;

pub fn print(
    text: &mut Text,
    chip: &Subtarget,
    names: FunctionEmitter,
    body: &Body,
    inst: &Inst,
) -> Result<()> {
    let unique =
        u64::from(names.id.as_u32()) << 32 | inst.origin.expand().map_or(0, |call| u64::from(call.as_u32()));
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

/// `si-assemble-inline`: in an object, replaces inline assembly by its instructions.
pub fn assemble(context: &mut FunctionContext) -> Result<()> {
    if context.shared.options.file_type != FileType::Object {
        return Ok(());
    }
    let (chip, body) = (&context.shared.plan::<Plan>().chip, &context.body);
    for block in context.machine.layout.clone() {
        if !context.machine[block].insts.iter().any(|inst| inst.is(Opcode::INLINE_ASM)) {
            continue;
        }
        let mut insts = Vec::new();
        for inst in std::mem::take(&mut context.machine[block].insts) {
            let Some(call) = inst.origin.expand().filter(|_| inst.is(Opcode::INLINE_ASM)) else {
                insts.push(inst);
                continue;
            };
            let mut text = Text::default();
            print(
                &mut text,
                chip,
                FunctionEmitter { context: context.shared, id: body.function, machine: &context.machine },
                body,
                &inst,
            )?;
            for line in String::from_utf8_lossy(&text.bytes).lines() {
                let line = line
                    .split([';', '#'])
                    .next()
                    .and_then(|line| line.split("//").next())
                    .unwrap_or_default()
                    .trim();
                let refusal = || {
                    body.error(
                        call,
                        format!("`{line}` cannot be assembled into an object: use -filetype=asm"),
                    )
                };
                insts.extend((!line.is_empty()).then(|| parse(chip, line).ok_or_else(refusal)).transpose()?);
            }
            // Its operands and clobbers still count among the kernel's registers.
            insts.push(Inst::new(Opcode::UNDEF, &inst.operands));
        }
        context.machine[block].insts = insts;
    }
    Ok(())
}

fn parse_number(text: &str) -> Option<i64> {
    text.strip_prefix("0x").map_or(text.parse(), |digits| i64::from_str_radix(digits, 16)).ok()
}

/// Takes the ALU instructions of the table without modifiers, on registers and integers, and `s_waitcnt`.
fn parse(chip: &Subtarget, line: &str) -> Option<Inst> {
    let (mnemonic, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    if mnemonic == "s_waitcnt" && rest.contains('(') {
        let mut wait = Wait::nothing(chip);
        for term in rest.split([' ', '&', ',']).filter(|term| !term.is_empty()) {
            let (name, count) = term.strip_suffix(')')?.split_once('(')?;
            let counter = ["vmcnt", "expcnt", "lgkmcnt"].iter().position(|each| *each == name)?;
            wait.0[counter] = count.parse().ok().filter(|&count| count <= wait.0[counter])?;
        }
        return Some(Inst::new(I::s_waitcnt, &[wait.encode().into()]));
    }
    let name = mnemonic.trim_end_matches("_e32").trim_end_matches("_e64");
    let row = ROWS.iter().find(|row| row.name == name && row.code(chip).is_some())?;
    let words: Vec<&str> = rest.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
    let is_plain = matches!(row.format, Format::Sop1 | Format::Sop2 | Format::Sopp | Format::Vop)
        && !row.has(RowFlags::COMPARES | RowFlags::PLAIN);
    let operand = |(word, &field): (&&str, &Field)| match named(word) {
        _ if matches!(field, Field::Label | Field::Vcc) => None,
        Some(reg) => {
            let may_be_vector = row.format == Format::Vop && !matches!(field, Field::Mask | Field::Lanes);
            let fits = if reg.start() >= V0 {
                may_be_vector
            } else {
                !matches!(field, Field::V1 | Field::V2 | Field::K16)
                    && reg.start() % u16::from(reg.width()) == 0
            };
            (fits && reg.width() == field.width())
                .then(|| if field.is_result() { Operand::def(reg) } else { reg.into() })
        }
        None => {
            let range = if field == Field::K16 { 0..1 << 16 } else { -1 << 31..1 << 32 };
            let value = parse_number(word)
                .filter(|value| range.contains(value) && !field.is_result() && field != Field::Lanes)?;
            Some(Operand::Imm(if field.width() == 1 { value as i32 as i64 } else { value }))
        }
    };
    let operands: Vec<Operand> = words.iter().zip(row.fields).map(operand).collect::<Option<_>>()?;
    let inst = Some(Inst::new(row.id, &operands)).filter(|_| is_plain && words.len() == row.fields.len())?;
    let sources =
        || row.fields.iter().zip(&operands).filter(|(field, _)| !field.is_result() && **field != Field::K16);
    let literals = sources().filter(|&(&field, &operand)| is_literal(chip, operand, field)).count();
    let mut on_bus: Vec<_> =
        sources().filter_map(|(_, operand)| operand.reg()).filter(|reg| reg.start() < V0).collect();
    on_bus.dedup();
    let fits = if row.format == Format::Vop {
        literals + on_bus.len() <= 1 && (literals == 0 || row.is_short(chip, &inst))
    } else {
        literals <= 1
    };
    fits.then_some(inst)
}
