//! Clean-up of the control-flow graph: decided branches, empty blocks and straight lines.

use xllc_ir::{Block, Body, Op, Result};

use super::graph::{edge_values, remove_unreachable_blocks};
use crate::pipeline::FunctionContext;

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (order, module) = (function.analyses.order(&function.body), function.module);
    let body = &mut function.body;
    let mut has_folded = false;
    // Backwards, so that an edge skips a whole chain of empty blocks at once.
    for &block in order.blocks().iter().rev() {
        has_folded |= skip_empty_successors(body, block);
        if let Some(kept) = decided_successor(body, block) {
            let end = body.terminator(block);
            let condition = body.operand(end, 0);
            for index in (0..body.outgoing(block).len()).rev().filter(|&index| index != kept) {
                body.remove_edge(block, index);
            }
            body.rewrite(end, Op::Jump, &[]);
            body.set_origin(end, xllc_ir::Origin { attachments: 0, ..body.origin(end) });
            body.remove_if_dead(module, condition);
            has_folded = true;
        }
    }
    if has_folded {
        remove_unreachable_blocks(body, &function.analyses);
    }
    for &block in order.blocks() {
        while !body.is_removed(block) && absorb_successor(body, block) {}
    }
    Ok(())
}

fn decided_successor(body: &Body, block: Block) -> Option<usize> {
    let end = body.terminator(block);
    match body.op(end) {
        Op::Branch if body.is_undefined(body.operand(end, 0)) => Some(0),
        Op::Branch
            if body.successor(block, 0) == body.successor(block, 1)
                && edge_values(body, block, 0) == edge_values(body, block, 1) =>
        {
            Some(0)
        }
        Op::Branch => body.as_bits(body.operand(end, 0)).map(|holds| 1 - holds as usize),
        Op::JumpTable => body
            .as_bits(body.operand(end, 0))
            .map(|index| index as usize)
            .filter(|&index| index < body.outgoing(block).len()),
        _ => None,
    }
}

/// A block before phis stays, as the place for their copies.
fn skip_empty_successors(body: &mut Body, block: Block) -> bool {
    let mut has_skipped = false;
    if matches!(body.op(body.terminator(block)), Op::Jump | Op::Branch | Op::JumpTable) {
        for index in 0..body.outgoing(block).len() {
            let empty = body.successor(block, index);
            if body.first(empty).is_some_and(|first| body.op(first) == Op::Jump) {
                let target = body.successor(empty, 0);
                if target != empty && body.phis(target).next().is_none() {
                    body.redirect_edge(block, index, target);
                    has_skipped = true;
                }
            }
        }
    }
    has_skipped
}

fn absorb_successor(body: &mut Body, block: Block) -> bool {
    let jump = body.terminator(block);
    let Some(next) = (body.op(jump) == Op::Jump).then(|| body.successor(block, 0)) else { return false };
    if next == block || body.incoming(next).len() > 1 || body.block_address(next).is_some() {
        return false;
    }
    while let Some(phi) = body.first(next).filter(|&first| body.op(first) == Op::Phi) {
        body.replace(phi, body.operand(phi, 0));
    }
    body.remove_terminator(block);
    body.move_tail(body.first(next).expect("a terminator"), block);
    body.remove_block(next);
    true
}
