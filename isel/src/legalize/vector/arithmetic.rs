//! Operations that work on each lane by itself.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::lowering::Action;
use xllc_backend::vectors::Register;
use xllc_ir::{Effects, Op, Type, Value};

use super::{Registers, Unit, is_mask};

impl<'e> Unit<'e> {
    /// Whether its registers' lanes are its elements, and not just their bits.
    pub(super) fn has_own_lanes(self, ty: Type) -> bool {
        self.shape(ty).register.element() == ty.element()
    }

    /// Whether the spare lanes of a type would make themselves felt in an operation.
    pub(super) fn minds_spare_lanes(self, op: Op, ty: Type) -> bool {
        let may_signal =
            op.effects().contains(Effects::MAY_TRAP) || self.is_strict && ty.element().is_float();
        may_signal && self.shape(ty).has_spare_lanes()
    }

    pub(super) fn lanewise(self, instruction: Value, operands: &[Expr<'e>]) -> Option<Registers<'e>> {
        let (op, ty) = (self.op(instruction), self.emitter.wrap(instruction).ty);
        let register = self.shape(ty).register;
        let vectors = || operands.iter().filter(|each| each.ty.is_vector());
        if is_mask(ty) {
            return matches!(op, Op::And | Op::Or | Op::Xor)
                .then(|| self.mask_logic(op, operands[0], operands[1]));
        } else if self.minds_spare_lanes(op, ty)
            || vectors().any(|each| self.shape(each.ty).register != register)
        {
            return None;
        } else if op == Op::PtrAdd && vectors().count() == 2 {
            let pairs = self.registers(operands[0]).into_iter().zip(self.registers(operands[1]));
            return Some(pairs.map(|(base, bytes)| base + bytes).collect());
        } else if !self.has_own_lanes(ty) || vectors().any(|each| each.ty != ty) {
            return None;
        } else if let Some(simpler) = self.simplified(op, operands) {
            return Some(simpler);
        }
        self.register_by_register(instruction, operands, register)
    }

    /// The instruction on each register of its operands, by the target's table or its hook.
    fn register_by_register(
        self,
        instruction: Value,
        operands: &[Expr<'e>],
        ty: Type,
    ) -> Option<Registers<'e>> {
        let (op, whole) = (self.op(instruction), self.emitter.wrap(instruction).ty);
        let is_legal = whole != ty && self.target.action(op, ty, ty) == Action::Legal;
        let columns: SmallVec<[_; 3]> = operands
            .iter()
            .map(|&each| each.ty.is_vector().then(|| (self.registers(each), self.facts(each))))
            .collect();
        let row = |index: usize| {
            if is_legal {
                let own = |(column, whole): (&Option<(Registers, _)>, &Expr)| {
                    column.as_ref().map_or(whole.value, |(registers, _)| registers[index].value)
                };
                let values: SmallVec<[Value; 3]> = columns.iter().zip(operands).map(own).collect();
                return Some(self.emitter.with(|builder| builder.emit_like(instruction, ty, &values)));
            }
            let inputs = columns
                .iter()
                .flatten()
                .map(|(registers, facts)| Register { value: registers[index], facts: *facts });
            self.hooks.lanewise(op, ty, &inputs.collect::<SmallVec<[Register; 3]>>())
        };
        (0..self.shape(whole).count as usize).map(row).collect()
    }

    /// Operations with a constant that formulas for all widths leave behind, and those that only move bytes.
    fn simplified(self, op: Op, operands: &[Expr<'e>]) -> Option<Registers<'e>> {
        let each = |step: &dyn Fn(Expr<'e>) -> Expr<'e>| {
            Some(self.registers(operands[0]).into_iter().map(step).collect())
        };
        match (op, operands.get(1).and_then(|right| right.constant())) {
            (Op::Shl | Op::LShr | Op::AShr, Some(0)) | (Op::Mul, Some(1)) => each(&|same| same),
            (Op::Mul, Some(factor)) if factor.is_power_of_two() => each(&|value| value << factor.ilog2()),
            (Op::Bswap, _) => each(&|value| self.swap_bytes(value)),
            _ => None,
        }
    }

    fn swap_bytes(self, register: Expr<'e>) -> Expr<'e> {
        let (bytes, last) = (self.view(register, Type::I8), register.bits() / 8 - 1);
        self.view(self.permute([bytes; 2], |lane| Some(lane ^ last)), register.ty.element())
    }

    fn mask_logic(self, op: Op, left: Expr<'e>, right: Expr<'e>) -> Registers<'e> {
        let each = self.common_lanes(&[left, right]);
        let is_negation = op == Op::Xor && right.constant() == Some(1);
        let pairs = self.mask_for(left, each).into_iter().zip(self.mask_for(right, each));
        pairs.map(|(left, right)| if is_negation { self.not(left) } else { left.binary(op, right) }).collect()
    }
}
