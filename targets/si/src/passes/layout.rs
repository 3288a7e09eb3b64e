//! `si-layout`: puts the blocks in the order in which a wave runs them, each region between its branch and its join.

use xllc_backend::machine::MachineFunction;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::I;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    if context.analyses.loops(function).order().blocks().len() < function.layout.len() {
        function.remove_unreachable_blocks();
    }
    let loops = context.analyses.loops(function);
    let (skips, rest): (Vec<Block>, Vec<Block>) =
        loops.order().blocks().iter().partition(|&&block| is_on_skip_edge(function, block));
    function.layout = [rest, skips].concat();
    Ok(())
}

/// Whether a block holds the scalar moves for a wave that skips a region, which is rare.
fn is_on_skip_edge(function: &MachineFunction, block: Block) -> bool {
    matches!(function[block].predecessors(), &[from] if function[from].skips_to == Some(block))
        && !function[block].insts.iter().any(|inst| inst.is(I::end_lanes) || inst.is(I::else_begin))
}
