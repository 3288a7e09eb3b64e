//! Writes a finished function to its stream, as text or as words.

use cranelift_entity::EntityRef;
use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand, Symbol};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Diagnostic, Result};
use xllc_isel::exceptions::KnownTypes;
use xllc_isel::inline_asm::write_inline_asm;
use xllc_mc::{Expr, Stream, Text};

use crate::assemble::UnifiedSyntax;
use crate::encode::{self, Encoded, PC_AHEAD, encode};
use crate::frame::Prologue;
use crate::instructions::{Arm, Relocation};
use crate::print::{print_asm_operand, print_inst};
use crate::unwind::UnwindEntry;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let prologue = Some(context.products.take::<Prologue>()?).filter(|_| context.needs_unwind_table());
    let describes_frame = context.describes_frame();
    let types = context.products.take::<KnownTypes>()?.0;
    let emitter =
        FunctionEmitter { context: context.shared, id: context.body.function, machine: &context.machine };
    let (out, body, unwind) = (&mut context.code, &context.body, UnwindEntry { emitter, prologue });
    emitter.begin(out, 4)?;
    unwind.start(out);
    if describes_frame {
        out.start_frame(None);
    }
    if out.is_object() {
        encode_code(emitter, body, out)?;
    } else {
        print_code(emitter, body, context.verifies, out)?;
    }
    if describes_frame {
        out.end_frame();
    }
    emitter.end(out, 4, false);
    unwind.finish(out, body, types);
    Ok(())
}

fn note_frame(emitter: FunctionEmitter, inst: &Inst, out: &mut Stream) {
    if let (Opcode::FRAME_NOTE, &[Operand::Imm(note)]) = (inst.opcode, &inst.operands[..]) {
        out.frame_step(emitter.machine.frame.notes[note as usize]);
    }
}

fn print_name(emitter: FunctionEmitter, text: &mut Text, operand: Operand) {
    match operand {
        Operand::Block(block) => emitter.print_block(text, block),
        Operand::Symbol { symbol, offset, .. } => emitter.print_symbol(text, symbol).addend(offset),
        _ => unreachable!("only blocks and symbols have names"),
    };
}

fn print_inline_asm(emitter: FunctionEmitter, body: &Body, text: &mut Text, inst: &Inst) -> Result<()> {
    let unique = u64::from(emitter.id.as_u32()) << 32 | u64::from(inst.assembly_call().as_u32());
    write_inline_asm(text.byte(b'\t'), body, inst, unique, |text, operand| {
        print_asm_operand(text, operand, &|text, operand| print_name(emitter, text, operand))
    })?;
    text.byte(b'\n');
    Ok(())
}

fn no_encoding(emitter: FunctionEmitter, inst: &Inst) -> Box<Diagnostic> {
    Diagnostic::new(match inst.target() {
        Some(_) => "the function is too large for its branches, which reach 32 MiB".to_owned(),
        None => format!(
            "internal error: `{}` has no encoding",
            emitter.machine.dump_inst(emitter.context.module, inst)
        ),
    })
}

/// A literal's relocation, and the mark that asks an assembler for it.
fn literal_kind(relocation: u8) -> (u32, &'static str) {
    match Relocation::of(relocation) {
        Relocation::Absolute => (encode::R_ARM_ABS32, ""),
        Relocation::Relative => (encode::R_ARM_REL32, ""),
        Relocation::Got => (encode::R_ARM_GOT_PREL, "(GOT_PREL)"),
        Relocation::LocalExec => (encode::R_ARM_TLS_LE32, "(TPOFF)"),
        Relocation::InitialExec => (encode::R_ARM_TLS_IE32, "(GOTTPOFF)"),
        Relocation::GeneralDynamic => (encode::R_ARM_TLS_GD32, "(TLSGD)"),
    }
}

fn print_word(emitter: FunctionEmitter, text: &mut Text, word: &Inst) {
    text.str("\t.long\t");
    let mut mark = "";
    match word.operands[0] {
        Operand::Imm(bits) => _ = text.uint(bits as u32),
        Operand::Symbol { symbol, offset, relocation } => {
            mark = literal_kind(relocation).1;
            emitter.print_symbol(text, symbol).str(mark).addend(offset);
        }
        block => print_name(emitter, text, block),
    }
    if let Some(&anchor @ Operand::Symbol { .. }) = word.operands.get(1) {
        // A marked symbol already counts from this word.
        print_name(emitter, text.str("-("), anchor);
        text.addend(PC_AHEAD).str(if mark.is_empty() { ")" } else { "-.)" });
    }
    text.byte(b'\n');
}

fn print_code(emitter: FunctionEmitter, body: &Body, verifies: bool, out: &mut Stream) -> Result<()> {
    let (function, lines) = (emitter.machine, emitter.lines());
    let names = |text: &mut Text, operand| print_name(emitter, text, operand);
    out.text.bytes.reserve(24 * function.instructions().count());
    for block in function.blocks_in_layout() {
        emitter.begin_block(out, block);
        for inst in &function[block].insts {
            lines.step(inst).inspect(|&location| out.location(location));
            note_frame(emitter, inst, out);
            let text = &mut out.text;
            match inst.opcode {
                Opcode::UNREACHABLE | Opcode::FRAME_NOTE => {}
                Opcode::JUMP => print_inst(text, &Arm::Branch.on(&inst.operands), &names),
                Opcode::LABEL => {
                    names(text, inst.operands[0]);
                    text.str(":\n");
                }
                Opcode::INLINE_ASM => print_inline_asm(emitter, body, text, inst)?,
                _ if inst.is(Arm::Word) => print_word(emitter, text, inst),
                _ if verifies && encode(inst, |_| Some(0)).is_none() => {
                    return Err(no_encoding(emitter, inst));
                }
                _ => print_inst(text, inst, &names),
            }
        }
    }
    Ok(())
}

/// Where the blocks and the labels lie, and the code of each piece of inline assembly, last first.
#[derive(Default)]
struct Placement {
    blocks: Vec<i64>,
    labels: Vec<i64>,
    assembled: Vec<(Stream, u64)>,
}

impl Placement {
    fn new(emitter: FunctionEmitter, body: &Body) -> Result<Self> {
        let (function, mut at) = (emitter.machine, 0);
        let mut this = Self { blocks: vec![0; function.blocks.len()], ..Self::default() };
        for block in function.blocks_in_layout() {
            this.blocks[block.index()] = at;
            for inst in &function[block].insts {
                match (inst.opcode, inst.operands.first()) {
                    (Opcode::UNREACHABLE | Opcode::FRAME_NOTE, _) => {}
                    (Opcode::LABEL, Some(&Operand::Symbol { symbol: Symbol::Label(label), .. })) => {
                        this.labels.resize(this.labels.len().max(label as usize + 1), 0);
                        this.labels[label as usize] = at;
                    }
                    (Opcode::INLINE_ASM, _) => {
                        let mut text = Text::default();
                        print_inline_asm(emitter, body, &mut text, inst)?;
                        let (code, size) = emitter.assemble_words(
                            &UnifiedSyntax,
                            (body, inst),
                            &text.bytes,
                            this.assembled.len(),
                        )?;
                        this.assembled.push((code, size));
                        at += size as i64;
                    }
                    _ => at += 4,
                }
            }
        }
        this.assembled.reverse();
        Ok(this)
    }

    fn offset_of(&self, operand: Operand) -> Option<i64> {
        match operand {
            Operand::Block(block) => Some(self.blocks[block.index()]),
            Operand::Symbol { symbol: Symbol::Label(label), .. } => Some(self.labels[label as usize]),
            _ => None,
        }
    }
}

fn encode_code(emitter: FunctionEmitter, body: &Body, out: &mut Stream) -> Result<()> {
    let (function, lines) = (emitter.machine, emitter.lines());
    let (mut placement, catches) = (Placement::new(emitter, body)?, emitter.catches());
    let (mut at, mut in_data) = (0, None);
    for block in function.blocks_in_layout() {
        emitter.begin_block(out, block);
        for inst in &function[block].insts {
            lines.step(inst).inspect(|&location| out.location(location));
            note_frame(emitter, inst, out);
            // Only the exception table names a label.
            if catches
                && inst.is(Opcode::LABEL)
                && let Operand::Symbol { symbol, .. } = inst.operands[0]
            {
                out.label(emitter.symbol_name(symbol));
            }
            if matches!(inst.opcode, Opcode::LABEL | Opcode::UNREACHABLE | Opcode::FRAME_NOTE) {
                continue;
            }
            // Mapping symbols tell a disassembler, and a linker that swaps bytes, which words are instructions.
            let is_data = inst.is(Arm::Word);
            if in_data.replace(is_data) != Some(is_data) {
                out.marker(if is_data { "$d" } else { "$a" });
            }
            let distance = |operand: Operand| Some(placement.offset_of(operand)? - at);
            let encoded = match (inst.opcode, inst.operands.first()) {
                (Opcode::INLINE_ASM, _) => {
                    let (code, size) = placement.assembled.pop().expect("its code");
                    out.append(code);
                    at += size as i64;
                    continue;
                }
                (Opcode::JUMP, _) => encode(&Arm::Branch.on(&inst.operands), distance),
                (_, Some(&Operand::Block(target))) if is_data => {
                    out.value(4, Expr::symbol(emitter.block_name(target)));
                    at += 4;
                    continue;
                }
                (_, Some(&Operand::Imm(bits))) if is_data => {
                    Some(Encoded { word: bits as u32, relocation: None })
                }
                (_, Some(&symbol @ Operand::Symbol { relocation, .. })) if is_data => {
                    let addend = distance(inst.operands[1]).map_or(0, |anchor| -anchor - PC_AHEAD);
                    Some(Encoded { word: 0, relocation: Some((literal_kind(relocation).0, symbol, addend)) })
                }
                _ => encode(inst, distance),
            };
            let Encoded { word, relocation } = encoded.ok_or_else(|| no_encoding(emitter, inst))?;
            if let Some((kind, Operand::Symbol { symbol, offset, .. }, addend)) = relocation {
                out.relocation(0, kind, emitter.symbol_name(symbol), i64::from(offset) + addend);
            }
            out.bytes(&word.to_le_bytes());
            at += 4;
        }
    }
    Ok(())
}
