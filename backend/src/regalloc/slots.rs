//! Gives spilled values their slots, and decides where each is stored.
//!
//! A phi shares a slot with those of its operands that it does not overlap, which makes the edge free. After
//! that, a slot is reused once all that it held has ended.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use super::edges::{EdgeMove, spill};
use super::walk::{Birth, NOWHERE, Walk};
use crate::machine::{Inst, Opcode, Operand, Slot, Tour, Virtual, refill};

/// Groups with more stretches than this take no more members, which keeps merging linear.
const MOST_STRETCHES: usize = 2048;

/// An instruction, with the block and the index before which it goes.
pub type Store = (xllc_ir::Block, usize, Inst);

/// Empty if nothing is spilled.
#[derive(Default)]
pub struct Slots(Vec<PackedOption<Slot>>);

impl Slots {
    pub fn of(&self, value: Virtual) -> Option<Slot> {
        self.0.get(value.index())?.expand()
    }
}

/// Values that share a slot, and the stretches in which one of them is live.
#[derive(Default)]
struct Group {
    members: Vec<Virtual>,
    /// In order and apart, unless the group is closed.
    stretches: Vec<(u32, u32)>,
    /// Whether it takes only the members that it must.
    is_closed: bool,
    /// Among groups that start together, the lowest gets its slot first.
    rank: usize,
}

impl Group {
    fn meets(&self, (start, end): (u32, u32)) -> bool {
        self.stretches
            .get(self.stretches.partition_point(|own| own.1 <= start))
            .is_some_and(|own| own.0 < end)
    }

    fn start(&self) -> Option<u32> {
        self.stretches.iter().map(|stretch| stretch.0).min()
    }
}

struct Groups {
    groups: Vec<Group>,
    group_of: FxHashMap<Virtual, usize>,
}

impl Groups {
    /// The smaller group joins the larger, so a merge costs no more than the smaller's size.
    fn merge(&mut self, one: Virtual, other: Virtual, required: bool) {
        let (Some(&first), Some(&second)) = (self.group_of.get(&one), self.group_of.get(&other)) else {
            return;
        };
        let (rank, mut pair) = (self.groups[first].rank, [first, second]);
        pair.sort_by_key(|&index| self.groups[index].stretches.len());
        let Ok([small, large]) = self.groups.get_disjoint_mut(pair) else { return };
        let fits = !small.is_closed
            && !large.is_closed
            && small.stretches.len() + large.stretches.len() <= MOST_STRETCHES
            && !small.stretches.iter().any(|&stretch| large.meets(stretch));
        if !fits && !required {
            return;
        }
        let Group { members, stretches, .. } = std::mem::take(small);
        for stretch in stretches {
            let at = if fits {
                large.stretches.partition_point(|&own| own < stretch)
            } else {
                large.stretches.len()
            };
            large.stretches.insert(at, stretch);
        }
        self.group_of.extend(members.iter().map(|&member| (member, pair[1])));
        large.members.extend(members);
        (large.is_closed, large.rank) = (!fits, rank);
    }
}

impl<const WORDS: usize> Walk<'_, WORDS> {
    /// Has each parked value stored at its definition, or on every edge out of the branch that defines it.
    pub fn store_parked_values(&mut self) {
        for &(value, _) in self.liveness.parked.all() {
            if self.facts(value).is_rematerializable() {
                continue;
            }
            let state = &mut self.values[value.index()];
            (state.needs_slot, state.store_weight) = (true, f32::INFINITY);
        }
        let is_late = |birth: &&Birth| {
            self.liveness.parked.contains(birth.value)
                && birth.index as usize > self.function[birth.block].body_end(self.function.isa)
        };
        let on_edges = |birth: &Birth| {
            let (birth, edges) = (*birth, self.function[birth.block].successors());
            edges.iter().map(move |edge| Birth { block: edge.block, index: 0, ..birth })
        };
        let later: Vec<Birth> = self.births.iter().filter(is_late).flat_map(on_edges).collect();
        self.births.extend(later);
    }

    pub fn choose_slots(&mut self, moves: &[EdgeMove], shared: &[(Virtual, Virtual)]) -> Slots {
        if !self.values.iter().any(|state| state.needs_slot) {
            return Slots::default();
        }
        let mut all = Groups { groups: Vec::new(), group_of: FxHashMap::default() };
        for segment in self.survey.segments.iter().rev().filter(|each| self.state(each.value).needs_slot) {
            let index = *all.group_of.entry(segment.value).or_insert_with(|| {
                all.groups.push(Group {
                    members: vec![segment.value],
                    rank: all.groups.len(),
                    ..Group::default()
                });
                all.groups.len() - 1
            });
            all.groups[index].stretches.push((segment.start, segment.end));
        }
        let end_of = |position: u32| {
            2 * self.survey.blocks[self.loops.order().blocks()[position as usize].index()].end
        };
        for (value, blocks) in self.liveness.parked.all() {
            if let Some(&index) = all.group_of.get(value) {
                let stretches = &mut all.groups[index].stretches;
                *stretches = vec![(stretches[0].0, end_of(*blocks.end()))];
            }
        }
        shared.iter().for_each(|&(phi, operand)| all.merge(phi, operand, true));
        // After `longjmp`, a value may be read where it seems dead.
        let reuses = !self.function.frame.returns_twice;
        let mut into_slots: Vec<&EdgeMove> =
            moves.iter().filter(|each| each.to == NOWHERE && each.result != each.value && reuses).collect();
        into_slots.sort_by_cached_key(|each| {
            (each.from != NOWHERE, Reverse(self.function.edge_frequency(each.block, each.join).to_bits()))
        });
        into_slots.iter().for_each(|each| all.merge(each.result, each.value, false));

        let mut groups = all.groups;
        groups.retain(|group| !group.members.is_empty());
        groups.sort_by_cached_key(|group| (group.start(), group.rank));
        let mut slots = Slots(vec![None.into(); self.values.len()]);
        let mut by_shape: FxHashMap<(u8, u64), BinaryHeap<_>> = FxHashMap::default();
        for group in groups {
            let (start, Group { members, stretches, .. }) = (group.start(), group);
            let widest =
                members.iter().copied().max_by_key(|&each| self.spill_bytes(each)).expect("a member");
            let in_use = by_shape.entry((self.facts(widest).bank, self.spill_bytes(widest))).or_default();
            let has_ended = in_use.peek().is_some_and(|&Reverse((end, _))| reuses && Some(end) <= start);
            let slot = has_ended
                .then(|| in_use.pop())
                .flatten()
                .map_or_else(|| self.new_slot(widest), |Reverse((_, slot))| slot);
            in_use.push(Reverse((stretches.iter().map(|stretch| stretch.1).max().unwrap_or(0), slot)));
            members.iter().for_each(|member| slots.0[member.index()] = slot.into());
        }
        slots
    }

    /// A value is stored once, at its definition, where its evictions would cost more. Returns those stores, last first,
    /// and which values have one.
    pub fn stores_at_birth(&self, slots: &Slots) -> (Vec<Store>, Vec<bool>) {
        let isa = self.function.isa;
        let mut at_birth = vec![false; slots.0.len()];
        let mut stores: Vec<Store> = Vec::new();
        let mut starts = FxHashMap::default();
        for birth in self
            .births
            .iter()
            .take_while(|_| !slots.0.is_empty())
            .filter(|birth| self.state(birth.value).store_weight > 0.0)
        {
            let (facts, data) = (self.facts(birth.value), &self.function[birth.block]);
            let Some(slot) = slots.of(birth.value) else { continue };
            if self.state(birth.value).store_weight < 0.5 * facts.frequency
                || birth.index as usize > data.body_end(isa)
            {
                continue;
            }
            let (phis, opening) = *starts
                .entry(birth.block)
                .or_insert_with(|| (data.phi_count(), self.opening_length(birth.block)));
            let opening = if isa.banks[facts.bank as usize].per_lane { opening } else { 0 };
            let index = (birth.index as usize).max(opening).max(phis);
            stores.push((birth.block, index, spill(slot, self.register_at(birth.value, birth.unit))));
            at_birth[birth.value.index()] = true;
        }
        let order = self.loops.order();
        stores.sort_by_key(|&(block, index, _)| Reverse((order.position(block), index)));
        (stores, at_birth)
    }

    /// Drops the phis, gives loads and stores their slots, and puts the stores at birth in the place of the others.
    pub fn place_stores(&mut self, slots: &Slots, mut stores: Vec<Store>, at_birth: &[bool]) {
        let (out, mut tour) = (&mut Vec::new(), Tour::new(self.loops.order().blocks()));
        let has_slot = |inst: &Inst| matches!(inst.opcode, Opcode::SPILL | Opcode::RELOAD);
        while let Some(block) = tour.next(self.function) {
            let data = &mut self.function[block];
            if slots.0.is_empty()
                || stores.last().is_none_or(|store| store.0 != block) && !data.insts.iter().any(has_slot)
            {
                if let phis @ 1.. = data.phi_count() {
                    data.insts.drain(..phis);
                }
                continue;
            }
            let mut old = std::mem::take(&mut data.insts);
            for (index, mut inst) in old.drain(..).enumerate() {
                while let Some((.., store)) = stores.pop_if(|store| (store.0, store.1) == (block, index)) {
                    out.push(store);
                }
                let operand = match inst.opcode {
                    Opcode::PHI => continue,
                    Opcode::SPILL => inst.operands.first_mut(),
                    Opcode::RELOAD => inst.operands.last_mut(),
                    _ => None,
                };
                if let Some(Operand::Slot(slot, _)) = operand {
                    let value = Virtual::new(slot.index());
                    *slot = slots.of(value).expect("a spilled value's slot");
                    if at_birth[value.index()] && inst.is(Opcode::SPILL) {
                        continue;
                    }
                }
                out.push(inst);
            }
            data.insts = refill(old, out);
        }
    }

    /// The index after the last instruction that opens an allocated block.
    fn opening_length(&self, block: xllc_ir::Block) -> usize {
        let (isa, insts) = (self.function.isa, &self.function[block].insts);
        let opens = |inst: &Inst| isa.has(inst, crate::machine::Traits::OPENS_BLOCK);
        let lead = insts.iter().take_while(|inst| {
            opens(inst) || inst.is(Opcode::PHI) || inst.marks.contains(crate::machine::Marks::ALLOCATOR)
        });
        insts[..lead.count()].iter().rposition(opens).map_or(0, |last| last + 1)
    }
}
