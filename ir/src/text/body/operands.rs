//! The operands of instructions: local names, constants and metadata.

use super::locals::Local;
use super::{BodyReader, Mention};
use crate::metadata::{Node, NodeKind, Operand};
use crate::reader::constants::materialise;
use crate::{Diagnostic, Op, Result, Type, Value};

impl BodyReader<'_> {
    #[inline]
    pub(super) fn mention(&mut self) -> Result<Mention> {
        let offset = self.parser.offset();
        let name = self.parser.name_after(b'%')?;
        Ok(Mention { slot: self.locals.slot(&name), offset })
    }

    #[inline(always)]
    pub(super) fn check_type(&self, offset: u32, value: Value, wanted: Type) -> Result<()> {
        if self.body.ty(value) == wanted { Ok(()) } else { Err(self.wrong_type(offset, value, wanted)) }
    }

    #[cold]
    fn wrong_type(&self, offset: u32, value: Value, wanted: Type) -> Box<Diagnostic> {
        let [actual, wanted] = [self.body.ty(value), wanted].map(|ty| self.parser.module.types.spell(ty));
        let name = self.parser.token_at(offset);
        Diagnostic::at(offset, format!("`{name}` has type `{actual}`, but `{wanted}` is expected"))
    }

    #[cold]
    pub(super) fn not_a_value(&self, offset: u32) -> Box<Diagnostic> {
        Diagnostic::at(offset, format!("`{}` is a block, not a value", self.parser.token_at(offset)))
    }

    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.parser.ty()?;
        self.value(ty)
    }

    /// `, type value`
    #[inline]
    pub(super) fn next_typed_value(&mut self) -> Result<Value> {
        self.parser.expect(b',')?;
        self.typed_value()
    }

    #[inline(never)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        let parser = &mut self.parser;
        if parser.peek() == b'%' {
            if let Some((number, end)) = parser.digits_at(parser.position + 1)
                && let Some(value) = self.locals.numbered_value(number)
                && self.body.ty(value) == ty
            {
                parser.seek(end);
                return Ok(value);
            }
            return self.local(ty);
        }
        if ty.is_int()
            && ty.bits() <= 64
            && let Some(bits) = parser.small_integer()
        {
            return Ok(self.body.bits(ty, bits));
        }
        self.constant(ty)
    }

    #[inline(never)]
    fn local(&mut self, ty: Type) -> Result<Value> {
        let mention = self.mention()?;
        match self.locals[mention.slot] {
            Local::Value(value) | Local::Placeholder(value, _) => {
                self.check_type(mention.offset, value, ty).map(|()| value)
            }
            Local::Block(_) => Err(self.not_a_value(mention.offset)),
            Local::Unknown => {
                let placeholder = self.body.create(Op::Freeze, ty, &[]);
                self.locals[mention.slot] = Local::Placeholder(placeholder, mention.offset);
                self.awaited.push(mention);
                Ok(placeholder)
            }
        }
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Result<Value> {
        let (offset, constant) = (self.parser.offset(), self.parser.constant(ty)?);
        Ok(materialise(&mut self.body, self.block, offset, constant))
    }

    /// What follows the type `metadata` in a call.
    pub(super) fn metadata_argument(&mut self) -> Result<Value> {
        let id = match self.parser.metadata_operand()? {
            Operand::Node(id) => id,
            operand => self.parser.module.metadata.add(Node::new(NodeKind::Value, vec![operand])),
        };
        Ok(self.body.metadata(id))
    }
}
