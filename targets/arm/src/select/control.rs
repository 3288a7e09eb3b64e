//! Terminators, calls, the stack, and intrinsics.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, Result, Type, Value};
use xllc_isel::call::{CallLowering, Place, copy_inline};
use xllc_isel::exceptions::{lower_invoke, lower_landing_pad};
use xllc_isel::inline_asm::AsmSelector;
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::frame::STACK_ALIGN;
use crate::instructions::{Arm, ArmInst, DOMAINS, Shift, ShiftKind};
use crate::registers::{CALL_CLOBBERS, FP, SP, WORD};

/// The operand of the `udf` that llc uses for a trap.
const TRAP: i64 = 0xfdee;

impl ArmSelector<'_> {
    pub(super) fn select_terminator(&mut self, terminator: Value) -> Result<()> {
        let (body, block) = (self.body, self.block);
        match body.op(terminator) {
            Op::Branch => {
                self.branch(body.operand(terminator, 0), [0, 1].map(|index| body.successor(block, index)))
            }
            Op::IndirectBr => {
                let jump = self.on(Arm::JumpRegister, body.args::<1>(terminator));
                self.push(jump);
            }
            Op::JumpTable => {
                let (index, table) = (self.reg(body.operand(terminator, 0)), self.jump_table());
                self.emit_void(Arm::JumpTable, &operands![index, Operand::symbol(table, 0)]);
            }
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }

    pub(super) fn select_special(&mut self, value: Value) -> Result<Option<Reg>> {
        let body = self.body;
        match body.op(value) {
            Op::Alloca => return Ok(Some(self.grow_stack(value))),
            Op::Call if let Some(name) = body.intrinsic_name(self.module, value) => {
                return self.select_intrinsic(value, name);
            }
            Op::Call if body.as_inline_asm(body.operand(value, 0)).is_some() => {
                self.select_inline_asm(value)?
            }
            Op::Call => self.as_caller(value, Self::lower_call)?,
            Op::Invoke => self.as_caller(value, lower_invoke)?,
            _ => lower_landing_pad(self, value, [(WORD, 0), (WORD, 1)])?,
        }
        Ok(None)
    }

    /// The new block takes the place of the outgoing arguments, which move below it.
    fn grow_stack(&mut self, alloca: Value) -> Reg {
        let body = self.body;
        let (count, size) =
            (self.reg(body.operand(alloca, 0)), self.module.size_of(body.element_type(alloca)) as u32);
        let top = self.emit(Arm::AddOutgoing, &operands![SP, 1]);
        let start = match size.is_power_of_two() {
            true => Arm::Sub.on(&operands![top, count]).shifted(Shift::by(ShiftKind::Left, size.ilog2())),
            false => Arm::Mls.on(&operands![count, self.word(size), top]),
        };
        let start = self.put(start);
        let start = self.with_word(
            Arm::And,
            start,
            (body.alloca_align(alloca).clamp(STACK_ALIGN, 1 << 30) as u32).wrapping_neg(),
        );
        let start = self.put(start);
        let bottom = self.emit(Arm::AddOutgoing, &operands![start, -1]);
        self.set_stack_pointer(bottom);
        start
    }

    fn set_stack_pointer(&mut self, reg: Reg) {
        self.push(Arm::SetStackPointer.on(&[reg.into()]).to(SP));
    }

    fn select_intrinsic(&mut self, call: Value, name: &str) -> Result<Option<Reg>> {
        let body = self.body;
        let is_word = |each: &Value| body.ty(*each) == Type::I32 || body.ty(*each).is_ptr();
        let argument = |index: usize| body.arguments(call).nth(index).filter(is_word);
        let family = name.split('.').nth(1).unwrap_or_default();
        match (family, argument(0), argument(1)) {
            ("va_start", Some(list), _) => self.start_variadic(list),
            ("va_copy", Some(to), Some(from)) => {
                let (to, from) = (self.reg(to), self.reg(from));
                copy_inline(self, Place::Pointer(to, 0), from, 4, 4);
            }
            ("stacksave", ..) if is_word(&call) => return Ok(Some(self.emit(Arm::Mov, &[SP.into()]))),
            ("stackrestore", Some(saved), _) => {
                let saved = self.reg(saved);
                self.set_stack_pointer(saved);
            }
            ("prefetch", Some(pointer), _) => {
                let prefetch = self.addressing(Arm::Pld.on(&[]), pointer);
                self.push(prefetch);
            }
            ("trap" | "ubsantrap", ..) => self.emit_void(Arm::Udf, &[TRAP.into()]),
            ("debugtrap", ..) => self.emit_void(Arm::Bkpt, &operands![0]),
            ("clear_cache", Some(start), Some(end)) => {
                let range = [start, end].map(|each| self.reg(each));
                self.call_helper("__clear_cache", &range, &CALL_CLOBBERS);
            }
            ("thread", ..) if is_word(&call) => return Ok(Some(self.thread_pointer())),
            ("readcyclecounter", ..) if body.ty(call) == Type::I64 => {
                let cycles = self.machine.new_reg(WORD);
                self.emit_void(Arm::Mrc, &operands![15, 0, Operand::def(cycles), 9, 13, 0]);
                let words = [cycles, self.word(0)];
                self.define_parts(call, &words);
            }
            ("frameaddress" | "returnaddress", Some(depth), _) if is_word(&call) => {
                self.machine.frame.is_inspected = true;
                let mut frame = self.emit(Arm::Mov, &[FP.into()]);
                for _ in 0..self.constant(depth).unwrap_or(0).min(256) {
                    frame = self.load(Place::Pointer(frame, 0), 4, WORD);
                }
                return Ok(Some(if family == "frameaddress" {
                    frame
                } else {
                    self.load(Place::Pointer(frame, 4), 4, WORD)
                }));
            }
            ("arm", ..) if name.starts_with("llvm.arm.neon.") => {
                return Err(body.error(call, format!("NEON is not supported, so neither is `{name}`")));
            }
            ("arm", first, second) => {
                let inst = self.arm_intrinsic(name.strip_prefix("llvm.arm.").unwrap_or(name), first, second);
                let has_result = |inst: &Inst| {
                    matches!(Arm::of(inst), Some(Arm::Qadd | Arm::Qsub | Arm::Ssat | Arm::Usat | Arm::Vmrs))
                };
                return match inst
                    .filter(|inst| if has_result(inst) { is_word(&call) } else { body.ty(call).is_void() })
                {
                    Some(inst) if is_word(&call) => Ok(Some(self.put(inst))),
                    Some(inst) => {
                        self.push(inst);
                        Ok(None)
                    }
                    None => Err(self.unsupported()),
                };
            }
            _ => return Err(self.unsupported()),
        }
        Ok(None)
    }

    /// The one instruction of an `llvm.arm.*`.
    fn arm_intrinsic(&mut self, name: &str, first: Option<Value>, second: Option<Value>) -> Option<Inst> {
        let [number, bits] = [first, second].map(|each| self.constant(each?).map(i64::from));
        let domain = number.filter(|&number| DOMAINS.iter().any(|each| each.1 == number)).map(Operand::Imm);
        Some(match name {
            "qadd" => self.on(Arm::Qadd, [first?, second?]),
            "qsub" => self.on(Arm::Qsub, [first?, second?]),
            "ssat" => {
                Arm::Ssat.on(&operands![bits.filter(|bits| (1..=32).contains(bits))?, self.reg(first?)])
            }
            "usat" => Arm::Usat.on(&operands![bits.filter(|&bits| bits < 32)?, self.reg(first?)]),
            "dmb" => Arm::Dmb.on(&[domain?]),
            "dsb" => Arm::Dsb.on(&[domain?]),
            "isb" => Arm::Isb.on(&[domain.filter(|_| number == Some(15))?]),
            "hint" => Arm::Nop.plus(number.filter(|&number| number < 5)? as usize).on(&[]),
            "undefined" => Arm::Udf.on(&[number.filter(|&number| number <= 0xffff)?.into()]),
            "clrex" => Arm::Clrex.on(&[]),
            "get.fpscr" => Arm::Vmrs.on(&[]),
            "set.fpscr" => self.on(Arm::Vmsr, [first?]),
            _ => return None,
        })
    }
}
