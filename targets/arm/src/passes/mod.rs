//! ARM's passes, and where they go in the shared pipeline.

mod cfi;
mod compares;
mod expand;
mod if_convert;
mod indexing;
mod interleave;
mod literals;
mod long_multiply;
mod merge_transfers;
mod prepare;
pub mod scavenge;
mod snippets;
pub mod thumb;

use xllc_backend::passes::edge_constants::EDGE_CONSTANTS;
use xllc_backend::passes::merge_tails::MERGE_TAILS;
use xllc_backend::passes::{propagate_copies, shrink_wrap};
use xllc_backend::pipeline::{FunctionContext, Pass, PassOrder, Point};
use xllc_backend::transform::join_bytes::JOIN_BYTES;
use xllc_ir::Result;
use xllc_isel::cpu::{PROFILING_HOOKS, split_allocas};
use xllc_isel::exceptions::PREPARE_EXCEPTIONS;

use crate::registers::LR;
use crate::{emit, frame, select};

/// Shared passes that run here later, under a name of ARM's.
pub const REPLACED: &[&str] = &["machine-copy-propagation"];

const FOLD_COMPARES: Pass = Pass::optional("arm-fold-compares", compares::fold);

pub const ORDER: PassOrder = &[
    &["arm-prepare", "prepare-exceptions", "join-bytes", "legalize"],
    // Prologues and epilogues are merged and predicated too.
    &["regalloc", "shrink-wrap", "arm-frame", "arm-merge-transfers", "arm-if-convert"],
    // Pools are placed by the final distances.
    &["arm-conditional-exits", "fall-through", "arm-literals", "arm-thumb", "arm-cfi"],
];

pub fn at(point: Point) -> Vec<Pass> {
    match point {
        Point::Start => vec![Pass::required("asm-goto", snippets::lower_gotos)],
        Point::Prepared => vec![
            Pass::required("arm-snippets", snippets::run),
            Pass::required("arm-prepare", prepare::run),
            PREPARE_EXCEPTIONS,
            PROFILING_HOOKS,
            Pass::required("split-allocas", |context| split_allocas(context, &frame::STACK)),
        ],
        Point::BeforeLegalize => vec![
            JOIN_BYTES,
            Pass::optional("arm-interleave", interleave::run),
            Pass::optional("arm-long-multiply", long_multiply::run),
        ],
        Point::Select => vec![Pass::required("arm-isel", select::run)],
        Point::MachineSsa => vec![
            Pass::optional("arm-share-compares", compares::share),
            Pass::optional("arm-indexing", indexing::run),
            FOLD_COMPARES,
        ],
        Point::AfterAllocate => vec![
            EDGE_CONSTANTS,
            Pass::optional("arm-copy-propagation", propagate_copies::run),
            Pass::optional("shrink-wrap", wrap_with_link),
            Pass::required("arm-frame", frame::run),
            FOLD_COMPARES,
            Pass::optional("arm-merge-transfers", merge_transfers::run),
            MERGE_TAILS,
            Pass::optional("arm-if-convert", if_convert::flatten),
        ],
        Point::BeforeLayout => vec![Pass::optional("arm-conditional-exits", if_convert::predicate_exits)],
        Point::AfterLayout => {
            vec![
                Pass::required("arm-literals", literals::run),
                Pass::required("arm-thumb", thumb::run),
                Pass::required("arm-cfi", cfi::run),
            ]
        }
        Point::Emit => vec![Pass::required("arm-emit", emit::run)],
        _ => Vec::new(),
    }
}

/// Whatever the allocator was told, `lr` must be saved before it is written.
fn wrap_with_link(context: &mut FunctionContext) -> Result<()> {
    context.machine.callee_saved.insert(LR.units());
    shrink_wrap::run(context)
}
