//! The table of intrinsics.

use xllc_backend::intrinsics::Effect::{AcrossLanes, Convergent, Ordered, Pure, Reads};
use xllc_backend::intrinsics::Spread::{AsOperands, Divergent, Uniform};
use xllc_backend::intrinsics::{Row, row};
use xllc_ir::intrinsic::{Meaning, Synonym, synonym};
use xllc_ir::{Module, RmwOp, SyncScope};

use super::Role::{Bits, Old, Piece, Source, Zero};
use super::{Action, Intrinsics, Role, buffers, matrices};
use crate::abi::Input;
use crate::instructions::{I, RowFlags, modifier::SELECT_RESULT};
use crate::operations::Special;
use crate::processors::{DPP, GFX10_NAMES, IDS_IN_TRAP_REGISTERS};
use crate::subtarget::space;

pub fn resolve(module: &mut Module) -> Intrinsics {
    Intrinsics::from_tables(
        module,
        &[
            ("", GENERIC),
            ("amdgcn.", OWN),
            ("amdgcn.", buffers::ROWS),
            ("amdgcn.", matrices::ROWS),
            ("r600.read.", GRID),
        ],
    )
}

/// An intrinsic of one instruction, whose row has its effects and what it needs.
const fn one(name: &'static str, signature: &'static str, id: I) -> Row<Action> {
    let instruction = id.row();
    let effect = match (instruction.has(RowFlags::EFFECT), instruction.has(RowFlags::CONVERGENT)) {
        _ if instruction.has(RowFlags::LOAD) => Reads,
        (false, false) => Pure,
        (false, true) => AcrossLanes,
        (true, false) => Ordered,
        (true, true) => Convergent,
    };
    let spread = if instruction.differs_by_lane() { Divergent } else { AsOperands };
    row(name, signature, effect, Action::Instruction(id)).needing(instruction.needs).spreading(spread)
}

/// The same, with more to say of the arguments.
const fn form(
    name: &'static str,
    signature: &'static str,
    ids: &'static [I],
    roles: &'static [Role],
) -> Row<Action> {
    Row { action: Action::Form(ids, roles), ..one(name, signature, ids[0]) }
}

const fn input(name: &'static str, signature: &'static str, input: Input) -> Row<Action> {
    row(name, signature, Pure, Action::Input(input))
}

static GENERIC: &[Row<Action>] = &[
    row("{trap,ubsantrap}", ":...", Ordered, Action::Bare(Special::Trap)),
    row("debugtrap", ":", Ordered, Action::DebugTrap),
    row("prefetch", ":...", Ordered, Action::Bare(Special::CompilerFence)),
    row("readcyclecounter", "i64:", Ordered, Action::CycleCounter),
    row("readsteadycounter", "i64:", Ordered, Action::SteadyCounter),
    row("experimental.convergence.{entry,anchor,loop}", "any:", AcrossLanes, Action::ConvergenceToken),
    row("read{,_volatile}_register", "i:any", Convergent, Action::ReadRegister),
    row("stacksave", "p5:", Ordered, Action::Special(Special::StackSave)),
    row("stackrestore", ":p5", Ordered, Action::Special(Special::StackRestore)),
];

static GRID: &[Row<Action>] = &[
    row("ngroups.x", "i32:", Pure, Action::GridWord(0)),
    row("ngroups.y", "i32:", Pure, Action::GridWord(1)),
    row("ngroups.z", "i32:", Pure, Action::GridWord(2)),
    row("global.size.x", "i32:", Pure, Action::GridWord(3)),
    row("global.size.y", "i32:", Pure, Action::GridWord(4)),
    row("global.size.z", "i32:", Pure, Action::GridWord(5)),
    row("local.size.x", "i32:", Pure, Action::GridWord(6)),
    row("local.size.y", "i32:", Pure, Action::GridWord(7)),
    row("local.size.z", "i32:", Pure, Action::GridWord(8)),
];

const TO_SCALED: &[Role] = &[Old, Source, Source, Source, Bits(SELECT_RESULT)];
const FROM_SCALED: &[Role] = &[Source, Source, Piece(16)];

static OWN: &[Row<Action>] = &[
    // What a kernel is given.
    input("dispatch.ptr", "p4:", Input::DispatchPointer),
    input("queue.ptr", "p4:", Input::QueuePointer),
    input("kernarg.segment.ptr", "p4:", Input::Arguments),
    input("implicitarg.ptr", "p4:", Input::ImplicitArguments),
    input("dispatch.id", "i64:", Input::DispatchId),
    input("workgroup.id.x", "i32:", Input::GroupX),
    input("workgroup.id.y", "i32:", Input::GroupY),
    input("workgroup.id.z", "i32:", Input::GroupZ),
    input("workitem.id.x", "i32:", Input::ItemX).spreading(Divergent),
    input("workitem.id.y", "i32:", Input::ItemY).spreading(Divergent),
    input("workitem.id.z", "i32:", Input::ItemZ).spreading(Divergent),
    row("wavefrontsize", "i:", Pure, Action::WaveSize),
    row("groupstaticsize", "i32:", Pure, Action::StaticLdsSize),
    row("is.shared", "i1:p0", Pure, Action::LiesIn(space::LOCAL)),
    row("is.private", "i1:p0", Pure, Action::LiesIn(space::PRIVATE)),
    // Floats.
    one("rcp", "f16:=", I::v_rcp_f16),
    one("rcp", "f32:=", I::v_rcp_f32),
    one("rcp", "f64:=", I::v_rcp_f64),
    one("rsq", "f16:=", I::v_rsq_f16),
    one("rsq", "f32:=", I::v_rsq_f32),
    one("rsq", "f64:=", I::v_rsq_f64),
    one("sqrt", "f16:=", I::v_sqrt_f16),
    one("sqrt", "f32:=", I::v_sqrt_f32),
    one("sqrt", "f64:=", I::v_sqrt_f64),
    one("exp2", "f16:=", I::v_exp_f16),
    one("exp2", "f32:=", I::v_exp_f32),
    one("log", "f16:=", I::v_log_f16),
    one("log", "f32:=", I::v_log_f32),
    one("sin", "f16:=", I::v_sin_f16),
    one("sin", "f32:=", I::v_sin_f32),
    one("cos", "f16:=", I::v_cos_f16),
    one("cos", "f32:=", I::v_cos_f32),
    one("fract", "f16:=", I::v_fract_f16),
    one("fract", "f32:=", I::v_fract_f32),
    one("fract", "f64:=", I::v_fract_f64),
    one("frexp.mant", "f16:=", I::v_frexp_mant_f16),
    one("frexp.mant", "f32:=", I::v_frexp_mant_f32),
    one("frexp.mant", "f64:=", I::v_frexp_mant_f64),
    one("frexp.exp", "i16:f16", I::v_frexp_exp_i16_f16),
    one("frexp.exp", "i32:f32", I::v_frexp_exp_i32_f32),
    one("frexp.exp", "i32:f64", I::v_frexp_exp_i32_f64),
    one("ldexp", "f32:=,i32", I::v_ldexp_f32),
    one("ldexp", "f64:=,i32", I::v_ldexp_f64),
    one("rcp.legacy", "f32:=", I::v_rcp_legacy_f32),
    one("rsq.legacy", "f32:=", I::v_rsq_legacy_f32),
    one("log.clamp", "f32:=", I::v_log_clamp_f32),
    row(
        "fmul.legacy",
        "f32:=,=",
        Pure,
        Action::Form(&[I::v_mul_legacy_f32, I::long_mul_legacy_f32], &[Source; 2]),
    ),
    one("fmad.ftz", "f32:=*3", I::v_mad_f32),
    one("fmed3", "f32:=*3", I::v_med3_f32),
    one("class", "i1:f16,i32", I::v_cmp_class_f16),
    one("class", "i1:f32,i32", I::v_cmp_class_f32),
    one("class", "i1:f64,i32", I::v_cmp_class_f64),
    one("trig.preop", "f64:=,i32", I::v_trig_preop_f64),
    one("div.fmas", "f32:=*3,i1", I::v_div_fmas_f32),
    one("div.fmas", "f64:=*3,i1", I::v_div_fmas_f64),
    one("div.fixup", "f16:=*3", I::v_div_fixup_f16),
    one("div.fixup", "f32:=*3", I::v_div_fixup_f32),
    one("div.fixup", "f64:=*3", I::v_div_fixup_f64),
    one("cubeid", "f32:=*3", I::v_cubeid_f32),
    one("cubesc", "f32:=*3", I::v_cubesc_f32),
    one("cubetc", "f32:=*3", I::v_cubetc_f32),
    one("cubema", "f32:=*3", I::v_cubema_f32),
    row("div.scale", "f32,i1:=,=,imm", Pure, Action::DivideScale(I::v_div_scale_f32)),
    row("div.scale", "f64,i1:=,=,imm", Pure, Action::DivideScale(I::v_div_scale_f64)),
    row("rsq.clamp", "f32:=", Pure, Action::ClampedRoot(I::v_rsq_clamp_f32, I::v_rsq_f32)),
    row("rsq.clamp", "f64:=", Pure, Action::ClampedRoot(I::v_rsq_clamp_f64, I::v_rsq_f64)),
    one("cvt.pkrtz", "v2f16:f32*2", I::v_cvt_pkrtz_f16_f32),
    one("cvt.pknorm.i16", "v2i16:f32*2", I::v_cvt_pknorm_i16_f32),
    one("cvt.pknorm.u16", "v2i16:f32*2", I::v_cvt_pknorm_u16_f32),
    one("cvt.pk.i16", "v2i16:i32*2", I::v_cvt_pk_i16_i32),
    one("cvt.pk.u16", "v2i16:i32*2", I::v_cvt_pk_u16_u32),
    one("cvt.pk.u8.f32", "i32:f32,=,=", I::v_cvt_pk_u8_f32),
    form("cvt.f32.fp8", "f32:i32,imm", &[I::v_cvt_f32_fp8], &[Source, Piece(8)]),
    form("cvt.pk.f32.fp8", "v2f32:i32,imm", &[I::v_cvt_pk_f32_fp8], &[Source, Piece(16)]),
    form(
        "cvt.pk.fp8.f32",
        "i32:f32*2,=,imm",
        &[I::v_cvt_pk_fp8_f32],
        &[Source, Source, Old, Bits(SELECT_RESULT)],
    ),
    form("cvt.scalef32.pk.fp8.f32", "v2i16:=,f32*3,imm", &[I::v_cvt_scalef32_pk_fp8_f32], TO_SCALED),
    form("cvt.scalef32.pk.f32.fp8", "v2f32:i32,f32,imm", &[I::v_cvt_scalef32_pk_f32_fp8], FROM_SCALED),
    form("cvt.scalef32.pk.f16.fp8", "v2f16:i32,f32,imm", &[I::v_cvt_scalef32_pk_f16_fp8], FROM_SCALED),
    form("cvt.scalef32.pk.bf16.fp8", "v2bf16:i32,f32,imm", &[I::v_cvt_scalef32_pk_bf16_fp8], FROM_SCALED),
    form("cvt.f32.bf8", "f32:i32,imm", &[I::v_cvt_f32_bf8], &[Source, Piece(8)]),
    form("cvt.pk.f32.bf8", "v2f32:i32,imm", &[I::v_cvt_pk_f32_bf8], &[Source, Piece(16)]),
    form(
        "cvt.pk.bf8.f32",
        "i32:f32*2,=,imm",
        &[I::v_cvt_pk_bf8_f32],
        &[Source, Source, Old, Bits(SELECT_RESULT)],
    ),
    form("cvt.scalef32.pk.bf8.f32", "v2i16:=,f32*3,imm", &[I::v_cvt_scalef32_pk_bf8_f32], TO_SCALED),
    form("cvt.scalef32.pk.f32.bf8", "v2f32:i32,f32,imm", &[I::v_cvt_scalef32_pk_f32_bf8], FROM_SCALED),
    form("cvt.scalef32.pk.f16.bf8", "v2f16:i32,f32,imm", &[I::v_cvt_scalef32_pk_f16_bf8], FROM_SCALED),
    form("cvt.scalef32.pk.bf16.bf8", "v2bf16:i32,f32,imm", &[I::v_cvt_scalef32_pk_bf16_bf8], FROM_SCALED),
    // Integers.
    one("mul.i24", "i32:=,=", I::v_mul_i32_i24),
    one("mul.u24", "i32:=,=", I::v_mul_u32_u24),
    one("mulhi.i24", "i32:=,=", I::v_mul_hi_i32_i24),
    one("mulhi.u24", "i32:=,=", I::v_mul_hi_u32_u24),
    one("sffbh", "i32:=", I::v_ffbh_i32),
    one("ubfe", "i32:=*3", I::v_bfe_u32),
    one("sbfe", "i32:=*3", I::v_bfe_i32),
    one("alignbit", "i32:=*3", I::v_alignbit_b32),
    one("alignbyte", "i32:=*3", I::v_alignbyte_b32),
    one("perm", "i32:=*3", I::v_perm_b32),
    one("lerp", "i32:=*3", I::v_lerp_u8),
    one("sad.u8", "i32:=*3", I::v_sad_u8),
    one("sad.hi.u8", "i32:=*3", I::v_sad_hi_u8),
    one("sad.u16", "i32:=*3", I::v_sad_u16),
    one("msad.u8", "i32:=*3", I::v_msad_u8),
    row("mul.i24", "i64:i32*2", Pure, Action::WideProduct { signed: true }),
    row("mul.u24", "i64:i32*2", Pure, Action::WideProduct { signed: false }),
    // Across lanes.
    one("mbcnt.lo", "i32:=,=", I::v_mbcnt_lo_u32_b32),
    one("mbcnt.hi", "i32:=,=", I::v_mbcnt_hi_u32_b32),
    one("ds.swizzle", "i32:=,imm", I::ds_swizzle_b32),
    one("ds.permute", "i32:=,=", I::ds_permute_b32),
    one("ds.bpermute", "i32:=,=", I::ds_bpermute_b32),
    row("ballot", "i:i1", AcrossLanes, Action::Ballot).spreading(Uniform),
    row("icmp", "i:i,i,imm", AcrossLanes, Action::Compare).spreading(Uniform),
    row("icmp", "i:p,p,imm", AcrossLanes, Action::Compare).spreading(Uniform),
    row("fcmp", "i:f,f,imm", AcrossLanes, Action::Compare).spreading(Uniform),
    row("inverse.ballot", "i1:i", AcrossLanes, Action::InverseBallot).spreading(Divergent),
    row("readfirstlane", "any:=", AcrossLanes, Action::ReadFirstLane).spreading(Uniform),
    row("readlane", "any:=,i32", AcrossLanes, Action::ReadLane).spreading(Uniform),
    row("writelane", "any:=,i32,=", AcrossLanes, Action::WriteLane).spreading(Divergent),
    row("mov.dpp", "any:=,imm*4", AcrossLanes, Action::Dpp).needing(DPP).spreading(Divergent),
    row("update.dpp", "any:=,=,imm*4", AcrossLanes, Action::Dpp).needing(DPP).spreading(Divergent),
    row("permlane16", "any:=,=,i32*2,imm*2", AcrossLanes, Action::PermuteLanes(I::v_permlane16_b32))
        .needing(GFX10_NAMES)
        .spreading(Divergent),
    row("permlanex16", "any:=,=,i32*2,imm*2", AcrossLanes, Action::PermuteLanes(I::v_permlanex16_b32))
        .needing(GFX10_NAMES)
        .spreading(Divergent),
    form("permlane16.swap", "i32,i32:=,=,imm*2", &[I::v_permlane16_swap_b32], &[Source, Source, Zero, Zero]),
    form("permlane32.swap", "i32,i32:=,=,imm*2", &[I::v_permlane32_swap_b32], &[Source, Source, Zero, Zero]),
    form("ds.read.tr4.b64", "r64:p3", &[I::ds_read_b64_tr_b4], &[Source]),
    form("ds.read.tr8.b64", "r64:p3", &[I::ds_read_b64_tr_b8], &[Source]),
    form("ds.read.tr16.b64", "r64:p3", &[I::ds_read_b64_tr_b16], &[Source]),
    // The wave's state.
    row("wave.id", "i32:", Pure, Action::Bare(Special::WaveId)).needing(IDS_IN_TRAP_REGISTERS),
    row("sched.barrier", ":imm", Convergent, Action::Bare(Special::ScheduleBarrier)),
    row("s.sendmsg", ":imm,i32", Ordered, Action::Special(Special::SendMessage)),
    one("s.barrier.signal", ":imm", I::s_barrier_signal),
    one("s.barrier.wait", ":imm", I::s_barrier_wait),
    one("s.wait.loadcnt", ":imm", I::s_wait_loadcnt),
    one("s.wait.storecnt", ":imm", I::s_wait_storecnt),
    one("s.wait.dscnt", ":imm", I::s_wait_dscnt),
    one("s.wait.kmcnt", ":imm", I::s_wait_kmcnt),
    row("s.barrier", ":", Convergent, Action::Bare(Special::Barrier)),
    row("{wave.barrier,unreachable}", ":", Convergent, Action::Bare(Special::CompilerFence)),
    row("{sched.group.barrier,iglp.opt}", ":...", Convergent, Action::Bare(Special::CompilerFence)),
    row("endpgm", ":", Convergent, Action::Bare(Special::EndProgram)),
    one("s.sleep", ":imm", I::s_sleep),
    one("s.setprio", ":imm", I::s_setprio),
    one("s.sethalt", ":imm", I::s_sethalt),
    one("s.nop", ":imm", I::s_nop),
    one("s.waitcnt", ":imm", I::s_waitcnt),
    one("s.incperflevel", ":imm", I::s_incperflevel),
    one("s.decperflevel", ":imm", I::s_decperflevel),
    one("s.getreg", "i32:imm", I::s_getreg_b32),
    one("s.setreg", ":imm,i32", I::s_setreg_b32),
    one("s.getpc", "i64:", I::s_getpc_b64),
    one("s.memtime", "i64:", I::s_memtime),
    one("s.memrealtime", "i64:", I::s_memrealtime),
    one("s.dcache.inv", ":", I::s_dcache_inv),
    one("s.dcache.wb", ":", I::s_dcache_wb),
    one("buffer.wbinvl1", ":", I::buffer_wbinvl1),
    one("buffer.wbinvl1.vol", ":", I::buffer_wbinvl1_vol),
];

/// It stood for the instruction, which serves only the device's own memory.
const fn old_atomic(name: &'static str, signature: &'static str, op: RmwOp) -> Synonym {
    let promise = "amdgpu.no.fine.grained.memory";
    synonym(
        name,
        signature,
        Meaning::NativeAtomic { op, scope: SyncScope::Agent, promise, avoided_space: space::PRIVATE },
    )
}

pub static SYNONYMS: &[Synonym] = &[
    old_atomic("amdgcn.atomic.inc", "i:p,=,...", RmwOp::UIncWrap),
    old_atomic("amdgcn.atomic.dec", "i:p,=,...", RmwOp::UDecWrap),
    old_atomic("amdgcn.{atomic,global.atomic,flat.atomic,ds}.fadd", "f:p,=,...", RmwOp::FAdd),
    old_atomic("amdgcn.{atomic,global.atomic,flat.atomic,ds}.fmin{,.num}", "f:p,=,...", RmwOp::FMin),
    old_atomic("amdgcn.{atomic,global.atomic,flat.atomic,ds}.fmax{,.num}", "f:p,=,...", RmwOp::FMax),
];
