//! Long arrays of numbers, kept as they lie in memory. A tree of constants would take ten times as much.

use crate::reader::constants::Members;
use crate::{Compound, Constant, ConstantKind, Module, Type};

const LEAST_ELEMENTS: u64 = 16;
/// A few letters of source can stand for an element of any size, so this keeps a table in proportion to the file.
const MOST_ELEMENT_BYTES: u64 = 256;

/// Whether a type holds only numbers of up to 64 bits, and no part without size. Each takes one off `budget`.
fn is_numeric(module: &Module, ty: Type, budget: &mut u64) -> bool {
    let Some(rest) = budget.checked_sub(1) else { return false };
    *budget = rest;
    match module.types.compound(ty) {
        Some(&Compound::Array { element, len }) => len > 0 && is_numeric(module, element, budget),
        Some(Compound::Struct(each)) => {
            !each.fields.is_empty() && each.fields.iter().all(|&field| is_numeric(module, field, budget))
        }
        _ => (ty.is_int() || ty.is_float()) && ty.bits() <= 64,
    }
}

pub struct TableWriter<'a> {
    module: &'a Module,
    element: Type,
    stride: usize,
    bytes: Vec<u8>,
}

impl<'a> TableWriter<'a> {
    /// `None` for a type whose constants are never tables.
    pub fn new(module: &'a Module, ty: Type, expected: usize) -> Option<Self> {
        let &Compound::Array { element, len: LEAST_ELEMENTS.. } = module.types.compound(ty)? else {
            return None;
        };
        let stride =
            is_numeric(module, element, &mut { MOST_ELEMENT_BYTES }).then(|| module.size_of(element));
        let stride = stride.filter(|&stride| stride <= MOST_ELEMENT_BYTES)? as usize;
        Some(Self {
            module,
            element,
            stride,
            bytes: Vec::with_capacity(expected * stride.min(size_of::<Constant>())),
        })
    }

    /// Returns false, and adds nothing, for an element that is not wholly known.
    #[inline]
    pub fn push(&mut self, element: &Constant) -> bool {
        let start = self.bytes.len();
        self.bytes.resize(start + self.stride, 0);
        let is_known = element.ty == self.element && write(self.module, element, &mut self.bytes[start..]);
        if !is_known {
            self.bytes.truncate(start);
        }
        is_known
    }

    pub fn elements(&self) -> impl Iterator<Item = Constant> {
        self.bytes.chunks(self.stride).map(|bytes| read(self.module, self.element, bytes))
    }

    pub fn finish(self) -> ConstantKind {
        match self.element {
            _ if self.bytes.iter().all(|&byte| byte == 0) => ConstantKind::Zero,
            Type::I8 => ConstantKind::Bytes(self.bytes.into_iter().step_by(self.stride).collect()),
            _ => ConstantKind::Table(self.bytes.into()),
        }
    }
}

/// Fills in the start of `out`, which is zero.
fn write(module: &Module, constant: &Constant, out: &mut [u8]) -> bool {
    let offset = |index: usize| module.member_offset(constant.ty, index as u64) as usize;
    match &constant.kind {
        ConstantKind::Zero => {}
        ConstantKind::Bits(bits) => {
            let size = constant.ty.bits().div_ceil(8) as usize;
            out[..size].iter_mut().zip(bits.to_le_bytes()).for_each(|(to, byte)| *to = byte);
        }
        ConstantKind::Bytes(bytes) => {
            bytes.iter().enumerate().for_each(|(index, &byte)| out[offset(index)] = byte)
        }
        ConstantKind::Table(bytes) => out[..bytes.len()].copy_from_slice(bytes),
        ConstantKind::Members(members) => {
            return members
                .iter()
                .enumerate()
                .all(|(index, member)| write(module, member, &mut out[offset(index)..]));
        }
        _ => return false,
    }
    true
}

/// The constant at the start of `bytes`.
fn read(module: &Module, ty: Type, bytes: &[u8]) -> Constant {
    let Some(count) = module.types.member_count(ty) else {
        let own = &bytes[..ty.bits().div_ceil(8) as usize];
        return Constant::new(
            ty,
            ConstantKind::Bits(own.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        );
    };
    let mut members = Members::new(module, ty, count as usize);
    for index in 0..count {
        let member = module.types.member(ty, index).expect("a member");
        members.push(read(module, member, &bytes[module.member_offset(ty, index) as usize..]));
    }
    Constant::new(ty, members.finish())
}

pub fn element(module: &Module, ty: Type, table: &[u8], index: u64) -> Option<Constant> {
    table.chunks(module.size_of(ty) as usize).nth(index as usize).map(|bytes| read(module, ty, bytes))
}
