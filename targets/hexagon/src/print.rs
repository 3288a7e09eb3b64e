//! Prints a function's packets as assembly text.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{FrameNote, Inst, Opcode, Operand, Reg};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Diagnostic, Result};
use xllc_mc::{Stream, Text};

use crate::instructions::{Hex, Kind, Modifiers, Piece, Relocation, is_extended, kind_of};
use crate::packet::{Resources, packets, stored_operand};
use crate::passes::cfi::needs_unwind_table;
use crate::registers::{FIRST_PREDICATE, is_predicate};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let unwinds = needs_unwind_table(context);
    let emitter =
        FunctionEmitter { context: context.shared, id: context.body.function, machine: &context.machine };
    let out = &mut context.code;
    out.text.bytes.reserve(32 * emitter.machine.instructions().count());
    emitter.begin(out, if context.shared.options.optimize { 16 } else { 4 })?;
    out.text.str(if unwinds { "\t.cfi_startproc\n" } else { "" });
    for &block in &emitter.machine.layout {
        emitter.begin_block(out, block);
        for packet in packets(&emitter.machine[block].insts) {
            if context.verifies && Hex::of(&packet[0]).is_some() && Resources::of(packet).is_none() {
                let first = emitter.machine.dump_inst(context.module, &packet[0]);
                return Err(Diagnostic::new(format!(
                    "internal error: the packet of `{first}` does not fit its slots"
                )));
            }
            print_packet(emitter, out, packet);
        }
    }
    out.text.str(if unwinds { "\t.cfi_endproc\n" } else { "" });
    emitter.end(out, 4, context.shared.options.position_independent);
    Ok(())
}

fn print_packet(emitter: FunctionEmitter, out: &mut Stream, packet: &[Inst]) {
    let text = &mut out.text;
    let (body, end) =
        packet.split_at(packet.len() - usize::from(packet.last().and_then(kind_of) == Some(Kind::EndLoop)));
    match (packet[0].opcode, packet[0].operands.first()) {
        (Opcode::UNREACHABLE, _) => return,
        (Opcode::FRAME_NOTE, Some(&Operand::Imm(note))) => {
            return print_note(text, emitter.machine.frame.notes[note as usize]);
        }
        (Opcode::LABEL, Some(&Operand::Symbol { symbol, .. })) => {
            return out.label(&emitter.symbol_name(symbol));
        }
        _ => {}
    }
    let mut lead = "\t{ ";
    for inst in body {
        print_inst(emitter, text.str(std::mem::replace(&mut lead, "\n\t  ")), inst);
    }
    text.str(if body.is_empty() { "\t{ nop }" } else { " }" });
    text.str(end.first().and_then(Hex::of).map_or("", |hex| hex.row().syntax)).byte(b'\n');
}

fn print_note(text: &mut Text, note: FrameNote) {
    match note {
        FrameNote::DefineCfa(unit, offset) => text.str("\t.cfi_def_cfa r").uint(unit).str(", ").int(offset),
        FrameNote::Saved(unit, offset) => text.str("\t.cfi_offset r").uint(unit).str(", ").int(offset),
        FrameNote::Restored(unit) => text.str("\t.cfi_restore r").uint(unit),
        FrameNote::RememberState => text.str("\t.cfi_remember_state"),
        FrameNote::RestoreState => text.str("\t.cfi_restore_state"),
    }
    .byte(b'\n');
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
