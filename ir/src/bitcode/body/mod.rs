//! Reads one function's block in a single pass.
//!
//! Values are numbered on from the module's: the parameters, the function's constants, and then each
//! instruction that has a result. Phis are filled in at the end; any other use before a definition gets a
//! placeholder.

mod annotations;
mod calls;
mod control;
mod debug;
mod instructions;
mod memory;
mod operands;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use self::operands::{Local, Operand};
use super::constants::Table;
use super::metadata::Scope;
use super::stream::{Entry, Fields, Records, Span};
use super::{Index, block, malformed};
use crate::metadata::{Attachment, Location};
use crate::reader::phis::PhiEntries;
use crate::verify::Verifier;
use crate::{Block, Body, GlobalId, Module, Op, Result, Type, Value};

const DECLARE_BLOCKS: u32 = 1;
const LOCATION_AGAIN: u32 = 33;
const LOCATION: u32 = 35;
const BUNDLE: u32 = 55;
/// The list of the functions that take the addresses of this one's blocks.
const ADDRESS_USERS: u32 = 60;
const DEBUG_RECORDS: std::ops::RangeInclusive<u32> = 61..=66;

/// Reads bodies on one thread, reusing its buffers.
pub struct BodyReader<'a> {
    module: &'a Module,
    index: &'a Index,
    file: &'a [u8],
    scope: Scope,
    body: Body,
    /// Past the last block once that has its terminator.
    block: Block,
    /// The values that follow the module's.
    locals: Vec<Local>,
    constants: Table,
    /// The module's larger constants that this body has used, and the values that it has used too early.
    unfolded: FxHashMap<u32, Value>,
    placeholders: FxHashMap<u32, Value>,
    /// In the file's order, with `None` for those that were dropped.
    instructions: Vec<Option<Value>>,
    operands: Vec<Value>,
    /// The operand bundles for the next call.
    bundles: Vec<(u64, Vec<Operand>)>,
    /// Each phi, with the end of its entries in `incoming`.
    phis: Vec<(Value, usize)>,
    incoming: Vec<(instructions::Incoming, Block)>,
    phi_entries: PhiEntries,
    /// Lists of attachments that hold just a location, and the last one used.
    locations: FxHashMap<Location, u32>,
    last_location: u32,
    attachments: Vec<Attachment>,
    record: Vec<u64>,
    verifier: Verifier,
}

impl<'a> BodyReader<'a> {
    pub fn new(module: &'a Module, index: &'a Index, source: &'a [u8]) -> Self {
        Self {
            module,
            index,
            file: &source[index.container.stream.clone()],
            scope: Scope::default(),
            body: Body::blank(),
            block: Block::new(0),
            locals: Vec::new(),
            constants: Table::default(),
            unfolded: FxHashMap::default(),
            placeholders: FxHashMap::default(),
            instructions: Vec::new(),
            operands: Vec::new(),
            bundles: Vec::new(),
            phis: Vec::new(),
            incoming: Vec::new(),
            phi_entries: PhiEntries::default(),
            locations: FxHashMap::default(),
            last_location: 0,
            attachments: Vec::new(),
            record: Vec::new(),
            verifier: Verifier::default(),
        }
    }

    /// Reads and verifies the body at this position among the module's bodies.
    pub fn read(&mut self, position: usize) -> Result<Body> {
        let entry = &self.index.bodies[position];
        self.start(entry.function, entry.span, entry.metadata);
        let mut record = std::mem::take(&mut self.record);
        let parsed = self.parse(entry.span, &mut record);
        self.record = record;
        parsed.and_then(|()| self.verifier.verify(self.module, &self.body)).map_err(|mut error| {
            error.function = Some(crate::text::excerpt(&self.module.globals[entry.function].name));
            self.index.container.blame(error)
        })?;
        Ok(std::mem::replace(&mut self.body, Body::blank()))
    }

    pub fn recycle(&mut self, body: Body) {
        self.body = body;
    }

    fn start(&mut self, function: GlobalId, span: Span, scope: Scope) {
        self.body.restart(function, &self.module.signature(function).params);
        self.body.reserve(span.bytes() / 4 + 4);
        (self.block, self.scope, self.last_location) = (self.body.entry(), scope, 0);
        self.locals.clear();
        self.locals.extend(self.body.params().map(|param| Local::defined(self.body.ty(param), param)));
        self.constants.reset(self.next_number() as usize);
        (self.unfolded, self.placeholders, self.locations) = Default::default();
        self.instructions.clear();
        self.bundles.clear();
        self.phis.clear();
        self.incoming.clear();
    }

    fn open(&self, span: Span) -> Records<'a, 'a> {
        Records::new(self.file, span, &self.index.info)
    }

    fn parse(&mut self, span: Span, record: &mut Vec<u64>) -> Result<()> {
        let mut records = self.open(span);
        loop {
            match records.next(record)? {
                Entry::Record(LOCATION) => self.location(Fields(record))?,
                Entry::Record(LOCATION_AGAIN) => self.locate_last_instruction(),
                Entry::Record(BUNDLE) => self.bundle(Fields(record))?,
                Entry::Record(DECLARE_BLOCKS) => self.declare_blocks(Fields(record).next()?, span)?,
                Entry::Record(ADDRESS_USERS) => {}
                Entry::Record(code) if DEBUG_RECORDS.contains(&code) => self.debug_record(code, record),
                Entry::Record(code) => self.statement(code, Fields(record))?,
                Entry::Block(inner) => match inner.id {
                    block::CONSTANTS => self.read_constants(inner, record)?,
                    block::ATTACHMENTS => self.read_attachments(inner, record)?,
                    block::VALUE_NAMES if self.index.keep_names => self.read_names(inner, record)?,
                    _ => {}
                },
                Entry::End => return self.finish(),
            }
        }
    }

    fn declare_blocks(&mut self, count: u64, span: Span) -> Result<()> {
        // A terminator takes at least two bits.
        if count > 4 * span.bytes() as u64 || self.body.block_count() > 1 {
            return Err(malformed("the number of blocks is wrong"));
        }
        self.index.allowance.spend_bytes(count as usize * 64)?;
        (1..count).for_each(|_| _ = self.body.add_block());
        Ok(())
    }

    fn read_constants(&mut self, span: Span, record: &mut Vec<u64>) -> Result<()> {
        if !self.instructions.is_empty() {
            return Err(malformed("constants follow instructions"));
        }
        let known = self.constants.entries.len();
        self.constants.read(self.open(span), &self.index.types, record)?;
        self.locals.extend(self.constants.entries[known..].iter().map(|entry| Local::constant(entry.ty)));
        Ok(())
    }

    #[inline]
    fn statement(&mut self, code: u32, fields: Fields) -> Result<()> {
        if self.block.index() == self.body.block_count() {
            return Err(malformed("an instruction follows the last block"));
        }
        let instruction = self.instruction(code, fields)?;
        self.instructions.push(instruction);
        let Some(value) = instruction else { return Ok(()) };
        if self.body.op(value).is_terminator() {
            self.block = Block::new(self.block.index() + 1);
        }
        if self.body.ty(value).is_void() { Ok(()) } else { self.define(value) }
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.body.append(self.block, op, ty, operands)
    }

    /// Emits an instruction on the collected `operands`.
    fn emit_collected(&mut self, op: Op, ty: Type) -> Value {
        self.body.append(self.block, op, ty, &self.operands)
    }

    #[inline]
    fn numbered_block(&self, number: u64) -> Result<Block> {
        if number < self.body.block_count() as u64 {
            Ok(Block::new(number as usize))
        } else {
            Err(super::unknown("block", number))
        }
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(&number) = self.placeholders.keys().min() {
            return Err(super::unknown("value", number.into()));
        }
        if self.block.index() != self.body.block_count() {
            return Err(malformed("a block has no terminator"));
        }
        self.fill_phis()?;
        self.settle_debug_records();
        for (&number, &id) in self.index.block_addresses.get(&self.body.function).into_iter().flatten() {
            let block = self.numbered_block(number).ok().filter(|&block| block != self.body.entry());
            let message = "a `blockaddress` names no block of the function, or its entry block";
            self.body.set_block_address(block.ok_or_else(|| malformed(message))?, Some(id));
        }
        Ok(())
    }
}
