//! Branches, calls, the stack, and Hexagon's own IR operations.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, Result, Type, Value};
use xllc_isel::call::CallLowering;
use xllc_isel::exceptions::{lower_invoke, lower_landing_pad};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::{Hex, Modifiers};
use crate::legalize::custom;
use crate::registers::{FP, SP, WORD};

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
                    self.emit_void(Hex::EndLoop0.plus(level as usize), &operands![targets[0], number]);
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
                let start = self.is_pic().then(|| self.symbol_address(table, 0));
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

    pub(super) fn select_special(&mut self, value: Value) -> Result<Option<Reg>> {
        let body = self.body;
        match body.op(value) {
            Op::Fence => self.emit_void(Hex::Barrier, &[]),
            Op::Alloca => return Ok(Some(self.grow_stack(value))),
            Op::Custom => return self.select_custom(value),
            Op::Call if let Some(name) = body.intrinsic_name(self.module, value) => {
                return self.select_intrinsic(value, name);
            }
            Op::Call if body.as_inline_asm(body.operand(value, 0)).is_some() => {
                self.select_assembly(value)?
            }
            Op::Call => self.lower_call(value)?,
            Op::Invoke => lower_invoke(self, value)?,
            Op::LandingPad => lower_landing_pad(self, value, [(WORD, 0), (WORD, 1)])?,
            _ => return Err(self.unsupported()),
        }
        Ok(None)
    }

    /// The new block takes the place of the outgoing arguments, which move below it.
    fn grow_stack(&mut self, alloca: Value) -> Reg {
        let body = self.body;
        let (count, size) =
            (self.low_word(body.operand(alloca, 0)), self.module.size_of(body.element_type(alloca)));
        let bytes =
            if size == 1 { count } else { self.emit(Hex::MulImm, &operands![count, i64::from(size as u32)]) };
        let top = self.emit(Hex::AddOutgoing, &operands![SP, 1]);
        let start = self.emit(Hex::Sub, &operands![top, bytes]);
        let start =
            self.emit(Hex::AndImm, &operands![start, -(body.alloca_align(alloca).clamp(8, 1 << 30) as i64)]);
        let bottom = self.emit(Hex::AddOutgoing, &operands![start, -1]);
        self.set_stack_pointer(bottom);
        start
    }

    fn set_stack_pointer(&mut self, reg: Reg) {
        self.push(Hex::SetStackPointer.with(&[SP], &[reg.into()]));
    }

    fn select_custom(&mut self, value: Value) -> Result<Option<Reg>> {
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

    fn select_intrinsic(&mut self, call: Value, name: &str) -> Result<Option<Reg>> {
        let body = self.body;
        let argument = body.arguments(call).next().filter(|&first| self.class_of(first) == WORD);
        let family = name.split('.').nth(1).unwrap_or_default();
        match (family, argument) {
            ("hexagon", _) if name.len() > "llvm.hexagon.".len() => {
                return self.select_hexagon_intrinsic(call, name);
            }
            ("va_start", Some(list)) => self.start_variadic(list),
            ("stacksave", _) => return Ok(Some(self.emit(Hex::Move, &[SP.into()]))),
            ("stackrestore", Some(saved)) => {
                let saved = self.reg(saved);
                self.set_stack_pointer(saved);
            }
            ("prefetch", Some(address)) => {
                let address = self.reg(address);
                self.emit_void(Hex::Prefetch, &operands![address, 0]);
            }
            ("trap" | "ubsantrap", _) => {
                let abort = self.machine.external("abort");
                self.call_helper(self.direct_callee(abort), &[]);
            }
            ("debugtrap", _) => self.emit_void(Hex::Breakpoint, &[]),
            ("readcyclecounter", _) => return Ok(Some(self.emit(Hex::ReadCycles, &[]))),
            ("thread", _) => return Ok(Some(self.emit(Hex::ReadThreadPointer, &[]))),
            ("frameaddress" | "returnaddress", Some(depth)) => {
                self.machine.frame.is_inspected = true;
                let mut frame = self.emit(Hex::Move, &[FP.into()]);
                for _ in 0..self.imm(depth).unwrap_or(0).min(256) {
                    frame = self.emit(Hex::LoadW, &operands![frame, 0]);
                }
                return Ok(Some(if family == "frameaddress" {
                    frame
                } else {
                    self.emit(Hex::LoadW, &operands![frame, 4])
                }));
            }
            _ => return Err(self.unsupported()),
        }
        Ok(None)
    }
}
