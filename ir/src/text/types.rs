//! Types, with the typed pointers of LLVM 14 read as opaque ones.

use smallvec::SmallVec;

use super::lexer::is_name_byte;
use super::parser::Parser;
use crate::reader::types;
use crate::{Compound, Diagnostic, FunctionType, Op, Result, StructType, Type};

pub(super) type TypeList = SmallVec<[Type; 8]>;

impl Parser<'_> {
    /// Any type, `void` too.
    #[inline]
    pub fn any_type(&mut self) -> Result<Type> {
        let start = self.offset();
        let ty = match self.peek() {
            b'i' if let Some((bits @ 1..=128, end)) = self.digits_at(self.position + 1) => {
                self.seek(end);
                Type::int(bits as u32)
            }
            b'p' if self.eat_word("ptr") => {
                if self.peek() == b'a' {
                    Type::ptr(self.address_space()?.unwrap_or(0))
                } else {
                    Type::PTR
                }
            }
            _ => self.rarer_type()?,
        };
        if matches!(self.peek(), b'*' | b'(' | b'a') { self.type_suffixes(start, ty) } else { Ok(ty) }
    }

    /// A type that a value can have.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Type> {
        match self.common_type() {
            Some(ty) => Ok(ty),
            None => self.non_void_type(),
        }
    }

    /// The types that make up most of a file, where what follows shows that they end there.
    #[inline(never)]
    fn common_type(&mut self) -> Option<Type> {
        let text: &[u8; 10] = self.rest().first_chunk()?;
        let (ty, length) = match text {
            [b'i', b'3', b'2', ..] => (Type::I32, 3),
            [b'p', b't', b'r', ..] => (Type::PTR, 3),
            [b'i', b'6', b'4', ..] => (Type::I64, 3),
            [b'i', b'8', ..] => (Type::I8, 2),
            [b'i', b'1', b'6', ..] => (Type::I16, 3),
            [b'i', b'1', ..] => (Type::I1, 2),
            [b'f', b'l', b'o', b'a', b't', ..] => (Type::F32, 5),
            _ => return None,
        };
        self.position += match (text[length], text[length + 1]) {
            (b' ', b'%' | b'@' | b'[' | b'-' | b'0'..=b'9' | b'b'..=b'z') => length + 1,
            (b',', _) => length,
            (b' ', b'a') if ty == Type::PTR => return self.common_pointer(),
            _ => return None,
        };
        Some(ty)
    }

    /// The same for a GPU's pointers.
    fn common_pointer(&mut self) -> Option<Type> {
        const START: &[u8] = b"ptr addrspace(";
        let (digit, length) = match *self.rest().strip_prefix(START)? {
            [digit @ b'0'..=b'9', b')', b' ', b'%' | b'@', ..] => (digit, 3),
            [digit @ b'0'..=b'9', b')', b',', ..] => (digit, 2),
            _ => return None,
        };
        self.position += START.len() + length;
        Some(Type::ptr((digit - b'0').into()))
    }

    #[inline(never)]
    fn non_void_type(&mut self) -> Result<Type> {
        let start = self.offset();
        match self.any_type()? {
            Type::VOID => Err(Diagnostic::at(start, "only a function's result can be `void`")),
            ty => Ok(ty),
        }
    }

    /// `addrspace(n)`, if it is there.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.expect(b'(')?;
        let (layout, start) = (&self.module.layout, self.offset());
        let space = match self.peek() {
            b'"' => match self.raw_string()? {
                b"A" => layout.alloca_space,
                b"G" => layout.global_space,
                b"P" => layout.program_space,
                _ => return Err(Diagnostic::at(start, "unknown symbolic address space")),
            },
            _ => self.number_up_to(Type::MAX_ADDRESS_SPACE, "address space")?,
        };
        self.expect(b')')?;
        Ok(Some(space))
    }

    fn type_suffixes(&mut self, start: u32, mut ty: Type) -> Result<Type> {
        loop {
            ty = if self.eat(b'*') {
                Type::PTR
            } else if let Some(space) = self.address_space()? {
                self.expect(b'*')?;
                Type::ptr(space)
            } else if self.peek() == b'(' {
                self.nested(|parser| parser.function_type(start, ty))?
            } else {
                return Ok(ty);
            };
        }
    }

    /// The type whose text runs from `start` to the cursor.
    fn compound(&mut self, start: u32, make: impl FnOnce() -> Compound) -> Type {
        let (text, types) = (self.since(start), &self.module.types);
        *self.compounds.entry(text).or_insert_with(|| types.intern(make()))
    }

    pub fn check_result_type(&self, start: u32, result: Type) -> Result<()> {
        types::check_result(&self.module.types, result).map_err(|message| Diagnostic::at(start, message))
    }

    pub fn parameter_type(&mut self) -> Result<Type> {
        let (start, ty) = (self.offset(), self.ty()?);
        types::check_parameter(&self.module.types, ty).map_err(|message| Diagnostic::at(start, message))?;
        Ok(ty)
    }

    /// The types in parentheses, and whether `...` ends them. `rest` reads what follows each.
    pub fn parameters(&mut self, mut rest: impl FnMut(&mut Self) -> Result<()>) -> Result<(TypeList, bool)> {
        self.expect(b'(')?;
        let mut params = TypeList::new();
        while self.next_item(params.is_empty(), b')')? {
            if self.eat_word("...") {
                self.expect(b')')?;
                return Ok((params, true));
            }
            params.push(self.parameter_type()?);
            rest(self)?;
        }
        Ok((params, false))
    }

    fn function_type(&mut self, start: u32, result: Type) -> Result<Type> {
        self.check_result_type(start, result)?;
        let (params, variadic) = self.parameters(|_| Ok(()))?;
        Ok(self.compound(start, || {
            Compound::Function(FunctionType { result, params: params[..].into(), variadic })
        }))
    }

    fn rarer_type(&mut self) -> Result<Type> {
        let start = self.offset();
        match self.peek() {
            b'%' => {
                let name = self.name()?;
                let ty = self.symbols.types.get(&*name.bytes());
                return ty.copied().ok_or_else(|| self.undefined(start, "type"));
            }
            b'[' | b'<' | b'{' => return self.nested(Self::bracketed_type),
            // A byte type differs from an integer only to an optimiser.
            b'i' | b'b' if self.byte_at(self.position + 1).is_ascii_digit() => {
                self.position += 1;
                return match self.number_up_to(Type::MAX_BITS, "integer width")? {
                    0 => Err(Diagnostic::at(start, "an integer needs at least one bit")),
                    bits => Ok(Type::int(bits)),
                };
            }
            _ => {}
        }
        let word = self.word();
        let ty = match word {
            b"void" => Type::VOID,
            b"float" => Type::F32,
            b"double" => Type::F64,
            b"half" => Type::F16,
            b"bfloat" => Type::BF16,
            b"x86_fp80" => Type::F80,
            b"fp128" => Type::F128,
            b"ppc_fp128" => Type::PPC_F128,
            b"label" => Type::LABEL,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"x86_amx" => Type::X86_AMX,
            b"x86_mmx" => Type::vector(Type::I64, 1),
            b"target" => return self.nested(Self::target_type),
            _ => return Err(self.expected("a type")),
        };
        self.advance(word.len());
        Ok(ty)
    }

    /// What a cast means whose text began at `start`.
    #[inline]
    pub fn cast_since(&self, start: u32, op: Op, from: Type, to: Type) -> Op {
        let is_byte_type = |word: &[u8]| matches!(word, [b'b', b'0'..=b'9', ..]);
        let has_bytes =
            || self.since(start).split(|byte| byte.is_ascii_whitespace() || *byte == b'(').any(is_byte_type);
        types::cast_of_bytes(op, from, to).filter(|_| has_bytes()).unwrap_or(op)
    }

    fn member_type(&mut self) -> Result<Type> {
        let (start, ty) = (self.offset(), self.ty()?);
        types::check_member(&self.module.types, ty).map_err(|message| Diagnostic::at(start, message))?;
        Ok(ty)
    }

    pub fn at_struct(&self) -> bool {
        let mut ahead = self.lexer;
        ahead.eat(b'<');
        ahead.peek() == b'{'
    }

    /// The fields, and whether they are packed.
    pub fn struct_fields(&mut self) -> Result<(TypeList, bool)> {
        let (packed, mut fields) = (self.eat(b'<'), TypeList::new());
        self.expect(b'{')?;
        while self.next_item(fields.is_empty(), b'}')? {
            fields.push(self.member_type()?);
        }
        if packed {
            self.expect(b'>')?;
        }
        Ok((fields, packed))
    }

    fn times(&mut self) -> Result<()> {
        if self.peek() == b'x' && !is_name_byte(self.byte_at(self.position + 1)) {
            self.advance(1);
            return Ok(());
        }
        Err(self.expected("`x`"))
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        let start = self.offset();
        if self.at_struct() {
            let (fields, packed) = self.struct_fields()?;
            return Ok(
                self.compound(start, || Compound::Struct(StructType { fields: fields[..].into(), packed }))
            );
        }
        if self.eat(b'[') {
            let len = self.number()?;
            self.times()?;
            let element = self.member_type()?;
            self.expect(b']')?;
            return Ok(self.compound(start, || Compound::Array { element, len }));
        }
        self.expect(b'<')?;
        let scalable = self.eat_word("vscale");
        if scalable {
            self.times()?;
        }
        let lanes = self.number_up_to(Type::MAX_LANES, "vector length")?;
        self.times()?;
        let element = self.ty()?;
        self.expect(b'>')?;
        types::vector(&self.module.types, element, lanes, scalable)
            .map_err(|message| Diagnostic::at(start, message))
    }

    fn target_type(&mut self) -> Result<Type> {
        let start = self.offset();
        self.take_word();
        self.expect(b'(')?;
        let (name, mut types, mut integers) = (self.text()?, Vec::new(), Vec::new());
        while self.next_item(false, b')')? {
            if self.peek().is_ascii_digit() || !integers.is_empty() {
                integers.push(self.number_up_to(u32::MAX, "parameter")?);
            } else {
                types.push(self.any_type()?);
            }
        }
        Ok(self.compound(start, || Compound::TargetExtension {
            name,
            types: types.into(),
            integers: integers.into(),
        }))
    }
}
