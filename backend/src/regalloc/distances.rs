//! Estimates where a value is next used, when that is beyond the current block.
//!
//! Few values are ever asked about, so no dataflow finds the distances. The answer is the next use in the order of
//! the blocks, or an earlier one on the loop's next trip. A use counts as further off if it runs less often, and a
//! phi's as far as the next use of its result.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use xllc_ir::Block;

use super::liveness::Liveness;
use super::survey::Survey;
use crate::analysis::Loops;
use crate::machine::{MachineFunction, Virtual};

/// Added for leaving a loop, so that any use within the loop is nearer than any after it.
pub const LOOP_EXIT: u32 = 1 << 20;
/// So many loops are searched from the inside out, so many uses in each, and so many phis in a row.
const MOST_LOOPS: u32 = 3;
const MOST_USES: usize = 4;
const MOST_PHIS: u32 = 16;
/// What is added for a use that runs at most so often beside the block that asks.
const RARITIES: [(f32, u32); 4] = [(0.44, 10), (0.29, 50), (0.02, 2000), (0.0, LOOP_EXIT)];
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Use {
    position: u32,
    /// 0 on an edge that leaves its loop.
    frequency: f32,
    /// It takes the value on an edge, whose position is the end of its source.
    phi: PackedOption<Virtual>,
}

impl Use {
    /// Whether it belongs to a block before the one that starts at a position.
    #[inline]
    fn is_before(&self, start: u32) -> bool {
        self.position < start + u32::from(self.phi.is_some())
    }
}

struct Tables {
    /// Each value's first use in each block, in order; and where they start, by the numbers of [`Liveness`].
    uses: Vec<Use>,
    starts: Vec<u32>,
    /// By value: the end of the last block that asked, and the answer.
    answers: Vec<Cell<(u32, u32)>>,
    /// By value, for a phi: its block, and how far from the start of that it is used.
    phis: Vec<Cell<(Block, u32)>>,
    loops: Vec<Range<u32>>,
}

pub struct Distances<'a> {
    loops: &'a Loops,
    liveness: &'a Liveness,
    survey: &'a Survey,
    tables: OnceCell<Tables>,
}

impl<'a> Distances<'a> {
    pub fn new(loops: &'a Loops, liveness: &'a Liveness, survey: &'a Survey) -> Self {
        Self { loops, liveness, survey, tables: OnceCell::new() }
    }

    fn tables(&self, function: &MachineFunction) -> Tables {
        let (liveness, loops, spans) = (self.liveness, self.loops, &self.survey.blocks);
        let mut starts = vec![0; liveness.number_count() + 2];
        liveness.all_reads().iter().for_each(|read| starts[liveness.number(read.value) + 2] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut uses = vec![Use::default(); liveness.all_reads().len()];
        let mut add = |value: Virtual, each: Use| {
            let next = &mut starts[liveness.number(value) + 1];
            uses[*next as usize] = each;
            *next += 1;
        };
        let phis = vec![Cell::new((function.entry(), UNKNOWN)); function.registers.len()];
        for &block in loops.order().blocks() {
            let (data, span) = (&function[block], &spans[block.index()]);
            for read in liveness.own_reads(block) {
                add(
                    read.value,
                    Use { position: span.start + read.index, frequency: data.frequency, phi: None.into() },
                );
            }
            for read in liveness.onward_reads(block) {
                let edge = data.successors()[read.index as usize];
                let leaves = loops.of(block).is_some_and(|each| !loops.contains(each, edge.block));
                let frequency = if leaves { 0.0 } else { data.frequency * edge.probability };
                add(read.value, Use { position: span.end, frequency, phi: read.phi });
                if let Some(phi) = read.phi.expand() {
                    phis[phi.index()].set((edge.block, UNKNOWN));
                }
            }
        }
        let span =
            |blocks: &[Block]| spans[blocks[0].index()].start..spans[blocks[blocks.len() - 1].index()].end;
        let loops = loops.all().map(|each| span(loops.blocks(each))).collect();
        Tables { uses, starts, answers: vec![Cell::new((0, 0)); phis.len()], phis, loops }
    }

    /// Whether the loop that starts at `header` uses a value from before it.
    pub fn is_used_in_loop(&self, function: &MachineFunction, value: Virtual, header: Block) -> bool {
        let search = self.search(function);
        let span = &search.tables.loops[self.loops.of(header).expect("a loop").index()];
        let uses = search.uses_of(value);
        let onward = &uses[uses.partition_point(|each| each.is_before(span.start))..];
        let mut inside = onward.iter().take_while(|each| each.is_before(span.end));
        inside.any(|each| search.delay(each, function[header].frequency, 0) < LOOP_EXIT)
    }

    /// The position of the first use after a block, which ends at `end`.
    #[inline(always)]
    pub fn next_use(&self, function: &MachineFunction, value: Virtual, block: Block, end: u32) -> u32 {
        match self.tables.get().map(|tables| tables.answers[value.index()].get()) {
            Some((asked_at, answer)) if asked_at == end => answer,
            _ => self.answer(function, value, block, end),
        }
    }

    #[inline(never)]
    fn answer(&self, function: &MachineFunction, value: Virtual, block: Block, end: u32) -> u32 {
        let search = self.search(function);
        let answer = search.next_use(value, block, 0);
        search.tables.answers[value.index()].set((end, answer));
        answer
    }

    fn search<'s>(&'s self, function: &'s MachineFunction) -> Search<'s> {
        Search { distances: self, tables: self.tables.get_or_init(|| self.tables(function)), function }
    }
}

struct Search<'s> {
    distances: &'s Distances<'s>,
    tables: &'s Tables,
    function: &'s MachineFunction,
}

impl Search<'_> {
    #[inline]
    fn uses_of(&self, value: Virtual) -> &[Use] {
        let (Tables { uses, starts, .. }, number) = (self.tables, self.distances.liveness.number(value));
        &uses[starts[number] as usize..starts[number + 1] as usize]
    }

    /// `phis` counts those that have led to this value.
    fn next_use(&self, value: Virtual, block: Block, phis: u32) -> u32 {
        let (loops, end) = (self.distances.loops, self.distances.survey.blocks[block.index()].end);
        let uses = self.uses_of(value);
        let (earlier, later) = uses.split_at(uses.partition_point(|each| each.position < end));
        let frequency = self.function[block].frequency;
        let (mut around, mut exits, mut best) = (loops.of(block), 0, UNKNOWN);
        while best > end + exits * LOOP_EXIT {
            let span = around.filter(|_| exits < MOST_LOOPS).map(|each| &self.tables.loops[each.index()]);
            let mut consider = |uses: &[Use], offset: u32| {
                for each in uses.iter().take(MOST_USES) {
                    if each.position + offset >= best || span.is_some_and(|span| !each.is_before(span.end)) {
                        break;
                    }
                    best = best.min(each.position + offset + self.delay(each, frequency, phis));
                }
            };
            consider(later, exits * LOOP_EXIT);
            let Some(span) = span else { break };
            let behind = &earlier[earlier.partition_point(|each| each.is_before(span.start))..];
            consider(behind, exits * LOOP_EXIT + span.end - span.start);
            (around, exits) = (around.and_then(|each| loops.parent(each)), exits + 1);
        }
        best.clamp(end, end + 2 * MOST_LOOPS * LOOP_EXIT)
    }

    /// How much further off a use counts than it is, from a block of this frequency.
    #[inline]
    fn delay(&self, each: &Use, frequency: f32, phis: u32) -> u32 {
        let rarity =
            RARITIES.iter().map(|&(share, delay)| delay * u32::from(each.frequency <= share * frequency));
        let rarity: u32 = rarity.sum();
        rarity + each.phi.expand().map_or(0, |phi| self.after_phi(phi, phis))
    }

    fn after_phi(&self, phi: Virtual, phis: u32) -> u32 {
        let known = &self.tables.phis[phi.index()];
        let (block, distance) = known.get();
        if distance != UNKNOWN || phis == MOST_PHIS {
            return if distance == UNKNOWN { 0 } else { distance };
        }
        // A cycle of phis that comes back here has found no use.
        known.set((block, LOOP_EXIT));
        let span = &self.distances.survey.blocks[block.index()];
        let next = match self.distances.survey.values[phi.index()].first_use {
            within if within < span.end => within,
            _ => self.next_use(phi, block, phis + 1),
        };
        known.set((block, next - span.start));
        next - span.start
    }
}
