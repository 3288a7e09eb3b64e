//! Vectors that are constants, or are put together and taken apart lane by lane.

use xllc_backend::machine::{Opcode, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, Type, Value, mask};
use xllc_isel::select::{Regs, Selector};

use super::vector::{Input, Step};
use super::{ArmSelector, class_of_type};
use crate::encode::neon::lane_constant;
use crate::instructions::{Arm, encode_float};
use crate::registers::{DOUBLE, QUAD};

/// The one instruction that fills each doubleword of a register with these bits.
fn filling(bits: u64) -> Option<Step> {
    let lane_of = |width: u32| Some(bits & mask(width)).filter(|_| bits.rotate_right(width) == bits);
    let on =
        |arm: Arm, width: u32, lane: u64| Step::new(arm.plain(), width, &[]).and(Input::Number(lane as i64));
    let moved = |width: u32| {
        let lane = lane_of(width)?;
        let ways = [(Arm::VmovLanes, lane), (Arm::VmvnLanes, !lane & mask(width))];
        ways.into_iter()
            .find(|way| lane_constant(way.1, width, true).is_some())
            .map(|(arm, lane)| on(arm, width, lane))
    };
    let float =
        || Some(on(Arm::VmovLanesF, 32, encode_float(f32::from_bits(lane_of(32)? as u32).into())?.into()));
    [8, 16, 32, 64].into_iter().find_map(moved).or_else(float)
}

impl ArmSelector<'_> {
    /// The doublewords of a constant vector.
    fn doublewords(&self, value: Value) -> Option<[u64; 2]> {
        let ty = self.body.ty(value);
        let lane = |index: u32| match self.body.as_composite(value) {
            Some(constant) => {
                Some(constant.member(self.module, index.into())?.as_uniform_bits().unwrap_or(0))
            }
            None => self.body.as_bits(value),
        };
        let all = (0..ty.lanes())
            .try_fold(0u128, |all, index| Some(all | u128::from(lane(index)?) << (index * ty.bits())))?;
        Some([all as u64, (all >> 64) as u64])
    }

    pub(super) fn vector_constant(&mut self, value: Value) -> Reg {
        let (ty, [low, high]) = (self.body.ty(value), self.doublewords(value).unwrap_or_default());
        let double = |this: &mut Self, bits: u64| match filling(bits) {
            Some(step) => this.step(step, Type::F64),
            None => this.float_constant(bits, DOUBLE),
        };
        match filling(low).filter(|_| low == high) {
            _ if class_of_type(ty) == DOUBLE => double(self, low),
            Some(step) => self.step(step, ty),
            None => {
                let halves = [double(self, low), double(self, high)];
                self.collect(QUAD, &halves)
            }
        }
    }

    /// For lanes that are legal scalars.
    pub(super) fn select_lanes(&mut self, value: Value) -> Reg {
        let (body, op, ty) = (self.body, self.body.op(value), self.body.ty(value));
        if let Some(reg) = self.lane_from_memory(value) {
            return reg;
        }
        let first = body.operand(value, 0);
        let lane =
            body.operands(value).next_back().and_then(|last| self.constant(last)).unwrap_or(0) as usize;
        match (op, ty.element()) {
            (Op::ExtractElement, Type::I32) => {
                let unit = self.reg(first).slice(lane as u16 & 1, 1);
                self.emit(Arm::LaneToCore, &[unit.into()])
            }
            (Op::ExtractElement, _) => {
                let lanes = self.float_lanes(first);
                self.emit_def(Opcode::COPY, class_of_type(ty), &[lanes[lane % lanes.len()].into()])
            }
            (Op::InsertElement, Type::I32) => {
                let step = Step::new(Arm::SetLane.plain(), 32, &[first, body.operand(value, 1)]);
                self.step(step.and(Input::Number(lane as i64 & 1)), ty)
            }
            (Op::InsertElement, _) => {
                let (mut lanes, count) = (self.float_lanes(first), ty.lanes() as usize);
                lanes[lane % count] = self.reg(body.operand(value, 1));
                self.join_float_lanes(ty, &lanes)
            }
            (_, Type::I32) => {
                let [low, high] =
                    body.args(value).map(|each: Value| Some(each).filter(|&each| !body.is_undefined(each)));
                let words = [low.or(high), high.or(low)].map(|each| self.reg(each.unwrap_or(first)));
                self.emit(Arm::CoreToDouble, &operands![words[0], words[1]])
            }
            _ => {
                let lanes: Regs = body.operands(value).map(|each| self.reg(each)).collect();
                self.join_float_lanes(ty, &lanes)
            }
        }
    }

    /// A `select` by one truth.
    pub(super) fn choose_vector(&mut self, select: Value) -> Reg {
        let [truth, if_true, if_false] = self.body.args(select);
        let [moved, kept] = [if_true, if_false].map(|each| self.reg(each));
        let (moved, kept) = (self.split(moved, DOUBLE), self.split(kept, DOUBLE));
        let condition = self.test(truth);
        let halves: Regs = moved
            .into_iter()
            .zip(kept)
            .map(|(moved, kept)| self.put_if(condition, Arm::VmovD.on(&[moved.into()]), kept))
            .collect();
        self.run_of(&halves)
    }
}
