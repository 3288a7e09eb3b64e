//! `x86_fp80`. Its bytes live in a vector register, so allocation never meets the x87 stack. An expression is
//! pushed, computed there as a tree, and popped.

use xllc_backend::machine::{Reg, SlotKind};
use xllc_ir::{Op, Type, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Address, Size, X};
use crate::registers::{GPR, ST0};

/// Each level of a tree may hold one of the stack's eight registers.
const MOST_DEPTH: u32 = 5;
/// The rounding bits of the control word, for rounding toward zero.
const TRUNCATING: i64 = 0xc00;

/// The rows that push such a float from memory, pop it to memory, and load it into a vector register.
fn transfers(ty: Type) -> [X; 3] {
    match ty {
        Type::F32 => [X::PushSingle, X::PopSingle, X::LoadSingle],
        Type::F64 => [X::PushDouble, X::PopDouble, X::LoadDouble],
        _ => [X::PushExtended, X::PopExtended, X::Movups],
    }
}

impl X86Selector<'_> {
    fn scratch(&mut self, offset: i64) -> Address {
        let slot = self.scratch.unwrap_or_else(|| self.machine.frame.add(SlotKind::Local, 16, 16));
        self.scratch = Some(slot);
        Address::in_slot(slot, offset)
    }

    /// Pushes a float of any of x87's three types from a vector register.
    pub fn push_reg(&mut self, reg: Reg, ty: Type) {
        let (scratch, bytes) = (self.scratch(0), self.module.size_of(ty));
        self.store_to(scratch, bytes, reg);
        self.put_void(transfers(ty)[0].on(scratch));
    }

    pub fn pop_to(&mut self, result: Reg, ty: Type) {
        let ([_, pop, load], scratch) = (transfers(ty), self.scratch(0));
        self.put_void(pop.on(scratch));
        self.put_void(load.on(scratch).to(result));
    }

    pub(super) fn drop_top(&mut self) {
        self.put_void(X::StackDrop.on(Reg::physical(ST0, 1)));
    }

    pub(super) fn pop_extended(&mut self) -> Reg {
        let result = self.machine.new_reg(crate::registers::XMM);
        self.pop_to(result, Type::F80);
        result
    }

    pub(super) fn push_extended_pair(&mut self, pair: [Value; 2], depth: u32) {
        pair.into_iter().for_each(|each| self.push_extended(each, depth + 1));
    }

    pub(super) fn push_extended(&mut self, value: Value, depth: u32) {
        // A thread-local's address may take a call, which needs the stack empty.
        let is_loaded = self.folds_load(value, 1)
            && !self.body.is_constant(self.split_offset(self.body.operand(value, 0)).0);
        if is_loaded {
            let address = self.address(value);
            self.put_void(X::PushExtended.on(address));
        } else if let Some(address) = self.body.is_constant(value).then(|| self.pooled(value, 1)).flatten() {
            self.put_void(X::PushExtended.on(address));
        } else if depth > MOST_DEPTH
            || !self.is_foldable(value)
            || self.compute_extended(value, depth).is_none()
        {
            let reg = self.reg(value);
            self.push_reg(reg, Type::F80);
        }
    }

    /// Leaves the result of an instruction on the stack, or emits nothing if x87 does not have it.
    fn compute_extended(&mut self, value: Value, depth: u32) -> Option<()> {
        let (body, op) = (self.body, self.body.op(value));
        match op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => {
                self.push_extended_pair(body.args(value), depth);
                self.put_void(stack_row(op).into());
            }
            Op::FNeg | Op::FAbs | Op::Sqrt => {
                self.push_extended(body.operand(value, 0), depth + 1);
                self.put_void(stack_row(op).into());
            }
            Op::FpExt | Op::SiToFp | Op::UiToFp => {
                let source = body.operand(value, 0);
                let reg = if op == Op::UiToFp { self.zero_extended(source) } else { self.reg(source) };
                let (reg, bytes, x) = match (op, body.ty(source)) {
                    (Op::SiToFp, Type::I32) => (self.put(X::SignExtendWord.on(reg)), 8, X::PushInteger),
                    (_, Type::F32) => (reg, 4, X::PushSingle),
                    (_, Type::F64) => (reg, 8, X::PushDouble),
                    _ => (reg, 8, X::PushInteger),
                };
                let scratch = self.scratch(0);
                self.store_to(scratch, bytes, reg);
                self.put_void(x.on(scratch));
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn select_extended(&mut self, value: Value) -> Option<Reg> {
        let (ty, scratch) = (self.body.ty(value), self.scratch(0));
        if ty == Type::F80 {
            self.compute_extended(value, 0)?;
            return Some(self.pop_extended());
        }
        self.push_extended(self.body.operand(value, 0), 1);
        if ty.is_float() {
            self.put_void(if ty == Type::F32 { X::PopSingle } else { X::PopDouble }.on(scratch));
            return Some(self.load_from(scratch, self.module.size_of(ty), self.class_of(value)));
        }
        let (old, new) = (self.scratch(8), self.scratch(12));
        self.put_void(X::SaveControl.on(old));
        let control = self.load_from(old, 2, GPR);
        let control = self.put(X::OrImm.imm(TRUNCATING).on(control));
        self.put_void(X::Store.sized(Size::Half).with(control).on(new));
        for form in [X::LoadControl.on(new), X::PopInteger.on(scratch), X::LoadControl.on(old)] {
            self.put_void(form);
        }
        Some(self.load_from(scratch, 8, GPR))
    }
}

/// The row that does an operation on the top of the x87 stack.
fn stack_row(op: Op) -> X {
    match op {
        Op::FAdd => X::StackAdd,
        Op::FSub => X::StackSubtract,
        Op::FMul => X::StackMultiply,
        Op::FDiv => X::StackDivide,
        Op::FNeg => X::StackNegate,
        Op::FAbs => X::StackAbs,
        _ => X::StackSqrt,
    }
}
