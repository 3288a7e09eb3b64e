//! Every instruction, once: its name, mnemonic, operands, encoding and properties.
//!
//! In a mnemonic, `*` stands for the size's letter and `?` for the condition. Operands come in AT&T order. The
//! first letter of each is its role. In the ModRM's register field: `s`ource, `d`efined or `u`pdated. In its
//! register-or-memory field: `R`ead, `W`ritten, `M`odified, `J`umped to, or only an `A`ddress. The second letter
//! is its width: `b`, `w`, `l`, `q`, `x` for a vector register, or `v` for the instruction's size. Immediates are
//! `ib` (a byte), `iz` (the size, at most four bytes), `is` (the same, or a signed byte) and `iq`; `to` is a
//! branch's target. In an encoding, `/n` fills the register field and `+` adds the register to the opcode.
//! A feature that the row needs follows a colon; a row with a vector register needs SSE2 besides.

use xllc_backend::subtarget::Features;
use xllc_ir::{CustomOp, Effects};

use super::{Properties, Spelling};
use crate::processors;

macro_rules! table {
    ($($name:ident $mnemonic:literal $operands:literal $encoding:literal $($property:ident)+ $(: $feature:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum X { $($name,)* }

        impl X {
            pub const ALL: &[X] = &[$(X::$name,)*];
        }

        pub(super) const SPELLINGS: &[Spelling] = &[$(Spelling {
            name: stringify!($name),
            mnemonic: $mnemonic,
            operands: $operands,
            encoding: $encoding,
            properties: Properties::NONE$(.union(Properties::$property))+,
            needs: Features::NONE$(.with(processors::$feature))?,
        },)*];

        /// Each row as an operation of the IR, whose operands are the row's inputs and then its immediate.
        pub(super) static OPERATIONS: &[CustomOp] = &[$(CustomOp {
            name: concat!("x86.", stringify!($name)),
            id: X::$name as u32,
            effects: Effects::NONE,
        },)*];
    };
}

table! {
    // Moves
    Move "mov*" "Rv dv" "8B" BYTE MIRRORED;
    Store "mov*" "sv Wv" "89" BYTE;
    StoreImm "mov*" "iz Wv" "C7 /0" BYTE MEMORY;
    MoveImm "movl" "iz Wl" "B8 +" REGISTER CHEAP;
    MoveSigned "movq" "iz Wq" "C7 /0" WIDE REGISTER CHEAP;
    MoveWide "movabsq" "iq Wq" "B8 +" WIDE REGISTER CHEAP;
    Zero "xorl" "Wl dl" "31" REGISTER SETS;
    ZeroExtendByte "movzb*" "Rb dv" "0F B6" NONE;
    ZeroExtendHalf "movzw*" "Rw dv" "0F B7" NONE;
    SignExtendByte "movsb*" "Rb dv" "0F BE" NONE;
    SignExtendHalf "movsw*" "Rw dv" "0F BF" NONE;
    SignExtendWord "movslq" "Rl dq" "63" WIDE;
    Lea "lea*" "Av dv" "8D" MEMORY;
    MoveIf "cmov?" "Rv uv" "0F 40" TESTS;
    SetIf "set?" "Wb" "0F 90 /0" TESTS;
    Push "pushq" "Rq" "50 +" REGISTER EFFECTS;
    Pop "popq" "Wq" "58 +" REGISTER EFFECTS;

    // Arithmetic
    Add "add*" "Rv uv" "03" BYTE MIRRORED SETS;
    AddTo "add*" "sv Mv" "01" BYTE MEMORY SETS;
    AddImm "add*" "is Mv" "81 /0" BYTE SETS;
    Or "or*" "Rv uv" "0B" BYTE MIRRORED SETS;
    OrTo "or*" "sv Mv" "09" BYTE MEMORY SETS;
    OrImm "or*" "is Mv" "81 /1" BYTE SETS;
    And "and*" "Rv uv" "23" BYTE MIRRORED SETS;
    AndTo "and*" "sv Mv" "21" BYTE MEMORY SETS;
    AndImm "and*" "is Mv" "81 /4" BYTE SETS;
    Sub "sub*" "Rv uv" "2B" BYTE MIRRORED SETS;
    SubTo "sub*" "sv Mv" "29" BYTE MEMORY SETS;
    SubImm "sub*" "is Mv" "81 /5" BYTE SETS;
    Xor "xor*" "Rv uv" "33" BYTE MIRRORED SETS;
    XorTo "xor*" "sv Mv" "31" BYTE MEMORY SETS;
    XorImm "xor*" "is Mv" "81 /6" BYTE SETS;
    Compare "cmp*" "Rv sv" "3B" BYTE MIRRORED SETS;
    CompareImm "cmp*" "is Rv" "81 /7" BYTE SETS;
    Test "test*" "sv Rv" "85" BYTE SETS;
    TestImm "test*" "iz Rv" "F7 /0" BYTE SETS;
    TestBit "bt*" "sv Rv" "0F A3" REGISTER SETS;
    TestBitImm "bt*" "ib Rv" "0F BA /4" SETS;
    Increment "inc*" "Mv" "FF /0" BYTE SETS;
    Decrement "dec*" "Mv" "FF /1" BYTE SETS;
    Not "not*" "Mv" "F7 /2" BYTE;
    Negate "neg*" "Mv" "F7 /3" BYTE SETS;
    Multiply "imul*" "Rv uv" "0F AF" SETS;
    MultiplyImm "imul*" "is Rv dv" "69" SETS;
    MultiplyWide "mul*" "Rv" "F7 /4" SETS;
    MultiplySigned "imul*" "Rv" "F7 /5" SETS;
    Divide "div*" "Rv" "F7 /6" SETS;
    DivideSigned "idiv*" "Rv" "F7 /7" SETS;
    SpreadSign "cltd" "" "99" NONE;
    SpreadSignWide "cqto" "" "99" WIDE;
    RotateLeft "rol*" "cl Mv" "D3 /0" BYTE SETS;
    RotateLeftImm "rol*" "ib Mv" "C1 /0" BYTE SETS;
    RotateRight "ror*" "cl Mv" "D3 /1" BYTE SETS;
    RotateRightImm "ror*" "ib Mv" "C1 /1" BYTE SETS;
    ShiftLeft "shl*" "cl Mv" "D3 /4" BYTE SETS;
    ShiftLeftImm "shl*" "ib Mv" "C1 /4" BYTE SETS;
    ShiftRight "shr*" "cl Mv" "D3 /5" BYTE SETS;
    ShiftRightImm "shr*" "ib Mv" "C1 /5" BYTE SETS;
    ShiftSigned "sar*" "cl Mv" "D3 /7" BYTE SETS;
    ShiftSignedImm "sar*" "ib Mv" "C1 /7" BYTE SETS;
    FunnelLeft "shld*" "cl sv Mv" "0F A5" SETS;
    FunnelLeftImm "shld*" "ib sv Mv" "0F A4" SETS;
    FunnelRight "shrd*" "cl sv Mv" "0F AD" SETS;
    FunnelRightImm "shrd*" "ib sv Mv" "0F AC" SETS;
    LowestBit "bsf*" "Rv dv" "0F BC" SETS;
    HighestBit "bsr*" "Rv dv" "0F BD" SETS;
    TrailingZeros "tzcnt*" "Rv dv" "F3 0F BC" SETS;
    Popcount "popcnt*" "Rv dv" "F3 0F B8" SETS: POPCNT;
    SwapBytes "bswap*" "Mv" "0F C8 +" REGISTER;

    // Atomics and the system
    Exchange "xchg*" "uv Mv" "87" BYTE MEMORY;
    ExchangeRegisters "xchgq" "Rq sq" "87" WIDE REGISTER EFFECTS;
    ExchangeAdd "xadd*" "uv Mv" "0F C1" BYTE MEMORY SETS;
    CompareExchange "cmpxchg*" "sv Mv" "0F B1" BYTE MEMORY SETS;
    Fence "mfence" "" "0F AE F0" EFFECTS;
    LoadFence "lfence" "" "0F AE E8" EFFECTS;
    StoreFence "sfence" "" "0F AE F8" EFFECTS;
    Pause "pause" "" "F3 90" EFFECTS;
    Trap "ud2" "" "0F 0B" EFFECTS;
    Breakpoint "int3" "" "CC" EFFECTS;
    ReadCycles "rdtsc" "" "0F 31" EFFECTS;
    Nop "nop" "" "90" EFFECTS;
    Identify "cpuid" "" "0F A2" EFFECTS;
    SystemCall "syscall" "" "0F 05" EFFECTS;
    BranchTarget "endbr64" "" "F3 0F 1E FA" EFFECTS;
    SaveVectorControl "stmxcsr" "Wl" "0F AE /3" MEMORY EFFECTS;
    LoadVectorControl "ldmxcsr" "Rl" "0F AE /2" MEMORY EFFECTS;
    Barrier "" "" "" EFFECTS;
    PrefetchOnce "prefetchnta" "Ab" "0F 18 /0" MEMORY EFFECTS;
    PrefetchNear "prefetcht0" "Ab" "0F 18 /1" MEMORY EFFECTS;
    PrefetchMiddle "prefetcht1" "Ab" "0F 18 /2" MEMORY EFFECTS;
    PrefetchFar "prefetcht2" "Ab" "0F 18 /3" MEMORY EFFECTS;

    // Control
    JumpIf "j?" "to" "0F 80" TESTS BRANCH;
    JumpIndirect "jmpq" "Jq" "FF /4" INDIRECT;
    Call "callq" "to" "E8" CALL;
    CallIndirect "callq" "Jq" "FF /2" CALL;
    TailCall "jmp" "to" "E9" RETURN;
    TailCallIndirect "jmpq" "Jq" "FF /4" RETURN;
    Return "retq" "" "C3" RETURN;

    // A call of `__tls_get_addr`, which the frame pass expands, and the padding that lets a linker rewrite it
    ThreadAddress "" "to" "" CALL;
    PadAddress ".byte 0x66" "" "66" EFFECTS;
    PadCall ".byte 0x66, 0x66, 0x48" "" "66 66 48" EFFECTS;
    PadIndirectCall ".byte 0x66, 0x48" "" "66 48" EFFECTS;

    // Only for assembly text
    AddCarry "adc*" "Rv uv" "13" BYTE MIRRORED SETS TESTS;
    AddCarryImm "adc*" "is Mv" "81 /2" BYTE SETS TESTS;
    SubBorrow "sbb*" "Rv uv" "1B" BYTE MIRRORED SETS TESTS;
    SubBorrowImm "sbb*" "is Mv" "81 /3" BYTE SETS TESTS;
    CompareMemory "cmp*" "sv Rv" "39" BYTE MEMORY SETS;
    SetBit "bts*" "sv Mv" "0F AB" SETS;
    SetBitImm "bts*" "ib Mv" "0F BA /5" SETS;
    ClearBit "btr*" "sv Mv" "0F B3" SETS;
    ClearBitImm "btr*" "ib Mv" "0F BA /6" SETS;
    LeadingZeros "lzcnt*" "Rv dv" "F3 0F BD" SETS;
    CompareExchangePair "cmpxchg16b" "Mq" "0F C7 /1" WIDE MEMORY SETS;
    CopyByte "movsb" "" "A4" EFFECTS;
    CopyQuad "movsq" "" "A5" WIDE EFFECTS;
    FillByte "stosb" "" "AA" EFFECTS;
    FillQuad "stosq" "" "AB" WIDE EFFECTS;
    ClearDirection "cld" "" "FC" EFFECTS;
    Leave "leave" "" "C9" EFFECTS;
    Halt "hlt" "" "F4" EFFECTS;
    ReadCyclesAndCore "rdtscp" "" "0F 01 F9" EFFECTS;
    ReadControl "xgetbv" "" "0F 01 D0" EFFECTS;
    StoreAligned "movaps" "sx Wx" "0F 29" MEMORY ALIGNED;
    LoadIntegers "movdqu" "Rx dx" "F3 0F 6F" NONE;
    StoreIntegers "movdqu" "sx Wx" "F3 0F 7F" MEMORY;
    LoadAlignedIntegers "movdqa" "Rx dx" "66 0F 6F" ALIGNED;
    StoreAlignedIntegers "movdqa" "sx Wx" "66 0F 7F" MEMORY ALIGNED;

    // Moves of floats and vectors
    Movaps "movaps" "Rx dx" "0F 28" ALIGNED;
    Movups "movups" "Rx dx" "0F 10" NONE;
    StoreVector "movups" "sx Wx" "0F 11" MEMORY;
    LoadSingle "movss" "Rx dx" "F3 0F 10" MEMORY;
    LoadDouble "movsd" "Rx dx" "F2 0F 10" MEMORY;
    StoreSingle "movss" "sx Wx" "F3 0F 11" MEMORY;
    StoreDouble "movsd" "sx Wx" "F2 0F 11" MEMORY;
    Movss "movss" "Rx ux" "F3 0F 10" REGISTER;
    Movsd "movsd" "Rx ux" "F2 0F 10" REGISTER;
    FromWord "movd" "Rl dx" "66 0F 6E" NONE;
    FromQuad "movq" "Rq dx" "66 0F 6E" WIDE REGISTER;
    ToWord "movd" "sx Wl" "66 0F 7E" NONE;
    ToQuad "movq" "sx Wq" "66 0F 7E" WIDE REGISTER;
    ZeroVector "xorps" "Wx dx" "0F 57" REGISTER CHEAP;
    OnesVector "pcmpeqd" "Wx dx" "66 0F 76" REGISTER CHEAP;
    Pinsrw "pinsrw" "ib Rl ux" "66 0F C4" NONE;
    Pextrw "pextrw" "ib Rx dl" "66 0F C5" REGISTER;
    Pmovmskb "pmovmskb" "Rx dl" "66 0F D7" REGISTER;
    Movmskps "movmskps" "Rx dl" "0F 50" REGISTER;
    Movmskpd "movmskpd" "Rx dl" "66 0F 50" REGISTER;
    Pshufd "pshufd" "ib Rx dx" "66 0F 70" ALIGNED;
    Pshuflw "pshuflw" "ib Rx dx" "F2 0F 70" ALIGNED;
    Pshufhw "pshufhw" "ib Rx dx" "F3 0F 70" ALIGNED;
    Shufps "shufps" "ib Rx ux" "0F C6" ALIGNED;
    Shufpd "shufpd" "ib Rx ux" "66 0F C6" ALIGNED;

    // Float arithmetic
    Addss "addss" "Rx ux" "F3 0F 58" NONE;
    Addsd "addsd" "Rx ux" "F2 0F 58" NONE;
    Addps "addps" "Rx ux" "0F 58" ALIGNED;
    Addpd "addpd" "Rx ux" "66 0F 58" ALIGNED;
    Mulss "mulss" "Rx ux" "F3 0F 59" NONE;
    Mulsd "mulsd" "Rx ux" "F2 0F 59" NONE;
    Mulps "mulps" "Rx ux" "0F 59" ALIGNED;
    Mulpd "mulpd" "Rx ux" "66 0F 59" ALIGNED;
    Subss "subss" "Rx ux" "F3 0F 5C" NONE;
    Subsd "subsd" "Rx ux" "F2 0F 5C" NONE;
    Subps "subps" "Rx ux" "0F 5C" ALIGNED;
    Subpd "subpd" "Rx ux" "66 0F 5C" ALIGNED;
    Minss "minss" "Rx ux" "F3 0F 5D" NONE;
    Minsd "minsd" "Rx ux" "F2 0F 5D" NONE;
    Minps "minps" "Rx ux" "0F 5D" ALIGNED;
    Minpd "minpd" "Rx ux" "66 0F 5D" ALIGNED;
    Divss "divss" "Rx ux" "F3 0F 5E" NONE;
    Divsd "divsd" "Rx ux" "F2 0F 5E" NONE;
    Divps "divps" "Rx ux" "0F 5E" ALIGNED;
    Divpd "divpd" "Rx ux" "66 0F 5E" ALIGNED;
    Maxss "maxss" "Rx ux" "F3 0F 5F" NONE;
    Maxsd "maxsd" "Rx ux" "F2 0F 5F" NONE;
    Maxps "maxps" "Rx ux" "0F 5F" ALIGNED;
    Maxpd "maxpd" "Rx ux" "66 0F 5F" ALIGNED;
    Sqrtss "sqrtss" "Rx ux" "F3 0F 51" NONE;
    Sqrtsd "sqrtsd" "Rx ux" "F2 0F 51" NONE;
    Sqrtps "sqrtps" "Rx dx" "0F 51" ALIGNED;
    Sqrtpd "sqrtpd" "Rx dx" "66 0F 51" ALIGNED;
    Cmpss "cmpss" "ib Rx ux" "F3 0F C2" NONE;
    Cmpsd "cmpsd" "ib Rx ux" "F2 0F C2" NONE;
    Cmpps "cmpps" "ib Rx ux" "0F C2" ALIGNED;
    Cmppd "cmppd" "ib Rx ux" "66 0F C2" ALIGNED;
    Andps "andps" "Rx ux" "0F 54" ALIGNED;
    Andnps "andnps" "Rx ux" "0F 55" ALIGNED;
    Orps "orps" "Rx ux" "0F 56" ALIGNED;
    Xorps "xorps" "Rx ux" "0F 57" ALIGNED;
    Ucomiss "ucomiss" "Rx sx" "0F 2E" SETS;
    Ucomisd "ucomisd" "Rx sx" "66 0F 2E" SETS;
    Cvtsi2ss "cvtsi2ss*" "Rv ux" "F3 0F 2A" NONE;
    Cvtsi2sd "cvtsi2sd*" "Rv ux" "F2 0F 2A" NONE;
    Cvttss2si "cvttss2si" "Rx dv" "F3 0F 2C" NONE;
    Cvttsd2si "cvttsd2si" "Rx dv" "F2 0F 2C" NONE;
    Cvtss2sd "cvtss2sd" "Rx ux" "F3 0F 5A" NONE;
    Cvtsd2ss "cvtsd2ss" "Rx ux" "F2 0F 5A" NONE;
    Cvtdq2ps "cvtdq2ps" "Rx dx" "0F 5B" ALIGNED;
    Cvttps2dq "cvttps2dq" "Rx dx" "F3 0F 5B" ALIGNED;
    Cvtdq2pd "cvtdq2pd" "Rx dx" "F3 0F E6" ALIGNED;
    Cvttpd2dq "cvttpd2dq" "Rx dx" "66 0F E6" ALIGNED;
    Cvtps2pd "cvtps2pd" "Rx dx" "0F 5A" ALIGNED;
    Cvtpd2ps "cvtpd2ps" "Rx dx" "66 0F 5A" ALIGNED;

    // Integer vectors
    Paddb "paddb" "Rx ux" "66 0F FC" ALIGNED;
    Paddw "paddw" "Rx ux" "66 0F FD" ALIGNED;
    Paddd "paddd" "Rx ux" "66 0F FE" ALIGNED;
    Paddq "paddq" "Rx ux" "66 0F D4" ALIGNED;
    Psubb "psubb" "Rx ux" "66 0F F8" ALIGNED;
    Psubw "psubw" "Rx ux" "66 0F F9" ALIGNED;
    Psubd "psubd" "Rx ux" "66 0F FA" ALIGNED;
    Psubq "psubq" "Rx ux" "66 0F FB" ALIGNED;
    Paddsb "paddsb" "Rx ux" "66 0F EC" ALIGNED;
    Paddsw "paddsw" "Rx ux" "66 0F ED" ALIGNED;
    Paddusb "paddusb" "Rx ux" "66 0F DC" ALIGNED;
    Paddusw "paddusw" "Rx ux" "66 0F DD" ALIGNED;
    Psubsb "psubsb" "Rx ux" "66 0F E8" ALIGNED;
    Psubsw "psubsw" "Rx ux" "66 0F E9" ALIGNED;
    Psubusb "psubusb" "Rx ux" "66 0F D8" ALIGNED;
    Psubusw "psubusw" "Rx ux" "66 0F D9" ALIGNED;
    Pmullw "pmullw" "Rx ux" "66 0F D5" ALIGNED;
    Pmulhw "pmulhw" "Rx ux" "66 0F E5" ALIGNED;
    Pmulhuw "pmulhuw" "Rx ux" "66 0F E4" ALIGNED;
    Pmuludq "pmuludq" "Rx ux" "66 0F F4" ALIGNED;
    Pmaddwd "pmaddwd" "Rx ux" "66 0F F5" ALIGNED;
    Psadbw "psadbw" "Rx ux" "66 0F F6" ALIGNED;
    Pavgb "pavgb" "Rx ux" "66 0F E0" ALIGNED;
    Pavgw "pavgw" "Rx ux" "66 0F E3" ALIGNED;
    Pminub "pminub" "Rx ux" "66 0F DA" ALIGNED;
    Pmaxub "pmaxub" "Rx ux" "66 0F DE" ALIGNED;
    Pminsw "pminsw" "Rx ux" "66 0F EA" ALIGNED;
    Pmaxsw "pmaxsw" "Rx ux" "66 0F EE" ALIGNED;
    Pand "pand" "Rx ux" "66 0F DB" ALIGNED;
    Pandn "pandn" "Rx ux" "66 0F DF" ALIGNED;
    Por "por" "Rx ux" "66 0F EB" ALIGNED;
    Pxor "pxor" "Rx ux" "66 0F EF" ALIGNED;
    Pcmpeqb "pcmpeqb" "Rx ux" "66 0F 74" ALIGNED;
    Pcmpeqw "pcmpeqw" "Rx ux" "66 0F 75" ALIGNED;
    Pcmpeqd "pcmpeqd" "Rx ux" "66 0F 76" ALIGNED;
    Pcmpgtb "pcmpgtb" "Rx ux" "66 0F 64" ALIGNED;
    Pcmpgtw "pcmpgtw" "Rx ux" "66 0F 65" ALIGNED;
    Pcmpgtd "pcmpgtd" "Rx ux" "66 0F 66" ALIGNED;
    Punpcklbw "punpcklbw" "Rx ux" "66 0F 60" ALIGNED;
    Punpcklwd "punpcklwd" "Rx ux" "66 0F 61" ALIGNED;
    Punpckldq "punpckldq" "Rx ux" "66 0F 62" ALIGNED;
    Punpcklqdq "punpcklqdq" "Rx ux" "66 0F 6C" ALIGNED;
    Punpckhbw "punpckhbw" "Rx ux" "66 0F 68" ALIGNED;
    Punpckhwd "punpckhwd" "Rx ux" "66 0F 69" ALIGNED;
    Punpckhdq "punpckhdq" "Rx ux" "66 0F 6A" ALIGNED;
    Punpckhqdq "punpckhqdq" "Rx ux" "66 0F 6D" ALIGNED;
    Packsswb "packsswb" "Rx ux" "66 0F 63" ALIGNED;
    Packssdw "packssdw" "Rx ux" "66 0F 6B" ALIGNED;
    Packuswb "packuswb" "Rx ux" "66 0F 67" ALIGNED;
    Psllw "psllw" "Rx ux" "66 0F F1" ALIGNED;
    Pslld "pslld" "Rx ux" "66 0F F2" ALIGNED;
    Psllq "psllq" "Rx ux" "66 0F F3" ALIGNED;
    Psrlw "psrlw" "Rx ux" "66 0F D1" ALIGNED;
    Psrld "psrld" "Rx ux" "66 0F D2" ALIGNED;
    Psrlq "psrlq" "Rx ux" "66 0F D3" ALIGNED;
    Psraw "psraw" "Rx ux" "66 0F E1" ALIGNED;
    Psrad "psrad" "Rx ux" "66 0F E2" ALIGNED;
    PsllwImm "psllw" "ib Mx" "66 0F 71 /6" REGISTER;
    PslldImm "pslld" "ib Mx" "66 0F 72 /6" REGISTER;
    PsllqImm "psllq" "ib Mx" "66 0F 73 /6" REGISTER;
    PsrlwImm "psrlw" "ib Mx" "66 0F 71 /2" REGISTER;
    PsrldImm "psrld" "ib Mx" "66 0F 72 /2" REGISTER;
    PsrlqImm "psrlq" "ib Mx" "66 0F 73 /2" REGISTER;
    PsrawImm "psraw" "ib Mx" "66 0F 71 /4" REGISTER;
    PsradImm "psrad" "ib Mx" "66 0F 72 /4" REGISTER;
    PslldqImm "pslldq" "ib Mx" "66 0F 73 /7" REGISTER;
    PsrldqImm "psrldq" "ib Mx" "66 0F 73 /3" REGISTER;

    // x87. Its stack is empty between the instructions of the IR.
    PushSingle "flds" "Rq" "D9 /0" MEMORY EFFECTS;
    PushDouble "fldl" "Rq" "DD /0" MEMORY EFFECTS;
    PushExtended "fldt" "Rq" "DB /5" MEMORY EFFECTS;
    PushInteger "fildll" "Rq" "DF /5" MEMORY EFFECTS;
    PopSingle "fstps" "Wq" "D9 /3" MEMORY EFFECTS;
    PopDouble "fstpl" "Wq" "DD /3" MEMORY EFFECTS;
    PopExtended "fstpt" "Wq" "DB /7" MEMORY EFFECTS;
    PopInteger "fistpll" "Wq" "DF /7" MEMORY EFFECTS;
    SaveControl "fnstcw" "Wq" "D9 /7" MEMORY EFFECTS;
    LoadControl "fldcw" "Rq" "D9 /5" MEMORY EFFECTS;
    StackAdd "faddp %st, %st(1)" "" "DE C1" EFFECTS;
    StackMultiply "fmulp %st, %st(1)" "" "DE C9" EFFECTS;
    StackSubtract "fsubrp %st, %st(1)" "" "DE E9" EFFECTS;
    StackDivide "fdivrp %st, %st(1)" "" "DE F9" EFFECTS;
    StackNegate "fchs" "" "D9 E0" EFFECTS;
    StackAbs "fabs" "" "D9 E1" EFFECTS;
    StackSqrt "fsqrt" "" "D9 FA" EFFECTS;
    StackZero "fldz" "" "D9 EE" EFFECTS;
    StackDrop "fstp %st(0)" "" "DD D8" EFFECTS;
    StackCompare "fucompi %st(1), %st" "" "DF E9" EFFECTS SETS;
}
