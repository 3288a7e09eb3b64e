//! Looks through copies in machine SSA: a copy within a bank, a part of a tuple just collected, a tuple
//! collected from its own parts, and a phi of one value.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Result;

use crate::machine::{
    Constraint, Inst, MachineFunction, Opcode, Operand, Reg, Renames, Site, Tour, remove_sites,
};
use crate::pipeline::FunctionContext;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let order = context.analyses.order(function);
    let (mut renames, mut phis, mut folded) = (Renames::default(), Vec::new(), Vec::new());
    // For each collected tuple, an index into `tuples`, from 1.
    let mut collected = vec![0u32; function.registers.len()];
    let mut tuples: Vec<SmallVec<[Operand; 4]>> = Vec::new();
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let mut insts = std::mem::take(&mut function[block].insts);
        for (index, inst) in (0..).zip(&mut insts) {
            renames.apply_to(inst);
            if tuples.is_empty() && inst.opcode.0 >= Opcode::FIRST_TARGET {
                continue;
            }
            let part_of = |reg: Reg| {
                let tuple = tuples.get(collected[reg.as_virtual()?.index()].wrapping_sub(1) as usize)?;
                part_at(tuple, reg).filter(|&part| is_aligned(function, part))
            };
            for operand in inst.operands.iter_mut().filter(|_| !tuples.is_empty()) {
                if let Operand::Use(reg, _) = operand {
                    *reg = part_of(*reg).unwrap_or(*reg);
                }
            }
            if inst.is(Opcode::SPLIT) {
                let (whole, mut offset) = (inst.reg(inst.operands.len() - 1), 0);
                for def in inst.defs() {
                    if let Some((value, part)) =
                        def.as_virtual().zip(part_of(whole.slice(offset, def.width())))
                    {
                        renames.insert(value, part);
                    }
                    offset += u16::from(def.width());
                }
            } else if let Some(Operand::Def(def, Constraint::Any)) = inst.operands.first()
                && let Some(value) = def.as_virtual()
            {
                match source_of(inst).filter(|&source| is_alike(function, *def, source)) {
                    Some(source) => {
                        renames.insert(value, source);
                        folded.push(Site { block, index });
                    }
                    None if inst.is(Opcode::COLLECT) => {
                        tuples.push(inst.operands[1..].into());
                        collected[value.index()] = tuples.len() as u32;
                    }
                    None => {}
                }
            }
        }
        function[block].insts = insts;
        phis.extend((0..function[block].phi_count() as u32).map(|index| Site { block, index }));
    }
    renames.apply_to_phis(function, &phis);
    if tuples.is_empty() {
        remove_sites(function, &folded)
    } else {
        super::dce::remove_dead_code(function)
    }
    Ok(())
}

/// The register that an instruction merely repeats.
fn source_of(inst: &Inst) -> Option<Reg> {
    let plain =
        |operand: &Operand| if let Operand::Use(reg, Constraint::Any) = operand { Some(*reg) } else { None };
    match inst.opcode {
        Opcode::COPY => plain(&inst.operands[1]),
        Opcode::COLLECT => inst.operands[2..]
            .iter()
            .try_fold(plain(&inst.operands[1])?, |all, next| all.joined(plain(next)?)),
        Opcode::PHI => {
            let mut others =
                inst.operands[1..].iter().filter(|operand| operand.as_use() != Some(inst.reg(0)));
            let first = others.next()?;
            others.all(|other| other == first).then(|| first.as_use())?
        }
        _ => None,
    }
}

fn part_at(tuple: &[Operand], slice: Reg) -> Option<Reg> {
    let mut start = 0;
    for operand in tuple {
        let end = start + operand.reg().map_or(1, |reg| reg.width().into());
        if start <= slice.start() && slice.units().end <= end {
            return operand.as_use().map(|reg| reg.slice(slice.start() - start, slice.width()));
        }
        start = end;
    }
    None
}

fn is_alike(function: &MachineFunction, def: Reg, source: Reg) -> bool {
    !source.is_physical()
        && function.bank_of(def) == function.bank_of(source)
        && is_aligned(function, source)
        && function.class_of(def) == function.class_of(source)
}

/// Whether a slice is sure to start where its class may.
fn is_aligned(function: &MachineFunction, reg: Reg) -> bool {
    let Some((value, bank)) = reg.as_virtual().zip(function.bank_of(reg)) else { return false };
    let starts = |class| &function.isa.class(class).starts;
    let whole = starts(function.registers[value].class);
    function.whole(value) == reg
        || function
            .isa
            .class_for(bank, reg.width())
            .is_some_and(|class| whole.iter().take(2).all(|unit| starts(class).contains(unit + reg.start())))
}
