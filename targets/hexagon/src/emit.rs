//! Writes a finished function to its stream, as text or as words.

use cranelift_entity::EntityRef;
use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Diagnostic, Result};
use xllc_isel::exceptions::KnownTypes;
use xllc_mc::{Stream, Text};

use crate::encode::{block_offsets, encode_packet};
use crate::machine::Subtarget;
use crate::packet::{Resources, packets};
use crate::print::{print_inline_asm, print_name, print_packet};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (unwinds, types) = (context.describes_frame(), context.products.take::<KnownTypes>()?.0);
    let emitter =
        FunctionEmitter { context: context.shared, id: context.body.function, machine: &context.machine };
    let (function, out) = (emitter.machine, &mut context.code);
    let fault = |packet: &[Inst], what: &str| {
        Diagnostic::new(format!(
            "internal error: the packet of `{}` {what}",
            function.dump_inst(context.module, &packet[0])
        ))
    };
    emitter.begin(out, if context.shared.options.optimize { 16 } else { 4 })?;
    if unwinds {
        emitter.start_frame(out);
    }
    let assembled = if out.is_object() { assemble_inline(emitter, &context.body)? } else { Vec::new() };
    let offsets = if out.is_object() {
        block_offsets(function, assembled.iter().map(|each| each.1))
    } else {
        Vec::new()
    };
    let (mut assembled, lines) = (assembled.into_iter(), emitter.lines());
    out.text.bytes.reserve(if out.is_object() { 0 } else { 32 * function.instructions().count() });
    let mut at = 0;
    for block in function.blocks_in_layout() {
        emitter.begin_block(out, block);
        for packet in packets(&function[block].insts) {
            lines.step(&packet[0]).inspect(|&mark| out.location(mark));
            match (packet[0].opcode, packet[0].operands.first()) {
                (Opcode::UNREACHABLE, _) => {}
                (Opcode::FRAME_NOTE, Some(&Operand::Imm(note))) => {
                    out.frame_step(function.frame.notes[note as usize])
                }
                (Opcode::LABEL, Some(&Operand::Symbol { symbol, .. })) => {
                    out.label(emitter.symbol_name(symbol))
                }
                (Opcode::INLINE_ASM, _) => match assembled.next() {
                    Some((code, size)) => {
                        out.append(code);
                        at += size as i64;
                    }
                    None => print_inline_asm(emitter, &context.body, &mut out.text, &packet[0])?,
                },
                _ if context.verifies && Resources::of(packet).is_none() => {
                    return Err(fault(packet, "does not fit its slots"));
                }
                _ if out.is_object() => {
                    let encoded = encode_packet(packet, |target| offsets[target.index()] - at)
                        .ok_or_else(|| fault(packet, "has no encoding"))?;
                    for fixup in &encoded.fixups {
                        let name = emitter.symbol_name(fixup.symbol);
                        out.relocation(4 * fixup.word, fixup.kind, name, fixup.addend);
                    }
                    encoded.words.iter().for_each(|word| out.bytes(&word.to_le_bytes()));
                    at += 4 * encoded.words.len() as i64;
                }
                _ => print_packet(&mut out.text, packet, &|text, operand| print_name(emitter, text, operand)),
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

/// The code and the size of each piece of inline assembly, in order.
fn assemble_inline(emitter: FunctionEmitter, body: &Body) -> Result<Vec<(Stream, u64)>> {
    // One text for all, since its length numbers them.
    let mut text = Text::default();
    let assemble = |inst: &Inst| {
        let start = text.bytes.len();
        print_inline_asm(emitter, body, &mut text, inst)?;
        emitter.assemble_words(
            emitter.context.function_targets.of(emitter.id).subtarget::<Subtarget>(),
            (body, inst),
            &text.bytes[start..],
            start,
        )
    };
    emitter.machine.instructions().filter(|inst| inst.is(Opcode::INLINE_ASM)).map(assemble).collect()
}
