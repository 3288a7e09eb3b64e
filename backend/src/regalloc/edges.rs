//! Makes each edge into a join deliver what the join expects.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Block;

use super::moves::sequentialize;
use super::prepare::only_jumps;
use super::slots::Slots;
use super::walk::{NOWHERE, Walk, inserted};
use crate::debug::Home;
use crate::machine::{Inst, Opcode, Operand, Reg, Slot, SlotKind, Unit, UnitSet, Virtual};

/// `value`, from `from`, becomes `result`, in `to`. Either place may be [`NOWHERE`]: a slot.
#[derive(Clone, Copy)]
pub struct EdgeMove {
    pub block: Block,
    pub join: Block,
    pub value: Virtual,
    pub from: Unit,
    pub result: Virtual,
    pub to: Unit,
}

pub struct Outcome {
    /// For debug information: where the values are at the start of each block.
    pub homes: Vec<(Block, Virtual, Home)>,
    /// The edges that have got blocks, in order.
    pub split: Vec<(Block, Block)>,
}

impl<const WORDS: usize> Walk<'_, WORDS> {
    pub fn finish(&mut self, shared_slots: &[(Virtual, Virtual)]) -> Outcome {
        self.store_parked_values();
        let mut moves = Vec::new();
        for &block in self.loops.order().blocks() {
            if self.function[block].predecessors().len() > 1 {
                self.collect_moves(block, &mut moves);
            }
        }
        let slots = self.choose_slots(&moves, shared_slots);
        let (stores, is_stored_at_birth) = self.stores_at_birth(&slots);
        moves.retain(|each| {
            !(each.result == each.value && each.to == NOWHERE && is_stored_at_birth[each.value.index()])
        });

        let (mut code, mut places, mut split) = (Vec::new(), Vec::new(), Vec::new());
        for edge in moves.chunk_by(|one, other| (one.block, one.join) == (other.block, other.join)) {
            let (start, EdgeMove { mut block, join, .. }) = (code.len(), edge[0]);
            self.resolve(edge, &slots, &mut code);
            if code.len() > start && !only_jumps(self.function, &self.function[block]) {
                split.push((block, join));
                block = self.function.split_edge(block, join);
            }
            places.push((block, code.len() - start));
        }
        self.lay_out();
        let homes = if self.function.debug_values().is_some() { self.homes(&slots) } else { Vec::new() };
        self.place_stores(&slots, stores, &is_stored_at_birth);
        let mut code = code.into_iter();
        for (block, length) in places.into_iter().filter(|&(_, length)| length > 0) {
            let insts = &mut self.function[block].insts;
            let jump = insts.pop();
            insts.extend(code.by_ref().take(length).chain(jump));
        }
        Outcome { homes, split }
    }

    /// In the order of the walk, with each new block after its source.
    fn lay_out(&mut self) {
        let (function, order) = (&mut *self.function, self.loops.order());
        function.layout.clear();
        for &block in order.blocks() {
            function.layout.push(block);
            let onward = function.blocks[block].successors().iter().map(|edge| edge.block);
            function.layout.extend(onward.filter(|&next| !order.is_reachable(next)));
        }
    }

    fn homes(&self, slots: &Slots) -> Vec<(Block, Virtual, Home)> {
        let (mut homes, mut unstored_at) = (Vec::new(), vec![None; self.values.len()]);
        for &block in &self.function.layout {
            let data = &self.function[block];
            let entry = match *data.predecessors() {
                [only] => self.exits[only.index()].unwrap_or_default(),
                _ => self.entries[block.index()],
            };
            for (value, unit, clean) in self.seating.residents(entry) {
                homes.push((block, value, Home::Register(unit)));
                unstored_at[value.index()] = (!clean).then_some(block);
            }
            let mut add_slot = |value: Virtual| {
                let slot = slots.of(value).filter(|_| unstored_at[value.index()] != Some(block));
                homes.extend(slot.map(|slot| (block, value, Home::Slot(slot))));
            };
            let live = match self.loops.order().is_reachable(block) {
                true => self.liveness.live_in(block),
                false => self.liveness.live_out(data.predecessors()[0]),
            };
            self.liveness.for_each(live, &mut add_slot);
            data.insts[..data.phi_count()].iter().flat_map(Inst::virtual_defs).for_each(add_slot);
        }
        homes
    }

    /// A value that the join expects in memory moves from its register to its own slot.
    fn collect_moves(&mut self, join: Block, moves: &mut Vec<EdgeMove>) {
        let (liveness, phi_count) = (self.liveness, self.function[join].phi_count());
        self.live.jump(liveness, liveness.live_in(join));
        for edge in 0..self.function[join].predecessors().len() {
            let block = self.function[join].predecessors()[edge];
            let (exit, entry) =
                (self.exits[block.index()].expect("a walked block"), self.entries[join.index()]);
            if exit == entry && phi_count == 0 {
                continue;
            }
            self.restore(exit);
            let mut differences = std::mem::take(&mut self.differences);
            self.seating.compare(exit, entry, &mut differences);
            // With the walk over, a value is `wanted` in a register if the join does not expect it in its slot.
            for (value, _) in differences.iter().filter_map(|each| each.old.taken()) {
                self.values[value.index()].wanted = NOWHERE;
            }
            for each in &differences {
                let Some((value, clean)) =
                    each.new.taken().filter(|seat| self.live.contains(liveness, seat.0))
                else {
                    continue;
                };
                let state = &mut self.values[value.index()];
                state.wanted = if clean { NOWHERE } else { each.unit };
                if state.unit != each.unit {
                    moves.push(EdgeMove {
                        block,
                        join,
                        value,
                        from: state.unit,
                        result: value,
                        to: each.unit,
                    });
                }
            }
            for each in &differences {
                if let Some((value, false)) = each.old.taken()
                    && self.state(value).wanted == NOWHERE
                    && self.live.contains(liveness, value)
                    && self.note_store(value, self.function.edge_frequency(block, join))
                {
                    moves.push(EdgeMove { block, join, value, from: each.unit, result: value, to: NOWHERE });
                }
            }
            self.differences = differences;
            for phi in &self.function[join].insts[..phi_count] {
                let (Some(result), Some(value)) =
                    (phi.reg(0).as_virtual(), phi.operands[1 + edge].as_use().and_then(Reg::as_virtual))
                else {
                    continue;
                };
                let (from, to) = (self.state(value).unit, self.state(result).born_in);
                if if to == NOWHERE { self.state(result).needs_slot } else { to != from } {
                    moves.push(EdgeMove { block, join, value, from, result, to });
                }
            }
        }
    }

    fn resolve(&mut self, moves: &[EdgeMove], slots: &Slots, code: &mut Vec<Inst>) {
        let (block, mut busy) = (moves[0].block, None);
        let source = |each: &EdgeMove| slots.of(each.value).filter(|_| each.from == NOWHERE);
        let target = |each: &EdgeMove| slots.of(each.result).filter(|_| each.to == NOWHERE);
        let mut moves: SmallVec<[_; 8]> =
            moves.iter().map(|each| (*each, source(each), target(each))).collect();
        moves.retain(|&mut (_, source, target)| target.is_none() || source != target);

        // A slot that one move writes and another reads is first copied aside.
        let mut overwritten: Vec<Slot> = moves.iter().filter_map(|each| each.2).collect();
        overwritten.sort_unstable();
        for (each, source, _) in &mut moves {
            if let Some(slot) = source.filter(|slot| overwritten.binary_search(slot).is_ok()) {
                let aside = self.new_slot(each.value);
                self.fill_slot(
                    each.value,
                    Some(slot),
                    aside,
                    *busy.get_or_insert_with(|| self.busy_after(block)),
                    code,
                );
                *source = Some(aside);
            }
        }
        for &(each, source, target) in &moves {
            match target {
                Some(slot) if each.from != NOWHERE => {
                    code.push(spill(slot, self.register_at(each.value, each.from)))
                }
                Some(slot) => self.fill_slot(
                    each.value,
                    source,
                    slot,
                    *busy.get_or_insert_with(|| self.busy_after(block)),
                    code,
                ),
                None => {}
            }
        }
        let in_registers =
            moves.iter().map(|each| each.0).filter(|each| each.from != NOWHERE && each.to != NOWHERE);
        let pairs: SmallVec<[(Reg, Reg); 8]> = in_registers
            .map(|each| (self.register_at(each.value, each.to), self.register_at(each.value, each.from)))
            .collect();
        sequentialize(self.function.isa, &pairs, |inst| code.push(inst));
        for (each, source, _) in
            moves.into_iter().filter(|(each, ..)| each.from == NOWHERE && each.to != NOWHERE)
        {
            code.push(self.load_from(each.value, source, each.to));
        }
    }

    fn busy_after(&self, block: Block) -> UnitSet<WORDS> {
        let residents = self.seating.residents(self.exits[block.index()].unwrap_or_default());
        residents
            .fold(UnitSet::EMPTY, |all, (value, unit, _)| all.with(self.register_at(value, unit).units()))
    }

    fn load_from(&self, value: Virtual, slot: Option<Slot>, unit: Unit) -> Inst {
        match slot {
            Some(slot) => reload(self.register_at(value, unit), slot),
            None => self.load(self.function.whole(value), unit),
        }
    }

    /// Puts a value that has no register in a slot, through a free register or a borrowed one.
    fn fill_slot(
        &mut self,
        value: Virtual,
        from: Option<Slot>,
        to: Slot,
        busy: UnitSet<WORDS>,
        code: &mut Vec<Inst>,
    ) {
        let units = self.bank_units[self.facts(value).bank as usize];
        let free = self.spots(value, (units & self.touched) - busy).first();
        let unit = free.or(self.spots(value, units).first()).expect("a register of the class");
        let (register, borrowed) =
            (self.register_at(value, unit), free.is_none().then(|| self.slot_for_units(value)));
        code.extend(borrowed.map(|slot| spill(slot, register)));
        code.extend([self.load_from(value, from, unit), spill(to, register)]);
        code.extend(borrowed.map(|slot| reload(register, slot)));
    }

    /// For whatever lies in a register like the value's, which may fill more of it.
    fn slot_for_units(&mut self, value: Virtual) -> Slot {
        let facts = self.facts(value);
        self.slot_of_size(
            value,
            u64::from(facts.width) * u64::from(self.function.isa.banks[facts.bank as usize].unit_bytes),
        )
    }

    pub fn new_slot(&mut self, value: Virtual) -> Slot {
        self.slot_of_size(value, self.spill_bytes(value))
    }

    fn slot_of_size(&mut self, value: Virtual, bytes: u64) -> Slot {
        self.function.frame.add(
            SlotKind::Spill(self.facts(value).bank),
            bytes,
            (1 << bytes.trailing_zeros()).min(16),
        )
    }

    pub fn spill_bytes(&self, value: Virtual) -> u64 {
        let isa = self.function.isa;
        isa.class(self.function.registers[value].class).spill_bytes(isa.banks)
    }
}

pub fn spill(slot: Slot, register: Reg) -> Inst {
    inserted(Opcode::SPILL, &[Operand::Slot(slot, 0), register.into()])
}

fn reload(register: Reg, slot: Slot) -> Inst {
    inserted(Opcode::RELOAD, &[Operand::def(register), Operand::Slot(slot, 0)])
}
