//! Addresses, and loads and stores that absorb what is done to their values.

use xllc_ir::{Access, Cursor, Flags, Op, Type, Value, sign_extend};

use super::{Combiner, Outcome};
use crate::tti::AddressMode;

impl Combiner<'_> {
    pub(super) fn address(&mut self, instruction: Value) -> Outcome {
        let ([base, bytes], ty) = (self.builder.args(instruction), self.builder.ty(instruction));
        let (index_type, flags) = (self.builder.ty(bytes), self.builder.flags(instruction));
        let Some(offset) = self.builder.as_signed(bytes) else {
            // The constant moves to the end, where an access can fold it.
            let (base, index, constant) = match (self.sole(base, Op::PtrAdd), self.sole(bytes, Op::Add)) {
                (Some([inner, constant]), _) if self.builder.as_bits(constant).is_some() => {
                    (inner, bytes, constant)
                }
                (_, Some([index, constant])) if self.builder.as_bits(constant).is_some() => {
                    (base, index, constant)
                }
                _ => return None,
            };
            let partial = self.builder.ptr_add(base, index);
            return Some(self.builder.ptr_add(partial, constant));
        };
        let moved = |start: i64| sign_extend(start.wrapping_add(offset) as u64, index_type.bits());
        if offset == 0 {
            return Some(base);
        } else if let Some((id, start)) = self.builder.as_global(base) {
            return Some(self.builder.global(ty, id, moved(start)));
        }
        let [inner, first] = self.builder.matches(base, Op::PtrAdd)?;
        if let Some(first) = self.builder.as_signed(first) {
            let (total, kept) =
                (self.builder.int(index_type, moved(first)), flags & self.builder.flags(base));
            return Some(self.builder.emit_flagged(Op::PtrAdd, ty, &[inner, total], kept));
        }
        let (id, start) = self.builder.as_global(inner).filter(|_| self.builder.use_count(base) == 1)?;
        let mode = AddressMode { has_global: true, ..AddressMode::based(moved(start)) };
        self.tti.is_legal_address(mode, Type::I8, ty.address_space()).then(|| {
            let global = self.builder.global(ty, id, moved(start));
            self.builder.ptr_add(global, first)
        })
    }

    /// The bytes that a plain load reads, if it has one user.
    fn sole_load(&self, value: Value) -> Option<u32> {
        let body = &*self.builder.body;
        let is_free =
            body.op(value) == Op::Load && body.use_count(value) == 1 && body.access(value).is_plain();
        (is_free && !body.ty(value).is_vector())
            .then(|| self.module.store_size(body.accessed_type(value)) as u32)
    }

    /// A load in the place of `load`, of `bytes` bytes from `offset`, into `ty`.
    fn reload(&mut self, load: Value, offset: u32, bytes: u32, ty: Type, signed: bool) -> Outcome {
        let ([pointer], is_narrow) = (self.builder.args(load), ty.is_int() && ty.bits() > 8 * bytes);
        let access = Access {
            narrow_bytes: if is_narrow { bytes as u8 } else { 0 },
            signed: signed && is_narrow,
            ..self.builder.access(load).at_offset(offset.into())
        };
        let is_held = !is_narrow
            || self.target.integer_holding(8 * bytes) == Some(ty)
            || self.target.has_narrow_access(ty, bytes.into());
        if !is_held
            || !self.target.allows_access(
                self.builder.ty(pointer).address_space(),
                bytes.into(),
                access.align(),
            )
        {
            return None;
        }
        let cursor = std::mem::replace(&mut self.builder.cursor, Cursor::Before(load));
        let (base, start) = crate::analysis::alias::split_constant_offset(&self.builder, pointer);
        let address = match self.builder.as_global(pointer) {
            _ if offset == 0 => pointer,
            Some((id, start)) => {
                let ty = self.builder.ty(pointer);
                self.builder.global(ty, id, start.wrapping_add(offset.into()))
            }
            None => self.builder.ptr_offset(base, start.wrapping_add(offset.into())),
        };
        let new = self.builder.emit_like(load, ty, &[address]);
        self.builder.set_access(new, access);
        self.builder.cursor = cursor;
        Some(new)
    }

    /// Whether reading fewer bytes is as good.
    fn may_shrink(&self, from: u32, to: u32) -> bool {
        to == from || to < from && (to >= 4 || !self.tti.prefers_whole_words())
    }

    /// The low `bits` of a load, or of a load shifted right by whole bytes, extended.
    pub(super) fn narrow_field(&mut self, value: Value, bits: u32, signed: bool) -> Outcome {
        let shifted =
            self.sole(value, Op::LShr).and_then(|[source, by]| Some((source, self.builder.as_bits(by)?)));
        let (load, skipped) = shifted.unwrap_or((value, 0));
        let size = self
            .sole_load(load)
            .filter(|_| matches!(bits, 8 | 16 | 32) && skipped % 8 == 0 && skipped < 64)?;
        let is_inside = skipped + u64::from(bits) <= 8 * u64::from(size) && self.may_shrink(size, bits / 8);
        is_inside.then(|| self.reload(load, skipped as u32 / 8, bits / 8, self.builder.ty(load), signed))?
    }

    /// Whole bytes of a load, masked where they lie, as an operand of `join`. A shift to that place can be part of it.
    pub(super) fn narrow_joined(&mut self, join: Value, operand: usize) -> Outcome {
        let [load, field] = self.sole(self.builder.operand(join, operand), Op::And)?;
        let (size, field) = (self.sole_load(load)?, self.builder.as_bits(field)?);
        let (skipped, bytes) = (field.trailing_zeros(), field.count_ones() / 8);
        let is_field = skipped.is_multiple_of(8) && matches!(field.checked_shr(skipped), Some(0xff | 0xffff));
        if !is_field || skipped / 8 + bytes > size || !self.may_shrink(size, bytes) {
            return None;
        }
        let narrow = self.reload(load, skipped / 8, bytes, self.builder.ty(load), false)?;
        let shifted = self.binary_bits(Op::Shl, narrow, skipped.into(), Flags::NUW)?;
        self.change_operand(join, operand, shifted)
    }

    /// A load, shifted right.
    pub(super) fn narrow_top(&mut self, load: Value, amount: u32, signed: bool) -> Outcome {
        let (size, ty) = (self.sole_load(load)?, self.builder.ty(load));
        let is_alike = 8 * size == ty.bits() || self.builder.access(load).signed == signed;
        let is_field = is_alike
            && matches!((8 * size).checked_sub(amount), Some(8 | 16 | 32))
            && self.may_shrink(size, size - amount / 8);
        is_field.then(|| self.reload(load, amount / 8, size - amount / 8, ty, signed))?
    }

    /// The bits of `ty` that follow the `skipped` lowest of a load.
    pub(super) fn shrink_load(&mut self, load: Value, skipped: u32, ty: Type) -> Outcome {
        let (size, bytes) = (self.sole_load(load)?, ty.bits() / 8);
        let is_inside =
            skipped.is_multiple_of(8) && skipped / 8 + bytes <= size && self.may_shrink(size, bytes);
        is_inside.then(|| self.reload(load, skipped / 8, bytes, ty, false))?
    }

    pub(super) fn extend_load(&mut self, load: Value, ty: Type, signed: bool) -> Outcome {
        let (size, access) = (self.sole_load(load)?, self.builder.access(load));
        match access.narrow_bytes {
            0 => self.reload(load, 0, size, ty, signed),
            _ if signed || !access.signed => self.reload(load, 0, size, ty, access.signed),
            _ => None,
        }
    }

    /// A load whose other users can take the lower half of its sign extension as it lies.
    pub(super) fn extend_shared_load(&mut self, load: Value, ty: Type) -> Outcome {
        let (narrow, access) = (self.builder.ty(load), self.builder.access(load));
        let is_free = self.tti.is_truncate_free(ty, narrow) && self.tti.is_zext_free(narrow, ty);
        let is_near = self.builder.block_of(load) == self.builder.block();
        if !is_free || !is_near || !access.is_plain() || access.narrow_bytes != 0 && !access.signed {
            return None;
        }
        let bytes = self.module.store_size(self.builder.accessed_type(load)) as u32;
        let wide = self.reload(load, 0, bytes, ty, true)?;
        let cursor = std::mem::replace(&mut self.builder.cursor, Cursor::Before(load));
        let lower = self.builder.cast(Op::Trunc, wide, narrow);
        self.builder.cursor = cursor;
        self.builder.replace(load, lower);
        Some(wide)
    }

    pub(super) fn retype_load(&mut self, load: Value, ty: Type) -> Outcome {
        let size = self.sole_load(load).filter(|_| self.builder.access(load).narrow_bytes == 0)?;
        self.reload(load, 0, size, ty, false)
    }

    pub(super) fn store(&mut self, store: Value) -> Outcome {
        let (value, access) = (self.builder.operand(store, 1), self.builder.access(store));
        let source = matches!(self.builder.op(value), Op::Bitcast | Op::Trunc)
            .then(|| self.builder.operand(value, 0))?;
        let (ty, bytes) =
            (self.builder.ty(source), self.module.store_size(self.builder.accessed_type(store)));
        match self.builder.op(value) {
            _ if access.is_atomic() || ty.is_vector() || self.builder.ty(value).is_vector() => return None,
            Op::Bitcast if access.narrow_bytes == 0 => {}
            Op::Trunc if self.target.has_narrow_access(ty, bytes) => {
                self.builder.set_access(store, Access { narrow_bytes: bytes as u8, ..access })
            }
            _ => return None,
        }
        self.change_operand(store, 1, source)
    }
}
