//! Trades between `mux` and predicated instructions.

use smallvec::SmallVec;
use xllc_backend::machine::{
    Constraint, Definitions, Inst, MachineFunction, Operand, Reg, Site, Tour, Traits,
};
use xllc_backend::passes::fold_copies;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::{Hex, Kind, condition_of, is_extended, kind_of, predicate};

/// In machine SSA, a `mux` whose arm is made just for it becomes that instruction, predicated, over the other
/// arm. That is one step shorter, and it can use its predicate in the packet that makes it.
pub fn expand(context: &mut FunctionContext) -> Result<()> {
    let is_mux = |inst: &Inst| inst.is(Hex::Mux);
    if !context.machine.instructions().any(is_mux) {
        return Ok(());
    }
    fold_copies::run(context)?;
    let function = &mut context.machine;
    let definitions = Definitions::new(function);
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        for site in (0..function[block].insts.len() as u32).map(|index| Site { block, index }) {
            if is_mux(&function[site])
                && let Some(better) = fold_arm(function, &definitions, site)
            {
                function[site] = better;
            }
        }
    }
    Ok(())
}

fn fold_arm(function: &MachineFunction, definitions: &Definitions, site: Site) -> Option<Inst> {
    let mux = &function[site];
    let (result, condition, arms) = (mux.reg(0), mux.reg(1), [mux.reg(2), mux.reg(3)]);
    let maker = |arm: Reg| {
        definitions
            .site(arm)
            .map(|home| (home, &function[home]))
            .filter(|(_, inst)| inst.operands[0].as_def() == Some(arm))
    };
    let constants = arms.map(|arm| {
        maker(arm)
            .filter(|(_, inst)| inst.is(Hex::MoveImm) && !is_extended(inst))
            .map(|(_, inst)| inst.operands[1])
    });
    let is_small = |constant: &Operand| constant.imm().is_some_and(|number| Hex::MuxImmImm.fits(3, number));
    let small = [0, 1].map(|arm| constants[arm].filter(is_small).unwrap_or(arms[arm].into()));
    if small.iter().any(|arm| arm.reg().is_none()) {
        return Some(mux_for(small)?.with(&[result], &[condition.into(), small[0], small[1]]));
    }
    // The later arm is the one that the `mux` waits for.
    let foldable = (0..2).filter_map(|arm| {
        let (home, inst) = maker(arms[arm])
            .filter(|(home, inst)| home.block == site.block && kind_of(inst) == Some(Kind::Alu32))?;
        let folded =
            predicate(inst, condition, arm == 1).filter(|folded| is_extended(folded) == is_extended(inst))?;
        (definitions.has_one_use(arms[arm]) && function.isa.is_pure(inst))
            .then_some((home.index, arm, folded))
    });
    let (_, arm, mut folded) = foldable.max_by_key(|&(index, ..)| index)?;
    folded.operands[0] = Operand::Def(result, Constraint::Tied(folded.operands.len() as u16));
    folded.operands.push(arms[1 - arm].into());
    Some(folded)
}

/// The predicated moves that do a `mux`'s work, after allocation.
pub fn split_mux(mux: &Inst) -> SmallVec<[Inst; 2]> {
    let (result, condition) = (mux.reg(0), mux.reg(1));
    let arms = mux.operands[2..4].iter().zip([false, true]).filter(|(arm, _)| arm.reg() != Some(result));
    let moves = arms.filter_map(|(&arm, negated)| {
        predicate(
            &if arm.reg().is_some() { Hex::Move } else { Hex::MoveImm }.with(&[result], &[arm]),
            condition,
            negated,
        )
    });
    moves.collect()
}

/// After allocation, a predicated move and the move that gives its register the other value become one `mux`.
pub fn merge(context: &mut FunctionContext) -> Result<()> {
    const REACH: usize = 6;
    let isa = context.machine.isa;
    let is_move =
        |inst: &Inst| matches!(Hex::of(inst), Some(Hex::Move | Hex::MoveImm | Hex::IfMove | Hex::IfMoveImm));
    for insts in context.machine.blocks.values_mut().map(|block| &mut block.insts) {
        // What has been looked at moves here, last first, so that a removal shifts only a few instructions.
        let mut done = Vec::new();
        for index in (1..insts.len()).rev() {
            let Some((later, (condition, negated))) = insts
                .get(index)
                .filter(|inst| is_move(inst))
                .and_then(|inst| Some((inst, condition_of(inst)?)))
            else {
                continue;
            };
            let result = later.reg(0);
            let names_result = |inst: &Inst| {
                isa.has(inst, Traits::CALL | Traits::SCHEDULING_BARRIER)
                    || inst
                        .operands
                        .iter()
                        .any(|operand| operand.reg().is_some_and(|reg| reg.overlaps(result)))
            };
            let Some(at) = (index.saturating_sub(REACH)..index).rfind(|&at| names_result(&insts[at])) else {
                continue;
            };
            let earlier = &insts[at];
            let is_other_arm = is_move(earlier)
                && earlier.reg(0) == result
                && condition_of(earlier).is_none_or(|other| other == (condition, !negated));
            let is_spoiled =
                |reg: Reg| insts[at + 1..index].iter().any(|inst| inst.defs().any(|def| def.overlaps(reg)));
            if !is_other_arm || earlier.uses().any(is_spoiled) || later.operands[1].reg() == Some(result) {
                continue;
            }
            let mut arms = [later.operands[1], earlier.operands[1]];
            arms.rotate_left(usize::from(negated));
            if let Some(hex) = mux_for(arms) {
                insts[index] = hex.with(&[result], &[condition.into(), arms[0], arms[1]]);
                done.extend(insts.drain(index + 1..).rev());
                insts.remove(at);
            }
        }
        insts.extend(done.into_iter().rev());
    }
    Ok(())
}

/// The `mux` that takes these registers or constants; only its first constant can have an extender.
fn mux_for(arms: [Operand; 2]) -> Option<Hex> {
    match arms.map(Operand::reg) {
        [Some(_), Some(_)] => Some(Hex::Mux),
        [Some(_), None] => Some(Hex::MuxRegImm),
        [None, Some(_)] => Some(Hex::MuxImmReg),
        [None, None] => {
            arms[1].imm().filter(|&number| Hex::MuxImmImm.fits(3, number)).map(|_| Hex::MuxImmImm)
        }
    }
}
