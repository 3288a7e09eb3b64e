//! The intrinsics of loop vectorisers that no machine here has: compressing, matching, histograms and partial sums.

use xllc_backend::expr::Expr;
use xllc_ir::Intrinsic::*;
use xllc_ir::{Access, Op, Type};

use super::Call;

pub(super) fn each_lane(vector: Expr<'_>) -> impl Iterator<Item = Expr<'_>> {
    (0..vector.ty.lanes())
        .map(move |lane| vector.emitter.with(|builder| builder.extract_element(vector.value, lane)))
}

pub(super) fn from_lanes<'e>(lanes: impl IntoIterator<Item = Expr<'e>>) -> Expr<'e> {
    let lanes: Vec<Expr> = lanes.into_iter().collect();
    lanes[0].emitter.op(Op::BuildVector, Type::vector(lanes[0].ty, lanes.len() as u32), &lanes)
}

pub(super) fn splat(scalar: Expr<'_>, lanes: u32) -> Expr<'_> {
    from_lanes((0..lanes).map(|_| scalar))
}

/// The mask of the lanes below `count`.
pub(super) fn first_lanes(count: Expr<'_>, lanes: u32) -> Expr<'_> {
    splat(count, lanes).ugt(from_lanes((0..lanes).map(|lane| count.number(lane.into()))))
}

pub(super) fn is_mask_of(mask: Expr, vector: Type) -> bool {
    vector.is_vector() && mask.ty == vector.with_element(Type::I1)
}

pub(super) fn lower<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let ty = call.ty;
    Some(match (call.intrinsic, &call.arguments[..]) {
        (Compress, &[data, mask, rest]) if is_mask_of(mask, ty) => compress(data, mask, rest),
        (LastActive, &[data, mask, otherwise]) if is_mask_of(mask, data.ty) && data.ty.element() == ty => {
            each_lane(data)
                .zip(each_lane(mask))
                .fold(otherwise, |found, (lane, is_on)| is_on.select(lane, found))
        }
        (MatchLanes, &[data, needles, mask])
            if is_mask_of(mask, data.ty)
                && needles.ty.is_vector()
                && needles.ty.element() == data.ty.element() =>
        {
            let equals = |needle: Expr<'e>| data.equals(splat(needle, ty.lanes()));
            each_lane(needles).map(equals).reduce(|one, other| one | other)? & mask
        }
        (VectorLength, &[count, most, _]) => {
            let wide = Type::int(count.bits().max(32));
            count.to(wide).binary(Op::UMin, most.to(wide)).to(ty)
        }
        (PartialSum, &[start, data]) => partial_sum(start, data)?,
        (WriteAfterReadMask | ReadAfterWriteMask, &[first, second, size])
            if ty.is_vector() && ty.element() == Type::I1 =>
        {
            let distance = (second.to_bits() - first.to_bits()).resize(Type::I64, true);
            let distance =
                if call.intrinsic == ReadAfterWriteMask { distance.count(Op::Abs, false) } else { distance };
            let elements = distance.binary(Op::SDiv, size);
            first_lanes(elements.sle(0).select(elements.number(-1), elements), ty.lanes())
        }
        (HistogramAdd, _) => histogram(call, Op::Add)?,
        (HistogramAddSat, _) => histogram(call, Op::UAddSat)?,
        (HistogramMax, _) => histogram(call, Op::UMax)?,
        (HistogramMin, _) => histogram(call, Op::UMin)?,
        _ => return None,
    })
}

/// A lane that is off goes to a place past the end.
fn compress<'e>(data: Expr<'e>, mask: Expr<'e>, rest: Expr<'e>) -> Expr<'e> {
    let (emitter, lanes) = (data.emitter, data.ty.lanes());
    let (mut result, mut next) = (rest.first_lanes(lanes + 1), emitter.int(Type::I32, 0));
    for (lane, is_on) in each_lane(data).zip(each_lane(mask.unary(Op::Freeze))) {
        result = emitter.op(Op::InsertElement, result.ty, &[result, lane, is_on.select(next, lanes)]);
        next = next + is_on.to(Type::I32);
    }
    result.first_lanes(lanes)
}

fn partial_sum<'e>(start: Expr<'e>, data: Expr<'e>) -> Option<Expr<'e>> {
    let (lanes, element) = (start.ty.lanes(), start.ty.element());
    if !start.ty.is_vector() || data.ty != Type::vector(element, data.ty.lanes().next_multiple_of(lanes)) {
        return None;
    }
    let op = if element.is_float() { Op::FAdd } else { Op::Add };
    let parts =
        (0..data.ty.lanes()).step_by(lanes as usize).map(|first| data.pick((first..first + lanes).map(Some)));
    Some(parts.fold(start, |sum, part| sum.binary(op, part)))
}

fn histogram<'e>(call: &Call<'e>, op: Op) -> Option<Expr<'e>> {
    let (emitter, &[buckets, step, mask]) = (call.emitter, &call.arguments[..]) else { return None };
    if !is_mask_of(mask, buckets.ty) || !buckets.ty.element().is_ptr() {
        return None;
    }
    let access = Access::aligned(emitter.module.align_of(step.ty).into());
    for (bucket, is_on) in each_lane(buckets).zip(each_lane(mask)) {
        let [] = emitter.when(is_on, [], || {
            emitter.store(bucket, emitter.load(step.ty, bucket, access).binary(op, step), access);
            []
        });
    }
    Some(call.nothing())
}
