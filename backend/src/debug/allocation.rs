//! Notes what the allocator has done with the values that variables need, in a form that survives later passes.
//!
//! Each unit of such a value gets a *name*, which copies pass on. Each allocated instruction gets a *step* that lists
//! the names that it writes and their places, and each block the places of the names that are live at its start.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::Block;

use super::{MachineDebug, Source};
use crate::analysis::Order;
use crate::machine::{Inst, MachineFunction, Marks, Opcode, Operand, Reg, Slot, Unit, Virtual};
use crate::regalloc::is_transfer;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u32);
entity_impl!(Name, "name");

/// A unit of a register, which keeps its number, or as much of a spill slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(u32);
entity_impl!(Place, "place");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step(u32);
entity_impl!(Step, "step");

#[derive(Clone, Copy, Debug)]
pub struct Write {
    pub place: Place,
    /// `None` where another value takes a slot.
    pub name: PackedOption<Name>,
    /// It is computed anew, so other places hold what it was before.
    pub is_new: bool,
}

/// Where a value is at the start of a block.
#[derive(Clone, Copy)]
pub enum Home {
    Register(Unit),
    Slot(Slot),
}

#[derive(Clone, Debug, Default)]
pub struct BlockStart {
    /// What holds there unless a later pass has dropped a register's last reader.
    pub live: Range<u32>,
    /// What arrives in fixed registers.
    pub arriving: Range<u32>,
    pub steps: Range<u32>,
    /// It is one of the ways out of a branch.
    pub is_arm: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Allocation {
    /// Where each virtual register's units start in `names`.
    starts: Vec<u32>,
    names: Vec<PackedOption<Name>>,
    /// For each name, the block of the phi that defines it, if one does.
    pub phis: PrimaryMap<Name, PackedOption<Block>>,
    /// For each instruction that defines a name, by its step until allocation: its operands that do.
    definitions: Vec<SmallVec<[(usize, Reg); 1]>>,
    pub unit_count: u32,
    /// The places after the units: a slot, and an offset in bytes.
    pub spills: Vec<(Slot, u32)>,
    spill_numbers: FxHashMap<(Slot, u32), Place>,
    pub writes: Vec<Write>,
    pub steps: PrimaryMap<Step, (Block, Range<u32>)>,
    pub blocks: Vec<BlockStart>,
}

impl Allocation {
    fn indices(&self, reg: Reg) -> Range<usize> {
        let Some(&start) = reg.as_virtual().and_then(|value| self.starts.get(value.index())) else {
            return 0..0;
        };
        start as usize + usize::from(reg.start())..start as usize + usize::from(reg.units().end)
    }

    /// One for each unit; none at all without the allocator's notes.
    pub fn names(&self, reg: Reg) -> impl Iterator<Item = Option<Name>> {
        self.names[self.indices(reg)].iter().map(|name| name.expand())
    }

    pub fn writes(&self, range: &Range<u32>) -> &[Write] {
        &self.writes[range.start as usize..range.end as usize]
    }

    pub fn is_register(&self, place: Place) -> bool {
        place.0 < self.unit_count
    }

    fn spill_place(&mut self, slot: Slot, offset: u32) -> Place {
        *self.spill_numbers.entry((slot, offset)).or_insert_with(|| {
            self.spills.push((slot, offset));
            Place(self.unit_count + self.spills.len() as u32 - 1)
        })
    }

    /// The places of an operand that is a register, or a slot for the units of `reg`.
    fn places(&mut self, function: &MachineFunction, operand: Operand, reg: Reg) -> SmallVec<[Place; 4]> {
        let Operand::Slot(slot, start) = operand else {
            return operand.reg().into_iter().flat_map(Reg::units).map(|unit| Place(unit.into())).collect();
        };
        let bytes = function.bank_of(reg).map_or(1, |bank| function.isa.banks[bank as usize].unit_bytes);
        (0..reg.width().into()).map(|unit: u32| self.spill_place(slot, start as u32 + unit * bytes)).collect()
    }

    /// For each unit of each virtual register, the one that it is a copy of, or itself; `None` if it is not defined.
    fn originals(&self, function: &MachineFunction, order: &Order) -> Vec<Option<u32>> {
        let mut originals = vec![None; self.names.len()];
        for inst in order.blocks().iter().flat_map(|&block| &function[block].insts) {
            let defined = inst.defs().flat_map(|reg| self.indices(reg));
            if is_transfer(function, inst) || inst.is(Opcode::PIN) {
                let parts = inst.operands.iter().filter(|operand| operand.as_def().is_none());
                let mut sources = SmallVec::<[Option<u32>; 8]>::new();
                for part in parts {
                    match part.as_use() {
                        Some(reg) => sources.extend_from_slice(&originals[self.indices(reg)]),
                        None => sources.push(None),
                    }
                }
                defined.zip(sources).for_each(|(index, source)| originals[index] = source);
            } else if !inst.is(Opcode::UNDEF) {
                defined.for_each(|index| originals[index] = Some(index as u32));
            }
        }
        originals
    }
}

/// Runs on the SSA form that the allocator is about to get.
pub fn name_values(function: &mut MachineFunction, order: &Order) {
    let Some(mut debug) = function.debug.take_if(|debug| debug.variables.is_some()) else { return };
    let MachineDebug { variables: Some(variables), allocation, sources, .. } = &mut *debug else { return };
    allocation.unit_count = function.isa.unit_count() as u32;
    for register in function.registers.keys() {
        allocation.starts.push(allocation.names.len() as u32);
        allocation.names.extend(function.whole(register).units().map(|_| PackedOption::default()));
    }
    let (originals, values) = (allocation.originals(function, order), &mut variables.values);
    values.rename(|reg| originals[allocation.indices(reg)].iter().any(Option::is_some).then_some(reg));
    values.settle();
    for reg in values.all.keys().flat_map(|id| values.registers(id)) {
        for &original in originals[allocation.indices(reg)].iter().flatten() {
            let name = &mut allocation.names[original as usize];
            *name = name.expand().unwrap_or_else(|| allocation.phis.push(None.into())).into();
        }
    }
    allocation.names = originals
        .iter()
        .map(|each| each.and_then(|index| allocation.names[index as usize].expand()).into())
        .collect();

    for &block in order.blocks() {
        for inst in &mut function.blocks[block].insts {
            let defs =
                inst.operands.iter().enumerate().filter_map(|(index, each)| Some((index, each.as_def()?)));
            let named: SmallVec<_> =
                defs.filter(|each| allocation.names(each.1).any(|name| name.is_some())).collect();
            if inst.is(Opcode::PHI) {
                let names: SmallVec<[Name; 2]> = allocation.names(inst.reg(0)).flatten().collect();
                names.into_iter().for_each(|name| allocation.phis[name] = block.into());
            } else if !named.is_empty() {
                let source = inst.location.map(|id| sources[id]).unwrap_or_default();
                let step = Step::new(allocation.definitions.len()).into();
                inst.location = sources.push(Source { step, ..source }).into();
                allocation.definitions.push(named);
            }
        }
    }
    function.debug = Some(debug);
}

/// Runs on the allocated code. `homes` are in the order of their blocks in the layout.
pub fn note_allocation(function: &mut MachineFunction, homes: &[(Block, Virtual, Home)]) {
    let Some(mut debug) = function.debug.take_if(|debug| debug.variables.is_some()) else { return };
    debug.allocation.blocks.resize(function.blocks.len(), BlockStart::default());
    let (mut homes, mut held) = (homes.iter().peekable(), FxHashMap::default());
    for block in function.layout.clone() {
        let allocation = &mut debug.allocation;
        let start = allocation.writes.len() as u32;
        while let Some(&(_, value, home)) = homes.next_if(|each| each.0 == block) {
            let reg = function.whole(value);
            let names: SmallVec<[Option<Name>; 4]> = allocation.names(reg).collect();
            let operand = match home {
                _ if names.iter().all(Option::is_none) => continue,
                Home::Register(unit) => Reg::physical(unit, reg.width()).into(),
                Home::Slot(slot) => Operand::Slot(slot, 0),
            };
            let named = allocation
                .places(function, operand, reg)
                .into_iter()
                .zip(names)
                .filter(|each| each.1.is_some());
            allocation.writes.extend(named.map(|(place, name)| Write {
                place,
                name: name.into(),
                is_new: false,
            }));
        }
        let (live, first_step) = (start..allocation.writes.len() as u32, allocation.steps.len() as u32);
        held.clear();
        held.extend(allocation.writes(&live).iter().map(|write| (write.place, write.name)));
        let (mut insts, mut arriving) = (std::mem::take(&mut function[block].insts), 0..0);
        for inst in &mut insts {
            let writes = debug.note_writes(function, inst, &mut held);
            if inst.is(Opcode::ARGUMENTS) {
                arriving = writes.clone();
            }
            let step = debug.allocation.steps.push((block, writes)).into();
            inst.location = debug.sources.push(Source { step, ..debug.source(inst) }).into();
        }
        function[block].insts = insts;
        let steps = first_step..debug.allocation.steps.len() as u32;
        let is_arm =
            matches!(*function[block].predecessors(), [only] if function[only].successors().len() > 1);
        debug.allocation.blocks[block.index()] = BlockStart { live, arriving, steps, is_arm };
    }
    function.debug = Some(debug);
}

impl MachineDebug {
    /// `held` has the names in the places that the block has read or written so far.
    fn note_writes(
        &mut self,
        function: &MachineFunction,
        inst: &Inst,
        held: &mut FxHashMap<Place, PackedOption<Name>>,
    ) -> Range<u32> {
        let (defining, allocation) = (self.source(inst).step.expand(), &mut self.allocation);
        let start = allocation.writes.len();
        let moves: &[(usize, usize)] = match inst.opcode {
            _ if !inst.marks.contains(Marks::ALLOCATOR) => &[],
            Opcode::COPY | Opcode::SPILL | Opcode::RELOAD => &[(0, 1)],
            Opcode::SWAP => &[(0, 1), (1, 0)],
            _ => &[],
        };
        for &(to, from) in moves {
            let reg = inst.operands.iter().find_map(|operand| operand.reg()).expect("a register");
            let [to, from] = [to, from].map(|index| allocation.places(function, inst.operands[index], reg));
            for (place, from) in to.into_iter().zip(from) {
                let name = held.get(&from).copied().unwrap_or_default();
                if name.is_some() || !allocation.is_register(place) {
                    allocation.writes.push(Write { place, name, is_new: false });
                }
            }
        }
        let defined = defining.filter(|_| !inst.marks.contains(Marks::ALLOCATOR));
        for (index, reg) in
            defined.map(|step| std::mem::take(&mut allocation.definitions[step.index()])).unwrap_or_default()
        {
            for (at, unit) in allocation.indices(reg).zip(inst.reg(index).units()) {
                let (place, name) = (Place(unit.into()), allocation.names[at]);
                allocation.writes.extend(name.is_some().then_some(Write {
                    place,
                    name,
                    is_new: !inst.is(Opcode::PIN),
                }));
            }
        }
        // A move reads only what is live, and so never a register that a call has clobbered.
        inst.defs().flat_map(Reg::units).for_each(|unit| _ = held.remove(&Place(unit.into())));
        held.extend(allocation.writes[start..].iter().map(|write| (write.place, write.name)));
        start as u32..allocation.writes.len() as u32
    }
}
