//! Side tables for passes over machine SSA.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use xllc_ir::Block;

use super::{Inst, MachineFunction, Opcode, Operand, Reg, Tour, Virtual};

/// The place of an instruction. It holds until instructions are added to its block or taken out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub block: Block,
    pub index: u32,
}

impl std::ops::Index<Site> for MachineFunction {
    type Output = Inst;

    #[inline]
    fn index(&self, site: Site) -> &Inst {
        &self[site.block].insts[site.index as usize]
    }
}

impl std::ops::IndexMut<Site> for MachineFunction {
    #[inline]
    fn index_mut(&mut self, site: Site) -> &mut Inst {
        &mut self[site.block].insts[site.index as usize]
    }
}

/// Where each virtual register is defined, and how many operands use it.
pub struct Definitions {
    sites: Vec<Site>,
    uses: Vec<u32>,
}

impl Definitions {
    const NOWHERE: u32 = u32::MAX;

    pub fn new(function: &MachineFunction) -> Self {
        let count = function.registers.len();
        let nowhere = Site { block: function.entry(), index: Self::NOWHERE };
        let mut this = Self { sites: vec![nowhere; count], uses: vec![0; count] };
        for block in function.blocks_in_layout() {
            for (index, inst) in function[block].insts.iter().enumerate() {
                for operand in &inst.operands {
                    let Some(register) = operand.reg().and_then(Reg::as_virtual) else { continue };
                    match operand {
                        Operand::Def(..) => {
                            this.sites[register.index()] = Site { block, index: index as u32 }
                        }
                        _ => this.uses[register.index()] += 1,
                    }
                }
            }
        }
        this
    }

    /// `None` for a physical register, and for one that is newer than the table.
    #[inline]
    pub fn site(&self, reg: Reg) -> Option<Site> {
        self.sites.get(reg.as_virtual()?.index()).copied().filter(|site| site.index != Self::NOWHERE)
    }

    #[inline]
    pub fn use_count(&self, register: Virtual) -> u32 {
        self.uses[register.index()]
    }

    pub fn has_one_use(&self, reg: Reg) -> bool {
        reg.as_virtual().is_some_and(|register| self.uses.get(register.index()) == Some(&1))
    }
}

/// Virtual registers that are to be replaced by others, or by slices of others.
#[derive(Default)]
pub struct Renames {
    to: Vec<Option<Reg>>,
}

impl Renames {
    pub fn insert(&mut self, old: Virtual, new: Reg) {
        if self.to.len() <= old.index() {
            self.to.resize(old.index() + 64, None);
        }
        self.to[old.index()] = Some(new);
    }

    #[inline]
    pub fn resolve(&self, mut reg: Reg) -> Reg {
        while let Some(&Some(new)) = reg.as_virtual().and_then(|register| self.to.get(register.index())) {
            reg = new.slice(reg.start(), reg.width());
        }
        reg
    }

    #[inline]
    pub fn apply_to(&self, inst: &mut Inst) {
        if self.to.is_empty() {
            return;
        }
        for operand in &mut inst.operands {
            if let Operand::Use(reg, _) = operand
                && let Some(Some(_)) = reg.as_virtual().and_then(|register| self.to.get(register.index()))
            {
                *reg = self.resolve(*reg);
            }
        }
    }

    /// Rewrites every use. Phis take only whole registers, so a slice gets a copy at the end of its predecessor.
    pub fn apply(&self, function: &mut MachineFunction) {
        if self.to.is_empty() {
            return;
        }
        self.apply_to_variables(function);
        let mut tour = Tour::of_layout(function);
        while let Some(block) = tour.next(function) {
            function[block].insts.iter_mut().for_each(|inst| self.apply_to(inst));
            for index in 0..function[block].phi_count() {
                copy_sliced_operands(function, Site { block, index: index as u32 });
            }
        }
    }

    /// The same, after a walk that came to each definition before its uses, and has rewritten all but the phis.
    pub fn apply_to_phis(&self, function: &mut MachineFunction, phis: &[Site]) {
        self.apply_to_variables(function);
        for &phi in phis.iter().filter(|_| !self.to.is_empty()) {
            self.apply_to(&mut function[phi]);
            copy_sliced_operands(function, phi);
        }
    }

    fn apply_to_variables(&self, function: &mut MachineFunction) {
        function.debug_values().into_iter().for_each(|values| values.rename(|reg| Some(self.resolve(reg))));
    }
}

/// Numbers the registers that are still in use in the order of the code, which makes tables by register smaller, and
/// lets a walk go through them in order.
pub fn renumber_registers(function: &mut MachineFunction) {
    let old = std::mem::take(&mut function.registers);
    let mut numbers = vec![PackedOption::<Virtual>::default(); old.len()];
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        for operand in function.blocks[block].insts.iter_mut().flat_map(|inst| &mut inst.operands) {
            if let Operand::Def(reg, _) | Operand::Use(reg, _) = operand
                && let Some(register) = reg.as_virtual()
            {
                let number = &mut numbers[register.index()];
                let new = number.expand().unwrap_or_else(|| function.registers.push(old[register]));
                (*number, *reg) = (new.into(), reg.within(new));
            }
        }
    }
    if let Some(values) = function.debug_values() {
        values.rename(|reg| Some(reg.within(numbers[reg.as_virtual()?.index()].expand()?)));
    }
}

fn copy_sliced_operands(function: &mut MachineFunction, phi: Site) {
    debug_assert!(function[phi].is(Opcode::PHI));
    for index in 1..function[phi].operands.len() {
        let Some(reg) = function[phi].operands[index].as_use() else { continue };
        if reg.as_virtual().is_some_and(|register| function.whole(register) == reg) {
            continue;
        }
        let whole = function.new_reg(function.class_of(function[phi].reg(0)));
        let from = function[phi.block].predecessors()[index - 1];
        let end = function[from].body_end(function.isa);
        function[from].insts.insert(end, Inst::copy(whole, reg));
        function[phi].operands[index] = Operand::read(whole);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::{Class, VirtualInfo};

    #[test]
    fn renumbering_follows_the_code_and_keeps_classes_and_slices() {
        let mut function = MachineFunction::default();
        (0..6).for_each(|class| _ = function.registers.push(VirtualInfo { class: Class(class), hint: None }));
        let (block, pair) = (function.add_block(1.0), |number| Reg::whole(Virtual::new(number), 2));
        let fixed = Reg::physical(4, 2);
        function[block].insts = vec![Inst::copy(pair(5), fixed), Inst::copy(pair(2), pair(5).high())];
        renumber_registers(&mut function);
        assert_eq!(function[block].insts, [Inst::copy(pair(0), fixed), Inst::copy(pair(1), pair(0).high())]);
        assert_eq!(function.registers.values().map(|info| info.class.0).collect::<Vec<_>>(), [5, 2]);
    }
}
