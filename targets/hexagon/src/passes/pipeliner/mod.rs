//! Software pipelining for hardware loops of one block.
//!
//! [`modulo`] finds a schedule in which a trip starts every few packets, and so spans several stages. The loop
//! is then rotated once for each stage but the last: that stage of the first trip moves in front of the loop,
//! the rest of the last trip behind it, and the loop runs the rest of one trip with that stage of the next.

mod modulo;
mod problem;

use rustc_hash::FxHashMap;
use xllc_backend::machine::{Constraint, Inst, MachineFunction, Memory, Opcode, Operand, Reg, Virtual};
use xllc_backend::operands;
use xllc_backend::passes::dce::remove_dead_code;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use super::relax::is_loop_setup;
use crate::frame::move_within;
use crate::instructions::Hex;
use crate::registers::{PREDICATE, WORD};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if context.optimizes_for_size() {
        return Ok(());
    }
    let function = &mut context.machine;
    let mut changed = false;
    for block in function.layout.clone() {
        let Some((mut preheader, trips)) = candidate(function, block) else { continue };
        make_carries_explicit(function, block);
        let problem = problem::Problem::new(context.module, function, block);
        let Some(schedule) = problem.and_then(|problem| modulo::schedule(&problem, trips)) else { continue };
        let mut times = schedule.times;
        for stage in 1..schedule.stages {
            preheader = rotate(function, block, preheader, &mut times, stage, schedule.interval);
        }
        let phis = function[block].phi_count();
        let mut order: Vec<u32> = (0..times.len() as u32).collect();
        order.sort_by_key(|&index| times[index as usize] % schedule.interval);
        xllc_backend::passes::schedule::permute(&mut function[block].insts[phis..phis + times.len()], order);
        changed |= schedule.stages > 1;
    }
    if changed {
        remove_dead_code(function);
    }
    Ok(())
}

/// The block that sets the loop up, and the count if it is a constant.
fn candidate(function: &MachineFunction, block: Block) -> Option<(Block, Option<i64>)> {
    let [.., end, jump] = &function[block].insts[..] else { return None };
    let [one, other] = *function[block].predecessors() else { return None };
    let preheader = if one == block { other } else { one };
    let setup = function[preheader].insts.iter().rfind(|inst| is_loop_setup(inst))?;
    let is_own = end.is(Hex::EndLoop0) && end.target() == Some(block) && setup.operands[0] == end.operands[1];
    (is_own && jump.is(Opcode::JUMP) && function[preheader].successors().len() == 1)
        .then(|| (preheader, setup.operands[1].imm()))
}

/// A phi that is still read when its next value has been made, as in a sliding window, needs a move on each trip. It is
/// put in here, so that it is scheduled.
fn make_carries_explicit(function: &mut MachineFunction, block: Block) {
    let (phis, back) = (function[block].phi_count(), function[block].phi_operand_index(block));
    let end = function[block].body_end(function.isa);
    // Where each value is made, and where it is last read.
    let mut spans: FxHashMap<Virtual, (usize, usize)> = FxHashMap::default();
    for (index, inst) in function[block].insts[..end].iter().enumerate() {
        for value in inst.virtual_uses().filter(|_| index >= phis) {
            spans.entry(value).and_modify(|span| span.1 = index);
        }
        spans.extend(inst.virtual_defs().map(|value| (value, (index, index))));
    }
    let span = |reg: Reg| spans.get(&reg.as_virtual()?).copied();
    let next_of = |phi: usize| function[block].insts[phi].operands[back].reg();
    let maker_of_next = |phi: usize| next_of(phi).and_then(span).map(|span| span.0);
    let mut last_reads: Vec<usize> =
        (0..phis).map(|phi| span(function[block].insts[phi].reg(0)).map_or(0, |span| span.1)).collect();
    (0..phis).filter_map(maker_of_next).filter(|&maker| maker < phis).for_each(|phi| last_reads[phi] = end);
    let mut carries: Vec<(usize, Reg)> = (0..phis)
        .filter(|&phi| maker_of_next(phi).is_none_or(|maker| maker < phis.max(last_reads[phi])))
        .filter_map(|phi| Some((phi, next_of(phi)?)))
        .collect();
    // The oldest value of a window moves on first.
    let age = |phi: usize| {
        std::iter::successors(Some(phi), |&each| maker_of_next(each).filter(|&maker| maker < phis))
            .take(8)
            .count()
    };
    carries.sort_by_key(|&(phi, _)| age(phi));
    for (phi, next) in carries {
        let moved = function.new_reg(function.class_of(next));
        let bank = function.bank_of(next).expect("a virtual register");
        function[block].insts.insert(end, move_within(bank, moved, next));
        function[block].insts[phi].operands[back] = moved.into();
    }
}

/// A copy of an instruction with new results, reading what `names` says and adding its own results to it.
fn copy_renamed(function: &mut MachineFunction, inst: &Inst, names: &mut FxHashMap<Reg, Reg>) -> Inst {
    let mut copy = inst.clone();
    for operand in &mut copy.operands {
        if let Operand::Use(reg, _) = operand {
            *reg = renamed(function, names, *reg);
        }
    }
    for operand in &mut copy.operands {
        if let Operand::Def(reg, _) = operand {
            let new = function.new_reg(function.class_of(*reg));
            names.insert(std::mem::replace(reg, new), new);
        }
    }
    copy
}

fn renamed(function: &MachineFunction, names: &FxHashMap<Reg, Reg>, reg: Reg) -> Reg {
    reg.as_virtual()
        .and_then(|value| names.get(&function.whole(value)))
        .map_or(reg, |new| new.slice(reg.start(), reg.width()))
}

/// Moves the instructions before `stage` a trip ahead, and returns the new preheader. `times` has an
/// entry for each instruction between the phis and the terminators, and is put in the new order.
///
/// The block after the loop keeps all the old names, so that nothing beyond it changes.
fn rotate(
    function: &mut MachineFunction,
    kernel: Block,
    preheader: Block,
    times: &mut Vec<i32>,
    stage: i32,
    interval: i32,
) -> Block {
    let cut = stage * interval;
    let (entry, back) =
        (function[kernel].phi_operand_index(preheader), function[kernel].phi_operand_index(kernel));
    let mut body = std::mem::take(&mut function[kernel].insts);
    let terminators = body.split_off(body.len() - 2);
    let phis: Vec<Inst> = body.drain(..body.len() - times.len()).collect();
    let (early, late): (Vec<_>, Vec<_>) =
        body.into_iter().zip(times.iter().copied()).partition(|&(_, time)| time < cut);
    *times = late.iter().chain(&early).map(|&(_, time)| time).collect();
    // What is live between the two parts of a trip.
    let carried: Vec<Reg> =
        phis.iter().chain(early.iter().map(|each| &each.0)).flat_map(Inst::defs).collect();

    let mut prologue = std::mem::take(&mut function[preheader].insts);
    prologue.pop();
    let mut setup = prologue.remove(prologue.iter().rposition(is_loop_setup).expect("the set-up"));
    let mut first = FxHashMap::default();
    for phi in &phis {
        let initial =
            phi.operands[entry].reg().unwrap_or_else(|| function.new_reg(function.class_of(phi.reg(0))));
        prologue.extend(
            phi.operands[entry].reg().is_none().then(|| Inst::new(Opcode::UNDEF, &[Operand::def(initial)])),
        );
        first.insert(phi.reg(0), initial);
    }
    prologue.extend(early.iter().map(|(inst, _)| copy_renamed(function, inst, &mut first)));

    let mut names: FxHashMap<Reg, Reg> =
        carried.iter().map(|&reg| (reg, function.new_reg(function.class_of(reg)))).collect();
    let heads = names.clone();
    let mut code: Vec<Inst> = late.iter().map(|(inst, _)| copy_renamed(function, inst, &mut names)).collect();
    let next_of = |phi: &Inst| {
        phi.operands[back].reg().map_or(heads[&phi.reg(0)], |next| renamed(function, &names, next))
    };
    let mut next: FxHashMap<Reg, Reg> = phis.iter().map(|phi| (phi.reg(0), next_of(phi))).collect();
    for (inst, _) in &early {
        let mut ahead = copy_renamed(function, inst, &mut next);
        ahead.memory = function
            .memory_of(inst)
            .copied()
            .map(|memory| function.memory.push(Memory { trip: memory.trip + 1, ..memory }))
            .into();
        code.push(ahead);
    }
    let phi = |result: Reg, operands: &[Reg]| {
        Inst::new(
            Opcode::PHI,
            &[Operand::Def(result, Constraint::Any)]
                .into_iter()
                .chain(operands.iter().map(|&reg| reg.into()))
                .collect::<Vec<_>>(),
        )
    };
    let head = |reg: &Reg| {
        phi(heads[reg], &if entry < back { [first[reg], next[reg]] } else { [next[reg], first[reg]] })
    };
    function[kernel].insts = carried.iter().map(head).chain(code).chain(terminators).collect();

    let exit = function[kernel].insts.last().and_then(Inst::target).expect("the exit");
    let epilogue = function.split_edge(kernel, exit);
    // The epilogues of several rotations may end up in one block, each with another trip's accesses.
    let mut late: Vec<Inst> = late.into_iter().map(|each| each.0).collect();
    late.iter_mut().filter(|_| cut > interval).for_each(|inst| function.forget_trip(inst));
    let mut sources = vec![&next];
    let mut start = preheader;
    match setup.operands[1] {
        Operand::Imm(trips) => setup.operands[1] = (trips - 1).into(),
        count => {
            // With just one trip there is nothing to overlap.
            let (fewer, is_last) = (function.new_reg(WORD), function.new_reg(PREDICATE));
            prologue.extend([
                Hex::AddImm.with(&[fewer], &operands![count, -1]),
                Hex::CmpEqImm.with(&[is_last], &operands![count, 1]),
            ]);
            setup.operands[1] = fewer.into();
            start = function.split_edge(preheader, kernel);
            function.add_edge(preheader, epilogue, 0.1);
            prologue.push(Inst::new(Hex::IfJump, &operands![epilogue, is_last]));
            sources.push(&first);
        }
    }
    prologue.push(Inst::jump(if start == preheader { kernel } else { start }));
    function[preheader].insts = prologue;
    let at = function[start].insts.len() - 1;
    function[start].insts.insert(at, setup);
    let arrivals =
        carried.iter().map(|reg| phi(*reg, &sources.iter().map(|names| names[reg]).collect::<Vec<_>>()));
    function[epilogue].insts.splice(..0, arrivals.chain(late));
    start
}
