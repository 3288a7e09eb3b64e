//! The instructions for dynamic allocas and the intrinsics of the stack.

use xllc_backend::frame::StackRules;
use xllc_backend::machine::{Class, Operand, Reg, Unit};
use xllc_ir::{Result, Value};
use xllc_isel::cpu::CpuSelector;

use super::X86Selector;
use crate::instructions::{Address, Modifiers, Size, X};
use crate::registers::{GPR, RAX, RDX, SP};

impl<'a> CpuSelector<'a> for X86Selector<'a> {
    const STACK: StackRules = crate::frame::STACK;
    const EXCEPTION_REGISTERS: [(Class, Unit); 2] = [(GPR, RAX), (GPR, RDX)];

    fn read_reserved(&mut self, reg: Reg) -> Reg {
        self.put(X::Move.sized(Size::Quad).on(reg))
    }

    fn set_stack_pointer(&mut self, reg: Reg) {
        self.put_void(X::Move.sized(Size::Quad).to(SP).on(reg));
    }

    fn past_outgoing(&mut self, reg: Reg, areas: i64) -> Reg {
        self.put(X::Lea.sized(Size::Quad).modified(Modifiers::OUTGOING).on(Address::based(reg, areas)))
    }

    fn subtract_elements(&mut self, top: Reg, count: Reg, size: u64) -> Reg {
        let mut bytes = count;
        if size != 1 {
            let size = self.integer(size as i64);
            bytes = self.put(X::Multiply.sized(Size::Quad).with(size).on(count));
        }
        self.put(X::Sub.sized(Size::Quad).with(top).on(bytes))
    }

    fn align_down(&mut self, reg: Reg, align: u64) -> Reg {
        self.put(X::AndImm.sized(Size::Quad).imm(-(align as i64)).on(reg))
    }

    fn thread_pointer(&mut self) -> Reg {
        let start = Address { modifiers: Modifiers::FS, ..Address::based(Operand::Undef, 0) };
        self.put(X::Move.sized(Size::Quad).on(start.constant()))
    }

    fn start_variadic(&mut self, list: Value) {
        self.fill_variadic_list(list);
    }

    fn variadic_list_bytes(&self) -> u64 {
        24
    }

    fn select_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        self.select_own_intrinsic(call)
    }

    fn select_assembly(&mut self, call: Value) -> Result<()> {
        self.select_sized_assembly(call)
    }
}
