//! The few instructions that need a scratch register after allocation.
//!
//! They are swaps, the spills and reloads of predicates and masks, stores of a constant far into the frame, whose one
//! extender serves the constant, and vector accesses far into it, which take no extender.

use xllc_backend::frame::scavenge::{Scavenger, ScratchCode};
use xllc_backend::machine::{Inst, Opcode, Operand, Reg, RegSet};
use xllc_backend::operands;

use crate::frame::copy;
use crate::instructions::Hex;
use crate::instructions::accesses::{Accesses, Mode, STORE_NUMBER};
use crate::registers::{SP, is_predicate};

pub struct WordScratch;

impl Scavenger for WordScratch {
    const VOLATILE: RegSet = RegSet::of(0..16).with(28..29);
    const PUSH_BYTES: i64 = 8;

    #[inline]
    fn needs_scratch(inst: &Inst) -> bool {
        match Hex::of(inst) {
            Some(Hex::LoadW) => is_predicate(inst.reg(0)),
            Some(Hex::StoreW) => is_predicate(inst.reg(2)),
            Some(Hex::V6_vandqrt | Hex::V6_vandvrt) => inst.operands[2].imm().is_some(),
            Some(hex) if let Some(index) = hex.syntax().vector_offset => {
                !hex.fits(index.into(), offset(inst, usize::from(index) - 1))
            }
            Some(hex) => STORE_NUMBER.bytes_of(hex).is_some() && !hex.fits(1, offset(inst, 0)),
            None => inst.is(Opcode::SWAP),
        }
    }

    fn rewrite(mut inst: Inst, code: &mut ScratchCode<Self>) {
        let Some(hex) = Hex::of(&inst) else { return swap(inst.reg(0), inst.reg(1), code) };
        let scratch = code.take();
        if matches!(hex, Hex::V6_vandqrt | Hex::V6_vandvrt) {
            code.insts.push(Hex::MoveImm.with(&[scratch], &inst.operands[2..3]));
            inst.operands[2] = scratch.into();
            return code.insts.push(inst);
        }
        let vector_base = hex.syntax().vector_offset.map(|index| usize::from(index) - 1);
        let base = vector_base.unwrap_or(usize::from(hex == Hex::LoadW));
        if inst.reg(base) == SP {
            inst.operands[base + 1] = (offset(&inst, base) + code.pushed_bytes()).into();
        }
        if vector_base.is_some() {
            code.insts.push(Hex::AddImm.with(&[scratch], &inst.operands[base..base + 2]));
            inst.operands[base..base + 2].copy_from_slice(&operands![scratch, 0]);
            return code.insts.push(inst);
        }
        if hex == Hex::LoadW {
            let predicate = inst.reg(0);
            inst.operands[0] = Operand::def(scratch);
            return code.insts.extend([inst, copy(predicate, scratch)]);
        }
        if let Some(bytes) = STORE_NUMBER.bytes_of(hex) {
            code.insts.push(Hex::MoveImm.with(&[scratch], &inst.operands[2..3]));
            inst.opcode = Accesses::stores(bytes).in_mode(Mode::Offset).into();
        } else {
            code.insts.push(copy(scratch, inst.reg(2)));
        }
        inst.operands[2] = scratch.into();
        code.insts.push(inst);
    }

    fn push(reg: Reg, out: &mut Vec<Inst>) {
        out.push(Hex::AddImm.with(&[SP], &operands![SP, -Self::PUSH_BYTES]));
        out.push(Inst::new(Hex::StoreW, &operands![SP, 0, reg]));
    }

    fn pop(reg: Reg, out: &mut Vec<Inst>) {
        out.push(Hex::LoadW.with(&[reg], &operands![SP, 0]));
        out.push(Hex::AddImm.with(&[SP], &operands![SP, Self::PUSH_BYTES]));
    }
}

/// Of an access whose base is the operand `base`.
pub(super) fn offset(access: &Inst, base: usize) -> i64 {
    access.operands[base + 1].imm().expect("an offset")
}

/// Three moves fit in two packets. Without a dead register, three exclusive ors take one more.
fn swap(one: Reg, other: Reg, code: &mut ScratchCode<WordScratch>) {
    if let Some(scratch) = code.take_dead() {
        return code.insts.extend([copy(scratch, one), copy(one, other), copy(other, scratch)]);
    }
    let xor = if is_predicate(one) { Hex::PredicateXor } else { Hex::Xor };
    code.insts.extend([one, other, one].map(|to| xor.with(&[to], &operands![one, other])));
}
