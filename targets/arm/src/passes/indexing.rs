//! Merges an addition to a pointer into an access through it, which then updates its base.
//!
//! In machine SSA that pays only if the old pointer dies there. Later accesses through it can count from the new
//! one instead; any other later use rules the merge out.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Tour, Virtual};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::{Arm, ArmInst, Indexing, Reach, Shift};
use crate::registers::WORD;

/// How far an access may be from the addition, and the last use of the pointer from either.
const WINDOW: u32 = 96;

/// Instructions are numbered through the blocks in reverse post-order.
#[derive(Clone, Copy)]
struct Life {
    home: Block,
    born: u32,
    first_use: u32,
    /// A phi's use counts as the last of all.
    last_use: u32,
}

/// What an addition adds, as an address would hold it.
#[derive(Clone, Copy, PartialEq)]
struct Step {
    offset: Operand,
    shift: Shift,
    subtracts: bool,
}

impl Step {
    const ZERO: Self = Self { offset: Operand::Imm(0), shift: Shift::NONE, subtracts: false };

    fn of_access(access: &Inst) -> Self {
        Self { offset: access.operands[2], shift: access.shift(), subtracts: access.subtracts() }
    }

    fn of_addition(inst: &Inst) -> Option<Self> {
        let subtracts = inst.is(Arm::Sub);
        if !(subtracts || inst.is(Arm::Add)) || inst.operands.len() != 3 {
            return None;
        }
        Some(match inst.operands[2] {
            Operand::Imm(bytes) => {
                Self { offset: (if subtracts { -bytes } else { bytes }).into(), ..Self::ZERO }
            }
            offset => Self { offset, shift: inst.shift(), subtracts },
        })
    }

    fn suits(self, access: Arm, indexing: Indexing) -> bool {
        match (access.reach(), self.offset) {
            // As `vldmia` or `vstmia` of one register.
            (Reach::Float, offset) => {
                indexing == Indexing::After
                    && offset == Operand::Imm(if matches!(access, Arm::VldrS | Arm::VstrS) { 4 } else { 8 })
            }
            (reach, Operand::Imm(bytes)) => reach.holds(bytes),
            (reach, _) => reach == Reach::Word || self.shift == Shift::NONE,
        }
    }
}

/// The row of a plain access that names `base` as its base and nowhere else.
fn access_through(inst: &Inst, base: Reg) -> Option<Arm> {
    let arm = Arm::of(inst)
        .filter(|&arm| arm != Arm::Pld && arm.row().reach().is_some() && inst.operands.len() == 3)?;
    let names = |index: usize| inst.operands[index].reg() == Some(base);
    (names(1) && !names(0) && !names(2)).then_some(arm)
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let loops = context.analyses.loops(function);
    let mut lives = vec![
        Life { home: function.entry(), born: 0, first_use: u32::MAX, last_use: 0 };
        function.registers.len()
    ];
    let (mut is_base, mut now) = (vec![false; lives.len()], 0);
    let mut tour = Tour::new(loops.order().blocks());
    while let Some(block) = tour.next(function) {
        let phis = function[block].phi_count();
        for (index, inst) in function[block].insts.iter().enumerate() {
            inst.virtual_defs()
                .for_each(|value| (lives[value.index()].home, lives[value.index()].born) = (block, now));
            for life in inst.virtual_uses().map(|value| value.index()) {
                let (life, at) = (&mut lives[life], if index < phis { u32::MAX } else { now });
                (life.first_use, life.last_use) = (life.first_use.min(at), life.last_use.max(at));
            }
            if inst.memory.is_some()
                && let Some(base) = inst.operands.get(1).and_then(|each| each.reg()?.as_virtual())
            {
                is_base[base.index()] = true;
            }
            now += 1;
        }
    }

    let mut start = 0;
    let mut tour = Tour::new(loops.order().blocks());
    while let Some(block) = tour.next(function) {
        let length = function[block].insts.len() as u32;
        for index in 0..length {
            let inst = &function[block].insts[index as usize];
            let Some(step) = Step::of_addition(inst) else { continue };
            let (Some(new), Some(old)) = (inst.reg(0).as_virtual(), inst.reg(1).as_virtual()) else {
                continue;
            };
            let life = lives[old.index()];
            // A pointer from outside the loop lives on for the next trip.
            let dies_here = life.last_use < start + length && loops.of(life.home) == loops.of(block);
            if dies_here
                && inst.reg(1) == function.whole(old)
                && (is_base[old.index()] || is_base[new.index()])
            {
                Addition { block, start, index, old, new, step }.merge(function, &mut lives);
            }
        }
        start += length;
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

impl Addition {
    fn merge(&self, function: &mut MachineFunction, lives: &mut [Life]) -> Option<()> {
        let (old, new, insts) =
            (function.whole(self.old), function.whole(self.new), &function[self.block].insts);
        let local = |number: u32| number.saturating_sub(self.start);
        let (first_new_use, last_old_use) =
            (local(lives[self.new.index()].first_use), local(lives[self.old.index()].last_use));
        if last_old_use > self.index + WINDOW {
            return None;
        }
        let step_is_known = |at: u32| {
            self.step
                .offset
                .reg()
                .and_then(Reg::as_virtual)
                .is_none_or(|step| lives[step.index()].born < self.start + at)
        };
        let earliest = local(lives[self.old.index()].first_use).max(self.index.saturating_sub(WINDOW));
        // The accesses, after the one that is chosen, that must count from the new pointer.
        let mut rebased = SmallVec::<[(u32, i64); 4]>::new();
        let mut chosen = None;
        for at in (earliest..=last_old_use).rev().filter(|&at| at != self.index) {
            let inst = &insts[at as usize];
            if inst.virtual_uses().all(|used| used != self.old) || inst.is(Opcode::PHI) {
                continue;
            }
            let Some(arm) = access_through(inst, old) else { break };
            let own = Step::of_access(inst);
            let indexing = [(Step::ZERO, Indexing::After), (self.step, Indexing::Before)]
                .into_iter()
                .find(|way| way.0 == own)
                .map(|way| way.1);
            if let Some(indexing) = indexing
                .filter(|&indexing| at < first_new_use && self.step.suits(arm, indexing) && step_is_known(at))
            {
                chosen = Some((at, indexing));
                break;
            }
            match own.offset.imm().zip(self.step.offset.imm()).map(|(own, step)| own - step) {
                Some(offset) if arm.reach().holds(offset) => rebased.push((at, offset)),
                _ => break,
            }
        }
        // Or the first use of the sum is an access, and the old pointer is dead by then.
        if chosen.is_none() && last_old_use == self.index {
            let inst = insts.get(first_new_use as usize).filter(|_| first_new_use <= self.index + WINDOW)?;
            let arm = access_through(inst, new).filter(|_| Step::of_access(inst) == Step::ZERO)?;
            chosen = self.step.suits(arm, Indexing::Before).then_some((first_new_use, Indexing::Before));
            rebased.clear();
        }
        let (at, indexing) = chosen?;

        // The addition now makes a value that nothing uses.
        let unused = function.new_reg(WORD);
        let insts = &mut function[self.block].insts;
        insts[self.index as usize] = Inst::new(Opcode::UNDEF, &[Operand::def(unused)]);
        let access = &mut insts[at as usize];
        let merged = access.derive(access.opcode, &[access.operands[0], old.into(), self.step.offset]);
        *access = merged.shifted(self.step.shift).subtracting(self.step.subtracts).updating(indexing, 1, new);
        let born = self.start + at;
        let life = &mut lives[self.new.index()];
        life.born = born;
        for (at, offset) in rebased {
            insts[at as usize].operands[1..3].copy_from_slice(&[new.into(), offset.into()]);
            (life.first_use, life.last_use) =
                (life.first_use.min(self.start + at), life.last_use.max(self.start + at));
        }
        for moved in [Some(self.old), self.step.offset.reg().and_then(Reg::as_virtual)].into_iter().flatten()
        {
            let life = &mut lives[moved.index()];
            (life.first_use, life.last_use) = (life.first_use.min(born), life.last_use.max(born));
        }
        Some(())
    }
}
