//! Shares pure machine instructions that selection made more than once: mostly constants and addresses.

use std::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::EntityRef;
use rustc_hash::{FxBuildHasher, FxHashMap};
use xllc_ir::Result;

use crate::machine::{
    Constraint, Inst, MachineFunction, Opcode, Operand, Renames, Site, Tour, Traits, remove_sites,
};
use crate::pipeline::{FunctionContext, Product};

/// A cheap instruction is repeated rather than kept alive over more instructions than this.
const REACH: u32 = 48;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let (isa, dominators) = (function.isa, context.analyses.dominators(function));
    let OwnRegisters(overwritten) =
        context.products.take_if_made().unwrap_or_else(|| OwnRegisters::of(function));
    let mut renames = Renames::default();
    let mut seen =
        FxHashMap::<u64, Site>::with_capacity_and_hasher(function.registers.len() / 2, FxBuildHasher);
    let (mut repeats, mut phis) = (Vec::new(), Vec::new());
    let mut tour = Tour::new(dominators.preorder());
    while let Some(block) = tour.next(function) {
        for index in 0..function[block].insts.len() as u32 {
            let site = Site { block, index };
            if !repeats.is_empty() {
                renames.apply_to(&mut function[site]);
            }
            let inst = &function[site];
            phis.extend(inst.is(Opcode::PHI).then_some(site));
            let is_cheap =
                isa.has(inst, Traits::REMATERIALIZE) || matches!(inst.opcode, Opcode::COPY | Opcode::COLLECT);
            if !isa.is_pure(inst)
                || inst.defs().next().is_none()
                || is_cheap && inst.virtual_defs().any(|value| overwritten[value.index()])
            {
                continue;
            }
            let earlier = seen.entry(fingerprint(inst)).or_insert(site);
            let is_near = match is_cheap {
                true => earlier.block == block && index - earlier.index < REACH,
                false => dominators.dominates(earlier.block, block),
            };
            if *earlier != site && is_near && is_same(function, inst, &function[*earlier]) {
                inst.virtual_defs()
                    .zip(function[*earlier].defs())
                    .for_each(|(value, reg)| renames.insert(value, reg));
                repeats.push(site);
            } else {
                *earlier = site;
            }
        }
    }
    if !repeats.is_empty() {
        // Copies for the phis go after the repeats, whose operands their twins still use.
        renames.apply_to_phis(function, &phis);
        remove_sites(function, &repeats);
    }
    Ok(())
}

/// The values that are copied into a particular register: sharing or hoisting a cheap one only adds a move.
pub struct OwnRegisters(pub Vec<bool>);

impl Product for OwnRegisters {
    const MAKER: &'static str = "machine-licm";
}

impl OwnRegisters {
    pub fn of(function: &MachineFunction) -> Self {
        let mut marked = vec![false; function.registers.len()];
        for inst in function.instructions() {
            let all = matches!(inst.opcode, Opcode::PHI | Opcode::COLLECT);
            for operand in &inst.operands {
                let reg = match *operand {
                    Operand::Use(reg, constraint) if all || constraint != Constraint::Any => reg,
                    Operand::Def(_, Constraint::Tied(index)) => inst.reg(index as usize),
                    _ => continue,
                };
                reg.as_virtual().into_iter().for_each(|value| marked[value.index()] = true);
            }
        }
        Self(marked)
    }
}

pub fn fingerprint(inst: &Inst) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    (inst.opcode, inst.modifiers).hash(&mut hasher);
    inst.operands
        .iter()
        .filter(|operand| operand.as_def().is_none())
        .for_each(|operand| operand.hash(&mut hasher));
    hasher.finish()
}

pub fn is_same(function: &MachineFunction, one: &Inst, other: &Inst) -> bool {
    let alike = |(one, other): (&Operand, &Operand)| match (one.as_def(), other.as_def()) {
        (Some(one), Some(other)) => function.class_of(one) == function.class_of(other),
        _ => one == other,
    };
    (one.opcode, one.modifiers, one.operands.len()) == (other.opcode, other.modifiers, other.operands.len())
        && one.operands.iter().zip(&other.operands).all(alike)
}
