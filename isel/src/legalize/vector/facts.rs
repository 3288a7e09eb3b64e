//! What is known of a vector's lanes, which lets a target multiply, pack and shift in fewer steps.
//!
//! An instruction is gone by the time that its users are lowered, so its facts are recorded with its registers.

use rustc_hash::FxHashMap;
use xllc_backend::analysis::KnownBits;
use xllc_backend::expr::Expr;
use xllc_backend::vectors::LaneFacts;
use xllc_ir::{Op, Value};

use super::Unit;

pub(in crate::legalize) type FactTable = FxHashMap<Value, LaneFacts>;

/// `bits` is the width before.
pub(super) fn after_extension(facts: LaneFacts, bits: u32, is_signed: bool) -> LaneFacts {
    if facts.fit(bits, is_signed) { facts } else { LaneFacts { bits, is_signed, ..facts } }
}

/// `bits` is the width after.
pub(super) fn after_truncation(facts: LaneFacts, bits: u32) -> LaneFacts {
    if facts.bits <= bits { facts } else { LaneFacts { bits, is_signed: true, ..facts } }
}

impl<'e> Unit<'e> {
    pub(super) fn facts(self, vector: Expr<'e>) -> LaneFacts {
        self.known_facts(vector).or_else(|| self.derived_facts(vector)).unwrap_or(unknown(vector))
    }

    fn known_facts(self, vector: Expr<'e>) -> Option<LaneFacts> {
        self.facts.get(&vector.value).copied().or_else(|| {
            let lanes = self.constant_lanes(vector, 0..vector.ty.lanes())?;
            let bits = 64 - lanes.iter().fold(0, |all, each| all | each).leading_zeros();
            Some(LaneFacts { bits, is_signed: false, is_uniform: lanes.iter().all(|&each| each == lanes[0]) })
        })
    }

    /// From the instruction, if it is still there, and from what is known of its operands without looking further.
    fn derived_facts(self, vector: Expr<'e>) -> Option<LaneFacts> {
        let (op, bits) = (self.op(vector.value), vector.bits());
        if !op.is_instruction() || !self.emitter.builder().is_placed(vector.value) {
            return None;
        }
        let operand = |index: usize| self.emitter.operand(vector.value, index);
        let of = |index: usize| self.known_facts(operand(index)).unwrap_or(unknown(operand(index)));
        Some(match op {
            Op::ZExt | Op::SExt => after_extension(of(0), operand(0).bits(), op == Op::SExt),
            Op::Trunc => after_truncation(of(0), bits),
            Op::And => {
                let unsigned = [of(0), of(1)].into_iter().filter(|each| !each.is_signed);
                LaneFacts::extended(unsigned.map(|each| each.bits).min()?, false)
            }
            Op::LShr | Op::AShr => {
                let count = operand(1).constant().filter(|&count| count < bits.into())?;
                LaneFacts::extended(bits - count as u32, op == Op::AShr)
            }
            Op::ShuffleVector => {
                let picks = self.emitter.builder().shuffle_mask(vector.value);
                let is_single = picks.iter().flatten().all(|&pick| pick < operand(0).ty.lanes());
                let is_uniform = picks.iter().all(|&pick| pick.is_some() && pick == picks[0]);
                LaneFacts { is_uniform, ..if is_single { of(0) } else { unknown(vector) } }
            }
            Op::BuildVector => {
                let first = operand(0).value;
                let builder = self.emitter.builder();
                let mut defined = builder.operands(vector.value).filter(|&each| !builder.is_undefined(each));
                let is_uniform = builder.operands(vector.value).all(|each| each == first);
                let is_plain = builder.ty(first).is_int() && self.target.is_legal(builder.ty(first));
                if !is_plain || !defined.all(|each| each == first) {
                    return Some(LaneFacts { is_uniform, ..LaneFacts::extended(bits, true) });
                }
                let zeros = KnownBits::of(builder.module, &builder, first).leading_zeros(bits);
                LaneFacts { bits: bits - zeros, is_signed: zeros == 0, is_uniform }
            }
            _ => return None,
        })
    }
}

fn unknown(vector: Expr) -> LaneFacts {
    LaneFacts::extended(vector.bits(), true)
}
