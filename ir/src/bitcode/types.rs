//! The table of types, with the typed pointers of LLVM 14 read as opaque ones.

use super::encodings::{address_space, at_most};
use super::stream::{self, Fields, Records};
use super::{malformed, unknown};
use crate::limits::MAX_NESTING;
use crate::reader::types::{check_member, check_parameter, check_result, vector};
use crate::verify::Verdict;
use crate::{Compound, Diagnostic, Module, Result, StructType, Type, Types};

const COUNT: u32 = 1;
const OPAQUE_STRUCT: u32 = 6;
const INTEGER: u32 = 7;
const TYPED_POINTER: u32 = 8;
const ARRAY: u32 = 11;
const VECTOR: u32 = 12;
const LITERAL_STRUCT: u32 = 18;
const NAME: u32 = 19;
const NAMED_STRUCT: u32 = 20;
const FUNCTION: u32 = 21;
const POINTER: u32 = 25;
const TARGET_EXTENSION: u32 = 26;
const BYTE: u32 = 27;

struct Record {
    code: u32,
    name: Box<[u8]>,
    operands: Vec<u64>,
}

/// The types by their numbers. Only a named struct may be used before its record, so those come first.
pub fn read(mut records: Records, module: &mut Module) -> Result<Vec<Type>> {
    let (mut all, mut table, mut operands) = (Vec::new(), Vec::new(), Vec::new());
    let (mut name, mut unnamed) = (Box::<[u8]>::default(), 0u32..);
    while let Some(code) = records.next_record(&mut operands)? {
        match code {
            COUNT => continue,
            NAME => {
                name = stream::bytes(&operands);
                continue;
            }
            OPAQUE_STRUCT | NAMED_STRUCT => {
                if name.is_empty() {
                    name = unnamed.next().unwrap_or_default().to_string().into_bytes().into();
                }
                let ty = module.types.declare(&name);
                module.named_types.push(ty);
                table.push(Some(ty));
            }
            _ => table.push(None),
        }
        all.push(Record { code, name: std::mem::take(&mut name), operands: operands.clone() });
    }
    for (number, record) in all.iter().enumerate() {
        table[number] = Some(Resolver { types: &module.types, table: &table }.resolve(number, record)?);
    }
    let table: Vec<Type> = table.into_iter().flatten().collect();
    if table.iter().any(|&ty| module.types.shape(ty).is_none()) || is_nested_too_deeply(&all) {
        return Err(Diagnostic::new(format!(
            "a type holds itself, or nests deeper than the limit of {MAX_NESTING}"
        )));
    }
    Ok(table)
}

/// A shape does not look into target extension types, but the printer does, through arrays and the like.
fn is_nested_too_deeply(all: &[Record]) -> bool {
    let mut depths = vec![0; all.len()];
    all.iter().enumerate().any(|(number, record)| {
        let operands = record.operands.get(1..).unwrap_or_default();
        let parts = match record.code {
            ARRAY | LITERAL_STRUCT | FUNCTION => operands,
            TARGET_EXTENSION => &operands[..record.operands[0] as usize],
            _ => return false,
        };
        depths[number] = 1 + parts.iter().filter_map(|&part| depths.get(part as usize)).max().unwrap_or(&0);
        depths[number] > MAX_NESTING + 1
    })
}

struct Resolver<'a> {
    types: &'a Types,
    table: &'a [Option<Type>],
}

impl Resolver<'_> {
    fn part(&self, number: u64, check: fn(&Types, Type) -> Verdict) -> Result<Type> {
        let ty = self.table.get(number as usize).copied().flatten().ok_or_else(|| unknown("type", number))?;
        check(self.types, ty).map_err(malformed)?;
        Ok(ty)
    }

    fn parts(&self, numbers: &[u64], check: fn(&Types, Type) -> Verdict) -> Result<Box<[Type]>> {
        numbers.iter().map(|&number| self.part(number, check)).collect()
    }

    fn fields(&self, mut fields: Fields) -> Result<StructType> {
        Ok(StructType { packed: fields.next()? != 0, fields: self.parts(fields.0, check_member)? })
    }

    fn resolve(&self, number: usize, record: &Record) -> Result<Type> {
        let (types, mut fields) = (self.types, Fields(&record.operands));
        if let Some(named) = self.table[number] {
            if record.code == NAMED_STRUCT {
                types.define(named, self.fields(fields)?);
            }
            return Ok(named);
        }
        Ok(match record.code {
            2 => Type::VOID,
            3 => Type::F32,
            4 => Type::F64,
            5 => Type::LABEL,
            10 => Type::F16,
            13 => Type::F80,
            14 => Type::F128,
            15 => Type::PPC_F128,
            16 => Type::METADATA,
            // What `x86_mmx` became.
            17 => Type::vector(Type::I64, 1),
            22 => Type::TOKEN,
            23 => Type::BF16,
            24 => Type::X86_AMX,
            INTEGER | BYTE => match at_most(fields.next()?, Type::MAX_BITS, "integer width")? {
                0 => return Err(malformed("an integer needs at least one bit")),
                bits => Type::int(bits),
            },
            TYPED_POINTER => {
                let _pointee = fields.next()?;
                Type::ptr(address_space(fields.or_zero())?)
            }
            POINTER => Type::ptr(address_space(fields.next()?)?),
            ARRAY => {
                let len = fields.next()?;
                types.array(self.part(fields.next()?, check_member)?, len)
            }
            VECTOR => {
                let lanes = at_most(fields.next()?, Type::MAX_LANES, "vector length")?;
                let element = self.part(fields.next()?, check_member)?;
                vector(types, element, lanes, fields.or_zero() != 0).map_err(malformed)?
            }
            LITERAL_STRUCT => types.intern(Compound::Struct(self.fields(fields)?)),
            FUNCTION => {
                let (variadic, result) = (fields.next()? != 0, self.part(fields.next()?, check_result)?);
                types.function(result, &self.parts(fields.0, check_parameter)?, variadic)
            }
            TARGET_EXTENSION => {
                let count = fields.next()?;
                let parameters = self.parts(fields.take(count)?, |_, _| Ok(()))?;
                let integers = fields.0.iter().map(|&each| at_most(each, u32::MAX, "parameter"));
                types.intern(Compound::TargetExtension {
                    name: String::from_utf8_lossy(&record.name).into(),
                    types: parameters,
                    integers: integers.collect::<Result<_>>()?,
                })
            }
            code => return Err(unknown("kind of type", code.into())),
        })
    }
}
