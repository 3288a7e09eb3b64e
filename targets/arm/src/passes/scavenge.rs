//! The few instructions that need a scratch register after allocation.
//!
//! They are accesses whose offset in the frame is out of reach, swaps of VFP units, and copies of one half of an
//! upper `d` register. Where no register is dead, one is pushed for the moment.

use smallvec::SmallVec;
use xllc_backend::frame::scavenge::{self, Scavenger};
use xllc_backend::machine::{Inst, Opcode, Operand, Reg, RegSet};
use xllc_backend::operands;
use xllc_backend::passes::shrink_wrap::FrameRegion;
use xllc_backend::pipeline::FunctionContext;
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

struct Frame<'a> {
    region: &'a FrameRegion,
    /// The core registers that the prologue pushes.
    saved: RegSet,
}

pub fn run(context: &mut FunctionContext, region: &FrameRegion, core_saves: u32) {
    if context.machine.instructions().any(needs_scratch) {
        let saved = (0..S0).filter(|unit| core_saves >> unit & 1 != 0);
        let saved = saved.fold(RegSet::EMPTY, |all, unit| all.with(unit..unit + 1));
        scavenge::run(context, &Frame { region, saved });
    }
}

impl Scavenger for Frame<'_> {
    fn needs_scratch(&self, inst: &Inst) -> bool {
        needs_scratch(inst)
    }

    fn usable(&self, block: Block) -> RegSet {
        let volatile = (CALL_CLOBBERS & RegSet::of(0..S0)) - RegSet::of(LR.units());
        if self.region.contains(block) { volatile | self.saved } else { volatile }
    }

    fn rewrite(&self, inst: Inst, dead: RegSet) -> Vec<Inst> {
        with_scratch(inst, dead)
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
