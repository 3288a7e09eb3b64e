//! HVX: the operations that are legal on its registers and its masks.

use xllc_backend::machine::{Constraint, Inst, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{IntPredicate, Op, Result, Type, Value, mask};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use super::compare::Condition;
use crate::hvx::arithmetic::{self, by_lanes, splat_bits};
use crate::hvx::{self, BYTE_ONES, applied, is_mask, uncast};
use crate::instructions::Hex::{self, *};
use crate::instructions::Modifiers;

/// Gives `result` the first vector or pair where a scalar predicate holds, and else the second.
pub fn choose_vector(result: Reg, (predicate, is_negated): Condition, [first, second]: [Reg; 2]) -> Inst {
    let mut inst = match result.width() {
        1 => IfMoveVector.with(&[result], &operands![first, predicate, second]),
        _ => IfCombineVectors.with(&[result], &operands![first.high(), first.low(), predicate, second]),
    };
    inst.operands[0] = Operand::Def(result, Constraint::Tied(inst.operands.len() as u16 - 1));
    inst.modifiers = if is_negated { Modifiers::NEGATED } else { 0 };
    inst
}

/// For a relation and a width: the compare, and its forms that join a mask by `and`, `or` and `xor`.
fn compares(predicate: IntPredicate, lane_bits: u32) -> [Hex; 4] {
    #[rustfmt::skip]
    let rows = match predicate {
        _ if predicate.is_equality() => [
            [V6_veqb, V6_veqb_and, V6_veqb_or, V6_veqb_xor],
            [V6_veqh, V6_veqh_and, V6_veqh_or, V6_veqh_xor],
            [V6_veqw, V6_veqw_and, V6_veqw_or, V6_veqw_xor],
        ],
        _ if predicate.is_signed() => [
            [V6_vgtb, V6_vgtb_and, V6_vgtb_or, V6_vgtb_xor],
            [V6_vgth, V6_vgth_and, V6_vgth_or, V6_vgth_xor],
            [V6_vgtw, V6_vgtw_and, V6_vgtw_or, V6_vgtw_xor],
        ],
        _ => [
            [V6_vgtub, V6_vgtub_and, V6_vgtub_or, V6_vgtub_xor],
            [V6_vgtuh, V6_vgtuh_and, V6_vgtuh_or, V6_vgtuh_xor],
            [V6_vgtuw, V6_vgtuw_and, V6_vgtuw_or, V6_vgtuw_xor],
        ],
    };
    by_lanes(rows, lane_bits)
}

/// The form of a row that adds its result to a register, and the width of the lanes that it adds.
fn accumulating(hex: Hex) -> Option<(Hex, u32)> {
    Some(match hex {
        V6_vmpyih => (V6_vmpyih_acc, 16),
        V6_vmpyihb => (V6_vmpyihb_acc, 16),
        V6_vaslh => (V6_vaslh_acc, 16),
        V6_vasrh => (V6_vasrh_acc, 16),
        V6_vmpyiewuh => (V6_vmpyiewuh_acc, 32),
        V6_vmpyiwb => (V6_vmpyiwb_acc, 32),
        V6_vmpyiwh => (V6_vmpyiwh_acc, 32),
        V6_vaslw => (V6_vaslw_acc, 32),
        V6_vasrw => (V6_vasrw_acc, 32),
        V6_vrmpyub => (V6_vrmpyub_acc, 32),
        V6_vrmpyubv => (V6_vrmpyubv_acc, 32),
        V6_vrmpybv => (V6_vrmpybv_acc, 32),
        _ => return None,
    })
}

impl HexagonSelector<'_> {
    /// An instruction that makes a vector or a mask, other than a load, a call or one of the target's own.
    pub(super) fn select_vector(&mut self, value: Value) -> Result<Reg> {
        let body = self.body;
        let (op, ty, first) = (body.op(value), body.ty(value), body.operand(value, 0));
        let second = body.operands(value).nth(1).unwrap_or(first);
        Ok(match op {
            Op::Bitcast => self.reg(first),
            Op::BuildVector => self.build_vector(value),
            Op::Select => self.choose_lanes(value),
            Op::SExt => self.where_set(first, -1),
            Op::ZExt => self.where_set(first, by_lanes([BYTE_ONES, 0x1_0001, 1], ty.bits())),
            Op::ICmp => match self.compare_lanes(value) {
                (mask, true) => self.emit(V6_pred_not, &[mask.into()]),
                (mask, false) => mask,
            },
            _ if is_mask(ty) => self.mask_logic(value, first, second),
            Op::And | Op::Or | Op::Xor => self.vector_logic(value, first, second),
            Op::Add if let Some(sum) = self.accumulate_lanes(first, second)? => sum,
            Op::Add if let Some(sum) = self.accumulate_lanes(second, first)? => sum,
            _ => match arithmetic::row(op, ty.bits()).ok_or_else(|| self.unsupported())? {
                hex if body.ty(second).is_vector() && body.operand_count(value) == 2 => {
                    self.on(hex, [first, second])
                }
                hex => self.on(hex, [first]),
            },
        })
    }

    fn is_all_ones(&self, vector: Value) -> bool {
        splat_bits(self.body, vector) == Some(mask(self.body.ty(vector).bits()))
    }

    fn vector_complemented(&self, vector: Value) -> Option<Value> {
        self.body.matches(vector, Op::Xor).filter(|&[_, ones]| self.is_all_ones(ones)).map(|[inner, _]| inner)
    }

    /// A mask for a user that can take either sense.
    pub(super) fn mask_condition(&mut self, value: Value) -> Condition {
        match self.vector_complemented(value) {
            Some(inverse) => (self.reg(inverse), true),
            // Where others compare the same, one instruction is left.
            None if self.is_negated_compare(value) => self.compare_lanes(value),
            None => (self.reg(value), false),
        }
    }

    fn is_negated_compare(&self, value: Value) -> bool {
        self.body.op(value) == Op::ICmp
            && self.body.defining_block(value) == Some(self.block)
            && self.ordered_operands(value).1
    }

    /// The operands as `eq` or `gt` takes them, and whether that gives the opposite.
    fn ordered_operands(&self, compare: Value) -> ([Value; 2], bool) {
        use IntPredicate::*;
        let ([left, right], predicate) = (self.body.args(compare), self.body.int_predicate(compare));
        let ordered = if matches!(predicate, Slt | Ult | Sge | Uge) { [right, left] } else { [left, right] };
        (ordered, matches!(predicate, Ne | Sle | Ule | Sge | Uge))
    }

    fn compare_lanes(&mut self, compare: Value) -> Condition {
        let (([left, right], is_negated), predicate) =
            (self.ordered_operands(compare), self.body.int_predicate(compare));
        let bits = self.body.ty(left).bits();
        // A test of bits within bytes is the move from a vector to a mask.
        if let Some([source, tested]) =
            self.body.matches(left, Op::And).filter(|_| bits == 8 && predicate.is_equality())
            && let Some((tested, wanted)) = splat_bits(self.body, tested).zip(splat_bits(self.body, right))
            && (wanted == 0 || wanted == tested && tested.is_power_of_two())
        {
            let (source, tested) = (self.reg(source), self.word(tested as i64 * BYTE_ONES));
            return (self.emit(V6_vandvrt, &operands![source, tested]), is_negated != (wanted == 0));
        }
        (self.on(compares(predicate, bits)[0], [left, right]), is_negated)
    }

    fn mask_logic(&mut self, value: Value, left: Value, right: Value) -> Reg {
        if let Some(inverse) = self.vector_complemented(value) {
            return match self.mask_condition(inverse) {
                (mask, true) => mask,
                (mask, false) => self.emit(V6_pred_not, &[mask.into()]),
            };
        }
        let (form, plain, with_complement) = match self.body.op(value) {
            Op::And => (1, V6_pred_and, Some(V6_pred_and_n)),
            Op::Or => (2, V6_pred_or, Some(V6_pred_or_n)),
            _ => (3, V6_pred_xor, None),
        };
        for (sum, term) in [(left, right), (right, left)] {
            if let Some([one, _]) = self.fold(term, Op::ICmp).filter(|_| self.is_spent(sum))
                && let ([first, second], false) = self.ordered_operands(term)
            {
                let rows = compares(self.body.int_predicate(term), self.body.ty(one).bits());
                return self.on(rows[form], [sum, first, second]);
            }
        }
        for (one, other) in [(left, right), (right, left)] {
            let is_negated = self.vector_complemented(other).is_some() || self.is_negated_compare(other);
            if let Some(hex) = with_complement.filter(|_| is_negated) {
                let (one, (other, is_negated)) = (self.reg(one), self.mask_condition(other));
                return self.emit(if is_negated { hex } else { plain }, &operands![one, other]);
            }
        }
        self.on(plain, [left, right])
    }

    /// A vector with the bytes of a word where a mask is set, and zeros elsewhere.
    fn where_set(&mut self, mask: Value, bytes: i64) -> Reg {
        let (mask, is_negated) = if self.subtarget.has_row(V6_vandnqrt) {
            self.mask_condition(mask)
        } else {
            (self.reg(mask), false)
        };
        let bytes = self.word(bytes);
        self.emit(if is_negated { V6_vandnqrt } else { V6_vandqrt }, &operands![mask, bytes])
    }

    /// The word that a constant repeats.
    fn repeated_word(&self, vector: Value) -> Option<i64> {
        Some(
            splat_bits(self.body, vector)? as i64
                * by_lanes([BYTE_ONES, 0x1_0001, 1], self.body.ty(vector).bits()),
        )
    }

    fn vector_logic(&mut self, value: Value, left: Value, right: Value) -> Reg {
        match self.body.op(value) {
            Op::And
                if let Some(([mask], bytes)) =
                    self.body.matches(left, Op::SExt).zip(self.repeated_word(right)) =>
            {
                self.where_set(mask, bytes)
            }
            Op::And => self.on(V6_vand, [left, right]),
            Op::Or => self.on(V6_vor, [left, right]),
            _ if self.is_all_ones(right) => self.on(V6_vnot, [left]),
            _ => self.on(V6_vxor, [left, right]),
        }
    }

    /// `sum + term` in one instruction, if the term is a product or a shift.
    fn accumulate_lanes(&mut self, sum: Value, term: Value) -> Result<Option<Reg>> {
        let body = self.body;
        let form = applied(body, term)
            .filter(|_| self.is_foldable(term) && self.is_spent(sum))
            .and_then(accumulating);
        let Some((hex, _)) =
            form.filter(|&(hex, bits)| bits == body.ty(sum).bits() && self.subtarget.has_row(hex))
        else {
            return Ok(None);
        };
        Ok(Some(self.emit_row(hex, &[sum, body.operand(term, 1), body.operand(term, 2)])?[0]))
    }

    fn choose_lanes(&mut self, select: Value) -> Reg {
        let body = self.body;
        let [condition, first, second] = body.args(select);
        if body.ty(condition) == Type::I1 {
            let (condition, arms) = (self.condition(condition), [first, second].map(|arm| self.reg(arm)));
            let class = self.class_of(select);
            let result = self.machine.new_reg(class);
            self.push(choose_vector(result, condition, arms));
            return result;
        }
        let (mask, is_negated) = self.mask_condition(condition);
        for (changed, kept, is_negated) in [(first, second, is_negated), (second, first, !is_negated)] {
            if let Some((hex, change)) = self.conditional_change(changed, kept, is_negated) {
                let [kept, change] = [kept, change].map(|each| self.reg(each));
                return self.emit(hex, &operands![mask, kept, change]);
            }
            if splat_bits(body, uncast(body, kept)) == Some(0) && self.subtarget.has_row(V6_vandvqv) {
                let changed = self.reg(changed);
                return self
                    .emit(if is_negated { V6_vandvnqv } else { V6_vandvqv }, &operands![mask, changed]);
            }
        }
        let [first, second] =
            if is_negated { [second, first] } else { [first, second] }.map(|arm| self.reg(arm));
        self.emit(V6_vmux, &operands![mask, first, second])
    }

    /// The row that adds to or subtracts from `kept` under a mask, and by what, if that gives `changed`.
    fn conditional_change(&self, changed: Value, kept: Value, is_negated: bool) -> Option<(Hex, Value)> {
        let op = self.body.op(changed);
        let rows = match (op, is_negated) {
            (Op::Add, false) => [V6_vaddbq, V6_vaddhq, V6_vaddwq],
            (Op::Add, true) => [V6_vaddbnq, V6_vaddhnq, V6_vaddwnq],
            (Op::Sub, false) => [V6_vsubbq, V6_vsubhq, V6_vsubwq],
            (Op::Sub, true) => [V6_vsubbnq, V6_vsubhnq, V6_vsubwnq],
            _ => return None,
        };
        let change = match self.fold(changed, op)? {
            [same, change] if same == kept => change,
            [change, same] if same == kept && op == Op::Add => change,
            _ => return None,
        };
        Some((by_lanes(rows, self.body.ty(kept).bits()), change))
    }

    /// A row that the legaliser has chosen.
    pub(super) fn select_applied(&mut self, value: Value) -> Result<Reg> {
        let hex = hvx::applied(self.body, value).expect("a row");
        let inputs: smallvec::SmallVec<[Value; 4]> = self.body.operands(value).skip(1).collect();
        Ok(self.emit_row(hex, &inputs)?[0])
    }
}
