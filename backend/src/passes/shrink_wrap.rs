//! Finds where a function needs its frame, so that paths which do not can skip building it.

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Result};

use crate::machine::{Inst, MachineFunction, Opcode, Operand, Traits};
use crate::pipeline::{FunctionContext, Product};

/// The block that starts with the prologue, and so the blocks that have a frame; by default, all.
#[derive(Default)]
pub struct FrameRegion {
    pub start: Option<Block>,
    pub inside: Vec<bool>,
}

impl Product for FrameRegion {
    const MAKER: &'static str = "shrink-wrap";
}

impl FrameRegion {
    /// For a function that gets no prologue.
    pub fn nowhere(entry: Block) -> Self {
        Self { start: Some(entry), inside: Vec::new() }
    }

    pub fn contains(&self, block: Block) -> bool {
        self.start.is_none() || self.inside.get(block.index()) == Some(&true)
    }

    /// Whether the prologue opens this block.
    pub fn starts_at(&self, function: &MachineFunction, block: Block) -> bool {
        block == self.start.unwrap_or(function.entry())
    }

    /// Whether an epilogue goes before this instruction of the region.
    #[inline]
    pub fn ends_at(&self, function: &MachineFunction, inst: &Inst) -> bool {
        function.isa.has(inst, Traits::RETURN)
            || inst.is(Opcode::JUMP) && inst.target().is_some_and(|next| !self.contains(next))
    }
}

fn needs_frame(function: &MachineFunction, inst: &Inst) -> bool {
    let is_framed = |operand: &Operand| match *operand {
        Operand::Slot(..) => true,
        Operand::Def(reg, _) | Operand::Use(reg, _) => {
            function.callee_saved.contains_any(reg.units())
                || function.isa.bank_of_unit(reg.start()).is_some()
                    && !function.allocatable.contains(reg.start())
        }
        Operand::Clobbers(_) => true,
        _ => false,
    };
    !function.isa.has(inst, Traits::RETURN) && inst.operands.iter().any(is_framed)
}

/// Leaves a [`FrameRegion`] in the function's state. Edges that leave the region get blocks of their own,
/// inside it, for the epilogue.
pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let frame = &function.frame;
    if frame.has_dynamic_allocas
        || frame.returns_twice
        || frame.probes_in_loop
        || function.blocks.values().any(|block| block.is_landing_pad || block.address.is_some())
    {
        return Ok(());
    }
    // A pointer into the frame may be used in a block that names no slot.
    let has_locals = frame.slots.values().any(|slot| slot.kind != crate::machine::SlotKind::Spill(0));
    let mut needy = function
        .blocks_in_layout()
        .filter(|&block| function[block].insts.iter().any(|inst| needs_frame(function, inst)));
    let Some(first) = needy.next().filter(|&first| first != function.entry()) else { return Ok(()) };
    let dominators = context.analyses.dominators(function);
    let below_entry =
        |one, other| Some(dominators.common(one, other)).filter(|&both| both != function.entry());
    let Some(mut start) = needy.try_fold(first, below_entry) else { return Ok(()) };
    drop(needy);
    let loops = context.analyses.loops(function);
    while let Some(each) = loops.of(start) {
        start = dominators.immediate(loops.header(each)).unwrap_or(function.entry());
    }
    if !loops.is_reducible() || start == function.entry() || function[start].frequency > 0.95 {
        return Ok(());
    }
    let region = dominators.subtree(start);
    let edges = region
        .iter()
        .flat_map(|&from| function[from].successors().iter().map(move |edge| (from, edge.block)));
    let leaving: Vec<(Block, Block)> = edges.filter(|&(_, to)| !dominators.dominates(start, to)).collect();
    let is_harmless = |block: Block| {
        function[block].successors().is_empty()
            && !function[block].insts.iter().any(|inst| function.isa.has(inst, Traits::LOAD | Traits::STORE))
    };
    let mut targets: Vec<Block> = leaving.iter().map(|edge| edge.1).collect();
    targets.sort_unstable();
    targets.dedup();
    if targets.len() > 2 || has_locals && !targets.iter().copied().all(is_harmless) {
        return Ok(());
    }
    let mut inside = vec![false; function.blocks.len()];
    region.iter().for_each(|block| inside[block.index()] = true);
    for target in targets {
        let exit = function.add_block(0.0);
        inside.push(true);
        for &(from, _) in leaving.iter().filter(|edge| edge.1 == target) {
            let probability = function.remove_edge(from, target);
            function.add_edge(from, exit, probability);
            function.retarget_terminators(from, target, exit);
            function[exit].frequency += probability * function[from].frequency;
        }
        // A short returning block is copied, so that the epilogue and the return can merge.
        if function[target].successors().is_empty()
            && function[target].insts.len() <= 4
            && !function[target].insts.iter().any(|inst| function.isa.has(inst, Traits::UNIQUE))
        {
            function[exit].insts = function[target].insts.clone();
        } else {
            function[exit].insts.push(Inst::jump(target));
            function.add_edge(exit, target, 1.0);
        }
    }
    context.products.put(FrameRegion { start: Some(start), inside });
    Ok(())
}
