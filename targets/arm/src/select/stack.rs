//! The instructions for dynamic allocas and the intrinsics of the stack.

use xllc_backend::frame::StackRules;
use xllc_backend::machine::{Class, Reg, Unit};
use xllc_backend::operands;
use xllc_ir::{Result, Value};
use xllc_isel::cpu::CpuSelector;

use super::ArmSelector;
use crate::instructions::{Arm, ArmInst, Shift, ShiftKind};
use crate::registers::{SP, THREAD_POINTER_CLOBBERS, WORD};
use crate::subtarget::ThreadPointer;

impl<'a> CpuSelector<'a> for ArmSelector<'a> {
    const STACK: StackRules = crate::frame::STACK;
    const EXCEPTION_REGISTERS: [(Class, Unit); 2] = [(WORD, 0), (WORD, 1)];

    fn read_reserved(&mut self, reg: Reg) -> Reg {
        self.emit(Arm::Mov, &[reg.into()])
    }

    fn set_stack_pointer(&mut self, reg: Reg) {
        self.push(Arm::SetStackPointer.on(&[reg.into()]).to(SP));
    }

    fn past_outgoing(&mut self, reg: Reg, areas: i64) -> Reg {
        self.emit(Arm::AddOutgoing, &operands![reg, areas])
    }

    fn subtract_elements(&mut self, top: Reg, count: Reg, size: u64) -> Reg {
        let size = size as u32;
        let difference = if size.is_power_of_two() {
            Arm::Sub.on(&operands![top, count]).shifted(Shift::by(ShiftKind::Left, size.ilog2()))
        } else {
            Arm::Mls.on(&operands![count, self.word(size), top])
        };
        self.put(difference)
    }

    fn align_down(&mut self, reg: Reg, align: u64) -> Reg {
        let masked = self.with_word(Arm::And, reg, (align as u32).wrapping_neg());
        self.put(masked)
    }

    fn thread_pointer(&mut self) -> Reg {
        match self.subtarget.thread_pointer() {
            ThreadPointer::Register(which) => self.emit(Arm::ReadThreadPointer, &[i64::from(which).into()]),
            ThreadPointer::Helper => self.call_helper("__aeabi_read_tp", &[], &THREAD_POINTER_CLOBBERS),
        }
    }

    fn start_variadic(&mut self, list: Value) {
        self.fill_variadic_list(list);
    }

    fn variadic_list_bytes(&self) -> u64 {
        4
    }

    fn select_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        self.select_own_intrinsic(call)
    }

    fn as_caller(&mut self, call: Value, lower: fn(&mut Self, Value) -> Result<()>) -> Result<()> {
        self.under_convention_of(call, lower)
    }
}
