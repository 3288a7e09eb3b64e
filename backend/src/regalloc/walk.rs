//! The state of the walk: which value is in which register, and what each block begins and ends with.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;
use xllc_ir::{Block, Diagnostic, Result};

use super::liveness::{DEAD, Liveness};
use super::moves::sequentialize;
use super::survey::{MOST_BANKS, Survey, ValueFacts};
use crate::analysis::Loops;
use crate::machine::{
    Constraint, Inst, MachineFunction, Marks, Opcode, Operand, Reg, Slot, Tour, Traits, Unit, UnitSet,
    Virtual, refill,
};

pub const NOWHERE: Unit = Unit::MAX;

#[derive(Clone, Copy)]
pub struct ValueState {
    pub unit: Unit,
    /// The register that it has had, or that a partner has picked for it.
    pub wanted: Unit,
    /// Whether its slot holds it. A live value with no register is always clean.
    pub clean: bool,
    pub next_use: u32,
    /// The total frequency of the evictions that stored it.
    pub store_weight: f32,
    pub needs_slot: bool,
}

/// A value in a register at the start or the end of a block.
#[derive(Clone, Copy)]
pub struct Resident {
    pub value: Virtual,
    pub unit: Unit,
    pub clean: bool,
}

/// A part of [`Walk::residents`].
#[derive(Clone, Copy, Default)]
pub struct Span(u32, u32);

impl Span {
    pub fn indices(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// Part of a value, from where it was before the current instruction, is to be put in a register.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub from: Reg,
    pub to: Unit,
}

/// Where a value was defined: in a register, before instruction `index` of the allocated block.
#[derive(Clone, Copy)]
pub struct Birth {
    pub value: Virtual,
    pub block: Block,
    pub index: u32,
    pub unit: Unit,
}

pub struct Walk<'a, const WORDS: usize> {
    pub function: &'a mut MachineFunction,
    pub loops: &'a Loops,
    pub liveness: &'a Liveness,
    pub survey: &'a Survey,
    pub values: Vec<ValueState>,
    pub owners: Vec<PackedOption<Virtual>>,
    pub occupied: UnitSet<WORDS>,
    /// The units that have held anything so far.
    pub touched: UnitSet<WORDS>,
    pub allocatable: UnitSet<WORDS>,
    pub callee_saved: UnitSet<WORDS>,
    /// Those that would cost occupancy.
    pub last_resort: UnitSet<WORDS>,
    pub contested: UnitSet<WORDS>,
    pub bank_units: [UnitSet<WORDS>; MOST_BANKS],
    /// When each unit was last given up.
    pub freed_at: Vec<u32>,
    /// Registers that values yet to be defined would like, until when; and all of them as a set.
    pub claims: Vec<(Reg, u32)>,
    pub claimed: UnitSet<WORDS>,
    /// The block's instructions with fixed uses, last first.
    pub fixed_ahead: Vec<(u32, UnitSet<WORDS>)>,

    pub block: Block,
    pub block_start: u32,
    pub now: u32,
    pub out: Vec<Inst>,
    pub transfers: SmallVec<[Transfer; 8]>,
    /// The units that the current instruction is already known to read.
    pub read: UnitSet<WORDS>,
    /// For the values that have moved at the current instruction, where they were before it.
    pub origins: SmallVec<[(Virtual, Unit); 8]>,
    /// Values that arrived in fixed registers in this block, and would rather be in callee-saved ones.
    pub unsettled: Vec<Virtual>,

    pub residents: Vec<Resident>,
    /// For each block, its parts of `residents`. An exit is `None` until the block is walked.
    pub entries: Vec<Span>,
    pub exits: Vec<Option<Span>>,
    pub births: Vec<Birth>,
    /// For each register operand of the block, last first: its value's next use after the instruction.
    pub next_uses: Vec<u32>,
    /// The values that are live at the block's end.
    outliving: Vec<Virtual>,
}

impl<'a, const WORDS: usize> Walk<'a, WORDS> {
    pub fn new(
        function: &'a mut MachineFunction,
        loops: &'a Loops,
        liveness: &'a Liveness,
        survey: &'a Survey,
    ) -> Self {
        let state = ValueState {
            unit: NOWHERE,
            wanted: NOWHERE,
            clean: false,
            next_use: DEAD,
            store_weight: 0.0,
            needs_slot: false,
        };
        let (mut bank_units, mut last_resort) = ([UnitSet::EMPTY; MOST_BANKS], UnitSet::EMPTY);
        let allocatable = function.allocatable.resized();
        let has_occupancy = function.isa.banks.iter().any(|bank| bank.per_lane);
        for (index, bank) in function.isa.banks.iter().enumerate() {
            bank_units[index] = allocatable & UnitSet::of(bank.units.clone());
            // Where the highest register counts, tuples move others aside before they reach past the pressure.
            let roomy = usize::from(function.roomy_units) * usize::from(bank.per_lane);
            let enough = (survey.whole.pressure[index] as usize + 2).next_multiple_of(4).max(roomy);
            let sheltered = survey.whole.across_calls[index] as usize + 2;
            let after_saved = match survey.whole.call_weight > 0.0 {
                true => (bank_units[index] & function.callee_saved.resized()).iter().nth(sheltered),
                false => Some(0),
            };
            if has_occupancy
                && let Some((first, after_saved)) = bank_units[index].iter().nth(enough).zip(after_saved)
            {
                last_resort |= UnitSet::of(first.max(after_saved)..bank.units.end);
            }
        }
        Self {
            values: vec![state; function.registers.len()],
            owners: vec![None.into(); 64 * WORDS],
            occupied: UnitSet::EMPTY,
            touched: UnitSet::EMPTY,
            allocatable,
            callee_saved: function.callee_saved.resized(),
            last_resort,
            contested: survey.contested.resized(),
            bank_units,
            freed_at: vec![0; 64 * WORDS],
            claims: Vec::new(),
            claimed: UnitSet::EMPTY,
            fixed_ahead: Vec::new(),
            block: function.entry(),
            block_start: 0,
            now: 0,
            out: Vec::new(),
            transfers: SmallVec::new(),
            read: UnitSet::EMPTY,
            origins: SmallVec::new(),
            unsettled: Vec::new(),
            residents: Vec::with_capacity(4 * function.blocks.len()),
            entries: vec![Span::default(); function.blocks.len()],
            exits: vec![None; function.blocks.len()],
            births: Vec::with_capacity(function.registers.len()),
            next_uses: Vec::new(),
            outliving: Vec::new(),
            function,
            loops,
            liveness,
            survey,
        }
    }

    pub fn run(&mut self) -> Result<()> {
        let isa = self.function.isa;
        let mut tour = Tour::new(self.loops.order().blocks());
        while let Some(block) = tour.next(self.function) {
            (self.block, self.block_start) = (block, self.now);
            self.look_ahead();
            self.enter_block();
            // The phis stay until the edges are resolved.
            let phis = self.function[block].phi_count();
            let mut insts = std::mem::take(&mut self.function[block].insts);
            self.out.reserve(insts.len() * 9 / 8);
            self.out.extend(insts.drain(..phis));
            self.now += phis as u32;
            for inst in insts.drain(..) {
                if !self.unsettled.is_empty() && isa.has(&inst, Traits::TERMINATOR) {
                    self.settle();
                }
                self.allocate(inst)?;
                self.now += 1;
            }
            self.function[block].insts = refill(insts, &mut self.out);
            self.exits[block.index()] = Some(self.record_residents());
            if let Some(skip) = self.function[block].skips_to {
                self.announce_skip(skip);
            }
            for index in self.exit_indices(block) {
                self.values[self.residents[index].value.index()].unit = NOWHERE;
            }
            std::mem::take(&mut self.occupied).for_each(|unit| self.freed_at[unit as usize] = self.now);
            self.outliving.drain(..).for_each(|value| self.values[value.index()].next_use = DEAD);
        }
        Ok(())
    }

    /// Fills `next_uses`, and leaves each value's `next_use` as it is at the start of the block.
    fn look_ahead(&mut self) {
        let end = self.survey.block_ends[self.block.index()];
        let values = &mut self.values;
        self.liveness.for_each_live_out(self.function, self.loops, self.block, |value, distance| {
            let next = &mut values[value.index()].next_use;
            if *next == DEAD {
                self.outliving.push(value);
            }
            *next = (end + distance).min(*next);
        });
        self.fixed_ahead.clear();
        let insts = (self.now..end).zip(&self.function[self.block].insts).rev();
        for (position, inst) in insts.take_while(|(_, inst)| !inst.is(Opcode::PHI)) {
            let registers =
                || inst.operands.iter().filter_map(|operand| Some((operand, operand.reg()?.as_virtual()?)));
            self.next_uses.extend(registers().rev().map(|(_, value)| values[value.index()].next_use));
            for (operand, value) in registers() {
                values[value.index()].next_use = if operand.as_def().is_some() { DEAD } else { position };
                if let Operand::Use(reg, Constraint::Fixed(unit)) = *operand {
                    if self.fixed_ahead.last().is_none_or(|&(at, _)| at != position) {
                        self.fixed_ahead.push((position, UnitSet::EMPTY));
                    }
                    self.fixed_ahead
                        .last_mut()
                        .expect("just pushed")
                        .1
                        .insert(Reg::physical(unit, reg.width()).units());
                }
            }
        }
    }

    pub fn record_residents(&mut self) -> Span {
        let start = self.residents.len();
        self.occupied.for_each(|unit| {
            let value = self.owners[unit as usize].expect("an occupied unit");
            let state = &self.values[value.index()];
            if state.unit == unit {
                self.residents.push(Resident { value, unit, clean: state.clean });
            }
        });
        Span(start as u32, self.residents.len() as u32)
    }

    /// Empty for a block that is not yet walked.
    pub fn exit_indices(&self, block: Block) -> Range<usize> {
        self.exits[block.index()].unwrap_or_default().indices()
    }

    #[inline]
    pub fn facts(&self, value: Virtual) -> &'a ValueFacts {
        &self.survey.values[value.index()]
    }

    #[inline]
    pub fn state(&self, value: Virtual) -> &ValueState {
        &self.values[value.index()]
    }

    #[inline]
    pub fn owner(&self, unit: Unit) -> Virtual {
        self.owners[unit as usize].expect("an occupied unit")
    }

    /// The values that have a unit in `units`, lowest first.
    pub fn owners_in(&self, units: UnitSet<WORDS>) -> SmallVec<[Virtual; 16]> {
        let mut owners = SmallVec::new();
        (units & self.occupied).for_each(|unit| {
            if owners.last() != Some(&self.owner(unit)) {
                owners.push(self.owner(unit));
            }
        });
        owners
    }

    #[inline]
    pub fn register_at(&self, value: Virtual, unit: Unit) -> Reg {
        Reg::physical(unit, self.facts(value).width)
    }

    #[inline]
    pub fn register_of(&self, value: Virtual) -> Option<Reg> {
        let unit = self.state(value).unit;
        (unit != NOWHERE).then(|| self.register_at(value, unit))
    }

    #[inline]
    pub fn occupy(&mut self, value: Virtual, unit: Unit) {
        for each in self.register_at(value, unit).units() {
            debug_assert!(!self.occupied.contains(each));
            self.owners[each as usize] = value.into();
            self.occupied.insert(each..each + 1);
            self.touched.insert(each..each + 1);
        }
        self.values[value.index()].unit = unit;
    }

    #[inline]
    pub fn vacate(&mut self, value: Virtual) {
        for unit in self.register_of(value).map_or(0..0, Reg::units) {
            self.occupied.remove(unit..unit + 1);
            self.freed_at[unit as usize] = self.now;
        }
        self.values[value.index()].unit = NOWHERE;
    }

    /// Where a value was before the current instruction's transfers.
    pub fn origin(&self, value: Virtual) -> Unit {
        self.origins.iter().find(|each| each.0 == value).map_or(self.state(value).unit, |each| each.1)
    }

    /// Frees a value's register, which the current instruction's transfers may still read.
    pub fn release(&mut self, value: Virtual) {
        self.origins.push((value, self.state(value).unit));
        self.vacate(value);
    }

    /// Moves or reloads a value into free units before the current instruction.
    pub fn bring(&mut self, value: Virtual, unit: Unit) {
        self.release(value);
        self.occupy(value, unit);
        self.transfers.push(Transfer { from: self.function.whole(value), to: unit });
    }

    pub fn evict(&mut self, value: Virtual) {
        let origin = self.origin(value);
        if origin != NOWHERE && !self.state(value).clean {
            let store = self.store(value, origin, self.block);
            self.out.extend(store);
        }
        self.values[value.index()].clean = true;
        self.release(value);
    }

    /// The store for an eviction in `block`. Until slots are chosen, a slot's number is its value's.
    pub fn store(&mut self, value: Virtual, unit: Unit, block: Block) -> Option<Inst> {
        if self.facts(value).is_rematerializable() {
            return None;
        }
        let state = &mut self.values[value.index()];
        state.store_weight += self.function[block].frequency;
        state.needs_slot = true;
        Some(inserted(
            Opcode::SPILL,
            &[Operand::Slot(Slot::new(value.index()), 0), self.register_at(value, unit).into()],
        ))
    }

    /// Reloads part of a value that has no register, or makes all of it again.
    pub fn load(&self, part: Reg, to: Unit) -> Inst {
        let (value, to) =
            (part.as_virtual().expect("a value"), Operand::def(Reg::physical(to, part.width())));
        match self.survey.recipe(value) {
            Some(recipe) => {
                let mut inst = Inst { marks: Marks::ALLOCATOR, location: None.into(), ..recipe.clone() };
                inst.operands[0] = to;
                inst
            }
            None => {
                let bytes = self.function.isa.banks[self.facts(value).bank as usize].unit_bytes;
                inserted(
                    Opcode::RELOAD,
                    &[to, Operand::Slot(Slot::new(value.index()), (u32::from(part.start()) * bytes) as i32)],
                )
            }
        }
    }

    /// Emits the transfers: the moves as one parallel copy, then the loads.
    #[inline]
    pub fn flush(&mut self) {
        if !self.transfers.is_empty() {
            self.emit_transfers();
        }
        self.origins.clear();
        self.read = UnitSet::EMPTY;
    }

    fn emit_transfers(&mut self) {
        let mut moves = SmallVec::<[(Reg, Reg); 8]>::new();
        let mut loads = SmallVec::<[Transfer; 8]>::new();
        for transfer in std::mem::take(&mut self.transfers) {
            let Transfer { from, to } = transfer;
            match self.origin(from.as_virtual().expect("a value")) {
                NOWHERE => loads.push(transfer),
                origin => moves.push((
                    Reg::physical(to, from.width()),
                    Reg::physical(origin + from.start(), from.width()),
                )),
            }
            self.touched.insert(to..to + Unit::from(from.width()));
        }
        sequentialize(self.function.isa, &moves, &mut self.out);
        for Transfer { from, to } in loads {
            self.out.push(self.load(from, to));
        }
    }

    #[cold]
    pub fn out_of_registers(&self, value: Virtual) -> Box<Diagnostic> {
        let class = self.function.isa.class(self.function.registers[value].class);
        Diagnostic::new(format!("one instruction needs more `{}` registers than there are", class.name))
    }
}

pub fn inserted(opcode: Opcode, operands: &[Operand]) -> Inst {
    Inst { marks: Marks::ALLOCATOR, ..Inst::new(opcode, operands) }
}
