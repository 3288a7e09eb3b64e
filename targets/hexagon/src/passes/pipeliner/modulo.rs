//! Modulo scheduling, after Rau: the least interval at which each trip can start.
//!
//! No value may outlive the interval, so the pipelined loop needs no copies and no unrolling. Instructions are
//! placed in order, each as early as it can be; one that turns out too early is pushed back, and all start over.

use rustc_hash::FxHashMap;
use xllc_backend::machine::{
    Constraint, DependenceGraph, Hazard, Inst, MachineFunction, Opcode, Operand, Traits, Virtual,
};
use xllc_ir::{Block, Module};

use crate::instructions::{Hex, is_extended};
use crate::packet::Resources;
use crate::registers::PREDICATES;

const MOST_INSTRUCTIONS: usize = 96;
const MOST_STAGES: u32 = 4;
const RETRIES: usize = 24;
/// The most words that the loop may keep alive.
const MOST_LIVE: u32 = 25;

pub struct Schedule {
    /// For each instruction between the phis and the terminators, its packet, counted from its trip's start.
    pub times: Vec<u32>,
    pub interval: u32,
    pub stages: u32,
}

/// `to`, `trips` trips later, comes at least `delay` packets after `from`.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    delay: u32,
    trips: u32,
}

type Readers = Vec<(usize, u32)>;

struct Problem<'a> {
    insts: &'a [Inst],
    /// In order of `to`.
    edges: Vec<Edge>,
    /// For each value made in the loop: its maker, its width in words, and its readers with their trips.
    values: Vec<(usize, u32, Readers)>,
    invariant_words: u32,
}

/// `None` if pipelining would not pay.
pub fn schedule(
    module: &Module,
    function: &MachineFunction,
    block: Block,
    trips: Option<i64>,
    graph: &mut DependenceGraph,
) -> Option<Schedule> {
    let problem = describe(module, function, block, graph)?;
    let plain = problem
        .solve(4 * MOST_INSTRUCTIONS as u32, &vec![0; problem.insts.len()])
        .map(|times| length(&times))?;
    let count = |mask: u8| {
        problem.insts.iter().filter_map(Hex::of).filter(|hex| hex.row().kind.slots() & !mask == 0).count()
            as u32
    };
    let words: u32 = problem
        .insts
        .iter()
        .filter(|inst| Hex::of(inst).is_some())
        .map(|inst| 1 + u32::from(is_extended(inst)))
        .sum();
    let least = words.div_ceil(4).max(count(0b0011).div_ceil(2)).max(count(0b1100).div_ceil(2)).max(1);
    (least..=plain * 7 / 8).filter(|&interval| interval < plain).take(6).find_map(|interval| {
        let times = problem.settle(interval)?;
        let stages = length(&times).div_ceil(interval);
        let pays = trips.is_none_or(|trips| trips > 2 * i64::from(stages));
        (stages > 1 && pays && problem.most_live(&times, interval) <= MOST_LIVE).then_some(Schedule {
            times,
            interval,
            stages,
        })
    })
}

fn length(times: &[u32]) -> u32 {
    times.iter().max().map_or(0, |last| last + 1)
}

fn describe<'a>(
    module: &Module,
    function: &'a MachineFunction,
    block: Block,
    graph: &mut DependenceGraph,
) -> Option<Problem<'a>> {
    let (data, isa) = (&function[block], function.isa);
    let (phis, insts) = data.insts[..data.body_end(isa)].split_at(data.phi_count());
    let is_plain = |inst: &Inst| {
        let is_free = |operand: &Operand| {
            operand.as_def().is_none_or(|reg| !reg.is_physical())
                && !matches!(operand, Operand::Def(_, Constraint::Fixed(_)))
        };
        !function.is_ordered(inst) && !isa.has(inst, Traits::UNIQUE) && inst.operands.iter().all(is_free)
    };
    if !(2..=MOST_INSTRUCTIONS).contains(&insts.len()) || !insts.iter().all(is_plain) {
        return None;
    }
    let mut problem = Problem { insts, edges: Vec::new(), values: Vec::new(), invariant_words: 0 };
    // Each value's entry in `values`, and how many trips earlier it was made.
    let mut made: FxHashMap<Virtual, (usize, u32)> = FxHashMap::default();
    let words = |value: Virtual| {
        if function.bank_of(function.whole(value)) == Some(PREDICATES) {
            0
        } else {
            function.whole(value).width().into()
        }
    };
    for (index, value) in insts
        .iter()
        .enumerate()
        .flat_map(|(index, inst)| inst.virtual_defs().map(move |value| (index, value)))
    {
        made.insert(value, (problem.values.len(), 0));
        problem.values.push((index, words(value), Vec::new()));
    }
    for phi in phis {
        let next = phi.operands[data.phi_operand_index(block)].reg()?.as_virtual()?;
        let &(entry, _) = made.get(&next).filter(|each| each.1 == 0)?;
        made.insert(phi.reg(0).as_virtual()?, (entry, 1));
    }
    let mut invariants = Vec::new();
    for (to, inst) in insts.iter().enumerate() {
        for (index, value) in inst
            .operands
            .iter()
            .enumerate()
            .filter_map(|(index, operand)| Some((index, operand.as_use()?.as_virtual()?)))
        {
            let Some(&(entry, trips)) = made.get(&value) else {
                invariants.push(value);
                continue;
            };
            let from = problem.values[entry].0;
            let takes_new =
                Hex::of(inst).is_some_and(|hex| hex.syntax().condition == Some(index)) && trips == 0;
            let delay =
                u32::from(!takes_new && (Hex::of(&insts[from]).is_some() || insts[from].is(Opcode::COPY)));
            problem.values[entry].2.push((to, trips));
            problem.edges.push(Edge { from, to, delay, trips });
            // The next trip's value takes the same register. A reader that already follows it has a copy to read.
            if from != to && (trips == 0 || to < from) {
                problem.edges.push(Edge { from: to, to: from, delay: 0, trips: 1 - trips });
            }
        }
    }
    invariants.sort_unstable();
    invariants.dedup();
    problem.invariant_words = invariants.into_iter().map(words).sum();

    graph.build(module, function, insts);
    let after_store = |from: usize, to: usize| {
        u32::from(isa.has(&insts[from], Traits::STORE) && isa.has(&insts[to], Traits::LOAD))
    };
    for (to, inst) in insts.iter().enumerate() {
        let earlier =
            graph.of(to).iter().filter(|each| each.hazard == Hazard::Memory).map(|each| each.on as usize);
        problem.edges.extend(earlier.map(|from| Edge { from, to, delay: after_store(from, to), trips: 0 }));
        let Some(memory) = function.memory_of(inst) else { continue };
        let conflicts = |(_, other): &(usize, &Inst)| {
            (isa.has(inst, Traits::STORE) || isa.has(other, Traits::STORE))
                && function.memory_of(other).is_some_and(|other| other.may_ever_alias(memory, module))
        };
        problem.edges.extend(insts.iter().enumerate().filter(conflicts).map(|(from, _)| Edge {
            from,
            to,
            delay: after_store(from, to),
            trips: 1,
        }));
    }
    problem.edges.sort_by_key(|edge| edge.to);
    Some(problem)
}

impl Problem<'_> {
    /// Places each instruction after those of its own trip that it waits for, and not before its floor.
    fn solve(&self, interval: u32, floors: &[u32]) -> Option<Vec<u32>> {
        let mut packets = vec![Resources::default(); interval as usize];
        let (mut times, mut edges) = (Vec::with_capacity(self.insts.len()), self.edges.iter().peekable());
        for (index, inst) in self.insts.iter().enumerate() {
            let incoming =
                std::iter::from_fn(|| edges.next_if(|edge| edge.to == index)).filter(|edge| edge.trips == 0);
            let earliest = incoming.fold(floors[index], |time, edge| time.max(times[edge.from] + edge.delay));
            let place = |time: u32| {
                let packet = &mut packets[(time % interval) as usize];
                if Hex::of(inst).is_some() {
                    *packet = packet.with_inst(inst)?;
                }
                Some(time)
            };
            times.push((earliest..earliest + interval).find_map(place)?);
        }
        Some(times)
    }

    fn settle(&self, interval: u32) -> Option<Vec<u32>> {
        let mut floors = vec![0; self.insts.len()];
        for _ in 0..RETRIES {
            let times =
                self.solve(interval, &floors).filter(|times| length(times) <= MOST_STAGES * interval)?;
            let mut is_settled = true;
            for edge in self
                .edges
                .iter()
                .filter(|edge| times[edge.to] + edge.trips * interval < times[edge.from] + edge.delay)
            {
                floors[edge.to] = floors[edge.to].max(times[edge.from] + edge.delay - interval);
                is_settled = false;
            }
            if is_settled {
                let start = times.iter().min()? / interval * interval;
                return Some(times.into_iter().map(|time| time - start).collect());
            }
        }
        None
    }

    fn most_live(&self, times: &[u32], interval: u32) -> u32 {
        let mut live = vec![self.invariant_words; interval as usize];
        for (maker, words, readers) in &self.values {
            let end =
                readers.iter().map(|&(reader, trips)| times[reader] + trips * interval).max().unwrap_or(0);
            (times[*maker]..end).for_each(|time| live[(time % interval) as usize] += words);
        }
        live.into_iter().max().unwrap_or(0)
    }
}
