//! `si-relax-branches`: a branch reaches 128 KiB either way. One that must go further computes its target.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Successor};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::relax::{BranchForms, Relaxation, assembly_bound, block_starts};
use xllc_ir::{Block, Body, Result};

use super::expand::Expander;
use crate::instructions::{Format, I, RowFlags, row_of};
use crate::plan::Plan;
use crate::processors::{LONG_LITERALS, SGPR_INTERLOCK};
use crate::registers::SPARE_PAIR;
use crate::subtarget::Subtarget;

const REACH: i64 = 4 << 15;
/// The bytes of the longest instruction.
const LONGEST: i64 = 16;

/// In words: `s_getpc`, an addition with a literal, one without, and `s_setpc`. Waits for SGPRs add four.
fn long_jump_words(chip: &Subtarget) -> i64 {
    if chip.has(SGPR_INTERLOCK) { 9 } else { 5 }
}

/// The long form may also need a branch round it.
const FORMS: BranchForms =
    BranchForms { short_bytes: 4, long_bytes: 40, reach: -REACH as i32..=REACH as i32 - 1 };

/// With fewer predecessors, a shared long jump would save too little for the hop that it adds.
const WIDE_JOIN: usize = 16;

/// The most bytes that it can take. Encoding it to find out would double the cost of emitting a huge function.
fn size(chip: &Subtarget, body: &Body, inst: &Inst) -> i64 {
    let Some(row) = row_of(inst) else {
        return if inst.is(Opcode::INLINE_ASM) {
            assembly_bound(body, inst.assembly_call(), LONGEST)
        } else {
            0
        };
    };
    let has_literal =
        || inst.operands.iter().filter_map(|each| each.imm()).any(|bits| !(-16..=64).contains(&bits));
    match row.format {
        Format::Sopp => 4,
        _ if row.has(RowFlags::MATRIX) => LONGEST,
        Format::Memory | Format::Cache if chip.has(LONG_LITERALS) => 12,
        Format::Vop | Format::Dual if chip.has(LONG_LITERALS) && has_literal() => 12,
        _ => 8,
    }
}

/// Where each block starts.
pub fn block_offsets(function: &MachineFunction, mut size: impl FnMut(&Inst) -> u32) -> Vec<i64> {
    block_starts(function, |block| function[block].insts.iter().map(|inst| i64::from(size(inst))).sum())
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
fn add_relays(function: &mut MachineFunction, sizes: &[i64]) {
    let offsets = block_starts(function, |block| sizes[block.index()]);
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
    let bytes = |insts: &[Inst]| insts.iter().map(|inst| size(chip, body, inst)).sum::<i64>();
    let mut sizes = vec![0; function.blocks.len()];
    function.blocks_in_layout().for_each(|block| sizes[block.index()] = bytes(&function[block].insts));
    if sizes.iter().sum::<i64>() < REACH {
        return Ok(());
    }
    add_relays(function, &sizes);
    let mut relaxation = Relaxation::new(function.blocks.len());
    for block in function.blocks_in_layout() {
        relaxation.start(block);
        for inst in &function[block].insts {
            match branch_target(inst) {
                Some(target) => relaxation.branch(target, FORMS),
                None => relaxation.bytes(size(chip, body, inst)),
            }
        }
    }
    let placement = relaxation.solve();
    let mut is_long = placement.is_long.iter();
    for block in function.layout.clone() {
        let insts = &mut function[block].insts;
        let Some(first) = insts.iter().position(|inst| branch_target(inst).is_some()) else { continue };
        let mut expander = Expander { chip, out: Vec::new() };
        for inst in insts.drain(first..) {
            match branch_target(&inst).filter(|_| is_long.next() == Some(&true)) {
                Some(target) => {
                    let is_backward = placement.start_of(target) <= placement.start_of(block);
                    jump_far(&mut expander, &inst, target, is_backward);
                }
                None => expander.out.push(inst),
            }
        }
        insts.append(&mut expander.out);
    }
    Ok(())
}

fn branch_target(inst: &Inst) -> Option<Block> {
    row_of(inst).filter(|row| row.has(RowFlags::BRANCH)).and_then(|_| inst.target())
}

fn jump_far(expander: &mut Expander, branch: &Inst, target: Block, is_backward: bool) {
    let opposite = match row_of(branch).map(|row| row.id) {
        Some(I::s_cbranch_scc0) => Some(I::s_cbranch_scc1),
        Some(I::s_cbranch_scc1) => Some(I::s_cbranch_scc0),
        Some(I::s_cbranch_execz) => Some(I::s_cbranch_execnz),
        Some(I::s_cbranch_execnz) => Some(I::s_cbranch_execz),
        _ => None,
    };
    let (words, waits) = (long_jump_words(expander.chip), expander.chip.has(SGPR_INTERLOCK));
    expander.out.extend(opposite.map(|id| Inst::new(id, &[words.into()])));
    let (low, high) = (SPARE_PAIR.low(), SPARE_PAIR.high());
    expander.emit(I::s_getpc_b64, SPARE_PAIR, &[]);
    if waits {
        expander.await_sgprs();
    }
    expander.emit(I::s_add_u32, low, &[low.into(), Operand::Block(target)]);
    expander.emit(I::s_addc_u32, high, &[high.into(), (-i64::from(is_backward)).into()]);
    if waits {
        // The literal counts from after the first wait.
        expander.await_sgprs();
        expander.emit(I::s_add_nc_u64, SPARE_PAIR, &[SPARE_PAIR.into(), 4.into()]);
        expander.await_sgprs();
    }
    expander.out.push(Inst::new(I::s_setpc_b64, &[SPARE_PAIR.into()]));
}
