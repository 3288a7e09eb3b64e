//! The choice of instruction by its keyword, and those that only compute. The verifier checks their types.

use smallvec::SmallVec;

use super::locals::Local;
use super::{BodyReader, Incoming};
use crate::reader::types::shuffled;
use crate::{Diagnostic, Op, Result, TailKind, Type, Value};

impl BodyReader<'_> {
    /// `None` for a call that is dropped.
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<Option<Value>> {
        let start = self.parser.offset();
        let word = self.parser.take_word();
        let value = match word {
            b"load" => self.load(),
            b"store" => self.store(),
            b"getelementptr" => self.gep(start),
            b"br" => self.branch(),
            b"phi" => self.phi(),
            b"icmp" => self.compare(Op::ICmp),
            b"fcmp" => self.compare(Op::FCmp),
            b"call" => return self.call(Op::Call, TailKind::None),
            b"tail" | b"musttail" | b"notail" => {
                self.parser.expect_word("call")?;
                let tail = match word[0] {
                    b't' => TailKind::Tail,
                    b'm' => TailKind::MustTail,
                    _ => TailKind::NoTail,
                };
                return self.call(Op::Call, tail);
            }
            b"invoke" => return self.call(Op::Invoke, TailKind::None),
            b"callbr" => return self.call(Op::CallBr, TailKind::None),
            b"select" => self.operation::<3>(start, Op::Select),
            b"fneg" => self.operation::<1>(start, Op::FNeg),
            b"freeze" => self.operation::<1>(start, Op::Freeze),
            b"extractelement" => self.operation::<2>(start, Op::ExtractElement),
            b"insertelement" => self.operation::<3>(start, Op::InsertElement),
            b"shufflevector" => self.operation::<3>(start, Op::ShuffleVector),
            b"extractvalue" => self.aggregate_operation(Op::ExtractValue),
            b"insertvalue" => self.aggregate_operation(Op::InsertValue),
            b"alloca" => self.alloca(),
            b"cmpxchg" => self.cmpxchg(),
            b"atomicrmw" => self.atomic_rmw(),
            b"fence" => self.fence(),
            b"va_arg" => self.va_arg(),
            b"ret" => self.ret(),
            b"switch" => self.switch(),
            b"indirectbr" => self.indirect_branch(),
            b"unreachable" => Ok(self.emit(Op::Unreachable, Type::VOID, &[])),
            b"resume" => self.typed_value().map(|value| self.emit(Op::Resume, Type::VOID, &[value])),
            b"landingpad" => self.landing_pad(),
            b"catchswitch" => self.catch_switch(),
            b"catchpad" => self.funclet_pad(Op::CatchPad),
            b"cleanuppad" => self.funclet_pad(Op::CleanupPad),
            b"catchret" => self.funclet_return(Op::CatchRet),
            b"cleanupret" => self.funclet_return(Op::CleanupRet),
            _ => match Op::arithmetic_named(word) {
                Some(op) => self.arithmetic(op),
                None => {
                    let ends_block = word.is_empty() || self.parser.peek() == b':';
                    self.parser.position = start as usize;
                    Err(self.parser.expected(if ends_block {
                        "an instruction (a block must end with a terminator)"
                    } else {
                        "an instruction"
                    }))
                }
            },
        };
        value.map(Some)
    }

    /// `type left, right`
    #[inline]
    fn operand_pair(&mut self) -> Result<(Type, [Value; 2])> {
        let ty = self.parser.ty()?;
        let left = self.value(ty)?;
        self.parser.expect(b',')?;
        Ok((ty, [left, self.value(ty)?]))
    }

    fn arithmetic(&mut self, op: Op) -> Result<Value> {
        let flags = self.parser.flags(op);
        let value = if op.is_binary() {
            let (ty, operands) = self.operand_pair()?;
            self.emit(op, ty, &operands)
        } else {
            let (start, operand) = (self.parser.offset(), self.typed_value()?);
            self.parser.expect_word("to")?;
            let ty = self.parser.ty()?;
            self.emit(self.parser.cast_since(start, op, self.body.ty(operand), ty), ty, &[operand])
        };
        self.body.set_flags(value, flags);
        Ok(value)
    }

    fn compare(&mut self, op: Op) -> Result<Value> {
        let (flags, predicate) = (self.parser.flags(op), self.parser.predicate(op)?);
        let (ty, operands) = self.operand_pair()?;
        let value = self.emit(op, self.parser.module.types.with_element(ty, Type::I1), &operands);
        self.body.set_flags(value, flags);
        self.body.set_variant(value, predicate);
        Ok(value)
    }

    /// An instruction whose `N` operands each have their type written.
    fn operation<const N: usize>(&mut self, start: u32, op: Op) -> Result<Value> {
        let flags = self.parser.flags(op);
        let mut operands = [self.typed_value()?; N];
        for operand in &mut operands[1..] {
            *operand = self.next_typed_value()?;
        }
        let (first, last) = (self.body.ty(operands[0]), self.body.ty(operands[N - 1]));
        let ty = match op {
            Op::Select => last,
            Op::ExtractElement => self.parser.module.types.member(first, 0).unwrap_or(first),
            Op::ShuffleVector => shuffled(&self.parser.module.types, first, last)
                .map_err(|message| Diagnostic::at(start, message))?,
            _ => first,
        };
        let value = self.emit(op, ty, &operands);
        self.body.set_flags(value, flags);
        Ok(value)
    }

    fn aggregate_operation(&mut self, op: Op) -> Result<Value> {
        let aggregate = self.typed_value()?;
        let inserted = if op == Op::InsertValue { Some(self.next_typed_value()?) } else { None };
        let (start, ty, mut indices) =
            (self.parser.offset(), self.body.ty(aggregate), SmallVec::<[u32; 4]>::new());
        while self.parser.eat_operand_comma() {
            indices.push(self.parser.number_up_to(u32::MAX, "index")?);
        }
        let member = crate::verify::member_type(self.parser.module, ty, &indices);
        let member = member.map_err(|message| Diagnostic::at(start, message))?;
        Ok(self.body.append_member_access(self.block, aggregate, inserted, member, &indices))
    }

    fn phi(&mut self) -> Result<Value> {
        let (flags, ty) = (self.parser.flags(Op::Phi), self.parser.ty()?);
        let mut more = self.parser.peek() == b'[';
        while more {
            self.parser.expect(b'[')?;
            let incoming = if self.parser.peek() == b'%' {
                let mention = self.mention()?;
                match self.locals[mention.slot] {
                    Local::Value(value) if self.body.ty(value) == ty => Incoming::Known(value),
                    _ => Incoming::Later(mention),
                }
            } else {
                Incoming::Known(self.value(ty)?)
            };
            self.parser.expect(b',')?;
            let label = self.mention()?;
            self.parser.expect(b']')?;
            self.incoming.push((incoming, label));
            more = self.parser.eat_operand_comma();
        }
        let phi = self.emit(Op::Phi, ty, &[]);
        self.body.set_flags(phi, flags);
        self.phis.push((phi, self.incoming.len()));
        Ok(phi)
    }
}
