//! `call`, `invoke` and `callbr`, with inline assembly and operand bundles.

use super::BodyReader;
use super::operands::Operand;
use crate::bitcode::stream::{Fields, pick};
use crate::bitcode::{encodings, malformed};
use crate::intrinsic::Intrinsic;
use crate::reader::calls;
use crate::{AttributeList, Bundle, CallInfo, CallingConvention, Cursor, Op, Result, TailKind, Type, Value};

const CONVENTION_MASK: u64 = 0x3ff;
const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const NO_TAIL: u64 = 1 << 16;
const HAS_FLAGS: u64 = 1 << 17;

/// In a bundle, it comes before an operand that is metadata.
const METADATA_MARK: u64 = 1 << 31;

/// What a record says before the type of the callee.
struct Header {
    op: Op,
    attributes: u64,
    convention: u64,
    tail: TailKind,
}

impl BodyReader<'_> {
    pub(super) fn bundle(&mut self, mut fields: Fields) -> Result<()> {
        let (tag, mut operands) = (fields.next()?, Vec::new());
        while let Some(&first) = fields.0.first() {
            operands.push(if first == METADATA_MARK {
                fields.next().and_then(|_| self.untyped(&mut fields, Type::METADATA))?
            } else {
                self.typed(&mut fields)?
            });
        }
        self.bundles.push((tag, operands));
        Ok(())
    }

    pub(super) fn call(&mut self, fields: &mut Fields) -> Result<Option<Value>> {
        let (attributes, bits) = (fields.next()?, fields.next()?);
        let flags = if bits & HAS_FLAGS != 0 { fields.next()? } else { 0 };
        let tail = match () {
            () if bits & NO_TAIL != 0 => TailKind::NoTail,
            () if bits & MUST_TAIL != 0 => TailKind::MustTail,
            () if bits & TAIL != 0 => TailKind::Tail,
            () => TailKind::None,
        };
        let value =
            self.finish_call(Header { op: Op::Call, attributes, convention: bits >> 1, tail }, fields)?;
        Ok(value.inspect(|&value| self.body.set_flags(value, encodings::flags(Op::Call, flags))))
    }

    pub(super) fn invoke(&mut self, fields: &mut Fields) -> Result<Option<Value>> {
        let (attributes, convention) = (fields.next()?, fields.next()?);
        self.successors(fields.take(2)?)?;
        self.finish_call(Header { op: Op::Invoke, attributes, convention, tail: TailKind::None }, fields)
    }

    pub(super) fn call_branch(&mut self, fields: &mut Fields) -> Result<Option<Value>> {
        let (attributes, convention) = (fields.next()?, fields.next()? >> 1);
        self.successor(fields.next()?)?;
        let count = fields.next()?;
        self.successors(fields.take(count)?)?;
        self.finish_call(Header { op: Op::CallBr, attributes, convention, tail: TailKind::None }, fields)
    }

    fn push_argument(&mut self, operand: Operand) -> Result<()> {
        let value = match operand.ty {
            Type::METADATA => self.metadata_argument(operand.number)?,
            _ => self.value(operand)?,
        };
        self.operands.push(value);
        Ok(())
    }

    fn finish_call(&mut self, header: Header, fields: &mut Fields) -> Result<Option<Value>> {
        let (module, index) = (self.module, self.index);
        let signature = module.types.as_function(self.ty(fields)?);
        let signature = signature.ok_or_else(|| malformed("a call has no function type"))?;
        let callee = self.typed(fields)?;
        let global = index.values.get(callee.number as usize).and_then(|entry| entry.as_global());
        let global = global.filter(|_| header.op == Op::Call).map(|id| &module.globals[id]);
        let intrinsic = global.and_then(|global| global.intrinsic());
        if let Some(global) =
            global.filter(|_| intrinsic == Some(Intrinsic::Debug) && signature.result.is_void())
        {
            self.bundles.clear();
            return self.debug_call(&global.name, signature, fields).map(|()| None);
        }
        let target = match self.unfolder().inline_asm(callee.number.into())? {
            Some(asm) => self.body.inline_asm(asm),
            None => self.value(callee)?,
        };
        self.operands.clear();
        self.operands.push(target);
        for &ty in &signature.params {
            self.push_argument(self.untyped(fields, ty)?)?;
        }
        while signature.variadic && !fields.is_empty() {
            self.push_argument(self.typed(fields)?)?;
        }
        let AttributeList { function, result, params } =
            pick(&index.attribute_lists, header.attributes, "attribute list")?;
        let params = params[..params.len().min(self.operands.len() - 1)].into();
        let mut info = CallInfo {
            fixed_arguments: signature.variadic.then_some(signature.params.len() as u32),
            convention: CallingConvention((header.convention & CONVENTION_MASK) as u16),
            tail: header.tail,
            attributes: AttributeList { function: *function, result: *result, params },
            ..CallInfo::default()
        };
        let intrinsic = calls::upgrade((module, &self.body), intrinsic, &mut self.operands, &mut info);
        if !self.bundles.is_empty() {
            info.bundles = self.take_bundles()?;
        }
        let value =
            calls::create(&mut self.body, (header.op, signature.result), intrinsic, &self.operands, info);
        Ok(value.inspect(|&value| self.body.insert(value, Cursor::End(self.block))))
    }

    fn take_bundles(&mut self) -> Result<Box<[Bundle]>> {
        let bundles = std::mem::take(&mut self.bundles).into_iter().map(|(tag, operands)| {
            let tag = pick(&self.index.bundle_tags, tag, "bundle tag")?;
            self.index.allowance.spend_bytes(tag.len())?;
            operands.iter().try_for_each(|&operand| self.push_argument(operand))?;
            Ok(Bundle { tag: tag.clone(), operand_count: operands.len() as u32 })
        });
        bundles.collect()
    }
}
