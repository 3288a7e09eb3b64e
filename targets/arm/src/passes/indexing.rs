//! The additions and accesses that can become pre-indexed and post-indexed ones.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::passes::indexing::{Indexed, Step, Update};

use crate::instructions::{Arm, ArmInst, Indexing, Reach, Shift};

pub struct Accesses;

/// A step has the modifiers of an access that adds it.
fn step_of(offset: Operand, shift: Shift, subtracts: bool) -> Step {
    Step { offset, modifiers: Arm::Ldr.on(&[]).shifted(shift).subtracting(subtracts).modifiers }
}

fn reach(access: &Inst) -> Reach {
    Arm::of(access).expect("an access").reach()
}

impl Indexed for Accesses {
    const MERGES_OUTSIDE_LOOPS: bool = true;

    #[inline]
    fn addition(inst: &Inst) -> Option<Step> {
        let subtracts = inst.is(Arm::Sub);
        if !(subtracts || inst.is(Arm::Add)) || inst.operands.len() != 3 {
            return None;
        }
        Some(match inst.operands[2] {
            Operand::Imm(bytes) => Step::of_bytes(if subtracts { -bytes } else { bytes }),
            offset => step_of(offset, inst.shift(), subtracts),
        })
    }

    /// The base of a doubleword may not be one of its pair, which the allocator cannot be told.
    #[inline]
    fn address(inst: &Inst) -> Option<(usize, Step)> {
        let arm = Arm::of(inst).filter(|arm| !matches!(arm, Arm::Pld | Arm::Ldrd | Arm::Strd))?;
        (arm.row().reach().is_some() && inst.operands.len() == 3)
            .then(|| (1, Step { offset: inst.operands[2], modifiers: inst.modifiers }))
    }

    fn can_rebase(access: &Inst, offset: i64) -> bool {
        reach(access).holds(offset)
    }

    fn can_update(access: &Inst, step: Step, when: Update) -> bool {
        match (reach(access), step.offset) {
            // As `vldmia` or `vstmia` of one register.
            (Reach::Float, _) => {
                when == Update::After && step == Step::of_bytes(4 * i64::from(access.reg(0).width()))
            }
            (reach, Operand::Imm(bytes)) => reach.holds(bytes),
            (reach, offset) => {
                reach == Reach::Word
                    || [false, true].map(|sign| step_of(offset, Shift::NONE, sign)).contains(&step)
            }
        }
    }

    fn updating(access: &Inst, old: Reg, new: Reg, step: Step, when: Update) -> Inst {
        let mut merged = access.derive(access.opcode, &[access.operands[0], old.into(), step.offset]);
        merged.modifiers = step.modifiers;
        merged.updating(if when == Update::Before { Indexing::Before } else { Indexing::After }, 1, new)
    }
}
