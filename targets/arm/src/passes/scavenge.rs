//! The few instructions that need a scratch register after allocation.
//!
//! They are accesses whose offset in the frame is out of reach, swaps of VFP units, and copies of one half of an
//! upper `d` register.

use xllc_backend::frame::scavenge::{self, Scavenger, ScratchCode};
use xllc_backend::machine::{Inst, Opcode, Operand, Reg, RegSet};
use xllc_backend::operands;
use xllc_backend::passes::shrink_wrap::FrameRegion;
use xllc_backend::pipeline::FunctionContext;

use crate::frame::{pop_one, push_one};
use crate::instructions::{Arm, ArmInst, Indexing, InstructionSet};
use crate::registers::{D16, S0, SP, is_vfp};
use crate::subtarget::Subtarget;

pub fn run(context: &mut FunctionContext, region: &FrameRegion, core_saves: u32) {
    let saved = (0..S0).filter(|unit| core_saves >> unit & 1 != 0);
    let saved = saved.fold(RegSet::EMPTY, |all, unit| all.with(unit..unit + 1));
    match context.subtarget::<Subtarget>().set {
        InstructionSet::A32 => scavenge::run::<CoreScratch<false>>(context, region, saved),
        InstructionSet::Thumb => scavenge::run::<CoreScratch<true>>(context, region, saved),
    }
}

/// Whether a unit has no `s` register.
pub fn is_lone_half(unit: Reg) -> bool {
    unit.start() >= D16
}

struct CoreScratch<const IS_THUMB: bool>;

impl<const IS_THUMB: bool> Scavenger for CoreScratch<IS_THUMB> {
    const VOLATILE: RegSet = RegSet::of(0..4).with(12..13);
    const PUSH_BYTES: i64 = 4;

    #[inline]
    fn needs_scratch(inst: &Inst) -> bool {
        match inst.opcode {
            Opcode::SWAP => is_vfp(inst.reg(0)),
            Opcode::COPY => true,
            _ => far_offset(InstructionSet::of(IS_THUMB), inst).is_some(),
        }
    }

    fn rewrite(mut inst: Inst, code: &mut ScratchCode<Self>) {
        let (scratch, set) = (code.take(), InstructionSet::of(IS_THUMB));
        if let Some((at, (far, near))) = far_offset(set, &inst) {
            let pushed = if inst.reg(at) == SP { code.pushed_bytes() } else { 0 };
            set.add_offset(scratch, inst.reg(at), far + pushed, &mut code.insts);
            inst.operands[at..at + 2].copy_from_slice(&operands![scratch, Operand::Imm(near)]);
            code.insts.push(inst);
        } else if inst.is(Opcode::COPY) {
            code.insts.extend([to_core(scratch, inst.reg(1)), to_vfp(inst.reg(0), scratch)]);
        } else {
            let (one, other) = (inst.reg(0), inst.reg(1));
            let second = code.take();
            code.insts.extend([to_core(scratch, one), to_core(second, other)]);
            code.insts.extend([to_vfp(one, second), to_vfp(other, scratch)]);
        }
    }

    fn push(reg: Reg, out: &mut Vec<Inst>) {
        out.push(push_one(reg));
    }

    fn pop(reg: Reg, out: &mut Vec<Inst>) {
        out.push(pop_one(reg));
    }
}

/// Of an access with an offset out of reach: the index of its base, and that offset in two parts.
#[inline]
fn far_offset(set: InstructionSet, inst: &Inst) -> Option<(usize, (i64, i64))> {
    let arm =
        Arm::of(inst).filter(|arm| arm.row().reach().is_some() && inst.indexing() == Indexing::Offset)?;
    let (reach, at) = (set.reach(arm), arm.row().base_at());
    inst.operands[at + 1].imm().filter(|&offset| !reach.holds(offset)).map(|offset| (at, reach.split(offset)))
}

fn to_core(to: Reg, unit: Reg) -> Inst {
    if is_lone_half(unit) { Arm::LaneToCore } else { Arm::SingleToCore }.on(&[unit.into()]).to(to)
}

fn to_vfp(unit: Reg, from: Reg) -> Inst {
    if is_lone_half(unit) { Arm::CoreToLane } else { Arm::CoreToSingle }.on(&[from.into()]).to(unit)
}
