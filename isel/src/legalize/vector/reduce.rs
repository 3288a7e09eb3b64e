//! Reductions, as a tree over the registers and then over the halves of the last.

use xllc_backend::expr::Expr;
use xllc_backend::vectors::Half;
use xllc_ir::{Flags, Op, Type, Value, mask};

use super::{Registers, Unit, is_mask};

/// The operation with which a reduction joins two lanes.
pub(super) fn step_of(reduction: Op) -> Option<Op> {
    Some(match reduction {
        Op::ReduceAdd => Op::Add,
        Op::ReduceMul => Op::Mul,
        Op::ReduceAnd => Op::And,
        Op::ReduceOr => Op::Or,
        Op::ReduceXor => Op::Xor,
        Op::ReduceSMax => Op::SMax,
        Op::ReduceSMin => Op::SMin,
        Op::ReduceUMax => Op::UMax,
        Op::ReduceUMin => Op::UMin,
        Op::ReduceFAdd => Op::FAdd,
        Op::ReduceFMul => Op::FMul,
        Op::ReduceFMax => Op::MaxNum,
        Op::ReduceFMin => Op::MinNum,
        Op::ReduceFMaximum => Op::Maximum,
        Op::ReduceFMinimum => Op::Minimum,
        _ => return None,
    })
}

/// Joins neighbours until one is left, which keeps the chains short.
pub(super) fn tree<T: Copy>(items: &[T], join: &mut impl FnMut(T, T) -> T) -> T {
    if let [only] = *items {
        return only;
    }
    let (early, late) = items.split_at(items.len().next_power_of_two() / 2);
    let (early, late) = (tree(early, join), tree(late, join));
    join(early, late)
}

/// The bits of the lane that changes nothing.
fn identity(step: Op, lane: Type) -> Option<u64> {
    let top = 1 << (lane.bits() - 1);
    Some(match (step, lane) {
        (Op::Add | Op::Or | Op::Xor | Op::UMax, _) => 0,
        (Op::Mul, _) => 1,
        (Op::And | Op::UMin, _) => mask(lane.bits()),
        (Op::SMax | Op::FAdd, _) => top,
        (Op::SMin, _) => top - 1,
        (Op::FMul, Type::F32) => 1f32.to_bits().into(),
        (Op::FMul, Type::F64) => 1f64.to_bits(),
        _ => return None,
    })
}

impl<'e> Unit<'e> {
    pub(super) fn reduce(self, instruction: Value, step: Op, operands: &[Expr<'e>]) -> Option<Expr<'e>> {
        let (vector, flags) = (operands[operands.len() - 1], self.emitter.builder().flags(instruction));
        if is_mask(vector.ty) {
            return Some(self.reduce_mask(step, vector));
        }
        let (shape, module) = (self.shape(vector.ty), self.emitter.module);
        let identity = identity(step, vector.ty.element()).filter(|_| self.has_own_lanes(vector.ty))?;
        let is_ordered = operands.len() == 2 && (self.is_strict || !flags.contains(Flags::REASSOC));
        let each_step = if step.is_intrinsic() {
            self.tti.intrinsic_cost(module, step, shape.register, shape.register)
        } else {
            self.tti.arithmetic_cost(module, step, shape.register)
        };
        if is_ordered || each_step > self.tti.scalarization_cost(module, shape.register) {
            return None;
        }
        let (mut registers, live) = (self.registers(vector), shape.lanes_in(shape.count - 1));
        let mut width = shape.register.lanes().min(shape.live_lanes.next_power_of_two());
        if let Some(last) = registers.last_mut().filter(|_| live < width) {
            *last = self.blend_by_lane(|lane| lane < live, *last, self.constant(last.ty, |_| identity));
        }
        let mut join = |left: Expr<'e>, right: Expr<'e>| left.flagged(step, right, flags);
        let mut total = tree(&registers, &mut join);
        let mut unit = self;
        while let Some(narrower) = unit.narrower() {
            let low = unit.half(total, Half::Low);
            total = if width > low.ty.lanes() { join(low, unit.half(total, Half::High)) } else { low };
            (unit, width) = (narrower, width.min(low.ty.lanes()));
        }
        while width > 1 {
            if let Some(finished) = self.hooks.reduce(step, total, width) {
                total = finished;
                break;
            }
            width /= 2;
            total = join(unit.permute([total; 2], |lane| (lane < width).then_some(lane + width)), total);
        }
        let total = unit.lane(total, 0);
        Some(if let [start, _] = *operands { join(start, total) } else { total })
    }

    fn reduce_mask(self, step: Op, mask: Expr<'e>) -> Expr<'e> {
        // As a signed number, true is the lesser.
        let logic = match step {
            Op::Add | Op::Xor => Op::Xor,
            Op::Or | Op::UMax | Op::SMin => Op::Or,
            _ => Op::And,
        };
        let registers = self.registers(mask);
        let (each, lanes) = (registers[0].ty.lanes(), mask.ty.lanes());
        let (full, rest) = registers.split_at((lanes / each) as usize);
        let joined =
            (!full.is_empty()).then(|| (tree(full, &mut |left, right| left.binary(logic, right)), each));
        let parts = joined.into_iter().chain(rest.iter().map(|&last| (last, lanes % each)));
        let words = parts.flat_map(|(register, live)| self.mask_words(&[register], live));
        let truths: Registers = words
            .map(|(word, bits)| match logic {
                Op::And => word.equals(self.emitter.ones(word.ty, 0..bits)),
                Op::Or => word.differs(0),
                _ => word.unary(Op::Ctpop).to(Type::I1),
            })
            .collect();
        tree(&truths, &mut |left, right| left.binary(logic, right))
    }
}
