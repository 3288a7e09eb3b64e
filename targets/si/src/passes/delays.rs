//! `si-delay-alu`: an `s_delay_alu` lets other waves issue while an instruction waits for an earlier one's result. Without
//! it the result is the same, but the whole unit stalls.

use smallvec::SmallVec;
use xllc_backend::machine::{Inst, Reg};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use super::issue::rewrite_blocks;
use crate::instructions::{I, Row, RowFlags, delay, row_of};
use crate::registers::V0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Transcendental,
    Vector,
    Scalar,
}

impl Unit {
    const ALL: [Self; 3] = [Self::Transcendental, Self::Vector, Self::Scalar];

    fn of(row: &Row) -> Option<Self> {
        if row.has(RowFlags::TRANSCENDENTAL) {
            Some(Self::Transcendental)
        } else if row.is_valu() {
            Some(Self::Vector)
        } else {
            row.is_salu().then_some(Self::Scalar)
        }
    }

    /// In instructions issued, from one to the first that need not wait for it.
    fn latency(self) -> u32 {
        [10, 5, 2][self as usize]
    }

    /// How many of its instructions a delay can name, and the code for the latest.
    fn reach(self) -> (usize, u16) {
        [(3, delay::TRANSCENDENTAL), (4, delay::VECTOR), (1, delay::SCALAR)][self as usize]
    }
}

/// The top four bits of this wait say how many vector results may be outstanding.
fn awaits_vector_results(inst: &Inst) -> bool {
    inst.is(I::s_waitcnt_depctr) && inst.operands[0].imm().is_some_and(|counts| counts & 0xf000 == 0)
}

/// An instruction whose results may not be ready.
struct Maker {
    results: SmallVec<[Reg; 2]>,
    ready: u32,
}

/// The latest instructions of each unit. It lasts from a block into the next, as far as control falls through.
#[derive(Default)]
struct Pipelines {
    makers: [Vec<Maker>; 3],
    now: u32,
    makes_address: bool,
}

impl Pipelines {
    /// The code by which `inst` waits for a unit. That unit's earlier results are then ready too.
    fn wait(&mut self, unit: Unit, inst: &Inst, row: &Row) -> Option<u16> {
        let makers = &mut self.makers[unit as usize];
        // What no field shows, such as `exec`, has its own path.
        let shown = if row.fields.is_empty() { inst.operands.len() } else { row.fields.len() };
        let sources = || {
            inst.operands
                .iter()
                .enumerate()
                .filter_map(|(index, each)| each.as_use().filter(|reg| index < shown || reg.start() >= V0))
        };
        let distance = makers.iter().rev().position(|maker| {
            maker.ready > self.now
                && sources().any(|source| maker.results.iter().any(|each| each.overlaps(source)))
        })?;
        makers.drain(..makers.len() - distance);
        Some(unit.reach().1 + distance as u16)
    }

    fn issue(&mut self, unit: Unit, inst: &Inst) {
        let makers = &mut self.makers[unit as usize];
        if makers.len() == unit.reach().0 {
            makers.remove(0);
        }
        // The masks of comparisons and carries are forwarded.
        let results = inst.defs().filter(|reg| unit == Unit::Scalar || reg.start() >= V0).collect();
        makers.push(Maker { results, ready: self.now + unit.latency() });
    }

    /// Goes past an instruction, and gives the codes of up to two waits that it needs.
    fn step(&mut self, inst: &Inst) -> SmallVec<[u16; 3]> {
        let mut codes = SmallVec::new();
        match row_of(inst).filter(|row| !row.has(RowFlags::CALL | RowFlags::RETURN) && row.id != I::s_branch)
        {
            // The literals after `s_getpc` count their distance from it, so no delay may come between.
            Some(row) if row.id == I::s_getpc_b64 || self.makes_address => {
                self.makes_address = row.id != I::s_addc_u32;
            }
            Some(row) if let Some(own) = Unit::of(row) => {
                codes.extend(Unit::ALL.into_iter().filter_map(|unit| self.wait(unit, inst, row)));
                codes.truncate(2);
                self.issue(own, inst);
            }
            Some(row) if !row.waits_for_valu() && !awaits_vector_results(inst) => {}
            _ => self.makers.iter_mut().for_each(Vec::clear),
        }
        self.now += 1;
        codes
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let mut pipelines = Pipelines::default();
    rewrite_blocks(context, I::s_delay_alu, |_, insts, out| {
        // Where in `out` a delay stands that has room for a second wait, and its first.
        let mut open: Option<(usize, i64)> = None;
        for inst in insts.drain(..) {
            if row_of(&inst).is_none_or(|row| row.has(RowFlags::CALL | RowFlags::BRANCH)) {
                open = None;
            }
            let is_near = |&(place, _): &(usize, i64)| out.len() - place - 1 <= delay::MOST_SKIPPED;
            match (&pipelines.step(&inst)[..], open.filter(is_near)) {
                ([], _) => {}
                (&[code], Some((place, first))) => {
                    out[place].operands[0] = delay::with_second(first, out.len() - place - 1, code).into();
                    open = None;
                }
                (&[code], None) => {
                    open = Some((out.len(), code.into()));
                    out.push(inst.derive(I::s_delay_alu, &[i64::from(code).into()]));
                }
                (&[first, second, ..], _) => {
                    open = None;
                    out.push(
                        inst.derive(I::s_delay_alu, &[delay::with_second(first.into(), 0, second).into()]),
                    );
                }
            }
            out.push(inst);
        }
    })
}
