//! Edits of the control-flow graph that several passes share.

use smallvec::SmallVec;
use xllc_ir::{Block, Body, Value};

use crate::analysis::Analyses;

pub fn remove_unreachable_blocks(body: &mut Body, analyses: &Analyses) {
    let order = analyses.order(body);
    let dead: Vec<Block> = body.blocks().filter(|&block| !order.is_reachable(block)).collect();
    dead.iter().for_each(|&block| body.remove_terminator(block));
    dead.iter().for_each(|&block| body.remove_block(block));
}

/// What the phis of a block's successor `index` take from that edge.
pub fn edge_values(body: &Body, block: Block, index: usize) -> SmallVec<[Value; 4]> {
    let edge = body.outgoing(block)[index];
    body.phis(edge.block).map(|phi| body.operand(phi, edge.index as usize)).collect()
}

/// Gives the phis of `block` their operands for its newest incoming edge.
pub fn push_edge_values(body: &mut Body, block: Block, values: &[Value]) {
    let mut next = body.first(block);
    for &value in values {
        let phi = next.expect("a phi for each value");
        body.push_operand(phi, value);
        next = body.next(phi);
    }
}
