//! Finds dead registers for the few instructions that need a scratch one after allocation, so that none is reserved.

use xllc_ir::Block;

use crate::machine::{Inst, PhysicalLiveness, RegSet};
use crate::pipeline::FunctionContext;

pub trait Scavenger {
    fn needs_scratch(&self, inst: &Inst) -> bool;

    /// The registers that a block may overwrite if they are dead: the caller's own are only those that are saved.
    fn usable(&self, block: Block) -> RegSet;

    /// The code that replaces `inst`. If too few registers are `dead`, it must put some aside for the moment.
    fn rewrite(&self, inst: Inst, dead: RegSet) -> Vec<Inst>;
}

pub fn run(context: &mut FunctionContext, target: &impl Scavenger) {
    let function = &mut context.machine;
    let order = context.analyses.order(function);
    let liveness = PhysicalLiveness::new(function, &order);
    for &block in order.blocks() {
        if !function[block].insts.iter().any(|inst| target.needs_scratch(inst)) {
            continue;
        }
        let usable = target.usable(block) & function.allocatable;
        let mut live: RegSet = liveness.live_out(function, block);
        let mut reversed = Vec::new();
        for inst in std::mem::take(&mut function[block].insts).into_iter().rev() {
            // What a load overwrites is dead before it, and so serves as its own scratch.
            PhysicalLiveness::step_back(function.isa, &inst, &mut live);
            if target.needs_scratch(&inst) {
                reversed.extend(target.rewrite(inst, usable - live).into_iter().rev());
            } else {
                reversed.push(inst);
            }
        }
        reversed.reverse();
        function[block].insts = reversed;
    }
}
