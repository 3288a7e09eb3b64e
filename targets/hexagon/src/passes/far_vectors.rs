//! Reaches far into the frame for vectors. `vmem` spans just sixteen of them, and takes no extender.
//!
//! `r31` holds nothing once the frame has saved it, so it points among the slots that are wanted. From block to block it
//! keeps to the busiest sixteen.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Reg, Traits};
use xllc_backend::operands;

use super::scavenge::offset;
use crate::instructions::Hex;
use crate::registers::{LR, VECTOR_BYTES};

const BYTES: i64 = VECTOR_BYTES as i64;

/// The index of the base of an access that does not reach from `frame`, and its offset.
fn far_access(inst: &Inst, frame: Reg) -> Option<(usize, i64)> {
    let base = usize::from(Hex::of(inst)?.syntax().vector_offset?) - 1;
    (inst.operands[base].reg() == Some(frame) && !reaches(0, offset(inst, base)))
        .then(|| (base, offset(inst, base)))
}

fn reaches(from: i64, to: i64) -> bool {
    Hex::LoadVector.fits(2, to - from)
}

/// Whether `r31` is lost, or no longer lies where it did in the frame.
fn spoils(function: &MachineFunction, inst: &Inst, frame: Reg) -> bool {
    function.isa.has(inst, Traits::CALL)
        || inst.is(Opcode::INLINE_ASM)
        || !function.isa.info(inst.opcode).implicit_defs.is_empty()
            && !inst.is(Hex::EndLoop0)
            && !inst.is(Hex::EndLoop1)
        || inst.defs().any(|reg| reg.overlaps(frame))
}

/// `frame` is the register from which slots count.
pub fn run(function: &mut MachineFunction, frame: Reg) {
    let Some(usual) = busiest(function, frame) else { return };
    let reads_link = |inst: &Inst| !inst.is(Hex::Return) && inst.uses().any(|reg| reg.overlaps(LR));
    if function.instructions().any(reads_link) {
        return;
    }
    let expects = expecting_blocks(function, frame, usual);
    let point_at = |origin: i64| Hex::AddImm.with(&[LR], &operands![frame, origin]);
    for block in function.layout.clone() {
        let mut origin = expects[block.index()].then_some(usual);
        let mut out = Vec::with_capacity(function[block].insts.len());
        let end = function[block].body_end(function.isa);
        let mut insts = std::mem::take(&mut function[block].insts);
        for mut inst in insts.drain(..end) {
            if let Some((base, offset)) = far_access(&inst, frame) {
                let fresh = if reaches(usual, offset) { usual } else { offset };
                let from = origin.filter(|&origin| reaches(origin, offset)).unwrap_or(fresh);
                out.extend((origin.replace(from) != Some(from)).then(|| point_at(from)));
                inst.operands[base..base + 2].copy_from_slice(&operands![LR, offset - from]);
            }
            origin = origin.filter(|_| !spoils(function, &inst, frame));
            out.push(inst);
        }
        if origin != Some(usual)
            && function[block].successors().iter().any(|next| expects[next.block.index()])
        {
            out.push(point_at(usual));
        }
        out.extend(insts);
        function[block].insts = out;
    }
}

/// The offset from which the most frequent far accesses are in reach.
fn busiest(function: &MachineFunction, frame: Reg) -> Option<i64> {
    let mut accesses: Vec<(i64, f32)> = Vec::new();
    for block in function.blocks_in_layout().map(|block| &function[block]) {
        accesses.extend(
            block.insts.iter().filter_map(|inst| Some((far_access(inst, frame)?.1, block.frequency))),
        );
    }
    accesses.sort_unstable_by_key(|each| each.0);
    let slots: Vec<(i64, f32)> = accesses
        .chunk_by(|one, other| one.0 == other.0)
        .map(|group| (group[0].0, group.iter().map(|each| each.1).sum()))
        .collect();
    let window = |first: usize| {
        let origin = slots[first].0 + 8 * BYTES;
        let reached = slots[first..].iter().take(32).filter(|each| reaches(origin, each.0));
        (origin, reached.map(|each| each.1).sum::<f32>())
    };
    (0..slots.len()).map(window).max_by(|one, other| one.1.total_cmp(&other.1)).map(|best| best.0)
}

/// For each block, whether it counts on `r31` to hold the usual offset.
fn expecting_blocks(function: &MachineFunction, frame: Reg, usual: i64) -> Vec<bool> {
    // What a block wants first, if it is not merely passed through.
    let own_need = |insts: &[Inst]| {
        insts.iter().find_map(|inst| match far_access(inst, frame) {
            Some((_, offset)) => Some(reaches(usual, offset)),
            None => spoils(function, inst, frame).then_some(false),
        })
    };
    let mut needs = vec![None; function.blocks.len()];
    for block in function.blocks_in_layout() {
        needs[block.index()] =
            if function[block].is_landing_pad { Some(false) } else { own_need(&function[block].insts) };
    }
    let mut work: Vec<_> =
        function.blocks_in_layout().filter(|block| needs[block.index()] == Some(true)).collect();
    while let Some(block) = work.pop() {
        for &earlier in function[block].predecessors() {
            if needs[earlier.index()].is_none() {
                needs[earlier.index()] = Some(true);
                work.push(earlier);
            }
        }
    }
    needs.into_iter().map(|need| need == Some(true)).collect()
}
