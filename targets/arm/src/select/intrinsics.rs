//! Intrinsics that are not about the stack.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Intrinsic, Result, Value};
use xllc_isel::call::{CallLowering, Place};
use xllc_isel::cpu::CpuSelector;
use xllc_isel::select::{Regs, Selector};

use super::ArmSelector;
use crate::instructions::{Arm, ArmInst, Field, Role};
use crate::intrinsics::{Action, Intrinsics};
use crate::registers::{CALL_CLOBBERS, FP, LR, WORD};

/// By the argument of `llvm.arm.hint`.
const HINTS: [Arm; 5] = [Arm::Nop, Arm::Yield, Arm::Wfe, Arm::Wfi, Arm::Sev];

impl ArmSelector<'_> {
    pub(super) fn select_own_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        let (body, action) = (self.body, self.action_for(call)?);
        let number = body.arguments(call).next_back().and_then(|last| self.constant(last)).map(i64::from);
        let module = self.module;
        let out_of_range = || {
            let name = body.intrinsic_name(module, call).unwrap_or_default();
            body.error(call, format!("the constant is out of range for `{name}`"))
        };
        let (arm, constant, registers) = match action {
            Action::Registers(arm) => (arm, None, body.arguments(call).len()),
            Action::Constant(arm, is_valid) => {
                let number = number.filter(|&number| is_valid(number)).ok_or_else(out_of_range)?;
                (arm, Some(number), body.arguments(call).len() - 1)
            }
            Action::Fixed(arm, number) => (arm, Some(number), 0),
            Action::Trap => (Arm::Udf, Some(if self.set.is_thumb() { 0xfe } else { 0xfdee }), 0),
            Action::Neon(action) => return self.select_neon_intrinsic(call, action),
            Action::Fields(arm) => return self.select_by_fields(call, arm).ok_or_else(out_of_range),
            Action::Hint => {
                (*number.and_then(|at| HINTS.get(at as usize)).ok_or_else(out_of_range)?, None, 0)
            }
            _ => {
                self.select_sequence(action, call);
                return Ok(None);
            }
        };
        let mut operands: SmallVec<[Operand; 4]> = constant.into_iter().map(Operand::Imm).collect();
        operands.extend(body.arguments(call).take(registers).map(|each| Operand::from(self.reg(each))));
        if body.ty(call).is_void() {
            let mut inst = arm.on(&operands);
            if arm == Arm::Udf && self.set.is_thumb() && constant > Some(0xff) {
                inst.set_wide();
            }
            self.push(inst);
            return Ok(None);
        }
        Ok(Some(self.put(arm.on(&operands))))
    }

    pub(super) fn action_for(&self, call: Value) -> Result<Action> {
        let (body, context) = (self.body, self.context);
        if let Some(row) = context.shared.plan::<Intrinsics>().checked(context, call)? {
            return Ok(row.action);
        } else if body.intrinsic(self.module, call) == Some(Intrinsic::ProfilerHook) {
            return Ok(Action::CallProfiler);
        }
        Err(self.unsupported())
    }

    /// A row whose fields take the arguments in order, numbers too. `None` if one does not fit.
    fn select_by_fields(&mut self, call: Value, arm: Arm) -> Option<Option<Reg>> {
        let (mut inst, mut arguments, mut results) = (arm.on(&[]), self.body.arguments(call), Regs::new());
        for &field in &arm.row().fields {
            let operand = match field {
                Field::Number { mask, .. } => {
                    let number =
                        self.constant(arguments.next()?).filter(|each| each >> mask[0].count_ones() == 0)?;
                    i64::from(number).into()
                }
                _ if field.role() == Role::Write => {
                    results.push(self.machine.new_reg(WORD));
                    // The status of an exclusive store may be in no register that it reads.
                    Operand::Def(results[results.len() - 1], Constraint::Early)
                }
                _ => self.reg(arguments.next()?).into(),
            };
            inst.operands.push(operand);
        }
        self.push(inst);
        self.define_parts(call, &results);
        Some(None)
    }

    /// What is not just one instruction on the arguments.
    fn select_sequence(&mut self, action: Action, call: Value) {
        let body = self.body;
        match action {
            Action::Prefetch => {
                let prefetch = self.addressing(Arm::Pld.on(&[]), body.operand(call, 1));
                self.push(prefetch);
            }
            Action::ClearCache => {
                let range = [1, 2].map(|index| self.reg(body.operand(call, index)));
                self.call_helper("__clear_cache", &range, &CALL_CLOBBERS);
            }
            Action::ReadCycles => {
                let cycles = self.machine.new_reg(WORD);
                self.emit_void(Arm::Mrc, &operands![15, 0, Operand::def(cycles), 9, 13, 0]);
                let words = [cycles, self.word(0)];
                self.define_parts(call, &words);
            }
            _ => self.call_profiler(),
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
}
