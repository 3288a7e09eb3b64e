//! Proves an allocation right, by following values through registers and slots.
//!
//! It shares no analysis with the allocator. Each unit of each value has a name, and copies within a bank
//! only pass names on. The set of names in every location is found by dataflow; then each operand must find
//! its value's names in the register that it was given.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use xllc_ir::{Block, Diagnostic, Module, Result};

use super::transfer::is_transfer;
use crate::analysis::Order;
use crate::machine::{
    Constraint, Inst, MachineFunction, Marks, Opcode, Operand, Reg, Slot, Traits, Unit, Virtual,
};

type Name = (Virtual, Unit);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Location {
    Unit(Unit),
    Slot(Slot, u32),
}

#[derive(Clone, Default, PartialEq)]
struct State {
    contents: FxHashMap<Location, SmallVec<[Name; 2]>>,
    /// Names that are undefined on every path so far, and so are anywhere.
    anywhere: FxHashSet<Name>,
}

impl State {
    fn holds(&self, location: Location, name: Name) -> bool {
        self.anywhere.contains(&name)
            || self.contents.get(&location).is_some_and(|names| names.contains(&name))
    }

    fn meet(&self, other: &State) -> State {
        let mut result = State { anywhere: &self.anywhere & &other.anywhere, ..State::default() };
        for (one, other) in [(self, other), (other, self)] {
            for (&location, names) in &one.contents {
                for &name in names.iter().filter(|&&name| other.holds(location, name)) {
                    let kept = result.contents.entry(location).or_default();
                    if let Err(at) = kept.binary_search(&name) {
                        kept.insert(at, name);
                    }
                }
            }
        }
        result
    }

    fn copy(&mut self, pairs: impl Iterator<Item = (Location, Location)>) {
        let read: SmallVec<[_; 4]> =
            pairs.map(|(to, from)| (to, self.contents.get(&from).cloned())).collect();
        for (to, names) in read {
            match names {
                Some(names) => self.contents.insert(to, names),
                None => self.contents.remove(&to),
            };
        }
    }
}

struct Checker<'a> {
    original: &'a MachineFunction,
    allocated: &'a MachineFunction,
    /// For each unit that a copy defines, the name that it stands for; `None` if it is undefined.
    aliases: FxHashMap<Name, Option<Name>>,
    /// The first value that each repeatable instruction defines.
    recipes: FxHashMap<(Opcode, u32, u8, &'a [Operand]), Virtual>,
}

/// `original` is the SSA form with the same blocks as `allocated`.
pub fn check(module: &Module, original: &MachineFunction, allocated: &MachineFunction) -> Result<()> {
    let order = Order::new(original);
    let mut checker =
        Checker { original, allocated, aliases: FxHashMap::default(), recipes: FxHashMap::default() };
    order
        .blocks()
        .iter()
        .flat_map(|&block| &original[block].insts)
        .for_each(|inst| checker.note_aliases(inst));

    let mut entries: Vec<Option<State>> = vec![None; original.blocks.len()];
    entries[0] = Some(State::default());
    let mut stale = vec![true; entries.len()];
    while let Some(start) = order.blocks().iter().position(|block| stale[block.index()]) {
        for &block in &order.blocks()[start..] {
            if !std::mem::take(&mut stale[block.index()]) {
                continue;
            }
            let mut state = entries[block.index()].clone().unwrap_or_default();
            // States only shrink, so a fault that shows now would show at the fixed point too.
            checker.run(block, &mut state).map_err(|inst| {
                let text = allocated.dump_inst(module, inst);
                Diagnostic::new(format!("internal error: after allocation, `{text}` in {block} reads the wrong value or breaks a constraint"))
            })?;
            for edge in original[block].successors() {
                let arriving = checker.take_phis(block, edge.block, &state);
                let entry = &mut entries[edge.block.index()];
                let met = entry.as_ref().unwrap_or(&arriving).meet(&arriving);
                stale[edge.block.index()] |= entry.as_ref() != Some(&met);
                *entry = Some(met);
            }
        }
    }
    Ok(())
}

fn recipe_key(inst: &Inst) -> (Opcode, u32, u8, &[Operand]) {
    (inst.opcode, inst.modifiers, inst.reg(0).width(), &inst.operands[1..])
}

impl<'a> Checker<'a> {
    fn names(&self, reg: Reg) -> impl Iterator<Item = Option<Name>> {
        let name = move |unit| reg.as_virtual().map(|value| (value, unit));
        reg.units()
            .map(name)
            .map(|name| name.and_then(|name| self.aliases.get(&name).copied().unwrap_or(Some(name))))
    }

    fn note_aliases(&mut self, inst: &'a Inst) {
        let repeatable =
            self.original.isa.has(inst, Traits::REMATERIALIZE) && inst.virtual_uses().next().is_none();
        let sources: Vec<Option<Name>> = match inst.virtual_defs().next() {
            Some(_) if inst.is(Opcode::UNDEF) => vec![None; inst.reg(0).width().into()],
            Some(value) if repeatable => {
                let first = *self.recipes.entry(recipe_key(inst)).or_insert(value);
                inst.reg(0).units().map(|unit| Some((first, unit))).collect()
            }
            _ if is_transfer(self.original, inst) => {
                let parts = inst.operands.iter().filter(|operand| operand.as_def().is_none());
                parts
                    .flat_map(|operand| operand.as_use().map_or(vec![None], |reg| self.names(reg).collect()))
                    .collect()
            }
            _ => return,
        };
        let defined =
            inst.defs().flat_map(|reg| reg.units().filter_map(move |unit| Some((reg.as_virtual()?, unit))));
        self.aliases.extend(defined.zip(sources));
    }

    fn take_phis(&self, from: Block, to: Block, state: &State) -> State {
        let (data, mut after) = (&self.original[to], state.clone());
        let phis = &data.insts[..data.phi_count()];
        let mut heirs: FxHashMap<Name, SmallVec<[Name; 2]>> = FxHashMap::default();
        let results: FxHashSet<Virtual> = phis.iter().flat_map(Inst::virtual_defs).collect();
        after.anywhere.retain(|name| !results.contains(&name.0));
        let operand = if phis.is_empty() { 0 } else { data.phi_operand_index(from) };
        for phi in phis {
            let sources = phi.operands[operand].as_use().into_iter().flat_map(|reg| self.names(reg));
            for (name, source) in self.names(phi.reg(0)).flatten().zip(sources.chain(std::iter::repeat(None)))
            {
                match source.filter(|source| !state.anywhere.contains(source)) {
                    Some(source) => heirs.entry(source).or_default().push(name),
                    None => drop(after.anywhere.insert(name)),
                }
            }
        }
        for names in after.contents.values_mut().filter(|_| !phis.is_empty()) {
            let gained: SmallVec<[Name; 2]> =
                names.iter().filter_map(|name| heirs.get(name)).flatten().copied().collect();
            names.retain(|name| !results.contains(&name.0));
            names.extend(gained);
        }
        after
    }

    /// Fails with the instruction that is wrong.
    fn run(&self, block: Block, state: &mut State) -> std::result::Result<(), &'a Inst> {
        let kept = |inst: &&Inst| !inst.is(Opcode::PHI) && !is_transfer(self.original, inst);
        let mut originals = self.original[block].insts.iter().filter(kept);
        for inst in &self.allocated[block].insts {
            let right = match inst.marks.contains(Marks::ALLOCATOR) {
                true => self.run_inserted(inst, state),
                false => originals.next().is_some_and(|original| self.run_original(original, inst, state)),
            };
            if !right {
                return Err(inst);
            }
        }
        originals.next().map_or(Ok(()), Err)
    }

    fn run_inserted(&self, inst: &Inst, state: &mut State) -> bool {
        let register = inst.operands.iter().find_map(|operand| operand.reg()).expect("a register");
        let bytes = self
            .allocated
            .bank_of(register)
            .map_or(1, |bank| self.allocated.isa.banks[bank as usize].unit_bytes);
        let locations = |index: usize| {
            (0..Unit::from(register.width())).map(move |part| match inst.operands[index] {
                Operand::Slot(slot, offset) => Location::Slot(slot, offset as u32 / bytes + u32::from(part)),
                _ => Location::Unit(inst.reg(index).start() + part),
            })
        };
        match inst.opcode {
            Opcode::COPY | Opcode::SPILL | Opcode::RELOAD => state.copy(locations(0).zip(locations(1))),
            Opcode::SWAP => state.copy(locations(0).zip(locations(1)).chain(locations(1).zip(locations(0)))),
            Opcode::UNDEF => locations(0).for_each(|location| drop(state.contents.remove(&location))),
            _ => {
                let Some(&value) = self.recipes.get(&recipe_key(inst)) else { return false };
                state.contents.extend(locations(0).zip((0..).map(|unit| smallvec::smallvec![(value, unit)])));
            }
        }
        true
    }

    fn run_original(&self, original: &Inst, inst: &Inst, state: &mut State) -> bool {
        let mut original = original.clone();
        if inst.marks.contains(Marks::COMMUTED) && (self.original.isa.commute)(&mut original) {
            original.operands.swap(1, 2);
        }
        let pairs = || {
            original
                .operands
                .iter()
                .zip(&inst.operands)
                .filter_map(|(before, after)| Some((*before, after.reg()?)))
        };
        let mut right = (original.opcode, original.modifiers) == (inst.opcode, inst.modifiers);
        for (before, given) in pairs() {
            let (Operand::Def(reg, constraint) | Operand::Use(reg, constraint)) = before else {
                return false;
            };
            let Some(value) = reg.as_virtual() else { continue };
            right &= given.is_physical() && given.width() == reg.width();
            right &= match constraint {
                Constraint::Fixed(unit) => given.start() == unit,
                Constraint::Tied(index) => given == inst.reg(index as usize),
                Constraint::Early => inst.uses().all(|read| !read.overlaps(given)),
                Constraint::Any => true,
            };
            if before.as_use().is_some() {
                right &= self
                    .names(reg)
                    .zip(given.units())
                    .all(|(name, unit)| name.is_none_or(|name| state.holds(Location::Unit(unit), name)));
            } else if constraint == Constraint::Any {
                let class = self.original.isa.class(self.original.registers[value].class);
                right &= class.starts.contains(given.start())
                    && self.original.allocatable.contains_all(given.units());
            }
        }
        self.allocated
            .isa
            .physical_defs(inst)
            .iter()
            .for_each(|unit| drop(state.contents.remove(&Location::Unit(unit))));
        for (before, given) in pairs() {
            for (name, unit) in before.as_def().into_iter().flat_map(|reg| self.names(reg)).zip(given.units())
            {
                state.contents.insert(Location::Unit(unit), name.into_iter().collect());
            }
        }
        right
    }
}
