//! What IR passes should know about ARM.

use xllc_backend::tti::{AddressMode, Below, Cost, Layer, RegisterKind};
use xllc_ir::{Module, Op, Type};

use crate::instructions::{Reach, is_immediate};

pub struct ArmLayer;

/// Whether an addition or a compare, or the opposite instruction, holds the constant.
fn fits_either_sign(value: i64) -> bool {
    i32::try_from(value)
        .is_ok_and(|word| is_immediate(word as u32) || is_immediate(word.wrapping_neg() as u32))
}

/// A byte counts as unsigned, as most are.
fn reach(ty: Type) -> Reach {
    match ty {
        Type::F32 | Type::F64 => Reach::Float,
        Type::I16 | Type::F16 | Type::BF16 => Reach::Half,
        _ => Reach::Word,
    }
}

impl Layer for ArmLayer {
    fn name(&self) -> &'static str {
        "arm"
    }

    fn is_legal_add_immediate(&self, _: Below, value: i64) -> bool {
        fits_either_sign(value)
    }

    fn is_legal_compare_immediate(&self, _: Below, value: i64) -> bool {
        fits_either_sign(value)
    }

    fn is_legal_address(&self, _: Below, mode: AddressMode, ty: Type, _space: u32) -> bool {
        match mode {
            AddressMode { has_global: true, has_base: true, .. } => false,
            AddressMode { scale: 0, has_global, offset, .. } => !has_global && reach(ty).holds(offset),
            // A global beside an index needs a register, as any other base does.
            AddressMode { scale, offset, .. } => {
                let size = scale.unsigned_abs();
                offset == 0 && size.is_power_of_two() && reach(ty).takes_index(size.ilog2())
            }
        }
    }

    fn has_post_increment(&self, _: Below, ty: Type, _space: u32, step: i64) -> bool {
        match reach(ty) {
            Reach::Float => 8 * step == ty.bits().into(),
            reach => reach.holds(step),
        }
    }

    fn register_count(&self, _: Below, kind: RegisterKind) -> u32 {
        if kind == RegisterKind::Scalar { 14 } else { 0 }
    }

    fn branch_penalty(&self, _: Below) -> f32 {
        0.6
    }

    fn has_jump_tables(&self, _: Below) -> bool {
        true
    }

    fn are_branches_cheap(&self, _: Below) -> bool {
        true
    }

    fn sinks_compares(&self, _: Below) -> bool {
        true
    }

    fn counts_down(&self, _: Below) -> bool {
        true
    }

    fn arithmetic_cost(&self, below: Below, module: &Module, op: Op, ty: Type) -> Cost {
        match (op, ty) {
            (Op::Add | Op::Sub, Type::I64) => 2,
            (Op::Mul, Type::I64) => 3,
            (Op::Shl | Op::LShr | Op::AShr, Type::I64) => 4,
            (Op::FDiv, Type::F32 | Type::F64) => ty.bits() / 8,
            _ => below.arithmetic_cost(module, op, ty),
        }
    }

    fn cast_cost(&self, below: Below, module: &Module, op: Op, to: Type, from: Type) -> Cost {
        match (op, to, from) {
            // The integer also moves between the register files.
            (Op::SiToFp | Op::UiToFp, Type::F32 | Type::F64, Type::I32)
            | (Op::FpToSi | Op::FpToUi, Type::I32, Type::F32 | Type::F64) => 2,
            _ => below.cast_cost(module, op, to, from),
        }
    }

    fn compare_cost(&self, below: Below, module: &Module, op: Op, operands: Type) -> Cost {
        match operands {
            // `vcmp` and `vmrs`.
            Type::F32 | Type::F64 => 2,
            _ => below.compare_cost(module, op, operands),
        }
    }
}
