//! The scalar core beyond arithmetic and plain accesses, and the audio extension.

macro_rules! rows_and_then_system {
    ($($earlier:tt)*) => { super::hvx_memory::rows_and_then_hvx_memory! { $($earlier)*
    // Circular and bit-reversed addressing, and steps by a modifier register.
    L2_loadrb_pci "Rd = memb(Rx++#s4:circ(Mu))" Load "10011001000bbbbbPPe0000ddddaaaaa";
    L2_loadrb_pcr "Rd = memb(Rx++I:circ(Mu))" Load "10011001000bbbbbPPd00010000aaaaa";
    L2_loadrb_pbr "Rd = memb(Rx++Mu:brev)" Load "10011111000bbbbbPPd00000000aaaaa";
    L2_loadrb_pr "Rd = memb(Rx++Mu)" Load "10011101000bbbbbPPd00000000aaaaa";
    L2_loadrub_pci "Rd = memub(Rx++#s4:circ(Mu))" Load "10011001001bbbbbPPe0000ddddaaaaa";
    L2_loadrub_pcr "Rd = memub(Rx++I:circ(Mu))" Load "10011001001bbbbbPPd00010000aaaaa";
    L2_loadrub_pbr "Rd = memub(Rx++Mu:brev)" Load "10011111001bbbbbPPd00000000aaaaa";
    L2_loadrub_pr "Rd = memub(Rx++Mu)" Load "10011101001bbbbbPPd00000000aaaaa";
    L2_loadrh_pci "Rd = memh(Rx++#s4:1:circ(Mu))" Load "10011001010bbbbbPPe0000ddddaaaaa";
    L2_loadrh_pcr "Rd = memh(Rx++I:circ(Mu))" Load "10011001010bbbbbPPd00010000aaaaa";
    L2_loadrh_pbr "Rd = memh(Rx++Mu:brev)" Load "10011111010bbbbbPPd00000000aaaaa";
    L2_loadrh_pr "Rd = memh(Rx++Mu)" Load "10011101010bbbbbPPd00000000aaaaa";
    L2_loadruh_pci "Rd = memuh(Rx++#s4:1:circ(Mu))" Load "10011001011bbbbbPPe0000ddddaaaaa";
    L2_loadruh_pcr "Rd = memuh(Rx++I:circ(Mu))" Load "10011001011bbbbbPPd00010000aaaaa";
    L2_loadruh_pbr "Rd = memuh(Rx++Mu:brev)" Load "10011111011bbbbbPPd00000000aaaaa";
    L2_loadruh_pr "Rd = memuh(Rx++Mu)" Load "10011101011bbbbbPPd00000000aaaaa";
    L2_loadri_pci "Rd = memw(Rx++#s4:2:circ(Mu))" Load "10011001100bbbbbPPe0000ddddaaaaa";
    L2_loadri_pcr "Rd = memw(Rx++I:circ(Mu))" Load "10011001100bbbbbPPd00010000aaaaa";
    L2_loadri_pbr "Rd = memw(Rx++Mu:brev)" Load "10011111100bbbbbPPd00000000aaaaa";
    L2_loadri_pr "Rd = memw(Rx++Mu)" Load "10011101100bbbbbPPd00000000aaaaa";
    L2_loadrd_pci "Rdd = memd(Rx++#s4:3:circ(Mu))" Load "10011001110bbbbbPPe0000ddddaaaaa";
    L2_loadrd_pcr "Rdd = memd(Rx++I:circ(Mu))" Load "10011001110bbbbbPPd00010000aaaaa";
    L2_loadrd_pbr "Rdd = memd(Rx++Mu:brev)" Load "10011111110bbbbbPPd00000000aaaaa";
    L2_loadrd_pr "Rdd = memd(Rx++Mu)" Load "10011101110bbbbbPPd00000000aaaaa";
    S2_storerb_pci "memb(Rx++#s4:circ(Mu)) = Rt" Store "10101001000aaaaaPPdeeeee0cccc000";
    S2_storerb_pcr "memb(Rx++I:circ(Mu)) = Rt" Store "10101001000aaaaaPPcddddd00000010";
    S2_storerb_pbr "memb(Rx++Mu:brev) = Rt" Store "10101111000aaaaaPPcddddd00000000";
    S2_storerb_pr "memb(Rx++Mu) = Rt" Store "10101101000aaaaaPPcddddd00000000";
    S2_storerh_pci "memh(Rx++#s4:1:circ(Mu)) = Rt" Store "10101001010aaaaaPPdeeeee0cccc000";
    S2_storerh_pcr "memh(Rx++I:circ(Mu)) = Rt" Store "10101001010aaaaaPPcddddd00000010";
    S2_storerh_pbr "memh(Rx++Mu:brev) = Rt" Store "10101111010aaaaaPPcddddd00000000";
    S2_storerh_pr "memh(Rx++Mu) = Rt" Store "10101101010aaaaaPPcddddd00000000";
    S2_storerf_pci "memh(Rx++#s4:1:circ(Mu)) = Rt.h" Store "10101001011aaaaaPPdeeeee0cccc000";
    S2_storerf_pcr "memh(Rx++I:circ(Mu)) = Rt.h" Store "10101001011aaaaaPPcddddd00000010";
    S2_storerf_pbr "memh(Rx++Mu:brev) = Rt.h" Store "10101111011aaaaaPPcddddd00000000";
    S2_storerf_pr "memh(Rx++Mu) = Rt.h" Store "10101101011aaaaaPPcddddd00000000";
    S2_storeri_pci "memw(Rx++#s4:2:circ(Mu)) = Rt" Store "10101001100aaaaaPPdeeeee0cccc000";
    S2_storeri_pcr "memw(Rx++I:circ(Mu)) = Rt" Store "10101001100aaaaaPPcddddd00000010";
    S2_storeri_pbr "memw(Rx++Mu:brev) = Rt" Store "10101111100aaaaaPPcddddd00000000";
    S2_storeri_pr "memw(Rx++Mu) = Rt" Store "10101101100aaaaaPPcddddd00000000";
    S2_storerd_pci "memd(Rx++#s4:3:circ(Mu)) = Rtt" Store "10101001110aaaaaPPdeeeee0cccc000";
    S2_storerd_pcr "memd(Rx++I:circ(Mu)) = Rtt" Store "10101001110aaaaaPPcddddd00000010";
    S2_storerd_pbr "memd(Rx++Mu:brev) = Rtt" Store "10101111110aaaaaPPcddddd00000000";
    S2_storerd_pr "memd(Rx++Mu) = Rtt" Store "10101101110aaaaaPPcddddd00000000";

    // Control registers.
    WriteControl "Cd = Rs" Control "01100010001bbbbbPP000000000aaaaa";
    WriteControlPair "Cdd = Rss" Control "01100011001bbbbbPP000000000aaaaa";
    ReadControl "Rd = Cs" Control "01101010000bbbbbPP000000000aaaaa";
    ReadControlPair "Rdd = Css" Control "01101000000bbbbbPP000000000aaaaa";

    // Caches, the DMA engine, and ordering.
    Y2_dccleana "dccleana(Rs)" Solo "10100000000aaaaaPP00000000000000" [LOAD, STORE];
    Y2_dccleaninva "dccleaninva(Rs)" Solo "10100000010aaaaaPP00000000000000" [LOAD, STORE];
    Y2_dcinva "dcinva(Rs)" Solo "10100000001aaaaaPP00000000000000" [LOAD, STORE];
    Y2_dczeroa "dczeroa(Rs)" Solo "10100000110aaaaaPP00000000000000" [STORE];
    Y2_icinva "icinva(Rs)" Solo "01010110110aaaaaPP00000000000000";
    Y4_l2fetch "l2fetch(Rs,Rt)" Solo "10100110000aaaaaPP0bbbbb00000000";
    Y5_l2fetch "l2fetch(Rs,Rtt)" Solo "10100110100aaaaaPP0bbbbb00000000";
    Y6_dmlink "dmlink(Rs,Rt)" Solo "10100110000aaaaaPP0bbbbb01000000" [LOAD, STORE] >= V68;
    Y6_dmpause "Rd = dmpause" Solo "1010100000000000PP000000011aaaaa" [LOAD, STORE] >= V68;
    Y6_dmpoll "Rd = dmpoll" Solo "1010100000000000PP000000010aaaaa" [LOAD, STORE] >= V68;
    Y6_dmresume "dmresume(Rs)" Solo "10100110000aaaaaPP00000010000000" [LOAD, STORE] >= V68;
    Y6_dmstart "dmstart(Rs)" Solo "10100110000aaaaaPP00000000100000" [LOAD, STORE] >= V68;
    Y6_dmwait "Rd = dmwait" Solo "1010100000000000PP000000001aaaaa" [LOAD, STORE] >= V68;
    ReleaseAll "release(Rs):at" MemoryOp "10100000111aaaaaPP00000000001100" >= V68;
    ReleaseSame "release(Rs):st" MemoryOp "10100000111aaaaaPP00000000101100" >= V68;
    LoadAcquire "Rd = memw_aq(Rs)" MemoryOp "10010010000bbbbbPP001000000aaaaa" >= V68;
    LoadAcquirePair "Rdd = memd_aq(Rs)" MemoryOp "10010010000bbbbbPP011000000aaaaa" >= V68;
    StoreReleaseAll "memw_rl(Rs):at = Rt" MemoryOp "10100000101aaaaaPP0bbbbb00001000" >= V68;
    StoreReleaseSame "memw_rl(Rs):st = Rt" MemoryOp "10100000101aaaaaPP0bbbbb00101000" >= V68;
    StoreReleaseAllPair "memd_rl(Rs):at = Rtt" MemoryOp "10100000111aaaaaPP0bbbbb00001000" >= V68;
    StoreReleaseSamePair "memd_rl(Rs):st = Rtt" MemoryOp "10100000111aaaaaPP0bbbbb00101000" >= V68;

    // What the assembler's macros stand for.
    TableIndexHalf "Rx = tableidxh(Rs,#u4,#S6):raw" Xtype "1000011101dcccccPPeeeeeedddaaaaa";
    TableIndexWord "Rx = tableidxw(Rs,#u4,#S6):raw" Xtype "1000011110dcccccPPeeeeeedddaaaaa";
    TableIndexDouble "Rx = tableidxd(Rs,#u4,#S6):raw" Xtype "1000011111dcccccPPeeeeeedddaaaaa";
    ShiftRoundToBytes "Rd = vasrhub(Rss,#u4):raw" Xtype "10001000011bbbbbPP00cccc100aaaaa";
    ShiftRoundHalves "Rdd = vasrh(Rss,#u4):raw" Xtype "10000000001bbbbbPP00cccc000aaaaa";
    ComplexReduceLow "Rdd = vrcmpys(Rss,Rtt):<<1:sat:raw:lo" Multiply "11101000111bbbbbPP0ccccc100aaaaa";
    ComplexReduceAddLow "Rxx += vrcmpys(Rss,Rtt):<<1:sat:raw:lo" Multiply "11101010111cccccPP0ddddd100aaaaa";
    ComplexReduceRoundLow "Rd = vrcmpys(Rss,Rtt):<<1:rnd:sat:raw:lo" Multiply "11101001101bbbbbPP0ccccc111aaaaa";
    ComplexReduceHigh "Rdd = vrcmpys(Rss,Rtt):<<1:sat:raw:hi" Multiply "11101000101bbbbbPP0ccccc100aaaaa";
    ComplexReduceAddHigh "Rxx += vrcmpys(Rss,Rtt):<<1:sat:raw:hi" Multiply "11101010101cccccPP0ddddd100aaaaa";
    ComplexReduceRoundHigh "Rd = vrcmpys(Rss,Rtt):<<1:rnd:sat:raw:hi" Multiply "11101001101bbbbbPP0ccccc110aaaaa";

    // The audio extension.
    A7_clip "Rd = clip(Rs,#u5)" Xtype "10001000110bbbbbPP0ccccc101aaaaa" >= V67 & AUDIO;
    A7_vclip "Rdd = vclip(Rss,#u5)" Xtype "10001000110bbbbbPP0ccccc110aaaaa" >= V67 & AUDIO;
    A7_croundd_ri "Rdd = cround(Rss,#u6)" Xtype "10001100111bbbbbPPcccccc010aaaaa" >= V67 & AUDIO;
    A7_croundd_rr "Rdd = cround(Rss,Rt)" Xtype "11000110110bbbbbPP0ccccc010aaaaa" >= V67 & AUDIO;
    M7_dcmpyiw "Rdd = cmpyiw(Rss,Rtt)" AudioMultiply "11101000011bbbbbPP0ccccc010aaaaa" >= V67 & AUDIO;
    M7_dcmpyiw_acc "Rxx += cmpyiw(Rss,Rtt)" AudioMultiply "11101010011cccccPP0ddddd010aaaaa" >= V67 & AUDIO;
    M7_wcmpyiw "Rd = cmpyiw(Rss,Rtt):<<1:sat" AudioMultiply "11101001001bbbbbPP0ccccc000aaaaa" >= V67 & AUDIO;
    M7_wcmpyiw_rnd "Rd = cmpyiw(Rss,Rtt):<<1:rnd:sat" AudioMultiply "11101001101bbbbbPP0ccccc000aaaaa" >= V67 & AUDIO;
    M7_dcmpyiwc "Rdd = cmpyiw(Rss,Rtt*)" AudioMultiply "11101000111bbbbbPP0ccccc010aaaaa" >= V67 & AUDIO;
    M7_dcmpyiwc_acc "Rxx += cmpyiw(Rss,Rtt*)" AudioMultiply "11101010010cccccPP0ddddd110aaaaa" >= V67 & AUDIO;
    M7_wcmpyiwc "Rd = cmpyiw(Rss,Rtt*):<<1:sat" AudioMultiply "11101001000bbbbbPP0ccccc100aaaaa" >= V67 & AUDIO;
    M7_wcmpyiwc_rnd "Rd = cmpyiw(Rss,Rtt*):<<1:rnd:sat" AudioMultiply "11101001100bbbbbPP0ccccc100aaaaa" >= V67 & AUDIO;
    M7_dcmpyrw "Rdd = cmpyrw(Rss,Rtt)" AudioMultiply "11101000100bbbbbPP0ccccc010aaaaa" >= V67 & AUDIO;
    M7_dcmpyrw_acc "Rxx += cmpyrw(Rss,Rtt)" AudioMultiply "11101010100cccccPP0ddddd010aaaaa" >= V67 & AUDIO;
    M7_wcmpyrw "Rd = cmpyrw(Rss,Rtt):<<1:sat" AudioMultiply "11101001010bbbbbPP0ccccc000aaaaa" >= V67 & AUDIO;
    M7_wcmpyrw_rnd "Rd = cmpyrw(Rss,Rtt):<<1:rnd:sat" AudioMultiply "11101001110bbbbbPP0ccccc000aaaaa" >= V67 & AUDIO;
    M7_dcmpyrwc "Rdd = cmpyrw(Rss,Rtt*)" AudioMultiply "11101000110bbbbbPP0ccccc010aaaaa" >= V67 & AUDIO = M7_vdmpy;
    M7_dcmpyrwc_acc "Rxx += cmpyrw(Rss,Rtt*)" AudioMultiply "11101010110cccccPP0ddddd010aaaaa" >= V67 & AUDIO = M7_vdmpy_acc;
    M7_wcmpyrwc "Rd = cmpyrw(Rss,Rtt*):<<1:sat" AudioMultiply "11101001011bbbbbPP0ccccc000aaaaa" >= V67 & AUDIO;
    M7_wcmpyrwc_rnd "Rd = cmpyrw(Rss,Rtt*):<<1:rnd:sat" AudioMultiply "11101001111bbbbbPP0ccccc000aaaaa" >= V67 & AUDIO;
    } };
}
pub(super) use rows_and_then_system;
