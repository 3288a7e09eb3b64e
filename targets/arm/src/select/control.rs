//! Terminators.

use xllc_backend::machine::Operand;
use xllc_backend::operands;
use xllc_ir::{Op, Result, Value};
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::instructions::Arm;

impl ArmSelector<'_> {
    pub(super) fn select_terminator(&mut self, terminator: Value) -> Result<()> {
        let (body, block) = (self.body, self.block);
        match body.op(terminator) {
            Op::Branch => {
                self.branch(body.operand(terminator, 0), [0, 1].map(|index| body.successor(block, index)))
            }
            Op::IndirectBr => {
                let jump = self.on(
                    if self.set.is_thumb() { Arm::MoveJump } else { Arm::JumpRegister },
                    body.args::<1>(terminator),
                );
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
}
