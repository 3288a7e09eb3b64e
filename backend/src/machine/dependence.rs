//! Which instructions of a stretch must keep their order, before or after allocation.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::Module;

use super::{Inst, MachineFunction, Memory, Object, Operand, Reg, Traits, Virtual};

/// An access is compared with this many earlier ones; beyond that, one of them is made to order the rest.
const MEMORY_WINDOW: usize = 32;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// The later one reads what the earlier one writes.
    Data,
    /// The later one overwrites what the earlier one reads.
    Anti,
    /// Both write the same unit.
    Output,
    /// They may touch the same memory, and one writes it; or one is ordered.
    Memory,
}

#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    /// The earlier instruction.
    pub on: u32,
    pub hazard: Hazard,
}

/// Built anew for each stretch; it keeps its buffers. Terminators and barriers get only the dependences of
/// their operands and traits.
#[derive(Default)]
pub struct DependenceGraph {
    dependences: Vec<Dependence>,
    starts: Vec<u32>,
    /// Instructions are numbered on from one stretch to the next, so that the tables need no clearing.
    base: u32,
    virtual_writers: Vec<u32>,
    unit_writers: Vec<u32>,
    unit_readers: Vec<SmallVec<[u32; 4]>>,
    accesses: Vec<u32>,
    /// Those of them that store.
    stores: Vec<u32>,
    /// For a scheduler of whole blocks: any number of loads may then pass each other, and this says which address spaces
    /// overlap.
    pub spaces_overlap: Option<fn(u32, u32) -> bool>,
    /// Before allocation: for a value that should take over another's register, such as a loop counter's next
    /// value, that other one. Its readers then stay in front, as they would for a physical register.
    pub overwrites: Vec<Option<Virtual>>,
}

impl DependenceGraph {
    /// What instruction `index` waits for. A pair may have several dependences.
    #[inline]
    pub fn of(&self, index: usize) -> &[Dependence] {
        &self.dependences[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub fn build(&mut self, module: &Module, function: &MachineFunction, insts: &[Inst]) {
        self.base += self.starts.len() as u32 + 1;
        self.dependences.clear();
        self.starts.clear();
        self.accesses.clear();
        self.stores.clear();
        self.virtual_writers.resize(function.registers.len(), 0);
        self.unit_writers.resize(function.isa.unit_count(), 0);
        self.unit_readers.resize(self.unit_writers.len(), SmallVec::new());
        let mut fence = NONE;
        for (index, inst) in (0..).zip(insts) {
            self.starts.push(self.dependences.len() as u32);
            let info = function.isa.info(inst.opcode);
            let implicit = |units: &'static [u16]| units.iter().map(|&unit| Reg::physical(unit, 1));
            inst.uses().chain(implicit(&info.implicit_uses)).for_each(|reg| self.read(reg, index));
            for operand in &inst.operands {
                match operand {
                    Operand::Def(reg, _) => {
                        self.write(*reg, index);
                        self.follow_readers(*reg, &insts[..index as usize]);
                    }
                    Operand::Clobbers(units) => {
                        units.for_each(|unit| self.write(Reg::physical(unit, 1), index))
                    }
                    _ => {}
                }
            }
            implicit(&info.implicit_defs).for_each(|reg| self.write(reg, index));
            if info.traits.intersects(Traits::LOAD | Traits::STORE | Traits::SIDE_EFFECTS | Traits::CALL) {
                self.access(module, function, insts, index, &mut fence);
            }
        }
        self.starts.push(self.dependences.len() as u32);
    }

    #[inline]
    fn depend(&mut self, numbered: u32, hazard: Hazard, index: u32) {
        let Some(on) = numbered.checked_sub(self.base).filter(|&on| on != index) else { return };
        let own = &self.dependences[self.starts[index as usize] as usize..];
        if own.last().is_none_or(|last| (last.on, last.hazard) != (on, hazard)) {
            self.dependences.push(Dependence { on, hazard });
        }
    }

    #[inline]
    fn read(&mut self, reg: Reg, index: u32) {
        if let Some(value) = reg.as_virtual() {
            return self.depend(self.virtual_writers[value.index()], Hazard::Data, index);
        }
        for unit in reg.units().map(usize::from) {
            self.depend(self.unit_writers[unit], Hazard::Data, index);
            let readers = &mut self.unit_readers[unit];
            if readers.last().is_some_and(|&last| last < self.base) {
                readers.clear();
            }
            readers.push(self.base + index);
        }
    }

    #[inline]
    fn write(&mut self, reg: Reg, index: u32) {
        if let Some(value) = reg.as_virtual() {
            self.virtual_writers[value.index()] = self.base + index;
            return;
        }
        for unit in reg.units().map(usize::from) {
            self.depend(self.unit_writers[unit], Hazard::Output, index);
            while let Some(reader) = self.unit_readers[unit].pop() {
                self.depend(reader, Hazard::Anti, index);
            }
            self.unit_writers[unit] = self.base + index;
        }
    }

    #[inline]
    fn follow_readers(&mut self, reg: Reg, earlier: &[Inst]) {
        const WINDOW: usize = 64;
        let Some(&Some(old)) = reg.as_virtual().and_then(|value| self.overwrites.get(value.index())) else {
            return;
        };
        let readers = earlier
            .iter()
            .enumerate()
            .rev()
            .take(WINDOW)
            .filter(|(_, inst)| inst.virtual_uses().any(|value| value == old));
        self.dependences.extend(readers.map(|(on, _)| Dependence { on: on as u32, hazard: Hazard::Anti }));
    }

    fn access(
        &mut self,
        module: &Module,
        function: &MachineFunction,
        insts: &[Inst],
        index: u32,
        fence: &mut u32,
    ) {
        let inst = &insts[index as usize];
        let memory = function.memory_of(inst).filter(|_| !function.is_ordered(inst));
        if memory.is_some_and(|memory| memory.object == Object::Constant) {
            return;
        }
        if *fence != NONE {
            self.dependences.push(Dependence { on: *fence, hazard: Hazard::Memory });
        }
        let stores = function.isa.has(inst, Traits::STORE);
        let rivals = if stores || self.spaces_overlap.is_none() { &self.accesses } else { &self.stores };
        let Some(memory) = memory.filter(|_| rivals.len() < MEMORY_WINDOW) else {
            self.stores.clear();
            self.dependences
                .extend(self.accesses.drain(..).map(|on| Dependence { on, hazard: Hazard::Memory }));
            *fence = index;
            return;
        };
        let may_overlap = |other: &Memory| {
            self.spaces_overlap.is_none_or(|overlap| overlap(memory.address_space, other.address_space))
                && memory.may_alias(other, module)
        };
        for &on in if stores { &self.accesses } else { &self.stores } {
            if function.memory_of(&insts[on as usize]).is_none_or(may_overlap) {
                self.dependences.push(Dependence { on, hazard: Hazard::Memory });
            }
        }
        self.stores.extend(stores.then_some(index));
        self.accesses.push(index);
    }
}
