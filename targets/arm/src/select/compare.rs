//! Compares, and what reads their flags: truths, selects and branches.

use xllc_backend::machine::{Constraint, Inst, Opcode, Operand, OperandKind, Reg};
use xllc_backend::operands;
use xllc_ir::{Block, FloatPredicate, IntPredicate, Op, Value};
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::instructions::{Arm, ArmInst, Condition, Field, Role, Shift, ShiftKind, families};
use crate::legalize::Own;
use crate::registers::WORD;

/// The same test against a constant that is one more or less.
fn neighbour(predicate: IntPredicate, constant: u32) -> Option<(IntPredicate, u32)> {
    use IntPredicate::*;
    let (other, step) = match predicate {
        Eq | Ne => return None,
        Ult => (Ule, -1),
        Uge => (Ugt, -1),
        Slt => (Sle, -1),
        Sge => (Sgt, -1),
        Ule => (Ult, 1),
        Ugt => (Uge, 1),
        Sle => (Slt, 1),
        Sgt => (Sge, 1),
    };
    let moved = if predicate.is_signed() {
        (constant as i32).checked_add(step)? as u32
    } else {
        constant.checked_add_signed(step)?
    };
    Some((other, moved))
}

impl ArmSelector<'_> {
    /// Whether a truth is a compare that can be done where it is used.
    pub(super) fn is_compare(&self, truth: Value) -> bool {
        self.body.defining_block(truth) == Some(self.block)
            && (matches!(self.body.op(truth), Op::ICmp | Op::FCmp)
                || Own::of(self.body, truth) == Some(Own::Compare))
    }

    /// Sets the flags from an `i1`.
    pub(super) fn test(&mut self, truth: Value) -> Condition {
        let body = self.body;
        let (inst, condition) = match body.op(truth) {
            Op::ICmp if self.is_compare(truth) => self.comparison(truth),
            Op::FCmp if self.is_compare(truth) => return self.compare_floats(truth),
            Op::Custom if self.is_compare(truth) => return self.compare_wide(truth),
            Op::Trunc if self.is_foldable(truth) => {
                (Arm::Tst.on(&operands![self.reg(body.operand(truth, 0)), 1]), Condition::NE)
            }
            Op::And | Op::Or
                if self.is_foldable(truth)
                    && let Some(condition) = self.chain(truth) =>
            {
                return condition;
            }
            _ => (Arm::Cmp.on(&operands![self.reg(truth), 0]), Condition::NE),
        };
        self.push(inst);
        condition
    }

    /// Two compares with one condition: the second runs only if the first has not decided.
    fn chain(&mut self, joined: Value) -> Option<Condition> {
        let (body, parts) = (self.body, self.body.args::<2>(joined));
        if !parts.iter().all(|&each| body.op(each) == Op::ICmp && self.is_compare(each))
            || body.int_predicate(parts[0]) != body.int_predicate(parts[1])
        {
            return None;
        }
        let [(first, one), (second, other)] = parts.map(|each| self.comparison(each));
        (one == other).then(|| {
            self.push(first);
            self.push(second.when(if body.op(joined) == Op::And { one } else { one.inverse() }));
            one
        })
    }

    /// The one instruction of an `icmp`, with its operands made.
    fn comparison(&mut self, compare: Value) -> (Inst, Condition) {
        use IntPredicate::*;
        let (mut predicate, [mut left, mut right]) =
            (self.body.int_predicate(compare), self.body.args(compare));
        if self.is_more_flexible(Arm::Cmp, left, right) {
            (left, right, predicate) = (right, left, predicate.swapped());
        }
        let constant = self.constant(right);
        if constant == Some(0)
            && predicate.is_equality()
            && let Some([word, mask]) = self.fold(left, Op::And)
            && self.constant(mask).is_none_or(|mask| self.set.holding(Arm::Tst, mask).is_some())
        {
            return (self.binary([Arm::Tst; 2], word, mask), Condition::of(predicate));
        }
        let inst = self.on(Arm::Cmp, [left]);
        let held = |(predicate, constant): (IntPredicate, u32)| {
            Some((self.set.holding(Arm::Cmp, constant)?, Condition::of(predicate)))
        };
        let ((arm, held), condition) = match (predicate, constant) {
            // The sign alone decides, which an `s` form can give.
            (Slt, Some(0)) | (Sle, Some(u32::MAX)) => ((Arm::Cmp, 0.into()), Condition::MI),
            (Sge, Some(0)) | (Sgt, Some(u32::MAX)) => ((Arm::Cmp, 0.into()), Condition::PL),
            (_, Some(constant))
                if let Some(way) =
                    held((predicate, constant)).or_else(|| held(neighbour(predicate, constant)?)) =>
            {
                way
            }
            _ => return (self.then_flexible(inst, right), Condition::of(predicate)),
        };
        (arm.on(&[inst.operands[0], held]), condition)
    }

    /// Unordered operands set the carry and overflow flags.
    fn compare_floats(&mut self, compare: Value) -> Condition {
        use FloatPredicate::*;
        let (predicate, [left, right]) = (self.body.float_predicate(compare), self.body.args(compare));
        let class = self.class_of(left);
        let spare =
            matches!(predicate, One | Ueq | False | True).then(|| self.emit_def(Opcode::UNDEF, WORD, &[]));
        let inst = match self.body.as_bits(right) {
            Some(0) => self.on(families::VCMP_ZERO.of(class), [left]),
            _ => self.on(families::VCMP.of(class), [left, right]),
        };
        self.push(inst);
        self.emit_void(Arm::ReadFloatFlags, &[]);
        // Any register equals itself, which turns "unordered", or every outcome, into "equal".
        if let Some(spare) = spare {
            let condition = if matches!(predicate, One | Ueq) { Condition::VS } else { Condition::ALWAYS };
            self.push(Arm::Cmp.on(&operands![spare, spare]).when(condition));
        }
        match predicate {
            Oeq | Ueq | True => Condition::EQ,
            Une | One | False => Condition::NE,
            Ogt => Condition::GT,
            Oge => Condition::GE,
            Olt => Condition::MI,
            Ole => Condition::LS,
            Ord => Condition::VC,
            Uno => Condition::VS,
            Ugt => Condition::HI,
            Uge => Condition::PL,
            Ult => Condition::LT,
            Ule => Condition::LE,
        }
    }

    /// Emits an instruction that leaves `kept` as its result unless the condition holds.
    pub(super) fn put_if(&mut self, condition: Condition, mut inst: Inst, kept: Reg) -> Reg {
        let OperandKind::Def(class, _) = self.machine.isa.info(inst.opcode).operands[0] else {
            unreachable!("a row with a result")
        };
        let result = self.machine.new_reg(class);
        inst.operands.insert(0, Operand::Def(result, Constraint::Tied(inst.operands.len() as u16 + 1)));
        inst.operands.push(kept.into());
        self.push(inst.when(condition));
        result
    }

    pub(super) fn put_if_true(&mut self, truth: Value, inst: Inst, kept: Reg) -> Reg {
        let condition = self.test(truth);
        self.put_if(condition, inst, kept)
    }

    pub(super) fn select_truth(&mut self, compare: Value) -> Reg {
        let (body, one) = (self.body, Arm::Mov.on(&operands![1]));
        let top = |reg: Reg, by: u32| Arm::Mov.on(&[reg.into()]).shifted(Shift::by(ShiftKind::Right, by));
        match self
            .with_constant(compare, Op::ICmp)
            .map(|(left, right)| (body.int_predicate(compare), left, right))
        {
            Some((IntPredicate::Slt, left, 0)) => {
                let sign = top(self.reg(left), 31);
                self.put(sign)
            }
            // Only zero has 32 leading zeros.
            Some((IntPredicate::Eq, left, 0)) => {
                let count = self.on(Arm::Clz, [left]);
                let count = self.put(count);
                self.put(top(count, 5))
            }
            Some((IntPredicate::Ne, left, 0)) if self.is_spent(left) => {
                let reg = self.reg(left);
                self.emit_void(Arm::Cmp, &operands![reg, 0]);
                self.put_if(Condition::NE, one, reg)
            }
            _ => {
                let zero = self.word(0);
                self.put_if_true(compare, one, zero)
            }
        }
    }

    fn is_predicable(&self, value: Value) -> bool {
        use Op::*;
        self.is_foldable(value)
            && matches!(
                self.body.op(value),
                Add | PtrAdd | Sub | And | Or | Xor | Shl | LShr | AShr | SExtInReg
            )
            && self.body.ty(value) != xllc_ir::Type::I1
    }

    /// How well a value does as the one that a conditional instruction overwrites.
    pub(super) fn fitness_to_keep(&self, value: Value) -> u8 {
        match self.body.op(value) {
            // A running value stays in its phi's register.
            Op::Phi if self.body.defining_block(value) == Some(self.block) && !self.is_requested(value) => 5,
            _ if self.is_spent(value) => 4,
            op if op.is_constant() => 1,
            _ if self.is_requested(value) => 2,
            _ => 3,
        }
    }

    /// One instruction, not tied to any operand, that gives a value.
    fn giving(&mut self, value: Value) -> Inst {
        let class = self.class_of(value);
        if class != WORD {
            return self.on(families::VMOV.of(class), [value]);
        }
        if let Some(inst) = self.is_predicable(value).then(|| self.arithmetic(value)).flatten() {
            let is_plain = Arm::of(&inst).map(Arm::row).is_some_and(|row| {
                !row.mnemonic.is_empty() && matches!(row.fields[0], Field::Register { role: Role::Write, .. })
            });
            return if is_plain { inst } else { Arm::Mov.on(&[self.put(inst).into()]) };
        }
        match self.constant(value) {
            Some(small @ ..=0xffff) if self.set.holding(Arm::Mov, small).is_none() => {
                Arm::Movw.on(&[i64::from(small).into()])
            }
            _ => self.then_flexible(Arm::Mov.on(&[]), value),
        }
    }

    pub(super) fn select_choice(&mut self, select: Value) -> Reg {
        let [truth, if_true, if_false] = self.body.args(select);
        // What can be done under the condition is not kept, unless the other arm could only be copied.
        let rank = |value: Value, other: Value| match self.is_predicable(value) {
            true if self.constant(other).is_some() => 4,
            true => 0,
            false => self.fitness_to_keep(value),
        };
        let keeps_true = rank(if_true, if_false) > rank(if_false, if_true);
        let (moved, kept) = if keeps_true { (if_false, if_true) } else { (if_true, if_false) };
        let (inst, kept) = (self.giving(moved), self.reg(kept));
        let condition = self.test(truth);
        self.put_if(if keeps_true { condition.inverse() } else { condition }, inst, kept)
    }

    pub(super) fn branch(&mut self, truth: Value, targets: [Block; 2]) {
        if targets[0] != targets[1] {
            let mut branch = Arm::BranchIf.on(&[targets[0].into()]);
            branch.set_condition(self.test(truth));
            self.push(branch);
        }
        self.push(Inst::jump(targets[1]));
    }
}
