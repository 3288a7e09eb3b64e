//! Puts the entries of a phi, which a file has in any order, in the order of its block's predecessors.

use cranelift_entity::EntityRef;

use crate::verify::{Verdict, require};
use crate::{Block, Body, Value};

#[derive(Default)]
pub struct PhiEntries {
    /// By block: the phi that last named it, and the value that comes from it.
    from_block: Vec<Option<(Value, Value)>>,
    count: usize,
    operands: Vec<Value>,
}

impl PhiEntries {
    /// Starts on a body that has all its blocks and edges.
    pub fn reset(&mut self, body: &Body) {
        self.from_block.clear();
        self.from_block.resize(body.block_count(), None);
        self.count = 0;
    }

    #[inline]
    pub fn add(&mut self, phi: Value, from: Block, value: Value) -> Verdict {
        self.count += 1;
        let earlier = self.from_block[from.index()].replace((phi, value));
        require(
            earlier.is_none_or(|(owner, other)| owner != phi || other == value),
            "this phi has different values for one predecessor",
        )
    }

    /// Gives `phi` the entries that were added since the last one.
    pub fn fill(&mut self, body: &mut Body, phi: Value) -> Verdict {
        let count = std::mem::take(&mut self.count);
        let predecessors = body.predecessors(body.block_of(phi));
        let complete = predecessors.len() == count;
        let entries =
            predecessors.map_while(|block| self.from_block[block.index()].filter(|entry| entry.0 == phi));
        self.operands.clear();
        self.operands.extend(entries.map(|(_, value)| value));
        require(
            complete && self.operands.len() == count,
            "a phi needs one entry for each predecessor of its block",
        )?;
        body.set_operands(phi, &self.operands);
        Ok(())
    }
}
