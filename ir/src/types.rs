//! Types. Scalars, pointers and fixed vectors are encoded in the handle itself, so the questions that
//! hot paths ask need no table. Arrays, structs and the like are interned in [`Types`].

use std::sync::OnceLock;

use crate::interner::Interner;
use crate::layout::TypeLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TypeKind {
    Void,
    Int,
    Ptr,
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
    Label,
    Metadata,
    Token,
    X86Amx,
    /// Described by a [`Compound`].
    Compound,
}

/// Bits 0-3 hold the kind; then 14 bits of width or address space and 14 of lanes, or a compound's index.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

const FIELD: u32 = (1 << 14) - 1;

impl Type {
    pub const MAX_BITS: u32 = FIELD;
    pub const MAX_LANES: u32 = FIELD;
    pub const MAX_ADDRESS_SPACE: u32 = FIELD;

    pub const VOID: Type = Type::scalar(TypeKind::Void, 0);
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const I128: Type = Type::int(128);
    pub const PTR: Type = Type::ptr(0);
    pub const F16: Type = Type::scalar(TypeKind::Half, 16);
    pub const BF16: Type = Type::scalar(TypeKind::BFloat, 16);
    pub const F32: Type = Type::scalar(TypeKind::Float, 32);
    pub const F64: Type = Type::scalar(TypeKind::Double, 64);
    pub const F80: Type = Type::scalar(TypeKind::X86Fp80, 80);
    pub const F128: Type = Type::scalar(TypeKind::Fp128, 128);
    pub const PPC_F128: Type = Type::scalar(TypeKind::PpcFp128, 128);
    pub const LABEL: Type = Type::scalar(TypeKind::Label, 0);
    pub const METADATA: Type = Type::scalar(TypeKind::Metadata, 0);
    pub const TOKEN: Type = Type::scalar(TypeKind::Token, 0);
    pub const X86_AMX: Type = Type::scalar(TypeKind::X86Amx, 0);

    const fn scalar(kind: TypeKind, field: u32) -> Type {
        assert!(field <= FIELD);
        Type(kind as u32 | field << 4)
    }

    pub const fn int(bits: u32) -> Type {
        Type::scalar(TypeKind::Int, bits)
    }

    pub const fn ptr(address_space: u32) -> Type {
        Type::scalar(TypeKind::Ptr, address_space)
    }

    pub const fn vector(element: Type, lanes: u32) -> Type {
        assert!(lanes <= FIELD && element.0 >> 18 == 0);
        Type(element.0 | lanes << 18)
    }

    pub const fn to_raw(self) -> u32 {
        self.0
    }

    pub const fn from_raw(raw: u32) -> Type {
        Type(raw)
    }

    /// The kind of the type, or of a vector's elements.
    #[inline]
    pub const fn element_kind(self) -> TypeKind {
        use TypeKind::*;
        const KINDS: [TypeKind; 16] = [
            Void, Int, Ptr, Half, BFloat, Float, Double, X86Fp80, Fp128, PpcFp128, Label, Metadata, Token,
            X86Amx, Compound, Compound,
        ];
        KINDS[(self.0 & 15) as usize]
    }

    #[inline]
    pub const fn is_compound(self) -> bool {
        self.0 & 15 == TypeKind::Compound as u32
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        !self.is_compound() && self.0 >> 18 != 0
    }

    #[inline]
    pub const fn is_void(self) -> bool {
        self.0 == Type::VOID.0
    }

    /// A scalar integer; `ty.element().is_int()` admits vectors too.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 & !(FIELD << 4) == TypeKind::Int as u32
    }

    #[inline]
    pub const fn is_ptr(self) -> bool {
        self.0 & !(FIELD << 4) == TypeKind::Ptr as u32
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        let kind = self.0 & !(FIELD << 4);
        kind >= TypeKind::Half as u32 && kind <= TypeKind::PpcFp128 as u32
    }

    /// A vector's element; any other type itself.
    #[inline]
    pub const fn element(self) -> Type {
        if self.is_compound() { self } else { Type(self.0 & ((1 << 18) - 1)) }
    }

    /// 1 for anything but a vector.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> 18 } else { 1 }
    }

    /// The same shape with other elements.
    #[inline]
    pub const fn with_element(self, element: Type) -> Type {
        if self.is_vector() { Type::vector(element, self.lanes()) } else { element }
    }

    /// The width of an integer or float, or of such a lane. For pointers see [`DataLayout::scalar_bits`](crate::DataLayout::scalar_bits).
    #[inline]
    pub const fn bits(self) -> u32 {
        debug_assert!(!self.is_compound() && !self.element().is_ptr());
        self.0 >> 4 & FIELD
    }

    #[inline]
    pub const fn address_space(self) -> u32 {
        debug_assert!(self.element().is_ptr());
        self.0 >> 4 & FIELD
    }
}

/// LLVM's spelling, except for compounds, which need their [`Types`].
impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_vector() {
            return write!(out, "<{} x {}>", self.lanes(), self.element());
        }
        out.write_str(match self.element_kind() {
            TypeKind::Int => return write!(out, "i{}", self.bits()),
            TypeKind::Ptr if *self != Type::PTR => {
                return write!(out, "ptr addrspace({})", self.address_space());
            }
            TypeKind::Ptr => "ptr",
            TypeKind::Void => "void",
            TypeKind::Half => "half",
            TypeKind::BFloat => "bfloat",
            TypeKind::Float => "float",
            TypeKind::Double => "double",
            TypeKind::X86Fp80 => "x86_fp80",
            TypeKind::Fp128 => "fp128",
            TypeKind::PpcFp128 => "ppc_fp128",
            TypeKind::Label => "label",
            TypeKind::Metadata => "metadata",
            TypeKind::Token => "token",
            TypeKind::X86Amx => "x86_amx",
            TypeKind::Compound => "{...}",
        })
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, out)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StructType {
    pub fields: Box<[Type]>,
    pub packed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Compound {
    Array { element: Type, len: u64 },
    Struct(StructType),
    Function(FunctionType),
    ScalableVector { element: Type, min_lanes: u32 },
    TargetExtension { name: Box<str>, types: Box<[Type]>, integers: Box<[u32]> },
}

#[derive(Debug, Default)]
struct Entry {
    name: Option<Box<[u8]>>,
    /// Empty while a named struct is opaque.
    compound: OnceLock<Compound>,
    layout: OnceLock<TypeLayout>,
    shape: OnceLock<crate::Shape>,
}

/// The compound types of a module. Any thread may add to it.
#[derive(Debug, Default)]
pub struct Types {
    table: Interner<Compound, Entry>,
}

impl Types {
    fn handle(index: u32) -> Type {
        Type(TypeKind::Compound as u32 | index << 4)
    }

    fn entry(&self, ty: Type) -> Option<&Entry> {
        ty.is_compound().then(|| self.table.get(ty.0 >> 4))
    }

    pub fn intern(&self, compound: Compound) -> Type {
        let entry = |key: &Compound| Entry { compound: key.clone().into(), ..Entry::default() };
        Self::handle(self.table.intern(compound, entry))
    }

    pub fn array(&self, element: Type, len: u64) -> Type {
        self.intern(Compound::Array { element, len })
    }

    pub fn structure(&self, fields: &[Type]) -> Type {
        self.intern(Compound::Struct(StructType { fields: fields.into(), packed: false }))
    }

    pub fn function(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        self.intern(Compound::Function(FunctionType { result, params: params.into(), variadic }))
    }

    /// A new named struct, opaque until [`define`](Self::define) gives it fields.
    pub fn declare(&self, name: &[u8]) -> Type {
        Self::handle(self.table.push_distinct(Entry { name: Some(name.into()), ..Entry::default() }))
    }

    /// False if `named` has fields already.
    pub fn define(&self, named: Type, fields: StructType) -> bool {
        self.entry(named).is_some_and(|entry| entry.compound.set(Compound::Struct(fields)).is_ok())
    }

    pub fn name(&self, ty: Type) -> Option<&[u8]> {
        self.entry(ty)?.name.as_deref()
    }

    /// `None` for types that are encoded in the handle, and for opaque structs.
    pub fn compound(&self, ty: Type) -> Option<&Compound> {
        self.entry(ty)?.compound.get()
    }

    pub fn as_struct(&self, ty: Type) -> Option<&StructType> {
        if let Compound::Struct(fields) = self.compound(ty)? { Some(fields) } else { None }
    }

    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        if let Compound::Function(function) = self.compound(ty)? { Some(function) } else { None }
    }

    /// The number of members of a struct, an array or a vector.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.compound(ty) {
            Some(Compound::Struct(each)) => Some(each.fields.len() as u64),
            Some(Compound::Array { len, .. }) => Some(*len),
            _ => ty.is_vector().then_some(ty.lanes().into()),
        }
    }

    /// The type of a member. Only a struct's index is checked against its length.
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match self.compound(ty) {
            Some(Compound::Struct(each)) => each.fields.get(usize::try_from(index).ok()?).copied(),
            Some(Compound::Array { element, .. } | Compound::ScalableVector { element, .. }) => {
                Some(*element)
            }
            _ => ty.is_vector().then_some(ty.element()),
        }
    }

    #[inline]
    pub(crate) fn shape_cell(&self, ty: Type) -> Option<&OnceLock<crate::Shape>> {
        Some(&self.entry(ty)?.shape)
    }

    pub(crate) fn layout_cell(&self, ty: Type) -> Option<&OnceLock<TypeLayout>> {
        Some(&self.entry(ty)?.layout)
    }
}
