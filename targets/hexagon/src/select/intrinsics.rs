//! Intrinsics that are not about the stack.

use smallvec::SmallVec;
use xllc_backend::machine::{Operand, OperandKind, Reg};
use xllc_backend::operands;
use xllc_ir::{Result, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::intrinsics::{Action, Instruction, Intrinsics};
use crate::registers::PREDICATE;

impl HexagonSelector<'_> {
    pub(super) fn select_own_intrinsic(&mut self, call: Value) -> Result<Option<Reg>> {
        let row = self.context.shared.plan::<Intrinsics>().checked(self.context, call)?;
        match row.ok_or_else(|| self.unsupported())?.action {
            Action::Instruction(instruction) => return self.select_instruction(call, instruction),
            Action::Prefetch => {
                let address = self.reg(self.body.operand(call, 1));
                self.emit_void(Hex::Prefetch, &operands![address, 0]);
            }
            Action::Abort => _ = self.call_helper("abort", &[]),
        }
        Ok(None)
    }

    fn select_instruction(
        &mut self,
        call: Value,
        Instruction { hex, accumulator, .. }: Instruction,
    ) -> Result<Option<Reg>> {
        let (body, module) = (self.body, self.module);
        let mismatch = || {
            let name = body.intrinsic_name(module, call).unwrap_or_default();
            body.error(call, format!("this call does not fit `{name}`, which is `{}`", hex.row().syntax))
        };
        if !body.arguments(call).chain([call]).all(|each| self.context.lowering.is_legal(body.ty(each))) {
            return Err(mismatch());
        }
        let mut arguments: SmallVec<[Value; 4]> = body.arguments(call).collect();
        if let Some(moved) = arguments.get_mut(..=accumulator) {
            moved.rotate_right(1);
        }
        let (results, sources) = hex.syntax().kinds.split_at(usize::from(!body.ty(call).is_void()));
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for (&kind, argument) in sources.iter().zip(arguments) {
            operands.push(match kind {
                OperandKind::Use(class) => {
                    let reg = self.reg(argument);
                    if class == PREDICATE { self.emit(Hex::ToPredicate, &[reg.into()]) } else { reg }.into()
                }
                OperandKind::Imm { .. } => {
                    self.imm(argument).filter(|&number| kind.admits(number)).ok_or_else(mismatch)?.into()
                }
                _ => return Err(mismatch()),
            });
        }
        let &[OperandKind::Def(class, _)] = results else {
            self.emit_void(hex, &operands);
            return Ok(None);
        };
        let reg = self.emit(hex, &operands);
        Ok(Some(if class == PREDICATE { self.emit(Hex::FromPredicate, &[reg.into()]) } else { reg }))
    }
}
