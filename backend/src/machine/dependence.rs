//! Which instructions of a stretch must keep their order, before or after allocation.

use cranelift_entity::EntityRef;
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

#[derive(Clone, Copy, Default)]
struct UnitHistory {
    writer: u32,
    last_read: u32,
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
    units: Vec<UnitHistory>,
    /// Each read of a unit: its instruction, and the number of the read before it. They too are numbered on.
    reads: Vec<(u32, u32)>,
    reads_base: u32,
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
        if self.units.is_empty() {
            self.units.resize(function.isa.unit_count(), UnitHistory::default());
        }
        self.reads_base += self.reads.len() as u32 + 1;
        self.reads.clear();
        self.reads.reserve(2 * insts.len());
        self.starts.reserve(insts.len() + 1);
        self.dependences.reserve(3 * insts.len());
        let mut fence = NONE;
        for (index, inst) in (0..).zip(insts) {
            self.starts.push(self.dependences.len() as u32);
            let info = function.isa.info(inst.opcode);
            for operand in &inst.operands {
                if let Operand::Use(reg, _) = *operand {
                    self.read(reg, index);
                }
            }
            info.implicit_uses.iter().for_each(|&unit| self.read_unit(unit.into(), index));
            for operand in &inst.operands {
                match operand {
                    Operand::Def(reg, _) => {
                        self.write(*reg, index);
                        self.follow_readers(*reg, &insts[..index as usize]);
                    }
                    Operand::Clobbers(units) => units.for_each(|unit| self.write_unit(unit.into(), index)),
                    _ => {}
                }
            }
            info.implicit_defs.iter().for_each(|&unit| self.write_unit(unit.into(), index));
            if info.traits.intersects(Traits::LOAD | Traits::STORE | Traits::SIDE_EFFECTS | Traits::CALL) {
                self.access(module, function, insts, index, &mut fence);
            }
        }
        self.starts.push(self.dependences.len() as u32);
    }

    #[inline(always)]
    fn depend(&mut self, numbered: u32, hazard: Hazard, index: u32) {
        let on = numbered.wrapping_sub(self.base);
        if on >= index {
            return;
        }
        let is_repeated = self.dependences.len() > self.starts[index as usize] as usize
            && self.dependences.last().is_some_and(|last| (last.on, last.hazard) == (on, hazard));
        if !is_repeated {
            self.dependences.push(Dependence { on, hazard });
        }
    }

    #[inline(always)]
    fn read(&mut self, reg: Reg, index: u32) {
        match reg.as_virtual() {
            Some(value) => self.depend(self.virtual_writers[value.index()], Hazard::Data, index),
            None => reg.units().for_each(|unit| self.read_unit(unit.into(), index)),
        }
    }

    #[inline(always)]
    fn read_unit(&mut self, unit: usize, index: u32) {
        self.depend(self.units[unit].writer, Hazard::Data, index);
        let earlier =
            std::mem::replace(&mut self.units[unit].last_read, self.reads_base + self.reads.len() as u32);
        self.reads.push((self.base + index, earlier));
    }

    #[inline(always)]
    fn write(&mut self, reg: Reg, index: u32) {
        match reg.as_virtual() {
            Some(value) => self.virtual_writers[value.index()] = self.base + index,
            None => reg.units().for_each(|unit| self.write_unit(unit.into(), index)),
        }
    }

    #[inline]
    fn write_unit(&mut self, unit: usize, index: u32) {
        let now = UnitHistory { writer: self.base + index, last_read: 0 };
        let UnitHistory { writer, mut last_read } = std::mem::replace(&mut self.units[unit], now);
        self.depend(writer, Hazard::Output, index);
        while let Some(&(reader, earlier)) = self.reads.get(last_read.wrapping_sub(self.reads_base) as usize)
        {
            self.depend(reader, Hazard::Anti, index);
            last_read = earlier;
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
