//! Terminators and exception handling.

use super::BodyReader;
use crate::bitcode::stream::Fields;
use crate::{Flags, Op, Result, Type, Value};

impl BodyReader<'_> {
    /// Adds the block's next successor.
    #[inline]
    pub(super) fn successor(&mut self, number: u64) -> Result<()> {
        self.numbered_block(number).map(|to| self.body.add_edge(self.block, to))
    }

    pub(super) fn successors(&mut self, numbers: &[u64]) -> Result<()> {
        numbers.iter().try_for_each(|&number| self.successor(number))
    }

    pub(super) fn ret(&mut self, fields: &mut Fields) -> Result<Value> {
        let result = if fields.is_empty() { None } else { Some(self.typed_value(fields)?) };
        Ok(self.emit(Op::Ret, Type::VOID, result.as_slice()))
    }

    pub(super) fn branch(&mut self, fields: &mut Fields) -> Result<Value> {
        self.successor(fields.next()?)?;
        let Some(if_false) = fields.optional() else { return Ok(self.emit(Op::Jump, Type::VOID, &[])) };
        self.successor(if_false)?;
        let condition = self.untyped_value(fields, Type::I1)?;
        Ok(self.emit(Op::Branch, Type::VOID, &[condition]))
    }

    pub(super) fn switch(&mut self, fields: &mut Fields) -> Result<Value> {
        let ty = self.ty(fields)?;
        let mut operand = self.untyped_value(fields, ty)?;
        self.operands.clear();
        loop {
            self.operands.push(operand);
            self.successor(fields.next()?)?;
            if fields.is_empty() {
                return Ok(self.emit_collected(Op::Switch, Type::VOID));
            }
            operand = self.absolute_value(fields, ty)?;
        }
    }

    pub(super) fn indirect_branch(&mut self, fields: &mut Fields) -> Result<Value> {
        let ty = self.ty(fields)?;
        let address = self.untyped_value(fields, ty)?;
        self.successors(fields.0)?;
        Ok(self.emit(Op::IndirectBr, Type::VOID, &[address]))
    }

    pub(super) fn landing_pad(&mut self, fields: &mut Fields) -> Result<Value> {
        let (ty, cleanup) = (self.ty(fields)?, fields.next()? != 0);
        self.operands.clear();
        for _ in 0..fields.next()? {
            // A clause's type tells a filter from a catch as well.
            let (_is_filter, clause) = (fields.next()?, self.typed_value(fields)?);
            self.operands.push(clause);
        }
        let value = self.emit_collected(Op::LandingPad, ty);
        self.body.set_flags(value, if cleanup { Flags::CLEANUP } else { Flags::empty() });
        Ok(value)
    }

    /// The successors are the handlers, and then, if the variant is 1, the block to unwind to.
    pub(super) fn catch_switch(&mut self, fields: &mut Fields) -> Result<Value> {
        let (parent, handlers) = (self.untyped_value(fields, Type::TOKEN)?, fields.next()?);
        self.successors(fields.0)?;
        let value = self.emit(Op::CatchSwitch, Type::TOKEN, &[parent]);
        self.body.set_variant(value, (fields.0.len() as u64 > handlers).into());
        Ok(value)
    }

    pub(super) fn funclet_pad(&mut self, fields: &mut Fields, op: Op) -> Result<Value> {
        let parent = self.untyped_value(fields, Type::TOKEN)?;
        self.operands.clear();
        self.operands.push(parent);
        for _ in 0..fields.next()? {
            let argument = self.typed_value(fields)?;
            self.operands.push(argument);
        }
        Ok(self.emit_collected(op, Type::TOKEN))
    }

    pub(super) fn funclet_return(&mut self, fields: &mut Fields, op: Op) -> Result<Value> {
        let pad = self.untyped_value(fields, Type::TOKEN)?;
        self.successors(fields.0)?;
        Ok(self.emit(op, Type::VOID, &[pad]))
    }
}
