//! Constants. They refer to each other by number, in any order, so a table keeps their records and
//! [`Unfolder`] makes the tree of one when it is used.

use std::ops::Range;

use super::attributes::{bounds, width};
use super::encodings::{self, fit_words};
use super::stream::{self, Fields, Records, signed};
use super::{Index, malformed, unknown};
use crate::limits::MAX_NESTING;
use crate::reader::constants::{self, from_words};
use crate::reader::types::{cast_of_bytes, has_constants};
use crate::{
    Compound, Constant, ConstantExpr, ConstantKind, Diagnostic, Flags, GlobalId, InlineAsm, Module, Op,
    Result, Type, mask,
};

const SET_TYPE: u32 = 1;
const NULL: u32 = 2;
const UNDEF: u32 = 3;
const INTEGER: u32 = 4;
const WIDE_INTEGER: u32 = 5;
const FLOAT: u32 = 6;
const AGGREGATE: u32 = 7;
const STRING: u32 = 8;
const TERMINATED_STRING: u32 = 9;
const BINARY: u32 = 10;
const CAST: u32 = 11;
const PLAIN_GEP: u32 = 12;
const SELECT: u32 = 13;
const EXTRACT_ELEMENT: u32 = 14;
const INSERT_ELEMENT: u32 = 15;
const SHUFFLE: u32 = 16;
const COMPARE: u32 = 17;
const RESIZING_SHUFFLE: u32 = 19;
const INBOUNDS_GEP: u32 = 20;
pub const BLOCK_ADDRESS: u32 = 21;
const DATA: u32 = 22;
const GEP_WITH_RANGE_INDEX: u32 = 24;
const UNARY: u32 = 25;
const POISON: u32 = 26;
const DSO_LOCAL_EQUIVALENT: u32 = 27;
const NO_CFI: u32 = 29;
const INLINE_ASM: u32 = 30;
const GEP_WITH_RANGE: u32 = 31;
const GEP: u32 = 32;
const POINTER_AUTHENTICATION: Range<u32> = 33..35;
const BYTE: u32 = 35;
const WIDE_BYTE: u32 = 36;

#[derive(Clone, Debug)]
pub enum Form {
    Global(GlobalId),
    /// A scalar of at most 64 bits.
    Bits(u64),
    /// In [`Table::bytes`].
    Bytes(Range<u32>),
    /// A code, and its operands in [`Table::operands`].
    Record(u32, Range<u32>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub ty: Type,
    pub form: Form,
}

impl Entry {
    #[inline]
    pub fn as_global(&self) -> Option<GlobalId> {
        if let Form::Global(id) = self.form { Some(id) } else { None }
    }
}

/// A run of values that are all constants.
#[derive(Debug, Default)]
pub struct Table {
    /// The number of the first.
    pub first: usize,
    pub entries: Vec<Entry>,
    operands: Vec<u64>,
    bytes: Vec<u8>,
}

fn append<T>(pool: &mut Vec<T>, items: impl Iterator<Item = T>) -> Result<Range<u32>> {
    let start = pool.len() as u32;
    pool.extend(items);
    Ok(start..u32::try_from(pool.len()).map_err(|_| Diagnostic::new("the constants are too large"))?)
}

fn slice<'a, T>(pool: &'a [T], range: &Range<u32>) -> &'a [T] {
    &pool[range.start as usize..range.end as usize]
}

impl Table {
    pub fn reset(&mut self, first: usize) {
        self.first = first;
        self.entries.clear();
        self.operands.clear();
        self.bytes.clear();
    }

    /// Adds the constants of a block.
    pub fn read(&mut self, mut records: Records, types: &[Type], operands: &mut Vec<u64>) -> Result<()> {
        let mut ty = Type::I32;
        while let Some(code) = records.next_record(operands)? {
            let mut fields = Fields(operands);
            let is_small = (ty.is_int() || ty.is_float()) && ty.bits() <= 64;
            let form = match code {
                SET_TYPE => {
                    ty = *fields.pick(types, "type")?;
                    continue;
                }
                NULL if is_small || ty.is_ptr() => Form::Bits(0),
                INTEGER | BYTE if is_small && ty.is_int() => {
                    Form::Bits(signed(fields.next()?) as u64 & mask(ty.bits()))
                }
                FLOAT if is_small && ty.is_float() => Form::Bits(fields.next()? & mask(ty.bits())),
                STRING | TERMINATED_STRING => {
                    let terminator = (code == TERMINATED_STRING).then_some(0);
                    Form::Bytes(append(
                        &mut self.bytes,
                        operands.iter().map(|&byte| byte as u8).chain(terminator),
                    )?)
                }
                _ => Form::Record(code, append(&mut self.operands, operands.iter().copied())?),
            };
            self.entries.push(Entry { ty, form });
        }
        Ok(())
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&Entry> {
        self.entries.get(number.wrapping_sub(self.first))
    }

    /// The global that a value is.
    pub fn global(&self, number: u64) -> Result<GlobalId> {
        self.get(number as usize).and_then(Entry::as_global).ok_or_else(|| unknown("global", number))
    }

    /// The operands of each `blockaddress`.
    pub fn block_addresses(&self) -> impl Iterator<Item = &[u64]> {
        self.entries.iter().filter_map(|entry| match &entry.form {
            Form::Record(BLOCK_ADDRESS, range) => Some(slice(&self.operands, range)),
            _ => None,
        })
    }

    /// The function and the number of the block in a `blockaddress`.
    pub fn addressed_block(&self, operands: &[u64]) -> Result<(GlobalId, u64)> {
        let &[_, function, block] = operands else { return Err(malformed("a `blockaddress` is invalid")) };
        Ok((self.global(function)?, block))
    }
}

pub struct Unfolder<'a> {
    pub module: &'a Module,
    pub index: &'a Index,
    /// The constants of the function that is being read, if any.
    pub local: &'a Table,
}

fn mismatch() -> Box<Diagnostic> {
    malformed("a constant does not fit its type")
}

impl Unfolder<'_> {
    #[inline]
    fn find(&self, number: u64) -> Option<(&Table, &Entry)> {
        let within = |table| Some((table, Table::get(table, number as usize)?));
        within(&self.index.values).or_else(|| within(self.local))
    }

    /// A constant that stays one.
    pub fn constant(&self, number: u64) -> Result<Constant> {
        self.unfold(number, false, 0)
    }

    /// An operand of an instruction, which may hold expressions that LLVM no longer has.
    pub fn operand(&self, number: u64) -> Result<Constant> {
        self.unfold(number, true, 0)
    }

    pub fn inline_asm(&self, number: u64) -> Result<Option<InlineAsm>> {
        let Some((table, Entry { form: Form::Record(INLINE_ASM, range), .. })) = self.find(number) else {
            return Ok(None);
        };
        self.index.allowance.spend_bytes(range.len())?;
        let mut fields = Fields(slice(&table.operands, range));
        let (_signature, flags) = (fields.next()?, fields.next()?);
        let mut string = || fields.next().and_then(|length| fields.take(length));
        Ok(Some(InlineAsm {
            text: stream::bytes(string()?),
            constraints: stream::text(string()?),
            side_effects: flags & 1 != 0,
            align_stack: flags & 2 != 0,
            intel_dialect: flags & 4 != 0,
            may_unwind: flags & 8 != 0,
        }))
    }

    fn unfold(&self, number: u64, expands: bool, depth: u32) -> Result<Constant> {
        if depth > MAX_NESTING {
            return Err(Diagnostic::new(format!(
                "a constant holds itself, or nests deeper than the limit of {MAX_NESTING}"
            )));
        }
        let (table, &Entry { ty, ref form }) =
            self.find(number).ok_or_else(|| unknown("constant", number))?;
        let kind = match form {
            &Form::Global(id) => ConstantKind::Global(id),
            &Form::Bits(bits) => ConstantKind::Bits(bits),
            Form::Bytes(range) => {
                let array = Compound::Array { element: Type::I8, len: range.len() as u64 };
                if self.module.types.compound(ty) != Some(&array) {
                    return Err(mismatch());
                }
                self.index.allowance.spend(range.len() / 32)?;
                constants::bytes(slice(&table.bytes, range).into())
            }
            Form::Record(code, range) => {
                let operands = slice(&table.operands, range);
                if !operands.is_empty() {
                    // A wide integer's words are padded to its type.
                    let padding = if ty.element().is_int() { ty.bits() as usize / 256 } else { 0 };
                    self.index.allowance.spend(operands.len() + padding)?;
                }
                self.record(ty, *code, Fields(operands), expands, depth + 1)?
            }
        };
        Ok(Constant::new(ty, kind))
    }

    fn record(
        &self,
        ty: Type,
        code: u32,
        mut fields: Fields,
        expands: bool,
        depth: u32,
    ) -> Result<ConstantKind> {
        let (module, values) = (self.module, &self.index.values);
        let address =
            |id: GlobalId| if module.globals[id].pointer_type() == ty { Ok(id) } else { Err(mismatch()) };
        Ok(match code {
            NULL | UNDEF | POISON if !has_constants(&module.types, ty) => return Err(mismatch()),
            NULL => Constant::zero(ty).kind,
            UNDEF => ConstantKind::Undef,
            POISON => ConstantKind::Poison,
            INTEGER | WIDE_INTEGER | BYTE | WIDE_BYTE | FLOAT => {
                let element = module.types.as_scalable(ty).map_or(ty.element(), |(element, _)| element);
                let scalar = scalar(element, code, fields.0).ok_or_else(mismatch)?;
                if element == ty { scalar } else { constants::splat(Constant::new(element, scalar)) }
            }
            AGGREGATE | DATA => self.members(ty, code, fields.0, depth)?,
            BLOCK_ADDRESS => {
                let (function, block) = values.addressed_block(fields.0)?;
                ConstantKind::BlockAddress(self.index.block_addresses[&address(function)?][&block])
            }
            DSO_LOCAL_EQUIVALENT | NO_CFI => {
                let (_type, id) = (fields.next()?, address(values.global(fields.next()?)?)?);
                if code == NO_CFI { ConstantKind::NoCfi(id) } else { ConstantKind::DsoLocalEquivalent(id) }
            }
            INLINE_ASM => return Err(malformed("inline assembly can only be called")),
            _ if POINTER_AUTHENTICATION.contains(&code) => {
                return Err(Diagnostic::new("`ptrauth` constants are not supported"));
            }
            _ => {
                Some(self.expression(ty, code, fields, expands, depth)?)
                    .filter(|constant| constant.ty == ty)
                    .ok_or_else(mismatch)?
                    .kind
            }
        })
    }

    fn members(&self, ty: Type, code: u32, operands: &[u64], depth: u32) -> Result<ConstantKind> {
        let types = &self.module.types;
        if types.member_count(ty) != Some(operands.len() as u64) {
            return Err(mismatch());
        }
        let mut members = constants::Members::new(self.module, ty, operands.len());
        for (index, &operand) in (0..).zip(operands) {
            let wanted = types.member(ty, index).ok_or_else(mismatch)?;
            let member = match code {
                AGGREGATE => self.unfold(operand, false, depth)?,
                _ if (wanted.is_int() || wanted.is_float()) && wanted.bits() <= 64 => {
                    Constant::new(wanted, ConstantKind::Bits(operand & mask(wanted.bits())))
                }
                _ => return Err(mismatch()),
            };
            members.push(Some(member).filter(|member| member.ty == wanted).ok_or_else(mismatch)?);
        }
        Ok(members.finish())
    }

    fn expression(
        &self,
        ty: Type,
        code: u32,
        mut fields: Fields,
        expands: bool,
        depth: u32,
    ) -> Result<Constant> {
        let (mut flags, mut source) = (Flags::empty(), Type::VOID);
        // The types that some records give for their operands add nothing.
        let (op, numbers) = match (code, fields.0) {
            (BINARY, &[number, left, right, ref rest @ ..]) => {
                let op = encodings::binary(number, ty.element().is_float())?;
                flags = encodings::flags(op, Fields(rest).or_zero());
                (op, vec![left, right])
            }
            (UNARY, &[number, operand, ..]) => (encodings::unary(number)?, vec![operand]),
            (CAST, &[number, _, operand, ..]) => (encodings::cast(number)?, vec![operand]),
            (COMPARE, &[_, left, right, predicate, ..]) => {
                let (op, variant) = encodings::comparison(predicate)?;
                source = Type::int(variant.into());
                (op, vec![left, right])
            }
            (SELECT, &[condition, one, other]) => (Op::Select, vec![condition, one, other]),
            (EXTRACT_ELEMENT, &[_, vector, _, lane]) => (Op::ExtractElement, vec![vector, lane]),
            (INSERT_ELEMENT, &[vector, value, _, lane]) => (Op::InsertElement, vec![vector, value, lane]),
            (SHUFFLE, &[one, other, mask]) | (RESIZING_SHUFFLE, &[_, one, other, mask]) => {
                (Op::ShuffleVector, vec![one, other, mask])
            }
            (PLAIN_GEP | INBOUNDS_GEP | GEP_WITH_RANGE_INDEX | GEP_WITH_RANGE | GEP, _) => {
                source = *fields.pick(&self.index.types, "type")?;
                let bits = match code {
                    PLAIN_GEP | INBOUNDS_GEP => (code == INBOUNDS_GEP).into(),
                    GEP_WITH_RANGE_INDEX => fields.next()? & 1,
                    _ => fields.next()?,
                };
                if code == GEP_WITH_RANGE {
                    let bits = width(fields.next()?)?;
                    bounds(&mut fields, bits)?;
                }
                flags = encodings::flags(Op::Gep, bits);
                let (_type, base) = (fields.next()?, fields.next()?);
                (Op::Gep, std::iter::once(base).chain(fields.0.iter().skip(1).step_by(2).copied()).collect())
            }
            _ => return Err(unknown("kind of constant", code.into())),
        };
        if !constants::is_readable(op, expands) {
            return Err(Diagnostic::new(format!("a constant `{}` is not supported here", op.name())));
        }
        let operands = numbers.into_iter().map(|number| self.unfold(number, expands, depth));
        let operands: Box<[Constant]> = operands.collect::<Result<_>>()?;
        let op = cast_of_bytes(op, operands[0].ty, ty).unwrap_or(op);
        let expr = ConstantExpr { op, flags, source, operands };
        constants::expression(self.module, expr, ty)
            .map_err(|message| Diagnostic::new(format!("invalid constant `{}`: {message}", op.name())))
    }
}

fn scalar(ty: Type, code: u32, operands: &[u64]) -> Option<ConstantKind> {
    let fit = |words: &mut dyn Iterator<Item = u64>| Some(from_words(fit_words(words, ty.bits())));
    match (code, operands) {
        (INTEGER | BYTE, &[number]) if ty.is_int() => {
            let number = signed(number);
            fit(&mut [number as u64].into_iter().chain(std::iter::repeat((number >> 63) as u64)))
        }
        (WIDE_INTEGER | WIDE_BYTE, _) if ty.is_int() => {
            fit(&mut operands.iter().map(|&word| signed(word) as u64))
        }
        // The first operand holds the top 64 of the 80 bits.
        (FLOAT, &[high, low]) if ty == Type::F80 => {
            fit(&mut [high << 16 | low & 0xffff, high >> 48].into_iter())
        }
        (FLOAT, _) if ty.is_float() => fit(&mut operands.iter().copied()),
        _ => None,
    }
}
