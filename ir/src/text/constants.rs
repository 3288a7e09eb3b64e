//! Constants and constant expressions.

use super::parser::Parser;
use crate::reader::constants;
use crate::reader::types::has_constants;
use crate::{
    Compound, Constant, ConstantExpr, ConstantKind, Diagnostic, FloatPredicate, IntPredicate, Op, Result,
    Type,
};

impl Parser<'_> {
    pub fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    #[cold]
    fn mismatch(&self, start: u32, ty: Type) -> Box<Diagnostic> {
        Diagnostic::at(
            start,
            format!("this constant does not have the type `{}`", self.module.types.spell(ty)),
        )
    }

    pub fn constant(&mut self, ty: Type) -> Result<Constant> {
        let (start, types) = (self.offset(), &self.module.types);
        let kind = match self.peek() {
            b'0'..=b'9' | b'-' | b'+' => self.literal(ty)?,
            b'u' | b's' if self.rest()[1..].starts_with(b"0x") => self.literal(ty)?,
            b'f' if self.rest().starts_with(b"f0x") => self.literal(ty)?,
            b'@' => ConstantKind::Global(self.global_of_type(ty)?),
            b'[' | b'{' | b'<' => self.nested(|parser| parser.members(ty))?,
            b'c' if self.word() == b"c" => {
                self.advance(1);
                let bytes = self.string()?;
                if types.compound(ty) != Some(&Compound::Array { element: Type::I8, len: bytes.len() as u64 })
                {
                    return Err(self.mismatch(start, ty));
                }
                constants::bytes(bytes.into())
            }
            _ => {
                let has_values = || has_constants(types, ty);
                let (kind, fits) = match self.take_word() {
                    b"true" => (ConstantKind::Bits(1), ty == Type::I1),
                    b"false" => (ConstantKind::Bits(0), ty == Type::I1),
                    b"null" => (ConstantKind::Bits(0), ty.is_ptr()),
                    b"none" => (ConstantKind::Zero, ty == Type::TOKEN),
                    b"undef" => (ConstantKind::Undef, has_values()),
                    b"poison" => (ConstantKind::Poison, has_values()),
                    b"zeroinitializer" => (Constant::zero(ty).kind, has_values()),
                    b"dso_local_equivalent" => {
                        (ConstantKind::DsoLocalEquivalent(self.global_of_type(ty)?), true)
                    }
                    b"no_cfi" => (ConstantKind::NoCfi(self.global_of_type(ty)?), true),
                    b"blockaddress" => (self.block_address(start, ty)?, true),
                    b"splat" => {
                        self.expect(b'(')?;
                        let each = self.nested(Self::member)?;
                        self.expect(b')')?;
                        let is_vector = ty.is_vector() || types.as_scalable(ty).is_some();
                        let fits = is_vector && types.member(ty, 0) == Some(each.ty);
                        (constants::splat(each), fits)
                    }
                    word => {
                        let constant = self.nested(|parser| parser.expression(start, word))?;
                        (constant.kind, constant.ty == ty)
                    }
                };
                if !fits {
                    return Err(self.mismatch(start, ty));
                }
                kind
            }
        };
        Ok(Constant::new(ty, kind))
    }

    fn block_address(&mut self, start: u32, ty: Type) -> Result<ConstantKind> {
        self.expect(b'(')?;
        let function = self.global_of_type(ty)?;
        self.expect(b',')?;
        let label = self.name_after(b'%')?;
        self.expect(b')')?;
        let known =
            self.symbols.block_addresses.get(&function).and_then(|labels| labels.get(&*label.bytes()));
        let &(id, _) = known.ok_or_else(|| Diagnostic::at(start, "malformed `blockaddress`"))?;
        Ok(ConstantKind::BlockAddress(id))
    }

    /// A constant that stays one, even in a function.
    pub fn member(&mut self) -> Result<Constant> {
        let expands = std::mem::replace(&mut self.expands_expressions, false);
        let member = self.typed_constant();
        self.expands_expressions = expands;
        member
    }

    fn members(&mut self, ty: Type) -> Result<ConstantKind> {
        let (start, types) = (self.offset(), &self.module.types);
        let (fits, close) = match (self.peek(), types.compound(ty)) {
            (open, Some(Compound::Struct(each))) => (self.at_struct() && each.packed == (open == b'<'), b'}'),
            (open, Some(Compound::Array { .. })) => (open == b'[', b']'),
            (open, _) => (open == b'<' && ty.is_vector(), b'>'),
        };
        if !fits {
            return Err(self.mismatch(start, ty));
        }
        let packed = close == b'}' && self.eat(b'<');
        self.advance(1);
        // A type may promise more members than the text has room for.
        let most = if self.depth <= 1 { self.rest().len() / 8 } else { 0 }.max(1024) as u64;
        let expected = types.member_count(ty).unwrap_or(0).min(most) as usize;
        let mut members = constants::Members::new(self.module, ty, expected);
        while self.next_item(members.count() == 0, close)? {
            let (at, member) = (self.offset(), self.member()?);
            match types.member(ty, members.count()) {
                Some(wanted) if wanted != member.ty => return Err(self.mismatch(at, wanted)),
                _ => members.push(member),
            }
        }
        if packed {
            self.expect(b'>')?;
        }
        if types.member_count(ty) != Some(members.count()) {
            return Err(self.mismatch(start, ty));
        }
        Ok(members.finish())
    }

    #[inline]
    pub fn predicate(&mut self, op: Op) -> Result<u8> {
        let predicate = match op {
            Op::ICmp => self.keyword(IntPredicate::from_name).map(|each| each as u8),
            _ => self.keyword(FloatPredicate::from_name).map(|each| each as u8),
        };
        predicate.ok_or_else(|| self.expected("a predicate"))
    }

    pub fn expression(&mut self, start: u32, word: &[u8]) -> Result<Constant> {
        let op = match word {
            b"getelementptr" => Op::Gep,
            b"extractelement" => Op::ExtractElement,
            b"insertelement" => Op::InsertElement,
            b"shufflevector" => Op::ShuffleVector,
            b"icmp" => Op::ICmp,
            b"fcmp" => Op::FCmp,
            b"select" => Op::Select,
            b"fneg" => Op::FNeg,
            b"ptrauth" => return Err(Diagnostic::at(start, "`ptrauth` constants are not supported")),
            _ => Op::arithmetic_named(word).ok_or_else(|| {
                self.position = start as usize;
                self.expected("a value")
            })?,
        };
        if !constants::is_readable(op, self.expands_expressions) {
            return Err(Diagnostic::at(start, format!("a constant `{}` is not supported here", op.name())));
        }
        let (flags, mut source) = (self.flags(op), Type::VOID);
        if matches!(op, Op::ICmp | Op::FCmp) {
            source = Type::int(self.predicate(op)?.into());
        } else if self.eat_word("inrange") {
            self.parenthesised()?;
        }
        self.expect(b'(')?;
        if op == Op::Gep {
            source = self.ty()?;
            self.expect(b',')?;
        }
        let mut operands = vec![self.typed_constant()?];
        while self.eat(b',') {
            self.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        let cast_to =
            if op.is_cast() { self.expect_word("to").and_then(|()| self.ty())? } else { Type::VOID };
        self.expect(b')')?;
        let op = self.cast_since(start, op, operands[0].ty, cast_to);
        constants::expression(
            self.module,
            ConstantExpr { op, flags, source, operands: operands.into() },
            cast_to,
        )
        .map_err(|message| Diagnostic::at(start, format!("invalid constant `{}`: {message}", op.name())))
    }
}
