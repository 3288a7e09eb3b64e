//! x86-64's part of inline assembly: its constraints, and the sizes in which operands are written.

use xllc_backend::machine::{Opcode, Operand, Reg};
use xllc_ir::{Result, Type, Value};
use xllc_isel::cpu::store_in_frame;
use xllc_isel::inline_asm::{AsmRegister, AsmSelector};

use super::X86Selector;
use crate::instructions::Size;
use crate::registers::{GPR, RAX, RBX, RCX, RDI, RDX, RSI, XMM, is_vector, named};

impl<'a> AsmSelector<'a> for X86Selector<'a> {
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister> {
        let (class, fixed) = match code {
            "r" | "q" | "l" | "p" => (GPR, None),
            "x" | "v" => (XMM, None),
            "a" | "b" | "c" | "d" | "S" | "D" => {
                (GPR, Some([RAX, RBX, RCX, RDX, RSI, RDI]["abcdSD".find(code)?]))
            }
            _ => {
                let reg = named(&code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase())?;
                (if is_vector(reg) { XMM } else { GPR }, Some(reg.start()))
            }
        };
        let is_free = fixed.is_none_or(|unit| self.machine.allocatable.contains(unit));
        let fits = ty != Type::F80 && self.module.store_size(ty) <= if class == XMM { 16 } else { 8 };
        let exists = class == GPR || self.subtarget.has_vectors();
        (is_free && fits && exists).then_some(AsmRegister { class, fixed })
    }

    fn asm_input_in_memory(&mut self, value: Value) -> Option<Reg> {
        store_in_frame(self, value)
    }

    fn asm_clobber(&self, name: &str) -> Option<Reg> {
        named(&name.to_ascii_lowercase())
    }

    fn is_asm_immediate(&self, code: &str, value: i64) -> bool {
        match code {
            "I" => (0..32).contains(&value),
            "J" => (0..64).contains(&value),
            "K" => i8::try_from(value).is_ok(),
            "L" => matches!(value, 0xff | 0xffff | 0xffff_ffff),
            "M" => (0..4).contains(&value),
            "N" => u8::try_from(value).is_ok(),
            "e" => i32::try_from(value).is_ok(),
            "Z" => u32::try_from(value).is_ok(),
            _ => false,
        }
    }
}

impl X86Selector<'_> {
    /// The instruction's last operand holds the size of each of the others, two bits apiece.
    pub(super) fn select_sized_assembly(&mut self, call: Value) -> Result<()> {
        let (body, module) = (self.body, self.module);
        let asm = body.as_inline_asm(body.operand(call, 0)).expect("inline assembly");
        if asm.intel_dialect {
            return Err(body.error(call, "inline assembly in Intel syntax is not supported"));
        }
        self.select_inline_asm(call)?;
        // Only a function that calls keeps its stack aligned and has no red zone.
        self.machine.frame.has_calls |= asm.align_stack;
        let whole = [body.ty(call)];
        let mut results =
            module.types.as_struct(whole[0]).map_or(&whole[..], |each| &each.fields).iter().copied();
        let mut arguments = body.arguments(call).map(|each| body.ty(each));
        let entries = asm.constraints.split(',').filter(|each| !each.is_empty() && !each.starts_with('~'));
        let types = entries.filter_map(|each| {
            if each.starts_with('=') && !each.contains('*') { results.next() } else { arguments.next() }
        });
        let sizes =
            types.zip(0..32).map(|(ty, index)| (Size::of_bytes(module.store_size(ty)) as i64) << (2 * index));
        let sizes = Operand::Imm(sizes.fold(0, |all, each| all | each));
        self.emitted()
            .iter_mut()
            .filter(|inst| inst.is(Opcode::INLINE_ASM))
            .for_each(|inst| inst.operands.push(sizes));
        Ok(())
    }
}
