//! `si-insert-waits`: the hardware does not wait for a load's result by itself, nor for a few others. This adds the
//! weakest wait before each instruction that needs one, and the fewest idle states.
//!
//! What is still outstanding at the end of a block flows to its successors, until nothing changes.

mod clocks;
mod counters;
mod hazards;
mod interlocks;

use clocks::{Pending, merge};
use counters::Counters;
use cranelift_entity::EntityRef;
use hazards::WaitStates;
use interlocks::{Interlocks, Remedy, Sgprs};
use xllc_backend::machine::{Inst, Tour, refill};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::census::Census;
use crate::instructions::{Format, I, Wait, alu_wait, row_of};
use crate::plan::Plan;
use crate::processors::{DPP, SGPR_INTERLOCK};
use crate::subtarget::Subtarget;

/// Waiting this many instructions early costs less than a second `s_waitcnt`.
const MERGE_WINDOW: usize = 6;
/// Of one `s_nop`.
const MOST_STATES: u32 = 16;

/// What goes before one instruction.
struct Insertion {
    index: usize,
    wait: Wait,
    wait_states: u32,
    remedy: Remedy,
}

/// What is outstanding between blocks.
#[derive(Clone, Default)]
struct State {
    pending: [Vec<Pending>; 3],
    sgprs: Sgprs,
}

impl State {
    /// Says whether that changed anything.
    fn include(&mut self, other: &Self) -> bool {
        let sgprs = self.sgprs.union(other.sgprs);
        let is_changed = std::mem::replace(&mut self.sgprs, sgprs) != sgprs;
        self.pending
            .iter_mut()
            .zip(&other.pending)
            .fold(is_changed, |is_changed, (own, arriving)| merge(own, arriving) | is_changed)
    }
}

struct Scoreboard<'a> {
    chip: &'a Subtarget,
    counters: Counters<'a>,
    wait_states: WaitStates<'a>,
    interlocks: Interlocks<'a>,
    has_interlocks: bool,
    /// Matrix instructions keep their unit busy, so a wait before them is not free.
    merges_waits: bool,
    issued_at_wait: [u32; Wait::COUNTERS],
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let plan = context.shared.plan::<Plan>();
    let census = plan.chip.has(DPP).then(|| context.analysis::<Census>());
    let (has_dpp, has_matrices) =
        census.map_or((false, false), |census| (census.has_dpp, census.has_matrices));
    let (chip, function) = (&plan.chip, &mut context.machine);
    let (units, count, entry) = (function.isa.unit_count(), function.blocks.len(), function.entry());
    let mut board = Scoreboard {
        chip,
        counters: Counters::new(chip, units),
        wait_states: WaitStates::new(chip, units, has_dpp),
        interlocks: Interlocks::new(chip, units),
        has_interlocks: Interlocks::exist(chip),
        merges_waits: !has_matrices,
        issued_at_wait: [0; Wait::COUNTERS],
    };
    let (mut entries, mut exit) = (vec![State::default(); count], State::default());
    let mut insts = Vec::new();
    if !plan.functions[context.body.function].is_kernel {
        Wait::at_call(chip).emit(chip, &mut insts);
        function[entry].insts.splice(0..0, insts.drain(..));
        board.enter(&exit);
        board.counters.assume_stores();
        if chip.has(SGPR_INTERLOCK) {
            board.interlocks.sgprs = Sgprs::UNKNOWN;
        }
        board.leave(&mut entries[entry.index()]);
    }
    let mut insertions: Vec<Vec<Insertion>> = (0..count).map(|_| Vec::new()).collect();
    let mut is_stale = vec![true; count];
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
                is_stale[edge.block.index()] |= entries[edge.block.index()].include(&exit);
            }
        }
    }
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        if insertions[block.index()].is_empty() {
            continue;
        }
        let mut old = std::mem::take(&mut function[block].insts);
        let mut list = insertions[block.index()].iter().peekable();
        insts.reserve(old.len() + list.len());
        for (index, inst) in old.drain(..).enumerate() {
            list.next_if(|each| each.index == index)
                .into_iter()
                .for_each(|insertion| insertion.emit(chip, &mut insts));
            insts.extend(row_of(&inst).is_none_or(|row| row.format != Format::Pseudo).then_some(inst));
        }
        function[block].insts = refill(old, &mut insts);
    }
    Ok(())
}

impl Insertion {
    fn emit(&self, chip: &Subtarget, out: &mut Vec<Inst>) {
        self.wait.emit(chip, out);
        for done in (0..self.wait_states).step_by(MOST_STATES as usize) {
            out.push(Inst::new(
                I::s_nop,
                &[i64::from((self.wait_states - done).min(MOST_STATES) - 1).into()],
            ));
        }
        if self.remedy.alu_wait != alu_wait::NOTHING {
            out.push(Inst::new(I::s_waitcnt_depctr, &[i64::from(self.remedy.alu_wait).into()]));
        }
        out.extend(self.remedy.idle_valu.then(|| Inst::new(I::v_nop, &[])));
    }
}

impl Scoreboard<'_> {
    fn enter(&mut self, state: &State) {
        self.counters.clocks.enter(&state.pending[0]);
        self.wait_states.clocks.enter(&state.pending[1]);
        self.wait_states.start_block();
        self.interlocks.clocks.enter(&state.pending[2]);
        self.interlocks.sgprs = state.sgprs;
    }

    fn leave(&self, state: &mut State) {
        self.counters.clocks.leave(&mut state.pending[0]);
        self.wait_states.clocks.leave(&mut state.pending[1]);
        self.interlocks.clocks.leave(&mut state.pending[2]);
        state.sgprs = self.interlocks.sgprs;
    }

    fn step(&mut self, index: usize, inst: &Inst, list: &mut Vec<Insertion>) {
        let (row, nothing) = (row_of(inst), Wait::nothing(self.chip));
        let mut wait = self.counters.needed(inst, row);
        if wait != nothing {
            self.counters.cover(wait);
            // A wait just before can do this one's work too, if nothing was issued in between.
            let window = if self.merges_waits { MERGE_WINDOW } else { 1 };
            let is_near = |last: &&mut Insertion| {
                last.wait != nothing
                    && index - last.index <= window
                    && self.counters.clocks.now == self.issued_at_wait
            };
            match list.last_mut().filter(is_near) {
                Some(last) => (last.wait, wait) = (last.wait.and(wait), nothing),
                None => self.wait_states.pass_time(1),
            }
            self.issued_at_wait = self.counters.clocks.now;
        }
        let mut insertion = Insertion { index, wait, wait_states: 0, remedy: Remedy::NONE };
        let is_pseudo = row.is_some_and(|row| row.format == Format::Pseudo);
        if self.has_interlocks && !is_pseudo {
            insertion.remedy = self.interlocks.step(inst, row);
        } else if !is_pseudo {
            insertion.wait_states = self.wait_states.needed(inst, row);
            self.wait_states.pass_time(insertion.wait_states + u32::from(row.is_some()));
            self.wait_states.record(inst, row);
        }
        if wait != nothing || insertion.wait_states > 0 || insertion.remedy != Remedy::NONE || is_pseudo {
            list.push(insertion);
        }
        row.into_iter().for_each(|row| self.counters.record(inst, row));
    }
}
