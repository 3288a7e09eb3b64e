//! Fences, and the pseudo-instructions that become loops around `ldrex` and `strex` after allocation.

use xllc_backend::machine::{Class, Constraint, Inst, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, RmwOp, SyncScope, Value};
use xllc_isel::select::{Regs, Selector};

use super::ArmSelector;
use crate::instructions::{Arm, Condition, INNER_SHAREABLE};
use crate::registers::{PAIR, WORD};

impl ArmSelector<'_> {
    pub(super) fn select_atomic(&mut self, atomic: Value) -> Option<Reg> {
        let body = self.body;
        if body.op(atomic) == Op::Fence {
            match body.access(atomic).scope {
                SyncScope::SingleThread => self.emit_void(Arm::CompilerBarrier, &[]),
                _ => self.emit_void(Arm::Dmb, &[INNER_SHAREABLE.into()]),
            }
            return None;
        }
        let size = self.module.store_size(body.accessed_type(atomic)).ilog2();
        let class = if size == 3 { PAIR } else { WORD };
        let mut inputs: Vec<Operand> = body.operands(atomic).map(|each| self.in_core(each).into()).collect();
        inputs.push(i64::from(size).into());
        if body.op(atomic) == Op::AtomicRmw {
            let combine = match body.rmw_op(atomic) {
                RmwOp::Add => Arm::Add,
                RmwOp::Sub => Arm::Sub,
                RmwOp::And => Arm::And,
                RmwOp::Or => Arm::Orr,
                RmwOp::Xor => Arm::Eor,
                _ => Arm::Mov,
            };
            inputs.push((combine as i64).into());
            return Some(self.exclusive_loop(Arm::AtomicUpdate, &[WORD; 3], &inputs));
        }
        let zero = self.word(0);
        let old = self.exclusive_loop(Arm::CompareExchange, &[class, WORD], &inputs);
        let has_stored = self.put_if(Condition::EQ, Arm::Mov.on(&operands![1]), zero);
        let mut parts = if class == PAIR { self.split(old, WORD) } else { Regs::from_elem(old, 1) };
        parts.push(has_stored);
        self.define_parts(atomic, &parts);
        None
    }

    /// A word, or the two of an `i64` as a pair.
    fn in_core(&mut self, value: Value) -> Reg {
        let words: Regs = self.parts_of(value).into_iter().map(|part| self.reg(part)).collect();
        if let [word] = words[..] { word } else { self.collect(PAIR, &words) }
    }

    /// Gives the first result. The loop reads its inputs again after it has written them all.
    fn exclusive_loop(&mut self, arm: Arm, results: &[Class], inputs: &[Operand]) -> Reg {
        let mut inst = Inst::new(arm, &[]);
        inst.operands.extend(
            results.iter().map(|&class| Operand::Def(self.machine.new_reg(class), Constraint::Early)),
        );
        inst.operands.extend_from_slice(inputs);
        let old = inst.reg(0);
        self.push(inst);
        old
    }
}
