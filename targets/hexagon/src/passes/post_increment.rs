//! The additions and accesses that can become post-incrementing ones.

use smallvec::SmallVec;
use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::passes::indexing::{Indexed, Step, Update};

use crate::instructions::Hex;
use crate::instructions::accesses::{Accesses, Mode, stepping_vector_access};

pub struct PostIncrement;

fn stepping_row(access: &Inst) -> Option<Hex> {
    let hex = Hex::of(access)?;
    let Some((rows, mode)) = Accesses::of(hex) else { return stepping_vector_access(hex) };
    (mode == Mode::Offset).then(|| rows.in_mode(Mode::Stepping))
}

/// The base follows the results, and the mask of a store that has one.
fn base_index(access: &Inst) -> usize {
    access.defs().count() + usize::from(access.is(Hex::StoreWhere) || access.is(Hex::StoreUnless))
}

impl Indexed for PostIncrement {
    const MERGES_OUTSIDE_LOOPS: bool = false;

    #[inline]
    fn addition(inst: &Inst) -> Option<Step> {
        inst.is(Hex::AddImm).then(|| inst.operands[2].imm().map(Step::of_bytes))?
    }

    #[inline]
    fn address(inst: &Inst) -> Option<(usize, Step)> {
        let base = stepping_row(inst).map(|_| base_index(inst))?;
        Some((base, Step::of_bytes(inst.operands[base + 1].imm()?)))
    }

    /// It would have to wait a packet for the new pointer.
    fn can_rebase(_access: &Inst, _offset: i64) -> bool {
        false
    }

    fn can_update(access: &Inst, step: Step, when: Update) -> bool {
        // The new base is one more result, and the step follows the old base.
        let at = base_index(access) + 2;
        when == Update::After
            && stepping_row(access).zip(step.offset.imm()).is_some_and(|(hex, bytes)| hex.fits(at, bytes))
    }

    fn updating(access: &Inst, _old: Reg, new: Reg, step: Step, _when: Update) -> Inst {
        let defs: SmallVec<[Reg; 2]> = access.defs().chain([new]).collect();
        let mut uses: SmallVec<[Operand; 3]> = access.operands[defs.len() - 1..].into();
        uses[base_index(access) + 2 - defs.len()] = step.offset;
        let merged = stepping_row(access).expect("an access").with(&defs, &uses);
        access.derive(merged.opcode, &merged.operands)
    }
}
