//! Finishes Thumb code: `it` blocks, the `s` forms that have 16 bits, and the shortest branches that reach.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Traits, insert_all};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::relax::{BranchForms, Placement, Relaxation, assembly_bound};
use xllc_ir::{Block, Body, Result};

use crate::encode::narrow;
use crate::instructions::{Arm, ArmInst, Condition, Shift};
use crate::subtarget::Subtarget;

/// How far `b` reaches by itself with a condition.
const CONDITIONAL_REACH: i64 = 1 << 20;
const MOST_IN_BLOCK: usize = 4;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.subtarget::<Subtarget>().set.is_thumb() {
        return Ok(());
    }
    let (function, body) = (&mut context.machine, &context.body);
    let most_bytes = |inst: &Inst| if inst.is(Opcode::INLINE_ASM) { size_bound(body, inst) } else { 6 };
    let is_long = function.instructions().map(most_bytes).sum::<i64>() >= CONDITIONAL_REACH;
    let are_flags_live_out = flags_live_out(function);
    let mut added = Vec::new();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let insts = &mut function[block].insts;
        set_dead_flags(insts, are_flags_live_out[block.index()]);
        add_its_and_padding(insts, is_long, &mut added);
        insert_all(insts, &mut added);
    }
    choose_branches(function, body, &are_flags_live_out);
    Ok(())
}

/// By block.
fn flags_live_out(function: &MachineFunction) -> Vec<bool> {
    let mut live_out = vec![false; function.blocks.len()];
    let first_touch = |block: Block| {
        let first = function[block].insts.iter().find(|inst| inst.reads_flags() || inst.writes_flags());
        first.map(Inst::reads_flags)
    };
    let mut live_in: Vec<Block> =
        function.blocks_in_layout().filter(|&block| first_touch(block) == Some(true)).collect();
    while let Some(block) = live_in.pop() {
        for &earlier in function[block].predecessors() {
            if !std::mem::replace(&mut live_out[earlier.index()], true) && first_touch(earlier).is_none() {
                live_in.push(earlier);
            }
        }
    }
    live_out
}

fn set_dead_flags(insts: &mut [Inst], mut is_live: bool) {
    for inst in insts.iter_mut().rev() {
        if !is_live && inst.condition() == Condition::ALWAYS && narrow::gains_by_flags(inst) {
            inst.set_s_form();
        }
        is_live = inst.reads_flags() || is_live && !inst.writes_flags();
    }
}

fn add_its_and_padding(insts: &mut [Inst], is_long: bool, added: &mut Vec<(usize, Inst)>) {
    let needs_it = |inst: &Inst| {
        let is_branch = inst.is(Arm::Branch) || inst.is(Arm::BranchIf);
        let is_far = is_long && inst.target().is_some();
        Arm::of(inst).is_some() && inst.condition() != Condition::ALWAYS && (!is_branch || is_far)
    };
    let ends_block = |inst: &Inst| {
        Arm::of(inst).is_some_and(|arm| arm.row().traits.intersects(Traits::TERMINATOR | Traits::CALL))
    };
    let mut index = 0;
    while let Some(inst) = insts.get_mut(index) {
        if inst.is(Opcode::JUMP) {
            inst.opcode = Arm::Branch.into();
        }
        let (start, first, location) = (index, inst.condition(), inst.location);
        if !needs_it(inst) {
            let is_word = |at: usize| insts.get(at).is_some_and(|each| each.is(Arm::Word));
            if is_word(index + 1) && !is_word(index) && !is_word(index.wrapping_sub(1)) {
                added.push((index, Arm::Align.on(&operands![2])));
            }
            index += 1;
            continue;
        }
        let mut bits = i64::from(first.0 >> 1);
        while let Some(inst) =
            insts.get_mut(index).filter(|inst| needs_it(inst) && inst.condition().0 >> 1 == first.0 >> 1)
        {
            inst.set_in_block();
            (bits, index) = (bits << 1 | i64::from(inst.condition().0 & 1), index + 1);
            if index - start == MOST_IN_BLOCK || ends_block(inst) {
                break;
            }
        }
        let bits = (bits << 1 | 1) << (MOST_IN_BLOCK - (index - start));
        added.push((start, Inst { location, ..Arm::It.on(&[bits.into()]) }));
    }
}

/// Exact, but for padding and assembly text. A branch that is not marked wide counts as short.
pub fn size_bound(body: &Body, inst: &Inst) -> i64 {
    let number = |index: usize| inst.operands[index].imm().unwrap_or(0);
    match Arm::of(inst) {
        None if inst.is(Opcode::INLINE_ASM) => assembly_bound(body, inst.assembly_call(), 8) + 2,
        None => 0,
        Some(Arm::Align) => 1 << number(0) >> 1,
        Some(Arm::TableEntry) => number(2),
        Some(_) => narrow::encode(inst, &|_| Some(4)).map_or(4, |_| 2),
    }
}

fn block_branched_to(inst: &Inst) -> Option<Block> {
    inst.target().filter(|_| inst.is(Arm::Branch) || inst.is(Arm::BranchIf))
}

fn choose_branches(function: &mut MachineFunction, body: &Body, are_flags_live_out: &[bool]) {
    let mut code = Relaxation::new(function.blocks.len());
    for block in function.blocks_in_layout() {
        code.start(block);
        for inst in &function[block].insts {
            match block_branched_to(inst) {
                Some(to) => {
                    let holds_condition = inst.condition() != Condition::ALWAYS && !inst.is_in_block();
                    let half = if holds_condition { 256 } else { 2048 };
                    code.branch(to, BranchForms { short_bytes: 2, long_bytes: 4, reach: 2 - half..=half });
                }
                None => code.bytes(size_bound(body, inst)),
            }
        }
    }
    let placement = code.solve();
    let mut is_long = placement.is_long.iter();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let next = function.layout.get(position + 1).copied();
        let is_next_code =
            next.is_some_and(|next| function[next].insts.iter().any(|inst| Arm::of(inst).is_some()));
        let insts = &mut function[block].insts;
        for branch in insts.iter_mut().filter(|inst| block_branched_to(inst).is_some()) {
            if is_long.next() == Some(&true) {
                branch.set_wide();
            }
        }
        if is_next_code && !are_flags_live_out[block.index()] {
            next.and_then(|next| branch_on_zero(insts, &placement, next));
        }
        if insts.iter().any(|inst| inst.is(Arm::Tbh)) {
            shorten_table(insts, body, &placement, block);
        }
    }
}

/// `cmp r0, #0; beq x` becomes `cbz r0, x`, where `x` comes soon after the `next` block.
fn branch_on_zero(insts: &mut Vec<Inst>, placement: &Placement, next: Block) -> Option<()> {
    let (branch, earlier) =
        insts.split_last().filter(|each| each.0.is(Arm::BranchIf) && !each.0.is_in_block())?;
    let arm = [Arm::Cbz, Arm::Cbnz].get(usize::from(branch.condition().0))?;
    let target = branch
        .target()
        .filter(|&to| (1..=128).contains(&(placement.start_of(to) - placement.start_of(next))))?;
    let at = earlier.iter().rposition(|inst| inst.reads_flags() || inst.writes_flags())?;
    let compare = Some(&earlier[at])
        .filter(|inst| inst.is(Arm::Cmp) && !inst.reads_flags() && inst.shift() == Shift::NONE)?;
    let reg = Some(compare.reg(0)).filter(|reg| reg.start() < 8 && compare.operands[1] == Operand::Imm(0))?;
    if earlier[at..].iter().flat_map(Inst::defs).any(|written| written.overlaps(reg)) {
        return None;
    }
    *insts.last_mut()? = branch.derive(*arm, &operands![reg, target]);
    insts.remove(at);
    Some(())
}

/// Makes the entries bytes, if all their targets are near.
fn shorten_table(insts: &mut [Inst], body: &Body, placement: &Placement, block: Block) {
    let Some(jump) = insts.iter().position(|inst| inst.is(Arm::Tbh)) else { return };
    let bytes = |insts: &[Inst]| insts.iter().map(|inst| size_bound(body, inst)).sum::<i64>();
    let entries = || insts[jump..].iter().filter(|inst| inst.is(Arm::TableEntry));
    let start = placement.start_of(block) + bytes(&insts[..=jump]);
    let furthest = entries()
        .filter_map(Inst::target)
        .map(|to| placement.start_of(to) - start)
        .fold(bytes(&insts[jump..]), i64::max);
    if furthest - entries().count() as i64 <= 510 {
        insts[jump].opcode = Arm::Tbb.into();
        insts[jump..]
            .iter_mut()
            .filter(|inst| inst.is(Arm::TableEntry))
            .for_each(|entry| entry.operands[2] = 1.into());
    }
}
