//! Forward dataflow over facts that must hold on every path.

use cranelift_entity::EntityRef;
use xllc_ir::Block;

use crate::analysis::{Graph, Order};

/// Hands a successor the facts that hold on the edge to it, in ascending order.
pub type HandOn<'a, T> = dyn FnMut(Block, &mut dyn Iterator<Item = T>) + 'a;

/// The facts at the start of each block. `run` gets a block and its facts so far, and hands on to each successor.
pub fn meet_over_paths<T: Copy + Ord>(
    graph: &impl Graph,
    order: &Order,
    mut run: impl FnMut(Block, &[T], &mut HandOn<T>),
) -> Vec<Vec<T>> {
    let mut entries: Vec<Option<Vec<T>>> = vec![None; graph.block_count()];
    let (mut is_stale, mut entry) = (vec![false; entries.len()], Vec::new());
    (entries[0], is_stale[0]) = (Some(Vec::new()), true);
    let mut again = true;
    while std::mem::take(&mut again) {
        for &block in order.blocks() {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            entry.clone_from(entries[block.index()].as_ref().expect("a block that was reached"));
            run(block, &entry, &mut |next, facts| {
                let has_changed = match &mut entries[next.index()] {
                    Some(known) => {
                        let (before, mut facts) = (known.len(), facts.peekable());
                        known.retain(|fact| {
                            while facts.next_if(|other| other < fact).is_some() {}
                            facts.peek() == Some(fact)
                        });
                        known.len() < before
                    }
                    unknown => unknown.replace(facts.collect()).is_none(),
                };
                is_stale[next.index()] |= has_changed;
                again |= has_changed && order.position(next) <= order.position(block);
            });
        }
    }
    entries.into_iter().map(Option::unwrap_or_default).collect()
}
