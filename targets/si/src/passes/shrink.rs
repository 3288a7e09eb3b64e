//! `si-peephole`: drops instructions that change nothing, and gives the others their shortest encodings.

use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Tour};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result, mask};

use crate::instructions::{
    Field, Format, I, RowFlags, condition, condition_of, is_literal, modifier, row_of,
};
use crate::plan::Plan;
use crate::registers::{EXEC, V0, is_vgpr};
use crate::subtarget::Subtarget;

/// A region of at most this many plain instructions costs no more to run without lanes than to branch around.
const SHORT_REGION: usize = 4;
const MOST_KNOWN: usize = 24;

/// `si-merge-joins`: lanes need no restoring just before more of them are restored, or before the wave ends.
pub fn merge_joins(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let mut is_subsumed = false;
    let mut tour = Tour::of_layout(function).backward();
    while let Some(block) = tour.next(function) {
        let insts = &mut function[block].insts;
        // Those that stay gather at the end, from `kept` on.
        let mut kept = insts.len();
        for index in (0..insts.len()).rev() {
            let inst = &insts[index];
            if inst.is(I::end_lanes) && is_subsumed {
                continue;
            }
            if !inst.is(Opcode::UNDEF) {
                is_subsumed =
                    inst.is(I::s_endpgm) || inst.is(I::end_lanes) && inst.modifiers & modifier::HAS_ELSE == 0;
            }
            kept -= 1;
            if kept != index {
                insts.swap(index, kept);
            }
        }
        insts.drain(..kept);
    }
    Ok(())
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (chip, function) = (&context.shared.plan::<Plan>().chip, &mut context.machine);
    // Registers that hold a constant, or the same as another.
    let mut known: SmallVec<[(Reg, Operand); MOST_KNOWN]> = SmallVec::new();
    let (mut tour, mut previous) = (Tour::of_layout(function), None);
    while let Some(block) = tour.next(function) {
        if previous.replace(block).is_none_or(|previous| function[block].predecessors() != [previous]) {
            known.clear();
        }
        let mut tested: Option<Inst> = None;
        function[block].insts.retain_mut(|inst| {
            if is_repeated(inst, &mut known, &mut tested) {
                return false;
            }
            shorten(chip, inst);
            true
        });
        if I::v_mov_b64.is_on(chip) {
            function[block].insts.dedup_by(|second, first| join_zeros(first, second));
        }
    }
    let mut tour = Tour::of_layout(function);
    while let (Some(branch), Some(region), Some(join)) = (tour.next(function), tour.ahead(0), tour.ahead(1)) {
        drop_skip(function, branch, region, join);
    }
    Ok(())
}

/// Whether an instruction moves what is there already, or sets SCC as it is.
fn is_repeated(
    inst: &Inst,
    known: &mut SmallVec<[(Reg, Operand); MOST_KNOWN]>,
    tested: &mut Option<Inst>,
) -> bool {
    let Some(row) = row_of(inst).filter(|row| !row.has(RowFlags::CALL)) else {
        known.clear();
        *tested = None;
        return false;
    };
    let is_move = matches!(row.id, I::s_mov_b32 | I::s_mov_b64 | I::v_mov_b32) && inst.modifiers == 0;
    let moved = match inst.operands[..] {
        [_, source, ..] if is_move => Some(source),
        [_, Operand::Imm(length), Operand::Imm(start)] if row.id == I::s_bfm_b64 => {
            Some(((mask(length as u32) << start) as i64).into())
        }
        _ => None,
    };
    if moved.is_some_and(|source| known.contains(&(inst.reg(0), source)))
        || row.id == I::s_cmp && tested.as_ref() == Some(inst)
    {
        return true;
    }
    if row.is_salu() && !row.has(RowFlags::KEEPS_SCC) {
        *tested = (row.id == I::s_cmp).then(|| inst.clone());
    }
    let changes_lanes = row.has(RowFlags::EFFECT) && row.format == Format::Sop1;
    for written in inst.defs().chain(changes_lanes.then_some(EXEC)) {
        let is_spoiled = |reg: Reg| reg.overlaps(written) || written.overlaps(EXEC) && reg.start() >= V0;
        known.retain(|&mut (reg, source)| !is_spoiled(reg) && !source.reg().is_some_and(is_spoiled));
        tested.take_if(|test| test.uses().any(is_spoiled));
    }
    if let Some(source) = moved.filter(|_| !inst.reg(0).overlaps(EXEC)) {
        if known.len() == MOST_KNOWN {
            known.remove(0);
        }
        known.push((inst.reg(0), source));
    }
    false
}

/// Makes the first of two moves of zero do the second's work too, if it can.
fn join_zeros(first: &mut Inst, second: &Inst) -> bool {
    let cleared = |inst: &Inst| {
        (inst.is(I::v_mov_b32) && inst.modifiers == 0 && inst.operands[1] == Operand::Imm(0))
            .then(|| inst.reg(0))
    };
    let pair = cleared(first)
        .zip(cleared(second))
        .and_then(|(low, high)| low.joined(high))
        .filter(|pair| pair.start().is_multiple_of(2));
    pair.inspect(|&pair| *first = first.derive(I::v_mov_b64, &[Operand::def(pair), 0.into()])).is_some()
}

fn shorten(chip: &Subtarget, inst: &mut Inst) {
    let Some(row) = row_of(inst) else { return };
    let literal =
        |index: usize| inst.operands[index].imm().filter(|&bits| is_literal(chip, bits.into(), Field::B32));
    let is_short = |bits: &i64| i16::try_from(*bits).is_ok();
    let (id, index, bits) = match row.id {
        I::v_fma_f32 | I::v_fma_f64 | I::v_fma_f16 | I::v_dot2_f32_f16 => {
            return accumulate(chip, inst, row.id);
        }
        I::s_mov_b32 | I::v_mov_b32 if let Some(bits) = literal(1) => {
            let (reversed, is_scalar) = (i64::from((bits as i32).reverse_bits()), row.id == I::s_mov_b32);
            match () {
                () if is_scalar && is_short(&bits) => (I::s_movk_i32, 1, bits),
                () if (-16..=64).contains(&reversed) => {
                    (if is_scalar { I::s_brev_b32 } else { I::v_bfrev_b32 }, 1, reversed)
                }
                () if !is_scalar && (-16..=64).contains(&!bits) => (I::v_not_b32, 1, !bits),
                () if is_scalar && let Some(field) = as_field(bits as u32) => {
                    inst.operands.push(field[1].into());
                    (I::s_bfm_b32, 1, field[0])
                }
                () => return,
            }
        }
        I::s_add_i32 | I::s_mul_i32
            if let Some(bits) = literal(2).filter(is_short)
                && inst.operands[1].reg() == Some(inst.reg(0)) =>
        {
            inst.operands.swap(1, 2);
            (if row.id == I::s_add_i32 { I::s_addk_i32 } else { I::s_mulk_i32 }, 1, bits)
        }
        I::s_cmp
            if let Some(bits) = literal(1)
                && I::s_cmpk.is_on(chip)
                && inst.operands[0].reg().is_some() =>
        {
            let test = condition_of(inst);
            let fits = if test < condition::UNSIGNED { is_short(&bits) } else { u16::try_from(bits).is_ok() };
            if !fits || test >= condition::BIT_CLEAR {
                return;
            }
            (I::s_cmpk, 1, bits)
        }
        _ => return,
    };
    (inst.opcode, inst.operands[index]) = (id.into(), bits.into());
}

/// The length and the start of a word's ones, if they lie together.
fn as_field(word: u32) -> Option<[i64; 2]> {
    let (length, start) = (word.count_ones(), word.trailing_zeros());
    (length + start + word.leading_zeros() == 32).then_some([length.into(), start.into()])
}

/// A product that is added to its own result has a short form.
fn accumulate(chip: &Subtarget, inst: &mut Inst, id: I) {
    let short = match id {
        I::v_fma_f32 => I::v_fmac_f32,
        I::v_fma_f64 => I::v_fmac_f64,
        I::v_fma_f16 => I::v_fmac_f16,
        _ => I::v_dot2c_f32_f16,
    };
    let is_own_sum = inst.operands[3].reg() == Some(inst.reg(0));
    if inst.modifiers == 0
        && is_own_sum
        && short.is_on(chip)
        && inst.operands[1..3].iter().any(|&each| is_vgpr(each))
    {
        inst.opcode = short.into();
        if !is_vgpr(inst.operands[2]) {
            inst.operands.swap(1, 2);
        }
    }
}

fn drop_skip(function: &mut MachineFunction, branch: Block, region: Block, join: Block) {
    let is_harmless = |inst: &Inst| {
        row_of(inst).is_some_and(|row| {
            (row.is_salu() || row.is_valu())
                && !row.has(
                    RowFlags::MATRIX
                        | RowFlags::EFFECT
                        | RowFlags::CONVERGENT
                        | RowFlags::CALL
                        | RowFlags::RETURN,
                )
                && inst.defs().all(|reg| !reg.overlaps(EXEC))
        })
    };
    let insts = &function[region].insts;
    if insts.len() <= SHORT_REGION && insts.iter().all(is_harmless) && function[branch].skips_to == Some(join)
    {
        function[branch].insts.pop_if(|last| last.is(I::s_cbranch_execz) && last.target() == Some(join));
    }
}
