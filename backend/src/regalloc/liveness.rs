//! Which virtual registers are live into each block, and how far away each one's next use is.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::Block;

use super::parked::Parked;
use crate::analysis::{Loop, Loops};
use crate::machine::{MachineFunction, Opcode, Reg, Tour, Virtual};

/// Added for leaving a loop, so that any use within the loop is nearer than any after it.
pub const LOOP_EXIT: u32 = 1 << 20;
pub const DEAD: u32 = u32::MAX;
const FARTHEST: u32 = 1 << 30;
/// Values are parked where the live sets would hold more than this many for each instruction, and in all.
const MOST_PER_INSTRUCTION: usize = 20;
const LEAST_CROWD: usize = 50_000;
/// Searching more predecessors than this, once for each of them, would take quadratic time.
const MOST_SEARCHED: usize = 16;
/// Each level of a nest looks ahead over all that is inside it, so the deeper ones take further sweeps instead.
const MOST_FORESEEN: usize = 4;

pub struct Liveness {
    /// For each block, its part of `entries`.
    live_in: Vec<Range<u32>>,
    entries: Vec<(Virtual, u32)>,
    /// For a phi, the distance from the start of its block to its first use.
    phi_distances: Vec<u32>,
    /// The phi operand of each edge into a wide join.
    phi_operands: FxHashMap<(Block, Block), u32>,
    pub parked: Parked,
}

/// Where each value is defined, and where each block first uses it.
struct Mentions {
    homes: Vec<Block>,
    /// For each block, its part of `uses`. Its own phis count among what it uses.
    spans: Vec<Range<usize>>,
    uses: Vec<(Virtual, u32)>,
}

impl Mentions {
    fn new(function: &MachineFunction, loops: &Loops) -> Self {
        let (blocks, values) = (function.blocks.len(), function.registers.len());
        let (mut homes, mut seen_in) =
            (vec![Block::reserved_value(); values], vec![Block::reserved_value(); values]);
        let (mut spans, mut uses) = (vec![0..0; blocks], Vec::with_capacity(values.min(4 * blocks)));
        let mut tour = Tour::new(loops.order().blocks());
        while let Some(block) = tour.next(function) {
            let (start, phis) = (uses.len(), function[block].phi_count());
            let (phis, rest) = function[block].insts.split_at(phis);
            phis.iter()
                .filter_map(|phi| phi.reg(0).as_virtual())
                .for_each(|value| homes[value.index()] = block);
            for (distance, inst) in (phis.len() as u32..).zip(rest) {
                for operand in &inst.operands {
                    let Some(value) = operand.reg().and_then(Reg::as_virtual) else { continue };
                    let is_first = std::mem::replace(&mut seen_in[value.index()], block) != block;
                    if operand.as_def().is_some() {
                        homes[value.index()] = block;
                    } else if is_first {
                        uses.push((value, distance));
                    }
                }
            }
            spans[block.index()] = start..uses.len();
        }
        Self { homes, spans, uses }
    }

    #[inline]
    fn home(&self, value: Virtual) -> Block {
        self.homes[value.index()]
    }

    fn first_uses(&self, block: Block) -> &[(Virtual, u32)] {
        &self.uses[self.spans[block.index()].clone()]
    }
}

/// The values that are live at one point, with the least distance to a use of each.
struct LiveSet {
    distances: Vec<u32>,
    values: Vec<Virtual>,
}

impl LiveSet {
    #[inline]
    fn note(&mut self, value: Virtual, distance: u32) {
        let known = &mut self.distances[value.index()];
        if *known == DEAD {
            self.values.push(value);
        }
        *known = distance.min(*known).min(FARTHEST);
    }
}

impl Liveness {
    pub fn new(function: &MachineFunction, loops: &Loops) -> Self {
        let size: usize = function.blocks.values().map(|block| block.insts.len()).sum();
        let room = (MOST_PER_INSTRUCTION * size).max(LEAST_CROWD);
        Self::within(function, loops, Parked::default(), room).unwrap_or_else(|| {
            Self::within(function, loops, Parked::choose(function, loops), usize::MAX).expect("no limit")
        })
    }

    /// Gives up when the live sets hold more than `room` values in all.
    fn within(function: &MachineFunction, loops: &Loops, parked: Parked, mut room: usize) -> Option<Self> {
        let blocks = function.blocks.len();
        let mut this = Self {
            live_in: vec![0..0; blocks],
            entries: Vec::with_capacity(4 * blocks),
            phi_distances: vec![0; function.registers.len()],
            phi_operands: FxHashMap::default(),
            parked,
        };
        for &block in loops.order().blocks() {
            let sources = function[block].predecessors();
            if sources.len() > MOST_SEARCHED {
                this.phi_operands.extend(sources.iter().map(|&from| (from, block)).zip(1..));
            }
        }
        let mentions = Mentions::new(function, loops);
        let mut live = LiveSet { distances: vec![DEAD; function.registers.len()], values: Vec::new() };
        let mut stale = vec![true; blocks];
        // In a cycle that is no loop, a block may come to a header before that has been foreseen.
        let (mut again, mut foresees) = (true, this.parked.is_empty() && loops.is_reducible());
        while std::mem::take(&mut again) {
            let mut tour = Tour::new(loops.order().blocks()).backward();
            while let Some(block) = tour.next(function) {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                let around = std::iter::successors(loops.of(block), |&each| loops.parent(each));
                let ending = around.take_while(|&each| foresees && loops.blocks(each).last() == Some(&block));
                for each in
                    ending.take(MOST_FORESEEN).collect::<SmallVec<[_; MOST_FORESEEN]>>().into_iter().rev()
                {
                    if loops.depth(each) as usize <= MOST_FORESEEN && loops.header(each) != block {
                        this.foresee(function, loops, each, &mentions, &mut live);
                        let is_outside = |value| !loops.contains(each, mentions.home(value));
                        room = room.checked_sub(this.record(loops.header(each), &mut live, is_outside))?;
                    }
                }
                let length = function[block].insts.len() as u32;
                this.for_each_live_out(function, loops, block, |value, distance| {
                    live.note(value, distance + length)
                });
                mentions.first_uses(block).iter().for_each(|&(value, distance)| live.note(value, distance));
                for phi in function[block].insts.iter().take_while(|inst| inst.is(Opcode::PHI)) {
                    phi.virtual_defs()
                        .for_each(|value| this.phi_distances[value.index()] = live.distances[value.index()]);
                }
                let added = this.record(block, &mut live, |value| mentions.home(value) != block);
                room = room.checked_sub(added)?;
                for &from in function[block].predecessors().iter().filter(|_| added > 0) {
                    stale[from.index()] = true;
                    again |= loops.order().position(from) >= loops.order().position(block);
                }
            }
            foresees = false;
        }
        Some(this)
    }

    /// Notes what a loop uses and what is live after it. With that at its header, one sweep does for the loop.
    fn foresee(
        &self,
        function: &MachineFunction,
        loops: &Loops,
        each: Loop,
        mentions: &Mentions,
        live: &mut LiveSet,
    ) {
        let mut start = 0;
        for &block in loops.blocks(each) {
            mentions
                .first_uses(block)
                .iter()
                .for_each(|&(value, distance)| live.note(value, start + distance));
            start += function[block].insts.len() as u32;
            // The blocks of the loop have no values yet, so its edges give only their phis' operands.
            self.for_each_live_out(function, loops, block, |value, distance| {
                live.note(value, start + distance)
            });
        }
    }

    /// Empties `live` into a block's set, which never shrinks. Returns by how much that has grown.
    #[inline]
    fn record(&mut self, block: Block, live: &mut LiveSet, is_older: impl Fn(Virtual) -> bool) -> usize {
        let (old, start) = (self.live_in[block.index()].clone(), self.entries.len());
        for value in live.values.drain(..) {
            let distance = std::mem::replace(&mut live.distances[value.index()], DEAD);
            if is_older(value) {
                self.entries.push((value, distance));
            }
        }
        let added = self.entries.len() - start - old.len();
        if added == 0 {
            self.entries.copy_within(start.., old.start as usize);
            self.entries.truncate(start);
        } else {
            self.live_in[block.index()] = start as u32..self.entries.len() as u32;
        }
        added
    }

    /// Without the block's phis, and with only those parked values that it uses.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[(Virtual, u32)] {
        let range = &self.live_in[block.index()];
        &self.entries[range.start as usize..range.end as usize]
    }

    /// Says that `new` is live into a block in the place of `old`.
    pub fn rename(&mut self, block: Block, old: Virtual, new: Virtual) {
        let range = &self.live_in[block.index()];
        let entries = &mut self.entries[range.start as usize..range.end as usize];
        entries.iter_mut().filter(|entry| entry.0 == old).for_each(|entry| entry.0 = new);
    }

    /// [`DEAD`] for an unused phi.
    pub fn phi_distance(&self, phi: Virtual) -> u32 {
        self.phi_distances[phi.index()]
    }

    /// The operand that the phis of `to` take from `from`.
    fn phi_operand(&self, function: &MachineFunction, from: Block, to: Block) -> usize {
        match function[to].predecessors().len() {
            ..=MOST_SEARCHED => function[to].phi_operand_index(from),
            _ => self.phi_operands[&(from, to)] as usize,
        }
    }

    /// Calls `visit` with each value that is live at the end of a block, and its distance from there. A value
    /// comes once for each way in which it is live.
    #[inline]
    pub fn for_each_live_out(
        &self,
        function: &MachineFunction,
        loops: &Loops,
        block: Block,
        mut visit: impl FnMut(Virtual, u32),
    ) {
        if !self.parked.is_empty() {
            // They keep their registers until they are stored.
            self.parked.born_in(loops.order().position(block)).for_each(|value| visit(value, 2 * LOOP_EXIT));
        }
        for edge in function[block].successors() {
            let penalty = match edge.probability {
                _ if loops.of(block).is_some_and(|each| !loops.contains(each, edge.block)) => LOOP_EXIT,
                ..0.02 => 2000,
                ..0.3 => 60,
                ..0.45 => 10,
                _ => 0,
            };
            let has_parked = !self.parked.is_empty();
            let live = self
                .live_in(edge.block)
                .iter()
                .filter(|entry| !(has_parked && self.parked.contains(entry.0)));
            live.for_each(|&(value, distance)| visit(value, distance + penalty));
            let mut phis =
                function[edge.block].insts.iter().take_while(|inst| inst.is(Opcode::PHI)).peekable();
            let operand =
                if phis.peek().is_some() { self.phi_operand(function, block, edge.block) } else { 0 };
            for phi in phis {
                if let (Some(result), Some(value)) =
                    (phi.reg(0).as_virtual(), phi.operands[operand].as_use().and_then(Reg::as_virtual))
                {
                    visit(value, self.phi_distance(result).min(FARTHEST) + penalty);
                }
            }
        }
    }
}
