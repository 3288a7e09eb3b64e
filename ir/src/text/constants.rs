//! Constants and constant expressions.

use super::parser::Parser;
use crate::verify::{check_operation, check_shuffle_mask, gep_type};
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
            b'@' => ConstantKind::Global(self.global_of_type(ty)?),
            b'[' | b'{' | b'<' => self.nested(|parser| parser.members(ty))?,
            b'c' if self.word() == b"c" => {
                self.advance(1);
                let bytes = self.string()?;
                if types.compound(ty) != Some(&Compound::Array { element: Type::I8, len: bytes.len() as u64 })
                {
                    return Err(self.mismatch(start, ty));
                }
                ConstantKind::Bytes(bytes.into())
            }
            _ => {
                let has_values =
                    || !matches!(ty, Type::LABEL | Type::METADATA) && types.as_function(ty).is_none();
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
                        (ConstantKind::Splat(each.into()), fits)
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
        let mut members = Vec::with_capacity(types.member_count(ty).unwrap_or(0).min(1024) as usize);
        while self.next_item(members.is_empty(), close)? {
            let (at, member) = (self.offset(), self.member()?);
            match types.member(ty, members.len() as u64) {
                Some(wanted) if wanted != member.ty => return Err(self.mismatch(at, wanted)),
                _ => members.push(member),
            }
        }
        if packed {
            self.expect(b'>')?;
        }
        if types.member_count(ty) != Some(members.len() as u64) {
            return Err(self.mismatch(start, ty));
        }
        Ok(ConstantKind::Members(members.into()))
    }

    #[inline]
    pub fn predicate(&mut self, op: Op) -> Result<u8> {
        let predicate = match op {
            Op::ICmp => self.keyword(IntPredicate::from_name).map(|each| each as u8),
            _ => self.keyword(FloatPredicate::from_name).map(|each| each as u8),
        };
        predicate.ok_or_else(|| self.expected("a predicate"))
    }

    /// A comparison, which the body's reader expands at once, keeps its predicate as the width of `source`.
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
        let traps = op.effects().contains(crate::Effects::MAY_TRAP);
        if !op.has_constant_expression() && (!self.expands_expressions || traps) {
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
        let (module, first, last) = (self.module, operands[0].ty, &operands[operands.len() - 1]);
        let located = |message| Diagnostic::at(start, format!("invalid constant `{}`: {message}", op.name()));
        let ty = match op {
            _ if op.is_cast() => self.expect_word("to").and_then(|()| self.ty())?,
            Op::Gep => {
                let indices = operands[1..].iter().map(|index| (index.ty, index.as_uniform_bits()));
                gep_type(module, source, first, indices).map_err(located)?
            }
            Op::ICmp | Op::FCmp => module.types.with_element(first, Type::I1),
            Op::Select => last.ty,
            Op::ExtractElement => module.types.member(first, 0).unwrap_or(first),
            Op::ShuffleVector => {
                check_shuffle_mask(last, first.lanes()).map_err(located)?;
                self.shuffle_type(start, first, last.ty)?
            }
            _ => first,
        };
        self.expect(b')')?;
        if op != Op::Gep {
            let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
            check_operation(module, op, ty, &types).map_err(located)?;
        }
        if op == Op::Bitcast && ty == first {
            return Ok(operands.swap_remove(0));
        }
        let expression = ConstantExpr { op, flags, source, operands: operands.into() };
        Ok(Constant::new(ty, ConstantKind::Expr(expression.into())))
    }

    pub fn shuffle_type(&self, start: u32, vector: Type, mask: Type) -> Result<Type> {
        let types = &self.module.types;
        match types.as_scalable(vector) {
            Some((element, _)) => Ok(types.with_element(mask, element)),
            None if vector.is_vector() => Ok(mask.with_element(vector.element())),
            None => Err(Diagnostic::at(start, "`shufflevector` needs vectors")),
        }
    }
}
