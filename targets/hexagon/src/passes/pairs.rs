//! Spares the moves into and out of pairs, of words and of vectors.
//!
//! A pair that is only read by halves is split at once, so that each half can be overwritten, or given up, alone. And the
//! later readers of a value that has joined a pair find it there, so that it can be made in place.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Inst, MachineFunction, Opcode, Operand, Reg, Traits, insert_all};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::registers::{VECTOR, VECTORS, WORD};

/// A pair's other half stays in its register meanwhile, for at most so many instructions.
const REACH: usize = 48;

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    is_read_whole: bool,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let mut uses = vec![Uses::default(); function.registers.len()];
    let (mut has_halves, mut collecting) = (false, Vec::new());
    for block in function.blocks_in_layout() {
        for inst in &function[block].insts {
            collecting
                .extend((inst.is(Opcode::COLLECT) && collecting.last() != Some(&block)).then_some(block));
            for (reg, value) in inst.uses().filter_map(|reg| Some((reg, reg.as_virtual()?))) {
                let own = &mut uses[value.index()];
                *own = Uses { count: own.count + 1, is_read_whole: own.is_read_whole || reg.width() == 2 };
                has_halves |= reg.start() == 1;
            }
        }
    }
    if has_halves {
        split(function, &uses);
    }
    collecting.into_iter().for_each(|block| share(function, block, &uses));
    Ok(())
}

fn split(function: &mut MachineFunction, uses: &[Uses]) {
    let (mut halves, mut splits) = (vec![None; uses.len()], Vec::new());
    for block in function.layout.clone() {
        let mut insts = std::mem::take(&mut function[block].insts);
        for (index, inst) in
            insts.iter().enumerate().filter(|(_, inst)| inst.opcode.0 >= Opcode::FIRST_TARGET)
        {
            let Some(pair) =
                inst.operands.first().and_then(|each| each.as_def()).filter(|reg| reg.width() == 2)
            else {
                continue;
            };
            let is_by_halves = |value: &usize| uses[*value].count > 1 && !uses[*value].is_read_whole;
            if let Some(value) = pair.as_virtual().map(EntityRef::index).filter(is_by_halves)
                && !function.isa.has(inst, Traits::REMATERIALIZE | Traits::CALL)
            {
                let class = if function.bank_of(pair) == Some(VECTORS) { VECTOR } else { WORD };
                let [low, high] = *halves[value].insert([class; 2].map(|class| function.new_reg(class)));
                splits.push((
                    index + 1,
                    inst.derive(Opcode::SPLIT, &operands![Operand::def(low), Operand::def(high), pair]),
                ));
            }
        }
        insert_all(&mut insts, &mut splits);
        function[block].insts = insts;
    }
    for operand in
        function.blocks.values_mut().flat_map(|block| &mut block.insts).flat_map(|inst| &mut inst.operands)
    {
        if let Operand::Use(reg, _) = operand
            && reg.width() == 1
            && let Some(&Some(parts)) = reg.as_virtual().and_then(|value| halves.get(value.index()))
        {
            *reg = parts[usize::from(reg.start())];
        }
    }
}

fn share(function: &mut MachineFunction, block: Block, uses: &[Uses]) {
    for at in 0..function[block].insts.len() {
        let insts = &function[block].insts;
        if !insts[at].is(Opcode::COLLECT) {
            continue;
        }
        let pair = insts[at].reg(0);
        for half in 0..insts[at].operands.len().min(3) - 1 {
            let insts = &function[block].insts;
            let Some(part) = insts[at].operands[1 + half].as_use().filter(|part| part.width() == 1) else {
                break;
            };
            if let Some(later) =
                later_readers(function, insts, at, part, uses).filter(|later| !later.is_empty())
                && later_readers(function, insts, at, pair, uses).is_some()
            {
                for (index, operand) in later {
                    function[block].insts[index].operands[operand] = pair.slice(half as u16, 1).into();
                }
            }
        }
    }
}

/// The instructions after `at` that read a register, each with its operand, if all its readers are near and leave it where it
/// is. One that overwrites it, joins it to another or wants it elsewhere would need a move after all.
fn later_readers(
    function: &MachineFunction,
    insts: &[Inst],
    at: usize,
    reg: Reg,
    uses: &[Uses],
) -> Option<SmallVec<[(usize, usize); 4]>> {
    let value = reg.as_virtual().filter(|&value| function.whole(value) == reg)?;
    let (mut unseen, mut later) = (uses.get(value.index())?.count, SmallVec::new());
    let near = insts.iter().enumerate().take(at + REACH).skip(at.saturating_sub(REACH));
    for (index, inst) in near.filter(|_| uses[value.index()].count > 1 || reg.width() == 2) {
        let reads =
            |(_, operand): &(usize, &Operand)| operand.as_use().and_then(Reg::as_virtual) == Some(value);
        for (position, operand) in inst.operands.iter().enumerate().filter(reads) {
            let is_plain = inst.opcode.0 >= Opcode::FIRST_TARGET
                && !inst.is_tied(position)
                && matches!(operand, Operand::Use(_, Constraint::Any));
            if inst.is(Opcode::PHI) || index > at && !is_plain {
                return None;
            }
            later.extend((index > at).then_some((index, position)));
            unseen = unseen.saturating_sub(1);
        }
    }
    (unseen == 0).then_some(later)
}
