//! `si-relax-branches`: a branch reaches 128 KiB either way. One that must go further computes its target.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Successor};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Body, Result};

use super::expand::Expander;
use crate::instructions::{I, RowFlags, row_of};
use crate::plan::Plan;
use crate::registers::SPARE_PAIR;

const REACH: i64 = 4 << 15;
/// The bytes of the longest instruction.
const LONGEST: i64 = 8;
/// In words: `s_getpc`, an addition with a literal, one without, and `s_setpc`.
const LONG_JUMP: i64 = 5;
/// With fewer predecessors, a shared long jump would save too little for the hop that it adds.
const WIDE_JOIN: usize = 16;

/// The most bytes that it can take. Encoding it to find out would double the cost of emitting a huge function.
fn size(body: &Body, inst: &Inst) -> i64 {
    let call = inst.origin.expand().filter(|_| inst.is(Opcode::INLINE_ASM));
    let asm = call.and_then(|call| body.as_inline_asm(body.operand(call, 0)));
    LONGEST * asm.map_or(1, |asm| asm.text.split(|&byte| byte == b'\n').count() as i64)
}

/// Where each block starts.
pub fn block_offsets(function: &MachineFunction, mut size: impl FnMut(&Inst) -> u32) -> Vec<i64> {
    starts(function, |block| function[block].insts.iter().map(|inst| i64::from(size(inst))).sum())
}

fn starts(function: &MachineFunction, mut size: impl FnMut(Block) -> i64) -> Vec<i64> {
    let (mut offsets, mut offset) = (vec![0; function.blocks.len()], 0);
    for &block in &function.layout {
        offsets[block.index()] = offset;
        offset += size(block);
    }
    offsets
}

/// Those of one join.
#[derive(Default)]
struct Relays {
    /// With its offset.
    latest: Option<(Block, i64)>,
    /// The blocks that no longer lead to the join directly.
    sources: Vec<Block>,
}

/// Leads the far branches to a wide join through blocks nearby, each of which holds one long jump for all of them.
fn add_relays(function: &mut MachineFunction, sizes: &mut Vec<i64>) {
    let offsets = starts(function, |block| sizes[block.index()]);
    let mut joins: FxHashMap<Block, Relays> = FxHashMap::default();
    let mut layout = Vec::with_capacity(function.layout.len());
    for block in function.layout.clone() {
        layout.push(block);
        let (start, end) = (offsets[block.index()], offsets[block.index()] + sizes[block.index()]);
        let is_far = |to: &Block| {
            function[*to].predecessors().len() >= WIDE_JOIN
                && !(start - REACH..end + REACH).contains(&offsets[to.index()])
        };
        let far: SmallVec<[_; 2]> =
            function[block].successors().iter().copied().filter(|edge| is_far(&edge.block)).collect();
        for Successor { block: join, probability } in far {
            let Relays { latest, sources } = joins.entry(join).or_default();
            // Half the reach is left for the branches in between to grow.
            *latest = latest.filter(|&(_, offset)| end - offset < REACH / 2);
            if latest.is_none() && function[block].insts.last().is_some_and(|last| last.is(I::s_branch)) {
                let relay = function.add_block(0.0);
                function[relay].insts.push(Inst::new(I::s_branch, &[join.into()]));
                function.add_edge(relay, join, 1.0);
                sizes.push(LONGEST);
                layout.push(relay);
                *latest = Some((relay, end));
            }
            if let Some((relay, _)) = *latest {
                function[block].insts.iter_mut().for_each(|inst| inst.retarget(join, relay));
                function.add_edge(block, relay, probability);
                sources.push(block);
            }
        }
    }
    function.layout = layout;
    joins.iter().for_each(|(&join, relays)| function.remove_edges(&relays.sources, join));
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (chip, body, function) = (&context.shared.plan::<Plan>().chip, &context.body, &mut context.machine);
    let bytes = |insts: &[Inst]| insts.iter().map(|inst| size(body, inst)).sum::<i64>();
    let mut sizes = vec![0; function.blocks.len()];
    function.blocks_in_layout().for_each(|block| sizes[block.index()] = bytes(&function[block].insts));
    if sizes.iter().sum::<i64>() < REACH {
        return Ok(());
    }
    add_relays(function, &mut sizes);
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        let offsets = starts(function, |block| sizes[block.index()]);
        for block in function.layout.clone() {
            let ends = [0, sizes[block.index()]].map(|within| offsets[block.index()] + within);
            let branches = function[block]
                .insts
                .iter()
                .filter(|inst| row_of(inst).is_some_and(|row| row.has(RowFlags::BRANCH)));
            let is_near = |target: Block| {
                ends.iter().all(|end| (-REACH..REACH).contains(&(offsets[target.index()] - end)))
            };
            // The edges answer for most blocks, without a look at their code.
            if function[block].successors().iter().all(|edge| is_near(edge.block))
                || branches.filter_map(Inst::target).all(is_near)
            {
                continue;
            }
            // What comes before the first branch stays where it is.
            let insts = &mut function[block].insts;
            let rest = insts.split_off(insts.iter().position(|inst| inst.target().is_some()).unwrap_or(0));
            sizes[block.index()] -= bytes(&rest);
            let mut offset = offsets[block.index()] + sizes[block.index()];
            let mut expander = Expander { chip, out: Vec::new() };
            for inst in rest {
                offset += size(body, &inst);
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
            sizes[block.index()] += bytes(&expander.out);
            insts.reserve_exact(expander.out.len());
            insts.append(&mut expander.out);
        }
    }
    Ok(())
}
