//! Masked accesses and the intrinsics that rearrange lanes, a lane at a time.

use xllc_backend::expr::Expr;
use xllc_ir::Intrinsic::*;
use xllc_ir::{Access, Op, Type};

use super::Call;

fn lane(vector: Expr<'_>, index: u32) -> Expr<'_> {
    vector.emitter.with(|builder| {
        let known =
            builder.as_composite(vector.value).and_then(|each| each.member(builder.module, index.into()));
        match known {
            Some(constant) => builder.constant(constant),
            None => builder.extract_element(vector.value, index),
        }
    })
}

fn lanes(vector: Expr<'_>) -> Vec<Expr<'_>> {
    (0..vector.ty.lanes()).map(|index| lane(vector, index)).collect()
}

pub(super) fn rearrange<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let (ty, emitter) = (call.ty, call.emitter);
    let build = |ty: Type, lanes: &[Expr<'e>]| {
        let fits = ty.is_vector()
            && lanes.len() == ty.lanes() as usize
            && lanes.iter().all(|each| each.ty == ty.element());
        fits.then(|| emitter.op(Op::BuildVector, ty, lanes))
    };
    let numbers = |element: Type| (0..ty.lanes()).map(move |index| emitter.int(element, index.into()));
    let all: Vec<Expr> =
        call.arguments.iter().filter(|each| each.ty.is_vector()).flat_map(|&each| lanes(each)).collect();
    let count = ty.lanes() as usize;
    let position = call.arguments.last().and_then(|last| emitter.builder().as_signed(last.value));
    let result: Vec<Expr> = match (call.intrinsic, &call.arguments[..]) {
        (Reverse, _) => all.into_iter().rev().collect(),
        (ExtractVector, _) => all.get(usize::try_from(position?).ok()?..)?.get(..count)?.to_vec(),
        (InsertVector, _) => {
            let (mut whole, part) = (all.get(..count)?.to_vec(), &all[count..]);
            whole.get_mut(usize::try_from(position?).ok()?..)?.get_mut(..part.len())?.copy_from_slice(part);
            whole
        }
        (SpliceLeft | SpliceRight, _) => {
            let start = if call.intrinsic == SpliceRight { count as i64 - position? } else { position? };
            all.get(usize::try_from(if start < 0 { start + count as i64 } else { start }).ok()?..)?
                .get(..count)?
                .to_vec()
        }
        (Interleave, sources) if all.len() == count => (0..count)
            .map(|at| all[at % sources.len() * (count / sources.len()) + at / sources.len()])
            .collect(),
        (Deinterleave, _) => {
            let fields = &emitter.module.types.as_struct(ty)?.fields;
            let mut whole = emitter.with(|builder| builder.poison(ty));
            for (index, &field) in fields.iter().enumerate() {
                let member =
                    build(field, &all.iter().copied().skip(index).step_by(fields.len()).collect::<Vec<_>>())?;
                whole = emitter.with(|builder| builder.insert_value(whole.value, member.value, index as u32));
            }
            return Some(whole);
        }
        (StepVector, _) if ty.element().is_int() => numbers(ty.element()).collect(),
        (ActiveLaneMask, &[base, limit]) if base.ty == limit.ty => {
            let left = limit.binary(Op::USubSat, base);
            numbers(base.ty).map(|number| left.ugt(number)).collect()
        }
        _ => return None,
    };
    build(ty, &result)
}

pub(super) fn masked<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let (kind, emitter) = (call.intrinsic, call.emitter);
    let is_load = matches!(kind, MaskedLoad | Gather | ExpandLoad);
    let align = call.argument_align(usize::from(!is_load));
    let (pointer, mask, data) = match call.arguments[..] {
        [pointer, mask, passed] if is_load && passed.ty == call.ty => (pointer, mask, passed),
        [stored, pointer, mask] if !is_load => (pointer, mask, stored),
        _ => return None,
    };
    let (element, is_indexed) = (data.ty.element(), matches!(kind, Gather | Scatter));
    let pointers = if is_indexed { data.ty.with_element(pointer.ty.element()) } else { pointer.ty.element() };
    if !data.ty.is_vector()
        || mask.ty != data.ty.with_element(Type::I1)
        || pointer.ty != pointers
        || !pointers.element().is_ptr()
    {
        return None;
    }
    let (size, access) = (emitter.module.store_size(element), Access::aligned(align.max(1)));
    let (mut results, mut packed) = (lanes(data), pointer);
    for (index, enabled) in (0u32..).zip(lanes(mask)) {
        if matches!(kind, MaskedLoad | MaskedStore)
            && !emitter.module.layout.scalar_bits(element).is_multiple_of(8)
        {
            let value = &mut results[index as usize];
            [*value] =
                emitter.when(enabled, [*value], || [packed_lane(pointer, access, index, *value, is_load)]);
            continue;
        }
        let (address, access) = match kind {
            _ if is_indexed => (lane(pointer, index), access),
            MaskedLoad | MaskedStore => {
                (pointer.offset((u64::from(index) * size) as i64), access.at_offset(u64::from(index) * size))
            }
            _ => {
                let (here, step) = (packed, emitter.int(Type::I32, size as i64));
                packed = packed.index(enabled.select(step, 0));
                (here, access.at_offset(size))
            }
        };
        let value = &mut results[index as usize];
        if is_load {
            [*value] = emitter.when(enabled, [*value], || [emitter.load(element, address, access)]);
        } else {
            let [] = emitter.when(enabled, [], || {
                emitter.store(address, *value, access);
                []
            });
        }
    }
    Some(if is_load {
        emitter.op(Op::BuildVector, data.ty, &results)
    } else {
        emitter.with(|builder| builder.undef(Type::VOID))
    })
}

/// Loads or stores lane `index` of a vector whose lanes share bytes, touching only the bytes that hold it.
fn packed_lane<'e>(pointer: Expr<'e>, access: Access, index: u32, lane: Expr<'e>, is_load: bool) -> Expr<'e> {
    let (emitter, start) = (pointer.emitter, index * lane.bits());
    let (offset, shift) = (start / 8, start % 8);
    let (address, access) = (pointer.offset(offset.into()), access.at_offset(offset.into()));
    let old = emitter.load(Type::int((shift + lane.bits()).next_multiple_of(8)), address, access);
    if is_load {
        return (old >> shift).to(lane.ty);
    }
    let others = old & !emitter.ones(old.ty, shift..shift + lane.bits());
    emitter.store(address, others | lane.to(old.ty) << shift, access);
    lane
}
