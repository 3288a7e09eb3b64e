//! `si-break-clauses`: with XNACK, a page fault replays a whole run of scalar, or of vector, memory instructions.
//! None of a run may therefore overwrite a register that the run reads, and no store may follow a load in it, which
//! could read what was stored the first time. An `s_nop` ends a run.

use xllc_backend::machine::{Inst, RegSet, Tour, refill};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::{Format, I, Row, RowFlags, row_of};
use crate::legalize::Lowering;

struct Clause {
    format: Format,
    read: RegSet,
    written: RegSet,
}

impl Clause {
    fn of(inst: &Inst, format: Format) -> Self {
        let mut this = Self { format, read: RegSet::EMPTY, written: RegSet::EMPTY };
        this.add(inst);
        this
    }

    fn add(&mut self, inst: &Inst) {
        inst.uses().for_each(|reg| self.read.insert(reg.units()));
        inst.defs().for_each(|reg| self.written.insert(reg.units()));
    }

    /// Adds an instruction, and says whether the run can still be replayed. A lone instruction always can.
    fn extend(&mut self, inst: &Inst, row: &Row) -> bool {
        let stores_after_load = row.has(RowFlags::STORE) && self.written != RegSet::EMPTY;
        self.add(inst);
        !stores_after_load && self.read & self.written == RegSet::EMPTY
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.subtarget::<Lowering>().chip.id.xnack.may_be_on() {
        return Ok(());
    }
    let function = &mut context.machine;
    // A run goes on into the next block, unless a branch ends its own.
    let (mut clause, mut breaks, mut spare): (Option<Clause>, Vec<usize>, _) = (None, Vec::new(), Vec::new());
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        for (index, inst) in function[block].insts.iter().enumerate() {
            let Some(row) = row_of(inst).filter(|row| matches!(row.format, Format::Smem | Format::Memory))
            else {
                clause = None;
                continue;
            };
            let goes_on = clause
                .as_mut()
                .filter(|clause| clause.format == row.format)
                .map(|clause| clause.extend(inst, row));
            if goes_on == Some(false) {
                breaks.push(index);
            }
            if goes_on != Some(true) {
                clause = Some(Clause::of(inst, row.format));
            }
        }
        if breaks.is_empty() {
            continue;
        }
        let (mut old, mut places) = (std::mem::take(&mut function[block].insts), breaks.drain(..).peekable());
        for (index, inst) in old.drain(..).enumerate() {
            spare.extend(places.next_if_eq(&index).map(|_| Inst::new(I::s_nop, &[0.into()])));
            spare.push(inst);
        }
        function[block].insts = refill(old, &mut spare);
    }
    Ok(())
}
