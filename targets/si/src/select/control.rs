//! Conditions, and what they steer. An `i1` is a lane mask whose bits mean something only for the active lanes.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_ir::{Block, IntPredicate, Op, Type, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::operands::ZERO;
use crate::instructions::modifier::{self, CONDITION_SHIFT};
use crate::instructions::{Field, I, condition, family};
use crate::operations::Special;
use crate::registers::class;

const ALL: Operand = Operand::Imm(-1);

/// A vector condition is a set of outcomes: less 1, equal 2, greater 4, unordered 8.
pub fn outcomes(predicate: IntPredicate) -> u32 {
    [2, 5, 4, 6, 1, 3][predicate.unsigned() as usize]
}

impl Gcn<'_> {
    pub fn compare_words(&mut self, predicate: IntPredicate, sources: [Operand; 2]) -> Reg {
        let id = family::COMPARE_32.of(predicate.is_signed());
        let mask = self.valu_with(id, &sources, outcomes(predicate) << CONDITION_SHIFT)[0];
        self.prefer_vcc(mask);
        mask
    }

    /// The words that decide a comparison of 64 bits, if one pair does.
    fn deciding_words(
        &mut self,
        predicate: IntPredicate,
        values: [Value; 2],
    ) -> Option<(IntPredicate, [Operand; 2])> {
        use IntPredicate::*;
        let (predicate, index) = match (predicate, self.constant(values[1])) {
            _ if self.width_of(values[0]) == 1 => return Some((predicate, self.sources(values))),
            _ if values.iter().all(|&each| self.unsigned_bits(each) <= 32) => (predicate.unsigned(), 0),
            _ if values.iter().all(|&each| self.signed_bits(each) <= 32) => (predicate, 0),
            (Slt | Sge | Ult | Uge, Some(bound)) if bound as i32 == 0 => (predicate, 1),
            (Sgt | Sle | Ugt | Ule, Some(bound)) if bound as i32 == -1 => (predicate, 1),
            _ => return None,
        };
        Some((predicate, values.map(|each| self.half(each, index))))
    }

    fn vector_compare(&mut self, compare: Value, inverts: bool) -> Reg {
        let (body, values) = (self.body, self.body.args::<2>(compare));
        let width = self.width_of(values[0]);
        if body.op(compare) == Op::FCmp {
            // LLVM's sets are equal 1, greater 2, less 4, unordered 8.
            let set = body.float_predicate(compare) as u32 ^ if inverts { 15 } else { 0 };
            if matches!(set, 0 | 15) {
                return self.in_scalar(if set == 0 { ZERO } else { ALL }, self.chip.mask_words());
            }
            let test = set & 8 | (set & 3) << 1 | set >> 2 & 1;
            return self.float_op(
                family::FLOAT_COMPARE.of(width),
                &values.map(|each| (each, false)),
                test << CONDITION_SHIFT,
            )[0];
        }
        let predicate =
            if inverts { body.int_predicate(compare).inverse() } else { body.int_predicate(compare) };
        let (rows, predicate, sources) = match self.deciding_words(predicate, values) {
            Some((predicate, words)) => (family::COMPARE_32, predicate, words),
            None => (family::COMPARE_64, predicate, self.sources(values)),
        };
        self.valu_with(rows.of(predicate.is_signed()), &sources, outcomes(predicate) << CONDITION_SHIFT)[0]
    }

    fn is_vector_compare(&self, value: Value) -> bool {
        matches!(self.body.op(value), Op::ICmp | Op::FCmp) && self.runs_on_vector(value)
    }

    /// A mask that stayed long in `vcc` would keep every carry and comparison on the way out of it.
    fn dies_soon(&self, value: Value) -> bool {
        const WINDOW: usize = 8;
        let later = std::iter::successors(self.body.next(value), |&each| self.body.next(each)).take(WINDOW);
        later.flat_map(|each| self.body.operands(each)).filter(|&each| each == value).count()
            == self.body.use_count(value) as usize
    }

    pub fn select_mask(&mut self, value: Value) -> Option<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        let [left, right] = (body.operand_count(value) == 2).then(|| body.args(value))?;
        let mask = match op {
            Op::ICmp if !self.runs_on_vector(value) => {
                return Some(self.choose(value, false, self.chip.mask_words(), ALL, ZERO));
            }
            Op::ICmp | Op::FCmp => self.vector_compare(value, false),
            Op::IsFpClass => self.float_op(
                family::FLOAT_CLASS.of(self.width_of(left)),
                &[(left, false), (right, false)],
                0,
            )[0],
            Op::Xor
                if self.constant(right) == Some(-1)
                    && self.is_foldable(left)
                    && self.is_vector_compare(left) =>
            {
                self.vector_compare(left, true)
            }
            Op::And | Op::Or | Op::Xor => {
                let plain = [(Op::And, family::AND), (Op::Or, family::OR), (Op::Xor, family::XOR)]
                    .into_iter()
                    .find(|each| each.0 == op)?
                    .1;
                let negated = |(kept, other): (Value, Value)| {
                    Some([kept, self.as_not(other).filter(|_| op != Op::Xor)?])
                };
                let (id, values) = match [(left, right), (right, left)].into_iter().find_map(negated) {
                    Some(values) => (if op == Op::And { family::AND_NOT } else { family::OR_NOT }, values),
                    None => (plain, [left, right]),
                };
                let sources = self.sources(values);
                self.on_masks(id, &sources)
            }
            _ => return None,
        };
        if self.dies_soon(value) {
            self.prefer_vcc(mask);
        }
        Some(mask)
    }

    /// The test and the two operands by which the scalar unit learns a uniform condition.
    fn scalar_condition(&mut self, value: Value) -> (u32, [Operand; 2]) {
        let body = self.body;
        let (value, inverts) = self.as_not(value).map_or((value, false), |inner| (inner, true));
        let (test, mut sources) = match body.matches(value, Op::ICmp).filter(|_| !self.runs_on_vector(value))
        {
            // Naming `exec` keeps the test where the mask means something for every active lane.
            None => (condition::ANY_LANE, [self.mask(value), self.exec()]),
            Some(values) => self.scalar_comparison(body.int_predicate(value), values),
        };
        self.limit_literals(
            &[if test >= condition::EQUAL_64 { Field::B64 } else { Field::B32 }; 2],
            &mut sources,
        );
        (if inverts { condition::inverse(test) } else { test }, sources)
    }

    fn scalar_comparison(&mut self, predicate: IntPredicate, values: [Value; 2]) -> (u32, [Operand; 2]) {
        if predicate.is_equality()
            && self.constant(values[1]) == Some(0)
            && let Some([tested, mask]) =
                self.fold(values[0], Op::And).filter(|_| self.width_of(values[0]) == 1)
            && let Some(bit) =
                self.constant(mask).map(|mask| mask as u32).filter(|mask| mask.is_power_of_two())
        {
            return (
                condition::BIT_CLEAR + predicate as u32,
                [self.source(tested), i64::from(bit.ilog2()).into()],
            );
        }
        match self.deciding_words(predicate, values) {
            Some((predicate, words)) if predicate.is_signed() => (predicate.unsigned() as u32, words),
            Some((predicate, words)) => (condition::UNSIGNED + predicate as u32, words),
            None => (condition::EQUAL_64 + predicate as u32, self.sources(values)),
        }
    }

    /// One of two sources, which in the vector bank are words.
    pub fn choose(
        &mut self,
        condition: Value,
        is_vector: bool,
        width: u8,
        if_true: Operand,
        if_false: Operand,
    ) -> Reg {
        if is_vector {
            let (mask, inverts) = self.as_not(condition).map_or((condition, false), |inner| (inner, true));
            let [if_false, if_true] = if inverts { [if_true, if_false] } else { [if_false, if_true] };
            let mask = self.mask(mask);
            return self.valu(I::v_cndmask_b32, &[if_false, if_true, mask]);
        }
        let (id, mut arms) = (family::SELECT.of(width), [if_true, if_false]);
        self.limit_literals(&id.row().fields[1..], &mut arms);
        let (test, [left, right]) = self.scalar_condition(condition);
        let result = self.emit(id, &[arms[0], arms[1], left, right]);
        self.last().modifiers = test << CONDITION_SHIFT;
        result
    }

    pub fn select_choice(&mut self, value: Value) -> Reg {
        let ([condition, if_true, if_false], is_vector) = (self.body.args(value), self.runs_on_vector(value));
        if self.width_of(value) > 2 {
            let [if_true, if_false] = [if_true, if_false].map(|each| self.reg(each));
            let choose = |unit| {
                self.choose(
                    condition,
                    is_vector,
                    1,
                    if_true.slice(unit, 1).into(),
                    if_false.slice(unit, 1).into(),
                )
                .into()
            };
            let words: Vec<Operand> = (0..if_true.width().into()).map(choose).collect();
            return self.tuple(&words, is_vector);
        }
        if is_vector && self.width_of(value) == 2 {
            let (if_true, if_false) = (self.halves(if_true), self.halves(if_false));
            let halves = [0, 1].map(|index| match if_true[index] == if_false[index] {
                true => if_true[index],
                false => self.choose(condition, true, 1, if_true[index], if_false[index]).into(),
            });
            return self.tuple(&halves, true);
        }
        let changes_sign =
            |arm: Value| matches!(self.body.op(arm), Op::FNeg | Op::FAbs) && self.is_foldable(arm);
        if is_vector && self.body.ty(value) == Type::F32 && (changes_sign(if_true) || changes_sign(if_false))
        {
            let [(zero, first), (one, second)] =
                [if_false, if_true].map(|arm| self.float_source((arm, false)));
            let mask = self.mask(condition);
            return self.valu_with(I::v_cndmask_b32, &[zero, one, mask], first | second << 1)[0];
        }
        let [mut if_true, mut if_false] = self.sources([if_true, if_false]);
        // The short encoding takes a VGPR for the true side.
        if is_vector
            && !self.is_vector(if_true)
            && self.is_vector(if_false)
            && self.is_foldable(condition)
            && self.is_vector_compare(condition)
        {
            let mask = self.vector_compare(condition, true);
            self.prefer_vcc(mask);
            std::mem::swap(&mut if_true, &mut if_false);
            return self.valu(I::v_cndmask_b32, &[if_false, if_true, mask.into()]);
        }
        self.choose(condition, is_vector, self.width_of(value), if_true, if_false)
    }

    /// Whether the mask for a value has no bit set for the lanes that are idle in the current block.
    fn is_exact(&self, value: Value, depth: u32) -> bool {
        let body = self.body;
        let operands = || body.operands(value).map(|each| depth > 0 && self.is_exact(each, depth - 1));
        match body.op(value) {
            Op::Const => self.constant(value) == Some(0),
            _ if body.defining_block(value) != Some(self.block) => false,
            Op::And => operands().any(|is_exact| is_exact),
            Op::Or | Op::Xor => operands().all(|is_exact| is_exact),
            Op::FCmp if body.float_predicate(value) as u32 == 15 => false,
            op => op == Op::IsFpClass || self.is_vector_compare(value),
        }
    }

    /// The active lanes in which a condition holds.
    pub fn active_lanes(&mut self, condition: Value) -> Operand {
        match (self.as_not(condition), self.constant(condition)) {
            (_, Some(-1)) => self.exec(),
            _ if self.is_exact(condition, 3) => self.mask(condition),
            (Some(inner), _) => {
                let mask = self.mask(inner);
                self.on_masks(family::AND_NOT, &[self.exec(), mask]).into()
            }
            _ => {
                let mask = self.mask(condition);
                self.on_masks(family::AND, &[self.exec(), mask]).into()
            }
        }
    }

    pub fn merge_lanes(&mut self, old: Value, new: Value) -> Reg {
        let (id, sources) = match (self.constant(old), self.constant(new)) {
            (Some(0), _) => {
                let lanes = self.active_lanes(new);
                return self.in_scalar(lanes, self.chip.mask_words());
            }
            (Some(_), _) => (family::OR_NOT, [self.mask(new), self.exec()]),
            (_, Some(0)) => (family::AND_NOT, [self.mask(old), self.exec()]),
            (_, Some(_)) => (family::OR, [self.mask(old), self.exec()]),
            _ => {
                let old = self.mask(old);
                (
                    family::OR,
                    [self.on_masks(family::AND_NOT, &[old, self.exec()]).into(), self.active_lanes(new)],
                )
            }
        };
        self.on_masks(id, &sources)
    }

    pub fn select_branch(&mut self, branch: Value) {
        let (body, block) = (self.body, self.block);
        let (condition, [taken, other]) =
            (body.operand(branch, 0), [0, 1].map(|index| body.successor(block, index)));
        if Special::Loop.is(body, condition) {
            let finished = self.reg(body.operand(condition, 0));
            self.emit_void(I::loop_lanes, &[finished.into(), other.into()]);
            self.machine[block].skips_to = Some(taken);
        } else if let Some([opener]) = body.matches(condition, Op::ExtractValue) {
            let operand = body.operand(opener, 0);
            let saved = if Special::If.is(body, opener) {
                let mask = self.mask(operand);
                let saved = self.emit(I::if_lanes, &[mask, other.into()]);
                self.last().modifiers = if body.variant(opener) == 0 { 0 } else { modifier::HAS_ELSE };
                saved
            } else {
                let mask = class(false, self.chip.mask_words());
                let (skipped, saved) = (self.reg(operand), self.machine.new_reg(mask));
                self.pending_else = Some((skipped, saved));
                self.emit_void(I::else_lanes, &[saved.into(), other.into()]);
                saved
            };
            self.machine[block].skips_to = Some(other);
            // The annotation puts the saved lanes right after the condition.
            let lanes = body.next(condition).expect("the second result");
            self.push(Inst::jump(taken));
            return self.define(lanes, saved);
        } else {
            let (test, [left, right]) = self.scalar_condition(condition);
            self.emit_void(I::branch_if, &[other.into(), left, right]);
            self.last().modifiers = condition::inverse(test) << CONDITION_SHIFT;
        }
        self.push(Inst::jump(taken));
    }

    /// Turns lanes back on, before anything else in a block.
    pub fn restore_lanes(&mut self, block: Block) {
        if let Some((skipped, saved)) = self.pending_else.take() {
            self.emit_void(I::else_begin, &[Operand::def(saved), skipped.into()]);
        }
        let body = self.body;
        let first = body.instructions(block).find(|&each| body.op(each) != Op::Phi);
        if let Some(end) = first.filter(|&each| Special::EndCf.is(body, each)) {
            let lanes = body.operand(end, 0);
            let reg = self.reg(lanes);
            self.emit_void(I::end_lanes, &[reg.into()]);
            // Such a mask has only the skipped lanes, so it cannot stand in for that of an inner region.
            let is_partial =
                |[opener]: [Value; 1]| Special::Else.is(body, opener) || body.variant(opener) != 0;
            self.last().modifiers = if body.matches(lanes, Op::ExtractValue).is_some_and(is_partial) {
                modifier::HAS_ELSE
            } else {
                0
            };
        }
    }
}
