//! Checks machine IR against the instruction table, and against the rules of its form.

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Diagnostic, Module, Result};

use super::{
    Constraint, Definitions, Form, Inst, MachineFunction, Opcode, Operand, OperandKind, Reg, Site, Traits,
};
use crate::analysis::Dominators;
use crate::subtarget::Features;

type Verdict = std::result::Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn verify(module: &Module, function: &MachineFunction, features: Features) -> Result<()> {
    let ssa = (function.form == Form::Ssa).then(|| (Definitions::new(function), Dominators::new(function)));
    let mut in_layout = vec![false; function.blocks.len()];
    function.layout.iter().for_each(|block| in_layout[block.index()] = true);
    for (position, &block) in function.layout.iter().enumerate() {
        check_block(function, block, function.layout.get(position + 1).copied(), &in_layout)
            .map_err(|fault| Diagnostic::new(format!("bad machine code: {fault}, in {block}")))?;
        for (index, inst) in function[block].insts.iter().enumerate() {
            let site = Site { block, index: index as u32 };
            let in_ssa = || ssa.as_ref().map_or(Ok(()), |(defs, tree)| check_ssa(function, defs, tree, site));
            let is_there = features.has(function.isa.info(inst.opcode).needs);
            let exists = require(is_there, "the function lacks a feature that the instruction needs");
            exists.and_then(|()| check_operands(function, inst)).and_then(|()| in_ssa()).map_err(
                |fault| {
                    Diagnostic::new(format!(
                        "bad machine code: {fault}, in {block}: {}",
                        function.dump_inst(module, inst)
                    ))
                },
            )?;
        }
    }
    Ok(())
}

fn check_block(function: &MachineFunction, block: Block, next: Option<Block>, in_layout: &[bool]) -> Verdict {
    let (data, isa) = (&function[block], function.isa);
    let leads_to = |from: Block, to: Block| function[from].successors().iter().any(|edge| edge.block == to);
    for edge in data.successors() {
        require(in_layout[edge.block.index()], "a successor is not in the layout")?;
        require(function[edge.block].predecessors().contains(&block), "a successor lacks the edge")?;
    }
    require(data.predecessors().iter().all(|&from| leads_to(from, block)), "a predecessor lacks the edge")?;
    let phis = data.phi_count();
    require(phis == 0 || function.form == Form::Ssa, "a phi outlived SSA form")?;
    require(data.insts[phis..].iter().all(|inst| !inst.is(Opcode::PHI)), "a phi is not first")?;
    let arity = 1 + data.predecessors().len();
    require(
        data.insts[..phis].iter().all(|phi| phi.operands.len() == arity),
        "a phi's operands miss an edge",
    )?;
    let terminators = || data.insts.iter().filter(|inst| isa.has(inst, Traits::TERMINATOR));
    for target in terminators().filter_map(Inst::target) {
        require(leads_to(block, target), "a branch's target is no successor")?;
    }
    let falls = terminators().all(|inst| isa.has(inst, Traits::CONDITIONAL));
    if function.form == Form::LaidOut {
        return require(
            !falls || next.is_some_and(|next| leads_to(block, next)),
            "control falls into a stranger",
        );
    }
    require(!falls, "no terminator ends the block")?;
    require(terminators().count() == data.insts.len() - data.body_end(isa), "a terminator is not last")
}

fn check_operands(function: &MachineFunction, inst: &Inst) -> Verdict {
    let isa = function.isa;
    let kinds = &isa.info(inst.opcode).operands;
    require(inst.operands.len() >= kinds.len(), "too few operands")?;
    for (kind, operand) in kinds.iter().zip(&inst.operands) {
        match (*kind, *operand) {
            (OperandKind::Def(class, _), Operand::Def(reg, _))
            | (OperandKind::Use(class), Operand::Use(reg, _)) => {
                let class = isa.class(class);
                require(reg.width() == class.width, "a register has the wrong width")?;
                require(
                    function.bank_of(reg).is_none_or(|bank| bank == class.bank),
                    "a register is in the wrong bank",
                )?;
                let allocated = reg.is_physical() && function.allocatable.contains(reg.start());
                require(!allocated || class.starts.contains(reg.start()), "a register is misaligned")?;
            }
            (OperandKind::Imm { .. }, Operand::Imm(value)) => {
                require(kind.admits(value), "an immediate is out of range")?
            }
            (OperandKind::Use(_), Operand::Slot(..)) | (OperandKind::Other, _) => {}
            (OperandKind::Imm { .. }, Operand::Symbol { .. } | Operand::Slot(..)) => {}
            _ => return Err("an operand is of the wrong kind"),
        }
        if let (
            OperandKind::Def(_, wanted @ (Constraint::Tied(_) | Constraint::Early)),
            Operand::Def(_, given),
        ) = (kind, operand)
        {
            require(wanted == given, "a def lacks its row's constraint")?;
        }
    }
    for operand in &inst.operands {
        if let Operand::Def(reg, Constraint::Tied(index)) = *operand {
            let tied = inst.operands.get(index as usize).and_then(|operand| operand.as_use());
            let fits = |tied: Reg| if reg.is_physical() { tied == reg } else { tied.width() == reg.width() };
            require(tied.is_some_and(fits), "a tied def differs from its use")?;
        }
    }
    let units = |operand: &Operand| operand.reg().map_or(1, |reg| u32::from(reg.width()));
    let total = |operands: &[Operand]| operands.iter().map(units).sum::<u32>();
    let balanced = |at: usize| total(&inst.operands[..at]) == total(&inst.operands[at..]);
    let one_bank = || {
        let mut banks =
            inst.operands.iter().filter_map(|operand| operand.reg()).map(|reg| function.bank_of(reg));
        banks.next().is_none_or(|first| banks.all(|bank| bank == first))
    };
    match inst.opcode {
        Opcode::COLLECT => require(balanced(1) && one_bank(), "the parts do not make up the whole"),
        Opcode::SPLIT => {
            require(balanced(inst.operands.len() - 1) && one_bank(), "the parts do not make up the whole")
        }
        Opcode::PHI => {
            let is_whole =
                |reg: Reg| reg.as_virtual().is_some_and(|register| function.whole(register) == reg);
            let alike = inst.uses().all(|reg| is_whole(reg) && reg.width() == inst.reg(0).width());
            require(alike && one_bank(), "a phi's operands are unlike its result")
        }
        _ => Ok(()),
    }
}

fn check_ssa(
    function: &MachineFunction,
    definitions: &Definitions,
    dominators: &Dominators,
    site: Site,
) -> Verdict {
    let inst = &function[site];
    for (index, operand) in inst.operands.iter().enumerate() {
        let Some(reg) = operand.reg() else { continue };
        let Some(register) = reg.as_virtual() else {
            require(
                !function.allocatable.contains_any(reg.units()),
                "an allocatable register is named before allocation",
            )?;
            continue;
        };
        require(function.whole(register).covers(reg), "a slice exceeds its register")?;
        let home = definitions.site(reg).ok_or("a register is never defined")?;
        if operand.as_def().is_some() {
            require(
                home == site && function.whole(register) == reg,
                "a register is defined twice, or in part",
            )?;
        } else if inst.is(Opcode::PHI) {
            let from = function[site.block].predecessors()[index - 1];
            require(dominators.dominates(home.block, from), "a definition does not dominate its edge")?;
        } else {
            let earlier = if home.block == site.block {
                home.index < site.index
            } else {
                dominators.dominates(home.block, site.block)
            };
            require(earlier, "a definition does not dominate its use")?;
        }
    }
    Ok(())
}
