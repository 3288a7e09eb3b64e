//! Removes compares whose flags are there already, or that an instruction nearby can set on its way.
//!
//! Sharing is the only thing that keeps flags alive from one block into the next. The later block then has one
//! predecessor, and the first thing that it does with the flags is to read them.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Operand, Tour};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::{Arm, ArmInst, Condition, Shift};

/// How far an instruction may be from the compare that it replaces.
const WINDOW: usize = 24;

/// How many instructions from the first make up one compare: 0 if it starts none.
fn compare_length(insts: &[Inst]) -> usize {
    use Arm::*;
    let is_start = |inst: &Inst| {
        matches!(Arm::of(inst), Some(Cmp | Cmn | Tst | VcmpS | VcmpD | VcmpZeroS | VcmpZeroD))
            && !inst.reads_flags()
    };
    // Only a wide compare sets flags with a carry, and nothing uses its result.
    let continues = |inst: &&Inst| inst.is(ReadFloatFlags) || inst.reads_flags() && inst.writes_flags();
    if is_start(&insts[0]) { 1 + insts[1..].iter().take_while(continues).count() } else { 0 }
}

fn is_same_compare(one: &[Inst], other: &[Inst]) -> bool {
    let inputs = |inst: &Inst| {
        inst.operands
            .iter()
            .copied()
            .filter(|each| each.as_def().is_none())
            .collect::<SmallVec<[Operand; 4]>>()
    };
    one.len() == other.len()
        && one.iter().zip(other).all(|(one, other)| {
            (one.opcode, one.modifiers) == (other.opcode, other.modifiers) && inputs(one) == inputs(other)
        })
}

/// In machine SSA, where selection has compared once for each user.
pub fn share(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    // Where the compare lies whose flags a block reads last, if they are still there at its end.
    let mut at_end: Vec<Option<(Block, usize, usize)>> = vec![None; function.blocks.len()];
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let mut current =
            if let [only] = function[block].predecessors() { at_end[only.index()] } else { None };
        let (mut index, mut kept, mut is_used) = (0, 0, false);
        while index < function[block].insts.len() {
            let rest = &function[block].insts[index..];
            let length = compare_length(rest);
            is_used |= length > 0;
            if length > 0
                && current.is_some_and(|(home, start, count)| {
                    is_same_compare(&function[home].insts[start..start + count], &rest[..length])
                })
            {
                index += length;
                continue;
            }
            if length > 0 || rest[0].writes_flags() {
                current = (length > 0).then_some((block, kept, length));
            }
            for _ in 0..length.max(1) {
                if kept != index {
                    function[block].insts.swap(kept, index);
                }
                (kept, index) = (kept + 1, index + 1);
            }
        }
        function[block].insts.truncate(kept);
        at_end[block.index()] = current.filter(|_| is_used);
    }
    Ok(())
}

fn touches_flags(inst: &Inst) -> bool {
    inst.reads_flags() || inst.writes_flags()
}

/// Whether all that reads the flags of the compare at `index` looks only at the sign and zero flags.
fn asks_about_result(function: &MachineFunction, block: Block, index: usize) -> bool {
    for inst in &function[block].insts[index + 1..] {
        if inst.reads_flags() && !inst.condition().is_about_result() {
            return false;
        } else if inst.writes_flags() {
            // A conditional compare may leave the flags for what follows, which asks what it did.
            return true;
        }
    }
    let inherits = |next: Block| {
        function[next].predecessors().len() == 1
            && function[next].insts.iter().find(|inst| touches_flags(inst)).is_some_and(Inst::reads_flags)
    };
    !function[block].successors().iter().any(|edge| inherits(edge.block))
}

/// The instruction whose `s` form can stand for the `cmp` at `index`.
fn setter(function: &MachineFunction, block: Block, index: usize) -> Option<usize> {
    let insts = &function[block].insts;
    let compare = &insts[index];
    let (compared, width) = (compare.reg(0), compare.operands.len());
    let is_difference = |inst: &Inst| {
        inst.is(Arm::Sub)
            && inst.modifiers == compare.modifiers
            && inst.operands[1..] == compare.operands[..width]
    };
    let spoils = |inst: &Inst| inst.defs().any(|def| compare.uses().any(|used| used.overlaps(def)));

    for (at, inst) in
        insts[..index].iter().enumerate().rev().take(WINDOW).take_while(|(_, inst)| !touches_flags(inst))
    {
        let gives_compared = Arm::of(inst).is_some_and(|arm| arm.row().may_set_flags)
            && (inst.reg(0) == compared
                || inst.is(Arm::Mov) && inst.shift() == Shift::NONE && inst.operands[1] == compared.into());
        if gives_compared
            && compare.operands[1] == Operand::Imm(0)
            && asks_about_result(function, block, index)
        {
            return Some(at);
        } else if spoils(inst) {
            break;
        } else if is_difference(inst) {
            return Some(at);
        }
    }
    let later = insts.iter().enumerate().skip(index + 1).take(WINDOW);
    later
        .into_iter()
        .find(|(_, inst)| touches_flags(inst) || spoils(inst) || is_difference(inst))
        .filter(|(_, inst)| is_difference(inst))
        .map(|(at, _)| at)
}

/// Before scheduling could part an instruction from its compare, and again when copies are instructions too.
pub fn fold(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    for position in 0..function.layout.len() {
        let (block, mut folded) = (function.layout[position], SmallVec::<[usize; 4]>::new());
        for index in 0..function[block].insts.len() {
            let inst = &function[block].insts[index];
            if inst.is(Arm::Cmp)
                && inst.condition() == Condition::ALWAYS
                && let Some(at) = setter(function, block, index)
            {
                let inst = &mut function[block].insts[at];
                *inst = inst.clone().setting_flags();
                folded.push(index);
            }
        }
        let (mut doomed, mut indices) = (folded.into_iter().peekable(), 0..);
        function[block].insts.retain(|_| doomed.next_if_eq(&indices.next().expect("no end")).is_none());
    }
    Ok(())
}
