//! Metadata. A block numbers its strings, constants and nodes in one sequence, which each function continues
//! from the module's end. The index keeps every node's record, and decodes one when it is asked for.

mod kinds;
mod specialised;

use std::ops::Range;

pub use kinds::KindNames;

use super::constants::{Table, Unfolder};
use super::stream::{self, Bits, Fields, Records};
use super::{Allowance, Index, malformed, unknown};
use crate::metadata::{Attachment, Location, MetadataId, Node, NodeKind, Operand};
use crate::reader::debug::Argument;
use crate::{Constant, DebugOperand, Module, Result};

const VALUE: u32 = 2;
const TUPLE: u32 = 3;
const NAME: u32 = 4;
const DISTINCT_TUPLE: u32 = 5;
const KIND: u32 = 6;
const NAMED_LIST: u32 = 10;
const STRINGS: u32 = 35;
const GLOBAL_ATTACHMENTS: u32 = 36;
const INDEX_OFFSET: u32 = 38;
const INDEX: u32 = 39;
const ARGUMENT_LIST: u32 = 46;
const LOCATION: u32 = 7;

#[derive(Clone, Debug)]
enum Slot {
    /// In [`MetadataRecords::bytes`].
    String(Range<u32>),
    Constant(u32),
    Node(MetadataId),
    /// A function's own value, or a constant that is not supported, by its number.
    Value(u32),
}

/// The slots that follow the module's in one function.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope {
    start: u32,
    end: u32,
}

#[derive(Debug)]
struct NodeRecord {
    code: u32,
    /// Its own, in [`MetadataRecords::slots`].
    slot: u32,
    /// Where its operands end; they start at the end of the last node's.
    end: usize,
}

/// What the module's block says of its nodes, perhaps before they have all come.
pub enum Use {
    Named(Box<str>, Vec<u64>),
    /// The number of a global, and pairs of a kind and a node.
    Attached(u64, Vec<u64>),
}

#[derive(Debug)]
pub struct MetadataRecords {
    /// The module's, and then each function's.
    slots: Vec<Slot>,
    module_slots: usize,
    scopes: Vec<Scope>,
    nodes: Vec<NodeRecord>,
    operands: Vec<u64>,
    bytes: Vec<u8>,
    /// Each with its size in the units of an allowance.
    constants: Vec<(Constant, usize)>,
    allowance: Allowance,
}

impl MetadataRecords {
    pub(super) fn new(file_bytes: usize) -> Self {
        Self {
            slots: Vec::new(),
            module_slots: 0,
            scopes: Vec::new(),
            nodes: Vec::new(),
            operands: Vec::new(),
            bytes: Vec::new(),
            constants: Vec::new(),
            allowance: Allowance::for_file(file_bytes),
        }
    }

    pub(super) fn read(&mut self, mut records: Records, module: &Module, index: &Index) -> Result<Vec<Use>> {
        let (mut operands, mut name, mut uses) = (Vec::new(), Box::default(), Vec::new());
        let unfolder = Unfolder { module, index, local: &Table::default() };
        while let Some(code) = records.next_record(&mut operands)? {
            let mut fields = Fields(&operands);
            match code {
                STRINGS => self.read_strings(fields, std::mem::take(&mut records.blob))?,
                VALUE => {
                    let (_type, number, before) = (fields.next()?, fields.next()?, index.allowance.left());
                    let constant =
                        index.values.get(number as usize).and_then(|_| unfolder.constant(number).ok());
                    self.slots.push(constant.map_or(Slot::Value(number as u32), |constant| {
                        self.constants.push((constant, before - index.allowance.left()));
                        Slot::Constant(self.constants.len() as u32 - 1)
                    }));
                }
                NAME => name = stream::text(&operands),
                NAMED_LIST => uses.push(Use::Named(std::mem::take(&mut name), operands.clone())),
                GLOBAL_ATTACHMENTS => uses.push(Use::Attached(fields.next()?, fields.0.to_vec())),
                KIND | INDEX_OFFSET | INDEX => {}
                // A kind of node from a later LLVM does not change the code, so it is kept as an empty tuple.
                _ => {
                    index.allowance.spend(1 + operands.len() / 4)?;
                    self.operands.extend_from_slice(&operands);
                    self.nodes.push(NodeRecord {
                        code,
                        slot: self.slots.len() as u32,
                        end: self.operands.len(),
                    });
                    self.slots.push(Slot::Node(MetadataId(self.nodes.len() as u32 - 1)));
                }
            }
        }
        Ok(uses)
    }

    /// The blob holds all the lengths, and then all the bytes.
    fn read_strings(&mut self, mut fields: Fields, blob: &[u8]) -> Result<()> {
        let invalid = || malformed("the strings of the metadata are invalid");
        let count = fields.next()?;
        let (lengths, bytes) = blob.split_at_checked(fields.next()? as usize).ok_or_else(invalid)?;
        if count > 8 * lengths.len() as u64 / 6 {
            return Err(invalid());
        }
        let (mut lengths, mut start) = (Bits::new(lengths), self.bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
        for _ in 0..count {
            let end = start.checked_add(lengths.variable(6)).filter(|&end| end <= self.bytes.len() as u64);
            let end = end.ok_or_else(invalid)?;
            self.slots.push(Slot::String(start as u32..end as u32));
            start = end;
        }
        Ok(())
    }

    /// What is read from now on belongs to functions.
    pub(super) fn finish_module(&mut self) -> Scope {
        self.module_slots = self.slots.len();
        Scope::default()
    }

    pub(super) fn scope_start(&self) -> u32 {
        self.slots.len() as u32
    }

    pub(super) fn scope_from(&self, start: u32) -> Scope {
        Scope { start, end: self.slots.len() as u32 }
    }

    /// Takes the scopes of all the functions, in order.
    pub(super) fn close_scopes(&mut self, scopes: impl Iterator<Item = Scope>) {
        self.scopes = scopes.filter(|scope| scope.start < scope.end).collect();
    }

    #[inline]
    fn slot(&self, scope: Scope, number: u64) -> Option<&Slot> {
        match (number as usize).checked_sub(self.module_slots) {
            None => self.slots.get(number as usize),
            Some(local) => self.slots[scope.start as usize..scope.end as usize].get(local),
        }
    }

    #[inline]
    pub(super) fn node(&self, scope: Scope, number: u64) -> Result<MetadataId> {
        match self.slot(scope, number) {
            Some(&Slot::Node(id)) => Ok(id),
            _ => Err(unknown("metadata node", number)),
        }
    }

    /// Adds pairs of a kind and a node to `list`.
    #[inline]
    pub(super) fn attachments(
        &self,
        module: &Module,
        index: &Index,
        scope: Scope,
        pairs: &[u64],
        list: &mut Vec<Attachment>,
    ) -> Result<()> {
        for &[kind, node] in pairs.as_chunks().0 {
            list.push((index.metadata_kinds.kind(kind, &module.metadata)?, self.node(scope, node)?));
        }
        Ok(())
    }

    /// Null for whatever a module cannot hold.
    pub(super) fn operand(&self, scope: Scope, number: u64) -> Operand {
        match self.slot(scope, number) {
            Some(&Slot::Node(id)) => Operand::Node(id),
            Some(Slot::String(range)) if self.allowance.spend_bytes(range.len()).is_ok() => {
                Operand::String(self.bytes[range.start as usize..range.end as usize].into())
            }
            Some(&Slot::Constant(index)) => match &self.constants[index as usize] {
                (constant, size) if *size == 0 || self.allowance.spend(*size).is_ok() => {
                    Operand::Constant(constant.clone())
                }
                _ => Operand::Null,
            },
            _ => Operand::Null,
        }
    }

    pub(super) fn debug_argument(&self, scope: Scope, number: u64) -> Argument {
        let operand = |&number: &u64| match *self.slot(scope, number)? {
            Slot::Value(number) => Some(DebugOperand::Awaited(number)),
            Slot::Constant(_) if let Operand::Constant(constant) = self.operand(scope, number) => {
                Some(DebugOperand::Constant(constant))
            }
            _ => None,
        };
        match self.slot(scope, number) {
            Some(&Slot::Node(id)) if self.nodes[id.0 as usize].code == ARGUMENT_LIST => {
                let operands = self.operands_and_scope(id).0;
                let is_affordable = self.allowance.spend_bytes(operands.len()).is_ok();
                let operands = operands.iter().filter(|_| is_affordable).map(operand);
                Argument::Operands(operands.collect::<Option<_>>().unwrap_or_default())
            }
            Some(&Slot::Node(id)) => Argument::Node(id),
            _ => Argument::Operands(operand(&number).into_iter().collect()),
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_tuple(&self, id: MetadataId) -> bool {
        matches!(self.nodes[id.0 as usize].code, TUPLE | DISTINCT_TUPLE)
    }

    fn operands_and_scope(&self, id: MetadataId) -> (&[u64], Scope) {
        let (earlier, record) = (&self.nodes[..id.0 as usize], &self.nodes[id.0 as usize]);
        let operands = &self.operands[earlier.last().map_or(0, |last| last.end)..record.end];
        let scope = self.scopes[..self.scopes.partition_point(|scope| scope.start <= record.slot)].last();
        (operands, scope.copied().unwrap_or_default())
    }

    /// A `DILocation`, without making a node of it.
    pub fn location(&self, id: MetadataId) -> Option<Location> {
        let (&[_, line, column, own_scope, inlined_at, ..], scope) = self.operands_and_scope(id) else {
            return None;
        };
        (self.nodes[id.0 as usize].code == LOCATION).then_some(Location {
            line: line as u32,
            column: column as u32,
            scope: self.node(scope, own_scope).ok()?,
            inlined_at: inlined_at.checked_sub(1).and_then(|number| self.node(scope, number).ok()),
        })
    }

    pub fn decode(&self, id: MetadataId) -> Node {
        let (record, (operands, scope)) = (&self.nodes[id.0 as usize], self.operands_and_scope(id));
        // Zero is null.
        let link = |operand: u64| self.operand(scope, operand.wrapping_sub(1));
        if self.is_tuple(id) {
            let node = Node::new(NodeKind::Tuple, operands.iter().copied().map(link).collect());
            return Node { distinct: record.code == DISTINCT_TUPLE, ..node };
        }
        specialised::decode(record.code, operands, link)
            .unwrap_or_else(|| Node::new(NodeKind::Tuple, Vec::new()))
    }
}
