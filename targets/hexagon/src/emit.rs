//! Writes a finished function to its stream, as text or as words.

use cranelift_entity::EntityRef;
use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Diagnostic, Result};
use xllc_isel::exceptions::KnownTypes;
use xllc_mc::Stream;

use crate::encode::{block_offsets, encode_packet};
use crate::packet::{Resources, packets};
use crate::print::{print_inline_asm, print_name, print_packet};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (unwinds, types) =
        (context.needs_unwind_table(), std::mem::take(&mut context.state::<KnownTypes>().0));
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
    let offsets = if out.is_object() { block_offsets(function) } else { Vec::new() };
    out.text.bytes.reserve(if out.is_object() { 0 } else { 32 * function.instructions().count() });
    let mut at = 0;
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
                (Opcode::INLINE_ASM, _) => inline_asm(emitter, &context.body, out, &packet[0])?,
                _ if context.verifies && Resources::of(packet).is_none() => {
                    return Err(fault(packet, "does not fit its slots"));
                }
                _ if out.is_object() => {
                    let encoded = encode_packet(packet, |target| offsets[target.index()] - at)
                        .ok_or_else(|| fault(packet, "has no encoding"))?;
                    encoded.fixups.iter().for_each(|each| {
                        out.relocation(
                            4 * each.word,
                            each.kind,
                            &emitter.symbol_name(each.symbol),
                            each.addend,
                        )
                    });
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

fn inline_asm(emitter: FunctionEmitter, body: &Body, out: &mut Stream, inst: &Inst) -> Result<()> {
    match inst.operands.last() {
        _ if !out.is_object() => print_inline_asm(emitter, body, &mut out.text, inst),
        // Its size, which is zero for a mere barrier to the optimiser.
        Some(Operand::Imm(0)) => Ok(()),
        _ => Err(body.error(
            inst.origin.expect("the call"),
            "inline assembly cannot go into an object: use -filetype=asm",
        )),
    }
}
