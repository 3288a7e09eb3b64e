//! Strength reduction in straight-line code. An unrolled loop reaches `a[(i + 1) * n + j]` after `a[i * n + j]`;
//! the second address is the first plus a stride, which is one instruction in place of four.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_ir::{Body, Builder, Flags, Op, Result, Value};

use crate::analysis::alias::split_constant_offset;
use crate::expr::Emitter;
use crate::pipeline::{FunctionContext, Pass};

/// Expects legal IR whose common subexpressions are shared.
pub const REDUCE_STRIDES: Pass = Pass::optional("reduce-strides", run);

/// The addresses `root + scale * ((counter + n) * stride + addends)`, for all constants `n`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Family {
    root: Value,
    scale: i64,
    counter: Value,
    stride: Value,
    addends: [Option<Value>; 2],
    extension: Option<Op>,
    /// The index is extended after arithmetic that may wrap, so the stride is added under the extension.
    may_wrap: bool,
}

#[derive(Clone, Copy)]
struct Member {
    address: Value,
    /// What is extended and scaled.
    index: Value,
    /// Its `n`.
    step: i64,
}

fn classify(body: &Body, address: Value) -> Option<(Family, Member)> {
    let wraps = || classify_as(body, address, true).filter(|(family, _)| family.extension.is_some());
    classify_as(body, address, false).or_else(wraps)
}

fn classify_as(body: &Body, address: Value, may_wrap: bool) -> Option<(Family, Member)> {
    let [root, offset] = body.matches(address, Op::PtrAdd)?;
    let factor = |op: Op| body.matches(offset, op).and_then(|[index, by]| Some((index, body.as_signed(by)?)));
    let shifted = factor(Op::Shl).filter(|(_, by)| (0..32).contains(by)).map(|(index, by)| (index, 1 << by));
    let (mut index, scale) = shifted.or_else(|| factor(Op::Mul)).unwrap_or((offset, 1));
    let extension = match body.op(index) {
        Op::ZExt if body.flags(index).contains(Flags::NNEG) => Some(Op::SExt),
        Op::ZExt if may_wrap => Some(Op::ZExt),
        Op::SExt => Some(Op::SExt),
        _ => None,
    };
    if extension.is_some() {
        index = body.operand(index, 0);
    }
    let whole_index = index;
    let exact = |value: Value, op: Op| {
        body.matches::<2>(value, op)
            .filter(|_| may_wrap || extension.is_none() || body.flags(value).contains(Flags::NSW))
    };
    let mut addends = [None; 2];
    for addend in &mut addends {
        let Some([left, right]) = exact(index, Op::Add) else { break };
        let is_swapped = body.op(right) == Op::Mul && body.op(left) != Op::Mul;
        (index, *addend) = if is_swapped { (right, Some(left)) } else { (left, Some(right)) };
    }
    let [left, right] = exact(index, Op::Mul).filter(|&[_, right]| !body.is_constant(right))?;
    let split = |sum: Value| {
        let disjoint = body.matches(sum, Op::Or).filter(|_| body.flags(sum).contains(Flags::DISJOINT));
        let [counter, step] = exact(sum, Op::Add).or(disjoint)?;
        Some((counter, body.as_signed(step)?))
    };
    let ((counter, step), stride) = match (split(left), split(right)) {
        (None, Some(parts)) => (parts, left),
        (parts, _) => (parts.unwrap_or((left, 0)), right),
    };
    Some((
        Family { root, scale, counter, stride, addends, extension, may_wrap },
        Member { address, index: whole_index, step },
    ))
}

fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, body) = (function.module, &mut function.body);
    // For each family, an address that is sure to be exact: one that was accessed, or was derived from such a one.
    let mut latest: FxHashMap<Family, Member> = FxHashMap::default();
    let mut seen = vec![false; body.value_count()];
    for block in body.blocks().collect::<Vec<_>>() {
        if !latest.is_empty() {
            latest = FxHashMap::default();
        }
        let mut next = body.first(block);
        while let Some(instruction) = next {
            next = body.next(instruction);
            if matches!(body.op(instruction), Op::Load | Op::Store) {
                let address = split_constant_offset(body, body.operand(instruction, 0)).0;
                if seen.get_mut(address.index()).is_some_and(|seen| !std::mem::replace(seen, true))
                    && let Some((family, member)) = classify(body, address)
                {
                    latest.insert(family, member);
                }
            } else if let Some((family, member)) = classify(body, instruction)
                && let Some(&basis) = latest.get(&family)
                && let Some(steps) = member.step.checked_sub(basis.step)
                && steps.checked_mul(family.scale).is_some()
            {
                let offset = body.operand(instruction, 1);
                let ty = body.ty(offset);
                let mut builder = Builder::before(module, body, instruction);
                let emitter = Emitter::new(&mut builder);
                let stride = emitter.wrap(family.stride);
                let (base, distance, index) = if family.may_wrap {
                    let index = emitter.wrap(basis.index) + stride * steps;
                    let distance = index.resize(ty, family.extension == Some(Op::SExt)) * family.scale;
                    (family.root, distance.value, index.value)
                } else {
                    (basis.address, (stride.resize(ty, true) * (steps * family.scale)).value, member.index)
                };
                let address = builder.ptr_add(base, distance);
                latest.insert(family, Member { address, index, ..member });
                body.replace(instruction, address);
                body.remove_if_dead(module, offset);
            }
        }
    }
    Ok(())
}
