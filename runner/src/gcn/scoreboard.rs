//! What memory would still be doing: loads in flight, and stores that have not read their data. Each kind of event
//! is numbered as it is issued, and each register remembers the last event that touched it.

use super::Chip;
use super::hazards::{Interlocks, WaitStates};
use super::instruction::{
    Access, Instruction, Operation, REGISTERS, RegisterName, Steering, Tuple, Unit, V0,
};
use super::table::{Control, Count};
use crate::error::{Result, refuse};

/// One of the counters that a wave can wait for.
#[derive(Clone, Copy, Default)]
struct Counter {
    issued: u64,
    covered: u64,
}

impl Counter {
    fn issue(&mut self) -> u64 {
        self.issued += 1;
        self.issued
    }

    fn cover_all_but(&mut self, last: u32) {
        self.covered = self.covered.max(self.issued.saturating_sub(last.into()));
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    /// The number of the last load of each kind into the register.
    vector_load: u64,
    lds_load: u64,
    scalar_load: u64,
    /// The last buffer store from it, as `expcnt` and as `vmcnt` count.
    export: u64,
    vector_store: u64,
}

const MAX_EXPORTS: u64 = 7;

enum Hazards {
    Counted(Box<WaitStates>),
    Interlocked(Interlocks),
}

pub struct Scoreboard {
    chip: Chip,
    vector: Counter,
    lds: Counter,
    scalar: Counter,
    exports: Counter,
    last_lds_store: u64,
    /// As `vmcnt` counts.
    last_load_to_lds: u64,
    has_signalled: bool,
    history: Vec<History>,
    hazards: Hazards,
}

pub fn each(tuples: &[Tuple]) -> impl Iterator<Item = u16> {
    tuples.iter().flat_map(|tuple| tuple.registers())
}

impl Scoreboard {
    pub fn new(chip: Chip) -> Self {
        let [vector, lds, scalar, exports] = [Counter::default(); 4];
        let history = vec![History::default(); REGISTERS];
        let hazards = if chip.is_rdna() {
            Hazards::Interlocked(Interlocks::new(chip))
        } else {
            Hazards::Counted(Box::new(WaitStates::new(chip)))
        };
        Self {
            chip,
            vector,
            lds,
            scalar,
            exports,
            last_lds_store: 0,
            last_load_to_lds: 0,
            has_signalled: false,
            history,
            hazards,
        }
    }

    fn of(&self, register: u16) -> &History {
        &self.history[usize::from(register)]
    }

    /// Checks that the instruction may be issued now, and notes what it starts. Its registers must exist.
    pub fn issue(&mut self, instruction: &Instruction) -> Result<()> {
        for register in each(&instruction.reads) {
            self.check_loaded(register, "read", false)?;
        }
        for register in each(&instruction.writes) {
            // Vector loads finish in order.
            self.check_loaded(register, "written", instruction.unit == Unit::VectorMemory)?;
            if register >= V0 && instruction.unit != Unit::VectorMemory {
                self.check_stored(register)?;
            }
        }
        match &mut self.hazards {
            Hazards::Counted(states) => states.issue(instruction)?,
            Hazards::Interlocked(interlocks) => interlocks.issue(instruction)?,
        }
        self.record(instruction);
        match instruction.operation {
            Operation::Steering(Steering { control, immediate, .. }) => self.wait(control, immediate),
            _ => Ok(()),
        }
    }

    fn check_loaded(&self, register: u16, used: &str, after_vector_loads: bool) -> Result<()> {
        let history = self.of(register);
        let waits = if history.vector_load > self.vector.covered && !after_vector_loads {
            ["s_waitcnt vmcnt", "s_wait_loadcnt"]
        } else if history.lds_load > self.lds.covered {
            ["s_waitcnt lgkmcnt", "s_wait_dscnt"]
        } else if history.scalar_load > self.scalar.covered {
            ["s_waitcnt lgkmcnt", "s_wait_kmcnt"]
        } else {
            return Ok(());
        };
        let wait = waits[usize::from(self.chip == Chip::Gfx1201)];
        refuse!("{} is {used} before `{wait}` covers the load into it", RegisterName(register))
    }

    fn check_stored(&self, register: u16) -> Result<()> {
        let history = self.of(register);
        let covered = self.exports.covered.max(self.exports.issued.saturating_sub(MAX_EXPORTS));
        if history.export > covered && history.vector_store > self.vector.covered {
            refuse!(
                "{} is written before `s_waitcnt expcnt` covers the store from it",
                RegisterName(register)
            );
        }
        Ok(())
    }

    fn mark(&mut self, registers: impl Iterator<Item = u16>, note: impl Fn(&mut History)) {
        registers.for_each(|register| note(&mut self.history[usize::from(register)]));
    }

    fn record(&mut self, instruction: &Instruction) {
        let written = each(&instruction.writes);
        match (instruction.unit, &instruction.operation) {
            (_, Operation::Steering(Steering { control: Control::Nothing, .. })) => {}
            (Unit::ScalarMemory, _) => {
                let number = self.scalar.issue();
                self.mark(written, |history| history.scalar_load = number);
            }
            (Unit::Lds, _) => self.touch_lds(instruction),
            // RDNA counts stores apart, and nothing here depends on their end.
            (Unit::VectorMemory, Operation::Access(access))
                if access.result.is_some() || !self.chip.is_rdna() =>
            {
                let number = self.vector.issue();
                self.mark(written, |history| history.vector_load = number);
                if access.to_lds {
                    self.last_load_to_lds = number;
                }
                if self.chip == Chip::Si && access.data[0].is_some() {
                    let export = self.exports.issue();
                    let data = access.data.iter().flatten().flat_map(|tuple| tuple.registers());
                    self.mark(data, |history| (history.export, history.vector_store) = (export, number));
                }
            }
            _ => {}
        }
    }

    fn cover(&mut self, count: Count, last: u32) {
        match count {
            Count::Loads => self.vector.cover_all_but(last),
            Count::Lds => self.lds.cover_all_but(last),
            // Scalar loads finish in any order.
            Count::Scalar if last == 0 => self.scalar.cover_all_but(0),
            Count::Scalar | Count::Stores => {}
        }
    }

    fn wait(&mut self, control: Control, immediate: u32) -> Result<()> {
        match control {
            Control::Barrier | Control::BarrierSignal if self.last_lds_store > self.lds.covered => {
                refuse!("no `s_waitcnt lgkmcnt` covers the wave's LDS stores")
            }
            Control::Barrier if self.last_load_to_lds > self.vector.covered => {
                refuse!("no `s_waitcnt vmcnt` covers the wave's loads into LDS")
            }
            Control::BarrierSignal => self.has_signalled = true,
            Control::BarrierWait if !std::mem::take(&mut self.has_signalled) => {
                refuse!("the barrier can never be passed, since the wave has not signalled it")
            }
            Control::Wait => {
                let (vector, exports, others) = match self.chip {
                    Chip::Si => (immediate & 15, immediate >> 4 & 7, immediate >> 8 & 15),
                    // gfx12 still takes it, and waits for everything.
                    Chip::Gfx1201 => (0, 0, 0),
                    Chip::Gfx1100 => (immediate >> 10, immediate & 7, immediate >> 4 & 63),
                    _ => (immediate & 15 | immediate >> 14 << 4, immediate >> 4 & 7, immediate >> 8 & 15),
                };
                self.exports.cover_all_but(exports);
                [(Count::Loads, vector), (Count::Lds, others), (Count::Scalar, others)]
                    .into_iter()
                    .for_each(|(count, last)| self.cover(count, last));
            }
            Control::WaitFor(count) => self.cover(count, immediate & 63),
            Control::WaitForLdsAnd(count) => {
                self.cover(Count::Lds, immediate & 63);
                self.cover(count, immediate >> 8 & 63);
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes an LDS instruction, or a flat one that turned out to reach LDS.
    pub fn touch_lds(&mut self, instruction: &Instruction) {
        let number = self.lds.issue();
        self.mark(each(&instruction.writes), |history| history.lds_load = number);
        if matches!(instruction.operation, Operation::Access(Access { data: [Some(_), _], .. })) {
            self.last_lds_store = number;
        }
    }
}
