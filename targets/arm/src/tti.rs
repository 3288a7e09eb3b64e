//! What IR passes should know about ARM.

use xllc_backend::tti::{AddressMode, Below, Cost, Layer, RegisterKind, ShuffleKind};
use xllc_backend::vectors::Shape;
use xllc_ir::{Module, Op, Type};

use crate::instructions::{Arm, Reach, Shift, ShiftKind};
use crate::processors::NEON;
use crate::subtarget::Subtarget;

pub struct ArmLayer(pub Subtarget);

impl ArmLayer {
    /// A byte counts as unsigned, as most are.
    fn reach(&self, ty: Type) -> Reach {
        self.0.set.reach(match ty {
            _ if ty.is_vector() && self.0.has(NEON) && ty.lanes() * ty.bits() > 64 => Arm::Vld1,
            _ if ty.is_vector() && self.0.has(NEON) => Arm::VldrD,
            Type::F32 | Type::F64 => Arm::VldrS,
            Type::I16 | Type::F16 | Type::BF16 => Arm::Ldrh,
            _ => Arm::Ldr,
        })
    }

    /// How many registers a vector fills, if NEON holds it.
    fn registers(&self, module: &Module, ty: Type) -> Option<Cost> {
        let shape = ty.is_vector().then(|| Shape::of(&self.0, module, ty))?;
        shape.is_in_registers().then_some(shape.count)
    }
}

impl Layer for ArmLayer {
    fn name(&self) -> &'static str {
        "arm"
    }

    fn is_legal_add_immediate(&self, _: Below, value: i64) -> bool {
        i32::try_from(value).is_ok_and(|word| self.0.set.holding_plainly(Arm::Add, word as u32).is_some())
    }

    fn is_legal_compare_immediate(&self, _: Below, value: i64) -> bool {
        i32::try_from(value).is_ok_and(|word| self.0.set.holding(Arm::Cmp, word as u32).is_some())
    }

    fn is_legal_address(&self, _: Below, mode: AddressMode, ty: Type, _space: u32) -> bool {
        match mode {
            AddressMode { has_global: true, has_base: true, .. } => false,
            AddressMode { scale: 0, has_global, offset, .. } => !has_global && self.reach(ty).holds(offset),
            // A global beside an index needs a register, as any other base does.
            AddressMode { scale, offset, .. } => {
                let size = scale.unsigned_abs();
                let shift = Shift::by(ShiftKind::Left, size.trailing_zeros());
                offset == 0
                    && size.is_power_of_two()
                    && size < 1 << 32
                    && self.reach(ty).takes_index(shift, scale < 0)
            }
        }
    }

    fn has_post_increment(&self, _: Below, ty: Type, _space: u32, step: i64) -> bool {
        match self.reach(ty) {
            Reach::Float | Reach::Elements => 8 * step == (ty.lanes() * ty.bits()).into(),
            reach => reach.steps_by(step),
        }
    }

    fn register_count(&self, _: Below, kind: RegisterKind) -> u32 {
        if kind == RegisterKind::Scalar { 14 } else { 16 * u32::from(self.0.has(NEON)) }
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

    fn sinks_arithmetic(&self, _: Below) -> bool {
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
            // The VFP does these lane by lane, and the others unless the IR lets subnormal numbers be flushed.
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, _) if self.registers(module, ty).is_some() => {
                ty.lanes() * self.arithmetic_cost(below, module, op, ty.element())
            }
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
            _ if operands.element() == Type::F32
                && let Some(count) = self.registers(module, operands) =>
            {
                9 * count
            }
            _ if operands.element().is_int()
                && let Some(count) = self.registers(module, operands) =>
            {
                count * if operands.bits() == 64 { 3 } else { 1 }
            }
            _ => below.compare_cost(module, op, operands),
        }
    }

    fn shuffle_cost(&self, below: Below, module: &Module, kind: ShuffleKind, ty: Type) -> Cost {
        // At worst, each half of a register is looked up in a table.
        let each = if kind == ShuffleKind::Any { 4 } else { 1 };
        self.registers(module, ty).map_or_else(|| below.shuffle_cost(module, kind, ty), |count| each * count)
    }
}
