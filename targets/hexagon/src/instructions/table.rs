//! The instructions that selection uses, each once: name, syntax, kind, encoding, [more traits], `=>` its
//! predicated form, `>=` the features that it needs, and `=` the intrinsics that stand for it. Each of the other
//! files of rows appends its own, and hands all on to the next.

use xllc_backend::machine::Traits;
use xllc_backend::subtarget::Features;

use super::Kind;
use super::row::Source;

macro_rules! rows {
    (@form) => { None };
    (@form $predicated:ident) => { Some(Hex::$predicated) };
    ($(
        $name:ident $syntax:literal $kind:ident $encoding:literal $([$($trait:ident),*])? $(=> $predicated:ident)?
        $(>= $($feature:ident)&+)? $(= $($intrinsic:ident)|+)?;
    )*) => {
        #[allow(non_camel_case_types, reason = "rows that only intrinsics use have the intrinsics' names")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum Hex { $($name,)* }

        impl Hex {
            pub const ALL: &[Hex] = &[$(Hex::$name,)*];
        }

        /// Each row's name, intrinsics and syntax.
        pub(super) const TEXT: &str = concat!($(stringify!($name), $($(" ", stringify!($intrinsic),)+)? $syntax,)*);

        /// Read only at compile time.
        pub(super) const SOURCES: &[Source] = &[$(Source {
            name: stringify!($name),
            intrinsics: concat!($($(" ", stringify!($intrinsic),)+)?),
            syntax: $syntax,
            kind: Kind::$kind,
            encoding: $encoding,
            traits: Traits::empty()$($(.union(Traits::$trait))*)?,
            predicated: rows!(@form $($predicated)?),
            needs: Features::NONE$($(.with(crate::processors::$feature))+)?,
        },)*];
    };
}

super::dsp::rows_and_then_dsp! {
    // 32-bit arithmetic and moves, for any slot.
    Nop "nop" Alu32 "0111111100000000PP00000000000000" [SIDE_EFFECTS];
    Move "Rd = Rs" Alu32 "01110000011bbbbbPP000000000aaaaa" => IfMove = A2_tfr;
    MoveImm "Rd = #s16*" Alu32 "01111000bb0bbbbbPPbbbbbbbbbaaaaa" [REMATERIALIZE] => IfMoveImm = A2_tfrsi;
    Add "Rd = add(Rs,Rt)" Alu32 "11110011000bbbbbPP0ccccc000aaaaa" => IfAdd = A2_add;
    AddImm "Rd = add(Rs,#s16*)" Alu32 "1011cccccccbbbbbPPcccccccccaaaaa" => IfAddImm = A2_addi;
    Sub "Rd = sub(Rt,Rs)" Alu32 "11110011001cccccPP0bbbbb000aaaaa" => IfSub = A2_sub;
    SubFromImm "Rd = sub(#s10*,Rs)" Alu32 "0111011001bcccccPPbbbbbbbbbaaaaa" = A2_subri;
    And "Rd = and(Rs,Rt)" Alu32 "11110001000bbbbbPP0ccccc000aaaaa" => IfAnd = A2_and;
    Or "Rd = or(Rs,Rt)" Alu32 "11110001001bbbbbPP0ccccc000aaaaa" => IfOr = A2_or;
    Xor "Rd = xor(Rs,Rt)" Alu32 "11110001011bbbbbPP0ccccc000aaaaa" => IfXor = A2_xor;
    AndNot "Rd = and(Rt,~Rs)" Alu32 "11110001100cccccPP0bbbbb000aaaaa" = A4_andn;
    OrNot "Rd = or(Rt,~Rs)" Alu32 "11110001101cccccPP0bbbbb000aaaaa" = A4_orn;
    AndImm "Rd = and(Rs,#s10*)" Alu32 "0111011000cbbbbbPPcccccccccaaaaa" = A2_andir;
    OrImm "Rd = or(Rs,#s10*)" Alu32 "0111011010cbbbbbPPcccccccccaaaaa" = A2_orir;
    AddSat "Rd = add(Rs,Rt):sat" Alu32 "11110110010bbbbbPP0ccccc000aaaaa" = A2_addsat;
    SubSat "Rd = sub(Rt,Rs):sat" Alu32 "11110110110cccccPP0bbbbb000aaaaa" = A2_subsat;
    Sxtb "Rd = sxtb(Rs)" Alu32 "01110000101bbbbbPP000000000aaaaa" => IfSxtb = A2_sxtb;
    Sxth "Rd = sxth(Rs)" Alu32 "01110000111bbbbbPP000000000aaaaa" => IfSxth = A2_sxth;
    Zxtb "Rd = zxtb(Rs)" Alu32 "01110110000bbbbbPP011111111aaaaa" => IfZxtb = A2_zxtb;
    Zxth "Rd = zxth(Rs)" Alu32 "01110000110bbbbbPP000000000aaaaa" => IfZxth = A2_zxth;
    Aslh "Rd = aslh(Rs)" Alu32 "01110000000bbbbbPP000000000aaaaa" => IfAslh = A2_aslh;
    Asrh "Rd = asrh(Rs)" Alu32 "01110000001bbbbbPP000000000aaaaa" => IfAsrh = A2_asrh;
    CombineLowHalves "Rd = combine(Rt.l,Rs.l)" Alu32 "11110011111cccccPP0bbbbb000aaaaa" = A2_combine_ll;
    CombineHighLow "Rd = combine(Rt.h,Rs.l)" Alu32 "11110011101cccccPP0bbbbb000aaaaa" = A2_combine_hl;
    Combine "Rdd = combine(Rs,Rt)" Alu32 "11110101000bbbbbPP0ccccc000aaaaa" => IfCombine = A2_combinew;
    CombineImmLow "Rdd = combine(Rs,#s8*)" Alu32 "01110011000bbbbbPP1ccccccccaaaaa" = A4_combineri;
    CombineImmHigh "Rdd = combine(#s8*,Rs)" Alu32 "01110011001cccccPP1bbbbbbbbaaaaa" = A4_combineir;
    CombineWideHigh "Rdd = combine(#s8*,#S8)" Alu32 "011111000cccccccPPcbbbbbbbbaaaaa" = A2_combineii;
    CombineWideLow "Rdd = combine(#s8,#U0*)" Alu32 "01111100100cccccPPcbbbbbbbbaaaaa";
    Mux "Rd = mux(Pu,Rs,Rt)" Alu32 "11110100000cccccPP0ddddd0bbaaaaa" = C2_mux;
    MuxRegImm "Rd = mux(Pu,Rs,#s8*)" Alu32 "011100110bbcccccPP0ddddddddaaaaa" = C2_muxir;
    MuxImmReg "Rd = mux(Pu,#s8*,Rs)" Alu32 "011100111bbdddddPP0ccccccccaaaaa" = C2_muxri;
    MuxImmImm "Rd = mux(Pu,#s8*,#S8)" Alu32 "0111101bbdddddddPPdccccccccaaaaa" = C2_muxii;
    IsEqual "Rd = cmp.eq(Rs,Rt)" Alu32 "11110011010bbbbbPP0ccccc000aaaaa" = A4_rcmpeq;
    IsUnequal "Rd = !cmp.eq(Rs,Rt)" Alu32 "11110011011bbbbbPP0ccccc000aaaaa" = A4_rcmpneq;
    IsEqualImm "Rd = cmp.eq(Rs,#s8*)" Alu32 "01110011010bbbbbPP1ccccccccaaaaa" = A4_rcmpeqi;
    IsUnequalImm "Rd = !cmp.eq(Rs,#s8*)" Alu32 "01110011011bbbbbPP1ccccccccaaaaa" = A4_rcmpneqi;
    IfMove "if (Pv) Rd = Rs" Alu32 "01110100NccbbbbbPPW00000000aaaaa";
    IfMoveImm "if (Pv) Rd = #s12*" Alu32 "01111110Ncc0bbbbPPWbbbbbbbbaaaaa";
    IfAdd "if (Pv) Rd = add(Rs,Rt)" Alu32 "11111011000bbbbbPPWcccccNddaaaaa";
    IfAddImm "if (Pv) Rd = add(Rs,#s8*)" Alu32 "01110100NddbbbbbPPWccccccccaaaaa";
    IfSub "if (Pv) Rd = sub(Rt,Rs)" Alu32 "11111011001cccccPPWbbbbbNddaaaaa";
    IfAnd "if (Pv) Rd = and(Rs,Rt)" Alu32 "11111001000bbbbbPPWcccccNddaaaaa";
    IfOr "if (Pv) Rd = or(Rs,Rt)" Alu32 "11111001001bbbbbPPWcccccNddaaaaa";
    IfXor "if (Pv) Rd = xor(Rs,Rt)" Alu32 "11111001011bbbbbPPWcccccNddaaaaa";
    IfSxtb "if (Pv) Rd = sxtb(Rs)" Alu32 "01110000101bbbbbPP10NWcc000aaaaa";
    IfSxth "if (Pv) Rd = sxth(Rs)" Alu32 "01110000111bbbbbPP10NWcc000aaaaa";
    IfZxtb "if (Pv) Rd = zxtb(Rs)" Alu32 "01110000100bbbbbPP10NWcc000aaaaa";
    IfZxth "if (Pv) Rd = zxth(Rs)" Alu32 "01110000110bbbbbPP10NWcc000aaaaa";
    IfAslh "if (Pv) Rd = aslh(Rs)" Alu32 "01110000000bbbbbPP10NWcc000aaaaa";
    IfAsrh "if (Pv) Rd = asrh(Rs)" Alu32 "01110000001bbbbbPP10NWcc000aaaaa";
    IfCombine "if (Pv) Rdd = combine(Rs,Rt)" Alu32 "11111101000bbbbbPPWcccccNddaaaaa";

    // Compares.
    CmpEq "Pd = cmp.eq(Rs,Rt)" Alu32 "11110010000bbbbbPP0ccccc000000aa" = C2_cmpeq;
    CmpGt "Pd = cmp.gt(Rs,Rt)" Alu32 "11110010010bbbbbPP0ccccc000000aa" = C2_cmpgt;
    CmpGtu "Pd = cmp.gtu(Rs,Rt)" Alu32 "11110010011bbbbbPP0ccccc000000aa" = C2_cmpgtu;
    CmpEqImm "Pd = cmp.eq(Rs,#s10*)" Alu32 "0111010100cbbbbbPPccccccccc000aa" = C2_cmpeqi;
    CmpGtImm "Pd = cmp.gt(Rs,#s10*)" Alu32 "0111010101cbbbbbPPccccccccc000aa" = C2_cmpgti;
    CmpGtuImm "Pd = cmp.gtu(Rs,#u9*)" Alu32 "01110101100bbbbbPPccccccccc000aa" = C2_cmpgtui;
    CmpNotEq "Pd = !cmp.eq(Rs,Rt)" Alu32 "11110010000bbbbbPP0ccccc000100aa" = C4_cmpneq;
    CmpNotGt "Pd = !cmp.gt(Rs,Rt)" Alu32 "11110010010bbbbbPP0ccccc000100aa" = C4_cmplte;
    CmpNotGtu "Pd = !cmp.gtu(Rs,Rt)" Alu32 "11110010011bbbbbPP0ccccc000100aa" = C4_cmplteu;
    CmpNotEqImm "Pd = !cmp.eq(Rs,#s10*)" Alu32 "0111010100cbbbbbPPccccccccc100aa" = C4_cmpneqi;
    CmpNotGtImm "Pd = !cmp.gt(Rs,#s10*)" Alu32 "0111010101cbbbbbPPccccccccc100aa" = C4_cmpltei;
    CmpNotGtuImm "Pd = !cmp.gtu(Rs,#u9*)" Alu32 "01110101100bbbbbPPccccccccc100aa" = C4_cmplteui;
    CmpEqPair "Pd = cmp.eq(Rss,Rtt)" Xtype "11010010100bbbbbPP0ccccc000000aa" = C2_cmpeqp;
    CmpGtPair "Pd = cmp.gt(Rss,Rtt)" Xtype "11010010100bbbbbPP0ccccc010000aa" = C2_cmpgtp;
    CmpGtuPair "Pd = cmp.gtu(Rss,Rtt)" Xtype "11010010100bbbbbPP0ccccc100000aa" = C2_cmpgtup;
    CmpByteEq "Pd = cmpb.eq(Rs,Rt)" Xtype "11000111110bbbbbPP0ccccc110000aa" = A4_cmpbeq;
    CmpByteGt "Pd = cmpb.gt(Rs,Rt)" Xtype "11000111110bbbbbPP0ccccc010000aa" = A4_cmpbgt;
    CmpByteGtu "Pd = cmpb.gtu(Rs,Rt)" Xtype "11000111110bbbbbPP0ccccc111000aa" = A4_cmpbgtu;
    CmpByteEqImm "Pd = cmpb.eq(Rs,#u8)" Xtype "11011101000bbbbbPP0cccccccc000aa" = A4_cmpbeqi;
    CmpByteGtImm "Pd = cmpb.gt(Rs,#s8)" Xtype "11011101001bbbbbPP0cccccccc000aa" = A4_cmpbgti;
    CmpByteGtuImm "Pd = cmpb.gtu(Rs,#u7*)" Xtype "11011101010bbbbbPP00ccccccc000aa" = A4_cmpbgtui;
    CmpHalfEq "Pd = cmph.eq(Rs,Rt)" Xtype "11000111110bbbbbPP0ccccc011000aa" = A4_cmpheq;
    CmpHalfGt "Pd = cmph.gt(Rs,Rt)" Xtype "11000111110bbbbbPP0ccccc100000aa" = A4_cmphgt;
    CmpHalfGtu "Pd = cmph.gtu(Rs,Rt)" Xtype "11000111110bbbbbPP0ccccc101000aa" = A4_cmphgtu;
    CmpHalfEqImm "Pd = cmph.eq(Rs,#s8*)" Xtype "11011101000bbbbbPP0cccccccc010aa" = A4_cmpheqi;
    CmpHalfGtImm "Pd = cmph.gt(Rs,#s8*)" Xtype "11011101001bbbbbPP0cccccccc010aa" = A4_cmphgti;
    CmpHalfGtuImm "Pd = cmph.gtu(Rs,#u7*)" Xtype "11011101010bbbbbPP00ccccccc010aa" = A4_cmphgtui;
    TestBit "Pd = tstbit(Rs,Rt)" Xtype "11000111000bbbbbPP0ccccc000000aa" = S2_tstbit_r;
    TestBitImm "Pd = tstbit(Rs,#u5)" Xtype "10000101000bbbbbPP0ccccc000000aa" = S2_tstbit_i;
    BitsClear "Pd = bitsclr(Rs,Rt)" Xtype "11000111100bbbbbPP0ccccc000000aa" = C2_bitsclr;
    BitsClearImm "Pd = bitsclr(Rs,#u6)" Xtype "10000101100bbbbbPPcccccc000000aa" = C2_bitsclri;
    TestNotBit "Pd = !tstbit(Rs,Rt)" Xtype "11000111001bbbbbPP0ccccc000000aa" = S4_ntstbit_r;
    TestNotBitImm "Pd = !tstbit(Rs,#u5)" Xtype "10000101001bbbbbPP0ccccc000000aa" = S4_ntstbit_i;
    BitsNotClear "Pd = !bitsclr(Rs,Rt)" Xtype "11000111101bbbbbPP0ccccc000000aa" = C4_nbitsclr;
    BitsNotClearImm "Pd = !bitsclr(Rs,#u6)" Xtype "10000101101bbbbbPPcccccc000000aa" = C4_nbitsclri;
    ToPredicate "Pd = Rs" Xtype "10000101010bbbbbPP000000000000aa" = C2_tfrrp;
    FromPredicate "Rd = Ps" Xtype "10001001010000bbPP000000000aaaaa" = C2_tfrpr;

    // Logic on predicates.
    PredicateAnd "Pd = and(Pt,Ps)" Logic "01101011000000ccPP0000bb000000aa" = C2_and;
    PredicateOr "Pd = or(Pt,Ps)" Logic "01101011001000ccPP0000bb000000aa" = C2_or;
    PredicateXor "Pd = xor(Ps,Pt)" Logic "01101011010000bbPP0000cc000000aa" = C2_xor;
    PredicateAndNot "Pd = and(Pt,!Ps)" Logic "01101011011000ccPP0000bb000000aa" = C2_andn;
    PredicateOrNot "Pd = or(Pt,!Ps)" Logic "01101011111000ccPP0000bb000000aa" = C2_orn;
    PredicateNot "Pd = not(Ps)" Logic "01101011110000bbPP000000000000aa" = C2_not;
    PredicateTrue "Pd = or(Pd,!Pd)" Logic "01101011111000aaPP0000aa000000aa" [REMATERIALIZE];
    PredicateFalse "Pd = and(Pd,!Pd)" Logic "01101011011000aaPP0000aa000000aa" [REMATERIALIZE];

    // Shifts.
    ShlImm "Rd = asl(Rs,#u5)" Xtype "10001100000bbbbbPP0ccccc010aaaaa" = S2_asl_i_r;
    LsrImm "Rd = lsr(Rs,#u5)" Xtype "10001100000bbbbbPP0ccccc001aaaaa" = S2_lsr_i_r;
    AsrImm "Rd = asr(Rs,#u5)" Xtype "10001100000bbbbbPP0ccccc000aaaaa" = S2_asr_i_r;
    Shl "Rd = asl(Rs,Rt)" Xtype "11000110010bbbbbPP0ccccc100aaaaa" = S2_asl_r_r;
    Lsr "Rd = lsr(Rs,Rt)" Xtype "11000110010bbbbbPP0ccccc010aaaaa" = S2_lsr_r_r;
    Asr "Rd = asr(Rs,Rt)" Xtype "11000110010bbbbbPP0ccccc000aaaaa" = S2_asr_r_r;
    ShlPairImm "Rdd = asl(Rss,#u6)" Xtype "10000000000bbbbbPPcccccc010aaaaa" = S2_asl_i_p;
    LsrPairImm "Rdd = lsr(Rss,#u6)" Xtype "10000000000bbbbbPPcccccc001aaaaa" = S2_lsr_i_p;
    AsrPairImm "Rdd = asr(Rss,#u6)" Xtype "10000000000bbbbbPPcccccc000aaaaa" = S2_asr_i_p;
    ShlPair "Rdd = asl(Rss,Rt)" Xtype "11000011100bbbbbPP0ccccc100aaaaa" = S2_asl_r_p;
    LsrPair "Rdd = lsr(Rss,Rt)" Xtype "11000011100bbbbbPP0ccccc010aaaaa" = S2_lsr_r_p;
    AsrPair "Rdd = asr(Rss,Rt)" Xtype "11000011100bbbbbPP0ccccc000aaaaa" = S2_asr_r_p;
    AddShlImm "Rx += asl(Rs,#u5)" Xtype "10001110000cccccPP0ddddd110aaaaa" = S2_asl_i_r_acc;
    AddLsrImm "Rx += lsr(Rs,#u5)" Xtype "10001110000cccccPP0ddddd101aaaaa" = S2_lsr_i_r_acc;
    AddAsrImm "Rx += asr(Rs,#u5)" Xtype "10001110000cccccPP0ddddd100aaaaa" = S2_asr_i_r_acc;
    SubShlImm "Rx -= asl(Rs,#u5)" Xtype "10001110000cccccPP0ddddd010aaaaa" = S2_asl_i_r_nac;
    SubLsrImm "Rx -= lsr(Rs,#u5)" Xtype "10001110000cccccPP0ddddd001aaaaa" = S2_lsr_i_r_nac;
    SubAsrImm "Rx -= asr(Rs,#u5)" Xtype "10001110000cccccPP0ddddd000aaaaa" = S2_asr_i_r_nac;
    AndShlImm "Rx &= asl(Rs,#u5)" Xtype "10001110010cccccPP0ddddd010aaaaa" = S2_asl_i_r_and;
    AndLsrImm "Rx &= lsr(Rs,#u5)" Xtype "10001110010cccccPP0ddddd001aaaaa" = S2_lsr_i_r_and;
    AndAsrImm "Rx &= asr(Rs,#u5)" Xtype "10001110010cccccPP0ddddd000aaaaa" = S2_asr_i_r_and;
    OrShlImm "Rx |= asl(Rs,#u5)" Xtype "10001110010cccccPP0ddddd110aaaaa" = S2_asl_i_r_or;
    OrLsrImm "Rx |= lsr(Rs,#u5)" Xtype "10001110010cccccPP0ddddd101aaaaa" = S2_lsr_i_r_or;
    OrAsrImm "Rx |= asr(Rs,#u5)" Xtype "10001110010cccccPP0ddddd100aaaaa" = S2_asr_i_r_or;
    XorShlImm "Rx ^= asl(Rs,#u5)" Xtype "10001110100cccccPP0ddddd010aaaaa" = S2_asl_i_r_xacc;
    XorLsrImm "Rx ^= lsr(Rs,#u5)" Xtype "10001110100cccccPP0ddddd001aaaaa" = S2_lsr_i_r_xacc;
    AddShl "Rx += asl(Rs,Rt)" Xtype "11001100110cccccPP0ddddd100aaaaa" = S2_asl_r_r_acc;
    AddLsr "Rx += lsr(Rs,Rt)" Xtype "11001100110cccccPP0ddddd010aaaaa" = S2_lsr_r_r_acc;
    AddAsr "Rx += asr(Rs,Rt)" Xtype "11001100110cccccPP0ddddd000aaaaa" = S2_asr_r_r_acc;
    SubShl "Rx -= asl(Rs,Rt)" Xtype "11001100100cccccPP0ddddd100aaaaa" = S2_asl_r_r_nac;
    SubLsr "Rx -= lsr(Rs,Rt)" Xtype "11001100100cccccPP0ddddd010aaaaa" = S2_lsr_r_r_nac;
    SubAsr "Rx -= asr(Rs,Rt)" Xtype "11001100100cccccPP0ddddd000aaaaa" = S2_asr_r_r_nac;
    AndShl "Rx &= asl(Rs,Rt)" Xtype "11001100010cccccPP0ddddd100aaaaa" = S2_asl_r_r_and;
    AndLsr "Rx &= lsr(Rs,Rt)" Xtype "11001100010cccccPP0ddddd010aaaaa" = S2_lsr_r_r_and;
    AndAsr "Rx &= asr(Rs,Rt)" Xtype "11001100010cccccPP0ddddd000aaaaa" = S2_asr_r_r_and;
    OrShl "Rx |= asl(Rs,Rt)" Xtype "11001100000cccccPP0ddddd100aaaaa" = S2_asl_r_r_or;
    OrLsr "Rx |= lsr(Rs,Rt)" Xtype "11001100000cccccPP0ddddd010aaaaa" = S2_lsr_r_r_or;
    OrAsr "Rx |= asr(Rs,Rt)" Xtype "11001100000cccccPP0ddddd000aaaaa" = S2_asr_r_r_or;
    AddShlPairImm "Rxx += asl(Rss,#u6)" Xtype "10000010000cccccPPdddddd110aaaaa" = S2_asl_i_p_acc;
    AddLsrPairImm "Rxx += lsr(Rss,#u6)" Xtype "10000010000cccccPPdddddd101aaaaa" = S2_lsr_i_p_acc;
    AddAsrPairImm "Rxx += asr(Rss,#u6)" Xtype "10000010000cccccPPdddddd100aaaaa" = S2_asr_i_p_acc;
    SubShlPairImm "Rxx -= asl(Rss,#u6)" Xtype "10000010000cccccPPdddddd010aaaaa" = S2_asl_i_p_nac;
    SubLsrPairImm "Rxx -= lsr(Rss,#u6)" Xtype "10000010000cccccPPdddddd001aaaaa" = S2_lsr_i_p_nac;
    SubAsrPairImm "Rxx -= asr(Rss,#u6)" Xtype "10000010000cccccPPdddddd000aaaaa" = S2_asr_i_p_nac;
    AndShlPairImm "Rxx &= asl(Rss,#u6)" Xtype "10000010010cccccPPdddddd010aaaaa" = S2_asl_i_p_and;
    AndLsrPairImm "Rxx &= lsr(Rss,#u6)" Xtype "10000010010cccccPPdddddd001aaaaa" = S2_lsr_i_p_and;
    AndAsrPairImm "Rxx &= asr(Rss,#u6)" Xtype "10000010010cccccPPdddddd000aaaaa" = S2_asr_i_p_and;
    OrShlPairImm "Rxx |= asl(Rss,#u6)" Xtype "10000010010cccccPPdddddd110aaaaa" = S2_asl_i_p_or;
    OrLsrPairImm "Rxx |= lsr(Rss,#u6)" Xtype "10000010010cccccPPdddddd101aaaaa" = S2_lsr_i_p_or;
    OrAsrPairImm "Rxx |= asr(Rss,#u6)" Xtype "10000010010cccccPPdddddd100aaaaa" = S2_asr_i_p_or;
    XorShlPairImm "Rxx ^= asl(Rss,#u6)" Xtype "10000010100cccccPPdddddd010aaaaa" = S2_asl_i_p_xacc;
    XorLsrPairImm "Rxx ^= lsr(Rss,#u6)" Xtype "10000010100cccccPPdddddd001aaaaa" = S2_lsr_i_p_xacc;
    AddShlPair "Rxx += asl(Rss,Rt)" Xtype "11001011110cccccPP0ddddd100aaaaa" = S2_asl_r_p_acc;
    AddLsrPair "Rxx += lsr(Rss,Rt)" Xtype "11001011110cccccPP0ddddd010aaaaa" = S2_lsr_r_p_acc;
    AddAsrPair "Rxx += asr(Rss,Rt)" Xtype "11001011110cccccPP0ddddd000aaaaa" = S2_asr_r_p_acc;
    SubShlPair "Rxx -= asl(Rss,Rt)" Xtype "11001011100cccccPP0ddddd100aaaaa" = S2_asl_r_p_nac;
    SubLsrPair "Rxx -= lsr(Rss,Rt)" Xtype "11001011100cccccPP0ddddd010aaaaa" = S2_lsr_r_p_nac;
    SubAsrPair "Rxx -= asr(Rss,Rt)" Xtype "11001011100cccccPP0ddddd000aaaaa" = S2_asr_r_p_nac;
    AndShlPair "Rxx &= asl(Rss,Rt)" Xtype "11001011010cccccPP0ddddd100aaaaa" = S2_asl_r_p_and;
    AndLsrPair "Rxx &= lsr(Rss,Rt)" Xtype "11001011010cccccPP0ddddd010aaaaa" = S2_lsr_r_p_and;
    AndAsrPair "Rxx &= asr(Rss,Rt)" Xtype "11001011010cccccPP0ddddd000aaaaa" = S2_asr_r_p_and;
    OrShlPair "Rxx |= asl(Rss,Rt)" Xtype "11001011000cccccPP0ddddd100aaaaa" = S2_asl_r_p_or;
    OrLsrPair "Rxx |= lsr(Rss,Rt)" Xtype "11001011000cccccPP0ddddd010aaaaa" = S2_lsr_r_p_or;
    OrAsrPair "Rxx |= asr(Rss,Rt)" Xtype "11001011000cccccPP0ddddd000aaaaa" = S2_asr_r_p_or;
    XorShlPair "Rxx ^= asl(Rss,Rt)" Xtype "11001011011cccccPP0ddddd100aaaaa" = S2_asl_r_p_xor;
    XorLsrPair "Rxx ^= lsr(Rss,Rt)" Xtype "11001011011cccccPP0ddddd010aaaaa" = S2_lsr_r_p_xor;
    XorAsrPair "Rxx ^= asr(Rss,Rt)" Xtype "11001011011cccccPP0ddddd000aaaaa" = S2_asr_r_p_xor;
    ImmAddShl "Rx = add(#u8*,asl(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc0c100" = S4_addi_asl_ri;
    ImmAddLsr "Rx = add(#u8*,lsr(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc1c100" = S4_addi_lsr_ri;
    ImmSubShl "Rx = sub(#u8*,asl(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc0c110" = S4_subi_asl_ri;
    ImmSubLsr "Rx = sub(#u8*,lsr(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc1c110" = S4_subi_lsr_ri;
    ImmAndShl "Rx = and(#u8*,asl(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc0c000" = S4_andi_asl_ri;
    ImmAndLsr "Rx = and(#u8*,lsr(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc1c000" = S4_andi_lsr_ri;
    ImmOrShl "Rx = or(#u8*,asl(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc0c010" = S4_ori_asl_ri;
    ImmOrLsr "Rx = or(#u8*,lsr(Rx,#U5))" Xtype "11011110cccaaaaaPPcdddddccc1c010" = S4_ori_lsr_ri;
    ShlOfImm "Rd = lsl(#s6,Rt)" Xtype "11000110100bbbbbPP0ccccc11baaaaa" = S4_lsli;
    AddShifted "Rd = addasl(Rt,Rs,#u3)" Xtype "11000100000cccccPP0bbbbbdddaaaaa" = S2_addasl_rrri;
    RotateImm "Rd = rol(Rs,#u5)" Xtype "10001100000bbbbbPP0ccccc011aaaaa" >= V60 = S6_rol_i_r;
    RotatePairImm "Rdd = rol(Rss,#u6)" Xtype "10000000000bbbbbPPcccccc011aaaaa" >= V60 = S6_rol_i_p;

    // Compound arithmetic and logic.
    AddAddImm "Rd = add(Rs,add(Ru,#s6*))" Xtype "110110110ddbbbbbPPdaaaaadddccccc" = S4_addaddi;
    AddSubFromImm "Rd = add(Rs,sub(#s6*,Ru))" Xtype "110110111ccbbbbbPPcaaaaacccddddd" = S4_subaddi;
    AccumulateAdd "Rx += add(Rs,Rt)" Xtype "11101111000cccccPP0ddddd001aaaaa" = M2_acci;
    AccumulateSub "Rx += sub(Rt,Rs)" Xtype "11101111000dddddPP0ccccc011aaaaa" = M2_subacc;
    DeductAdd "Rx -= add(Rs,Rt)" Xtype "11101111100cccccPP0ddddd001aaaaa" = M2_nacci;
    DeductAddImm "Rx -= add(Rs,#s8*)" Xtype "11100010100cccccPP0ddddddddaaaaa" = M2_naccii;
    OrAndImm "Rx |= and(Rs,#s10*)" Xtype "1101101000dcccccPPdddddddddaaaaa" = S4_or_andi;
    OrOrImm "Rx |= or(Rs,#s10*)" Xtype "1101101010dcccccPPdddddddddaaaaa" = S4_or_ori;
    AndAnd "Rx &= and(Rs,Rt)" Xtype "11101111010cccccPP0ddddd000aaaaa" = M4_and_and;
    AndOr "Rx &= or(Rs,Rt)" Xtype "11101111010cccccPP0ddddd001aaaaa" = M4_and_or;
    AndXor "Rx &= xor(Rs,Rt)" Xtype "11101111010cccccPP0ddddd010aaaaa" = M4_and_xor;
    OrAnd "Rx |= and(Rs,Rt)" Xtype "11101111010cccccPP0ddddd011aaaaa" = M4_or_and;
    OrOr "Rx |= or(Rs,Rt)" Xtype "11101111110cccccPP0ddddd000aaaaa" = M4_or_or;
    OrXor "Rx |= xor(Rs,Rt)" Xtype "11101111110cccccPP0ddddd001aaaaa" = M4_or_xor;
    XorAnd "Rx ^= and(Rs,Rt)" Xtype "11101111110cccccPP0ddddd010aaaaa" = M4_xor_and;
    XorOr "Rx ^= or(Rs,Rt)" Xtype "11101111110cccccPP0ddddd011aaaaa" = M4_xor_or;
    XorXor "Rx ^= xor(Rs,Rt)" Xtype "11101111100cccccPP0ddddd011aaaaa" = M2_xor_xacc;

    // Bits, extremes and saturation.
    ExtractUnsigned "Rd = extractu(Rs,#u5,#U5)" Xtype "100011010ddbbbbbPP0cccccdddaaaaa" = S2_extractu;
    ExtractSigned "Rd = extract(Rs,#u5,#U5)" Xtype "100011011ddbbbbbPP0cccccdddaaaaa" = S4_extract;
    ExtractUnsignedPair "Rdd = extractu(Rss,#u6,#U6)" Xtype "10000001dddbbbbbPPccccccdddaaaaa" = S2_extractup;
    ExtractSignedPair "Rdd = extract(Rss,#u6,#U6)" Xtype "10001010dddbbbbbPPccccccdddaaaaa" = S4_extractp;
    Insert "Rx = insert(Rs,#u5,#U5)" Xtype "100011110eecccccPP0dddddeeeaaaaa" = S2_insert;
    InsertPair "Rxx = insert(Rss,#u6,#U6)" Xtype "10000011eeecccccPPddddddeeeaaaaa" = S2_insertp;
    SetBitImm "Rd = setbit(Rs,#u5)" Xtype "10001100110bbbbbPP0ccccc000aaaaa" = S2_setbit_i;
    ClearBitImm "Rd = clrbit(Rs,#u5)" Xtype "10001100110bbbbbPP0ccccc001aaaaa" = S2_clrbit_i;
    ToggleBitImm "Rd = togglebit(Rs,#u5)" Xtype "10001100110bbbbbPP0ccccc010aaaaa" = S2_togglebit_i;
    SetBit "Rd = setbit(Rs,Rt)" Xtype "11000110100bbbbbPP0ccccc000aaaaa" = S2_setbit_r;
    ClearBit "Rd = clrbit(Rs,Rt)" Xtype "11000110100bbbbbPP0ccccc010aaaaa" = S2_clrbit_r;
    ToggleBit "Rd = togglebit(Rs,Rt)" Xtype "11000110100bbbbbPP0ccccc100aaaaa" = S2_togglebit_r;
    LeadingZeros "Rd = cl0(Rs)" Xtype "10001100000bbbbbPP000000101aaaaa" = S2_cl0;
    LeadingZerosPair "Rd = cl0(Rss)" Xtype "10001000010bbbbbPP000000010aaaaa" = S2_cl0p;
    TrailingZeros "Rd = ct0(Rs)" Xtype "10001100010bbbbbPP000000100aaaaa" = S2_ct0;
    TrailingZerosPair "Rd = ct0(Rss)" Xtype "10001000111bbbbbPP000000010aaaaa" = S2_ct0p;
    CountOnesPair "Rd = popcount(Rss)" Xtype "10001000011bbbbbPP000000011aaaaa" = S5_popcountp;
    ReverseBits "Rd = brev(Rs)" Xtype "10001100010bbbbbPP000000110aaaaa" = S2_brev;
    ReverseBitsPair "Rdd = brev(Rss)" Xtype "10000000110bbbbbPP000000110aaaaa" = S2_brevp;
    SwapBytes "Rd = swiz(Rs)" Xtype "10001100100bbbbbPP000000111aaaaa" = A2_swiz;
    Abs "Rd = abs(Rs)" Xtype "10001100100bbbbbPP000000100aaaaa" = A2_abs;
    AbsPair "Rdd = abs(Rss)" Xtype "10000000100bbbbbPP000000110aaaaa" = A2_absp;
    Min "Rd = min(Rt,Rs)" Xtype "11010101101cccccPP0bbbbb000aaaaa" = A2_min;
    Max "Rd = max(Rs,Rt)" Xtype "11010101110bbbbbPP0ccccc000aaaaa" = A2_max;
    MinUnsigned "Rd = minu(Rt,Rs)" Xtype "11010101101cccccPP0bbbbb100aaaaa" = A2_minu;
    MaxUnsigned "Rd = maxu(Rs,Rt)" Xtype "11010101110bbbbbPP0ccccc100aaaaa" = A2_maxu;
    MinPair "Rdd = min(Rtt,Rss)" Xtype "11010011101cccccPP0bbbbb110aaaaa" = A2_minp;
    MaxPair "Rdd = max(Rss,Rtt)" Xtype "11010011110bbbbbPP0ccccc100aaaaa" = A2_maxp;
    MinUnsignedPair "Rdd = minu(Rtt,Rss)" Xtype "11010011101cccccPP0bbbbb111aaaaa" = A2_minup;
    MaxUnsignedPair "Rdd = maxu(Rss,Rtt)" Xtype "11010011110bbbbbPP0ccccc101aaaaa" = A2_maxup;
    SaturateByte "Rd = satb(Rs)" Xtype "10001100110bbbbbPP000000111aaaaa" = A2_satb;
    SaturateUnsignedByte "Rd = satub(Rs)" Xtype "10001100110bbbbbPP000000110aaaaa" = A2_satub;
    SaturateHalf "Rd = sath(Rs)" Xtype "10001100110bbbbbPP000000100aaaaa" = A2_sath;
    SaturateUnsignedHalf "Rd = satuh(Rs)" Xtype "10001100110bbbbbPP000000101aaaaa" = A2_satuh;
    SaturateWord "Rd = sat(Rss)" Xtype "10001000110bbbbbPP000000000aaaaa" = A2_sat;
    AddHalves "Rd = add(Rt.l,Rs.l)" Xtype "11010101000cccccPP0bbbbb000aaaaa" = A2_addh_l16_ll;
    SubHalves "Rd = sub(Rt.l,Rs.l)" Xtype "11010101001cccccPP0bbbbb000aaaaa" = A2_subh_l16_ll;

    // 64-bit arithmetic.
    AddPair "Rdd = add(Rss,Rtt)" Xtype "11010011000bbbbbPP0ccccc111aaaaa" = A2_addp;
    SubPair "Rdd = sub(Rtt,Rss)" Xtype "11010011001cccccPP0bbbbb111aaaaa" = A2_subp;
    AndPair "Rdd = and(Rss,Rtt)" Xtype "11010011111bbbbbPP0ccccc000aaaaa" = A2_andp;
    OrPair "Rdd = or(Rss,Rtt)" Xtype "11010011111bbbbbPP0ccccc010aaaaa" = A2_orp;
    XorPair "Rdd = xor(Rss,Rtt)" Xtype "11010011111bbbbbPP0ccccc100aaaaa" = A2_xorp;
    AndNotPair "Rdd = and(Rtt,~Rss)" Xtype "11010011111cccccPP0bbbbb001aaaaa" = A4_andnp;
    XorXorPair "Rxx ^= xor(Rss,Rtt)" Xtype "11001010100cccccPP0ddddd000aaaaa" = M4_xor_xacc;
    NotPair "Rdd = not(Rss)" Xtype "10000000100bbbbbPP000000100aaaaa" = A2_notp;
    NegatePair "Rdd = neg(Rss)" Xtype "10000000100bbbbbPP000000101aaaaa" = A2_negp;
    AddSatPair "Rdd = add(Rss,Rtt):sat" Xtype "11010011011bbbbbPP0ccccc101aaaaa" = A2_addpsat;
    SignExtendWord "Rdd = sxtw(Rs)" Xtype "10000100010bbbbbPP000000000aaaaa" = A2_sxtw;

    // Multiplication.
    Mul "Rd = mpyi(Rs,Rt)" Multiply "11101101000bbbbbPP0ccccc000aaaaa" = M2_mpyi;
    MulImm "Rd = +mpyi(Rs,#u8*)" Multiply "11100000000bbbbbPP0ccccccccaaaaa";
    MulNegatedImm "Rd = -mpyi(Rs,#u8)" Multiply "11100000100bbbbbPP0ccccccccaaaaa";
    MulAdd "Rx += mpyi(Rs,Rt)" Multiply "11101111000cccccPP0ddddd000aaaaa" = M2_maci;
    MulSub "Rx -= mpyi(Rs,Rt)" Multiply "11101111100cccccPP0ddddd000aaaaa" >= V66 = M2_mnaci;
    MulAddImm "Rx += mpyi(Rs,#u8*)" Multiply "11100001000cccccPP0ddddddddaaaaa" = M2_macsip;
    MulSubImm "Rx -= mpyi(Rs,#u8*)" Multiply "11100001100cccccPP0ddddddddaaaaa" = M2_macsin;
    AddMulImm "Rd = add(Ru,mpyi(Rs,#u6*))" Multiply "110111111ddcccccPPdaaaaadddbbbbb" = M4_mpyri_addr;
    AddMulScaledImm "Rd = add(Ru,mpyi(#u6:2,Rs))" Multiply "110111110ccdddddPPcaaaaacccbbbbb" = M4_mpyri_addr_u2;
    ImmAddMul "Rd = add(#u6*,mpyi(Rs,Rt))" Multiply "110101110bbcccccPPbdddddbbbaaaaa" = M4_mpyrr_addi;
    ImmAddMulImm "Rd = add(#u6*,mpyi(Rs,#U6))" Multiply "11011000dbbcccccPPbaaaaabbbddddd" = M4_mpyri_addi;
    MulHalves "Rd = mpy(Rs.l,Rt.l)" Multiply "11101100000bbbbbPP0ccccc000aaaaa" = M2_mpy_ll_s0;
    MulAddHalves "Rx += mpy(Rs.l,Rt.l)" Multiply "11101110000cccccPP0ddddd000aaaaa" = M2_mpy_acc_ll_s0;
    MulSubHalves "Rx -= mpy(Rs.l,Rt.l)" Multiply "11101110001cccccPP0ddddd000aaaaa" = M2_mpy_nac_ll_s0;
    MulHighLow "Rd = mpy(Rs.h,Rt.l)" Multiply "11101100000bbbbbPP0ccccc010aaaaa" = M2_mpy_hl_s0;
    MulHighHigh "Rd = mpy(Rs.h,Rt.h)" Multiply "11101100000bbbbbPP0ccccc011aaaaa" = M2_mpy_hh_s0;
    MulAddHalvesWide "Rxx += mpy(Rs.l,Rt.l)" Multiply "11100110000cccccPP0ddddd000aaaaa" = M2_mpyd_acc_ll_s0;
    MulHigh "Rd = mpy(Rs,Rt)" Multiply "11101101000bbbbbPP0ccccc001aaaaa" = M2_mpy_up;
    MulHighUnsigned "Rd = mpyu(Rs,Rt)" Multiply "11101101010bbbbbPP0ccccc001aaaaa" = M2_mpyu_up;
    MulWide "Rdd = mpy(Rs,Rt)" Multiply "11100101000bbbbbPP0ccccc000aaaaa" = M2_dpmpyss_s0;
    MulWideUnsigned "Rdd = mpyu(Rs,Rt)" Multiply "11100101010bbbbbPP0ccccc000aaaaa" = M2_dpmpyuu_s0;
    MulAddWide "Rxx += mpy(Rs,Rt)" Multiply "11100111000cccccPP0ddddd000aaaaa" = M2_dpmpyss_acc_s0;
    MulAddWideUnsigned "Rxx += mpyu(Rs,Rt)" Multiply "11100111010cccccPP0ddddd000aaaaa" = M2_dpmpyuu_acc_s0;
    MulSubWide "Rxx -= mpy(Rs,Rt)" Multiply "11100111001cccccPP0ddddd000aaaaa" = M2_dpmpyss_nac_s0;
    MulSubWideUnsigned "Rxx -= mpyu(Rs,Rt)" Multiply "11100111011cccccPP0ddddd000aaaaa" = M2_dpmpyuu_nac_s0;

    // Floating point.
    FloatAdd "Rd = sfadd(Rs,Rt)" Float "11101011000bbbbbPP0ccccc000aaaaa" = F2_sfadd;
    FloatSub "Rd = sfsub(Rs,Rt)" Float "11101011000bbbbbPP0ccccc001aaaaa" = F2_sfsub;
    FloatMul "Rd = sfmpy(Rs,Rt)" Float "11101011010bbbbbPP0ccccc000aaaaa" = F2_sfmpy;
    FloatMin "Rd = sfmin(Rs,Rt)" Float "11101011100bbbbbPP0ccccc001aaaaa" = F2_sfmin;
    FloatMax "Rd = sfmax(Rs,Rt)" Float "11101011100bbbbbPP0ccccc000aaaaa" = F2_sfmax;
    FloatMulAdd "Rx += sfmpy(Rs,Rt)" Float "11101111000cccccPP0ddddd100aaaaa" = F2_sffma;
    FloatMulSub "Rx -= sfmpy(Rs,Rt)" Float "11101111000cccccPP0ddddd101aaaaa" = F2_sffms;
    FloatMulAddLib "Rx += sfmpy(Rs,Rt):lib" Float "11101111000cccccPP0ddddd110aaaaa" = F2_sffma_lib;
    FloatMulSubLib "Rx -= sfmpy(Rs,Rt):lib" Float "11101111000cccccPP0ddddd111aaaaa" = F2_sffms_lib;
    FloatMulAddScale "Rx += sfmpy(Rs,Rt,Pu):scale" Float "11101111011cccccPP0ddddd1eeaaaaa" = F2_sffma_sc;
    FloatReciprocal "Rd,Pe = sfrecipa(Rs,Rt)" Float "11101011111cccccPP0ddddd1bbaaaaa";
    FloatFixNumerator "Rd = sffixupn(Rs,Rt)" Float "11101011110bbbbbPP0ccccc000aaaaa" = F2_sffixupn;
    FloatFixDenominator "Rd = sffixupd(Rs,Rt)" Float "11101011110bbbbbPP0ccccc001aaaaa" = F2_sffixupd;
    DoubleAdd "Rdd = dfadd(Rss,Rtt)" Float "11101000000bbbbbPP0ccccc011aaaaa" >= V66 = F2_dfadd;
    DoubleSub "Rdd = dfsub(Rss,Rtt)" Float "11101000100bbbbbPP0ccccc011aaaaa" >= V66 = F2_dfsub;
    DoubleMin "Rdd = dfmin(Rss,Rtt)" Float "11101000110bbbbbPP0ccccc011aaaaa" >= V67 = F2_dfmin;
    DoubleMax "Rdd = dfmax(Rss,Rtt)" Float "11101000001bbbbbPP0ccccc011aaaaa" >= V67 = F2_dfmax;
    DoubleMulFix "Rdd = dfmpyfix(Rss,Rtt)" Float "11101000010bbbbbPP0ccccc011aaaaa" >= V67 = F2_dfmpyfix;
    DoubleMulLow "Rdd = dfmpyll(Rss,Rtt)" Float "11101000101bbbbbPP0ccccc011aaaaa" >= V67 = F2_dfmpyll;
    DoubleMulMiddle "Rxx += dfmpylh(Rss,Rtt)" Float "11101010000cccccPP0ddddd011aaaaa" >= V67 = F2_dfmpylh;
    DoubleMulHigh "Rxx += dfmpyhh(Rss,Rtt)" Float "11101010100cccccPP0ddddd011aaaaa" >= V67 = F2_dfmpyhh;
    FloatToDouble "Rdd = convert_sf2df(Rs)" Float "10000100100bbbbbPP000000000aaaaa" = F2_conv_sf2df;
    DoubleToFloat "Rd = convert_df2sf(Rss)" Float "10001000000bbbbbPP000000001aaaaa" = F2_conv_df2sf;
    FloatCmpEq "Pd = sfcmp.eq(Rs,Rt)" Xtype "11000111111bbbbbPP0ccccc011000aa" = F2_sfcmpeq;
    FloatCmpGt "Pd = sfcmp.gt(Rs,Rt)" Xtype "11000111111bbbbbPP0ccccc100000aa" = F2_sfcmpgt;
    FloatCmpGe "Pd = sfcmp.ge(Rs,Rt)" Xtype "11000111111bbbbbPP0ccccc000000aa" = F2_sfcmpge;
    FloatCmpUo "Pd = sfcmp.uo(Rs,Rt)" Xtype "11000111111bbbbbPP0ccccc001000aa" = F2_sfcmpuo;
    DoubleCmpEq "Pd = dfcmp.eq(Rss,Rtt)" Xtype "11010010111bbbbbPP0ccccc000000aa" = F2_dfcmpeq;
    DoubleCmpGt "Pd = dfcmp.gt(Rss,Rtt)" Xtype "11010010111bbbbbPP0ccccc001000aa" = F2_dfcmpgt;
    DoubleCmpGe "Pd = dfcmp.ge(Rss,Rtt)" Xtype "11010010111bbbbbPP0ccccc010000aa" = F2_dfcmpge;
    DoubleCmpUo "Pd = dfcmp.uo(Rss,Rtt)" Xtype "11010010111bbbbbPP0ccccc011000aa" = F2_dfcmpuo;
    WordToFloat "Rd = convert_w2sf(Rs)" Float "10001011010bbbbbPP000000000aaaaa" = F2_conv_w2sf;
    UnsignedWordToFloat "Rd = convert_uw2sf(Rs)" Float "10001011001bbbbbPP000000000aaaaa" = F2_conv_uw2sf;
    LongToFloat "Rd = convert_d2sf(Rss)" Float "10001000010bbbbbPP000000001aaaaa" = F2_conv_d2sf;
    UnsignedLongToFloat "Rd = convert_ud2sf(Rss)" Float "10001000001bbbbbPP000000001aaaaa" = F2_conv_ud2sf;
    WordToDouble "Rdd = convert_w2df(Rs)" Float "10000100100bbbbbPP000000010aaaaa" = F2_conv_w2df;
    UnsignedWordToDouble "Rdd = convert_uw2df(Rs)" Float "10000100100bbbbbPP000000001aaaaa" = F2_conv_uw2df;
    LongToDouble "Rdd = convert_d2df(Rss)" Float "10000000111bbbbbPP000000011aaaaa" = F2_conv_d2df;
    UnsignedLongToDouble "Rdd = convert_ud2df(Rss)" Float "10000000111bbbbbPP000000010aaaaa" = F2_conv_ud2df;
    FloatToWord "Rd = convert_sf2w(Rs):chop" Float "10001011100bbbbbPP000000001aaaaa" = F2_conv_sf2w_chop;
    FloatToUnsignedWord "Rd = convert_sf2uw(Rs):chop" Float "10001011011bbbbbPP000000001aaaaa" = F2_conv_sf2uw_chop;
    FloatToLong "Rdd = convert_sf2d(Rs):chop" Float "10000100100bbbbbPP000000110aaaaa" = F2_conv_sf2d_chop;
    FloatToUnsignedLong "Rdd = convert_sf2ud(Rs):chop" Float "10000100100bbbbbPP000000101aaaaa" = F2_conv_sf2ud_chop;
    DoubleToWord "Rd = convert_df2w(Rss):chop" Float "10001000111bbbbbPP000000001aaaaa" = F2_conv_df2w_chop;
    DoubleToUnsignedWord "Rd = convert_df2uw(Rss):chop" Float "10001000101bbbbbPP000000001aaaaa" = F2_conv_df2uw_chop;
    DoubleToLong "Rdd = convert_df2d(Rss):chop" Float "10000000111bbbbbPP000000110aaaaa" = F2_conv_df2d_chop;
    DoubleToUnsignedLong "Rdd = convert_df2ud(Rss):chop" Float "10000000111bbbbbPP000000111aaaaa" = F2_conv_df2ud_chop;

    // Loads.
    LoadB "Rd = memb(Rs+#s11*)" Load "10010cc1000bbbbbPPcccccccccaaaaa" => IfLoadB;
    LoadUb "Rd = memub(Rs+#s11*)" Load "10010cc1001bbbbbPPcccccccccaaaaa" => IfLoadUb;
    LoadH "Rd = memh(Rs+#s11:1*)" Load "10010cc1010bbbbbPPcccccccccaaaaa" => IfLoadH;
    LoadUh "Rd = memuh(Rs+#s11:1*)" Load "10010cc1011bbbbbPPcccccccccaaaaa" => IfLoadUh;
    LoadW "Rd = memw(Rs+#s11:2*)" Load "10010cc1100bbbbbPPcccccccccaaaaa" => IfLoadW;
    LoadD "Rdd = memd(Rs+#s11:3*)" Load "10010cc1110bbbbbPPcccccccccaaaaa" => IfLoadD;
    LoadBIndexed "Rd = memb(Rs+Ru<<#u2)" Load "00111010000bbbbbPPdcccccd00aaaaa" => IfLoadBIndexed;
    LoadUbIndexed "Rd = memub(Rs+Ru<<#u2)" Load "00111010001bbbbbPPdcccccd00aaaaa" => IfLoadUbIndexed;
    LoadHIndexed "Rd = memh(Rs+Ru<<#u2)" Load "00111010010bbbbbPPdcccccd00aaaaa" => IfLoadHIndexed;
    LoadUhIndexed "Rd = memuh(Rs+Ru<<#u2)" Load "00111010011bbbbbPPdcccccd00aaaaa" => IfLoadUhIndexed;
    LoadWIndexed "Rd = memw(Rs+Ru<<#u2)" Load "00111010100bbbbbPPdcccccd00aaaaa" => IfLoadWIndexed;
    LoadDIndexed "Rdd = memd(Rs+Ru<<#u2)" Load "00111010110bbbbbPPdcccccd00aaaaa" => IfLoadDIndexed;
    LoadBAbsolute "Rd = memb(#u0*)" Load "0100100100000000PP000bbbbbbaaaaa" => IfLoadBAbsolute;
    LoadUbAbsolute "Rd = memub(#u0*)" Load "0100100100100000PP000bbbbbbaaaaa" => IfLoadUbAbsolute;
    LoadHAbsolute "Rd = memh(#u0*)" Load "0100100101000000PP000bbbbbbaaaaa" => IfLoadHAbsolute;
    LoadUhAbsolute "Rd = memuh(#u0*)" Load "0100100101100000PP000bbbbbbaaaaa" => IfLoadUhAbsolute;
    LoadWAbsolute "Rd = memw(#u0*)" Load "0100100110000000PP000bbbbbbaaaaa" => IfLoadWAbsolute;
    LoadDAbsolute "Rdd = memd(#u0*)" Load "0100100111000000PP000bbbbbbaaaaa" => IfLoadDAbsolute;
    LoadBTable "Rd = memb(Ru<<#u2+#U0*)" Load "10011101000bbbbbPPc1ddddcddaaaaa";
    LoadUbTable "Rd = memub(Ru<<#u2+#U0*)" Load "10011101001bbbbbPPc1ddddcddaaaaa";
    LoadHTable "Rd = memh(Ru<<#u2+#U0*)" Load "10011101010bbbbbPPc1ddddcddaaaaa";
    LoadUhTable "Rd = memuh(Ru<<#u2+#U0*)" Load "10011101011bbbbbPPc1ddddcddaaaaa";
    LoadWTable "Rd = memw(Ru<<#u2+#U0*)" Load "10011101100bbbbbPPc1ddddcddaaaaa";
    LoadDTable "Rdd = memd(Ru<<#u2+#U0*)" Load "10011101110bbbbbPPc1ddddcddaaaaa";
    LoadBStepping "Rd = memb(Rx++#s4)" Load "10011011000bbbbbPP00000ddddaaaaa" => IfLoadBStepping;
    LoadUbStepping "Rd = memub(Rx++#s4)" Load "10011011001bbbbbPP00000ddddaaaaa" => IfLoadUbStepping;
    LoadHStepping "Rd = memh(Rx++#s4:1)" Load "10011011010bbbbbPP00000ddddaaaaa" => IfLoadHStepping;
    LoadUhStepping "Rd = memuh(Rx++#s4:1)" Load "10011011011bbbbbPP00000ddddaaaaa" => IfLoadUhStepping;
    LoadWStepping "Rd = memw(Rx++#s4:2)" Load "10011011100bbbbbPP00000ddddaaaaa" => IfLoadWStepping;
    LoadDStepping "Rdd = memd(Rx++#s4:3)" Load "10011011110bbbbbPP00000ddddaaaaa" => IfLoadDStepping;
    IfLoadB "if (Pv) Rd = memb(Rs+#u6*)" Load "01000NW1000bbbbbPP0ddccccccaaaaa";
    IfLoadUb "if (Pv) Rd = memub(Rs+#u6*)" Load "01000NW1001bbbbbPP0ddccccccaaaaa";
    IfLoadH "if (Pv) Rd = memh(Rs+#u6:1*)" Load "01000NW1010bbbbbPP0ddccccccaaaaa";
    IfLoadUh "if (Pv) Rd = memuh(Rs+#u6:1*)" Load "01000NW1011bbbbbPP0ddccccccaaaaa";
    IfLoadW "if (Pv) Rd = memw(Rs+#u6:2*)" Load "01000NW1100bbbbbPP0ddccccccaaaaa";
    IfLoadD "if (Pv) Rdd = memd(Rs+#u6:3*)" Load "01000NW1110bbbbbPP0ddccccccaaaaa";
    IfLoadBIndexed "if (Pv) Rd = memb(Rs+Ru<<#u2)" Load "001100WN000bbbbbPPdcccccdeeaaaaa";
    IfLoadUbIndexed "if (Pv) Rd = memub(Rs+Ru<<#u2)" Load "001100WN001bbbbbPPdcccccdeeaaaaa";
    IfLoadHIndexed "if (Pv) Rd = memh(Rs+Ru<<#u2)" Load "001100WN010bbbbbPPdcccccdeeaaaaa";
    IfLoadUhIndexed "if (Pv) Rd = memuh(Rs+Ru<<#u2)" Load "001100WN011bbbbbPPdcccccdeeaaaaa";
    IfLoadWIndexed "if (Pv) Rd = memw(Rs+Ru<<#u2)" Load "001100WN100bbbbbPPdcccccdeeaaaaa";
    IfLoadDIndexed "if (Pv) Rdd = memd(Rs+Ru<<#u2)" Load "001100WN110bbbbbPPdcccccdeeaaaaa";
    IfLoadBAbsolute "if (Pv) Rd = memb(#u0*)" Load "10011111000bbbbbPP1WNccb100aaaaa";
    IfLoadUbAbsolute "if (Pv) Rd = memub(#u0*)" Load "10011111001bbbbbPP1WNccb100aaaaa";
    IfLoadHAbsolute "if (Pv) Rd = memh(#u0*)" Load "10011111010bbbbbPP1WNccb100aaaaa";
    IfLoadUhAbsolute "if (Pv) Rd = memuh(#u0*)" Load "10011111011bbbbbPP1WNccb100aaaaa";
    IfLoadWAbsolute "if (Pv) Rd = memw(#u0*)" Load "10011111100bbbbbPP1WNccb100aaaaa";
    IfLoadDAbsolute "if (Pv) Rdd = memd(#u0*)" Load "10011111110bbbbbPP1WNccb100aaaaa";
    IfLoadBStepping "if (Pv) Rd = memb(Rx++#s4)" Load "10011011000bbbbbPP1WNeeddddaaaaa";
    IfLoadUbStepping "if (Pv) Rd = memub(Rx++#s4)" Load "10011011001bbbbbPP1WNeeddddaaaaa";
    IfLoadHStepping "if (Pv) Rd = memh(Rx++#s4:1)" Load "10011011010bbbbbPP1WNeeddddaaaaa";
    IfLoadUhStepping "if (Pv) Rd = memuh(Rx++#s4:1)" Load "10011011011bbbbbPP1WNeeddddaaaaa";
    IfLoadWStepping "if (Pv) Rd = memw(Rx++#s4:2)" Load "10011011100bbbbbPP1WNeeddddaaaaa";
    IfLoadDStepping "if (Pv) Rdd = memd(Rx++#s4:3)" Load "10011011110bbbbbPP1WNeeddddaaaaa";

    // Stores.
    StoreB "memb(Rs+#s11*) = Rt" Store "10100bb1000aaaaaPPbcccccbbbbbbbb" => IfStoreB;
    StoreH "memh(Rs+#s11:1*) = Rt" Store "10100bb1010aaaaaPPbcccccbbbbbbbb" => IfStoreH;
    StoreW "memw(Rs+#s11:2*) = Rt" Store "10100bb1100aaaaaPPbcccccbbbbbbbb" => IfStoreW;
    StoreD "memd(Rs+#s11:3*) = Rtt" Store "10100bb1110aaaaaPPbcccccbbbbbbbb" => IfStoreD;
    StoreBIndexed "memb(Rs+Ru<<#u2) = Rt" Store "00111011000aaaaaPPcbbbbbc00ddddd" => IfStoreBIndexed;
    StoreHIndexed "memh(Rs+Ru<<#u2) = Rt" Store "00111011010aaaaaPPcbbbbbc00ddddd" => IfStoreHIndexed;
    StoreWIndexed "memw(Rs+Ru<<#u2) = Rt" Store "00111011100aaaaaPPcbbbbbc00ddddd" => IfStoreWIndexed;
    StoreDIndexed "memd(Rs+Ru<<#u2) = Rtt" Store "00111011110aaaaaPPcbbbbbc00ddddd" => IfStoreDIndexed;
    StoreBAbsolute "memb(#u0*) = Rt" Store "0100100000000000PP0bbbbb00aaaaaa" => IfStoreBAbsolute;
    StoreHAbsolute "memh(#u0*) = Rt" Store "0100100001000000PP0bbbbb00aaaaaa" => IfStoreHAbsolute;
    StoreWAbsolute "memw(#u0*) = Rt" Store "0100100010000000PP0bbbbb00aaaaaa" => IfStoreWAbsolute;
    StoreDAbsolute "memd(#u0*) = Rtt" Store "0100100011000000PP0bbbbb00aaaaaa" => IfStoreDAbsolute;
    StoreBTable "memb(Ru<<#u2+#U0*) = Rt" Store "10101101000aaaaaPPbddddd1bcccccc";
    StoreHTable "memh(Ru<<#u2+#U0*) = Rt" Store "10101101010aaaaaPPbddddd1bcccccc";
    StoreWTable "memw(Ru<<#u2+#U0*) = Rt" Store "10101101100aaaaaPPbddddd1bcccccc";
    StoreDTable "memd(Ru<<#u2+#U0*) = Rtt" Store "10101101110aaaaaPPbddddd1bcccccc";
    StoreBStepping "memb(Rx++#s4) = Rt" Store "10101011000aaaaaPP0ddddd0cccc000" => IfStoreBStepping;
    StoreHStepping "memh(Rx++#s4:1) = Rt" Store "10101011010aaaaaPP0ddddd0cccc000" => IfStoreHStepping;
    StoreWStepping "memw(Rx++#s4:2) = Rt" Store "10101011100aaaaaPP0ddddd0cccc000" => IfStoreWStepping;
    StoreDStepping "memd(Rx++#s4:3) = Rtt" Store "10101011110aaaaaPP0ddddd0cccc000" => IfStoreDStepping;
    IfStoreB "if (Pv) memb(Rs+#u6*) = Rt" Store "01000NW0000aaaaaPPbcccccbbbbb0dd";
    IfStoreH "if (Pv) memh(Rs+#u6:1*) = Rt" Store "01000NW0010aaaaaPPbcccccbbbbb0dd";
    IfStoreW "if (Pv) memw(Rs+#u6:2*) = Rt" Store "01000NW0100aaaaaPPbcccccbbbbb0dd";
    IfStoreD "if (Pv) memd(Rs+#u6:3*) = Rtt" Store "01000NW0110aaaaaPPbcccccbbbbb0dd";
    IfStoreBIndexed "if (Pv) memb(Rs+Ru<<#u2) = Rt" Store "001101WN000aaaaaPPcbbbbbceeddddd";
    IfStoreHIndexed "if (Pv) memh(Rs+Ru<<#u2) = Rt" Store "001101WN010aaaaaPPcbbbbbceeddddd";
    IfStoreWIndexed "if (Pv) memw(Rs+Ru<<#u2) = Rt" Store "001101WN100aaaaaPPcbbbbbceeddddd";
    IfStoreDIndexed "if (Pv) memd(Rs+Ru<<#u2) = Rtt" Store "001101WN110aaaaaPPcbbbbbceeddddd";
    IfStoreBAbsolute "if (Pv) memb(#u0*) = Rt" Store "10101111000000aaPPWbbbbb1aaaaNcc";
    IfStoreHAbsolute "if (Pv) memh(#u0*) = Rt" Store "10101111010000aaPPWbbbbb1aaaaNcc";
    IfStoreWAbsolute "if (Pv) memw(#u0*) = Rt" Store "10101111100000aaPPWbbbbb1aaaaNcc";
    IfStoreDAbsolute "if (Pv) memd(#u0*) = Rtt" Store "10101111110000aaPPWbbbbb1aaaaNcc";
    IfStoreBStepping "if (Pv) memb(Rx++#s4) = Rt" Store "10101011000aaaaaPP1dddddWccccNee";
    IfStoreHStepping "if (Pv) memh(Rx++#s4:1) = Rt" Store "10101011010aaaaaPP1dddddWccccNee";
    IfStoreWStepping "if (Pv) memw(Rx++#s4:2) = Rt" Store "10101011100aaaaaPP1dddddWccccNee";
    IfStoreDStepping "if (Pv) memd(Rx++#s4:3) = Rtt" Store "10101011110aaaaaPP1dddddWccccNee";
    StoreBImm "memb(Rs+#u6) = #S8*" Store "00111100000aaaaaPPcbbbbbbccccccc" => IfStoreBImm;
    StoreHImm "memh(Rs+#u6:1) = #S8*" Store "00111100001aaaaaPPcbbbbbbccccccc" => IfStoreHImm;
    StoreWImm "memw(Rs+#u6:2) = #S8*" Store "00111100010aaaaaPPcbbbbbbccccccc" => IfStoreWImm;
    IfStoreBImm "if (Pv) memb(Rs+#u6) = #S6*" Store "0011100WN00aaaaaPPcbbbbbbddccccc";
    IfStoreHImm "if (Pv) memh(Rs+#u6:1) = #S6*" Store "0011100WN01aaaaaPPcbbbbbbddccccc";
    IfStoreWImm "if (Pv) memw(Rs+#u6:2) = #S6*" Store "0011100WN10aaaaaPPcbbbbbbddccccc";
    StoreHighHalf "memh(Rs+#s11:1*) = Rt.h" Store "10100bb1011aaaaaPPbcccccbbbbbbbb";

    // Operations on memory.
    MemoryBAdd "memb(Rs+#u6*) += Rt" MemoryOp "00111110000aaaaaPP0bbbbbb00ccccc";
    MemoryHAdd "memh(Rs+#u6:1*) += Rt" MemoryOp "00111110001aaaaaPP0bbbbbb00ccccc";
    MemoryWAdd "memw(Rs+#u6:2*) += Rt" MemoryOp "00111110010aaaaaPP0bbbbbb00ccccc";
    MemoryBSub "memb(Rs+#u6*) -= Rt" MemoryOp "00111110000aaaaaPP0bbbbbb01ccccc";
    MemoryHSub "memh(Rs+#u6:1*) -= Rt" MemoryOp "00111110001aaaaaPP0bbbbbb01ccccc";
    MemoryWSub "memw(Rs+#u6:2*) -= Rt" MemoryOp "00111110010aaaaaPP0bbbbbb01ccccc";
    MemoryBAnd "memb(Rs+#u6*) &= Rt" MemoryOp "00111110000aaaaaPP0bbbbbb10ccccc";
    MemoryHAnd "memh(Rs+#u6:1*) &= Rt" MemoryOp "00111110001aaaaaPP0bbbbbb10ccccc";
    MemoryWAnd "memw(Rs+#u6:2*) &= Rt" MemoryOp "00111110010aaaaaPP0bbbbbb10ccccc";
    MemoryBOr "memb(Rs+#u6*) |= Rt" MemoryOp "00111110000aaaaaPP0bbbbbb11ccccc";
    MemoryHOr "memh(Rs+#u6:1*) |= Rt" MemoryOp "00111110001aaaaaPP0bbbbbb11ccccc";
    MemoryWOr "memw(Rs+#u6:2*) |= Rt" MemoryOp "00111110010aaaaaPP0bbbbbb11ccccc";
    MemoryBAddImm "memb(Rs+#u6*) += #U5" MemoryOp "00111111000aaaaaPP0bbbbbb00ccccc";
    MemoryHAddImm "memh(Rs+#u6:1*) += #U5" MemoryOp "00111111001aaaaaPP0bbbbbb00ccccc";
    MemoryWAddImm "memw(Rs+#u6:2*) += #U5" MemoryOp "00111111010aaaaaPP0bbbbbb00ccccc";
    MemoryBSubImm "memb(Rs+#u6*) -= #U5" MemoryOp "00111111000aaaaaPP0bbbbbb01ccccc";
    MemoryHSubImm "memh(Rs+#u6:1*) -= #U5" MemoryOp "00111111001aaaaaPP0bbbbbb01ccccc";
    MemoryWSubImm "memw(Rs+#u6:2*) -= #U5" MemoryOp "00111111010aaaaaPP0bbbbbb01ccccc";
    MemoryBClearBit "memb(Rs+#u6*) = clrbit(#U5)" MemoryOp "00111111000aaaaaPP0bbbbbb10ccccc";
    MemoryHClearBit "memh(Rs+#u6:1*) = clrbit(#U5)" MemoryOp "00111111001aaaaaPP0bbbbbb10ccccc";
    MemoryWClearBit "memw(Rs+#u6:2*) = clrbit(#U5)" MemoryOp "00111111010aaaaaPP0bbbbbb10ccccc";
    MemoryBSetBit "memb(Rs+#u6*) = setbit(#U5)" MemoryOp "00111111000aaaaaPP0bbbbbb11ccccc";
    MemoryHSetBit "memh(Rs+#u6:1*) = setbit(#U5)" MemoryOp "00111111001aaaaaPP0bbbbbb11ccccc";
    MemoryWSetBit "memw(Rs+#u6:2*) = setbit(#U5)" MemoryOp "00111111010aaaaaPP0bbbbbb11ccccc";

    // Frames, atomics and the system.
    AllocFrame "allocframe(#u11:3)" AllocFrame "1010000010011101PP000aaaaaaaaaaa";
    DeallocFrame "deallocframe" Load "1001000000011110PP00000000011110";
    DeallocReturn "dealloc_return" DeallocReturn "1001011000011110PP00000000011110" => IfDeallocReturn;
    IfDeallocReturn "if (Pv) dealloc_return:hint" DeallocReturn "1001011000011110PPN1W0aa00011110" [CONDITIONAL];
    LoadLocked "Rd = memw_locked(Rs)" Solo "10010010000bbbbbPP000000000aaaaa" [LOAD];
    LoadLockedPair "Rdd = memd_locked(Rs)" Solo "10010010000bbbbbPP010000000aaaaa" [LOAD];
    StoreLocked "memw_locked(Rs,Pd) = Rt" Solo "10100000101bbbbbPP0ccccc000000aa" [STORE];
    StoreLockedPair "memd_locked(Rs,Pd) = Rtt" Solo "10100000111bbbbbPP0ccccc000000aa" [STORE];
    Barrier "barrier" Solo "1010100000000000PP00000000000000";
    Breakpoint "brkpt" Solo "0110110000100000PP00000000000000";
    Trap0 "trap0(#u8)" Solo "0101010000000000PP0aaaaa000aaa00" [LOAD, STORE];
    Pause "pause(#u8)" Solo "0101010001000000PP0aaaaa000aaa00";
    Isync "isync" Solo "0101011111000000PP00000000000010";
    SyncThreads "syncht" Solo "1010100001000000PP00000000000000";
    Prefetch "dcfetch(Rs+#u11:3)" MemoryOp "10010100000aaaaaPP000bbbbbbbbbbb";
    AddPc "Rd = add(pc,#u6*)" Control "0110101001001001PP0bbbbbb00aaaaa" [REMATERIALIZE];
    ReadThreadPointer "Rd = ugp" Control "0110101000001010PP000000000aaaaa";
    ReadCycles "Rdd = upcycle" Control "0110100000001110PP000000000aaaaa" [SIDE_EFFECTS];

    // Control flow. A loop set-up names its loop by number until the layout is final.
    Jump "jump @22" Jump "0101100aaaaaaaaaPPaaaaaaaaaaaaa0" => IfJump;
    IfJump "if (Pv) jump:hint @15" Jump "01011100aaNaaaaaPPaTW0bbaaaaaaa0" [CONDITIONAL];
    JumpRegister "jumpr Rs" JumpRegister "01010010100aaaaaPP00000000000000" [INDIRECT];
    Return "jumpr Rs" JumpRegister "01010010100aaaaaPP00000000000000" [RETURN] => IfReturn;
    IfReturn "if (Pv) jumpr:hint Rs" JumpRegister "0101001101NaaaaaPP0TW0bb00000000" [RETURN, CONDITIONAL];
    TailCall "jump @22" Jump "0101100aaaaaaaaaPPaaaaaaaaaaaaa0" [RETURN];
    Call "call @22" Call "0101101aaaaaaaaaPPaaaaaaaaaaaaa0";
    CallRegister "callr Rs" CallRegister "01010000101aaaaaPP00000000000000";
    Loop0 "loop0(@7,Rs)" Control "01100000000bbbbbPP0aaaaa000aa000" [UNIQUE];
    Loop0Imm "loop0(@7,#U10)" Control "01101001000bbbbbPP0aaaaabbbaa0bb" [UNIQUE];
    Loop1 "loop1(@7,Rs)" Control "01100000001bbbbbPP0aaaaa000aa000" [UNIQUE];
    Loop1Imm "loop1(@7,#U10)" Control "01101001001bbbbbPP0aaaaabbbaa0bb" [UNIQUE];
    EndLoop0 ":endloop0" EndLoop "";
    EndLoop1 ":endloop1" EndLoop "";
    JumpNewEq "if (cmp.eq(Rs.new,Rt)) jump:hint @9" NewValueJump "001000000Ncc0aaaPPTbbbbbccccccc0";
    JumpNewGt "if (cmp.gt(Rs.new,Rt)) jump:hint @9" NewValueJump "001000001Ncc0aaaPPTbbbbbccccccc0";
    JumpNewGtu "if (cmp.gtu(Rs.new,Rt)) jump:hint @9" NewValueJump "001000010Ncc0aaaPPTbbbbbccccccc0";
    JumpNewEqImm "if (cmp.eq(Rs.new,#U5)) jump:hint @9" NewValueJump "001001000Ncc0aaaPPTbbbbbccccccc0";
    JumpNewGtImm "if (cmp.gt(Rs.new,#U5)) jump:hint @9" NewValueJump "001001001Ncc0aaaPPTbbbbbccccccc0";
    JumpNewGtuImm "if (cmp.gtu(Rs.new,#U5)) jump:hint @9" NewValueJump "001001010Ncc0aaaPPTbbbbbccccccc0";
    JumpNewEqMinusOne "if (cmp.eq(Rs.new,#-1)) jump:hint @9" NewValueJump "001001100Nbb0aaaPPT00000bbbbbbb0";
    JumpNewGtMinusOne "if (cmp.gt(Rs.new,#-1)) jump:hint @9" NewValueJump "001001101Nbb0aaaPPT00000bbbbbbb0";
    JumpGtNew "if (cmp.gt(Rt,Rs.new)) jump:hint @9" NewValueJump "001000011Ncc0bbbPPTaaaaaccccccc0";
    JumpGtuNew "if (cmp.gtu(Rt,Rs.new)) jump:hint @9" NewValueJump "001000100Ncc0bbbPPTaaaaaccccccc0";
    JumpNewLowBit "if (tstbit(Rs.new,#0)) jump:hint @9" NewValueJump "001001011Nbb0aaaPPT00000bbbbbbb0";

    // Pseudo-instructions.
    PairConstant "Rdd = constant(#s32,#S32)" Pseudo "" [REMATERIALIZE];
    SlotAddress "Rd = address(Rs,#s32)" Pseudo "" [REMATERIALIZE];
    AddOutgoing "Rd = add(Rs,outgoing(#s2))" Pseudo "";
    SetStackPointer "Rd = Rs" Alu32 "01110000011bbbbbPP000000000aaaaa" [SIDE_EFFECTS];
}
