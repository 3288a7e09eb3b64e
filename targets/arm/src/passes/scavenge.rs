//! Finds a scratch register for the few instructions that need one after allocation, so that none is reserved.
//!
//! They are accesses whose offset in the frame is out of reach, swaps of VFP units, and copies of one half of an
//! upper `d` register. Where no register is dead, one is pushed for the moment.

use smallvec::SmallVec;
use xllc_backend::analysis::Order;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, PhysicalLiveness, Reg, RegSet};
use xllc_backend::operands;
use xllc_ir::Block;

use crate::frame::{pop_one, push_one};
use crate::instructions::{Arm, ArmInst, add_offset};
use crate::registers::{CALL_CLOBBERS, D16, LR, S0, SP, core, is_vfp};

/// Of an access with an offset out of reach: the index of its base, and that offset in two parts.
#[inline]
fn far_offset(inst: &Inst) -> Option<(usize, (i64, i64))> {
    let arm = Arm::of(inst)?;
    let (reach, at) = (arm.row().reach()?, usize::from(arm != Arm::Pld));
    inst.operands[at + 1].imm().filter(|&offset| !reach.holds(offset)).map(|offset| (at, reach.split(offset)))
}

#[inline]
pub fn needs_scratch(inst: &Inst) -> bool {
    match inst.opcode {
        Opcode::SWAP => is_vfp(inst.reg(0)),
        Opcode::COPY => inst.reg(0).width() == 1 && inst.reg(0).start().max(inst.reg(1).start()) >= D16,
        _ => far_offset(inst).is_some(),
    }
}

/// `saved` gives the registers that the prologue has pushed when a block runs.
pub fn run(function: &mut MachineFunction, order: &Order, saved: impl Fn(Block) -> RegSet) {
    let liveness = PhysicalLiveness::new(function, order);
    let volatile = CALL_CLOBBERS - RegSet::of(LR.units());
    for &block in order.blocks() {
        if !function[block].insts.iter().any(needs_scratch) {
            continue;
        }
        let usable = (volatile | saved(block)) & function.allocatable & RegSet::of(0..S0);
        let (mut live, mut reversed) = (liveness.live_out(function, block), Vec::new());
        for inst in std::mem::take(&mut function[block].insts).into_iter().rev() {
            // What a load overwrites is dead before it, and so serves as its own scratch.
            PhysicalLiveness::step_back(function.isa, &inst, &mut live);
            if needs_scratch(&inst) {
                reversed.extend(with_scratch(inst, usable - live).into_iter().rev());
            } else {
                reversed.push(inst);
            }
        }
        reversed.reverse();
        function[block].insts = reversed;
    }
}

fn with_scratch(mut inst: Inst, dead: RegSet) -> Vec<Inst> {
    let is_unnamed =
        |reg: &Reg| !dead.contains(reg.start()) && inst.operands.iter().all(|each| each.reg() != Some(*reg));
    let count = if inst.is(Opcode::SWAP) { 2 } else { 1 };
    let scratch: SmallVec<[Reg; 2]> =
        dead.iter().map(core).chain((0..4).map(core).filter(is_unnamed)).take(count).collect();
    let borrowed = || scratch.iter().copied().filter(|reg| !dead.contains(reg.start()));
    let mut code: Vec<Inst> = borrowed().map(push_one).collect();

    let read = |to: Reg, unit: Reg| {
        if unit.start() < D16 { Arm::SingleToCore } else { Arm::LaneToCore }.on(&[unit.into()]).to(to)
    };
    let write = |unit: Reg, from: Reg| {
        if unit.start() < D16 { Arm::CoreToSingle } else { Arm::CoreToLane }.on(&[from.into()]).to(unit)
    };
    match far_offset(&inst) {
        Some((at, (far, near))) => {
            let pushed = if inst.reg(at) == SP { 4 * code.len() as i64 } else { 0 };
            add_offset(scratch[0], inst.reg(at), far + pushed, &mut code);
            inst.operands[at..at + 2].copy_from_slice(&operands![scratch[0], Operand::Imm(near)]);
            code.push(inst);
        }
        None if inst.is(Opcode::COPY) => {
            code.extend([read(scratch[0], inst.reg(1)), write(inst.reg(0), scratch[0])])
        }
        None => {
            let (one, other) = (inst.reg(0), inst.reg(1));
            code.extend([
                read(scratch[0], one),
                read(scratch[1], other),
                write(one, scratch[1]),
                write(other, scratch[0]),
            ]);
        }
    }
    code.extend(borrowed().rev().map(pop_one));
    code
}
