//! Terminators.

use xllc_backend::machine::Operand;
use xllc_ir::{Op, Result, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Address, Modifiers, Size, X};
use crate::passes::entries::tracks_branches;

impl X86Selector<'_> {
    pub(super) fn select_terminator(&mut self, terminator: Value) -> Result<()> {
        let (body, block) = (self.body, self.block);
        match body.op(terminator) {
            Op::Branch => {
                self.branch(body.operand(terminator, 0), [0, 1].map(|index| body.successor(block, index)))
            }
            // A register, since the code of an edge may come between a load and the jump.
            Op::IndirectBr => {
                let target = self.reg(body.operand(terminator, 0));
                self.put_void(X::JumpIndirect.on(target));
            }
            Op::JumpTable => {
                let (index, table) = (self.zero_extended(body.operand(terminator, 0)), self.jump_table());
                let start = self.symbol_address(table, 0);
                let distance = self.put(X::SignExtendWord.on(Address::based(start, 0).indexed(index, 2)));
                self.touches_constant(4);
                let target = self.put(X::Add.sized(Size::Quad).with(distance).on(start));
                let untracked = if tracks_branches(self.module) { Modifiers::NO_TRACK } else { 0 };
                self.put_void(X::JumpIndirect.on(target).modified(untracked));
                self.last().operands.push(Operand::symbol(table, 0));
            }
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }
}
