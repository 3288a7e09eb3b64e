//! Iterative modulo scheduling, after Rau: the least interval at which each trip can start.
//!
//! Instructions are placed last first, each as late as its readers allow, so that little waits in registers. One that
//! finds no room takes another's, and whatever is then too late is placed again, earlier than before.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::problem::{Forwarding, Pressure, Problem};
use crate::instructions::{Kind, Modifiers};
use crate::packet::Resources;

/// The registers of each bank that a loop may keep alive. The allocator needs a few more to align pairs.
const LIMITS: Pressure = [25, 4, 30, 4];
/// How often each instruction may be placed, on average, before an interval is given up.
const BUDGET: usize = 5;
const MOST_INTERVALS: usize = 5;
/// How many packets an instruction may fall behind those that follow it in the source. The first is no limit; the
/// others are tried in turn when registers run out, since the source's order spares them.
const LAGS: [i32; 4] = [i32::MAX, 6, 3, 1];

pub struct Schedule {
    /// For each instruction between the phis and the terminators, its packet, counted from its trip's start.
    pub times: Vec<i32>,
    pub interval: i32,
    pub stages: i32,
    /// By how many registers it exceeds the limits.
    excess: i32,
}

impl Schedule {
    /// Packets for so many trips.
    fn cost(&self, trips: i64) -> i64 {
        let start_up = length(&self.times) + 2 * (self.stages - 1);
        (trips - 1) * i64::from(self.interval) + i64::from(start_up)
    }
}

/// The best order for the loop, in one stage if overlapping its trips would not pay. `None` if any other needs more registers.
pub fn schedule(problem: &Problem, trips: Option<i64>) -> Option<Schedule> {
    let count = problem.nodes.len() as i32;
    let in_order: Vec<i32> = (0..count).collect();
    let allowed = excess(problem.pressure(&in_order, count));
    let attempt = |interval: i32, lag: i32, stages: i32| Table::new(problem, interval, lag)?.fill(stages);
    let fitting =
        |lag: i32| Some((attempt(2 * count + 1, lag, 1).filter(|found| found.excess <= allowed)?, lag));
    let (mut plain, lag) = LAGS.into_iter().find_map(fitting)?;
    plain.interval = length(&plain.times);
    // Each further stage copies the body.
    let most_stages = if count <= 48 {
        4
    } else if count <= 96 {
        3
    } else {
        2
    };
    let most_stages = trips.map_or(most_stages, |trips| most_stages.min(((trips - 1) / 2) as i32));
    // A long body has been unrolled or vectorised, and so makes fewer trips.
    let (longest, trips) = (plain.interval * 9 / 10, trips.unwrap_or((256 / count).clamp(4, 24).into()));
    let candidates: Vec<i32> = (least_for_resources(problem)..=longest).filter(|_| most_stages > 1).collect();
    let first = candidates.partition_point(|&interval| least_heights(problem, interval).is_none());
    for &interval in candidates[first..].iter().step_by(1 + longest as usize / 32).take(MOST_INTERVALS) {
        if let Some(found) = attempt(interval, lag, most_stages).filter(|found| found.excess <= plain.excess)
        {
            return Some(if found.cost(trips) < plain.cost(trips) { found } else { plain });
        }
    }
    Some(plain)
}

fn length(times: &[i32]) -> i32 {
    times.iter().max().map_or(0, |last| last + 1)
}

fn excess(pressure: Pressure) -> i32 {
    pressure.iter().zip(LIMITS).map(|(&live, limit)| live.saturating_sub(limit) as i32).sum()
}

/// The interval below which the slots or the vector units cannot hold a trip.
fn least_for_resources(problem: &Problem) -> i32 {
    // Of each: the words, the slots for memory, the slots for the rest, and the units.
    const IN_PACKET: [u32; 9] = [4, 2, 2, 1, 1, 4, 2, 1, 1];
    let mut needed = [0; IN_PACKET.len()];
    for node in &problem.nodes {
        let Some(kind) = node.hex.map(|hex| hex.row().kind) else { continue };
        let (slots, width) = (kind.slots(), 1 + u8::from(kind.takes_two_slots()));
        let units = kind.units(node.modifiers & Modifiers::LIGHT != 0);
        let may_be_free = matches!(kind, Kind::VectorStore)
            || node.outgoing.iter().any(|edge| edge.forwarding == Forwarding::TemporaryLoad);
        let own = [
            width + u8::from(node.is_extended),
            if slots & 0b1100 == 0 { width } else { 0 },
            u8::from(slots & 0b0011 == 0),
            u8::from(slots == 0b0001),
            u8::from(kind.is_vector_load()),
            if may_be_free { 0 } else { units.total() },
            units.multipliers,
            units.shifters,
            units.permuters,
        ];
        needed = std::array::from_fn(|index| needed[index] + u32::from(own[index]));
    }
    needed.iter().zip(IN_PACKET).map(|(needed, each)| needed.div_ceil(each)).fold(1, u32::max) as i32
}

/// How far from the end each instruction must lie if resources were no matter. `None` if a cycle is too long.
fn least_heights(problem: &Problem, interval: i32) -> Option<Vec<i32>> {
    const MOST_PASSES: usize = 8;
    let mut heights = vec![0; problem.nodes.len()];
    for _ in 0..MOST_PASSES {
        let mut is_settled = true;
        for edge in problem.nodes.iter().rev().flat_map(|node| &node.outgoing) {
            let least = heights[edge.to] + edge.delay - edge.trips * interval;
            if least > heights[edge.from] {
                (heights[edge.from], is_settled) = (least, false);
            }
        }
        if is_settled {
            return Some(heights);
        }
    }
    None
}

#[derive(Clone, Default)]
struct Packet {
    members: SmallVec<[usize; 4]>,
    resources: Resources,
}

struct Table<'a> {
    problem: &'a Problem,
    interval: i32,
    packets: Vec<Packet>,
    /// In packets before the end of the trip. For an instruction that is not placed, the least that it may get.
    heights: Vec<i32>,
    is_placed: Vec<bool>,
    /// With what they become where they are.
    modifiers: Vec<u32>,
    waiting: BinaryHeap<usize>,
    /// The greatest height so far, and how far below it an instruction may go.
    frontier: i32,
    lag: i32,
}

impl<'a> Table<'a> {
    fn new(problem: &'a Problem, interval: i32, lag: i32) -> Option<Self> {
        Some(Self {
            problem,
            interval,
            heights: least_heights(problem, interval)?,
            packets: vec![Packet::default(); interval as usize],
            is_placed: vec![false; problem.nodes.len()],
            modifiers: problem.nodes.iter().map(|node| node.modifiers).collect(),
            waiting: (0..problem.nodes.len()).collect(),
            frontier: 0,
            lag,
        })
    }

    fn fill(mut self, most_stages: i32) -> Option<Schedule> {
        let mut budget = BUDGET * self.heights.len();
        let mut untried = self.heights.len();
        while let Some(index) = self.waiting.pop() {
            budget = budget.checked_sub(1)?;
            if index < untried {
                self.heights[index] = self.heights[index].max(self.frontier - self.lag);
            }
            self.place(index)?;
            if index < untried {
                (untried, self.frontier) = (index, self.frontier.max(self.heights[index]));
            }
        }
        let mut schedule = self.schedule();
        if schedule.excess > 0 {
            (0..self.heights.len()).for_each(|index| self.hoist(index));
            schedule = self.schedule();
        }
        (schedule.stages <= most_stages).then_some(schedule)
    }

    fn schedule(&self) -> Schedule {
        let (interval, top) = (self.interval, length(&self.heights) - 1);
        let times: Vec<i32> = self.heights.iter().map(|height| top - height).collect();
        let (stages, excess) =
            ((length(&times) - 1) / interval + 1, excess(self.problem.pressure(&times, interval)));
        Schedule { times, interval, stages, excess }
    }

    fn place(&mut self, index: usize) -> Option<()> {
        let (node, interval) = (&self.problem.nodes[index], self.interval);
        let placed = node.outgoing.iter().filter(|edge| self.is_placed[edge.to]);
        let least = placed
            .map(|edge| self.heights[edge.to] + edge.delay - edge.trips * interval)
            .fold(self.heights[index], i32::max);
        let height = match (least..least + interval).find(|&height| self.try_at(index, height)) {
            Some(height) => height,
            None => self.force(index, least)?,
        };
        for edge in &node.incoming {
            if self.is_placed[edge.from]
                && self.heights[edge.from] + edge.trips * interval < height + edge.delay
            {
                self.remove(edge.from);
                self.waiting.push(edge.from);
            }
        }
        Some(())
    }

    /// Takes the place of one other instruction if that is enough, and else of several.
    fn force(&mut self, index: usize, least: i32) -> Option<i32> {
        // In the packet of its reader, it might fit only as a `.new`.
        for height in [least, least + 1] {
            let members = self.packet(height).members.clone();
            let suffices = |&other: &usize| {
                let rest = self.resources(members.iter().copied().filter(|&each| each != other));
                rest.and_then(|rest| self.with(rest, index)).is_some()
            };
            for other in
                members.iter().copied().rfind(suffices).into_iter().chain(members.clone().into_iter().rev())
            {
                if self.is_placed[other] {
                    self.remove(other);
                    self.heights[other] += 1;
                    self.waiting.push(other);
                }
                if self.try_at(index, height) {
                    return Some(height);
                }
            }
        }
        None
    }

    fn packet(&mut self, height: i32) -> &mut Packet {
        &mut self.packets[(height % self.interval) as usize]
    }

    fn with(&self, resources: Resources, index: usize) -> Option<Resources> {
        let node = &self.problem.nodes[index];
        node.hex.map_or(Some(resources), |hex| resources.with(hex, node.is_extended, self.modifiers[index]))
    }

    fn resources(&self, members: impl IntoIterator<Item = usize>) -> Option<Resources> {
        members.into_iter().try_fold(Resources::default(), |all, index| self.with(all, index))
    }

    /// Says whether the instruction fitted.
    fn try_at(&mut self, index: usize, height: i32) -> bool {
        let node = &self.problem.nodes[index];
        let mut new_stores = SmallVec::<[usize; 2]>::new();
        self.modifiers[index] = node.modifiers;
        for edge in
            node.outgoing.iter().filter(|edge| self.is_placed[edge.to] && self.heights[edge.to] == height)
        {
            match edge.forwarding {
                Forwarding::TemporaryLoad => self.modifiers[index] |= Modifiers::TEMPORARY,
                Forwarding::NewStore => new_stores.push(edge.to),
                Forwarding::None => {}
            }
        }
        new_stores.iter().for_each(|&store| self.modifiers[store] |= Modifiers::NEW_VALUE);
        let packet = &self.packets[(height % self.interval) as usize];
        let others = if new_stores.is_empty() {
            Some(packet.resources)
        } else {
            self.resources(packet.members.clone())
        };
        let Some(resources) = others.and_then(|others| self.with(others, index)) else {
            new_stores.iter().for_each(|&store| self.modifiers[store] &= !Modifiers::NEW_VALUE);
            return false;
        };
        (self.heights[index], self.is_placed[index]) = (height, true);
        let packet = self.packet(height);
        packet.resources = resources;
        packet.members.extend(node.hex.map(|_| index));
        true
    }

    fn remove(&mut self, index: usize) {
        self.is_placed[index] = false;
        let height = self.heights[index];
        let mut members = std::mem::take(&mut self.packet(height).members);
        members.retain(|each| *each != index);
        let resources = self.resources(members.clone()).unwrap_or_default();
        *self.packet(height) = Packet { members, resources };
    }

    /// Moves an instruction up to its operands if they take at least the registers of its results.
    fn hoist(&mut self, index: usize) {
        let (problem, interval, own) = (self.problem, self.interval, self.heights[index]);
        let node = &problem.nodes[index];
        let ends_here = |&&entry: &&usize| {
            problem.values[entry]
                .readers
                .iter()
                .all(|&(reader, trips)| trips == 0 && self.heights[reader] >= own)
        };
        let freed: u32 = node.reads.iter().filter(ends_here).map(|&entry| problem.values[entry].units).sum();
        let bounds = node.incoming.iter().filter(|edge| edge.from != index).map(|edge| {
            let delay = edge.delay.max(i32::from(edge.forwarding != Forwarding::None));
            self.heights[edge.from] + edge.trips * interval - delay
        });
        let Some(most) = bounds.min().filter(|&most| most > own && freed >= node.made_units.max(1)) else {
            return;
        };
        self.remove(index);
        if !(own..=most).rev().any(|height| self.try_at(index, height)) {
            self.is_placed[index] = true;
        }
    }
}
