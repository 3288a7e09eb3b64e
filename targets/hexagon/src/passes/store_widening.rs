//! Merges stores of constants to neighbouring bytes or half-words into one wider store, where it is aligned.

use xllc_backend::machine::{Inst, MachineFunction, Memory, Tour, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Module, Result, mask, sign_extend};

use crate::instructions::Hex;
use crate::instructions::accesses::STORE_NUMBER;

/// How many instructions apart the stores may be.
const REACH: usize = 12;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        if function[block].insts.iter().filter(|inst| narrow_size(inst).is_some()).count() < 2 {
            continue;
        }
        let mut out: Vec<Inst> = Vec::new();
        for mut inst in std::mem::take(&mut function[block].insts) {
            while let Some((index, wide)) = widen(context.module, function, &out, &inst) {
                out.remove(index);
                inst = wide;
            }
            out.push(inst);
        }
        function[block].insts = out;
    }
    Ok(())
}

/// 0 for a constant byte, 1 for a half-word.
fn narrow_size(inst: &Inst) -> Option<usize> {
    STORE_NUMBER.bytes_of(Hex::of(inst)?).filter(|&bytes| bytes < 4).map(|bytes| bytes.ilog2() as usize)
}

/// The earlier store that can wait for `later`, and the store that does the work of both.
fn widen(
    module: &Module,
    function: &mut MachineFunction,
    before: &[Inst],
    later: &Inst,
) -> Option<(usize, Inst)> {
    let size = narrow_size(later).filter(|_| !function.is_ordered(later))?;
    let bytes = 1i64 << size;
    let is_neighbour = |inst: &Inst| {
        let distance = || Some((inst.operands[1].imm()? - later.operands[1].imm()?).abs());
        inst.opcode == later.opcode
            && inst.operands[0] == later.operands[0]
            && distance() == Some(bytes)
            && !function.is_ordered(inst)
    };
    let fits = |index: &usize| {
        let (low, high) = if before[*index].operands[1].imm() < later.operands[1].imm() {
            (&before[*index], later)
        } else {
            (later, &before[*index])
        };
        let (memory, moved) = (*function.memory_of(low)?, function.memory_of(&before[*index])?);
        let is_in_the_way = |inst: &Inst| {
            function.is_ordered(inst)
                || function.isa.has(inst, Traits::LOAD | Traits::STORE)
                    && function.memory_of(inst).is_none_or(|other| other.may_alias(moved, module))
        };
        let (wider, offset) = (STORE_NUMBER.of(2 << size), low.operands[1].imm()?);
        let is_possible = memory.access.align() >= 2 * bytes as u64
            && wider.fits(1, offset)
            && !before[index + 1..].iter().any(is_in_the_way);
        let bits = 8 << size;
        let value = low.operands[2].imm()? as u64 & mask(bits) | (high.operands[2].imm()? as u64) << bits;
        is_possible.then(|| {
            (
                *index,
                low.derive(wider, &[low.operands[0], offset.into(), sign_extend(value, 2 * bits).into()]),
                memory,
            )
        })
    };
    let (index, mut wide, memory) = (before.len().saturating_sub(REACH)..before.len())
        .rev()
        .filter(|&index| is_neighbour(&before[index]))
        .find_map(|index| fits(&index))?;
    wide.memory = function
        .memory
        .push(Memory { size: 2 * memory.size, tbaa: None, scopes: Default::default(), ..memory })
        .into();
    Some((index, wide))
}
