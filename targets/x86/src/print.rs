//! Prints a function in AT&T syntax.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Opcode, Operand, Reg, ShortList};
use xllc_backend::table_of;
use xllc_ir::{Body, Result};

use xllc_mc::{Stream, Text};

use crate::instructions::{
    Address, Encoding, Ending, Field, Form, Modifiers, Place, Properties, Relocation, Size,
};
use crate::print_assembly::print_inline_asm;
use crate::registers::{NAMES, RAX, SEGMENTS, XMM0, is_vector};

pub fn print_code(emitter: FunctionEmitter, body: &Body, out: &mut Stream) -> Result<()> {
    let function = emitter.machine;
    out.text.bytes.reserve(function.layout.iter().map(|&block| 12 + 24 * function[block].insts.len()).sum());
    let (name, lines) = (namer(emitter), emitter.lines());
    for block in function.blocks_in_layout() {
        emitter.begin_block(out, block);
        for inst in &function[block].insts {
            lines.step(inst).inspect(|&location| out.location(location));
            match (inst.opcode, inst.operands.first()) {
                _ if let Some(form) = Form::of(inst) => print_form(&mut out.text, &form, &name),
                (Opcode::JUMP, Some(&Operand::Block(to))) => {
                    _ = emitter.print_block(out.text.str("\tjmp\t"), to).byte(b'\n')
                }
                (Opcode::FRAME_NOTE, Some(&Operand::Imm(note))) => {
                    out.frame_step(function.frame.notes[note as usize])
                }
                (Opcode::LABEL, Some(&Operand::Symbol { symbol, .. })) => {
                    out.label(emitter.symbol_name(symbol))
                }
                (Opcode::INLINE_ASM, _) => print_inline_asm(emitter, body, &mut out.text, inst, &name)?,
                _ => {}
            }
        }
    }
    Ok(())
}

/// Writes the name of a block or a symbol.
pub trait Namer: Fn(&mut Text, Operand) {}
impl<T: Fn(&mut Text, Operand)> Namer for T {}

pub fn namer(emitter: FunctionEmitter) -> impl Namer {
    move |text: &mut Text, operand: Operand| match operand {
        Operand::Block(block) => _ = emitter.print_block(text, block),
        Operand::Symbol { symbol, .. } => _ = emitter.print_symbol(text, symbol),
        _ => unreachable!("nothing else has a name"),
    }
}

fn print_register(text: &mut Text, reg: Reg, size: Size) -> &mut Text {
    static SPELLINGS: [ShortList<u8, 5>; 64] =
        table_of!(64, |index| ShortList::empty(0).with(b"%").with(NAMES[index / 16][index % 16].as_bytes()));
    SPELLINGS[16 * size as usize + reg.start() as usize].print(text)
}

fn print_vector(text: &mut Text, reg: Reg, is_long: bool) -> &mut Text {
    text.str(if is_long { "%ymm" } else { "%xmm" }).uint(reg.start() - XMM0)
}

pub fn print_value<'t>(text: &'t mut Text, operand: Operand, name: &impl Namer) -> &'t mut Text {
    match operand {
        Operand::Imm(value) => text.int(value),
        Operand::Symbol { offset, relocation, .. } => {
            name(text, operand);
            text.str(Relocation::SUFFIXES[relocation as usize]).addend(offset)
        }
        _ => {
            name(text, operand);
            text
        }
    }
}

/// `is_long` is about a vector of indices.
pub fn print_address(text: &mut Text, address: Address, is_long: bool, name: &impl Namer) {
    if let Some(segment) = address.segment() {
        text.byte(b'%').str(segment).byte(b':');
    }
    let base = address.base.reg();
    if address.displacement != Operand::Imm(0) || base.or(address.index).is_none() {
        print_value(text, address.displacement, name);
    }
    if address.is_relative() {
        text.str("(%rip)");
    } else if base.or(address.index).is_some() {
        text.byte(b'(');
        base.inspect(|&base| _ = print_register(text, base, Size::Quad));
        if let Some(index) = address.index {
            text.byte(b',');
            if is_vector(index) {
                print_vector(text, index, is_long)
            } else {
                print_register(text, index, Size::Quad)
            }
            .str(["", ",2", ",4", ",8"][address.shift() as usize]);
        }
        text.byte(b')');
    }
}

fn print_mnemonic(text: &mut Text, form: &Form) {
    let row = form.x.row();
    let is_vex = form.encoding != Encoding::Legacy;
    match form.modifiers & (Modifiers::LOCK | Modifiers::NO_TRACK) {
        0 if is_vex && row.has(Properties::TWIN) => text.str("\tv"),
        0 => text.byte(b'\t'),
        Modifiers::LOCK => text.str("\tlock "),
        _ => text.str("\tnotrack "),
    };
    row.stem.print(text);
    match row.ending {
        Ending::Fixed => row.suffix.print(text),
        Ending::Size => text.byte(b"bwlq"[form.size() as usize]),
        Ending::Condition => text.str(form.condition().name()),
        Ending::Precision => text.byte(if form.size() == Size::Quad { b'd' } else { b's' }),
        Ending::Length if is_vex && matches!(form.place, Place::Memory(_)) => {
            text.byte(if form.encoding == Encoding::Long { b'y' } else { b'x' })
        }
        Ending::Length => text,
    };
}

fn print_field(text: &mut Text, form: &Form, field: Field, reg: Option<Reg>) {
    let reg = reg.expect("a register for each field");
    let number = usize::from(reg.start() & 15);
    match field.width {
        b's' => text.str("%st(").uint(number as u8).byte(b')'),
        b'g' => text.byte(b'%').str(SEGMENTS[number]),
        b'c' | b'd' => text.byte(b'%').byte(field.width).byte(b'r').uint(number as u8),
        _ if field.is_vector() => print_vector(text, reg, field.is_long(form.encoding)),
        _ => print_register(text, reg, form.width(field.width)),
    };
}

pub fn print_form(text: &mut Text, form: &Form, name: &impl Namer) {
    let row = form.x.row();
    if row.stem.is_empty() {
        return;
    }
    print_mnemonic(text, form);
    let is_vex = form.encoding != Encoding::Legacy;
    for (position, &field) in row.syntax.iter().enumerate() {
        if position == 0 {
            text.byte(b'\t')
        } else {
            text.str(", ")
        };
        match (field.role, form.immediate) {
            (b'i', Some(value)) => _ = print_value(text.byte(b'$'), value, name),
            (b't', Some(target)) => _ = print_value(text, target, name),
            (b'f', _) => print_fixed(text, form, field.width),
            (b'u', _) if is_vex => {
                print_field(text, form, field, form.vex_field());
                print_field(text.str(", "), form, field, form.result);
            }
            (b's' | b'd' | b'u' | b'a', _) => print_field(text, form, field, form.register_field()),
            (b'v' | b'k', _) => print_field(text, form, field, form.other),
            (b'e', _) => print_field(text, form, field, form.result),
            _ => print_place(text, form, field, name),
        }
    }
    text.byte(b'\n');
}

fn print_fixed(text: &mut Text, form: &Form, letter: u8) {
    match letter {
        b'c' => text.str("%cl"),
        b'd' => text.str("%dx"),
        b'0' => text.str("%xmm0"),
        b't' => text.str("%st"),
        _ => print_register(text, Reg::physical(RAX, 1), form.width(letter)),
    };
}

fn print_place(text: &mut Text, form: &Form, field: Field, name: &impl Namer) {
    if field.role == b'J' {
        text.byte(b'*');
    }
    match form.place_field() {
        Place::Register(reg) => print_field(text, form, field, Some(reg)),
        Place::Memory(address) => print_address(text, address, field.is_long(form.encoding), name),
        Place::None => unreachable!("the row has a place"),
    }
    if field.role == b'M' && form.encoding != Encoding::Legacy {
        print_field(text.str(", "), form, field, form.result);
    }
}
