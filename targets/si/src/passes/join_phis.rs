//! `si-join-phis`: the legaliser gives each lane of a vector a phi. Where the lanes come from one tuple or go into one, as an
//! accumulator's do, one phi for the whole lets the allocator leave it in place.

use rustc_hash::{FxHashMap, FxHashSet};
use xllc_backend::machine::{Definitions, Inst, MachineFunction, Opcode, Operand, Reg, Renames, Site};
use xllc_backend::passes::fold_copies;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::census::Census;
use crate::instructions::{RowFlags, row_of};
use crate::registers::{VECTOR_BANK, class};

/// Each round reaches one phi further along a chain.
const MOST_ROUNDS: usize = 8;
/// Without matrices, a further round is worth its walks only if the last joined a tuple for every so many registers.
const REGISTERS_PER_TUPLE: usize = 1024;

/// Phis of one block, lowest first.
type Group = Vec<Site>;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let has_matrices = context.analysis::<Census>().has_matrices;
    let has_phis = context.machine.blocks.values().any(|block| block.phi_count() > 1);
    for _ in (0..MOST_ROUNDS).filter(|_| has_phis) {
        let function = &mut context.machine;
        let definitions = Definitions::new(function);
        let mut groups: Vec<Group> = function
            .blocks_in_layout()
            .flat_map(|block| from_tuples(function, &definitions, block))
            .collect();
        groups.extend(function.instructions().filter_map(|inst| into_tuple(function, &definitions, inst)));
        let mut taken = FxHashSet::default();
        groups.retain(|group| {
            let phis: FxHashSet<(Block, u32)> = group.iter().map(|site| (site.block, site.index)).collect();
            let is_free = phis.len() == group.len() && phis.is_disjoint(&taken);
            taken.extend(phis.into_iter().filter(|_| is_free));
            is_free
        });
        if groups.is_empty() {
            break;
        }
        join(function, &groups);
        let is_sparse = groups.len() < function.registers.len() / REGISTERS_PER_TUPLE;
        fold_copies::run(context)?;
        if is_sparse && !has_matrices {
            break;
        }
    }
    if has_matrices {
        share_factors(&mut context.machine);
    }
    Ok(())
}

/// A factor is collected for each instruction that multiplies it. Its words live on anyway, so the first tuple can serve all.
fn share_factors(function: &mut MachineFunction) {
    let (definitions, mut renames) = (Definitions::new(function), Renames::default());
    for block in function.blocks_in_layout() {
        let mut seen: FxHashMap<&[Operand], Reg> = FxHashMap::default();
        for inst in function[block]
            .insts
            .iter()
            .filter(|inst| row_of(inst).is_some_and(|row| row.has(RowFlags::MATRIX)))
        {
            for site in inst
                .uses()
                .take(2)
                .filter_map(|factor| definitions.site(factor))
                .filter(|site| site.block == block)
            {
                let (collect, own) = (&function[site], function[site].reg(0));
                let first = if collect.is(Opcode::COLLECT) {
                    *seen.entry(&collect.operands[1..]).or_insert(own)
                } else {
                    own
                };
                // The first must come before all that uses this one.
                let is_later = definitions.site(first).is_some_and(|first| first.index < site.index);
                own.as_virtual()
                    .filter(|_| is_later)
                    .into_iter()
                    .for_each(|value| renames.insert(value, first));
            }
        }
    }
    renames.apply(function);
}

/// The phis that take all the pieces of a tuple on one edge.
fn from_tuples(function: &MachineFunction, definitions: &Definitions, block: Block) -> Vec<Group> {
    let (mut numbers, mut pieces) = (FxHashMap::default(), Vec::<(Reg, Vec<(Reg, Site)>)>::new());
    for (index, phi) in (0..).zip(&function[block].insts[..function[block].phi_count()]) {
        for (edge, operand) in phi.operands[1..].iter().enumerate() {
            let copy = operand
                .reg()
                .and_then(|reg| definitions.site(reg))
                .map(|site| &function[site])
                .filter(|inst| inst.is(Opcode::COPY));
            let Some(slice) =
                copy.map(|copy| copy.reg(1)).filter(|&slice| function.bank_of(slice) == Some(VECTOR_BANK))
            else {
                continue;
            };
            let Some(tuple) =
                slice.as_virtual().filter(|_| function.bank_of(phi.reg(0)) == Some(VECTOR_BANK))
            else {
                continue;
            };
            let number = *numbers.entry((edge, tuple)).or_insert(pieces.len());
            pieces.resize(pieces.len().max(number + 1), (function.whole(tuple), Vec::new()));
            pieces[number].1.push((slice, Site { block, index }));
        }
    }
    let group = |(whole, mut slices): (Reg, Vec<(Reg, Site)>)| {
        slices.sort_by_key(|each| each.0.start());
        let all = slices[1..].iter().try_fold(slices[0].0, |all, next| all.joined(next.0));
        (slices.len() > 1 && all == Some(whole)).then(|| slices.into_iter().map(|each| each.1).collect())
    };
    pieces.into_iter().filter_map(group).collect()
}

/// The phis that an instruction collects.
fn into_tuple(function: &MachineFunction, definitions: &Definitions, inst: &Inst) -> Option<Group> {
    if !inst.is(Opcode::COLLECT) || function.bank_of(inst.reg(0)) != Some(VECTOR_BANK) {
        return None;
    }
    let phi = |operand: &Operand| {
        definitions
            .site(operand.reg()?)
            .filter(|&site| function[site].is(Opcode::PHI) && Some(function[site].reg(0)) == operand.reg())
    };
    let group: Group = inst.operands[1..].iter().map(phi).collect::<Option<_>>()?;
    (group.len() > 1 && group.iter().all(|site| site.block == group[0].block)).then_some(group)
}

fn join(function: &mut MachineFunction, groups: &[Group]) {
    let (mut renames, mut collects) = (Renames::default(), Vec::new());
    for group in groups {
        let phis: Vec<Inst> = group.iter().map(|&site| function[site].clone()).collect();
        let class = class(true, phis.iter().map(|phi| phi.reg(0).width()).sum());
        let (tuple, mut start) = (function.new_reg(class), 0);
        let mut joined = Inst::new(Opcode::PHI, &[Operand::def(tuple)]);
        for (edge, from) in (1..).zip(function[group[0].block].predecessors().to_vec()) {
            if phis.iter().all(|phi| phi.operands[edge] == Operand::Undef) {
                joined.operands.push(Operand::Undef);
                continue;
            }
            let mut collect = Inst::new(Opcode::COLLECT, &[Operand::def(function.new_reg(class))]);
            for phi in &phis {
                let count = if phi.operands[edge] == Operand::Undef { phi.reg(0).width() } else { 1 };
                collect.operands.extend(std::iter::repeat_n(phi.operands[edge], count.into()));
            }
            joined.operands.push(collect.reg(0).into());
            collects.push((from, collect));
        }
        for (&site, piece) in group.iter().zip(phis.iter().map(|phi| phi.reg(0))) {
            piece
                .as_virtual()
                .into_iter()
                .for_each(|old| renames.insert(old, tuple.slice(start, piece.width())));
            start += u16::from(piece.width());
            function[site] = Inst::new(Opcode::PHI, &[]);
        }
        function[group[0]] = joined;
    }
    let blocks: FxHashSet<Block> = groups.iter().map(|group| group[0].block).collect();
    for block in blocks {
        function[block].insts.retain(|inst| !inst.is(Opcode::PHI) || !inst.operands.is_empty());
    }
    for (block, collect) in collects {
        let end = function[block].body_end(function.isa);
        function[block].insts.insert(end, collect);
    }
    renames.apply(function);
}
