//! Hexagon's part of inline assembly: its constraints and register names.

use xllc_backend::machine::{Opcode, Operand, Reg};
use xllc_backend::relax::assembly_bound;
use xllc_ir::{Result, Type, Value};
use xllc_isel::cpu::store_in_frame;
use xllc_isel::inline_asm::{AsmRegister, AsmSelector};

use super::HexagonSelector;
use crate::registers::{PAIR, PREDICATE, WORD, is_predicate, register_named};

impl<'a> AsmSelector<'a> for HexagonSelector<'a> {
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister> {
        let size = Some(self.module.store_size(ty)).filter(|&size| size <= 8)?;
        let class = if size > 4 { PAIR } else { WORD };
        if code == "r" {
            return Some(AsmRegister { class, fixed: None });
        }
        let reg = register_named(&code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase())?;
        let class = if is_predicate(reg) { PREDICATE } else { class };
        self.machine
            .isa
            .class(class)
            .starts
            .contains(reg.start())
            .then_some(AsmRegister { class, fixed: Some(reg.start()) })
    }

    fn asm_input_in_memory(&mut self, value: Value) -> Option<Reg> {
        store_in_frame(self, value)
    }

    fn asm_clobber(&self, name: &str) -> Option<Reg> {
        register_named(&name.to_ascii_lowercase())
    }
}

impl HexagonSelector<'_> {
    /// The instruction's last operand is the most bytes that its text can make, for branch relaxation.
    pub(super) fn select_bounded_assembly(&mut self, call: Value) -> Result<()> {
        self.select_inline_asm(call)?;
        // An instruction may have an extender.
        let bytes = assembly_bound(self.body, call, 8);
        self.emitted()
            .iter_mut()
            .filter(|inst| inst.is(Opcode::INLINE_ASM))
            .for_each(|inst| inst.operands.push(Operand::Imm(bytes)));
        Ok(())
    }
}
