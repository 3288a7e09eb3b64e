//! Makes each edge into a join deliver what the join expects.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Block;

use super::moves::sequentialize;
use super::slots::Slots;
use super::walk::{NOWHERE, Resident, Walk, inserted};
use crate::debug::Home;
use crate::machine::{Inst, Opcode, Operand, Reg, Slot, SlotKind, Tour, Unit, UnitSet, Virtual};

/// `value`, from `from`, becomes `result`, in `to`. Either place may be [`NOWHERE`]: a slot.
#[derive(Clone, Copy)]
pub struct EdgeMove {
    pub block: Block,
    pub value: Virtual,
    pub from: Unit,
    pub result: Virtual,
    pub to: Unit,
}

impl<const WORDS: usize> Walk<'_, WORDS> {
    /// For debug information, returns where the values are at the start of each block.
    pub fn finish(&mut self, shared_slots: &[(Virtual, Virtual)]) -> Vec<(Block, Virtual, Home)> {
        self.store_parked_values();
        let mut moves = Vec::new();
        let mut tour = Tour::new(self.loops.order().blocks());
        while let Some(block) = tour.next(self.function) {
            if self.function[block].predecessors().len() > 1 {
                self.collect_moves(block, &mut moves);
            }
        }
        let slots = self.choose_slots(&moves, shared_slots);
        let homes = if self.function.debug_values().is_some() { self.homes(&slots) } else { Vec::new() };
        self.place_stores(&slots);
        let mut code = std::mem::take(&mut self.out);
        for edge in moves.chunk_by(|one, other| one.block == other.block) {
            self.resolve(edge, &slots, &mut code);
            let insts = &mut self.function[edge[0].block].insts;
            insts.splice(insts.len() - 1..insts.len() - 1, code.drain(..));
        }
        homes
    }

    fn homes(&self, slots: &Slots) -> Vec<(Block, Virtual, Home)> {
        let (mut homes, mut unstored_at) = (Vec::new(), vec![None; self.values.len()]);
        for &block in self.loops.order().blocks() {
            let data = &self.function[block];
            let entry = match *data.predecessors() {
                [only] => self.exit_indices(only),
                _ => self.entries[block.index()].indices(),
            };
            for &Resident { value, unit, clean } in &self.residents[entry] {
                homes.push((block, value, Home::Register(unit)));
                unstored_at[value.index()] = (!clean).then_some(block);
            }
            let phis = data.insts[..data.phi_count()].iter().flat_map(Inst::virtual_defs);
            for value in self.liveness.live_in(block).iter().map(|each| each.0).chain(phis) {
                let slot = slots.of(value).filter(|_| unstored_at[value.index()] != Some(block));
                homes.extend(slot.map(|slot| (block, value, Home::Slot(slot))));
            }
        }
        homes
    }

    /// Also adds the stores of values that the join expects in memory.
    fn collect_moves(&mut self, join: Block, moves: &mut Vec<EdgeMove>) {
        // With the walk over, `wanted` and `clean` describe a value at the join, and `unit` at the edge's source.
        let entry = self.entries[join.index()].indices();
        let phi_count = self.function[join].phi_count();
        for value in self
            .liveness
            .live_in(join)
            .iter()
            .map(|each| each.0)
            .chain(self.function[join].insts[..phi_count].iter().flat_map(Inst::virtual_defs))
        {
            (self.values[value.index()].wanted, self.values[value.index()].clean) = (NOWHERE, true);
        }
        for index in entry {
            let Resident { value, unit, clean } = self.residents[index];
            (self.values[value.index()].wanted, self.values[value.index()].clean) = (unit, clean);
        }
        for edge in 0..self.function[join].predecessors().len() {
            let block = self.function[join].predecessors()[edge];
            let exit = self.exit_indices(block);
            let mut dirty = UnitSet::<WORDS>::EMPTY;
            for index in exit.clone() {
                let Resident { value, unit, clean } = self.residents[index];
                self.values[value.index()].unit = unit;
                if !clean {
                    dirty.insert(unit..unit + 1);
                }
            }
            for &(value, _) in self.liveness.live_in(join) {
                let state = *self.state(value);
                if state.unit != NOWHERE
                    && state.clean
                    && dirty.contains(state.unit)
                    && let Some(store) = self.store(value, state.unit, block)
                {
                    let insts = &mut self.function[block].insts;
                    insts.insert(insts.len() - 1, store);
                }
                if state.wanted != NOWHERE && state.wanted != state.unit {
                    moves.push(EdgeMove { block, value, from: state.unit, result: value, to: state.wanted });
                }
            }
            for phi in &self.function[join].insts[..phi_count] {
                let (Some(result), Some(value)) =
                    (phi.reg(0).as_virtual(), phi.operands[1 + edge].as_use().and_then(Reg::as_virtual))
                else {
                    continue;
                };
                let (from, to) = (self.state(value).unit, self.state(result).wanted);
                if if to == NOWHERE { self.state(result).needs_slot } else { to != from } {
                    moves.push(EdgeMove { block, value, from, result, to });
                }
            }
            exit.for_each(|index| self.values[self.residents[index].value.index()].unit = NOWHERE);
        }
    }

    fn resolve(&mut self, moves: &[EdgeMove], slots: &Slots, code: &mut Vec<Inst>) {
        let mut busy = UnitSet::EMPTY;
        for resident in &self.residents[self.exit_indices(moves[0].block)] {
            busy.insert(self.register_at(resident.value, resident.unit).units());
        }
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
                self.fill_slot(each.value, Some(slot), aside, busy, code);
                *source = Some(aside);
            }
        }
        for &(each, source, target) in &moves {
            match target {
                Some(slot) if each.from != NOWHERE => {
                    code.push(spill(slot, self.register_at(each.value, each.from)))
                }
                Some(slot) => self.fill_slot(each.value, source, slot, busy, code),
                None => {}
            }
        }
        let in_registers =
            moves.iter().map(|each| each.0).filter(|each| each.from != NOWHERE && each.to != NOWHERE);
        let pairs: SmallVec<[(Reg, Reg); 8]> = in_registers
            .map(|each| (self.register_at(each.value, each.to), self.register_at(each.value, each.from)))
            .collect();
        sequentialize(self.function.isa, &pairs, code);
        for (each, source, _) in
            moves.into_iter().filter(|(each, ..)| each.from == NOWHERE && each.to != NOWHERE)
        {
            code.push(self.load_from(each.value, source, each.to));
        }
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
