//! The instructions, one row each.

use xllc_backend::machine::{Class, Traits};
use xllc_backend::subtarget::Features;

use super::Field::{self, *};
use super::{Reach, Row};
use crate::processors;
use crate::registers::{DOUBLE, FLAGS, FLOAT_FLAGS, PAIR, SINGLE, WORD};

const fn write(class: Class, at: u8) -> Field {
    Write { class, at }
}

const fn read(class: Class, at: u8) -> Field {
    Read { class, at }
}

const fn update(class: Class, at: u8) -> Field {
    Update { class, at }
}

const fn number(prefix: &'static str, mask: u32) -> Field {
    Number { prefix, mask, bias: 0 }
}

// Core registers that are written, read and updated, by their position.
const W12: Field = write(WORD, 12);
const W16: Field = write(WORD, 16);
const R0: Field = read(WORD, 0);
const R8: Field = read(WORD, 8);
const R12: Field = read(WORD, 12);
const R16: Field = read(WORD, 16);
const U12: Field = update(WORD, 12);
const U16: Field = update(WORD, 16);
// VFP registers, by the architecture's letters: `d` is the result, `n` and `m` are the operands.
const SD: Field = write(SINGLE, 12);
const SN: Field = read(SINGLE, 16);
const SM: Field = read(SINGLE, 0);
const DD: Field = write(DOUBLE, 12);
const DN: Field = read(DOUBLE, 16);
const DM: Field = read(DOUBLE, 0);
const SU: Field = update(SINGLE, 12);
const DU: Field = update(DOUBLE, 12);
const COPROCESSOR: Field = number("p", 0xf00);
const OPC1: Field = number("#", 0xe0_0000);
const OPC2: Field = number("#", 0xe0);
const CRN: Field = number("c", 0xf_0000);
const CRM: Field = number("c", 0xf);

// Kinds of row.
const PLAIN: Row = Row {
    name: "",
    mnemonic: "",
    suffix: "",
    bits: 0,
    fields: &[],
    traits: Traits::empty(),
    needs: Features::NONE,
    latency: 1,
    may_set_flags: false,
    implicit_uses: &[],
    implicit_defs: &[],
};
const ALU: Row = Row { may_set_flags: true, ..PLAIN };
const CARRY: Row = Row { implicit_uses: &[FLAGS], ..ALU };
const TEST: Row = Row { implicit_defs: &[FLAGS], ..PLAIN };
const MULTIPLY: Row = Row { latency: 3, ..PLAIN };
const DIVIDE: Row = Row { latency: 12, ..PLAIN };
const FLOAT: Row = Row { latency: 4, ..PLAIN };
const INTEGER_DIVIDE: Row = Row { needs: processors::DIVIDE, ..DIVIDE };
const FUSED: Row = Row { needs: processors::VFP4_D16, ..FLOAT };
const TRANSFER: Row = Row { latency: 2, ..PLAIN };
const FLOAT_TEST: Row = Row { implicit_defs: &[FLOAT_FLAGS], ..PLAIN };
const FLOAT_STATUS: Row = Row { implicit_uses: &[FLOAT_FLAGS], ..TEST };
const CHEAP: Row = Row { traits: Traits::REMATERIALIZE, ..PLAIN };
const FLOAT_CONSTANT: Row = Row { needs: processors::VFP3_D16, ..CHEAP };
const LOAD: Row = Row { traits: Traits::LOAD, latency: 3, ..PLAIN };
const STORE: Row = Row { traits: Traits::STORE, ..PLAIN };
const EFFECT: Row = Row { traits: Traits::SIDE_EFFECTS, ..PLAIN };
const FLOAT_CONTROL: Row = Row { implicit_defs: &[FLOAT_FLAGS], ..EFFECT };
const ATOMIC: Row = Row { traits: Traits::SIDE_EFFECTS.union(Traits::UNIQUE), ..TEST };
const CALL: Row = Row { traits: Traits::CALL, ..PLAIN };
const JUMP: Row = Row { traits: Traits::TERMINATOR, ..PLAIN };
const BRANCH: Row =
    Row { traits: Traits::TERMINATOR.union(Traits::CONDITIONAL), implicit_uses: &[FLAGS], ..PLAIN };
const INDIRECT: Row = Row { traits: Traits::TERMINATOR.union(Traits::INDIRECT), ..PLAIN };
const RETURN: Row = Row { traits: Traits::TERMINATOR.union(Traits::RETURN), ..PLAIN };

macro_rules! rows {
    ($($(#[$doc:meta])* $arm:ident $kind:ident $mnemonic:literal $(+ $suffix:literal)? = $bits:literal [$($field:expr),*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Arm { $($(#[$doc])* $arm,)* }

        static ROWS: [Row; Arm::ALL.len()] = [$(Row {
            name: stringify!($arm), mnemonic: $mnemonic, $(suffix: $suffix,)? bits: $bits, fields: &[$($field),*], ..$kind
        },)*];

        impl Arm {
            pub const ALL: &[Arm] = &[$(Arm::$arm,)*];

            #[inline]
            pub const fn row(self) -> &'static Row {
                &ROWS[self as usize]
            }
        }
    };
}

rows! {
    And ALU "and" = 0 [W12, R16, Flexible];
    Eor ALU "eor" = 0x0020_0000 [W12, R16, Flexible];
    Sub ALU "sub" = 0x0040_0000 [W12, R16, Flexible];
    Rsb ALU "rsb" = 0x0060_0000 [W12, R16, Flexible];
    Add ALU "add" = 0x0080_0000 [W12, R16, Flexible];
    Orr ALU "orr" = 0x0180_0000 [W12, R16, Flexible];
    Bic ALU "bic" = 0x01c0_0000 [W12, R16, Flexible];
    Adc CARRY "adc" = 0x00a0_0000 [W12, R16, Flexible];
    Sbc CARRY "sbc" = 0x00c0_0000 [W12, R16, Flexible];
    Rsc CARRY "rsc" = 0x00e0_0000 [W12, R16, Flexible];
    Mov ALU "mov" = 0x01a0_0000 [W12, Flexible];
    Mvn ALU "mvn" = 0x01e0_0000 [W12, Flexible];
    Tst TEST "tst" = 0x0110_0000 [R16, Flexible];
    Teq TEST "teq" = 0x0130_0000 [R16, Flexible];
    Cmp TEST "cmp" = 0x0150_0000 [R16, Flexible];
    Cmn TEST "cmn" = 0x0170_0000 [R16, Flexible];
    Movw PLAIN "movw" = 0x0300_0000 [W12, HalfWord { is_upper: false }];
    Movt PLAIN "movt" = 0x0340_0000 [U12, HalfWord { is_upper: true }];

    Mul MULTIPLY "mul" = 0x0000_0090 [W16, R0, R8];
    Mla MULTIPLY "mla" = 0x0020_0090 [W16, R0, R8, R12];
    Mls MULTIPLY "mls" = 0x0060_0090 [W16, R0, R8, R12];
    Umull MULTIPLY "umull" = 0x0080_0090 [W12, W16, R0, R8];
    Smull MULTIPLY "smull" = 0x00c0_0090 [W12, W16, R0, R8];
    Umlal MULTIPLY "umlal" = 0x00a0_0090 [U12, U16, R0, R8];
    Smlal MULTIPLY "smlal" = 0x00e0_0090 [U12, U16, R0, R8];
    Umaal MULTIPLY "umaal" = 0x0040_0090 [U12, U16, R0, R8];
    Smulbb MULTIPLY "smulbb" = 0x0160_0080 [W16, R0, R8];
    Smultb MULTIPLY "smultb" = 0x0160_00a0 [W16, R0, R8];
    Smulbt MULTIPLY "smulbt" = 0x0160_00c0 [W16, R0, R8];
    Smultt MULTIPLY "smultt" = 0x0160_00e0 [W16, R0, R8];
    Smlabb MULTIPLY "smlabb" = 0x0100_0080 [W16, R0, R8, R12];
    Smlatb MULTIPLY "smlatb" = 0x0100_00a0 [W16, R0, R8, R12];
    Smlabt MULTIPLY "smlabt" = 0x0100_00c0 [W16, R0, R8, R12];
    Smlatt MULTIPLY "smlatt" = 0x0100_00e0 [W16, R0, R8, R12];
    Smulwb MULTIPLY "smulwb" = 0x0120_00a0 [W16, R0, R8];
    Smulwt MULTIPLY "smulwt" = 0x0120_00e0 [W16, R0, R8];
    Smlawb MULTIPLY "smlawb" = 0x0120_0080 [W16, R0, R8, R12];
    Smlawt MULTIPLY "smlawt" = 0x0120_00c0 [W16, R0, R8, R12];
    Smlalbb MULTIPLY "smlalbb" = 0x0140_0080 [U12, U16, R0, R8];
    Smmul MULTIPLY "smmul" = 0x0750_f010 [W16, R0, R8];
    Smmla MULTIPLY "smmla" = 0x0750_0010 [W16, R0, R8, R12];
    Smuad MULTIPLY "smuad" = 0x0700_f010 [W16, R0, R8];
    Smlad MULTIPLY "smlad" = 0x0700_0010 [W16, R0, R8, R12];
    Sdiv INTEGER_DIVIDE "sdiv" = 0x0710_f010 [W16, R0, R8];
    Udiv INTEGER_DIVIDE "udiv" = 0x0730_f010 [W16, R0, R8];

    Qadd PLAIN "qadd" = 0x0100_0050 [W12, R0, R16];
    Qsub PLAIN "qsub" = 0x0120_0050 [W12, R0, R16];
    Ssat PLAIN "ssat" = 0x06a0_0010 [W12, Number { prefix: "#", mask: 0x1f_0000, bias: 1 }, Saturated];
    Usat PLAIN "usat" = 0x06e0_0010 [W12, number("#", 0x1f_0000), Saturated];
    Uxtb PLAIN "uxtb" = 0x06ef_0070 [W12, Rotated];
    Uxth PLAIN "uxth" = 0x06ff_0070 [W12, Rotated];
    Sxtb PLAIN "sxtb" = 0x06af_0070 [W12, Rotated];
    Sxth PLAIN "sxth" = 0x06bf_0070 [W12, Rotated];
    Uxtab PLAIN "uxtab" = 0x06e0_0070 [W12, R16, Rotated];
    Uxtah PLAIN "uxtah" = 0x06f0_0070 [W12, R16, Rotated];
    Sxtab PLAIN "sxtab" = 0x06a0_0070 [W12, R16, Rotated];
    Sxtah PLAIN "sxtah" = 0x06b0_0070 [W12, R16, Rotated];
    Clz PLAIN "clz" = 0x016f_0f10 [W12, R0];
    Rbit PLAIN "rbit" = 0x06ff_0f30 [W12, R0];
    Rev PLAIN "rev" = 0x06bf_0f30 [W12, R0];
    Rev16 PLAIN "rev16" = 0x06bf_0fb0 [W12, R0];
    Revsh PLAIN "revsh" = 0x06ff_0fb0 [W12, R0];
    Ubfx PLAIN "ubfx" = 0x07e0_0050 [W12, R0, Bits { is_inserted: false }];
    Sbfx PLAIN "sbfx" = 0x07a0_0050 [W12, R0, Bits { is_inserted: false }];
    Bfi PLAIN "bfi" = 0x07c0_0010 [U12, R0, Bits { is_inserted: true }];
    Bfc PLAIN "bfc" = 0x07c0_001f [U12, Bits { is_inserted: true }];

    Ldrb LOAD "ldrb" = 0x0450_0000 [W12, Address(Reach::Word)];
    Ldrh LOAD "ldrh" = 0x0010_00b0 [W12, Address(Reach::Half)];
    Ldr LOAD "ldr" = 0x0410_0000 [W12, Address(Reach::Word)];
    Ldrsb LOAD "ldrsb" = 0x0010_00d0 [W12, Address(Reach::Half)];
    Ldrsh LOAD "ldrsh" = 0x0010_00f0 [W12, Address(Reach::Half)];
    Ldrd LOAD "ldrd" = 0x0000_00d0 [write(PAIR, 12), Address(Reach::Half)];
    Strb STORE "strb" = 0x0440_0000 [R12, Address(Reach::Word)];
    Strh STORE "strh" = 0x0000_00b0 [R12, Address(Reach::Half)];
    Str STORE "str" = 0x0400_0000 [R12, Address(Reach::Word)];
    Strd STORE "strd" = 0x0000_00f0 [read(PAIR, 12), Address(Reach::Half)];
    Ldm LOAD "ldm" = 0x0890_0000 [Base, List(WORD)];
    Ldmib LOAD "ldmib" = 0x0990_0000 [Base, List(WORD)];
    Ldmda LOAD "ldmda" = 0x0810_0000 [Base, List(WORD)];
    Ldmdb LOAD "ldmdb" = 0x0910_0000 [Base, List(WORD)];
    Stm STORE "stm" = 0x0880_0000 [Base, List(WORD)];
    Stmib STORE "stmib" = 0x0980_0000 [Base, List(WORD)];
    Stmda STORE "stmda" = 0x0800_0000 [Base, List(WORD)];
    Stmdb STORE "stmdb" = 0x0900_0000 [Base, List(WORD)];
    Push STORE "push" = 0x092d_0000 [List(WORD)];
    Pop LOAD "pop" = 0x08bd_0000 [List(WORD)];
    Pld EFFECT "pld" = 0xf450_f000 [Address(Reach::Word)];
    Ldrexb EFFECT "ldrexb" = 0x01d0_0f9f [W12, Exclusive];
    Ldrexh EFFECT "ldrexh" = 0x01f0_0f9f [W12, Exclusive];
    Ldrex EFFECT "ldrex" = 0x0190_0f9f [W12, Exclusive];
    Ldrexd EFFECT "ldrexd" = 0x01b0_0f9f [write(PAIR, 12), Exclusive];
    Strexb EFFECT "strexb" = 0x01c0_0f90 [W12, R0, Exclusive];
    Strexh EFFECT "strexh" = 0x01e0_0f90 [W12, R0, Exclusive];
    Strex EFFECT "strex" = 0x0180_0f90 [W12, R0, Exclusive];
    Strexd EFFECT "strexd" = 0x01a0_0f90 [W12, read(PAIR, 0), Exclusive];
    Clrex EFFECT "clrex" = 0xf57f_f01f [];
    Dmb EFFECT "dmb" = 0xf57f_f050 [Domain];
    Dsb EFFECT "dsb" = 0xf57f_f040 [Domain];
    Isb EFFECT "isb" = 0xf57f_f060 [Domain];

    Branch JUMP "b" = 0x0a00_0000 [Target];
    BranchIf BRANCH "b" = 0x0a00_0000 [Target];
    TailCall RETURN "b" = 0x0a00_0000 [Target];
    Call CALL "bl" = 0x0b00_0000 [Target];
    CallRegister CALL "blx" = 0x012f_ff30 [R0];
    JumpRegister INDIRECT "bx" = 0x012f_ff10 [R0];
    TailCallRegister RETURN "bx" = 0x012f_ff10 [R0];
    Return RETURN "bx" = 0x012f_ff1e [Keyword("lr")];
    PopReturn RETURN "pop" = 0x08bd_0000 [List(WORD)];
    /// Loads `pc` from the table that follows.
    LoadJump INDIRECT "ldr" = 0x0410_0000 [W12, Address(Reach::Word)];
    /// Adds to `pc`, to reach one of the branches that follow.
    AddJump INDIRECT "add" = 0x0080_0000 [W12, R16, Flexible];

    Nop EFFECT "nop" = 0x0320_f000 [];
    Yield EFFECT "yield" = 0x0320_f001 [];
    Wfe EFFECT "wfe" = 0x0320_f002 [];
    Wfi EFFECT "wfi" = 0x0320_f003 [];
    Sev EFFECT "sev" = 0x0320_f004 [];
    Svc EFFECT "svc" = 0x0f00_0000 [number("#", 0xff_ffff)];
    Bkpt EFFECT "bkpt" = 0xe120_0070 [number("#", 0xf_ff0f)];
    Udf EFFECT "udf" = 0xe7f0_00f0 [number("#", 0xf_ff0f)];
    Mrs EFFECT "mrs" = 0x010f_0000 [W12, Keyword("apsr")];
    Msr EFFECT "msr" = 0x0128_f000 [Keyword("apsr_nzcvq"), R0];
    Mrc EFFECT "mrc" = 0x0e10_0010 [COPROCESSOR, OPC1, W12, CRN, CRM, OPC2];
    Mcr EFFECT "mcr" = 0x0e00_0010 [COPROCESSOR, OPC1, R12, CRN, CRM, OPC2];
    Mrrc EFFECT "mrrc" = 0x0c50_0000 [COPROCESSOR, number("#", 0xf0), W12, W16, CRM];

    VaddS FLOAT "vadd" + ".f32" = 0x0e30_0a00 [SD, SN, SM];
    VaddD FLOAT "vadd" + ".f64" = 0x0e30_0b00 [DD, DN, DM];
    VsubS FLOAT "vsub" + ".f32" = 0x0e30_0a40 [SD, SN, SM];
    VsubD FLOAT "vsub" + ".f64" = 0x0e30_0b40 [DD, DN, DM];
    VmulS FLOAT "vmul" + ".f32" = 0x0e20_0a00 [SD, SN, SM];
    VmulD FLOAT "vmul" + ".f64" = 0x0e20_0b00 [DD, DN, DM];
    VnmulS FLOAT "vnmul" + ".f32" = 0x0e20_0a40 [SD, SN, SM];
    VnmulD FLOAT "vnmul" + ".f64" = 0x0e20_0b40 [DD, DN, DM];
    VdivS DIVIDE "vdiv" + ".f32" = 0x0e80_0a00 [SD, SN, SM];
    VdivD DIVIDE "vdiv" + ".f64" = 0x0e80_0b00 [DD, DN, DM];
    VmlaS FLOAT "vmla" + ".f32" = 0x0e00_0a00 [SU, SN, SM];
    VmlaD FLOAT "vmla" + ".f64" = 0x0e00_0b00 [DU, DN, DM];
    VmlsS FLOAT "vmls" + ".f32" = 0x0e00_0a40 [SU, SN, SM];
    VmlsD FLOAT "vmls" + ".f64" = 0x0e00_0b40 [DU, DN, DM];
    VnmlsS FLOAT "vnmls" + ".f32" = 0x0e10_0a00 [SU, SN, SM];
    VnmlsD FLOAT "vnmls" + ".f64" = 0x0e10_0b00 [DU, DN, DM];
    VfmaS FUSED "vfma" + ".f32" = 0x0ea0_0a00 [SU, SN, SM];
    VfmaD FUSED "vfma" + ".f64" = 0x0ea0_0b00 [DU, DN, DM];
    VfmsS FUSED "vfms" + ".f32" = 0x0ea0_0a40 [SU, SN, SM];
    VfmsD FUSED "vfms" + ".f64" = 0x0ea0_0b40 [DU, DN, DM];
    VmovS PLAIN "vmov" + ".f32" = 0x0eb0_0a40 [SD, SM];
    VmovD PLAIN "vmov" + ".f64" = 0x0eb0_0b40 [DD, DM];
    VabsS PLAIN "vabs" + ".f32" = 0x0eb0_0ac0 [SD, SM];
    VabsD PLAIN "vabs" + ".f64" = 0x0eb0_0bc0 [DD, DM];
    VnegS PLAIN "vneg" + ".f32" = 0x0eb1_0a40 [SD, SM];
    VnegD PLAIN "vneg" + ".f64" = 0x0eb1_0b40 [DD, DM];
    VsqrtS DIVIDE "vsqrt" + ".f32" = 0x0eb1_0ac0 [SD, SM];
    VsqrtD DIVIDE "vsqrt" + ".f64" = 0x0eb1_0bc0 [DD, DM];
    VmovConstantS FLOAT_CONSTANT "vmov" + ".f32" = 0x0eb0_0a00 [SD, FloatConstant];
    VmovConstantD FLOAT_CONSTANT "vmov" + ".f64" = 0x0eb0_0b00 [DD, FloatConstant];
    VcmpS FLOAT_TEST "vcmp" + ".f32" = 0x0eb4_0a40 [read(SINGLE, 12), SM];
    VcmpD FLOAT_TEST "vcmp" + ".f64" = 0x0eb4_0b40 [read(DOUBLE, 12), DM];
    VcmpZeroS FLOAT_TEST "vcmp" + ".f32" = 0x0eb5_0a40 [read(SINGLE, 12), Keyword("#0")];
    VcmpZeroD FLOAT_TEST "vcmp" + ".f64" = 0x0eb5_0b40 [read(DOUBLE, 12), Keyword("#0")];
    ReadFloatFlags FLOAT_STATUS "vmrs" = 0x0ef1_fa10 [Keyword("apsr_nzcv"), Keyword("fpscr")];
    Vmrs EFFECT "vmrs" = 0x0ef1_0a10 [W12, Keyword("fpscr")];
    Vmsr FLOAT_CONTROL "vmsr" = 0x0ee1_0a10 [Keyword("fpscr"), R12];
    Widen FLOAT "vcvt" + ".f64.f32" = 0x0eb7_0ac0 [DD, SM];
    Narrow FLOAT "vcvt" + ".f32.f64" = 0x0eb7_0bc0 [SD, DM];
    FromUnsignedS FLOAT "vcvt" + ".f32.u32" = 0x0eb8_0a40 [SD, SM];
    FromUnsignedD FLOAT "vcvt" + ".f64.u32" = 0x0eb8_0b40 [DD, SM];
    FromSignedS FLOAT "vcvt" + ".f32.s32" = 0x0eb8_0ac0 [SD, SM];
    FromSignedD FLOAT "vcvt" + ".f64.s32" = 0x0eb8_0bc0 [DD, SM];
    ToUnsignedS FLOAT "vcvt" + ".u32.f32" = 0x0ebc_0ac0 [SD, SM];
    ToUnsignedD FLOAT "vcvt" + ".u32.f64" = 0x0ebc_0bc0 [SD, DM];
    ToSignedS FLOAT "vcvt" + ".s32.f32" = 0x0ebd_0ac0 [SD, SM];
    ToSignedD FLOAT "vcvt" + ".s32.f64" = 0x0ebd_0bc0 [SD, DM];
    RoundToSignedS FLOAT "vcvtr" + ".s32.f32" = 0x0ebd_0a40 [SD, SM];
    RoundToSignedD FLOAT "vcvtr" + ".s32.f64" = 0x0ebd_0b40 [SD, DM];
    CoreToSingle TRANSFER "vmov" = 0x0e00_0a10 [write(SINGLE, 16), R12];
    SingleToCore TRANSFER "vmov" = 0x0e10_0a10 [W12, SN];
    CoreToDouble TRANSFER "vmov" = 0x0c40_0b10 [write(DOUBLE, 0), R12, R16];
    DoubleToCore TRANSFER "vmov" = 0x0c50_0b10 [W12, W16, DM];
    CoreToLane TRANSFER "vmov" + ".32" = 0x0e00_0b10 [Lane, R12];
    LaneToCore TRANSFER "vmov" + ".32" = 0x0e10_0b10 [W12, Lane];
    VldrS LOAD "vldr" = 0x0c10_0a00 [SD, Address(Reach::Float)];
    VldrD LOAD "vldr" = 0x0c10_0b00 [DD, Address(Reach::Float)];
    VstrS STORE "vstr" = 0x0c00_0a00 [read(SINGLE, 12), Address(Reach::Float)];
    VstrD STORE "vstr" = 0x0c00_0b00 [read(DOUBLE, 12), Address(Reach::Float)];
    VldmS LOAD "vldmia" = 0x0c90_0a00 [Base, List(SINGLE)];
    VldmD LOAD "vldmia" = 0x0c90_0b00 [Base, List(DOUBLE)];
    VstmS STORE "vstmia" = 0x0c80_0a00 [Base, List(SINGLE)];
    VstmD STORE "vstmia" = 0x0c80_0b00 [Base, List(DOUBLE)];
    Vpush STORE "vpush" = 0x0d2d_0b00 [List(DOUBLE)];
    Vpop LOAD "vpop" = 0x0cbd_0b00 [List(DOUBLE)];

    // Pseudo-instructions.
    /// (number or absolute address)
    Constant CHEAP "" = 0 [W12];
    /// (symbol): what its relocation stands for, by way of a literal.
    SymbolAddress CHEAP "" = 0 [W12];
    /// (symbol), and for a distance, the label of the instruction that adds `pc` to it.
    LiteralWord PLAIN "" = 0 [W12];
    /// (bits)
    LiteralS CHEAP "" = 0 [SD];
    LiteralD CHEAP "" = 0 [DD];
    /// (slot, offset)
    SlotAddress CHEAP "" = 0 [W12];
    /// (`opc2` of the system register)
    ReadThreadPointer CHEAP "" = 0 [W12];
    /// (count): adds that many times the size of the outgoing arguments.
    AddOutgoing PLAIN "" = 0 [W12, R16];
    SetStackPointer EFFECT "" = 0 [W12, R0];
    /// (symbol): pushes `lr` for the callee to pop, and calls.
    CallProfiler CALL "" = 0 [];
    /// Keeps accesses on their side of it, and makes no code.
    CompilerBarrier EFFECT "" = 0 [];
    /// (table)
    JumpTable INDIRECT "" = 0 [R0];
    /// (old, new, status, pointer, operand, log2 of the size, the row that combines them)
    AtomicUpdate ATOMIC "" = 0 [];
    /// (old, status, pointer, expected, new, log2 of the size): the flags say `eq` if it stored.
    CompareExchange ATOMIC "" = 0 [];
    /// Data: a number, a block's address, or the operands of a [`Arm::LiteralWord`].
    Word PLAIN "" = 0 [];
}
