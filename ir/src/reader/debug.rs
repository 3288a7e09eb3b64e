//! Debug records, and the calls of `llvm.dbg.*` that came before them, in the one form that a body keeps.

use smallvec::SmallVec;

use crate::metadata::MetadataId;
use crate::{AssignedStore, Block, Body, DebugOperand, DebugRecord, RecordKind};

/// What a record or a call has in one place.
pub enum Argument {
    Node(MetadataId),
    /// None where they are lost.
    Operands(SmallVec<[DebugOperand; 1]>),
}

impl Argument {
    fn node(self) -> Option<MetadataId> {
        if let Self::Node(id) = self { Some(id) } else { None }
    }

    fn operands(self) -> SmallVec<[DebugOperand; 1]> {
        if let Self::Operands(operands) = self { operands } else { SmallVec::new() }
    }
}

pub type Arguments = SmallVec<[Argument; 7]>;

/// `None` for a label.
pub fn kind_of_intrinsic(name: &[u8]) -> Option<RecordKind> {
    match name.strip_prefix(b"llvm.dbg.")? {
        b"value" => Some(RecordKind::Value),
        b"declare" | b"addr" => Some(RecordKind::Declare),
        b"assign" => Some(RecordKind::Assign),
        _ => None,
    }
}

/// `arguments` are in the order of the text, where a record's location is last. A malformed one says nothing.
pub fn add(
    body: &mut Body,
    kind: RecordKind,
    (block, before): (Block, u32),
    arguments: Arguments,
) -> Option<()> {
    let mut arguments = arguments.into_iter();
    let operands = arguments.next()?.operands();
    let (variable, expression) = (arguments.next()?.node()?, arguments.next()?.node()?);
    let store = match kind {
        RecordKind::Assign => Some(Box::new(AssignedStore {
            id: arguments.next()?.node()?,
            address: arguments.next()?.operands().pop(),
            expression: arguments.next()?.node()?,
        })),
        _ => None,
    };
    let location = arguments.next().and_then(Argument::node);
    body.debug.records.push(DebugRecord {
        kind,
        block,
        before,
        variable,
        expression,
        location,
        operands,
        store,
    });
    Some(())
}

/// Puts what `find` gives in the place of each awaited operand.
pub fn settle(records: &mut [DebugRecord], mut find: impl FnMut(u32) -> Option<DebugOperand>) {
    let mut settle = |operand: &mut DebugOperand| match *operand {
        DebugOperand::Awaited(number) => find(number).map(|found| *operand = found).is_some(),
        _ => true,
    };
    for record in records {
        if !record.operands.iter_mut().all(&mut settle) {
            record.operands.clear();
        }
        if let Some(store) = &mut record.store {
            store.address.take_if(|address| !settle(address));
        }
    }
}
