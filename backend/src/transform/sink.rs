//! Copies addresses and compares into the blocks that use them, where a selector folds them away.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::{Block, Body, Cursor, Op, Result, Value};

use super::find_instructions;
use crate::pipeline::FunctionContext;
use crate::tti::{AddressMode, Tti};

/// The instructions, innermost first, that the addressing mode of `access` can absorb.
fn foldable(body: &Body, tti: &Tti, access: Value) -> SmallVec<[Value; 3]> {
    let (mut pointer, mut chain) = (body.operand(access, 0), SmallVec::new());
    let (ty, space) = (body.accessed_type(access), body.ty(pointer).address_space());
    let mut mode = AddressMode::based(0);
    if let Some([base, bytes]) = body.matches(pointer, Op::PtrAdd)
        && let Some(offset) = body.as_signed(bytes)
    {
        if !tti.is_legal_address(AddressMode::based(offset), ty, space) {
            return chain;
        }
        chain.push(pointer);
        (pointer, mode.offset) = (base, offset);
    }
    if let Some([base, index]) =
        body.matches(pointer, Op::PtrAdd).filter(|&[_, index]| !body.is_constant(index))
    {
        let shift = body.matches(index, Op::Shl).and_then(|[_, by]| body.as_bits(by)).filter(|&by| by < 8);
        let has_global = body.op(base) == Op::Global;
        let allows = |scale: i64| {
            tti.is_legal_address(AddressMode { scale, has_global, has_base: !has_global, ..mode }, ty, space)
        };
        match shift {
            Some(by) if allows(1 << by) => chain.extend([pointer, index]),
            _ if allows(1) => chain.push(pointer),
            _ => {}
        }
    }
    chain.reverse();
    chain
}

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, tti, loops) = (function.module, function.tti, function.analyses.loops(&function.body));
    let body = &mut function.body;
    let mut accesses = find_instructions(body, |op| matches!(op, Op::Load | Op::Store));
    accesses.retain(|&access| body.op(body.operand(access, 0)) == Op::PtrAdd);

    // A sum of two registers is worth undoing only if every user folds it, so that it dies. A constant offset
    // always is, unless the sum is a loop's next pointer, which should not keep the last one alive.
    let mut folds = vec![0u32; body.value_count()];
    let mut plans: Vec<(Value, SmallVec<[Value; 3]>)> = Vec::new();
    for access in accesses {
        let (chain, block) = (foldable(body, tti, access), body.block_of(access));
        for (position, &link) in chain.iter().enumerate().rev() {
            let is_first_visit = position + 1 == chain.len() || folds[chain[position + 1].index()] == 1;
            folds[link.index()] +=
                u32::from(is_first_visit && loops.depth_of(block) <= loops.depth_of(body.block_of(link)));
        }
        if chain.iter().any(|&link| body.block_of(link) != block) {
            plans.push((access, chain));
        }
    }
    let is_step = |body: &Body, link: Value| {
        let base = body.operand(link, 0);
        body.op(base) == Op::Phi && body.operands(base).take(4).any(|each| each == link)
    };
    for (_, chain) in &mut plans {
        let is_worthwhile =
            |link: Value| match body.op(link) == Op::PtrAdd && body.is_constant(body.operand(link, 1)) {
                true => !is_step(body, link),
                false => folds[link.index()] >= body.use_count(link) || body.op(link) == Op::Shl,
            };
        let stays = chain.iter().rposition(|&link| !is_worthwhile(link)).map_or(0, |position| position + 1);
        chain.drain(..stays);
    }
    let mut originals = Vec::new();
    for (access, chain) in plans.into_iter().filter(|(_, chain)| !chain.is_empty()) {
        let mut copied: Option<(Value, Value)> = None;
        for &link in &chain {
            let operands = body
                .args::<2>(link)
                .map(|each| copied.filter(|copy| copy.0 == each).map_or(each, |copy| copy.1));
            let copy = body.create_like(link, body.ty(link), &operands);
            body.insert(copy, Cursor::Before(access));
            copied = Some((link, copy));
        }
        originals.push(body.operand(access, 0));
        body.set_operand(access, 0, copied.expect("a link").1);
    }
    if tti.sinks_compares() {
        sink_compares(body, &mut originals);
    }
    originals.into_iter().for_each(|each| body.remove_if_dead(module, each));
    Ok(())
}

fn sink_compares(body: &mut Body, originals: &mut Vec<Value>) {
    let mut copies: FxHashMap<(Value, Block), Value> = FxHashMap::default();
    for block in body.blocks().collect::<Vec<_>>() {
        let mut next = body.first(block);
        while let Some(user) = next {
            next = body.next(user);
            join_extreme(body, user);
            let Some(compare) =
                matches!(body.op(user), Op::Branch | Op::Select).then(|| body.operand(user, 0))
            else {
                continue;
            };
            if matches!(body.op(compare), Op::ICmp | Op::FCmp) && body.block_of(compare) != block {
                let copy = *copies.entry((compare, block)).or_insert_with(|| {
                    let copy = body.create_like(compare, body.ty(compare), &body.args::<2>(compare));
                    body.insert(copy, Cursor::Before(user));
                    copy
                });
                body.set_operand(user, 0, copy);
                originals.push(compare);
            }
        }
    }
}

/// Moves a choice between constants up to the minimum or maximum that compares the same operands, to share its flags.
fn join_extreme(body: &mut Body, user: Value) {
    let is_choice = match body.op(user) {
        Op::ZExt => true,
        Op::Select => body.operands(user).skip(1).all(|arm| body.is_constant(arm)),
        _ => false,
    };
    let Some(compare) = is_choice.then(|| body.operand(user, 0)).filter(|&each| body.op(each) == Op::ICmp)
    else {
        return;
    };
    let is_twin = |next: &Value| {
        matches!(body.op(*next), Op::SMin | Op::SMax | Op::UMin | Op::UMax)
            && body.args::<2>(*next) == body.args(compare)
    };
    if let Some(extreme) =
        body.next(compare).filter(is_twin).filter(|_| body.block_of(compare) == body.block_of(user))
    {
        body.move_to(user, Cursor::Before(extreme));
    }
}
