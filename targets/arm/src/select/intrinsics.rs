//! Intrinsics that are not about the stack.

use xllc_backend::machine::{Constraint, Inst, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Result, Type, Value};
use xllc_isel::call::{CallLowering, Place};
use xllc_isel::cpu::CpuSelector;
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::instructions::{Arm, DOMAINS};
use crate::registers::{CALL_CLOBBERS, FP, LR, WORD};

/// The operand of the `udf` that llc uses for a trap.
const TRAP: i64 = 0xfdee;
/// By the argument of `llvm.arm.hint`.
const HINTS: [Arm; 5] = [Arm::Nop, Arm::Yield, Arm::Wfe, Arm::Wfi, Arm::Sev];

impl ArmSelector<'_> {
    pub(super) fn select_own_intrinsic(&mut self, call: Value, name: &str) -> Result<Option<Reg>> {
        let body = self.body;
        let argument = |index: usize| body.arguments(call).nth(index).filter(|&each| is_word(body.ty(each)));
        let family = name.split('.').nth(1).unwrap_or_default();
        match (family, argument(0), argument(1)) {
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
            ("readcyclecounter", ..) if body.ty(call) == Type::I64 => {
                let cycles = self.machine.new_reg(WORD);
                self.emit_void(Arm::Mrc, &operands![15, 0, Operand::def(cycles), 9, 13, 0]);
                let words = [cycles, self.word(0)];
                self.define_parts(call, &words);
            }
            ("arm", ..) if name == "llvm.arm.gnu.eabi.mcount" => self.call_profiler(),
            ("arm", ..) if name.starts_with("llvm.arm.neon.") => {
                return Err(body.error(call, format!("NEON is not supported, so neither is `{name}`")));
            }
            ("arm", first, second) => {
                let inst = self.arm_intrinsic(name.strip_prefix("llvm.arm.").unwrap_or(name), first, second);
                return self.emit_if_typed(call, inst.ok_or_else(|| self.unsupported())?);
            }
            _ => return Err(self.unsupported()),
        }
        Ok(None)
    }

    fn emit_if_typed(&mut self, call: Value, inst: Inst) -> Result<Option<Reg>> {
        let ty = self.body.ty(call);
        let has_result =
            matches!(Arm::of(&inst), Some(Arm::Qadd | Arm::Qsub | Arm::Ssat | Arm::Usat | Arm::Vmrs));
        if has_result && is_word(ty) {
            Ok(Some(self.put(inst)))
        } else if !has_result && ty.is_void() {
            self.push(inst);
            Ok(None)
        } else {
            Err(self.unsupported())
        }
    }

    /// `__gnu_mcount_nc` pops the function's return address from the stack.
    fn call_profiler(&mut self) {
        let frame = &mut self.machine.frame;
        (frame.is_inspected, frame.has_calls) = (true, true);
        let frame = self.read_reserved(FP);
        let caller =
            Operand::Use(self.load(Place::Pointer(frame, 4), 4, WORD), Constraint::Fixed(LR.start()));
        let callee = Operand::symbol(self.machine.external("__gnu_mcount_nc"), 0);
        self.emit_void(Arm::CallProfiler, &[callee, caller, Operand::Clobbers(&CALL_CLOBBERS)]);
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
            "hint" => HINTS.get(number? as usize)?.on(&[]),
            "undefined" => Arm::Udf.on(&[number.filter(|&number| number <= 0xffff)?.into()]),
            "clrex" => Arm::Clrex.on(&[]),
            "get.fpscr" => Arm::Vmrs.on(&[]),
            "set.fpscr" => self.on(Arm::Vmsr, [first?]),
            _ => return None,
        })
    }
}

fn is_word(ty: Type) -> bool {
    ty == Type::I32 || ty.is_ptr()
}
