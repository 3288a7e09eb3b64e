//! What IR passes should know about Hexagon.

use xllc_backend::tti::{AddressMode, Below, Layer, RegisterKind};
use xllc_ir::Type;

pub struct HexagonLayer;

/// The bytes of a scalar access; pointers have four.
fn bytes(ty: Type) -> i64 {
    if ty.is_int() || ty.is_float() { i64::from(ty.bits().div_ceil(8).next_power_of_two().min(8)) } else { 4 }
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
            AddressMode { has_global: true, has_base, scale, .. } => scale == 0 || is_shift && !has_base,
            AddressMode { scale: 0, offset, .. } => {
                offset % bytes(ty) == 0 && (-1024..1024).contains(&(offset / bytes(ty)))
            }
            AddressMode { has_base, offset, .. } => is_shift && has_base && offset == 0,
        }
    }

    fn has_post_increment(&self, _: Below, ty: Type, _space: u32, step: i64) -> bool {
        step % bytes(ty) == 0 && (-8..8).contains(&(step / bytes(ty)))
    }

    fn is_truncate_free(&self, _: Below, from: Type, to: Type) -> bool {
        from.is_int() && to.is_int() && to != Type::I1
    }

    fn register_count(&self, _: Below, kind: RegisterKind) -> u32 {
        if kind == RegisterKind::Scalar { 29 } else { 0 }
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
