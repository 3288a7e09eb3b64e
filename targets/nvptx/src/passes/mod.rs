//! The target's own passes over the IR.

pub mod calls;
pub mod divisions;
pub mod intrinsics;
pub mod packed_bytes;
pub mod parameters;
pub mod read_only;
pub mod reflect;
pub mod tiny_addends;
pub mod wide_atomics;

use xllc_ir::metadata::{MetadataId, MetadataKind};
use xllc_ir::{Body, Origin, Value};

/// Says that nothing writes what `load` reads, so that it may go through the read-only cache.
fn mark_invariant(body: &mut Body, load: Value, marker: MetadataId) {
    let mut list: smallvec::SmallVec<[_; 4]> = body.attachments(load).into();
    list.push((MetadataKind::INVARIANT_LOAD, marker));
    let origin = Origin { attachments: body.add_attachments(&list), ..body.origin(load) };
    body.set_origin(load, origin);
}
