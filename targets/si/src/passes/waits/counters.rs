//! The memory operations that are outstanding, and the weakest wait that an instruction needs.

use xllc_backend::machine::{Inst, Reg, Unit};

use super::clocks::{ANY, Clocks};
use crate::instructions::{Awaited, Format, I, Row, RowFlags, Wait, modifier};
use crate::processors::{LATE_STORE_DATA, UNORDERED_LOAD_RESULTS};
use crate::registers::V0;
use crate::subtarget::Subtarget;

/// Units that no register has. They stand for an operation that finishes out of order, for a write to LDS, and for a
/// load into LDS.
const UNORDERED: Unit = 114;
const LDS_WRITE: Unit = 118;
const LOAD_TO_LDS: Unit = 119;
/// The asynchronous loads since the last mark, and those before each of the latest marks. The last holds all older ones.
const ASYNC_GROUPS: std::ops::Range<Unit> = 120..124;

pub struct Counters<'a> {
    chip: &'a Subtarget,
    pub clocks: Clocks<{ Wait::COUNTERS }>,
    nothing: Wait,
    /// The counters of stores and of scalar loads.
    stores: usize,
    scalar_loads: usize,
}

impl<'a> Counters<'a> {
    pub fn new(chip: &'a Subtarget, unit_count: usize) -> Self {
        let nothing = Wait::nothing(chip);
        let own_or = |own: usize, shared: usize| if nothing.0[own] > 0 { own } else { shared };
        let (stores, scalar_loads) = (own_or(Wait::STORE, Wait::VM), own_or(Wait::SCALAR, Wait::LGKM));
        Self {
            chip,
            clocks: Clocks::new(unit_count, [u32::MAX; Wait::COUNTERS]),
            nothing,
            stores,
            scalar_loads,
        }
    }

    fn issue(&mut self, counter: usize, units: impl IntoIterator<Item = Unit>, is_unordered: bool) {
        self.clocks.now[counter] += 1;
        self.clocks.note(counter, units.into_iter().chain([ANY]).chain(is_unordered.then_some(UNORDERED)));
    }

    /// After other code has run, whose stores may still be on their way.
    pub fn assume_stores(&mut self) {
        if self.stores == Wait::STORE {
            self.issue(Wait::STORE, [], true);
        }
    }

    #[inline]
    fn await_unit(&self, wait: &mut Wait, counter: usize, unit: Unit) {
        let Some(age) = self.clocks.age(counter, unit) else { return };
        let most = u32::from(self.nothing.0[counter]);
        // A store has read its data by the time that its counter is full.
        if counter != Wait::EXP || age < most {
            let count = if self.clocks.age(counter, UNORDERED).is_some() { 0 } else { age.min(most - 1) };
            wait.0[counter] = wait.0[counter].min(count as u8);
        }
    }

    pub fn cover(&mut self, wait: Wait) {
        for (counter, count) in wait.0.into_iter().enumerate() {
            if count == 0 || count < self.nothing.0[counter] && self.clocks.age(counter, UNORDERED).is_none()
            {
                self.clocks.cover(counter, count.into());
            }
        }
        if wait.0[Wait::VM] == 0 {
            self.clocks.cover(Wait::EXP, 0);
        }
    }

    fn await_kinds(&self, wait: &mut Wait, kinds: Awaited) {
        let meanings = [
            (Awaited::LOADS, Wait::VM, ANY),
            (Awaited::STORES, self.stores, ANY),
            (Awaited::LDS, Wait::LGKM, ANY),
            (Awaited::SCALAR_LOADS, self.scalar_loads, ANY),
            (Awaited::STORE_DATA, Wait::EXP, ANY),
            (Awaited::LDS_WRITES, Wait::LGKM, LDS_WRITE),
            (Awaited::LOADS_TO_LDS, Wait::VM, LOAD_TO_LDS),
        ];
        for (_, counter, unit) in meanings.into_iter().filter(|each| kinds.contains(each.0)) {
            self.await_unit(wait, counter, unit);
        }
    }

    pub fn needed(&self, inst: &Inst, row: Option<&Row>) -> Wait {
        let mut wait = self.nothing;
        if (0..Wait::COUNTERS).all(|counter| self.clocks.age(counter, ANY).is_none()) {
            return wait;
        }
        let argument = || inst.operands[0].imm().unwrap_or(0);
        let is_flat =
            row.is_some_and(|row| row.format == Format::Memory) && inst.modifiers & modifier::FLAT != 0;
        match row.map(|row| (row.id, row.format)) {
            Some((I::soft_wait, _)) => {
                self.await_kinds(&mut wait, Awaited::from_bits_retain(argument() as u8))
            }
            Some((I::s_setpc_b64, _)) => self.await_kinds(&mut wait, Awaited::all() - Awaited::STORES),
            Some((I::async_wait, _)) => {
                let skipped = (argument() as usize + 1).min(ASYNC_GROUPS.len() - 1);
                ASYNC_GROUPS.skip(skipped).for_each(|group| self.await_unit(&mut wait, Wait::VM, group));
            }
            Some((_, format)) if format == Format::Ds || is_flat => {
                self.await_kinds(&mut wait, Awaited::LOADS_TO_LDS)
            }
            _ => {}
        }
        // Vector loads finish in order, after earlier stores have read their data.
        let is_in_order = row.is_some_and(|row| row.format == Format::Memory)
            && !is_flat
            && !self.chip.has(UNORDERED_LOAD_RESULTS);
        // A callee starts by waiting for everything.
        let named = if inst.is(I::s_swappc_b64) { &inst.operands[..2] } else { &inst.operands[..] };
        for operand in named {
            let is_written = operand.as_def().is_some();
            for unit in operand.reg().into_iter().flat_map(Reg::units) {
                if unit < V0 {
                    self.await_unit(&mut wait, self.scalar_loads, unit);
                    continue;
                }
                self.await_unit(&mut wait, Wait::LGKM, unit);
                if !(is_written && is_in_order && self.clocks.age(Wait::VM, UNORDERED).is_none()) {
                    self.await_unit(&mut wait, Wait::VM, unit);
                }
                if is_written && !is_in_order {
                    self.await_unit(&mut wait, Wait::EXP, unit);
                }
            }
        }
        if wait.0[Wait::VM] == 0 {
            wait.0[Wait::EXP] = self.nothing.0[Wait::EXP];
        }
        wait
    }

    pub fn record(&mut self, inst: &Inst, row: &Row) {
        let results = || inst.defs().flat_map(Reg::units);
        let lds_write = row.has(RowFlags::STORE).then_some(LDS_WRITE);
        match row.format {
            Format::Smem => self.issue(self.scalar_loads, results(), true),
            Format::Ds => self.issue(Wait::LGKM, results().chain(lds_write), false),
            Format::Memory if inst.modifiers & modifier::TO_LDS != 0 => {
                let is_async = inst.modifiers & modifier::ASYNC != 0;
                self.issue(Wait::VM, [if is_async { ASYNC_GROUPS.start } else { LOAD_TO_LDS }], false);
            }
            Format::Memory => {
                let is_flat = inst.modifiers & modifier::FLAT != 0;
                self.issue(
                    if inst.operands[0].as_def().is_some() { Wait::VM } else { self.stores },
                    results(),
                    is_flat,
                );
                if is_flat {
                    self.issue(Wait::LGKM, results().chain(lds_write), true);
                }
                if let Some(data) =
                    inst.uses().next().filter(|_| row.has(RowFlags::STORE) && self.chip.has(LATE_STORE_DATA))
                {
                    self.issue(Wait::EXP, data.units(), false);
                }
            }
            Format::Cache if row.has(RowFlags::STORE) => self.issue(self.stores, [], true),
            _ if !row.has(RowFlags::EFFECT | RowFlags::CALL) => {}
            _ => match row.id {
                I::s_swappc_b64 => {
                    self.cover(Wait::at_call(self.chip));
                    self.assume_stores();
                }
                I::s_sendmsg | I::s_sendmsg_rtn_b64 => self.issue(self.scalar_loads, results(), true),
                I::async_mark => self.mark_async_loads(),
                id => Wait::of(self.chip, id, inst).into_iter().for_each(|wait| self.cover(wait)),
            },
        }
    }

    fn mark_async_loads(&mut self) {
        for group in ASYNC_GROUPS.rev().skip(1) {
            let Some(age) = self.clocks.age(Wait::VM, group) else { continue };
            self.clocks.note_aged(Wait::VM, [group + 1], age);
            self.clocks.forget(Wait::VM, group);
        }
    }
}
