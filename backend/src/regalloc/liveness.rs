//! Which virtual registers are live into each block, and how far away each one's next use is.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_ir::Block;

use super::parked::Parked;
use crate::analysis::Loops;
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
        let (blocks, values) = (function.blocks.len(), function.registers.len());
        let mut this = Self {
            live_in: vec![0..0; blocks],
            entries: Vec::with_capacity(4 * blocks),
            phi_distances: vec![0; values],
            phi_operands: FxHashMap::default(),
            parked,
        };
        // Each block's first uses, at `first_uses[block]`; its own phis count among them.
        let mut first_uses = vec![0..0; blocks];
        let mut uses: Vec<(Virtual, u32)> = Vec::with_capacity(values.min(4 * blocks));
        let mut homes = vec![u32::MAX; values];
        let mut seen_in = vec![u32::MAX; values];
        let mut tour = Tour::new(loops.order().blocks());
        while let Some(block) = tour.next(function) {
            let start = uses.len();
            for (distance, inst) in (0..).zip(&function[block].insts) {
                if !inst.is(Opcode::PHI) {
                    for value in inst.virtual_uses() {
                        if std::mem::replace(&mut seen_in[value.index()], block.as_u32()) != block.as_u32() {
                            uses.push((value, distance));
                        }
                    }
                }
                for value in inst.virtual_defs() {
                    homes[value.index()] = block.as_u32();
                    if !inst.is(Opcode::PHI) {
                        seen_in[value.index()] = block.as_u32();
                    }
                }
            }
            first_uses[block.index()] = start..uses.len();
            let sources = function[block].predecessors();
            if sources.len() > MOST_SEARCHED {
                this.phi_operands.extend(sources.iter().map(|&from| (from, block)).zip(1..));
            }
        }

        let mut distances = seen_in;
        distances.fill(DEAD);
        let mut live = Vec::new();
        let mut stale = vec![true; blocks];
        let mut again = true;
        while std::mem::take(&mut again) {
            let mut tour = Tour::new(loops.order().blocks()).backward();
            while let Some(block) = tour.next(function) {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                let mut note = |value: Virtual, distance: u32| {
                    let known = &mut distances[value.index()];
                    if *known == DEAD {
                        live.push(value);
                    }
                    *known = distance.min(*known).min(FARTHEST);
                };
                let length = function[block].insts.len() as u32;
                this.for_each_live_out(function, loops, block, |value, distance| {
                    note(value, distance + length)
                });
                uses[first_uses[block.index()].clone()]
                    .iter()
                    .for_each(|&(value, distance)| note(value, distance));
                for phi in function[block].insts.iter().take_while(|inst| inst.is(Opcode::PHI)) {
                    phi.virtual_defs()
                        .for_each(|value| this.phi_distances[value.index()] = distances[value.index()]);
                }
                let start = this.entries.len();
                for value in live.drain(..) {
                    let distance = std::mem::replace(&mut distances[value.index()], DEAD);
                    if homes[value.index()] != block.as_u32() {
                        this.entries.push((value, distance));
                    }
                }
                let old = this.live_in[block.index()].clone();
                if old.len() == this.entries.len() - start {
                    this.entries.copy_within(start.., old.start as usize);
                    this.entries.truncate(start);
                    continue;
                }
                room = room.checked_sub(this.entries.len() - start - old.len())?;
                this.live_in[block.index()] = start as u32..this.entries.len() as u32;
                for &from in function[block].predecessors() {
                    stale[from.index()] = true;
                    again |= loops.order().position(from) >= loops.order().position(block);
                }
            }
        }
        Some(this)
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
