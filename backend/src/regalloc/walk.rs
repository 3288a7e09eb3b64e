//! The state of the walk: which value is in which register, and what each block begins and ends with.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;
use xllc_ir::{Block, Diagnostic, Result};

use super::Effort;
use super::distances::{Distances, LOOP_EXIT};
use super::liveness::{LiveCursor, Liveness};
use super::moves::sequentialize;
use super::seating::{Difference, Seat, Seating, Snapshot};
use super::survey::{DEAD, MOST_BANKS, Survey, ValueFacts};
use crate::analysis::Loops;
use crate::machine::{
    Inst, MachineFunction, Marks, Opcode, Operand, Reg, RegSet, Slot, Tour, Traits, Unit, UnitSet, Virtual,
    insert_all,
};

pub const NOWHERE: Unit = Unit::MAX;

#[derive(Clone, Copy)]
pub struct ValueState {
    pub unit: Unit,
    /// The register that it has had, or that a partner has picked for it.
    pub wanted: Unit,
    /// For a phi, its register at the start of its block.
    pub born_in: Unit,
    /// Whether its slot holds it. A live value with no register is always clean.
    pub clean: bool,
    /// As the last instruction that named it left it: see [`Walk::next_use`].
    pub next_use: u32,
    /// The total frequency of the evictions that stored it.
    pub store_weight: f32,
    pub needs_slot: bool,
    /// The last block at whose end it was seen in a register, where that was looked into.
    pub arrives_by: PackedOption<Block>,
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
    /// Without them the walk looks no further than the end of its block, and plans nothing for loops.
    pub distances: Option<Distances<'a>>,
    pub live: LiveCursor,
    pub values: Vec<ValueState>,
    owners: [[Virtual; 64]; WORDS],
    pub seating: Seating<WORDS>,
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
    pub freed_at: [[u32; 64]; WORDS],
    /// Registers that values yet to be defined would like, until when; and all of them as a set.
    pub claims: Vec<(Reg, u32)>,
    pub claimed: UnitSet<WORDS>,
    /// When the first of them ends.
    pub claims_last: u32,
    /// What is still to come of the survey's lists.
    pub fixed_ahead: &'a [(u32, RegSet)],
    pub next_uses: &'a [u32],

    pub block: Block,
    pub block_start: u32,
    pub block_end: u32,
    pub now: u32,
    /// The first instruction whose operands have not been looked at.
    pub unseen: u32,
    /// The current instruction's index in its block, what is to go before the block's instructions, and those that go.
    index: usize,
    additions: Vec<(usize, Inst)>,
    dissolved: Vec<usize>,
    pub transfers: SmallVec<[Transfer; 8]>,
    /// The units that the current instruction is already known to read.
    pub read: UnitSet<WORDS>,
    /// For the values that have moved at the current instruction, where they were before it.
    pub origins: SmallVec<[(Virtual, Unit); 8]>,
    /// Those that the current instruction reads for the last time.
    pub dying: Vec<Virtual>,
    /// Values that arrived in fixed registers in this block, and would rather be in callee-saved ones.
    pub unsettled: Vec<Virtual>,

    /// By block: the start of each join, and the end of each that has been walked.
    pub entries: Vec<Snapshot>,
    pub exits: Vec<Option<Snapshot>>,
    pub differences: Vec<Difference>,
    pub births: Vec<Birth>,
}

impl<'a, const WORDS: usize> Walk<'a, WORDS> {
    pub fn new(
        function: &'a mut MachineFunction,
        loops: &'a Loops,
        liveness: &'a Liveness,
        survey: &'a Survey,
        effort: Effort,
    ) -> Self {
        let state = ValueState {
            unit: NOWHERE,
            wanted: NOWHERE,
            born_in: NOWHERE,
            clean: false,
            next_use: DEAD,
            store_weight: 0.0,
            needs_slot: false,
            arrives_by: None.into(),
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
            distances: (effort == Effort::Full).then(|| Distances::new(loops, liveness, survey)),
            live: LiveCursor::new(liveness),
            owners: [[Virtual::new(0); 64]; WORDS],
            seating: Seating::new(function.blocks.len()),
            occupied: UnitSet::EMPTY,
            touched: UnitSet::EMPTY,
            allocatable,
            callee_saved: function.callee_saved.resized(),
            last_resort,
            contested: survey.contested.resized(),
            bank_units,
            freed_at: [[0; 64]; WORDS],
            claims: Vec::new(),
            claimed: UnitSet::EMPTY,
            claims_last: u32::MAX,
            fixed_ahead: &survey.fixed_uses,
            next_uses: &survey.next_uses,
            block: function.entry(),
            block_start: 0,
            block_end: 0,
            now: 0,
            unseen: 0,
            index: 0,
            additions: Vec::new(),
            dissolved: Vec::new(),
            transfers: SmallVec::new(),
            read: UnitSet::EMPTY,
            origins: SmallVec::new(),
            dying: Vec::new(),
            unsettled: Vec::new(),
            differences: Vec::new(),
            entries: vec![Snapshot::default(); function.blocks.len()],
            exits: vec![None; function.blocks.len()],
            births: Vec::with_capacity(function.registers.len()),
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
            let phis = self.function[block].phi_count();
            (self.block, self.block_start, self.block_end) =
                (block, self.now, self.survey.blocks[block.index()].end);
            self.unseen = self.now + phis as u32;
            for read in self.liveness.own_reads(block) {
                self.values[read.value.index()].next_use = self.now + read.index;
            }
            self.enter_block(phis);
            let mut insts = std::mem::take(&mut self.function[block].insts);
            self.now = self.unseen;
            for (index, inst) in insts.iter_mut().enumerate().skip(phis) {
                self.index = index;
                if !self.unsettled.is_empty() && isa.has(inst, Traits::TERMINATOR) {
                    self.settle();
                }
                self.unseen += 1;
                self.allocate(inst)?;
                self.now += 1;
            }
            self.edit(&mut insts);
            self.function[block].insts = insts;
            self.exits[block.index()] = Some(self.seating.snapshot());
            if let Some(skip) = self.function[block].skips_to {
                self.announce_skip(skip);
            }
        }
        Ok(())
    }

    /// Where the walk has come to in the block as it will be.
    #[inline]
    pub fn edited_index(&self) -> u32 {
        (self.index + self.additions.len() - self.dissolved.len()) as u32
    }

    /// Puts the additions into a block, and takes the transfers out. The phis stay until the edges are resolved.
    #[inline]
    fn edit(&mut self, insts: &mut Vec<Inst>) {
        for index in &mut self.dissolved {
            *index += self.additions.partition_point(|addition| addition.0 <= *index);
        }
        if !self.additions.is_empty() {
            insert_all(insts, &mut self.additions);
        }
        if let Some(&first) = self.dissolved.first() {
            let (mut kept, mut dissolved) = (first, self.dissolved.drain(..).peekable());
            for index in first..insts.len() {
                if dissolved.next_if_eq(&index).is_none() {
                    insts.swap(kept, index);
                    kept += 1;
                }
            }
            insts.truncate(kept);
        }
    }

    /// Adds an instruction before the current one.
    #[inline]
    pub fn add(&mut self, inst: Inst) {
        self.additions.push((self.index, inst));
    }

    pub fn dissolve(&mut self) {
        self.dissolved.push(self.index);
    }

    #[inline]
    pub fn take_next_use(&mut self, value: Virtual) {
        self.values[value.index()].next_use = *self.next_uses.split_off_last().expect("a next use");
    }

    /// For a value that lives on.
    #[inline(always)]
    pub fn next_use(&self, value: Virtual) -> u32 {
        match self.state(value).next_use {
            known if (self.unseen..self.block_end).contains(&known) => known,
            _ if let Some(distances) = &self.distances => {
                distances.next_use(self.function, value, self.block, self.block_end)
            }
            later => later.clamp(self.block_end, self.block_end + LOOP_EXIT / 2),
        }
    }

    /// Goes from the last snapshot to another.
    pub fn restore(&mut self, snapshot: Snapshot) {
        if self.seating.base() == snapshot {
            return;
        }
        let mut differences = std::mem::take(&mut self.differences);
        self.seating.compare(self.seating.base(), snapshot, &mut differences);
        differences.iter().filter_map(|each| each.old.taken()).for_each(|(value, _)| self.vacate(value));
        for each in &differences {
            if let Some((value, clean)) = each.new.taken() {
                self.values[value.index()].clean = clean;
                self.occupy(value, each.unit);
            }
        }
        self.seating.rebase(snapshot);
        self.differences = differences;
    }

    #[inline]
    pub fn set_clean(&mut self, value: Virtual, clean: bool) {
        let state = &mut self.values[value.index()];
        state.clean = clean;
        if state.unit != NOWHERE {
            self.seating.set(state.unit, Seat::new(value, clean));
        }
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
        debug_assert!(self.occupied.contains(unit));
        self.owners.as_flattened()[unit as usize]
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
        let units = self.register_at(value, unit).units();
        debug_assert!(!self.occupied.contains_any(units.clone()));
        self.occupied.insert(units.clone());
        self.touched.insert(units.clone());
        self.owners.as_flattened_mut()[unit as usize] = value;
        (unit + 1..units.end).for_each(|each| self.owners.as_flattened_mut()[each as usize] = value);
        let state = &mut self.values[value.index()];
        state.unit = unit;
        self.seating.set(unit, Seat::new(value, state.clean));
    }

    #[inline]
    pub fn vacate(&mut self, value: Virtual) {
        let unit = std::mem::replace(&mut self.values[value.index()].unit, NOWHERE);
        if unit == NOWHERE {
            return;
        }
        let units = self.register_at(value, unit).units();
        self.occupied.remove(units.clone());
        self.seating.set(unit, Seat::EMPTY);
        self.freed_at.as_flattened_mut()[unit as usize] = self.now;
        (unit + 1..units.end).for_each(|each| self.freed_at.as_flattened_mut()[each as usize] = self.now);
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
        if origin != NOWHERE
            && !self.state(value).clean
            && self.note_store(value, self.function[self.block].frequency)
        {
            // Until slots are chosen, a slot's number is its value's.
            let slot = Operand::Slot(Slot::new(value.index()), 0);
            self.add(inserted(Opcode::SPILL, &[slot, self.register_at(value, origin).into()]));
        }
        self.release(value);
        self.values[value.index()].clean = true;
    }

    /// Whether a value that loses its register must be stored.
    pub fn note_store(&mut self, value: Virtual, frequency: f32) -> bool {
        if self.facts(value).is_rematerializable() {
            return false;
        }
        let state = &mut self.values[value.index()];
        state.store_weight += frequency;
        state.needs_slot = true;
        true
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
        sequentialize(self.function.isa, &moves, |inst| self.add(inst));
        for Transfer { from, to } in loads {
            self.add(self.load(from, to));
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
