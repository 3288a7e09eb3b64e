//! The operands of instructions, which a record gives as distances back from the next value's number.
//!
//! A constant becomes a value of the body when it is first used. Reading an [`Operand`] and making its
//! value are separate steps, so that the values can be made in the order in which the text has them.

use cranelift_entity::packed_option::PackedOption;

use super::BodyReader;
use crate::bitcode::constants::{Form, Unfolder};
use crate::bitcode::stream::Fields;
use crate::bitcode::{malformed, unknown};
use crate::metadata::{self, Node, NodeKind};
use crate::reader::constants::materialise;
use crate::{Diagnostic, Op, Origin, Result, Type, Value};

#[derive(Clone, Copy)]
pub struct Local {
    ty: Type,
    /// None for a constant that has not been used yet.
    value: PackedOption<Value>,
}

impl Local {
    pub fn defined(ty: Type, value: Value) -> Self {
        Self { ty, value: value.into() }
    }

    pub fn constant(ty: Type) -> Self {
        Self { ty, value: None.into() }
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub number: u32,
    /// What the user expects.
    pub ty: Type,
}

impl BodyReader<'_> {
    #[inline(always)]
    pub(super) fn next_number(&self) -> u32 {
        (self.index.values.entries.len() + self.locals.len()) as u32
    }

    #[inline(always)]
    fn local_index(&self, number: u32) -> usize {
        (number as usize).wrapping_sub(self.index.values.entries.len())
    }

    /// A parameter or an instruction, or a constant that has been used.
    pub(super) fn known_local(&self, number: u32) -> Option<Value> {
        self.locals.get(self.local_index(number))?.value.expand()
    }

    #[inline(always)]
    pub(super) fn ty(&self, fields: &mut Fields) -> Result<Type> {
        fields.pick(&self.index.types, "type").copied()
    }

    /// An operand whose type the record does not give.
    #[inline(always)]
    pub(super) fn untyped(&self, fields: &mut Fields, ty: Type) -> Result<Operand> {
        Ok(Operand { number: self.next_number().wrapping_sub(fields.next()? as u32), ty })
    }

    /// An operand whose type follows it, if it is not defined yet.
    #[inline(always)]
    pub(super) fn typed(&self, fields: &mut Fields) -> Result<Operand> {
        let number = self.next_number().wrapping_sub(fields.next()? as u32);
        let ty = match self.locals.get(self.local_index(number)) {
            Some(local) => local.ty,
            None => match self.index.values.get(number as usize) {
                Some(entry) => entry.ty,
                None => self.ty(fields)?,
            },
        };
        Ok(Operand { number, ty })
    }

    #[inline(always)]
    pub(super) fn typed_value(&mut self, fields: &mut Fields) -> Result<Value> {
        self.value(self.typed(fields)?)
    }

    #[inline(always)]
    pub(super) fn untyped_value(&mut self, fields: &mut Fields, ty: Type) -> Result<Value> {
        self.value(self.untyped(fields, ty)?)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, operand: Operand) -> Result<Value> {
        match self.locals.get(self.local_index(operand.number)) {
            Some(local) if local.ty == operand.ty && local.value.is_some() => Ok(local.value.unwrap()),
            _ => self.new_value(operand),
        }
    }

    pub(super) fn unfolder(&self) -> Unfolder<'_> {
        Unfolder { module: self.module, index: self.index, local: &self.constants }
    }

    #[inline(never)]
    fn new_value(&mut self, Operand { number, ty }: Operand) -> Result<Value> {
        if number >= self.next_number() {
            let placeholder =
                *self.placeholders.entry(number).or_insert_with(|| self.body.create(Op::Freeze, ty, &[]));
            return self.check_type(placeholder, ty);
        }
        let entry = self.index.values.get(number as usize).or_else(|| self.constants.get(number as usize));
        let value = match entry.filter(|entry| entry.ty == ty).ok_or_else(wrong_type)?.form {
            Form::Global(id) => self.body.global(ty, id, 0),
            Form::Bits(bits) => self.body.bits(ty, bits),
            _ if let Some(&known) = self.unfolded.get(&number) => known,
            _ => {
                let constant = self.unfolder().operand(number.into())?;
                let value = materialise(&mut self.body, self.block, Origin::NOWHERE, constant);
                if !self.body.is_constant(value) {
                    return Ok(value);
                }
                if number < self.index.values.entries.len() as u32 {
                    self.unfolded.insert(number, value);
                }
                value
            }
        };
        let index = self.local_index(number);
        if let Some(local) = self.locals.get_mut(index) {
            local.value = value.into();
        }
        Ok(value)
    }

    #[inline]
    pub(super) fn check_type(&self, value: Value, ty: Type) -> Result<Value> {
        if self.body.ty(value) == ty { Ok(value) } else { Err(wrong_type()) }
    }

    /// Gives an instruction the next number.
    #[inline(always)]
    pub(super) fn define(&mut self, value: Value) -> Result<()> {
        let ty = self.body.ty(value);
        if !self.placeholders.is_empty()
            && let Some(placeholder) = self.placeholders.remove(&self.next_number())
        {
            self.check_type(placeholder, ty)?;
            self.body.replace(placeholder, value);
        }
        self.locals.push(Local::defined(ty, value));
        Ok(())
    }

    /// An argument of the type `metadata`, whose number is that of a node, a string or a constant.
    pub(super) fn metadata_argument(&mut self, number: u32) -> Result<Value> {
        let id = match self.metadata_records().operand(self.scope, number.into()) {
            metadata::Operand::Node(id) => id,
            metadata::Operand::Null => {
                return Err(unknown("metadata node, string or constant", number.into()));
            }
            operand => self.module.metadata.add(Node::new(NodeKind::Value, vec![operand])),
        };
        Ok(self.body.metadata(id))
    }
}

#[cold]
fn wrong_type() -> Box<Diagnostic> {
    malformed("an operand has the wrong type")
}
