//! Prints a function in AT&T syntax.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Opcode, Operand, Reg, Symbol};
use xllc_ir::{Body, Result};
use xllc_isel::inline_asm::{AsmOperand, write_inline_asm};
use xllc_mc::{Stream, Text};

use crate::instructions::{Address, Form, Modifiers, Place, Relocation, Size};
use crate::registers::{NAMES, XMM0, is_vector};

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
    match is_vector(reg) {
        true => text.str("%xmm").uint(reg.start() - XMM0),
        false => text.byte(b'%').str(NAMES[size as usize][reg.start() as usize]),
    }
}

fn print_value<'t>(text: &'t mut Text, operand: Operand, name: &impl Namer) -> &'t mut Text {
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

fn print_address(text: &mut Text, address: Address, name: &impl Namer) {
    if address.modifiers & (Modifiers::FS | Modifiers::GS) != 0 {
        text.str(if address.modifiers & Modifiers::FS != 0 { "%fs:" } else { "%gs:" });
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
            print_register(text.byte(b','), index, Size::Quad)
                .str(["", ",2", ",4", ",8"][address.shift() as usize]);
        }
        text.byte(b')');
    }
}

pub fn print_form(text: &mut Text, form: &Form, name: &impl Namer) {
    let row = form.x.row();
    let Some((&last, stem)) = row.mnemonic.as_bytes().split_last() else { return };
    let prefix = match form.modifiers & (Modifiers::LOCK | Modifiers::NO_TRACK) {
        0 => "\t",
        Modifiers::LOCK => "\tlock ",
        _ => "\tnotrack ",
    };
    text.str(prefix).raw(stem);
    match last {
        b'*' => text.byte(b"bwlq"[form.size() as usize]),
        b'?' => text.str(form.condition().name()),
        _ => text.byte(last),
    };
    for (position, field) in row.syntax.iter().take_while(|field| field.role != 0).enumerate() {
        if position == 0 {
            text.byte(b'\t')
        } else {
            text.raw(b", ")
        };
        match (field.role, form.immediate, form.register_field()) {
            (b'i', Some(value), _) => _ = print_value(text.byte(b'$'), value, name),
            (b't', Some(target), _) => _ = print_value(text, target, name),
            (b'c', ..) => _ = text.str("%cl"),
            (b's' | b'd' | b'u', _, Some(reg)) => _ = print_register(text, reg, form.width(field.width)),
            _ => {
                if field.role == b'J' {
                    text.byte(b'*');
                }
                match form.place_field() {
                    Place::Register(reg) => _ = print_register(text, reg, form.width(field.width)),
                    Place::Memory(address) => print_address(text, address, name),
                    Place::None => unreachable!("the row has a place"),
                }
            }
        }
    }
    text.byte(b'\n');
}

/// The instruction's last operand holds the size of each of the others, two bits apiece.
pub fn print_inline_asm(
    emitter: FunctionEmitter,
    body: &Body,
    text: &mut Text,
    inst: &Inst,
    name: &impl Namer,
) -> Result<()> {
    let unique = u64::from(emitter.id.as_u32()) << 32 | text.bytes.len() as u64;
    let sizes = inst.operands.last().and_then(|last| last.imm()).unwrap_or(0) as u64;
    // For printing alone, a register's width counts its bytes.
    let mut sized = inst.clone();
    for (index, operand) in (0..).zip(&mut sized.operands) {
        if let Operand::Def(reg, _) | Operand::Use(reg, _) = operand {
            *reg = Reg::physical(reg.start(), 1 << (sizes.checked_shr(2 * index).unwrap_or(3) & 3));
        }
    }
    let print = |text: &mut Text, AsmOperand { operand, is_memory, modifier }: AsmOperand| {
        match (operand.reg(), modifier) {
            (Some(reg), "H") if is_memory => print_address(text, Address::based(reg, 8), name),
            (Some(reg), _) if is_memory || modifier == "a" => {
                print_address(text, Address::based(reg, 0), name)
            }
            (Some(reg), "" | "x") => _ = print_register(text, reg, Size::of_bytes(reg.width().into())),
            (Some(reg), "b" | "w" | "k" | "q") => {
                _ = print_register(text, reg, Size::ALL["bwkq".find(modifier).unwrap_or(0)])
            }
            (Some(reg), "h") if reg.start() < 4 => {
                _ = text.str(["%ah", "%ch", "%dh", "%bh"][reg.start() as usize])
            }
            (None, "" | "b" | "w" | "k" | "q") => _ = print_value(text.byte(b'$'), operand, name),
            (None, "a") if matches!(operand, Operand::Symbol { symbol: Symbol::Global(_), .. }) => {
                print_address(text, Address::of_symbol(operand), name)
            }
            (None, "a" | "c" | "P") => _ = print_value(text, operand, name),
            _ => return false,
        }
        true
    };
    write_inline_asm(text.str("\t#APP\n\t"), body, &sized, unique, print)?;
    text.str("\n\t#NO_APP\n");
    Ok(())
}
