//! Results that the pipeline does not wait for. Up to CDNA, code must count wait states. RDNA needs certain
//! instructions in between.

use super::Chip;
use super::instruction::{
    Access, Addressing, EXEC, Instruction, M0, Operation, Part, REGISTERS, RegisterName, Steering, Tuple,
    Unit, V0, VCC, Value,
};
use super::matrix::Product;
use super::scoreboard::each;
use super::table::{Control, Flags, Transfer};
use crate::error::{Result, refuse};

/// Later than any hazard of an event at time zero lasts.
const START: u64 = 32;

/// When each thing last happened to a register.
#[derive(Clone, Copy, Default)]
struct Times {
    valu_write: u64,
    salu_write: u64,
    wide_store: u64,
    transcendental_write: u64,
    partial_write: u64,
    product_write: Option<(u64, Product)>,
    /// With the passes of the MFMA.
    addend_read: (u64, u64),
}

pub struct WaitStates {
    chip: Chip,
    now: u64,
    setreg: [u64; 64],
    times: Vec<Times>,
}

impl WaitStates {
    pub fn new(chip: Chip) -> Self {
        Self { chip, now: START, setreg: [0; 64], times: vec![Times::default(); REGISTERS] }
    }

    fn of(&self, register: u16) -> &Times {
        &self.times[usize::from(register)]
    }

    pub fn issue(&mut self, instruction: &Instruction) -> Result<()> {
        self.check(instruction)?;
        if self.chip.is_cdna() {
            self.check_forwarding(instruction)?;
            self.check_products(instruction)?;
        }
        self.record(instruction);
        Ok(())
    }

    fn need(&self, states: u64, since: u64, event: &str, register: Option<u16>) -> Result<()> {
        let passed = self.now - since - 1;
        if passed < states {
            let name = register.map_or(String::new(), |register| format!(" {}", RegisterName(register)));
            refuse!("needs {states} wait states after {event}{name}, and has {passed}");
        }
        Ok(())
    }

    fn after_valu(&self, states: u64, register: u16) -> Result<()> {
        self.need(states, self.of(register).valu_write, "the VALU wrote", Some(register))
    }

    fn after_salu(&self, states: u64, register: u16) -> Result<()> {
        self.need(states, self.of(register).salu_write, "the SALU wrote", Some(register))
    }

    fn check(&self, instruction: &Instruction) -> Result<()> {
        let is_si = self.chip == Chip::Si;
        for register in each(&instruction.writes).filter(|_| instruction.unit == Unit::VectorAlu) {
            self.need(
                1 + u64::from(self.chip.is_cdna()),
                self.of(register).wide_store,
                "a wide store read",
                Some(register),
            )?;
        }
        let mut scalars = each(&instruction.reads).filter(|&register| register < V0);
        match &instruction.operation {
            Operation::Alu(alu) if alu.has(Flags::READS_VCC) => {
                (VCC..VCC + 2).try_for_each(|half| self.after_valu(4, half))
            }
            Operation::Alu(alu) if alu.has(Flags::RELATIVE_SOURCE | Flags::RELATIVE_RESULT) && !is_si => {
                self.after_salu(1, M0)
            }
            Operation::Alu(alu) if alu.shuffle.is_some() => {
                each(&instruction.reads)
                    .filter(|&register| register >= V0)
                    .try_for_each(|each| self.after_valu(2, each))?;
                self.after_valu(5, EXEC)
            }
            Operation::Access(access) => match instruction.unit {
                Unit::ScalarMemory if is_si => scalars.try_for_each(|register| {
                    self.after_valu(4, register)?;
                    self.after_salu(
                        if matches!(access.transfer, Transfer::LoadBuffer(_)) { 4 } else { 0 },
                        register,
                    )
                }),
                Unit::VectorMemory if !is_si => {
                    self.after_salu(access.to_lds.into(), M0)?;
                    scalars.try_for_each(|register| self.after_valu(5, register))
                }
                _ => Ok(()),
            },
            Operation::Steering(Steering { control, sources, immediate, .. }) => {
                match (control, sources[1].map(|lane| lane.value)) {
                    (Control::ReadLane | Control::WriteLane, Some(Value::Register(register))) => {
                        self.after_valu(4, register)
                    }
                    (Control::GetReg | Control::SetReg | Control::SetRegLiteral, _) => {
                        let states = if is_si && *control != Control::GetReg { 1 } else { 2 };
                        self.need(states, self.setreg[*immediate as usize & 63], "`s_setreg`", None)
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    /// What CDNA's vector unit does not forward to itself.
    fn check_forwarding(&self, instruction: &Instruction) -> Result<()> {
        if instruction.unit != Unit::VectorAlu {
            return Ok(());
        }
        let control = instruction.operation.control();
        let reads_lane = matches!(control, Some(Control::ReadLane | Control::ReadFirstLane));
        let is_product = matches!(instruction.operation, Operation::Product(_));
        if reads_lane || is_product || control == Some(Control::WriteLane) {
            self.after_valu(4, EXEC)?;
        }
        for register in each(&instruction.reads) {
            let times = self.of(register);
            self.after_valu(if register < V0 || is_product { 2 } else { reads_lane.into() }, register)?;
            self.need(
                (!instruction.is_transcendental).into(),
                times.transcendental_write,
                "a transcendental wrote",
                Some(register),
            )?;
            self.need(1, times.partial_write, "a part was written of", Some(register))?;
        }
        Ok(())
    }

    fn check_products(&self, instruction: &Instruction) -> Result<()> {
        let after_product =
            |register: u16, states: &dyn Fn(&Product) -> u64| match self.of(register).product_write {
                Some((time, earlier)) => self.need(states(&earlier), time, "an MFMA wrote", Some(register)),
                None => Ok(()),
            };
        let passes_and = |more: u64| {
            move |earlier: &Product| earlier.shape.passes() + more - u64::from(earlier.shape.is_single())
        };
        if let Operation::Product(product) = &instruction.operation {
            each(&product.factors).try_for_each(|register| after_product(register, &passes_and(3)))?;
            let Some(addend) = product.addend.tuple(product.result.count) else { return Ok(()) };
            let states =
                |earlier: &Product| if earlier.result == addend { 0 } else { passes_and(1)(earlier) };
            return addend.registers().try_for_each(|register| after_product(register, &states));
        }
        each(&instruction.reads)
            .chain(each(&instruction.writes))
            .try_for_each(|register| after_product(register, &passes_and(3)))?;
        each(&instruction.writes).try_for_each(|register| {
            let (time, passes) = self.of(register).addend_read;
            self.need(passes.saturating_sub(1), time, "an MFMA added", Some(register))
        })
    }

    fn mark(&mut self, registers: impl Iterator<Item = u16>, note: impl Fn(&mut Times)) {
        registers.for_each(|register| note(&mut self.times[usize::from(register)]));
    }

    fn record(&mut self, instruction: &Instruction) {
        let (now, written) = (self.now, || each(&instruction.writes));
        match (instruction.unit, &instruction.operation) {
            (_, &Operation::Product(product)) => {
                self.mark(written(), |times| times.product_write = Some((now, product)));
                let addend =
                    product.addend.tuple(product.result.count).filter(|_| !product.shape.is_single());
                self.mark(addend.into_iter().flat_map(Tuple::registers), |times| {
                    times.addend_read = (now, product.shape.passes())
                });
            }
            (Unit::VectorAlu, operation) => {
                self.mark(written(), |times| times.valu_write = now);
                if instruction.is_transcendental {
                    self.mark(written(), |times| times.transcendental_write = now);
                }
                let is_partial = |alu: &super::instruction::Alu| {
                    alu.part != Part::WHOLE && (alu.part.shift != 0 || !alu.has(Flags::OP_SEL | Flags::MIXED))
                };
                if operation.alus().iter().any(is_partial) {
                    self.mark(written(), |times| times.partial_write = now);
                }
            }
            (Unit::ScalarAlu, _) => self.mark(written(), |times| times.salu_write = now),
            (Unit::VectorMemory, Operation::Access(Access { data, addressing, .. }))
                if self.chip != Chip::Si =>
            {
                let data = || data.iter().flatten().flat_map(|tuple| tuple.registers());
                if data().count() > 2
                    && !matches!(addressing, Addressing::Buffer { scalar_offset: Value::Register(_), .. })
                {
                    self.mark(data(), |times| times.wide_store = now);
                }
            }
            _ => {}
        }
        if let Operation::Steering(Steering { control, immediate, .. }) = instruction.operation {
            match control {
                Control::Nop => self.now += u64::from(immediate & if self.chip == Chip::Si { 7 } else { 15 }),
                Control::SetReg | Control::SetRegLiteral => self.setreg[immediate as usize & 63] = now,
                _ => {}
            }
        }
        self.now += 1;
    }
}

/// A transcendental's result on its way.
struct Approaching {
    registers: Tuple,
    halves: u8,
    /// The VALU instructions since, and the transcendentals among them.
    valus: u32,
    transcendentals: u32,
}

pub struct Interlocks {
    chip: Chip,
    /// Of the last VALU instruction.
    was_cmpx: bool,
    last_product: Option<Tuple>,
    approaching: Vec<Approaching>,
    /// Sets of SGPRs.
    watched: u128,
    salu_written: u128,
    valu_written: u128,
}

const VCC_BITS: u128 = 3 << VCC;

fn scalar_set(tuples: &[Tuple]) -> u128 {
    each(tuples).filter(|&register| register < M0).fold(0, |set, register| set | 1 << register)
}

fn halves(part: Part) -> u8 {
    if part == Part::WHOLE { 3 } else { 1 << (part.shift / 16) }
}

impl Interlocks {
    pub fn new(chip: Chip) -> Self {
        Self {
            chip,
            was_cmpx: false,
            last_product: None,
            approaching: Vec::new(),
            watched: 0,
            salu_written: 0,
            valu_written: 0,
        }
    }

    pub fn issue(&mut self, instruction: &Instruction) -> Result<()> {
        if instruction.unit == Unit::VectorAlu {
            self.follow_valu(instruction)?;
        }
        if self.chip == Chip::Gfx1100 {
            self.follow_transcendentals(instruction)
        } else {
            self.follow_sgprs(instruction)
        }
    }

    fn follow_valu(&mut self, instruction: &Instruction) -> Result<()> {
        let operation = &instruction.operation;
        match operation.control() {
            Some(Control::PermuteRow(_)) if self.was_cmpx => {
                refuse!("needs a VALU instruction after `v_cmpx`")
            }
            Some(Control::Nothing) => {}
            _ => self.was_cmpx = operation.alus().iter().any(|alu| alu.has(Flags::CMPX)),
        }
        let earlier = self.last_product.take();
        if let Operation::Product(product) = operation {
            if let Some(register) = each(&product.factors)
                .find(|register| earlier.is_some_and(|tuple| tuple.registers().contains(register)))
            {
                refuse!("needs a VALU instruction after the WMMA that wrote {}", RegisterName(register));
            }
            self.last_product = Some(product.result);
        }
        Ok(())
    }

    fn follow_transcendentals(&mut self, instruction: &Instruction) -> Result<()> {
        let alus = instruction.operation.alus();
        match (instruction.unit, &instruction.operation) {
            (Unit::VectorMemory | Unit::Lds, _) => self.approaching.clear(),
            (_, Operation::Steering(Steering { control: Control::WaitAlu, immediate, .. }))
                if immediate >> 12 == 0 =>
            {
                self.approaching.clear()
            }
            (Unit::VectorAlu, _) => {
                for earlier in &mut self.approaching {
                    let holds = |register: &u16| earlier.registers.registers().contains(register);
                    let mut sources = alus.iter().flat_map(|alu| alu.sources.iter().chain(&alu.high_sources));
                    let takes_it = alus.is_empty()
                        || sources.any(|source| {
                            halves(source.part) & earlier.halves != 0
                                && each(source.value.tuple(source.ty.registers()).as_slice())
                                    .any(|register| holds(&register))
                        });
                    if let Some(register) = each(&instruction.reads).find(holds).filter(|_| takes_it) {
                        refuse!(
                            "needs `va_vdst(0)` after the transcendental that wrote {}",
                            RegisterName(register)
                        );
                    }
                    earlier.valus += 1;
                    earlier.transcendentals += u32::from(instruction.is_transcendental);
                }
                self.approaching.retain(|earlier| earlier.valus < 6 && earlier.transcendentals < 2);
                if instruction.is_transcendental {
                    self.approaching.push(Approaching {
                        registers: instruction.writes[0],
                        halves: halves(alus[0].part),
                        valus: 0,
                        transcendentals: 0,
                    });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn follow_sgprs(&mut self, instruction: &Instruction) -> Result<()> {
        let (read, written) = (scalar_set(&instruction.reads), scalar_set(&instruction.writes));
        let check = |pending: u128, unit: &str| match read & pending {
            0 => Ok(()),
            found => refuse!(
                "needs `s_wait_alu` after the {unit} wrote {}",
                RegisterName(found.trailing_zeros() as u16)
            ),
        };
        match (instruction.unit, &instruction.operation) {
            (Unit::ScalarMemory, _)
            | (_, Operation::Access(Access { addressing: Addressing::Buffer { .. }, .. })) => {
                (self.salu_written, self.valu_written) = (0, 0)
            }
            (_, Operation::Steering(Steering { control: Control::WaitAlu, immediate, .. })) => {
                if immediate & 1 == 0 {
                    self.salu_written = 0;
                }
                if immediate & 2 == 0 {
                    self.valu_written &= !VCC_BITS;
                }
                if immediate >> 9 & 7 == 0 {
                    self.valu_written &= VCC_BITS;
                }
            }
            (Unit::ScalarAlu, _) => {
                check(self.salu_written & !VCC_BITS, "SALU")?;
                if read & VCC_BITS != 0 {
                    self.salu_written &= !VCC_BITS;
                }
                if read != 0 {
                    self.valu_written = 0;
                }
                // A call's return address is there by the time that the wave has fetched its callee.
                if instruction.operation.control() != Some(Control::SwapPc) {
                    self.salu_written |= written & self.watched;
                }
            }
            (Unit::VectorAlu, _) => {
                check(self.salu_written, "SALU")?;
                check(self.valu_written, "VALU")?;
                const EVEN: u128 = u128::MAX / 3;
                self.watched |= 3 * ((read | read >> 1) & EVEN);
                self.valu_written |= written & self.watched;
            }
            _ => {}
        }
        Ok(())
    }
}
