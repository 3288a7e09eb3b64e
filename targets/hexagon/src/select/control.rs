//! Terminators.

use xllc_backend::machine::{Inst, Operand};
use xllc_backend::operands;
use xllc_ir::{Op, Result, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::families::LOOP_ENDS;
use crate::instructions::{Hex, Modifiers};
use crate::legalize::custom;

impl HexagonSelector<'_> {
    pub(super) fn select_terminator(&mut self, terminator: Value) -> Result<()> {
        let (body, block) = (self.body, self.block);
        match body.op(terminator) {
            Op::Branch => {
                let (truth, targets) =
                    (body.operand(terminator, 0), [0, 1].map(|index| body.successor(block, index)));
                if body.as_custom(truth).is_some_and(|op| op.id == custom::LOOP_END) {
                    let [level, number] = body.args(truth).map(|each| body.as_signed(each).unwrap_or(0));
                    self.absorb(truth);
                    self.emit_void(LOOP_ENDS[level as usize], &operands![targets[0], number]);
                } else {
                    let (condition, negated) = self.condition(truth);
                    self.emit_void(Hex::IfJump, &operands![targets[0], condition]);
                    self.last().modifiers = if negated { Modifiers::NEGATED } else { 0 };
                }
                self.push(Inst::jump(targets[1]));
            }
            Op::IndirectBr => {
                let address = self.reg(body.operand(terminator, 0));
                self.emit_void(Hex::JumpRegister, &[address.into()]);
            }
            Op::JumpTable => {
                let (index, table) = (self.low_word(body.operand(terminator, 0)), self.jump_table());
                let start = self.is_position_independent().then(|| self.symbol_address(table, 0));
                let mut address = match start {
                    Some(start) => self.emit(Hex::LoadWIndexed, &operands![start, index, 2]),
                    None => self.emit(Hex::LoadWTable, &operands![index, 2, Operand::symbol(table, 0)]),
                };
                self.touches_constant(4);
                if let Some(start) = start {
                    address = self.emit(Hex::Add, &operands![start, address]);
                }
                self.emit_void(Hex::JumpRegister, &operands![address, Operand::symbol(table, 0)]);
            }
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }
}
