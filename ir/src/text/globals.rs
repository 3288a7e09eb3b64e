//! Variables, aliases and the headers of functions. The indexer has their names already.

use super::lexer::Name;
use super::parser::Parser;
use crate::intrinsic::Intrinsic;
use crate::{
    Constant, Diagnostic, Function, Global, GlobalKind, Linkage, Result, ThreadLocalModel, Type, UnnamedAddr,
    Variable, Visibility,
};

impl Parser<'_> {
    /// The linkage and the keywords after it; and whether a linkage was written.
    fn linkage(&mut self, offset: u32) -> (Global, bool) {
        let mut global = Global::new(b"", Type::VOID, GlobalKind::Variable(Variable::default()));
        let linkage = self.keyword(Linkage::from_name);
        (global.offset, global.linkage) = (offset, linkage.unwrap_or(Linkage::External));
        let dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        global.visibility = self.keyword(Visibility::from_name).unwrap_or(Visibility::Default);
        let _ = self.eat_word("dllimport") || self.eat_word("dllexport");
        let hidden = global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
        global.dso_local = dso_local || hidden || global.linkage.is_local();
        (global, linkage.is_some())
    }

    fn unnamed_addr(&mut self) -> UnnamedAddr {
        self.keyword(UnnamedAddr::from_name).unwrap_or(UnnamedAddr::None)
    }

    /// One property that variables and functions share, if there is one.
    fn placement(&mut self, global: &mut Global, name: &Name) -> Result<bool> {
        let start = self.offset();
        if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("section") {
            global.section = Some(self.string()?).filter(|name| !name.is_empty()).map(Into::into);
        } else if self.eat_word("comdat") {
            let own =
                if self.eat(b'(') { Some((self.name_after(b'$')?, self.expect(b')')?).0) } else { None };
            let comdat = self.symbols.comdats.get(&*own.as_ref().unwrap_or(name).bytes());
            global.comdat = Some(*comdat.ok_or_else(|| Diagnostic::at(start, "use of an undefined comdat"))?);
        } else if let Some(property) =
            ["partition", "code_model"].into_iter().find(|word| self.eat_word(word))
        {
            global.properties.push((property, self.text()?));
        } else if self.eat_word("sanitize_memtag") {
            global.properties.push(("sanitize_memtag", Box::default()));
        } else if self.peek() == b'!' {
            global.attachments.push(self.attachment()?);
        } else {
            let sanitizers = ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit"];
            return Ok(sanitizers.iter().any(|word| self.eat_word(word)));
        }
        Ok(true)
    }

    pub fn variable_or_alias(&mut self) -> Result<Global> {
        let (start, name) = (self.offset(), self.name()?);
        self.expect(b'=')?;
        let (mut global, has_linkage) = self.linkage(start);
        if self.eat_word("thread_local") {
            global.thread_local = Some(ThreadLocalModel::GeneralDynamic);
            if self.eat(b'(') {
                let model = self.keyword(ThreadLocalModel::from_name);
                global.thread_local = Some(model.ok_or_else(|| self.expected("a thread-local model"))?);
                self.expect(b')')?;
            }
        }
        global.unnamed_addr = self.unnamed_addr();
        let is_alias = self.eat_word("alias");
        if is_alias || self.eat_word("ifunc") {
            global.value_type = self.ty()?;
            self.expect(b',')?;
            let target = self.aliasee()?;
            global.address_space = target.ty.address_space();
            global.kind = if is_alias { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) };
        } else {
            global.address_space = self.address_space()?.unwrap_or(0);
            let externally_initialized = self.eat_word("externally_initialized");
            let constant = self.eat_word("constant");
            if !constant && !self.eat_word("global") {
                return Err(self.expected("`global` or `constant`"));
            }
            global.value_type = self.ty()?;
            let declared = has_linkage && matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
            let initializer = if declared { None } else { Some(self.constant(global.value_type)?) };
            global.kind = GlobalKind::Variable(Variable {
                initializer,
                constant,
                externally_initialized,
                ..Variable::default()
            });
        }
        while self.eat(b',') {
            if !self.placement(&mut global, &name)? {
                return Err(self.expected("a property of a global"));
            }
        }
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.attributes = self.attribute_run(true)?;
        }
        Ok(global)
    }

    /// An expression stands here without its type.
    fn aliasee(&mut self) -> Result<Constant> {
        let start = self.offset();
        let target = match self.word() {
            b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr" => {
                let word = self.take_word();
                self.expression(start, word)?
            }
            _ => self.typed_constant()?,
        };
        if target.ty.is_ptr() {
            Ok(target)
        } else {
            Err(Diagnostic::at(start, "an alias must be of a pointer"))
        }
    }

    /// Stops at the body's `{`. A definition adds the offsets of its parameters' names to `param_names`.
    pub fn function_header(
        &mut self,
        name_offset: u32,
        param_names: &mut Vec<Option<u32>>,
    ) -> Result<Global> {
        let mut function = Function { defined: self.take_word() == b"define", ..Function::default() };
        let mut attachments = Vec::new();
        while !function.defined && self.peek() == b'!' {
            attachments.push(self.attachment()?);
        }
        let mut global = Global { attachments, ..self.linkage(name_offset).0 };
        function.convention = self.calling_convention()?;
        function.attributes.result = self.value_attributes()?;
        let (start, result) = (self.offset(), self.any_type()?);
        self.check_result_type(start, result)?;
        let name = self.name_after(b'@')?;
        let (mut params, variadic) = self.parameters(|parser| {
            function.attributes.params.push(parser.value_attributes()?);
            let named = (parser.peek() == b'%').then_some(parser.offset());
            if named.is_some() {
                parser.name()?;
            }
            if function.defined {
                param_names.push(named);
            }
            Ok(())
        })?;
        if let Some(position) = Intrinsic::obsolete_parameter(&name.bytes(), params.len()) {
            params.remove(position);
            function.attributes.params.remove(position);
        }
        global.value_type = self.module.types.function(result, &params, variadic);
        global.unnamed_addr = self.unnamed_addr();
        global.address_space = self.address_space()?.unwrap_or(self.module.layout.program_space);
        loop {
            let attributes = self.attribute_run(true)?;
            function.attributes.function = match function.attributes.function {
                earlier if attributes == Default::default() => earlier,
                earlier if earlier == Default::default() => attributes,
                earlier => {
                    let lists = [earlier, attributes].map(|id| self.module.attributes(id).list());
                    self.module.intern_attributes(&lists.concat())
                }
            };
            if self.eat_word("gc") {
                function.gc = Some(self.text()?);
            } else if self.eat_word("prefix") {
                function.prefix = Some(self.typed_constant()?);
            } else if self.eat_word("prefalign") {
                self.expect(b'(')?;
                global.align = global.align.max(Some(self.alignment()?));
                self.expect(b')')?;
            } else if self.eat_word("prologue") {
                function.prologue = Some(self.typed_constant()?);
            } else if self.eat_word("personality") {
                function.personality = Some(self.typed_constant()?);
            } else if !self.placement(&mut global, &name)? {
                break;
            }
        }
        global.align = global.align.or(self.module.attributes(function.attributes.function).int("align"));
        if function.defined && self.peek() != b'{' {
            return Err(self.expected("`{`"));
        }
        Ok(Global { kind: GlobalKind::Function(function.into()), ..global })
    }
}
