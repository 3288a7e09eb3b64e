//! Flattens small triangles and diamonds in machine SSA. Arithmetic runs either way, loads and stores are
//! predicated, and phis become `mux`es.

use smallvec::SmallVec;
use xllc_backend::machine::diamond::{Diamond, Fork, Way};
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Tour, Traits};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::{Hex, condition_of, is_extended, predicate};
use crate::registers::{MASK, PAIR, PREDICATE, VECTOR, VECTOR_PAIR, WORD};
use crate::select::choose_vector;

const MOST_WORDS: usize = 10;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let order = context.analyses.order(function);
    // A long block waits to join its predecessor, or a chain of diamonds would move it once for each.
    let mut waiting = Vec::new();
    let mut tour = Tour::new(order.blocks()).backward();
    while let Some(block) = tour.next(function) {
        while let Some(join) = flatten(function, block, context.tti.branch_penalty()) {
            if function[join].predecessors().len() > 1 || function[join].address.is_some() {
                break;
            }
            if function[join].insts.len() > 4 * MOST_WORDS {
                waiting.push(join);
                break;
            }
            absorb(function, block, join);
        }
    }
    waiting.into_iter().rev().for_each(|join| absorb(function, function[join].predecessors()[0], join));
    function.remove_unreachable_blocks();
    Ok(())
}

/// Gives the block at which the arms met.
fn flatten(function: &mut MachineFunction, head: Block, penalty: f32) -> Option<Block> {
    let mut fork = Fork::at(function, head)?;
    let (condition, negated) =
        Some(fork.branch(function)).filter(|branch| branch.is(Hex::IfJump)).and_then(condition_of)?;
    // The first way is the one on which the predicate holds.
    if fork.ways[0].is_taken == negated {
        fork.ways.reverse();
    }
    let diamond = Diamond::of(function, fork)?;
    let (mut code, mut waste) = (Vec::new(), 0.0);
    for arm in diamond.arms() {
        waste += hoist(function, arm, (condition, arm.is_taken == negated), &mut code)?;
    }
    let (join, indices) = (diamond.join, fork.ways.map(|way| diamond.phi_operand_index(function, way)));
    let phis = &function[join].insts[..function[join].phi_count()];
    let choices: SmallVec<[(Reg, [Operand; 2]); 4]> =
        phis.iter().map(|phi| (phi.reg(0), indices.map(|index| phi.operands[index]))).collect();
    for (result, _) in
        choices.iter().filter(|(_, [one, other])| one != other && one.reg().and(other.reg()).is_some())
    {
        waste += match function.class_of(*result) {
            MASK => return None,
            PREDICATE => 3.0,
            _ => 0.6 * f32::from(result.width()),
        };
    }
    if waste > penalty || code.len() > MOST_WORDS {
        return None;
    }

    let merged: SmallVec<[Operand; 4]> = choices
        .into_iter()
        .map(|(result, arms)| choose(function, result, condition, arms, &mut code))
        .collect();
    diamond.flatten(function, code);
    function[join].insts.iter_mut().zip(merged).for_each(|(phi, operand)| phi.operands.push(operand));
    Some(join)
}

/// Appends an arm's code, as it can run on either way. Returns the words that it may be expected to issue in vain.
fn hoist(
    function: &MachineFunction,
    arm: Way,
    (condition, is_else): (Reg, bool),
    code: &mut Vec<Inst>,
) -> Option<f32> {
    let insts = function[arm.block].insts.split_last().filter(|(_, body)| body.len() <= MOST_WORDS)?.1;
    let skipped = 1.0 - arm.probability;
    let mut waste = 0.0;
    for inst in insts {
        // The frame may need a second instruction for such a store.
        let stores_to_slot = inst.defs().next().is_none()
            && inst.operands.iter().any(|each| matches!(each, Operand::Slot(..)));
        let moved = if function.isa.is_pure(inst) {
            inst.clone()
        } else if function.isa.has(inst, Traits::LOAD | Traits::STORE) && !stores_to_slot {
            predicate(inst, condition, is_else)?
        } else {
            return None;
        };
        let words = if Hex::of(inst).is_some() { 1 + u8::from(is_extended(&moved)) } else { 0 };
        waste += f32::from(words) * skipped * if skipped > 0.9 { 2.0 } else { 1.0 };
        code.push(moved);
    }
    Some(waste)
}

fn choose(
    function: &mut MachineFunction,
    like: Reg,
    condition: Reg,
    arms: [Operand; 2],
    code: &mut Vec<Inst>,
) -> Operand {
    let (one, other) = match arms.map(Operand::reg) {
        [Some(one), Some(other)] if one != other => (one, other),
        [None, _] => return arms[1],
        _ => return arms[0],
    };
    let class = function.class_of(like);
    if class == VECTOR || class == VECTOR_PAIR {
        let result = function.new_reg(class);
        code.push(choose_vector(result, (condition, false), [one, other]));
        return result.into();
    }
    let mut emit = |hex: Hex, class, operands: &[Operand]| {
        let reg = function.new_reg(class);
        code.push(hex.with(&[reg], operands));
        reg
    };
    let result = match class {
        WORD => emit(Hex::Mux, WORD, &operands![condition, one, other]),
        PREDICATE => {
            let parts = [
                emit(Hex::PredicateAnd, class, &operands![one, condition]),
                emit(Hex::PredicateAndNot, class, &operands![other, condition]),
            ];
            emit(Hex::PredicateOr, class, &parts.map(Operand::read))
        }
        _ => {
            let [low, high] = [Reg::low, Reg::high]
                .map(|half| emit(Hex::Mux, WORD, &operands![condition, half(one), half(other)]));
            let pair = function.new_reg(PAIR);
            code.push(Inst::new(Opcode::COLLECT, &[Operand::def(pair), low.into(), high.into()]));
            pair
        }
    };
    result.into()
}

/// Appends a block to its only predecessor.
fn absorb(function: &mut MachineFunction, head: Block, next: Block) {
    let mut insts = std::mem::take(&mut function[next].insts);
    for phi in insts.iter_mut().take_while(|inst| inst.is(Opcode::PHI)) {
        *phi = phi.operands[1]
            .reg()
            .map_or_else(|| Inst::new(Opcode::UNDEF, &phi.operands[..1]), |reg| Inst::copy(phi.reg(0), reg));
    }
    function[head].insts.pop();
    function[head].insts.append(&mut insts);
    function.remove_edge(head, next);
    function.move_successors(next, head);
}
