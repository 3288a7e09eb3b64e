//! The handles and keywords of a module under construction.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Scalar {
    Named(&'static str),
    Int(u32),
    Pointer(u32),
}

/// A scalar or a vector type. It displays as LLVM spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    scalar: Scalar,
    lanes: Option<u32>,
}

impl Type {
    /// The result of a function that returns nothing.
    pub const VOID: Self = Self::scalar(Scalar::Named("void"));
    /// The result of a comparison.
    pub const I1: Self = Self::int(1);
    /// `i8`
    pub const I8: Self = Self::int(8);
    /// `i16`
    pub const I16: Self = Self::int(16);
    /// `i32`
    pub const I32: Self = Self::int(32);
    /// `i64`
    pub const I64: Self = Self::int(64);
    /// `half`
    pub const F16: Self = Self::scalar(Scalar::Named("half"));
    /// `float`
    pub const F32: Self = Self::scalar(Scalar::Named("float"));
    /// `double`
    pub const F64: Self = Self::scalar(Scalar::Named("double"));
    /// A pointer into address space 0.
    pub const PTR: Self = Self::pointer(0);

    const fn scalar(scalar: Scalar) -> Self {
        Self { scalar, lanes: None }
    }

    /// An integer of any width.
    pub const fn int(bits: u32) -> Self {
        Self::scalar(Scalar::Int(bits))
    }

    /// A pointer into an address space, such as a GPU's global memory (1) or shared memory (3).
    pub const fn pointer(address_space: u32) -> Self {
        Self::scalar(Scalar::Pointer(address_space))
    }

    /// A vector of this scalar, or of this vector's scalar.
    pub const fn vector(self, lanes: u32) -> Self {
        Self { lanes: Some(lanes), ..self }
    }

    pub(super) fn lane(self) -> Self {
        Self::scalar(self.scalar)
    }

    pub(super) fn with_lane(self, lane: Self) -> Self {
        Self { scalar: lane.scalar, ..self }
    }

    pub(super) fn address_space(self) -> u32 {
        if let Scalar::Pointer(space) = self.scalar { space } else { 0 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.scalar) {
            (Some(lanes), _) => write!(out, "<{lanes} x {}>", self.lane()),
            (None, Scalar::Named(name)) => out.write_str(name),
            (None, Scalar::Int(bits)) => write!(out, "i{bits}"),
            (None, Scalar::Pointer(0)) => out.write_str("ptr"),
            (None, Scalar::Pointer(space)) => write!(out, "ptr addrspace({space})"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// A parameter or an instruction. Numbers run through the module, so one of another function is undefined.
    Local(usize),
    Global(usize),
    Int(i64),
    /// The bits of a double that has the value.
    Float(u64),
    Zero,
    Poison,
}

/// A constant, a parameter, the address of a global, or the result of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub(super) ty: Type,
    pub(super) form: Form,
}

impl Value {
    /// An integer, truncated or sign-extended to its type; in a vector, every lane.
    pub const fn int(ty: Type, value: i64) -> Self {
        Self { ty, form: Form::Int(value) }
    }

    /// A floating-point number, which its type must hold exactly; in a vector, every lane.
    pub const fn float(ty: Type, value: f64) -> Self {
        Self { ty, form: Form::Float(value.to_bits()) }
    }

    /// Zero, or the null pointer.
    pub const fn zero(ty: Type) -> Self {
        Self { ty, form: Form::Zero }
    }

    /// A value that does not matter, such as a vector whose lanes are all still to be set.
    pub const fn poison(ty: Type) -> Self {
        Self { ty, form: Form::Poison }
    }

    /// Its type.
    pub const fn ty(self) -> Type {
        self.ty
    }
}

/// A function of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(super) usize);

impl Function {
    /// A pointer to it.
    pub const fn address(self) -> Value {
        Value { ty: Type::PTR, form: Form::Global(self.0) }
    }
}

/// A basic block of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) usize);

macro_rules! keywords {
    ($(#[$doc:meta])* $enum:ident { $($variant:ident $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $enum { $(#[doc = concat!("LLVM's `", $word, "`")] $variant,)* }

        impl $enum {
            pub(super) fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }
    };
}

keywords! {
    /// An operation on two values of one type.
    Binary {
        Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem", Shl "shl",
        LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor", FAdd "fadd", FSub "fsub", FMul "fmul",
        FDiv "fdiv", FRem "frem",
    }
}

keywords! {
    /// A conversion to another type.
    Cast {
        Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext", FpToUi "fptoui",
        FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp", PtrToInt "ptrtoint", IntToPtr "inttoptr",
        Bitcast "bitcast", AddrSpaceCast "addrspacecast",
    }
}

keywords! {
    /// A comparison of integers or pointers, or, with an `F`, of floating-point numbers.
    Compare {
        Eq "icmp eq", Ne "icmp ne", Ult "icmp ult", Ule "icmp ule", Ugt "icmp ugt", Uge "icmp uge",
        Slt "icmp slt", Sle "icmp sle", Sgt "icmp sgt", Sge "icmp sge", FOeq "fcmp oeq", FOne "fcmp one",
        FOlt "fcmp olt", FOle "fcmp ole", FOgt "fcmp ogt", FOge "fcmp oge", FOrd "fcmp ord", FUeq "fcmp ueq",
        FUne "fcmp une", FUlt "fcmp ult", FUle "fcmp ule", FUgt "fcmp ugt", FUge "fcmp uge", FUno "fcmp uno",
    }
}

keywords! {
    /// How a function is called.
    Convention { C "ccc", PtxKernel "ptx_kernel", AmdgpuKernel "amdgpu_kernel" }
}
