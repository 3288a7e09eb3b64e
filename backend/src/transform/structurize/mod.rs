//! `structurizecfg`: gives divergent control flow the shapes that a machine with a lane mask can run.
//!
//! Afterwards each divergent branch is one of these, and uniform ones are as they were wherever that is possible:
//!
//! - An *if*: its false edge skips to a join, where all paths from its true edge end and nothing else arrives.
//! - An *else*: such a join that is an if itself, on a phi that is true just for the skip edge.
//! - A *latch*: the source of a loop's only back edge and only exit.
//!
//! No block is copied. Edges that must share a way are gathered in a [hub](hub), where an integer remembers
//! where each thread was going, as in Bahmann, Reissmann, Jahre and Meyer's restructuring. Unlike theirs, the
//! branches are visited bottom-up, and the integer is tested only where a target is placed.

mod branches;
mod cycles;
mod hub;
mod repair;

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Builder, Cursor, IntPredicate, Op, Result, Type, Value};

use super::graph::{edge_values, push_edge_values, remove_unreachable_blocks};
use crate::analysis::{Analyses, Uniformity};
use crate::pipeline::{FunctionContext, Pass, Product};
use hub::Router;

pub use repair::remove_trivial_phis;

pub const STRUCTURIZE: Pass = Pass::required("structurizecfg", run);

/// The branches that were left alone. Their conditions may now pass through phis that hide their uniformity.
pub struct UniformBranches(pub Vec<Value>);

impl Product for UniformBranches {
    const MAKER: &'static str = "structurizecfg";
}

fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, analyses) = (context.module, &context.analyses);
    remove_unreachable_blocks(&mut context.body, analyses);
    let entry = context.body.entry();
    let mut router = Router::new(Builder::new(module, &mut context.body, Cursor::End(entry)));
    simplify_terminators(&mut router.builder)?;
    remove_trivial_phis(&mut router.builder);
    connect_endless_loops(&mut router.builder, analyses);
    let first_new = router.builder.block_count();
    if !analyses.loops(&*router.builder).is_reducible() {
        cycles::make_reducible(&mut router);
    }
    let body = &*router.builder;
    let branches: Vec<Value> = body
        .blocks()
        .map(|block| body.terminator(block))
        .filter(|&each| body.op(each) == Op::Branch)
        .collect();
    if branches.is_empty() {
        return Ok(());
    }
    let uniformity =
        context.tti.has_divergence().then(|| Uniformity::new(module, body, context.tti, analyses, &[]));
    let is_divergent = |branch: Value| uniformity.as_ref().is_none_or(|known| known.is_divergent(branch));
    let uniform: Vec<Value> = branches.iter().copied().filter(|&each| !is_divergent(each)).collect();
    let mut has_cuts = false;
    if uniform.len() < branches.len() {
        let loops = analyses.loops(body);
        cycles::unify_latches(&mut router, &loops, is_divergent);
        unify_exits(&mut router.builder);
        has_cuts = branches::nest(&mut router, analyses, is_divergent);
    }
    if router.builder.block_count() > first_new {
        repair::repair(&mut router.builder, analyses, first_new, has_cuts);
    }
    context.products.put(UniformBranches(uniform));
    Ok(())
}

/// Leaves only jumps, two-way branches, returns and `unreachable`.
fn simplify_terminators(builder: &mut Builder) -> Result<()> {
    for block in builder.blocks().collect::<Vec<_>>() {
        let terminator = builder.terminator(block);
        match builder.op(terminator) {
            Op::Jump | Op::Ret | Op::Unreachable => {}
            Op::Branch if builder.successor(block, 0) != builder.successor(block, 1) => {}
            Op::Branch => {
                builder.remove_edge(block, 1);
                builder.rewrite(terminator, Op::Jump, &[]);
            }
            Op::Switch => lower_switch(builder, block),
            op => return Err(builder.error(terminator, format!("`{}` cannot be structurized", op.name()))),
        }
    }
    Ok(())
}

/// One test for each target but the default.
fn lower_switch(builder: &mut Builder, block: Block) {
    let switch = builder.terminator(block);
    let (tested, default) = (builder.operand(switch, 0), builder.successor(block, 0));
    let default_values = edge_values(builder, block, 0);
    let mut cases: Vec<(Block, usize)> =
        builder.successors(block).zip(0..).filter(|case| case.0 != default).collect();
    cases.sort_unstable();
    builder.seek(Cursor::Before(switch));
    let mut tests = Vec::new();
    for group in cases.chunk_by(|one, other| one.0 == other.0) {
        let mut matches = None;
        for &(_, index) in group {
            let equals = builder.icmp(IntPredicate::Eq, tested, builder.operand(switch, index));
            matches = Some(matches.map_or(equals, |earlier| builder.binary(Op::Or, earlier, equals)));
        }
        tests.extend(matches.map(|matches| (matches, group[0].0, edge_values(builder, block, group[0].1))));
    }
    builder.remove_terminator(block);
    builder.seek(Cursor::End(block));
    for (matches, target, values) in tests {
        let rest = builder.add_block();
        builder.branch(matches, target, rest);
        push_edge_values(builder, target, &values);
        builder.seek(Cursor::End(rest));
    }
    builder.jump(default);
    push_edge_values(builder, default, &default_values);
}

/// Leaves one block without successors, so that the paths from every branch meet again.
fn unify_exits(builder: &mut Builder) {
    let exits: Vec<Block> = builder.blocks().filter(|&block| builder.outgoing(block).is_empty()).collect();
    if exits.len() < 2 {
        return;
    }
    let end = builder.add_block();
    let mut returned = Vec::new();
    for block in exits {
        returned.push(builder.operands(builder.terminator(block)).next());
        builder.remove_terminator(block);
        builder.seek(Cursor::End(block));
        builder.jump(end);
    }
    builder.seek(Cursor::End(end));
    match merge_results(builder, &returned) {
        None if !builder.module.signature(builder.function).result.is_void() => {
            builder.terminate(Op::Unreachable, &[], &[])
        }
        result => builder.ret(result),
    };
}

/// One value for what the predecessors of the builder's empty block return, if any does. A result whose type is not
/// legal is merged part by part, so that legal IR stays legal.
fn merge_results(builder: &mut Builder, returned: &[Option<Value>]) -> Option<Value> {
    let mut given = returned.iter().flatten().copied();
    let ty = builder.ty(given.clone().next()?);
    let Some(model) = given.find(|&each| builder.op(each) == Op::Pack) else {
        return Some(phi_or_poison(builder, ty, returned));
    };
    let mut parts = Vec::new();
    for index in 0..builder.operand_count(model) {
        let part_of = |whole: &Option<Value>| whole.map(|pack| builder.operand(pack, index));
        let incoming: Vec<Option<Value>> = returned.iter().map(part_of).collect();
        parts.push(phi_or_poison(builder, builder.ty(builder.operand(model, index)), &incoming));
    }
    let module = builder.module;
    returned.iter().flatten().for_each(|&pack| builder.remove_if_dead(module, pack));
    Some(builder.emit(Op::Pack, ty, &parts))
}

fn phi_or_poison(builder: &mut Builder, ty: Type, incoming: &[Option<Value>]) -> Value {
    let poison = builder.poison(ty);
    let operands: Vec<Value> = incoming.iter().map(|each| each.unwrap_or(poison)).collect();
    builder.emit(Op::Phi, ty, &operands)
}

/// Gives each endless loop an exit that is never taken. Otherwise the threads that return could end the whole
/// wave before the others have entered the loop.
fn connect_endless_loops(builder: &mut Builder, analyses: &Analyses) {
    let order = analyses.order(&**builder);
    let mut work: Vec<Block> = builder.blocks().filter(|&block| builder.outgoing(block).is_empty()).collect();
    let mut reaches_exit = vec![false; builder.block_count()];
    let mut endless = Vec::new();
    let mut candidates = order.blocks().iter().rev();
    while !work.is_empty() {
        while let Some(block) = work.pop() {
            if !std::mem::replace(&mut reaches_exit[block.index()], true) {
                work.extend(builder.predecessors(block));
            }
        }
        work.extend(candidates.find(|block| !reaches_exit[block.index()]));
        endless.extend_from_slice(&work);
    }
    for block in endless {
        let (middle, exit, always) = (builder.split_edge(block, 0), builder.add_block(), builder.bool(true));
        let jump = builder.terminator(middle);
        builder.rewrite(jump, Op::Branch, &[always]);
        builder.add_edge(middle, exit);
        builder.seek(Cursor::End(exit));
        builder.terminate(Op::Unreachable, &[], &[]);
    }
}
