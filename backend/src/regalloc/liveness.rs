//! Which virtual registers are live into and out of each block.
//!
//! Only the values that leave their blocks are numbered, in the order of their definitions, so those that are live
//! together lie in few words. One backward sweep ignores back edges, and a forward one gives each loop what is live into
//! its header (Boissinot and others). Only an irreducible graph is swept until nothing changes.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;
use xllc_ir::Block;

use super::parked::Parked;
use super::sets::{Draft, SetId, Sets, Word};
use crate::analysis::Loops;
use crate::machine::{MachineFunction, Opcode, Operand, Reg, Tour, Virtual};

/// Values are parked where the live sets would hold more words than this for each instruction, and in all.
const MOST_PER_INSTRUCTION: usize = 8;
const LEAST_CROWD: usize = 50_000;
/// Searching more predecessors than this, once for each of them, would take quadratic time.
const MOST_SEARCHED: usize = 16;
/// The number of every value that stays in its block. No set has it.
const LOCAL: u32 = 0;

#[derive(Clone, Copy)]
pub struct Read {
    pub value: Virtual,
    /// That of the first instruction that reads it, or of the successor whose phi does.
    pub index: u32,
    pub phi: PackedOption<Virtual>,
}

/// What a block reads that it has not defined, each value once.
#[derive(Clone, Default)]
struct Reads {
    /// Parts of [`Liveness::reads`]: its own, and those of its successors' phis.
    own: Range<u32>,
    onward: Range<u32>,
}

pub struct Liveness {
    numbers: Vec<u32>,
    values: Vec<Virtual>,
    /// For each block, the numbers of the values that it defines.
    defined: Vec<Range<u32>>,
    reads_of: Vec<Reads>,
    reads: Vec<Read>,
    sets: Sets,
    ins: Vec<SetId>,
    outs: Vec<SetId>,
    pub parked: Parked,
}

/// The values that are live at a block's start or end.
#[derive(Clone, Copy, Default)]
pub struct LiveAt(SetId);

impl Liveness {
    pub fn new(function: &MachineFunction, loops: &Loops) -> Self {
        let blocks = function.blocks.len();
        let mut this = Self {
            numbers: vec![LOCAL; function.registers.len()],
            values: Vec::new(),
            defined: Vec::new(),
            reads_of: vec![Reads::default(); blocks],
            reads: Vec::with_capacity(4 * blocks),
            sets: Sets::default(),
            ins: Vec::new(),
            outs: Vec::new(),
            parked: Parked::default(),
        };
        let homes = this.note_reads(function, loops);
        this.number_values(&homes, blocks);
        let size: usize = function.blocks.values().map(|block| block.insts.len()).sum();
        if !this.solve(function, loops, (MOST_PER_INSTRUCTION * size).max(LEAST_CROWD)) {
            this.parked = Parked::choose(function, loops);
            this.solve(function, loops, usize::MAX);
        }
        this
    }

    /// Returns the number of the block that defines each value, which is one past the last if none does.
    fn note_reads(&mut self, function: &MachineFunction, loops: &Loops) -> Vec<u32> {
        let nowhere = function.blocks.len() as u32;
        let mut homes = vec![nowhere; function.registers.len()];
        let mut seen_in = homes.clone();
        let mut wide_edges = FxHashMap::default();
        for (join, data) in function.blocks.iter().filter(|each| each.1.predecessors().len() > MOST_SEARCHED)
        {
            wide_edges.extend(data.predecessors().iter().map(|&from| (from, join)).zip(1..));
        }
        let mut tour = Tour::new(loops.order().blocks());
        while let Some(block) = tour.next(function) {
            let (start, number) = (self.reads.len() as u32, block.as_u32());
            for (index, inst) in (0..).zip(&function[block].insts) {
                let operands = if inst.is(Opcode::PHI) { &inst.operands[..1] } else { &inst.operands[..] };
                for operand in operands {
                    match *operand {
                        Operand::Def(reg, _) if let Some(value) = reg.as_virtual() => {
                            (homes[value.index()], seen_in[value.index()]) = (number, number);
                        }
                        Operand::Use(reg, _)
                            if let Some(value) = reg.as_virtual()
                                && seen_in[value.index()] != number =>
                        {
                            seen_in[value.index()] = number;
                            self.reads.push(Read { value, index, phi: None.into() });
                        }
                        _ => {}
                    }
                }
            }
            let middle = self.reads.len() as u32;
            for (index, edge) in (0..).zip(function[block].successors()) {
                let next = &function[edge.block];
                let phis = &next.insts[..next.phi_count()];
                let operand = match next.predecessors().len() {
                    _ if phis.is_empty() => continue,
                    ..=MOST_SEARCHED => next.phi_operand_index(block),
                    _ => wide_edges[&(block, edge.block)],
                };
                for phi in phis {
                    if let Some(value) = phi.operands[operand].as_use().and_then(Reg::as_virtual) {
                        self.reads.push(Read { value, index, phi: phi.reg(0).as_virtual().into() });
                    }
                }
            }
            self.reads_of[block.index()] =
                Reads { own: start..middle, onward: middle..self.reads.len() as u32 };
        }
        homes
    }

    fn number_values(&mut self, homes: &[u32], blocks: usize) {
        let (mut leaving, mut counts) = (Vec::with_capacity(self.reads.len()), vec![0; blocks + 1]);
        for &Read { value, .. } in &self.reads {
            if std::mem::replace(&mut self.numbers[value.index()], u32::MAX) == LOCAL {
                leaving.push(value);
                counts[homes[value.index()] as usize] += 1;
            }
        }
        let mut next = LOCAL + 1;
        self.defined = Vec::with_capacity(counts.len());
        for count in counts {
            self.defined.push(next..next);
            next += count;
        }
        self.values = vec![Virtual::new(0); next as usize];
        for value in leaving {
            let range = &mut self.defined[homes[value.index()] as usize];
            (self.numbers[value.index()], self.values[range.end as usize]) = (range.end, value);
            range.end += 1;
        }
    }

    fn word_count(&self) -> usize {
        self.values.len().div_ceil(64)
    }

    /// Gives up when the sets take more than `room` words.
    fn solve(&mut self, function: &MachineFunction, loops: &Loops, room: usize) -> bool {
        let (order, blocks) = (loops.order(), function.blocks.len());
        self.sets = Sets::with_capacity(4 * blocks);
        (self.ins, self.outs) = (vec![SetId::default(); blocks], vec![SetId::default(); blocks]);
        // The numbers that go on from one block to the next.
        let mut passing = vec![u64::MAX; self.word_count()];
        for number in self.parked.all().iter().map(|(value, _)| self.numbers[value.index()]) {
            passing[number as usize / 64] &= !(1 << (number % 64));
        }
        let (mut draft, mut stale, mut again) = (Draft::new(self.word_count()), vec![true; blocks], true);
        while std::mem::take(&mut again) {
            for &block in order.blocks().iter().rev() {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                let old = self.ins[block.index()];
                self.step_back(function, loops, block, &passing, &mut draft);
                if self.sets.word_count() > room {
                    return false;
                }
                if !loops.is_reducible() && self.sets.size(self.ins[block.index()]) > self.sets.size(old) {
                    for &from in function[block].predecessors() {
                        stale[from.index()] = true;
                        again |= order.position(from) >= order.position(block);
                    }
                }
            }
        }
        for each in loops.all().rev().filter(|_| loops.is_reducible()) {
            let header = loops.header(each);
            let mut rest = loops.blocks(each);
            while let [block, ..] = *rest {
                let inner = loops.headed_by(block).filter(|&inner| inner != each);
                let through = self.ins[header.index()];
                if block != header {
                    self.ins[block.index()] =
                        self.widened(self.ins[block.index()], through, &passing, &mut draft);
                }
                if inner.is_none() {
                    self.outs[block.index()] =
                        self.widened(self.outs[block.index()], through, &passing, &mut draft);
                }
                rest = &rest[inner.map_or(1, |inner| loops.blocks(inner).len())..];
            }
            if self.sets.word_count() > room {
                return false;
            }
        }
        true
    }

    #[inline]
    fn step_back(
        &mut self,
        function: &MachineFunction,
        loops: &Loops,
        block: Block,
        passing: &[u64],
        draft: &mut Draft,
    ) {
        for edge in function[block].successors() {
            pass_on(&self.sets[self.ins[edge.block.index()]], passing, draft);
        }
        self.onward_reads(block).iter().for_each(|read| draft.insert(self.numbers[read.value.index()]));
        if !self.parked.is_empty() {
            // They keep their registers until they are stored.
            let born = self.parked.born_in(loops.order().position(block));
            born.for_each(|value| draft.insert(self.numbers[value.index()]));
        }
        self.outs[block.index()] = self.sets.add(draft);
        self.own_reads(block).iter().for_each(|read| draft.insert(self.numbers[read.value.index()]));
        draft.remove(self.defined[block.index()].clone());
        self.ins[block.index()] = self.sets.add(draft);
        draft.clear();
    }

    #[inline]
    fn widened(&mut self, set: SetId, through: SetId, passing: &[u64], draft: &mut Draft) -> SetId {
        self.sets[set].iter().for_each(|&word| draft.insert_word(word));
        pass_on(&self.sets[through], passing, draft);
        let wider = self.sets.add(draft);
        draft.clear();
        wider
    }

    /// Without the block's phis, and with only those parked values that it uses.
    #[inline]
    pub fn live_in(&self, block: Block) -> LiveAt {
        LiveAt(self.ins[block.index()])
    }

    /// With the operands of its successors' phis.
    #[inline]
    pub fn live_out(&self, block: Block) -> LiveAt {
        LiveAt(self.outs[block.index()])
    }

    #[inline]
    pub fn for_each(&self, live: LiveAt, mut visit: impl FnMut(Virtual)) {
        self.sets[live.0].iter().for_each(|word| word.for_each(|number| visit(self.values[number])));
    }

    /// The values from other blocks that a block reads.
    #[inline]
    pub fn own_reads(&self, block: Block) -> &[Read] {
        let range = &self.reads_of[block.index()].own;
        &self.reads[range.start as usize..range.end as usize]
    }

    /// The operands that phis take from a block.
    #[inline]
    pub fn onward_reads(&self, block: Block) -> &[Read] {
        let range = &self.reads_of[block.index()].onward;
        &self.reads[range.start as usize..range.end as usize]
    }

    pub fn all_reads(&self) -> &[Read] {
        &self.reads
    }

    /// Below [`number_count`](Self::number_count), and apart for the values that leave their blocks.
    #[inline]
    pub fn number(&self, value: Virtual) -> usize {
        self.numbers[value.index()] as usize
    }

    pub fn number_count(&self) -> usize {
        self.values.len()
    }

    /// Says that the phis after an empty block take other values in the place of some that its predecessor defines:
    /// pairs of the old and the new.
    pub fn rename(&mut self, from: Block, empty: Block, pairs: &[(Virtual, Virtual)]) {
        let mut draft = Draft::new(self.word_count());
        for &(old, new) in pairs {
            if self.numbers[new.index()] == LOCAL {
                let number = self.numbers[old.index()];
                (self.numbers[new.index()], self.values[number as usize]) = (number, new);
            }
        }
        let [out, through] = [self.outs[from.index()], self.ins[empty.index()]].map(|set| {
            self.sets[set].iter().for_each(|&word| draft.insert_word(word));
            for (old, new) in
                pairs.iter().map(|(old, new)| (self.numbers[old.index()], self.numbers[new.index()]))
            {
                draft.remove(old..old + 1);
                draft.insert(new);
            }
            let renamed = self.sets.add(&draft);
            draft.clear();
            renamed
        });
        (self.outs[from.index()], self.ins[empty.index()], self.outs[empty.index()]) =
            (out, through, through);
    }
}

#[inline]
fn pass_on(words: &[Word], passing: &[u64], draft: &mut Draft) {
    words
        .iter()
        .for_each(|word| draft.insert_word(Word { bits: word.bits & passing[word.index as usize], ..*word }));
}

/// The live values at one place after another. A step costs only as much as changes.
pub struct LiveCursor {
    at: LiveAt,
    words: Vec<u64>,
}

impl LiveCursor {
    pub fn new(liveness: &Liveness) -> Self {
        Self { at: LiveAt::default(), words: vec![0; liveness.word_count()] }
    }

    #[inline]
    pub fn contains(&self, liveness: &Liveness, value: Virtual) -> bool {
        let number = liveness.number(value);
        self.words[number / 64] >> (number % 64) & 1 != 0
    }

    #[inline]
    pub fn jump(&mut self, liveness: &Liveness, to: LiveAt) {
        liveness.sets[self.at.0].iter().for_each(|word| self.words[word.index as usize] = 0);
        liveness.sets[to.0].iter().for_each(|word| self.words[word.index as usize] = word.bits);
        self.at = to;
    }

    /// Calls `visit` with each value that is live in only one of the two places, and with whether it is in the new one.
    #[inline]
    pub fn step(&mut self, liveness: &Liveness, to: LiveAt, mut visit: impl FnMut(Virtual, bool)) {
        for word in &liveness.sets[to.0] {
            let old = &mut self.words[word.index as usize];
            Word { bits: word.bits & !*old, ..*word }.for_each(|number| visit(liveness.values[number], true));
            *old &= !word.bits;
        }
        for word in &liveness.sets[self.at.0] {
            let bits = std::mem::take(&mut self.words[word.index as usize]);
            Word { bits, ..*word }.for_each(|number| visit(liveness.values[number], false));
        }
        self.at = LiveAt::default();
        self.jump(liveness, to);
    }
}
