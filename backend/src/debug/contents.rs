//! What each register and spill slot surely holds, at each packet of the finished code.
//!
//! Passes after allocation move, merge, copy and delete instructions. So a write that the allocator noted counts only
//! where an instruction with that step still writes that place, and every other write ends what a place held.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;
use xllc_ir::Block;

use super::MachineDebug;
use super::allocation::{Allocation, Name, Place, Step, Write};
use super::expression::Operation;
use super::flow::meet_over_paths;
use super::lines::Packet;
use crate::analysis::Analyses;
use crate::machine::{Inst, MachineFunction, Marks, Operand, PhysicalLiveness, RegSet, Traits};

/// This keeps memory linear. A value that is live gets its places back at each block.
const MOST_HELD_AT_A_BLOCK: usize = 256;

#[derive(Clone, Copy)]
pub enum Event {
    Clear(Place),
    ClearUnits(&'static RegSet),
    ClearSlots,
    Forget(Name),
    Hold(Place, Name),
}

pub struct Contents {
    names: Vec<PackedOption<Name>>,
    places: Vec<SmallVec<[Place; 2]>>,
    /// The places that may hold a name.
    filled: Vec<Place>,
    unit_count: usize,
    /// The names that have gained or lost a place.
    pub changed: Vec<Name>,
}

impl Contents {
    pub fn new(allocation: &Allocation) -> Self {
        let unit_count = allocation.unit_count as usize;
        Self {
            names: vec![None.into(); unit_count + allocation.spills.len()],
            places: vec![SmallVec::new(); allocation.phis.len()],
            filled: Vec::new(),
            unit_count,
            changed: Vec::new(),
        }
    }

    pub fn places(&self, name: Name) -> &[Place] {
        &self.places[name.index()]
    }

    fn clear(&mut self, place: Place) {
        if let Some(name) = self.names[place.index()].take() {
            self.places[name.index()].retain(|each| *each != place);
            self.changed.push(name);
        }
    }

    fn clear_where(&mut self, is_cleared: impl Fn(Place) -> bool) {
        let mut filled = std::mem::take(&mut self.filled);
        filled.extract_if(.., |place| is_cleared(*place)).for_each(|place| self.clear(place));
        self.filled = filled;
    }

    pub fn start(&mut self, entry: &[(Place, Name)]) {
        self.clear_where(|_| true);
        entry.iter().for_each(|&(place, name)| self.apply(Event::Hold(place, name)));
    }

    #[inline]
    pub fn apply(&mut self, event: Event) {
        let unit_count = self.unit_count;
        match event {
            Event::Clear(place) => self.clear(place),
            Event::ClearUnits(units) => (*units & RegSet::of(0..unit_count as u16))
                .for_each(|unit| self.clear(Place::new(unit.into()))),
            Event::ClearSlots => self.clear_where(|place| place.index() >= unit_count),
            Event::Forget(name) => {
                self.places[name.index()].clone().into_iter().for_each(|place| self.clear(place))
            }
            Event::Hold(place, name) => {
                self.clear(place);
                self.names[place.index()] = name.into();
                self.places[name.index()].push(place);
                self.filled.push(place);
                self.changed.push(name);
            }
        }
    }
}

/// Where a packet's events lie: those before it starts, what it destroys, and what it gives.
pub struct PacketEvents {
    pub opening: Range<usize>,
    pub losses: Range<usize>,
    pub gains: Range<usize>,
}

pub struct Flow {
    pub events: Vec<Event>,
    pub packets: Vec<PacketEvents>,
    /// By block, before the events that open it.
    pub entries: Vec<Vec<(Place, Name)>>,
}

/// Lists the events of one function.
struct Lister<'a> {
    function: &'a MachineFunction,
    debug: &'a MachineDebug,
    allocation: &'a Allocation,
    liveness: PhysicalLiveness<{ RegSet::WORDS }>,
    is_laid_out: Vec<bool>,
    /// Whether some slot is found from a register that the prologue and the epilogue move.
    has_moving_slots: bool,
    /// For each step, the last block that has it.
    seen_in: Vec<PackedOption<Block>>,
    /// The block that the instructions were in at allocation.
    origin: Option<Block>,
    /// They were joined to the branch before them, so they may not run.
    is_conditional: bool,
    /// Slots that the origin wrote by instructions that are gone, whose work some other store does.
    unseen_spills: Vec<Place>,
    events: Vec<Event>,
}

impl Flow {
    pub fn new(
        function: &MachineFunction,
        analyses: &Analyses,
        debug: &MachineDebug,
        packets: &[Packet],
    ) -> Self {
        let allocation = &debug.allocation;
        if allocation.phis.is_empty() {
            return Self { events: Vec::new(), packets: Vec::new(), entries: Vec::new() };
        }
        let order = analyses.order(function);
        let mut is_laid_out = vec![false; function.blocks.len()];
        function.layout.iter().for_each(|block| is_laid_out[block.index()] = true);
        let mut lister = Lister {
            function,
            debug,
            allocation,
            liveness: PhysicalLiveness::new(function, order.blocks()),
            is_laid_out,
            has_moving_slots: debug
                .slot_addresses
                .iter()
                .any(|each| matches!(each, Some(Operation::Based(..)))),
            seen_in: vec![None.into(); allocation.steps.len()],
            origin: None,
            is_conditional: false,
            unseen_spills: Vec::new(),
            events: Vec::new(),
        };
        let (mut listed, mut spans) = (Vec::with_capacity(packets.len()), vec![0..0; function.blocks.len()]);
        let mut rest = packets;
        for &block in &function.layout {
            let own = rest
                .split_off(..rest.iter().take_while(|each| each.block == block).count())
                .unwrap_or_default();
            let start = lister.events.len();
            lister.list_block(block, own, &mut listed);
            spans[block.index()] = start..lister.events.len();
        }
        let (events, mut contents, mut exit) = (lister.events, Contents::new(allocation), Vec::new());
        let entries = meet_over_paths(function, &order, |block, entry, hand_on| {
            contents.start(entry);
            events[spans[block.index()].clone()].iter().for_each(|&event| contents.apply(event));
            contents.changed.clear();
            exit.clear();
            exit.extend(
                contents
                    .filled
                    .iter()
                    .filter_map(|&place| Some((place, contents.names[place.index()].expand()?))),
            );
            exit.sort_unstable();
            exit.dedup();
            for edge in function[block].successors() {
                // An exception leaves a block before its end.
                let count = if function[edge.block].is_landing_pad { 0 } else { MOST_HELD_AT_A_BLOCK };
                hand_on(edge.block, &mut exit.iter().take(count).copied());
            }
        });
        Self { events, packets: listed, entries }
    }
}

fn holding(write: &Write) -> Option<Event> {
    Some(Event::Hold(write.place, write.name.expand()?))
}

impl Lister<'_> {
    fn step_of(&self, inst: &Inst) -> Option<Step> {
        self.debug.source(inst).step.expand()
    }

    fn list_block(&mut self, block: Block, packets: &[Packet], listed: &mut Vec<PacketEvents>) {
        let (insts, allocation) = (&self.function[block].insts, self.allocation);
        for inst in insts {
            self.step_of(inst).into_iter().for_each(|step| self.seen_in[step.index()] = block.into());
        }
        let mut start = self.events.len();
        (self.origin, self.is_conditional) = (None, false);
        self.unseen_spills.clear();
        if let Some(known) = allocation.blocks.get(block.index()) {
            self.pass_into(block, block);
            let live = self.liveness.live_in(block);
            let is_kept = |write: &&Write| {
                !allocation.is_register(write.place) || live.contains(write.place.index() as u16)
            };
            let facts = allocation.writes(&known.live).iter().filter(is_kept);
            self.events.extend(facts.chain(allocation.writes(&known.arriving)).filter_map(holding));
        }
        for packet in packets {
            let range = packet.insts.start as usize..packet.insts.end as usize;
            let mut is_conditional = self.is_conditional;
            for inst in &insts[range.clone()] {
                let origin = self.step_of(inst).map(|step| allocation.steps[step].0);
                if let Some(origin) = origin.filter(|&origin| self.origin != Some(origin)) {
                    self.pass_into(origin, block);
                    is_conditional = self.is_conditional || is_conditional && range.len() > 1;
                }
            }
            let opening = start..self.events.len();
            insts[range.clone()].iter().for_each(|inst| self.list_losses(inst));
            let losses = opening.end..self.events.len();
            range.for_each(|index| self.list_gains(&insts[index..], is_conditional));
            start = self.events.len();
            listed.push(PacketEvents { gains: losses.end..start, opening, losses });
        }
    }

    /// The code that follows, in `block`, was in `origin` at allocation.
    fn pass_into(&mut self, origin: Block, block: Block) {
        let (allocation, known) = (self.allocation, &self.allocation.blocks[origin.index()]);
        self.is_conditional = origin != block && known.is_arm && self.origin.is_some();
        self.origin = Some(origin);
        // A phi has a new value here, and so has one whose block was bypassed.
        let is_renewed = |name: &Name| {
            allocation.phis[*name]
                .expand()
                .is_some_and(|home| home == origin || !self.is_laid_out[home.index()])
        };
        let names = allocation.writes(&known.live).iter().filter_map(|write| write.name.expand());
        self.events.extend(names.filter(is_renewed).map(Event::Forget));
        if !allocation.spills.is_empty() {
            let steps = known
                .steps
                .clone()
                .map(Step::from_u32)
                .filter(|step| self.seen_in[step.index()] != block.into());
            let writes = steps.flat_map(|step| allocation.writes(&allocation.steps[step].1));
            self.unseen_spills
                .extend(writes.map(|write| write.place).filter(|&place| !allocation.is_register(place)));
            self.unseen_spills.sort_unstable();
            self.unseen_spills.dedup();
        }
    }

    fn list_losses(&mut self, inst: &Inst) {
        let (isa, allocation) = (self.function.isa, self.allocation);
        let clear = |unit: u16| {
            Some(Place::new(unit.into())).filter(|&place| allocation.is_register(place)).map(Event::Clear)
        };
        for operand in &inst.operands {
            match *operand {
                Operand::Def(reg, _) => self.events.extend(reg.units().filter_map(clear)),
                Operand::Clobbers(units) => self.events.push(Event::ClearUnits(units)),
                _ => {}
            }
        }
        let implicit = isa.info(inst.opcode).implicit_defs.iter().copied();
        self.events
            .extend(implicit.filter(|&unit| self.function.allocatable.contains(unit)).filter_map(clear));
        let (source, stores) =
            (self.debug.source(inst), isa.has(inst, Traits::STORE) && !isa.has(inst, Traits::CALL));
        if stores && source.is_merged || self.has_moving_slots && inst.marks.contains(Marks::FRAME) {
            self.events.push(Event::ClearSlots);
        } else if stores {
            let own = source
                .step
                .expand()
                .into_iter()
                .flat_map(|step| allocation.writes(&allocation.steps[step].1));
            let own = own.map(|write| write.place).filter(|&place| !allocation.is_register(place));
            self.events.extend(own.chain(self.unseen_spills.iter().copied()).map(Event::Clear));
        }
    }

    /// For the first of `insts`.
    fn list_gains(&mut self, insts: &[Inst], is_conditional: bool) {
        /// How far apart the instructions may come to lie that one was expanded to.
        const WINDOW: usize = 8;
        let (isa, allocation) = (self.function.isa, self.allocation);
        let Some(step) = self.step_of(&insts[0]) else { return };
        for write in allocation.writes(&allocation.steps[step].1) {
            let writes = |inst: &Inst| match allocation.is_register(write.place) {
                true => inst.defs().any(|reg| reg.units().contains(&(write.place.index() as u16))),
                false => isa.has(inst, Traits::STORE),
            };
            let mut later = insts[1..].iter().take(WINDOW).filter(|inst| self.step_of(inst) == Some(step));
            if writes(&insts[0]) && !later.any(writes) {
                self.events.extend(write.name.expand().filter(|_| write.is_new).map(Event::Forget));
                self.events.extend(holding(write).filter(|_| !is_conditional));
            }
        }
    }
}
