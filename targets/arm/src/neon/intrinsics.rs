//! The intrinsics `llvm.arm.neon.*`. Their types are checked when they are selected, against the rows that they name.

use xllc_backend::intrinsics::Effect::{self, Ordered, Pure, Reads, SetsFlags};
use xllc_backend::intrinsics::{Row, row};

use self::Action::*;
use super::Operation;
use crate::instructions::{Arm, Spread};
use crate::intrinsics;
use crate::processors::{FP16, NEON};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    One(Operation),
    /// One for integers, and one for floats.
    ByLane(Operation, Arm),
    /// The last argument is the amount, which is negative for the right. The rows are for any amount, a constant to the
    /// left, and one to the right.
    Shift {
        is_unsigned: bool,
        rows: [Option<Arm>; 3],
    },
    Table(Arm),
    /// Accesses vectors that lie one after another.
    InTurn,
    Structures(Spread),
}

const fn neon(name: &'static str, effect: Effect, action: Action) -> Row<intrinsics::Action> {
    row(name, "...", effect, intrinsics::Action::Neon(action)).needing(NEON)
}

#[rustfmt::skip]
pub static ROWS: &[Row<intrinsics::Action>] = &[
    neon("vhadds", Pure, One(Arm::Vhadd.plain())),
    neon("vhaddu", Pure, One(Arm::Vhadd.unsigned())),
    neon("vrhadds", Pure, One(Arm::Vrhadd.plain())),
    neon("vrhaddu", Pure, One(Arm::Vrhadd.unsigned())),
    neon("vhsubs", Pure, One(Arm::Vhsub.plain())),
    neon("vhsubu", Pure, One(Arm::Vhsub.unsigned())),
    neon("vabds", Pure, ByLane(Arm::Vabd.plain(), Arm::VabdF)),
    neon("vabdu", Pure, One(Arm::Vabd.unsigned())),
    neon("vmaxs", Pure, ByLane(Arm::Vmax.plain(), Arm::VmaxF)),
    neon("vmaxu", Pure, One(Arm::Vmax.unsigned())),
    neon("vmins", Pure, ByLane(Arm::Vmin.plain(), Arm::VminF)),
    neon("vminu", Pure, One(Arm::Vmin.unsigned())),
    neon("vpmaxs", Pure, ByLane(Arm::Vpmax.plain(), Arm::VpmaxF)),
    neon("vpmaxu", Pure, One(Arm::Vpmax.unsigned())),
    neon("vpmins", Pure, ByLane(Arm::Vpmin.plain(), Arm::VpminF)),
    neon("vpminu", Pure, One(Arm::Vpmin.unsigned())),
    neon("vmulls", Pure, One(Arm::Vmull.plain())),
    neon("vmullu", Pure, One(Arm::Vmull.unsigned())),
    neon("vpaddls", Pure, One(Arm::Vpaddl.plain())),
    neon("vpaddlu", Pure, One(Arm::Vpaddl.unsigned())),
    neon("vpadals", Pure, One(Arm::Vpadal.plain())),
    neon("vpadalu", Pure, One(Arm::Vpadal.unsigned())),
    neon("vqmovns", SetsFlags, One(Arm::Vqmovn.plain())),
    neon("vqmovnu", SetsFlags, One(Arm::Vqmovn.unsigned())),
    neon("vqadds", SetsFlags, One(Arm::Vqadd.plain())),
    neon("vqaddu", SetsFlags, One(Arm::Vqadd.unsigned())),
    neon("vqsubs", SetsFlags, One(Arm::Vqsub.plain())),
    neon("vqsubu", SetsFlags, One(Arm::Vqsub.unsigned())),
    neon("vraddhn", Pure, One(Arm::Vraddhn.plain())),
    neon("vrsubhn", Pure, One(Arm::Vrsubhn.plain())),
    neon("vmulp", Pure, One(Arm::VmulP.plain())),
    neon("vmullp", Pure, One(Arm::VmullP.plain())),
    neon("vacge", Pure, One(Arm::Vacge.plain())),
    neon("vacgt", Pure, One(Arm::Vacgt.plain())),
    neon("vrecps", Pure, One(Arm::Vrecps.plain())),
    neon("vrsqrts", Pure, One(Arm::Vrsqrts.plain())),
    neon("vcls", Pure, One(Arm::Vcls.plain())),
    neon("vbsl", Pure, One(Arm::Vbsl.plain())),
    neon("vcvtfxs2fp", Pure, One(Arm::FromSignedFixed.plain())),
    neon("vcvtfxu2fp", Pure, One(Arm::FromUnsignedFixed.plain())),
    neon("vcvtfp2fxs", Pure, One(Arm::ToSignedFixed.plain())),
    neon("vcvtfp2fxu", Pure, One(Arm::ToUnsignedFixed.plain())),
    neon("vqdmulh", SetsFlags, One(Arm::Vqdmulh.plain())),
    neon("vqrdmulh", SetsFlags, One(Arm::Vqrdmulh.plain())),
    neon("vqdmull", SetsFlags, One(Arm::Vqdmull.plain())),
    neon("vqabs", SetsFlags, One(Arm::Vqabs.plain())),
    neon("vqneg", SetsFlags, One(Arm::Vqneg.plain())),
    neon("vqmovnsu", SetsFlags, One(Arm::Vqmovun.plain())),
    neon("vpadd", Pure, ByLane(Arm::Vpadd.plain(), Arm::VpaddF)),
    neon("vabs", Pure, ByLane(Arm::Vabs.plain(), Arm::VabsF)),
    neon("vrecpe", Pure, ByLane(Arm::Vrecpe.plain(), Arm::VrecpeF)),
    neon("vrsqrte", Pure, ByLane(Arm::Vrsqrte.plain(), Arm::VrsqrteF)),
    neon("vcvtfp2hf", Pure, One(Arm::ToHalves.plain())).needing(NEON.with(FP16)),
    neon("vcvthf2fp", Pure, One(Arm::FromHalves.plain())).needing(NEON.with(FP16)),
    neon("vshifts", Pure, Shift { is_unsigned: false, rows: [Some(Arm::VshlBy), Some(Arm::Vshl), Some(Arm::Vshr)] }),
    neon("vrshifts", Pure, Shift { is_unsigned: false, rows: [Some(Arm::VrshlBy), None, Some(Arm::Vrshr)] }),
    neon("vqshifts", SetsFlags, Shift { is_unsigned: false, rows: [Some(Arm::VqshlBy), Some(Arm::Vqshl), None] }),
    neon("vqrshifts", SetsFlags, Shift { is_unsigned: false, rows: [Some(Arm::VqrshlBy), None, None] }),
    neon("vqshiftns", SetsFlags, Shift { is_unsigned: false, rows: [None, None, Some(Arm::Vqshrn)] }),
    neon("vqrshiftns", SetsFlags, Shift { is_unsigned: false, rows: [None, None, Some(Arm::Vqrshrn)] }),
    neon("vshiftu", Pure, Shift { is_unsigned: true, rows: [Some(Arm::VshlBy), Some(Arm::Vshl), Some(Arm::Vshr)] }),
    neon("vrshiftu", Pure, Shift { is_unsigned: true, rows: [Some(Arm::VrshlBy), None, Some(Arm::Vrshr)] }),
    neon("vqshiftu", SetsFlags, Shift { is_unsigned: true, rows: [Some(Arm::VqshlBy), Some(Arm::Vqshl), None] }),
    neon("vqrshiftu", SetsFlags, Shift { is_unsigned: true, rows: [Some(Arm::VqrshlBy), None, None] }),
    neon("vqshiftnu", SetsFlags, Shift { is_unsigned: true, rows: [None, None, Some(Arm::Vqshrn)] }),
    neon("vqrshiftnu", SetsFlags, Shift { is_unsigned: true, rows: [None, None, Some(Arm::Vqrshrn)] }),
    neon("vqshiftsu", SetsFlags, Shift { is_unsigned: false, rows: [None, Some(Arm::Vqshlu), None] }),
    neon("vqshiftnsu", SetsFlags, Shift { is_unsigned: false, rows: [None, None, Some(Arm::Vqshrun)] }),
    neon("vqrshiftnsu", SetsFlags, Shift { is_unsigned: false, rows: [None, None, Some(Arm::Vqrshrun)] }),
    neon("vrshiftn", Pure, Shift { is_unsigned: false, rows: [None, None, Some(Arm::Vrshrn)] }),
    neon("vshiftins", Pure, Shift { is_unsigned: false, rows: [None, Some(Arm::Vsli), Some(Arm::Vsri)] }),
    neon("vtbl{1,2,3,4}", Pure, Table(Arm::Vtbl)),
    neon("vtbx{1,2,3,4}", Pure, Table(Arm::Vtbx)),
    neon("{vld1,vld1x2,vld1x3,vld1x4}", Reads, InTurn),
    neon("{vst1,vst1x2,vst1x3,vst1x4}", Ordered, InTurn),
    neon("vld{2,3,4}", Reads, Structures(Spread::Whole)),
    neon("vld{2,3,4}lane", Reads, Structures(Spread::OneLane)),
    neon("vld{2,3,4}dup", Reads, Structures(Spread::AllLanes)),
    neon("vst{2,3,4}", Ordered, Structures(Spread::Whole)),
    neon("vst{2,3,4}lane", Ordered, Structures(Spread::OneLane)),
];
