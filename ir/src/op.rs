//! Opcodes, their flags and their predicates.
//!
//! Beside LLVM's instructions there are opcodes for its pure, target-independent intrinsics (readers turn
//! those calls into them, operands unchanged) and for what the legaliser makes. Both kinds print as calls,
//! so a function is valid LLVM IR after any pass.

use bitflags::bitflags;

bitflags! {
    /// What an instruction does besides giving its result.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        const READS = 1;
        const WRITES = 2;
        /// Must run even if unused, and keeps its order among its kind: volatile, ordered, may not return.
        const ORDERED = 4;
        /// Undefined for some operands, so it may be deleted but not speculated.
        const MAY_TRAP = 8;
        /// Depends on the set of threads that run it: never duplicated, never moved to another block.
        const CONVERGENT = 16;
        /// Belongs to its block: a phi, an alloca, a terminator.
        const PINNED = 32;
    }
}

impl Effects {
    pub const NONE: Effects = Effects::empty();
    pub const UNKNOWN: Effects = Effects::READS.union(Effects::WRITES).union(Effects::ORDERED);
    const CONTROL: Effects = Effects::ORDERED.union(Effects::PINNED);
    const UNWIND: Effects = Effects::UNKNOWN.union(Effects::PINNED);

    /// Whether an instruction must stay though nothing uses it.
    #[inline]
    pub const fn is_observable(self) -> bool {
        self.intersects(Effects::WRITES.union(Effects::ORDERED))
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1;
        /// On an address computation, LLVM's `nusw`.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NNAN = 1 << 7;
        const NINF = 1 << 8;
        const NSZ = 1 << 9;
        const ARCP = 1 << 10;
        const CONTRACT = 1 << 11;
        const AFN = 1 << 12;
        const REASSOC = 1 << 13;
        /// A landing pad's `cleanup`, or an alloca's `inalloca`.
        const CLEANUP = 1 << 14;
        const SWIFTERROR = 1 << 15;
        const FAST = 0x7f << 7;
    }
}

macro_rules! ops {
    ($($(#[$doc:meta])* $op:ident $name:literal $($effects:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Op { $($(#[$doc])* $op,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op,)*];

            /// The keyword; for an opcode that prints as a call, the callee without its type suffixes.
            pub const fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($name,)*];
                NAMES[self as usize]
            }

            /// What every such instruction does. [`Body::effects`](crate::Body::effects) knows more.
            #[inline]
            pub const fn effects(self) -> Effects {
                const EFFECTS: &[Effects] = &[$(Effects::NONE$(.union(Effects::$effects))?,)*];
                EFFECTS[self as usize]
            }
        }
    };
}

ops! {
    /// The bits of an integer, a float or a pointer of at most 64 bits. `null` is 0.
    Const "const";
    Undef "undef";
    Poison "poison";
    /// The address of a global, plus an offset in bytes.
    Global "global";
    /// The address of a symbol that the module need not declare, such as a runtime helper.
    External "external";
    /// Any other [`Constant`](crate::Constant).
    Composite "composite";
    InlineAsm "asm";
    Metadata "metadata";
    Param "param";
    /// A value that was replaced by another. No accessor returns one.
    Forward "forward";

    Add "add"; Sub "sub"; Mul "mul";
    UDiv "udiv" MAY_TRAP; SDiv "sdiv" MAY_TRAP; URem "urem" MAY_TRAP; SRem "srem" MAY_TRAP;
    Shl "shl"; LShr "lshr"; AShr "ashr"; And "and"; Or "or"; Xor "xor";
    FAdd "fadd"; FSub "fsub"; FMul "fmul"; FDiv "fdiv"; FRem "frem";
    FNeg "fneg";

    Trunc "trunc"; ZExt "zext"; SExt "sext"; FpTrunc "fptrunc"; FpExt "fpext";
    FpToUi "fptoui"; FpToSi "fptosi"; UiToFp "uitofp"; SiToFp "sitofp";
    PtrToInt "ptrtoint"; PtrToAddr "ptrtoaddr"; IntToPtr "inttoptr"; Bitcast "bitcast";
    AddrSpaceCast "addrspacecast";

    ICmp "icmp"; FCmp "fcmp"; Select "select"; Freeze "freeze";
    /// One operand for each predecessor of its block, in their order.
    Phi "phi" PINNED;
    ExtractElement "extractelement"; InsertElement "insertelement";
    /// The third operand is the constant mask.
    ShuffleVector "shufflevector";
    ExtractValue "extractvalue"; InsertValue "insertvalue";
    Gep "getelementptr";
    /// (pointer, bytes): a `getelementptr i8` whose offset has the pointer's index type.
    PtrAdd "ptradd";
    /// (count)
    Alloca "alloca" PINNED;
    /// (pointer). Every memory operation has its pointer first.
    Load "load" READS;
    /// (pointer, value)
    Store "store" WRITES;
    /// (pointer, expected, new)
    CmpXchg "cmpxchg" UNKNOWN;
    /// (pointer, value)
    AtomicRmw "atomicrmw" UNKNOWN;
    Fence "fence" UNKNOWN;
    VaArg "va_arg" UNKNOWN;
    /// (callee, arguments..., bundle operands...)
    Call "call" UNKNOWN;
    /// The operands are the clauses: an array is a filter, anything else a catch.
    LandingPad "landingpad" UNWIND;
    CatchPad "catchpad" UNWIND; CleanupPad "cleanuppad" UNWIND;

    Ret "ret" CONTROL;
    Jump "br" CONTROL;
    /// (condition); the successors are (true, false).
    Branch "br" CONTROL;
    /// (value, cases...); successor 0 is the default, and successor `i` belongs to operand `i`.
    Switch "switch" CONTROL;
    IndirectBr "indirectbr" CONTROL;
    /// (index): goes to successor `index`, which is in range.
    JumpTable "switch" CONTROL;
    /// A call whose successors are (normal, unwind).
    Invoke "invoke" UNWIND;
    CallBr "callbr" UNWIND; Resume "resume" UNWIND;
    CatchSwitch "catchswitch" UNWIND; CatchRet "catchret" UNWIND; CleanupRet "cleanupret" UNWIND;
    Unreachable "unreachable" CONTROL;

    SMin "llvm.smin"; SMax "llvm.smax"; UMin "llvm.umin"; UMax "llvm.umax";
    /// (value, i1 constant: whether the least value gives poison)
    Abs "llvm.abs";
    SCmp "llvm.scmp"; UCmp "llvm.ucmp"; Fshl "llvm.fshl"; Fshr "llvm.fshr";
    Ctpop "llvm.ctpop";
    /// (value, i1 constant: whether zero gives poison)
    Ctlz "llvm.ctlz";
    Cttz "llvm.cttz"; Bswap "llvm.bswap"; BitReverse "llvm.bitreverse";
    SAddSat "llvm.sadd.sat"; UAddSat "llvm.uadd.sat"; SSubSat "llvm.ssub.sat"; USubSat "llvm.usub.sat";
    SShlSat "llvm.sshl.sat"; UShlSat "llvm.ushl.sat";
    SAddOverflow "llvm.sadd.with.overflow"; UAddOverflow "llvm.uadd.with.overflow";
    SSubOverflow "llvm.ssub.with.overflow"; USubOverflow "llvm.usub.with.overflow";
    SMulOverflow "llvm.smul.with.overflow"; UMulOverflow "llvm.umul.with.overflow";
    PtrMask "llvm.ptrmask";
    FAbs "llvm.fabs"; CopySign "llvm.copysign"; Sqrt "llvm.sqrt"; Fma "llvm.fma"; FMulAdd "llvm.fmuladd";
    MinNum "llvm.minnum"; MaxNum "llvm.maxnum"; Minimum "llvm.minimum"; Maximum "llvm.maximum";
    MinimumNum "llvm.minimumnum"; MaximumNum "llvm.maximumnum";
    Floor "llvm.floor"; Ceil "llvm.ceil"; FTrunc "llvm.trunc"; Rint "llvm.rint"; NearbyInt "llvm.nearbyint";
    Round "llvm.round"; RoundEven "llvm.roundeven";
    LRound "llvm.lround"; LlRound "llvm.llround"; LRint "llvm.lrint"; LlRint "llvm.llrint";
    Canonicalize "llvm.canonicalize"; IsFpClass "llvm.is.fpclass"; Ldexp "llvm.ldexp"; Frexp "llvm.frexp";
    Modf "llvm.modf"; SinCos "llvm.sincos";
    Sin "llvm.sin"; Cos "llvm.cos"; Tan "llvm.tan"; Asin "llvm.asin"; Acos "llvm.acos"; Atan "llvm.atan";
    Atan2 "llvm.atan2"; Sinh "llvm.sinh"; Cosh "llvm.cosh"; Tanh "llvm.tanh";
    Exp "llvm.exp"; Exp2 "llvm.exp2"; Exp10 "llvm.exp10"; Log "llvm.log"; Log2 "llvm.log2"; Log10 "llvm.log10";
    Pow "llvm.pow"; PowI "llvm.powi";
    FpToSiSat "llvm.fptosi.sat"; FpToUiSat "llvm.fptoui.sat";
    ReduceAdd "llvm.vector.reduce.add"; ReduceMul "llvm.vector.reduce.mul";
    ReduceAnd "llvm.vector.reduce.and"; ReduceOr "llvm.vector.reduce.or"; ReduceXor "llvm.vector.reduce.xor";
    ReduceSMax "llvm.vector.reduce.smax"; ReduceSMin "llvm.vector.reduce.smin";
    ReduceUMax "llvm.vector.reduce.umax"; ReduceUMin "llvm.vector.reduce.umin";
    ReduceFAdd "llvm.vector.reduce.fadd"; ReduceFMul "llvm.vector.reduce.fmul";
    ReduceFMax "llvm.vector.reduce.fmax"; ReduceFMin "llvm.vector.reduce.fmin";
    ReduceFMaximum "llvm.vector.reduce.fmaximum"; ReduceFMinimum "llvm.vector.reduce.fminimum";

    /// The upper half of the double-width product.
    MulHiU "xllc.mulhu";
    MulHiS "xllc.mulhs";
    /// (value, i32 constant n): sign-extends the low n bits, within the type.
    SExtInReg "xllc.sext.inreg";
    /// (lanes...)
    BuildVector "xllc.build.vector";
    /// (low, high): the integer of twice their width.
    Pair "xllc.pair";
    /// (value, i32 constant n): legal part n of a parameter or a call's result whose type is not legal.
    Part "xllc.part";
    /// (legal parts...): a value whose type is not legal, as an argument or to be returned.
    Pack "xllc.pack";
    /// (): where the function must store a result that does not fit in registers.
    ResultAddress "xllc.result.address";
    /// (value): the same value, of which nothing is known, and which is made in order with calls and volatile accesses.
    /// An operation between pins is neither folded, moved, shared nor deleted.
    Pin "xllc.pin" ORDERED;
    /// A target's own operation, described by a [`CustomOp`](crate::CustomOp).
    Custom "custom" UNKNOWN;
}

impl Op {
    #[inline]
    const fn within(self, first: Op, last: Op) -> bool {
        self as u8 >= first as u8 && self as u8 <= last as u8
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        self.within(Op::Const, Op::Metadata)
    }

    #[inline]
    pub const fn is_instruction(self) -> bool {
        self as u8 >= Op::Add as u8
    }

    /// One of LLVM's binary instructions, integer or float.
    #[inline]
    pub const fn is_binary(self) -> bool {
        self.within(Op::Add, Op::FRem)
    }

    #[inline]
    pub const fn is_cast(self) -> bool {
        self.within(Op::Trunc, Op::AddrSpaceCast)
    }

    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.within(Op::Ret, Op::Unreachable)
    }

    /// Has an [`Access`](crate::Access) and a pointer as its first operand.
    #[inline]
    pub const fn is_access(self) -> bool {
        self.within(Op::Load, Op::AtomicRmw)
    }

    #[inline]
    pub const fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Invoke | Op::CallBr)
    }

    /// Stands for a call of the LLVM intrinsic [`name`](Self::name).
    #[inline]
    pub const fn is_intrinsic(self) -> bool {
        self.within(Op::SMin, Op::ReduceFMinimum)
    }

    /// Whether the first two operands may change places.
    pub const fn is_commutative(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul | Fma | FMulAdd | MulHiU | MulHiS)
            || matches!(self, SAddSat | UAddSat)
            || self.within(SMin, UMax)
            || self.within(MinNum, MaximumNum)
    }
}

/// Declares a byte-sized enum whose variants have keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $enum:ident { $($variant:ident $name:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $enum { $($variant,)* }

        impl $enum {
            pub const ALL: &[$enum] = &[$($enum::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self { $($enum::$variant => $name,)* }
            }

            pub fn from_name(name: &[u8]) -> Option<Self> {
                Self::ALL.iter().copied().find(|each| each.name().as_bytes() == name)
            }
        }
    };
}
pub(crate) use keywords;

keywords! {
    IntPredicate {
        Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle"
    }
}

impl IntPredicate {
    /// The predicate that holds when this one does not.
    pub const fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate for the operands in the other order.
    pub const fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    pub const fn unsigned(self) -> Self {
        if self.is_signed() { Self::ALL[self as usize - 4] } else { self }
    }

    pub const fn is_signed(self) -> bool {
        self as u8 >= Self::Sgt as u8
    }

    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// Compares two zero-extended integers of `bits` bits.
    pub fn holds(self, left: u64, right: u64, bits: u32) -> bool {
        let bias = u64::from(self.is_signed()) << (bits - 1);
        let order = (left ^ bias).cmp(&(right ^ bias));
        match self.unsigned() {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ugt => order.is_gt(),
            Self::Uge => order.is_ge(),
            Self::Ult => order.is_lt(),
            _ => order.is_le(),
        }
    }
}

keywords! {
    /// As a number, the set of outcomes for which it holds: equal 1, greater 2, less 4, unordered 8.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
}

impl FloatPredicate {
    pub const fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    pub const fn swapped(self) -> Self {
        let set = self as usize;
        Self::ALL[set & 9 | (set & 2) << 1 | (set & 4) >> 1]
    }
}
