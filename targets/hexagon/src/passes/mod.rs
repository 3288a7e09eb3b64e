//! Hexagon's passes, and where they go in the shared pipeline.

pub mod cfi;
mod condsets;
mod copy_combine;
mod early_if;
mod hardware_loops;
mod new_value_jump;
mod packetizer;
mod post_increment;
mod relax;
mod split_const;

use xllc_backend::passes::{propagate_copies, shrink_wrap};
use xllc_backend::pipeline::{Pass, Point};

use crate::{abi, emit, frame, select};

/// Shared passes that run here under a name of Hexagon's.
pub const REPLACED: &[&str] = &["machine-copy-propagation"];

pub fn at(point: Point) -> Vec<Pass> {
    match point {
        Point::Prepared => vec![
            Pass::required("hexagon-expand-variadic", abi::expand_variadic),
            xllc_isel::exceptions::PREPARE_EXCEPTIONS,
        ],
        Point::Legalized => vec![Pass::optional("hexagon-hwloops", hardware_loops::run)],
        Point::Select => vec![Pass::required("hexagon-isel", select::run)],
        Point::MachineSsa => vec![
            Pass::optional("hexagon-early-if", early_if::run),
            Pass::optional("hexagon-post-increment", post_increment::run),
            Pass::optional("hexagon-expand-condsets", condsets::expand),
        ],
        Point::AfterAllocate => vec![
            Pass::optional("hexagon-rdf-opt", propagate_copies::run),
            Pass::optional("shrink-wrap", shrink_wrap::run),
            Pass::required("hexagon-frame", frame::run),
            Pass::required("hexagon-split-const", split_const::run),
        ],
        Point::BeforeLayout => vec![Pass::required("hexagon-copy-combine", copy_combine::run)],
        Point::AfterLayout => vec![
            Pass::required("hexagon-branch-relax", relax::run),
            Pass::optional("hexagon-packetizer", packetizer::run),
            Pass::optional("hexagon-nvj", new_value_jump::run),
            Pass::required("hexagon-cfi", cfi::run),
        ],
        Point::Emit => vec![Pass::required("hexagon-emit", emit::run)],
        _ => Vec::new(),
    }
}
