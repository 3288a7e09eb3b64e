//! Conditional execution: after allocation, short blocks are predicated and joined to the branch before them.
//!
//! A block pays for that with the instructions that now issue in vain, and gains the branches that go. The
//! estimates count both from the edges' probabilities.

use xllc_backend::analysis::Order;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Tour, Traits};
use xllc_backend::passes::branches::{fold_branches, sole_jump};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::{Arm, ArmInst, Condition};

const MOST_INSTRUCTIONS: usize = 5;

/// One way out of a conditional branch.
#[derive(Clone, Copy)]
struct Way {
    block: Block,
    condition: Condition,
    probability: f32,
}

fn ways(function: &MachineFunction, head: Block) -> Option<[Way; 2]> {
    let [.., branch, jump] = &function[head].insts[..] else { return None };
    let [first, second] = function[head].successors() else { return None };
    if !branch.is(Arm::BranchIf) || !jump.is(Opcode::JUMP) || branch.target() == jump.target() {
        return None;
    }
    Some([first, second].map(|edge| Way {
        block: edge.block,
        condition: if branch.target() == Some(edge.block) {
            branch.condition()
        } else {
            branch.condition().inverse()
        },
        probability: edge.probability,
    }))
}

fn is_predicable(inst: &Inst) -> bool {
    Arm::of(inst).is_some_and(|arm| {
        let row = arm.row();
        row.takes_condition()
            && !inst.reads_flags()
            && !row.traits.intersects(Traits::UNIQUE | Traits::INDIRECT)
    })
}

/// All of a way's block but its last instruction, if that can run under the way's condition. Nothing may change
/// the flags, except that the last of them may if `may_end_flags`.
fn predicable_body(function: &MachineFunction, way: Way, may_end_flags: bool) -> Option<&[Inst]> {
    let data = &function[way.block];
    let body = data.insts.split_last()?.1;
    let keeps_flags = body.iter().rev().skip(may_end_flags.into()).all(|inst| !inst.writes_flags());
    let is_private = data.predecessors().len() == 1 && data.address.is_none() && !data.is_landing_pad;
    let is_straight = |inst: &Inst| is_predicable(inst) && !function.isa.has(inst, Traits::TERMINATOR);
    (body.len() <= MOST_INSTRUCTIONS
        && (is_private || body.is_empty())
        && keeps_flags
        && body.iter().all(is_straight))
    .then_some(body)
}

fn predicated(insts: &[Inst], condition: Condition) -> impl Iterator<Item = Inst> {
    insts.iter().map(move |inst| inst.clone().when(condition))
}

fn branch_if(condition: Condition, target: Block, like: &Inst) -> Inst {
    let mut branch = like.derive(Arm::BranchIf, &[target.into()]);
    branch.set_condition(condition);
    branch
}

/// Replaces a head's two terminators and its edges. A block that it no longer reaches is cut off.
fn rewire(function: &mut MachineFunction, head: Block, code: Vec<Inst>, edges: &[(Block, f32)]) {
    let length = function[head].insts.len();
    function[head].insts.splice(length - 2.., code);
    let old: Vec<Block> = function[head].successors().iter().map(|edge| edge.block).collect();
    old.iter().for_each(|&block| _ = function.remove_edge(head, block));
    edges.iter().for_each(|&(block, probability)| function.merge_edge(head, block, probability));
    for block in old {
        while let (true, Some(edge)) =
            (function[block].predecessors().is_empty(), function[block].successors().last())
        {
            function.remove_edge(block, edge.block);
        }
    }
}

/// A triangle or a diamond.
fn flatten_shape(function: &mut MachineFunction, head: Block, ways: [Way; 2], penalty: f32) -> Option<()> {
    let onward = ways
        .map(|way| sole_jump(function, way.block).filter(|_| function[way.block].predecessors().len() == 1));
    let (join, arms) = match onward {
        [Some(one), Some(other)] if one == other => (one, &ways[..]),
        [Some(next), _] if next == ways[1].block => (next, &ways[..1]),
        [_, Some(next)] if next == ways[0].block => (next, &ways[1..]),
        _ => return None,
    };
    // The rarer way also jumps back, unless it is the empty one.
    let rarer = ways[usize::from(ways[1].probability < ways[0].probability)];
    let (mut saved, mut code) = (1.0 + if rarer.block == join { 0.0 } else { rarer.probability }, Vec::new());
    for (index, &arm) in arms.iter().enumerate() {
        let body = predicable_body(function, arm, index + 1 == arms.len())?;
        saved -= (1.0 - arm.probability) * body.len() as f32;
        code.extend(predicated(body, arm.condition));
    }
    if saved + penalty < 0.0 || join == head {
        return None;
    }
    code.push(Inst::jump(join));
    rewire(function, head, code, &[(join, 1.0)]);
    Some(())
}

/// `cmp; bne x; cmp; bne x` becomes `cmp; cmpeq; bne x`.
fn chain_compare(function: &mut MachineFunction, head: Block, [shortcut, onward]: [Way; 2]) -> Option<()> {
    let [compare, branch, _] = &function[onward.block].insts[..] else { return None };
    let later = ways(function, onward.block)?;
    let [same, other] = if later[0].block == shortcut.block { later } else { [later[1], later[0]] };
    let fits = (same.block, same.condition) == (shortcut.block, shortcut.condition)
        && matches!(Arm::of(compare), Some(Arm::Cmp | Arm::Cmn | Arm::Tst))
        && is_predicable(compare)
        && function[onward.block].predecessors().len() == 1
        && function[onward.block].address.is_none()
        && onward.probability >= 0.5;
    let code = fits.then(|| {
        vec![
            compare.clone().when(onward.condition),
            branch_if(same.condition, same.block, branch),
            Inst::jump(other.block),
        ]
    })?;
    let through = onward.probability * other.probability;
    rewire(function, head, code, &[(same.block, 1.0 - through), (other.block, through)]);
    Some(())
}

pub fn flatten(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    fold_branches(function);
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks()).backward();
    while let Some(head) = tour.next(function) {
        let Some([one, other]) = ways(function, head) else { continue };
        flatten_shape(function, head, [one, other], context.tti.branch_penalty())
            .or_else(|| chain_compare(function, head, [one, other]))
            .or_else(|| chain_compare(function, head, [other, one]));
    }
    function.remove_unreachable_blocks();
    Ok(())
}

/// A way that soon returns, or that jumps on after a copy or two, does so under its condition.
fn predicate_exit(
    function: &mut MachineFunction,
    order: &Order,
    head: Block,
    [exit, stay]: [Way; 2],
    penalty: f32,
) -> Option<()> {
    let (body, last) = (predicable_body(function, exit, false)?, function[exit.block].insts.last()?);
    let mut edges = vec![(stay.block, stay.probability)];
    // Where a way ends in a jump, the layout may save that anyway.
    let (leave, saved) = match sole_jump(function, exit.block) {
        Some(next) if !body.is_empty() && next != stay.block => {
            edges.push((next, exit.probability));
            (branch_if(exit.condition, next, last), 0.5 * exit.probability)
        }
        None if function.isa.has(last, Traits::RETURN) && is_predicable(last) => {
            (last.clone().when(exit.condition), exit.probability)
        }
        _ => return None,
    };
    // The other way loses its own branch, and needs a jump unless it comes next.
    let jumps = match function[stay.block].predecessors().len() {
        1 => 0.0,
        _ if order.position(stay.block) > order.position(head) => 0.3 * stay.probability,
        _ => stay.probability,
    };
    if saved - jumps + 0.5 * penalty < (1.0 - exit.probability) * body.len() as f32 {
        return None;
    }
    let code = predicated(body, exit.condition).chain([leave, Inst::jump(stay.block)]).collect();
    let left = function[exit.block].frequency - exit.probability * function[head].frequency;
    function[exit.block].frequency = left.max(0.0);
    rewire(function, head, code, &edges);
    Some(())
}

pub fn predicate_exits(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let (order, penalty) = (context.analyses.order(function), context.tti.branch_penalty());
    let mut tour = Tour::new(order.blocks());
    while let Some(head) = tour.next(function) {
        let Some([one, other]) = ways(function, head) else { continue };
        let [likely, rare] = if one.probability >= other.probability { [one, other] } else { [other, one] };
        predicate_exit(function, &order, head, [likely, rare], penalty)
            .or_else(|| predicate_exit(function, &order, head, [rare, likely], penalty));
    }
    function.remove_unreachable_blocks();
    Ok(())
}
