//! Reads a function's body: its scopes, declarations and labels, and each instruction's operands.

use std::collections::HashMap;

use super::decode::decode;
use super::flow::post_dominators;
use super::instruction::{Function, Instruction, Operation, Register, Slot};
use super::lexer::{Cursor, Literal};
use super::module::{Declaration, Module, Signature, Symbol, allocate};
use super::spaces::{Space, Spaces, place_after};
use super::statement::Statement;
use crate::error::{Result, error, refuse};

/// An operand as it was written.
#[derive(Clone)]
pub enum Operand<'a> {
    Literal(Literal),
    /// A register or a symbol, plus an offset.
    Name(&'a str, u64),
    Inverted(&'a str),
    /// `[name+offset]`; the name is empty in an absolute address.
    Address(&'a str, u64),
    /// `{a, b}`, `(a, b)` or `a|b`.
    List(Vec<Operand<'a>>),
}

fn simple_operand<'a>(cursor: &mut Cursor<'a>) -> Result<Operand<'a>> {
    Ok(if cursor.at_literal() {
        Operand::Literal(cursor.literal()?)
    } else if cursor.eat("!") {
        Operand::Inverted(cursor.name()?)
    } else {
        Operand::Name(cursor.name()?, cursor.offset()?)
    })
}

fn operand<'a>(cursor: &mut Cursor<'a>) -> Result<Operand<'a>> {
    if cursor.eat("{") {
        return cursor.list("}", simple_operand).map(Operand::List);
    }
    if cursor.eat("(") {
        return cursor.list(")", simple_operand).map(Operand::List);
    }
    if cursor.eat("[") {
        let (name, start) = if cursor.at_literal() { ("", cursor.integer()?) } else { (cursor.name()?, 0) };
        let offset = start.wrapping_add(cursor.offset()?);
        cursor.expect("]")?;
        return Ok(Operand::Address(name, offset));
    }
    let first = simple_operand(cursor)?;
    Ok(if cursor.eat("|") { Operand::List(vec![first, simple_operand(cursor)?]) } else { first })
}

#[derive(Clone, Copy)]
pub enum Binding {
    Register(Register),
    Frame { offset: u64, size: u64 },
    Symbol(Symbol),
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    names: HashMap<&'a str, Binding>,
    /// `%r<8>`: the prefix, the count and the width. A register gets its place when it is first used.
    families: Vec<(&'a str, u64, u32)>,
    labels: HashMap<&'a str, usize>,
    tables: HashMap<&'a str, Vec<&'a str>>,
}

pub struct Body<'a, 'm> {
    module: &'m Module<'a>,
    scopes: Vec<Scope<'a>>,
    scope: usize,
    function: Function,
    /// The instruction, its scope, and the label or table that it names.
    branches: Vec<(usize, usize, Option<&'a str>)>,
}

impl<'a, 'm> Body<'a, 'm> {
    /// A kernel's parameters lie at `kernel_parameters`.
    pub fn decode(
        module: &'m Module<'a>,
        signature: &Signature<'a>,
        kernel_parameters: &[u64],
        spaces: &mut Spaces,
    ) -> Result<Function> {
        let Some(mut cursor) = signature.body else { refuse!("`{}` has no body to run", signature.name) };
        let function = Function {
            name: signature.name.to_owned(),
            code: Vec::new(),
            rejoin: Vec::new(),
            registers: Register::BUILT_IN,
            frame: Vec::new(),
            frame_align: 1,
            parameters: Vec::new(),
            results: Vec::new(),
        };
        let mut body =
            Self { module, scopes: vec![Scope::default()], scope: 0, function, branches: Vec::new() };
        if signature.is_kernel {
            for (parameter, &address) in signature.parameters.iter().zip(kernel_parameters) {
                body.bind(parameter.name, Binding::Symbol(Symbol::Variable(Space::Parameter, address)));
            }
        } else {
            body.function.parameters = signature.parameters.iter().map(|each| body.declare(each)).collect();
            body.function.results = signature.results.iter().map(|each| body.declare(each)).collect();
        }
        while body
            .statement(&mut cursor, spaces)
            .map_err(|error| error.at(format!("line {}", cursor.line())))?
        {}
        body.resolve_branches()?;
        body.function.rejoin = post_dominators(&body.function.code);
        Ok(body.function)
    }

    fn bind(&mut self, name: &'a str, binding: Binding) {
        self.scopes[self.scope].names.insert(name, binding);
    }

    fn new_register(&mut self, bits: u32) -> Register {
        self.function.registers += 1;
        Register { index: self.function.registers - 1, bits }
    }

    fn declare(&mut self, declaration: &Declaration<'a>) -> Slot {
        if declaration.is_register {
            let register = self.new_register(declaration.element.bits);
            self.bind(declaration.name, Binding::Register(register));
            return Slot::Register(register);
        }
        let end = self.function.frame.last().map_or(0, |(offset, size)| offset + size);
        let (offset, size) = (place_after(end, declaration.align), declaration.size);
        self.function.frame.push((offset, size));
        self.function.frame_align = self.function.frame_align.max(2 * declaration.align);
        self.bind(declaration.name, Binding::Frame { offset, size });
        Slot::Frame { offset, size }
    }

    pub fn look_up(&mut self, name: &'a str) -> Result<Binding> {
        let mut next = Some(self.scope);
        while let Some(index) = next {
            let scope = &self.scopes[index];
            if let Some(&binding) = scope.names.get(name) {
                return Ok(binding);
            }
            let number = |prefix| name.strip_prefix(prefix)?.parse::<u64>().ok();
            next = scope.parent;
            if let Some(family) =
                scope.families.iter().find(|each| number(each.0).is_some_and(|n| n < each.1))
            {
                let binding = Binding::Register(self.new_register(family.2));
                self.scopes[index].names.insert(name, binding);
                return Ok(binding);
            }
        }
        self.module.symbol(name).map(Binding::Symbol)
    }

    /// Notes where the instruction being decoded branches: to a label, through a table, or to the end.
    pub fn branch_to(&mut self, label: Option<&'a str>) {
        self.branches.push((self.function.code.len(), self.scope, label));
    }

    /// Returns whether the body goes on.
    fn statement(&mut self, cursor: &mut Cursor<'a>, spaces: &mut Spaces) -> Result<bool> {
        match cursor.take()? {
            "{" => {
                self.scopes.push(Scope { parent: Some(self.scope), ..Scope::default() });
                self.scope = self.scopes.len() - 1;
            }
            "}" => match self.scopes[self.scope].parent {
                Some(parent) => self.scope = parent,
                None => return Ok(false),
            },
            ";" => {}
            ".loc" => cursor.skip_line(),
            ".pragma" | ".callprototype" | ".calltargets" => cursor.skip_past(";")?,
            directive if directive.starts_with('.') => self.declarations(&directive[1..], cursor, spaces)?,
            label if cursor.eat(":") => {
                let scope = &mut self.scopes[self.scope];
                if cursor.eat(".branchtargets") {
                    scope.tables.insert(label, cursor.list(";", Cursor::name)?);
                } else {
                    scope.labels.insert(label, self.function.code.len());
                }
            }
            first => {
                let line = cursor.line();
                let guard = (first == "@").then(|| simple_operand(cursor)).transpose()?;
                let opcode = if guard.is_some() { cursor.name()? } else { first };
                let operands = cursor.list(";", operand)?;
                let instruction = decode(Statement::new(self, opcode, operands), guard, line)?;
                self.function.code.push(instruction);
            }
        }
        Ok(true)
    }

    fn declarations(&mut self, directive: &str, cursor: &mut Cursor<'a>, spaces: &mut Spaces) -> Result<()> {
        let space = Space::named(directive);
        if directive != "reg" && !matches!(space, Some(Space::Local | Space::Parameter | Space::Shared)) {
            refuse!("`.{directive}` is not supported in a function");
        }
        let attributes = Declaration::attributes(cursor, space.is_none())?;
        cursor.list(";", |cursor| {
            let declaration = attributes.declarator(cursor)?;
            if declaration.is_register && cursor.eat("<") {
                let family = (declaration.name, cursor.integer()?, declaration.element.bits);
                self.scopes[self.scope].families.push(family);
                cursor.expect(">")?;
            } else if space == Some(Space::Shared) {
                let address = allocate(spaces, Space::Shared, &declaration)?;
                self.bind(declaration.name, Binding::Symbol(Symbol::Variable(Space::Shared, address)));
            } else {
                self.declare(&declaration);
            }
            Ok(())
        })?;
        Ok(())
    }

    fn resolve_branches(&mut self) -> Result<()> {
        let end = self.function.code.len();
        for &(at, scope, label) in &self.branches {
            let Instruction { operation: Operation::Branch { targets, .. }, line, sources, .. } =
                &mut self.function.code[at]
            else {
                continue;
            };
            let chain = || {
                std::iter::successors(Some(&self.scopes[scope]), |inner| Some(&self.scopes[inner.parent?]))
            };
            let missing = |name| error!("line {line}: no label `{name}`");
            let place =
                |name| chain().find_map(|scope| scope.labels.get(name).copied()).ok_or_else(|| missing(name));
            *targets = match label {
                None => vec![end],
                Some(name) if sources.is_empty() => vec![place(name)?],
                Some(name) => {
                    let table =
                        chain().find_map(|scope| scope.tables.get(name)).ok_or_else(|| missing(name))?;
                    table.iter().map(|&name| place(name)).collect::<Result<_>>()?
                }
            };
        }
        Ok(())
    }
}
