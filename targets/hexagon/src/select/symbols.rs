//! The addresses of symbols: absolute, position-independent and thread-local.

use xllc_backend::machine::{Inst, Operand, Reg, Symbol};
use xllc_backend::operands;
use xllc_ir::{ThreadLocalModel, Value};
use xllc_isel::cpu::{CallRoute, CpuSelector, SymbolRoute};

use super::HexagonSelector;
use crate::abi::call_through;
use crate::instructions::{Hex, Modifiers, Relocation};
use crate::processors::LONG_CALLS;

fn relocated(symbol: Symbol, offset: i64, relocation: Relocation) -> Operand {
    Operand::Symbol { symbol, offset: offset as i32, relocation: relocation as u8 }
}

impl HexagonSelector<'_> {
    /// A call of a symbol, or a jump to it, short of its arguments.
    pub fn call_of(&mut self, symbol: Symbol, is_tail: bool) -> Inst {
        let callee = match self.route_to_callee(symbol) {
            CallRoute::Near(near) => relocated(near, 0, Relocation::Absolute),
            _ if !self.is_position_independent() => relocated(symbol, 0, Relocation::Absolute),
            // The linker sends an extended call through the PLT unasked.
            CallRoute::Plt if self.subtarget.has(LONG_CALLS) => relocated(symbol, 0, Relocation::Absolute),
            CallRoute::Plt => relocated(symbol, 0, Relocation::Plt),
            CallRoute::Got => return call_through(self.symbol_address(symbol, 0), is_tail),
        };
        self.direct_call(callee, is_tail)
    }

    fn direct_call(&self, callee: Operand, is_tail: bool) -> Inst {
        let modifiers = if self.subtarget.has(LONG_CALLS) { Modifiers::FAR } else { 0 };
        Inst { modifiers, ..Inst::new(if is_tail { Hex::TailCall } else { Hex::Call }, &[callee]) }
    }

    /// A constant address plus `more`, as an operand that an extender can hold.
    pub(super) fn absolute(&mut self, value: Value, more: i64) -> Option<Operand> {
        if !self.body.is_constant(value) {
            return None;
        }
        if let Some(address) = self.imm(value) {
            return Some(i64::from((address + more) as u32).into());
        }
        let (symbol, offset) = self.symbol_of(value)?;
        let is_absolute =
            !self.is_position_independent() && !matches!(self.route_to(symbol), SymbolRoute::ThreadLocal(_));
        is_absolute.then(|| relocated(symbol, offset.wrapping_add(more), Relocation::Absolute))
    }

    fn global_offset_table(&mut self) -> Reg {
        let table = self.machine.external("_GLOBAL_OFFSET_TABLE_");
        self.emit(Hex::AddPc, &[relocated(table, 0, Relocation::PcRelative)])
    }

    fn load_from_table(&mut self, symbol: Symbol, relocation: Relocation) -> Reg {
        let table = self.global_offset_table();
        let entry = self.emit(Hex::LoadW, &operands![table, relocated(symbol, 0, relocation)]);
        self.touches_constant(4);
        entry
    }

    fn thread_local_address(&mut self, symbol: Symbol, model: ThreadLocalModel) -> Reg {
        match model {
            ThreadLocalModel::LocalExec => {
                let thread = self.thread_pointer();
                self.emit(Hex::AddImm, &operands![thread, relocated(symbol, 0, Relocation::TpRelative)])
            }
            ThreadLocalModel::InitialExec => {
                let distance = if self.is_position_independent() {
                    self.load_from_table(symbol, Relocation::InitialExecGot)
                } else {
                    self.emit(Hex::LoadWAbsolute, &[relocated(symbol, 0, Relocation::InitialExec)])
                };
                let thread = self.thread_pointer();
                self.emit(Hex::Add, &operands![thread, distance])
            }
            _ => {
                let table = self.global_offset_table();
                let entry =
                    self.emit(Hex::AddImm, &operands![table, relocated(symbol, 0, Relocation::DynamicGot)]);
                let call = self.direct_call(relocated(symbol, 0, Relocation::DynamicPlt), false);
                self.call_with_words(call, &[entry])
            }
        }
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Reg {
        let base = match self.route_to(symbol) {
            SymbolRoute::ThreadLocal(model) => self.thread_local_address(symbol, model),
            _ if !self.is_position_independent() => {
                return self.emit(Hex::MoveImm, &[relocated(symbol, offset, Relocation::Absolute)]);
            }
            SymbolRoute::Near(near) => {
                return self.emit(Hex::AddPc, &[relocated(near, offset, Relocation::PcRelative)]);
            }
            SymbolRoute::Far => self.load_from_table(symbol, Relocation::Got),
        };
        if offset == 0 { base } else { self.emit(Hex::AddImm, &operands![base, i64::from(offset as i32)]) }
    }
}
