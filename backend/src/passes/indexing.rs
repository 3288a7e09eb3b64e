//! Merges an addition to a pointer into an access through it, which then updates its base.
//!
//! In machine SSA that pays only if the old pointer dies there. Later accesses through it can count from the new
//! one instead; any other later use rules the merge out.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::{Block, Result};

use crate::analysis::Loops;
use crate::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Tour, Virtual};
use crate::pipeline::FunctionContext;

/// How far an access may be from the addition, and the last use of the pointer from either.
const WINDOW: u32 = 96;

/// What is added to a pointer, by an addition or by an address.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    /// A number or a register.
    pub offset: Operand,
    /// The target's own, for how a register is shifted or negated.
    pub modifiers: u32,
}

impl Step {
    pub const fn of_bytes(bytes: i64) -> Self {
        Self { offset: Operand::Imm(bytes), modifiers: 0 }
    }
}

/// When an access adds the step to its base.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Update {
    Before,
    After,
}

/// A target's additions and accesses.
pub trait Indexed {
    /// Whether an addition outside all loops is worth merging.
    const MERGES_OUTSIDE_LOOPS: bool;

    /// The step, if an instruction does no more than give its operand 0 its operand 1 plus that.
    fn addition(inst: &Inst) -> Option<Step>;

    /// Of a load or a store that updates nothing: the index of its base, which its offset follows, and that offset.
    fn address(inst: &Inst) -> Option<(usize, Step)>;

    /// Whether an access may be made to count from an updated base, with this offset.
    fn can_rebase(access: &Inst, offset: i64) -> bool;

    fn can_update(access: &Inst, step: Step, when: Update) -> bool;

    /// The access through `old` that also gives `new` the sum.
    fn updating(access: &Inst, old: Reg, new: Reg, step: Step, when: Update) -> Inst;
}

/// Instructions are numbered through the blocks in reverse post-order.
#[derive(Clone, Copy)]
struct Life {
    home: Block,
    born: u32,
    first_use: u32,
    /// A phi's use counts as the last of all.
    last_use: u32,
    is_base: bool,
}

impl Life {
    fn use_at(&mut self, number: u32) {
        self.first_use = self.first_use.min(number);
        self.last_use = self.last_use.max(number);
    }
}

fn lives<T: Indexed>(function: &MachineFunction, loops: &Loops) -> Vec<Life> {
    let unused = Life { home: function.entry(), born: 0, first_use: u32::MAX, last_use: 0, is_base: false };
    let mut lives = vec![unused; function.registers.len()];
    let mut now = 0;
    let mut tour = Tour::new(loops.order().blocks());
    while let Some(block) = tour.next(function) {
        for inst in &function[block].insts {
            for value in inst.virtual_defs() {
                let life = &mut lives[value.index()];
                (life.home, life.born) = (block, now);
            }
            let at = if inst.is(Opcode::PHI) { u32::MAX } else { now };
            inst.virtual_uses().for_each(|value| lives[value.index()].use_at(at));
            if inst.memory.is_some()
                && let Some(base) =
                    T::address(inst).and_then(|(index, _)| inst.operands[index].reg()?.as_virtual())
            {
                lives[base.index()].is_base = true;
            }
            now += 1;
        }
    }
    lives
}

pub fn run<T: Indexed>(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let loops = context.analyses.loops(function);
    if loops.is_empty() && !T::MERGES_OUTSIDE_LOOPS {
        return Ok(());
    }
    let mut lives = lives::<T>(function, &loops);
    let mut end = 0;
    let mut tour = Tour::new(loops.order().blocks());
    while let Some(block) = tour.next(function) {
        let start = end;
        end += function[block].insts.len() as u32;
        if loops.of(block).is_none() && !T::MERGES_OUTSIDE_LOOPS {
            continue;
        }
        for index in 0..end - start {
            let inst = &function[block].insts[index as usize];
            let Some(step) = T::addition(inst) else { continue };
            let whole = |index: usize| {
                inst.operands[index]
                    .reg()?
                    .as_virtual()
                    .filter(|&each| function.whole(each) == inst.reg(index))
            };
            let (Some(new), Some(old)) = (whole(0), whole(1)) else { continue };
            let life = lives[old.index()];
            // A pointer from outside the loop lives on for the next trip.
            let dies_here = life.last_use < end && loops.of(life.home) == loops.of(block);
            let addition = Addition { block, start, index, old, new, step };
            if dies_here
                && (life.is_base || lives[new.index()].is_base)
                && let Some(plan) = addition.plan::<T>(function, &lives)
            {
                addition.merge::<T>(function, &mut lives, plan);
            }
        }
    }
    Ok(())
}

/// `new = old + step`, as instruction `index` of a block whose first has the number `start`.
struct Addition {
    block: Block,
    start: u32,
    index: u32,
    old: Virtual,
    new: Virtual,
    step: Step,
}

struct Plan {
    /// The access that takes the step.
    index: u32,
    when: Update,
    /// The accesses after it that must count from the new pointer, with their new offsets.
    rebased: SmallVec<[(u32, i64); 4]>,
}

/// The offset of an access that names `base` as its base and nowhere else.
fn offset_from<T: Indexed>(inst: &Inst, base: Reg) -> Option<Step> {
    let (index, offset) = T::address(inst)?;
    (inst.operands[index] == base.into() && inst.uses().filter(|&each| each == base).count() == 1)
        .then_some(offset)
}

impl Addition {
    fn plan<T: Indexed>(&self, function: &MachineFunction, lives: &[Life]) -> Option<Plan> {
        let insts = &function[self.block].insts;
        let local = |number: u32| number.saturating_sub(self.start);
        let first_new_use = local(lives[self.new.index()].first_use);
        let last_old_use = local(lives[self.old.index()].last_use);
        if last_old_use > self.index + WINDOW {
            return None;
        }
        let step_register = self.step.offset.reg().and_then(Reg::as_virtual);
        let can_step_at = |at: u32| {
            at < first_new_use && step_register.is_none_or(|step| lives[step.index()].born < self.start + at)
        };
        let earliest = local(lives[self.old.index()].first_use).max(self.index.saturating_sub(WINDOW));
        let mut rebased = SmallVec::new();
        for index in (earliest..=last_old_use).rev().filter(|&index| index != self.index) {
            let inst = &insts[index as usize];
            if inst.virtual_uses().all(|used| used != self.old) || inst.is(Opcode::PHI) {
                continue;
            }
            let Some(own) = offset_from::<T>(inst, function.whole(self.old)) else { break };
            let when = if own == Step::of_bytes(0) {
                Some(Update::After)
            } else {
                (own == self.step).then_some(Update::Before)
            };
            if let Some(when) =
                when.filter(|&when| can_step_at(index) && T::can_update(inst, self.step, when))
            {
                return Some(Plan { index, when, rebased });
            }
            match own.offset.imm().zip(self.step.offset.imm()).map(|(own, step)| own - step) {
                Some(offset) if T::can_rebase(inst, offset) => rebased.push((index, offset)),
                _ => break,
            }
        }
        // Or the first use of the sum is an access, and the old pointer is dead by then.
        let access = insts.get(first_new_use as usize)?;
        let fits = last_old_use == self.index
            && first_new_use <= self.index + WINDOW
            && offset_from::<T>(access, function.whole(self.new)) == Some(Step::of_bytes(0))
            && T::can_update(access, self.step, Update::Before);
        fits.then(|| Plan { index: first_new_use, when: Update::Before, rebased: SmallVec::new() })
    }

    fn merge<T: Indexed>(&self, function: &mut MachineFunction, lives: &mut [Life], plan: Plan) {
        let (old, new) = (function.whole(self.old), function.whole(self.new));
        // The addition leaves a stand-in, so that the numbers hold.
        let unused = function.new_reg(function.class_of(new));
        let insts = &mut function[self.block].insts;
        insts[self.index as usize] = Inst::new(Opcode::UNDEF, &[Operand::def(unused)]);
        let access = &mut insts[plan.index as usize];
        *access = T::updating(access, old, new, self.step, plan.when);
        let born = self.start + plan.index;
        lives[self.new.index()].born = born;
        for (index, offset) in plan.rebased {
            let access = &mut insts[index as usize];
            let (base, _) = T::address(access).expect("an access");
            access.operands[base..base + 2].copy_from_slice(&[new.into(), offset.into()]);
            lives[self.new.index()].use_at(self.start + index);
        }
        for moved in [Some(self.old), self.step.offset.reg().and_then(Reg::as_virtual)].into_iter().flatten()
        {
            lives[moved.index()].use_at(born);
        }
    }
}
