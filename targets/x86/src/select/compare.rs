//! Compares, and what reads their flags: truths, selects and branches.

use xllc_backend::machine::{Inst, Reg};
use xllc_ir::{Block, FloatPredicate, IntPredicate, Op, Type, Value, mask, sign_extend};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::families::COMPARE_TO_FLAGS;
use crate::instructions::{Condition, Form, Place, Size, X};
use crate::registers::{GPR, ST0};

/// What the flags say: one condition or either of two, or the opposite of that.
#[derive(Clone, Copy)]
struct Outcome {
    first: Condition,
    second: Option<Condition>,
    is_negated: bool,
}

impl From<Condition> for Outcome {
    fn from(first: Condition) -> Self {
        Self { first, second: None, is_negated: false }
    }
}

impl X86Selector<'_> {
    /// Sets the flags from an `i1`.
    fn test(&mut self, truth: Value) -> Outcome {
        let body = self.body;
        let is_here = body.defining_block(truth) == Some(self.block);
        match body.op(truth) {
            Op::ICmp if is_here => self.compare_integers(truth).into(),
            Op::FCmp if is_here => self.compare_floats(truth),
            Op::Trunc if is_here => {
                let place = self.place(body.operand(truth, 0));
                self.put_void(X::TestImm.sized(Size::Byte).imm(1).on(place));
                Condition::NOT_EQUAL.into()
            }
            Op::And | Op::Or if self.is_foldable(truth) => {
                let [mut left, mut right] = body.args(truth).map(|each| self.truth_in_byte(each));
                if body.op(truth) == Op::Or {
                    left = self.put(X::Or.sized(Size::Byte).with(left).on(right));
                    right = left;
                }
                self.put_void(X::Test.sized(Size::Byte).with(left).on(right));
                Condition::NOT_EQUAL.into()
            }
            _ => {
                let reg = self.reg(truth);
                self.put_void(X::Test.with(reg).on(reg));
                Condition::NOT_EQUAL.into()
            }
        }
    }

    fn truth_in_byte(&mut self, truth: Value) -> Reg {
        if !(matches!(self.body.op(truth), Op::ICmp | Op::FCmp)
            && (truth == self.current || self.is_foldable(truth)))
        {
            return self.reg(truth);
        }
        let Outcome { first, second, is_negated } = self.test(truth);
        let mut set = |condition: Condition| {
            self.put(Form::from(X::SetIf).when(if is_negated { condition.inverse() } else { condition }))
        };
        let (first, second) = (set(first), second.map(set));
        second.map_or(first, |second| {
            self.put(if is_negated { X::And } else { X::Or }.sized(Size::Byte).with(first).on(second))
        })
    }

    pub(super) fn select_truth(&mut self, compare: Value) -> Reg {
        let byte = self.truth_in_byte(compare);
        self.put(X::ZeroExtendByte.on(byte))
    }

    /// A load is read in place only by a compare that is emitted once.
    fn compared_place(&mut self, value: Value, is_once: bool) -> Place {
        if is_once { self.place(value) } else { self.reg(value).into() }
    }

    fn compare_integers(&mut self, compare: Value) -> Condition {
        let (body, [mut left, mut right]) = (self.body, self.body.args(compare));
        let (mut predicate, size) = (body.int_predicate(compare), self.size_of(left));
        let is_once = body.use_count(compare) == 1;
        if self.imm(right).is_none() && (self.imm(left).is_some() || self.folds_load(left, 1)) {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        let Some(number) = self.imm(right) else {
            if let Some(narrow) = self.compare_narrow(predicate, left, right, is_once) {
                return narrow;
            }
            let form = X::Compare.sized(size).with(self.reg(left)).on(self.compared_place(right, is_once));
            self.put_void(form);
            return Condition::of(predicate);
        };
        if number == 0
            && predicate.is_equality()
            && let Some([one, other]) = self.fold(left, Op::And)
        {
            let is_set = self.test_bits([one, other], size, is_once);
            return if predicate == IntPredicate::Ne { is_set } else { is_set.inverse() };
        }
        if let Some((source, narrow, is_signed)) = self.narrow_field(left, is_once) {
            let fits = number
                == if is_signed {
                    sign_extend(number as u64, narrow.bits())
                } else {
                    number & mask(narrow.bits()) as i64
                };
            if fits {
                let form = X::CompareImm
                    .sized(narrow)
                    .imm(sign_extend(number as u64, narrow.bits()))
                    .on(self.narrow_place(source, left));
                self.put_void(form);
                return Condition::of(if is_signed { predicate } else { predicate.unsigned() });
            }
        }
        let place = self.compared_place(left, is_once);
        let (reg, condition) = match (place, predicate, number) {
            (Place::Register(reg), IntPredicate::Slt, 0) => (reg, Condition::SIGN),
            (Place::Register(reg), IntPredicate::Sgt, -1) => (reg, Condition::SIGN.inverse()),
            (Place::Register(reg), IntPredicate::Slt, 1) => (reg, Condition::of(IntPredicate::Sle)),
            (Place::Register(reg), _, 0) => (reg, Condition::of(predicate)),
            _ => {
                self.put_void(X::CompareImm.sized(size).imm(number).on(place));
                return Condition::of(predicate);
            }
        };
        self.put_void(X::Test.sized(size).with(reg).on(reg));
        condition
    }

    /// Where `value` is only the extension of fewer bytes: what holds them, how many, and whether it is signed.
    fn narrow_field(&self, value: Value, may_load: bool) -> Option<(Value, Size, bool)> {
        let body = self.body;
        match body.op(value) {
            Op::Load if may_load && body.access(value).narrow_bytes != 0 && self.can_fold_load(value) => {
                Some((
                    value,
                    Size::of_bytes(body.access(value).narrow_bytes.into()),
                    body.access(value).signed,
                ))
            }
            op @ (Op::And | Op::SExtInReg) if self.is_foldable(value) => {
                match (op, self.with_constant(value, op)?) {
                    (Op::And, (source, 0xff)) | (Op::SExtInReg, (source, 8)) => {
                        Some((source, Size::Byte, op != Op::And))
                    }
                    (Op::And, (source, 0xffff)) | (Op::SExtInReg, (source, 16)) => {
                        Some((source, Size::Half, op != Op::And))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn narrow_place(&mut self, source: Value, whole: Value) -> Place {
        if source == whole { self.address(source).into() } else { self.reg(source).into() }
    }

    /// Compares two zero-extended fields in their own size, where that saves an extension or a load.
    fn compare_narrow(
        &mut self,
        mut predicate: IntPredicate,
        mut left: Value,
        mut right: Value,
        is_once: bool,
    ) -> Option<Condition> {
        if self.narrow_field(right, is_once).is_none() {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        let (source, size, _) = self.narrow_field(right, is_once).filter(|field| !field.2)?;
        let left = match self.narrow_field(left, false) {
            Some((inner, own, false)) if own == size => inner,
            _ => {
                let bits = self.size_of(left).bits();
                let known = xllc_backend::analysis::KnownBits::to_depth(self.module, self.body, left, 2);
                (known.leading_zeros(bits) >= bits - size.bits()).then_some(left)?
            }
        };
        let form = X::Compare.sized(size).with(self.reg(left)).on(self.narrow_place(source, right));
        self.put_void(form);
        Some(Condition::of(predicate.unsigned()))
    }

    /// Returns the condition that two values have a bit in common.
    fn test_bits(&mut self, pair: [Value; 2], size: Size, is_once: bool) -> Condition {
        let (body, [left, right]) = (self.body, self.commuted(pair, 1));
        let one_shifted = |value: Value| {
            self.fold(value, Op::Shl).filter(|&[one, _]| self.imm(one) == Some(1)).map(|[_, by]| by)
        };
        let variable =
            self.fold(left, Op::LShr).filter(|&[_, by]| self.imm(right) == Some(1) && !body.is_constant(by));
        let variable = variable
            .or_else(|| Some([right, one_shifted(left)?]))
            .or_else(|| Some([left, one_shifted(right)?]));
        let form = match (variable, body.as_bits(right)) {
            (Some([word, by]), _) => X::TestBit.sized(size).on(self.reg(word)).with(self.count(by, size)),
            (_, Some(bits @ ..=0xffff_ffff)) => {
                let size = if bits < 256 { Size::Byte } else { Size::Word };
                let is_in_place =
                    is_once && size == Size::Byte && body.op(left) == Op::Load && self.can_fold_load(left);
                let place =
                    if is_in_place { self.address(left).into() } else { self.compared_place(left, is_once) };
                X::TestImm.sized(size).imm(sign_extend(bits, size.bits())).on(place)
            }
            (_, Some(bits)) if bits.is_power_of_two() => {
                X::TestBitImm.sized(size).imm(i64::from(bits.ilog2())).on(self.reg(left))
            }
            _ if let Some(number) = self.imm(right) => X::TestImm.sized(size).imm(number).on(self.reg(left)),
            _ => X::Test.sized(size).with(self.reg(left)).on(self.compared_place(right, is_once)),
        };
        self.put_void(form);
        if matches!(form.x, X::TestBit | X::TestBitImm) { Condition::BELOW } else { Condition::NOT_EQUAL }
    }

    /// Unordered operands set the zero, parity and carry flags all at once.
    fn compare_floats(&mut self, compare: Value) -> Outcome {
        use FloatPredicate::*;
        let (mut predicate, [mut left, mut right]) =
            (self.body.float_predicate(compare), self.body.args(compare));
        if matches!(predicate, Olt | Ole | Ugt | Uge) {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        let ty = self.body.ty(left);
        if ty == Type::F80 {
            self.push_extended_pair([right, left], 0);
            self.put_void(X::StackCompare.on(Reg::physical(ST0 + 1, 1)));
            self.drop_top();
        } else {
            let form = COMPARE_TO_FLAGS.of(ty).with(self.reg(left));
            let place = self.compared_place(right, self.body.use_count(compare) == 1);
            self.put_void(form.on(place));
        }
        let either = |first, second| Outcome {
            first,
            second: Some(second),
            is_negated: matches!(predicate, Oeq | False),
        };
        match predicate {
            Oeq | Une => either(Condition::NOT_EQUAL, Condition::PARITY),
            False | True => either(Condition::PARITY.inverse(), Condition::PARITY),
            Ogt => Condition::ABOVE.into(),
            Oge => Condition::ABOVE_OR_EQUAL.into(),
            Ult => Condition::BELOW.into(),
            Ule => Condition::ABOVE.inverse().into(),
            One => Condition::NOT_EQUAL.into(),
            Ueq => Condition::EQUAL.into(),
            Uno => Condition::PARITY.into(),
            _ => Condition::PARITY.inverse().into(),
        }
    }

    /// The operands of `value`, if it is the number 1 just where one is below the other.
    fn as_carry(&self, value: Value) -> Option<[Value; 2]> {
        let [truth] = self.fold(value, Op::ZExt)?;
        let [left, right] = self
            .body
            .matches(truth, Op::ICmp)
            .filter(|_| self.body.defining_block(truth) == Some(self.block))?;
        match self.body.int_predicate(truth) {
            IntPredicate::Ult => Some([left, right]),
            IntPredicate::Ugt if !self.body.is_constant(right) => Some([right, left]),
            _ => None,
        }
    }

    /// A sum or a difference with a carry, as the limbs of a wide integer have.
    pub(super) fn select_with_carry(&mut self, value: Value) -> Option<Reg> {
        let (op, size, [first, second]) = (self.body.op(value), self.size_of(value), self.body.args(value));
        let (rest, [below, above]) = match self.as_carry(second) {
            Some(compared) => (first, compared),
            None => (second, self.as_carry(first).filter(|_| op == Op::Add)?),
        };
        let (by_register, by_number) =
            if op == Op::Add { (X::AddCarry, X::AddCarryImm) } else { (X::SubBorrow, X::SubBorrowImm) };
        let form = match self.fold(rest, op).filter(|pair| !self.folds_load(pair[0], 1)) {
            Some([kept, other]) if let Some(number) = self.imm(other) => {
                by_number.sized(size).imm(number).on(self.reg(kept))
            }
            Some([kept, other]) => by_register.sized(size).with(self.reg(kept)).on(self.place(other)),
            None => by_number.sized(size).imm(0).on(self.reg(rest)),
        };
        let compare = match self.imm(above) {
            Some(number) => X::CompareImm.sized(self.size_of(below)).imm(number).on(self.reg(below)),
            None => X::Compare.sized(self.size_of(below)).with(self.reg(below)).on(self.reg(above)),
        };
        self.put_void(compare);
        Some(self.put(form))
    }

    pub(super) fn select_choice(&mut self, select: Value) -> Reg {
        if self.class_of(select) != GPR {
            return self.select_by_mask(select);
        }
        let ([truth, if_true, if_false], size) = (self.body.args(select), self.size_of(select));
        // A constant is made anew for each use, so it is as good to overwrite as a value that dies.
        let rank = |value: Value| {
            if self.is_spent(value) {
                2 + u8::from(self.body.op(value) == Op::Phi)
            } else {
                self.body.is_constant(value).into()
            }
        };
        let prefers_true = rank(if_true) > rank(if_false);
        let (mut moved, mut kept) = (self.reg(if_true), self.reg(if_false));
        let Outcome { mut first, second, is_negated } = self.test(truth);
        if second.is_none() && prefers_true {
            first = first.inverse();
        }
        if is_negated || second.is_none() && prefers_true {
            std::mem::swap(&mut moved, &mut kept);
        }
        [first].into_iter().chain(second).fold(kept, |kept, condition| {
            self.put(X::MoveIf.sized(size).when(condition).with(kept).on(moved))
        })
    }

    pub(super) fn branch(&mut self, truth: Value, mut targets: [Block; 2]) {
        if targets[0] != targets[1] {
            let outcome = self.test(truth);
            if outcome.is_negated {
                targets.reverse();
            }
            for condition in [outcome.first].into_iter().chain(outcome.second) {
                self.put_void(X::JumpIf.imm(targets[0]).when(condition));
            }
        }
        self.push(Inst::jump(targets[1]));
    }
}
