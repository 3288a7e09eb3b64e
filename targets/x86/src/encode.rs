//! Encodes a function for an object file. Branches start short, and grow until all reach their targets.

use cranelift_entity::EntityRef;
use xllc_backend::emit::{FunctionEmitter, Lines};
use xllc_backend::machine::{Opcode, Operand, Reg, Symbol};
use xllc_ir::{Block, Body, Result};
use xllc_mc::{Cfi, ElfTarget, FrameRules, Location, Stream, Text, push_first};

use crate::assemble::{AttSyntax, MOST_ALIGN_LOG2};
use crate::instructions::{Address, Condition, Form, Modifiers, Place, Properties, Relocation, Size, X};
use crate::print::{namer, print_inline_asm};
use crate::registers::RAX;

pub const ELF: ElfTarget = ElfTarget {
    machine: 62,
    is_64: true,
    flags: 0,
    os_abi: 0,
    abi_version: 0,
    absolute: [Some(14), Some(12), Some(10), Some(1)],
    relative: [Some(15), Some(13), Some(PC32), Some(24)],
    store_addend: None,
    nop: &[0x90],
    frames: FrameRules {
        return_address: 16,
        slot_bytes: 8,
        initial: &[Cfi::DefineCfa(7, 8), Cfi::Saved(16, -8)],
    },
};

const PC32: u32 = 2;
pub const PLT32: u32 = 4;
const GOTPCREL: u32 = 9;
const TLSGD: u32 = 19;
const GOTTPOFF: u32 = 22;
const TPOFF32: u32 = 23;
const GOTPCRELX: u32 = 41;
const REX_GOTPCRELX: u32 = 42;

/// After this many rounds of relaxation every branch is made long, so that no input takes quadratic time.
const MOST_ROUNDS: usize = 24;

#[rustfmt::skip]
const NOPS: [&[u8]; 9] = [
    &[], &[0x90], &[0x66, 0x90], &[0x0f, 0x1f, 0], &[0x0f, 0x1f, 0x40, 0], &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0], &[0x0f, 0x1f, 0x80, 0, 0, 0, 0], &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// A field of four bytes for the linker.
#[derive(Clone, Copy)]
pub struct Fixup {
    pub at: usize,
    pub kind: u32,
    pub symbol: Symbol,
    pub addend: i64,
}

fn number(reg: Reg) -> u8 {
    reg.start() as u8 & 15
}

/// The ModRM byte and what follows it. Returns where a symbol's field lies.
fn encode_address(out: &mut Vec<u8>, field: u8, address: Address) -> usize {
    let (base, offset) = (address.base.reg().map(number), address.displacement.imm());
    let (mode, length) = match (base, offset) {
        (None, _) => (0, 4),
        (Some(base), Some(0)) if base & 7 != 5 => (0, 0),
        (_, Some(-128..=127)) => (0x40, 1),
        _ => (0x80, 4),
    };
    match (base, address.index) {
        _ if address.is_relative() => out.push(field | 5),
        (Some(base), None) if base & 7 != 4 => out.push(mode | field | base & 7),
        (_, index) => {
            let scaled = (address.shift() as u8) << 6 | (index.map_or(4, number) & 7) << 3;
            out.extend([mode | field | 4, scaled | base.unwrap_or(5) & 7]);
        }
    }
    push_first(out, offset.unwrap_or(0).to_le_bytes(), length);
    out.len() - length
}

/// Appends an instruction. A branch's distance is left zero.
pub fn encode_form(out: &mut Vec<u8>, form: &Form) -> Option<Fixup> {
    let row = form.x.row();
    let size = if row.is_sized { form.size() } else { Size::Word };
    let (mut register, mut place) = (form.register_field(), form.place_field());
    let (mut code, last) = (row.code, row.code_length.saturating_sub(1));
    if let (Some(one), Place::Register(other), true) = (register, place, row.has(Properties::MIRRORED)) {
        (register, place) = (Some(other), one.into());
        code[last] -= 2;
    }
    if row.mnemonic.ends_with('?') {
        code[last] += form.condition().0;
    }
    let value = form.immediate.and_then(Operand::imm).unwrap_or(0);
    let mut length = match row.immediate.width {
        0 => 0,
        b'b' => 1,
        b'q' => 8,
        b's' if size != Size::Byte && i8::try_from(value).is_ok() => {
            code[last] += 2;
            1
        }
        _ => 1 << size.min(Size::Word) as usize,
    };
    // The shorter opcodes for a shift by one, and for an immediate and the accumulator.
    let is_accumulator = place == Place::Register(Reg::physical(RAX, 1));
    match code[0] {
        0xc1 if value == 1 => (code[0], length) = (0xd1, 0),
        0x81 if is_accumulator => (code[0], place) = (row.digit << 3 | 5, Place::None),
        0xf7 if is_accumulator && form.x == X::TestImm => (code[0], place) = (0xa9, Place::None),
        _ => {}
    }
    code[last] -= u8::from(size == Size::Byte);

    let needs_rex = |reg: Reg, width: u8| {
        u8::from(number(reg) >= 4 && width != b'x' && form.width(width) == Size::Byte) << 6
    };
    let mut rex = u8::from(size == Size::Quad || row.has(Properties::WIDE)) << 3;
    rex |= register.map_or(0, |reg| number(reg) >> 3 << 2 | needs_rex(reg, row.register.width));
    let mut modifiers = form.modifiers;
    match place {
        Place::Register(reg) => rex |= number(reg) >> 3 | needs_rex(reg, row.place.width),
        Place::Memory(address) => {
            rex |= address.base.reg().map_or(0, number) >> 3 | address.index.map_or(0, number) >> 3 << 1;
            modifiers |= address.modifiers;
        }
        Place::None => {}
    }
    if let (Place::Register(reg), true) = (place, row.adds_register) {
        (code[last], place) = (code[last] + (number(reg) & 7), Place::None);
    }
    let prefixes = [
        (modifiers & Modifiers::FS != 0, 0x64),
        (modifiers & Modifiers::GS != 0, 0x65),
        (modifiers & Modifiers::NO_TRACK != 0, 0x3e),
        (size == Size::Half, 0x66),
        (modifiers & Modifiers::LOCK != 0, 0xf0),
        (row.prefix != 0, row.prefix),
        (rex != 0, rex | 0x40),
    ];
    for (is_wanted, byte) in prefixes {
        push_first(out, [byte], is_wanted.into());
    }
    push_first(out, code, row.code_length);
    let field = register.map_or(row.digit, |reg| number(reg) & 7) << 3;
    let (mut at, mut named) = (out.len(), form.immediate);
    match place {
        Place::Register(reg) => out.push(0xc0 | field | number(reg) & 7),
        Place::Memory(address) => {
            (at, named) = (encode_address(out, field, address), Some(address.displacement))
        }
        Place::None => {}
    }
    push_first(out, value.to_le_bytes(), length);

    let Operand::Symbol { symbol, offset, relocation } = named? else { return None };
    let is = |wanted: Relocation| relocation == wanted as u8;
    let kind = match () {
        () if is(Relocation::LocalExec) => {
            return Some(Fixup { at, kind: TPOFF32, symbol, addend: offset.into() });
        }
        () if is(Relocation::InitialExec) => GOTTPOFF,
        () if is(Relocation::GeneralDynamic) => TLSGD,
        () if is(Relocation::Got) && form.x == X::Move => REX_GOTPCRELX,
        () if is(Relocation::Got) && row.place.role == b'J' => GOTPCRELX,
        () if is(Relocation::Got) => GOTPCREL,
        () if row.immediate.role == b't' => PLT32,
        () => PC32,
    };
    Some(Fixup { at, kind, symbol, addend: i64::from(offset) - (out.len() - at) as i64 })
}

/// What stands between the bytes whose length is known.
#[derive(Clone, Copy)]
enum Mark {
    Align(u8),
    Start(Block),
    Branch {
        condition: Option<Condition>,
        to: Block,
        is_long: bool,
    },
    Fixup(Fixup),
    Label(Symbol),
    Note(Cfi),
    Location(Location),
    /// The next fragment of inline assembly, of this size.
    Inline(usize),
}

fn branch_length(condition: Option<Condition>, is_long: bool) -> usize {
    if is_long { 5 + usize::from(condition.is_some()) } else { 2 }
}

/// Chooses each branch's length, and returns where each block starts.
fn relax(emitter: FunctionEmitter, marks: &mut [(usize, Mark)]) -> Vec<usize> {
    let function = emitter.machine;
    let (mut starts, mut ends) = (vec![0; function.blocks.len()], vec![0; marks.len()]);
    for round in 0.. {
        let mut added = 0;
        for (&(at, mark), end) in marks.iter().zip(&mut ends) {
            match mark {
                Mark::Align(log2) => added = (at + added).next_multiple_of(1 << log2) - at,
                Mark::Start(block) => starts[block.index()] = at + added,
                Mark::Branch { condition, is_long, .. } => added += branch_length(condition, is_long),
                Mark::Inline(size) => added += size,
                _ => {}
            }
            *end = at + added;
        }
        let mut has_grown = false;
        for ((_, mark), &end) in marks.iter_mut().zip(&ends) {
            if let Mark::Branch { to, is_long: is_long @ false, .. } = mark {
                *is_long =
                    round == MOST_ROUNDS || i8::try_from(starts[to.index()] as i64 - end as i64).is_err();
                has_grown |= *is_long;
            }
        }
        if !has_grown {
            break;
        }
    }
    starts
}

pub fn encode_code(emitter: FunctionEmitter, body: &Body, out: &mut Stream) -> Result<()> {
    let function = emitter.machine;
    let count: usize = function.layout.iter().map(|&block| function[block].insts.len()).sum();
    let (mut bytes, mut marks) =
        (Vec::with_capacity(5 * count), Vec::with_capacity(4 * function.layout.len()));
    // One text for all inline assembly, since its length numbers the pieces.
    let (mut text, mut inline, mut lines) =
        (Text::default(), Vec::new(), Lines::new(emitter.context.module, body));
    for block in function.blocks_in_layout() {
        if function[block].align_log2 > 0 {
            marks.push((bytes.len(), Mark::Align(function[block].align_log2)));
        }
        marks.push((bytes.len(), Mark::Start(block)));
        for inst in &function[block].insts {
            if let Some(location) = lines.step(inst) {
                marks.push((bytes.len(), Mark::Location(location)));
            }
            let branch = |condition| inst.target().map(|to| Mark::Branch { condition, to, is_long: false });
            let mark = match (Form::of(inst), inst.opcode, inst.operands.first()) {
                (Some(form), ..) if form.x == X::JumpIf => branch(Some(form.condition())),
                (Some(form), ..) => {
                    if let Some(fixup) = encode_form(&mut bytes, &form) {
                        marks.push((fixup.at, Mark::Fixup(fixup)));
                    }
                    continue;
                }
                (_, Opcode::JUMP, _) => branch(None),
                (_, Opcode::FRAME_NOTE, Some(&Operand::Imm(note))) => {
                    Some(Mark::Note(function.frame.notes[note as usize]))
                }
                (_, Opcode::LABEL, Some(&Operand::Symbol { symbol, .. })) => Some(Mark::Label(symbol)),
                (_, Opcode::INLINE_ASM, _) => {
                    let start = text.bytes.len();
                    print_inline_asm(emitter, body, &mut text, inst, &namer(emitter))?;
                    for fragment in emitter.assemble(
                        &AttSyntax,
                        (body, inst),
                        &text.bytes[start..],
                        start,
                        MOST_ALIGN_LOG2,
                    )? {
                        let both = [Mark::Align(fragment.align_log2), Mark::Inline(fragment.size as usize)];
                        marks.extend(both.map(|mark| (bytes.len(), mark)));
                        inline.push(fragment.code);
                    }
                    None
                }
                _ => None,
            };
            marks.extend(mark.map(|mark| (bytes.len(), mark)));
        }
    }
    let starts = relax(emitter, &mut marks);

    let mut is_named = vec![false; starts.len()];
    function.jump_tables.iter().flatten().for_each(|block| is_named[block.index()] = true);
    let (mut done, mut position, mut inline) = (0, 0usize, inline.into_iter());
    for (at, mark) in marks {
        out.bytes(&bytes[done..at]);
        position += at - std::mem::replace(&mut done, at);
        match mark {
            Mark::Align(log2) => {
                while let gap @ 1.. = position.wrapping_neg() % (1 << log2) {
                    out.bytes(NOPS[gap.min(8)]);
                    position += gap.min(8);
                }
            }
            Mark::Start(block) => {
                function[block]
                    .address
                    .inspect(|&address| out.label(emitter.context.names.block_address(address)));
                if is_named[block.index()] || function[block].is_landing_pad {
                    out.label(&emitter.block_name(block));
                }
            }
            Mark::Branch { condition, to, is_long } => {
                position += branch_length(condition, is_long);
                let distance = ((starts[to.index()] as i64 - position as i64) as i32).to_le_bytes();
                match (condition, is_long) {
                    (None, _) => out.bytes(&[if is_long { 0xe9 } else { 0xeb }]),
                    (Some(condition), false) => out.bytes(&[0x70 + condition.0]),
                    (Some(condition), true) => out.bytes(&[0x0f, 0x80 + condition.0]),
                }
                out.bytes(&distance[..if is_long { 4 } else { 1 }]);
            }
            Mark::Fixup(fixup) => {
                out.relocation(0, fixup.kind, &emitter.symbol_name(fixup.symbol), fixup.addend)
            }
            Mark::Label(symbol) => out.label(&emitter.symbol_name(symbol)),
            Mark::Note(note) => out.frame_step(note),
            Mark::Location(location) => out.location(location),
            Mark::Inline(size) => {
                out.append(inline.next().expect("a fragment for each mark"));
                position += size;
            }
        }
    }
    out.bytes(&bytes[done..]);
    Ok(())
}
