//! Conditional execution: after allocation, short blocks are predicated and joined to the branch before them.
//!
//! A block pays for that with the instructions that now issue in vain, and gains the branches that go. The
//! estimates count both from the edges' probabilities.

use xllc_backend::analysis::Order;
use xllc_backend::machine::diamond::{Diamond, Fork, Way, is_private};
use xllc_backend::machine::{Inst, MachineFunction, Tour, Traits};
use xllc_backend::passes::branches::{fold_branches, sole_jump};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::{Arm, ArmInst, Condition, InstructionSet};
use crate::subtarget::Subtarget;

const MOST_INSTRUCTIONS: usize = 5;

fn fork_at(function: &MachineFunction, head: Block) -> Option<Fork> {
    Fork::at(function, head).filter(|fork| fork.branch(function).is(Arm::BranchIf))
}

/// What holds on a way out of a fork.
fn condition_of(function: &MachineFunction, fork: Fork, way: Way) -> Condition {
    let taken = fork.branch(function).condition();
    if way.is_taken { taken } else { taken.inverse() }
}

fn is_predicable(inst: &Inst) -> bool {
    Arm::of(inst).is_some_and(|arm| {
        let row = arm.row();
        row.takes_condition()
            && !inst.reads_flags()
            // Its label must stay right before an instruction.
            && arm != Arm::SymbolAddress
            && !row.is_neon()
            && !row.traits.intersects(Traits::UNIQUE | Traits::INDIRECT)
    })
}

/// All of a way's block but its last instruction, if that can run under the way's condition. Nothing may change
/// the flags, except that the last of them may if `may_end_flags`.
fn predicable_body(function: &MachineFunction, way: Way, may_end_flags: bool) -> Option<&[Inst]> {
    let body = function[way.block].insts.split_last()?.1;
    let keeps_flags = body.iter().rev().skip(may_end_flags.into()).all(|inst| !inst.writes_flags());
    let is_straight = |inst: &Inst| is_predicable(inst) && !function.isa.has(inst, Traits::TERMINATOR);
    (body.len() <= MOST_INSTRUCTIONS
        && (is_private(function, way.block) || body.is_empty())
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

/// Of what Thumb needs before so many conditional instructions.
fn cost_of_its(set: InstructionSet, count: usize) -> f32 {
    if set.is_thumb() { count.div_ceil(4) as f32 } else { 0.0 }
}

/// The code of both arms under their conditions, if that pays.
fn predicate_arms(
    function: &MachineFunction,
    diamond: Diamond,
    set: InstructionSet,
    penalty: f32,
) -> Option<Vec<Inst>> {
    // The rarer way also jumps back, unless it is the empty one.
    let [one, other] = diamond.fork.ways;
    let rarer = if other.probability < one.probability { other } else { one };
    let mut saved = 1.0 + if rarer.block == diamond.join { 0.0 } else { rarer.probability };
    let mut code = Vec::new();
    let mut arms = diamond.arms().peekable();
    while let Some(arm) = arms.next() {
        let body = predicable_body(function, arm, arms.peek().is_none())?;
        saved -= (1.0 - arm.probability) * body.len() as f32;
        code.extend(predicated(body, condition_of(function, diamond.fork, arm)));
    }
    saved -= cost_of_its(set, code.len());
    (saved + penalty >= 0.0).then_some(code)
}

/// `cmp; bne x; cmp; bne x` becomes `cmp; cmpeq; bne x`. Says whether it did.
fn chain_compare(function: &mut MachineFunction, fork: Fork, [shortcut, onward]: [Way; 2]) -> bool {
    let ([compare, branch, _], Some(later)) =
        (&function[onward.block].insts[..], fork_at(function, onward.block))
    else {
        return false;
    };
    let [first, second] = later.ways;
    let [same, other] = if first.block == shortcut.block { [first, second] } else { [second, first] };
    let condition = condition_of(function, fork, shortcut);
    let fits = same.block == shortcut.block
        && condition_of(function, later, same) == condition
        && matches!(Arm::of(compare), Some(Arm::Cmp | Arm::Cmn | Arm::Tst))
        && is_predicable(compare)
        && is_private(function, onward.block)
        && onward.probability >= 0.5;
    if fits {
        let code = vec![
            compare.clone().when(condition.inverse()),
            branch_if(condition, same.block, branch),
            Inst::jump(other.block),
        ];
        let through = onward.probability * other.probability;
        fork.replace(function, code, &[(same.block, 1.0 - through), (other.block, through)]);
    }
    fits
}

pub fn flatten(context: &mut FunctionContext) -> Result<()> {
    let set = context.subtarget::<Subtarget>().set;
    let function = &mut context.machine;
    fold_branches(function);
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks()).backward();
    while let Some(head) = tour.next(function) {
        let Some(fork @ Fork { ways: [one, other], .. }) = fork_at(function, head) else { continue };
        if let Some(diamond) = Diamond::of(function, fork)
            && let Some(code) = predicate_arms(function, diamond, set, context.tti.branch_penalty())
        {
            diamond.flatten(function, code);
        } else if !set.is_thumb() && !chain_compare(function, fork, [one, other]) {
            chain_compare(function, fork, [other, one]);
        }
    }
    function.remove_unreachable_blocks();
    Ok(())
}

/// A way that soon returns, or that jumps on after a copy or two, does so under its condition.
fn predicate_exit(
    function: &mut MachineFunction,
    order: &Order,
    fork: Fork,
    [exit, stay]: [Way; 2],
    penalty: f32,
) -> Option<()> {
    let (body, last) = (predicable_body(function, exit, false)?, function[exit.block].insts.last()?);
    let (head, condition) = (fork.head, condition_of(function, fork, exit));
    let mut edges = vec![(stay.block, stay.probability)];
    // Where a way ends in a jump, the layout may save that anyway.
    let (leave, saved) = match sole_jump(function, exit.block) {
        Some(next) if !body.is_empty() && next != stay.block => {
            edges.push((next, exit.probability));
            (branch_if(condition, next, last), 0.5 * exit.probability)
        }
        None if function.isa.has(last, Traits::RETURN) && is_predicable(last) => {
            (last.clone().when(condition), exit.probability)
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
    let code = predicated(body, condition).chain([leave, Inst::jump(stay.block)]).collect();
    let left = function[exit.block].frequency - exit.probability * function[head].frequency;
    function[exit.block].frequency = left.max(0.0);
    fork.replace(function, code, &edges);
    Some(())
}

pub fn predicate_exits(context: &mut FunctionContext) -> Result<()> {
    let penalty = context.tti.branch_penalty() - 2.0 * cost_of_its(context.subtarget::<Subtarget>().set, 1);
    let function = &mut context.machine;
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(head) = tour.next(function) {
        let Some(fork @ Fork { ways: [one, other], .. }) = fork_at(function, head) else { continue };
        let [likely, rare] = if one.probability >= other.probability { [one, other] } else { [other, one] };
        predicate_exit(function, &order, fork, [likely, rare], penalty)
            .or_else(|| predicate_exit(function, &order, fork, [rare, likely], penalty));
    }
    function.remove_unreachable_blocks();
    Ok(())
}
