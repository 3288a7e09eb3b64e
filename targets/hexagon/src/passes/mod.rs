//! Hexagon's passes, and where they go in the shared pipeline.

mod align_loads;
mod bit_fields;
mod bit_simplify;
mod branches;
pub mod cfi;
mod common_gep;
mod condsets;
mod copy_combine;
mod early_if;
mod extensions;
pub mod far_vectors;
mod frozen_masks;
mod gathers;
mod gen_pred;
mod hardware_loops;
mod hvx_idioms;
mod hvx_lanes;
mod loop_resched;
mod modifiers;
mod new_value_jump;
mod packetizer;
mod pairs;
mod peephole;
mod pipeliner;
mod post_increment;
mod relax;
pub mod scavenge;
mod split_const;
mod split_double;
mod store_widening;
pub mod vector_scratch;

pub use hardware_loops::LoopClobbers;
pub use hvx_lanes::LaneBuffers;
use xllc_backend::passes::{indexing, propagate_copies, shrink_wrap};
use xllc_backend::pipeline::{Pass, PassOrder, Point};
use xllc_isel::cpu::{PROFILING_HOOKS, split_allocas};
use xllc_isel::exceptions::PREPARE_EXCEPTIONS;

use crate::{abi, emit, frame, select};

/// Shared passes that run here under a name of Hexagon's.
pub const REPLACED: &[&str] = &["machine-copy-propagation"];

pub const ORDER: PassOrder = &[
    // Trips are counted before the counter is rewritten, and only hardware loops are pipelined.
    &["hexagon-hwloops", "loop-reduce", "hexagon-pipeliner", "regalloc"],
    &["hexagon-early-if", "hexagon-expand-condsets", "regalloc", "hexagon-gen-mux"],
    &["regalloc", "shrink-wrap", "hexagon-frame", "hexagon-split-const", "hexagon-copy-combine"],
    // Extenders take slots, and the notes go between packets.
    &[
        "fall-through",
        "hexagon-branch-relax",
        "hexagon-packetizer",
        "hexagon-nvj",
        "hexagon-gathers",
        "hexagon-cfi",
    ],
];

pub fn at(point: Point) -> Vec<Pass> {
    match point {
        Point::Prepared => {
            vec![
                Pass::required("hexagon-expand-variadic", abi::expand_variadic),
                PREPARE_EXCEPTIONS,
                PROFILING_HOOKS,
                Pass::required("split-allocas", |context| split_allocas(context, &frame::STACK)),
            ]
        }
        Point::BeforeLegalize => vec![
            Pass::optional("hexagon-align-loads", align_loads::run),
            Pass::optional("hexagon-hvx-idioms", hvx_idioms::run),
            Pass::optional("hexagon-hvx-gather", hvx_lanes::before_legalizing),
        ],
        Point::Legalized => vec![
            Pass::required("hexagon-frozen-masks", frozen_masks::run),
            Pass::optional("hexagon-hvx-lanes", hvx_lanes::run),
            Pass::optional("hexagon-opt-szext", extensions::run),
            Pass::optional("hexagon-gen-pred", gen_pred::run),
            Pass::optional("hexagon-loop-resched", loop_resched::run),
            Pass::optional("hexagon-hwloops", hardware_loops::run),
        ],
        Point::BeforeSelect => vec![
            Pass::optional("hexagon-gen-insert", bit_fields::insert),
            Pass::optional("hexagon-gen-extract", bit_fields::extract),
        ],
        Point::Select => vec![
            Pass::required("hexagon-isel", select::run),
            Pass::optional("hexagon-common-gep", common_gep::run),
            Pass::optional("hexagon-split-double", split_double::run),
        ],
        Point::MachineSsa => vec![
            Pass::optional("hexagon-bit-simplify", bit_simplify::run),
            Pass::optional("hexagon-store-widening", store_widening::run),
            Pass::optional("hexagon-early-if", early_if::run),
            Pass::optional("hexagon-peephole", peephole::run),
            Pass::optional("hexagon-post-increment", indexing::run::<post_increment::PostIncrement>),
            Pass::optional("hexagon-expand-condsets", condsets::expand),
            Pass::optional("hexagon-pairs", pairs::run),
        ],
        Point::BeforeAllocate => vec![
            Pass::optional("hexagon-modifiers", modifiers::run),
            Pass::optional("hexagon-pipeliner", pipeliner::run),
        ],
        Point::AfterAllocate => vec![
            Pass::optional("hexagon-rdf-opt", propagate_copies::run),
            Pass::optional("shrink-wrap", shrink_wrap::run),
            Pass::required("hexagon-frame", frame::run),
            Pass::required("hexagon-split-const", split_const::run),
        ],
        Point::BeforeLayout => vec![
            Pass::optional("hexagon-gen-mux", condsets::merge),
            Pass::required("hexagon-copy-combine", copy_combine::run),
        ],
        Point::AfterLayout => vec![
            Pass::optional("hexagon-cfg-opt", branches::run),
            Pass::required("hexagon-branch-relax", relax::run),
            Pass::optional("hexagon-packetizer", packetizer::run),
            Pass::optional("hexagon-nvj", new_value_jump::run),
            Pass::optional("hexagon-fixup-hwloops", relax::fix_loop_starts),
            Pass::required("hexagon-gathers", gathers::run),
            Pass::required("hexagon-cfi", cfi::run),
        ],
        Point::Emit => vec![Pass::required("hexagon-emit", emit::run)],
        _ => Vec::new(),
    }
}
