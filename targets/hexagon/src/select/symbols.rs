//! The addresses of symbols: absolute, position-independent and thread-local.

use xllc_backend::emit::is_preemptible;
use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_backend::operands;
use xllc_ir::{ThreadLocalModel, Value};

use super::HexagonSelector;
use crate::instructions::{Hex, Relocation};

fn relocated(symbol: Symbol, offset: i64, relocation: Relocation) -> Operand {
    Operand::Symbol { symbol, offset: offset as i32, relocation: relocation as u8 }
}

impl HexagonSelector<'_> {
    pub fn is_pic(&self) -> bool {
        self.context.shared.options.position_independent
    }

    pub fn is_preemptible(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Global(id) => is_preemptible(self.module, id),
            _ => matches!(symbol, Symbol::External(_)),
        }
    }

    fn thread_local_model(&self, symbol: Symbol) -> Option<ThreadLocalModel> {
        let Symbol::Global(id) = symbol else { return None };
        let global = &self.module.globals[id];
        Some(match global.thread_local? {
            ThreadLocalModel::LocalExec => ThreadLocalModel::LocalExec,
            _ if !self.is_pic() && (global.is_defined() || !self.is_preemptible(symbol)) => {
                ThreadLocalModel::LocalExec
            }
            model if self.is_pic() => model,
            _ => ThreadLocalModel::InitialExec,
        })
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
        let is_absolute = !self.is_pic() && self.thread_local_model(symbol).is_none();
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

    pub(super) fn symbol_address(&mut self, symbol: Symbol, offset: i64) -> Reg {
        let base = match self.thread_local_model(symbol) {
            None if !self.is_pic() => {
                return self.emit(Hex::MoveImm, &[relocated(symbol, offset, Relocation::Absolute)]);
            }
            None if !self.is_preemptible(symbol) => {
                return self.emit(Hex::AddPc, &[relocated(symbol, offset, Relocation::PcRelative)]);
            }
            None => self.load_from_table(symbol, Relocation::Got),
            Some(ThreadLocalModel::LocalExec) => {
                let thread = self.emit(Hex::ReadThreadPointer, &[]);
                self.emit(Hex::AddImm, &operands![thread, relocated(symbol, 0, Relocation::TpRelative)])
            }
            Some(ThreadLocalModel::InitialExec) => {
                let distance = if self.is_pic() {
                    self.load_from_table(symbol, Relocation::InitialExecGot)
                } else {
                    self.emit(Hex::LoadWAbsolute, &[relocated(symbol, 0, Relocation::InitialExec)])
                };
                let thread = self.emit(Hex::ReadThreadPointer, &[]);
                self.emit(Hex::Add, &operands![thread, distance])
            }
            Some(_) => {
                let table = self.global_offset_table();
                let entry =
                    self.emit(Hex::AddImm, &operands![table, relocated(symbol, 0, Relocation::DynamicGot)]);
                self.call_helper(relocated(symbol, 0, Relocation::DynamicPlt), &[entry])
            }
        };
        if offset == 0 { base } else { self.emit(Hex::AddImm, &operands![base, i64::from(offset as i32)]) }
    }
}
