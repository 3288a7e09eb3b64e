//! The table of intrinsics.

use xllc_backend::intrinsics::Effect::{Ordered, Pure, SetsFlags};
use xllc_backend::intrinsics::{Row, row};
use xllc_ir::Module;

use crate::instructions::{Arm, DOMAINS};
use crate::neon;

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Action>;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// This instruction on the arguments.
    Registers(Arm),
    /// This instruction on the last argument, which must pass the test, and then on any other.
    Constant(Arm, fn(i64) -> bool),
    /// This instruction on this number.
    Fixed(Arm, i64),
    /// This instruction, whose fields take the arguments in order.
    Fields(Arm),
    Neon(neon::intrinsics::Action),
    Trap,
    Hint,
    Prefetch,
    ClearCache,
    ReadCycles,
    CallProfiler,
}

pub fn resolve(module: &mut Module) -> Intrinsics {
    Intrinsics::from_tables(module, &[("", GENERIC), ("arm.", OWN), ("arm.neon.", neon::intrinsics::ROWS)])
}

const FULL_SYSTEM: i64 = 15;

fn is_domain(number: i64) -> bool {
    DOMAINS.iter().any(|each| each.1 == number)
}

static GENERIC: &[Row<Action>] = &[
    row("{trap,ubsantrap}", "...", Ordered, Action::Trap),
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
    row("sadd16", "i32:=,=", Ordered, Action::Registers(Arm::Sadd16)),
    row("sasx", "i32:=,=", Ordered, Action::Registers(Arm::Sasx)),
    row("ssax", "i32:=,=", Ordered, Action::Registers(Arm::Ssax)),
    row("ssub16", "i32:=,=", Ordered, Action::Registers(Arm::Ssub16)),
    row("sadd8", "i32:=,=", Ordered, Action::Registers(Arm::Sadd8)),
    row("ssub8", "i32:=,=", Ordered, Action::Registers(Arm::Ssub8)),
    row("qadd16", "i32:=,=", Pure, Action::Registers(Arm::Qadd16)),
    row("qasx", "i32:=,=", Pure, Action::Registers(Arm::Qasx)),
    row("qsax", "i32:=,=", Pure, Action::Registers(Arm::Qsax)),
    row("qsub16", "i32:=,=", Pure, Action::Registers(Arm::Qsub16)),
    row("qadd8", "i32:=,=", Pure, Action::Registers(Arm::Qadd8)),
    row("qsub8", "i32:=,=", Pure, Action::Registers(Arm::Qsub8)),
    row("shadd16", "i32:=,=", Pure, Action::Registers(Arm::Shadd16)),
    row("shasx", "i32:=,=", Pure, Action::Registers(Arm::Shasx)),
    row("shsax", "i32:=,=", Pure, Action::Registers(Arm::Shsax)),
    row("shsub16", "i32:=,=", Pure, Action::Registers(Arm::Shsub16)),
    row("shadd8", "i32:=,=", Pure, Action::Registers(Arm::Shadd8)),
    row("shsub8", "i32:=,=", Pure, Action::Registers(Arm::Shsub8)),
    row("uadd16", "i32:=,=", Ordered, Action::Registers(Arm::Uadd16)),
    row("uasx", "i32:=,=", Ordered, Action::Registers(Arm::Uasx)),
    row("usax", "i32:=,=", Ordered, Action::Registers(Arm::Usax)),
    row("usub16", "i32:=,=", Ordered, Action::Registers(Arm::Usub16)),
    row("uadd8", "i32:=,=", Ordered, Action::Registers(Arm::Uadd8)),
    row("usub8", "i32:=,=", Ordered, Action::Registers(Arm::Usub8)),
    row("uqadd16", "i32:=,=", Pure, Action::Registers(Arm::Uqadd16)),
    row("uqasx", "i32:=,=", Pure, Action::Registers(Arm::Uqasx)),
    row("uqsax", "i32:=,=", Pure, Action::Registers(Arm::Uqsax)),
    row("uqsub16", "i32:=,=", Pure, Action::Registers(Arm::Uqsub16)),
    row("uqadd8", "i32:=,=", Pure, Action::Registers(Arm::Uqadd8)),
    row("uqsub8", "i32:=,=", Pure, Action::Registers(Arm::Uqsub8)),
    row("uhadd16", "i32:=,=", Pure, Action::Registers(Arm::Uhadd16)),
    row("uhasx", "i32:=,=", Pure, Action::Registers(Arm::Uhasx)),
    row("uhsax", "i32:=,=", Pure, Action::Registers(Arm::Uhsax)),
    row("uhsub16", "i32:=,=", Pure, Action::Registers(Arm::Uhsub16)),
    row("uhadd8", "i32:=,=", Pure, Action::Registers(Arm::Uhadd8)),
    row("uhsub8", "i32:=,=", Pure, Action::Registers(Arm::Uhsub8)),
    row("sel", "i32:=,=", Ordered, Action::Registers(Arm::Sel)),
    row("smulbb", "i32:=,=", Pure, Action::Registers(Arm::Smulbb)),
    row("smulbt", "i32:=,=", Pure, Action::Registers(Arm::Smulbt)),
    row("smultb", "i32:=,=", Pure, Action::Registers(Arm::Smultb)),
    row("smultt", "i32:=,=", Pure, Action::Registers(Arm::Smultt)),
    row("smulwb", "i32:=,=", Pure, Action::Registers(Arm::Smulwb)),
    row("smulwt", "i32:=,=", Pure, Action::Registers(Arm::Smulwt)),
    row("smusd", "i32:=,=", Pure, Action::Registers(Arm::Smusd)),
    row("smusdx", "i32:=,=", Pure, Action::Registers(Arm::Smusdx)),
    row("usad8", "i32:=,=", Pure, Action::Registers(Arm::Usad8)),
    row("sxtab16", "i32:=,=", Pure, Action::Registers(Arm::Sxtab16)),
    row("uxtab16", "i32:=,=", Pure, Action::Registers(Arm::Uxtab16)),
    row("smuad", "i32:=,=", SetsFlags, Action::Registers(Arm::Smuad)),
    row("smuadx", "i32:=,=", SetsFlags, Action::Registers(Arm::Smuadx)),
    row("smlabb", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlabb)),
    row("smlabt", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlabt)),
    row("smlatb", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlatb)),
    row("smlatt", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlatt)),
    row("smlawb", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlawb)),
    row("smlawt", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlawt)),
    row("smlad", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlad)),
    row("smladx", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smladx)),
    row("smlsd", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlsd)),
    row("smlsdx", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Smlsdx)),
    row("usada8", "i32:=,=,=", SetsFlags, Action::Registers(Arm::Usada8)),
    row("sxtb16", "i32:=", Pure, Action::Registers(Arm::Sxtb16)),
    row("uxtb16", "i32:=", Pure, Action::Registers(Arm::Uxtb16)),
    row("mrc", "i32:imm*5", Ordered, Action::Fields(Arm::Mrc)),
    row("mcr", ":imm,imm,i32,imm*3", Ordered, Action::Fields(Arm::Mcr)),
    row("mrrc", "i32,i32:imm*3", Ordered, Action::Fields(Arm::Mrrc)),
    row("mcrr", ":imm,imm,i32,i32,imm", Ordered, Action::Fields(Arm::Mcrr)),
    row("cdp", ":imm*6", Ordered, Action::Fields(Arm::Cdp)),
    row("dbg", ":imm", Ordered, Action::Fields(Arm::Dbg)),
    row("ssat16", "i32:=,imm", SetsFlags, Action::Constant(Arm::Ssat16, |bits| (1..=16).contains(&bits))),
    row("usat16", "i32:=,imm", SetsFlags, Action::Constant(Arm::Usat16, |bits| bits < 16)),
];
