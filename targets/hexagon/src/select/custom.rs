//! Hexagon's own IR operations.

use xllc_backend::machine::Reg;
use xllc_ir::{Result, Type, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::families;
use crate::legalize::custom;
use crate::registers::VECTOR_PAIR;

impl HexagonSelector<'_> {
    pub(super) fn select_custom(&mut self, value: Value) -> Result<Option<Reg>> {
        let body = self.body;
        let number = |index: usize| body.as_signed(body.operand(value, index)).unwrap_or(0);
        let (first, is_wide) = (body.operand(value, 0), body.ty(value) == Type::I64);
        Ok(Some(match body.as_custom(value).map(|op| op.id) {
            Some(custom::LOAD_LOCKED) => self.on(families::LOAD_LOCKED.of(is_wide), [first]),
            Some(custom::STORE_LOCKED) => {
                let [pointer, stored] = body.args(value);
                self.on(families::STORE_LOCKED.of(body.ty(stored) == Type::I64), [pointer, stored])
            }
            Some(custom::INSERT) => {
                self.on_with(families::INSERT.of(is_wide), body.args::<2>(value), &[number(2), number(3)])
            }
            Some(custom::EXTRACT) => {
                self.on_with(families::EXTRACT_UNSIGNED.of(is_wide), [first], &[number(1), number(2)])
            }
            Some(custom::EXTRACT_SIGNED) => {
                self.on_with(families::EXTRACT_SIGNED.of(is_wide), [first], &[number(1), number(2)])
            }
            Some(custom::VECTOR) => self.select_applied(value)?,
            Some(custom::LOW) => self.reg(first).low(),
            Some(custom::HIGH) => self.reg(first).high(),
            Some(custom::JOIN) => {
                let halves = self.operand_regs::<2>(value);
                self.collect(VECTOR_PAIR, &halves)
            }
            Some(custom::LOAD_AROUND) if body.ty(value).is_vector() => self.load_around(value),
            Some(custom::LOAD_AROUND) => self.load_if(value),
            Some(custom::STORE_AROUND) => {
                self.store_around(value);
                return Ok(None);
            }
            Some(custom::LOOP_START) => {
                let rows = families::LOOP_STARTS[number(1) as usize];
                let (hex, count) = match self.imm(first) {
                    Some(count @ 0..1024) => (rows.on_number(), count.into()),
                    _ => (rows.on_register(), self.reg(first).into()),
                };
                self.emit_void(hex, &[number(2).into(), count]);
                return Ok(None);
            }
            _ => return Err(self.unsupported()),
        }))
    }
}
