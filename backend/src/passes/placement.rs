//! Orders blocks so that the frequent edges fall through, after Pettis and Hansen: chains grow along the
//! heaviest edges first. The chains then keep the order of the graph, with the cold ones last.

use cranelift_entity::EntityRef;
use xllc_ir::{Block, Result};

use crate::analysis::Order;
use crate::machine::{MachineFunction, Opcode, Tour, Traits};
use crate::pipeline::FunctionContext;

const COLD: f32 = 0.01;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    // Allocation has left each loop's blocks together.
    let order = Order::given(function.blocks.len(), std::mem::take(&mut function.layout));
    let mut edges: Vec<(f32, Block, Block)> = Vec::with_capacity(2 * order.blocks().len());
    let mut tour = Tour::new(order.blocks());
    while let Some(from) = tour.next(function) {
        let data = &function[from];
        for edge in data.successors().iter().filter(|edge| can_fall(function, from, edge.block)) {
            // Where a block has two ways out, one of them takes a branch whatever the order.
            let saving = if data.successors().len() == 1 { 1.3 } else { 1.0 };
            let direction = if order.position(edge.block) > order.position(from) { 1.0 } else { 0.9 };
            // Among equals, a join can wait for another of its predecessors.
            let loneliness = if function[edge.block].predecessors().len() == 1 { 1.001 } else { 1.0 };
            edges.push((
                data.frequency * edge.probability * saving * direction * loneliness,
                from,
                edge.block,
            ));
        }
    }
    edges.sort_by(|one, other| other.0.total_cmp(&one.0));

    // For a block at either end of a chain, the block at the other end.
    let mut other_end: Vec<Block> = function.blocks.keys().collect();
    let mut next: Vec<Option<Block>> = vec![None; other_end.len()];
    let mut follows = vec![false; other_end.len()];
    for (_, from, to) in edges {
        if next[from.index()].is_none() && !follows[to.index()] && other_end[from.index()] != to {
            let (head, tail) = (other_end[from.index()], other_end[to.index()]);
            (other_end[head.index()], other_end[tail.index()]) = (tail, head);
            (next[from.index()], follows[to.index()]) = (Some(to), true);
        }
    }
    let chain = |head: Block| std::iter::successors(Some(head), |block| next[block.index()]);
    let mut heads: Vec<Block> =
        order.blocks().iter().copied().filter(|block| !follows[block.index()]).collect();
    heads.sort_by_cached_key(|&head| {
        (
            chain(head).all(|block| function[block].frequency < COLD) && head != function.entry(),
            order.position(head),
        )
    });
    function.layout.reserve(order.blocks().len());
    heads.into_iter().flat_map(chain).for_each(|block| function.layout.push(block));
    Ok(())
}

fn can_fall(function: &MachineFunction, from: Block, to: Block) -> bool {
    match &function[from].insts[..] {
        [.., jump] if jump.is(Opcode::JUMP) && jump.target() == Some(to) => from != to,
        [.., branch, jump] if jump.is(Opcode::JUMP) && function.isa.has(branch, Traits::CONDITIONAL) => {
            from != to && branch.target() == Some(to) && (function.isa.invert_branch)(&mut branch.clone())
        }
        _ => false,
    }
}
