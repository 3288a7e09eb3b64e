//! Masks: comparing, choosing, and moving them between widths.
//!
//! Whatever predicate registers cannot do is done on lanes of all ones or all zeros, which is the only form on a
//! machine without them.

use rustc_hash::FxHashMap;
use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_backend::vectors::{Comparison, LaneFacts};
use xllc_ir::{FloatPredicate, IntPredicate, Op, Type, Value, mask};

use super::{Registers, Unit, is_mask};
use crate::legalize::pieces::Pieces;

/// For a predicate of a legal type that was made from lanes of another width: the predicates of those lanes. Its users
/// mostly want that width again, and the predicate between them then dies.
pub(in crate::legalize) type MaskOrigins = FxHashMap<Value, Pieces>;

/// How many levels of logic on such predicates are done again at their first width.
const LOGIC_DEPTH: u32 = 3;

impl<'e> Unit<'e> {
    /// The register type with as many lanes as a predicate has; any other type is itself.
    pub(super) fn lanes_type(self, register: Type) -> Type {
        if !is_mask(register) {
            return register;
        }
        register.with_element(Type::int(self.width / register.lanes()))
    }

    /// A predicate as lanes; any other register is itself.
    pub(super) fn to_lanes(self, register: Expr<'e>) -> Expr<'e> {
        let ty = self.lanes_type(register.ty);
        match self.constant_lanes(register, 0..ty.lanes()).filter(|_| ty != register.ty) {
            Some(lanes) => self.constant(ty, |index| lanes[index as usize].wrapping_neg()),
            None => register.cast(Op::SExt, ty),
        }
    }

    /// Lanes of all ones or all zeros as a mask.
    pub(super) fn to_mask(self, lanes: Expr<'e>) -> Expr<'e> {
        if !self.hooks.has_predicates() {
            return lanes;
        }
        let extended = self.emitter.builder().matches(lanes.value, Op::SExt);
        if let Some(mask) = extended.map(|[mask]| self.emitter.wrap(mask)).filter(|mask| is_mask(mask.ty)) {
            return mask;
        }
        self.compare(Comparison::Int(IntPredicate::Slt), lanes, lanes.number(0)).expect("a signed comparison")
    }

    /// A legal mask in the predicates from which it was made, if those have other lanes.
    pub(super) fn origin_of_mask(self, mask: Expr<'e>) -> Option<Registers<'e>> {
        let each = self.origin_lanes(mask, LOGIC_DEPTH)?;
        if let Some(origin) = self.mask_origins.get(&mask.value) {
            return Some(origin.iter().map(|piece| self.emitter.wrap(piece.value)).collect());
        }
        let [left, right] = [0, 1].map(|index| self.mask_for(self.emitter.operand(mask.value, index), each));
        Some(
            left.into_iter()
                .zip(right)
                .map(|(left, right)| left.binary(self.op(mask.value), right))
                .collect(),
        )
    }

    fn origin_lanes(self, mask: Expr<'e>, depth: u32) -> Option<u32> {
        if self.mask_origins.is_empty() || !is_mask(mask.ty) {
            return None;
        } else if let Some(origin) = self.mask_origins.get(&mask.value) {
            return Some(self.emitter.wrap(origin[0].value).ty.lanes());
        } else if depth == 0 || !matches!(self.op(mask.value), Op::And | Op::Or | Op::Xor) {
            return None;
        }
        let [left, right] = [0, 1].map(|index| self.emitter.operand(mask.value, index));
        let each = self.origin_lanes(left, depth - 1)?;
        let is_constant = self.emitter.builder().is_constant(right.value);
        (is_constant || self.origin_lanes(right, depth - 1) == Some(each)).then_some(each)
    }

    /// The registers of a mask of so many live lanes, each with `each` lanes.
    fn resize_mask(self, registers: Registers<'e>, live_lanes: u32, each: u32) -> Registers<'e> {
        if registers[0].ty.lanes() == each {
            return registers;
        }
        let (lanes, bits) = (registers.iter().map(|&mask| self.to_lanes(mask)), self.width / each);
        let resized = self.resize(lanes.collect(), live_lanes, bits, true, LaneFacts::MASK);
        resized.into_iter().map(|lanes| self.to_mask(lanes)).collect()
    }

    /// A mask, for registers of `each` lanes.
    pub(super) fn mask_for(self, mask: Expr<'e>, each: u32) -> Registers<'e> {
        if self.emitter.builder().is_constant(mask.value) {
            let predicate = Type::vector(Type::I1, each);
            let ty = if self.hooks.has_predicates() { predicate } else { self.lanes_type(predicate) };
            return self.constant_registers(mask, ty);
        }
        if mask.ty.lanes() == each && self.target.is_legal(mask.ty) {
            return smallvec::smallvec![mask];
        }
        self.resize_mask(self.registers(mask), mask.ty.lanes(), each)
    }

    /// The lanes in each register in which masks are combined: those of the first that is computed.
    pub(super) fn common_lanes(self, masks: &[Expr<'e>]) -> u32 {
        let computed = masks.iter().find(|each| !self.emitter.builder().is_constant(each.value));
        self.registers(*computed.unwrap_or(&masks[0]))[0].ty.lanes()
    }

    pub(super) fn in_usual_shape(self, registers: Registers<'e>, ty: Type) -> Registers<'e> {
        if is_mask(ty) {
            let usual = self.lanes_type(self.for_type(ty).shape(ty).register);
            self.resize_mask(registers, ty.lanes(), self.width / usual.bits())
        } else {
            registers
        }
    }

    /// The lanes of a mask that are poison may hold any bits, and must come to agree with themselves.
    pub(super) fn freeze_mask(self, mask: Expr<'e>) -> Registers<'e> {
        let settle = |each: Expr<'e>| if self.hooks.has_predicates() { each } else { each.sign_mask() };
        self.registers(mask).into_iter().map(|each| settle(each.unary(Op::Freeze))).collect()
    }

    fn is_all_ones(register: Expr<'e>) -> bool {
        register.constant() == Some(mask(register.bits()))
    }

    /// What a register is the complement of, if it is known as one.
    fn complemented(self, register: Expr<'e>) -> Option<Expr<'e>> {
        let [inner, ones] = self.emitter.builder().matches(register.value, Op::Xor)?;
        Self::is_all_ones(self.emitter.wrap(ones)).then(|| self.emitter.wrap(inner))
    }

    pub(super) fn not(self, register: Expr<'e>) -> Expr<'e> {
        match self.constant_lanes(register, 0..register.ty.lanes()) {
            Some(lanes) => self.constant(register.ty, |index| !lanes[index as usize]),
            None => self.complemented(register).unwrap_or_else(|| !register),
        }
    }

    /// Each bit from one register or the other, as `choice` says. All three have one type.
    pub(super) fn merge(self, choice: Expr<'e>, if_set: Expr<'e>, if_clear: Expr<'e>) -> Expr<'e> {
        let is_zero = |each: Expr<'e>| each.constant() == Some(0);
        if is_zero(if_clear) {
            if Self::is_all_ones(if_set) { choice } else { if_set & choice }
        } else if Self::is_all_ones(if_set) {
            if_clear | choice
        } else if is_zero(if_set) {
            if_clear & self.not(choice)
        } else if Self::is_all_ones(if_clear) {
            if_set | self.not(choice)
        } else if let Some(opposite) = self.complemented(choice) {
            self.merge(opposite, if_clear, if_set)
        } else if !is_mask(choice.ty)
            && let Some(blended) = self.hooks.blend(choice, if_set, if_clear)
        {
            blended
        } else {
            (if_set & choice) | (if_clear & self.not(choice))
        }
    }

    fn blend(self, mask: Expr<'e>, if_set: Expr<'e>, if_clear: Expr<'e>) -> Expr<'e> {
        if is_mask(if_set.ty) {
            return self.merge(mask, if_set, if_clear);
        } else if is_mask(mask.ty) {
            return mask.select(if_set, if_clear);
        }
        self.view(self.merge(mask, self.as_integers(if_set), self.as_integers(if_clear)), if_set.ty.element())
    }

    pub(super) fn select(
        self,
        condition: Expr<'e>,
        if_set: Expr<'e>,
        if_clear: Expr<'e>,
    ) -> Option<Registers<'e>> {
        if !condition.ty.is_vector() {
            return None;
        }
        let [set, clear] = if is_mask(if_set.ty) {
            let each = self.common_lanes(&[condition, if_set, if_clear]);
            [if_set, if_clear].map(|arm| self.mask_for(arm, each))
        } else {
            [if_set, if_clear].map(|arm| self.registers(arm))
        };
        let masks = self.mask_for(condition, set[0].ty.lanes());
        Some((0..set.len()).map(|index| self.blend(masks[index], set[index], clear[index])).collect())
    }

    pub(super) fn compare(self, test: Comparison, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        use {Comparison::*, FloatPredicate::*};
        let direct = |test: Comparison| {
            self.hooks.compare(test, left, right).or_else(|| self.hooks.compare(test.swapped(), right, left))
        };
        if let Some(mask) = direct(test).or_else(|| direct(test.inverse()).map(|mask| self.not(mask))) {
            return Some(mask);
        }
        match test {
            Int(predicate) if predicate.is_signed() || predicate.is_equality() => None,
            Int(predicate) => self.compare_unsigned(predicate, left, right),
            Float(One) => {
                Some(self.compare(Float(Olt), left, right)? | self.compare(Float(Ogt), left, right)?)
            }
            Float(Ueq) => Some(self.not(self.compare(Float(One), left, right)?)),
            Float(_) => None,
        }
    }

    fn compare_unsigned(self, predicate: IntPredicate, left: Expr<'e>, right: Expr<'e>) -> Option<Expr<'e>> {
        use IntPredicate::*;
        let extreme = if predicate == Ule { Op::UMin } else { Op::UMax };
        if matches!(predicate, Ule | Uge) && self.target.action(extreme, left.ty, left.ty) == Action::Legal {
            return self.compare(Comparison::Int(Eq), left.binary(extreme, right), left);
        }
        let top = 1u64 << (left.bits() - 1);
        let biased = |each: Expr<'e>| match self.constant_lanes(each, 0..each.ty.lanes()) {
            Some(lanes) => self.constant(each.ty, |index| lanes[index as usize] ^ top),
            None => each ^ top as i64,
        };
        let signed = [Sgt, Sge, Slt, Sle].into_iter().find(|each| each.unsigned() == predicate)?;
        self.compare(Comparison::Int(signed), biased(left), biased(right))
    }

    pub(super) fn compare_vectors(
        self,
        instruction: Value,
        left: Expr<'e>,
        right: Expr<'e>,
    ) -> Option<Registers<'e>> {
        let is_float = left.ty.element().is_float();
        let test = if is_float {
            Comparison::Float(self.emitter.builder().float_predicate(instruction))
        } else {
            Comparison::Int(self.emitter.builder().int_predicate(instruction))
        };
        // Machines differ in which comparisons signal on a NaN.
        if is_mask(left.ty) || is_float && (self.is_strict || !self.has_own_lanes(left.ty)) {
            return None;
        }
        let pairs = self.registers(left).into_iter().zip(self.registers(right));
        pairs.map(|(left, right)| self.compare(test, left, right)).collect()
    }
}
