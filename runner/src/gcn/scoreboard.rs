//! What hardware would still be doing: loads in flight, stores that have not read their data, and results
//! that need wait states. Each kind of event is numbered as it is issued, and each register remembers the
//! last event that touched it.

use super::Chip;
use super::instruction::{
    Access, Addressing, EXEC, Instruction, M0, Operation, REGISTERS, RegisterName, Steering, Tuple, Unit, V0,
    VCC, Value,
};
use super::table::{Control, Flags, Transfer};
use crate::error::{Result, refuse};

/// One of the counters that `s_waitcnt` waits for.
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
    /// When each unit last wrote it, and when a wide store last read it.
    valu_write: u64,
    salu_write: u64,
    wide_store: u64,
}

const MAX_EXPORTS: u64 = 7;
/// Later than any hazard of an event at time zero lasts.
const START: u64 = 16;

pub struct Scoreboard {
    is_si: bool,
    /// Counts wait states.
    now: u64,
    vector: Counter,
    lds: Counter,
    scalar: Counter,
    exports: Counter,
    last_lds_store: u64,
    setreg: [u64; 64],
    history: Vec<History>,
}

fn each(tuples: &[Tuple]) -> impl Iterator<Item = u16> {
    tuples.iter().flat_map(|tuple| tuple.registers())
}

impl Scoreboard {
    pub fn new(chip: Chip) -> Self {
        let [vector, lds, scalar, exports] = [Counter::default(); 4];
        let history = vec![History::default(); REGISTERS];
        Self {
            is_si: chip == Chip::Si,
            now: START,
            vector,
            lds,
            scalar,
            exports,
            last_lds_store: 0,
            setreg: [0; 64],
            history,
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
                self.check_stored(register, instruction.unit)?;
            }
        }
        self.check_wait_states(instruction)?;
        self.record(instruction)?;
        self.now += 1;
        Ok(())
    }

    fn check_loaded(&self, register: u16, used: &str, after_vector_loads: bool) -> Result<()> {
        let history = self.of(register);
        let counter = if history.vector_load > self.vector.covered && !after_vector_loads {
            "vmcnt"
        } else if history.lds_load > self.lds.covered || history.scalar_load > self.scalar.covered {
            "lgkmcnt"
        } else {
            return Ok(());
        };
        refuse!("{} is {used} before `s_waitcnt {counter}` covers the load into it", RegisterName(register))
    }

    fn check_stored(&self, register: u16, unit: Unit) -> Result<()> {
        let history = self.of(register);
        let covered = self.exports.covered.max(self.exports.issued.saturating_sub(MAX_EXPORTS));
        if history.export > covered && history.vector_store > self.vector.covered {
            refuse!(
                "{} is written before `s_waitcnt expcnt` covers the store from it",
                RegisterName(register)
            );
        }
        if unit == Unit::VectorAlu {
            self.need(1, history.wide_store, || format!("a wide store read {}", RegisterName(register)))?;
        }
        Ok(())
    }

    fn need(&self, states: u64, since: u64, event: impl Fn() -> String) -> Result<()> {
        let passed = self.now - since - 1;
        if passed < states {
            refuse!("needs {states} wait states after {}, and has {passed}", event());
        }
        Ok(())
    }

    fn after_valu(&self, states: u64, register: u16) -> Result<()> {
        self.need(states, self.of(register).valu_write, || {
            format!("the VALU wrote {}", RegisterName(register))
        })
    }

    fn after_salu(&self, states: u64, register: u16) -> Result<()> {
        self.need(states, self.of(register).salu_write, || {
            format!("the SALU wrote {}", RegisterName(register))
        })
    }

    fn check_wait_states(&self, instruction: &Instruction) -> Result<()> {
        let mut scalars = each(&instruction.reads).filter(|&register| register < V0);
        match &instruction.operation {
            Operation::Alu(alu) if alu.has(Flags::READS_VCC) => {
                (VCC..VCC + 2).try_for_each(|half| self.after_valu(4, half))
            }
            Operation::Alu(alu)
                if alu.has(Flags::RELATIVE_SOURCE | Flags::RELATIVE_RESULT) && !self.is_si =>
            {
                self.after_salu(1, M0)
            }
            Operation::Alu(alu) if alu.shuffle.is_some() => {
                each(&instruction.reads)
                    .filter(|&register| register >= V0)
                    .try_for_each(|each| self.after_valu(2, each))?;
                self.after_valu(5, EXEC)
            }
            Operation::Access(access) => match instruction.unit {
                Unit::ScalarMemory if self.is_si => scalars.try_for_each(|register| {
                    self.after_valu(4, register)?;
                    self.after_salu(
                        if matches!(access.transfer, Transfer::LoadBuffer(_)) { 4 } else { 0 },
                        register,
                    )
                }),
                Unit::VectorMemory if !self.is_si => {
                    scalars.try_for_each(|register| self.after_valu(5, register))
                }
                _ => Ok(()),
            },
            Operation::Steering(Steering { control, sources, immediate, .. }) => {
                match (control, sources[1]) {
                    (Control::ReadLane | Control::WriteLane, Some(lane)) => match lane.value {
                        Value::Register(register) => self.after_valu(4, register),
                        _ => Ok(()),
                    },
                    (Control::GetReg | Control::SetReg | Control::SetRegLiteral, _) => {
                        let states = if self.is_si && *control != Control::GetReg { 1 } else { 2 };
                        self.need(states, self.setreg[*immediate as usize & 63], || "`s_setreg`".to_owned())
                    }
                    _ => Ok(()),
                }
            }
            Operation::Alu(_) => Ok(()),
        }
    }

    fn mark(&mut self, registers: impl Iterator<Item = u16>, note: impl Fn(&mut History)) {
        registers.for_each(|register| note(&mut self.history[usize::from(register)]));
    }

    fn record(&mut self, instruction: &Instruction) -> Result<()> {
        let (now, written) = (self.now, each(&instruction.writes));
        match (instruction.unit, &instruction.operation) {
            (_, Operation::Steering(Steering { control: Control::Nothing, .. })) => {}
            (Unit::VectorAlu, _) => self.mark(written, |history| history.valu_write = now),
            (Unit::ScalarAlu, _) => self.mark(written, |history| history.salu_write = now),
            (Unit::ScalarMemory, _) => {
                let number = self.scalar.issue();
                self.mark(written, |history| history.scalar_load = number);
            }
            (Unit::Lds, _) => self.touch_lds(instruction),
            (Unit::VectorMemory, operation) => {
                let number = self.vector.issue();
                self.mark(written, |history| history.vector_load = number);
                if let Operation::Access(access @ Access { data: [Some(_), _], .. }) = operation {
                    self.record_store(access, number);
                }
            }
        }
        let Operation::Steering(Steering { control, immediate, .. }) = instruction.operation else {
            return Ok(());
        };
        match control {
            Control::Nop => self.now += u64::from(immediate & if self.is_si { 7 } else { 15 }),
            Control::SetReg | Control::SetRegLiteral => self.setreg[immediate as usize & 63] = now,
            Control::Barrier if self.last_lds_store > self.lds.covered => {
                refuse!("no `s_waitcnt lgkmcnt` covers the wave's LDS stores")
            }
            Control::Wait => {
                self.vector.cover_all_but(immediate & 15 | if self.is_si { 0 } else { immediate >> 14 << 4 });
                self.exports.cover_all_but(immediate >> 4 & 7);
                self.lds.cover_all_but(immediate >> 8 & 15);
                // Scalar loads finish in any order.
                if immediate >> 8 & 15 == 0 {
                    self.scalar.cover_all_but(0);
                }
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

    fn record_store(&mut self, access: &Access, number: u64) {
        let data = || access.data.iter().flatten().flat_map(|tuple| tuple.registers());
        if self.is_si {
            let export = self.exports.issue();
            self.mark(data(), |history| (history.export, history.vector_store) = (export, number));
        } else if data().count() > 2
            && !matches!(access.addressing, Addressing::Buffer { scalar_offset: Value::Register(_), .. })
        {
            let now = self.now;
            self.mark(data(), |history| history.wide_store = now);
        }
    }
}
