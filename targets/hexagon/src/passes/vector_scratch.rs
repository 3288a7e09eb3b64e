//! The few instructions that need a scratch vector after allocation: swaps, and the spills and reloads of masks.
//!
//! What they become may name a number in place of a general register, which [`super::scavenge`] then provides.

use xllc_backend::frame::scavenge::{Scavenger, ScratchCode};
use xllc_backend::machine::{Inst, Opcode, Operand, Reg, RegSet};
use xllc_backend::operands;

use super::scavenge::offset;
use crate::frame::copy;
use crate::instructions::Hex;
use crate::registers::{FIRST_CONTROL, FIRST_VECTOR, SP, VECTOR_BYTES, is_mask, is_vector};

pub struct VectorScratch;

impl Scavenger for VectorScratch {
    const VOLATILE: RegSet = RegSet::of(FIRST_VECTOR..FIRST_CONTROL);
    const PUSH_BYTES: i64 = VECTOR_BYTES as i64;

    #[inline]
    fn needs_scratch(inst: &Inst) -> bool {
        match Hex::of(inst) {
            Some(Hex::LoadVector) => is_mask(inst.reg(0)),
            Some(Hex::StoreVector) => is_mask(inst.reg(2)),
            _ => inst.is(Opcode::SWAP) && is_vector(inst.reg(0)),
        }
    }

    fn rewrite(mut inst: Inst, code: &mut ScratchCode<Self>) {
        if inst.is(Opcode::SWAP) {
            return swap(inst.reg(0), inst.reg(1), code);
        }
        let (scratch, is_reload) = (code.take(), inst.is(Hex::LoadVector));
        let base = usize::from(is_reload);
        if inst.reg(base) == SP {
            inst.operands[base + 1] = (offset(&inst, base) + code.pushed_bytes()).into();
        }
        if is_reload {
            let mask = inst.reg(0);
            inst.operands[0] = Operand::def(scratch);
            code.insts.extend([inst, Hex::V6_vandvrt.with(&[mask], &operands![scratch, -1])]);
        } else {
            code.insts.push(Hex::V6_vandqrt.with(&[scratch], &operands![inst.reg(2), -1]));
            inst.operands[2] = scratch.into();
            code.insts.push(inst);
        }
    }

    fn push(reg: Reg, out: &mut Vec<Inst>) {
        out.push(Hex::AddImm.with(&[SP], &operands![SP, -Self::PUSH_BYTES]));
        out.push(Inst::new(Hex::StoreUnaligned, &operands![SP, 0, reg]));
    }

    fn pop(reg: Reg, out: &mut Vec<Inst>) {
        out.push(Hex::LoadUnaligned.with(&[reg], &operands![SP, 0]));
        out.push(Hex::AddImm.with(&[SP], &operands![SP, Self::PUSH_BYTES]));
    }
}

fn swap(one: Reg, other: Reg, code: &mut ScratchCode<VectorScratch>) {
    match code.take_dead() {
        Some(scratch) => code.insts.extend([copy(scratch, one), copy(one, other), copy(other, scratch)]),
        None => {
            code.insts.extend([one, other, one].map(|to| Hex::V6_vxor.with(&[to], &operands![one, other])))
        }
    }
}
