//! The table of intrinsics.

use xllc_backend::intrinsics::Effect::{self, Ordered, Pure, SetsFlags};
use xllc_backend::intrinsics::{Row, row};
use xllc_ir::Module;

use crate::instructions::X;
use crate::processors::SSE2;

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Action>;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// This instruction on the arguments.
    Vector(X),
    /// This instruction, which has no operand.
    Bare(X),
    /// This instruction on what the argument points to.
    OnMemory(X),
    Prefetch,
    ReadCycles,
    Nothing,
}

pub fn resolve(module: &mut Module) -> Intrinsics {
    Intrinsics::from_tables(module, &[("", GENERIC), ("x86.", OWN)])
}

static GENERIC: &[Row<Action>] = &[
    row("{trap,ubsantrap}", "...", Ordered, Action::Bare(X::Trap)),
    row("debugtrap", ":", Ordered, Action::Bare(X::Breakpoint)),
    row("prefetch", "...", Ordered, Action::Prefetch),
    row("readcyclecounter", "i64:", Ordered, Action::ReadCycles),
    row("clear_cache", ":p,p", Ordered, Action::Nothing),
];

const fn sse(name: &'static str, signature: &'static str, effect: Effect, x: X) -> Row<Action> {
    row(name, signature, effect, Action::Vector(x)).needing(SSE2)
}

static OWN: &[Row<Action>] = &[
    row("rdtsc", "i64:", Ordered, Action::ReadCycles),
    row("sse2.pause", ":", Ordered, Action::Bare(X::Pause)),
    row("sse2.mfence", ":", Ordered, Action::Bare(X::Fence)),
    row("sse2.lfence", ":", Ordered, Action::Bare(X::LoadFence)),
    row("sse.sfence", ":", Ordered, Action::Bare(X::StoreFence)),
    row("sse.stmxcsr", ":p", Ordered, Action::OnMemory(X::SaveVectorControl)),
    row("sse.ldmxcsr", ":p", Ordered, Action::OnMemory(X::LoadVectorControl)),
    sse("sse.min.ps", "v4f32:=,=", SetsFlags, X::Minps),
    sse("sse.max.ps", "v4f32:=,=", SetsFlags, X::Maxps),
    sse("sse.min.ss", "v4f32:=,=", SetsFlags, X::Minss),
    sse("sse.max.ss", "v4f32:=,=", SetsFlags, X::Maxss),
    sse("sse.movmsk.ps", "i32:v4f32", Pure, X::Movmskps),
    sse("sse2.min.pd", "v2f64:=,=", SetsFlags, X::Minpd),
    sse("sse2.max.pd", "v2f64:=,=", SetsFlags, X::Maxpd),
    sse("sse2.min.sd", "v2f64:=,=", SetsFlags, X::Minsd),
    sse("sse2.max.sd", "v2f64:=,=", SetsFlags, X::Maxsd),
    sse("sse2.movmsk.pd", "i32:v2f64", Pure, X::Movmskpd),
    sse("sse2.pmovmskb.128", "i32:v16i8", Pure, X::Pmovmskb),
    sse("sse2.cvttps2dq", "v4i32:v4f32", SetsFlags, X::Cvttps2dq),
    sse("sse2.cvttpd2dq", "v4i32:v2f64", SetsFlags, X::Cvttpd2dq),
    sse("sse2.cvtpd2ps", "v4f32:v2f64", SetsFlags, X::Cvtpd2ps),
    sse("sse2.pmadd.wd", "v4i32:v8i16*2", Pure, X::Pmaddwd),
    sse("sse2.pmulh.w", "v8i16:=,=", Pure, X::Pmulhw),
    sse("sse2.pmulhu.w", "v8i16:=,=", Pure, X::Pmulhuw),
    sse("sse2.psad.bw", "v2i64:v16i8*2", Pure, X::Psadbw),
    sse("sse2.pavg.b", "v16i8:=,=", Pure, X::Pavgb),
    sse("sse2.pavg.w", "v8i16:=,=", Pure, X::Pavgw),
    sse("sse2.packsswb.128", "v16i8:v8i16*2", Pure, X::Packsswb),
    sse("sse2.packssdw.128", "v8i16:v4i32*2", Pure, X::Packssdw),
    sse("sse2.packuswb.128", "v16i8:v8i16*2", Pure, X::Packuswb),
    sse("sse2.psll.w", "v8i16:=,=", Pure, X::Psllw),
    sse("sse2.psll.d", "v4i32:=,=", Pure, X::Pslld),
    sse("sse2.psll.q", "v2i64:=,=", Pure, X::Psllq),
    sse("sse2.psrl.w", "v8i16:=,=", Pure, X::Psrlw),
    sse("sse2.psrl.d", "v4i32:=,=", Pure, X::Psrld),
    sse("sse2.psrl.q", "v2i64:=,=", Pure, X::Psrlq),
    sse("sse2.psra.w", "v8i16:=,=", Pure, X::Psraw),
    sse("sse2.psra.d", "v4i32:=,=", Pure, X::Psrad),
];
