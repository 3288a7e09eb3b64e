//! Gives one instruction its registers.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Result;

use super::distances::LOOP_EXIT;
use super::survey::DEAD;
use super::transfer::is_transfer;
use super::walk::{Birth, NOWHERE, Transfer, Walk};
use crate::machine::{Constraint, Inst, Marks, Opcode, Operand, Reg, Traits, Unit, UnitSet, Virtual};

/// For how many instructions the data of a store that reads it late is best left alone.
const STORE_READS_FOR: u32 = 24;

/// An operand that names a virtual register.
#[derive(Clone, Copy)]
pub struct Named {
    index: usize,
    pub value: Virtual,
    pub reg: Reg,
    constraint: Constraint,
}

pub type NamedList = SmallVec<[Named; 8]>;

impl Named {
    fn fixed(&self) -> Option<Reg> {
        if let Constraint::Fixed(unit) = self.constraint {
            Some(Reg::physical(unit, self.reg.width()))
        } else {
            None
        }
    }
}

fn rewrite(inst: &mut Inst, index: usize, unit: Unit) {
    if let Operand::Def(reg, _) | Operand::Use(reg, _) = &mut inst.operands[index] {
        *reg = Reg::physical(unit, reg.width());
    }
}

impl<const WORDS: usize> Walk<'_, WORDS> {
    #[inline]
    pub fn allocate(&mut self, inst: &mut Inst) -> Result<()> {
        // Most instructions find their operands in registers, and leave the choice of the one result's to the walk.
        let mut is_plain = inst.opcode.0 >= Opcode::FIRST_TARGET || inst.is(Opcode::JUMP);
        for (index, operand) in inst.operands.iter().enumerate() {
            match *operand {
                Operand::Use(reg, constraint) if let Some(value) = reg.as_virtual() => {
                    self.take_next_use(value);
                    is_plain &= constraint == Constraint::Any && self.state(value).unit != NOWHERE;
                }
                Operand::Def(reg, constraint) if let Some(value) = reg.as_virtual() => {
                    self.take_next_use(value);
                    is_plain &= index == 0 && matches!(constraint, Constraint::Any | Constraint::Tied(_));
                }
                Operand::Clobbers(_) => is_plain = false,
                _ => {}
            }
        }
        if let Some(&Operand::Def(result, Constraint::Tied(tied))) = inst.operands.first() {
            if let Some(other) = self.function.isa.other_tie(inst) {
                self.commute_if_better(inst, other);
            }
            is_plain = is_plain && self.can_take_over(result, inst.reg(tied as usize));
        }
        if is_plain { self.allocate_plain(inst) } else { self.allocate_any(inst) }?;
        if self.function.stores_read_late && self.function.isa.has(inst, Traits::STORE) {
            inst.uses().take(1).for_each(|data| self.claim(data, self.now + STORE_READS_FOR));
        }
        Ok(())
    }

    /// Whether a result can have the register of an operand, which is in one.
    #[inline]
    fn can_take_over(&self, result: Reg, operand: Reg) -> bool {
        result.as_virtual().zip(operand.as_virtual()).is_some_and(|(result, value)| {
            let state = self.state(value);
            state.next_use == DEAD && self.starts(result).contains(state.unit + operand.start())
        })
    }

    #[inline]
    fn allocate_plain(&mut self, inst: &mut Inst) -> Result<()> {
        for operand in &mut inst.operands {
            if let Operand::Use(reg, _) = operand
                && let Some(value) = reg.as_virtual()
            {
                let state = self.state(value);
                *reg = Reg::physical(state.unit + reg.start(), reg.width());
                if state.next_use == DEAD {
                    self.dying.push(value);
                }
            }
        }
        while let Some(value) = self.dying.pop() {
            self.vacate(value);
        }
        let Some(&Operand::Def(reg, constraint)) = inst.operands.first() else { return Ok(()) };
        let Some(value) = reg.as_virtual() else { return Ok(()) };
        let unit = match constraint {
            Constraint::Tied(tied) => inst.reg(tied as usize).start(),
            _ if let Some(unit) = self.choose(value, UnitSet::EMPTY) => unit,
            _ => {
                inst.uses().for_each(|read| self.read.insert(read.units()));
                let unit = self.make_room(value, UnitSet::EMPTY, UnitSet::EMPTY, self.read)?;
                self.flush();
                unit
            }
        };
        self.define(value, unit);
        rewrite(inst, 0, unit);
        self.finish_def(value, self.edited_index() + 1);
        Ok(())
    }

    #[inline(never)]
    fn allocate_any(&mut self, inst: &mut Inst) -> Result<()> {
        let (mut uses, mut defs) = (NamedList::new(), NamedList::new());
        // What the instruction writes, and so no value may hold across it.
        let mut written = UnitSet::EMPTY;
        let mut has_fixed_uses = false;
        for (index, operand) in inst.operands.iter().enumerate() {
            match *operand {
                Operand::Def(reg, constraint) | Operand::Use(reg, constraint) => {
                    let Some(value) = reg.as_virtual() else { continue };
                    let named = Named { index, value, reg, constraint };
                    match (operand.as_def().is_some(), named.fixed()) {
                        (true, Some(fixed)) => written.insert(fixed.units()),
                        (false, Some(_)) => has_fixed_uses = true,
                        _ => {}
                    }
                    if operand.as_def().is_some() { defs.push(named) } else { uses.push(named) }
                }
                Operand::Clobbers(units) => written |= units.resized(),
                _ => {}
            }
        }
        if is_transfer(self.function, inst) {
            return self.allocate_transfer(inst, &uses, &defs);
        }
        self.function
            .isa
            .info(inst.opcode)
            .implicit_defs
            .iter()
            .for_each(|&unit| written.insert(unit..unit + 1));

        if has_fixed_uses {
            self.place_fixed_uses(inst, &mut uses, written);
        }
        if uses.iter().any(|each| self.state(each.value).unit == NOWHERE) {
            self.load_uses(&uses, written)?;
        }
        for each in &uses {
            let unit = self.state(each.value).unit + each.reg.start();
            rewrite(inst, each.index, unit);
            self.read.insert(unit..unit + Unit::from(each.reg.width()));
            // A tuple on its way in arrives whole, so no other move may aim at the parts that are not read.
            let home = self.state(each.value).unit;
            if self.origin(each.value) != home {
                self.read.insert(self.register_at(each.value, home).units());
            }
        }
        for each in &uses {
            if self.state(each.value).next_use == DEAD {
                if self.transfers.is_empty()
                    && defs.iter().all(|def| !matches!(def.constraint, Constraint::Tied(_)))
                {
                    self.vacate(each.value);
                } else {
                    self.release(each.value);
                }
            }
        }
        if !(written & self.occupied).is_empty() {
            self.clear_written(written);
        }
        self.place_defs(inst, &uses, &defs, written)?;
        self.flush();
        defs.iter().for_each(|def| self.finish_def(def.value, self.edited_index() + 1));
        Ok(())
    }

    /// Ties the result to operand `other` instead, if that saves a copy here or where the result is wanted.
    fn commute_if_better(&mut self, inst: &mut Inst, other: usize) {
        let [Some(result), Some(tied), Some(rival)] =
            [0, 3 - other, other].map(|index| inst.reg(index).as_virtual())
        else {
            return;
        };
        if self.state(rival).next_use != DEAD {
            return;
        }
        let is_better = self.state(tied).next_use != DEAD || {
            let wished = self.wish(result).unit;
            let fitness = |value: Virtual| match self.state(value).unit {
                // One that is in memory may be read there.
                NOWHERE => 0,
                unit if wished.map_or(self.claimed.contains(unit), |wished| wished == unit) => 2,
                _ => 1,
            };
            fitness(rival) > fitness(tied)
        };
        if is_better && (self.function.isa.commute)(inst) {
            inst.operands.swap(1, 2);
            inst.marks |= Marks::COMMUTED;
        }
    }

    /// `index` is that of the next instruction, once the block is edited.
    #[inline]
    pub fn finish_def(&mut self, value: Virtual, index: u32) {
        let state = self.state(value);
        if state.next_use == DEAD {
            self.vacate(value);
        } else {
            self.births.push(Birth { value, block: self.block, index, unit: state.unit });
        }
    }

    /// Copies values into their fixed registers, and takes those uses off the list.
    fn place_fixed_uses(&mut self, inst: &mut Inst, uses: &mut NamedList, written: UnitSet<WORDS>) {
        let fixed: SmallVec<[(Named, Reg); 8]> =
            uses.iter().filter_map(|each| Some((*each, each.fixed()?))).collect();
        uses.retain(|each| each.fixed().is_none());
        let is_read_freely = |value: Virtual| uses.iter().any(|each| each.value == value);
        let mut overwritten = UnitSet::EMPTY;
        for &(each, reg) in &fixed {
            rewrite(inst, each.index, reg.start());
            self.read.insert(reg.units());
            if self.origin(each.value).wrapping_add(each.reg.start()) != reg.start()
                || self.origin(each.value) == NOWHERE
            {
                overwritten.insert(reg.units());
                self.transfers.push(Transfer { from: each.reg, to: reg.start() });
            }
        }
        for &(each, _) in &fixed {
            if self.state(each.value).next_use == DEAD && !is_read_freely(each.value) {
                self.release(each.value);
            }
        }
        for value in self.owners_in(overwritten) {
            if !is_read_freely(value) {
                self.move_to_safety(value, self.read | written);
            } else if let Some(unit) = self.choose(value, self.read) {
                self.bring(value, unit);
            } else {
                self.evict(value);
            }
        }
    }

    pub fn load_uses(&mut self, uses: &[Named], written: UnitSet<WORDS>) -> Result<()> {
        let mut widest_first: NamedList = uses.into();
        widest_first.sort_by_key(|each| std::cmp::Reverse(self.facts(each.value).width));
        if self.try_loading(&widest_first, written).is_ok() {
            return Ok(());
        }
        // The operands that were in registers left no room for a tuple: start over without them.
        for each in uses {
            self.forget_transfer(each.value);
            self.evict(each.value);
        }
        self.try_loading(&widest_first, written)
    }

    fn try_loading(&mut self, uses: &[Named], written: UnitSet<WORDS>) -> Result<()> {
        let homes = uses.iter().filter_map(|each| self.register_of(each.value));
        let mut locked = homes.fold(UnitSet::EMPTY, |all, reg| all.with(reg.units()));
        for &Named { value, .. } in uses {
            if self.state(value).unit == NOWHERE {
                let lasting = (self.state(value).next_use != DEAD)
                    .then(|| self.choose(value, self.read | written))
                    .flatten();
                let unit =
                    lasting.map_or_else(|| self.find_room(value, self.read, locked, UnitSet::EMPTY), Ok)?;
                self.bring(value, unit);
                self.set_clean(value, true);
                locked.insert(self.register_at(value, unit).units());
            }
        }
        Ok(())
    }

    /// Gets the values that live on out of the units that the instruction writes, the soonest needed first.
    fn clear_written(&mut self, written: UnitSet<WORDS>) {
        let mut leaving = self.owners_in(written);
        leaving.sort_by_cached_key(|&value| self.next_use(value));
        for value in leaving {
            self.move_to_safety(value, self.read | written);
        }
    }

    /// Like `displace`, but weighs the price of a callee-saved register against that of a spill.
    fn move_to_safety(&mut self, value: Virtual, mut avoid: UnitSet<WORDS>) {
        self.forget_transfer(value);
        let (facts, frequency) = (self.facts(value), self.function[self.block].frequency);
        let is_next_after_loop =
            |this: &Self, value| this.next_use(value).saturating_sub(this.now) >= LOOP_EXIT;
        if facts.is_rematerializable() || self.origin(value) == NOWHERE {
            return self.evict(value);
        }
        if frequency < 0.4 && facts.call_weight < 0.4 {
            avoid |= self.callee_saved - self.touched;
        }
        if let Some(unit) = self.choose(value, avoid) {
            return self.bring(value, unit);
        }
        let safe = self.bank_units[facts.bank as usize] - avoid;
        let yields = |&holder: &Virtual| {
            let other = self.facts(holder);
            let is_idle = other.is_rematerializable()
                || is_next_after_loop(self, holder) && !is_next_after_loop(self, value);
            is_idle
                && other.width == facts.width
                && self.register_of(holder).is_some_and(|reg| safe.contains_all(reg.units()))
        };
        match self.owners_in(safe).into_iter().filter(yields).max_by_key(|&holder| self.idleness(holder)) {
            Some(holder) if facts.crosses_calls() && self.starts(value).contains(self.state(holder).unit) => {
                let unit = self.state(holder).unit;
                self.forget_transfer(holder);
                self.evict(holder);
                self.bring(value, unit);
            }
            _ => self.evict(value),
        }
    }

    fn place_defs(
        &mut self,
        inst: &mut Inst,
        uses: &[Named],
        defs: &[Named],
        written: UnitSet<WORDS>,
    ) -> Result<()> {
        let mut taken = UnitSet::EMPTY;
        let (mut order, mut sorted) = (defs, NamedList::new());
        if order.len() > 1 {
            let rank = |each: &Named| match each.constraint {
                Constraint::Fixed(_) => 0,
                Constraint::Tied(_) => 1,
                Constraint::Early => 2,
                Constraint::Any => 3,
            };
            sorted.extend_from_slice(defs);
            sorted.sort_by_key(|each| (rank(each), std::cmp::Reverse(each.reg.width())));
            order = &sorted;
        }
        for &Named { index, value, reg, constraint } in order {
            let (late, early) = (written | taken, written | taken | self.read);
            let unit = match constraint {
                Constraint::Fixed(unit) => {
                    if self.facts(value).crosses_calls() {
                        self.unsettled.push(value);
                    }
                    unit
                }
                Constraint::Any => self.find_room(value, late, taken, self.read)?,
                Constraint::Early => self.find_room(value, early, taken, self.read)?,
                Constraint::Tied(tied) => {
                    let read = inst.reg(tied as usize);
                    let source = uses.iter().find(|each| each.index == tied as usize);
                    let is_free = !(self.occupied | taken).contains_any(read.units())
                        && self.starts(value).contains(read.start());
                    match source.filter(|_| !is_free) {
                        None => read.start(),
                        Some(source) => {
                            let unit = self.find_room(value, early, taken, self.read)?;
                            self.transfers.push(Transfer { from: source.reg, to: unit });
                            self.read.insert(unit..unit + Unit::from(reg.width()));
                            rewrite(inst, tied as usize, unit);
                            unit
                        }
                    }
                }
            };
            self.define(value, unit);
            taken.insert(unit..unit + Unit::from(reg.width()));
            rewrite(inst, index, unit);
        }
        Ok(())
    }

    /// Before a block ends, moves what arrived in fixed registers and will cross calls to where it can stay.
    pub fn settle(&mut self) {
        for value in std::mem::take(&mut self.unsettled) {
            let exposed = self.register_of(value).is_some_and(|reg| !self.callee_saved.contains(reg.start()));
            if exposed && let Some(unit) = self.choose(value, self.allocatable - self.callee_saved) {
                self.bring(value, unit);
                self.values[value.index()].wanted = unit;
            }
        }
        self.flush();
    }
}
