//! The intrinsics that rearrange lanes, as shuffles, and those that count lanes.

use xllc_backend::expr::Expr;
use xllc_ir::Intrinsic::*;
use xllc_ir::{Op, Type};

use super::Call;

/// Vectors of one element type, laid end to end.
pub fn concatenate<'e>(vectors: &[Expr<'e>]) -> Expr<'e> {
    if let [only] = *vectors {
        return only;
    }
    let (early, late) = vectors.split_at(vectors.len().next_power_of_two() / 2);
    let (early, late) = (concatenate(early), concatenate(late));
    let (first, second) = (early.ty.lanes(), late.ty.lanes());
    let room = first.max(second);
    let pick = |lane: u32| Some(if lane < first { lane } else { lane - first + room });
    early.first_lanes(room).shuffle(late.first_lanes(room), (0..first + second).map(pick))
}

pub(super) fn lower<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let (ty, emitter, lanes) = (call.ty, call.emitter, call.ty.lanes());
    let numbers = |element: Type| {
        let each: Vec<Expr> = (0..lanes).map(|index| emitter.int(element, index.into())).collect();
        emitter.op(Op::BuildVector, ty.with_element(element), &each)
    };
    match (call.intrinsic, &call.arguments[..]) {
        (Deinterleave, &[source]) => deinterleave(source, ty),
        _ if !ty.is_vector() => None,
        (StepVector, []) if ty.element().is_int() => Some(numbers(ty.element())),
        (ActiveLaneMask, &[base, limit])
            if base.ty.is_int() && base.ty == limit.ty && ty.element() == Type::I1 =>
        {
            let left = vec![limit.binary(Op::USubSat, base); lanes as usize];
            Some(emitter.op(Op::BuildVector, ty.with_element(base.ty), &left).ugt(numbers(base.ty)))
        }
        _ => rearrange(call),
    }
}

fn rearrange<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let (ty, lanes) = (call.ty, call.ty.lanes());
    let is_alike = |each: &Expr| each.ty.is_vector() && each.ty.element() == ty.element();
    let signed = |position: Expr| call.emitter.builder().as_signed(position.value);
    // The first of `count` lanes, if they lie within `room`.
    let start = |first: i64, count: u32, room: u32| {
        u32::try_from(first).ok().filter(|first| room.checked_sub(count) >= Some(*first))
    };
    Some(match (call.intrinsic, &call.arguments[..]) {
        (Reverse, &[source]) if source.ty == ty => source.pick((0..lanes).rev().map(Some)),
        (ExtractVector, &[source, position]) if is_alike(&source) => {
            let first = start(signed(position)?, lanes, source.ty.lanes())?;
            source.pick((first..first + lanes).map(Some))
        }
        (InsertVector, &[whole, part, position]) if whole.ty == ty && is_alike(&part) => {
            let first = start(signed(position)?, part.ty.lanes(), lanes)?;
            let pick = |lane: u32| {
                if (first..first + part.ty.lanes()).contains(&lane) { lanes + lane - first } else { lane }
            };
            whole.shuffle(part.first_lanes(lanes), (0..lanes).map(pick).map(Some))
        }
        (SpliceLeft | SpliceRight, &[left, right, position]) if left.ty == ty && right.ty == ty => {
            let first = if call.intrinsic == SpliceRight {
                i64::from(lanes).checked_sub(signed(position)?)?
            } else {
                signed(position)?
            };
            let first = start(if first < 0 { first + i64::from(lanes) } else { first }, lanes, 2 * lanes)?;
            left.shuffle(right, (first..first + lanes).map(Some))
        }
        (Interleave, arguments @ [first, ..]) if is_alike(first) => {
            let (ways, each) = (arguments.len() as u32, first.ty.lanes());
            let fits = ways * each == lanes && arguments.iter().all(|other| other.ty == first.ty);
            let pick = |lane: u32| Some(lane % ways * each + lane / ways);
            fits.then(|| concatenate(arguments).pick((0..lanes).map(pick)))?
        }
        _ => return None,
    })
}

fn deinterleave(source: Expr<'_>, ty: Type) -> Option<Expr<'_>> {
    let emitter = source.emitter;
    let fields = &emitter.module.types.as_struct(ty)?.fields;
    let ways = fields.len() as u32;
    let fits = |field: &Type| field.is_vector() && *field == Type::vector(source.ty.element(), field.lanes());
    if !source.ty.is_vector()
        || !fields.iter().all(|field| fits(field) && field.lanes() * ways == source.ty.lanes())
    {
        return None;
    }
    let mut whole = emitter.with(|builder| builder.poison(ty));
    for index in 0..ways {
        let member = source.pick((index..source.ty.lanes()).step_by(ways as usize).map(Some));
        whole = emitter.with(|builder| builder.insert_value(whole.value, member.value, index));
    }
    Some(whole)
}

/// The number of lanes if all are zero.
pub(super) fn first_set_lane<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let vector = Some(call.arguments[0]).filter(|each| each.ty.is_vector() && each.ty.element().is_int())?;
    let mask = if vector.ty.element() == Type::I1 { vector } else { vector.differs(0) };
    Some(mask.to_bits().count(Op::Cttz, false).to(call.ty))
}
