//! Prints packets and inline assembly as text.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_ir::{Body, Result};
use xllc_isel::inline_asm::{AsmOperand, write_inline_asm};
use xllc_mc::Text;

use crate::instructions::{Hex, Kind, Modifiers, Piece, Relocation, is_extended, kind_of};
use crate::packet::stored_operand;
use crate::registers::{CONTROL_NAMES, VECTOR_BYTES, file_and_number};

pub fn print_name(emitter: FunctionEmitter, text: &mut Text, operand: Operand) {
    match operand {
        Operand::Block(block) => emitter.print_block(text, block),
        Operand::Symbol { symbol, offset, relocation } => emitter
            .print_symbol(text, symbol)
            .str(Relocation::ALL[relocation as usize].suffix())
            .addend(offset),
        _ => unreachable!("no other operand outlives the frame pass"),
    };
}

pub fn print_inline_asm(emitter: FunctionEmitter, body: &Body, text: &mut Text, inst: &Inst) -> Result<()> {
    let unique = u64::from(emitter.id.as_u32()) << 32 | text.bytes.len() as u64;
    write_inline_asm(
        text.byte(b'\t'),
        body,
        inst,
        unique,
        |text, AsmOperand { operand, is_memory, modifier, .. }| {
            match (operand.reg(), modifier) {
                (Some(reg), "") if is_memory => print_register(text, reg).str("+#0"),
                (Some(reg), "") => print_register(text, reg),
                (Some(reg), "L") if reg.width() == 2 => print_register(text, reg.low()),
                (Some(reg), "H") if reg.width() == 2 => print_register(text, reg.high()),
                (reg, "I") => text.str(if reg.is_some() { "" } else { "i" }),
                (None, "") => {
                    print_value(text, operand, true, &|text, operand| print_name(emitter, text, operand))
                }
                _ => return false,
            };
            true
        },
    )?;
    text.byte(b'\n');
    Ok(())
}

pub fn print_packet(text: &mut Text, packet: &[Inst], name: &impl Fn(&mut Text, Operand)) {
    let (body, end) =
        packet.split_at(packet.len() - usize::from(packet.last().and_then(kind_of) == Some(Kind::EndLoop)));
    let mut lead = "\t{ ";
    for inst in body {
        print_inst(text.str(std::mem::replace(&mut lead, "\n\t  ")), inst, name);
    }
    text.str(if body.is_empty() { "\t{ nop }" } else { " }" });
    text.str(end.first().and_then(Hex::of).map_or("", |hex| hex.row().syntax())).byte(b'\n');
}

fn print_register(text: &mut Text, reg: Reg) -> &mut Text {
    let (file, number) = file_and_number(reg);
    let name = || CONTROL_NAMES.iter().find(|each| (each.1, each.2) == (number, reg.width()));
    match reg.width() {
        1 if file == b'c'
            && let Some((name, ..)) = name() =>
        {
            text.str(name)
        }
        1 => text.byte(file).uint(number),
        _ => text.byte(file).uint(number + 1).byte(b':').uint(number),
    }
}

fn print_value<'t>(
    text: &'t mut Text,
    operand: Operand,
    signed: bool,
    name: &impl Fn(&mut Text, Operand),
) -> &'t mut Text {
    match operand {
        Operand::Imm(value) if signed => text.int(value as i32),
        Operand::Imm(value) => text.uint(value as u32),
        _ => {
            name(text, operand);
            text
        }
    }
}

fn print_inst(text: &mut Text, inst: &Inst, name: &impl Fn(&mut Text, Operand)) {
    let hex = Hex::of(inst).expect("an instruction of the table");
    let syntax = hex.syntax();
    let when = |modifier: u32, word: &'static str| if inst.modifiers & modifier != 0 { word } else { "" };
    let stored = stored_operand(hex).filter(|_| inst.modifiers & Modifiers::NEW_VALUE != 0);
    for piece in &syntax.pieces {
        match *piece {
            Piece::Text { start, end } => text.str(hex.text(start, end)),
            Piece::If => text.str("if (").str(when(Modifiers::NEGATED, "!")),
            // It takes a hint only with a new predicate.
            Piece::Hint if hex == Hex::IfDeallocReturn => text.str(when(Modifiers::NEW_PREDICATE, ":t")),
            Piece::Hint => text.str(if inst.modifiers & Modifiers::LIKELY != 0 { ":t" } else { ":nt" }),
            Piece::Condition(index) => {
                print_register(text, inst.reg(index.into())).str(when(Modifiers::NEW_PREDICATE, ".new"))
            }
            Piece::Register(index) if stored == Some(index.into()) => {
                print_register(text, inst.reg(index.into())).str(".new")
            }
            Piece::Register(0) if inst.modifiers != 0 => print_register(text, inst.reg(0))
                .str(when(Modifiers::CURRENT, ".cur"))
                .str(when(Modifiers::TEMPORARY, ".tmp")),
            Piece::Register(index) => print_register(text, inst.reg(index.into())),
            Piece::Immediate(index) if syntax.vector_offset == Some(index) => {
                let bytes = inst.operands[usize::from(index)].imm().expect("an offset");
                text.byte(b'#').int(bytes / i64::from(VECTOR_BYTES))
            }
            Piece::Immediate(index) => {
                let field = syntax.fields[usize::from(index)].expect("a field");
                let marks = if field.extendable && is_extended(inst) { "##" } else { "#" };
                print_value(text.str(marks), inst.operands[usize::from(index)], field.signed, name)
            }
            Piece::Target(index) => print_value(
                text.str(when(Modifiers::FAR, "##")),
                inst.operands[usize::from(index)],
                true,
                name,
            ),
        };
    }
}
