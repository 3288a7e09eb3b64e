//! `si-relax-branches`: a branch reaches 128 KiB either way. One that must go further computes its target.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Body, Result};

use super::expand::Expander;
use crate::encode::encode;
use crate::instructions::{I, RowFlags, row_of};
use crate::plan::Plan;
use crate::registers::SPARE_PAIR;
use crate::subtarget::Subtarget;

const REACH: i64 = 4 << 15;
/// In words: `s_getpc`, an addition with a literal, one without, and `s_setpc`.
const LONG_JUMP: i64 = 5;

/// In bytes. Each statement of inline assembly counts as the longest instruction.
fn size(chip: &Subtarget, body: &Body, inst: &Inst) -> u32 {
    row_of(inst).map_or_else(
        || {
            let asm = inst
                .origin
                .expand()
                .filter(|_| inst.is(Opcode::INLINE_ASM))
                .and_then(|call| body.as_inline_asm(body.operand(call, 0)));
            asm.map_or(0, |asm| 8 * asm.text.split(|&byte| byte == b'\n').count() as u32)
        },
        |row| encode(chip, inst, row).size(),
    )
}

/// Where each block starts.
pub fn block_offsets(function: &MachineFunction, mut size: impl FnMut(&Inst) -> u32) -> Vec<i64> {
    let (mut offsets, mut offset) = (vec![0; function.blocks.len()], 0);
    for &block in &function.layout {
        offsets[block.index()] = offset;
        offset += function[block].insts.iter().map(|inst| i64::from(size(inst))).sum::<i64>();
    }
    offsets
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (chip, body, function) = (&context.shared.plan::<Plan>().chip, &context.body, &mut context.machine);
    let bound: u32 = function
        .instructions()
        .map(|inst| if row_of(inst).is_some() { 8 } else { size(chip, body, inst) })
        .sum();
    let mut has_grown = i64::from(bound) >= REACH;
    // Encoding is dear, so a block's size is kept until the block changes.
    let bytes = |insts: &[Inst]| insts.iter().map(|inst| i64::from(size(chip, body, inst))).sum::<i64>();
    let mut sizes: Vec<i64> =
        function.blocks.values().filter(|_| has_grown).map(|block| bytes(&block.insts)).collect();
    while std::mem::take(&mut has_grown) {
        let (mut offsets, mut end) = (vec![0; sizes.len()], 0);
        for block in &function.layout {
            offsets[block.index()] = end;
            end += sizes[block.index()];
        }
        for block in function.layout.clone() {
            let ends = [0, sizes[block.index()]].map(|within| offsets[block.index()] + within);
            let branches = function[block]
                .insts
                .iter()
                .filter(|inst| row_of(inst).is_some_and(|row| row.has(RowFlags::BRANCH)));
            let is_near = |target: Block| {
                ends.iter().all(|end| (-REACH..REACH).contains(&(offsets[target.index()] - end)))
            };
            if branches.filter_map(Inst::target).all(is_near) {
                continue;
            }
            let (mut offset, mut expander) = (offsets[block.index()], Expander { chip, out: Vec::new() });
            for inst in std::mem::take(&mut function[block].insts) {
                offset += i64::from(size(chip, body, &inst));
                let branch = row_of(&inst).filter(|row| row.has(RowFlags::BRANCH)).zip(inst.target());
                let Some((row, target)) = branch
                    .filter(|(_, target)| !(-REACH..REACH).contains(&(offsets[target.index()] - offset)))
                else {
                    expander.out.push(inst);
                    continue;
                };
                let opposite = match row.id {
                    I::s_cbranch_scc0 => Some(I::s_cbranch_scc1),
                    I::s_cbranch_scc1 => Some(I::s_cbranch_scc0),
                    I::s_cbranch_execz => Some(I::s_cbranch_execnz),
                    I::s_cbranch_execnz => Some(I::s_cbranch_execz),
                    _ => None,
                };
                expander.out.extend(opposite.map(|id| Inst::new(id, &[LONG_JUMP.into()])));
                let (low, high, sign) =
                    (SPARE_PAIR.low(), SPARE_PAIR.high(), -i64::from(offsets[target.index()] < offset));
                expander.emit(I::s_getpc_b64, SPARE_PAIR, &[]);
                expander.emit(I::s_add_u32, low, &[low.into(), Operand::Block(target)]);
                expander.emit(I::s_addc_u32, high, &[high.into(), sign.into()]);
                expander.out.push(Inst::new(I::s_setpc_b64, &[SPARE_PAIR.into()]));
                has_grown = true;
            }
            sizes[block.index()] = bytes(&expander.out);
            function[block].insts = expander.out;
        }
    }
    Ok(())
}
