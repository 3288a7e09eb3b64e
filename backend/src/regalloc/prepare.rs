//! Shapes the graph so that the code for an edge has a place: before the jump that ends its source, or in a new block.

use cranelift_entity::EntityRef;

use super::{LiveCursor, Liveness};
use crate::analysis::Analyses;
use crate::machine::{
    Inst, MachineBlock, MachineFunction, Opcode, Operand, Reg, Renames, Tour, Traits, Virtual,
};

/// Searching more successors than this, once for each of them, would take quadratic time.
const MOST_SEARCHED: usize = 16;

/// Which edges from a branch to a join get blocks of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Splitting {
    All,
    /// Most edges take no code, so they are left until it is known which do.
    Needed,
}

/// Whether the code for a block's only edge can go at its end.
pub fn only_jumps(function: &MachineFunction, source: &MachineBlock) -> bool {
    source.successors().len() == 1 && source.insts[source.body_end(function.isa)].is(Opcode::JUMP)
}

/// Returns pairs of a phi and an operand that must share a spill slot.
pub fn prepare(
    function: &mut MachineFunction,
    analyses: &Analyses,
    splitting: Splitting,
) -> Vec<(Virtual, Virtual)> {
    if analyses.order(function).blocks().len() < function.layout.len() {
        function.remove_unreachable_blocks();
    }
    remove_trivial_phis(function);
    let mut shared_slots = Vec::new();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        if function[block].predecessors().len() < 2 {
            continue;
        }
        for index in 0..function[block].predecessors().len() {
            let from = function[block].predecessors()[index];
            if function[from].skips_to == Some(block) {
                isolate_lane_phis(function, block, index, &mut shared_slots);
            }
            let source = &function[from];
            let defines = |inst: &Inst| inst.virtual_defs().next().is_some();
            let can_wait = splitting == Splitting::Needed
                && source.skips_to.is_none()
                && source.successors().len() <= MOST_SEARCHED
                && !source.insts[source.body_end(function.isa)..].iter().any(defines);
            if !can_wait && !only_jumps(function, source) {
                function.split_incoming_edge(block, index);
            }
        }
    }
    shared_slots
}

fn remove_trivial_phis(function: &mut MachineFunction) {
    let mut renames = Renames::default();
    let (isa, mut tour) = (function.isa, Tour::of_layout(function));
    while let Some(block) = tour.next(function) {
        let block = &mut function[block];
        if block.predecessors().len() != 1 || block.phi_count() == 0 {
            continue;
        }
        let mut undefined = Vec::new();
        for phi in block.insts.drain(..block.phi_count()) {
            match (phi.reg(0).as_virtual(), phi.operands[1].as_use()) {
                (Some(result), Some(operand)) => renames.insert(result, operand),
                _ => undefined.push(Inst::new(Opcode::UNDEF, &phi.operands[..1])),
            }
        }
        let start = block.body_start(isa);
        block.insts.splice(start..start, undefined);
    }
    renames.apply(function);
}

/// Idle lanes run nothing on a skip edge, so each per-lane phi takes a copy made before the branch, and later
/// lives wherever that copy does.
fn isolate_lane_phis(
    function: &mut MachineFunction,
    join: xllc_ir::Block,
    edge: usize,
    shared_slots: &mut Vec<(Virtual, Virtual)>,
) {
    let mut copies = Vec::new();
    for index in 0..function[join].phi_count() {
        let phi = &function[join].insts[index];
        let (result, operand) = (phi.reg(0), phi.operands[1 + edge].as_use());
        let per_lane =
            |reg: &Reg| function.bank_of(*reg).is_some_and(|bank| function.isa.banks[bank as usize].per_lane);
        let Some(operand) = operand.filter(per_lane) else { continue };
        let copy = function.new_reg(function.class_of(result));
        copies.push(Inst::copy(copy, operand));
        function[join].insts[index].operands[1 + edge] = Operand::read(copy);
        shared_slots.extend(result.as_virtual().zip(copy.as_virtual()));
    }
    let from = function[join].predecessors()[edge];
    let end = function[from].body_end(function.isa);
    function[from].insts.splice(end..end, copies);
}

/// A phi needs no copy of a value that ends at the join: whatever the active lanes do with its register, the idle ones
/// keep it there. `shared_slots` are the phis and their copies, and get those values in the copies' place.
pub fn drop_needless_copies(
    function: &mut MachineFunction,
    liveness: &mut Liveness,
    shared_slots: &mut [(Virtual, Virtual)],
) {
    if shared_slots.is_empty() {
        return;
    }
    // For each copy, its index in `shared_slots`; for each value, the last join that has taken it.
    let (mut pairs, mut taken_by) =
        (vec![None; function.registers.len()], vec![None; function.registers.len()]);
    (0u32..).zip(&*shared_slots).for_each(|(index, (_, copy))| pairs[copy.index()] = Some(index));
    let mut is_constant = vec![false; function.registers.len()];
    for inst in function.instructions().filter(|inst| function.isa.has(inst, Traits::REMATERIALIZE)) {
        inst.virtual_defs().for_each(|value| is_constant[value.index()] = true);
    }
    let (mut tour, mut renames) = (Tour::of_layout(function), Renames::default());
    let (mut live, mut dropped) = (LiveCursor::new(liveness), Vec::new());
    while let Some(branch) = tour.next(function) {
        let Some(skip) = function[branch].skips_to.filter(|&skip| function[skip].insts.len() == 1) else {
            continue;
        };
        let &[onward] = function[skip].successors() else { continue };
        let (join, mut insts) = (onward.block, std::mem::take(&mut function[branch].insts));
        live.jump(liveness, liveness.live_in(join));
        insts.retain(|inst| {
            let copy = inst.virtual_defs().next().filter(|_| inst.is(Opcode::COPY));
            let Some((copy, pair)) = copy.and_then(|copy| Some((copy, pairs[copy.index()]?))) else {
                return true;
            };
            let source = inst.reg(1).as_virtual().expect("a phi's operand");
            let is_needed = taken_by[source.index()].replace(join) == Some(join)
                || live.contains(liveness, source)
                || is_constant[source.index()]
                || liveness.parked.contains(source)
                || function.registers[source].class != function.registers[copy].class;
            if !is_needed {
                renames.insert(copy, inst.reg(1));
                dropped.push((copy, source));
                shared_slots[pair as usize].1 = source;
            }
            is_needed
        });
        function[branch].insts = insts;
        liveness.rename(branch, skip, &dropped);
        dropped.clear();
        let phis = function[join].phi_count();
        function[join].insts[..phis].iter_mut().for_each(|phi| renames.apply_to(phi));
    }
}
