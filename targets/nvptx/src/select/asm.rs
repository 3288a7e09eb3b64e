//! The constraints of inline PTX. As in LLVM, a value is truncated or extended to the register that its letter names.

use xllc_backend::lowering::Part;
use xllc_backend::machine::{Class, Reg};
use xllc_ir::{Type, Value};
use xllc_isel::inline_asm::{AsmRegister, AsmSelector};
use xllc_isel::select::{Regs, Selector};

use super::PtxSelector;
use crate::instructions::{Keyword, PtxType, Row};
use crate::processors::REGISTERS_OF_128;
use crate::registers::{B16, B32, B64, B128, PREDICATE, class_bits, class_of_type};

impl PtxSelector<'_, '_> {
    fn fit(&mut self, reg: Reg, class: Class) -> Option<Reg> {
        let from = self.machine.class_of(reg);
        ((from == B128) == (class == B128))
            .then(|| self.resize(reg, class_bits(from), class_bits(class), false))
    }

    /// Joins neighbours, lowest first, into registers of twice the size. Bytes lie in the low halves of theirs.
    fn join_pairs(&mut self, regs: &[Reg], are_bytes: bool) -> Option<Regs> {
        let join = |pair: &[Reg]| {
            let ([low, high], class) = (pair.try_into().ok()?, self.machine.class_of(pair[0]));
            if !are_bytes {
                let is_joinable = class != PREDICATE && class != B128 && class == self.machine.class_of(high);
                return is_joinable.then(|| self.pack(Class(class.0 + 1), [low, high]));
            }
            let low = self.make(Row::And, PtxType::B16, B16, &[low.into(), 255.into()]);
            Some(self.make(
                Row::Mad,
                Keyword::Low | PtxType::U16,
                B16,
                &[high.into(), 256.into(), low.into()],
            ))
        };
        regs.chunks(2).map(join).collect()
    }
}

impl<'a> AsmSelector<'a> for PtxSelector<'a, '_> {
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister> {
        let class = match code {
            _ if ty.is_compound() => return None,
            "b" => PREDICATE,
            "c" | "h" => B16,
            "r" | "f" => B32,
            "l" | "d" | "N" => B64,
            "q" if self.plan.subtarget.has(REGISTERS_OF_128) => B128,
            _ => return None,
        };
        Some(AsmRegister { class, fixed: None })
    }

    fn asm_input(&mut self, whole: Type, parts: &[Value], class: Class) -> Option<Reg> {
        let mut regs: Regs = parts.iter().map(|&part| self.reg(part)).collect();
        let mut are_bytes = whole.element() == Type::I8;
        while regs.len() > 1 {
            regs = self.join_pairs(&regs, std::mem::take(&mut are_bytes))?;
        }
        self.fit(*regs.first()?, class)
    }

    fn asm_output(&mut self, reg: Reg, parts: &[Part]) -> Option<Regs> {
        let &[first, ..] = parts else { return None };
        if parts.len() == 1 {
            return Some(smallvec::smallvec![self.fit(reg, class_of_type(self.numeric(first.ty)))?]);
        }
        let bits = first.bits * parts.len() as u32;
        let is_regular = matches!(bits, 16 | 32 | 64 | 128)
            && first.bits >= 8
            && parts.iter().all(|part| part.bits == first.bits);
        let mut regs: Regs =
            smallvec::smallvec![self.fit(reg, class_of_type(Type::int(is_regular.then_some(bits)?)))?];
        while regs.len() < parts.len() {
            let halves = |&whole: &Reg| match self.machine.class_of(whole) {
                B16 => [whole, self.make(Row::Shr, PtxType::U16, B16, &[whole.into(), 8.into()])],
                _ => self.unpack(whole),
            };
            regs = regs.iter().flat_map(halves).collect();
        }
        Some(regs)
    }
}
