//! The addresses of symbols. They count from the instruction in every relocation model, as in the small code model.

use xllc_backend::machine::{Constraint, Operand, Reg, Symbol};
use xllc_ir::ThreadLocalModel;
use xllc_isel::cpu::{CallRoute, CpuSelector, SymbolRoute};

use super::X86Selector;
use crate::instructions::{Address, Form, Relocation, Size, X};
use crate::registers::{CALL_CLOBBERS, GPR, RAX};

fn relocated(symbol: Symbol, relocation: Relocation) -> Operand {
    Operand::Symbol { symbol, offset: 0, relocation: relocation as u8 }
}

impl X86Selector<'_> {
    /// A call of a symbol, or a jump to it.
    pub fn call_of(&self, symbol: Symbol, is_tail: bool) -> Form {
        let (direct, indirect) =
            if is_tail { (X::TailCall, X::TailCallIndirect) } else { (X::Call, X::CallIndirect) };
        match self.route_to_callee(symbol) {
            CallRoute::Near(near) => direct.imm(relocated(near, Relocation::Plain)),
            CallRoute::Plt => direct.imm(relocated(symbol, Relocation::Plt)),
            CallRoute::Got => indirect.on(Address::of_symbol(relocated(symbol, Relocation::Got)).constant()),
        }
    }

    /// A symbol plus an offset as a displacement, if one reaches it.
    pub(super) fn near_symbol(&self, symbol: Symbol, offset: i64) -> Option<Operand> {
        let SymbolRoute::Near(near) = self.route_to(symbol) else { return None };
        (offset.unsigned_abs() < 1 << 24).then(|| Operand::symbol(near, offset as i32))
    }

    fn lea(&mut self, address: Address) -> Reg {
        self.put(X::Lea.sized(Size::Quad).on(address))
    }

    fn call_for_thread_local(&mut self, symbol: Symbol) -> Reg {
        let result = self.machine.new_reg(GPR);
        let helper = self.machine.external("__tls_get_addr");
        let is_eager = self.route_to_callee(helper) == CallRoute::Got;
        self.put_void(X::ThreadAddress.imm(relocated(symbol, Relocation::GeneralDynamic)));
        self.last().operands.extend([
            Operand::Def(result, Constraint::Fixed(RAX)),
            Operand::Clobbers(&CALL_CLOBBERS),
            relocated(helper, if is_eager { Relocation::Got } else { Relocation::Plt }),
        ]);
        self.machine.frame.has_calls = true;
        result
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Reg {
        if let Some(near) = self.near_symbol(symbol, offset) {
            return self.lea(Address::of_symbol(near).constant());
        }
        let entry = |relocation| {
            X::Move.sized(Size::Quad).on(Address::of_symbol(relocated(symbol, relocation)).constant())
        };
        let start = match self.route_to(symbol) {
            SymbolRoute::Near(_) => self.symbol_address(symbol, 0),
            SymbolRoute::Far => self.put(entry(Relocation::Got)),
            SymbolRoute::ThreadLocal(ThreadLocalModel::LocalExec) => {
                let thread = self.thread_pointer();
                self.lea(Address {
                    displacement: relocated(symbol, Relocation::LocalExec),
                    ..Address::based(thread, 0)
                })
            }
            SymbolRoute::ThreadLocal(ThreadLocalModel::InitialExec) => {
                let (distance, thread) = (self.put(entry(Relocation::InitialExec)), self.thread_pointer());
                self.lea(Address::based(thread, 0).indexed(distance, 0))
            }
            SymbolRoute::ThreadLocal(_) => self.call_for_thread_local(symbol),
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
