//! The addresses of symbols: absolute, position-independent and thread-local.

use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_backend::operands;
use xllc_ir::ThreadLocalModel;
use xllc_isel::cpu::{CpuSelector, SymbolRoute};

use super::ArmSelector;
use crate::instructions::{Arm, Relocation};
use crate::registers::CALL_CLOBBERS;

impl ArmSelector<'_> {
    fn relocated(&mut self, symbol: Symbol, offset: i64, relocation: Relocation) -> Reg {
        let arm = if relocation == Relocation::Absolute { Arm::Constant } else { Arm::SymbolAddress };
        self.emit(arm, &[Operand::Symbol { symbol, offset: offset as i32, relocation: relocation as u8 }])
    }

    fn thread_local_address(&mut self, symbol: Symbol, model: ThreadLocalModel) -> Reg {
        let relocation = match model {
            ThreadLocalModel::LocalExec => Relocation::LocalExec,
            ThreadLocalModel::InitialExec => Relocation::InitialExec,
            _ => {
                let argument = self.relocated(symbol, 0, Relocation::GeneralDynamic);
                return self.call_helper("__tls_get_addr", &[argument], &CALL_CLOBBERS);
            }
        };
        let (thread, distance) = (self.thread_pointer(), self.relocated(symbol, 0, relocation));
        self.emit(Arm::Add, &operands![thread, distance])
    }

    pub fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Reg {
        let start = match self.route_to(symbol) {
            SymbolRoute::ThreadLocal(model) => self.thread_local_address(symbol, model),
            // The relocations of `movw` and `movt` hold 16 bits of addend.
            _ if !self.is_position_independent() => match i16::try_from(offset) {
                Ok(_) => return self.relocated(symbol, offset, Relocation::Absolute),
                Err(_) => self.relocated(symbol, 0, Relocation::Absolute),
            },
            SymbolRoute::Near(near) => return self.relocated(near, offset, Relocation::Relative),
            SymbolRoute::Far => self.relocated(symbol, 0, Relocation::Got),
        };
        if offset == 0 {
            return start;
        }
        let sum = self.with_word(Arm::Add, start, offset as u32);
        self.put(sum)
    }
}
