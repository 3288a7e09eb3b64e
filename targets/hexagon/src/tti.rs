//! What IR passes should know about Hexagon.

use xllc_backend::tti::{AddressMode, Below, Cost, Layer, RegisterKind};
use xllc_backend::vectors::Shape;
use xllc_ir::{Module, Op, Type};

use crate::machine::Subtarget;
use crate::registers::VECTOR_BYTES;

pub struct HexagonLayer(pub Subtarget);

/// What HVX mostly takes for an operation on one register of integers, which it may have to compose.
const VECTOR_COST: Cost = 2;

/// The bytes of a scalar access; pointers have four.
fn bytes(ty: Type) -> i64 {
    if ty.is_int() || ty.is_float() { i64::from(ty.bits().div_ceil(8).next_power_of_two().min(8)) } else { 4 }
}

/// Whether so many bytes are a whole number of vectors within a range.
fn is_in_vectors(bytes: i64, range: std::ops::Range<i64>) -> bool {
    bytes % i64::from(VECTOR_BYTES) == 0 && range.contains(&(bytes / i64::from(VECTOR_BYTES)))
}

impl HexagonLayer {
    /// `None` unless HVX does the operation on whole registers.
    fn vector_cost(&self, module: &Module, op: Op, ty: Type) -> Option<Cost> {
        let is_division = matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem);
        let shape = (ty.is_vector() && ty.element().is_int() && !is_division)
            .then(|| Shape::of(&self.0, module, ty))?;
        shape.is_in_registers().then_some(VECTOR_COST * shape.count)
    }
}

impl Layer for HexagonLayer {
    fn name(&self) -> &'static str {
        "hexagon"
    }

    fn is_legal_add_immediate(&self, _: Below, value: i64) -> bool {
        i16::try_from(value).is_ok()
    }

    fn is_legal_compare_immediate(&self, _: Below, value: i64) -> bool {
        (-512..512).contains(&value)
    }

    fn is_legal_address(&self, _: Below, mode: AddressMode, ty: Type, _space: u32) -> bool {
        let is_shift = matches!(mode.scale, 1 | 2 | 4 | 8);
        match mode {
            _ if ty.is_vector() => !mode.has_global && mode.scale == 0 && is_in_vectors(mode.offset, -8..8),
            AddressMode { has_global: true, has_base, scale, .. } => scale == 0 || is_shift && !has_base,
            AddressMode { scale: 0, offset, .. } => {
                offset % bytes(ty) == 0 && (-1024..1024).contains(&(offset / bytes(ty)))
            }
            AddressMode { has_base, offset, .. } => is_shift && has_base && offset == 0,
        }
    }

    fn has_post_increment(&self, _: Below, ty: Type, _space: u32, step: i64) -> bool {
        if ty.is_vector() {
            return is_in_vectors(step, -4..4);
        }
        step % bytes(ty) == 0 && (-8..8).contains(&(step / bytes(ty)))
    }

    fn is_truncate_free(&self, _: Below, from: Type, to: Type) -> bool {
        from.is_int() && to.is_int() && to != Type::I1
    }

    fn register_count(&self, _: Below, kind: RegisterKind) -> u32 {
        if kind == RegisterKind::Scalar { 29 } else { 32 * u32::from(self.0.has_hvx()) }
    }

    fn arithmetic_cost(&self, below: Below, module: &Module, op: Op, ty: Type) -> Cost {
        self.vector_cost(module, op, ty).unwrap_or_else(|| below.arithmetic_cost(module, op, ty))
    }

    fn intrinsic_cost(&self, below: Below, module: &Module, op: Op, ty: Type, from: Type) -> Cost {
        self.vector_cost(module, op, ty).unwrap_or_else(|| below.intrinsic_cost(module, op, ty, from))
    }

    fn branch_penalty(&self, _: Below) -> f32 {
        3.6
    }

    fn has_jump_tables(&self, _: Below) -> bool {
        true
    }

    fn min_jump_table_cases(&self, _: Below) -> u32 {
        5
    }

    fn are_branches_cheap(&self, _: Below) -> bool {
        true
    }

    fn sinks_compares(&self, _: Below) -> bool {
        true
    }

    fn has_hardware_loops(&self, _: Below) -> bool {
        true
    }
}
