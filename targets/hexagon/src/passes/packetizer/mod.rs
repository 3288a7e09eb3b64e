//! Schedules each block into packets.
//!
//! A list scheduler fills one packet at a time, longest remaining chain first. A dependence need not end the
//! packet: a predicate or a stored value can be taken `.new`, a loaded vector `.cur` or `.tmp`, and a call reads its arguments after the packet.
//! Among equals it prefers what will not stall on an earlier result. A block may start in the packet before it: see [`borrow`].

mod borrow;

use std::cmp::Reverse;

use smallvec::SmallVec;
use xllc_backend::machine::{
    DependenceGraph, Hazard, Inst, MachineFunction, Marks, PhysicalLiveness, Reg, Tour, Traits, refill,
};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Module, Result};

use self::borrow::Lender;
use super::condsets::split_mux;
use crate::instructions::{Hex, Kind, Modifiers, is_extended, kind_of};
use crate::packet::{Adjustment, Resources, WORDS, forwards_load, packets, share_memory, share_registers};
use crate::registers::{FIRST_VECTOR, FP, SP, Units, is_vector};

/// Longer stretches are cut, since each choice looks at all that is ready.
const MOST_INSTRUCTIONS: usize = 256;
const UNPLACED: u32 = u32::MAX;

/// The greatest goes first: height in packets, how few slots suit it, not stalling, height in cycles, position.
type Rank = (u32, u32, bool, u32, Reverse<u32>);

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    /// `None` if the two cannot share a packet.
    sharing: Option<Adjustment>,
    /// Cycles until the result is there without a stall.
    latency: u8,
}

#[derive(Clone, Default)]
struct Node {
    /// The fewest packets from here to the end, and the same in cycles.
    height: (u32, u32),
    barred_slots: u32,
    waiting: u32,
    /// The first packet that it can be in, and the first in which it would not stall.
    earliest: u32,
    smooth: u32,
    packet: u32,
    /// Its incoming edges, in `edges`, and the first of its outgoing ones, linked through `next_edge`.
    incoming: std::ops::Range<usize>,
    first_edge: u32,
}

#[derive(Default)]
struct Packetizer {
    graph: DependenceGraph,
    edges: Vec<Edge>,
    next_edge: Vec<u32>,
    nodes: Vec<Node>,
    ready: Vec<u32>,
    out: Vec<Inst>,
    /// Whether the earliest instruction goes first, whatever depends on it.
    keeps_order: bool,
    /// What goes into the last packet of the block before.
    borrowed: Vec<Inst>,
}

#[derive(Clone, Copy)]
enum Start<'a> {
    Plain,
    InOrder,
    Early(&'a Lender),
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let mut packetizer = Packetizer::default();
    let has_vectors = function.allocatable.contains(FIRST_VECTOR);
    let liveness = PhysicalLiveness::new(function, context.analyses.order(function).blocks());
    let (mut tour, mut before, mut has_emptied) = (Tour::of_layout(function), None, false);
    while let Some(block) = tour.next(function) {
        let lender = before.replace(block).and_then(|before| Lender::new(function, &liveness, before, block));
        if function[block].insts.len() < 2 && lender.is_none() {
            continue;
        }
        let mut insts = std::mem::take(&mut function[block].insts);
        if has_vectors {
            mark_loads_read_once(&mut insts, liveness.live_out(function, block));
        }
        lender
            .as_ref()
            .and_then(|lender| lender.free_predicate(&mut insts, liveness.live_out(function, block)));
        // The pipeliner has left a loop in the order of its packets, which the allocator may have spoilt.
        let is_loop =
            insts.iter().rev().take(2).any(|inst| inst.is(Hex::EndLoop0) && inst.target() == Some(block));
        let in_order =
            is_loop.then(|| packetizer.pack(context.module, function, insts.clone(), Start::InOrder));
        let by_height = packetizer.pack(
            context.module,
            function,
            insts,
            lender.as_ref().map_or(Start::Plain, Start::Early),
        );
        let is_shorter = |other: &Vec<Inst>| packets(other).count() < packets(&by_height).count();
        function[block].insts = in_order.filter(is_shorter).unwrap_or(by_height);
        if let Some(lender) = lender.filter(|_| !packetizer.borrowed.is_empty()) {
            has_emptied |= function[block].insts.is_empty();
            lender.receive(function, block, std::mem::take(&mut packetizer.borrowed));
        }
    }
    if has_emptied {
        function.remove_unreachable_blocks();
    }
    Ok(())
}

/// Marks the vector loads that can become `.tmp`: one instruction reads what they load, as a whole operand.
fn mark_loads_read_once(insts: &mut [Inst], live: Units) {
    const MANY: u8 = 2;
    let index = |unit| usize::from(unit - FIRST_VECTOR);
    let mut readers: [u8; 32] =
        std::array::from_fn(|at| MANY * u8::from(live.contains(FIRST_VECTOR + at as u16)));
    for inst in insts.iter_mut().rev() {
        if Hex::of(inst).is_some_and(forwards_load) && readers[index(inst.reg(0).start())] == 1 {
            inst.modifiers |= Modifiers::READ_ONCE;
        }
        let vectors = |reg: &Reg| is_vector(*reg);
        inst.defs().filter(vectors).flat_map(Reg::units).for_each(|unit| readers[index(unit)] = 0);
        for reg in inst.uses().filter(vectors) {
            reg.units()
                .for_each(|unit| readers[index(unit)] = (readers[index(unit)] + reg.width()).min(MANY));
        }
    }
}

impl Packetizer {
    fn pack(
        &mut self,
        module: &Module,
        function: &MachineFunction,
        mut insts: Vec<Inst>,
        mut start: Start,
    ) -> Vec<Inst> {
        self.keeps_order = matches!(start, Start::InOrder);
        let mut out = std::mem::take(&mut self.out);
        let mut rest = &mut insts[..];
        while !rest.is_empty() {
            let length =
                rest.iter().take(MOST_INSTRUCTIONS).take_while(|inst| Hex::of(inst).is_some()).count();
            let (stretch, after) = rest.split_at_mut(length.max(1));
            let lender = if let Start::Early(lender) = std::mem::replace(&mut start, Start::Plain) {
                Some(lender)
            } else {
                None
            };
            if length > 1 || length == 1 && lender.is_some() {
                self.connect(module, function, stretch);
                self.schedule(function, stretch, lender, &mut out);
            } else {
                out.push(take(&mut stretch[0]));
            }
            rest = after;
        }
        self.out = out;
        refill(insts, &mut self.out)
    }

    fn connect(&mut self, module: &Module, function: &MachineFunction, insts: &[Inst]) {
        let isa = function.isa;
        self.graph.build(module, function, insts);
        self.edges.clear();
        self.next_edge.clear();
        self.nodes.clear();
        for (to, inst) in (0..).zip(insts) {
            let start = self.edges.len();
            for dependence in self.graph.of(to as usize) {
                let (from, earlier) = (dependence.on, &insts[dependence.on as usize]);
                let index = self.edges[start..].iter().position(|edge| edge.from == from).map_or_else(
                    || {
                        self.next_edge.push(std::mem::replace(
                            &mut self.nodes[from as usize].first_edge,
                            self.edges.len() as u32,
                        ));
                        self.edges.push(Edge {
                            from,
                            to,
                            sharing: share_registers(isa, earlier, inst),
                            latency: 0,
                        });
                        self.edges.len() - 1
                    },
                    |known| start + known,
                );
                let edge = &mut self.edges[index];
                match dependence.hazard {
                    Hazard::Data => edge.latency = isa.info(earlier.opcode).latency,
                    Hazard::Memory if !share_memory(function, earlier, inst) => edge.sharing = None,
                    _ => {}
                }
            }
            let incoming = start..self.edges.len();
            self.nodes.push(Node {
                waiting: incoming.len() as u32,
                barred_slots: Hex::of(inst).map_or(0, |hex| hex.row().kind.slots().count_zeros()),
                packet: UNPLACED,
                incoming,
                first_edge: UNPLACED,
                ..Node::default()
            });
        }
        for edge in self.edges.iter().rev() {
            let (packets, cycles) = self.nodes[edge.to as usize].height;
            let height = &mut self.nodes[edge.from as usize].height;
            let step = u32::from(edge.sharing.is_none());
            *height =
                (height.0.max(packets + step), height.1.max(cycles + step * u32::from(edge.latency.max(1))));
        }
    }

    fn schedule(
        &mut self,
        function: &MachineFunction,
        insts: &mut [Inst],
        lender: Option<&Lender>,
        out: &mut Vec<Inst>,
    ) {
        let body =
            insts.iter().position(|inst| function.isa.has(inst, Traits::TERMINATOR)).unwrap_or(insts.len());
        self.ready.clear();
        self.ready.extend((0..body as u32).filter(|&index| self.nodes[index as usize].waiting == 0));
        let mut open = Open::new(1, out.len());
        let mut next_terminator =
            body + lender.map_or(0, |lender| self.borrow(function, insts, body, lender));
        while next_terminator < insts.len() || !self.ready.is_empty() {
            let mut best: Option<(Rank, usize, (Adjustment, Resources))> = None;
            for (at, &index) in self.ready.iter().enumerate() {
                let (node, inst) = (&self.nodes[index as usize], &insts[index as usize]);
                if node.earliest > open.number {
                    continue;
                }
                let rank = match self.keeps_order {
                    true => (0, 0, false, 0, Reverse(index)),
                    false => (
                        node.height.0,
                        node.barred_slots,
                        node.smooth <= open.number,
                        node.height.1,
                        Reverse(index),
                    ),
                };
                if best.as_ref().is_some_and(|(best, ..)| rank <= *best) {
                    continue;
                }
                match self.fit(&open, inst, index) {
                    Some(placing) => best = Some((rank, at, placing)),
                    // A packet only fills up, unless its vector load becomes a `.tmp`.
                    None if open.load_form.is_none() => self.nodes[index as usize].earliest = open.number + 1,
                    None => {}
                }
            }
            let choice = match best {
                Some((_, at, placing)) => Some((self.ready.swap_remove(at), placing)),
                None if self.ready.is_empty() => {
                    let placing = self.fit(&open, &insts[next_terminator], next_terminator as u32);
                    next_terminator += usize::from(placing.is_some());
                    placing.map(|placing| (next_terminator as u32 - 1, placing))
                }
                None => None,
            };
            let is_stuck = choice.is_none();
            if let Some((index, (adjustment, resources))) = choice {
                open.resources = resources;
                if adjustment.modifiers & Modifiers::NEW_PREDICATE != 0 || adjustment.splits_mux {
                    open.new_predicates.push(index);
                }
                open.note_load(&insts[index as usize], adjustment, out);
                place(take(&mut insts[index as usize]), adjustment, open.start, out);
                self.release(index, open.number, body as u32);
            }
            if is_stuck || open.resources.words == WORDS && !self.ready.is_empty() {
                assert!(
                    out.len() > open.start || open.resources.words == 0 && !is_stuck,
                    "an instruction fits no packet"
                );
                // A call comes last in its packet, as a reader expects.
                out[open.start..]
                    .sort_by_key(|inst| function.isa.has(inst, Traits::CALL | Traits::TERMINATOR));
                (0..)
                    .zip(&mut out[open.start..])
                    .for_each(|(index, inst)| inst.marks.set(Marks::BUNDLED, index > 0));
                open = Open::new(open.number + 1, out.len());
            }
        }
        (0..).zip(&mut out[open.start..]).for_each(|(index, inst)| inst.marks.set(Marks::BUNDLED, index > 0));
    }

    /// Fills the lender's packet, as packet 0, with what is most urgent. Returns how many terminators went there.
    fn borrow(&mut self, function: &MachineFunction, insts: &[Inst], body: usize, lender: &Lender) -> usize {
        let mut resources = lender.resources;
        let admit = |this: &Self, resources: Resources, index: usize| {
            let mut inst = lender.admit(function, &insts[index])?;
            for edge in &this.edges[this.nodes[index].incoming.clone()] {
                let new_predicate =
                    Adjustment { modifiers: Modifiers::NEW_PREDICATE, ..Adjustment::default() };
                let is_simple = |each: &Adjustment| {
                    *each == Adjustment::default() || index == body && *each == new_predicate
                };
                inst.modifiers |= edge.sharing.filter(is_simple)?.modifiers;
            }
            Some((resources.with_inst(&inst)?, inst))
        };
        // What can wait is left alone, since a predicate costs it its place in a duplex.
        let urgent = self.nodes.iter().map(|node| node.height.0).max().unwrap_or(0).max(body as u32 / 3);
        loop {
            let candidates = self.ready.iter().enumerate().filter_map(|(at, &index)| {
                let height = self.nodes[index as usize].height.0;
                let is_urgent = height + 1 >= urgent || body > 3 * urgent as usize / 2;
                Some((height, at, is_urgent.then(|| admit(self, resources, index as usize))??))
            });
            let Some((_, at, (taken, inst))) = candidates.max_by_key(|each| each.0) else { break };
            let index = self.ready.swap_remove(at);
            resources = taken;
            self.borrowed.push(inst);
            self.release(index, 0, body as u32);
        }
        let is_last = self.ready.is_empty() && body + 1 == insts.len();
        let jump = is_last.then(|| admit(self, resources, body)).flatten();
        jump.map_or(0, |(_, jump)| {
            self.borrowed.push(jump);
            1
        })
    }

    /// How an instruction whose predecessors are all placed can join the open packet.
    fn fit(&self, open: &Open, inst: &Inst, index: u32) -> Option<(Adjustment, Resources)> {
        let mut all = Adjustment::default();
        let mut complement = None;
        for edge in &self.edges[self.nodes[index as usize].incoming.clone()] {
            if self.nodes[edge.from as usize].packet == open.number {
                let one = edge.sharing?;
                // A `mux` that was split is predicated, and so has no new value to give.
                if one.modifiers & Modifiers::NEW_VALUE != 0 && open.new_predicates.contains(&edge.from) {
                    return None;
                }
                all.modifiers |= one.modifiers;
                all.splits_mux |= one.splits_mux;
                all.precedes_frame |= one.precedes_frame;
                all.reads_load |= one.reads_load;
                complement = complement.or(one.complements.then_some(edge.from));
            }
        }
        // Opposite senses exclude each other only if both read the predicate at the same time.
        if complement.is_some_and(|other| {
            open.new_predicates.contains(&other) != (all.modifiers & Modifiers::NEW_PREDICATE != 0)
        }) {
            return None;
        }
        let taken = match all.reads_load.then(|| open.forwarding(inst)) {
            Some(None) => return None,
            Some(Some(Modifiers::TEMPORARY)) => open.resources.with_temporary_load(),
            _ => open.resources,
        };
        let resources = match all.splits_mux {
            true => split_mux(inst).iter().try_fold(taken, Resources::with_inst),
            false => taken.with(Hex::of(inst)?, is_extended(inst), all.modifiers | inst.modifiers),
        };
        resources.map(|resources| (all, resources))
    }

    fn release(&mut self, index: u32, packet: u32, body: u32) {
        self.nodes[index as usize].packet = packet;
        let mut next = self.nodes[index as usize].first_edge;
        while let Some(edge) = self.edges.get(next as usize) {
            let node = &mut self.nodes[edge.to as usize];
            node.earliest = node.earliest.max(packet + u32::from(edge.sharing.is_none()));
            node.smooth = node.smooth.max(packet + u32::from(edge.latency));
            node.waiting -= 1;
            if node.waiting == 0 && edge.to < body {
                self.ready.push(edge.to);
            }
            next = self.next_edge[next as usize];
        }
    }
}

/// The packet being filled.
struct Open {
    number: u32,
    resources: Resources,
    start: usize,
    new_predicates: SmallVec<[u32; 4]>,
    /// The modifier with which its vector load can serve others in it: none, if one of them reads the old value.
    load_form: Option<u32>,
}

impl Open {
    fn new(number: u32, start: usize) -> Self {
        Self {
            number,
            resources: Resources::default(),
            start,
            new_predicates: SmallVec::new(),
            load_form: None,
        }
    }

    /// What the packet's load becomes if `reader` joins. A store cannot take a `.tmp`.
    fn forwarding(&self, reader: &Inst) -> Option<u32> {
        let is_store = kind_of(reader).is_some_and(Kind::is_vector_store);
        self.load_form.map(|form| if is_store { Modifiers::CURRENT } else { form })
    }

    /// For an instruction that is about to join.
    fn note_load(&mut self, inst: &Inst, adjustment: Adjustment, out: &mut [Inst]) {
        let packet = &mut out[self.start..];
        if adjustment.reads_load {
            let load =
                packet.iter_mut().find(|each| kind_of(each) == Some(Kind::VectorLoad)).expect("a load");
            load.modifiers |= self.forwarding(inst).expect("a form");
        } else if kind_of(inst) == Some(Kind::VectorLoad) {
            let reads_old = packet.iter().flat_map(Inst::uses).any(|reg| reg.overlaps(inst.reg(0)));
            let is_read_once = inst.modifiers & Modifiers::READ_ONCE != 0;
            self.load_form =
                (!reads_old).then_some(if is_read_once { Modifiers::TEMPORARY } else { Modifiers::CURRENT });
        }
    }
}

fn take(inst: &mut Inst) -> Inst {
    std::mem::replace(inst, Inst::new(Hex::Nop, &[]))
}

fn place(mut inst: Inst, adjustment: Adjustment, packet: usize, out: &mut Vec<Inst>) {
    inst.modifiers |= adjustment.modifiers;
    if adjustment.splits_mux {
        out.extend(
            split_mux(&inst)
                .into_iter()
                .map(|half| Inst { modifiers: half.modifiers | Modifiers::NEW_PREDICATE, ..half }),
        );
    } else if let Some(at) =
        out[packet..].iter().position(|each| adjustment.precedes_frame && each.is(Hex::AllocFrame))
    {
        let size = if inst.reg(0) == FP { 0 } else { out[packet + at].operands[0].imm().unwrap_or(0) };
        let offset = inst.operands[1].imm().unwrap_or(0) - size - 8;
        inst.operands[..2].copy_from_slice(&operands![SP, offset]);
        out.insert(packet + at, inst);
    } else {
        out.push(inst);
    }
}
