//! Orders each block before allocation: for latency while registers are plenty, for pressure when they are not.
//!
//! It is a list scheduler that works from the end of a stretch, where liveness is known. Where its order needs
//! more registers than there are, the old order and a depth-first one compete with it.

use cranelift_entity::EntityRef;
use xllc_ir::{Module, Result};

use crate::machine::{
    Constraint, DependenceGraph, Hazard, Inst, Isa, MachineFunction, Opcode, Operand, RegSet, Tour, Traits,
    Virtual,
};
use crate::pipeline::FunctionContext;
use crate::regalloc::{LiveCursor, Liveness, MOST_BANKS, PerBank};

/// A shorter block has too little to reorder.
const LEAST_INSTRUCTIONS: usize = 6;
/// Longer stretches are cut, since each choice looks at all that is ready.
const MOST_INSTRUCTIONS: usize = 160;
/// Left for the allocator's copies and for alignment.
const SLACK: i32 = 3;

struct Scheduler<'a> {
    module: &'a Module,
    graph: DependenceGraph,
    limits: PerBank,
    /// Each value's bank and width.
    shapes: Vec<(u8, u8)>,
    live: Vec<bool>,
    pressure: PerBank,
    /// The most that has been live since it was last reset.
    peak: PerBank,
    bank_count: usize,
    /// The values whose liveness has flipped since the stretch began.
    flipped: Vec<Virtual>,
}

/// Whether nothing may pass an instruction.
#[inline]
pub fn stays(isa: &Isa, inst: &Inst) -> bool {
    let pinned = Traits::TERMINATOR | Traits::CALL | Traits::SCHEDULING_BARRIER | Traits::OPENS_BLOCK;
    inst.is(Opcode::PHI)
        || isa.has(inst, pinned)
        || inst.operands.iter().any(|each| matches!(each, Operand::Def(_, Constraint::Fixed(_))))
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    if function.blocks.values().all(|block| block.insts.len() < LEAST_INSTRUCTIONS) {
        return Ok(());
    }
    let (isa, loops) = (function.isa, context.analyses.loops(function));
    let liveness = Liveness::new(function, &loops);
    let shape =
        |info: &crate::machine::VirtualInfo| (isa.class(info.class).bank, isa.class(info.class).width);
    let mut scheduler = Scheduler {
        module: context.module,
        graph: DependenceGraph::default(),
        limits: [0; MOST_BANKS],
        shapes: function.registers.values().map(shape).collect(),
        live: vec![false; function.registers.len()],
        pressure: PerBank::default(),
        peak: PerBank::default(),
        bank_count: isa.banks.len(),
        flipped: Vec::new(),
    };
    scheduler.graph.overwrites = overwrites(function);
    for (limit, bank) in scheduler.limits.iter_mut().zip(isa.banks) {
        let units = (function.allocatable & RegSet::of(bank.units.clone())).len() as i32;
        *limit = units - if units > 4 * SLACK { SLACK } else { 0 };
    }
    let (mut tour, mut cursor) = (Tour::new(loops.order().blocks()).backward(), LiveCursor::new(&liveness));
    while let Some(block) = tour.next(function) {
        if function[block].insts.len() < LEAST_INSTRUCTIONS {
            continue;
        }
        cursor.step(&liveness, liveness.live_out(block), |value, is_live| scheduler.set_live(value, is_live));
        let mut insts = std::mem::take(&mut function[block].insts);
        let mut end = insts.len();
        while end > 0 {
            let length = insts[..end]
                .iter()
                .rev()
                .take(MOST_INSTRUCTIONS)
                .take_while(|inst| !stays(isa, inst))
                .count();
            if length < 3 {
                scheduler.step_back(&insts[end - 1]);
                end -= 1;
            } else {
                scheduler.schedule(function, &mut insts[end - length..end]);
                end -= length;
            }
        }
        function[block].insts = insts;
        cursor.jump(&liveness, liveness.live_in(block));
    }
    Ok(())
}

/// For each value that is tied to another, or that a phi takes in its place, that other one.
pub fn overwrites(function: &MachineFunction) -> Vec<Option<Virtual>> {
    let mut table = vec![None; function.registers.len()];
    for inst in function.instructions() {
        for operand in &inst.operands {
            let (new, old) = match *operand {
                Operand::Use(reg, _) if inst.is(Opcode::PHI) => (reg, inst.reg(0)),
                Operand::Def(reg, Constraint::Tied(index)) => (reg, inst.reg(index as usize)),
                _ => continue,
            };
            new.as_virtual().into_iter().for_each(|value| table[value.index()] = old.as_virtual());
        }
    }
    table
}

impl Scheduler<'_> {
    #[inline]
    fn set_live(&mut self, value: Virtual, live: bool) {
        if std::mem::replace(&mut self.live[value.index()], live) != live {
            let (bank, width) = self.shapes[value.index()];
            let bank = usize::from(bank);
            self.pressure[bank] += if live { i32::from(width) } else { -i32::from(width) };
            self.peak[bank] = self.peak[bank].max(self.pressure[bank]);
            self.flipped.push(value);
        }
    }

    #[inline]
    fn step_back(&mut self, inst: &Inst) {
        inst.virtual_defs().for_each(|value| self.set_live(value, false));
        if !inst.is(Opcode::PHI) {
            inst.virtual_uses().for_each(|value| self.set_live(value, true));
        }
    }

    /// Steps back over the instructions, and returns the most that was live.
    fn peak(&mut self, insts: &[Inst], order: &[u32]) -> PerBank {
        self.peak = self.pressure;
        order.iter().rev().for_each(|&index| self.step_back(&insts[index as usize]));
        self.peak
    }

    /// Goes back to the end of the stretch, where the pressure was as given.
    fn rewind(&mut self, pressure: PerBank) {
        self.flipped.drain(..).for_each(|value| self.live[value.index()] ^= true);
        self.pressure = pressure;
    }

    /// By how much placing an instruction next would raise the pressure in the banks that are full.
    fn excess(&self, inst: &Inst) -> i32 {
        let mut change = PerBank::default();
        for (index, operand) in inst.operands.iter().enumerate() {
            let Some(value) = operand.reg().and_then(|reg| reg.as_virtual()) else { continue };
            let ((bank, width), live) = (self.shapes[value.index()], self.live[value.index()]);
            match operand {
                Operand::Def(..) if live => change[bank as usize] -= i32::from(width),
                Operand::Use(..) if !live && !inst.operands[..index].contains(operand) => {
                    change[bank as usize] += i32::from(width)
                }
                _ => {}
            }
        }
        (0..self.bank_count).map(|bank| (self.pressure[bank] + change[bank] - self.limits[bank]).max(0)).sum()
    }

    fn schedule(&mut self, function: &MachineFunction, insts: &mut [Inst]) {
        self.flipped.clear();
        let at_end = self.pressure;
        let (mut order, after) = self.order(function, insts);
        order.reverse();
        let limits = self.limits;
        let overflow =
            |peak: PerBank| peak.iter().zip(limits).map(|(peak, limit)| (peak - limit).max(0)).sum();
        let mut least: i32 = overflow(after);
        // The depth-first order hides no latency, so it must save a spill.
        for (tolerated, is_deep) in [(0, false), (SLACK, true)] {
            if least <= tolerated {
                break;
            }
            let rival =
                if is_deep { self.depth_first(insts.len()) } else { (0..insts.len() as u32).collect() };
            self.rewind(at_end);
            let spilled = overflow(self.peak(insts, &rival));
            if spilled < least {
                (order, least) = (rival, spilled);
            }
        }
        permute(insts, order);
    }

    /// An order that finishes each result before it starts the next, where a wide vector's pieces come a step at a time.
    fn depth_first(&self, count: usize) -> Vec<u32> {
        let data = |index: usize| self.graph.of(index).iter().filter(|each| each.hazard == Hazard::Data);
        let (mut is_used, mut is_placed) = (vec![false; count], vec![false; count]);
        (0..count).flat_map(data).for_each(|each| is_used[each.on as usize] = true);
        let mut order = Vec::with_capacity(count);
        for root in (0..count).filter(|&index| !is_used[index]) {
            data(root).for_each(|each| self.place_after_sources(each.on, &mut is_placed, &mut order));
            // A store that must follow other loads waits for their turn.
            if self.graph.of(root).iter().all(|each| is_placed[each.on as usize]) {
                self.place_after_sources(root as u32, &mut is_placed, &mut order);
            }
        }
        (0..count as u32).for_each(|index| self.place_after_sources(index, &mut is_placed, &mut order));
        order
    }

    fn place_after_sources(&self, index: u32, is_placed: &mut [bool], order: &mut Vec<u32>) {
        if !std::mem::replace(&mut is_placed[index as usize], true) {
            self.graph
                .of(index as usize)
                .iter()
                .for_each(|each| self.place_after_sources(each.on, is_placed, order));
            order.push(index);
        }
    }

    /// Steps back in a new order. Returns the instructions' indices, last first, and the most that was live.
    fn order(&mut self, function: &MachineFunction, insts: &[Inst]) -> (Vec<u32>, PerBank) {
        #[derive(Clone, Copy, Default)]
        struct Node {
            /// The longest path from the start of the stretch.
            depth: u32,
            waiting: u32,
            /// In cycles from the end, the latest at which its results are in time.
            due: u32,
        }
        self.graph.build(self.module, function, insts);
        let isa = function.isa;
        let latency = |on: u32, hazard: Hazard| match insts[on as usize].opcode {
            Opcode::COPY | Opcode::COLLECT | Opcode::SPLIT | Opcode::UNDEF => 0,
            opcode if hazard == Hazard::Data => u32::from(isa.info(opcode).latency),
            _ => 0,
        };
        let mut nodes = vec![Node::default(); insts.len()];
        for index in 0..insts.len() {
            for each in self.graph.of(index) {
                nodes[each.on as usize].waiting += 1;
                nodes[index].depth =
                    nodes[index].depth.max(nodes[each.on as usize].depth + latency(each.on, each.hazard));
            }
        }
        let mut ready: Vec<u32> =
            (0..insts.len() as u32).filter(|&index| nodes[index as usize].waiting == 0).collect();
        let mut order = Vec::with_capacity(insts.len());
        let mut issued = 0;
        self.peak = self.pressure;
        while !ready.is_empty() {
            let cycle = issued / u32::from(isa.issue_width);
            let is_tight = (0..isa.banks.len())
                .any(|bank| self.pressure[bank] + 4 > self.limits[bank] && self.pressure[bank] > 1);
            let rank = |&at: &usize| {
                let (index, node) = (ready[at], &nodes[ready[at] as usize]);
                let excess = if is_tight { self.excess(&insts[index as usize]) } else { 0 };
                // Short of registers, the source's order is the best guess among equals.
                if excess > 0 {
                    (-excess, false, 0, index)
                } else {
                    (0, node.due <= cycle, node.depth, index)
                }
            };
            let best =
                if ready.len() == 1 { 0 } else { (0..ready.len()).max_by_key(rank).expect("not empty") };
            let index = ready.swap_remove(best);
            let at = cycle.max(nodes[index as usize].due);
            issued = issued.max(at * u32::from(isa.issue_width)) + 1;
            self.step_back(&insts[index as usize]);
            order.push(index);
            for each in self.graph.of(index as usize) {
                let node = &mut nodes[each.on as usize];
                node.due = node.due.max(at + latency(each.on, each.hazard));
                node.waiting -= 1;
                if node.waiting == 0 {
                    ready.push(each.on);
                }
            }
        }
        (order, self.peak)
    }
}

/// Puts `items[order[i]]` at `i`.
pub fn permute<T>(items: &mut [T], mut order: Vec<u32>) {
    for start in 0..items.len() {
        let mut at = start;
        loop {
            let from = std::mem::replace(&mut order[at], at as u32) as usize;
            if from == start {
                break;
            }
            items.swap(at, from);
            at = from;
        }
    }
}
