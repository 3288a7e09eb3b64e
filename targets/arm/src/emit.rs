//! Writes a finished function to its stream, as text or as words.

use cranelift_entity::EntityRef;
use xllc_backend::emit::{FunctionEmitter, has_local_alias};
use xllc_backend::machine::{Inst, Opcode, Operand, Symbol};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Body, Diagnostic, Result};
use xllc_isel::exceptions::KnownTypes;
use xllc_isel::inline_asm::write_inline_asm;
use xllc_mc::{Expr, Stream, Text};

use crate::assemble::UnifiedSyntax;
use crate::encode::elf::{self, NOPS};
use crate::encode::{Encoded, Site, encode};
use crate::frame::Prologue;
use crate::instructions::{Arm, InstructionSet, Relocation};
use crate::passes::thumb::size_bound;
use crate::print::{print_asm_operand, print_inst};
use crate::subtarget::Subtarget;
use crate::unwind::UnwindEntry;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let prologue = Some(context.products.take::<Prologue>()?).filter(|_| context.needs_unwind_table());
    let (describes_frame, set) = (context.describes_frame(), context.subtarget::<Subtarget>().set);
    let types = context.products.take::<KnownTypes>()?.0;
    let emitter =
        FunctionEmitter { context: context.shared, id: context.body.function, machine: &context.machine };
    let (out, body, unwind) = (&mut context.code, &context.body, UnwindEntry { emitter, prologue });
    // What counts from `pc` in Thumb depends on where words start.
    let needs_words = |inst: &Inst| inst.is(Arm::Word) || inst.is(Opcode::INLINE_ASM);
    let align = if set.is_thumb() && !emitter.machine.instructions().any(needs_words) { 2 } else { 4 };
    out.switch_to(&emitter.code_section());
    if !out.is_object() {
        enter_set(out, set);
    }
    emitter.begin(out, align)?;
    if set.is_thumb() {
        let names = &emitter.context.names;
        out.make_odd(names.global(emitter.id));
        if has_local_alias(emitter.context, emitter.id) {
            out.make_odd(names.local_alias(emitter.id));
        }
    }
    unwind.start(out);
    if describes_frame {
        out.start_frame(None);
    }
    if out.is_object() {
        encode_code(emitter, body, set, out)?;
    } else {
        print_code(emitter, body, set, context.verifies, out)?;
    }
    if describes_frame {
        out.end_frame();
    }
    emitter.end(out, 4, false);
    unwind.finish(out, body, types);
    Ok(())
}

/// Says that code in this instruction set follows. In an object, the mapping symbol tells that to a disassembler, and to
/// a linker that swaps bytes.
pub fn enter_set(out: &mut Stream, set: InstructionSet) {
    if out.is_object() {
        out.marker(["$a", "$t"][set as usize]);
        out.pad_with(NOPS[set as usize]);
    } else {
        out.text.str(["\t.arm\n", "\t.thumb\n"][set as usize]);
    }
}

fn note_frame(emitter: FunctionEmitter, inst: &Inst, out: &mut Stream) {
    if let (Opcode::FRAME_NOTE, &[Operand::Imm(note)]) = (inst.opcode, &inst.operands[..]) {
        out.frame_step(emitter.machine.frame.notes[note as usize]);
    }
}

fn number(inst: &Inst, index: usize) -> i64 {
    inst.operands[index].imm().expect("a number")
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
        Some(_) => {
            "the function is too large for its branches, which reach 32 MiB, or 16 in Thumb".to_owned()
        }
        None => format!(
            "internal error: `{}` has no encoding",
            emitter.machine.dump_inst(emitter.context.module, inst)
        ),
    })
}

/// A literal's relocation, and the mark that asks an assembler for it.
fn literal_kind(relocation: u8) -> (u32, &'static str) {
    match Relocation::of(relocation) {
        Relocation::Absolute => (elf::R_ARM_ABS32, ""),
        Relocation::Relative => (elf::R_ARM_REL32, ""),
        Relocation::Got => (elf::R_ARM_GOT_PREL, "(GOT_PREL)"),
        Relocation::LocalExec => (elf::R_ARM_TLS_LE32, "(TPOFF)"),
        Relocation::InitialExec => (elf::R_ARM_TLS_IE32, "(GOTTPOFF)"),
        Relocation::GeneralDynamic => (elf::R_ARM_TLS_GD32, "(TLSGD)"),
    }
}

fn print_word(emitter: FunctionEmitter, set: InstructionSet, text: &mut Text, word: &Inst) {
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
        text.addend(set.pc_ahead()).str(if mark.is_empty() { ")" } else { "-.)" });
    }
    text.byte(b'\n');
}

fn print_code(
    emitter: FunctionEmitter,
    body: &Body,
    set: InstructionSet,
    verifies: bool,
    out: &mut Stream,
) -> Result<()> {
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
                _ if inst.is(Arm::Word) => print_word(emitter, set, text, inst),
                _ if inst.is(Arm::Align) => out.align(1 << number(inst, 0)),
                _ if inst.is(Arm::TableEntry) => {
                    names(
                        text.str(if number(inst, 2) == 1 { "\t.byte\t(" } else { "\t.short\t(" }),
                        inst.operands[0],
                    );
                    names(text.byte(b'-'), inst.operands[1]);
                    text.str(")/2\n");
                }
                _ if verifies
                    && encode(inst, Site { set, misalignment: Some(0), distance: &|_| Some(8) })
                        .is_none() =>
                {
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
    assembled: Vec<(Stream, i64)>,
}

fn padding(at: i64, log2: i64) -> i64 {
    at.wrapping_neg() & ((1 << log2) - 1)
}

fn pad(out: &mut Stream, set: InstructionSet, at: i64, bytes: i64) {
    let nop = NOPS[set as usize];
    (at..at + bytes).for_each(|offset| out.bytes(&[nop[offset as usize % nop.len()]]));
}

impl Placement {
    fn new(emitter: FunctionEmitter, body: &Body, set: InstructionSet) -> Result<Self> {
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
                    (Opcode::INLINE_ASM, _) => at += this.assemble(emitter, (body, inst), set, at)?,
                    _ if !set.is_thumb() => at += 4,
                    _ if inst.is(Arm::Align) => at += padding(at, number(inst, 0)),
                    _ => at += size_bound(body, inst),
                }
            }
        }
        this.assembled.reverse();
        Ok(this)
    }

    /// Gives the size of inline assembly that starts at `start`.
    fn assemble(
        &mut self,
        emitter: FunctionEmitter,
        (body, inst): (&Body, &Inst),
        set: InstructionSet,
        start: i64,
    ) -> Result<i64> {
        let mut text = Text::default();
        print_inline_asm(emitter, body, &mut text, inst)?;
        let dialect = UnifiedSyntax::starting_in(set).at(start as u64 % 4);
        let (mut code, mut at) = (Stream::new(true), start);
        for fragment in emitter.assemble(&dialect, (body, inst), &text.bytes, self.assembled.len(), 2)? {
            let bytes = padding(at, fragment.align_log2.into());
            pad(&mut code, set, at, bytes);
            code.append(fragment.code);
            at += bytes + fragment.size as i64;
        }
        if at % NOPS[set as usize].len() as i64 != 0 {
            return Err(body.error(
                inst.assembly_call(),
                "inline assembly must fill whole words, or halfwords in Thumb",
            ));
        }
        self.assembled.push((code, at - start));
        Ok(at - start)
    }

    fn offset_of(&self, operand: Operand) -> Option<i64> {
        match operand {
            Operand::Block(block) => Some(self.blocks[block.index()]),
            Operand::Symbol { symbol: Symbol::Label(label), .. } => Some(self.labels[label as usize]),
            _ => None,
        }
    }
}

/// A word or an entry of a table, unless it is the address of a block.
fn encode_data(inst: &Inst, site: Site) -> Option<Encoded> {
    let (value, origin) =
        (inst.operands[0], inst.operands.get(1).and_then(|&origin| (site.distance)(origin)));
    let plain = |bits: i64, size: i64| Encoded { word: bits as u32, size: size as usize, relocation: None };
    match value {
        _ if inst.is(Arm::TableEntry) => {
            let (halves, size) = (((site.distance)(value)? - origin?) / 2, number(inst, 2));
            (halves >> (8 * size) == 0).then(|| plain(halves, size))
        }
        Operand::Symbol { relocation, .. } => {
            let addend = origin.map_or(0, |anchor| -anchor - site.set.pc_ahead());
            Some(Encoded { relocation: Some((literal_kind(relocation).0, value, addend)), ..plain(0, 4) })
        }
        _ => Some(plain(value.imm()?, 4)),
    }
}

fn encode_code(emitter: FunctionEmitter, body: &Body, set: InstructionSet, out: &mut Stream) -> Result<()> {
    let (function, lines) = (emitter.machine, emitter.lines());
    let (mut placement, catches) = (Placement::new(emitter, body, set)?, emitter.catches());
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
            } else if inst.is(Arm::Align) {
                let bytes = padding(at, number(inst, 0));
                pad(out, set, at, bytes);
                at += bytes;
                continue;
            }
            let is_data = inst.is(Arm::Word) || inst.is(Arm::TableEntry);
            if in_data.replace(is_data) != Some(is_data) {
                if is_data { out.marker("$d") } else { enter_set(out, set) }
            }
            let distance = |operand: Operand| Some(placement.offset_of(operand)? - at);
            let site = Site { set, misalignment: Some(at % 4), distance: &distance };
            let encoded = match (inst.opcode, inst.operands.first()) {
                (Opcode::INLINE_ASM, _) => {
                    let (code, size) = placement.assembled.pop().expect("its code");
                    out.append(code);
                    at += size;
                    continue;
                }
                (Opcode::JUMP, _) => encode(&Arm::Branch.on(&inst.operands), site),
                (_, Some(&Operand::Block(target))) if inst.is(Arm::Word) => {
                    out.value(4, Expr::symbol(emitter.block_name(target)));
                    at += 4;
                    continue;
                }
                _ if is_data => encode_data(inst, site),
                _ => encode(inst, site),
            };
            // A branch that has stopped reaching would have grown, and moved what follows.
            let is_as_placed = |each: &Encoded| {
                !set.is_thumb() || inst.target().is_none() || each.size as i64 == size_bound(body, inst)
            };
            let Encoded { word, size, relocation } =
                encoded.filter(is_as_placed).ok_or_else(|| no_encoding(emitter, inst))?;
            if let Some((kind, Operand::Symbol { symbol, offset, .. }, addend)) = relocation {
                out.relocation(0, kind, emitter.symbol_name(symbol), i64::from(offset) + addend);
            }
            out.bytes(&word.to_le_bytes()[..size]);
            at += size as i64;
        }
    }
    Ok(())
}
