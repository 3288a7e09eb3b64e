//! The instructions for dynamic allocas, and for the intrinsics that all CPUs have.

use xllc_backend::frame::StackRules;
use xllc_backend::machine::{Class, Reg, Unit};
use xllc_backend::operands;
use xllc_ir::{Result, Value};
use xllc_isel::cpu::CpuSelector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::registers::{SP, WORD};

impl<'a> CpuSelector<'a> for HexagonSelector<'a> {
    const STACK: StackRules = crate::frame::STACK;
    const EXCEPTION_REGISTERS: [(Class, Unit); 2] = [(WORD, 0), (WORD, 1)];

    fn read_reserved(&mut self, reg: Reg) -> Reg {
        self.emit(Hex::Move, &[reg.into()])
    }

    fn set_stack_pointer(&mut self, reg: Reg) {
        self.push(Hex::SetStackPointer.with(&[SP], &[reg.into()]));
    }

    fn past_outgoing(&mut self, reg: Reg, areas: i64) -> Reg {
        self.emit(Hex::AddOutgoing, &operands![reg, areas])
    }

    fn subtract_elements(&mut self, top: Reg, count: Reg, size: u64) -> Reg {
        let bytes =
            if size == 1 { count } else { self.emit(Hex::MulImm, &operands![count, i64::from(size as u32)]) };
        self.emit(Hex::Sub, &operands![top, bytes])
    }

    fn align_down(&mut self, reg: Reg, align: u64) -> Reg {
        self.emit(Hex::AndImm, &operands![reg, -(align as i64)])
    }

    fn thread_pointer(&mut self) -> Reg {
        self.emit(Hex::ReadThreadPointer, &[])
    }

    fn start_variadic(&mut self, list: Value) {
        self.fill_variadic_list(list);
    }

    fn variadic_list_bytes(&self) -> u64 {
        if self.subtarget.is_musl { 12 } else { 4 }
    }

    fn select_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        self.select_own_intrinsic(call)
    }

    fn select_assembly(&mut self, call: Value) -> Result<()> {
        self.select_bounded_assembly(call)
    }
}
