//! `share-allocas`: lets stack objects whose lifetimes never meet lie in one place.

use cranelift_entity::EntityRef;
use xllc_ir::{Cursor, Intrinsic, Op, Origin, Result, Value};

use super::find_instructions;
use crate::pipeline::{FunctionContext, Pass};

/// It must run before `prepare`, which drops the lifetime markers.
pub const SHARE_ALLOCAS: Pass = Pass::optional("share-allocas", run);

/// A set of the largest objects, which are the only ones considered.
type Objects = u128;

fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &mut context.body);
    let sized = |alloca: Value| {
        let count =
            body.as_bits(body.operand(alloca, 0)).filter(|_| body.block_of(alloca) == body.entry())?;
        Some((module.size_of(body.element_type(alloca)).checked_mul(count)?, alloca))
    };
    let mut objects: Vec<(u64, Value)> =
        find_instructions(body, |op| op == Op::Alloca).into_iter().filter_map(sized).collect();
    if objects.len() < 2 {
        return Ok(());
    }
    objects.sort_by_key(|object| std::cmp::Reverse(object.0));
    objects.truncate(Objects::BITS as usize);
    let order = context.analyses.order(body);
    // For each block, its markers: the object's number, and whether it starts.
    let mut markers: Vec<Vec<(usize, bool)>> = vec![Vec::new(); body.block_count()];
    for &block in order.blocks() {
        let marker = |call: Value| {
            let kind = body
                .intrinsic(module, call)
                .filter(|each| matches!(each, Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))?;
            let object = body.arguments(call).next_back()?;
            Some((objects.iter().position(|each| each.1 == object)?, kind == Intrinsic::LifetimeStart))
        };
        markers[block.index()].extend(body.instructions(block).filter_map(marker));
    }
    let started = markers
        .iter()
        .flatten()
        .fold(0, |all: Objects, &(number, starts)| all | Objects::from(starts) << number);
    // An object that is never started lives throughout.
    let mut live_in = vec![!started; body.block_count()];
    let mut conflicts: Vec<Objects> = vec![!started; objects.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order.blocks() {
            let mut live = live_in[block.index()];
            for &(number, starts) in &markers[block.index()] {
                live = if starts { live | 1 << number } else { live & !(1 << number) };
                conflicts[number] |= if starts { live } else { 0 };
            }
            for next in body.successors(block) {
                let grows = live & !live_in[next.index()] != 0;
                changed |= grows && order.position(next) <= order.position(block);
                live_in[next.index()] |= live;
            }
        }
    }
    // Each place has its largest object, the objects in it, and those that conflict with any of them.
    let mut places: Vec<(Value, Objects, Objects)> = Vec::new();
    for (number, &(_, alloca)) in objects.iter().enumerate().filter(|(number, _)| started >> number & 1 != 0)
    {
        let fits = |place: &&mut (Value, Objects, Objects)| {
            place.1 & conflicts[number] == 0
                && place.2 >> number & 1 == 0
                && body.ty(place.0) == body.ty(alloca)
        };
        let Some((host, members, enemies)) = places.iter_mut().find(fits) else {
            places.push((alloca, 1 << number, conflicts[number]));
            continue;
        };
        (*members, *enemies) = (*members | 1 << number, *enemies | conflicts[number]);
        body.set_variant(*host, body.variant(*host).max(body.variant(alloca)));
        body.unlink(*host);
        body.insert(*host, body.first(body.entry()).map_or(Cursor::End(body.entry()), Cursor::Before));
        body.replace(alloca, *host);
    }
    // One place now holds objects of several types, so type-based aliasing no longer holds there.
    if places.iter().any(|place| !place.1.is_power_of_two()) {
        for access in find_instructions(body, Op::is_access) {
            let space = body.ty(body.operand(access, 0)).address_space();
            if context.tti.spaces_may_alias(space, module.layout.alloca_space) {
                body.set_origin(access, Origin { attachments: 0, ..body.origin(access) });
            }
        }
    }
    Ok(())
}
