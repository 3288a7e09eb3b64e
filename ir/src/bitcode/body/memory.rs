//! Addresses, stack objects, loads, stores and atomic operations.

use super::BodyReader;
use super::operands::Operand;
use crate::bitcode::encodings::{self, alignment};
use crate::bitcode::stream::Fields;
use crate::bitcode::{malformed, unknown};
use crate::reader::addresses;
use crate::{Access, Cursor, Diagnostic, Flags, Op, Ordering, Result, SyncScope, Type, Value};

fn ordering(fields: &mut Fields) -> Result<Ordering> {
    fields.pick(Ordering::ALL, "atomic ordering").copied()
}

impl BodyReader<'_> {
    pub(super) fn gep(&mut self, fields: &mut Fields) -> Result<Value> {
        let (flags, source) = (encodings::flags(Op::Gep, fields.next()?), self.ty(fields)?);
        let pointer = self.typed_value(fields)?;
        if !self.body.ty(pointer).element().is_ptr() {
            return Err(malformed("the base of `getelementptr` must be a pointer"));
        }
        self.operands.clear();
        self.operands.push(pointer);
        while !fields.is_empty() {
            let index = self.typed_value(fields)?;
            self.operands.push(index);
        }
        let value = addresses::create(self.module, &mut self.body, source, &self.operands);
        self.body.insert(value, Cursor::End(self.block));
        self.body.set_flags(value, flags);
        Ok(value)
    }

    /// A type whose layout may be asked for.
    fn sized(&self, ty: Type) -> Result<Type> {
        if self.module.types.is_sized(ty) { Ok(ty) } else { Err(malformed("an object's type has no size")) }
    }

    pub(super) fn alloca(&mut self, fields: &mut Fields) -> Result<Value> {
        let (ty, count_type) = (self.sized(self.ty(fields)?)?, self.ty(fields)?);
        let count = self.absolute_value(fields, count_type)?;
        // The alignment's five low bits, `inalloca`, a bit that is always set, `swifterror`, its three high bits.
        let (bits, mut flags) = (fields.next()?, Flags::empty());
        flags.set(Flags::CLEANUP, bits & 32 != 0);
        flags.set(Flags::SWIFTERROR, bits & 128 != 0);
        let align = alignment(bits & 31 | (bits >> 8 & 7) << 5)?;
        let align = align.unwrap_or_else(|| self.module.preferred_align_of(ty).into());
        let space = fields.optional().map_or(Ok(self.index.alloca_space), encodings::address_space)?;
        let value = self.emit(Op::Alloca, Type::ptr(space), &[count]);
        self.body.set_flags(value, flags);
        self.body.set_variant(value, align.trailing_zeros() as u8);
        self.body.set_payload(value, ty.to_raw());
        Ok(value)
    }

    /// An operand that the record gives by its number, not by its distance.
    pub(super) fn absolute_value(&mut self, fields: &mut Fields, ty: Type) -> Result<Value> {
        let number = fields.next()?;
        self.value(Operand { number: u32::try_from(number).map_err(|_| unknown("value", number))?, ty })
    }

    fn sync_scope(&self, fields: &mut Fields) -> Result<SyncScope> {
        fields.pick(&self.index.sync_scopes, "synchronisation scope")?.as_ref().copied().map_err(|name| {
            Diagnostic::new(format!("unknown synchronisation scope `{}`", crate::text::excerpt(name)))
        })
    }

    /// Gives a load or a store of a `ty` the rest of its record.
    #[inline(always)]
    fn finish_access(&mut self, value: Value, ty: Type, fields: &mut Fields, atomic: bool) -> Result<Value> {
        let align = match alignment(fields.next()?)? {
            Some(align) => align,
            None => self.module.align_of(self.sized(ty)?).into(),
        };
        let mut access = Access { volatile: fields.next()? != 0, ..Access::aligned(align) };
        if atomic {
            (access.ordering, access.scope) = (ordering(fields)?, self.sync_scope(fields)?);
            access.elementwise = fields.or_zero() != 0;
        }
        self.body.set_access(value, access);
        Ok(value)
    }

    #[inline]
    pub(super) fn load(&mut self, fields: &mut Fields, atomic: bool) -> Result<Value> {
        let (pointer, ty) = (self.typed_value(fields)?, self.ty(fields)?);
        let value = self.emit(Op::Load, ty, &[pointer]);
        self.finish_access(value, ty, fields, atomic)
    }

    #[inline]
    pub(super) fn store(&mut self, fields: &mut Fields, atomic: bool) -> Result<Value> {
        let (pointer, stored) = (self.typed(fields)?, self.typed_value(fields)?);
        let pointer = self.value(pointer)?;
        let value = self.emit(Op::Store, Type::VOID, &[pointer, stored]);
        self.finish_access(value, self.body.ty(stored), fields, atomic)
    }

    /// Whether it is volatile, its ordering and its scope.
    fn atomic_access(&self, fields: &mut Fields) -> Result<Access> {
        let (volatile, ordering) = (fields.next()? != 0, ordering(fields)?);
        Ok(Access { volatile, ordering, scope: self.sync_scope(fields)?, ..Access::aligned(1) })
    }

    /// Gives an atomic operation on a `ty` its access, with the alignment that ends its record.
    fn finish_atomic(
        &mut self,
        value: Value,
        ty: Type,
        access: Access,
        fields: &mut Fields,
    ) -> Result<Value> {
        let align = match alignment(fields.or_zero())? {
            Some(align) => align,
            None => self.module.store_size(self.sized(ty)?).min(1 << 32).next_power_of_two(),
        };
        self.body.set_access(value, Access { align_log2: align.trailing_zeros() as u8, ..access });
        Ok(value)
    }

    pub(super) fn cmpxchg(&mut self, fields: &mut Fields) -> Result<Value> {
        let (pointer, expected) = (self.typed_value(fields)?, self.typed_value(fields)?);
        let ty = self.sized(self.body.ty(expected))?;
        let (new, mut access) = (self.untyped_value(fields, ty)?, self.atomic_access(fields)?);
        (access.failure_ordering, access.weak) = (ordering(fields)?, fields.next()? != 0);
        let value =
            self.emit(Op::CmpXchg, self.module.types.structure(&[ty, Type::I1]), &[pointer, expected, new]);
        self.finish_atomic(value, ty, access, fields)
    }

    pub(super) fn atomic_rmw(&mut self, fields: &mut Fields) -> Result<Value> {
        let operands = [self.typed_value(fields)?, self.typed_value(fields)?];
        const ELEMENTWISE: u64 = 32;
        let number = fields.next()?;
        let op = encodings::atomic_operation(number & !ELEMENTWISE)?;
        let access = Access { elementwise: number & ELEMENTWISE != 0, ..self.atomic_access(fields)? };
        let ty = self.body.ty(operands[1]);
        let value = self.emit(Op::AtomicRmw, ty, &operands);
        self.body.set_variant(value, op as u8);
        self.finish_atomic(value, ty, access, fields)
    }

    pub(super) fn fence(&mut self, fields: &mut Fields) -> Result<Value> {
        let access =
            Access { ordering: ordering(fields)?, scope: self.sync_scope(fields)?, ..Access::aligned(1) };
        let value = self.emit(Op::Fence, Type::VOID, &[]);
        self.body.set_access(value, access);
        Ok(value)
    }

    pub(super) fn va_arg(&mut self, fields: &mut Fields) -> Result<Value> {
        let list_type = self.ty(fields)?;
        let (list, ty) = (self.untyped_value(fields, list_type)?, self.ty(fields)?);
        Ok(self.emit(Op::VaArg, ty, &[list]))
    }
}
