//! Hexagon's part of inline assembly: its constraints and register names.

use xllc_backend::machine::{Opcode, Operand, Reg};
use xllc_backend::relax::assembly_bound;
use xllc_backend::vectors::Shape;
use xllc_ir::{Result, Type, Value};
use xllc_isel::cpu::store_in_frame;
use xllc_isel::inline_asm::{AsmRegister, AsmSelector};

use super::HexagonSelector;
use crate::hvx;
use crate::registers::{
    MASK, PAIR, PREDICATE, VECTOR, VECTOR_BYTES, VECTOR_PAIR, WORD, is_mask, is_predicate, register_named,
};

impl<'a> AsmSelector<'a> for HexagonSelector<'a> {
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister> {
        let is_held = ty.is_vector() && Shape::of(&self.subtarget, self.module, ty).is_in_registers();
        let (class, letter) = match self.module.store_size(ty) {
            _ if is_held && hvx::is_mask(ty) => (MASK, "v"),
            size if is_held => (if size > VECTOR_BYTES.into() { VECTOR_PAIR } else { VECTOR }, "v"),
            ..=4 => (WORD, "r"),
            5..=8 => (PAIR, "r"),
            _ => return None,
        };
        // C has no type for a mask, so an operand may be the vector that stands for one.
        if code == "q" && (class == MASK || class == VECTOR) {
            return Some(AsmRegister { class: MASK, fixed: None });
        } else if code == letter {
            return Some(AsmRegister { class: if class == MASK { VECTOR } else { class }, fixed: None });
        }
        let reg = register_named(&code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase())?;
        let class = match class {
            _ if is_predicate(reg) => PREDICATE,
            VECTOR if is_mask(reg) => MASK,
            _ => class,
        };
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
