//! What a body says of source variables. The records lie beside the instructions and use no value, so they
//! cannot change the code.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Body, Value};
use crate::metadata::{MetadataId, MetadataKind};
use crate::{Constant, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    /// From here on, the variable has this value.
    Value,
    /// The variable lies at this address.
    Declare,
    /// A value, which a store may also have put in the variable's memory.
    Assign,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DebugOperand {
    Value(Value),
    Constant(Constant),
    /// A reader's own number for a value that it has yet to meet. None is left in a finished body.
    Awaited(u32),
}

/// The store that goes with a [`RecordKind::Assign`].
#[derive(Clone, Debug)]
pub struct AssignedStore {
    /// What the store has as its `!DIAssignID`, unless it was deleted.
    pub id: MetadataId,
    pub address: Option<DebugOperand>,
    pub expression: MetadataId,
}

#[derive(Clone, Debug)]
pub struct DebugRecord {
    pub kind: RecordKind,
    pub block: Block,
    /// It stands before the block's instructions that have this number or a higher one.
    pub before: u32,
    pub variable: MetadataId,
    pub expression: MetadataId,
    pub location: Option<MetadataId>,
    /// None if the value is lost.
    pub operands: SmallVec<[DebugOperand; 1]>,
    pub store: Option<Box<AssignedStore>>,
}

#[derive(Clone, Debug, Default)]
pub struct DebugRecords {
    /// In the order of the source, until a pass takes them.
    pub records: Vec<DebugRecord>,
    /// Whether anything will ask for [`Body::intact_bits`].
    pub is_followed: bool,
    intact: FxHashMap<Value, u64>,
}

impl Body {
    /// Says that a value, or what has replaced it, now equals what the source computed only in these bits.
    #[inline]
    pub fn alter(&mut self, value: Value, intact: u64) {
        if self.debug.is_followed {
            *self.debug.intact.entry(value).or_insert(u64::MAX) &= intact;
        }
    }

    /// The bits in which what a handle stands for now is what it first stood for.
    pub fn intact_bits(&self, mut value: Value) -> u64 {
        let mut intact = u64::MAX;
        while !self.debug.intact.is_empty() {
            intact &= self.debug.intact.get(&value).unwrap_or(&u64::MAX);
            if self.op(value) != Op::Forward {
                break;
            }
            value = self.nodes[value].words[0];
        }
        intact
    }

    pub fn has_altered_operand(&self, value: Value) -> bool {
        self.stored_operands(value).iter().any(|&operand| self.intact_bits(operand) != u64::MAX)
    }

    /// Gives an instruction a list of attachments that no other has, and returns it. What is made from the
    /// instruction inherits the list, which thus tells where it came from.
    pub fn own_attachments(&mut self, instruction: Value) -> u32 {
        let (old, new) = (self.origin(instruction).attachments as usize, self.attachments.len() as u32);
        self.attachments.extend_from_within(old..=old + self.attachments[old].1.0 as usize);
        self.places[instruction].origin.attachments = new;
        new
    }

    /// Gives the last record, if it came from a call, the location in this list of attachments.
    pub(crate) fn locate_debug_call(&mut self, attachments: u32) {
        let list = &self.attachments[attachments as usize..];
        let location = list[1..][..list[0].1.0 as usize].iter().find(|each| each.0 == MetadataKind::DBG);
        if let Some(record) = self.debug.records.last_mut() {
            record.location = record.location.or(location.map(|each| each.1));
        }
    }
}
