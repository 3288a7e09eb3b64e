//! Edits of the control-flow graph that several passes share.

use smallvec::SmallVec;
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Block, Body, Builder, Cursor, Edge, Module, Op, Origin, Type, Value};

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

/// Exchanges a branch's successors and their weights. The caller inverts its condition.
pub fn swap_branch_targets(module: &Module, body: &mut Body, branch: Value) {
    body.swap_successors(body.block_of(branch));
    let mut attachments = body.attachments(branch).to_vec();
    if let Some((_, weights)) = attachments.iter_mut().find(|each| each.0 == MetadataKind::PROF) {
        let mut node = module.metadata.node(*weights).clone();
        if let [_, .., one, other] = &mut node.operands[..] {
            std::mem::swap(one, other);
        }
        *weights = module.metadata.add(node);
        let attachments = body.add_attachments(&attachments);
        body.set_origin(branch, Origin { attachments, ..body.origin(branch) });
    }
}

/// Gives each loop a block that all its entries pass through and that leads only to its header, unless an
/// entry is an edge that cannot be moved. Says whether there is any loop.
pub fn add_preheaders(body: &mut Body, analyses: &Analyses) -> bool {
    let loops = analyses.loops(body);
    for each in loops.all() {
        let header = loops.header(each);
        let entries: SmallVec<[Edge; 4]> =
            body.incoming(header).iter().copied().filter(|edge| !loops.contains(each, edge.block)).collect();
        let is_movable = |edge: &Edge| match body.op(body.terminator(edge.block)) {
            Op::Invoke => edge.index == 0 && entries.len() == 1,
            op => matches!(op, Op::Jump | Op::Branch | Op::JumpTable),
        };
        match entries[..] {
            _ if !entries.iter().all(is_movable) => {}
            [only] if body.outgoing(only.block).len() == 1 => {}
            [only] => _ = body.split_edge(only.block, only.index as usize),
            _ => _ = merge_entries(body, header, &entries),
        }
    }
    !loops.is_empty()
}

/// Leads some of the edges into `header` through one new block, and returns that.
pub fn merge_entries(body: &mut Body, header: Block, entries: &[Edge]) -> Block {
    let preheader = body.add_block();
    let incoming: Vec<_> =
        entries.iter().map(|edge| edge_values(body, edge.block, edge.index as usize)).collect();
    entries.iter().for_each(|edge| body.redirect_edge(edge.block, edge.index as usize, preheader));
    let mut merge = |position: usize| {
        let operands: SmallVec<[Value; 4]> = incoming.iter().map(|values| values[position]).collect();
        if operands.iter().all(|&each| each == operands[0]) {
            return operands[0];
        }
        let phi = body.create(Op::Phi, body.ty(operands[0]), &operands);
        body.insert(phi, Cursor::End(preheader));
        phi
    };
    let merged: SmallVec<[Value; 4]> = (0..incoming[0].len()).map(&mut merge).collect();
    let jump = body.create(Op::Jump, Type::VOID, &[]);
    body.insert(jump, Cursor::End(preheader));
    body.add_edge(preheader, header);
    push_edge_values(body, header, &merged);
    preheader
}

/// Exchanges the successors of a block's branch, and negates its condition.
pub fn invert_branch(builder: &mut Builder, block: Block) {
    let branch = builder.terminator(block);
    let condition = builder.operand(branch, 0);
    builder.swap_successors(block);
    let inverse = match builder.op(condition) {
        Op::ICmp if builder.use_count(condition) == 1 => builder.int_predicate(condition).inverse() as u8,
        Op::FCmp if builder.use_count(condition) == 1 => builder.float_predicate(condition).inverse() as u8,
        _ => {
            builder.seek(Cursor::Before(branch));
            let inverse = builder.binary_int(Op::Xor, condition, 1);
            return builder.set_operand(branch, 0, inverse);
        }
    };
    builder.set_variant(condition, inverse);
    builder.alter(condition, 0);
}
