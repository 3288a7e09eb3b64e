//! The instruction table, and the modifiers that complete a row.
//!
//! A row's syntax names operands and modifiers, so that one row serves all types. After `@` comes what it needs.
//!
//! | Escape | Stands for |
//! |---|---|
//! | `$n` | Operand `n`. A number is written as a value of the instruction's type |
//! | `$A` | The address in the last two operands, a base and an offset |
//! | `$V` | The operands before the address, in braces if there are several |
//! | `#t`, `#s` | The type, and a conversion's source type |
//! | `#k` | The [`Keyword`]: a comparison, a rounding or an atomic operation |
//! | `#f`, `#!` | `.ftz`; the `!` of a negated guard |
//! | `#a`, `#o`, `#v` | The address space; the ordering and the scope; `.v2` or `.v4` |

use xllc_backend::instruction_table;
use xllc_backend::machine::{Class, Inst, InstInfo, Isa, Opcode, Traits};
use xllc_backend::subtarget::Features;
use xllc_ir::{Type, TypeKind};

use crate::processors;
use crate::registers::{BANKS, CLASSES};

macro_rules! rows {
    ($($(#[$doc:meta])* $row:ident $syntax:literal $($traits:ident)|* $(@ $needs:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Row { $($(#[$doc])* $row,)* }

        const ROWS: &[(Row, &str, &str, Traits, Features)] =
            &[$((Row::$row, stringify!($row), $syntax, Traits::empty()$(.union(Traits::$traits))*, Features::all_of(&[$(processors::$needs.gpu)?])),)*];
    };
}

rows! {
    Mov "mov#t $0, $1;";
    Pack "mov#t $0, {$1, $2};";
    Unpack "mov#t {$0, $1}, $2;";
    Convert "cvt#k#f#t#s $0, $1;";
    ConvertPair "cvt.rn#t.f32 $0, $1, $2;" @PAIR_CONVERSION;
    ToGeneric "cvta#a.u64 $0, $1;";
    FromGeneric "cvta.to#a.u64 $0, $1;";
    IsLocal "isspacep.local $0, $1;";
    Add "add#k#f#t $0, $1, $2;";
    Sub "sub#k#f#t $0, $1, $2;";
    Mul "mul#k#f#t $0, $1, $2;";
    Mad "mad#k#t $0, $1, $2, $3;";
    Fma "fma.rn#f#t $0, $1, $2, $3;";
    Div "div#k#f#t $0, $1, $2;";
    Rem "rem#t $0, $1, $2;";
    Min "min#f#k#t $0, $1, $2;";
    Max "max#f#k#t $0, $1, $2;";
    Neg "neg#t $0, $1;";
    Abs "abs#t $0, $1;";
    CopySign "copysign#t $0, $2, $1;";
    Reciprocal "rcp#k#f#t $0, $1;";
    Sqrt "sqrt#k#f#t $0, $1;";
    Rsqrt "rsqrt.approx#f#t $0, $1;";
    Sin "sin.approx#f#t $0, $1;";
    Cos "cos.approx#f#t $0, $1;";
    Tanh "tanh.approx#t $0, $1;" @TANH;
    Exp2 "ex2.approx#f#t $0, $1;";
    Log2 "lg2.approx#f#t $0, $1;";
    And "and#t $0, $1, $2;";
    Or "or#t $0, $1, $2;";
    Xor "xor#t $0, $1, $2;";
    Not "not#t $0, $1;";
    Shl "shl#t $0, $1, $2;";
    Shr "shr#t $0, $1, $2;";
    /// def, low word, high word, amount
    FunnelLeft "shf.l.wrap.b32 $0, $1, $2, $3;";
    FunnelRight "shf.r.wrap.b32 $0, $1, $2, $3;";
    Extract "bfe#t $0, $1, $2, $3;";
    Permute "prmt.b32 $0, $1, $2, $3;";
    Popcount "popc#t $0, $1;";
    LeadingZeros "clz#t $0, $1;";
    Reverse "brev#t $0, $1;";
    /// Two defs and two pairs of words, lowest first. The carry lives only within the row.
    AddWide "add.cc.s64 $0, $2, $4;\n\taddc.s64 $1, $3, $5;";
    SubWide "sub.cc.s64 $0, $2, $4;\n\tsubc.s64 $1, $3, $5;";
    Compare "setp#k#f#t $0, $1, $2;";
    Select "selp#t $0, $1, $2, $3;";
    Load "ld#o#a#v#t $V, $A;" LOAD;
    Store "st#o#a#v#t $A, $V;" STORE;
    Atomic "atom#o#a#k#t $0, $A, $1;" LOAD | STORE;
    CompareExchange "atom#o#a.cas#t $0, $A, $1, $2;" LOAD | STORE;
    Fence "fence#o;" SIDE_EFFECTS @MEMORY_ORDERS;
    MemoryBarrier "membar#k;" SIDE_EFFECTS;
    Alloca "alloca.u64 $0, $1, $2;" SIDE_EFFECTS @DYNAMIC_STACK;
    /// The modifiers of these four are the number of the intrinsic's declaration, which has their syntax.
    PureIntrinsic "";
    ReadingIntrinsic "" LOAD;
    OrderedIntrinsic "" LOAD | STORE | SIDE_EFFECTS;
    ConvergentIntrinsic "" LOAD | STORE | SIDE_EFFECTS | CONVERGENT | UNIQUE;
    /// The defs, the callee, the arguments. The modifiers are the number of its [`CallSite`](crate::abi::CallSite).
    Call "" CALL | CONVERGENT | UNIQUE;
    NoUnroll ".pragma \"nounroll\";" SIDE_EFFECTS | OPENS_BLOCK | UNIQUE;
    Branch "@#!$0 bra $1;" TERMINATOR | CONDITIONAL;
    BranchTable "brx.idx $0, $1;" TERMINATOR | INDIRECT | UNIQUE;
    Return "ret;" TERMINATOR | RETURN;
    Exit "exit;" TERMINATOR | RETURN;
}

impl From<Row> for Opcode {
    #[inline]
    fn from(row: Row) -> Self {
        Opcode(Opcode::FIRST_TARGET + row as u16)
    }
}

impl Row {
    /// The row of an opcode with its syntax; `None` for a shared one.
    #[inline]
    pub fn of(opcode: Opcode) -> Option<(Row, &'static str)> {
        let &(row, _, syntax, ..) = &ROWS[usize::from(opcode.0.checked_sub(Opcode::FIRST_TARGET)?)];
        Some((row, syntax))
    }
}

pub static ISA: Isa = Isa {
    banks: &BANKS,
    classes: &CLASSES,
    instructions: instruction_table!(ROWS.len(), |row| {
        let (.., traits, needs) = ROWS[row];
        InstInfo { traits, needs, ..InstInfo::PLAIN }
    }),
    row_name: |row| ROWS[row].1,
    invert_branch: |branch: &mut Inst| {
        branch.modifiers ^= Modifiers::NEGATED.0;
        true
    },
    commute: |_| false,
    issue_width: 1,
};

/// Declares a field of [`Modifiers`]: an enum whose variants have spellings, and whose first is the default.
macro_rules! field {
    ($(#[$doc:meta])* $enum:ident at $shift:literal, $bits:literal bits { $($variant:ident $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $enum { $($variant,)* }

        impl $enum {
            const ALL: &[($enum, &str)] = &[$(($enum::$variant, $text),)*];

            #[inline]
            pub const fn spelling(self) -> &'static str {
                Self::ALL[self as usize].1
            }

            #[inline]
            pub const fn of(modifiers: Modifiers) -> Self {
                const { assert!(Self::ALL.len() <= 1 << $bits) };
                Self::ALL[(modifiers.0 >> $shift) as usize & ((1 << $bits) - 1)].0
            }
        }

        impl From<$enum> for Modifiers {
            #[inline]
            fn from(field: $enum) -> Self {
                Self((field as u32) << $shift)
            }
        }

        impl<T: Into<Modifiers>> std::ops::BitOr<T> for $enum {
            type Output = Modifiers;

            #[inline]
            fn bitor(self, other: T) -> Modifiers {
                Modifiers::from(self) | other
            }
        }
    };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers(pub u32);

impl Modifiers {
    pub const NONE: Self = Self(0);
    pub const FLUSH: Self = Self(1 << 30);
    pub const NEGATED: Self = Self(1 << 31);

    pub const fn source(ty: PtxType) -> Self {
        Self((ty as u32) << 5)
    }

    pub const fn source_type(self) -> PtxType {
        PtxType::of(Self(self.0 >> 5))
    }

    pub const fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

impl<T: Into<Modifiers>> std::ops::BitOr<T> for Modifiers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

field! {
    PtxType at 0, 5 bits {
        B8 ".b8", B16 ".b16", B32 ".b32", B64 ".b64", B128 ".b128", U8 ".u8", U16 ".u16", U32 ".u32", U64 ".u64",
        S8 ".s8", S16 ".s16", S32 ".s32", S64 ".s64", Pred ".pred", F16 ".f16", F16x2 ".f16x2", BF16 ".bf16",
        BF16x2 ".bf16x2", F32 ".f32", F32x2 ".f32x2", F64 ".f64",
    }
}

field! {
    Keyword at 10, 6 bits {
        None "", Eq ".eq", Gt ".gt", Ge ".ge", Lt ".lt", Le ".le", Ne ".ne", Num ".num", Nan ".nan", Equ ".equ",
        Gtu ".gtu", Geu ".geu", Ltu ".ltu", Leu ".leu", Neu ".neu",
        Nearest ".rn", Approximate ".approx", ToNearest ".rni", ToZero ".rzi", Down ".rmi", Up ".rpi",
        Low ".lo", High ".hi", Wide ".wide", KeepNan ".NaN",
        Exchange ".exch", Add ".add", AddExactly ".add.noftz", And ".and", Or ".or", Xor ".xor", Min ".min",
        Max ".max", Increment ".inc", Decrement ".dec", Block ".cta", Device ".gl", System ".sys",
    }
}

field! {
    Space at 16, 3 bits {
        Generic "", Global ".global", ReadOnly ".global.nc", Shared ".shared", Constant ".const", Local ".local",
        Cluster ".shared::cluster", Parameter ".param",
    }
}

field! {
    Order at 19, 3 bits {
        Plain "", Volatile ".volatile", Relaxed ".relaxed", Acquire ".acquire", Release ".release",
        AcquireRelease ".acq_rel", Sequential ".sc",
    }
}

field! { Scope at 22, 3 bits { None "", Block ".cta", Cluster ".cluster", Device ".gpu", System ".sys" } }

impl Space {
    pub const GLOBAL: u32 = 1;
    pub const SHARED: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const LOCAL: u32 = 5;
    pub const TENSOR: u32 = 6;
    pub const CLUSTER: u32 = 7;
    pub const PARAMETER: u32 = 101;

    /// LLVM takes any number that it does not know for the generic space.
    #[inline]
    pub const fn numbered(address_space: u32) -> Self {
        match address_space {
            Self::GLOBAL => Self::Global,
            Self::SHARED => Self::Shared,
            Self::CONSTANT => Self::Constant,
            Self::LOCAL => Self::Local,
            Self::CLUSTER => Self::Cluster,
            Self::PARAMETER => Self::Parameter,
            _ => Self::Generic,
        }
    }
}

impl PtxType {
    #[inline]
    pub const fn bits(bits: u32) -> Self {
        match bits {
            1 => Self::Pred,
            8 => Self::B8,
            16 => Self::B16,
            32 => Self::B32,
            64 => Self::B64,
            _ => Self::B128,
        }
    }

    /// Of 8 to 64 bits.
    #[inline]
    pub const fn integer(bits: u32, signed: bool) -> Self {
        let (unsigned_type, signed_type) = match bits {
            8 => (Self::U8, Self::S8),
            16 => (Self::U16, Self::S16),
            32 => (Self::U32, Self::S32),
            _ => (Self::U64, Self::S64),
        };
        if signed { signed_type } else { unsigned_type }
    }

    #[inline]
    pub const fn of_class(class: Class) -> Self {
        Self::bits(crate::registers::class_bits(class))
    }

    #[inline]
    pub const fn float(ty: Type) -> Self {
        match (ty.element_kind(), ty.is_vector()) {
            (TypeKind::Half, false) => Self::F16,
            (TypeKind::Half, true) => Self::F16x2,
            (TypeKind::BFloat, false) => Self::BF16,
            (TypeKind::BFloat, true) => Self::BF16x2,
            (TypeKind::Float, false) => Self::F32,
            (TypeKind::Float, true) => Self::F32x2,
            _ => Self::F64,
        }
    }

    /// The type with which a legal value is moved. `ptxas` keeps floats better where it is told of them.
    #[inline]
    pub fn moving(ty: Type) -> Self {
        match ty {
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
            _ => Self::of_class(crate::registers::class_of_type(ty)),
        }
    }
}
