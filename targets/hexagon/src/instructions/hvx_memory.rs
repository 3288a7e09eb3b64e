//! HVX's loads and stores, and the moves and constants that have no intrinsic.

macro_rules! rows_and_then_hvx_memory {
    ($($earlier:tt)*) => { super::hvx::rows_and_then_hvx! { $($earlier)*
    // Each with an offset, a step, and a step by a modifier register. Offsets and steps are written in vectors.
    LoadVector "Vd = vmem(Rt+#s4:7)" VectorLoad "00101000000bbbbbPPc00ccc0XKaaaaa" [LOAD];
    LoadVectorStepping "Vd = vmem(Rx++#s3:7)" VectorLoad "00101001000bbbbbPP000ddd0XKaaaaa" [LOAD];
    LoadVectorStriding "Vd = vmem(Rx++Mu)" VectorLoad "00101011000bbbbbPPd000000XKaaaaa" [LOAD];
    IfLoadVector "if (Pv) Vd = vmem(Rt+#s4:7)" VectorLoad "00101000100bbbbbPPcddccc01Naaaaa" [LOAD] >= HVX_V62;
    IfLoadVectorStepping "if (Pv) Vd = vmem(Rx++#s3:7)" VectorLoad "00101001100bbbbbPP0eeddd01Naaaaa" [LOAD] >= HVX_V62;
    IfLoadVectorStriding "if (Pv) Vd = vmem(Rx++Mu)" VectorLoad "00101011100bbbbbPPdee00001Naaaaa" [LOAD] >= HVX_V62;
    LoadVectorOnce "Vd = vmem(Rt+#s4:7):nt" VectorLoad "00101000010bbbbbPPc00ccc0XKaaaaa" [LOAD];
    LoadVectorOnceStepping "Vd = vmem(Rx++#s3:7):nt" VectorLoad "00101001010bbbbbPP000ddd0XKaaaaa" [LOAD];
    LoadVectorOnceStriding "Vd = vmem(Rx++Mu):nt" VectorLoad "00101011010bbbbbPPd000000XKaaaaa" [LOAD];
    IfLoadVectorOnce "if (Pv) Vd = vmem(Rt+#s4:7):nt" VectorLoad "00101000110bbbbbPPcddccc01Naaaaa" [LOAD] >= HVX_V62;
    IfLoadVectorOnceStepping "if (Pv) Vd = vmem(Rx++#s3:7):nt" VectorLoad "00101001110bbbbbPP0eeddd01Naaaaa" [LOAD] >= HVX_V62;
    IfLoadVectorOnceStriding "if (Pv) Vd = vmem(Rx++Mu):nt" VectorLoad "00101011110bbbbbPPdee00001Naaaaa" [LOAD] >= HVX_V62;
    LoadUnaligned "Vd = vmemu(Rt+#s4:7)" UnalignedLoad "00101000000bbbbbPPc00ccc111aaaaa";
    LoadUnalignedStepping "Vd = vmemu(Rx++#s3:7)" UnalignedLoad "00101001000bbbbbPP000ddd111aaaaa";
    LoadUnalignedStriding "Vd = vmemu(Rx++Mu)" UnalignedLoad "00101011000bbbbbPPd00000111aaaaa";
    StoreVector "vmem(Rt+#s4:7) = Vu" VectorStore "00101000001aaaaaPPb00bbb00Vccccc" => IfStoreVector;
    StoreVectorStepping "vmem(Rx++#s3:7) = Vu" VectorStore "00101001001aaaaaPP000ccc00Vddddd";
    StoreVectorStriding "vmem(Rx++Mu) = Vu" VectorStore "00101011001aaaaaPPc0000000Vddddd";
    IfStoreVector "if (Pv) vmem(Rt+#s4:7) = Vu" VectorStore "00101000101aaaaaPPbddbbb00Nccccc";
    IfStoreVectorStepping "if (Pv) vmem(Rx++#s3:7) = Vu" VectorStore "00101001101aaaaaPP0eeccc00Nddddd";
    IfStoreVectorStriding "if (Pv) vmem(Rx++Mu) = Vu" VectorStore "00101011101aaaaaPPcee00000Nddddd";
    StoreVectorOnce "vmem(Rt+#s4:7):nt = Vu" VectorStore "00101000011aaaaaPPb00bbb00Vccccc" => IfStoreVectorOnce;
    StoreVectorOnceStepping "vmem(Rx++#s3:7):nt = Vu" VectorStore "00101001011aaaaaPP000ccc00Vddddd";
    StoreVectorOnceStriding "vmem(Rx++Mu):nt = Vu" VectorStore "00101011011aaaaaPPc0000000Vddddd";
    IfStoreVectorOnce "if (Pv) vmem(Rt+#s4:7):nt = Vu" VectorStore "00101000111aaaaaPPbddbbb00Nccccc";
    IfStoreVectorOnceStepping "if (Pv) vmem(Rx++#s3:7):nt = Vu" VectorStore "00101001111aaaaaPP0eeccc00Nddddd";
    IfStoreVectorOnceStriding "if (Pv) vmem(Rx++Mu):nt = Vu" VectorStore "00101011111aaaaaPPcee00000Nddddd";
    StoreUnaligned "vmemu(Rt+#s4:7) = Vu" UnalignedStore "00101000001aaaaaPPb00bbb111ccccc" => IfStoreUnaligned;
    StoreUnalignedStepping "vmemu(Rx++#s3:7) = Vu" UnalignedStore "00101001001aaaaaPP000ccc111ddddd";
    StoreUnalignedStriding "vmemu(Rx++Mu) = Vu" UnalignedStore "00101011001aaaaaPPc00000111ddddd";
    IfStoreUnaligned "if (Pv) vmemu(Rt+#s4:7) = Vu" UnalignedStore "00101000101aaaaaPPbddbbb11Nccccc";
    IfStoreUnalignedStepping "if (Pv) vmemu(Rx++#s3:7) = Vu" UnalignedStore "00101001101aaaaaPP0eeccc11Nddddd";
    IfStoreUnalignedStriding "if (Pv) vmemu(Rx++Mu) = Vu" UnalignedStore "00101011101aaaaaPPcee00011Nddddd";
    StoreWhere "if (Qs) vmem(Rt+#s4:7) = Vu" VectorStore "00101000100bbbbbPPcaaccc000ddddd";
    StoreWhereStepping "if (Qs) vmem(Rx++#s3:7) = Vu" VectorStore "00101001100aaaaaPP0bbddd000eeeee";
    StoreWhereStriding "if (Qs) vmem(Rx++Mu) = Vu" VectorStore "00101011100aaaaaPPdbb000000eeeee";
    StoreUnless "if (!Qs) vmem(Rt+#s4:7) = Vu" VectorStore "00101000100bbbbbPPcaaccc001ddddd";
    StoreUnlessStepping "if (!Qs) vmem(Rx++#s3:7) = Vu" VectorStore "00101001100aaaaaPP0bbddd001eeeee";
    StoreUnlessStriding "if (!Qs) vmem(Rx++Mu) = Vu" VectorStore "00101011100aaaaaPPdbb000001eeeee";
    StoreOnceWhere "if (Qs) vmem(Rt+#s4:7):nt = Vu" VectorStore "00101000110bbbbbPPcaaccc000ddddd";
    StoreOnceWhereStepping "if (Qs) vmem(Rx++#s3:7):nt = Vu" VectorStore "00101001110aaaaaPP0bbddd000eeeee";
    StoreOnceWhereStriding "if (Qs) vmem(Rx++Mu):nt = Vu" VectorStore "00101011110aaaaaPPdbb000000eeeee";
    StoreOnceUnless "if (!Qs) vmem(Rt+#s4:7):nt = Vu" VectorStore "00101000110bbbbbPPcaaccc001ddddd";
    StoreOnceUnlessStepping "if (!Qs) vmem(Rx++#s3:7):nt = Vu" VectorStore "00101001110aaaaaPP0bbddd001eeeee";
    StoreOnceUnlessStriding "if (!Qs) vmem(Rx++Mu):nt = Vu" VectorStore "00101011110aaaaaPPdbb000001eeeee";
    ReleaseScatters "vmem(Rt+#s4:7):scatter_release" VectorStore "00101000001aaaaaPPb00bbb00101000" >= HVX_V65;
    ReleaseScattersStepping "vmem(Rx++#s3:7):scatter_release" VectorStore "00101001001aaaaaPP000ccc00101000" >= HVX_V65;
    ReleaseScattersStriding "vmem(Rx++Mu):scatter_release" VectorStore "00101011001aaaaaPPc0000000101000" >= HVX_V65;
    // It reads the constant pool, so it is as free to move as arithmetic.
    LoadVectorConstant "Vd = vmem(Rt+#s4:7)" VectorLoad "00101000000bbbbbPPc00ccc0XKaaaaa";

    IfMoveVector "if (Pv) Vd = Vu" VectorAlu "0001101000N00000PP0bbbbb0ccaaaaa";
    IfCombineVectors "if (Pv) Vdd = vcombine(Vu,Vv)" PairAlu "0001101001AcccccPP0bbbbb0ddaaaaa";
    ZeroVector "Vd = vxor(Vd,Vd)" VectorAlu "00011100001aaaaaPP0aaaaa111aaaaa" [REMATERIALIZE] = V6_vd0;
    ZeroVectors "Vdd.w = vsub(Vdd.w,Vdd.w)" PairAlu "00011100100aaaaaPP0aaaaa101aaaaa" [REMATERIALIZE] = V6_vdd0;
    MaskFalse "Qd = xor(Qd,Qd)" PairAlu "00011110aa000011PP0000aa000011aa" [REMATERIALIZE];
    MaskTrue "Qd = or(Qd,!Qd)" PairAlu "00011110aa000011PP0000aa000100aa" [REMATERIALIZE];
    // The other half of a gather, in the same packet.
    StoreGathered "vmem(Rt+#s4:7) = vtmp.new" GatherStore "00101000001aaaaaPPb00bbb00100010" >= HVX_V65;
    } };
}
pub(super) use rows_and_then_hvx_memory;
