//! The generic intrinsics that have no [opcode](Op), each with the patterns of its names after `llvm.`, and their
//! signatures. Those that only targets' tables mention, such as `llvm.readcyclecounter`, need no row.

use super::{Spread, Synonym, pattern};
use crate::Op;

pub(super) struct Row {
    name: &'static str,
    pub signature: &'static str,
    pub intrinsic: Intrinsic,
}

pub(super) fn row_named(name: &str) -> Option<&'static Row> {
    ROWS.iter().find(|row| pattern::is_match(row.name, name))
}

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident $($name:literal => $signature:literal),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Intrinsic {
            /// Readers turn its calls into this operation.
            Opcode(Op),
            /// Readers turn its calls into plain instructions.
            Synonym(&'static Synonym),
            /// `llvm.experimental.constrained.*`
            Constrained(Op),
            ConstrainedCompare { signals: bool },
            /// `llvm.vp.*`: an operation under a mask and a length.
            Predicated,
            /// The call that `-pg` asks for, where the target has an intrinsic for it.
            ProfilerHook,
            /// One of the target's table.
            Target(Spread),
            Unknown,
            $($(#[$doc])* $variant,)*
        }

        static ROWS: &[Row] = &[$($(Row { name: $name, signature: $signature, intrinsic: Intrinsic::$variant },)+)*];
    };
}

intrinsics! {
    // Hints, and what only an optimiser could answer.
    /// The old form of debug records. Readers turn the calls into records.
    Debug "dbg.{declare,value,label,assign,addr}" => "...";
    LifetimeStart "lifetime.start" => ":p";
    LifetimeEnd "lifetime.end" => ":p";
    Assume "assume" => ":i1";
    ScopeDeclaration "experimental.noalias.scope.decl" => "...";
    /// The one that may be invoked.
    DoNothing "donothing" => ":";
    /// Makes no code.
    Hint "{sideeffect,pseudoprobe,invariant.start,invariant.end,var.annotation,codeview.annotation,fake.use}" => "...",
        "pcmarker" => ":i32",
        "va_end" => ":p";
    /// Gives its first argument.
    Identity "expect" => "any:=,=", "expect.with.probability" => "any:=,=,f64",
        "{threadlocal.address,launder.invariant.group,strip.invariant.group,adjust.trampoline}" => "p:=",
        "{annotation,ptr.annotation,ssa.copy}" => "any:=,...";
    ArithmeticFence "arithmetic.fence" => "any:=";
    /// Either answer would be right.
    AllowsCheck "{allow.runtime.check,allow.ubsan.check,experimental.widenable.condition}" => "i1:...";
    /// Gives 0.
    Zero "get.dynamic.area.offset" => "i:", "readsteadycounter" => "i64:";
    /// Gives 1, since no vector is scalable.
    VectorScale "vscale" => "i:";
    IsConstant "is.constant" => "i1:any";
    ObjectSize "objectsize" => "i:p,i1*3";
    ConvergenceToken "experimental.convergence.{entry,anchor,loop}" => "any:";

    // Memory.
    Memcpy "memcpy" => ":p,p,i,i1";
    Memmove "memmove" => ":p,p,i,i1";
    Memset "memset" => ":p,i8,i,i1";
    InlineMemcpy "memcpy.inline" => ":p,p,i,i1";
    InlineMemset "memset.inline" => ":p,i8,i,i1";
    /// The last argument is the size of an element.
    ElementwiseCopy "memcpy.element.unordered.atomic" => ":p,p,i,i32";
    ElementwiseMove "memmove.element.unordered.atomic" => ":p,p,i,i32";
    ElementwiseSet "memset.element.unordered.atomic" => ":p,i8,i,i32";
    FillPattern "experimental.memset.pattern" => ":p,any,i,i1";
    LoadRelative "load.relative" => "p:=,i";
    Prefetch "prefetch" => ":p,i*3";
    MaskedLoad "masked.load" => "any:p,any,=";
    Gather "masked.gather" => "any:any,any,=";
    ExpandLoad "masked.expandload" => "any:p,any,=";
    MaskedStore "masked.store" => ":any,p,any";
    Scatter "masked.scatter" => ":any*3";
    CompressStore "masked.compressstore" => ":any,p,any";

    HistogramAdd "experimental.vector.histogram.add" => ":any,i,any";
    HistogramAddSat "experimental.vector.histogram.uadd.sat" => ":any,i,any";
    HistogramMax "experimental.vector.histogram.umax" => ":any,i,any";
    HistogramMin "experimental.vector.histogram.umin" => ":any,i,any";

    // Lanes and numbers.
    Reverse "{,experimental.}vector.reverse" => "any:=";
    ExtractVector "{,experimental.}vector.extract" => "any:any,i";
    InsertVector "{,experimental.}vector.insert" => "any:=,any,i";
    /// A negative position counts from the end of the first vector.
    SpliceLeft "{,experimental.}vector.splice{,.left}" => "any:=,=,i";
    SpliceRight "vector.splice.right" => "any:=,=,i";
    Interleave "{,experimental.}vector.interleave{2,3,4,5,6,7,8}" => "any:any,...";
    Deinterleave "{,experimental.}vector.deinterleave{2,3,4,5,6,7,8}" => "any:any";
    StepVector "{,experimental.}stepvector" => "any:";
    ActiveLaneMask "get.active.lane.mask" => "any:i,i";
    CarrylessProduct "clmul" => "any:=,=";
    ExtractBits "pext" => "any:=,=";
    DepositBits "pdep" => "any:=,=";
    MaskedUDiv "masked.udiv" => "any:=,=,any";
    MaskedSDiv "masked.sdiv" => "any:=,=,any";
    MaskedURem "masked.urem" => "any:=,=,any";
    MaskedSRem "masked.srem" => "any:=,=,any";
    FirstSetLane "experimental.cttz.elts" => "i:any,i1";
    Compress "experimental.vector.compress" => "any:=,any,=";
    LastActive "experimental.vector.extract.last.active" => "any:any,any,=";
    MatchLanes "experimental.vector.match" => "any:any,any,=";
    VectorLength "experimental.get.vector.length" => "i32:i,i32,i1";
    PartialSum "{,experimental.}vector.partial.reduce.{add,fadd}" => "any:=,any";
    WriteAfterReadMask "loop.dependence.war.mask" => "any:p,p,i64";
    ReadAfterWriteMask "loop.dependence.raw.mask" => "any:p,p,i64";
    SDivFix "sdiv.fix" => "any:=,=,i";
    UDivFix "udiv.fix" => "any:=,=,i";
    SDivFixSat "sdiv.fix.sat" => "any:=,=,i";
    UDivFixSat "udiv.fix.sat" => "any:=,=,i";
    SMulFix "smul.fix" => "any:=,=,i";
    UMulFix "umul.fix" => "any:=,=,i";
    SMulFixSat "smul.fix.sat" => "any:=,=,i";
    UMulFixSat "umul.fix.sat" => "any:=,=,i";

    // The stack and the machine.
    VaStart "va_start" => ":p";
    VaCopy "va_copy" => ":p,p";
    StackSave "{stacksave,stackaddress}" => "p:";
    StackRestore "stackrestore" => ":p";
    FrameAddress "frameaddress" => "p:i";
    ReturnAddress "returnaddress" => "p:i";
    AddressOfReturnAddress "addressofreturnaddress" => "p:";
    /// Where the stack pointer was before the call of this function.
    EntryStackPointer "sponentry" => "p:", "eh.dwarf.cfa" => "p:i32";
    /// Those of the floating-point environment. A target may replace any before they become calls of the C library.
    GetEnvironment "get.fpenv" => "i:";
    SetEnvironment "set.fpenv" => ":i";
    ResetEnvironment "reset.fpenv" => ":";
    GetModes "get.fpmode" => "i:";
    SetModes "set.fpmode" => ":i";
    ResetModes "reset.fpmode" => ":";
    /// The next six are for targets to lower.
    GetRounding "{get.rounding,flt.rounds}" => "i32:";
    SetRounding "set.rounding" => ":i32";
    SetJump "eh.sjlj.setjmp" => "i32:p";
    LongJump "eh.sjlj.longjmp" => ":p";
    SaveAllRegisters "eh.unwind.init" => ":";
    InitTrampoline "init.trampoline" => ":p,p,p";
    ThreadPointer "thread.pointer" => "p:";
    TypeId "eh.typeid.for" => "i:p";
    ReadRegister "read{,_volatile}_register" => "i:any";
    WriteRegister "write{,_volatile}_register" => ":any,i";
    /// Makes the linker keep a symbol for as long as it keeps the function.
    KeepSymbol "reloc.none" => ":any";
    Trap "trap" => ":", "ubsantrap" => ":i8";
    DebugTrap "debugtrap" => ":";
}
