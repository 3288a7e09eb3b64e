//! Fills in the operands of inline assembly, in AT&T's syntax or Intel's.

use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_ir::{Body, Result, Type};
use xllc_isel::inline_asm::{AsmOperand, operand_types, write_inline_asm};
use xllc_mc::Text;

use crate::instructions::{Address, Size};
use crate::print::{Namer, print_address, print_value};
use crate::registers::{HIGH_BYTES, NAMES, ST0, XMM0, is_vector};
use crate::select::segment_of;

struct Printer<'a, N> {
    is_intel: bool,
    /// What an operand in memory that is a number counts from.
    frame: Option<Reg>,
    name: &'a N,
}

pub fn print_inline_asm(
    emitter: FunctionEmitter,
    body: &Body,
    text: &mut Text,
    inst: &Inst,
    name: &impl Namer,
) -> Result<()> {
    let (module, call) = (emitter.context.module, inst.assembly_call());
    let unique = u64::from(emitter.id.as_u32()) << 32 | u64::from(call.as_u32());
    let is_intel = body.as_inline_asm(body.operand(call, 0)).is_some_and(|asm| asm.intel_dialect);
    let printer = Printer { is_intel, frame: inst.operands.last().and_then(|last| last.reg()), name };
    let types = operand_types(module, body, call);
    let print = |text: &mut Text, named: AsmOperand| {
        let Some(&ty) = types.get(named.number) else { return false };
        let bytes = if ty.is_void() { 8 } else { module.store_size(ty) };
        printer.operand(text, named, ty, bytes).is_some()
    };
    text.str(if is_intel { "\t#APP\n\t.intel_syntax noprefix\n\t" } else { "\t#APP\n\t" });
    write_inline_asm(text, body, inst, unique, print)?;
    text.str(if is_intel { "\n\t.att_syntax\n\t#NO_APP\n" } else { "\n\t#NO_APP\n" });
    Ok(())
}

impl<N: Namer> Printer<'_, N> {
    fn operand(&self, text: &mut Text, named: AsmOperand, ty: Type, bytes: u64) -> Option<()> {
        let AsmOperand { operand, is_memory, modifier, .. } = named;
        match (operand, modifier) {
            (Operand::Undef, _) => return None,
            (_, "" | "b" | "h" | "w" | "k" | "q" | "a" | "P" | "H") if is_memory => {
                let address = match operand {
                    Operand::Imm(offset) => Address::based(self.frame?, offset),
                    Operand::Symbol { .. } => Address::of_symbol(operand),
                    _ => Address::based(operand.reg()?, 0),
                };
                let address = Address { modifiers: if ty.is_ptr() { segment_of(ty) } else { 0 }, ..address };
                self.address(text, address.plus(if modifier == "H" { 8 } else { 0 }));
            }
            _ if is_memory => return None,
            (Operand::Def(reg, _) | Operand::Use(reg, _), "a") => self.address(text, Address::based(reg, 0)),
            (Operand::Def(reg, _) | Operand::Use(reg, _), _) => self.register(text, reg, modifier, bytes)?,
            (Operand::Symbol { .. }, "a") => self.address(text, Address::of_symbol(operand)),
            (_, "a" | "c" | "P" | "p") => _ = print_value(text, operand, self.name),
            (_, "" | "b" | "h" | "w" | "k" | "q" | "V") => {
                let mark = match (self.is_intel, operand) {
                    (false, _) => "$",
                    (true, Operand::Imm(_)) => "",
                    (true, _) => "offset ",
                };
                print_value(text.str(mark), operand, self.name);
            }
            _ => return None,
        }
        Some(())
    }

    fn register(&self, text: &mut Text, reg: Reg, modifier: &str, bytes: u64) -> Option<()> {
        let unit = usize::from(reg.start());
        text.str(match modifier {
            _ if self.is_intel => "",
            "V" => "",
            "A" => "*%",
            _ => "%",
        });
        match modifier {
            _ if reg.start() >= ST0 => text.str("st(").uint(reg.start() - ST0).byte(b')'),
            _ if is_vector(reg) => {
                let is_long = modifier == "t" || modifier != "x" && bytes > 16;
                text.str(if is_long { "ymm" } else { "xmm" }).uint(reg.start() - XMM0)
            }
            "" | "P" => text.str(NAMES[Size::of_bytes(bytes.next_power_of_two()) as usize][unit]),
            "A" | "V" => text.str(NAMES[Size::Quad as usize][unit]),
            "h" => text.str(HIGH_BYTES.get(unit)?),
            _ => text.str(NAMES[["b", "w", "k", "q"].iter().position(|&each| each == modifier)?][unit]),
        };
        Some(())
    }

    fn address(&self, text: &mut Text, address: Address) {
        if !self.is_intel {
            return print_address(text, address, false, self.name);
        }
        if let Some(segment) = address.segment() {
            text.str(segment).byte(b':');
        }
        let base =
            address.base.reg().map_or("rip", |reg| NAMES[Size::Quad as usize][usize::from(reg.start())]);
        print_value(text.byte(b'[').str(base).str(" + "), address.displacement, self.name).byte(b']');
    }
}
