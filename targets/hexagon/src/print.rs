//! Prints a function's packets as assembly text.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand, Reg};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Diagnostic, Result};
use xllc_isel::exceptions::KnownTypes;
use xllc_isel::inline_asm::{AsmOperand, write_inline_asm};
use xllc_mc::{Stream, Text};

use crate::instructions::{Hex, Kind, Modifiers, Piece, Relocation, is_extended, kind_of};
use crate::packet::{Resources, packets, stored_operand};

use crate::registers::{FIRST_PREDICATE, is_predicate};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (unwinds, types) =
        (context.needs_unwind_table(), std::mem::take(&mut context.state::<KnownTypes>().0));
    let emitter =
        FunctionEmitter { context: context.shared, id: context.body.function, machine: &context.machine };
    let (function, out) = (emitter.machine, &mut context.code);
    emitter.begin(out, if context.shared.options.optimize { 16 } else { 4 })?;
    if unwinds {
        emitter.start_frame(out);
    }
    out.text.bytes.reserve(32 * function.instructions().count());
    for &block in &function.layout {
        emitter.begin_block(out, block);
        for packet in packets(&function[block].insts) {
            match (packet[0].opcode, packet[0].operands.first()) {
                (Opcode::UNREACHABLE, _) => {}
                (Opcode::FRAME_NOTE, Some(&Operand::Imm(note))) => {
                    out.frame_step(function.frame.notes[note as usize])
                }
                (Opcode::LABEL, Some(&Operand::Symbol { symbol, .. })) => {
                    out.label(&emitter.symbol_name(symbol))
                }
                (Opcode::INLINE_ASM, _) => print_inline_asm(emitter, &context.body, out, &packet[0])?,
                _ if context.verifies && Resources::of(packet).is_none() => {
                    let first = function.dump_inst(context.module, &packet[0]);
                    return Err(Diagnostic::new(format!(
                        "internal error: the packet of `{first}` does not fit its slots"
                    )));
                }
                _ => print_packet(emitter, &mut out.text, packet),
            }
        }
    }
    if unwinds {
        out.end_frame();
    }
    emitter.end(out, 4, context.shared.options.position_independent);
    emitter.emit_exception_table(out, &context.body, types);
    Ok(())
}

fn print_inline_asm(emitter: FunctionEmitter, body: &Body, out: &mut Stream, inst: &Inst) -> Result<()> {
    let unique = u64::from(emitter.id.as_u32()) << 32 | out.text.bytes.len() as u64;
    write_inline_asm(
        out.text.byte(b'\t'),
        body,
        inst,
        unique,
        |text, AsmOperand { operand, is_memory, modifier }| {
            match (operand.reg(), modifier) {
                (Some(reg), "") if is_memory => print_register(text, reg).str("+#0"),
                (Some(reg), "") => print_register(text, reg),
                (Some(reg), "L") if reg.width() == 2 => print_register(text, reg.low()),
                (Some(reg), "H") if reg.width() == 2 => print_register(text, reg.high()),
                (reg, "I") => text.str(if reg.is_some() { "" } else { "i" }),
                (None, "") => print_value(emitter, text, operand, true),
                _ => return false,
            };
            true
        },
    )?;
    out.text.byte(b'\n');
    Ok(())
}

fn print_packet(emitter: FunctionEmitter, text: &mut Text, packet: &[Inst]) {
    let (body, end) =
        packet.split_at(packet.len() - usize::from(packet.last().and_then(kind_of) == Some(Kind::EndLoop)));
    let mut lead = "\t{ ";
    for inst in body {
        print_inst(emitter, text.str(std::mem::replace(&mut lead, "\n\t  ")), inst);
    }
    text.str(if body.is_empty() { "\t{ nop }" } else { " }" });
    text.str(end.first().and_then(Hex::of).map_or("", |hex| hex.row().syntax)).byte(b'\n');
}

pub fn print_register(text: &mut Text, reg: Reg) -> &mut Text {
    match reg.width() {
        _ if is_predicate(reg) => text.byte(b'p').uint(reg.start() - FIRST_PREDICATE),
        1 => text.byte(b'r').uint(reg.start()),
        _ => text.byte(b'r').uint(reg.start() + 1).byte(b':').uint(reg.start()),
    }
}

fn print_value<'t>(
    emitter: FunctionEmitter,
    text: &'t mut Text,
    operand: Operand,
    signed: bool,
) -> &'t mut Text {
    match operand {
        Operand::Imm(value) if signed => text.int(value as i32),
        Operand::Imm(value) => text.uint(value as u32),
        Operand::Block(block) => emitter.print_block(text, block),
        Operand::Symbol { symbol, offset, relocation } => {
            emitter.print_symbol(text, symbol).str(Relocation::SUFFIXES[relocation as usize]).addend(offset)
        }
        _ => unreachable!("no other operand outlives the frame pass"),
    }
}

fn print_inst(emitter: FunctionEmitter, text: &mut Text, inst: &Inst) {
    let hex = Hex::of(inst).expect("an instruction of the table");
    let syntax = hex.syntax();
    let when = |modifier: u32, word: &'static str| if inst.modifiers & modifier != 0 { word } else { "" };
    let stored = stored_operand(hex).filter(|_| inst.modifiers & Modifiers::NEW_VALUE != 0);
    for piece in &syntax.pieces {
        match *piece {
            Piece::Text(words) => text.str(words),
            Piece::If => text.str("if (").str(when(Modifiers::NEGATED, "!")),
            Piece::Hint => text.str(if inst.modifiers & Modifiers::LIKELY != 0 { ":t" } else { ":nt" }),
            Piece::Condition(index) => {
                print_register(text, inst.reg(index)).str(when(Modifiers::NEW_PREDICATE, ".new"))
            }
            Piece::Register(index) if stored == Some(index) => {
                print_register(text, inst.reg(index)).str(".new")
            }
            Piece::Register(index) => print_register(text, inst.reg(index)),
            Piece::Immediate(index) => {
                let field = syntax.fields[index].expect("a field");
                let marks = if field.extendable && is_extended(inst) { "##" } else { "#" };
                print_value(emitter, text.str(marks), inst.operands[index], field.signed)
            }
            Piece::Target(index) => {
                print_value(emitter, text.str(when(Modifiers::FAR, "##")), inst.operands[index], true)
            }
        };
    }
}
