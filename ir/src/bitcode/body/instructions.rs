//! The choice of instruction by its record's code, and those that only compute. The verifier checks their types.

use smallvec::SmallVec;

use super::BodyReader;
use super::operands::Operand;
use crate::bitcode::stream::{Fields, signed};
use crate::bitcode::{encodings, malformed, unknown};
use crate::reader::types::shuffled;
use crate::verify::member_type;
use crate::{Op, Result, Type, Value};

#[derive(Clone, Copy)]
pub enum Incoming {
    Known(Value),
    /// By its number.
    Later(u32),
}

impl BodyReader<'_> {
    /// `None` for a call that is dropped.
    #[inline]
    pub(super) fn instruction(&mut self, code: u32, mut fields: Fields) -> Result<Option<Value>> {
        let fields = &mut fields;
        let value = match code {
            2 => self.binary(fields),
            3 => self.cast(fields),
            6 => self.extract_element(fields),
            7 => self.insert_element(fields),
            8 => self.shuffle(fields),
            10 => self.ret(fields),
            11 => self.branch(fields),
            12 => self.switch(fields),
            13 => return self.invoke(fields),
            15 => Ok(self.emit(Op::Unreachable, Type::VOID, &[])),
            16 => self.phi(fields),
            19 => self.alloca(fields),
            20 => self.load(fields, false),
            23 => self.va_arg(fields),
            26 => self.aggregate_operation(fields, Op::ExtractValue),
            27 => self.aggregate_operation(fields, Op::InsertValue),
            28 => self.compare(fields),
            29 => self.select(fields),
            31 => self.indirect_branch(fields),
            34 => return self.call(fields),
            36 => self.fence(fields),
            39 => self.typed_value(fields).map(|value| self.emit(Op::Resume, Type::VOID, &[value])),
            41 => self.load(fields, true),
            43 => self.gep(fields),
            44 => self.store(fields, false),
            45 => self.store(fields, true),
            46 => self.cmpxchg(fields),
            47 => self.landing_pad(fields),
            48 => self.funclet_return(fields, Op::CleanupRet),
            49 => self.funclet_return(fields, Op::CatchRet),
            50 => self.funclet_pad(fields, Op::CatchPad),
            51 => self.funclet_pad(fields, Op::CleanupPad),
            52 => self.catch_switch(fields),
            56 => self.unary(fields),
            57 => return self.call_branch(fields),
            58 => self.typed_value(fields).map(|value| self.emit(Op::Freeze, self.body.ty(value), &[value])),
            59 => self.atomic_rmw(fields),
            _ => Err(unknown("instruction", code.into())),
        };
        value.map(Some)
    }

    /// Emits an instruction whose record may end with its flags.
    #[inline(always)]
    fn emit_flagged(&mut self, op: Op, ty: Type, operands: &[Value], fields: &mut Fields) -> Value {
        let value = self.emit(op, ty, operands);
        if let Some(bits) = fields.optional() {
            self.body.set_flags(value, encodings::flags(op, bits));
        }
        value
    }

    /// Two operands of one type.
    #[inline(always)]
    fn pair(&mut self, fields: &mut Fields) -> Result<(Type, [Value; 2])> {
        let left = self.typed(fields)?;
        Ok((left.ty, [self.value(left)?, self.untyped_value(fields, left.ty)?]))
    }

    fn binary(&mut self, fields: &mut Fields) -> Result<Value> {
        let (ty, operands) = self.pair(fields)?;
        let element = self.module.types.as_scalable(ty).map_or(ty.element(), |(element, _)| element);
        let op = encodings::binary(fields.next()?, element.is_float())?;
        Ok(self.emit_flagged(op, ty, &operands, fields))
    }

    fn unary(&mut self, fields: &mut Fields) -> Result<Value> {
        let (operand, op) = (self.typed_value(fields)?, encodings::unary(fields.next()?)?);
        Ok(self.emit_flagged(op, self.body.ty(operand), &[operand], fields))
    }

    fn cast(&mut self, fields: &mut Fields) -> Result<Value> {
        let (operand, ty, op) =
            (self.typed_value(fields)?, self.ty(fields)?, encodings::cast(fields.next()?)?);
        let op = crate::reader::types::cast_of_bytes(op, self.body.ty(operand), ty).unwrap_or(op);
        Ok(self.emit_flagged(op, ty, &[operand], fields))
    }

    fn compare(&mut self, fields: &mut Fields) -> Result<Value> {
        let ((ty, operands), (op, predicate)) = (self.pair(fields)?, encodings::comparison(fields.next()?)?);
        let value = self.emit_flagged(op, self.module.types.with_element(ty, Type::I1), &operands, fields);
        self.body.set_variant(value, predicate);
        Ok(value)
    }

    fn select(&mut self, fields: &mut Fields) -> Result<Value> {
        let if_true = self.typed(fields)?;
        let if_false = self.untyped(fields, if_true.ty)?;
        let operands = [self.typed_value(fields)?, self.value(if_true)?, self.value(if_false)?];
        Ok(self.emit_flagged(Op::Select, if_true.ty, &operands, fields))
    }

    /// A vector, and the type of its lanes.
    fn vector(&mut self, fields: &mut Fields) -> Result<(Value, Type)> {
        let vector = self.typed(fields)?;
        Ok((self.value(vector)?, self.module.types.member(vector.ty, 0).unwrap_or(vector.ty)))
    }

    fn extract_element(&mut self, fields: &mut Fields) -> Result<Value> {
        let ((vector, element), lane) = (self.vector(fields)?, self.typed_value(fields)?);
        Ok(self.emit(Op::ExtractElement, element, &[vector, lane]))
    }

    fn insert_element(&mut self, fields: &mut Fields) -> Result<Value> {
        let (vector, element) = self.vector(fields)?;
        let operands = [vector, self.untyped_value(fields, element)?, self.typed_value(fields)?];
        Ok(self.emit(Op::InsertElement, self.body.ty(vector), &operands))
    }

    fn shuffle(&mut self, fields: &mut Fields) -> Result<Value> {
        let ((ty, [one, other]), mask) = (self.pair(fields)?, self.typed_value(fields)?);
        let ty = shuffled(&self.module.types, ty, self.body.ty(mask)).map_err(malformed)?;
        Ok(self.emit(Op::ShuffleVector, ty, &[one, other, mask]))
    }

    fn aggregate_operation(&mut self, fields: &mut Fields, op: Op) -> Result<Value> {
        let aggregate = self.typed_value(fields)?;
        let inserted = if op == Op::InsertValue { Some(self.typed_value(fields)?) } else { None };
        let indices = fields.0.iter().map(|&index| encodings::at_most(index, u32::MAX, "index"));
        let (ty, indices) = (self.body.ty(aggregate), indices.collect::<Result<SmallVec<[u32; 4]>>>()?);
        let member = member_type(self.module, ty, &indices).map_err(malformed)?;
        Ok(self.body.append_member_access(self.block, aggregate, inserted, member, &indices))
    }

    /// Its values are at signed distances.
    fn phi(&mut self, fields: &mut Fields) -> Result<Value> {
        let ty = self.ty(fields)?;
        let (entries, flags) = fields.0.as_chunks();
        for &[distance, block] in entries {
            let number = self.next_number().wrapping_sub(signed(distance) as u32);
            let incoming = if number < self.next_number() {
                Incoming::Known(self.value(Operand { number, ty })?)
            } else {
                Incoming::Later(number)
            };
            self.incoming.push((incoming, self.numbered_block(block)?));
        }
        let phi = self.emit_flagged(Op::Phi, ty, &[], &mut Fields(flags));
        self.phis.push((phi, self.incoming.len()));
        Ok(phi)
    }

    pub(super) fn fill_phis(&mut self) -> Result<()> {
        self.phi_entries.reset(&self.body);
        let mut start = 0;
        for &(phi, end) in &self.phis {
            for &(incoming, from) in &self.incoming[std::mem::replace(&mut start, end)..end] {
                let value = match incoming {
                    Incoming::Known(value) => value,
                    Incoming::Later(number) => {
                        self.known_local(number).ok_or_else(|| unknown("value", number.into()))?
                    }
                };
                self.phi_entries.add(phi, from, value).map_err(malformed)?;
            }
            self.phi_entries.fill(&mut self.body, phi).map_err(malformed)?;
        }
        Ok(())
    }
}
