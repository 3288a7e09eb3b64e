//! After allocation, keeps one copy of the instructions with which several blocks end.
//!
//! The blocks must all jump to one place, or all leave the function. Those that end alike jump to a new block that
//! holds their common tail, and are then compared again as its predecessors. Only one of them can fall through into
//! it, so a block that would pay a further jump joins in only if it seldom runs.

use xllc_ir::{Block, Result};

use super::branches::{fold_branches, sole_jump};
use super::cse::fingerprint;
use crate::machine::{Inst, MachineFunction, Traits};
use crate::pipeline::{FunctionContext, Pass};

pub const MERGE_TAILS: Pass = Pass::optional("merge-tails", run);

/// The share of the runs of a join, or of the function, that may pay a jump for shorter code.
const SELDOM: f32 = 0.13;
/// Longer tails are merged a stretch at a time, so that no round compares more than this.
const MOST_COMPARED: usize = 32;

/// A block's instructions from the last, without the jump to the join.
fn tail(function: &MachineFunction, block: Block) -> impl Iterator<Item = &Inst> {
    let insts = function[block].insts.iter().rev().skip(function[block].successors().len());
    insts
        .take_while(|inst| !function.isa.has(inst, Traits::UNIQUE | Traits::CONVERGENT | Traits::OPENS_BLOCK))
}

fn is_same(one: &Inst, other: &Inst) -> bool {
    (one.opcode, one.modifiers, &one.operands) == (other.opcode, other.modifiers, &other.operands)
}

fn run(context: &mut FunctionContext) -> Result<()> {
    let seldom = if context.optimizes_for_size() { f32::INFINITY } else { SELDOM };
    let function = &mut context.machine;
    fold_branches(function);
    let exits =
        function.layout.iter().copied().filter(|&block| function[block].successors().is_empty()).collect();
    let mut joins: Vec<Block> =
        function.layout.iter().copied().filter(|&block| function[block].predecessors().len() > 1).collect();
    merge_among(function, exits, None, seldom, &mut joins);
    while let Some(join) = joins.pop() {
        let jumping = function[join]
            .predecessors()
            .iter()
            .copied()
            .filter(|&from| sole_jump(function, from) == Some(join));
        merge_among(
            function,
            jumping.collect(),
            Some(join),
            seldom * function[join].frequency.max(1.0),
            &mut joins,
        );
    }
    Ok(())
}

fn merge_among(
    function: &mut MachineFunction,
    blocks: Vec<Block>,
    join: Option<Block>,
    seldom: f32,
    made: &mut Vec<Block>,
) {
    if blocks.len() < 2 {
        return;
    }
    let by_frequency =
        |one: &Block, other: &Block| function[*other].frequency.total_cmp(&function[*one].frequency);
    let falling = blocks.iter().copied().min_by(by_frequency).filter(|_| join.is_some());
    // All exits end alike, so what comes before that tells them apart.
    let key = |&block: &Block| {
        let last = tail(function, block).nth(usize::from(join.is_none()))?;
        Some(((fingerprint(last), last.defs().next().map(|reg| reg.start())), block))
    };
    let mut keyed: Vec<_> = blocks.iter().filter_map(key).collect();
    keyed.sort_by(|one, other| one.0.cmp(&other.0).then_with(|| by_frequency(&one.1, &other.1)));

    let mut rerouted = Vec::new();
    for group in keyed.chunk_by(|one, other| one.0 == other.0).filter(|group| group.len() > 1) {
        let (leader, is_free) = (group[0].1, group.iter().any(|each| Some(each.1) == falling));
        let common = |block: Block| {
            tail(function, leader)
                .zip(tail(function, block))
                .take(MOST_COMPARED)
                .take_while(|(one, other)| is_same(one, other))
                .count()
        };
        // The jump that takes their place must be shorter.
        let least = if join.is_some() { 1 } else { 2 };
        let joins_in = |&(block, length): &(Block, usize)| {
            length >= least && (is_free || function[block].frequency < seldom)
        };
        let members: Vec<(Block, usize)> =
            group[1..].iter().map(|each| (each.1, common(each.1))).filter(joins_in).collect();
        let Some(length) = members.iter().map(|member| member.1).min() else { continue };

        let (shared, ending) = (function.add_block(0.0), length + usize::from(join.is_some()));
        for member in members.into_iter().map(|member| member.0).chain([leader]) {
            let start = function[member].insts.len() - ending;
            let dropped = function[member].insts.split_off(start);
            let mut kept = std::mem::take(&mut function[shared].insts);
            for (kept, dropped) in kept.iter_mut().zip(&dropped) {
                // It now stands for both, and so for neither's memory or source line.
                kept.memory = kept.memory.expand().filter(|_| kept.memory == dropped.memory).into();
                kept.location = function.merge_sources(kept, dropped);
            }
            function[shared].insts = if kept.is_empty() { dropped } else { kept };
            function[member].insts.push(Inst::jump(shared));
            function.add_edge(member, shared, 1.0);
            function[shared].frequency += function[member].frequency;
            rerouted.push(member);
        }
        join.inspect(|&join| function.add_edge(shared, join, 1.0));
        made.push(shared);
    }
    if let Some(join) = join.filter(|_| !rerouted.is_empty()) {
        function.remove_edges(&rerouted, join);
    }
}
