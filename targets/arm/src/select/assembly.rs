//! ARM's part of inline assembly: its constraints and register names.

use xllc_backend::lowering::Part;
use xllc_backend::machine::{Class, Reg};
use xllc_ir::{Type, Value};
use xllc_isel::cpu::store_in_frame;
use xllc_isel::inline_asm::{AsmRegister, AsmSelector, Unmanaged};
use xllc_isel::select::{Regs, Selector};

use super::ArmSelector;
use crate::instructions::{Arm, Condition};
use crate::processors::NEON;
use crate::registers::{
    DOUBLE, HIGH_WORD, LOW_DOUBLE, LOW_QUAD, LOW_WORD, LOWEST_DOUBLE, LOWEST_QUAD, LOWEST_SINGLE, PAIR, QUAD,
    SINGLE, WORD, is_vfp, named,
};

fn flag_output(code: &str) -> Option<Condition> {
    Condition::named(code.strip_prefix("{@cc")?.strip_suffix('}')?).filter(|&each| each != Condition::ALWAYS)
}

impl<'a> AsmSelector<'a> for ArmSelector<'a> {
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister> {
        let (in_core, [in_vfp, low, lowest]) = match self.module.store_size(ty) {
            ..=4 => (Some(WORD), [Some(SINGLE), Some(SINGLE), Some(LOWEST_SINGLE)]),
            5..=8 => (Some(PAIR), [Some(DOUBLE), Some(LOW_DOUBLE), Some(LOWEST_DOUBLE)]),
            16 if self.subtarget.has(NEON) => (None, [Some(QUAD), Some(LOW_QUAD), Some(LOWEST_QUAD)]),
            _ => return None,
        };
        let any = |class: Option<Class>| Some(AsmRegister { class: class?, fixed: None });
        match code {
            "l" if self.set.is_thumb() && in_core == Some(WORD) => any(Some(LOW_WORD)),
            "h" if self.set.is_thumb() && in_core == Some(WORD) => any(Some(HIGH_WORD)),
            "r" | "l" => any(in_core),
            "w" => any(in_vfp),
            "t" => any(low),
            "x" => any(lowest),
            _ => {
                let reg = named(&code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase())?;
                let class = if is_vfp(reg) { in_vfp } else { in_core }?;
                let info = self.machine.isa.class(class);
                let fits = info.starts.contains(reg.start())
                    && (!is_vfp(reg) || reg.width() == info.width)
                    && self.machine.allocatable.contains_all(Reg::physical(reg.start(), info.width).units());
                fits.then_some(AsmRegister { class, fixed: Some(reg.start()) })
            }
        }
    }

    fn asm_input_in_memory(&mut self, value: Value) -> Option<Reg> {
        store_in_frame(self, value)
    }

    fn asm_clobber(&self, name: &str) -> Option<Reg> {
        named(&name.to_ascii_lowercase())
    }

    fn is_asm_unmanaged(&self, code: &str) -> bool {
        flag_output(code).is_some()
    }

    fn after_asm(&mut self, operands: &mut [Unmanaged], _clobbers: &[&str]) -> Option<()> {
        for operand in operands {
            let condition =
                flag_output(operand.code).filter(|_| operand.input.is_none() && operand.ty.is_int())?;
            let zero = self.word(0);
            operand.result = Some(self.put_if(condition, Arm::Mov.on(&[1.into()]), zero));
        }
        Some(())
    }

    fn is_asm_immediate(&self, code: &str, value: i64) -> bool {
        let (word, is_immediate) = (value as u32, |word: u32| self.set.is_immediate(word));
        match code {
            _ if i32::try_from(value).is_err() => false,
            "I" => is_immediate(word),
            "J" => value.abs() < 4096,
            "K" => is_immediate(!word),
            "L" => is_immediate(word.wrapping_neg()),
            "M" => word <= 32 || word.is_power_of_two(),
            "j" => word <= 0xffff,
            _ => false,
        }
    }

    /// Two words reach a `d` register through a pair, since the upper `d` registers have no halves.
    fn asm_input(&mut self, _whole: Type, parts: &[Value], class: Class) -> Option<Reg> {
        let regs: Regs = parts.iter().map(|&part| self.reg(part)).collect();
        let reg = match regs[..] {
            [only] => only,
            [low, high] if low.width() == 1 && high.width() == 1 => {
                let words = [low, high].map(|each| self.in_class(each, WORD));
                self.collect(PAIR, &words)
            }
            _ => return None,
        };
        let reg = (reg.width() == self.machine.isa.class(class).width).then(|| self.in_class(reg, class))?;
        Some(self.confined(reg, class))
    }

    fn asm_output(&mut self, reg: Reg, parts: &[Part]) -> Option<Regs> {
        match (parts, reg.width()) {
            ([_], _) => Some(Regs::from_elem(reg, 1)),
            ([_, _], 2) => {
                let pair = self.in_class(reg, PAIR);
                Some(self.split(pair, WORD))
            }
            _ => None,
        }
    }
}
