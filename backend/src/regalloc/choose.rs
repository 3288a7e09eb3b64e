//! Picks a register for a value, and makes room when there is none.

use cranelift_entity::EntityRef;
use xllc_ir::Result;

use super::survey::Affinity;
use super::walk::{NOWHERE, Walk};
use crate::machine::{Reg, Unit, UnitSet, Virtual};

/// How many partners of partners are asked where they want to be.
const CHAIN: usize = 5;
/// A unit that was freed fewer instructions ago would tie the scheduler's hands.
const RECENT: u32 = 8;
const HOT: f32 = 2.0;

/// What a value's partners say.
pub struct Wish {
    pub unit: Option<Unit>,
    /// A wider partner without a register yet, and the value's offset in it.
    tuple: Option<(Virtual, i16)>,
    callee_saved: bool,
    uncontested: bool,
}

impl<const WORDS: usize> Walk<'_, WORDS> {
    #[inline]
    pub fn starts(&self, value: Virtual) -> UnitSet<WORDS> {
        self.function.isa.class(self.function.registers[value].class).starts.resized()
    }

    /// Where the value could start, given the units that are on offer.
    #[inline]
    pub fn spots(&self, value: Virtual, units: UnitSet<WORDS>) -> UnitSet<WORDS> {
        units.runs(self.facts(value).width) & self.starts(value)
    }

    #[inline]
    pub fn free_units(&self, value: Virtual, avoid: UnitSet<WORDS>) -> UnitSet<WORDS> {
        self.bank_units[self.facts(value).bank as usize] - self.occupied - avoid
    }

    pub fn wish(&self, value: Virtual) -> Wish {
        let own = self.facts(value);
        let mut wish = Wish { unit: None, tuple: None, callee_saved: false, uncontested: false };
        let (mut at, mut offset) = (value, 0i16);
        for _ in 0..CHAIN {
            let facts = self.facts(at);
            wish.callee_saved |= facts.crosses_calls();
            wish.uncontested |= facts.crosses_fixed();
            let unit = match facts.affinity {
                _ if self.state(at).wanted != NOWHERE => self.state(at).wanted,
                Affinity::Unit(unit) => unit,
                Affinity::None => break,
                Affinity::Partner(next, step) => {
                    (at, offset) = (next, offset + step);
                    if self.facts(at).width
                        > wish.tuple.map_or(own.width, |(tuple, _)| self.facts(tuple).width)
                    {
                        wish.tuple = Some((at, offset));
                    }
                    continue;
                }
            };
            wish.unit = unit.checked_add_signed(offset).filter(|&unit| usize::from(unit) < 64 * WORDS);
            wish.tuple = None;
            break;
        }
        wish
    }

    /// Free units for a value, outside `avoid` and short of the last resort unless it is wished for.
    pub fn choose(&mut self, value: Virtual, avoid: UnitSet<WORDS>) -> Option<Unit> {
        let free = self.free_units(value, avoid);
        let spots = self.spots(value, free);
        let wish = self.wish(value);
        if let Some(unit) =
            wish.unit.filter(|&unit| spots.contains(unit) && !self.is_misplaced(value, unit, spots))
        {
            return Some(unit);
        }
        let free = free - self.last_resort;
        if let Some((tuple, offset)) = wish.tuple
            && let unclaimed = free - self.current_claims()
            && let Some(start) = self.pick(tuple, unclaimed, &wish)
            && let Some(unit) = start.checked_add_signed(offset).filter(|&unit| spots.contains(unit))
        {
            self.promise(tuple, start);
            return Some(unit);
        }
        self.pick(value, free, &wish)
    }

    /// Whether a value would have to leave `unit` soon, and could stay in another of the `spots`.
    #[inline]
    pub fn is_misplaced(&self, value: Virtual, unit: Unit, spots: UnitSet<WORDS>) -> bool {
        let facts = self.facts(value);
        facts.crosses_calls() && !self.callee_saved.contains(unit) && !(spots & self.callee_saved).is_empty()
            || facts.crosses_fixed() && self.contested.contains(unit) && !(spots - self.contested).is_empty()
    }

    fn current_claims(&mut self) -> UnitSet<WORDS> {
        let now = self.now;
        if self.claims_last < now {
            self.claims.retain(|&(_, until)| until >= now);
            self.claimed = self.claims.iter().fold(UnitSet::EMPTY, |all, (reg, _)| all.with(reg.units()));
            self.claims_last = self.claims.iter().fold(u32::MAX, |first, &(_, until)| first.min(until));
        }
        while self.fixed_ahead.last().is_some_and(|(position, _)| *position <= now) {
            self.fixed_ahead.split_off_last();
        }
        let next = self.fixed_ahead.last().filter(|(position, _)| *position < self.block_end);
        next.map_or(self.claimed, |(_, units)| self.claimed | units.resized())
    }

    fn pick(&mut self, value: Virtual, free: UnitSet<WORDS>, wish: &Wish) -> Option<Unit> {
        let (saved, mut claimed, callee_saved) =
            (self.callee_saved, self.current_claims(), wish.callee_saved);
        if wish.uncontested {
            claimed |= self.contested;
        }
        let (paid, is_hot) = (|| free & saved & self.touched, self.function[self.block].frequency >= HOT);
        let rotates = self.function.isa.banks[self.facts(value).bank as usize].rotate;
        let offer = |units| Some(self.spots(value, units)).filter(|spots| !spots.is_empty());
        let spots = if callee_saved {
            [paid() - claimed, (free & saved) - claimed, free & saved, free - claimed, free]
                .into_iter()
                .find_map(offer)?
        } else if let Some(spots) = offer(free - saved - claimed) {
            spots
        } else {
            // In a loop, a copy on each trip costs more than saving one more register.
            let dearer = if is_hot && !rotates { free } else { paid() };
            [paid() - claimed, dearer - claimed, free - saved, paid(), free].into_iter().find_map(offer)?
        };
        if !rotates || callee_saved {
            return spots.first();
        }
        let settled = self.now.saturating_sub(RECENT).max(self.block_start);
        let freed = |unit: &Unit| {
            self.register_at(value, *unit)
                .units()
                .map(|each| self.freed_at.as_flattened()[each as usize])
                .max()
        };
        let is_settled = |unit: &Unit| freed(unit) <= Some(settled);
        // In a loop, freedom to schedule is worth saving one more register.
        let dearer = if is_hot { free - claimed } else { paid() - claimed };
        let rested =
            spots.iter().find(is_settled).or_else(|| self.spots(value, dearer).iter().find(is_settled));
        rested.or_else(|| spots.iter().min_by_key(freed))
    }

    /// Asks others to leave `reg` alone until a position.
    pub fn claim(&mut self, reg: Reg, until: u32) {
        const MOST: usize = 64;
        if self.claims.len() < MOST {
            self.claims.push((reg, until));
            self.claimed.insert(reg.units());
            self.claims_last = self.claims_last.min(until);
        }
    }

    /// Picks the register that a value not yet defined will try to have.
    fn promise(&mut self, value: Virtual, unit: Unit) {
        self.values[value.index()].wanted = unit;
        self.claim(self.register_at(value, unit), self.facts(value).born);
    }

    /// Extends a promise to the partners of partners, so that all the phis of a tree of joins agree.
    fn pass_on(&mut self, mut value: Virtual) {
        while let Affinity::Partner(next, 0) = self.facts(value).affinity
            && self.state(next).wanted == NOWHERE
            && self.facts(next).born > self.now
            && self.function.registers[next].class == self.function.registers[value].class
        {
            self.values[next.index()].wanted = self.state(value).wanted;
            value = next;
        }
    }

    /// Gives a newly defined value its register, and tells its partner.
    #[inline]
    pub fn define(&mut self, value: Virtual, unit: Unit) {
        let state = &mut self.values[value.index()];
        (state.wanted, state.clean) = (unit, false);
        self.occupy(value, unit);
        if let Affinity::Partner(partner, offset) = self.facts(value).affinity
            && self.state(partner).wanted == NOWHERE
            && self.facts(partner).born > self.now
            && let Some(start) = unit.checked_add_signed(-offset)
            && usize::from(start) < 64 * WORDS
            && self.starts(partner).contains(start)
            && self.allocatable.contains_all(self.register_at(partner, start).units())
            && self.wish(partner).unit.is_none()
        {
            self.promise(partner, start);
            self.pass_on(partner);
        }
    }

    /// Units for a value outside `avoid`, moving or evicting others if need be. Values in `locked` units stay,
    /// and none is moved into `busy` ones.
    #[inline]
    pub fn find_room(
        &mut self,
        value: Virtual,
        avoid: UnitSet<WORDS>,
        locked: UnitSet<WORDS>,
        busy: UnitSet<WORDS>,
    ) -> Result<Unit> {
        match self.choose(value, avoid) {
            Some(unit) => Ok(unit),
            None => self.make_room(value, avoid, locked, busy),
        }
    }

    pub fn make_room(
        &mut self,
        value: Virtual,
        avoid: UnitSet<WORDS>,
        locked: UnitSet<WORDS>,
        busy: UnitSet<WORDS>,
    ) -> Result<Unit> {
        let width = self.facts(value).width;
        let usable = self.bank_units[self.facts(value).bank as usize] - avoid - locked;
        let window = |this: &Self, start: Unit| this.register_at(value, start).units();
        let holders = |this: &Self, start: Unit| {
            window(this, start)
                .filter(|&unit| this.occupied.contains(unit))
                .map(|unit| this.owner(unit))
                .collect::<smallvec::SmallVec<[_; 16]>>()
        };

        // With enough units free but scattered, the narrower values in the emptiest window move aside.
        let scattered = (self.free_units(value, avoid | busy) - self.last_resort).len() >= width.into();
        let emptiest = self
            .spots(value, usable - self.last_resort)
            .iter()
            .take_while(|_| scattered)
            .filter_map(|start| {
                let holders = holders(self, start);
                holders.iter().all(|&each| self.facts(each).width < width).then_some((holders.len(), start))
            });
        let emptiest = emptiest.min().map(|(_, start)| start);
        if emptiest.is_none()
            && let Some(unit) = self.spots(value, self.free_units(value, avoid)).first()
        {
            let bank = &self.function.isa.banks[self.facts(value).bank as usize];
            self.last_resort -= UnitSet::of(bank.units.start..window(self, unit).end);
            return Ok(unit);
        }
        let furthest = || self.idlest_spot(self.spots(value, usable), width);
        let start = emptiest.or_else(furthest).ok_or_else(|| self.out_of_registers(value))?;
        let taken = UnitSet::of(window(self, start));
        let mut leaving = self.owners_in(taken);
        leaving.sort_by_key(|&each| std::cmp::Reverse(self.facts(each).width));
        for each in leaving {
            self.displace(each, avoid | busy | taken);
        }
        Ok(start)
    }

    /// The last of the spots whose holders are needed the latest.
    fn idlest_spot(&self, spots: UnitSet<WORDS>, width: u8) -> Option<Unit> {
        let (mut best, mut most) = (None, 0);
        spots.for_each(|start| {
            let mut least = u64::MAX;
            for unit in start..start + Unit::from(width) {
                if self.occupied.contains(unit) {
                    least = least.min(self.idleness(self.owner(unit)));
                }
            }
            if least >= most {
                (best, most) = (Some(start), least);
            }
        });
        best
    }

    /// Moves a value to free units outside `avoid`, or else evicts it.
    pub fn displace(&mut self, value: Virtual, avoid: UnitSet<WORDS>) {
        self.forget_transfer(value);
        let anywhere = |this: &Self| this.spots(value, this.free_units(value, avoid)).first();
        match self
            .choose(value, avoid)
            .or_else(|| anywhere(self))
            .filter(|_| !self.facts(value).is_rematerializable())
        {
            Some(unit) => self.bring(value, unit),
            None => self.evict(value),
        }
    }

    /// Drops the transfer that was to bring a value to its present register, unless an operand reads it there.
    pub fn forget_transfer(&mut self, value: Virtual) {
        let Some(home) = self.register_of(value).filter(|home| !self.read.contains_any(home.units())) else {
            return;
        };
        self.transfers.retain(|each| !(each.to == home.start() && each.from.as_virtual() == Some(value)));
    }

    /// The higher, the less an eviction of the value costs.
    #[inline(always)]
    pub fn idleness(&self, value: Virtual) -> u64 {
        let distance = u64::from(self.next_use(value).saturating_sub(self.now));
        match () {
            () if self.facts(value).is_rematerializable() => 4 * distance + 32,
            () if self.state(value).clean => distance + distance / 2,
            () => distance,
        }
    }
}
