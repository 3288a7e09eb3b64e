//! The constants of a body. Each is interned, so equal constants are one value.

use super::{Body, Value};
use crate::metadata::MetadataId;
use crate::{Constant, ConstantKind, GlobalId, Op, Type, mask, sign_extend};

impl Body {
    #[inline]
    fn small_constant(&mut self, op: Op, ty: Type, payload: u32, bits: u64) -> Value {
        if let Some(&known) = self.small_constants.get(&(op, ty, payload, bits)) {
            return known;
        }
        let value = self.create(op, ty, &[]);
        let node = &mut self.nodes[value];
        (node.payload, node.words[0], node.words[1]) =
            (payload, Value(bits as u32), Value((bits >> 32) as u32));
        self.small_constants.insert((op, ty, payload, bits), value);
        value
    }

    #[inline]
    fn stored_bits(&self, value: Value) -> u64 {
        let words = &self.nodes[value].words;
        u64::from(words[0].0) | u64::from(words[1].0) << 32
    }

    pub fn has_composites(&self) -> bool {
        !self.composites.is_empty()
    }

    /// The scalar or splat whose bits are `bits`, truncated or zero-extended to fit.
    #[inline]
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        let element = ty.element();
        let width = if element.is_ptr() { 64 } else { element.bits() };
        let bits = bits & mask(width);
        if ty == element && width <= 64 {
            return self.small_constant(Op::Const, ty, 0, bits);
        }
        let scalar = Constant::new(element, ConstantKind::Bits(bits));
        self.constant(if ty == element {
            scalar
        } else {
            Constant::new(ty, ConstantKind::Splat(scalar.into()))
        })
    }

    /// The integer or splat `value`, truncated or sign-extended to fit.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        if value >= 0 || !ty.element().is_int() || ty.bits() <= 64 {
            return self.bits(ty, value as u64);
        }
        let mut words = vec![u64::MAX; ty.bits().div_ceil(64) as usize];
        words[0] = value as u64;
        words[(ty.bits() as usize - 1) / 64] &= mask((ty.bits() - 1) % 64 + 1);
        let scalar = Constant::new(ty.element(), ConstantKind::Wide(words.into()));
        self.constant(if ty.is_vector() {
            Constant::new(ty, ConstantKind::Splat(scalar.into()))
        } else {
            scalar
        })
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.small_constant(Op::Const, Type::I1, 0, value.into())
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.constant(Constant::zero(ty))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.small_constant(Op::Undef, ty, 0, 0)
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.small_constant(Op::Poison, ty, 0, 0)
    }

    pub fn global(&mut self, ty: Type, id: GlobalId, offset: i64) -> Value {
        self.small_constant(Op::Global, ty, id.as_u32(), offset as u64)
    }

    pub fn external(&mut self, ty: Type, name: &str) -> Value {
        let known = self.externals.iter().position(|each| **each == *name);
        let index = known.unwrap_or_else(|| {
            self.externals.push(name.into());
            self.externals.len() - 1
        });
        self.small_constant(Op::External, ty, index as u32, 0)
    }

    pub fn metadata(&mut self, id: MetadataId) -> Value {
        self.small_constant(Op::Metadata, Type::METADATA, id.0, 0)
    }

    /// Any constant as a value, in its smallest form.
    pub fn constant(&mut self, constant: Constant) -> Value {
        let ty = constant.ty;
        match constant.kind {
            ConstantKind::Bits(bits) if ty.is_ptr() || ty.bits() <= 64 => {
                self.small_constant(Op::Const, ty, 0, bits)
            }
            ConstantKind::Undef => self.undef(ty),
            ConstantKind::Poison => self.poison(ty),
            ConstantKind::Global(id) => self.global(ty, id, 0),
            _ => {
                if let Some(&known) = self.composite_values.get(&constant) {
                    return known;
                }
                let value = self.create(Op::Composite, ty, &[]);
                self.set_payload(value, self.composites.len() as u32);
                self.composites.push(constant.clone());
                self.composite_values.insert(constant, value);
                value
            }
        }
    }

    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self.op(value).is_constant()
    }

    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Undef | Op::Poison)
    }

    /// The zero-extended bits of an [`Op::Const`]: an integer, a float or a pointer.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        (self.op(value) == Op::Const).then(|| self.stored_bits(value))
    }

    /// The bits of an [`Op::Const`], sign-extended from its type (a pointer's from 64 bits).
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let ty = self.ty(value);
        self.as_bits(value).map(|bits| if ty.is_ptr() { bits as i64 } else { sign_extend(bits, ty.bits()) })
    }

    #[inline]
    pub fn as_global(&self, value: Value) -> Option<(GlobalId, i64)> {
        let parts = || (GlobalId::from_u32(self.payload(value)), self.stored_bits(value) as i64);
        (self.op(value) == Op::Global).then(parts)
    }

    pub fn as_external(&self, value: Value) -> Option<&str> {
        (self.op(value) == Op::External).then(|| &*self.externals[self.payload(value) as usize])
    }

    pub fn as_composite(&self, value: Value) -> Option<&Constant> {
        (self.op(value) == Op::Composite).then(|| &self.composites[self.payload(value) as usize])
    }

    pub fn as_metadata(&self, value: Value) -> Option<MetadataId> {
        (self.op(value) == Op::Metadata).then(|| MetadataId(self.payload(value)))
    }

    /// Calls `visit` with every global that an operand names; a global may come more than once.
    pub fn for_each_global(&self, mut visit: impl FnMut(GlobalId)) {
        for value in self.nodes.keys().filter(|&value| self.use_count(value) > 0) {
            if let Some((id, _)) = self.as_global(value) {
                visit(id);
            } else if let Some(constant) = self.as_composite(value) {
                constant.for_each_global(&mut visit);
            }
        }
    }

    /// The lane that each lane of a `shufflevector` takes; `None` where it is undefined.
    pub fn shuffle_mask(&self, shuffle: Value) -> smallvec::SmallVec<[Option<u32>; 16]> {
        let lanes = self.ty(shuffle).lanes() as usize;
        let lane = |each: &Constant| each.as_signed().map(|index| index as u32);
        match self.as_composite(self.operand(shuffle, 2)).map(|mask| &mask.kind) {
            Some(ConstantKind::Members(members)) => members.iter().map(lane).collect(),
            Some(ConstantKind::Splat(each)) => smallvec::smallvec![lane(each); lanes],
            Some(_) => smallvec::smallvec![Some(0); lanes],
            None => smallvec::smallvec![None; lanes],
        }
    }
}
