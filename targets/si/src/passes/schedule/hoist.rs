//! Starts each load as far ahead of its first user as it takes, while registers last. Loads of one kind keep their order, since
//! they are waited for by count. The few instructions that make an address go along.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Hazard, Inst, MachineFunction, Operand, Reg, Traits};
use xllc_backend::passes::schedule::permute;

use super::{FEWEST_INSTRUCTIONS, Pressure, Scheduler, is_free, loads_upper_half};
use crate::instructions::{Awaited, Format, I, RowFlags, row_of};
use crate::processors::MFMA;

/// In cycles: of vector memory, of LDS and of scalar memory, and of the first two for an upper half.
const LATENCIES: [u32; 5] = [400, 128, 128, 400, 128];
/// The most instructions that go along with a load, and that it passes.
const MOST_COMPANIONS: usize = 32;
const MOST_PASSED: usize = 512;
const ROOM_TO_INTERLEAVE: i32 = 4;

#[derive(Clone, Copy)]
pub struct Place {
    /// When it starts, if nothing waits, and when its result is first needed.
    time: u32,
    needed: u32,
    /// The last instruction that needs its result.
    last_user: u32,
    /// Just before it.
    pub pressure: Pressure,
    /// Instruction `i` stands at `3i + 2` at first. What is moved before it stands at `3i`, or at `3i + 1` if it loads an upper half.
    slot: u32,
}

impl Scheduler<'_> {
    pub fn cycles(&self, inst: &Inst) -> u32 {
        let issue = if self.chip.has(MFMA) { 4 } else { 1 };
        match row_of(inst) {
            Some(row) if row.has(RowFlags::MATRIX) => {
                if self.chip.has(MFMA) {
                    issue * row.passes(self.chip)
                } else {
                    16
                }
            }
            _ => {
                if is_free(inst) {
                    0
                } else {
                    issue
                }
            }
        }
    }

    /// The kind of a slow instruction, if that keeps an order, and how many cycles it takes.
    pub fn latency(&self, inst: &Inst) -> Option<(Option<usize>, u32)> {
        let row = row_of(inst).filter(|row| !row.has(RowFlags::STORE | RowFlags::EFFECT))?;
        let kind = match row.format {
            Format::Memory => 0,
            Format::Ds => 1,
            Format::Smem => 2,
            _ => return None,
        };
        let kind = kind + 3 * usize::from(loads_upper_half(inst));
        Some((Some(kind).filter(|_| row.has(RowFlags::LOAD)), LATENCIES[kind]))
    }

    pub fn hoist(&mut self, function: &MachineFunction, insts: &mut [Inst], room: Pressure) -> i32 {
        self.tie_accumulators(insts);
        if insts.len() < FEWEST_INSTRUCTIONS
            || insts.iter().all(|inst| self.result_delay(inst) == 0) && !self.chip.has(MFMA)
        {
            return self.step_over(insts.iter());
        }
        self.graph.build(self.module, function, insts);
        let mut places = self.survey(insts);
        let mut latest = [0; LATENCIES.len()];
        let mut loads: Vec<_> =
            insts.iter().enumerate().filter_map(|(index, inst)| Some((index, self.latency(inst)?))).collect();
        // The slowest have the first claim on registers.
        loads.sort_by_key(|&(_, (_, latency))| std::cmp::Reverse(latency));
        for (index, (kind, latency)) in loads {
            let goal = places[index].needed.saturating_sub(latency);
            let floor = kind.map_or(0, |kind| latest[kind]).max(index.saturating_sub(MOST_PASSED));
            let floor =
                floor + places[floor..index].partition_point(|place| place.time <= goal).saturating_sub(1);
            if places[index].time > goal {
                self.lift(function, insts, &mut places, index, floor, room);
            }
            kind.into_iter().for_each(|kind| latest[kind] = places[index].slot as usize / 3);
        }
        let mut order: Vec<u32> = (0..insts.len() as u32).collect();
        order.sort_by_key(|&index| places[index as usize].slot);
        self.peak = places.iter().fold(self.peak, |peak, place| peak.max(place.pressure[1]));
        self.interleave(insts, &places, &mut order, [room[0], room[1].min(self.peak + ROOM_TO_INTERLEAVE)]);
        permute(insts, order);
        0
    }

    /// A result takes its addend's place after all, if the addend's other users have come before it or lie on other paths.
    fn tie_accumulators(&mut self, insts: &mut [Inst]) {
        let is_apart = |inst: &Inst| {
            matches!(inst.operands.first(), Some(Operand::Def(_, Constraint::Early)))
                && row_of(inst).is_some_and(|row| row.has(RowFlags::MATRIX))
        };
        if !insts.iter().any(is_apart) {
            return;
        }
        let at_start = self.pressure;
        for inst in insts.iter_mut() {
            let is_last_use =
                |sum: Reg| sum.as_virtual().is_some_and(|value| self.uses_left[value.index()] == 1);
            if is_apart(inst) && inst.operands[3].reg().is_some_and(is_last_use) {
                inst.operands[0] = Operand::Def(inst.reg(0), Constraint::Tied(3));
            }
            self.step(inst);
        }
        self.rewind(insts, at_start);
    }

    fn survey(&mut self, insts: &[Inst]) -> Vec<Place> {
        let (mut places, mut time) = (Vec::with_capacity(insts.len()), 0);
        for (index, inst) in (0..).zip(insts) {
            places.push(Place {
                time,
                needed: u32::MAX,
                last_user: 0,
                pressure: self.pressure,
                slot: 3 * index + 2,
            });
            time += self.cycles(inst);
            self.step(inst);
        }
        let mut all_awaited = time;
        for (index, inst) in insts.iter().enumerate().rev() {
            if inst.is(I::soft_wait)
                && inst.operands[0].imm().is_some_and(|kinds| kinds & i64::from(Awaited::LOADS.bits()) != 0)
            {
                all_awaited = places[index].time;
            }
            let is_vector_load = row_of(inst).is_some_and(|row| row.format == Format::Memory);
            places[index].needed = places[index].needed.min(if is_vector_load { all_awaited } else { time });
            let needed = match self.latency(inst) {
                _ if is_free(inst) => places[index].needed,
                Some((_, cycles)) => places[index].time.min(places[index].needed.saturating_sub(cycles)),
                None => places[index].time,
            };
            for each in self.graph.of(index).iter().filter(|each| each.hazard == Hazard::Data) {
                let place = &mut places[each.on as usize];
                (place.needed, place.last_user) =
                    (place.needed.min(needed), place.last_user.max(index as u32));
            }
        }
        places
    }

    /// Moves an instruction towards `floor`.
    fn lift(
        &self,
        function: &MachineFunction,
        insts: &[Inst],
        places: &mut [Place],
        index: usize,
        mut floor: usize,
        room: Pressure,
    ) {
        // The first instruction before which something may stand and be after this one.
        let after = |places: &[Place], on: usize| (places[on].slot as usize).div_ceil(3);
        let mut group = SmallVec::<[usize; MOST_COMPANIONS]>::from_elem(index, 1);
        let mut next = 0;
        while let Some(&member) = group.get(next) {
            for each in self.graph.of(member) {
                let (on, inst) = (each.on as usize, &insts[each.on as usize]);
                if after(places, on) <= floor || group.contains(&on) {
                    continue;
                }
                let is_light = each.hazard == Hazard::Data
                    && !function.isa.has(inst, Traits::LOAD | Traits::STORE | Traits::SIDE_EFFECTS)
                    && row_of(inst).is_none_or(|row| row.format != Format::Ds && !row.has(RowFlags::MATRIX));
                if is_light && group.len() < MOST_COMPANIONS {
                    group.push(on)
                } else {
                    floor = after(places, on)
                }
            }
            next += 1;
        }
        // Most companions die by the load.
        let outlives = |&&member: &&usize| member == index || places[member].last_user as usize > index;
        let takes_more =
            |&&member: &&usize| !matches!(insts[member].operands[0], Operand::Def(_, Constraint::Tied(_)));
        let weight =
            group.iter().filter(outlives).filter(takes_more).fold([0; 2], |sum: Pressure, &member| {
                [0, 1].map(|bank| sum[bank] + self.weight_of(&insts[member])[bank])
            });
        let mut slot = index;
        while slot > floor
            && (0..2).all(|bank| {
                weight[bank] == 0
                    || places[slot - 1].pressure[bank].max(places[slot].pressure[bank]) + weight[bank]
                        <= room[bank]
            })
        {
            slot -= 1;
        }
        if slot == index {
            return;
        }
        places[slot..=index]
            .iter_mut()
            .for_each(|place| place.pressure = [0, 1].map(|bank| place.pressure[bank] + weight[bank]));
        group.iter().for_each(|&member| {
            places[member].slot =
                places[member].slot.min(3 * slot as u32 + u32::from(loads_upper_half(&insts[member])))
        });
    }
}
