//! What makes RDNA issue faster, and changes no result: `v_dual` pairs, and clauses of accesses.

use xllc_backend::machine::{Inst, Operand, Reg, Tour, refill};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::{Field, Format, I, RowFlags, dual, is_literal, modifier, row_of};
use crate::plan::Plan;
use crate::processors::STORE_CLAUSES;
use crate::registers::{EXEC, V0, is_vgpr};
use crate::subtarget::Subtarget;

/// How far ahead a partner is looked for.
const PAIR_WINDOW: usize = 8;
const LONGEST_CLAUSE: usize = 32;

/// Rewrites each block of a processor that has the instruction `needed`.
pub fn rewrite_blocks(
    context: &mut FunctionContext,
    needed: I,
    mut rewrite: impl FnMut(&Subtarget, &mut Vec<Inst>, &mut Vec<Inst>),
) -> Result<()> {
    let (chip, function) = (&context.shared.plan::<Plan>().chip, &mut context.machine);
    let (mut tour, mut out) = (Tour::of_layout(function), Vec::new());
    while let Some(block) = tour.next(function).filter(|_| needed.is_on(chip)) {
        let mut insts = std::mem::take(&mut function[block].insts);
        rewrite(chip, &mut insts, &mut out);
        insts.clear();
        function[block].insts = refill(insts, &mut out);
    }
    Ok(())
}

/// `si-pair-duals`
pub fn pair_duals(context: &mut FunctionContext) -> Result<()> {
    rewrite_blocks(context, I::v_dual, |chip, insts, out| {
        // The next instruction is the last, so that taking out a partner moves little.
        insts.reverse();
        while let Some(inst) = insts.pop() {
            let found = half_code(chip, &inst).and_then(|code| find_partner(chip, (&inst, code), insts));
            out.push(found.map_or(inst, |(index, pair)| {
                insts.remove(index);
                pair
            }));
        }
    })
}

fn half_code(chip: &Subtarget, inst: &Inst) -> Option<u32> {
    let row = row_of(inst)
        .filter(|row| row.format == Format::Vop && inst.modifiers == 0 && row.id != I::v_fmamk_f32)?;
    let is_plain = |operand: &Operand| operand.reg().is_some() || operand.imm().is_some();
    dual::code_of(row.id).filter(|_| row.is_short(chip, inst) && inst.operands.iter().all(is_plain))
}

fn writes_any(inst: &Inst, mut regs: impl Iterator<Item = Reg>) -> bool {
    regs.any(|reg| inst.defs().any(|written| written.overlaps(reg)))
}

fn find_partner(chip: &Subtarget, first: (&Inst, u32), later: &[Inst]) -> Option<(usize, Inst)> {
    for (index, other) in later.iter().enumerate().rev().take(PAIR_WINDOW) {
        let row = row_of(other).filter(|row| row.is_valu() || row.is_salu())?;
        if row.has(RowFlags::EFFECT | RowFlags::CALL | RowFlags::RETURN | RowFlags::MATRIX)
            || writes_any(other, [EXEC].into_iter())
        {
            return None;
        }
        let Some(code) =
            half_code(chip, other).filter(|_| (first.0.reg(0).start() ^ other.reg(0).start()) & 1 == 1)
        else {
            continue;
        };
        let may_pass = |passed: &Inst| {
            !writes_any(passed, other.uses().chain(other.defs())) && !writes_any(other, passed.uses())
        };
        if !writes_any(first.0, other.uses())
            && later[index + 1..].iter().all(may_pass)
            && let Some(pair) = pair(chip, first, (other, code))
        {
            return Some((index, pair));
        }
    }
    None
}

fn pair(chip: &Subtarget, first: (&Inst, u32), (other, code): (&Inst, u32)) -> Option<Inst> {
    let mut scalars = smallvec::SmallVec::<[Operand; 4]>::new();
    for &source in [first.0, other].iter().flat_map(|inst| &inst.operands[1..]) {
        let is_scalar =
            source.reg().is_some_and(|reg| reg.start() < V0) || is_literal(chip, source, Field::B32);
        scalars.extend((is_scalar && !scalars.contains(&source)).then_some(source));
    }
    if scalars.len() > 2
        || scalars.iter().filter(|each| each.imm().is_some()).count() > 1
        || !dual::may_come_first(first.1.min(code))
    {
        return None;
    }
    // Sources in the same place must lie in different banks.
    let bank = |inst: &Inst, at: usize| {
        inst.operands
            .get(at)
            .filter(|&&source| is_vgpr(source))
            .and_then(|source| source.reg())
            .map(|reg| reg.start() % 4)
    };
    let clashes =
        |other: &Inst| (1..3).any(|at| bank(first.0, at).is_some() && bank(first.0, at) == bank(other, at));
    let mut other = other.clone();
    if clashes(&other) && row_of(&other)?.has(RowFlags::COMMUTES) && is_vgpr(other.operands[1]) {
        other.operands.swap(1, 2);
    }
    let halves =
        if dual::may_come_first(first.1) { [first, (&other, code)] } else { [(&other, code), first] };
    (!clashes(&other)).then(|| dual::pair(halves))
}

/// What the accesses of one clause have in common: their unit, whether they are flat, and whether they store.
fn clause_kind(chip: &Subtarget, inst: &Inst) -> Option<(Format, u32, bool)> {
    let row = row_of(inst).filter(|row| matches!(row.format, Format::Memory | Format::Smem))?;
    let (loads, stores) = (row.has(RowFlags::LOAD), row.has(RowFlags::STORE));
    let may_join = if stores { !loads && chip.has(STORE_CLAUSES) } else { loads };
    may_join.then_some((row.format, inst.modifiers & modifier::FLAT, stores))
}

/// `si-form-clauses`: no other wave's access comes between those of a clause.
pub fn form_clauses(context: &mut FunctionContext) -> Result<()> {
    rewrite_blocks(context, I::s_clause, |chip, insts, out| {
        let kind = |inst: &Inst| clause_kind(chip, inst);
        let runs = insts.chunk_by(|one, next| kind(one).is_some() && kind(one) == kind(next));
        let lengths: Vec<usize> =
            runs.flat_map(|run| run.chunks(LONGEST_CLAUSE)).map(<[Inst]>::len).collect();
        let mut insts = insts.drain(..);
        for length in lengths {
            out.extend((length > 1).then(|| Inst::new(I::s_clause, &[(length as i64 - 1).into()])));
            out.extend(insts.by_ref().take(length));
        }
    })
}
