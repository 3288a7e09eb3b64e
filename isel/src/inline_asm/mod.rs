//! Inline assembly: its constraints as the operands of an [`Opcode::INLINE_ASM`], and its text with those filled in.
//!
//! The instruction has one operand for each constraint that is not a clobber, in order, so `$n` is operand `n`.
//! Defs of the clobbered registers follow. Bit `n` of its modifiers says that operand `n` is the address of memory.

mod constraints;
mod operands;
mod rewrite;
mod text;

use xllc_backend::lowering::Part;
use xllc_backend::machine::{Class, Operand, Reg, Unit};
use xllc_ir::{Result, Type, Value};

pub use constraints::operand_types;
pub(crate) use rewrite::simplify_constraints;
pub use rewrite::{GotoSyntax, Snippet, keep_symbol, lower_asm_gotos};
pub use text::{AsmOperand, write_inline_asm};

use crate::select::{Regs, Selector};

/// An operand in a place that the allocator does not manage, such as the flags or the x87 stack.
#[derive(Clone, Copy, Debug)]
pub struct Unmanaged<'t> {
    pub code: &'t str,
    pub ty: Type,
    /// `None` for an output. An input that is tied to one has its code.
    pub input: Option<Value>,
    pub is_tied: bool,
    /// What the text's reference to it prints.
    pub printed: Operand,
    /// Where an output ends up.
    pub result: Option<Reg>,
}

/// The register that a constraint asks for.
#[derive(Clone, Copy, Debug)]
pub struct AsmRegister {
    pub class: Class,
    /// Its first unit, if the constraint names it.
    pub fixed: Option<Unit>,
}

/// What a target adds to its selector to have inline assembly.
pub trait AsmSelector<'a>: Selector<'a> {
    /// The register for a value of `ty` that `code` stands for: a letter, or a name in braces such as `{r0}`.
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister>;

    /// The physical register of a clobber's name, which has no braces. Other names are ignored, as in LLVM.
    fn asm_clobber(&self, _name: &str) -> Option<Reg> {
        None
    }

    /// Whether `code` admits this constant. The shared `i`, `n` and `X` are not asked about.
    fn is_asm_immediate(&self, _code: &str, _value: i64) -> bool {
        false
    }

    /// What stands for the memory at a pointer.
    fn asm_memory(&mut self, pointer: Value) -> Operand {
        self.reg(pointer).into()
    }

    /// Whether operands with this code are left to the next two methods. `{@ccNAME}` is a flag output.
    fn is_asm_unmanaged(&self, _code: &str) -> bool {
        false
    }

    /// Puts the inputs among them in their places, and sets what each prints. `None` if they do not fit.
    fn before_asm(&mut self, _operands: &mut [Unmanaged]) -> Option<()> {
        Some(())
    }

    /// Runs right after the text, and sets the result of each output. `clobbers` are the names in `~{}`.
    fn after_asm(&mut self, _operands: &mut [Unmanaged], _clobbers: &[&str]) -> Option<()> {
        None
    }

    /// Stores an input that has the constraint `m`, and returns its address; `None` if it cannot.
    fn asm_input_in_memory(&mut self, _value: Value) -> Option<Reg> {
        None
    }

    /// Puts the legal parts of an input into one register; `None` if they do not fit.
    fn asm_input(&mut self, _whole: Type, parts: &[Value], class: Class) -> Option<Reg> {
        let regs: Regs = parts.iter().map(|&part| self.reg(part)).collect();
        let (isa, info) = (self.machine.isa, self.machine.isa.class(class));
        if regs.iter().map(|reg| u32::from(reg.width())).sum::<u32>() != info.width.into() {
            return None;
        } else if let [only] = regs[..] {
            return Some(self.in_class(only, class));
        }
        let in_bank = |reg: &Reg| Some(self.in_class(*reg, isa.class_for(info.bank, reg.width())?));
        let regs: Regs = regs.iter().map(in_bank).collect::<Option<_>>()?;
        Some(self.collect(class, &regs))
    }

    /// Takes an output's register apart into its legal parts; `None` if they do not fit.
    fn asm_output(&mut self, reg: Reg, parts: &[Part]) -> Option<Regs> {
        let count = u8::try_from(parts.len()).ok().filter(|&count| reg.width().is_multiple_of(count))?;
        if count == 1 {
            return Some(smallvec::smallvec![reg]);
        }
        let class = self.machine.isa.class_for(self.machine.bank_of(reg)?, reg.width() / count)?;
        Some(self.split(reg, class))
    }

    /// Selects a call whose callee is inline assembly.
    fn select_inline_asm(&mut self, call: Value) -> Result<()> {
        operands::select(self, call)
            .map_err(|fault| self.body.error(call, format!("in inline assembly, {fault}")))
    }
}
