//! Reads one function's body in a single pass.
//!
//! Blocks are made as their labels come, so they keep the source's order; edges and phis, which may name
//! later blocks, are noted and filled in at the end. Any other use before a definition gets a placeholder.

mod calls;
mod control;
mod debug;
mod instructions;
mod locals;
mod memory;
mod operands;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::locals::{Local, Locals, Slot};
use super::Index;
use super::lexer::{Lexer, Name};
use super::parser::Parser;
use crate::metadata::{Attachment, MetadataId};
use crate::reader::phis::PhiEntries;
use crate::verify::{Verifier, check_unfinished};
use crate::{Block, Body, Diagnostic, Global, Module, Op, Origin, Result, Type, Value};

/// A name as it was used, for checks at the end of the body.
#[derive(Clone, Copy)]
struct Mention {
    slot: Slot,
    offset: u32,
}

#[derive(Clone, Copy)]
enum Incoming {
    Known(Value),
    Later(Mention),
}

/// Reads bodies on one thread, reusing its buffers and caches.
pub struct BodyReader<'a> {
    parser: Parser<'a>,
    index: &'a Index,
    source: &'a [u8],
    body: Body,
    block: Block,
    locals: Locals<'a>,
    operands: Vec<Value>,
    edges: Vec<(Block, Mention)>,
    /// Each phi, with the end of its entries in `incoming`.
    phis: Vec<(Value, usize)>,
    incoming: Vec<(Incoming, Mention)>,
    phi_entries: PhiEntries,
    /// The values that must be defined by the end.
    awaited: Vec<Mention>,
    /// The expressions of debug records, by their text.
    expressions: FxHashMap<&'a [u8], MetadataId>,
    /// `Some` while the indexer is looking for intrinsics that have no declaration.
    undeclared: Option<Vec<Global>>,
    verifier: Verifier,
}

impl<'a> BodyReader<'a> {
    pub fn new(module: &'a Module, index: &'a Index, source: &'a [u8]) -> Self {
        let mut parser = Parser::new(module, &index.symbols, Lexer::new(&[], 0));
        parser.expands_expressions = true;
        Self {
            parser,
            index,
            source,
            body: Body::blank(),
            block: Block::new(0),
            locals: Locals::default(),
            operands: Vec::new(),
            edges: Vec::new(),
            phis: Vec::new(),
            incoming: Vec::new(),
            phi_entries: PhiEntries::default(),
            awaited: Vec::new(),
            expressions: FxHashMap::default(),
            undeclared: None,
            verifier: Verifier::default(),
        }
    }

    /// Reads and verifies the body at this position among the module's bodies.
    pub fn read(&mut self, position: usize) -> Result<Body> {
        let (module, function) = (self.parser.module, self.index.bodies[position].function);
        let verified = match self.parse(position) {
            Ok(()) => self.verifier.verify(module, &self.body),
            // A result of the wrong type trips up its user, but the fault lies with its definition.
            Err(error) => check_unfinished(module, &self.body).and(Err(error)),
        };
        verified.map_err(|mut error| {
            error.function = Some(super::excerpt(&module.globals[function].name));
            error
        })?;
        let body = std::mem::replace(&mut self.body, Body::blank());
        if body.value_count() > crate::body::MOST_VALUES_FOR_BUFFERS {
            *self = Self::new(module, self.index, self.source);
        }
        Ok(body)
    }

    pub fn recycle(&mut self, body: Body) {
        self.body = body;
    }

    /// An error ends the search; it is reported when the body is read in earnest.
    pub(super) fn undeclared_intrinsics(mut self, position: usize) -> Vec<Global> {
        self.undeclared = Some(Vec::new());
        let _ = self.parse(position);
        self.undeclared.unwrap_or_default()
    }

    fn parse(&mut self, position: usize) -> Result<()> {
        let span = &self.index.bodies[position];
        self.body.restart(span.function, &self.parser.module.signature(span.function).params);
        self.body.reserve((span.end - span.start) / 24 + 4);
        self.block = self.body.entry();
        self.locals.reset(span.end - span.start);
        self.edges.clear();
        self.phis.clear();
        self.incoming.clear();
        self.awaited.clear();
        self.parser.lexer = Lexer::new(&self.source[..span.end], span.start);
        for (param, &offset) in self.body.params().zip(&self.index.param_names[span.params..]) {
            let name = offset.map(|offset| Lexer::new(self.source, offset as usize).name()).transpose()?;
            self.define_value(offset.unwrap_or(span.start as u32), name, param)?;
        }
        self.parser.expect(b'{')?;
        loop {
            self.label()?;
            while !self.statement()? {}
            while self.parser.eat_word("uselistorder") {
                self.skip_use_list_order()?;
            }
            if self.parser.eat(b'}') {
                break;
            }
            self.block = self.body.add_block();
        }
        self.parser.finish_entity()?;
        self.finish()
    }

    fn skip_use_list_order(&mut self) -> Result<()> {
        if self.parser.eat_word("label") {
            self.mention()?;
        } else {
            self.typed_value()?;
        }
        self.parser.expect(b',')?;
        self.parser.expect(b'{')?;
        self.parser.number()?;
        while self.parser.next_item(false, b'}')? {
            self.parser.number()?;
        }
        Ok(())
    }

    /// The slot of a name that is being defined; without a name, that of the next number.
    #[inline(always)]
    fn defined_slot(&mut self, start: u32, name: Option<&Name<'a>>) -> Result<Slot> {
        let next = self.locals.next_number;
        let number = match name {
            Some(name @ Name::Text(_)) => return Ok(self.locals.slot(name)),
            Some(&Name::Number(number)) => number,
            None => next,
        };
        if number < next || number == u32::MAX {
            return Err(Diagnostic::at(start, format!("expected a number of {next} or more for this name")));
        }
        self.locals.next_number = number + 1;
        Ok(self.locals.slot(&Name::Number(number)))
    }

    #[cold]
    fn redefinition(&self, start: u32) -> Box<Diagnostic> {
        Diagnostic::at(start, format!("redefinition of `{}`", self.parser.token_at(start)))
    }

    #[inline(always)]
    fn define_value(&mut self, start: u32, name: Option<Name<'a>>, value: Value) -> Result<()> {
        let slot = self.defined_slot(start, name.as_ref())?;
        match std::mem::replace(&mut self.locals[slot], Local::Value(value)) {
            Local::Unknown => {}
            Local::Placeholder(placeholder, offset) => {
                self.check_type(offset, value, self.body.ty(placeholder))?;
                self.body.replace(placeholder, value);
            }
            Local::Value(_) | Local::Block(_) => return Err(self.redefinition(start)),
        }
        if self.index.keep_names
            && let Some(Name::Text(text)) = name
        {
            self.body.value_names.insert(value, text.into());
        }
        Ok(())
    }

    fn label(&mut self) -> Result<()> {
        let (start, mut ahead) = (self.parser.offset(), self.parser.lexer);
        let name =
            if ahead.peek() == b'%' { None } else { ahead.bare_name().ok().filter(|_| ahead.eat(b':')) };
        if name.is_some() {
            self.parser.lexer = ahead;
        }
        let slot = self.defined_slot(start, name.as_ref())?;
        match std::mem::replace(&mut self.locals[slot], Local::Block(self.block)) {
            Local::Unknown => {}
            Local::Placeholder(_, offset) => return Err(self.not_a_value(offset)),
            _ => return Err(self.redefinition(start)),
        }
        if self.index.keep_names
            && let Some(Name::Text(text)) = name
        {
            self.body.block_names.insert(self.block, text.into());
        }
        Ok(())
    }

    /// Reads an instruction or a debug record, and says whether it ends the block.
    #[inline]
    fn statement(&mut self) -> Result<bool> {
        let offset = self.parser.offset();
        let name = match self.parser.peek() {
            b'%' => Some((self.parser.name()?, self.parser.expect(b'=')?).0),
            b'#' => return self.debug_record().map(|()| false),
            _ => None,
        };
        let instruction = self.instruction()?;
        let mut attachments = 0;
        if self.parser.peek() == b',' {
            let mut list = SmallVec::<[Attachment; 4]>::new();
            while self.parser.eat(b',') {
                list.push(self.parser.attachment()?);
            }
            attachments = self.body.add_attachments(&list);
        }
        match instruction {
            Some(value) => self.body.set_origin(value, Origin { offset, attachments }),
            None => self.body.locate_debug_call(attachments),
        }
        match instruction {
            Some(value) if !self.body.ty(value).is_void() => self.define_value(offset, name, value)?,
            _ if name.is_some() => {
                return Err(Diagnostic::at(offset, "an instruction without a result cannot be named"));
            }
            _ => {}
        }
        Ok(instruction.is_some_and(|value| self.body.op(value).is_terminator()))
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.body.append(self.block, op, ty, operands)
    }

    /// Emits an instruction on the collected `operands`.
    fn emit_collected(&mut self, op: Op, ty: Type) -> Value {
        self.body.append(self.block, op, ty, &self.operands)
    }

    fn mentioned_block(&self, label: Mention) -> Result<Block> {
        match self.locals[label.slot] {
            Local::Block(block) => Ok(block),
            Local::Unknown => Err(self.parser.undefined(label.offset, "label")),
            _ => Err(Diagnostic::at(
                label.offset,
                format!("`{}` is not a block", self.parser.token_at(label.offset)),
            )),
        }
    }

    fn mentioned_value(&self, mention: Mention) -> Result<Value> {
        match self.locals[mention.slot] {
            Local::Value(value) => Ok(value),
            Local::Block(_) => Err(self.not_a_value(mention.offset)),
            _ => Err(self.parser.undefined(mention.offset, "value")),
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.awaited.iter().try_for_each(|&mention| self.mentioned_value(mention).map(drop))?;
        self.settle_debug_records();
        for &(from, label) in &self.edges {
            let to = self.mentioned_block(label)?;
            self.body.add_edge(from, to);
        }
        self.phi_entries.reset(&self.body);
        let mut start = 0;
        for at in 0..self.phis.len() {
            let (phi, end) = self.phis[at];
            self.fill_phi(phi, start..end)?;
            start = end;
        }
        let Some(labels) = self.index.symbols.block_addresses.get(&self.body.function) else { return Ok(()) };
        let mut labels: Vec<_> = labels.iter().collect();
        labels.sort_unstable_by_key(|(_, (id, _))| *id);
        for (label, &(id, offset)) in labels {
            let block = self.locals.block_labelled(label).filter(|&block| block != self.body.entry());
            let message = "this names no block of the function, or its entry block";
            self.body.set_block_address(block.ok_or_else(|| Diagnostic::at(offset, message))?, Some(id));
        }
        Ok(())
    }

    fn fill_phi(&mut self, phi: Value, entries: std::ops::Range<usize>) -> Result<()> {
        for &(incoming, label) in &self.incoming[entries] {
            let value = match incoming {
                Incoming::Known(value) => self.body.resolve(value),
                Incoming::Later(mention) => {
                    let value = self.mentioned_value(mention)?;
                    self.check_type(mention.offset, value, self.body.ty(phi))?;
                    value
                }
            };
            let block = self.mentioned_block(label)?;
            self.phi_entries
                .add(phi, block, value)
                .map_err(|message| Diagnostic::at(label.offset, message))?;
        }
        self.phi_entries.fill(&mut self.body, phi).map_err(|message| self.body.error(phi, message))
    }
}
