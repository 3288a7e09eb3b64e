//! The rows that access memory, branch, or reach the system, and the pseudo-instructions.

macro_rules! control_rows {
    ($next:ident $($later:ident)*; $($earlier:tt)*) => { $next! { $($later)*; $($earlier)*
        Ldrb LOAD "ldrb" = 0x0450_0000, 0xf810_0000 [RT, Address(Reach::Word)];
        Ldrh LOAD "ldrh" = 0x0010_00b0, 0xf830_0000 [RT, Address(Reach::Half)];
        Ldr LOAD "ldr" = 0x0410_0000, 0xf850_0000 [RT, Address(Reach::Word)];
        Ldrsb LOAD "ldrsb" = 0x0010_00d0, 0xf910_0000 [RT, Address(Reach::Half)];
        Ldrsh LOAD "ldrsh" = 0x0010_00f0, 0xf930_0000 [RT, Address(Reach::Half)];
        Strb STORE "strb" = 0x0440_0000, 0xf800_0000 [RT_IN, Address(Reach::Word)];
        Strh STORE "strh" = 0x0000_00b0, 0xf820_0000 [RT_IN, Address(Reach::Half)];
        Str STORE "str" = 0x0400_0000, 0xf840_0000 [RT_IN, Address(Reach::Word)];
        Ldrd LOAD "ldrd" = 0x0000_00d0, 0xe850_0000 [write(PAIR, 12), Address(Reach::Half)];
        Strd STORE "strd" = 0x0000_00f0, 0xe840_0000 [read(PAIR, 12), Address(Reach::Half)];
        /// In Thumb, the two registers are free.
        LoadTwo THUMB_LOAD "ldrd" = 0x0000_0000, 0xe850_0000 [RT, RD, Address(Reach::Half)];
        StoreTwo THUMB_STORE "strd" = 0x0000_0000, 0xe840_0000 [RT_IN, read(WORD, 8), Address(Reach::Half)];
        Ldm LOAD "ldm" = 0x0890_0000, 0xe890_0000 [Base, List(WORD)];
        Ldmib LOAD "ldmib" = 0x0990_0000 [Base, List(WORD)];
        Ldmda LOAD "ldmda" = 0x0810_0000 [Base, List(WORD)];
        Ldmdb LOAD "ldmdb" = 0x0910_0000, 0xe910_0000 [Base, List(WORD)];
        Stm STORE "stm" = 0x0880_0000, 0xe880_0000 [Base, List(WORD)];
        Stmib STORE "stmib" = 0x0980_0000 [Base, List(WORD)];
        Stmda STORE "stmda" = 0x0800_0000 [Base, List(WORD)];
        Stmdb STORE "stmdb" = 0x0900_0000, 0xe900_0000 [Base, List(WORD)];
        Push STORE "push" = 0x092d_0000, 0xe92d_0000 [List(WORD)];
        Pop LOAD "pop" = 0x08bd_0000, 0xe8bd_0000 [List(WORD)];
        Pld EFFECT "pld" = 0xf450_f000, 0xf810_f000 [Address(Reach::Word)];
        Pldw EFFECT "pldw" = 0xf410_f000, 0xf830_f000 [Address(Reach::Word)];
        Pli EFFECT "pli" = 0xf450_f000, 0xf910_f000 [Address(Reach::Word)];
        Ldrexb EFFECT "ldrexb" = 0x01d0_0f9f, 0xe8d0_0f4f [RT, Exclusive];
        Ldrexh EFFECT "ldrexh" = 0x01f0_0f9f, 0xe8d0_0f5f [RT, Exclusive];
        Ldrex EFFECT "ldrex" = 0x0190_0f9f, 0xe850_0f00 [RT, Exclusive];
        Ldrexd EFFECT "ldrexd" = 0x01b0_0f9f, 0xe8d0_007f [write(PAIR, 12), Exclusive];
        Strexb EFFECT "strexb" = 0x01c0_0f90, 0xe8c0_0f40 [STATUS, stored(WORD), Exclusive];
        Strexh EFFECT "strexh" = 0x01e0_0f90, 0xe8c0_0f50 [STATUS, stored(WORD), Exclusive];
        Strex EFFECT "strex" = 0x0180_0f90, 0xe840_0000 [RD, stored(WORD), Exclusive];
        Strexd EFFECT "strexd" = 0x01a0_0f90, 0xe8c0_0070 [STATUS, stored(PAIR), Exclusive];
        Clrex EFFECT "clrex" = 0xf57f_f01f, 0xf3bf_8f2f [];
        Dmb EFFECT "dmb" = 0xf57f_f050, 0xf3bf_8f50 [Domain];
        Dsb EFFECT "dsb" = 0xf57f_f040, 0xf3bf_8f40 [Domain];
        Isb EFFECT "isb" = 0xf57f_f060, 0xf3bf_8f60 [Domain];

        Branch JUMP "b" = 0x0a00_0000, 0xf000_9000 [Target];
        BranchIf BRANCH "b" = 0x0a00_0000, 0xf000_9000 [Target];
        TailCall RETURN "b" = 0x0a00_0000, 0xf000_9000 [Target];
        Call CALL "bl" = 0x0b00_0000, 0xf000_d000 [Target];
        CallRegister CALL "blx" = 0x012f_ff30 [RM];
        JumpRegister INDIRECT "bx" = 0x012f_ff10 [RM];
        TailCallRegister RETURN "bx" = 0x012f_ff10 [RM];
        Return RETURN "bx" = 0x012f_ff1e [Keyword("lr")];
        PopReturn RETURN "pop" = 0x08bd_0000, 0xe8bd_0000 [List(WORD)];
        /// Loads `pc` from the table that follows.
        LoadJump INDIRECT "ldr" = 0x0410_0000 [RT, Address(Reach::Word)];
        /// Adds to `pc`, to reach one of the branches that follow.
        AddJump INDIRECT "add" = 0x0080_0000 [RD, RN, Flexible];
        /// In Thumb it keeps the state, whatever the lowest bit is.
        MoveJump INDIRECT "mov" = 0x01a0_f000 [Keyword("pc"), RM];
        Tbb THUMB_JUMP "tbb" = 0x0000_0000, 0xe8d0_f000 [TableIndex(0)];
        Tbh THUMB_JUMP "tbh" = 0x0000_0000, 0xe8d0_f010 [TableIndex(1)];
        Cbz THUMB_BRANCH "cbz" = 0x0000_0000 [RN, Target];
        Cbnz THUMB_BRANCH "cbnz" = 0x0000_0000 [RN, Target];
        It THUMB "it" = 0x0000_0000 [Conditions];

        Nop EFFECT "nop" = 0x0320_f000, 0xf3af_8000 [];
        Yield EFFECT "yield" = 0x0320_f001, 0xf3af_8001 [];
        Wfe EFFECT "wfe" = 0x0320_f002, 0xf3af_8002 [];
        Wfi EFFECT "wfi" = 0x0320_f003, 0xf3af_8003 [];
        Sev EFFECT "sev" = 0x0320_f004, 0xf3af_8004 [];
        Csdb EFFECT "csdb" = 0xe320_f014, 0xf3af_8014 [];
        Dbg EFFECT "dbg" = 0x0320_f0f0, 0xf3af_80f0 [number("#", 0xf)];
        Svc EFFECT "svc" = 0x0f00_0000 [number("#", 0xff_ffff)];
        Bkpt EFFECT "bkpt" = 0xe120_0070 [number("#", 0xf_ff0f)];
        Udf EFFECT "udf" = 0xe7f0_00f0, 0xf7f0_a000 [Number { prefix: "#", mask: [0xf_ff0f, 0xf_0fff], bias: 0 }];
        Mrs EFFECT "mrs" = 0x010f_0000, 0xf3ef_8000 [RD, Keyword("apsr")];
        Msr EFFECT "msr" = 0x0128_f000, 0xf380_8800 [Keyword("apsr_nzcvq"), MN];
        MsrGreater EFFECT "msr" = 0x0124_f000, 0xf380_8400 [Keyword("apsr_g"), MN];
        MsrAll EFFECT "msr" = 0x012c_f000, 0xf380_8c00 [Keyword("apsr_nzcvqg"), MN];
        Mrc EFFECT "mrc" = 0x0e10_0010 [COPROCESSOR, OPC1, RT, CRN, CRM, OPC2];
        Mcr EFFECT "mcr" = 0x0e00_0010 [COPROCESSOR, OPC1, RT_IN, CRN, CRM, OPC2];
        Mrrc EFFECT "mrrc" = 0x0c50_0000 [COPROCESSOR, number("#", 0xf0), RT, write(WORD, 16), CRM];
        Mcrr EFFECT "mcrr" = 0x0c40_0000 [COPROCESSOR, number("#", 0xf0), RT_IN, RN, CRM];
        Cdp EFFECT "cdp" = 0x0e00_0000 [COPROCESSOR, number("#", 0xf0_0000), number("c", 0xf000), CRN, CRM, OPC2];

        // Pseudo-instructions.
        /// (number or absolute address)
        Constant CHEAP "" = 0 [RT];
        /// (symbol): what its relocation stands for, by way of a literal.
        SymbolAddress CHEAP "" = 0 [RT];
        /// (symbol), and for a distance, the label of the instruction that adds `pc` to it.
        LiteralWord PLAIN "" = 0 [RT];
        /// (bits)
        LiteralS CHEAP "" = 0 [SD];
        LiteralD CHEAP "" = 0 [DD];
        /// (slot, offset)
        SlotAddress CHEAP "" = 0 [RT];
        /// (`opc2` of the system register)
        ReadThreadPointer CHEAP "" = 0 [RT];
        /// (count): adds that many times the size of the outgoing arguments.
        AddOutgoing PLAIN "" = 0 [RT, RN];
        SetStackPointer EFFECT "" = 0 [RT, RM];
        /// (symbol): pushes `lr` for the callee to pop, and calls.
        CallProfiler CALL "" = 0 [];
        /// Keeps accesses on their side of it, and makes no code.
        CompilerBarrier EFFECT "" = 0 [];
        /// (table)
        JumpTable INDIRECT "" = 0 [RM];
        /// (old, new, status, pointer, operand, log2 of the size, the row that combines them)
        AtomicUpdate ATOMIC "" = 0 [];
        /// (old, status, pointer, expected, new, log2 of the size): the flags say `eq` if it stored.
        CompareExchange ATOMIC "" = 0 [];
        /// Data: a number, a block's address, or the operands of a [`Arm::LiteralWord`].
        Word PLAIN "" = 0 [];
        /// Data: (target, the label of its table, its bytes), as halfwords from the one to the other.
        TableEntry PLAIN "" = 0 [];
        /// (logarithm): pads between code and data.
        Align PLAIN "" = 0 [];
    } };
}
pub(super) use control_rows;
