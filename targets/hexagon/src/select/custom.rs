//! Hexagon's own IR operations.

use xllc_backend::machine::Reg;
use xllc_ir::{Result, Type, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::legalize::custom;

impl HexagonSelector<'_> {
    pub(super) fn select_custom(&mut self, value: Value) -> Result<Option<Reg>> {
        let body = self.body;
        let number = |index: usize| body.as_signed(body.operand(value, index)).unwrap_or(0);
        let (first, is_wide) = (body.operand(value, 0), usize::from(body.ty(value) == Type::I64));
        Ok(Some(match body.as_custom(value).map(|op| op.id) {
            Some(custom::LOAD_LOCKED) => self.on(Hex::LoadLocked.plus(is_wide), [first]),
            Some(custom::STORE_LOCKED) => {
                let [pointer, stored] = body.args(value);
                self.on(Hex::StoreLocked.plus(usize::from(body.ty(stored) == Type::I64)), [pointer, stored])
            }
            Some(custom::INSERT) => {
                self.on_with(Hex::Insert.plus(is_wide), body.args::<2>(value), &[number(2), number(3)])
            }
            Some(custom::EXTRACT) => {
                self.on_with(Hex::ExtractUnsigned.plus(2 * is_wide), [first], &[number(1), number(2)])
            }
            Some(custom::EXTRACT_SIGNED) => {
                self.on_with(Hex::ExtractSigned.plus(2 * is_wide), [first], &[number(1), number(2)])
            }
            Some(custom::LOOP_START) => {
                let (row, count) = match self.imm(first) {
                    Some(count @ 0..1024) => (1, count.into()),
                    _ => (0, self.reg(first).into()),
                };
                self.emit_void(Hex::Loop0.plus(2 * number(1) as usize + row), &[number(2).into(), count]);
                return Ok(None);
            }
            _ => return Err(self.unsupported()),
        }))
    }
}
