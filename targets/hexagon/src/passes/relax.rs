//! Settles where each branch and loop set-up points, and gives an extender to those that may not reach.
//!
//! It runs before packets are made, on sizes that the later passes cannot exceed, so no packet has to be
//! split to make room for an extender.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Site, Tour};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::relax::{BranchForms, Relaxation};
use xllc_ir::{Block, Result};

use crate::instructions::families::{is_loop_start, is_mux};
use crate::instructions::{Hex, Kind, Modifiers, is_extended, kind_of};

/// Scheduling moves a loop set-up within its block, and a branch counts from the start of its packet.
const MARGIN: i64 = 32;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let mut starts: FxHashMap<i64, Block> = FxHashMap::default();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let edges: smallvec::SmallVec<[_; 2]> =
            function[block].successors().iter().take(3).copied().collect();
        for inst in function[block].insts.iter_mut().rev().take(3) {
            let is_likely =
                |target: Block| edges.iter().any(|edge| edge.block == target && edge.probability > 0.5);
            match (kind_of(inst), inst.target()) {
                (None, Some(_)) if inst.is(Opcode::JUMP) => inst.opcode = Hex::Jump.into(),
                (Some(Kind::EndLoop), Some(target)) => {
                    starts.extend(inst.operands[1].imm().map(|number| (number, target)))
                }
                (Some(Kind::Jump), Some(target)) if is_likely(target) => inst.modifiers |= Modifiers::LIKELY,
                _ => {}
            }
        }
    }
    for block in function.blocks.values_mut() {
        block.insts.retain_mut(|inst| {
            let Some(number) = is_loop_setup(inst).then(|| inst.operands[0].imm()).flatten() else {
                return true;
            };
            starts.get(&number).map(|&start| inst.operands[0] = start.into()).is_some()
        });
    }
    extend_far_branches(function);
    Ok(())
}

pub fn is_loop_setup(inst: &Inst) -> bool {
    Hex::of(inst).is_some_and(is_loop_start)
}

/// The most bytes that an instruction will take.
pub fn size_bound(inst: &Inst) -> i64 {
    match Hex::of(inst) {
        // A short packet that ends a loop is padded.
        Some(Hex::EndLoop0 | Hex::EndLoop1) => 12,
        Some(hex) if hex.row().kind == Kind::Gather => 8,
        Some(hex) => 4 * (1 + i64::from(is_extended(inst)) + i64::from(is_mux(hex))),
        None if inst.is(Opcode::INLINE_ASM) => {
            inst.operands.last().and_then(|operand| operand.imm()).unwrap_or(0)
        }
        None => 0,
    }
}

/// For each block, where it starts and ends at the most.
pub fn extents(function: &MachineFunction) -> Vec<(i64, i64)> {
    let (mut extents, mut at) = (vec![(0, 0); function.blocks.len()], 0);
    for block in function.blocks_in_layout() {
        let start = at + (1 << function[block].align_log2) - 1;
        at = start + function[block].insts.iter().map(size_bound).sum::<i64>();
        extents[block.index()] = (start, at);
    }
    extents
}

/// How far the target field of a row is sure to reach, either way.
fn reach(hex: Hex) -> Option<i64> {
    let field = hex.syntax().fields.iter().flatten().rfind(|field| field.shift == 2 && field.signed)?;
    Some(field.range().1 - MARGIN)
}

/// Whether the target field of `hex` reaches `target` from `at`.
pub fn reaches(hex: Hex, at: i64, target: i64) -> bool {
    reach(hex).is_none_or(|reach| (target - at).abs() <= reach)
}

/// The target and the reach of an instruction that an extender would take further.
fn short_branch(inst: &Inst) -> Option<(Block, i64)> {
    let &Operand::Block(target) = inst.operands.first()? else { return None };
    Some((target, reach(Hex::of(inst)?)?))
}

/// All of a block's branches count as lying at its end, and its loop set-ups as lying anywhere in it.
fn extend_far_branches(function: &mut MachineFunction) {
    let mut relaxation = Relaxation::new(function.blocks.len());
    let mut sites = Vec::new();
    for block in function.blocks_in_layout() {
        let insts = &function[block].insts;
        let size: i64 = insts.iter().map(size_bound).sum();
        relaxation.bytes((1 << function[block].align_log2) - 1);
        relaxation.start(block);
        relaxation.bytes(size);
        for (index, inst) in (0..).zip(insts) {
            let Some((target, reach)) = short_branch(inst) else { continue };
            let ahead = if is_loop_setup(inst) { reach - size.min(2 * reach + 1) } else { reach };
            relaxation.branch(
                target,
                BranchForms { short_bytes: 0, long_bytes: 4, reach: -reach as i32..=ahead as i32 },
            );
            sites.push(Site { block, index });
        }
    }
    for (site, is_long) in sites.into_iter().zip(relaxation.solve().is_long) {
        function[site].modifiers |= if is_long { Modifiers::FAR } else { 0 };
    }
}

/// Once packets exist, a loop set-up's place is known. It keeps its extender only if its start is out of reach.
pub fn fix_loop_starts(context: &mut FunctionContext) -> Result<()> {
    let is_extended_setup = |inst: &Inst| inst.modifiers & Modifiers::FAR != 0 && is_loop_setup(inst);
    let function = &mut context.machine;
    if !function.instructions().any(is_extended_setup) {
        return Ok(());
    }
    let extents = extents(function);
    for (block, data) in function.blocks.iter_mut() {
        let mut at = extents[block.index()].0;
        for inst in &mut data.insts {
            let size = size_bound(inst);
            if is_extended_setup(inst)
                && inst.target().is_some_and(|start| reaches(Hex::Loop0, at, extents[start.index()].0))
            {
                inst.modifiers &= !Modifiers::FAR;
            }
            at += size;
        }
    }
    Ok(())
}
