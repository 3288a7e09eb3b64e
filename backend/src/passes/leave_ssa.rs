//! Leaves SSA form for a target that keeps virtual registers, none of which it uses by slices.
//!
//! A phi shares one register with each operand whose live range does not overlap its own, hottest edges first.
//! The other operands are copied at the ends of their blocks; no edge is split, since a block on a back edge makes
//! an assembler like `ptxas` peel the loop. Only the registers that phis and ties name get live ranges.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use xllc_ir::{Block, Result};

use super::live_range::LiveRange;
use crate::analysis::Loops;
use crate::machine::{Constraint, Form, Inst, MachineFunction, Opcode, Operand, Reg, Tour, Virtual};
use crate::pipeline::{FunctionContext, Pass};

pub const LEAVE_SSA: Pass = Pass::required("leave-ssa", run);

const NONE: u32 = u32::MAX;
/// Blocks that liveness may visit for each instruction. Past that, a register is taken to be live everywhere.
const BUDGET: usize = 64;
/// In a function with loops this deep, liveness steps over whole loops. Elsewhere, finding them would not pay.
const DEEP_NEST: u32 = 32;

/// A register that a phi or a tie names, and the set that shares a register with it.
struct Member {
    reg: Reg,
    leader: u32,
    /// Of the whole set, in its leader.
    range: LiveRange,
}

struct Webs {
    /// For each virtual register, its index among the members.
    numbers: Vec<u32>,
    members: Vec<Member>,
    /// For each block, its first position and the one after its last. Instruction `n` reads at `2n` and writes at
    /// `2n + 1`.
    extents: Vec<(u32, u32)>,
}

fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let ties = copy_tied_operands(function);
    let loops = (function.layout.len() > 4 * DEEP_NEST as usize).then(|| context.analyses.loops(function));
    let loops = loops.as_deref().filter(|loops| {
        loops.order().blocks().len() == function.layout.len()
            && loops.all().any(|each| loops.depth(each) >= DEEP_NEST)
    });
    let mut webs = Webs::new(function, loops.map_or(&function.layout, |loops| loops.order().blocks()), &ties);
    if !webs.members.is_empty() {
        webs.find_ranges(function, loops);
        ties.into_iter().for_each(|pair| webs.unite(pair));
        webs.coalesce(function);
        webs.rename(function);
        webs.isolate_clashing_phis(function);
        webs.replace_phis(function);
    }
    function.form = Form::Allocated;
    Ok(())
}

/// Gives the two registers of each copy.
fn copy_tied_operands(function: &mut MachineFunction) -> Vec<[Reg; 2]> {
    let mut ties = Vec::new();
    let is_tied = |operand: &Operand| matches!(operand, Operand::Def(_, Constraint::Tied(_)));
    for data in function.blocks.values_mut() {
        if !data.insts.iter().any(|inst| inst.operands.iter().any(is_tied)) {
            continue;
        }
        for mut inst in std::mem::take(&mut data.insts) {
            for index in 0..inst.operands.len() {
                if let Operand::Def(reg, Constraint::Tied(source)) = inst.operands[index] {
                    ties.push([reg, inst.reg(source.into())]);
                    data.insts.push(Inst::copy(reg, inst.reg(source.into())));
                    inst.operands[source as usize] = reg.into();
                }
            }
            data.insts.push(inst);
        }
    }
    ties
}

impl Webs {
    fn new(function: &MachineFunction, order: &[Block], ties: &[[Reg; 2]]) -> Self {
        let mut this = Self {
            numbers: vec![NONE; function.registers.len()],
            members: Vec::new(),
            extents: vec![(0, 0); function.blocks.len()],
        };
        let mut position = 0;
        for &block in order {
            let data = &function[block];
            let end = position + 2 * data.insts.len() as u32;
            this.extents[block.index()] = (std::mem::replace(&mut position, end), end);
            let phis = &data.insts[..data.phi_count()];
            phis.iter()
                .flat_map(|phi| &phi.operands)
                .filter_map(|operand| operand.reg())
                .for_each(|reg| this.add(reg));
        }
        ties.iter().flatten().for_each(|&reg| this.add(reg));
        this
    }

    fn add(&mut self, reg: Reg) {
        let number = &mut self.numbers[virtual_of(reg).index()];
        if *number == NONE {
            *number = self.members.len() as u32;
            self.members.push(Member { reg, leader: *number, range: LiveRange::default() });
        }
    }

    #[inline]
    fn number(&self, reg: Reg) -> Option<u32> {
        self.numbers.get(reg.as_virtual()?.index()).copied().filter(|&number| number != NONE)
    }

    /// If there are `loops`, the positions follow their order.
    fn find_ranges(&mut self, function: &MachineFunction, loops: Option<&Loops>) {
        let mut homes = vec![(function.entry(), NONE); self.members.len()];
        // Each use as its member, its block, and the position after it.
        let mut uses: Vec<(u32, Block, u32)> = Vec::new();
        for block in function.blocks_in_layout() {
            let (data, start) = (&function[block], self.extents[block.index()].0);
            for (position, inst) in (start..).step_by(2).zip(&data.insts) {
                for (index, operand) in inst.operands.iter().enumerate() {
                    let Some(number) = operand.reg().and_then(|reg| self.number(reg)) else { continue };
                    match *operand {
                        Operand::Def(_, constraint) if homes[number as usize].1 == NONE => {
                            let is_early = constraint == Constraint::Early || inst.is(Opcode::INLINE_ASM);
                            let at =
                                if inst.is(Opcode::PHI) { start } else { position + u32::from(!is_early) };
                            homes[number as usize] = (block, at);
                            uses.push((number, block, if is_early { position + 2 } else { at + 1 }));
                        }
                        Operand::Def(..) => uses.push((number, block, position + 2)),
                        _ if inst.is(Opcode::PHI) => {
                            let from = data.predecessors()[index - 1];
                            uses.push((number, from, self.extents[from.index()].1));
                        }
                        _ => uses.push((number, block, position + 1)),
                    }
                }
            }
        }
        let uses = grouped(&uses, self.members.len(), |&(number, ..)| number);
        let size = self.extents.iter().map(|extent| extent.1 as usize / 2).max().unwrap_or(0);
        let mut budget = BUDGET * size;
        // For each block: the member last found live in it, and up to where.
        let mut reach = vec![(NONE, 0); function.blocks.len()];
        let (mut touched, mut work) = (Vec::new(), Vec::new());
        for group in uses.chunk_by(|one, other| one.0 == other.0) {
            let number = group[0].0;
            let (home, defined) = homes[number as usize];
            if budget > 0 && group.iter().all(|&(_, block, _)| block == home) {
                let end = group.iter().fold(0, |latest, &(.., end)| latest.max(end));
                self.members[number as usize].range.insert((defined, end));
                continue;
            }
            work.extend(group.iter().map(|&(_, block, end)| (block, end)));
            while let Some((block, end)) = work.pop().filter(|_| budget > 0) {
                // What is live in a loop that does not define it is live in all of it, which then counts as one block.
                let whole = loops.and_then(|loops| Some(loops.blocks(loops.outermost_without(block, home)?)));
                let (block, end) = match whole {
                    Some(blocks) => (blocks[0], self.extents[blocks[blocks.len() - 1].index()].1),
                    None => (block, end),
                };
                let known = &mut reach[block.index()];
                if known.0 == number {
                    known.1 = known.1.max(end);
                    continue;
                }
                *known = (number, end);
                touched.push(block);
                budget -= 1;
                if block != home {
                    let sources = function[block].predecessors().iter();
                    work.extend(sources.map(|&from| (from, self.extents[from.index()].1)));
                }
            }
            let range = &mut self.members[number as usize].range;
            if budget == 0 {
                range.insert((0, NONE));
                work.clear();
                touched.clear();
            }
            touched.sort_unstable_by_key(|block: &Block| self.extents[block.index()].0);
            for block in touched.drain(..) {
                let start = if block == home { defined } else { self.extents[block.index()].0 };
                range.insert((start, reach[block.index()].1));
            }
        }
    }

    fn leader(&mut self, mut number: u32) -> u32 {
        while self.members[number as usize].leader != number {
            let above = self.members[self.members[number as usize].leader as usize].leader;
            self.members[number as usize].leader = above;
            number = above;
        }
        number
    }

    fn coalesce(&mut self, function: &MachineFunction) {
        let mut edges: Vec<(f32, Block, usize)> = Vec::new();
        for &block in function.layout.iter().filter(|&&block| function[block].phi_count() > 0) {
            let sources = function[block].predecessors().iter().enumerate();
            edges.extend(sources.map(|(index, &from)| (function[from].frequency, block, index + 1)));
        }
        edges.sort_by(|one, other| other.0.total_cmp(&one.0));
        for (_, block, index) in edges {
            for phi in function[block].insts.iter().take_while(|inst| inst.is(Opcode::PHI)) {
                phi.operands[index].as_use().inspect(|&source| self.unite([phi.reg(0), source]));
            }
        }
    }

    /// Makes two members share a register, unless their sets are ever live together.
    fn unite(&mut self, regs: [Reg; 2]) {
        let mut pair = regs.map(|reg| self.leader(self.numbers[virtual_of(reg).index()]));
        pair.sort_by_key(|&number| self.members[number as usize].range.run_count());
        if let Ok([small, large]) = self.members.get_disjoint_mut(pair.map(|each| each as usize))
            && !small.range.runs().any(|run| large.range.meets(run))
        {
            std::mem::take(&mut small.range).runs().for_each(|run| large.range.insert(run));
            small.leader = pair[1];
        }
    }

    fn rename(&mut self, function: &mut MachineFunction) {
        for number in 0..self.members.len() {
            let leader = self.leader(number as u32);
            self.members[number].reg = self.members[leader as usize].reg;
        }
        for inst in function.blocks.values_mut().flat_map(|data| &mut data.insts) {
            for operand in &mut inst.operands {
                if let Operand::Def(reg, _) | Operand::Use(reg, _) = operand
                    && let Some(number) = self.number(*reg)
                {
                    *reg = self.members[number as usize].reg;
                }
            }
        }
    }

    /// Gives a register of its own to each phi whose copies, placed before a branch, would destroy what the branch
    /// or its other edges read.
    fn isolate_clashing_phis(&mut self, function: &mut MachineFunction) {
        let branches: Vec<(u32, u32)> = (function.blocks.values().zip(&self.extents))
            .map(|(data, &(start, end))| (start + 2 * data.body_end(function.isa) as u32, end))
            .collect();
        let mut written = FxHashSet::default();
        let mut tour = Tour::of_layout(function);
        while let Some(block) = tour.next(function) {
            let (phi_count, mut copies) = (function[block].phi_count(), Vec::new());
            for index in 0..phi_count {
                let phi = &function[block].insts[index];
                let (reg, number) = (phi.reg(0), self.numbers[virtual_of(phi.reg(0)).index()]);
                let clashes = |(&from, operand): (&Block, &Operand)| {
                    function[from].successors().len() > 1
                        && operand.as_use().is_some_and(|source| source != reg)
                        && (self.members[number as usize].range.meets(branches[from.index()])
                            || !written.insert((number, from)))
                };
                if function[block].predecessors().iter().zip(&phi.operands[1..]).any(clashes) {
                    let (own, leader) = (function.new_reg(function.class_of(reg)), self.members.len() as u32);
                    self.numbers.push(leader);
                    self.members.push(Member { reg: own, leader, range: LiveRange::default() });
                    function[block].insts[index].operands[0] = Operand::def(own);
                    copies.push(Inst::copy(reg, own));
                }
            }
            let start = function[block].body_start(function.isa);
            function[block].insts.splice(start..start, copies);
        }
    }

    fn replace_phis(&self, function: &mut MachineFunction) {
        let mut copier = ParallelCopy::new(self.members.len());
        let mut moves: Vec<(u32, u32)> = Vec::new();
        let mut tour = Tour::of_layout(function);
        while let Some(block) = tour.next(function) {
            let phi_count = function[block].phi_count();
            for index in 0..if phi_count == 0 { 0 } else { function[block].predecessors().len() } {
                let number = |reg: Reg| self.numbers[virtual_of(reg).index()];
                let pair = |phi: &Inst| Some((number(phi.reg(0)), number(phi.operands[index + 1].as_use()?)));
                moves.clear();
                moves.extend(
                    function[block].insts[..phi_count]
                        .iter()
                        .filter_map(pair)
                        .filter(|(to, from)| to != from),
                );
                if moves.is_empty() {
                    continue;
                }
                let (from, code) =
                    (function[block].predecessors()[index], copier.sequence(function, &self.members, &moves));
                let end = function[from].body_end(function.isa);
                function[from].insts.splice(end..end, code);
            }
            let is_idle =
                |inst: &Inst| inst.is(Opcode::PHI) || inst.is(Opcode::COPY) && inst.reg(0) == inst.reg(1);
            function[block].insts.retain(|inst| !is_idle(inst));
        }
    }
}

/// The items in the order of their keys, which are below `count`.
fn grouped<T: Copy>(items: &[T], count: usize, key: impl Fn(&T) -> u32) -> Vec<T> {
    let (mut places, mut total) = (vec![0u32; count], 0);
    items.iter().for_each(|item| places[key(item) as usize] += 1);
    places.iter_mut().for_each(|place| total += std::mem::replace(place, total));
    let mut sorted = items.to_vec();
    for item in items {
        let place = &mut places[key(item) as usize];
        sorted[*place as usize] = *item;
        *place += 1;
    }
    sorted
}

fn virtual_of(reg: Reg) -> Virtual {
    reg.as_virtual().expect("a virtual register")
}

/// Scratch space, indexed by member, for ordering copies that happen at once. It is clear between uses.
struct ParallelCopy {
    readers: Vec<u32>,
    sources: Vec<u32>,
}

impl ParallelCopy {
    fn new(count: usize) -> Self {
        Self { readers: vec![0; count], sources: vec![NONE; count] }
    }

    /// `moves` are (to, from), with no register written twice.
    fn sequence(
        &mut self,
        function: &mut MachineFunction,
        members: &[Member],
        moves: &[(u32, u32)],
    ) -> Vec<Inst> {
        let reg = |number: u32| members[number as usize].reg;
        let mut code = Vec::with_capacity(moves.len());
        for &(to, from) in moves {
            self.readers[from as usize] += 1;
            self.sources[to as usize] = from;
        }
        for &(mut to, _) in moves {
            while self.readers[to as usize] == 0 && self.sources[to as usize] != NONE {
                let from = std::mem::replace(&mut self.sources[to as usize], NONE);
                code.push(Inst::copy(reg(to), reg(from)));
                self.readers[from as usize] -= 1;
                to = from;
            }
        }
        // Only cycles are left.
        for &(first, _) in moves {
            if self.sources[first as usize] == NONE {
                continue;
            }
            let (saved, mut to) = (function.new_reg(function.class_of(reg(first))), first);
            code.push(Inst::copy(saved, reg(first)));
            while self.sources[to as usize] != NONE {
                let from = std::mem::replace(&mut self.sources[to as usize], NONE);
                code.push(Inst::copy(reg(to), if from == first { saved } else { reg(from) }));
                self.readers[from as usize] = 0;
                to = from;
            }
        }
        code
    }
}
