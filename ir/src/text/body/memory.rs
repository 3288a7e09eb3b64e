//! Addresses, stack objects, loads, stores and atomic operations.

use super::BodyReader;
use crate::reader::addresses;
use crate::{Access, Cursor, Diagnostic, Flags, Op, Ordering, Result, RmwOp, SyncScope, Type, Value};

impl BodyReader<'_> {
    pub(super) fn gep(&mut self, start: u32) -> Result<Value> {
        let (flags, source) = (self.parser.flags(Op::Gep), self.parser.ty()?);
        let pointer = self.next_typed_value()?;
        if !self.body.ty(pointer).element().is_ptr() {
            return Err(Diagnostic::at(start, "the base of `getelementptr` must be a pointer"));
        }
        self.operands.clear();
        self.operands.push(pointer);
        while self.parser.eat_operand_comma() {
            let index = self.typed_value()?;
            self.operands.push(index);
        }
        let value = addresses::create(self.parser.module, &mut self.body, source, &self.operands);
        self.body.insert(value, Cursor::End(self.block));
        self.body.set_flags(value, flags);
        Ok(value)
    }

    /// A type whose layout may be asked for.
    #[inline]
    fn sized(&self, start: u32, ty: Type) -> Result<Type> {
        if self.parser.module.types.is_sized(ty) {
            Ok(ty)
        } else {
            Err(Diagnostic::at(start, "this type has no size, or nests too deeply"))
        }
    }

    pub(super) fn alloca(&mut self) -> Result<Value> {
        let mut flags = Flags::empty();
        flags.set(Flags::CLEANUP, self.parser.eat_word("inalloca"));
        flags.set(Flags::SWIFTERROR, self.parser.eat_word("swifterror"));
        let (start, ty) = (self.parser.offset(), self.parser.ty()?);
        let (ty, mut count, mut align, mut space) = (self.sized(start, ty)?, None, None, None);
        while self.parser.eat_operand_comma() {
            if self.parser.eat_word("align") {
                align = Some(self.parser.alignment()?);
            } else if let Some(written) = self.parser.address_space()? {
                space = Some(written);
            } else if count.is_none() && align.is_none() && space.is_none() {
                count = Some(self.typed_value()?);
            } else {
                return Err(self.parser.expected("`align` or `addrspace`"));
            }
        }
        let count = count.unwrap_or_else(|| self.body.int(Type::I32, 1));
        let align = align.unwrap_or_else(|| self.parser.module.preferred_align_of(ty).into());
        let value = self.emit(Op::Alloca, Type::ptr(space.unwrap_or(0)), &[count]);
        self.body.set_flags(value, flags);
        self.body.set_variant(value, align.trailing_zeros() as u8);
        self.body.set_payload(value, ty.to_raw());
        Ok(value)
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.parser.keyword(Ordering::from_name).ok_or_else(|| self.parser.expected("an atomic ordering"))
    }

    fn scope_and_ordering(&mut self, access: &mut Access) -> Result<()> {
        if self.parser.eat_word("syncscope") {
            self.parser.expect(b'(')?;
            let (start, name) = (self.parser.offset(), self.parser.string()?);
            let unknown = || {
                Diagnostic::at(
                    start,
                    format!("unknown synchronisation scope `{}`", crate::text::excerpt(&name)),
                )
            };
            access.scope = SyncScope::from_name(&name).ok_or_else(unknown)?;
            self.parser.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    /// Reads what follows the operands of an access to a `ty`, and gives it to `value`.
    #[inline]
    fn finish_access(&mut self, value: Value, ty: Type, mut access: Access, atomic: bool) -> Result<Value> {
        let start = self.parser.offset();
        if atomic {
            self.scope_and_ordering(&mut access)?;
            if self.body.op(value) == Op::CmpXchg {
                access.failure_ordering = self.ordering()?;
            }
        }
        let align = if self.parser.eat_operand_comma() {
            self.parser.expect_word("align")?;
            self.parser.alignment()?
        } else if !atomic {
            self.parser.module.align_of(self.sized(start, ty)?).into()
        } else if matches!(self.body.op(value), Op::Load | Op::Store) {
            return Err(Diagnostic::at(start, "an atomic load or store needs an alignment"));
        } else {
            self.parser.module.store_size(self.sized(start, ty)?).min(1 << 32).next_power_of_two()
        };
        access.align_log2 = align.trailing_zeros() as u8;
        self.body.set_access(value, access);
        Ok(value)
    }

    #[inline]
    fn volatility(&mut self) -> Access {
        Access { volatile: self.parser.eat_word("volatile"), ..Access::aligned(1) }
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (atomic, mut access) = (self.parser.eat_word("atomic"), self.volatility());
        access.elementwise = atomic && self.parser.eat_word("elementwise");
        let (ty, pointer) = (self.parser.ty()?, self.next_typed_value()?);
        let value = self.emit(Op::Load, ty, &[pointer]);
        self.finish_access(value, ty, access, atomic)
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let (atomic, mut access) = (self.parser.eat_word("atomic"), self.volatility());
        access.elementwise = atomic && self.parser.eat_word("elementwise");
        let (stored, pointer) = (self.typed_value()?, self.next_typed_value()?);
        let value = self.emit(Op::Store, Type::VOID, &[pointer, stored]);
        self.finish_access(value, self.body.ty(stored), access, atomic)
    }

    pub(super) fn cmpxchg(&mut self) -> Result<Value> {
        let access = Access { weak: self.parser.eat_word("weak"), ..self.volatility() };
        let operands = [self.typed_value()?, self.next_typed_value()?, self.next_typed_value()?];
        let ty = self.body.ty(operands[1]);
        let value = self.emit(Op::CmpXchg, self.parser.module.types.structure(&[ty, Type::I1]), &operands);
        self.finish_access(value, ty, access, true)
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<Value> {
        let mut access = self.volatility();
        access.elementwise = self.parser.eat_word("elementwise");
        let op = self
            .parser
            .keyword(RmwOp::from_name)
            .ok_or_else(|| self.parser.expected("an atomic operation"))?;
        let operands = [self.typed_value()?, self.next_typed_value()?];
        let ty = self.body.ty(operands[1]);
        let value = self.emit(Op::AtomicRmw, ty, &operands);
        self.body.set_variant(value, op as u8);
        self.finish_access(value, ty, access, true)
    }

    pub(super) fn fence(&mut self) -> Result<Value> {
        let mut access = Access::aligned(1);
        self.scope_and_ordering(&mut access)?;
        let value = self.emit(Op::Fence, Type::VOID, &[]);
        self.body.set_access(value, access);
        Ok(value)
    }

    pub(super) fn va_arg(&mut self) -> Result<Value> {
        let list = self.typed_value()?;
        self.parser.expect(b',')?;
        let ty = self.parser.ty()?;
        Ok(self.emit(Op::VaArg, ty, &[list]))
    }
}
