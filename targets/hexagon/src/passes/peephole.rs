//! Looks through what only repeats a value: the halves of an extended, shifted or constant pair, a negated
//! predicate, and a predicate that went through a word.

use xllc_backend::machine::{Constraint, Definitions, Inst, MachineFunction, Operand, Reg, Site, Tour};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::{Hex, Modifiers};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let is_interesting = |inst: &Inst| {
        matches!(
            Hex::of(inst),
            Some(
                Hex::PredicateNot
                    | Hex::SignExtendWord
                    | Hex::LsrPairImm
                    | Hex::AsrPairImm
                    | Hex::ToPredicate
            )
        )
    };
    if !function.instructions().any(is_interesting) {
        return Ok(());
    }
    let definitions = Definitions::new(function);
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        for site in (function[block].phi_count()..function[block].insts.len())
            .map(|index| Site { block, index: index as u32 })
        {
            for index in 0..function[site].operands.len() {
                if let Operand::Use(reg, constraint) = function[site].operands[index]
                    && let Some(maker) = definitions.site(reg).filter(|&home| is_interesting(&function[home]))
                {
                    match repeated(function, &definitions, &function[maker], reg) {
                        Some(source) => function[site].operands[index] = Operand::Use(source, constraint),
                        None if function[maker].is(Hex::PredicateNot) => {
                            let source = function[maker].reg(1);
                            take_opposite(&mut function[site], index, source);
                        }
                        None => {}
                    }
                }
            }
        }
    }
    Ok(())
}

/// The register that `part` of an instruction's result merely repeats.
fn repeated(function: &MachineFunction, definitions: &Definitions, maker: &Inst, part: Reg) -> Option<Reg> {
    let (is_low, source) = (part.width() == 1 && part.start() == 0, maker.reg(1));
    match Hex::of(maker)? {
        Hex::SignExtendWord if is_low => Some(source),
        Hex::LsrPairImm | Hex::AsrPairImm if is_low && maker.operands[2] == 32.into() => Some(source.high()),
        Hex::ToPredicate => definitions
            .site(source)
            .map(|home| &function[home])
            .filter(|inner| inner.is(Hex::FromPredicate))
            .map(|inner| inner.reg(1)),
        _ => None,
    }
}

/// Makes an instruction that tests operand `index` test its negation, `source`, the other way round.
fn take_opposite(inst: &mut Inst, index: usize, source: Reg) {
    match Hex::of(inst) {
        Some(hex) if hex.syntax().condition == Some(index) => inst.modifiers ^= Modifiers::NEGATED,
        Some(Hex::MuxImmImm)
            if inst.operands[2].imm().is_some_and(|number| Hex::MuxImmImm.fits(3, number)) =>
        {
            inst.operands.swap(2, 3)
        }
        Some(hex @ (Hex::PredicateAnd | Hex::PredicateOr)) => {
            inst.opcode =
                if hex == Hex::PredicateAnd { Hex::PredicateAndNot } else { Hex::PredicateOrNot }.into();
            (inst.operands[1], inst.operands[2]) = (inst.operands[3 - index], source.into());
            return;
        }
        Some(hex @ (Hex::PredicateAndNot | Hex::PredicateOrNot)) if index == 2 => {
            inst.opcode =
                if hex == Hex::PredicateAndNot { Hex::PredicateAnd } else { Hex::PredicateOr }.into();
        }
        Some(hex @ (Hex::Mux | Hex::MuxRegImm | Hex::MuxImmReg)) => {
            inst.operands.swap(2, 3);
            let swapped = match hex {
                Hex::MuxRegImm => Hex::MuxImmReg,
                Hex::MuxImmReg => Hex::MuxRegImm,
                _ => hex,
            };
            inst.opcode = swapped.into();
        }
        _ => return,
    }
    inst.operands[index] = Operand::Use(source, Constraint::Any);
}
