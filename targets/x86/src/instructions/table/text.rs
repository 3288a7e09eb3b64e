//! The rows that only assembly text has. Nothing reads their effects, or the features that they need.

macro_rules! rows {
    ($($mnemonic:literal $operands:literal $encoding:literal $($property:ident)*;)*) => {
        pub const ROWS: &[super::Spelling] = &[$(super::spelling!("", $mnemonic $operands $encoding $($property)*),)*];
    };
}

rows! {
    // Moves and the stack
    "mov|b" "ib Wb" "B0 +" REGISTER; "mov|w" "iw Ww" "66 B8 +" REGISTER; "mov|w" "sg Ww" "8C" MEMORY;
    "mov*" "sg Wv" "8C" REGISTER; "mov|w" "Rw dg" "8E"; "mov|l" "Rl dg" "8E" REGISTER;
    "mov|q" "sc Wq" "0F 20" REGISTER; "mov|q" "sd Wq" "0F 21" REGISTER; "mov|q" "Rq dc" "0F 22" REGISTER;
    "mov|q" "Rq dd" "0F 23" REGISTER; "push|q" "Rq" "FF /6" MEMORY; "push|q" "is" "68";
    "push|w" "Rw" "66 50 +" REGISTER; "push|w" "Rw" "66 FF /6" MEMORY; "pop|q" "Wq" "8F /0" MEMORY;
    "pop|w" "Ww" "66 58 +" REGISTER; "pop|w" "Ww" "66 8F /0" MEMORY; "lss*" "Am dv" "0F B2" MEMORY;
    "lfs*" "Am dv" "0F B4" MEMORY; "lgs*" "Am dv" "0F B5" MEMORY;
    "pushf|q" "" "9C"; "popf|q" "" "9D"; "pushfw" "" "66 9C"; "popfw" "" "66 9D"; "leave|q" "" "C9";
    "sahf" "" "9E"; "lahf" "" "9F"; "xlatb" "" "D7"; "cbtw" "" "66 98"; "cwtl" "" "98"; "cltq" "" "98" WIDE;
    "cwtd" "" "66 99"; "cmc" "" "F5"; "clc" "" "F8"; "stc" "" "F9"; "cld" "" "FC"; "std" "" "FD"; "nop" "" "90";

    // Arithmetic
    "bt*" "sv Rv" "0F A3" MEMORY;
    "adc*" "sv Mv" "11" BYTE MEMORY; "sbb*" "sv Mv" "19" BYTE MEMORY;
    "rcl*" "fc Mv" "D3 /2" BYTE; "rcl*" "ib Mv" "C1 /2" BYTE; "rcr*" "fc Mv" "D3 /3" BYTE;
    "rcr*" "ib Mv" "C1 /3" BYTE; "bts*" "sv Mv" "0F AB"; "bts*" "ib Mv" "0F BA /5"; "btr*" "sv Mv" "0F B3";
    "btr*" "ib Mv" "0F BA /6"; "btc*" "sv Mv" "0F BB"; "btc*" "ib Mv" "0F BA /7";
    "adcx*" "Rv uv" "66 0F 38 F6" LONGS; "adox*" "Rv uv" "F3 0F 38 F6" LONGS; "mulx*" "Rv vv dv" "V F2 0F 38 F6";
    "cmpxchg8b" "Mm" "0F C7 /1" MEMORY; "nop*" "Rv" "0F 1F /0";

    // Strings and ports
    "movs*" "" "A5" BYTE; "cmps*" "" "A7" BYTE; "stos*" "" "AB" BYTE; "lods*" "" "AD" BYTE; "scas*" "" "AF" BYTE;
    "insb" "" "6C"; "insw" "" "66 6D"; "insl" "" "6D"; "outsb" "" "6E"; "outsw" "" "66 6F"; "outsl" "" "6F";
    "in*" "ib fv" "E5" BYTE NO_QUAD; "in*" "fd fv" "ED" BYTE NO_QUAD; "out*" "fv ib" "E7" BYTE NO_QUAD;
    "out*" "fv fd" "EF" BYTE NO_QUAD;

    // Control
    "jrcxz" "tb" "E3"; "jecxz" "tb" "67 E3"; "loop" "tb" "E2"; "loope" "tb" "E1"; "loopne" "tb" "E0";
    "ret|q" "iw" "C2"; "lretq" "iw" "CA" WIDE; "int" "ib" "CD"; "lcall|l" "Jm" "FF /3" MEMORY;
    "ljmp|l" "Jm" "FF /5" MEMORY; "xbegin" "tl" "C7 F8"; "xabort" "ib" "C6 F8"; "ud1*" "Rv dv" "0F B9";
    "lret|l" "" "CB"; "lretq" "" "CB" WIDE; "iret|l" "" "CF"; "iretq" "" "CF" WIDE; "syscall" "" "0F 05";
    "sysret|l" "" "0F 07"; "sysretq" "" "0F 07" WIDE; "sysenter" "" "0F 34"; "sysexit|l" "" "0F 35";
    "sysexitq" "" "0F 35" WIDE; "endbr32" "" "F3 0F 1E FB"; "xend" "" "0F 01 D5"; "xtest" "" "0F 01 D6";

    // The system
    "cpuid" "" "0F A2"; "hlt" "" "F4"; "cli" "" "FA"; "sti" "" "FB"; "clts" "" "0F 06"; "invd" "" "0F 08";
    "wbinvd" "" "0F 09"; "wrmsr" "" "0F 30"; "rdmsr" "" "0F 32"; "rdpmc" "" "0F 33"; "rsm" "" "0F AA";
    "vmcall" "" "0F 01 C1"; "vmmcall" "" "0F 01 D9"; "monitor" "" "0F 01 C8"; "mwait" "" "0F 01 C9";
    "clac" "" "0F 01 CA"; "stac" "" "0F 01 CB"; "xgetbv" "" "0F 01 D0"; "xsetbv" "" "0F 01 D1";
    "serialize" "" "0F 01 E8"; "rdpkru" "" "0F 01 EE"; "wrpkru" "" "0F 01 EF"; "swapgs" "" "0F 01 F8";
    "rdtscp" "" "0F 01 F9"; "monitorx" "" "0F 01 FA"; "mwaitx" "" "0F 01 FB"; "clzero" "" "0F 01 FC";
    "emms" "" "0F 77"; "saveprevssp" "" "F3 0F 01 EA";
    "sgdt|q" "Am" "0F 01 /0" MEMORY; "sidt|q" "Am" "0F 01 /1" MEMORY; "lgdt|q" "Am" "0F 01 /2" MEMORY;
    "lidt|q" "Am" "0F 01 /3" MEMORY; "invlpg" "Am" "0F 01 /7" MEMORY; "prefetch" "Am" "0F 0D /0" MEMORY;
    "prefetchw" "Am" "0F 0D /1" MEMORY; "cldemote" "Am" "0F 1C /0" MEMORY; "clflushopt" "Am" "66 0F AE /7" MEMORY;
    "clwb" "Am" "66 0F AE /6" MEMORY; "rstorssp" "Am" "F3 0F 01 /5" MEMORY; "fxsave" "Am" "0F AE /0" MEMORY;
    "fxsave64" "Am" "0F AE /0" WIDE MEMORY; "fxrstor" "Am" "0F AE /1" MEMORY;
    "fxrstor64" "Am" "0F AE /1" WIDE MEMORY; "xsave" "Am" "0F AE /4" MEMORY;
    "xsave64" "Am" "0F AE /4" WIDE MEMORY; "xrstor" "Am" "0F AE /5" MEMORY;
    "xrstor64" "Am" "0F AE /5" WIDE MEMORY; "xsaveopt" "Am" "0F AE /6" MEMORY;
    "xsaveopt64" "Am" "0F AE /6" WIDE MEMORY; "xrstors" "Am" "0F C7 /3" MEMORY;
    "xrstors64" "Am" "0F C7 /3" WIDE MEMORY; "xsavec" "Am" "0F C7 /4" MEMORY;
    "xsavec64" "Am" "0F C7 /4" WIDE MEMORY; "xsaves" "Am" "0F C7 /5" MEMORY;
    "xsaves64" "Am" "0F C7 /5" WIDE MEMORY;
    "lldt|w" "Rw" "0F 00 /2"; "ltr|w" "Rw" "0F 00 /3"; "verr" "Rw" "0F 00 /4"; "verw" "Rw" "0F 00 /5";
    "lmsw|w" "Rw" "0F 01 /6";
    "sldt|w" "Ww" "0F 00 /0" MEMORY; "str|w" "Ww" "0F 00 /1" MEMORY; "smsw|w" "Ww" "0F 01 /4" MEMORY;
    "sldt*" "Wv" "0F 00 /0" REGISTER; "str*" "Wv" "0F 00 /1" REGISTER; "smsw*" "Wv" "0F 01 /4" REGISTER;
    "rdrand*" "Wv" "0F C7 /6" REGISTER; "rdseed*" "Wv" "0F C7 /7" REGISTER;
    "rdfsbase*" "Rv" "F3 0F AE /0" REGISTER LONGS; "rdgsbase*" "Rv" "F3 0F AE /1" REGISTER LONGS;
    "wrfsbase*" "Rv" "F3 0F AE /2" REGISTER LONGS; "wrgsbase*" "Rv" "F3 0F AE /3" REGISTER LONGS;
    "rdpid" "Rq" "F3 0F C7 /7" REGISTER; "rdsspq" "Rq" "F3 0F 1E /1" WIDE REGISTER;
    "incsspq" "Rq" "F3 0F AE /5" WIDE REGISTER;
    "rdsspd" "Rl" "F3 0F 1E /1" REGISTER; "incsspd" "Rl" "F3 0F AE /5" REGISTER;
    "lar*" "Rw dv" "0F 02"; "lsl*" "Rw dv" "0F 03";

    // x87. In AT&T syntax, a subtraction or a division into `st(i)` has the name of its reverse.
    "fadd|s" "Rl" "D8 /0" MEMORY; "fmul|s" "Rl" "D8 /1" MEMORY; "fcom|s" "Rl" "D8 /2" MEMORY;
    "fcomp|s" "Rl" "D8 /3" MEMORY; "fsub|s" "Rl" "D8 /4" MEMORY; "fsubr|s" "Rl" "D8 /5" MEMORY;
    "fdiv|s" "Rl" "D8 /6" MEMORY; "fdivr|s" "Rl" "D8 /7" MEMORY; "fiadd|l" "Rl" "DA /0" MEMORY;
    "fimul|l" "Rl" "DA /1" MEMORY; "ficom|l" "Rl" "DA /2" MEMORY; "ficomp|l" "Rl" "DA /3" MEMORY;
    "fisub|l" "Rl" "DA /4" MEMORY; "fisubr|l" "Rl" "DA /5" MEMORY; "fidiv|l" "Rl" "DA /6" MEMORY;
    "fidivr|l" "Rl" "DA /7" MEMORY; "fst|s" "Rl" "D9 /2" MEMORY; "fild|l" "Rl" "DB /0" MEMORY;
    "fisttp|l" "Rl" "DB /1" MEMORY; "fist|l" "Rl" "DB /2" MEMORY; "fistp|l" "Rl" "DB /3" MEMORY;
    "fadd|l" "Rq" "DC /0" MEMORY; "fmul|l" "Rq" "DC /1" MEMORY; "fcom|l" "Rq" "DC /2" MEMORY;
    "fcomp|l" "Rq" "DC /3" MEMORY; "fsub|l" "Rq" "DC /4" MEMORY; "fsubr|l" "Rq" "DC /5" MEMORY;
    "fdiv|l" "Rq" "DC /6" MEMORY; "fdivr|l" "Rq" "DC /7" MEMORY; "fst|l" "Rq" "DD /2" MEMORY;
    "fisttp|ll" "Rq" "DD /1" MEMORY;
    "fiadd|s" "Rw" "DE /0" MEMORY; "fimul|s" "Rw" "DE /1" MEMORY; "ficom|s" "Rw" "DE /2" MEMORY;
    "ficomp|s" "Rw" "DE /3" MEMORY; "fisub|s" "Rw" "DE /4" MEMORY; "fisubr|s" "Rw" "DE /5" MEMORY;
    "fidiv|s" "Rw" "DE /6" MEMORY; "fidivr|s" "Rw" "DE /7" MEMORY; "fild|s" "Rw" "DF /0" MEMORY;
    "fisttp|s" "Rw" "DF /1" MEMORY; "fist|s" "Rw" "DF /2" MEMORY; "fistp|s" "Rw" "DF /3" MEMORY;
    "fnstsw" "Rw" "DD /7" MEMORY; "fstsw" "Rw" "9B DD /7" MEMORY; "fstcw" "Rw" "9B D9 /7" MEMORY;
    "fldenv" "Am" "D9 /4" MEMORY; "fnstenv" "Am" "D9 /6" MEMORY; "fstenv" "Am" "9B D9 /6" MEMORY;
    "frstor" "Am" "DD /4" MEMORY; "fnsave" "Am" "DD /6" MEMORY; "fsave" "Am" "9B DD /6" MEMORY;
    "fbld" "Am" "DF /4" MEMORY; "fbstp" "Am" "DF /6" MEMORY;
    "fadd" "Rs ft" "D8 C0 +" REGISTER; "fmul" "Rs ft" "D8 C8 +" REGISTER; "fsub" "Rs ft" "D8 E0 +" REGISTER;
    "fsubr" "Rs ft" "D8 E8 +" REGISTER; "fdiv" "Rs ft" "D8 F0 +" REGISTER; "fdivr" "Rs ft" "D8 F8 +" REGISTER;
    "fcmovb" "Rs ft" "DA C0 +" REGISTER; "fcmove" "Rs ft" "DA C8 +" REGISTER;
    "fcmovbe" "Rs ft" "DA D0 +" REGISTER; "fcmovu" "Rs ft" "DA D8 +" REGISTER;
    "fcmovnb" "Rs ft" "DB C0 +" REGISTER; "fcmovne" "Rs ft" "DB C8 +" REGISTER;
    "fcmovnbe" "Rs ft" "DB D0 +" REGISTER; "fcmovnu" "Rs ft" "DB D8 +" REGISTER;
    "fucomi" "Rs ft" "DB E8 +" REGISTER; "fcomi" "Rs ft" "DB F0 +" REGISTER; "fcompi" "Rs ft" "DF F0 +" REGISTER;
    "fadd" "ft Rs" "DC C0 +" REGISTER; "fmul" "ft Rs" "DC C8 +" REGISTER; "fsub" "ft Rs" "DC E0 +" REGISTER;
    "fsubr" "ft Rs" "DC E8 +" REGISTER; "fdiv" "ft Rs" "DC F0 +" REGISTER; "fdivr" "ft Rs" "DC F8 +" REGISTER;
    "faddp" "ft Rs" "DE C0 +" REGISTER; "fmulp" "ft Rs" "DE C8 +" REGISTER; "fsubp" "ft Rs" "DE E0 +" REGISTER;
    "fsubrp" "ft Rs" "DE E8 +" REGISTER; "fdivp" "ft Rs" "DE F0 +" REGISTER; "fdivrp" "ft Rs" "DE F8 +" REGISTER;
    "fcom" "Rs" "D8 D0 +" REGISTER; "fcomp" "Rs" "D8 D8 +" REGISTER; "fld" "Rs" "D9 C0 +" REGISTER;
    "fxch" "Rs" "D9 C8 +" REGISTER; "ffree" "Rs" "DD C0 +" REGISTER; "fst" "Rs" "DD D0 +" REGISTER;
    "fucom" "Rs" "DD E0 +" REGISTER; "fucomp" "Rs" "DD E8 +" REGISTER; "ffreep" "Rs" "DF C0 +" REGISTER;
    "fnstsw" "fw" "DF E0"; "fstsw" "fw" "9B DF E0";
    "fsubp" "" "DE E1"; "fdivp" "" "DE F1"; "fcompp" "" "DE D9"; "fucompp" "" "DA E9"; "fnop" "" "D9 D0";
    "ftst" "" "D9 E4"; "fxam" "" "D9 E5"; "fld1" "" "D9 E8"; "fldl2t" "" "D9 E9"; "fldl2e" "" "D9 EA";
    "fldpi" "" "D9 EB"; "fldlg2" "" "D9 EC"; "fldln2" "" "D9 ED"; "f2xm1" "" "D9 F0"; "fyl2x" "" "D9 F1";
    "fptan" "" "D9 F2"; "fpatan" "" "D9 F3"; "fxtract" "" "D9 F4"; "fprem1" "" "D9 F5"; "fdecstp" "" "D9 F6";
    "fincstp" "" "D9 F7"; "fprem" "" "D9 F8"; "fyl2xp1" "" "D9 F9"; "fsincos" "" "D9 FB"; "frndint" "" "D9 FC";
    "fscale" "" "D9 FD"; "fsin" "" "D9 FE"; "fcos" "" "D9 FF"; "fnclex" "" "DB E2"; "fclex" "" "9B DB E2";
    "fninit" "" "DB E3"; "finit" "" "9B DB E3"; "wait" "" "9B";

    // SSE
    "movq" "R8 dh" "F3 0F 7E";
    "movapd" "Rx dx" "66 0F 28"; "movupd" "Rx dx" "66 0F 10"; "movdqa" "Rx dx" "66 0F 6F";
    "movdqu" "Rx dx" "F3 0F 6F"; "movsldup" "Rx dx" "F3 0F 12"; "movshdup" "Rx dx" "F3 0F 16";
    "movddup" "Rx dx" "F2 0F 12";
    "movaps" "sx Wx" "0F 29" MEMORY; "movapd" "sx Wx" "66 0F 29" MEMORY; "movupd" "sx Wx" "66 0F 11" MEMORY;
    "movdqa" "sx Wx" "66 0F 7F" MEMORY; "movdqu" "sx Wx" "F3 0F 7F" MEMORY; "movntpd" "sx Wx" "66 0F 2B" MEMORY;
    "movntdq" "sx Wx" "66 0F E7" MEMORY;
    "movntdqa" "Rx dx" "66 0F 38 2A" MEMORY;
    "movlps" "R8 uh" "0F 12" MEMORY; "movhps" "R8 uh" "0F 16" MEMORY; "movlpd" "R8 uh" "66 0F 12" MEMORY;
    "movhpd" "R8 uh" "66 0F 16" MEMORY;
    "movlps" "sh W8" "0F 13" MEMORY; "movlpd" "sh W8" "66 0F 13" MEMORY; "movhpd" "sh W8" "66 0F 17" MEMORY;
    "movq" "sh W8" "66 0F D6" MEMORY;
    "movhlps" "Rh uh" "0F 12" REGISTER; "movlhps" "Rh uh" "0F 16" REGISTER;
    "unpcklps" "Rx ux" "0F 14"; "unpckhps" "Rx ux" "0F 15"; "unpcklpd" "Rx ux" "66 0F 14";
    "unpckhpd" "Rx ux" "66 0F 15"; "andpd" "Rx ux" "66 0F 54"; "andnpd" "Rx ux" "66 0F 55";
    "orpd" "Rx ux" "66 0F 56"; "xorpd" "Rx ux" "66 0F 57";
    "blendpd" "ib Rx ux" "66 0F 3A 0D";
    "extractps" "ib sh Wl" "66 0F 3A 17";

    // AVX and AVX2
    "vbroadcastss" "R4 dx" "V 66 0F 38 18";
    "vbroadcastsd" "R8 dy" "V 66 0F 38 19";
    "vbroadcastf128" "Rh dy" "V 66 0F 38 1A" MEMORY; "vbroadcasti128" "Rh dy" "V 66 0F 38 5A" MEMORY;
    "vinserti128" "ib Rh uy" "V 66 0F 3A 38";
    "vextracti128" "ib sy Wh" "V 66 0F 3A 39";
    "vperm2i128" "ib Ry uy" "V 66 0F 3A 46";
    "vpermpd" "ib Ry dy" "V 66 0F 3A 01" WIDE;
    "vpermilps" "ib Rx dx" "V 66 0F 3A 04"; "vpermilpd" "ib Rx dx" "V 66 0F 3A 05";
    "vpblendd" "ib Rx ux" "V 66 0F 3A 02";
    "vpmaskmovd" "Rx vx dx" "V 66 0F 38 8C" MEMORY; "vpmaskmovq" "Rx vx dx" "V 66 0F 38 8C" WIDE MEMORY;
    "vpmaskmovd" "sx vx Wx" "V 66 0F 38 8E" MEMORY; "vpmaskmovq" "sx vx Wx" "V 66 0F 38 8E" WIDE MEMORY;
    "vgatherdps" "vx Gx ax" "V 66 0F 38 92" MEMORY; "vgatherqpd" "vx Gx ax" "V 66 0F 38 93" WIDE MEMORY;
    "vgatherdpd" "vx Gh ax" "V 66 0F 38 92" WIDE MEMORY;
    "vgatherqps" "vh Gx ah" "V 66 0F 38 93" MEMORY;

    // Of FMA4, what Rust's `libm` has, and chooses at run time
    "vfmaddss" "R4 kh uh" "V 66 0F 3A 6A" WIDE; "vfmaddss" "kh R4 uh" "V 66 0F 3A 6A" MEMORY;
    "vfmaddsd" "R8 kh uh" "V 66 0F 3A 6B" WIDE; "vfmaddsd" "kh R8 uh" "V 66 0F 3A 6B" MEMORY;
}
