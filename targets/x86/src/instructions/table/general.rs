//! The rows on general registers and x87 that are selected.

super::named_rows! {
    0;

    // Moves
    Move "mov*" "Rv dv" "8B" BYTE MIRRORED;
    Store "mov*" "sv Wv" "89" BYTE;
    StoreImm "mov*" "iz Wv" "C7 /0" BYTE MEMORY;
    MoveImm "mov|l" "iz Wl" "B8 +" REGISTER CHEAP;
    MoveSigned "mov|q" "iz Wq" "C7 /0" WIDE REGISTER CHEAP;
    MoveWide "movabs|q" "iq Wq" "B8 +" WIDE REGISTER CHEAP;
    Zero "xorl" "Rl dl" "31" REGISTER SETS SAME;
    ZeroExtendByte "movzb*" "Rb dv" "0F B6";
    ZeroExtendHalf "movzw*" "Rw dv" "0F B7" LONGS;
    SignExtendByte "movsb*" "Rb dv" "0F BE";
    SignExtendHalf "movsw*" "Rw dv" "0F BF" LONGS;
    SignExtendWord "movsl|q" "Rl dq" "63" WIDE;
    LoadSwapped "movbe*" "Rv dv" "0F 38 F0" MEMORY: MOVBE;
    StoreSwapped "movbe*" "sv Wv" "0F 38 F1" MEMORY: MOVBE;
    StoreOnce "movnti*" "sv Wv" "0F C3" MEMORY LONGS: SSE2;
    Lea "lea*" "Am dv" "8D" MEMORY;
    MoveIf "cmov?" "Rv uv" "0F 40" TESTS COMMUTES;
    SetIf "set?" "Wb" "0F 90 /0" TESTS;
    Push "push|q" "Rq" "50 +" REGISTER EFFECTS;
    Pop "pop|q" "Wq" "58 +" REGISTER EFFECTS;

    // Arithmetic
    Add "add*" "Rv uv" "03" BYTE MIRRORED SETS COMMUTES;
    AddTo "add*" "sv Mv" "01" BYTE MEMORY SETS;
    AddImm "add*" "is Mv" "81 /0" BYTE SETS;
    Or "or*" "Rv uv" "0B" BYTE MIRRORED SETS COMMUTES;
    OrTo "or*" "sv Mv" "09" BYTE MEMORY SETS;
    OrImm "or*" "is Mv" "81 /1" BYTE SETS;
    AddCarry "adc*" "Rv uv" "13" BYTE MIRRORED SETS TESTS;
    AddCarryImm "adc*" "is Mv" "81 /2" BYTE SETS TESTS;
    SubBorrow "sbb*" "Rv uv" "1B" BYTE MIRRORED SETS TESTS;
    SubBorrowImm "sbb*" "is Mv" "81 /3" BYTE SETS TESTS;
    And "and*" "Rv uv" "23" BYTE MIRRORED SETS COMMUTES;
    AndTo "and*" "sv Mv" "21" BYTE MEMORY SETS;
    AndImm "and*" "is Mv" "81 /4" BYTE SETS;
    Sub "sub*" "Rv uv" "2B" BYTE MIRRORED SETS;
    SubTo "sub*" "sv Mv" "29" BYTE MEMORY SETS;
    SubImm "sub*" "is Mv" "81 /5" BYTE SETS;
    Xor "xor*" "Rv uv" "33" BYTE MIRRORED SETS COMMUTES;
    XorTo "xor*" "sv Mv" "31" BYTE MEMORY SETS;
    XorImm "xor*" "is Mv" "81 /6" BYTE SETS;
    Compare "cmp*" "Rv sv" "3B" BYTE MIRRORED SETS;
    CompareWith "cmp*" "sv Rv" "39" BYTE MEMORY SETS;
    CompareImm "cmp*" "is Rv" "81 /7" BYTE SETS;
    Test "test*" "sv Rv" "85" BYTE SETS;
    TestImm "test*" "iz Rv" "F7 /0" BYTE SETS;
    TestBit "bt*" "sv Rv" "0F A3" REGISTER SETS;
    TestBitImm "bt*" "ib Rv" "0F BA /4" SETS;
    Increment "inc*" "Mv" "FF /0" BYTE SETS;
    Decrement "dec*" "Mv" "FF /1" BYTE SETS;
    Not "not*" "Mv" "F7 /2" BYTE;
    Negate "neg*" "Mv" "F7 /3" BYTE SETS;
    Multiply "imul*" "Rv uv" "0F AF" SETS COMMUTES;
    MultiplyImm "imul*" "is Rv dv" "69" SETS;
    MultiplyWide "mul*" "Rv" "F7 /4" BYTE SETS;
    MultiplySigned "imul*" "Rv" "F7 /5" BYTE SETS;
    Divide "div*" "Rv" "F7 /6" BYTE SETS;
    DivideSigned "idiv*" "Rv" "F7 /7" BYTE SETS;
    SpreadSign "cltd" "" "99";
    SpreadSignWide "cqto" "" "99" WIDE;
    Checksum "crc32*" "Rv uz" "F2 0F 38 F1" BYTE: CRC32;

    // Shifts and bits
    RotateLeft "rol*" "fc Mv" "D3 /0" BYTE SETS;
    RotateLeftImm "rol*" "ib Mv" "C1 /0" BYTE SETS;
    RotateRight "ror*" "fc Mv" "D3 /1" BYTE SETS;
    RotateRightImm "ror*" "ib Mv" "C1 /1" BYTE SETS;
    ShiftLeft "shl*" "fc Mv" "D3 /4" BYTE SETS;
    ShiftLeftImm "shl*" "ib Mv" "C1 /4" BYTE SETS;
    ShiftRight "shr*" "fc Mv" "D3 /5" BYTE SETS;
    ShiftRightImm "shr*" "ib Mv" "C1 /5" BYTE SETS;
    ShiftSigned "sar*" "fc Mv" "D3 /7" BYTE SETS;
    ShiftSignedImm "sar*" "ib Mv" "C1 /7" BYTE SETS;
    FunnelLeft "shld*" "fc sv Mv" "0F A5" SETS;
    FunnelLeftImm "shld*" "ib sv Mv" "0F A4" SETS;
    FunnelRight "shrd*" "fc sv Mv" "0F AD" SETS;
    FunnelRightImm "shrd*" "ib sv Mv" "0F AC" SETS;
    LowestBit "bsf*" "Rv dv" "0F BC" SETS;
    HighestBit "bsr*" "Rv dv" "0F BD" SETS;
    TrailingZeros "tzcnt*" "Rv dv" "F3 0F BC" SETS;
    LeadingZeros "lzcnt*" "Rv dv" "F3 0F BD" SETS: LZCNT;
    Popcount "popcnt*" "Rv dv" "F3 0F B8" SETS: POPCNT;
    SwapBytes "bswap*" "Mv" "0F C8 +" REGISTER LONGS;
    Andn "andn*" "Rv uv" "V 0F 38 F2" SETS: BMI;
    Bextr "bextr*" "vv Rv dv" "V 0F 38 F7" SETS: BMI;
    Blsr "blsr*" "Rv ev" "V 0F 38 F3 /1" SETS: BMI;
    Blsmsk "blsmsk*" "Rv ev" "V 0F 38 F3 /2" SETS: BMI;
    Blsi "blsi*" "Rv ev" "V 0F 38 F3 /3" SETS: BMI;
    Bzhi "bzhi*" "vv Rv dv" "V 0F 38 F5" SETS: BMI2;
    Pdep "pdep*" "Rv uv" "V F2 0F 38 F5": BMI2;
    Pext "pext*" "Rv uv" "V F3 0F 38 F5": BMI2;
    Rorx "rorx*" "ib Rv dv" "V F2 0F 3A F0": BMI2;
    Sarx "sarx*" "vv Rv dv" "V F3 0F 38 F7": BMI2;
    Shlx "shlx*" "vv Rv dv" "V 66 0F 38 F7": BMI2;
    Shrx "shrx*" "vv Rv dv" "V F2 0F 38 F7": BMI2;

    // Atomics and the system
    Exchange "xchg*" "uv Mv" "87" BYTE MEMORY;
    ExchangeRegisters "xchg*" "Rv sv" "87" BYTE REGISTER EFFECTS;
    ExchangeAdd "xadd*" "uv Mv" "0F C1" BYTE SETS;
    CompareExchange "cmpxchg*" "sv Mv" "0F B1" BYTE SETS;
    CompareExchangePair "cmpxchg16b" "Mm" "0F C7 /1" WIDE MEMORY SETS: CX16;
    Fence "mfence" "" "0F AE F0" EFFECTS;
    LoadFence "lfence" "" "0F AE E8" EFFECTS;
    StoreFence "sfence" "" "0F AE F8" EFFECTS;
    Flush "clflush" "Am" "0F AE /7" MEMORY EFFECTS;
    Pause "pause" "" "F3 90" EFFECTS;
    Trap "ud2" "" "0F 0B" EFFECTS;
    Breakpoint "int3" "" "CC" EFFECTS;
    ReadCycles "rdtsc" "" "0F 31" EFFECTS;
    BranchTarget "endbr64" "" "F3 0F 1E FA" EFFECTS;
    Barrier "" "" "" EFFECTS;
    PrefetchOnce "prefetchnta" "Am" "0F 18 /0" MEMORY EFFECTS;
    PrefetchNear "prefetcht0" "Am" "0F 18 /1" MEMORY EFFECTS;
    PrefetchMiddle "prefetcht1" "Am" "0F 18 /2" MEMORY EFFECTS;
    PrefetchFar "prefetcht2" "Am" "0F 18 /3" MEMORY EFFECTS;

    // Control
    JumpIf "j?" "tl" "0F 80" TESTS BRANCH;
    JumpIndirect "jmp|q" "Jq" "FF /4" INDIRECT;
    Call "call|q" "tl" "E8" CALL;
    CallIndirect "call|q" "Jq" "FF /2" CALL;
    TailCall "jmp" "tl" "E9" RETURN;
    TailCallIndirect "jmp|q" "Jq" "FF /4" RETURN;
    Return "ret|q" "" "C3" RETURN;

    // A call of `__tls_get_addr`, which the frame pass expands, and the padding that lets a linker rewrite it
    ThreadAddress "" "tl" "" CALL;
    PadAddress ".byte 0x66" "" "66" EFFECTS;
    PadCall ".byte 0x66, 0x66, 0x48" "" "66 66 48" EFFECTS;
    PadIndirectCall ".byte 0x66, 0x48" "" "66 48" EFFECTS;

    // x87. Its stack is empty between the instructions of the IR.
    PushSingle "fld|s" "Rl" "D9 /0" MEMORY EFFECTS;
    PushDouble "fld|l" "Rq" "DD /0" MEMORY EFFECTS;
    PushExtended "fld|t" "Rt" "DB /5" MEMORY EFFECTS;
    PushInteger "fild|ll" "Rq" "DF /5" MEMORY EFFECTS;
    PopSingle "fstp|s" "Wl" "D9 /3" MEMORY EFFECTS;
    PopDouble "fstp|l" "Wq" "DD /3" MEMORY EFFECTS;
    PopExtended "fstp|t" "Wt" "DB /7" MEMORY EFFECTS;
    PopInteger "fistp|ll" "Wq" "DF /7" MEMORY EFFECTS;
    SaveControl "fnstcw" "Ww" "D9 /7" MEMORY EFFECTS;
    LoadControl "fldcw" "Rw" "D9 /5" MEMORY EFFECTS;
    StackAdd "faddp" "" "DE C1" EFFECTS;
    StackMultiply "fmulp" "" "DE C9" EFFECTS;
    StackSubtract "fsubrp" "" "DE E9" EFFECTS;
    StackDivide "fdivrp" "" "DE F9" EFFECTS;
    StackNegate "fchs" "" "D9 E0" EFFECTS;
    StackAbs "fabs" "" "D9 E1" EFFECTS;
    StackSqrt "fsqrt" "" "D9 FA" EFFECTS;
    StackZero "fldz" "" "D9 EE" EFFECTS;
    StackDrop "fstp" "Rs" "DD D8 +" REGISTER EFFECTS;
    StackCompare "fucompi" "Rs ft" "DF E8 +" REGISTER EFFECTS SETS;
}
