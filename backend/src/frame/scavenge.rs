//! Finds dead registers for the few instructions that need a scratch one after allocation, so that none is reserved.

use std::marker::PhantomData;

use smallvec::SmallVec;

use crate::machine::{Inst, PhysicalLiveness, Reg, RegSet};
use crate::passes::shrink_wrap::FrameRegion;
use crate::pipeline::FunctionContext;

pub trait Scavenger: Sized {
    /// The general registers that a function may overwrite without saving them.
    const VOLATILE: RegSet;
    /// How far [`Self::push`] moves the stack pointer.
    const PUSH_BYTES: i64;

    fn needs_scratch(inst: &Inst) -> bool;

    /// Appends the code that replaces `inst`.
    fn rewrite(inst: Inst, code: &mut ScratchCode<Self>);

    fn push(reg: Reg, out: &mut Vec<Inst>);

    fn pop(reg: Reg, out: &mut Vec<Inst>);
}

/// The code for one instruction, and the registers that it may take.
pub struct ScratchCode<T> {
    pub insts: Vec<Inst>,
    dead: RegSet,
    /// Neither dead nor operands.
    bystanders: RegSet,
    borrowed: SmallVec<[Reg; 2]>,
    target: PhantomData<T>,
}

impl<T: Scavenger> ScratchCode<T> {
    /// The code that replaces `inst`, before which the `dead` registers hold nothing.
    fn for_inst(inst: Inst, dead: RegSet) -> Vec<Inst> {
        let mut code = Self {
            insts: Vec::new(),
            dead,
            bystanders: T::VOLATILE - dead,
            borrowed: SmallVec::new(),
            target: PhantomData,
        };
        for reg in inst.operands.iter().filter_map(|operand| operand.reg()) {
            code.bystanders.remove(reg.units());
        }
        let location = inst.location;
        T::rewrite(inst, &mut code);
        code.borrowed.iter().rev().for_each(|&reg| T::pop(reg, &mut code.insts));
        code.insts.iter_mut().for_each(|each| each.location = location);
        code.insts
    }

    /// The highest, which the allocator is the least likely to use nearby.
    pub fn take_dead(&mut self) -> Option<Reg> {
        take_last(&mut self.dead)
    }

    /// A dead register, or else one that is pushed now and popped after the code.
    pub fn take(&mut self) -> Reg {
        self.take_dead().unwrap_or_else(|| {
            let reg = take_last(&mut self.bystanders).expect("a register that is no operand");
            T::push(reg, &mut self.insts);
            self.borrowed.push(reg);
            reg
        })
    }

    /// What an offset from the stack pointer must now grow by.
    pub fn pushed_bytes(&self) -> i64 {
        T::PUSH_BYTES * self.borrowed.len() as i64
    }
}

fn take_last(units: &mut RegSet) -> Option<Reg> {
    let reg = Reg::physical(units.last()?, 1);
    units.remove(reg.units());
    Some(reg)
}

/// `saved` are the general registers that the prologue saves, which serve too within `region`.
pub fn run<T: Scavenger>(context: &mut FunctionContext, region: &FrameRegion, saved: RegSet) {
    let function = &mut context.machine;
    if !function.instructions().any(T::needs_scratch) {
        return;
    }
    let order = context.analyses.order(function);
    let liveness = PhysicalLiveness::new(function, order.blocks());
    for &block in order.blocks() {
        if !function[block].insts.iter().any(T::needs_scratch) {
            continue;
        }
        let usable = if region.contains(block) { T::VOLATILE | saved } else { T::VOLATILE };
        let usable = usable & function.allocatable;
        let mut live: RegSet = liveness.live_out(function, block);
        let mut reversed = Vec::new();
        for inst in std::mem::take(&mut function[block].insts).into_iter().rev() {
            // What a load overwrites is dead before it, and so serves as its own scratch.
            PhysicalLiveness::step_back(function.isa, &inst, &mut live);
            if T::needs_scratch(&inst) {
                reversed.extend(ScratchCode::<T>::for_inst(inst, usable - live).into_iter().rev());
            } else {
                reversed.push(inst);
            }
        }
        reversed.reverse();
        function[block].insts = reversed;
    }
}
