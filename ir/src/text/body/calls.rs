//! `call`, `invoke` and `callbr`, with inline assembly and operand bundles.

use super::BodyReader;
use crate::intrinsic::Intrinsic;
use crate::reader::calls;
use crate::reader::debug::{Arguments, kind_of_intrinsic};
use crate::text::lexer::Name;
use crate::text::parser::check_global_use;
use crate::{
    AttributeSetId, Bundle, CallInfo, Cursor, Diagnostic, Function, Global, GlobalId, GlobalKind, InlineAsm,
    Op, Result, TailKind, Type, Value,
};

enum Callee {
    Global(GlobalId),
    Value(Value),
    Undeclared(Box<[u8]>),
}

impl BodyReader<'_> {
    fn inline_asm(&mut self) -> Result<Value> {
        let parser = &mut self.parser;
        let asm = InlineAsm {
            side_effects: parser.eat_word("sideeffect"),
            align_stack: parser.eat_word("alignstack"),
            intel_dialect: parser.eat_word("inteldialect"),
            may_unwind: parser.eat_word("unwind"),
            text: parser.string()?.into(),
            constraints: parser.expect(b',').and_then(|()| parser.text())?,
        };
        Ok(self.body.inline_asm(asm))
    }

    fn callee(&mut self, pointer: Type) -> Result<Callee> {
        if self.parser.peek() != b'@' {
            return if self.parser.eat_word("asm") { self.inline_asm() } else { self.value(pointer) }
                .map(Callee::Value);
        }
        let (start, name, module) = (self.parser.offset(), self.parser.name()?, self.parser.module);
        match (self.index.symbols.global(module, &name), name) {
            (Some(id), _) => check_global_use(module, (id, pointer, start)).map(|()| Callee::Global(id)),
            (None, Name::Text(name)) if self.undeclared.is_some() && name.starts_with(b"llvm.") => {
                Ok(Callee::Undeclared(name.into()))
            }
            _ => Err(self.parser.undefined(start, "value")),
        }
    }

    fn arguments(&mut self, info: &mut CallInfo, mut debug: Option<&mut Arguments>) -> Result<()> {
        self.parser.expect(b'(')?;
        let mut first = true;
        while self.parser.next_item(std::mem::take(&mut first), b')')? {
            if info.tail == TailKind::MustTail && self.parser.eat_word("...") {
                return self.parser.expect(b')');
            }
            let (ty, attributes) = (self.parser.parameter_type()?, self.parser.value_attributes()?);
            let argument = match ty {
                Type::METADATA if let Some(arguments) = &mut debug => {
                    arguments.push(self.debug_argument()?);
                    self.body.poison(ty)
                }
                Type::METADATA => self.metadata_argument()?,
                _ => self.value(ty)?,
            };
            if attributes != AttributeSetId::default() {
                info.attributes.params.resize(self.operands.len() - 1, AttributeSetId::default());
                info.attributes.params.push(attributes);
            }
            self.operands.push(argument);
        }
        Ok(())
    }

    fn bundles(&mut self) -> Result<Box<[Bundle]>> {
        let mut bundles = Vec::new();
        while self.parser.next_item(bundles.is_empty(), b']')? {
            let (tag, before) = (self.parser.text()?, self.operands.len());
            self.parser.expect(b'(')?;
            while self.parser.next_item(self.operands.len() == before, b')')? {
                let ty = self.parser.parameter_type()?;
                let operand = if ty == Type::METADATA { self.metadata_argument()? } else { self.value(ty)? };
                self.operands.push(operand);
            }
            bundles.push(Bundle { tag, operand_count: (self.operands.len() - before) as u32 });
        }
        Ok(bundles.into())
    }

    pub(super) fn call(&mut self, op: Op, tail: TailKind) -> Result<Option<Value>> {
        let (module, flags) = (self.parser.module, self.parser.flags(op));
        let mut info =
            CallInfo { tail, convention: self.parser.calling_convention()?, ..CallInfo::default() };
        info.attributes.result = self.parser.value_attributes()?;
        let pointer = Type::ptr(self.parser.address_space()?.unwrap_or(module.layout.program_space));
        let (start, written) = (self.parser.offset(), self.parser.any_type()?);
        let signature = module.types.as_function(written);
        let result = signature.map_or(written, |signature| signature.result);
        self.parser.check_result_type(start, result)?;
        let (callee_offset, callee) = (self.parser.offset(), self.callee(pointer)?);
        let intrinsic = match &callee {
            _ if op != Op::Call => None,
            Callee::Global(id) => module.globals[*id].intrinsic(),
            Callee::Undeclared(name) => Intrinsic::named(name),
            Callee::Value(_) => None,
        };
        let target = match callee {
            Callee::Value(value) => value,
            Callee::Global(id) => self.body.global(pointer, id, 0),
            Callee::Undeclared(_) => self.body.poison(pointer),
        };
        self.operands.clear();
        self.operands.push(target);
        match callee {
            Callee::Global(id) if intrinsic == Some(Intrinsic::Debug) => {
                let mut arguments = Arguments::new();
                self.arguments(&mut info, Some(&mut arguments))?;
                self.add_debug_record(kind_of_intrinsic(&module.globals[id].name), arguments);
            }
            _ if intrinsic == Some(Intrinsic::Debug) => {
                self.arguments(&mut info, Some(&mut Arguments::new()))?
            }
            _ => self.arguments(&mut info, None)?,
        }
        let intrinsic = calls::upgrade((module, &self.body), intrinsic, &mut self.operands, &mut info);
        let count = self.operands.len() - 1;
        let types = self.operands[1..].iter().map(|&argument| self.body.ty(argument));
        if let Some(signature) = signature {
            let fixed = signature.params.len();
            if !types.clone().take(fixed).eq(signature.params.iter().copied())
                || count > fixed && !signature.variadic
            {
                return Err(Diagnostic::at(start, "the arguments do not match this function type"));
            }
            info.fixed_arguments = signature.variadic.then_some(fixed as u32);
        }
        if let (Callee::Undeclared(name), Some(found)) = (callee, &mut self.undeclared) {
            let ty = signature.map_or_else(
                || module.types.function(result, &types.collect::<Vec<_>>(), false),
                |_| written,
            );
            let global = Global::new(&name, ty, GlobalKind::Function(Function::default().into()));
            found.push(Global { offset: callee_offset, address_space: pointer.address_space(), ..global });
        }
        info.attributes.function = self.parser.attribute_run(true)?;
        if self.parser.eat(b'[') {
            info.bundles = self.bundles()?;
        }
        if op != Op::Call {
            self.parser.expect_word("to")?;
            self.successor()?;
            if op == Op::Invoke {
                self.parser.expect_word("unwind")?;
                self.successor()?;
            } else {
                self.successor_list()?;
            }
        }
        let value = calls::create(&mut self.body, (op, result), intrinsic, &self.operands, info);
        if let Some(value) = value {
            self.body.insert(value, Cursor::End(self.block));
            self.body.set_flags(value, flags);
        }
        Ok(value)
    }
}
