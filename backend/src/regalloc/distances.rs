//! Estimates where a value is next used, when that is beyond the current block.
//!
//! Few values are ever asked about, so no dataflow finds the distances. The answer is the next use in the order of
//! the blocks, or an earlier one on the loop's next trip. A use counts as further off if it runs less often.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use xllc_ir::Block;

use super::liveness::Liveness;
use crate::analysis::{Loop, Loops};
use crate::machine::{MachineFunction, Virtual};

/// Added for leaving a loop, so that any use within the loop is nearer than any after it.
pub const LOOP_EXIT: u32 = 1 << 20;
/// So many loops are searched from the inside out, and so many uses in each.
const MOST_LOOPS: u32 = 3;
const MOST_USES: usize = 4;

#[derive(Clone, Copy, Default)]
struct Use {
    position: u32,
    frequency: f32,
}

/// Each value's first use in each block, in order.
struct Uses {
    /// By the values' numbers in [`Liveness`].
    starts: Vec<u32>,
    all: Vec<Use>,
}

pub struct Distances<'a> {
    loops: &'a Loops,
    liveness: &'a Liveness,
    block_ends: &'a [u32],
    uses: OnceCell<Uses>,
}

impl<'a> Distances<'a> {
    pub fn new(loops: &'a Loops, liveness: &'a Liveness, block_ends: &'a [u32]) -> Self {
        Self { loops, liveness, block_ends, uses: OnceCell::new() }
    }

    fn start_of(&self, block: Block) -> u32 {
        let order = self.loops.order();
        let before = order.position(block).checked_sub(1).map(|position| order.blocks()[position as usize]);
        before.map_or(0, |before| self.block_ends[before.index()])
    }

    fn span_of(&self, each: Loop) -> (u32, u32) {
        let last = self.loops.blocks(each).last().expect("a header");
        (self.start_of(self.loops.header(each)), self.block_ends[last.index()])
    }

    fn list_uses(&self, function: &MachineFunction) -> Uses {
        let (liveness, order) = (self.liveness, self.loops.order());
        let mut starts = vec![0; liveness.number_count() + 2];
        for &block in order.blocks() {
            for &(value, _) in liveness.own_reads(block).iter().chain(liveness.onward_reads(block)) {
                starts[liveness.number(value) + 2] += 1;
            }
        }
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut all = vec![Use::default(); starts[starts.len() - 1] as usize];
        let mut add = |value: Virtual, position: u32, frequency: f32| {
            let next = &mut starts[liveness.number(value) + 1];
            all[*next as usize] = Use { position, frequency };
            *next += 1;
        };
        let mut start = 0;
        for &block in order.blocks() {
            let (data, end) = (&function[block], self.block_ends[block.index()]);
            liveness
                .own_reads(block)
                .iter()
                .for_each(|&(value, index)| add(value, start + index, data.frequency));
            for &(value, index) in liveness.onward_reads(block) {
                let edge = data.successors()[index as usize];
                let leaves = self.loops.of(block).is_some_and(|each| !self.loops.contains(each, edge.block));
                add(value, end - 1, if leaves { 0.0 } else { data.frequency * edge.probability });
            }
            start = end;
        }
        Uses { starts, all }
    }

    /// The position of the first use from position `from` of a block on. It is exact within the block.
    pub fn next_use(&self, function: &MachineFunction, value: Virtual, block: Block, from: u32) -> u32 {
        let (uses, number) =
            (self.uses.get_or_init(|| self.list_uses(function)), self.liveness.number(value));
        let uses = &uses.all[uses.starts[number] as usize..uses.starts[number + 1] as usize];
        let (earlier, later) = uses.split_at(uses.partition_point(|each| each.position < from));
        let (end, frequency) = (self.block_ends[block.index()], function[block].frequency);
        if let Some(next) = later.first().filter(|next| next.position + 1 < end) {
            return next.position;
        }
        let cost = |each: &Use| {
            each.position
                + match each.frequency / frequency {
                    0.0 => LOOP_EXIT,
                    ..0.02 => 2000,
                    ..0.3 => 60,
                    ..0.45 => 10,
                    _ => 0,
                }
        };
        let (mut around, mut exits) = (self.loops.of(block), 0);
        while let Some(each) = around.filter(|_| exits < MOST_LOOPS) {
            let (start, end) = self.span_of(each);
            let ahead = later.iter().take(MOST_USES).take_while(|each| each.position < end).map(cost);
            let behind = &earlier[earlier.partition_point(|each| each.position < start)..];
            let next_trip = behind.iter().take(MOST_USES).map(|each| cost(each) + end - start);
            if let Some(nearest) = ahead.chain(next_trip).min() {
                return nearest + exits * LOOP_EXIT;
            }
            (around, exits) = (self.loops.parent(each), exits + 1);
        }
        later.iter().take(MOST_USES).map(cost).min().unwrap_or(end + LOOP_EXIT) + exits * LOOP_EXIT
    }
}
