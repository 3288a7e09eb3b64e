//! The table of intrinsics.

use xllc_backend::intrinsics::Effect::{Ordered, SetsFlags};
use xllc_backend::intrinsics::{Row, row};
use xllc_ir::Module;

use crate::instructions::{Arm, DOMAINS};

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Action>;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// This instruction on the arguments.
    Registers(Arm),
    /// This instruction on the last argument, which must pass the test, and then on any other.
    Constant(Arm, fn(i64) -> bool),
    /// This instruction on this number.
    Fixed(Arm, i64),
    Hint,
    Prefetch,
    ClearCache,
    ReadCycles,
    CallProfiler,
}

pub fn resolve(module: &mut Module) -> Intrinsics {
    Intrinsics::from_tables(module, &[("", GENERIC), ("arm.", OWN)])
}

/// The operand of the `udf` that llc uses for a trap.
const TRAP: i64 = 0xfdee;
const FULL_SYSTEM: i64 = 15;

fn is_domain(number: i64) -> bool {
    DOMAINS.iter().any(|each| each.1 == number)
}

static GENERIC: &[Row<Action>] = &[
    row("{trap,ubsantrap}", "...", Ordered, Action::Fixed(Arm::Udf, TRAP)),
    row("debugtrap", ":", Ordered, Action::Fixed(Arm::Bkpt, 0)),
    row("prefetch", "...", Ordered, Action::Prefetch),
    row("clear_cache", ":p,p", Ordered, Action::ClearCache),
    row("readcyclecounter", "i64:", Ordered, Action::ReadCycles),
];

static OWN: &[Row<Action>] = &[
    row("qadd", "i32:=,=", SetsFlags, Action::Registers(Arm::Qadd)),
    row("qsub", "i32:=,=", SetsFlags, Action::Registers(Arm::Qsub)),
    row("ssat", "i32:=,imm", SetsFlags, Action::Constant(Arm::Ssat, |bits| (1..=32).contains(&bits))),
    row("usat", "i32:=,imm", SetsFlags, Action::Constant(Arm::Usat, |bits| bits < 32)),
    row("dmb", ":imm", Ordered, Action::Constant(Arm::Dmb, is_domain)),
    row("dsb", ":imm", Ordered, Action::Constant(Arm::Dsb, is_domain)),
    row("isb", ":imm", Ordered, Action::Constant(Arm::Isb, |domain| domain == FULL_SYSTEM)),
    row("undefined", ":imm", Ordered, Action::Constant(Arm::Udf, |number| number <= 0xffff)),
    row("hint", ":imm", Ordered, Action::Hint),
    row("clrex", ":", Ordered, Action::Registers(Arm::Clrex)),
    row("get.fpscr", "i32:", Ordered, Action::Registers(Arm::Vmrs)),
    row("set.fpscr", ":i32", Ordered, Action::Registers(Arm::Vmsr)),
    row("gnu.eabi.mcount", ":", Ordered, Action::CallProfiler),
];
