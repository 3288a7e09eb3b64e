//! Integer arithmetic.

use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Flags, IntPredicate, Op, Type, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::families::{self, Arithmetic, Shift, sign_extension};
use crate::instructions::{Address, Condition, Form, Size, X};
use crate::processors::{BMI, LZCNT};
use crate::registers::RCX;

impl X86Selector<'_> {
    pub(super) fn select_integer(&mut self, value: Value) -> Option<Reg> {
        let (body, size) = (self.body, self.size_of(value));
        let (op, first) = (body.op(value), body.operand(value, 0));
        if let Some(reg) = self.select_in_rax_and_rdx(value) {
            return Some(reg);
        }
        if let Some(form) = self.bit_manipulation(value) {
            return Some(self.put(form));
        }
        Some(match op {
            Op::Add | Op::Sub if let Some(carried) = self.select_with_carry(value) => carried,
            Op::Add | Op::PtrAdd => self.select_sum(value),
            Op::Or if body.flags(value).contains(Flags::DISJOINT) && body.ty(value) != Type::I1 => {
                self.select_sum(value)
            }
            Op::Sub if self.imm(first) == Some(0) => self.update(X::Negate, size, body.operand(value, 1)),
            Op::Sub => self.arithmetic(families::SUB, size, body.args(value)),
            Op::And => self.select_and(value),
            Op::Xor if self.imm(body.operand(value, 1)) == Some(-1) => self.update(X::Not, size, first),
            Op::Or | Op::Xor => self.arithmetic(
                if op == Op::Or { families::OR } else { families::XOR },
                size,
                self.commuted(body.args(value), 1),
            ),
            Op::Mul => self.select_product(value),
            Op::Shl => self.shift(families::SHIFT_LEFT, value, first, None),
            Op::LShr => self.shift(families::SHIFT_RIGHT, value, first, None),
            Op::AShr => self.shift(families::SHIFT_SIGNED, value, first, None),
            Op::Fshl | Op::Fshr => self.select_funnel(value),

            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let keeps = match op {
                    Op::SMin => IntPredicate::Slt,
                    Op::SMax => IntPredicate::Sgt,
                    Op::UMin => IntPredicate::Ult,
                    _ => IntPredicate::Ugt,
                };
                let [kept, other] = self.commuted(body.args(value), 1).map(|each| self.reg(each));
                self.put_void(X::Compare.sized(size).with(kept).on(other));
                self.put(X::MoveIf.sized(size).when(Condition::of(keeps).inverse()).with(kept).on(other))
            }
            Op::Abs => {
                let reg = self.reg(first);
                let negated = self.put(X::Negate.sized(size).on(reg));
                self.put(X::MoveIf.sized(size).when(Condition::SIGN).with(negated).on(reg))
            }
            Op::Ctlz | Op::Cttz => self.select_count(value),
            Op::Ctpop => self.read(X::Popcount, size, first),
            Op::Bswap => self.update(X::SwapBytes, size, first),
            Op::Trunc if body.ty(value) == Type::I1 => {
                let reg = self.reg(first);
                self.put(X::AndImm.imm(1).on(reg))
            }
            Op::Trunc => self.reg(first),
            Op::ZExt if body.ty(first) == Type::I1 => self.reg(first),
            Op::ZExt => self.zero_extended(first),
            Op::SExt if body.ty(first) == Type::I1 => self.update(X::Negate, size, first),
            Op::SExt => match self.with_constant(first, Op::SExtInReg).filter(|_| self.is_foldable(first)) {
                Some((inner, bits @ (8 | 16))) => self.read(sign_extension(bits as u64 / 8), size, inner),
                _ => self.read(X::SignExtendWord, size, first),
            },
            Op::SExtInReg => match body.as_signed(body.operand(value, 1))? {
                bits @ (8 | 16 | 32) if bits < size.bits().into() => {
                    self.read(sign_extension(bits as u64 / 8), size, first)
                }
                bits => {
                    let (reg, spare) = (self.reg(first), i64::from(size.bits()) - bits);
                    let raised = self.put(X::ShiftLeftImm.sized(size).imm(spare).on(reg));
                    self.put(X::ShiftSignedImm.sized(size).imm(spare).on(raised))
                }
            },
            _ => return None,
        })
    }

    fn read(&mut self, x: X, size: Size, value: Value) -> Reg {
        let place = self.place(value);
        self.put(x.sized(size).on(place))
    }

    fn update(&mut self, x: X, size: Size, value: Value) -> Reg {
        let reg = self.reg(value);
        self.put(x.sized(size).on(reg))
    }

    fn arithmetic(&mut self, rows: Arithmetic, size: Size, [left, right]: [Value; 2]) -> Reg {
        let form = match self.imm(right) {
            Some(number) => rows.immediate.sized(size).imm(number).on(self.reg(left)),
            None => rows.to_register.sized(size).with(self.reg(left)).on(self.place(right)),
        };
        self.put(form)
    }

    /// Whether the register of an `i32` is sure to have its upper half clear. Every instruction that writes 32
    /// bits clears it, so this lists the operations that never merely pass a register on.
    fn is_clean(&self, value: Value, depth: u32) -> bool {
        use Op::*;
        match self.body.op(value) {
            Const | Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | UDiv | SDiv | URem | SRem
            | Load | Select | ZExt | SExt | SExtInReg | SMin | SMax | UMin | UMax | Abs | Ctlz | Cttz
            | Ctpop | Bswap | Fshl | Fshr | MulHiU | MulHiS | Custom | ExtractElement => true,
            Phi => {
                let is_clean = |each: Value| each == value || self.is_clean(each, depth + 1);
                depth < 3 && self.body.operand_count(value) <= 4 && self.body.operands(value).all(is_clean)
            }
            _ => false,
        }
    }

    pub(super) fn zero_extended(&mut self, word: Value) -> Reg {
        let reg = self.reg(word);
        if self.is_clean(word, 0) { reg } else { self.put(X::Move.on(reg)) }
    }

    fn select_and(&mut self, value: Value) -> Reg {
        let [left, right] = self.commuted(self.body.args(value), 1);
        match self.body.as_bits(right) {
            Some(0xff) => self.read(X::ZeroExtendByte, Size::Word, left),
            Some(0xffff) => self.read(X::ZeroExtendHalf, Size::Word, left),
            Some(0xffff_ffff) => self.read(X::Move, Size::Word, left),
            Some(mask @ ..0xffff_ffff) => {
                let reg = self.reg(left);
                self.put(X::AndImm.imm(i64::from(mask as i32)).on(reg))
            }
            _ => self.arithmetic(families::AND, self.size_of(value), [left, right]),
        }
    }

    fn select_product(&mut self, value: Value) -> Reg {
        let (size, [left, right]) = (self.size_of(value), self.commuted(self.body.args(value), 1));
        let form = match self.imm(right) {
            Some(factor @ (3 | 5 | 9)) => {
                let reg = self.reg(left);
                X::Lea.sized(size).on(Address::based(reg, 0).indexed(reg, factor.ilog2()))
            }
            Some(factor) => X::MultiplyImm.sized(size).imm(factor).on(self.place(left)),
            None => X::Multiply.sized(size).with(self.reg(left)).on(self.place(right)),
        };
        self.put(form)
    }

    /// A count without what the instruction ignores: it reads only the bits below the width's.
    pub(super) fn count(&mut self, mut amount: Value, size: Size) -> Reg {
        let needed = i64::from(size.bits() - 1);
        for _ in 0..3 {
            amount = match self.with_constant(amount, Op::And) {
                Some((inner, mask)) if mask & needed == needed => inner,
                _ if self.body.op(amount) == Op::ZExt => self.body.operand(amount, 0),
                _ => break,
            };
        }
        match self
            .fold(amount, Op::Sub)
            .filter(|&[from, _]| self.imm(from).is_some_and(|from| from & needed == 0))
        {
            Some([_, negated]) => self.update(X::Negate, Size::Word, negated),
            None => self.reg(amount),
        }
    }

    fn select_funnel(&mut self, funnel: Value) -> Reg {
        let [high, low] = self.body.args(funnel);
        match (self.body.op(funnel), high == low) {
            (Op::Fshl, true) => self.shift(families::ROTATE_LEFT, funnel, high, None),
            (_, true) => self.shift(families::ROTATE_RIGHT, funnel, high, None),
            (Op::Fshl, false) => self.shift(families::FUNNEL_LEFT, funnel, high, Some(low)),
            (_, false) => self.shift(families::FUNNEL_RIGHT, funnel, low, Some(high)),
        }
    }

    /// Shifts `source` by the last operand of `value`. The bits that come in are those of `filler`, if there is one.
    fn shift(&mut self, rows: Shift, value: Value, source: Value, filler: Option<Value>) -> Reg {
        let (size, amount) = (self.size_of(value), self.body.operands(value).last().expect("an amount"));
        if filler.is_none()
            && let Some(form) = self.shift_without_flags(value, source, amount)
        {
            return self.put(form);
        }
        let mut form = rows.by_register.sized(size).on(self.reg(source));
        form.register = filler.map(|filler| self.reg(filler));
        if let Some(number) = self.body.as_signed(amount) {
            return self.put(Form { x: rows.by_number, ..form }.imm(number & i64::from(size.bits() - 1)));
        }
        let count = self.count(amount, size);
        let result = self.put(form);
        self.also_reads(count, RCX);
        result
    }

    /// Where `tzcnt` is unknown it runs as `bsf`, which differs only for zero.
    fn select_count(&mut self, value: Value) -> Reg {
        let (size, [source, promise]) = (self.size_of(value), self.body.args(value));
        let (is_leading, bits) = (self.body.op(value) == Op::Ctlz, i64::from(size.bits()));
        if self.subtarget.has(if is_leading { LZCNT } else { BMI }) {
            return self.read(if is_leading { X::LeadingZeros } else { X::TrailingZeros }, size, source);
        }
        let position = if self.body.as_bits(promise) == Some(1) {
            self.read(if is_leading { X::HighestBit } else { X::TrailingZeros }, size, source)
        } else {
            let for_zero = self.integer(if is_leading { 2 * bits - 1 } else { bits });
            let found = self.read(if is_leading { X::HighestBit } else { X::LowestBit }, size, source);
            self.put(X::MoveIf.sized(size).when(Condition::EQUAL).with(found).on(for_zero))
        };
        if is_leading { self.put(X::XorImm.imm(Operand::Imm(bits - 1)).on(position)) } else { position }
    }
}
