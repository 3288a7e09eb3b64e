//! Merges stores of constants to neighbouring bytes or half-words into one wider store, where it is aligned.

use xllc_backend::machine::partners::{Meeting, PartnerRules, is_gap, leave_gap};
use xllc_backend::machine::{Inst, MachineFunction, Memory, Tour};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Module, Result, mask, sign_extend};

use crate::instructions::Hex;
use crate::instructions::accesses::STORE_NUMBER;

const RULES: PartnerRules = PartnerRules::within(11);

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let is_narrow = |inst: &&Inst| inst.is(Hex::StoreBImm) || inst.is(Hex::StoreHImm);
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        if function[block].insts.iter().filter(is_narrow).count() >= 2 {
            widen_all(context.module, function, block, 1);
            widen_all(context.module, function, block, 2);
        }
    }
    Ok(())
}

fn widen_all(module: &Module, function: &mut MachineFunction, block: Block, bytes: u64) {
    for first in 0..function[block].insts.len() {
        let insts = &function[block].insts;
        if !insts[first].is(STORE_NUMBER.of(bytes)) || function.is_ordered(&insts[first]) {
            continue;
        }
        let mut search = RULES.search(module, function, insts, first);
        let widened = |second: usize| widen(function, [&insts[first], &insts[second]], bytes);
        let Some((second, (mut wide, memory))) = search.find(Meeting::AtPartner, widened) else { continue };
        drop(search);
        wide.memory = function.memory.push(memory).into();
        function[block].insts[second] = wide;
        leave_gap(&mut function[block].insts[first]);
    }
    function[block].insts.retain(|inst| !is_gap(inst));
}

/// The store that does the work of two, and what it touches.
fn widen(function: &MachineFunction, mut stores: [&Inst; 2], bytes: u64) -> Option<(Inst, Memory)> {
    stores.sort_by_key(|store| store.operands[1].imm());
    let [low, high] = stores;
    let (wider, base, offset) = (STORE_NUMBER.of(2 * bytes), low.operands[0], low.operands[1].imm()?);
    let memory = function.memory_of(high).and(function.memory_of(low))?;
    let is_next = high.operands[..2] == [base, (offset + bytes as i64).into()];
    if !is_next || memory.access.align() < 2 * bytes || !wider.fits(1, offset) {
        return None;
    }
    let bits = 8 * bytes as u32;
    let value = low.operands[2].imm()? as u64 & mask(bits) | (high.operands[2].imm()? as u64) << bits;
    let wide = low.derive(wider, &[base, offset.into(), sign_extend(value, 2 * bits).into()]);
    Some((wide, Memory { size: 2 * memory.size, tbaa: None, scopes: Default::default(), ..*memory }))
}
