//! What IR passes should know about x86-64.

use xllc_backend::tti::{AddressMode, Below, Cost, Layer, RegisterKind, ShuffleKind};
use xllc_ir::{Module, Op, Type};

use crate::machine::Subtarget;
use crate::processors::{AVX2, SSE4_1, SSE4_2, SSSE3};

pub struct X86Layer(pub Subtarget);

impl X86Layer {
    /// How many vector registers hold a vector whose lanes the unit has.
    fn registers(&self, module: &Module, ty: Type) -> Option<Cost> {
        let has_lanes = ty.is_vector() && matches!(module.layout.scalar_bits(ty), 8 | 16 | 32 | 64);
        has_lanes.then(|| module.layout.total_bits(ty).div_ceil(if self.0.has(AVX2) { 256 } else { 128 }))
    }
}

impl Layer for X86Layer {
    fn name(&self) -> &'static str {
        "x86"
    }

    fn is_legal_add_immediate(&self, _: Below, value: i64) -> bool {
        i32::try_from(value).is_ok()
    }

    fn is_legal_compare_immediate(&self, _: Below, value: i64) -> bool {
        i32::try_from(value).is_ok()
    }

    fn is_legal_address(&self, _: Below, mode: AddressMode, _: Type, _space: u32) -> bool {
        // Beside an index, a global takes the place of the base.
        i32::try_from(mode.offset).is_ok()
            && matches!(mode.scale, 0 | 1 | 2 | 4 | 8)
            && !(mode.has_global && mode.has_base)
    }

    fn is_truncate_free(&self, _: Below, from: Type, to: Type) -> bool {
        from.is_int() && to.is_int() && to != Type::I1
    }

    fn is_zext_free(&self, _: Below, from: Type, to: Type) -> bool {
        from == Type::I32 && to == Type::I64
    }

    fn register_count(&self, _: Below, kind: RegisterKind) -> u32 {
        if kind == RegisterKind::Scalar { 15 } else { 16 }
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

    fn sinks_arithmetic(&self, _: Below) -> bool {
        true
    }

    fn counts_down(&self, _: Below) -> bool {
        true
    }

    fn arithmetic_cost(&self, below: Below, module: &Module, op: Op, ty: Type) -> Cost {
        match (op, self.registers(module, ty)) {
            (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, None) if ty.is_int() && ty.bits() <= 64 => 8,
            (Op::Mul, Some(count)) if ty.bits() == 32 && self.0.has(SSE4_1) => 2 * count,
            (Op::Mul, Some(count)) if ty.bits() != 16 => 7 * count,
            (Op::MulHiU | Op::MulHiS, Some(count)) if ty.bits() < 64 => 7 * count,
            (Op::Shl | Op::LShr | Op::AShr, Some(count)) if ty.bits() >= 32 && self.0.has(AVX2) => count,
            (Op::Shl | Op::LShr | Op::AShr, Some(count)) if ty.bits() >= 32 => 8 * count,
            (Op::Select, Some(count)) => count * if self.0.has(SSE4_1) { 2 } else { 3 },
            (
                Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::FAdd | Op::FSub | Op::FMul,
                Some(count),
            ) => count,
            _ => below.arithmetic_cost(module, op, ty),
        }
    }

    fn cast_cost(&self, below: Below, module: &Module, op: Op, to: Type, from: Type) -> Cost {
        match (op, self.registers(module, to).zip(self.registers(module, from))) {
            (Op::ZExt | Op::SExt | Op::Trunc, Some((new, old))) => {
                new.max(old) * to.bits().ilog2().abs_diff(from.bits().ilog2())
            }
            _ => below.cast_cost(module, op, to, from),
        }
    }

    fn compare_cost(&self, below: Below, module: &Module, op: Op, operands: Type) -> Cost {
        let is_native = op == Op::FCmp || module.layout.scalar_bits(operands) < 64 || self.0.has(SSE4_2);
        self.registers(module, operands)
            .filter(|_| is_native)
            .unwrap_or_else(|| below.compare_cost(module, op, operands))
    }

    fn shuffle_cost(&self, below: Below, module: &Module, kind: ShuffleKind, ty: Type) -> Cost {
        match self.registers(module, ty) {
            Some(_) if kind == ShuffleKind::Broadcast && self.0.has(AVX2) => 1,
            Some(count) if module.layout.scalar_bits(ty) >= 32 => count,
            Some(count) if self.0.has(SSSE3) => 2 * count,
            Some(_) if kind == ShuffleKind::Broadcast => 3,
            _ => below.shuffle_cost(module, kind, ty),
        }
    }
}
