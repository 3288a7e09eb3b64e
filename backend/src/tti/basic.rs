//! The layer that answers from a target's lowering: a split type costs its parts, and an operation that
//! vectors lack costs its lanes.

use std::sync::Arc;

use xllc_ir::{Module, Op, Type};

use super::{Below, CALL_COST, Cost, Layer, ShuffleKind};
use crate::lowering::{Action, Part, TargetLowering};

const EXPANSION_COST: Cost = 4;

/// Whether the legaliser makes an operation on vectors out of a few others, on any vector unit.
fn is_composed(op: Op, ty: Type) -> bool {
    use Op::*;
    match op {
        Select | FNeg | FAbs | CopySign => true,
        _ if ty.element().is_float() => matches!(op, FCmp | FMulAdd),
        ICmp | Trunc | ZExt | SExt | SMin | SMax | UMin | UMax | Abs | Bswap | Ctpop | Fshl | Fshr => true,
        _ => matches!(op, SAddSat | UAddSat | SSubSat | USubSat),
    }
}

pub struct BasicLayer {
    lowering: Arc<dyn TargetLowering>,
}

impl BasicLayer {
    pub fn new(lowering: Arc<dyn TargetLowering>) -> Self {
        Self { lowering }
    }

    /// The cost of `op` on each part of `from`, giving `ty`. `lane` prices one lane of a vector.
    fn cost(
        &self,
        below: Below,
        module: &Module,
        op: Op,
        [ty, from]: [Type; 2],
        lane: &dyn Fn() -> Cost,
    ) -> Cost {
        let parts = self.lowering.parts(module, from);
        let has_masks = |part: Type| from.element() == Type::I1 && part.is_vector();
        let result = |part: Type| match ty.element() {
            _ if ty == from || has_masks(part) => part,
            element if part.is_vector() => Type::vector(element, part.lanes()),
            element => self.lowering.parts(module, element).first().map_or(part, |first| first.ty),
        };
        let is_soft = |ty: Type| ty.is_float() && !self.lowering.is_legal(ty);
        let is_division = matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem);
        let has_foreign_lanes = |part: &Part| part.ty.element() != part.scalar && part.scalar.is_float();
        if from.is_vector() && parts.iter().all(|part| !part.ty.is_vector() || has_foreign_lanes(part)) {
            return from.lanes() * lane();
        } else if is_soft(from) || is_soft(ty) || is_division && from.is_int() && parts.len() > 1 {
            return CALL_COST;
        }
        let part_cost = |part: Type| match self.lowering.action(op, result(part), part) {
            Action::Legal if self.lowering.is_legal(result(part)) => 1,
            Action::Promote(_) | Action::Custom => 2,
            _ if part.is_vector() && self.lowering.vector_unit().is_some() && is_composed(op, from) => {
                EXPANSION_COST
            }
            _ if part.is_vector() => part.lanes() * lane() + below.top.scalarization_cost(module, part),
            Action::Expand if !is_division && op != Op::FRem && !(Op::Sin..=Op::PowI).contains(&op) => {
                EXPANSION_COST
            }
            _ => CALL_COST,
        };
        parts.iter().map(|part| part_cost(part.ty)).sum()
    }
}

impl Layer for BasicLayer {
    fn name(&self) -> &'static str {
        "basic"
    }

    fn is_type_legal(&self, _: Below, ty: Type) -> bool {
        self.lowering.is_legal(ty)
    }

    fn is_truncate_free(&self, _: Below, from: Type, to: Type) -> bool {
        let holder = |ty: Type| self.lowering.integer_holding(ty.bits());
        let widest = Some(self.lowering.widest_integer());
        from.is_int() && to != Type::I1 && holder(from).or(widest) == holder(to).or(widest)
    }

    fn arithmetic_cost(&self, below: Below, module: &Module, op: Op, ty: Type) -> Cost {
        if matches!(op, Op::ExtractElement | Op::InsertElement) {
            return self.lowering.parts(module, ty).iter().any(|part| part.ty.is_vector()).into();
        }
        self.cost(below, module, op, [ty, ty], &|| below.top.arithmetic_cost(module, op, ty.element()))
    }

    fn cast_cost(&self, below: Below, module: &Module, op: Op, to: Type, from: Type) -> Cost {
        match op {
            Op::Trunc if below.top.is_truncate_free(from, to) => 0,
            Op::ZExt if below.top.is_zext_free(from, to) => 0,
            Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => 0,
            Op::Bitcast => self.lowering.parts(module, to).len() as Cost,
            _ => {
                let lane = || below.top.cast_cost(module, op, to.element(), from.element());
                self.cost(below, module, op, [to, from], &lane)
            }
        }
    }

    fn compare_cost(&self, below: Below, module: &Module, op: Op, operands: Type) -> Cost {
        let lane = || below.top.compare_cost(module, op, operands.element());
        self.cost(below, module, op, [operands.with_element(Type::I1), operands], &lane)
    }

    fn shuffle_cost(&self, below: Below, module: &Module, kind: ShuffleKind, ty: Type) -> Cost {
        let native = |part: Type| self.lowering.action(Op::ShuffleVector, part, part) == Action::Legal;
        let parts = self.lowering.parts(module, ty);
        if parts.iter().all(|part| part.ty.is_vector() && native(part.ty)) {
            parts.len() as Cost
        } else if self.lowering.vector_unit().is_some() && parts.iter().all(|part| part.ty.is_vector()) {
            EXPANSION_COST * parts.len() as Cost
        } else {
            below.shuffle_cost(module, kind, ty)
        }
    }

    fn memory_cost(&self, _: Below, module: &Module, ty: Type, space: u32, align: u64) -> Cost {
        let fits = |bytes: u64| self.lowering.allows_access(space, bytes, align);
        if self.lowering.storage_vectors().contains(&ty) && fits(module.store_size(ty)) {
            return 1;
        }
        // Each piece of a split access but the first also costs a shift and a merge.
        let part_cost = |bytes: u64| if fits(bytes) { 1 } else { (3 * bytes.div_ceil(align) - 2) as Cost };
        self.lowering.parts(module, ty).iter().map(|part| part_cost(part.bits.div_ceil(8).into())).sum()
    }

    fn intrinsic_cost(&self, below: Below, module: &Module, op: Op, ty: Type, from: Type) -> Cost {
        if ty.is_compound() || from.is_vector() && !ty.is_vector() {
            return EXPANSION_COST.max(from.lanes());
        }
        let lane = || below.top.intrinsic_cost(module, op, ty.element(), from.element());
        self.cost(below, module, op, [ty, from], &lane)
    }
}
