//! Turns counted loops into hardware loops: `loop0` for the innermost, `loop1` for the one around it.
//!
//! The count is set up in the preheader, and the latch's compare gives way to an operation that selection
//! turns into `endloop`. Calls clobber the loop registers, so a loop with one is left alone.

use cranelift_entity::EntityRef;
use xllc_backend::analysis::induction::{Induction, TripCount, Widening};
use xllc_backend::analysis::{Analysis, Dominators, Loop, Loops, Subject, block_name};
use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Body, Builder, Flags, IntPredicate, Intrinsic, Module, Op, Result, Type, Value};

use crate::legalize::custom;

const LEVELS: u32 = 2;

/// For each loop, whether a block of its own may make a call, which clobbers the loop registers.
pub struct LoopClobbers(Vec<bool>);

impl Analysis for LoopClobbers {
    const NAME: &'static str = "hexagon-loop-clobbers";
    const SUBJECT: Subject = Subject::Ir;

    fn compute(context: &FunctionContext) -> Self {
        let (module, body, is_pic) =
            (context.module, &context.body, context.shared.options.position_independent);
        let loops = context.analyses.loops(body);
        let mut calls = vec![false; loops.all().len()];
        for (block, each) in
            loops.order().blocks().iter().filter_map(|&block| Some((block, loops.of(block)?)))
        {
            calls[each.index()] |=
                body.instructions(block).any(|value| may_call(module, body, value, is_pic));
        }
        Self(calls)
    }

    fn print(&self, context: &FunctionContext) -> String {
        let loops = context.analyses.loops(&context.body);
        let line = |each: Loop| {
            let verdict = if self.0[each.index()] { "may call" } else { "makes no call" };
            format!("  {}: {verdict}\n", block_name(context, loops.header(each)))
        };
        loops.all().rev().map(line).collect()
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let loops = context.analyses.loops(&context.body);
    // A cycle that is no loop could be entered in the middle of a hardware loop that it has clobbered.
    if loops.is_empty() || !loops.is_reducible() {
        return Ok(());
    }
    // For each loop, how many levels of loop registers its inside uses up.
    let mut used: Vec<u32> =
        context.analysis::<LoopClobbers>().0.iter().map(|&calls| if calls { LEVELS } else { 0 }).collect();
    let (module, body, analyses) = (context.module, &mut context.body, &context.analyses);
    for each in loops.all().filter(|each| used[each.index()] < LEVELS) {
        if let Some(from) =
            loops.entering(body, each).filter(|&from| body.op(body.terminator(from)) == Op::Branch)
        {
            body.split_edge(from, usize::from(body.successor(from, 0) != loops.header(each)));
        }
    }
    let headers: Vec<Block> = loops.all().map(|each| loops.header(each)).collect();
    let (old, loops, dominators) = (loops, analyses.loops(body), analyses.dominators(body));
    let mut backward_latches = Vec::new();
    for (each, header) in old.all().zip(headers) {
        let level = used[each.index()];
        let same = loops.headed_by(header).filter(|_| level < LEVELS);
        let latch = same.and_then(|same| convert(module, body, &loops, &dominators, same, level));
        backward_latches.extend(latch.filter(|&latch| body.successor(latch, 0) != header));
        if let Some(parent) = old.parent(each) {
            used[parent.index()] = used[parent.index()].max(level + u32::from(latch.is_some()));
        }
    }
    backward_latches.into_iter().for_each(|latch| body.swap_successors(latch));
    Ok(())
}

fn may_call(module: &Module, body: &Body, value: Value, is_pic: bool) -> bool {
    let is_thread_local = |operand: Value| {
        body.as_global(operand).is_some_and(|(id, _)| module.globals[id].thread_local.is_some())
    };
    let is_inline =
        || matches!(body.intrinsic(module, value), Some(Intrinsic::Target(_) | Intrinsic::Prefetch));
    body.op(value).is_call() && !is_inline() || is_pic && body.operands(value).any(is_thread_local)
}

/// Returns the latch, whose condition now holds when the loop goes round again.
fn convert(
    module: &Module,
    body: &mut Body,
    loops: &Loops,
    dominators: &Dominators,
    each: Loop,
    level: u32,
) -> Option<Block> {
    let induction = Induction::new(module, body, loops, each)?;
    let count = induction.trip_count(body)?;
    let constant = count.constant().filter(|&trips| (2..1 << 32).contains(&trips));
    let is_cheap =
        count.ty == Type::I32 && count.step.unsigned_abs().is_power_of_two() && count.constant().is_none();
    if constant.is_none() && !(is_cheap && is_bounded(body, dominators, &induction, &count)) {
        return None;
    }
    let (start, branch) = (body.terminator(induction.preheader), body.terminator(induction.latch));
    let mut builder = Builder::before(module, body, start);
    let trips = match constant {
        Some(trips) => builder.bits(Type::I32, trips),
        None => count.emit(&Emitter::new(&mut builder)).value,
    };
    let [level, number] = [level, induction.header.as_u32()].map(|each| builder.bits(Type::I32, each.into()));
    builder.custom(custom::op(custom::LOOP_START), Type::VOID, &[trips, level, number]);
    builder.seek(xllc_ir::Cursor::Before(branch));
    let again = builder.custom(custom::op(custom::LOOP_END), Type::I1, &[level, number]);
    body.set_operand(branch, 0, again);
    body.remove_if_dead(module, count.compare);
    Some(induction.latch)
}

/// Whether the loop is sure to make fewer than 2^32 trips, which the count register would take for none.
fn is_bounded(body: &Body, dominators: &Dominators, induction: &Induction, count: &TripCount) -> bool {
    let cannot_wrap = |phi: Value| {
        let next = induction.phi_operands(body, phi)[1];
        let steps = matches!(body.op(next), Op::Add | Op::PtrAdd)
            && body.operand(next, 0) == phi
            && body.as_bits(body.operand(next, 1)).is_some_and(|step| step != 0);
        steps
            && body.flags(next).intersects(Flags::NUW | Flags::NSW | Flags::INBOUNDS)
            && body.ty(next) != Type::I64
    };
    count.step.abs() > 1
        || body.phis(induction.header).any(cannot_wrap)
        || induction.walks_memory(body)
        || is_guarded(body, dominators, induction.preheader, count)
}

/// Whether the count is a value that a branch on the way to the loop has shown not to be zero.
fn is_guarded(body: &Body, dominators: &Dominators, preheader: Block, count: &TripCount) -> bool {
    const REACH: usize = 8;
    let Some(sum) = count.as_sum().filter(|sum| sum.constant == 0) else { return false };
    let [(atom, 1)] = sum.terms[..] else { return false };
    let excludes_zero = |block: Block| {
        let [edge] = body.incoming(block)[..] else { return None };
        let [compare] = body.matches(body.terminator(edge.block), Op::Branch)?;
        let [left, right] = body.matches(compare, Op::ICmp)?;
        let holds: IntPredicate =
            if edge.index == 0 { body.int_predicate(compare) } else { body.int_predicate(compare).inverse() };
        Some(
            left == atom.value
                && atom.widening == Widening::None
                && !holds.holds(0, body.as_bits(right)?, 32),
        )
    };
    std::iter::successors(Some(preheader), |&block| dominators.immediate(block))
        .take(REACH)
        .any(|block| excludes_zero(block) == Some(true))
}
