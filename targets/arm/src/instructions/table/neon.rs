//! The rows of NEON. One row serves `d` and `q` registers, and all its sizes of lane.

macro_rules! neon_rows {
    ($next:ident $($later:ident)*; $($earlier:tt)*) => { $next! { $($later)*; $($earlier)*
        Vadd lanes(I, ANY) "vadd" = 0xf200_0800 [VD, VN, VM];
        Vsub lanes(I, ANY) "vsub" = 0xf300_0800 [VD, VN, VM];
        Vhadd lanes(SIGN, NARROW) "vhadd" = 0xf200_0000 [VD, VN, VM];
        Vrhadd lanes(SIGN, NARROW) "vrhadd" = 0xf200_0100 [VD, VN, VM];
        Vhsub lanes(SIGN, NARROW) "vhsub" = 0xf200_0200 [VD, VN, VM];
        Vqadd lanes(SIGN, ANY) "vqadd" = 0xf200_0010 [VD, VN, VM];
        Vqsub lanes(SIGN, ANY) "vqsub" = 0xf200_0210 [VD, VN, VM];
        Vceq lanes(I, NARROW) "vceq" = 0xf300_0810 [VD, VN, VM];
        Vcgt lanes(SIGN, NARROW) "vcgt" = 0xf200_0300 [VD, VN, VM];
        Vcge lanes(SIGN, NARROW) "vcge" = 0xf200_0310 [VD, VN, VM];
        Vtst lanes(Bare, NARROW) "vtst" = 0xf200_0810 [VD, VN, VM];
        /// These shift left by the signed low byte of each lane, and so right by a negative one.
        VshlBy lanes(SIGN, ANY) "vshl" = 0xf200_0400 [VD, VM, VN];
        VqshlBy lanes(SIGN, ANY) "vqshl" = 0xf200_0410 [VD, VM, VN];
        VrshlBy lanes(SIGN, ANY) "vrshl" = 0xf200_0500 [VD, VM, VN];
        VqrshlBy lanes(SIGN, ANY) "vqrshl" = 0xf200_0510 [VD, VM, VN];
        Vmax lanes(SIGN, NARROW) "vmax" = 0xf200_0600 [VD, VN, VM];
        Vmin lanes(SIGN, NARROW) "vmin" = 0xf200_0610 [VD, VN, VM];
        Vabd lanes(SIGN, NARROW) "vabd" = 0xf200_0700 [VD, VN, VM];
        Vaba lanes(SIGN, NARROW) "vaba" = 0xf200_0710 [VU, VN, VM];
        Vmul lanes(I, NARROW) "vmul" = 0xf200_0910 [VD, VN, VM];
        Vmla lanes(I, NARROW) "vmla" = 0xf200_0900 [VU, VN, VM];
        Vmls lanes(I, NARROW) "vmls" = 0xf300_0900 [VU, VN, VM];
        VmulP VECTOR "vmul" + ".p8" = 0xf300_0910 [VD, VN, VM];
        Vqdmulh lanes(S, MIDDLE) "vqdmulh" = 0xf200_0b00 [VD, VN, VM];
        Vqrdmulh lanes(S, MIDDLE) "vqrdmulh" = 0xf300_0b00 [VD, VN, VM];
        Vpadd lanes(I, NARROW) "vpadd" = 0xf200_0b10 [DD, DN, DM];
        Vpmax lanes(SIGN, NARROW) "vpmax" = 0xf200_0a00 [DD, DN, DM];
        Vpmin lanes(SIGN, NARROW) "vpmin" = 0xf200_0a10 [DD, DN, DM];
        Vand VECTOR "vand" = 0xf200_0110 [VD, VN, VM];
        Vbic VECTOR "vbic" = 0xf210_0110 [VD, VN, VM];
        Vorr VECTOR "vorr" = 0xf220_0110 [VD, VN, VM];
        Vorn VECTOR "vorn" = 0xf230_0110 [VD, VN, VM];
        Veor VECTOR "veor" = 0xf300_0110 [VD, VN, VM];
        Vbsl VECTOR "vbsl" = 0xf310_0110 [VU, VN, VM];
        Vbit VECTOR "vbit" = 0xf320_0110 [VU, VN, VM];
        Vbif VECTOR "vbif" = 0xf330_0110 [VU, VN, VM];

        // These flush subnormal numbers to zero.
        VaddF VECTOR "vadd" + ".f32" = 0xf200_0d00 [VD, VN, VM];
        VsubF VECTOR "vsub" + ".f32" = 0xf220_0d00 [VD, VN, VM];
        VmulF VECTOR "vmul" + ".f32" = 0xf300_0d10 [VD, VN, VM];
        VmlaF VECTOR "vmla" + ".f32" = 0xf200_0d10 [VU, VN, VM];
        VmlsF VECTOR "vmls" + ".f32" = 0xf220_0d10 [VU, VN, VM];
        VfmaF FUSED_VECTOR "vfma" + ".f32" = 0xf200_0c10 [VU, VN, VM];
        VfmsF FUSED_VECTOR "vfms" + ".f32" = 0xf220_0c10 [VU, VN, VM];
        VabdF VECTOR "vabd" + ".f32" = 0xf320_0d00 [VD, VN, VM];
        VceqF VECTOR "vceq" + ".f32" = 0xf200_0e00 [VD, VN, VM];
        VcgeF VECTOR "vcge" + ".f32" = 0xf300_0e00 [VD, VN, VM];
        VcgtF VECTOR "vcgt" + ".f32" = 0xf320_0e00 [VD, VN, VM];
        Vacge VECTOR "vacge" + ".f32" = 0xf300_0e10 [VD, VN, VM];
        Vacgt VECTOR "vacgt" + ".f32" = 0xf320_0e10 [VD, VN, VM];
        VmaxF VECTOR "vmax" + ".f32" = 0xf200_0f00 [VD, VN, VM];
        VminF VECTOR "vmin" + ".f32" = 0xf220_0f00 [VD, VN, VM];
        Vrecps VECTOR "vrecps" + ".f32" = 0xf200_0f10 [VD, VN, VM];
        Vrsqrts VECTOR "vrsqrts" + ".f32" = 0xf220_0f10 [VD, VN, VM];
        VpaddF VECTOR "vpadd" + ".f32" = 0xf300_0d00 [DD, DN, DM];
        VpmaxF VECTOR "vpmax" + ".f32" = 0xf300_0f00 [DD, DN, DM];
        VpminF VECTOR "vpmin" + ".f32" = 0xf320_0f00 [DD, DN, DM];

        // Long, wide and narrow.
        Vaddl lanes(SIGN, NARROW) "vaddl" = 0xf280_0000 [QD, DN, DM];
        Vaddw lanes(SIGN, NARROW) "vaddw" = 0xf280_0100 [QD, QN, DM];
        Vsubl lanes(SIGN, NARROW) "vsubl" = 0xf280_0200 [QD, DN, DM];
        Vsubw lanes(SIGN, NARROW) "vsubw" = 0xf280_0300 [QD, QN, DM];
        Vabal lanes(SIGN, NARROW) "vabal" = 0xf280_0500 [QU, DN, DM];
        Vabdl lanes(SIGN, NARROW) "vabdl" = 0xf280_0700 [QD, DN, DM];
        Vmull lanes(SIGN, NARROW) "vmull" = 0xf280_0c00 [QD, DN, DM];
        Vmlal lanes(SIGN, NARROW) "vmlal" = 0xf280_0800 [QU, DN, DM];
        Vmlsl lanes(SIGN, NARROW) "vmlsl" = 0xf280_0a00 [QU, DN, DM];
        Vqdmull lanes(S, MIDDLE) "vqdmull" = 0xf280_0d00 [QD, DN, DM];
        Vqdmlal lanes(S, MIDDLE) "vqdmlal" = 0xf280_0900 [QU, DN, DM];
        Vqdmlsl lanes(S, MIDDLE) "vqdmlsl" = 0xf280_0b00 [QU, DN, DM];
        VmullP VECTOR "vmull" + ".p8" = 0xf280_0e00 [QD, DN, DM];
        Vaddhn narrowing(lanes(I, NARROW)) "vaddhn" = 0xf280_0400 [DD, QN, QM];
        Vraddhn narrowing(lanes(I, NARROW)) "vraddhn" = 0xf380_0400 [DD, QN, QM];
        Vsubhn narrowing(lanes(I, NARROW)) "vsubhn" = 0xf280_0600 [DD, QN, QM];
        Vrsubhn narrowing(lanes(I, NARROW)) "vrsubhn" = 0xf380_0600 [DD, QN, QM];

        // By one lane.
        VmulLane by_lane(lanes(I, MIDDLE)) "vmul" = 0xf280_0840 [VD, VN, Scalar];
        VmlaLane by_lane(lanes(I, MIDDLE)) "vmla" = 0xf280_0040 [VU, VN, Scalar];
        VmlsLane by_lane(lanes(I, MIDDLE)) "vmls" = 0xf280_0440 [VU, VN, Scalar];
        VmulLaneF by_lane(lanes(F, WORDS)) "vmul" = 0xf280_0940 [VD, VN, Scalar];
        VmlaLaneF by_lane(lanes(F, WORDS)) "vmla" = 0xf280_0140 [VU, VN, Scalar];
        VmlsLaneF by_lane(lanes(F, WORDS)) "vmls" = 0xf280_0540 [VU, VN, Scalar];
        VqdmulhLane by_lane(lanes(S, MIDDLE)) "vqdmulh" = 0xf280_0c40 [VD, VN, Scalar];
        VqrdmulhLane by_lane(lanes(S, MIDDLE)) "vqrdmulh" = 0xf280_0d40 [VD, VN, Scalar];
        VmullLane lanes(SIGN, MIDDLE) "vmull" = 0xf280_0a40 [QD, DN, Scalar];
        VmlalLane lanes(SIGN, MIDDLE) "vmlal" = 0xf280_0240 [QU, DN, Scalar];
        VmlslLane lanes(SIGN, MIDDLE) "vmlsl" = 0xf280_0640 [QU, DN, Scalar];
        VqdmullLane lanes(S, MIDDLE) "vqdmull" = 0xf280_0b40 [QD, DN, Scalar];
        VqdmlalLane lanes(S, MIDDLE) "vqdmlal" = 0xf280_0340 [QU, DN, Scalar];
        VqdmlslLane lanes(S, MIDDLE) "vqdmlsl" = 0xf280_0740 [QU, DN, Scalar];

        // Shifts by a constant.
        Vshr sized_apart(SIGN, ANY) "vshr" = 0xf280_0010 [VD, VM, RightShift];
        Vsra sized_apart(SIGN, ANY) "vsra" = 0xf280_0110 [VU, VM, RightShift];
        Vrshr sized_apart(SIGN, ANY) "vrshr" = 0xf280_0210 [VD, VM, RightShift];
        Vrsra sized_apart(SIGN, ANY) "vrsra" = 0xf280_0310 [VU, VM, RightShift];
        Vsri sized_apart(Bare, ANY) "vsri" = 0xf380_0410 [VU, VM, RightShift];
        Vshl sized_apart(I, ANY) "vshl" = 0xf280_0510 [VD, VM, LeftShift];
        Vsli sized_apart(Bare, ANY) "vsli" = 0xf380_0510 [VU, VM, LeftShift];
        Vqshlu sized_apart(S, ANY) "vqshlu" = 0xf380_0610 [VD, VM, LeftShift];
        Vqshl sized_apart(SIGN, ANY) "vqshl" = 0xf280_0710 [VD, VM, LeftShift];
        Vshll sized_apart(SIGN, NARROW) "vshll" = 0xf280_0a10 [QD, DM, LeftShift];
        Vmovl sized_apart(SIGN, NARROW) "vmovl" = 0xf280_0a10 [QD, DM];
        Vshrn narrowing(sized_apart(I, NARROW)) "vshrn" = 0xf280_0810 [DD, QM, RightShift];
        Vrshrn narrowing(sized_apart(I, NARROW)) "vrshrn" = 0xf280_0850 [DD, QM, RightShift];
        Vqshrun narrowing(sized_apart(S, NARROW)) "vqshrun" = 0xf380_0810 [DD, QM, RightShift];
        Vqrshrun narrowing(sized_apart(S, NARROW)) "vqrshrun" = 0xf380_0850 [DD, QM, RightShift];
        Vqshrn narrowing(sized_apart(SIGN, NARROW)) "vqshrn" = 0xf280_0910 [DD, QM, RightShift];
        Vqrshrn narrowing(sized_apart(SIGN, NARROW)) "vqrshrn" = 0xf280_0950 [DD, QM, RightShift];
        FromSignedFixed VECTOR "vcvt" + ".f32.s32" = 0xf280_0e10 [VD, VM, RightShift];
        FromUnsignedFixed VECTOR "vcvt" + ".f32.u32" = 0xf380_0e10 [VD, VM, RightShift];
        ToSignedFixed VECTOR "vcvt" + ".s32.f32" = 0xf280_0f10 [VD, VM, RightShift];
        ToUnsignedFixed VECTOR "vcvt" + ".u32.f32" = 0xf380_0f10 [VD, VM, RightShift];

        // On one register.
        Vrev64 unary(Bare, NARROW) "vrev64" = 0xf3b0_0000 [VD, VM];
        Vrev32 unary(Bare, BYTES | HALVES) "vrev32" = 0xf3b0_0080 [VD, VM];
        Vrev16 unary(Bare, BYTES) "vrev16" = 0xf3b0_0100 [VD, VM];
        Vpaddl unary(Either(7), NARROW) "vpaddl" = 0xf3b0_0200 [VD, VM];
        Vpadal unary(Either(7), NARROW) "vpadal" = 0xf3b0_0600 [VU, VM];
        Vcls unary(S, NARROW) "vcls" = 0xf3b0_0400 [VD, VM];
        Vclz unary(I, NARROW) "vclz" = 0xf3b0_0480 [VD, VM];
        Vcnt unary(Bare, BYTES) "vcnt" = 0xf3b0_0500 [VD, VM];
        Vmvn VECTOR "vmvn" = 0xf3b0_0580 [VD, VM];
        Vqabs unary(S, NARROW) "vqabs" = 0xf3b0_0700 [VD, VM];
        Vqneg unary(S, NARROW) "vqneg" = 0xf3b0_0780 [VD, VM];
        Vabs unary(S, NARROW) "vabs" = 0xf3b1_0300 [VD, VM];
        Vneg unary(S, NARROW) "vneg" = 0xf3b1_0380 [VD, VM];
        VcgtZero unary(S, NARROW) "vcgt" = 0xf3b1_0000 [VD, VM, Keyword("#0")];
        VcgeZero unary(S, NARROW) "vcge" = 0xf3b1_0080 [VD, VM, Keyword("#0")];
        VceqZero unary(I, NARROW) "vceq" = 0xf3b1_0100 [VD, VM, Keyword("#0")];
        VcleZero unary(S, NARROW) "vcle" = 0xf3b1_0180 [VD, VM, Keyword("#0")];
        VcltZero unary(S, NARROW) "vclt" = 0xf3b1_0200 [VD, VM, Keyword("#0")];
        VabsF VECTOR "vabs" + ".f32" = 0xf3b9_0700 [VD, VM];
        VnegF VECTOR "vneg" + ".f32" = 0xf3b9_0780 [VD, VM];
        VcgtZeroF VECTOR "vcgt" + ".f32" = 0xf3b9_0400 [VD, VM, Keyword("#0")];
        VcgeZeroF VECTOR "vcge" + ".f32" = 0xf3b9_0480 [VD, VM, Keyword("#0")];
        VceqZeroF VECTOR "vceq" + ".f32" = 0xf3b9_0500 [VD, VM, Keyword("#0")];
        VcleZeroF VECTOR "vcle" + ".f32" = 0xf3b9_0580 [VD, VM, Keyword("#0")];
        VcltZeroF VECTOR "vclt" + ".f32" = 0xf3b9_0600 [VD, VM, Keyword("#0")];
        Vmovn narrowing(unary(I, NARROW)) "vmovn" = 0xf3b2_0200 [DD, QM];
        Vqmovun narrowing(unary(S, NARROW)) "vqmovun" = 0xf3b2_0240 [DD, QM];
        Vqmovn narrowing(unary(Either(6), NARROW)) "vqmovn" = 0xf3b2_0280 [DD, QM];
        VshllWhole unary(I, NARROW) "vshll" = 0xf3b2_0300 [QD, DM, WholeLane];
        ToHalves HALF_VECTOR "vcvt" + ".f16.f32" = 0xf3b6_0600 [DD, QM];
        FromHalves HALF_VECTOR "vcvt" + ".f32.f16" = 0xf3b6_0700 [QD, DM];
        Vrecpe VECTOR "vrecpe" + ".u32" = 0xf3bb_0400 [VD, VM];
        VrecpeF VECTOR "vrecpe" + ".f32" = 0xf3bb_0500 [VD, VM];
        Vrsqrte VECTOR "vrsqrte" + ".u32" = 0xf3bb_0480 [VD, VM];
        VrsqrteF VECTOR "vrsqrte" + ".f32" = 0xf3bb_0580 [VD, VM];
        FromSignedLanes VECTOR "vcvt" + ".f32.s32" = 0xf3bb_0600 [VD, VM];
        FromUnsignedLanes VECTOR "vcvt" + ".f32.u32" = 0xf3bb_0680 [VD, VM];
        ToSignedLanes VECTOR "vcvt" + ".s32.f32" = 0xf3bb_0700 [VD, VM];
        ToUnsignedLanes VECTOR "vcvt" + ".u32.f32" = 0xf3bb_0780 [VD, VM];

        // Moves of lanes.
        Vswp VECTOR "vswp" = 0xf3b2_0000 [VU, VU_M];
        Vtrn unary(Bare, NARROW) "vtrn" = 0xf3b2_0080 [VU, VU_M];
        Vuzp unary(Bare, NARROW) "vuzp" = 0xf3b2_0100 [VU, VU_M];
        Vzip unary(Bare, NARROW) "vzip" = 0xf3b2_0180 [VU, VU_M];
        Vext sized_apart(Bare, ANY) "vext" = 0xf2b0_0000 [VD, VN, VM, FirstLane];
        Vtbl VECTOR "vtbl" + ".8" = 0xf3b0_0800 [DD, Table, DM];
        Vtbx VECTOR "vtbx" + ".8" = 0xf3b0_0840 [DU, Table, DM];
        VdupLane sized_apart(Bare, NARROW) "vdup" = 0xf3b0_0c00 [VD, SpreadLane];
        VdupByte FROM_CORE "vdup" + ".8" = 0x0ec0_0b10 [VD_N, RT_IN];
        VdupHalf FROM_CORE "vdup" + ".16" = 0x0e80_0b30 [VD_N, RT_IN];
        VdupWord FROM_CORE "vdup" + ".32" = 0x0e80_0b10 [VD_N, RT_IN];
        SetLane sized_apart(Bare, NARROW) "vmov" = 0x0e00_0b10 [MovedLane(Role::Update), RT_IN];
        GetLane sized_apart(Either(23), BYTES | HALVES) "vmov" = 0x0e10_0b10 [RT, MovedLane(Role::Read)];
        VmovLanes cheap(sized_apart(I, ANY)) "vmov" = 0xf280_0010 [VD, LaneConstant];
        VmvnLanes cheap(sized_apart(I, MIDDLE)) "vmvn" = 0xf280_0030 [VD, LaneConstant];
        VorrLanes sized_apart(I, MIDDLE) "vorr" = 0xf280_0110 [VU, LaneConstant];
        VbicLanes sized_apart(I, MIDDLE) "vbic" = 0xf280_0130 [VU, LaneConstant];
        VmovLanesF cheap(VECTOR) "vmov" + ".f32" = 0xf280_0f10 [VD, FloatConstant];

        // Structures of one to four members: whole registers of them, one in a lane, or one in all lanes.
        Vld1 loading(ANY) "vld1" = 0xf420_0000 [Structures(1, Spread::Whole), ELEMENTS];
        Vld2 loading(NARROW) "vld2" = 0xf420_0000 [Structures(2, Spread::Whole), ELEMENTS];
        Vld3 loading(NARROW) "vld3" = 0xf420_0000 [Structures(3, Spread::Whole), ELEMENTS];
        Vld4 loading(NARROW) "vld4" = 0xf420_0000 [Structures(4, Spread::Whole), ELEMENTS];
        Vld1Lane loading(NARROW) "vld1" = 0xf4a0_0000 [Structures(1, Spread::OneLane), ELEMENTS];
        Vld2Lane loading(NARROW) "vld2" = 0xf4a0_0100 [Structures(2, Spread::OneLane), ELEMENTS];
        Vld3Lane loading(NARROW) "vld3" = 0xf4a0_0200 [Structures(3, Spread::OneLane), ELEMENTS];
        Vld4Lane loading(NARROW) "vld4" = 0xf4a0_0300 [Structures(4, Spread::OneLane), ELEMENTS];
        Vld1All loading(NARROW) "vld1" = 0xf4a0_0c00 [Structures(1, Spread::AllLanes), ELEMENTS];
        Vld2All loading(NARROW) "vld2" = 0xf4a0_0d00 [Structures(2, Spread::AllLanes), ELEMENTS];
        Vld3All loading(NARROW) "vld3" = 0xf4a0_0e00 [Structures(3, Spread::AllLanes), ELEMENTS];
        Vld4All loading(NARROW) "vld4" = 0xf4a0_0f00 [Structures(4, Spread::AllLanes), ELEMENTS];
        Vst1 storing(ANY) "vst1" = 0xf400_0000 [Structures(1, Spread::Whole), ELEMENTS];
        Vst2 storing(NARROW) "vst2" = 0xf400_0000 [Structures(2, Spread::Whole), ELEMENTS];
        Vst3 storing(NARROW) "vst3" = 0xf400_0000 [Structures(3, Spread::Whole), ELEMENTS];
        Vst4 storing(NARROW) "vst4" = 0xf400_0000 [Structures(4, Spread::Whole), ELEMENTS];
        Vst1Lane storing(NARROW) "vst1" = 0xf480_0000 [Structures(1, Spread::OneLane), ELEMENTS];
        Vst2Lane storing(NARROW) "vst2" = 0xf480_0100 [Structures(2, Spread::OneLane), ELEMENTS];
        Vst3Lane storing(NARROW) "vst3" = 0xf480_0200 [Structures(3, Spread::OneLane), ELEMENTS];
        Vst4Lane storing(NARROW) "vst4" = 0xf480_0300 [Structures(4, Spread::OneLane), ELEMENTS];
    } };
}
pub(super) use neon_rows;
