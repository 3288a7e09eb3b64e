//! Where the next instruction would wait for a result or for the matrix unit, takes one from shortly after it that would not.

use xllc_backend::machine::{Hazard, Inst};

use super::hoist::Place;
use super::{Pressure, Scheduler, is_free};
use crate::instructions::{Field, RowFlags, modifier, row_of};
use crate::processors::{CDNA3_MATRICES, MFMA};

/// How many instructions are looked at: usually, and beside matrix instructions.
const WINDOWS: [usize; 2] = [10, 40];
/// In cycles: what a wave of CDNA takes to issue, and three times that.
const STATE: u32 = 4;
const AFTER_TWO_STATES: u32 = 3 * STATE;
/// What a wave of RDNA takes for a vector result.
const VECTOR_LATENCY: u32 = 5;

#[derive(Clone, Copy, Default)]
struct Timing {
    /// When its result can be read, and when by DPP or a matrix instruction.
    ready: u32,
    settled: u32,
    is_placed: bool,
    is_matrix: bool,
}

impl Scheduler<'_> {
    pub fn result_delay(&self, inst: &Inst) -> u32 {
        let Some(row) = row_of(inst) else { return 0 };
        match self.latency(inst) {
            Some((_, cycles)) => cycles,
            _ if row.has(RowFlags::MATRIX) => self.cycles(inst) + 4 * STATE,
            _ if !row.is_valu() => 0,
            _ if !self.chip.has(MFMA) => VECTOR_LATENCY * (1 + u32::from(row.has(RowFlags::TRANSCENDENTAL))),
            _ if !self.chip.has(CDNA3_MATRICES) => 0,
            _ if row.fields.iter().take(2).any(|&field| field == Field::Mask || field.is_scalar_result()) => {
                AFTER_TWO_STATES
            }
            _ => 2 * STATE * u32::from(row.has(RowFlags::TRANSCENDENTAL)),
        }
    }

    /// When an instruction could start and be settled; `None` while it waits for one that is not placed.
    fn earliest(&self, inst: &Inst, index: usize, timings: &[Timing]) -> Option<(u32, u32)> {
        let (own, mut ready, mut settled) = (timings[index], 0, 0);
        for each in self.graph.of(index).iter().rev() {
            let earlier = Some(timings[each.on as usize]).filter(|earlier| earlier.is_placed)?;
            if each.hazard == Hazard::Data && !(own.is_matrix && earlier.is_matrix) {
                (ready, settled) = (ready.max(earlier.ready), settled.max(earlier.settled));
            }
        }
        Some((
            if own.is_matrix || inst.modifiers == modifier::DPP { ready.max(settled) } else { ready },
            settled,
        ))
    }

    /// `places` has the pressures of `order`, which may rise to `most`.
    pub fn interleave(&self, insts: &[Inst], places: &[Place], order: &mut [u32], most: Pressure) {
        let timing = |inst: &Inst| Timing {
            is_matrix: row_of(inst).is_some_and(|row| row.has(RowFlags::MATRIX)),
            ..Timing::default()
        };
        let mut timings: Vec<Timing> = insts.iter().map(timing).collect();
        let window = WINDOWS[usize::from(timings.iter().any(|each| each.is_matrix))];
        let (mut now, mut matrix_free) = (0, 0);
        // What the instructions that went ahead take, until the others have caught up with each.
        let (mut ahead, mut repaid): (Pressure, _) = ([0; 2], vec![[0; 2]; order.len()]);
        for head in 0..order.len() {
            ahead = [0, 1].map(|bank| ahead[bank] - repaid[head][bank]);
            let (mut best, mut passed) = (None::<(u32, usize, u32)>, [0; 2]);
            for at in head..order.len().min(head + window) {
                let (index, inst) = (order[at] as usize, &insts[order[at] as usize]);
                passed = [0, 1].map(|bank| passed[bank].max(places[index].pressure[bank]));
                let Some((ready, settled)) = self.earliest(inst, index, &timings) else { continue };
                let start = if is_free(inst) {
                    now
                } else {
                    ready.max(now).max(if timings[index].is_matrix { matrix_free } else { 0 })
                };
                let fits = || {
                    // A wait would only wait longer.
                    if row_of(inst).is_some_and(|row| row.has(RowFlags::EFFECT)) {
                        return false;
                    }
                    let weight = self.weight_of(inst);
                    // A second mask would not have `vcc`, and so need long encodings. That pays only where they have to wait.
                    let is_mask = row_of(inst).is_some_and(|row| row.fields.contains(&Field::Mask));
                    (!is_mask || self.chip.has(CDNA3_MATRICES))
                        && (0..2).all(|bank| {
                            weight[bank] == 0 || passed[bank] + ahead[bank] + weight[bank] <= most[bank]
                        })
                };
                if best.is_none_or(|best| start < best.0 && (is_free(inst) || fits())) {
                    best = Some((start, at, if is_free(inst) { settled } else { 0 }));
                    timings[index].ready = ready;
                    if start == now {
                        break;
                    }
                }
            }
            let (start, at, settled) = best.expect("the first waits for nothing");
            order[head..=at].rotate_right(1);
            let (inst, timing) = (&insts[order[head] as usize], &mut timings[order[head] as usize]);
            if at > head && !is_free(inst) {
                let weight = self.weight_of(inst);
                (ahead, repaid[at]) = (
                    [0, 1].map(|bank| ahead[bank] + weight[bank]),
                    [0, 1].map(|bank| repaid[at][bank] + weight[bank]),
                );
            }
            (timing.is_placed, timing.settled) = (true, settled);
            if !is_free(inst) {
                timing.ready = start + self.result_delay(inst);
                timing.settled = start + if self.chip.has(MFMA) { AFTER_TWO_STATES } else { 0 };
                now = start + if self.chip.has(MFMA) { STATE } else { 1 };
            }
            if timing.is_matrix {
                matrix_free = start + self.cycles(inst);
            }
        }
    }
}
