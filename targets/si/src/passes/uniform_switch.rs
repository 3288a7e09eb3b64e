//! `si-uniform-switch`: runs a large divergent `switch` as a loop over the values that the lanes hold.
//!
//! As a tree of regions, each case costs two mask updates, and each level keeps a mask and a copy of every result in
//! registers. In the loop, each trip takes the value of the first lane that is left, so the tree is scalar branches.
//! It gets only the cases that one value alone leads to, whose lanes would have run apart anyway.

use cranelift_entity::EntityRef;
use xllc_backend::analysis::Dominators;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::graph::{edge_values, merge_entries, push_edge_values};
use xllc_ir::{Block, Body, Builder, Cursor, Edge, IntPredicate, Op, Result, Type, Value};

use crate::divergence::Divergence;
use crate::operations::Special;

/// With fewer, a wave whose 64 lanes all differ gets through the tree of regions sooner.
const LEAST_CASES: usize = 128;

/// A case whose blocks nothing else enters, and that are left only for `join`.
struct Arm {
    /// Among the successors of the switch.
    index: usize,
    join: Block,
    exits: Vec<Edge>,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, body) = (context.module, &context.body);
    let is_large = |switch: Value| {
        body.op(switch) == Op::Switch
            && body.operand_count(switch) > LEAST_CASES
            && body.ty(body.operand(switch, 0)).bits() <= 32
    };
    if !body.blocks().any(|block| is_large(body.terminator(block))) {
        return Ok(());
    }
    let dominators = context.analyses.dominators(body);
    let divergence = context.analysis::<Divergence>();
    // Loops do not nest, since the inner one would take edges from the outer one's arms.
    let (mut is_in_arm, mut chosen) = (vec![false; body.block_count()], Vec::new());
    for &block in dominators.preorder() {
        let switch = body.terminator(block);
        if is_in_arm[block.index()] || !is_large(switch) || !divergence.0[body.operand(switch, 0).index()] {
            continue;
        }
        let arms = commonest_arms(body, &dominators, block);
        if arms.len() >= LEAST_CASES {
            let blocks = arms.iter().flat_map(|arm| dominators.subtree(body.successor(block, arm.index)));
            blocks.for_each(|each| is_in_arm[each.index()] = true);
            chosen.push((switch, arms));
        }
    }
    for (switch, arms) in chosen {
        loop_over_values(&mut Builder::before(module, &mut context.body, switch), switch, &arms);
    }
    Ok(())
}

/// The arms of the join that has the most, in the order of the cases.
fn commonest_arms(body: &Body, dominators: &Dominators, block: Block) -> Vec<Arm> {
    let mut arms: Vec<Arm> =
        (1..body.outgoing(block).len()).filter_map(|index| arm(body, dominators, block, index)).collect();
    arms.sort_by_key(|arm| arm.join);
    let groups = arms.chunk_by(|one, other| one.join == other.join);
    let join = groups.max_by_key(|group| group.len()).map(|group| group[0].join);
    arms.retain(|arm| Some(arm.join) == join);
    arms
}

fn arm(body: &Body, dominators: &Dominators, block: Block, index: usize) -> Option<Arm> {
    let first = Some(body.successor(block, index)).filter(|&first| body.incoming(first).len() == 1)?;
    let (mut join, mut exits) = (None, Vec::new());
    for &from in dominators.subtree(first) {
        if !matches!(body.op(body.terminator(from)), Op::Jump | Op::Branch | Op::Switch) {
            return None;
        }
        for (index, to) in
            (0..).zip(body.successors(from)).filter(|&(_, to)| !dominators.dominates(first, to))
        {
            if *join.get_or_insert(to) != to {
                return None;
            }
            exits.push(Edge { block: from, index });
        }
    }
    Some(Arm { index, join: join?, exits })
}

/// One edge of a switch: its value, its target, and what it gives to the phis there.
struct Case {
    value: Value,
    target: Block,
    passed: Vec<Value>,
}

fn loop_over_values(builder: &mut Builder, switch: Value, arms: &[Arm]) {
    let (block, join) = (builder.block_of(switch), arms[0].join);
    let exits: Vec<Edge> = arms.iter().flat_map(|arm| &arm.exits).copied().collect();
    let merged = merge_entries(builder, join, &exits);
    let results = edge_values(builder, merged, 0);
    // In the default's place is the value that is tested.
    let (mut others, mut looped, mut arms) = (Vec::new(), Vec::new(), arms.iter().peekable());
    for (index, (value, target)) in builder.operands(switch).zip(builder.successors(block)).enumerate() {
        let case = Case { value, target, passed: edge_values(builder, block, index).to_vec() };
        if arms.next_if(|arm| arm.index == index).is_some() { &mut looped } else { &mut others }.push(case);
    }
    builder.remove_terminator(merged);
    builder.remove_terminator(block);
    let [header, choosing, missed, latch, exit, rest] = [(); 6].map(|()| builder.add_block());

    builder.seek(Cursor::End(block));
    let key = number_cases(builder, others[0].value, &mut looped);
    builder.jump(header);
    builder.seek(Cursor::End(header));
    let first = builder.custom(Special::ReadFirstLane.op(), Type::I32, &[key]);
    let is_mine = builder.icmp(IntPredicate::Eq, key, first);
    builder.branch(is_mine, choosing, latch);
    looped.insert(0, Case { value: first, target: missed, passed: Vec::new() });
    end_with_switch(builder, choosing, &looped);
    for from in [missed, merged] {
        builder.seek(Cursor::End(from));
        builder.jump(latch);
    }

    builder.seek(Cursor::End(latch));
    let ways = [false, false, true].map(|has_run| builder.bool(has_run));
    let has_run = builder.phi(latch, Type::I1, &ways);
    let carry = |&result: &Value| {
        let ty = builder.ty(result);
        let poison = builder.poison(ty);
        builder.phi(latch, ty, &[poison, poison, result])
    };
    let results: Vec<Value> = results.iter().map(carry).collect();
    // Keeps the two branches from being threaded, which would take the cases out of the loop.
    builder.custom(Special::CompilerFence.op(), Type::VOID, &[]);
    builder.branch(is_mine, exit, header);
    builder.seek(Cursor::End(exit));
    builder.branch(has_run, join, rest);
    push_edge_values(builder, join, &results);
    end_with_switch(builder, rest, &others);
}

/// Makes the cases start at 0, and returns `tested` likewise. All values beyond them become one, and take one trip.
fn number_cases(builder: &mut Builder, tested: Value, cases: &mut [Case]) -> Value {
    let number = |case: &Case| builder.as_bits(case.value).expect("a constant case") as u32;
    let numbers: Vec<u32> = cases.iter().map(number).collect();
    let (low, high) =
        numbers.iter().fold((u32::MAX, 0), |(low, high), &each| (low.min(each), high.max(each)));
    for (case, number) in cases.iter_mut().zip(numbers) {
        case.value = builder.int(Type::I32, (number - low).into());
    }
    let wide = builder.resize(tested, Type::I32, false);
    let offset = builder.binary_int(Op::Sub, wide, low.into());
    builder.binary_int(Op::UMin, offset, (high - low).saturating_add(1).into())
}

fn end_with_switch(builder: &mut Builder, block: Block, cases: &[Case]) {
    let (values, targets): (Vec<Value>, Vec<Block>) =
        cases.iter().map(|case| (case.value, case.target)).unzip();
    builder.seek(Cursor::End(block));
    builder.terminate(Op::Switch, &values, &targets);
    cases.iter().for_each(|case| push_edge_values(builder, case.target, &case.passed));
}
