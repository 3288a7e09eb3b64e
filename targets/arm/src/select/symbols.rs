//! The addresses of symbols: absolute, position-independent and thread-local.

use xllc_backend::emit::{is_preemptible, thread_local_model};
use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_backend::operands;
use xllc_ir::{Linkage, ThreadLocalModel};

use super::ArmSelector;
use crate::instructions::{Arm, Relocation};
use crate::registers::{CALL_CLOBBERS, THREAD_POINTER_CLOBBERS};
use crate::subtarget::ThreadPointer;

impl ArmSelector<'_> {
    /// Whether the symbol may lie in another object, or nowhere.
    fn is_far(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Global(id) => {
                is_preemptible(self.module, id) || self.module.globals[id].linkage == Linkage::ExternWeak
            }
            _ => matches!(symbol, Symbol::External(_)),
        }
    }

    pub(super) fn thread_pointer(&mut self) -> Reg {
        match self.subtarget.thread_pointer() {
            ThreadPointer::Register(which) => self.emit(Arm::ReadThreadPointer, &[i64::from(which).into()]),
            ThreadPointer::Helper => self.call_helper("__aeabi_read_tp", &[], &THREAD_POINTER_CLOBBERS),
        }
    }

    fn relocated(&mut self, symbol: Symbol, offset: i64, relocation: Relocation) -> Reg {
        let arm = if relocation == Relocation::Absolute { Arm::Constant } else { Arm::SymbolAddress };
        self.emit(arm, &[Operand::Symbol { symbol, offset: offset as i32, relocation: relocation as u8 }])
    }

    pub fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Reg {
        let shared = self.context.shared;
        let model = if let Symbol::Global(id) = symbol { thread_local_model(shared, id) } else { None };
        let start = match model {
            // The relocations of `movw` and `movt` hold 16 bits of addend.
            None if !shared.options.position_independent => match i16::try_from(offset) {
                Ok(_) => return self.relocated(symbol, offset, Relocation::Absolute),
                Err(_) => self.relocated(symbol, 0, Relocation::Absolute),
            },
            None if !self.is_far(symbol) => return self.relocated(symbol, offset, Relocation::Relative),
            None => self.relocated(symbol, 0, Relocation::Got),
            Some(model @ (ThreadLocalModel::LocalExec | ThreadLocalModel::InitialExec)) => {
                let relocation = if model == ThreadLocalModel::LocalExec {
                    Relocation::LocalExec
                } else {
                    Relocation::InitialExec
                };
                let (thread, distance) = (self.thread_pointer(), self.relocated(symbol, 0, relocation));
                self.emit(Arm::Add, &operands![thread, distance])
            }
            Some(_) => {
                let argument = self.relocated(symbol, 0, Relocation::GeneralDynamic);
                self.call_helper("__tls_get_addr", &[argument], &CALL_CLOBBERS)
            }
        };
        if offset == 0 {
            return start;
        }
        let sum = self.with_word(Arm::Add, start, offset as u32);
        self.put(sum)
    }
}
