//! The instructions for dynamic allocas and the intrinsics of the stack.

use xllc_backend::frame::StackRules;
use xllc_backend::machine::{Class, Operand, Reg, Unit};
use xllc_ir::{Result, Value};
use xllc_isel::cpu::CpuSelector;
use xllc_isel::inline_asm::AsmSelector;

use super::X86Selector;
use crate::conventions::{Convention, Family};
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
        if self.convention.family == Family::Windows { 8 } else { 24 }
    }

    fn select_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        self.select_own_intrinsic(call)
    }

    fn select_assembly(&mut self, call: Value) -> Result<()> {
        // Only a function that calls keeps its stack aligned and has no red zone.
        self.machine.frame.has_calls |=
            self.body.as_inline_asm(self.body.operand(call, 0)).is_some_and(|asm| asm.align_stack);
        self.select_inline_asm(call)
    }

    fn stack_argument_align(&self, call: Value) -> Option<u64> {
        self.stacks_long_vectors(call).then_some(32)
    }

    fn as_caller(&mut self, call: Value, lower: fn(&mut Self, Value) -> Result<()>) -> Result<()> {
        let info = self.body.call(call);
        let own = std::mem::replace(
            &mut self.convention,
            Convention::for_arguments(info.convention, info.fixed_arguments.is_some()),
        );
        let outcome = lower(self, call);
        self.convention = own;
        outcome
    }
}
