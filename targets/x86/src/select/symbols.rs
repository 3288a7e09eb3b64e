//! The addresses of symbols. They count from the instruction in every relocation model, as in the small code model.

use xllc_backend::emit::{is_preemptible, thread_local_model};
use xllc_backend::machine::{Constraint, Operand, Reg, Symbol};
use xllc_ir::{Linkage, ThreadLocalModel};

use super::X86Selector;
use crate::instructions::{Address, Modifiers, Relocation, Size, X};
use crate::registers::{CALL_CLOBBERS, GPR, RAX};

fn relocated(symbol: Symbol, relocation: Relocation) -> Operand {
    Operand::Symbol { symbol, offset: 0, relocation: relocation as u8 }
}

impl X86Selector<'_> {
    /// Whether the symbol may lie in another object, or nowhere.
    fn is_far(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Global(id) => {
                is_preemptible(self.module, id) || self.module.globals[id].linkage == Linkage::ExternWeak
            }
            _ => matches!(symbol, Symbol::External(_)),
        }
    }

    fn thread_local_model(&self, symbol: Symbol) -> Option<ThreadLocalModel> {
        let Symbol::Global(id) = symbol else { return None };
        thread_local_model(self.context.shared, id)
    }

    pub fn direct_callee(&self, symbol: Symbol) -> Operand {
        relocated(symbol, if self.is_far(symbol) { Relocation::Plt } else { Relocation::Plain })
    }

    /// A symbol plus an offset as a displacement, if one reaches it.
    pub(super) fn near_symbol(&self, symbol: Symbol, offset: i64) -> Option<Operand> {
        let is_near = offset.unsigned_abs() < 1 << 24
            && !self.is_far(symbol)
            && self.thread_local_model(symbol).is_none();
        is_near.then(|| Operand::symbol(symbol, offset as i32))
    }

    pub(super) fn thread_pointer(&mut self) -> Reg {
        let start = Address { modifiers: Modifiers::FS, ..Address::based(Operand::Undef, 0) };
        self.put(X::Move.sized(Size::Quad).on(start.constant()))
    }

    fn lea(&mut self, address: Address) -> Reg {
        self.put(X::Lea.sized(Size::Quad).on(address))
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Reg {
        if let Some(near) = self.near_symbol(symbol, offset) {
            return self.lea(Address::of_symbol(near).constant());
        }
        let entry = |relocation| {
            X::Move.sized(Size::Quad).on(Address::of_symbol(relocated(symbol, relocation)).constant())
        };
        let start = match self.thread_local_model(symbol) {
            None if self.is_far(symbol) => self.put(entry(Relocation::Got)),
            None => self.symbol_address(symbol, 0),
            Some(ThreadLocalModel::LocalExec) => {
                let thread = self.thread_pointer();
                self.lea(Address {
                    displacement: relocated(symbol, Relocation::LocalExec),
                    ..Address::based(thread, 0)
                })
            }
            Some(ThreadLocalModel::InitialExec) => {
                let (distance, thread) = (self.put(entry(Relocation::InitialExec)), self.thread_pointer());
                self.lea(Address::based(thread, 0).indexed(distance, 0))
            }
            Some(_) => {
                let result = self.machine.new_reg(GPR);
                self.put_void(X::ThreadAddress.imm(relocated(symbol, Relocation::GeneralDynamic)));
                self.last().operands.extend([
                    Operand::Def(result, Constraint::Fixed(RAX)),
                    Operand::Clobbers(&CALL_CLOBBERS),
                ]);
                self.machine.frame.has_calls = true;
                result
            }
        };
        match offset {
            0 => start,
            _ if i32::try_from(offset).is_ok() => self.lea(Address::based(start, offset)),
            _ => {
                let distance = self.integer(offset);
                self.lea(Address::based(start, 0).indexed(distance, 0))
            }
        }
    }
}
