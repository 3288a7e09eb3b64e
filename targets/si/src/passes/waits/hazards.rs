//! The wait states that an instruction needs, by its processor's rules.

use xllc_backend::machine::{Inst, Operand, Reg, Unit};

use super::clocks::{ANY, Clocks};
use crate::instructions::{Field, Format, I, Row, RowFlags, modifier};
use crate::processors::MFMA;
use crate::processors::hazards::{Event, MOST_PASSES, Need};
use crate::registers::{M0, MODE, V0, VCC};
use crate::subtarget::Subtarget;

/// No register has this unit, which stands for the numbered SGPRs.
const ANY_SGPR: Unit = 114;
/// The most that any rule asks after the vector unit has written an SGPR.
const MOST_AFTER_SGPR: u32 = 5;

pub struct WaitStates<'a> {
    chip: &'a Subtarget,
    pub clocks: Clocks<{ Event::COUNT }>,
    /// The most states that each event may need. Those with none are not followed.
    lifetimes: [u32; Event::COUNT],
    /// No rule applies from this time on.
    quiet_at: u32,
    /// If the last instruction was a dot product.
    last_dot: Option<(I, Reg)>,
}

impl<'a> WaitStates<'a> {
    pub fn new(chip: &'a Subtarget, unit_count: usize, has_dpp: bool) -> Self {
        let mut lifetimes = [0; Event::COUNT];
        for &(event, need, states) in chip.model.hazards {
            if need != Need::DppSource || has_dpp {
                lifetimes[event as usize] = states.max(lifetimes[event as usize]);
            }
        }
        if !chip.model.hazards.is_empty() {
            lifetimes[Event::SgprWritten as usize] = MOST_AFTER_SGPR;
        }
        let unit_count = if chip.model.hazards.is_empty() { 0 } else { unit_count };
        Self { chip, clocks: Clocks::new(unit_count, lifetimes), lifetimes, quiet_at: 0, last_dot: None }
    }

    /// After the clocks have entered a block.
    pub fn start_block(&mut self) {
        (self.quiet_at, self.last_dot) = (self.clocks.now[0] + 2 * MOST_PASSES, None);
    }

    #[inline]
    pub fn pass_time(&mut self, states: u32) {
        self.clocks.now.iter_mut().for_each(|now| *now += states);
    }

    fn after(&self, event: Event, states: u32, units: impl Iterator<Item = Unit>) -> u32 {
        let youngest = units.filter_map(|unit| self.clocks.age(event as usize, unit)).min();
        youngest.map_or(0, |age| states.saturating_sub(age))
    }

    pub fn needed(&self, inst: &Inst, row: Option<&Row>) -> u32 {
        if self.clocks.now[0] >= self.quiet_at || self.chip.model.hazards.is_empty() {
            return 0;
        }
        let Some(row) = row.filter(|row| !row.has(RowFlags::CALL) && row.id != I::s_setpc_b64) else {
            return self.before_unseen_code(inst, row.is_some());
        };
        let mut needed = 0;
        for &(event, need, states) in self.chip.model.hazards {
            if self.after(event, states, [ANY].into_iter()) > needed {
                self.for_each_needed(need, inst, row, |reg| {
                    needed = needed.max(self.after(event, states, reg.units()))
                });
            }
        }
        needed
    }

    /// A jump is one state itself. Where a call ends, its caller takes the results for new.
    fn before_unseen_code(&self, inst: &Inst, is_jump: bool) -> u32 {
        let wait_out = |event: Event, unit: Unit| {
            self.after(
                event,
                self.lifetimes[event as usize].saturating_sub(is_jump.into()),
                [unit].into_iter(),
            )
        };
        let events = [Event::MatrixResult, Event::DotResult].map(|event| wait_out(event, ANY));
        let inputs = if is_jump || !self.chip.has(MFMA) {
            0
        } else {
            self.after(Event::VgprWritten, 2, inst.uses().flat_map(Reg::units))
        };
        let stores = if self.chip.has(MFMA) { wait_out(Event::WideStore, ANY) } else { 0 };
        events.into_iter().chain([wait_out(Event::SgprWritten, ANY_SGPR), inputs, stores]).max().unwrap_or(0)
    }

    fn for_each_needed(&self, need: Need, inst: &Inst, row: &Row, mut visit: impl FnMut(Reg)) {
        let (is_valu, is_matrix, operands) = (row.is_valu(), row.has(RowFlags::MATRIX), &inst.operands[..]);
        let addend = || operands[3].reg();
        let place = |unit: Unit| Reg::physical(unit, 1);
        let reads = match need {
            Need::ScalarAddress => row.format == Format::Smem,
            Need::VectorAddress => row.format == Format::Memory,
            Need::DppSource => is_valu && inst.modifiers & modifier::DPP != 0,
            Need::LaneSwapSource => matches!(row.id, I::v_permlane16_swap_b32 | I::v_permlane32_swap_b32),
            Need::LaneSource => matches!(row.id, I::v_readlane_b32 | I::v_readfirstlane_b32),
            Need::ValuSource => is_valu,
            Need::PlainValuSource => is_valu && !row.has(RowFlags::TRANSCENDENTAL),
            Need::MatrixSource => is_matrix,
            Need::ImplicitM0 => row.format == Format::Memory || row.id == I::s_sendmsg,
            Need::DivisionFlag if row.fields.last() == Some(&Field::Vcc) => return visit(VCC),
            Need::LaneNumber if matches!(row.id, I::v_readlane_b32 | I::v_writelane_b32) => {
                return operands[2].reg().into_iter().for_each(visit);
            }
            Need::ModeAccess if row.format == Format::Sopk && row.has(RowFlags::EFFECT) => {
                return visit(MODE);
            }
            Need::ValuResult if is_valu => return inst.defs().for_each(visit),
            Need::OtherResult if !is_matrix => return inst.defs().for_each(visit),
            Need::OtherOperand if !is_matrix => return inst.defs().chain(inst.uses()).for_each(visit),
            Need::MatrixFactor if is_matrix => {
                return operands[1..3]
                    .iter()
                    .chain(&operands[4..])
                    .filter_map(|each| each.reg())
                    .for_each(visit);
            }
            Need::AddendInside if is_matrix => {
                return addend().into_iter().for_each(|sum| visit(sum.slice(1, sum.width() - 1)));
            }
            Need::AddendEdge if is_matrix => {
                return addend()
                    .into_iter()
                    .flat_map(|sum| [sum.start(), sum.units().end])
                    .map(place)
                    .for_each(visit);
            }
            Need::BesideDotSum => {
                let goes_on = self.last_dot.is_some_and(|(id, sum)| id == row.id && addend() == Some(sum));
                let beside = if goes_on { &operands[1..3] } else { operands };
                let result = operands
                    .first()
                    .and_then(|first| first.reg())
                    .filter(|&result| goes_on && Some(result) != addend());
                return beside.iter().filter_map(|each| each.reg()).chain(result).for_each(visit);
            }
            Need::AfterDoubles
                if row.format == Format::Memory || matches!(row.id, I::v_fma_f64 | I::v_fmac_f64) =>
            {
                return visit(place(ANY));
            }
            _ => false,
        };
        if reads {
            inst.uses().for_each(visit);
        }
    }

    #[inline]
    fn note(&mut self, event: Event, units: impl Iterator<Item = Unit>, age: u32) {
        let lifetime = self.lifetimes[event as usize];
        if lifetime > 0 {
            self.clocks.note_aged(event as usize, units.chain([ANY]), age);
            self.quiet_at = self.quiet_at.max(self.clocks.now[0] + lifetime - age);
        }
    }

    pub fn record(&mut self, inst: &Inst, row: Option<&Row>) {
        let results = || inst.defs().flat_map(Reg::units);
        self.last_dot = row.filter(|row| row.has(RowFlags::DOT)).map(|row| (row.id, inst.reg(0)));
        let Some(row) = row.filter(|row| !row.has(RowFlags::CALL)) else {
            if row.is_none() {
                self.note(Event::SgprWritten, results().filter(|&unit| unit < V0).chain([ANY_SGPR]), 0);
            }
            self.note(Event::VgprWritten, results().filter(|&unit| unit >= V0), 0);
            return self.note(Event::TranscendentalResult, results(), 0);
        };
        match row.format {
            Format::Vop if row.has(RowFlags::MATRIX) => self.record_matrix(inst, row),
            Format::Vop => {
                for reg in inst.defs() {
                    let event = if reg.start() < V0 { Event::SgprWritten } else { Event::VgprWritten };
                    self.note(event, reg.units().chain((reg.start() < VCC.start()).then_some(ANY_SGPR)), 0);
                }
                // A result that keeps old bits is forwarded no better than an upper half.
                let is_partial = inst.modifiers & (modifier::SELECT_RESULT | modifier::SDWA)
                    == modifier::SELECT_RESULT
                    || row.has(RowFlags::KEEPS_OLD);
                let special = [
                    (row.has(RowFlags::TRANSCENDENTAL), Event::TranscendentalResult),
                    (row.has(RowFlags::DOT), Event::DotResult),
                    (is_partial, Event::UpperHalfWritten),
                ];
                special
                    .into_iter()
                    .filter(|each| each.0)
                    .for_each(|(_, event)| self.note(event, results(), 0));
            }
            Format::Memory if row.has(RowFlags::STORE) => {
                inst.uses()
                    .next()
                    .filter(|data| data.width() > 2)
                    .into_iter()
                    .for_each(|data| self.note(Event::WideStore, data.units(), 0));
            }
            _ if matches!(row.id, I::s_setreg_b32 | I::s_setreg_imm32_b32) => {
                self.note(Event::ModeWritten, MODE.units(), 0)
            }
            _ if inst.operands.first() == Some(&Operand::def(M0)) => {
                self.note(Event::M0Written, M0.units(), 0)
            }
            _ if row.id == I::s_nop => self.pass_time(inst.operands[0].imm().unwrap_or(0) as u32 & 7),
            _ => {}
        }
    }

    fn record_matrix(&mut self, inst: &Inst, row: &Row) {
        let (result, age) = (inst.reg(0).units(), MOST_PASSES - row.passes(self.chip));
        self.note(Event::MatrixResult, result.clone(), age);
        self.note(Event::MatrixAddend, inst.operands[3].reg().into_iter().flat_map(Reg::units), age);
        self.note(Event::MatrixEdge, [result.start, result.end].into_iter(), age);
        // The shortest ones cannot hand on even the very tuple.
        self.note(Event::MatrixInside, result.skip(usize::from(row.matrix_side() > 4)), age);
        if row.fields[1] == Field::F64 {
            self.note(Event::DoubleMatrix, std::iter::empty(), 0);
        }
    }
}
