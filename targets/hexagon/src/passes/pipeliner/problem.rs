//! A loop's body as the scheduler sees it: what each instruction takes of a packet, what it waits for, and what is live.
//!
//! No value may outlive the interval, so the pipelined loop needs no copies and no unrolling.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Inst, MachineFunction, Opcode, Operand, Reg, Traits, Virtual};
use xllc_ir::{Block, Module};

use crate::frame::move_within;
use crate::instructions::accesses::stores_vector;
use crate::instructions::{Hex, Kind, is_extended, kind_of};
use crate::packet::{forwards_load, forwards_to_store, new_value_of, share_memory, stored_operand};

const MOST_INSTRUCTIONS: usize = 512;
/// Each store is compared with each access.
const MOST_COMPARISONS: usize = 4096;

/// A count for each bank of registers.
pub type Pressure = [u32; 4];

/// What the instructions at the ends of an edge become if they share a packet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Forwarding {
    None,
    TemporaryLoad,
    NewStore,
}

/// `to`, `trips` trips later, comes at least `delay` packets after `from`.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub delay: i32,
    pub trips: i32,
    pub forwarding: Forwarding,
}

pub struct Node {
    /// `None` for a move that the allocator can leave out.
    pub hex: Option<Hex>,
    pub is_extended: bool,
    pub modifiers: u32,
    pub incoming: SmallVec<[Edge; 4]>,
    pub outgoing: SmallVec<[Edge; 4]>,
    /// Its entries in [`Problem::values`].
    pub reads: SmallVec<[usize; 4]>,
    pub made_units: u32,
}

/// A value that is made in the loop.
pub struct Made {
    pub maker: usize,
    pub bank: usize,
    pub units: u32,
    /// Each with the number of trips after which it reads.
    pub readers: SmallVec<[(usize, i32); 4]>,
    /// The instruction that first writes its register: its maker, or that of an accumulator that it continues.
    opener: usize,
}

pub struct Problem {
    pub nodes: Vec<Node>,
    pub values: Vec<Made>,
    pub invariants: Pressure,
}

/// For a register, its entry in [`Problem::values`], and how many trips earlier it was made.
type Sources = FxHashMap<Virtual, (usize, i32)>;

impl Problem {
    /// `None` if the instructions are not free to move.
    pub fn new(module: &Module, function: &MachineFunction, block: Block) -> Option<Self> {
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
        let mut this =
            Self { nodes: insts.iter().map(Node::new).collect(), values: Vec::new(), invariants: [0; _] };
        let mut sources = Sources::default();
        for (maker, inst) in insts.iter().enumerate() {
            for reg in inst.defs() {
                sources.insert(reg.as_virtual()?, (this.values.len(), 0));
                let (bank, units) = (function.bank_of(reg)?.into(), reg.width().into());
                this.values.push(Made { maker, bank, units, readers: SmallVec::new(), opener: maker });
                this.nodes[maker].made_units += units;
            }
        }
        for phi in phis {
            let next = phi.operands[data.phi_operand_index(block)].reg()?.as_virtual()?;
            let &(entry, _) = sources.get(&next).filter(|each| each.1 == 0)?;
            sources.insert(phi.reg(0).as_virtual()?, (entry, 1));
        }
        this.find_readers(function, insts, &sources)?;
        this.find_moves(function, insts, &sources);
        this.connect_registers(insts, &sources);
        this.connect_accesses(module, function, insts)?;
        Some(this)
    }

    fn add(&mut self, edge: Edge) {
        self.nodes[edge.from].outgoing.push(edge);
        self.nodes[edge.to].incoming.push(edge);
    }

    fn find_readers(&mut self, function: &MachineFunction, insts: &[Inst], sources: &Sources) -> Option<()> {
        let mut invariants = Vec::new();
        for (reader, inst) in insts.iter().enumerate() {
            for value in inst.virtual_uses() {
                let Some(&(entry, trips)) = sources.get(&value) else {
                    invariants.push(value);
                    continue;
                };
                self.values[entry].readers.push((reader, trips));
                self.nodes[reader].reads.push(entry);
            }
        }
        invariants.sort_unstable();
        invariants.dedup();
        for reg in invariants.into_iter().map(|value| function.whole(value)) {
            self.invariants[usize::from(function.bank_of(reg)?)] += u32::from(reg.width());
        }
        Some(())
    }

    /// A copy or a `collect` takes an instruction unless what it reads can be made in place.
    fn find_moves(&mut self, function: &MachineFunction, insts: &[Inst], sources: &Sources) {
        for (index, inst) in
            insts.iter().enumerate().filter(|(_, inst)| inst.is(Opcode::COPY) || inst.is(Opcode::COLLECT))
        {
            let dies = |reg: Reg| {
                let value = reg
                    .as_virtual()
                    .filter(|&value| inst.is(Opcode::COPY) || function.whole(value) == reg)?;
                let &(entry, trips) = sources.get(&value)?;
                Some(
                    self.values[entry]
                        .readers
                        .iter()
                        .all(|&(reader, later)| (later, reader) <= (trips, index)),
                )
            };
            let moved: u8 = inst.uses().filter(|&reg| dies(reg) != Some(true)).map(Reg::width).sum();
            let (bank, part) =
                (function.bank_of(inst.reg(0)).filter(|_| moved > 0), inst.reg(0).slice(0, moved.max(1)));
            self.nodes[index].hex = bank.and_then(|bank| Hex::of(&move_within(bank, part, part)));
        }
    }

    fn connect_registers(&mut self, insts: &[Inst], sources: &Sources) {
        for (to, inst) in insts.iter().enumerate() {
            for (index, operand) in inst.operands.iter().enumerate() {
                let source = operand.as_use().and_then(Reg::as_virtual).and_then(|value| sources.get(&value));
                let Some(&(entry, trips)) = source else { continue };
                let Made { maker: from, opener, ref readers, .. } = self.values[entry];
                let is_read_once = readers.len() == 1;
                let shared =
                    (trips == 0).then(|| forwarding(&insts[from], inst, index, is_read_once)).flatten();
                let delay = i32::from(shared.is_none() && self.nodes[from].hex.is_some());
                self.add(Edge { from, to, delay, trips, forwarding: shared.unwrap_or(Forwarding::None) });
                // The next trip's value takes the same register. A reader that already follows it has a copy to read.
                let overwriter = if trips == 0 { opener } else { from };
                if overwriter != to && (trips == 0 || to < from) {
                    self.add(Edge {
                        from: to,
                        to: overwriter,
                        delay: 0,
                        trips: 1 - trips,
                        forwarding: Forwarding::None,
                    });
                }
                let is_continued = |operand: &&Operand| matches!(operand, Operand::Def(_, Constraint::Tied(at)) if usize::from(*at) == index);
                if let Some(result) =
                    inst.operands.iter().find(is_continued).and_then(|each| each.reg()?.as_virtual())
                    && is_read_once
                    && trips == 0
                {
                    self.values[sources[&result].0].opener = opener;
                }
            }
        }
    }

    fn connect_accesses(
        &mut self,
        module: &Module,
        function: &MachineFunction,
        insts: &[Inst],
    ) -> Option<()> {
        let access =
            |(index, inst)| Some((index, function.memory_of(inst)?, function.isa.has(inst, Traits::STORE)));
        let accesses: Vec<_> = insts.iter().enumerate().filter_map(access).collect();
        if accesses.len() * accesses.iter().filter(|each| each.2).count() > MOST_COMPARISONS {
            return None;
        }
        for &(store, written, _) in accesses.iter().filter(|each| each.2) {
            for &(other, touched, _) in
                accesses.iter().filter(|&&(other, _, stores)| !stores || other < store)
            {
                let mut order = |from: usize, to: usize, trips: i32| {
                    let delay = i32::from(!share_memory(function, &insts[from], &insts[to]));
                    self.add(Edge { from, to, delay, trips, forwarding: Forwarding::None });
                };
                let (first, second) = (store.min(other), store.max(other));
                let (now, ever) =
                    (written.may_alias(touched, module), written.may_ever_alias(touched, module));
                if now || ever {
                    order(first, second, i32::from(!now));
                }
                if ever {
                    order(second, first, 1);
                }
            }
        }
        Some(())
    }

    /// The most that is live at once, for the packets in which the instructions start.
    pub fn pressure(&self, times: &[i32], interval: i32) -> Pressure {
        // Each value raises the count from one packet of the interval and lowers it from another.
        let mut changes = vec![[0i32; 4]; interval as usize];
        let mut live = self.invariants.map(|units| units as i32);
        for Made { maker, bank, units, readers, .. } in &self.values {
            let (start, units) = (times[*maker], *units as i32);
            let end =
                readers.iter().map(|&(reader, trips)| times[reader] + trips * interval).fold(start, i32::max);
            live[*bank] += units * (end.div_euclid(interval) - start.div_euclid(interval));
            changes[start.rem_euclid(interval) as usize][*bank] += units;
            changes[end.rem_euclid(interval) as usize][*bank] -= units;
        }
        changes.iter().fold([0; 4], |most: Pressure, change| {
            live = std::array::from_fn(|bank| live[bank] + change[bank]);
            std::array::from_fn(|bank| most[bank].max(live[bank] as u32))
        })
    }
}

impl Node {
    fn new(inst: &Inst) -> Self {
        Self {
            hex: Hex::of(inst),
            is_extended: is_extended(inst),
            modifiers: inst.modifiers,
            incoming: SmallVec::new(),
            outgoing: SmallVec::new(),
            reads: SmallVec::new(),
            made_units: 0,
        }
    }
}

/// How `reader` can take its operand `index` in the packet of its `maker`.
fn forwarding(maker: &Inst, reader: &Inst, index: usize, is_read_once: bool) -> Option<Forwarding> {
    let (first, second, reg) = (Hex::of(maker)?, Hex::of(reader)?, reader.reg(index));
    let is_result = maker.reg(0).as_virtual() == reg.as_virtual();
    if second.syntax().condition == Some(index) {
        let is_late = kind_of(maker) == Some(Kind::Float) || second.row().kind.is_vector();
        (!is_late).then_some(Forwarding::None)
    } else if stored_operand(second) == Some(index) {
        let is_new = if stores_vector(second) {
            is_result && forwards_to_store(first)
        } else {
            new_value_of(maker) == Some(reg)
        };
        is_new.then_some(Forwarding::NewStore)
    } else if forwards_load(first) && is_result && !reader.is_tied(index) {
        let is_temporary = is_read_once && !second.row().kind.is_vector_store();
        Some(if is_temporary { Forwarding::TemporaryLoad } else { Forwarding::None })
    } else {
        None
    }
}
