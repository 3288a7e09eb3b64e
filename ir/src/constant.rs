//! Constants as trees: the initialisers of globals, and the operands too large for a value's own node.

use crate::{BlockAddressId, Flags, GlobalId, Module, Op, Type, table};

/// The low `bits` bits set, for 0 to 64.
#[inline]
pub const fn mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits (1 to 64) as a signed number.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: Type,
    pub kind: ConstantKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    /// The bits of an integer, a float or a pointer, zero-extended from 64 if the type is wider.
    Bits(u64),
    /// The bits of a scalar of over 64 bits, least significant word first.
    Wide(Box<[u64]>),
    /// `zeroinitializer` of a vector or an aggregate, or the token `none`.
    Zero,
    Undef,
    Poison,
    Global(GlobalId),
    /// An array of `i8`.
    Bytes(Box<[u8]>),
    /// A long array of other numbers, or of small aggregates of them, as it lies in a little-endian memory.
    Table(Box<[u8]>),
    /// The members of any other array, a struct or a vector.
    Members(Box<[Constant]>),
    Splat(Box<Constant>),
    BlockAddress(BlockAddressId),
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    Expr(Box<ConstantExpr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantExpr {
    pub op: Op,
    pub flags: Flags,
    /// The source element type of a `getelementptr`.
    pub source: Type,
    pub operands: Box<[Constant]>,
}

impl Constant {
    pub fn new(ty: Type, kind: ConstantKind) -> Self {
        Self { ty, kind }
    }

    pub fn zero(ty: Type) -> Self {
        let scalar = ty.is_int() || ty.is_float() || ty.is_ptr();
        Self { ty, kind: if scalar { ConstantKind::Bits(0) } else { ConstantKind::Zero } }
    }

    /// The value of an integer that has at most 64 bits, or is small.
    pub fn as_signed(&self) -> Option<i64> {
        match self.kind {
            ConstantKind::Bits(bits) if self.ty.is_int() => Some(sign_extend(bits, self.ty.bits().min(64))),
            _ => None,
        }
    }

    /// The bits of a scalar, or of all the lanes of a vector if they are the same.
    pub fn as_uniform_bits(&self) -> Option<u64> {
        match &self.kind {
            ConstantKind::Bits(bits) => Some(*bits),
            _ if !self.ty.is_vector() => None,
            ConstantKind::Zero => Some(0),
            ConstantKind::Splat(each) => each.as_uniform_bits(),
            ConstantKind::Members(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                lanes.first()?.as_uniform_bits()
            }
            _ => None,
        }
    }

    /// A member of a vector or an aggregate; `None` for an expression.
    pub fn member(&self, module: &Module, index: u64) -> Option<Constant> {
        let ty = module.types.member(self.ty, index)?;
        match &self.kind {
            ConstantKind::Zero => Some(Constant::zero(ty)),
            ConstantKind::Undef | ConstantKind::Poison => Some(Constant::new(ty, self.kind.clone())),
            ConstantKind::Bytes(bytes) => {
                Some(Constant::new(ty, ConstantKind::Bits((*bytes.get(index as usize)?).into())))
            }
            ConstantKind::Table(bytes) => table::element(module, ty, bytes, index),
            ConstantKind::Members(members) => members.get(index as usize).cloned(),
            ConstantKind::Splat(each) => Some((**each).clone()),
            _ => None,
        }
    }

    /// Whether all its bytes may be zero.
    pub fn is_zero_or_undefined(&self) -> bool {
        match &self.kind {
            ConstantKind::Bits(0) | ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => true,
            ConstantKind::Wide(words) => words.iter().all(|&word| word == 0),
            ConstantKind::Bytes(bytes) | ConstantKind::Table(bytes) => bytes.iter().all(|&byte| byte == 0),
            ConstantKind::Members(members) => members.iter().all(Self::is_zero_or_undefined),
            ConstantKind::Splat(each) => each.is_zero_or_undefined(),
            _ => false,
        }
    }

    /// Calls `visit` with every global that the constant names, in order.
    pub fn for_each_global(&self, visit: &mut impl FnMut(GlobalId)) {
        match &self.kind {
            ConstantKind::Global(id) | ConstantKind::DsoLocalEquivalent(id) | ConstantKind::NoCfi(id) => {
                visit(*id)
            }
            ConstantKind::Members(members) => members.iter().for_each(|each| each.for_each_global(visit)),
            ConstantKind::Expr(expr) => expr.operands.iter().for_each(|each| each.for_each_global(visit)),
            ConstantKind::Splat(each) => each.for_each_global(visit),
            _ => {}
        }
    }
}

impl ConstantExpr {
    /// The bytes that a `getelementptr` adds, if all its indices are plain integers.
    pub fn gep_offset(&self, module: &Module) -> Option<i64> {
        let (first, rest) = match self.operands.get(1..)?.split_first() {
            Some(split) => split,
            None => return Some(0),
        };
        let mut offset = module.size_of(self.source).wrapping_mul(first.as_signed()? as u64);
        let mut ty = self.source;
        for index in rest {
            let index = index.as_signed()? as u64;
            let member = module.types.member(ty, index)?;
            offset = offset.wrapping_add(module.member_offset(ty, index));
            ty = member;
        }
        Some(offset as i64)
    }
}
