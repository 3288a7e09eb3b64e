//! Decides which values are in which registers where a block starts.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Block;

use super::survey::{DEAD, Demand, PerBank};
use super::walk::{Birth, NOWHERE, Walk};
use crate::analysis::Loop;
use crate::machine::{Reg, Unit, UnitSet, Virtual};

/// How many of a loop's least used values may lose a callee-saved register to a better one.
const MOST_RIVALS: usize = 256;

impl<const WORDS: usize> Walk<'_, WORDS> {
    /// Starts from the exit of one predecessor; the edges from the others later make up the difference.
    pub fn enter_block(&mut self, phi_count: usize) {
        let (function, block) = (&*self.function, self.block);
        if let [from] = *function[block].predecessors() {
            self.restore(self.exits[from.index()].expect("a walked predecessor"));
            return self.drop_dead_values(from);
        }
        let is_skip = |from: Block| {
            function[from].predecessors().iter().any(|&branch| function[branch].skips_to == Some(from))
                && function[from].insts.len() == 1
        };
        let edges = function[block].predecessors().iter().enumerate();
        let walked = edges.filter_map(|(edge, &from)| Some((edge, from, self.exits[from.index()]?)));
        let rank = |&(_, from, _): &(usize, Block, _)| {
            (is_skip(from), function.edge_frequency(from, block).to_bits())
        };
        let Some((edge, from, exit)) = walked.max_by_key(rank) else { return };
        let frozen = is_skip(from);

        self.restore(exit);
        // Each live phi, with its operand and that operand's register.
        let mut phis = SmallVec::<[(Virtual, Option<Virtual>, Unit); 8]>::new();
        for index in 0..phi_count {
            let phi = &self.function[block].insts[index];
            let operand = phi.operands[1 + edge].as_use().and_then(Reg::as_virtual);
            let result = phi.reg(0).as_virtual().expect("a phi's result");
            self.values[result.index()].next_use = self.facts(result).first_use;
            if self.state(result).next_use != DEAD {
                phis.push((result, operand, operand.map_or(NOWHERE, |operand| self.state(operand).unit)));
            }
        }
        self.drop_dead_values(from);
        let header = self.loops.headed_by(block).filter(|_| !frozen && self.distances.is_some());
        if header.is_none() {
            self.agree_with_other_edges(from, frozen);
        }
        for &(phi, _, unit) in &phis {
            let fits = unit != NOWHERE && !self.occupied.contains_any(self.register_at(phi, unit).units());
            if fits && self.starts(phi).contains(unit) {
                self.define(phi, unit);
            }
        }
        if let Some(each) = header {
            self.plan_loop(each, &phis.iter().map(|phi| phi.0).collect::<SmallVec<[_; 8]>>());
        }
        for &(phi, operand, unit) in &phis {
            let is_stored =
                unit == NOWHERE && operand.is_some_and(|operand| !self.facts(operand).is_rematerializable());
            let stays_stored = is_stored && (frozen || self.next_use(phi) >= self.block_end);
            if header.is_none() && self.state(phi).unit == NOWHERE && !stays_stored {
                self.choose_anywhere(phi).into_iter().for_each(|unit| self.define(phi, unit));
            }
            self.values[phi.index()].born_in = self.state(phi).unit;
            match self.register_of(phi) {
                Some(reg) => self.births.push(Birth { value: phi, block, index: 0, unit: reg.start() }),
                None => (self.values[phi.index()].clean, self.values[phi.index()].needs_slot) = (true, true),
            }
        }
        self.entries[block.index()] = self.seating.snapshot();
    }

    #[inline]
    fn drop_dead_values(&mut self, from: Block) {
        let (liveness, dying) = (self.liveness, &mut self.dying);
        self.live.jump(liveness, liveness.live_out(from));
        self.live.step(liveness, liveness.live_in(self.block), |value, is_live| {
            if !is_live && self.values[value.index()].unit != NOWHERE {
                dying.push(value);
            }
        });
        while let Some(value) = self.dying.pop() {
            self.vacate(value);
        }
    }

    /// The join after a skip will take its phis' registers from there, so the lanes that do not skip should aim at those.
    pub fn announce_skip(&mut self, skip: Block) {
        let &[onward] = self.function[skip].successors() else { return };
        let join = &self.function[onward.block];
        for phi in &join.insts[..join.phi_count()] {
            let operand = phi.operands[join.phi_operand_index(skip)].as_use().and_then(Reg::as_virtual);
            if let Some((result, operand)) = phi.reg(0).as_virtual().zip(operand)
                && self.values[operand.index()].unit != NOWHERE
            {
                self.values[result.index()].wanted = self.values[operand.index()].unit;
            }
        }
    }

    fn choose_anywhere(&mut self, value: Virtual) -> Option<Unit> {
        self.choose(value, UnitSet::EMPTY)
            .or_else(|| self.spots(value, self.free_units(value, UnitSet::EMPTY)).first())
    }

    /// A value is clean only if it is on every edge, and stays out of registers if it often arrives in none.
    fn agree_with_other_edges(&mut self, chosen: Block, frozen: bool) {
        const MOST_EDGES: usize = 8;
        let (block, mut differences) = (self.block, std::mem::take(&mut self.differences));
        // The register of each value that an edge brings in none, with how often that is taken.
        let mut absent = SmallVec::<[(Unit, f32); 16]>::new();
        let mut edges = 0;
        for index in 0..self.function[block].predecessors().len() {
            let from = self.function[block].predecessors()[index];
            let Some(exit) = self.exits[from.index()].filter(|_| from != chosen) else { continue };
            self.seating.compare(self.seating.base(), exit, &mut differences);
            for (value, clean) in differences.iter().filter_map(|each| each.new.taken()) {
                self.values[value.index()].arrives_by = from.into();
                if self.state(value).unit != NOWHERE && !clean {
                    self.set_clean(value, false);
                }
            }
            let frequency = self.function.edge_frequency(from, block);
            for (value, _) in differences.iter().filter_map(|each| each.old.taken()) {
                let state = self.state(value);
                if !frozen && state.unit != NOWHERE && state.arrives_by.expand() != Some(from) {
                    absent.push((state.unit, frequency));
                }
            }
            edges += 1;
            if edges == MOST_EDGES {
                break;
            }
        }
        self.differences = differences;
        absent.sort_unstable_by_key(|each| each.0);
        for edges in absent.chunk_by(|one, other| one.0 == other.0) {
            let (value, missing) = (self.owner(edges[0].0), edges.iter().map(|each| each.1).sum::<f32>());
            if missing > 0.45 * self.function[block].frequency && self.next_use(value) >= self.block_end {
                self.vacate(value);
            }
        }
    }

    /// Gives the registers to the values that a loop uses, so that moves and reloads stay outside it.
    fn plan_loop(&mut self, each: Loop, phis: &[Virtual]) {
        let demand: Demand = self.survey.loops[each.index()];
        let now = self.now;
        let (mut idle, mut used) = (Vec::new(), Vec::new());
        let distances = self.distances.as_ref().expect("only a full effort plans");
        self.liveness.for_each(self.liveness.live_in(self.block), |value| {
            if distances.is_used_in_loop(self.function, value, self.block) {
                used.push(value)
            } else {
                idle.push(value)
            }
        });
        used.extend(phis);

        let mut excess = demand.pressure;
        let to_shelter = self.evict_idle(idle, &demand, &mut excess);
        used.sort_by_cached_key(|&value| Reverse(self.benefit(value).to_bits()));
        self.evict_least_used(&mut used, &mut excess);
        self.seat_used(&used, &demand);
        for value in to_shelter {
            let exposed = self.allocatable - self.callee_saved;
            self.choose(value, exposed).into_iter().for_each(|unit| self.define(value, unit));
        }

        if demand.fixed_weight >= 0.2 * self.function[self.block].frequency {
            self.leave_contested();
        }

        let last = self.loops.blocks(each).last().map_or(now, |block| self.survey.blocks[block.index()].end);
        for value in used {
            if let Some(reg) = self.register_of(value) {
                self.values[value.index()].wanted = reg.start();
                if self.is_header_phi(value) {
                    self.claim(reg, last);
                }
            }
        }
    }

    /// Moves the values that would be in the way of a loop's fixed operands before it starts.
    fn leave_contested(&mut self) {
        for value in self.owners_in(self.contested) {
            let elsewhere = self.facts(value).crosses_fixed().then(|| self.choose(value, self.contested));
            if let Some(unit) = elsewhere.flatten() {
                self.vacate(value);
                self.occupy(value, unit);
            }
        }
    }

    /// What is live into the header was born before it.
    fn is_header_phi(&self, value: Virtual) -> bool {
        self.facts(value).born >= self.now
    }

    /// What it is worth to keep a value in a register through the loop.
    fn benefit(&self, value: Virtual) -> f32 {
        let facts = self.facts(value);
        match (self.is_header_phi(value), facts.is_rematerializable()) {
            (true, _) => 2.0 * facts.use_weight,
            (false, true) => 0.4 * facts.use_weight,
            (false, false) => facts.use_weight,
        }
    }

    /// Frees the registers of values that the loop does not use, where it needs them or its calls would change them.
    /// `excess` goes from the loop's pressure to what is still too much. Returns those that deserve a callee-saved one.
    fn evict_idle(&mut self, mut idle: Vec<Virtual>, demand: &Demand, excess: &mut PerBank) -> Vec<Virtual> {
        let (saved, exposed) = (self.callee_saved, self.allocatable - self.callee_saved);
        let mut excess_saved = demand.across_calls;
        for bank in 0..self.function.isa.banks.len() {
            excess[bank] -= self.bank_units[bank].len() as i32;
            excess_saved[bank] -= (self.bank_units[bank] & saved).len() as i32;
        }
        idle.retain(|&value| {
            let (facts, is_resident) = (self.facts(value), self.state(value).unit != NOWHERE);
            let relief = if is_resident { 0 } else { i32::from(facts.width) };
            excess[facts.bank as usize] -= relief;
            excess_saved[facts.bank as usize] -= relief;
            is_resident
        });
        if demand.call_weight == 0.0 && excess.iter().chain(&excess_saved).all(|&units| units <= 0) {
            return Vec::new();
        }
        idle.sort_by_cached_key(|&value| Reverse(self.idleness(value)));
        let mut to_shelter = Vec::new();
        for value in idle {
            let (bank, width) = (self.facts(value).bank as usize, i32::from(self.facts(value).width));
            let is_exposed = demand.call_weight > 0.0
                && self.register_of(value).is_some_and(|reg| exposed.contains(reg.start()));
            let crowded = excess[bank] > 0 || excess_saved[bank] > 0;
            if is_exposed
                && !crowded
                && self.facts(value).crosses_calls()
                && !self.facts(value).is_rematerializable()
            {
                to_shelter.push(value);
            }
            if crowded || is_exposed {
                self.vacate(value);
                excess[bank] -= width;
                excess_saved[bank] -= width;
            }
        }
        to_shelter
    }

    /// The last of `used` wait in memory, for as long as the loop is short of registers.
    fn evict_least_used(&mut self, used: &mut Vec<Virtual>, excess: &mut PerBank) {
        let frequency = self.function[self.block].frequency;
        used.reverse();
        used.retain(|&value| {
            let facts = self.facts(value);
            let excess = &mut excess[facts.bank as usize];
            if *excess <= 0 || self.benefit(value) >= frequency {
                *excess = 0;
                return true;
            }
            *excess -= i32::from(facts.width);
            self.vacate(value);
            false
        });
        used.reverse();
    }

    /// Finds each value a register, the best first. One that crosses frequent calls may take a worse one's.
    fn seat_used(&mut self, used: &[Virtual], demand: &Demand) {
        let (saved, exposed) = (self.callee_saved, self.allocatable - self.callee_saved);
        let frequency = self.function[self.block].frequency;
        let calls_often = demand.call_weight >= 0.1 * frequency;
        let wants_shelter = |this: &Self, value: Virtual| {
            calls_often
                && this.facts(value).call_weight >= 0.1 * frequency
                && !(this.bank_units[this.facts(value).bank as usize] & saved).is_empty()
        };
        for (index, &value) in used.iter().enumerate() {
            let register = self.register_of(value);
            let unit =
                if wants_shelter(self, value) && !register.is_some_and(|reg| saved.contains(reg.start())) {
                    let is_rival = |other: &Virtual| {
                        let holds = self.register_of(*other).is_some_and(|reg| saved.contains(reg.start()));
                        holds
                            && self.facts(*other).bank == self.facts(value).bank
                            && 1.5 * self.benefit(*other) < self.benefit(value)
                    };
                    if self.spots(value, self.free_units(value, exposed)).is_empty()
                        && let Some(&rival) =
                            used[index + 1..].iter().rev().take(MOST_RIVALS).find(|other| is_rival(other))
                    {
                        self.vacate(rival);
                    }
                    self.vacate(value);
                    // Without shelter it is reloaded after each call, which pays only if it is used more often.
                    let pays = self.facts(value).use_weight > 1.5 * self.facts(value).call_weight;
                    self.choose(value, exposed).or_else(|| self.choose_anywhere(value).filter(|_| pays))
                } else if register.is_none() {
                    self.choose_anywhere(value)
                } else {
                    continue;
                };
            if let Some(unit) = unit {
                let clean = register.is_none() && !self.is_header_phi(value) && self.state(value).needs_slot;
                self.define(value, unit);
                self.set_clean(value, clean);
            }
        }
    }
}
