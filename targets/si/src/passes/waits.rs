//! `si-insert-waits`: the hardware does not wait for a load's result by itself, nor for a few others. This adds
//! the weakest `s_waitcnt` before each instruction that needs one, and the fewest `s_nop`s.
//!
//! Each kind of event is numbered as it is issued, and each register remembers the last that concerns it. What is
//! still outstanding at the end of a block flows to its successors as a short list of ages, until nothing changes.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, Operand, Reg, Tour, Unit, refill};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::census::Census;
use crate::instructions::{Field, Format, I, Row, RowFlags, Wait, modifier, row_of};
use crate::plan::Plan;
use crate::processors::{DPP, LATE_STORE_DATA, SCALAR_ADDRESS_HAZARD, VECTOR_ADDRESS_HAZARD};
use crate::registers::{MODE, V0, VCC};
use crate::subtarget::Subtarget;

const UNIT_COUNT: usize = crate::registers::V0 as usize + 256;
/// After the three counters, events that time alone settles: a VALU wrote the register, a wide store read it.
const VALU_WRITE: usize = 3;
const WIDE_STORE: usize = 4;
const KINDS: usize = 5;
/// Units that no register has. They stand for any operation, one that finishes out of order, and any SGPR.
const ANY: Unit = 120;
const UNORDERED: Unit = 121;
const ANY_SGPR: Unit = 122;
/// No count or wait state reaches further back.
const HORIZON: u32 = 64;
const MOST_WAIT_STATES: u32 = 5;
/// Waiting this many instructions early costs less than a second `s_waitcnt`.
const MERGE_WINDOW: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pending {
    kind: u8,
    unit: Unit,
    /// How many events of its kind have followed it.
    age: u8,
}

/// What goes before one instruction.
struct Insertion {
    index: usize,
    wait: Wait,
    wait_states: u32,
}

struct Scoreboard<'a> {
    chip: &'a Subtarget,
    nothing: Wait,
    last: [[u32; UNIT_COUNT]; KINDS],
    issued: [u32; KINDS],
    covered: [u32; KINDS],
    issued_at_wait: [u32; 3],
    touched: Vec<(u8, Unit)>,
    /// VGPRs that a VALU writes matter only to DPP.
    has_dpp: bool,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let plan = context.shared.plan::<Plan>();
    let has_dpp = plan.chip.has(DPP) && context.analysis::<Census>().has_dpp;
    let (chip, function) = (&plan.chip, &mut context.machine);
    if !plan.functions[context.body.function].is_kernel {
        let entry = function.entry();
        function[entry].insts.insert(0, Inst::new(I::s_waitcnt, &[Wait::ALL.encode().into()]));
    }
    let mut board = Scoreboard {
        chip,
        nothing: Wait::nothing(chip),
        last: [[0; UNIT_COUNT]; KINDS],
        issued: [0; KINDS],
        covered: [0; KINDS],
        issued_at_wait: [0; 3],
        touched: Vec::new(),
        has_dpp,
    };
    let count = function.blocks.len();
    let mut entries: Vec<Vec<Pending>> = vec![Vec::new(); count];
    let mut insertions: Vec<Vec<Insertion>> = (0..count).map(|_| Vec::new()).collect();
    let (mut is_stale, mut exit) = (vec![true; count], Vec::new());
    let order = context.analyses.order(function);
    while order.blocks().iter().any(|block| is_stale[block.index()]) {
        let mut tour = Tour::new(order.blocks());
        while let Some(block) = tour.next(function) {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            board.enter(&entries[block.index()]);
            let list = &mut insertions[block.index()];
            list.clear();
            function[block].insts.iter().enumerate().for_each(|(index, inst)| board.step(index, inst, list));
            board.leave(&mut exit);
            for edge in function[block].successors() {
                is_stale[edge.block.index()] |= merge(&mut entries[edge.block.index()], &exit);
            }
        }
    }
    let mut insts = Vec::new();
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        if insertions[block.index()].is_empty() {
            continue;
        }
        let mut old = std::mem::take(&mut function[block].insts);
        let mut list = insertions[block.index()].iter().peekable();
        insts.reserve(old.len() + list.len());
        for (index, inst) in old.drain(..).enumerate() {
            if let Some(insertion) = list.next_if(|each| each.index == index) {
                insts.extend(
                    (insertion.wait != board.nothing)
                        .then(|| Inst::new(I::s_waitcnt, &[insertion.wait.encode().into()])),
                );
                insts.extend(
                    insertion
                        .wait_states
                        .checked_sub(1)
                        .map(|count| Inst::new(I::s_nop, &[i64::from(count).into()])),
                );
            }
            insts.extend((!is_soft_wait(&inst)).then_some(inst));
        }
        function[block].insts = refill(old, &mut insts);
    }
    Ok(())
}

fn is_soft_wait(inst: &Inst) -> bool {
    inst.is(I::s_waitcnt) && inst.modifiers & modifier::SOFT != 0
}

/// Keeps the younger of two events, and says whether `entry` changed.
fn merge(entry: &mut Vec<Pending>, arriving: &[Pending]) -> bool {
    let is_known = |each: &Pending| {
        let at = entry.partition_point(|known| (known.kind, known.unit) < (each.kind, each.unit));
        entry
            .get(at)
            .is_some_and(|known| (known.kind, known.unit) == (each.kind, each.unit) && known.age <= each.age)
    };
    if arriving.iter().all(is_known) {
        return false;
    }
    entry.extend(arriving);
    entry.sort_unstable();
    entry.dedup_by_key(|each| (each.kind, each.unit));
    true
}

impl Scoreboard<'_> {
    fn enter(&mut self, pending: &[Pending]) {
        self.covered = self.issued;
        self.issued = self.issued.map(|issued| issued + HORIZON);
        self.touched.clear();
        for each in pending {
            self.last[usize::from(each.kind)][usize::from(each.unit)] =
                self.issued[usize::from(each.kind)] - u32::from(each.age);
            self.touched.push((each.kind, each.unit));
        }
    }

    fn leave(&mut self, pending: &mut Vec<Pending>) {
        pending.clear();
        for &(kind, unit) in &self.touched {
            let age = self
                .age(kind.into(), unit)
                .filter(|&age| usize::from(kind) < VALU_WRITE || age < MOST_WAIT_STATES);
            pending.extend(age.map(|age| Pending { kind, unit, age: age.min(HORIZON - 2) as u8 }));
        }
    }

    /// `None` if nothing of that kind is outstanding for the unit.
    #[inline]
    fn age(&self, kind: usize, unit: Unit) -> Option<u32> {
        let last = self.last[kind][usize::from(unit)];
        (last > self.covered[kind]).then(|| self.issued[kind] - last)
    }

    #[inline]
    fn note(&mut self, kind: usize, units: impl IntoIterator<Item = Unit>) {
        for unit in units {
            if std::mem::replace(&mut self.last[kind][usize::from(unit)], self.issued[kind])
                <= self.covered[kind]
            {
                self.touched.push((kind as u8, unit));
            }
        }
    }

    fn issue(&mut self, counter: usize, units: impl Iterator<Item = Unit>, is_unordered: bool) {
        self.issued[counter] += 1;
        self.note(counter, units.chain([ANY]).chain(is_unordered.then_some(UNORDERED)));
    }

    #[inline]
    fn await_unit(&self, wait: &mut Wait, counter: usize, unit: Unit) {
        let Some(age) = self.age(counter, unit) else { return };
        let most = u32::from(self.nothing.0[counter]);
        // A store has read its data by the time that its counter is full.
        if counter != Wait::EXP || age < most {
            let count = if self.age(counter, UNORDERED).is_some() { 0 } else { age.min(most - 1) };
            wait.0[counter] = wait.0[counter].min(count as u8);
        }
    }

    fn cover(&mut self, wait: Wait) {
        for counter in 0..3 {
            let count = wait.0[counter];
            if count == 0 || count < self.nothing.0[counter] && self.age(counter, UNORDERED).is_none() {
                self.covered[counter] =
                    self.covered[counter].max(self.issued[counter].saturating_sub(count.into()));
            }
        }
        if wait.0[Wait::VM] == 0 {
            self.covered[Wait::EXP] = self.issued[Wait::EXP];
        }
    }

    fn pass_time(&mut self, states: u32) {
        self.issued[VALU_WRITE] += states;
        self.issued[WIDE_STORE] += states;
    }

    fn needed_wait(&self, inst: &Inst, row: Option<&Row>) -> Wait {
        let mut wait = self.nothing;
        if (0..3).all(|counter| self.age(counter, ANY).is_none()) {
            return wait;
        }
        if is_soft_wait(inst) || inst.is(I::s_setpc_b64) {
            let asked = inst.operands[0].imm().map_or(Wait::ALL, |bits| Wait::decode(self.chip, bits));
            (0..3)
                .filter(|&counter| asked.0[counter] == 0)
                .for_each(|counter| self.await_unit(&mut wait, counter, ANY));
        }
        // Vector loads finish in order, after earlier stores have read their data.
        let is_in_order =
            row.is_some_and(|row| row.format == Format::Memory) && inst.modifiers & modifier::FLAT == 0;
        // A callee starts by waiting for everything.
        let named = if inst.is(I::s_swappc_b64) { &inst.operands[..2] } else { &inst.operands[..] };
        for operand in named {
            let is_written = operand.as_def().is_some();
            for unit in operand.reg().into_iter().flat_map(Reg::units) {
                self.await_unit(&mut wait, Wait::LGKM, unit);
                if unit >= V0 && !(is_written && is_in_order && self.age(Wait::VM, UNORDERED).is_none()) {
                    self.await_unit(&mut wait, Wait::VM, unit);
                }
                if unit >= V0 && is_written && !is_in_order {
                    self.await_unit(&mut wait, Wait::EXP, unit);
                }
            }
        }
        if wait.0[Wait::VM] == 0 {
            wait.0[Wait::EXP] = self.nothing.0[Wait::EXP];
        }
        wait
    }

    fn needed_wait_states(&self, inst: &Inst, row: Option<&Row>) -> u32 {
        let after = |kind: usize, states: u32, units: &mut dyn Iterator<Item = Unit>| {
            units
                .filter_map(|unit| self.age(kind, unit))
                .map(|age| states.saturating_sub(age))
                .max()
                .unwrap_or(0)
        };
        let sgprs = |states: u32| {
            after(VALU_WRITE, states, &mut inst.uses().filter(|reg| reg.start() < V0).flat_map(Reg::units))
        };
        // What runs next cannot be seen.
        let Some(row) = row.filter(|row| !row.has(RowFlags::CALL) && row.id != I::s_setpc_b64) else {
            return after(
                VALU_WRITE,
                MOST_WAIT_STATES - u32::from(row.is_some()),
                &mut [ANY_SGPR].into_iter(),
            );
        };
        match row.format {
            Format::Smem if self.chip.has(SCALAR_ADDRESS_HAZARD) => sgprs(4),
            Format::Memory if self.chip.has(VECTOR_ADDRESS_HAZARD) => sgprs(5),
            Format::Sopk if row.has(RowFlags::EFFECT) => after(VALU_WRITE, 2, &mut MODE.units()),
            Format::Vop => {
                let own = match row.id {
                    _ if row.fields.last() == Some(&Field::Vcc) => after(VALU_WRITE, 4, &mut VCC.units()),
                    I::v_readlane_b32 | I::v_writelane_b32 => {
                        after(VALU_WRITE, 4, &mut inst.operands[2].reg().into_iter().flat_map(Reg::units))
                    }
                    _ if inst.modifiers & modifier::DPP != 0 => {
                        after(VALU_WRITE, 2, &mut inst.uses().flat_map(Reg::units))
                    }
                    _ => 0,
                };
                let follows_store = self.age(WIDE_STORE, ANY) == Some(0);
                own.max(if follows_store {
                    after(WIDE_STORE, 1, &mut inst.defs().flat_map(Reg::units))
                } else {
                    0
                })
            }
            _ => 0,
        }
    }

    fn step(&mut self, index: usize, inst: &Inst, list: &mut Vec<Insertion>) {
        let row = row_of(inst);
        let mut wait = self.needed_wait(inst, row);
        if wait != self.nothing {
            self.cover(wait);
            // A wait just before can do this one's work too, if nothing was issued in between.
            let is_near = |last: &&mut Insertion| {
                last.wait != self.nothing
                    && index - last.index <= MERGE_WINDOW
                    && self.issued[..3] == self.issued_at_wait
            };
            match list.last_mut().filter(is_near) {
                Some(last) => {
                    last.wait =
                        Wait(std::array::from_fn(|counter| last.wait.0[counter].min(wait.0[counter])));
                    wait = self.nothing;
                }
                None => self.pass_time(1),
            }
            self.issued_at_wait.copy_from_slice(&self.issued[..3]);
        }
        let wait_states = if is_soft_wait(inst) { 0 } else { self.needed_wait_states(inst, row) };
        if wait != self.nothing || wait_states > 0 || is_soft_wait(inst) {
            list.push(Insertion { index, wait, wait_states });
        }
        if is_soft_wait(inst) {
            return;
        }
        self.pass_time(wait_states + u32::from(row.is_some()));
        match row {
            Some(row) => self.record(inst, row),
            None => self.note(VALU_WRITE, inst.defs().flat_map(Reg::units).chain([ANY_SGPR])),
        }
    }

    fn record(&mut self, inst: &Inst, row: &Row) {
        let results = || inst.defs().flat_map(Reg::units);
        match row.format {
            Format::Vop => {
                for reg in inst
                    .defs()
                    .filter(|reg| reg.start() < V0 || self.has_dpp)
                    .collect::<smallvec::SmallVec<[Reg; 2]>>()
                {
                    self.note(VALU_WRITE, reg.units().chain((reg.start() < VCC.start()).then_some(ANY_SGPR)));
                }
            }
            Format::Smem => self.issue(Wait::LGKM, results(), true),
            Format::Ds => self.issue(Wait::LGKM, results(), false),
            Format::Memory => {
                let is_flat = inst.modifiers & modifier::FLAT != 0;
                self.issue(Wait::VM, results(), is_flat);
                if is_flat {
                    self.issue(Wait::LGKM, results(), true);
                }
                match inst.uses().next().filter(|_| row.has(RowFlags::STORE)) {
                    Some(data) if self.chip.has(LATE_STORE_DATA) => {
                        self.issue(Wait::EXP, data.units(), false)
                    }
                    Some(data) if data.width() > 2 => self.note(WIDE_STORE, data.units().chain([ANY])),
                    _ => {}
                }
            }
            _ => match (row.id, inst.operands.first()) {
                (I::s_waitcnt, Some(&Operand::Imm(bits))) => self.cover(Wait::decode(self.chip, bits)),
                (I::s_swappc_b64, _) => self.cover(Wait::ALL),
                (I::s_setreg_b32 | I::s_setreg_imm32_b32, _) => self.note(VALU_WRITE, MODE.units()),
                _ => {}
            },
        }
    }
}
