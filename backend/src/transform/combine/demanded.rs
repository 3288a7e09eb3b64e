//! The backward sweep: removes operations on bits that nothing looks at.

use cranelift_entity::EntityRef;
use xllc_ir::{Body, Flags, Module, Op, Value, mask};

use crate::analysis::Order;
use crate::analysis::bits::demanded_of_operand;

const PROMISES: Flags =
    Flags::NUW.union(Flags::NSW).union(Flags::EXACT).union(Flags::DISJOINT).union(Flags::NNEG);

pub(super) fn sweep(module: &Module, body: &mut Body, order: &Order) {
    let mut demanded = vec![0u64; body.value_count()];
    // For debug information: the values that may change in their other bits, and whether they surely do.
    let mut partly_wanted = Vec::new();
    // The sweep meets the operand of a back edge before its phi.
    for &block in order.blocks() {
        for (index, source) in body.predecessors(block).enumerate() {
            if order.position(source) >= order.position(block) {
                body.phis(block).for_each(|phi| demanded[body.operand(phi, index).index()] = u64::MAX);
            }
        }
    }
    for &block in order.blocks().iter().rev() {
        let mut next = body.last(block);
        while let Some(instruction) = next {
            next = body.previous(instruction);
            if body.use_count(instruction) == 0 && !body.effects(module, instruction).is_observable() {
                body.remove(instruction);
                continue;
            }
            let ty = body.ty(instruction);
            let all = if ty.is_int() { mask(ty.bits()) } else { u64::MAX };
            let wanted = if ty.is_int() { demanded[instruction.index()] & all } else { all };
            if wanted != all {
                let source = unchanged_source(body, instruction, wanted);
                partly_wanted.extend(body.debug.is_followed.then_some((
                    instruction,
                    wanted,
                    source.is_some(),
                )));
                if let Some(source) = source {
                    demanded[source.index()] |= wanted;
                    body.replace(instruction, source);
                    continue;
                }
                // The other bits of its operands may change, and break what its flags promise.
                body.set_flags(instruction, body.flags(instruction) - PROMISES);
            }
            let is_bound = body.flags(instruction).intersects(PROMISES);
            for (index, operand) in body.operands(instruction).enumerate() {
                demanded[operand.index()] |=
                    if is_bound { u64::MAX } else { demanded_of_operand(body, instruction, index, wanted) };
            }
        }
    }
    for (value, wanted, is_replaced) in partly_wanted.into_iter().rev() {
        if is_replaced || body.has_altered_operand(value) {
            body.alter(value, wanted);
        }
    }
}

/// The operand that an instruction equals in the `wanted` bits.
fn unchanged_source(body: &Body, instruction: Value, wanted: u64) -> Option<Value> {
    let op = body.op(instruction);
    let [source, constant] =
        matches!(op, Op::And | Op::Or | Op::Xor | Op::SExtInReg).then(|| body.args(instruction))?;
    let changed = match (op, body.as_bits(constant)?) {
        (Op::And, kept) => !kept,
        (Op::SExtInReg, low) => !mask(low as u32),
        (_, set) => set,
    };
    (changed & wanted == 0).then_some(source)
}
