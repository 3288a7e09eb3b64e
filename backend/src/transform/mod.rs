//! Transformations of the IR that serve every target.

pub mod address_spaces;
pub mod combine;
pub mod cse;
pub mod defer;
pub mod fold;
pub mod graph;
pub mod join_bytes;
pub mod licm;
pub mod loop_reduce;
pub mod lower_invoke;
pub mod merge_accesses;
pub mod narrow_vectors;
pub mod nests;
pub mod promote_allocas;
pub mod reduce_strides;
pub mod share_allocas;
pub mod simplify_graph;
pub mod sink;
pub mod split_branches;
pub mod structurize;
pub mod type_promotion;
pub mod variadic;

use xllc_ir::{Body, Op, Value};

/// The instructions whose opcode passes `wanted`, newest first. Scanning the values is much quicker than
/// walking the blocks, and a pass that splits blocks from the back moves each instruction only once.
pub fn find_instructions(body: &Body, wanted: impl Fn(Op) -> bool) -> Vec<Value> {
    let mut found = Vec::new();
    if body.may_have(&wanted) {
        body.ops()
            .rev()
            .filter(|&(value, op)| wanted(op) && body.is_placed(value))
            .for_each(|each| found.push(each.0));
    }
    found
}
