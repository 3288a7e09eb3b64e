//! Vectors of floats. NEON flushes subnormal numbers and has no `double`, so the VFP does most lane by lane, in place.

use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Op, Type, Value};
use xllc_isel::select::{Regs, Selector};

use super::vector::Step;
use super::{ArmSelector, class_of_type};
use crate::instructions::{Arm, families};
use crate::neon::may_flush;
use crate::registers::{DOUBLE, LOW_DOUBLE, LOW_QUAD, SINGLE};

impl ArmSelector<'_> {
    /// The NEON instruction for an operation that gives floats, if there is one that it may have.
    pub(super) fn float_step(&self, value: Value) -> Option<Step> {
        let (body, op) = (self.body, self.body.op(value));
        let on = |arm: Arm| Step::new(arm.plain(), 32, &body.operands(value).collect::<Vec<_>>());
        let is_strict = || self.module.function_attributes(body.function).has_word("strictfp");
        Some(match op {
            _ if body.ty(value).element() != Type::F32 => return None,
            Op::FNeg => on(Arm::VnegF),
            Op::FAbs => on(Arm::VabsF),
            Op::SiToFp if !is_strict() => on(Arm::FromSignedLanes),
            Op::UiToFp if !is_strict() => on(Arm::FromUnsignedLanes),
            _ if !may_flush(self.module, body, value) => return None,
            Op::FAdd => self.accumulated(body.args(value), false).unwrap_or_else(|| on(Arm::VaddF)),
            Op::FSub => self.accumulated(body.args(value), true).unwrap_or_else(|| on(Arm::VsubF)),
            Op::FMul => self.with_lane_factor(on(Arm::VmulF)),
            Op::Fma => {
                let [left, right, addend] = body.args(value);
                Step::new(Arm::VfmaF.plain(), 32, &[addend, left, right])
            }
            _ => return None,
        })
    }

    /// The lanes of a vector of floats, as registers of the VFP.
    pub(super) fn float_lanes(&mut self, vector: Value) -> Regs {
        let (reg, width) = (self.reg(vector), self.body.ty(vector).bits() as u8 / 32);
        let reg = if width == 1 {
            self.confined(reg, if reg.width() == 2 { LOW_DOUBLE } else { LOW_QUAD })
        } else {
            reg
        };
        (0..reg.width().into()).step_by(width.into()).map(|unit| reg.slice(unit, width)).collect()
    }

    pub(super) fn join_float_lanes(&mut self, ty: Type, lanes: &[Reg]) -> Reg {
        let class = class_of_type(ty);
        match lanes {
            &[only] => only,
            _ if ty.bits() == 64 => self.collect(class, lanes),
            _ => self.collect(if class == DOUBLE { LOW_DOUBLE } else { LOW_QUAD }, lanes),
        }
    }

    pub(super) fn by_vfp(&mut self, value: Value) -> Option<Reg> {
        let (body, op, ty) = (self.body, self.body.op(value), self.body.ty(value));
        // `vmla` rounds its product, so it needs no leave to contract.
        let product = |product: usize| {
            let addend = body.operand(value, 1 - product);
            let [left, right] =
                self.fold(body.operand(value, product), Op::FMul).filter(|_| !self.is_requested(addend))?;
            Some(vec![left, right, addend])
        };
        let (rows, operands) = match op {
            Op::FAdd if let Some(operands) = product(1).or_else(|| product(0)) => {
                (families::VMLA, Some(operands))
            }
            Op::FSub if let Some(operands) = product(1) => (families::VMLS, Some(operands)),
            Op::FAdd => (families::VADD, None),
            Op::FSub => (families::VSUB, None),
            Op::FMul => (families::VMUL, None),
            Op::FDiv => (families::VDIV, None),
            Op::FNeg => (families::VNEG, None),
            Op::FAbs => (families::VABS, None),
            Op::Sqrt => (families::VSQRT, None),
            Op::Fma => (families::VFMA, None),
            Op::SiToFp => (families::FROM_SIGNED, None),
            Op::UiToFp => (families::FROM_UNSIGNED, None),
            _ => return None,
        };
        let arm = rows.of(if ty.bits() == 64 { DOUBLE } else { SINGLE });
        let operands = operands.unwrap_or_else(|| body.operands(value).collect());
        let columns: Vec<Regs> = operands.into_iter().map(|each| self.float_lanes(each)).collect();
        let lane = |index: usize| {
            let inputs: Vec<Operand> = columns.iter().map(|column| column[index].into()).collect();
            self.put(arm.on(&inputs))
        };
        let lanes: Regs = (0..ty.lanes() as usize).map(lane).collect();
        Some(self.join_float_lanes(ty, &lanes))
    }
}
