//! The additions and accesses that can become pre-indexed and post-indexed ones.

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::passes::indexing::{self, Indexed, Step, Update};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::encode::neon::bytes_moved;
use crate::instructions::{Arm, ArmInst, Indexing, InstructionSet, Reach, Shift};
use crate::subtarget::Subtarget;

struct Accesses<const IS_THUMB: bool>;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    match context.subtarget::<Subtarget>().set {
        InstructionSet::A32 => indexing::run::<Accesses<false>>(context),
        InstructionSet::Thumb => indexing::run::<Accesses<true>>(context),
    }
}

/// A step has the modifiers of an access that adds it.
fn step_of(offset: Operand, shift: Shift, subtracts: bool) -> Step {
    Step { offset, modifiers: Arm::Ldr.on(&[]).shifted(shift).subtracting(subtracts).modifiers }
}

fn reach(is_thumb: bool, access: &Inst) -> Reach {
    InstructionSet::of(is_thumb).reach(Arm::of(access).expect("an access"))
}

impl<const IS_THUMB: bool> Indexed for Accesses<IS_THUMB> {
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
        (arm.row().reach().is_some() && inst.operands.len() == 3).then(|| {
            (
                1,
                Step {
                    offset: inst.operands[2],
                    modifiers: if arm.row().is_neon() { 0 } else { inst.modifiers },
                },
            )
        })
    }

    fn can_rebase(access: &Inst, offset: i64) -> bool {
        reach(IS_THUMB, access).holds(offset)
    }

    fn can_update(access: &Inst, step: Step, when: Update) -> bool {
        match (reach(IS_THUMB, access), step.offset) {
            // As `vldmia` or `vstmia` of one register.
            (Reach::Float, _) => {
                when == Update::After && step == Step::of_bytes(4 * i64::from(access.reg(0).width()))
            }
            (Reach::Elements, offset) => {
                let whole = Step::of_bytes(bytes_moved(access, Arm::of(access).expect("an access")));
                when == Update::After && (step == whole || offset.reg().is_some() && step.modifiers == 0)
            }
            (reach, Operand::Imm(bytes)) => reach.steps_by(bytes),
            (Reach::Thumb, _) => false,
            (reach, offset) => {
                reach == Reach::Word
                    || [false, true].map(|sign| step_of(offset, Shift::NONE, sign)).contains(&step)
            }
        }
    }

    fn updating(access: &Inst, old: Reg, new: Reg, step: Step, when: Update) -> Inst {
        let mut merged = access.derive(access.opcode, &[access.operands[0], old.into(), step.offset]);
        merged.modifiers = step.modifiers;
        merged.on_elements(access.elements()).updating(
            if when == Update::Before { Indexing::Before } else { Indexing::After },
            1,
            new,
        )
    }
}
