//! Removes a conditional branch to, or over, a block that only jumps or returns. The branch does that itself,
//! under its predicate or the opposite one.

use xllc_backend::machine::{Inst, MachineFunction, Opcode};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::{Hex, condition_of, predicate};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    for position in 0..function.layout.len() {
        let (block, following) =
            (function.layout[position], [1, 2].map(|step| function.layout.get(position + step).copied()));
        shorten(function, block, following);
    }
    function.remove_unreachable_blocks();
    Ok(())
}

/// The block's only instruction, under a predicate.
fn only_exit(function: &MachineFunction, block: Block, branch: &Inst, opposite: bool) -> Option<Inst> {
    let ([exit], (condition, negated)) = (&function[block].insts[..], condition_of(branch)?) else {
        return None;
    };
    match Hex::of(exit) {
        None if exit.is(Opcode::JUMP) => {
            predicate(&Inst::new(Hex::Jump, &exit.operands), condition, negated != opposite)
        }
        Some(Hex::Return | Hex::DeallocReturn) => predicate(exit, condition, negated != opposite),
        _ => None,
    }
}

fn shorten(function: &mut MachineFunction, block: Block, [next, after]: [Option<Block>; 2]) -> Option<()> {
    let branch = function[block].insts.last().filter(|last| last.is(Hex::IfJump))?;
    let (target, next) = (branch.target()?, next?);
    let is_skipped =
        Some(target) == after && function[next].predecessors().len() == 1 && function[next].address.is_none();
    let (bypassed, exit) = match only_exit(function, next, branch, true).filter(|_| is_skipped) {
        Some(exit) => (next, exit),
        None => (
            target,
            only_exit(function, target, branch, false)
                .filter(|exit| exit.target().is_none() && target != next)?,
        ),
    };
    let probability = function.remove_edge(block, bypassed);
    exit.target().into_iter().for_each(|onward| function.merge_edge(block, onward, probability));
    *function[block].insts.last_mut()? = exit;
    Some(())
}
