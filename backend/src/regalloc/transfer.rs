//! Dissolves copies, `collect`s and `split`s into the moves that their parts need.

use smallvec::SmallVec;
use xllc_ir::Result;

use super::instruction::{Named, NamedList};
use super::survey::DEAD;
use super::walk::{NOWHERE, Transfer, Walk};
use crate::machine::{Constraint, Inst, MachineFunction, Opcode, Operand, Reg, Unit, UnitSet, Virtual};

impl<const WORDS: usize> Walk<'_, WORDS> {
    pub fn allocate_transfer(&mut self, inst: &Inst, uses: &[Named], defs: &[Named]) -> Result<()> {
        // What is made again is made whole, so it needs a register of its own for a part to be taken.
        let is_cut =
            |each: &&Named| inst.is(Opcode::SPLIT) || each.reg.width() < self.facts(each.value).width;
        let cut: NamedList = uses
            .iter()
            .filter(|each| self.facts(each.value).is_rematerializable())
            .filter(is_cut)
            .copied()
            .collect();
        if !cut.is_empty() {
            self.load_uses(&cut, UnitSet::EMPTY)?;
            self.flush();
        }
        // Each part as (def, its offset there, where it comes from).
        let mut parts = SmallVec::<[(Virtual, Unit, Reg); 8]>::new();
        let mut offset = 0;
        if inst.is(Opcode::SPLIT) {
            for def in defs {
                parts.push((def.value, 0, uses[0].reg.slice(offset, def.reg.width())));
                offset += Unit::from(def.reg.width());
            }
        } else {
            for operand in &inst.operands[1..] {
                parts.extend(operand.as_use().map(|reg| (defs[0].value, offset, reg)));
                offset += operand.reg().map_or(1, |reg| reg.width().into());
            }
        }
        for each in uses {
            if self.state(each.value).next_use == DEAD {
                self.release(each.value);
            }
        }
        let mut taken = UnitSet::EMPTY;
        let mut homeless = SmallVec::<[Virtual; 8]>::new();
        for def in defs {
            if self.state(def.value).next_use == DEAD {
                continue;
            }
            match self.spot_in_place(def.value, &parts) {
                Some(unit) => {
                    self.define(def.value, unit);
                    taken.insert(self.register_at(def.value, unit).units());
                }
                None => homeless.push(def.value),
            }
        }
        for value in homeless {
            let unit = self.find_room(value, taken, taken, UnitSet::EMPTY)?;
            self.define(value, unit);
            taken.insert(self.register_at(value, unit).units());
        }
        for (value, offset, from) in parts {
            let to = self.register_of(value).map(|reg| reg.start() + offset);
            self.transfers.extend(to.map(|to| Transfer { from, to }));
        }
        self.flush();
        defs.iter().for_each(|def| self.finish_def(def.value, self.edited_index()));
        self.dissolve();
        Ok(())
    }

    /// The free spot at which the most of a value's parts already lie.
    fn spot_in_place(&self, value: Virtual, parts: &[(Virtual, Unit, Reg)]) -> Option<Unit> {
        let spots = self.spots(value, self.free_units(value, UnitSet::EMPTY));
        let implied = |&(def, offset, from): &(Virtual, Unit, Reg)| {
            let origin = self.origin(from.as_virtual()?);
            (def == value && origin != NOWHERE).then(|| (origin + from.start()).checked_sub(offset))?
        };
        let unit = parts.iter().filter_map(implied).filter(|&unit| spots.contains(unit));
        let unit =
            unit.max_by_key(|&unit| parts.iter().filter(|part| implied(part) == Some(unit)).count())?;
        (!self.is_misplaced(value, unit, spots)).then_some(unit)
    }
}

/// Whether the allocator dissolves the instruction into moves.
pub fn is_transfer(function: &MachineFunction, inst: &Inst) -> bool {
    match inst.opcode {
        Opcode::COLLECT | Opcode::SPLIT => true,
        Opcode::COPY => {
            let is_plain = |operand: &Operand| matches!(operand, Operand::Def(reg, Constraint::Any) | Operand::Use(reg, Constraint::Any) if !reg.is_physical());
            inst.operands.iter().all(is_plain)
                && function.bank_of(inst.reg(0)) == function.bank_of(inst.reg(1))
        }
        _ => false,
    }
}
