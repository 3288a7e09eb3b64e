//! Sets `m0` and `cs0` once, where selection set them for each circular access, gather or scatter.
//!
//! Before this pass neither is live from one block to another, so a loop of one block may take them over.

use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Reg, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::Hex;
use crate::intrinsics::Intrinsics;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if context.shared.plan::<Intrinsics>().is_empty() {
        return Ok(());
    }
    let function = &mut context.machine;
    let is_setting = |block: &Block| function[*block].insts.iter().any(|inst| inst.is(Hex::WriteControl));
    let blocks: Vec<Block> = function.blocks_in_layout().filter(is_setting).collect();
    for &block in &blocks {
        drop_repeats(function, block);
    }
    for block in blocks {
        hoist(function, block);
    }
    Ok(())
}

fn may_clobber(function: &MachineFunction, inst: &Inst) -> bool {
    function.isa.has(inst, Traits::CALL) || inst.is(Opcode::INLINE_ASM)
}

fn drop_repeats(function: &mut MachineFunction, block: Block) {
    let mut insts = std::mem::take(&mut function[block].insts);
    let mut held: SmallVec<[(Reg, Reg); 2]> = SmallVec::new();
    insts.retain(|inst| {
        if may_clobber(function, inst) {
            held.clear();
        }
        if !inst.is(Hex::WriteControl) {
            return true;
        }
        let setting = (inst.reg(0), inst.reg(1));
        let is_new = !held.contains(&setting);
        held.retain(|each| each.0 != setting.0);
        held.push(setting);
        is_new
    });
    function[block].insts = insts;
}

/// Moves what a loop of one block sets just once, from a value that it does not make, in front of it.
fn hoist(function: &mut MachineFunction, block: Block) {
    let preheader = match *function[block].predecessors() {
        [entry, back] | [back, entry] if back == block => entry,
        _ => return,
    };
    let insts = &function[block].insts;
    if function[preheader].successors().len() > 1 || insts.iter().any(|inst| may_clobber(function, inst)) {
        return;
    }
    let makers = |reg: Reg| insts.iter().filter(|inst| inst.defs().any(|def| def.overlaps(reg))).count();
    let settings = insts.iter().filter(|inst| inst.is(Hex::WriteControl)).take(2);
    let hoisted: Vec<Inst> =
        settings.filter(|inst| makers(inst.reg(0)) == 1 && makers(inst.reg(1)) == 0).cloned().collect();
    function[block].insts.retain(|inst| !hoisted.contains(inst));
    let end = function[preheader].body_end(function.isa);
    function[preheader].insts.splice(end..end, hoisted);
}
