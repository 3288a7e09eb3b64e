//! What the CPU targets select alike: calls of every kind, the stack, and the way to a symbol.

mod hooks;
mod named_registers;
mod probes;
mod stack;
mod symbols;

use xllc_backend::frame::StackRules;
use xllc_backend::machine::{Class, MachineFunction, Reg, Unit};
use xllc_ir::{Op, Result, Value};

pub use hooks::PROFILING_HOOKS;
pub(crate) use hooks::start_of_exit;
pub use probes::split_allocas;
pub use stack::store_in_frame;
pub use symbols::{CallRoute, SymbolRoute};

use crate::call::{CallLowering, note_argument_alignments};
use crate::exceptions::{lower_invoke, lower_landing_pad};
use crate::inline_asm::AsmSelector;

pub trait CpuSelector<'a>: CallLowering<'a> + AsmSelector<'a> {
    const STACK: StackRules;

    /// Where the unwinder leaves the exception and the selector.
    const EXCEPTION_REGISTERS: [(Class, Unit); 2];

    /// A copy of a register that is not allocatable, such as the stack pointer.
    fn read_reserved(&mut self, reg: Reg) -> Reg;

    fn set_stack_pointer(&mut self, reg: Reg);

    /// `reg` plus so many times the size of the outgoing arguments, which only the frame knows.
    fn past_outgoing(&mut self, reg: Reg, areas: i64) -> Reg;

    /// `top - count * size`
    fn subtract_elements(&mut self, top: Reg, count: Reg, size: u64) -> Reg;

    fn align_down(&mut self, reg: Reg, align: u64) -> Reg;

    fn thread_pointer(&mut self) -> Reg;

    /// `llvm.va_start`
    fn start_variadic(&mut self, list: Value);

    fn variadic_list_bytes(&self) -> u64;

    /// An intrinsic that is not about the stack.
    fn select_intrinsic(&mut self, call: Value) -> Result<Option<Reg>>;

    fn select_assembly(&mut self, call: Value) -> Result<()> {
        self.select_inline_asm(call)
    }

    /// What the vectors that a call passes on the stack need, if that may be more than the ABI's alignment.
    fn stack_argument_align(&self, _call: Value) -> Option<u64> {
        None
    }

    /// Runs `lower` under the convention of a call or an `invoke`.
    fn as_caller(&mut self, call: Value, lower: fn(&mut Self, Value) -> Result<()>) -> Result<()> {
        lower(self, call)
    }

    /// Selects the function, whose allocatable registers are set but for those that its frame takes.
    fn run_with_frame(mut self) -> Result<MachineFunction> {
        let (context, body) = (self.context, self.body);
        Self::STACK.start(context, &mut self.machine)?;
        // An alloca must keep the alignment that a call needs, though that may be selected later.
        if self.machine.frame.has_dynamic_allocas {
            let all = body.blocks().flat_map(|block| body.instructions(block));
            for call in all.filter(|&each| body.op(each).is_call()) {
                let least = self.stack_argument_align(call);
                note_argument_alignments(&mut self, call, Self::STACK.align, least);
            }
        }
        let mut function = self.run()?;
        Self::STACK.reserve_registers(context, &mut function)?;
        Ok(function)
    }

    /// Selects a call, an `invoke`, a landing pad or an alloca without a slot.
    fn select_call_or_stack(&mut self, value: Value) -> Result<Option<Reg>> {
        let body = self.body;
        match body.op(value) {
            Op::Alloca => return Ok(Some(stack::grow(self, value))),
            Op::LandingPad => lower_landing_pad(self, value, Self::EXCEPTION_REGISTERS)?,
            Op::Call if let Some(intrinsic) = body.intrinsic(self.module, value) => {
                return stack::select_intrinsic(self, value, intrinsic);
            }
            Op::Call if body.as_inline_asm(body.operand(value, 0)).is_some() => {
                self.select_assembly(value)?
            }
            op => {
                let least = self.stack_argument_align(value);
                note_argument_alignments(self, value, Self::STACK.align, least);
                self.as_caller(value, if op == Op::Invoke { lower_invoke } else { Self::lower_call })?;
            }
        }
        Ok(None)
    }
}
