//! Allocates random loops for an imaginary machine that is larger than any target: 640 units in six banks.

use xllc_backend::analysis::Analyses;
use xllc_backend::machine::{
    Bank, Class, ClassInfo, Inst, InstInfo, Isa, MachineFunction, NO_ISA, Opcode, Operand, Reg, RegSet,
    Traits, Unit,
};
use xllc_backend::{regalloc, table_of};
use xllc_ir::{Block, Module};

const WORK: Opcode = Opcode(Opcode::FIRST_TARGET);
const CALL: Opcode = Opcode(Opcode::FIRST_TARGET + 1);
const BRANCH: Opcode = Opcode(Opcode::FIRST_TARGET + 2);

const fn bank(name: &'static str, first: Unit, end: Unit, unit_bytes: u32) -> Bank {
    Bank { name, units: first..end, unit_bytes, per_lane: false, rotate: false }
}

const fn row(opcode: usize) -> InstInfo {
    let traits = match Opcode(opcode as u16) {
        WORK => Traits::SIDE_EFFECTS,
        CALL => Traits::CALL,
        BRANCH => Traits::TERMINATOR.union(Traits::CONDITIONAL),
        _ => return InstInfo::shared(opcode),
    };
    InstInfo { traits, ..InstInfo::PLAIN }
}

static ISA: Isa = Isa {
    banks: &[
        bank("s", 0, 104, 4),
        bank("v", 104, 360, 4),
        bank("a", 360, 616, 4),
        bank("p", 616, 620, 1),
        bank("x", 620, 632, 32),
        bank("h", 632, 640, 128),
    ],
    classes: &[
        ClassInfo::new("s", 0, 1, RegSet::of(0..104)),
        ClassInfo::new("v4", 1, 4, RegSet::EMPTY.with_every(104..360, 4)),
        ClassInfo::new("a16", 2, 16, RegSet::EMPTY.with_every(360..616, 16)),
        ClassInfo::new("p", 3, 1, RegSet::of(616..620)),
        ClassInfo::new("x", 4, 1, RegSet::of(620..632)),
        ClassInfo { narrow_bytes: Some(8), ..ClassInfo::new("double", 4, 1, RegSet::of(620..632)) },
        ClassInfo::new("h2", 5, 2, RegSet::EMPTY.with_every(632..640, 2)),
    ],
    instructions: &table_of!(BRANCH.0 as usize + 1, |opcode| row(opcode)),
    row_name: |row| ["work", "call", "branch"][row],
    invert_branch: NO_ISA.invert_branch,
    commute: |_| false,
    issue_width: 1,
};

/// By class.
const SPILL_BYTES: [u64; 7] = [4, 16, 64, 1, 32, 8, 256];
static CLOBBERED: RegSet = RegSet::of(0..50).with(200..500).with(616..626).with(636..640);

struct Generator {
    function: MachineFunction,
    values: Vec<Reg>,
    state: u64,
}

impl Generator {
    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % count
    }

    fn work(&mut self, block: Block, count: usize) {
        for _ in 0..count {
            let class = Class(self.below(ISA.classes.len()) as u8);
            let result = self.function.new_reg(class);
            let mut inst = Inst::new(WORK, &[Operand::def(result)]);
            if !self.values.is_empty() {
                let index = self.below(self.values.len());
                inst.operands.push(Operand::read(self.values[index]));
            }
            self.function[block].insts.push(inst);
            self.values.push(result);
            if self.below(30) == 0 {
                self.function[block].insts.push(Inst::new(CALL, &[Operand::Clobbers(&CLOBBERED)]));
            }
        }
    }

    /// Each value of the entry goes round the loop in a phi, or lives through it, and all are read at the end.
    fn one_loop(seed: u64) -> MachineFunction {
        let mut this = Self { function: MachineFunction::new(&ISA), values: Vec::new(), state: seed };
        this.function.allocatable = RegSet::of(0..640);
        this.function.callee_saved = RegSet::of(0..640) - CLOBBERED;
        let [entry, body, exit] = [1.0, 8.0, 1.0].map(|frequency| this.function.add_block(frequency));
        for (from, to, probability) in [(entry, body, 1.0), (body, body, 0.875), (body, exit, 0.125)] {
            this.function.add_edge(from, to, probability);
        }
        this.work(entry, 150);
        this.function[entry].insts.push(Inst::jump(body));

        let firsts: Vec<Reg> = this.values.drain(..30).collect();
        for &first in &firsts {
            let phi = this.function.new_reg(this.function.class_of(first));
            this.function[body]
                .insts
                .push(Inst::new(Opcode::PHI, &[Operand::def(phi), Operand::read(first)]));
            this.values.push(phi);
        }
        this.work(body, 60);
        for (index, &first) in firsts.iter().enumerate() {
            let is_alike = |other: &&Reg| this.function.class_of(**other) == this.function.class_of(first);
            let alike: Vec<Reg> = this.values.iter().filter(is_alike).copied().collect();
            let next = alike[this.below(alike.len())];
            this.function[body].insts[index].operands.push(Operand::read(next));
        }
        this.function[body].insts.extend([Inst::new(BRANCH, &[Operand::Block(body)]), Inst::jump(exit)]);

        let reads = this.values.iter().map(|&value| Inst::new(WORK, &[Operand::read(value)]));
        this.function[exit].insts.extend(reads.chain([Inst::new(Opcode::UNREACHABLE, &[])]));
        this.function
    }
}

#[test]
fn every_bank_is_allocated_rightly_and_spilled_by_class() {
    let (mut written, mut slot_sizes) = (RegSet::EMPTY, Vec::new());
    for (seed, effort) in (0..30).zip([regalloc::Effort::Full, regalloc::Effort::Quick].into_iter().cycle()) {
        let mut function = Generator::one_loop(seed);
        let original =
            regalloc::allocate(&mut function, &Analyses::default(), effort, true).unwrap().unwrap();
        regalloc::check(&Module::default(), &original, &function).unwrap();
        written |= function.written_units();
        slot_sizes.extend(function.frame.slots.values().map(|slot| slot.size));
    }
    assert_eq!(written.last(), Some(639));
    assert!(slot_sizes.iter().all(|size| SPILL_BYTES.contains(size)), "{slot_sizes:?}");
    assert!(SPILL_BYTES[2..].iter().all(|size| slot_sizes.contains(size)), "{slot_sizes:?}");
}
