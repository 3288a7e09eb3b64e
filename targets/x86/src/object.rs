//! Encodes a function for an object file: first all that has a known length, and then the branches and the padding.

use cranelift_entity::EntityRef;
use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand, Symbol};
use xllc_backend::relax::{BranchForms, Placement, Relaxation};
use xllc_ir::{Block, Body, Result};
use xllc_mc::{Cfi, SourceMark, Stream, Text};

use crate::assemble::{Assembly, MOST_ALIGN_LOG2};
use crate::encode::{Fixup, encode_form};
use crate::instructions::{Condition, Form, X};
use crate::print::namer;
use crate::print_assembly::print_inline_asm;

/// By length.
#[rustfmt::skip]
pub const NOPS: [&[u8]; 11] = [
    &[], &[0x90], &[0x66, 0x90], &[0x0f, 0x1f, 0], &[0x0f, 0x1f, 0x40, 0], &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0], &[0x0f, 0x1f, 0x80, 0, 0, 0, 0], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0], &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// What stands between the bytes whose length is known.
#[derive(Clone, Copy)]
enum Mark {
    Align(u8),
    Start(Block),
    Branch(Option<Condition>, Block),
    Fixup(Fixup),
    Label(Symbol),
    Note(Cfi),
    Location(SourceMark),
    /// The next fragment of inline assembly, of this size.
    Inline(i64),
}

fn branch_forms(condition: Option<Condition>) -> BranchForms {
    BranchForms { short_bytes: 2, long_bytes: 5 + u8::from(condition.is_some()), reach: -128..=127 }
}

struct Code<'a> {
    emitter: FunctionEmitter<'a>,
    body: &'a Body,
    bytes: Vec<u8>,
    /// Each with its place among the bytes.
    marks: Vec<(usize, Mark)>,
    /// One text for all inline assembly, since its length numbers the pieces.
    assembly: Text,
    fragments: Vec<Stream>,
}

pub fn encode_code(emitter: FunctionEmitter, body: &Body, out: &mut Stream) -> Result<()> {
    let function = emitter.machine;
    let count: usize = function.layout.iter().map(|&block| function[block].insts.len()).sum();
    let mut code = Code {
        emitter,
        body,
        bytes: Vec::with_capacity(5 * count),
        marks: Vec::with_capacity(4 * function.layout.len()),
        assembly: Text::default(),
        fragments: Vec::new(),
    };
    let lines = emitter.lines();
    for block in function.blocks_in_layout() {
        if function[block].align_log2 > 0 {
            code.mark(Mark::Align(function[block].align_log2));
        }
        code.mark(Mark::Start(block));
        for inst in &function[block].insts {
            if let Some(location) = lines.step(inst) {
                code.mark(Mark::Location(location));
            }
            code.add(inst)?;
        }
    }
    let placement = code.relax();
    code.write(&placement, out);
    Ok(())
}

impl Code<'_> {
    #[inline]
    fn mark(&mut self, mark: Mark) {
        self.marks.push((self.bytes.len(), mark));
    }

    #[inline]
    fn add(&mut self, inst: &Inst) -> Result<()> {
        match (Form::of(inst), inst.opcode, inst.operands.first()) {
            (Some(form), _, Some(&Operand::Block(to))) if form.x == X::JumpIf => {
                self.mark(Mark::Branch(Some(form.condition()), to));
            }
            (Some(form), ..) => {
                let fixup = encode_form(&mut self.bytes, &form);
                self.marks.extend(fixup.map(|fixup| (fixup.at, Mark::Fixup(fixup))));
            }
            (_, Opcode::JUMP, Some(&Operand::Block(to))) => self.mark(Mark::Branch(None, to)),
            (_, Opcode::FRAME_NOTE, Some(&Operand::Imm(note))) => {
                self.mark(Mark::Note(self.emitter.machine.frame.notes[note as usize]));
            }
            (_, Opcode::LABEL, Some(&Operand::Symbol { symbol, .. })) => self.mark(Mark::Label(symbol)),
            (_, Opcode::INLINE_ASM, _) => self.add_assembly(inst)?,
            _ => {}
        }
        Ok(())
    }

    fn add_assembly(&mut self, inst: &Inst) -> Result<()> {
        let (emitter, start) = (self.emitter, self.assembly.bytes.len());
        print_inline_asm(emitter, self.body, &mut self.assembly, inst, &namer(emitter))?;
        let text = &self.assembly.bytes[start..];
        for fragment in emitter.assemble(&Assembly, (self.body, inst), text, start, MOST_ALIGN_LOG2)? {
            self.mark(Mark::Align(fragment.align_log2));
            self.mark(Mark::Inline(fragment.size as i64));
            self.fragments.push(fragment.code);
        }
        Ok(())
    }

    fn relax(&self) -> Placement {
        let mut relaxation = Relaxation::new(self.emitter.machine.blocks.len());
        let mut done = 0;
        for &(at, mark) in &self.marks {
            relaxation.bytes((at - std::mem::replace(&mut done, at)) as i64);
            match mark {
                Mark::Align(log2) => relaxation.align(log2),
                Mark::Start(block) => relaxation.start(block),
                Mark::Branch(condition, to) => relaxation.branch(to, branch_forms(condition)),
                Mark::Inline(size) => relaxation.bytes(size),
                _ => {}
            }
        }
        relaxation.solve()
    }

    fn write(self, placement: &Placement, out: &mut Stream) {
        let (emitter, function) = (self.emitter, self.emitter.machine);
        let mut is_in_table = vec![false; function.blocks.len()];
        function.jump_tables.iter().flatten().for_each(|block| is_in_table[block.index()] = true);
        let (mut fragments, mut is_long) = (self.fragments.into_iter(), placement.is_long.iter());
        let (mut done, mut position) = (0, 0i64);
        for (at, mark) in self.marks {
            out.bytes(&self.bytes[done..at]);
            position += (at - std::mem::replace(&mut done, at)) as i64;
            match mark {
                Mark::Align(log2) => {
                    while let gap @ 1.. = position.wrapping_neg().rem_euclid(1 << log2).min(10) {
                        out.bytes(NOPS[gap as usize]);
                        position += gap;
                    }
                }
                Mark::Start(block) => {
                    if let Some(address) = function[block].address {
                        out.label(emitter.context.names.block_address(address));
                    }
                    if is_in_table[block.index()] || function[block].is_landing_pad {
                        out.label(emitter.block_name(block));
                    }
                }
                Mark::Branch(condition, to) => {
                    let (forms, is_long) = (branch_forms(condition), is_long.next() == Some(&true));
                    position += i64::from(if is_long { forms.long_bytes } else { forms.short_bytes });
                    write_branch(out, condition, is_long, (placement.start_of(to) - position) as i32);
                }
                Mark::Fixup(fixup) => {
                    out.relocation(0, fixup.kind, emitter.symbol_name(fixup.symbol), fixup.addend)
                }
                Mark::Label(symbol) => out.label(emitter.symbol_name(symbol)),
                Mark::Note(note) => out.frame_step(note),
                Mark::Location(location) => out.location(location),
                Mark::Inline(size) => {
                    out.append(fragments.next().expect("a fragment for each mark"));
                    position += size;
                }
            }
        }
        out.bytes(&self.bytes[done..]);
    }
}

fn write_branch(out: &mut Stream, condition: Option<Condition>, is_long: bool, distance: i32) {
    match (condition, is_long) {
        (None, _) => out.bytes(&[if is_long { 0xe9 } else { 0xeb }]),
        (Some(condition), false) => out.bytes(&[0x70 + condition.0]),
        (Some(condition), true) => out.bytes(&[0x0f, 0x80 + condition.0]),
    }
    out.bytes(&distance.to_le_bytes()[..if is_long { 4 } else { 1 }]);
}
