//! Saves a packet that only compares and jumps, by moving both into the packet that makes the compared value.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, Marks, Operand, PhysicalLiveness, Reg, Tour};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use super::relax::{extents, reaches};
use crate::instructions::families::{Compares, Relation};
use crate::instructions::{Hex, Kind, Modifiers, condition_of, kind_of};
use crate::packet::{Resources, new_value_of, packet_start};
use crate::registers::Units;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let liveness = PhysicalLiveness::new(function, context.analyses.order(function).blocks());
    let extents = extents(function);
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let end = extents[block.index()].1;
        let is_near = |jump: &Inst| {
            jump.target().is_some_and(|target| reaches(Hex::JumpNewEq, end, extents[target.index()].0))
        };
        let live = liveness.live_out(function, block);
        fuse(&mut function[block].insts, live, is_near);
    }
    Ok(())
}

pub fn would_fuse(insts: &[Inst], live: Units) -> bool {
    fusion(insts, live, |_| true).is_some()
}

fn fuse(insts: &mut Vec<Inst>, live: Units, is_near: impl Fn(&Inst) -> bool) {
    let Some((start, fused)) = fusion(insts, live, is_near) else { return };
    insts.splice(start..start + 2, [fused]);
    // It tolerates no second jump in its packet.
    insts[start + 1..].iter_mut().take(1).for_each(|next| next.marks.remove(Marks::BUNDLED));
}

/// Where the compare is, and what it and the jump after it become.
fn fusion(insts: &[Inst], live: Units, is_near: impl Fn(&Inst) -> bool) -> Option<(usize, Inst)> {
    let at = insts
        .iter()
        .rev()
        .take(2)
        .position(|inst| inst.is(Hex::IfJump))
        .map(|back| insts.len() - 1 - back)?;
    let start = Some(packet_start(insts, at)).filter(|&start| start > 0 && start + 1 == at)?;
    let (compare, jump, before) = (&insts[start], &insts[at], &insts[packet_start(insts, start - 1)..start]);
    let (condition, negated) = condition_of(jump)?;
    if compare.operands.first()?.as_def() != Some(condition) || live.contains(condition.start()) {
        return None;
    }
    let writes = |reg: Reg| before.iter().find(|inst| inst.defs().any(|def| def.overlaps(reg)));
    let is_new = |reg: Reg| {
        writes(reg).is_some_and(|inst| new_value_of(inst) == Some(reg) && kind_of(inst) != Some(Kind::Float))
    };
    let (hex, operands, opposite) = new_value_form(compare, is_new, |reg| writes(reg).is_none())?;
    let mut fused = jump.derive(hex, &operands);
    fused.operands.push(jump.operands[0]);
    fused.modifiers =
        jump.modifiers & Modifiers::LIKELY | if negated != opposite { Modifiers::NEGATED } else { 0 };
    let fits = |fused: &Inst| Resources::of(before.iter().chain([fused])).is_some();
    if !is_near(jump) {
        fused.modifiers |= Modifiers::FAR;
    }
    fits(&fused).then_some(())?;
    fused.marks = Marks::BUNDLED;
    Some((start, fused))
}

/// The row, its operands before the target, and whether it tests the opposite.
fn new_value_form(
    compare: &Inst,
    is_new: impl Fn(Reg) -> bool,
    is_old: impl Fn(Reg) -> bool,
) -> Option<(Hex, Vec<Operand>, bool)> {
    let hex = Hex::of(compare)?;
    let (left, right) = (compare.operands.get(1)?.reg()?, *compare.operands.get(2)?);
    if hex == Hex::TestBitImm && right == 0.into() && is_new(left) {
        return Some((Hex::JumpNewLowBit, operands![left].into(), false));
    }
    let (rows, is_negated) = Compares::of_words(hex)?;
    let (hex, operands) = match right {
        Operand::Imm(number @ 0..32) if is_new(left) => {
            (rows.jump.on_number(), operands![left, number].into())
        }
        Operand::Imm(-1) if is_new(left) => (rows.jump_at_minus_one?, operands![left].into()),
        Operand::Use(right, _) if is_new(left) && is_old(right) => {
            (rows.jump.on_register(), operands![left, right].into())
        }
        Operand::Use(right, _) if is_new(right) && is_old(left) && rows.relation == Relation::Equal => {
            (Hex::JumpNewEq, operands![right, left].into())
        }
        Operand::Use(right, _) if is_new(right) && is_old(left) => {
            (rows.jump_on_right?, operands![left, right].into())
        }
        _ => return None,
    };
    Some((hex, operands, is_negated))
}
