//! What the walk needs to know of the future: next uses, affinities, calls crossed, and pressure in loops.

use std::ops::Range;

use cranelift_entity::EntityRef;
use xllc_ir::Block;

use super::liveness::{LiveAt, LiveCursor, Liveness};
use crate::analysis::Loops;
use crate::machine::{
    Constraint, Inst, Isa, MachineFunction, Opcode, Operand, Reg, RegSet, Tour, Traits, Unit, Virtual,
};

/// The next use of a value that has none.
pub const DEAD: u32 = u32::MAX;
pub const MOST_BANKS: usize = 8;
pub type PerBank = [i32; MOST_BANKS];
/// What it costs an instruction to miss the register of its hint, where a fixed operand's costs 1.
const HINTED: f32 = 0.11;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Affinity {
    None,
    Unit(Unit),
    /// This many units above a value that is made from it.
    Partner(Virtual, i16),
}

#[derive(Clone, Copy, Debug)]
pub struct ValueFacts {
    pub bank: u8,
    pub width: u8,
    pub affinity: Affinity,
    affinity_weight: f32,
    /// The position of its definition, in the order of the walk.
    pub born: u32,
    /// For a phi, its next use, as in [`Survey::next_uses`].
    pub first_use: u32,
    pub frequency: f32,
    /// The total frequency of its uses, and of the calls that it lives across.
    pub use_weight: f32,
    pub call_weight: f32,
    /// That of the other instructions with fixed operands that it lives across.
    fixed_weight: f32,
    /// An index into [`Survey::recipes`].
    recipe: u32,
}

impl ValueFacts {
    pub fn is_rematerializable(&self) -> bool {
        self.recipe != u32::MAX
    }

    /// Whether it would often have to leave a [contested](Survey::contested) register.
    pub fn crosses_fixed(&self) -> bool {
        self.fixed_weight > 0.3 * self.frequency
    }

    /// Whether it crosses calls often enough to want a callee-saved register.
    pub fn crosses_calls(&self) -> bool {
        self.call_weight > self.frequency * if self.is_rematerializable() { 2.5 } else { 0.2 }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The most units that are live at once, and the most that are live across a frequent call.
    pub pressure: PerBank,
    pub across_calls: PerBank,
    pub call_weight: f32,
    pub fixed_weight: f32,
}

impl Demand {
    fn include(&mut self, part: &Demand, frequent: bool) {
        for bank in 0..MOST_BANKS {
            self.pressure[bank] = self.pressure[bank].max(part.pressure[bank]);
            self.across_calls[bank] =
                self.across_calls[bank].max(if frequent { part.across_calls[bank] } else { 0 });
        }
        self.call_weight += part.call_weight;
        self.fixed_weight += part.fixed_weight;
    }
}

/// A stretch in which a value is live. Instruction `i` reads at `2i` and writes at `2i + 1`.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub value: Virtual,
    pub start: u32,
    pub end: u32,
}

pub struct Survey {
    pub values: Vec<ValueFacts>,
    /// The definitions that may be repeated.
    recipes: Vec<Inst>,
    /// The positions of each block.
    pub blocks: Vec<Range<u32>>,
    pub loops: Vec<Demand>,
    pub whole: Demand,
    /// The units that instructions other than calls and returns must have, as x86's shifts and divisions do.
    pub contested: RegSet,
    /// Those of one value are apart, and the latest comes first.
    pub segments: Vec<Segment>,
    /// For each virtual operand but those of phis, last first: its value's next use after the instruction. A
    /// position beyond the block says only that there is one.
    pub next_uses: Vec<u32>,
    /// The instructions with fixed uses, last first, and the units that those take.
    pub fixed_uses: Vec<(u32, RegSet)>,
}

/// For a value that is live where the survey has come to: where it ends, and the obstacles that come after that.
#[derive(Clone, Copy)]
struct Open {
    next_use: u32,
    end: u32,
    later: Obstacles,
}

/// The total frequency of calls, and of other instructions with fixed operands.
#[derive(Clone, Copy, Default)]
struct Obstacles {
    calls: f64,
    fixed: f64,
}

/// The state of the backward sweep, which goes on from one block to the one before it.
struct Sweep {
    open: Vec<Open>,
    live: PerBank,
    passed: Obstacles,
}

impl Sweep {
    #[inline]
    fn is_live(&self, value: Virtual) -> bool {
        self.open[value.index()].next_use != DEAD
    }
}

impl Survey {
    pub fn new(function: &MachineFunction, loops: &Loops, liveness: &Liveness) -> Self {
        let facts = |info: &crate::machine::VirtualInfo| {
            let class = function.isa.class(info.class);
            ValueFacts {
                bank: class.bank,
                width: class.width,
                affinity: info.hint.map_or(Affinity::None, Affinity::Unit),
                affinity_weight: if info.hint.is_some() { f32::MAX } else { 0.0 },
                born: 0,
                first_use: DEAD,
                frequency: 0.0,
                use_weight: 0.0,
                call_weight: 0.0,
                fixed_weight: 0.0,
                recipe: u32::MAX,
            }
        };
        let mut this = Self {
            values: function.registers.values().map(facts).collect(),
            recipes: Vec::new(),
            blocks: vec![0..0; function.blocks.len()],
            loops: vec![Demand::default(); loops.all().len()],
            whole: Demand::default(),
            contested: RegSet::EMPTY,
            segments: Vec::with_capacity(function.registers.len()),
            next_uses: Vec::new(),
            fixed_uses: Vec::new(),
        };
        let mut position = 0;
        for &block in loops.order().blocks() {
            this.blocks[block.index()] = position..position + function[block].insts.len() as u32;
            position = this.blocks[block.index()].end;
        }
        this.next_uses.reserve(5 * position as usize / 2);
        let closed = Open { next_use: DEAD, end: 0, later: Obstacles::default() };
        let mut sweep = Sweep {
            open: vec![closed; function.registers.len()],
            live: PerBank::default(),
            passed: Obstacles::default(),
        };
        let mut cursor = LiveCursor::new(liveness);
        let is_frequent =
            |block: Block, each| function[block].frequency >= 0.1 * function[loops.header(each)].frequency;
        let mut tour = Tour::new(loops.order().blocks()).backward();
        while let Some(block) = tour.next(function) {
            let end = this.blocks[block.index()].end;
            cursor.step(liveness, liveness.live_out(block), |value, is_live| match is_live {
                true => this.open(value, end, 2 * end, &mut sweep),
                false => this.close(value, 2 * end, &mut sweep),
            });
            let demand = this.survey_block(function, block, &mut sweep);
            cursor.jump(liveness, liveness.live_in(block));
            this.whole.include(&demand, true);
            if let Some(each) = loops.of(block) {
                this.loops[each.index()].include(&demand, is_frequent(block, each));
            }
        }
        cursor.step(liveness, LiveAt::default(), |value, _| this.close(value, 0, &mut sweep));
        for (inner, outer) in loops.all().filter_map(|each| Some((each, loops.parent(each)?))) {
            let demand = this.loops[inner.index()];
            this.loops[outer.index()].include(&demand, true);
        }
        this
    }

    pub fn recipe(&self, value: Virtual) -> Option<&Inst> {
        self.recipes.get(self.values[value.index()].recipe as usize)
    }

    fn survey_block(&mut self, function: &MachineFunction, block: Block, sweep: &mut Sweep) -> Demand {
        let (data, end) = (&function[block], self.blocks[block.index()].end);
        let (start, phis) = (end - data.insts.len() as u32, data.phi_count());
        let (mut demand, later) = (Demand { pressure: sweep.live, ..Demand::default() }, sweep.passed);
        for (position, inst) in (start..end).zip(&data.insts).skip(phis).rev() {
            self.survey_instruction(function, inst, position, data.frequency, sweep, &mut demand);
        }
        for (position, phi) in (start..end).zip(&data.insts[..phis]).rev() {
            let value = phi.reg(0).as_virtual().expect("a phi's result");
            self.values[value.index()].first_use = sweep.open[value.index()].next_use;
            self.define(value, position, 2 * start, data.frequency, sweep);
        }
        for (edge, &from) in data.predecessors().iter().enumerate().filter(|_| phis > 0) {
            let frequency = function.edge_frequency(from, block);
            for phi in data.insts[..phis].iter().rev() {
                self.attract(phi.operands[1 + edge].as_use(), partner(phi.reg(0), 0), frequency);
            }
        }
        demand.call_weight = (sweep.passed.calls - later.calls) as f32;
        demand.fixed_weight = (sweep.passed.fixed - later.fixed) as f32;
        demand
    }

    #[inline]
    fn survey_instruction(
        &mut self,
        function: &MachineFunction,
        inst: &Inst,
        position: u32,
        frequency: f32,
        sweep: &mut Sweep,
        demand: &mut Demand,
    ) {
        let mut has_wishes = inst.opcode.0 < Opcode::FIRST_TARGET;
        for operand in inst.operands.iter().rev() {
            let (Operand::Def(reg, constraint) | Operand::Use(reg, constraint)) = *operand else { continue };
            has_wishes |= constraint != Constraint::Any;
            let Some(value) = reg.as_virtual() else { continue };
            self.next_uses.push(sweep.open[value.index()].next_use);
            if let Operand::Def(..) = operand {
                has_wishes |= function.registers[value].hint.is_some();
                self.define(value, position, 2 * position + 1, frequency, sweep);
            }
        }
        let traits = function.isa.info(inst.opcode).traits;
        if traits.contains(Traits::CALL) && !traits.contains(Traits::RETURN) {
            sweep.passed.calls += f64::from(frequency);
            demand.across_calls = std::array::from_fn(|bank| demand.across_calls[bank].max(sweep.live[bank]));
        } else if has_wishes && !traits.intersects(Traits::RETURN | Traits::OPENS_BLOCK) {
            sweep.passed.fixed += f64::from(frequency * self.note_contest(function, inst, frequency, sweep));
        }
        let mut has_uses = false;
        for value in inst.virtual_uses() {
            let facts = &mut self.values[value.index()];
            facts.use_weight += frequency;
            has_uses = true;
            if sweep.is_live(value) {
                sweep.open[value.index()].next_use = position;
            } else {
                let bank = facts.bank as usize;
                self.open(value, position, 2 * position + 1, sweep);
                demand.pressure[bank] = demand.pressure[bank].max(sweep.live[bank]);
            }
        }
        if has_wishes && has_uses {
            let dies = |value: Virtual| sweep.open[value.index()].end == 2 * position + 1;
            self.note_affinities(function.isa, inst, position, frequency, dies);
        }
        if traits.contains(Traits::REMATERIALIZE)
            && !has_uses
            && let Some(Operand::Def(reg, Constraint::Any)) = inst.operands.first()
            && let Some(value) = reg.as_virtual()
        {
            self.values[value.index()].recipe = self.recipes.len() as u32;
            self.recipes.push(inst.clone());
        }
    }

    #[inline(always)]
    fn define(&mut self, value: Virtual, position: u32, start: u32, frequency: f32, sweep: &mut Sweep) {
        let facts = &mut self.values[value.index()];
        (facts.born, facts.frequency) = (position, frequency);
        if sweep.is_live(value) {
            self.close(value, start, sweep);
        }
    }

    #[inline(always)]
    fn open(&mut self, value: Virtual, next_use: u32, end: u32, sweep: &mut Sweep) {
        let facts = &self.values[value.index()];
        sweep.open[value.index()] = Open { next_use, end, later: sweep.passed };
        sweep.live[facts.bank as usize] += i32::from(facts.width);
    }

    #[inline(always)]
    fn close(&mut self, value: Virtual, start: u32, sweep: &mut Sweep) {
        let (open, facts) = (&mut sweep.open[value.index()], &mut self.values[value.index()]);
        open.next_use = DEAD;
        sweep.live[facts.bank as usize] -= i32::from(facts.width);
        facts.call_weight += (sweep.passed.calls - open.later.calls) as f32;
        facts.fixed_weight += (sweep.passed.fixed - open.later.fixed) as f32;
        self.segments.push(Segment { value, start, end: open.end });
    }

    /// How much the instruction's fixed operands and hints are in the way of others. One that lives on is not in its own way.
    #[inline]
    fn note_contest(&mut self, function: &MachineFunction, inst: &Inst, weight: f32, sweep: &Sweep) -> f32 {
        let mut obstacle = 0.0;
        for operand in &inst.operands {
            if let Operand::Def(reg, Constraint::Any) = *operand
                && let Some(unit) = reg.as_virtual().and_then(|value| function.registers[value].hint)
            {
                obstacle = HINTED.max(obstacle);
                self.contested.insert(Reg::physical(unit, reg.width()).units());
            }
            let (Operand::Def(reg, Constraint::Fixed(unit)) | Operand::Use(reg, Constraint::Fixed(unit))) =
                *operand
            else {
                continue;
            };
            obstacle = 1.0;
            self.contested.insert(Reg::physical(unit, reg.width()).units());
            let is_kept = |value: &Virtual| sweep.is_live(*value) && inst.defs().count() == 1;
            if let Some(value) = operand.as_use().and_then(Reg::as_virtual).filter(is_kept) {
                self.values[value.index()].fixed_weight -= weight;
                self.attract(Some(reg), Affinity::Unit(unit), weight);
            }
        }
        obstacle
    }

    /// Only a value that dies at an instruction can share its register with what the instruction makes.
    fn note_affinities(
        &mut self,
        isa: &Isa,
        inst: &Inst,
        position: u32,
        weight: f32,
        dies: impl Fn(Virtual) -> bool,
    ) {
        let dying = |operand: &Operand| operand.as_use().filter(|reg| reg.as_virtual().is_some_and(&dies));
        if matches!(inst.opcode, Opcode::COPY | Opcode::COLLECT) {
            let (mut offset, whole) = (0, inst.reg(0));
            let bank = |reg: Reg| reg.as_virtual().map(|value| self.values[value.index()].bank);
            if inst.uses().next().and_then(bank) != bank(whole) {
                return;
            }
            for operand in &inst.operands[1..] {
                self.attract(dying(operand), partner(whole, offset), weight);
                offset += operand.reg().map_or(1, |reg| i16::from(reg.width()));
            }
            return;
        }
        if inst.is(Opcode::SPLIT) {
            // Parts that will cross calls should be born where they can stay.
            let weights = inst.virtual_defs().map(|part| self.values[part.index()].call_weight);
            let mean = weights.sum::<f32>() / (inst.operands.len() - 1) as f32;
            inst.virtual_uses().for_each(|whole| self.values[whole.index()].call_weight += mean);
        }
        for operand in &inst.operands {
            match *operand {
                Operand::Use(reg, Constraint::Fixed(unit)) if !reg.is_physical() => {
                    let units = Reg::physical(unit, reg.width()).units();
                    match self.fixed_uses.last_mut() {
                        Some((at, all)) if *at == position => all.insert(units),
                        _ => self.fixed_uses.push((position, RegSet::of(units))),
                    }
                    self.attract(dying(operand), Affinity::Unit(unit), weight)
                }
                Operand::Def(reg, Constraint::Tied(index)) => {
                    // A matrix's accumulator goes through more instructions than a wish follows, so it skips to the last.
                    let onward = reg.as_virtual().map(|value| self.values[value.index()].affinity);
                    let last = onward
                        .filter(|onward| reg.width() >= 4 && matches!(onward, Affinity::Partner(..)))
                        .unwrap_or(partner(reg, 0));
                    self.attract(dying(&inst.operands[index as usize]), last, weight);
                    self.attract(
                        isa.other_tie(inst).and_then(|other| dying(&inst.operands[other])),
                        last,
                        weight,
                    );
                }
                _ => {}
            }
        }
    }

    /// Records where `reg`, which may be a slice, would like to be.
    fn attract(&mut self, reg: Option<Reg>, affinity: Affinity, weight: f32) {
        let Some((reg, value)) = reg.and_then(|reg| Some((reg, reg.as_virtual()?))) else { return };
        let affinity = match affinity {
            Affinity::Unit(unit) if unit >= reg.start() => Affinity::Unit(unit - reg.start()),
            Affinity::Partner(other, offset) if other != value => {
                Affinity::Partner(other, offset - reg.start() as i16)
            }
            _ => return,
        };
        let facts = &mut self.values[value.index()];
        if weight > facts.affinity_weight {
            (facts.affinity, facts.affinity_weight) = (affinity, weight);
        }
    }
}

fn partner(reg: Reg, offset: i16) -> Affinity {
    reg.as_virtual().map_or(Affinity::None, |value| Affinity::Partner(value, offset))
}
