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
use super::walk::{NOWHERE, Walk};
use crate::machine::{Inst, Opcode, Operand, Slot, Virtual};

/// Groups with more stretches than this take no more members, which keeps merging linear.
const MOST_STRETCHES: usize = 2048;

/// Empty if nothing is spilled.
#[derive(Default)]
pub struct Slots(Vec<PackedOption<Slot>>);

impl Slots {
    pub fn of(&self, value: Virtual) -> Option<Slot> {
        self.0.get(value.index())?.expand()
    }
}

/// Values that share a slot, and the stretches in which one of them is live, in order.
#[derive(Default)]
struct Group {
    members: Vec<Virtual>,
    stretches: Vec<(u32, u32)>,
}

struct Groups {
    groups: Vec<Group>,
    group_of: FxHashMap<Virtual, usize>,
}

impl Groups {
    fn merge(&mut self, one: Virtual, other: Virtual, required: bool) {
        let (Some(&kept), Some(&gone)) = (self.group_of.get(&one), self.group_of.get(&other)) else { return };
        if kept == gone
            || !required
                && self.groups[kept].stretches.len() + self.groups[gone].stretches.len() > MOST_STRETCHES
        {
            return;
        }
        let mut stretches = [&self.groups[kept].stretches[..], &self.groups[gone].stretches].concat();
        stretches.sort();
        if required || stretches.windows(2).all(|pair| pair[0].1 <= pair[1].0) {
            for member in std::mem::take(&mut self.groups[gone]).members {
                self.group_of.insert(member, kept);
                self.groups[kept].members.push(member);
            }
            self.groups[kept].stretches = stretches;
        }
    }
}

impl Walk<'_> {
    pub fn choose_slots(&mut self, moves: &[EdgeMove], shared: &[(Virtual, Virtual)]) -> Slots {
        if !self.values.iter().any(|state| state.needs_slot) {
            return Slots::default();
        }
        let mut all = Groups { groups: Vec::new(), group_of: FxHashMap::default() };
        for segment in self.survey.segments.iter().rev().filter(|each| self.state(each.value).needs_slot) {
            let index = *all.group_of.entry(segment.value).or_insert_with(|| {
                all.groups.push(Group { members: vec![segment.value], stretches: Vec::new() });
                all.groups.len() - 1
            });
            match all.groups[index].stretches.last_mut() {
                Some(last) if last.1 == segment.start => last.1 = segment.end,
                _ => all.groups[index].stretches.push((segment.start, segment.end)),
            }
        }
        shared.iter().for_each(|&(phi, operand)| all.merge(phi, operand, true));
        // After `longjmp`, a value may be read where it seems dead.
        let reuses = !self.function.frame.returns_twice;
        let mut into_slots: Vec<&EdgeMove> =
            moves.iter().filter(|each| each.to == NOWHERE && reuses).collect();
        into_slots.sort_by_key(|each| {
            (each.from != NOWHERE, Reverse(self.function[each.block].frequency.to_bits()))
        });
        into_slots.iter().for_each(|each| all.merge(each.result, each.value, false));

        let mut groups = all.groups;
        groups.retain(|group| !group.members.is_empty());
        groups.sort_by_key(|group| group.stretches[0].0);
        let mut slots = Slots(vec![None.into(); self.values.len()]);
        let mut by_shape: FxHashMap<(u8, u8), BinaryHeap<_>> = FxHashMap::default();
        for Group { members, stretches } in groups {
            let facts = self.facts(members[0]);
            let in_use = by_shape.entry((facts.bank, facts.width)).or_default();
            let has_ended = in_use.peek().is_some_and(|&Reverse((end, _))| reuses && end <= stretches[0].0);
            let slot = has_ended
                .then(|| in_use.pop())
                .flatten()
                .map_or_else(|| self.new_slot(members[0]), |Reverse((_, slot))| slot);
            in_use.push(Reverse((stretches.iter().map(|stretch| stretch.1).max().unwrap_or(0), slot)));
            members.iter().for_each(|member| slots.0[member.index()] = slot.into());
        }
        slots
    }

    /// Drops the phis, gives loads and stores their slots, and stores a value once at its definition where its
    /// evictions would cost more.
    pub fn place_stores(&mut self, slots: &Slots) {
        let isa = self.function.isa;
        let mut at_birth = vec![false; slots.0.len()];
        let mut stores: Vec<(xllc_ir::Block, usize, Inst)> = Vec::new();
        for birth in self.births.iter().filter(|birth| self.state(birth.value).store_weight > 0.0) {
            let (facts, data) = (self.facts(birth.value), &self.function[birth.block]);
            let Some(slot) = slots.of(birth.value) else { continue };
            if self.state(birth.value).store_weight < 0.9 * facts.frequency
                || birth.index as usize > data.body_end(isa)
            {
                continue;
            }
            let opening =
                if isa.banks[facts.bank as usize].per_lane { self.opening_length(birth.block) } else { 0 };
            let index = (birth.index as usize).max(opening).max(data.phi_count());
            stores.push((birth.block, index, spill(slot, self.register_at(birth.value, birth.unit))));
            at_birth[birth.value.index()] = true;
        }
        stores.sort_by_key(|&(block, index, _)| Reverse((block, index)));
        for (block, data) in self.function.blocks.iter_mut() {
            if slots.0.is_empty() {
                data.insts.drain(..data.phi_count());
                continue;
            }
            for (index, mut inst) in std::mem::take(&mut data.insts).into_iter().enumerate() {
                while let Some((.., store)) = stores.pop_if(|store| (store.0, store.1) == (block, index)) {
                    data.insts.push(store);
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
                data.insts.push(inst);
            }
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
